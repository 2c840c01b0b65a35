"""Kernel values between two sets of rows, computed a cache-sized tile at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lcfamily import arrays, threads
from lcfamily.arrays import Array, Matrix

# A tile of float64 values with this side fills half of a typical second-level cache.
SIDE = 256


@dataclass(frozen=True, eq=False)
class Tiles:
    """The matrix of `formula(left, right)`, whose entries each depend on a row of both.

    `symmetric` tells that both sides stand for the same points.
    """

    left: Matrix
    right: Matrix
    formula: Callable[[Matrix, Matrix], Array]
    symmetric: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.shape[0], self.right.shape[0]

    def take(self, rows: Array | slice, columns: Array | slice) -> Self:
        symmetric = self.symmetric and rows is columns
        return replace(
            self, left=_rows(self.left, rows), right=_rows(self.right, columns), symmetric=symmetric
        )

    def then(self, finish: Callable[[Array], Array]) -> Self:
        """With `finish` applied to each tile, which it may overwrite."""
        return replace(self, formula=lambda left, right: finish(self.formula(left, right)))

    def single(self) -> Self:
        """The same in float32, which is twice as fast."""
        return replace(self, left=self.left.astype(np.float32), right=self.right.astype(np.float32))

    def matrix(self) -> Array:
        """All the values."""
        if self.shape[0] * self.shape[1] <= 4 * SIDE**2:
            return self.formula(self.left, self.right)
        K = np.empty(self.shape, dtype=self.left.dtype)

        def fill(tile: tuple[slice, slice]) -> None:
            rows, columns = tile
            K[rows, columns] = values = self.formula(self.left[rows], self.right[columns])
            if self.symmetric and rows != columns:
                K[columns, rows] = values.T

        rows, columns = self._spans()
        tiles = [(r, c) for r in rows for c in columns if not self.symmetric or r.start <= c.start]
        threads.each(fill, tiles)
        return K

    def times(self, coef: Array) -> Array:
        """The matrix times `coef`, a vector or a matrix, without holding it."""
        coef = coef.astype(self.left.dtype, copy=False)
        rows, columns = self._spans()
        rights = [self.right[span] for span in columns]
        product = np.zeros((self.shape[0], *coef.shape[1:]))
        # With many outputs, as for pairs of classes, a tile's rows of `coef` may touch only a few.
        outputs = [
            np.flatnonzero(coef[span].any(axis=0)) if coef[0].size > 8 else ... for span in columns
        ]
        parts = [
            coef[span][..., used] if used is not ... else coef[span]
            for span, used in zip(columns, outputs, strict=True)
        ]

        def band(span: slice) -> Array | None:
            left, mirrored = self.left[span], np.zeros_like(product) if self.symmetric else None
            for other, right, used, part in zip(columns, rights, outputs, parts, strict=True):
                if mirrored is not None and other.start < span.start:
                    continue
                values = self.formula(left, right)
                product[span, used] += values @ part
                if mirrored is not None and other != span:
                    mirrored[other] = values.T @ coef[span]
            return mirrored

        # Mirrored parts are added in a fixed order, so that threads do not change the rounding.
        for batch in threads.spans(len(rows), 32) if self.symmetric else [slice(None)]:
            for mirrored in threads.each(band, rows[batch]):
                if mirrored is not None:
                    product += mirrored
        return product

    def _spans(self) -> tuple[list[slice], list[slice]]:
        n, m = self.shape
        if self.symmetric:
            return threads.spans(n, SIDE), threads.spans(n, SIDE)
        area = SIDE**2 * 8 // self.left.dtype.itemsize
        width = min(m, area // min(max(n, 1), SIDE))
        return threads.spans(n, area // max(width, 1)), threads.spans(m, width)


def _rows(X: Matrix, rows: Array | slice) -> Matrix:
    return X[rows] if isinstance(rows, slice) else arrays.gather(X, rows)
