"""Checks of parameters and sizes. Each error gives the value, the cause and the remedy."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from numbers import Integral, Real
from pathlib import Path

import numpy as np
import psutil

# Fits multiply up to six features, costs or weights together, and float64 ends at 1e308.
LARGEST = 1e40
# Asking the system costs more than a small fit, and any machine has this much to spare.
_ALWAYS_FITS = 2**27
# Where Linux lists a process's control groups, and where it keeps their files.
_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def number(
    name: str,
    value: object,
    *,
    above: float | None = None,
    least: float | None = None,
    most: float | None = None,
    infinite: bool = False,
    also: str = "",
) -> float:
    """`value` as a float within the given limits. `also` names what else the caller accepts."""
    if isinstance(value, Real) and not isinstance(value, bool):
        x = float(value)
        if (
            (math.isfinite(x) or (infinite and x == math.inf))
            and (above is None or x > above)
            and (least is None or x >= least)
            and (most is None or x <= most)
        ):
            return x
    limits = {">": above, ">=": least, "<=": most}
    wanted = " and".join(f" {sign} {x:g}" for sign, x in limits.items() if x is not None)
    kind = "a number" if infinite else "a finite number"
    raise ValueError(f"{name}={value!r} is not valid: use {kind}{wanted}{also and ', or ' + also}.")


def integer(name: str, value: object, *, least: int = 1) -> int:
    """`value` as an int of at least `least`."""
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least:
        return int(value)
    raise ValueError(f"{name}={value!r} is not valid: use an integer >= {least}.")


def flag(name: str, value: object) -> bool:
    """`value` as a bool. Strings such as "False" are refused, since they count as true."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise ValueError(f"{name}={value!r} is not valid: use True or False.")


def choice(name: str, value: object, options: Collection[str], *, also: str = "") -> str:
    """`value`, if it is one of `options`."""
    if isinstance(value, str) and value in options:
        return value
    listed = ", ".join(map(repr, options))
    raise ValueError(f"{name}={value!r} is unknown: use one of {listed}{also and ', or ' + also}.")


def per_row(name: str, values: object, n_rows: int, *, signed: bool = False) -> np.ndarray:
    """One finite float for each of `n_rows` rows, from as many or from one number for all."""
    array = np.asarray(values, dtype=np.float64)
    if array.ndim == 0:
        array = np.full(n_rows, array)
    if array.shape != (n_rows,):
        raise ValueError(
            f"{name} has shape {array.shape}, but there are {n_rows} rows: give one value a row."
        )
    valid = np.isfinite(array) if signed else np.isfinite(array) & (array >= 0)
    if not valid.all():
        row = int(np.argmin(valid))
        wanted = "finite" if signed else "finite and not negative"
        raise ValueError(f"{name} is {array[row]} in row {row}: every value must be {wanted}.")
    return array


def magnitude(name: str, values: np.ndarray, remedy: str, *, each: bool = False) -> None:
    """Refuse values whose products leave float64: the largest, or `each` one that is not 0."""
    sizes = np.abs(values)
    largest = sizes.max(initial=0)
    for size in (largest, sizes[sizes > 0].min(initial=1) if each else largest):
        if size and not 1 / LARGEST <= size <= LARGEST:
            raise ValueError(
                f"{name} has the size {size:.3g}, and float64 can only solve with sizes from "
                f"{1 / LARGEST:g} to {LARGEST:g}: {remedy}."
            )


def memory(n_floats: float, what: str, remedy: str) -> None:
    """Refuse work whose arrays, `n_floats` float64 values in all, cannot fit in memory."""
    needed = 8 * n_floats
    if needed > _ALWAYS_FITS and needed > (free := _free_bytes()):
        raise MemoryError(
            f"{what} needs about {needed / 2**30:,.1f} GiB, and {free / 2**30:,.1f} GiB are free. "
            f"{remedy}"
        )


def _free_bytes() -> float:
    """What the machine has free, or less under `ulimit -v` or a control group's limit."""
    process = psutil.Process()
    used, free = process.memory_info(), [psutil.virtual_memory().available]
    if hasattr(process, "rlimit") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free.append(cap - used.vms)
    for path in _limit_files():
        with suppress(OSError, ValueError):  # no such file, or "max"
            free.append(int(path.read_text()) - used.rss)
    return max(min(free), 0)


def _limit_files() -> Iterator[Path]:
    """Those of this process's control group and of all above it, in either version of Linux's.

    A container's limit is on the top group that it can see, and a SLURM job's is part of the way.
    """
    with suppress(OSError):
        for line in _OWN_GROUPS.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            group = Path(name.lstrip("/"))
            for each in (group, *group.parents):
                if not controllers:
                    yield _GROUPS / each / "memory.max"
                elif "memory" in controllers.split(","):
                    yield _GROUPS / "memory" / each / "memory.limit_in_bytes"


def renaming(names: Mapping, methods: Iterable) -> None:
    """Refuse new `names` for what is no method, and any that two `methods` would share."""
    old = list(methods)
    if names.keys() - set(old) or len({names.get(each, each) for each in old}) < len(old):
        raise ValueError(
            f"{dict(names)} is not valid: give distinct new names to methods among {old}."
        )
