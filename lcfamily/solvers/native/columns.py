"""Columns of a kernel matrix on the rows still in play, kept for reuse while there is room."""

from dataclasses import replace

import numpy as np

from lcfamily import threads
from lcfamily.arrays import Array
from lcfamily.compiled import compiled
from lcfamily.geometry.tiles import SIDE, Tiles

# With fewer features than this, computing a value again is as fast as storing and fetching it.
_WORTH_KEEPING = 40


class Columns:
    """Products of some columns of the symmetric `tiles` with a vector, in at most `n_bytes`."""

    def __init__(self, tiles: Tiles, n_bytes: float) -> None:
        n = tiles.shape[0]
        self.tiles = replace(tiles, symmetric=False)
        worthwhile = tiles.left.shape[1] >= _WORTH_KEEPING
        # Untouched pages cost nothing, so the whole allowance can be claimed at once.
        size = min(int(n_bytes) // tiles.left.dtype.itemsize, n * n) * worthwhile
        self._memory = np.empty(size, dtype=tiles.left.dtype)
        self._slot = np.full(n, -1)  # where each column is kept
        self._column, self._used = np.zeros(0, dtype=np.intp), np.zeros(0)  # and by slot
        self._rows, self._clock = np.arange(n), 0

    def times(self, columns: Array, coef: Array) -> Array:
        """K[rows, columns] @ coef."""
        m = len(self._rows)
        capacity = min(len(self._memory) // m, len(self._slot))
        if capacity < 2 * len(columns) or len(columns) == 0:
            return self.tiles.take(slice(None), columns).times(coef)
        store = self._memory[: capacity * m].reshape(capacity, m)
        missing = self._claim(columns, capacity)
        fresh, slots = self.tiles.right[missing], self._slot[columns]
        places, product = self._slot[missing], np.zeros(m)

        def fill(span: slice) -> None:
            store[places, span] = self.tiles.formula(fresh, self.tiles.left[span])

        if len(missing):
            threads.each(fill, threads.spans(m, max(2 * SIDE**2 // len(missing), SIDE)))
        threads.each(
            lambda span: _add(store, slots, coef, span.start, span.stop, product),
            threads.spans(m, max(m // 2 + 1, 2048)),
        )
        return product

    def restrict(self, staying: Array) -> None:
        """Keep only these of the present rows, and only their columns."""
        kept = np.flatnonzero(staying)
        slots = np.sort(self._slot[self._rows[kept]])
        slots = slots[slots >= 0]
        if len(slots):
            _compact(self._memory, len(staying), slots, kept)
        self._slot[:] = -1
        self._column, self._used = self._column[slots], self._used[slots]
        self._slot[self._column] = np.arange(len(slots))
        self._rows, self.tiles = self._rows[kept], self.tiles.take(kept, slice(None))

    def _claim(self, columns: Array, capacity: int) -> Array:
        """Give each column a slot, taking the least recently used. Gives those newly placed."""
        self._clock += 1
        slots = self._slot[columns]
        self._used[slots[slots >= 0]] = self._clock
        missing = columns[slots < 0]
        unused = min(len(missing), capacity - len(self._column))
        evicted = (
            np.argsort(self._used)[: len(missing) - unused] if unused < len(missing) else slots[:0]
        )
        self._slot[self._column[evicted]] = -1
        places = np.r_[evicted, len(self._column) : len(self._column) + unused]
        self._column = np.r_[self._column, missing[:unused]]
        self._used = np.r_[self._used, np.zeros(unused)]
        self._column[places], self._used[places], self._slot[missing] = missing, self._clock, places
        return missing


@compiled
def _add(store: Array, slots: Array, coef: Array, first: int, last: int, product: Array) -> None:
    part = product[first:last]
    for k in range(len(slots)):
        values, by = store[slots[k], first:last], coef[k]
        for i in range(len(part)):
            part[i] += by * values[i]


@compiled
def _compact(memory: Array, width: int, slots: Array, kept: Array) -> None:
    """Move the `kept` entries of the ascending `slots` to the front, in place."""
    for k in range(len(slots)):
        source, target = memory[slots[k] * width :], memory[k * len(kept) :]
        for i in range(len(kept)):
            target[i] = source[np.uint64(kept[i])]
