"""Certificates for linear fits that hold in exact rational arithmetic."""

from lcfamily.exact.checker import Bounds, describe, verify
from lcfamily.exact.export import digests, export

__all__ = ["Bounds", "describe", "digests", "export", "verify"]
