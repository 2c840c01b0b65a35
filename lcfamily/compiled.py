"""Numba compilation for inner loops. Import this only from modules that load on first use."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from lcfamily import clock

clock.leave_out_compiling()

# Enough freedom to vectorise sums and to fuse products, but infinities keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "nnan"},
    "no_cfunc_wrapper": True,
}


def compiled(function: Callable) -> Any:
    """Compile at the first call, and keep the result on disk for later processes."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return numba.njit(**_OPTIONS)(function)


def inlined(function: Callable) -> Any:
    """For a step of a compiled loop, where a call would cost more than the work.

    It may not allocate. In return its arrays are not reference-counted, which threads contend for.
    """
    return numba.njit(forceinline=True, no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function)


def leaf(function: Callable) -> Any:
    """For a loop that only compiled code calls. It may not allocate, and so compiles faster."""
    return numba.njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function)


def pasted(function: Callable) -> Any:
    """For a part of one compiled function, which is compiled only as that part.

    Numba optimises a function again inside each caller, so every level of calls adds seconds.
    """
    return numba.njit(inline="always", **_OPTIONS)(function)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """In compiled code, ask the processor to start loading `array[index]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, [arguments[1]]), cgutils.voidptr_t)
        flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # to read, to keep, as data
        kind = ir.FunctionType(ir.VoidType(), [address.type] + [ir.IntType(32)] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *flags])

    return numba.void(array, index), generate
