"""The state that only Go source needs. In a scenario of statements, its tables are empty.

The kernel refers to a word by its index in `World.words`. A program's pointer is that index plus
FIRST_ADDRESS.
"""

from typing import Annotated

from gmp_tui.model.c_structs import Array, Struct, flag, i32, i64, u8

LINE_WORDS = 8  # in a cache line
PAGE_WORDS = 512
LARGEST_SMALL = PAGE_WORDS // 2


class Stack(Struct):
    """The rest of a G that runs Go source, in the row of the same number."""

    frame: i32  # the current one
    limit: i32  # the end of its segment
    segment: i32  # 0 while the G has no stack
    lock: i32  # the row of the latest that it has used
    deferred: i32  # the latest record of a deferred call
    computed: i32  # nanoseconds since it last did anything that is logged
    slot: i32  # in the vector clocks
    slot_goid: i32  # of the goroutine that it was given to
    panicking: i64
    sample: i64  # the OpenSample of the request that it serves


class Page(Struct):
    """Words of the heap. They hold objects of one size, or a part of one large object."""

    first: i32  # the page on which its objects begin
    size: i32  # of each, in words and with its header; 0 if the page is free


class WordHeap(Struct):
    start: i64  # the first word after the globals and the constants
    free: Annotated[Array[i32], LARGEST_SMALL + 1]  # a list of blocks for each size
    small_cursor: i64  # the pages before it have been searched since the last collection
    large_cursor: i64
    allowance: i64  # words until the next collection
    grey: i64  # a list of objects that are marked and not scanned
    live_bytes: i64  # what the pacer has been told is reachable
    noscan_bytes: i64  # in objects without pointers, at the latest collection


class GoState(Struct):
    loaded: flag
    minor: i32  # of the release
    module_minor: i32
    globals_end: i64
    # Places in the code, which the linker provides.
    fault: i32
    mallocgc: i32
    goexit: i32
    cases: i32  # scratch rows, in which a channel operation's operands are resolved
    span_names: i32  # a word: the address and the length of each
    span_count: i32

    heap: WordHeap
    unpaid_bytes: i64  # allocated, but not yet counted by the pacer
    total_bytes: i64
    mallocs: i64
    instructions: i64
    max_instructions: i64

    atomic_label: i32  # the receiver of the atomic operation under way
    free_chan: i32
    free_lock: i32
    free_timer: i32
    timer_rows: i32  # of World.abandoned
    func_timers: i32  # armed, and each to start a goroutine

    open_lines: Annotated[Array[i32], 3]  # by stream: one more than the row that lacks its newline
    exit_status: i64
    message: i64  # the index of the words of a panic or a fatal error
    message_length: i64

    watched: u8  # the InstructionFlags at which `[schedule]` may stall a thread
    observes: flag  # the race detector is looking
