"""The state of time accounting, which is kept only in an audit."""

from typing import Annotated

from gmp_tui.model.audit import Part
from gmp_tui.model.layout import Array, Struct, flag, i32, i64, u8

FREEZES = 1 << 14


class Parts(Struct):
    ns: Annotated[Array[i64], len(Part)]


class Ledger(Struct):
    """A G's time so far, or a copy of that from the start of a `measure`."""

    goid: i64
    start: i64
    settled: i64  # the parts add up to the time from `start` to this
    part: u8
    off_core: flag
    wait: u8  # the worst wait since the innermost `measure` began; RUNNING for none
    outer: i32  # the copy for that `measure`
    wait_start: i64
    wait_ns: i64
    remote: i64  # running time to come that is due to remote memory
    parts: Parts


class Freeze(Struct):
    """A moment at which throttling or a pause began or ended, and the totals until then."""

    time: i64
    throttled_ns: i64
    stopped_ns: i64
    throttled: flag
    stopped: flag


class Books(Struct):
    on: flag
    closing: flag  # asks the kernel to settle every ledger instead of advancing
    free_copy: i32
    freezes: i64
    chosen: Ledger  # of the G with this goid, once it has ended or the books are closed
