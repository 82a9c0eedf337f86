"""Compiling a function that only kernels call, as far as LLVM's intermediate code and no further.

Numba would optimise it and make machine code of it, and then do both again in each of its callers, up to the kernel.
Only the kernel's code ever runs. This rests on Numba's private names, and without them there is no saving.
"""

from typing import Any

from numba.core.compiler import Compiler

_PRIVATE_NAMES = ("_optimize_final_module", "_finalize_final_module", "_finalized")


class InlineCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        context = self.state.targetctx
        library = context.codegen().create_library("inline")
        if hasattr(context, "get_executable") and all(hasattr(library, name) for name in _PRIVATE_NAMES):
            library._optimize_final_module = lambda: None
            library._finalize_final_module = lambda: setattr(library, "_finalized", True)
            self.state.library, self.state.targetctx = library, context.subtarget(get_executable=_stand_in)


def _stand_in(library: Any, *_: Any) -> Any:
    """Numba files each compiled function under a built-in one of its own, which in this case nothing calls."""
    library.finalize()
    return object().__sizeof__
