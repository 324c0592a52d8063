"""All the state of a run, behind one handle. A copy of it is a checkpoint."""

from typing import Annotated

from gmp_tui.kernel.base.cache_lines import Contention
from gmp_tui.kernel.base.context_state import Context, Errand
from gmp_tui.kernel.base.control import Control
from gmp_tui.kernel.base.entities import (
    Cell,
    Chan,
    G,
    GlobalQueue,
    GQueue,
    Link,
    Lock,
    M,
    P,
    Semaphore,
    Sudog,
    Timer,
)
from gmp_tui.kernel.base.go_state import GoState, Page, Stack
from gmp_tui.kernel.base.hardware import Core, Entity, FairQueue, Hardware, Node, Process
from gmp_tui.kernel.base.race_state import Clock, Detector, ShadowBlock
from gmp_tui.kernel.base.steering_state import LineVisits, Steering
from gmp_tui.model.c_structs import Array, Struct, Table, f64, flag, i16, i32, i64, u8
from gmp_tui.model.codes import Halt, Wait, WorkerMode
from gmp_tui.model.opcodes import Code
from gmp_tui.model.releases import Release
from gmp_tui.model.settings import MAX_PS, MAX_SELECT_CASES, Costs, Heap, Policy, Traffic
from gmp_tui.model.stream import Record

NEVER = 1 << 62
LOG_ROWS = 1 << 15
SPAN_BUCKETS = 50 * 128


class Function(Struct):
    entry: i32
    joins: flag  # only then do its children share a WaitGroup
    started: i64


class Alarm(Struct):
    when: i64
    slot: i64


class Slot(Struct):
    """Something that can have one event on the agenda."""

    place: i32
    armed: flag


class Line(Struct):
    """A line of output: a text and the values for its variables."""

    text: i32
    depth: i32
    index: i64


class Knot(Struct):
    x: f64
    value: f64


class Span(Struct):
    count: i64
    errors: i64
    total: i64  # the sum of the samples is this, plus NEVER for each carry
    carries: i64
    least: i64
    most: i64
    buckets: Annotated[Array[i64], SPAN_BUCKETS]


class OpenSample(Struct):
    """A request that has arrived, or a `measure` that has begun, and is not over."""

    start: i64
    serial: i64  # of a request, among the arrivals of its load; of a gmp.Span, `World.failures`
    next: i32  # in the backlog, or among the free rows
    span: i16
    in_backlog: flag
    open: flag  # otherwise the row is free


class Load(Struct):
    traffic: Traffic
    func: i32
    span: i32
    acceptor: i32  # G
    waiting: flag  # the acceptor has found the backlog empty
    blocked_m: i32  # what-if: it waits in a syscall, on this M
    rng: i64
    seed: i64
    expected: f64  # the integral of the rate up to the next steady arrival
    next_steady: i64
    next_burst: i64
    burst_left: i64
    arrived: i64
    accepted: i64
    dropped: i64
    backlog: i64
    first: i32  # the backlog is a list of OpenSamples
    last: i32
    think: Code
    thinking: i32  # a heap of clients, by when they next send
    served: i32  # a list of the others
    drop_times: Span


class Batch(Struct):
    """Goroutines to be injected."""

    func: i32
    depth: i32
    count: i64


class Injection(Struct):
    number: i64
    p: i32
    batches: i32
    urgent: flag
    too_many: flag


class Limits(Struct):
    """The `[runtime]` settings."""

    async_preempt: flag
    custom_gomaxprocs: flag
    default_gomaxprocs: i32
    gogc: i64
    gomemlimit: i64
    max_threads: i64
    max_stack: i64
    memory_limit: i64  # the container's


