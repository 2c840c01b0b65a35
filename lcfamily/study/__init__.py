"""Comparisons of classifiers on data sets."""

from lcfamily.study.comparison import Study, compare

__all__ = ["Study", "compare"]
