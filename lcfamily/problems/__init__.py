"""The CVXPY terms and constraints that methods are declared from."""

from lcfamily.problems.lazy import cp
from lcfamily.problems.soft_margin import soft_margin_dual, soft_margin_primal

__all__ = ["cp", "soft_margin_dual", "soft_margin_primal"]