class Sched(Struct):
    gomaxprocs: i32
    newprocs: i32
    runq: GlobalQueue
    in_rings: i32  # totals over all Ps, which spare a thief the search when they are zero
    in_runnext: i32

    pidle: i32
    npidle: i32
    idle_ns: f64  # of all Ps, up to idle_changed
    idle_changed: i64
    nmspinning: i32
    needspinning: flag

    midle: i32
    mfree: i32
    mnext: i32
    mcount: i32
    mcount_peak: i32
    nmidle: i32
    nmidlelocked: i32
    nmsys: i32
    nmsyscall: i32
    has_template_thread: flag
    iscgo: flag  # the program has a cgo call, whether or not it runs

    goidgen: i64
    gfree_count: i32
    main: i32
    goroutines: i64  # alive, without the runtime's own
    created: i64
    steals: i64
    remote_steals: i64
    waiting: Annotated[Array[i64], len(Wait)]

    timers: i64
    tickers: i64  # started and not stopped
    next_timer: i64  # over all Ps; 0 when it must be looked for again

    gcwaiting: flag
    stopwait: i32
    safepoint_wait: i32
    stopper: i32  # the M that waits for either
    stop_reason: u8
    stop_began: i64
    last_pause: i64
    semaphores: Annotated[Array[Semaphore], 2]
    user_disabled: flag
    disabled: GQueue

    offers: Annotated[Array[i64], MAX_PS]  # by P number; see `advertise`
    ncoprimes: i32
    coprimes: Annotated[Array[i16], MAX_PS]


class Netpoll(Struct):
    waiters: i64
    pending: i32  # a heap of those Gs, by when their data arrives
    core: i32  # where the latest interrupt came
    next_data: i64
    ready: GQueue  # those whose data has come
    poller: i32  # the M that is blocked in it
    dedicated: i32  # what-if: the M that does nothing else
    arriving: i32  # the Load whose arrival is next
    poll_until: i64
    lastpoll: i64


class Sysmon(Struct):
    m: i32
    idle: i64
    delay: i64
    deep_sleep: flag
    woken: flag  # from deep sleep, early
    off: flag
    last_procs_check: i64
    forcegc: i32  # G
    updater: i32  # G
    retakes: i64
    preempts: i64


class Pacer(Struct):
    """gcControllerState. Sizes are bytes, and scan work is bytes scanned."""

    heap_live: i64
    heap_marked: i64
    heap_peak: i64
    heap_ready: i64  # in use or free, and not given back to Linux: Go's heapRetained
    heap_written: i64  # the part of that whose page faults have been paid
    faulted: i64  # in the whole run
    cached: i64  # the part of heap_live that is free space in the Ps' spans
    cached_at_trigger: i64
    flushes: i64  # each end of a cycle empties the Ps' mcaches
    retained: i64  # a collection keeps this, and the next
    records: i64  # of Gs and Ps, which are never freed
    noscan: i64  # the part of `retained` that holds no pointers; only in Go source
    p_records: i64  # how many Ps have one
    resident_peak: i64
    stack_bytes: i64
    stack_peak: i64
    stack_used: i64
    starting_stack: i64
    grown_stacks: flag
    last_scan: i64
    last_stack_scan: i64
    triggered: i64  # the heap when this cycle began, or 0
    trigger: i64
    cons_mark: Annotated[Array[f64], 5]
    samples: i64
    trigger_ratio: f64  # before Go 1.18


class Limiter(Struct):
    on: flag
    fill: f64
    updated: i64
    seen_idle_ns: f64
    gc_ns: f64  # assists and pauses since the update
    idle_mark_ns: f64


class Scavenger(Struct):
    g: i32
    goal: i64  # for `Pacer.heap_ready`
    last_heap_goal: i64
    woken_after: i64  # the cycle after whose sweeping sysmon last woke it
    worked: i64  # since its last sleep
    cpu_ns: i64


