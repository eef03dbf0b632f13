"""How numba compiles a function that only compiled loops call.

Left to itself, numba optimises each function and makes machine code for it, and then does both again in each caller.
Here that is done once, in the kernel that Python calls, which takes a third of the time.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """The kernel that links it does so."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _ApartUnlessInlined(Lower):  # type: ignore[misc]
    """LLVM would otherwise make one huge function of a search, which is slow to compile and spills its registers."""

    def pre_lower(self) -> None:
        super().pre_lower()
        if "alwaysinline" not in self.function.attributes:
            self.function.attributes.add("noinline")


@register_pass(mutates_CFG=True, analysis_only=False)
class _LinkOnlyLowering(NativeLowering):  # type: ignore[misc]
    _name = "link_only_lowering"
    lowering_class = _ApartUnlessInlined

    def run_pass(self, state: Any) -> bool:
        state.library = _LinkOnlyLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.flags.no_compile = True
        super().run_pass(state)

        entry_point = object().__dir__  # by which callers find it. Any built-in method will do, if it is new
        state.targetctx.insert_user_function(entry_point, state.cr.fndesc, [state.library])
        state.cr = state.cr._replace(cfunc=entry_point)
        return True


class SubroutineCompiler(CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_LinkOnlyLowering if step is NativeLowering else step, description)
            for step, description in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]
