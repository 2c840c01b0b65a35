"""Certificates for linear fits that hold in exact rational arithmetic."""

from lcfamily.exact.checker import Bounds, verify
from lcfamily.exact.export import export

__all__ = ["Bounds", "export", "verify"]
