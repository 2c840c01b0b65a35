"""Exact nearest neighbours whose result does not depend on the order of the rows."""

import threading
from itertools import pairwise

import joblib
import numpy as np
from cachetools import LRUCache, cached
from scipy import sparse
from scipy.spatial import KDTree

from lcfamily import arrays
from lcfamily.arrays import EPS, Array, Matrix

# Squared distances this close, relatively, are a tie. Otherwise rounding would settle ties on a
# grid, and rescaling the data or storing it sparse would change the graph.
TIE = 1e-9
# Above this many features a k-d tree visits most points, and matrix products are faster.
_TREE_FEATURES = 10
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
    else:
        keys = _sortable(X).view(f"V{8 * X.shape[1]}").ravel()
    return np.unique(keys, return_inverse=True)[1]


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
    pending, n_candidates = np.arange(n_queries), k + own + 1
    while len(pending):
        n_candidates = min(n_candidates, n_points)
        unsettled = []
        for block in arrays.row_blocks(len(pending), search.floats_per_query(n_candidates)):
            rows = pending[block]
            candidates, exact, beyond = search.candidates(targets[rows], n_candidates)
            if own:
                exact[candidates == rows[:, None]] = np.inf
            index[rows], distance[rows] = _first(candidates, exact, k)
            unsettled.append(rows[beyond <= distance[rows].max(axis=1) * (1 + 2 * TIE)])
        pending, n_candidates = np.concatenate(unsettled), 4 * n_candidates
    index.flags.writeable = distance.flags.writeable = False  # they are shared through the cache
    return index, distance


def _first(candidates: Array, distance: Array, k: int) -> tuple[Array, Array]:
    """The k nearest candidates in each row, those tied with the k-th being taken by index."""
    kth = np.partition(distance, k - 1, axis=1)[:, k - 1 : k]
    rank = np.where(np.abs(distance - kth) <= TIE * kth, kth, distance)
    order = np.lexsort((candidates, rank), axis=1)[:, :k]
    return np.take_along_axis(candidates, order, 1), np.take_along_axis(distance, order, 1)


class _Search:
    """A fast search whose distances are rounded, and so only proposes candidates."""

    def __init__(self, points: Matrix) -> None:
        self.points = points
        self.origin = arrays.near_origin(points)
        self.centred = arrays.shifted(points, self.origin)
        self.norms = arrays.squared_norms(self.centred)
        narrow = points.shape[1] <= _TREE_FEATURES
        self.tree = KDTree(arrays.dense(points)) if narrow else None

    def floats_per_query(self, n_candidates: int) -> int:
        n, d = self.points.shape
        per_point = self.points.nnz // n + 1 if sparse.issparse(self.points) else d
        return n_candidates * per_point + (n if self.tree is None else 0)

    def candidates(self, queries: Matrix, m: int) -> tuple[Array, Array, Array]:
        """m candidates a query, their exact squared distances, and a floor under all others'."""
        n, d = self.points.shape
        if self.tree is not None:
            rounded, found = self.tree.query(arrays.dense(queries), k=np.arange(1, m + 1))
            beyond = rounded[:, -1] ** 2
        else:
            centred = arrays.shifted(queries, self.origin)
            scores = arrays.dense(centred @ self.centred.T)
            scores *= -2
            scores += self.norms
            found = np.argpartition(scores, m - 1, axis=1)[:, :m]
            norms = arrays.squared_norms(centred)
            last = np.take_along_axis(scores, found[:, -1:], 1)[:, 0] + norms
            # A point as near as the last candidate has a norm of at most ‖query‖ + √last.
            beyond = last - (d + 4) * EPS * (2 * np.sqrt(norms) + np.sqrt(np.abs(last))) ** 2
        difference = self.points[found.ravel()] - queries[np.repeat(np.arange(len(found)), m)]
        exact = arrays.squared_norms(difference).reshape(found.shape)
        return found, exact, np.full(len(found), np.inf) if m == n else beyond
