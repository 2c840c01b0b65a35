"""Exact nearest neighbours whose result does not depend on the order of the rows."""

import threading
from itertools import pairwise

import joblib
import numpy as np
from cachetools import LRUCache, cached
from scipy import sparse
from scipy.spatial import KDTree

from lcfamily import arrays, threads
from lcfamily.arrays import Array, Matrix
from lcfamily.geometry.products import squared_distances

# Squared distances this close, relatively, are a tie. Otherwise rounding would settle ties on a
# grid, and rescaling the data or storing it sparse would change the graph.
TIE = 1e-9
# Above this many features a k-d tree visits most points, and matrix products are faster.
_TREE_FEATURES = 10
_THREADED_QUERIES = 2000
# Squared norms within this factor of 1 are safe in float32.
_SINGLE_RANGE = 1e15
# Searches are remembered by their input, so grid points and pairs of classes share them.
_searches: LRUCache = LRUCache(2**26, getsizeof=lambda found: found[0].nbytes + found[1].nbytes)


def lexicographic_rank(X: Matrix) -> Array:
    """Each row's place among the distinct rows, in lexicographic order."""
    if sparse.issparse(X):
        # Of two rows that agree so far, the one with the earlier entry is the larger if that
        # entry is positive. A row that has ended sorts like a position of 0.
        position = np.sign(X.data) * (X.shape[1] - X.indices)
        entries = _sortable(np.column_stack([position, X.data])).tobytes()
        end = _sortable(np.zeros(1)).tobytes()
        keys = np.empty(X.shape[0], dtype=object)
        keys[:] = [entries[16 * a : 16 * b] + end for a, b in pairwise(X.indptr.tolist())]
    elif len((leading := np.unique(X[:, 0], return_inverse=True))[0]) == len(X):
        return leading[1]
    else:
        keys = _sortable(X).view(f"V{8 * X.shape[1]}").ravel()
    return np.unique(keys, return_inverse=True)[1]


def distinct_points(X: Matrix, labels: Array) -> tuple[Array, Array]:
    """Number the distinct pairs of a row and its labels, in lexicographic order.

    Gives the first row of each, and each row's number.
    """
    label = (
        np.unique(labels, axis=0, return_inverse=True)[1].ravel()
        if labels.ndim > 1
        else arrays.numbered(labels)
    )
    key = lexicographic_rank(X) * (label.max() + 1) + label
    _, first, number = np.unique(key, return_index=True, return_inverse=True)
    return first, number


def _sortable(values: Array) -> Array:
    """Floats recoded so that comparing their bytes compares their values."""
    bits = np.ascontiguousarray(values + 0.0).view(np.int64)  # adding 0 turns −0.0 into 0.0
    bits ^= (bits >> 63) | np.iinfo(np.int64).min
    return bits.astype(">i8")


@cached(_searches, key=lambda *args: joblib.hash(args), lock=threading.Lock())
def nearest(points: Matrix, queries: Matrix | None, k: int) -> tuple[Array, Array]:
    """Indices of the k points nearest each query, and the squared distances to them.

    With `queries=None`, each point is a query and is not its own neighbour. Ties go to the
    lower index. There are fewer than k columns where there are too few points.
    """
    own = queries is None
    targets = points if queries is None else queries
    n_points, n_queries = points.shape[0], targets.shape[0]
    k = min(k, n_points - own)
    index, distance = np.zeros((n_queries, k), dtype=np.intp), np.zeros((n_queries, k))
    if k == 0:
        return index, distance

    search = _Search(points)
    pending, n_candidates = np.arange(n_queries), k + own + 2
    while len(pending):
        m, first = min(n_candidates, n_points), n_candidates == k + own + 2
        unsettled = []
        for batch in [slice(None)] if first else arrays.row_blocks(len(pending), m):
            asked = pending[batch]
            chosen = arrays.take(targets, asked)
            candidates, beyond = search.candidates(chosen, m, rough=first)
            exact = _squared_distances(points, candidates, chosen)
            if own:
                exact[candidates == asked[:, None]] = np.inf
            index[asked], distance[asked] = _first(candidates, exact, k)
            unsettled.append(asked[beyond <= distance[asked].max(axis=1) * (1 + 2 * TIE)])
        pending, n_candidates = np.concatenate(unsettled), 4 * n_candidates
    index.flags.writeable = distance.flags.writeable = False  # they are shared through the cache
    return index, distance


def _first(candidates: Array, distance: Array, k: int) -> tuple[Array, Array]:
    """The k nearest candidates in each row, those tied with the k-th being taken by index."""
    kth = np.partition(distance, k - 1, axis=1)[:, k - 1 : k]
    rank = np.where(np.abs(distance - kth) <= TIE * kth, kth, distance)
    order = np.lexsort((candidates, rank), axis=1)[:, :k]
    return np.take_along_axis(candidates, order, 1), np.take_along_axis(distance, order, 1)


def _squared_distances(points: Matrix, candidates: Array, queries: Matrix) -> Array:
    """By differences, which cannot cancel."""
    exact, m = np.empty(candidates.shape), candidates.shape[1]
    for rows in arrays.row_blocks(len(candidates), 8 * m * (points.size // points.shape[0] + 1)):
        repeated = np.arange(rows.start, rows.stop).repeat(m)
        difference = arrays.gather(points, candidates[rows].ravel()) - arrays.gather(
            queries, repeated
        )
        exact[rows] = arrays.squared_norms(difference).reshape(-1, m)
    return exact


class _Search:
    """A fast search whose distances are rounded, and so only proposes candidates."""

    def __init__(self, points: Matrix) -> None:
        self.points = points
        narrow = points.shape[1] <= _TREE_FEATURES
        self.tree = KDTree(arrays.dense(points), balanced_tree=False) if narrow else None

    def candidates(self, queries: Matrix, m: int, rough: bool) -> tuple[Array, Array]:
        """m candidates a query, and a floor under the squared distances of all other points."""
        n, d = self.points.shape
        if m == n:
            return np.tile(np.arange(n), (queries.shape[0], 1)), np.full(queries.shape[0], np.inf)
        if self.tree is not None:
            with threads.own_threads() as n_threads:
                workers = n_threads if queries.shape[0] > _THREADED_QUERIES else 1
                rounded, found = self.tree.query(arrays.dense(queries), m, workers=workers)
            return found, rounded[:, -1] ** 2
        from lcfamily.geometry.heaps import least_in_rows

        tiles, norms, largest = squared_distances(queries, self.points)
        single = rough and _SINGLE_RANGE**-1 < largest < _SINGLE_RANGE
        found, last = least_in_rows(tiles.single() if single else tiles, m)
        # A point as near as the last candidate has a norm of at most ‖query‖ + √last.
        reach = (2 * np.sqrt(norms) + np.sqrt(np.abs(last))) ** 2
        return found, last - (d + 6) * float(np.finfo(last.dtype).eps) * reach
