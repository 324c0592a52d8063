"""What the caller asks of the kernel. It is no part of the run, and is left out of checkpoints."""

from typing import Annotated

from gmp_tui.model.c_structs import Array, Struct, flag, i32, i64, u8
from gmp_tui.model.event_kinds import EventKind

MAX_WATCHES = 64


class Watch(Struct):
    """A breakpoint. Any of the rules or ids matches; a gauge matches when its test turns true."""

    rules: Annotated[Array[flag], len(EventKind)]
    goid: i64
    m: i32
    p: i32
    line: i32
    gauge: u8
    comparison: u8
    held: flag
    matched: flag  # by a row of this step
    threshold: i64


class Control(Struct):
    """When to hand control back."""

    halt: u8
    needs_room: flag  # also when it halts for another reason
    writes_log: flag  # otherwise its rows are only counted
    streams: flag  # the log is no ring, but grows until the caller empties it
    with_details: flag  # the stream has Details too
    last_step: i64
    last_event: i64
    until: i64
    next_look: i64  # the next event after which these limits, the watches and the ending are tested
    horizon: i64  # the earliest of a halt, `until`, the barrier and the next network data
    runway: i64  # until when the acting thread has nothing to look out for; see step/loop.py
    first_row: i64  # of the log, in this event
    barrier: i64  # a time to halt at, even between two steps: for an injection, usually
    barrier_after: i64  # the events of that instant that may still go ahead
    injection_coming: flag
    acting_goid: i64  # the goroutine and the statement of this event, while there are watches
    acting_line: i32
    watch_count: i32
    stop_on_hit: flag
    hit_step: i64
    hit_watch: i32
    watches: Annotated[Array[Watch], MAX_WATCHES]
