"""A clock for timing fits, which stands still while Numba compiles or loads their loops."""

import time
from typing import Any

_timers: list[Any] = []


def seconds() -> float:
    """Only differences have a meaning."""
    return time.perf_counter() - sum(timer.duration for timer in _timers if timer.done)


def leave_out_compiling() -> None:
    """For the module that loads Numba to call, once."""
    from numba.core import event

    _timers.append(event.TimingListener())
    event.register("numba:compiler_lock", _timers[-1])
