"""Writes a linked Go program's constants into a World, and reserves what it may grow into."""

from array import array

from gmp_tui.kernel.base.go_state import PAGE_WORDS
from gmp_tui.kernel.base.happens_before import MAIN_SLOT
from gmp_tui.kernel.base.race_state import BLOCK_WORDS, CLOCK_SLOTS, MAX_CLOCKS, MAX_SHADOW_BLOCKS
from gmp_tui.kernel.base.state import NEVER, World
from gmp_tui.model.c_structs import WINDOW_ROWS
from gmp_tui.model.go_program import (
    FIRST_ADDRESS,
    FIRST_GLOBAL,
    MAX_HEAP_WORDS,
    MAX_INSTRUCTIONS,
    MAX_OUTPUT_BYTES,
)
from gmp_tui.model.program import LinkedGo
from gmp_tui.model.releases import minor
from gmp_tui.model.scenario import Scenario
from gmp_tui.model.settings import MAX_OUTPUT_LINES, MAX_PS
from gmp_tui.simulation.world_memory import Memory, bytes_of_rows

# These grow by any amount within an event. Their pages cost nothing until they are used.
_RESERVED_ROWS = {
    "words": MAX_HEAP_WORDS,
    "pages": MAX_HEAP_WORDS // PAGE_WORDS,
    "stdout": MAX_OUTPUT_BYTES,
    "stderr": MAX_OUTPUT_BYTES,
    "output": MAX_OUTPUT_LINES,
    "ps": MAX_PS + 1,
    "shadow": MAX_SHADOW_BLOCKS,
    "shadow_index": MAX_HEAP_WORDS // BLOCK_WORDS + 1,
    "clocks": MAX_CLOCKS,
}


def load_go(memory: Memory, scenario: Scenario, linked: LinkedGo, spans: int) -> None:
    w = memory.world
    go = w.go
    go.loaded = True
    w.chans.headroom = w.locks.headroom = w.code.headroom = 1
    w.words.headroom = WINDOW_ROWS
    for name, rows in _RESERVED_ROWS.items():
        memory.reserve(name, rows)
    memory.prefer_huge_pages("words")
    memory.prefer_huge_pages("shadow")
    memory.reserve("stacks", w.gs.capacity)
    go.globals_end = FIRST_GLOBAL - FIRST_ADDRESS + linked.source.global_words
    go.heap.start = w.words.used = go.globals_end + len(linked.constants)
    bytes_of_rows(w.words).cast("q")[go.globals_end :] = array("q", linked.constants)
    go.fault, go.mallocgc = linked.entries[linked.source.fault], linked.entries[-1]
    go.goexit, go.cases = linked.goexit, linked.goexit + 1
    go.span_names, go.span_count = linked.span_names - FIRST_ADDRESS, spans
    go.minor = minor(scenario.runtime.go)
    go.module_minor = minor(scenario.runtime.go_mod or scenario.runtime.go)
    go.max_instructions = 1 << 62 if scenario.duration else MAX_INSTRUCTIONS
    _prepare_detector(w, scenario.schedule.race_checks)


def _prepare_detector(w: World, checks: int) -> None:
    """It sleeps until there is a second goroutine."""
    detector = w.detector
    detector.is_dormant, detector.checks_left, detector.resumes_at = checks > 0, checks, NEVER
    detector.first_serial = 1  # so that an empty entry of the index is outdated
    w.clocks.used, detector.width = CLOCK_SLOTS, 1
    w.clocks[MAIN_SLOT].epochs[MAIN_SLOT] = 1