class Collector(Struct):
    phase: u8
    blacken: flag  # mark work may be done
    forced: flag
    periodic: flag  # sysmon asked for this cycle
    started: i64
    finished: i64
    last_end: i64
    mark_start: i64
    snapshot: i64  # the reachable heap when marking began
    work_total: i64
    work_left: i64
    work_done: i64
    credit: i64
    assist_ns: i64
    idle_ns: i64
    dedicated_needed: i32
    idle_allowed: i32
    fractional_goal: f64
    workers: i32
    worker_pool: GQueue
    worker_starter: i32  # G
    start_waiters: GQueue
    cycle_waiters: GQueue
    assist_waiters: GQueue
    sweeper: i32  # G
    unswept: i64
    pauses_ns: i64
    markers: i32  # Ms that have mark work in hand
    mark_ns: Annotated[Array[i64], len(WorkerMode)]  # of all cycles; assists are under NONE
    scavenger: Scavenger
    pacer: Pacer
    limiter: Limiter


class World(Struct):
    gs: Table[G]
    ms: Table[M]
    ps: Table[P]
    global_ring: Table[Link]
    cores: Table[Core]
    nodes: Table[Node]
    processes: Table[Process]
    queues: Table[FairQueue]
    entities: Table[Entity]
    neighbour_waits: Table[Span]  # for a core, by neighbour
    agenda: Table[Alarm]
    slots: Table[Slot]
    code: Table[Code]
    functions: Table[Function]
    chans: Table[Chan]
    locks: Table[Lock]
    sudogs: Table[Sudog]
    abandoned: Table[Timer]
    cells: Table[Cell]
    loads: Table[Load]
    clients: Table[Timer]
    contexts: Table[Context]
    errands: Table[Errand]
    knots: Table[Knot]
    spans: Table[Span]
    open_samples: Table[OpenSample]
    output: Table[Line]
    words: Table[i64]
    pages: Table[Page]
    stacks: Table[Stack]
    stdout: Table[u8]
    stderr: Table[u8]
    shadow: Table[ShadowBlock]
    shadow_index: Table[i64]  # for each BLOCK_WORDS words, the serial number of their ShadowBlock
    clocks: Table[Clock]
    visits: Table[LineVisits]
    batches: Table[Batch]
    log: Table[Record]
    control: Control

    now: i64
    owed: i64  # CPU time that the acting thread has run up in this event
    lock_sleep: i64  # and time that it spends asleep on the runtime's locks
    acting_core: i32  # that thread's core
    batch: GQueue  # Gs on their way between two places; empty between events
    events: i64
    instant_events: i64  # those handled at exactly `now`
    step: i64
    quiet_events: i64  # how many have logged nothing since `quiet_step`
    quiet_step: i64
    logged: i64
    timeless: i64  # statements that took no time, and the line of the last
    timeless_line: i32
    ending: u8
    alarms: i32
    free_g: i32
    free_sudog: i32
    free_abandoned: i32
    free_cell: i32
    free_sample: i32
    rng: i64
    seed: i64

    costs: Costs
    policy: Policy
    release: Release
    limits: Limits
    heap: Heap
    hardware: Hardware
    net: Netpoll
    sysmon: Sysmon
    gc: Collector
    injection: Injection
    sched: Sched
    select_order: Annotated[Array[u8], MAX_SELECT_CASES + 1]
    contention: Contention
    queue_waits: Annotated[Array[Span], 2]  # by `G.unstarted`
    go: GoState
    free_context: i32
    failures: i64
    goroutines_failed: i64
    steering: Steering
    detector: Detector


def halt(w: World, reason: int) -> None:
    """Hand control back before the next event."""
    w.control.halt = reason
    w.control.horizon = w.control.runway = 0


def extend[Row](w: World, table: Table[Row]) -> int:
    """Add a zeroed row, and ask for a larger table before the next event could overrun it."""
    table.used += 1
    if table.used + table.headroom > table.capacity:
        if table.used > table.capacity:
            raise AssertionError("a table outgrew its headroom")
        w.control.needs_room = True
        halt(w, Halt.NEEDS_ROOM)
    return table.used - 1
