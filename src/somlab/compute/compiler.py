"""How kernels are compiled.

Kernels are serial and release the GIL; `threads` runs them on many cores. Numba's own `parallel=True` survives neither
a fork nor two callers at once. They allocate nothing, which frees them of reference counting: callers pass scratch.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

from somlab.compute.inlining import InlineCompiler

Function = TypeVar("Function", bound=Callable[..., Any])
Array = NDArray[Any]


def _if_known(**options: bool) -> dict[str, bool]:
    """Those of these undocumented options that this Numba has. They only save time."""
    with suppress(AttributeError):
        known = numba.njit(lambda: None).targetdescr.options
        return {name: value for name, value in options.items() if hasattr(known, name)}
    return {}


_OPTIONS = {"error_model": "numpy", **_if_known(_nrt=False, no_cfunc_wrapper=True)}
INLINE_OPTIONS = {
    "forceinline": True,
    "pipeline_class": InlineCompiler,
    **_OPTIONS,
    **_if_known(no_cpython_wrapper=True),
}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(Exception):  # no writable folder, or a Numba that the cache does not fit: compile in each process
        from somlab.compute.cache import KernelCache

        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(**INLINE_OPTIONS)(function))


def outlined(function: Function) -> Function:
    """As `inline`, for a rare path: as a call, it leaves the registers to the loops around it."""
    return cast(Function, numba.njit(**INLINE_OPTIONS | {"forceinline": False})(function))


def frozen(array: Array) -> Array:
    """A read-only view. Numba compiles separately for read-only arrays, so users' data always goes in as one."""
    view = array.view()
    view.flags.writeable = False
    return view
