"""The warnings that lcfamily raises. Errors are the built-in classes."""

from sklearn.exceptions import ConvergenceWarning

__all__ = ["ConvergenceWarning", "DiscardedSignalWarning", "VanishedScatterWarning"]


class VanishedScatterWarning(UserWarning):
    """A method's scatter is zero up to rounding, so it was fitted with the metric M = I."""


class DiscardedSignalWarning(UserWarning):
    """The principal components that were kept miss most of what tells the classes apart."""
