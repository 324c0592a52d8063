"""Compiles a function with numba. The arguments are its module and name; stdout gets the code.

A third, `go-source`, keeps what GO_SOURCE guards.

It runs in a process of its own: it alters numba's code generator, and would hold the GIL.
"""

import dis
import enum
import gc
import importlib
import os
import sys
import threading
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, ClassVar, get_type_hints

import llvmlite.binding as llvm
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils, typed_passes, untyped_passes
from numba.core.base import BaseContext
from numba.core.codegen import JITCodeLibrary, JITCPUCodegen
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.cpu import CPUContext
from numba.cpython.unsafe.numbers import leading_zeros
from numba.extending import intrinsic, overload_method

from gmp_tui.native import tuning
from gmp_tui.native.jump_tables import LoweringWithJumpTables
from gmp_tui.native.loader import ENTRY_SYMBOL, target_machine
from gmp_tui.native.raising import BODY_SYMBOL, ENTRY_POINT, Escaping
from gmp_tui.native.structs import ROW_FORMS, Pointer
from gmp_tui.native.word_intrinsics import COMPILED_FORMS


class _Collector(JITCodeLibrary):
    """Gathers each function's IR. Left alone, numba optimises a function again in every caller."""

    modules: ClassVar[list[Any]] = []

    def add_llvm_module(self, module: Any) -> None:
        self.modules.append(module)

    def finalize(self) -> None:
        self._finalized = True


class _Pipeline(CompilerBase):
    """numba's passes, without the slow ones that look for closures, arrays and the like."""

    NEEDLESS = (
        untyped_passes.InlineClosureLikes,
        untyped_passes.WithLifting,
        typed_passes.InlineOverloads,
        typed_passes.NopythonRewrites,
    )

    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (LoweringWithJumpTables if each is typed_passes.NativeLowering else each, title)
            for each, title in pipeline.passes
            if each not in self.NEEDLESS
        ]
        pipeline.finalize()
        return [pipeline]


def _alloca(builder: Any, kind: Any, size: Any = None, name: str = "", zfill: bool = False) -> Any:
    """numba also zeroes every stack slot on entry, which only reference counting needs."""
    with builder.goto_entry_block():
        slot = builder.alloca(kind, size, name)
    if zfill:
        builder.store(kind(None), slot)
    return slot


def _declare(context: Any, module: Any, description: Any) -> Any:
    function = BaseContext.declare_function(context, module, description)
    for attribute in tuning.attributes(description.modname, description.qualname):
        function.attributes.add(attribute)
    if "cold" in function.attributes:  # so that its callers keep their values in any register
        function.calling_convention = "preserve_mostcc"
    return function


@overload_method(types.Integer, "bit_length")
def _bit_length(value: Any) -> Callable[[Any], Any]:
    """numba lacks this method. Compiled code never asks it of a negative number."""

    def bit_length(value: Any) -> Any:
        return 64 - leading_zeros(value)

    return bit_length


def _expecting(likely: bool) -> Any:
    """The compiled form of a function of model.branch_hints."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        truth = context.is_true(builder, signature.args[0], values[0])
        kind = ir.FunctionType(truth.type, [truth.type] * 2)
        expect = builder.module.declare_intrinsic("llvm.expect", [truth.type], kind)
        return builder.call(expect, [truth, truth.type(likely)])

    return intrinsic(lambda _, condition: (types.boolean(condition), generate))


@intrinsic
def _choose(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choice = builder.select(context.is_true(builder, condition, values[0]), *values[1:])
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return types.int64(condition, types.int64, types.int64), generate


_HINTS = {"rarely": _expecting(False), "usually": _expecting(True), "choose": _choose}


def _as_constants(codes: type[enum.IntEnum]) -> ModuleType:
    """numba folds a module's attributes, and types plain integers faster than enum members."""
    module = ModuleType(codes.__name__)
    vars(module).update({code.name: code.value for code in codes})
    return module


def _widened(kind: Any) -> Any:
    return types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind)


def _twin(function: Callable[..., Any], twins: dict[Any, Any], go_source: bool) -> Any:
    """A jitted copy of a function that calls jitted copies of those it uses."""
    if function in twins:
        return twins[function]
    if form := COMPILED_FORMS.get(function) or ROW_FORMS.get(function):
        return form
    scope = function.__globals__ | _HINTS | {"GO_SOURCE": go_source}
    for name in {op.argval for op in dis.get_instructions(function) if op.opname == "LOAD_GLOBAL"}:
        value = scope.get(name)
        if isinstance(value, FunctionType):
            scope[name] = _twin(value, twins, go_source)
        elif isinstance(value, type) and issubclass(value, enum.IntEnum):
            scope[name] = _as_constants(value)
    copy = FunctionType(function.__code__, scope, function.__name__, function.__defaults__)
    twin = twins[function] = njit(
        copy, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False, pipeline_class=_Pipeline
    )
    # One specialisation serves every constant argument.
    template = twin.get_call_template
    twin.get_call_template = lambda kinds, named: template(tuple(map(_widened, kinds)), named)
    return twin


def object_code(advance: Callable[..., None], go_source: bool = False) -> bytes:
    return _optimised(_translated(advance, go_source))


def _translated(advance: Callable[..., None], go_source: bool) -> Any:
    """One LLVM module with the function and all that it calls."""
    state, _ = get_type_hints(advance).values()
    entry = _twin(advance, {}, go_source)
    entry.targetctx.refresh()
    JITCPUCodegen._library_class = _Collector
    JITCPUCodegen.set_env = lambda *_: None  # the kernel never touches a Python object
    CPUContext.call_conv = property(Escaping)
    CPUContext.create_cfunc_wrapper = lambda *_, **__: None  # even its own helpers get one
    CPUContext.declare_function = _declare
    cgutils.alloca_once = _alloca
    entry.compile((Pointer(state),))

    whole, *others = _Collector.modules
    for module in others:
        whole.link_in(module)
    (compiled,) = entry.overloads.values()
    whole.get_function(compiled.fndesc.mangled_name).name = BODY_SYMBOL
    whole.link_in(llvm.parse_assembly(ENTRY_POINT))
    for symbol in (*whole.functions, *whole.global_variables):
        if not symbol.is_declaration and symbol.name != ENTRY_SYMBOL:
            symbol.linkage = llvm.Linkage.internal
    _call_libraries_directly(whole)
    return whole


def _call_libraries_directly(whole: Any) -> None:
    """A call through a stub needs a table entry for which LLVM's loader reserves no memory.

    It then aborts, if the data happens to end close to the end of a page.
    """
    flags = '!llvm.module.flags = !{!0} !0 = !{i32 7, !"RtLibUseGOT", i32 1}'  # for LLVM's calls
    whole.link_in(llvm.parse_assembly(flags))
    for function in whole.functions:
        if function.is_declaration and not function.name.startswith("llvm."):
            function.add_function_attribute("nonlazybind")


def _optimised(whole: Any) -> bytes:
    for option in tuning.LLVM_OPTIONS:
        llvm.set_option("gmp-tui", option)
    machine = target_machine()
    whole.data_layout = str(machine.target_data)
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(whole, builder)
    return bytes(machine.emit_object(whole))


def _exit_with_parent() -> None:
    """The parent holds our stdin open for as long as it lives, however it dies."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.disable()  # nearly all that numba makes lives to the end
    module_name, name, *options = sys.argv[1:]
    wanted = getattr(importlib.import_module(module_name), name)
    sys.stdout.buffer.write(object_code(wanted, "go-source" in options))
