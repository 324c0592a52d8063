"""The accumulator's state: an Account for each live goroutine, and a Total for each site.

Both are found through chained hash tables, since compiled code has no dict. Row 0 of a table stands
for none.
"""

from enum import IntEnum, auto
from typing import Annotated

from gmp_tui.model.c_structs import Array, Struct, Table, f64, flag, i16, i32, i64, u8
from gmp_tui.model.codes import Wait
from gmp_tui.model.settings import MAX_PS
from gmp_tui.model.stream import KINDS, Record
from gmp_tui.model.time_splits import Part

FREEZES = 1 << 14  # how many of the latest Freezes are remembered
PARTS = len(Part)
TOTALS_PER_EVENT = PARTS + 8  # the most that one event can add


class Measure(IntEnum):
    """What a Total is of, if not of one kind of event. Unless noted, it is kept for each site."""

    QUEUED = KINDS  # each stretch of being runnable
    SYSCALL = auto()  # each call
    WAIT = auto()  # each wait, by channel or lock (`subject`) and Wait (`variant`)
    LONG_RUN = auto()  # each run of a whole time slice or more
    STOP = auto()  # from the start of a pause until a running goroutine stopped
    PAUSE = auto()  # each stop of the world, by the site that asked for it
    STALL = auto()  # each fetch of a cache line, by Shared (`variant`) and number (`subject`)
    THROTTLE = auto()
    CYCLE = auto()  # each collection's marking; `variant` says whether it was forced
    BEHIND_PING_PONG = auto()  # by function: waits behind the functions `subject` and `variant`
    SPAWN = auto()  # by function, and that of the parent (`subject`)
    ALIVE = auto()  # by function and bucket of the time (`subject`): births less deaths, and births
    PART = auto()  # by function and Part (`variant`)
    SAMPLE = auto()  # by function, span (`subject`) and bucket (`line`)
    SAMPLE_PART = auto()  # by span, bucket and Part (`variant`)
    PARKED = auto()  # goroutines that wait at the end, by Wait (`variant`)
    # Open samples of a span (`subject`) that are older than its p99. `variant` is the Wait of a
    # parked goroutine, or else the negative of its GStatus.
    OVERDUE = auto()


class Amount(Struct):
    """A sum, with its largest term and whose that was. A float cannot overflow."""

    total: f64
    largest: i64
    time: i64
    goid: i64


class Total(Struct):
    kind: i16  # an EventKind or a Measure
    func: i16
    line: i32
    subject: i32
    variant: i32
    next: i32  # in its chain of the hash table
    count: i64
    last: i64  # the time of the latest
    # One for each operand of an event. For a WAIT they are the length, the waits that a timer
    # ended, and the waits that a goroutine of the same function ended.
    amounts: Annotated[Array[Amount], 3]


class Account(Struct):
    """A goroutine's time so far, or a copy of that from the start of a span."""

    goid: i64
    next: i32  # in its chain of the hash table, or among the free rows
    func: i16
    line: i32
    status: u8  # 0 for a copy or a free row
    wait: u8
    subject: i32  # the channel or lock that it waits for
    since: i64  # when it entered that status
    waker: i64
    due: i64  # when its timer or its data is due; 0 for never
    part: u8
    off_core: flag
    remote: i64  # running time to come that is due to remote memory
    stalled: i64  # the same, for cache lines
    span: i32  # of a copy
    outer: i32  # the copy for the innermost open span
    start: i64
    as_of: i64  # the parts add up to the time from `start` to this
    worst_part: u8  # its worst wait since the innermost span began; RUNNING for none
    worst_start: i64
    worst_ns: i64
    has_ended: flag
    parts: Annotated[Array[i64], PARTS]


class SpanState(Struct):
    mean_ns: i64  # an open sample counts from this age on
    p99_ns: i64  # of the finished ones
    slowest: Account


class Freeze(Struct):
    """A moment at which throttling or a pause began or ended, and the totals until then."""

    time: i64
    throttled_ns: i64
    stopped_ns: i64
    throttled: flag
    stopped: flag


class PingPong(Struct):
    """A streak of goroutines on one P, each woken by the one before it."""

    start: i64
    hand_overs: i64
    goid: i64  # the last to run, since when, its function and that of the one before
    since: i64
    func: i16
    func_before: i16
    # The latest streak that was long, and the functions of its last two goroutines.
    long_start: i64
    long_end: i64
    low_func: i16
    high_func: i16


class EventSpec(Struct):
    """What a kind of event does, from the tables in model.stream. A place is that of an operand."""

    status: u8  # 0 if it changes none
    part: i16  # -1 if the first operand decides
    subject_place: i16
    waker_place: i16


class Link(Struct):
    row: i32


class Accumulator(Struct):
    rows: Table[Record]
    accounts: Table[Account]
    account_chains: Table[Link]
    totals: Table[Total]
    total_chains: Table[Link]
    spans: Table[SpanState]
    next_row: i64
    closing: flag  # there are no more rows
    next_to_close: i32
    free_account: i32
    now: i64
    end: i64  # of the run; like the spans' figures, it is needed only for what is open by then
    ready_part: u8  # for a goroutine that becomes runnable
    chosen: Account  # of the goroutine with this goid, once it has ended or the run has
    stopper: i32  # the Account of the goroutine that is stopping the world
    stop_began: i64
    throttled_since: i64  # -1 if it is not
    marking_since: i64  # the same
    is_forced: flag  # the latest collection
    freeze_count: i64
    freezes: Annotated[Array[Freeze], FREEZES]
    ping_pongs: Annotated[Array[PingPong], MAX_PS]
    specs: Annotated[Array[EventSpec], KINDS]
    part_of_wait: Annotated[Array[u8], len(Wait)]
    could_run: Annotated[Array[flag], PARTS]
    is_intended: Annotated[Array[flag], PARTS]


def total_of(
    acc: Accumulator, kind: int, func: int, line: int, subject: int, variant: int
) -> Total:
    """Count one more under this key."""
    mixed = kind * 7919 + func * 104_729 + line * 31 + subject * 15_485_863 + variant * 611_953
    chain = acc.total_chains[mixed & (acc.total_chains.used - 1)]
    total = acc.totals[chain.row]
    while total.count and not (
        total.kind == kind
        and total.line == line
        and total.func == func
        and total.subject == subject
        and total.variant == variant
    ):
        total = acc.totals[total.next]
    if not total.count:
        acc.totals.used += 1
        total = acc.totals[acc.totals.used - 1]
        total.kind, total.func, total.line = kind, func, line
        total.subject, total.variant = subject, variant
        total.next, chain.row = chain.row, acc.totals.used - 1
    total.count += 1
    total.last = acc.now
    return total


def add(total: Total, place: int, value: int, goid: int) -> None:
    amount = total.amounts[place]
    amount.total += value
    if value > amount.largest or total.count == 1:
        amount.largest, amount.time, amount.goid = value, total.last, goid


def measure(
    acc: Accumulator, kind: int, account: Account, subject: int, variant: int, ns: int
) -> Total:
    """Add a stretch of time that ends now, at the goroutine's site."""
    total = total_of(acc, kind, account.func, account.line, subject, variant)
    add(total, 0, ns, account.goid)
    return total
