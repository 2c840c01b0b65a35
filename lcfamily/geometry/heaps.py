"""The nearest candidates of many queries, from tiles of rounded squared distances."""

import threading

import numpy as np

from lcfamily import threads
from lcfamily.arrays import Array
from lcfamily.compiled import compiled
from lcfamily.geometry.tiles import SIDE, Tiles

# Most stretches of this many distances hold nothing near, which one vector test shows.
_STRETCH = 64


def least_in_rows(tiles: Tiles, m: int) -> tuple[Array, Array]:
    """For each row, the columns of its m least entries, and the largest of those entries."""
    n, dtype = tiles.shape[0], tiles.left.dtype
    rows, columns = (threads.spans(size, 3 * SIDE // 2) for size in tiles.shape)
    rights = [tiles.right[span] for span in columns]
    heaps: dict[int, tuple[Array, Array, Array]] = {}  # one set a thread

    def band(span: slice) -> None:
        if (thread := threading.get_ident()) not in heaps:
            heaps[thread] = (
                np.full((n, m), np.inf, dtype),
                np.zeros((n, m), np.intp),
                np.full(n, np.inf, dtype),
            )
        left = tiles.left[span]
        for other, right in zip(columns, rights, strict=True):
            if not (tiles.symmetric and other.start < span.start):
                mirror = tiles.symmetric and other != span
                _offer(tiles.formula(left, right), span.start, other.start, mirror, *heaps[thread])

    threads.each(band, rows)
    values, places, _ = (np.hstack(parts) for parts in zip(*heaps.values(), strict=True))
    order = np.argsort(values, axis=1)[:, :m]
    return np.take_along_axis(places, order, 1), np.take_along_axis(values, order[:, -1:], 1)[:, 0]


@compiled
def _offer(
    tile: Array, row: int, column: int, mirror: bool, values: Array, places: Array, worst: Array
) -> None:
    """Offer each entry to its row's heap and, if `mirror`, to the heap of its column."""
    for i in range(tile.shape[0]):
        for start in range(0, tile.shape[1], _STRETCH):
            first, last = np.uint64(start), np.uint64(min(start + _STRETCH, tile.shape[1]))
            own, offset, hits = worst[row + i], np.uint64(column), np.int32(0)
            if mirror:
                for j in range(first, last):
                    hits = np.int32(hits | (tile[i, j] < max(own, worst[offset + j])))
            else:
                for j in range(first, last):
                    hits = np.int32(hits | (tile[i, j] < own))
            for k in range(start, min(start + _STRETCH, tile.shape[1]) if hits else start):
                if tile[i, k] < worst[row + i]:
                    worst[row + i] = push(values[row + i], places[row + i], tile[i, k], column + k)
                if mirror and tile[i, k] < worst[column + k]:
                    worst[column + k] = push(
                        values[column + k], places[column + k], tile[i, k], row + i
                    )


@compiled
def push(values: Array, places: Array, value: float, place: int) -> float:
    """Replace the top of a heap that has its largest value there. Gives the new top."""
    at = 0
    while 2 * at + 1 < len(values):
        child = 2 * at + 1
        child += child + 1 < len(values) and values[child + 1] > values[child]
        if values[child] <= value:
            break
        values[at], places[at], at = values[child], places[child], child
    values[at], places[at] = value, place
    return values[0]
