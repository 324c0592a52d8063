"""Compiling a function of one's own, and loading the result."""

import importlib
import platform
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from gmp_tui.model.c_structs import WINDOW_ROWS
from gmp_tui.native import cache
from gmp_tui.native.tables import TableMemory
from gmp_tui.native.target import Target
from gmp_tui.simulation.runner import KERNEL, SOURCE_KERNEL

NAMESAKES = """
from gmp_tui.model.c_structs import Struct, i64

class Frame(Struct):
    a: i64
    b: i64

First = Frame

class Frame(Struct):
    b: i64
    a: i64

class Both(Struct):
    first: First
    second: Frame

def set_a(frame, value):
    frame.a = value

def advance(both: Both) -> None:
    set_a(both.first, 1)
    set_a(both.second, 2)
"""

CHAIN = "\n".join(
    f"    elif code == Codes.C{code}:\n        state.answer = {code * code}"
    for code in range(3, 200, 4)
)
PROBES = f"""
import enum
from typing import Annotated
from gmp_tui.model.c_structs import Array, Struct, Table, Window, copy_items, i32, i64, raise_to

Codes = enum.IntEnum("Codes", {{f"C{{code}}": code for code in range(256)}})

class State(Struct):
    words: Table[i64]
    code: i64
    index: i64
    answer: i64
    items: Annotated[Array[i32], 10]
    others: Annotated[Array[i32], 10]

def look_up(state):
    return state.words[state.index]

def advance(state: State) -> None:
    code = state.code
    if code == Codes.C0:
        state.answer = look_up(state)
    elif code == Codes.C1:
        state.answer = Window(state.words, state.index)[2]
    elif code == Codes.C2:
        raise AssertionError("two")
    elif code == Codes.C200:
        raise_to(state.items, state.others, state.index)
    elif code == Codes.C201:
        copy_items(state.items, state.others, state.index)
{CHAIN}
    else:
        state.answer = -1
        if code == Codes.C255:
            state.answer -= 1
"""

# The gaps above a 3 GB block are filled, so the kernel's code lands below it. Then small gaps are
# opened above it, which can take the kernel's constants.
CROWDED = """
import mmap
import llvmlite.binding
from gmp_tui import Simulation
simulation = Simulation.load("steal")
large = mmap.mmap(-1, 3 << 30, mmap.MAP_PRIVATE, prot=0)
blocks = [mmap.mmap(-1, 32 << 10) for _ in range(4000)]
del blocks[:40:2]
print(simulation.run().result().outcome)
"""


def compiled_module(name, source, folder):
    (folder / f"{name}.py").write_text(source)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.syspath_prepend(folder)
        monkeypatch.setenv("PYTHONPATH", str(folder))
        monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
        module = importlib.import_module(name)
        target = Target(name, module.advance)
        target.compile()
    assert target.advance is not target.interpreted
    return module, target


@pytest.fixture(scope="module")
def probes(tmp_path_factory):
    return compiled_module("probes", PROBES, tmp_path_factory.mktemp("probes"))


@pytest.fixture(params=["advance", "interpreted"])
def ask(request, probes):
    module, target = probes
    state, memory = module.State(), TableMemory()
    memory.reserve(state.words, WINDOW_ROWS + 4, used=4)
    memory.rows(state.words)[:] = 10, 11, 12, 13

    def ask(code, index=0):
        state.code, state.index = code, index
        getattr(target, request.param)(state)
        return state.answer

    ask.state, ask.memory = state, memory  # the rows live as long as this
    return ask


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it reads x86's relocations")
@pytest.mark.parametrize("kernel", [KERNEL, SOURCE_KERNEL])
def test_no_call_of_a_library_needs_memory_that_the_loader_lacks(kernel, compiled, compiled_for_go):
    code, symbols, relocations, call = cache.read(kernel.path), 2, 4, 4  # ELF's numbers
    (first,), (count,) = struct.unpack_from("Q", code, 40), struct.unpack_from("H", code, 60)
    sections = [*struct.iter_unpack("4xI16xQQ24x", code[first : first + 64 * count])]

    def rows(wanted, layout):
        tables = (code[at : at + size] for kind, at, size in sections if kind == wanted)
        return [*struct.iter_unpack(layout, b"".join(tables))]

    is_ours = [section != 0 for (section,) in rows(symbols, "6xH16x")]
    called = [symbol for kind, symbol in rows(relocations, "8xII8x") if kind == call]
    assert called and all(is_ours[symbol] for symbol in called)


def test_two_structs_named_alike_keep_their_own_fields(tmp_path):
    namesakes, target = compiled_module("namesakes", NAMESAKES, tmp_path)
    both = namesakes.Both()
    target.advance(both)
    assert (both.first.a, both.first.b, both.second.a, both.second.b) == (1, 0, 2, 0)


def test_a_long_chain_of_tests_takes_the_right_branch_for_any_value(ask):
    for code in (*range(3, 200), *range(202, 600), -1, -253, 1 << 40):
        otherwise = -2 if code == 255 else -1
        assert ask(code) == (code * code if code in range(3, 200, 4) else otherwise)


def test_an_exception_reaches_the_caller_and_leaves_the_code_usable(ask):
    for index in (4, -1):
        with pytest.raises(IndexError):
            ask(0, index)
    with pytest.raises(AssertionError, match="two"):
        ask(2)
    assert ask(0, 3) == 13


def test_a_window_opens_only_at_a_row_in_use(ask):
    assert (ask(1, 0), ask(1, 1)) == (12, 13)
    for start in (4, -1):
        with pytest.raises(IndexError):
            ask(1, start)


@pytest.mark.parametrize(("code", "combine"), [(200, max), (201, lambda item, other: other)])
@pytest.mark.parametrize(("count", "changed"), [(0, 0), (1, 4), (4, 4), (5, 8), (8, 8)])
def test_arrays_are_combined_in_whole_lanes(ask, code, combine, count, changed):
    items, others = [5, -9, 0, 2**31 - 1, 3, 3, -1, 8, 0, 0], [7, -(2**31), 1, 4, 3, 9, 0, 2, 6, 6]
    ask.state.items[:], ask.state.others[:] = items, others
    ask(code, count)
    assert (
        list(ask.state.items)
        == [*map(combine, items, others, strict=True)][:changed] + items[changed:]
    )
    assert list(ask.state.others) == others


@pytest.mark.parametrize("code", [200, 201])
def test_a_lane_never_passes_the_end_of_its_array(ask, code):
    with pytest.raises(IndexError):
        ask(code, 9)


@pytest.mark.parametrize("module", ["gmp_tui.kernel.step.loop", "gmp_tui.traces.ordering.loop"])
def test_the_name_in_the_cache_depends_on_every_module_that_is_imported(module):
    ours = "m.__file__ for n, m in sys.modules.items() if n.startswith('gmp_tui.')"
    script = f"import sys, {module}; print(*({ours}), sep='\\n')"
    files = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    imported = {Path(file) for file in files if not file.endswith("__init__.py")}
    assert imported <= set(cache.sources(Path(importlib.import_module(module).__file__)))


def test_the_engine_loads_in_a_process_that_holds_gigabytes(compiled):
    assert subprocess.check_output([sys.executable, "-c", CROWDED], text=True) == "ok\n"
