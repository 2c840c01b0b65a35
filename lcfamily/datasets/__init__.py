"""Data sets: readers for files, and the sets that scikit-learn and statsmodels ship."""

from lcfamily.datasets.embedded import embedded_datasets
from lcfamily.datasets.readers import read_dataset

__all__ = ["embedded_datasets", "read_dataset"]
