"""Spread NumPy and Numba work over threads, in a way that survives a fork.

Many small BLAS calls run best one to a thread. NumPy and SciPy also ship a BLAS each, whose idle
threads spin and starve each other. So the hot loops hold BLAS to one thread and use their own.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")


class _State:
    """How many callers hold BLAS to one thread, and what it was allowed before."""

    def __init__(self) -> None:
        self.lock, self.holders = threading.Lock(), 0
        self.limits: list[int] = []
        self.pool = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="lcfamily")


@cache
def _state(pid: int) -> _State:
    """Keyed by process, since a forked child has none of its parent's threads."""
    return _State()


@cache
def _libraries() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def own_threads() -> Iterator[int]:
    """Hold BLAS to one thread. Gives the number that it had, which `OMP_NUM_THREADS` limits."""
    state = _state(os.getpid())
    with state.lock:
        if state.holders == 0:
            state.limits = [library.get_num_threads() for library in _libraries()]
            for library in _libraries():
                library.set_num_threads(1)
        state.holders += 1
    try:
        yield min(state.limits, default=1)
    finally:
        with state.lock:
            state.holders -= 1
            if state.holders == 0:
                for library, limit in zip(_libraries(), state.limits, strict=True):
                    library.set_num_threads(limit)


def each(work: Callable[[T], Any], items: Sequence[T], spread: bool = True) -> list[Any]:
    """`[work(item) for item in items]`, `spread` over threads. Ctrl-C stops it after one item."""
    if len(items) < 2 or not spread:
        return [work(item) for item in items]
    pending = list(enumerate(items))[::-1]
    results: list[Any] = [None] * len(pending)

    def drain() -> None:
        try:
            while True:
                try:
                    place, item = pending.pop()
                except IndexError:
                    return
                results[place] = work(item)
        finally:
            pending.clear()

    with own_threads() as n_threads:
        pool = _state(os.getpid()).pool
        helpers = [pool.submit(drain) for _ in range(min(n_threads, len(pending)) - 1)]
        try:
            drain()
        finally:
            started = [helper for helper in helpers if not helper.cancel()]
            wait(started)
        for helper in started:
            helper.result()
    return results


def spans(n: int, most: int) -> list[slice]:
    """0 to n, cut into nearly equal slices of at most `most`."""
    if 0 < n <= most:
        return [slice(0, n)]
    count = -(-n // max(most, 1))
    return [slice(n * part // count, n * (part + 1) // count) for part in range(count)]
