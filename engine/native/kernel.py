"""The compiled kernel: loading it from the cache, or having a child process build it.

Loading needs only llvmlite, so no run pays for importing numba.
"""

import contextlib
import ctypes
import functools
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from typing import Any

from gmp_tui.model.layout import Struct
from gmp_tui.native import cache
from gmp_tui.native.cache import KERNEL, Target

ENTRY_SYMBOL = "gmp_advance"


class CompileError(RuntimeError):
    pass


class _Raised(ctypes.Structure):
    """The start of what numba leaves behind for an exception."""

    _fields_ = (("pickled", ctypes.c_void_p), ("length", ctypes.c_int32))


def target_machine() -> Any:
    """For any CPU of this architecture, so that a shared home folder is safe."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(opt=3, reloc="pic", codemodel="small", jit=True)


class Kernel:
    """Machine code for a target's `advance`. A call releases the GIL."""

    def __init__(self, code: bytes) -> None:
        import llvmlite.binding as llvm

        machine = target_machine()
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        # numba's calling convention: a status, then places for the result and for an exception.
        signature = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * 3)
        self._advance = signature(self._engine.get_function_address(ENTRY_SYMBOL))

    def __call__(self, state: Struct) -> None:
        result, raised = ctypes.c_void_p(), ctypes.POINTER(_Raised)()
        address = ctypes.addressof(state)  # type: ignore[arg-type]
        if self._advance(ctypes.byref(result), ctypes.byref(raised), address) > 0:
            pickled = ctypes.string_at(raised.contents.pickled, raised.contents.length)
            kind, arguments, *_ = pickle.loads(pickled)
            raise kind(*arguments)


_built: dict[Target, bytes] = {}
_cached = functools.cache(cache.read)
_loaded = functools.cache(Kernel)


def _object_code(target: Target) -> bytes | None:
    return _built.get(target) or _cached(target)


def is_compiled(target: Target = KERNEL) -> bool:
    return _object_code(target) is not None


def compiled(target: Target = KERNEL) -> Kernel | None:
    """The kernel, if it can be had without waiting."""
    code = _object_code(target)
    return _loaded(code) if code else None


class Compilation:
    """A child process that compiles the kernel, and a thread that waits for it."""

    def __init__(self, target: Target = KERNEL) -> None:
        self._target = target
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "gmp_tui.native.compiler", target.name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # Ctrl+C is for us to handle
        )
        # communicate() would close the pipe whose end tells the child that we have died.
        self._lifeline, self._child.stdin = self._child.stdin, None
        self._errors = b""
        self._done = threading.Event()  # Thread.join is unreliable once Ctrl+C has interrupted it
        threading.Thread(target=self._collect, daemon=True).start()

    def _collect(self) -> None:
        code, self._errors = self._child.communicate()
        if self._child.returncode == 0:
            cache.write(code, self._target)
            _built[self._target] = code
        self._done.set()

    def wait(self) -> None:
        self._done.wait()
        if self._target not in _built:
            raise CompileError(f"the engine did not compile:\n{self._errors.decode()}")

    def stop(self) -> None:
        self._child.kill()
        self._done.wait()
        if self._lifeline:
            self._lifeline.close()


@contextlib.contextmanager
def compiling(target: Target = KERNEL) -> Iterator[Compilation | None]:
    """Compile in the background if need be. The child never outlives the block."""
    if is_compiled(target):
        yield None
        return
    compilation = Compilation(target)
    try:
        yield compilation
    finally:
        compilation.stop()


def compile_now(target: Target = KERNEL) -> None:
    with compiling(target) as compilation:
        if compilation:
            compilation.wait()
