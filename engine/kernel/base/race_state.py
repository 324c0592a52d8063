"""The state of the race detector. base/happens_before.py and source/races.py say how it works."""

from typing import Annotated

from gmp_tui.model.c_structs import Array, Struct, flag, i32, i64, u8

CLOCK_SLOTS = 64
TOUCHES = 4  # remembered for each word, as in ThreadSanitizer
BLOCK_SHIFT = 3
BLOCK_WORDS = 1 << BLOCK_SHIFT
MAX_SHADOW_BLOCKS = MAX_CLOCKS = 1 << 14
MAX_RACES = 32


class Clock(Struct):
    """A vector clock: for each slot, the latest of its epochs that happens before this point."""

    epochs: Annotated[Array[i32], CLOCK_SLOTS]


class Touch(Struct):
    """An access to a word."""

    epoch: i32  # 0 if there is none
    site: i32  # the program's own instruction that made it, or that called the prelude
    goid: i32
    slot: u8
    writes: flag
    is_atomic: flag


class ShadowWord(Struct):
    touches: Annotated[Array[Touch], TOUCHES]
    clock: i32  # the row of what has been released here, or 0
    readers_clock: i32  # of an RWMutex: what its readers have released


class ShadowBlock(Struct):
    words: Annotated[Array[ShadowWord], BLOCK_WORDS]


class SlotOwner(Struct):
    goid: i64
    g: i32
    touched: i32  # the epoch of the slot's latest access


class Race(Struct):
    step: i64
    time: i64
    earlier: Touch
    later: Touch


class Detector(Struct):
    is_dormant: flag  # no two goroutines can race, until the next one starts
    checks_left: i64  # in this window
    resumes_at: i64  # the count of instructions at which the next window opens
    first_serial: i64  # that of row 0 of World.shadow; the blocks before it have been forgotten
    blocks: i32  # how many rows of World.shadow hold something
    clocks: i32  # and of World.clocks, whose first rows are the slots' own
    width: i32  # the slots that have been used
    next_slot: i32
    owners: Annotated[Array[SlotOwner], CLOCK_SLOTS]
    access: Touch  # the one that is being checked
    beginning: Clock  # all zeros
    before: Clock  # the goroutine's own, during an EXCHANGE
    found: i32
    races: Annotated[Array[Race], MAX_RACES]
