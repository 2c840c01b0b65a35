"""Search for counter-examples to a method's consistency, or to a claim that two are the same."""

from lcfamily.geometry.local_loss import expected_locality_sensitive_loss, locality_sensitive_loss
from lcfamily.strategies import Example
from lcfamily.testing.equivalence import check_equivalent
from lcfamily.testing.method import check_method
from lcfamily.testing.search import CounterExample, Report

__all__ = [
    "CounterExample",
    "Example",
    "Report",
    "check_equivalent",
    "check_method",
    "expected_locality_sensitive_loss",
    "locality_sensitive_loss",
]
