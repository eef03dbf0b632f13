"""How numba compiles kernels and their subroutines, where that differs from its own way.

Left to itself, numba optimises each function and makes machine code for it, and then does both again in each caller.
Here that is done once, in the kernel that Python calls, which takes a third of the time.

An index may be negative only if it is a constant. To allow for others would slow the searches by a quarter.
"""

from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering


class _Lower(Lower):  # type: ignore[misc]
    def pre_lower(self) -> None:
        """LLVM would otherwise make one huge function of a search, which is slow to compile."""
        super().pre_lower()
        if "alwaysinline" not in self.function.attributes:
            self.function.attributes.add("noinline")

    def lower_getitem(self, result: Any, expression: Any, array: Any, index: Any, signature: Any) -> Any:
        return super().lower_getitem(result, expression, array, index, self._unsigned(index, signature))

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        return super().lower_setitem(array, index, value, self._unsigned(index, signature))

    def _unsigned(self, index: Any, signature: Any) -> Any:
        container, kind, *value = signature.args
        if not isinstance(container, types.Array) or isinstance(self.typeof(index.name), types.Literal):
            return signature
        if isinstance(kind, types.Integer):
            return signature.replace(args=(container, types.uintp, *value))
        if isinstance(kind, types.BaseTuple) and all(isinstance(each, types.Integer) for each in kind):
            return signature.replace(args=(container, types.UniTuple(types.uintp, len(kind)), *value))
        return signature


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """The kernel that links it does so."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


@register_pass(mutates_CFG=True, analysis_only=False)
class _KernelLowering(NativeLowering):  # type: ignore[misc]
    _name = "kernel_lowering"
    lowering_class = _Lower


@register_pass(mutates_CFG=True, analysis_only=False)
class _SubroutineLowering(NativeLowering):  # type: ignore[misc]
    _name = "subroutine_lowering"
    lowering_class = _Lower

    def run_pass(self, state: Any) -> bool:
        state.library = _LinkOnlyLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.flags.no_compile = True
        super().run_pass(state)

        entry_point = object().__dir__  # by which callers find it. Any built-in method will do, if it is new
        state.targetctx.insert_user_function(entry_point, state.cr.fndesc, [state.library])
        state.cr = state.cr._replace(cfunc=entry_point)
        return True


class KernelCompiler(CompilerBase):  # type: ignore[misc]
    lowering: type = _KernelLowering

    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [(self.lowering if step is NativeLowering else step, name) for step, name in pipeline.passes]
        pipeline.finalize()
        return [pipeline]


class SubroutineCompiler(KernelCompiler):
    lowering = _SubroutineLowering
