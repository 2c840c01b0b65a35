"""What the loops need of Numba beyond its public decorators: a safe cache, and prefetching."""

import hashlib
import sys
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import caching, cgutils
from numba.extending import intrinsic

from lcfamily import cold

_SOURCE = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
).hexdigest()[:12]
# A wait is explained once compiling has gone on for the first of these many seconds, in the second.
_NOTICED, _RECENT = 1.5, 15.0

_misses = deque[float](maxlen=100)


class _Files(caching.CompileResultCacheImpl):
    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        self.name = fullname
        return super().get_filename_base(f"{fullname}-{_SOURCE}", abiflags)


class SourceCache(caching.FunctionCache):
    """Compiled code, filed under a hash of the package's whole source.

    Numba's own cache watches only the file that defines a loop, though the loop holds constants and
    code from others. It also fails the call when the disk is full.
    """

    _impl_class = _Files

    @classmethod
    def attach(cls, loop: Any) -> None:
        with suppress(RuntimeError):  # neither the package's folder nor the user's can be written
            loop._cache = cls(loop.py_func)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(Exception):  # a file that is cut short can fail in any way
            found = super().load_overload(sig, target_context)
            # Two processes that save a loop at once can file one's code under the other's types.
            if found.signature.args == tuple(sig):
                return found
        _misses.append(time.monotonic())
        _explain_long_wait()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        _explain_long_wait()
        with suppress(Exception):
            for path in Path(self.cache_path).glob(f"{self._impl.name}-*"):
                if _SOURCE not in path.name:
                    path.unlink()
            super().save_overload(sig, data)


def _explain_long_wait() -> None:
    if any(_NOTICED < time.monotonic() - then < _RECENT for then in _misses):
        cold.explain_wait()


def cache_mark() -> Path | None:
    """A name in the cache's folder that changes with whatever makes Numba compile again."""
    try:
        folder = Path(SourceCache(cache_mark).cache_path).absolute()
        installed = Path(__file__).stat().st_mtime
    except (RuntimeError, OSError):  # no folder can be written, or the source is in an archive
        return None
    processor = binding.get_host_cpu_name(), numba.config.CPU_NAME
    setting = numba.__version__, sys.version, processor, installed
    return folder / f"warm-{_SOURCE}-{hashlib.sha256(repr(setting).encode()).hexdigest()[:12]}"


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
