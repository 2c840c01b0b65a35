"""The CVXPY terms and constraints that methods are declared from."""

from lcfamily.problems.lazy import cp
from lcfamily.problems.soft_margin import DualForm, PrimalForm
from lcfamily.problems.statement import Term

__all__ = ["DualForm", "PrimalForm", "Term", "cp"]
