"""Spare a fit of many problems Python's full collections of garbage."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEVER = 2**30


@contextmanager
def young_garbage_only() -> Iterator[None]:
    """Full collections would read all the results so far again and again, and free none."""
    young, middle, old = gc.get_threshold()
    if old != _NEVER:  # or else another thread is to put it back
        gc.set_threshold(young, middle, _NEVER)
    try:
        yield
    finally:
        if old != _NEVER:
            gc.set_threshold(young, middle, old)
