"""The race detector's memory, and the windows of a run in which it looks.

Words that have been accessed get a shadow, a block at a time. When a table is full, everything is
forgotten at once. A race between a forgotten access and a later one is missed, but none is
invented, since a chain of happens-before between two later accesses lies wholly among later events.
For the same reason, a long run can be checked in windows, at a small share of the cost.
"""

from gmp_tui.kernel.base.race_state import (
    BLOCK_SHIFT,
    BLOCK_WORDS,
    CLOCK_SLOTS,
    MAX_CLOCKS,
    MAX_SHADOW_BLOCKS,
    TOUCHES,
    ShadowWord,
)
from gmp_tui.kernel.base.state import NEVER, World
from gmp_tui.model.branch_hints import rarely, usually
from gmp_tui.model.c_structs import copy_items

LATER_WINDOW = 1 << 14  # checks
BETWEEN_WINDOWS = 1 << 24  # instructions


def forget_accesses(w: World) -> None:
    _outdate_index(w)
    w.detector.blocks, w.detector.clocks = 0, CLOCK_SLOTS


def _outdate_index(w: World) -> None:
    """The index is never cleared. If a table is full, the next miss forgets everything."""
    w.detector.first_serial += MAX_SHADOW_BLOCKS


def wake_detector(w: World) -> None:
    """Call this before a goroutine starts, or a timer is set to start one."""
    if rarely(w.detector.is_dormant):
        w.detector.is_dormant = False
        forget_accesses(w)
        w.go.observes = True


def open_window(w: World) -> None:
    w.detector.checks_left, w.detector.resumes_at = LATER_WINDOW, NEVER
    forget_accesses(w)
    w.go.observes = True


def spend_checks(w: World, count: int) -> None:
    w.detector.checks_left -= count
    if rarely(w.detector.checks_left <= 0):
        w.detector.resumes_at = w.go.instructions + BETWEEN_WINDOWS
        w.go.observes = False


def _row_of(w: World, number: int) -> int:
    """Of a block, or less than 0."""
    serial = w.shadow_index[number] if usually(number < w.shadow_index.used) else 0
    return serial - w.detector.first_serial


def shadow_of(w: World, index: int) -> ShadowWord:
    """It leaves room for one more clock."""
    row = _row_of(w, index >> BLOCK_SHIFT)
    if rarely(row < 0):
        row = _add_block(w, index >> BLOCK_SHIFT)
    return w.shadow[row].words[index & (BLOCK_WORDS - 1)]


def _add_block(w: World, number: int) -> int:
    if w.detector.blocks == MAX_SHADOW_BLOCKS or w.detector.clocks == MAX_CLOCKS:
        forget_accesses(w)
    row = w.detector.blocks
    w.detector.blocks += 1
    w.shadow.used = max(w.shadow.used, row + 1)
    w.shadow_index.used = max(w.shadow_index.used, number + 1)
    w.shadow_index[number] = w.detector.first_serial + row
    if w.detector.blocks == MAX_SHADOW_BLOCKS:
        _outdate_index(w)
    for place in range(BLOCK_WORDS):
        word = w.shadow[row].words[place]
        word.clock = word.readers_clock = 0
        _clear(w, word)
    return row


def clear_shadow(w: World, first: int, count: int) -> None:
    """These words are a new object's, which has no past."""
    for number in range(first >> BLOCK_SHIFT, ((first + count - 1) >> BLOCK_SHIFT) + 1):
        row, start = _row_of(w, number), number << BLOCK_SHIFT
        if row >= 0:
            for index in range(max(first, start), min(first + count, start + BLOCK_WORDS)):
                _clear(w, w.shadow[row].words[index - start])


def _clear(w: World, word: ShadowWord) -> None:
    for place in range(TOUCHES):
        word.touches[place].epoch = 0
    if word.clock:
        clear_clock(w, word.clock)
    if word.readers_clock:
        clear_clock(w, word.readers_clock)


def clear_clock(w: World, row: int) -> None:
    copy_items(w.clocks[row].epochs, w.detector.beginning.epochs, w.detector.width)


def clock_at(w: World, index: int) -> int:
    """The row of a word's clock. A negated index stands for the readers of an RWMutex."""
    word = shadow_of(w, abs(index))
    row = word.readers_clock if index < 0 else word.clock
    if rarely(not row):
        row = w.detector.clocks
        w.detector.clocks += 1
        if w.detector.clocks == MAX_CLOCKS:
            _outdate_index(w)
        w.clocks.used = max(w.clocks.used, row + 1)
        clear_clock(w, row)
        if index < 0:
            word.readers_clock = row
        else:
            word.clock = row
    return row
