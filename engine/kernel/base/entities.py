"""G, M and P, and the things that they queue on. Field names follow runtime2.go where they can."""

from typing import Annotated

from gmp_tui.model.c_structs import Array, Struct, flag, i16, i32, i64, u8
from gmp_tui.model.settings import MAX_RING


class GQueue(Struct):
    """A FIFO of Gs, linked through `schedlink`."""

    head: i32
    tail: i32
    size: i32


class G(Struct):
    """A goroutine. A million of these may be alive, so every byte counts."""

    id: i32
    status: u8
    wait_reason: u8
    func: i16
    goid: i64
    pc: i32
    line: i32  # of the statement that it is in
    schedlink: i32
    lockedm: i32
    local: i64  # the innermost loop count, OpenSample or ticker deadline
    outer_locals: i32  # Cells with the enclosing ones
    waiting: i32  # its Sudogs
    work_left: i64  # nanoseconds or bytes of an interrupted statement
    rng: i64
    index: i64  # $i
    depth: i32
    children: i32  # the counter of the WaitGroup that `join` waits on
    parent: i32  # who joins it; the row may have been reused, so check parent_goid
    return_pc: i32
    parent_goid: i64
    since: i64  # the last change of status
    waker: i64  # goid

    # A G waits for at most one deadline, so it is its own node in a timer or network heap.
    when: i64
    heap_child: i32
    heap_sibling: i32
    heap_previous: i32
    timer_p: i16
    net_core: i16  # where it began its network wait, and so where the interrupt comes

    assist_bytes: i64  # negative is debt
    assist_cycle: i16
    load: u8  # the Load whose request it serves
    unstarted: flag  # one of the program's own that has yet to run
    stack_size: i32
    stack_used: i32
    thread_locks: i32
    preempt: flag
    home_node: u8  # one more than the node of its memory; 0 until the first touch

    # The locals of sync.Mutex's lockSlow; `when` is its waitStartTime.
    lock_spins: u8
    lock_queued: flag
    lock_slept: flag  # inside the semaphore of a mutex or of its readers
    lock_lifo: flag  # its place there is the front
    lock_awoke: flag
    lock_starving: flag


class Thread(Struct):
    """What Linux knows of an M."""

    id: i32  # the M's row
    state: u8
    realtime: flag
    has_run: flag
    background: flag  # sysmon: its brief visits are left out of the log
    core: i32  # where it is or last was
    recent_core: i32  # where it was before its last wake-up
    node: i32  # the node that it is pinned to, or ANY_NODE
    process: i32
    entity: i32  # its place in the scheduler's queues
    next_waiting: i32
    last_wakee: i32
    wakee_flips: i32  # how often it has lately woken another thread than the time before
    flips_halved: i64
    remaining: i64  # CPU work before it can act, while it is off the core
    slowdown: i64  # from busy SMT siblings, in fixed point
    since: i64  # on the core or in its queue
    last_ran: i64


class Search(Struct):
    """The locals of stealWork, which may sleep halfway through."""

    round: i32
    left: i32  # Ps still to visit in this round
    position: i32
    stride: i32
    wanted: i32  # the runnext G that it sleeps on
    ran_timer: flag


class M(Struct):
    id: i32
    number: i32  # Go's id; -1 for nil and for neighbours
    task: u8
    spinning: flag
    was_spinning: flag  # when it blocked in the netpoller
    idle: flag  # on the idle list
    computing: u8  # the Op of work that a preemption can cut short
    call: u8  # the Op of the call that it is blocked in
    p: i32
    nextp: i32
    oldp: i32
    curg: i32
    lockedg: i32
    next_idle: i32
    previous_idle: i32
    call_since: i64  # or since when it has been assisting
    scanning: i64  # mark work in hand
    thread: Thread
    search: Search
    # Its latest sleep in epoll: when its timer was due, when its timeout ended, and when it woke.
    poll_timer: i64
    poll_timeout: i64
    poll_woke: i64
    padding: Annotated[Array[u8], 64]  # to 256 bytes: every event begins by finding its M's row


class P(Struct):
    id: i32
    number: i32  # Go's id; -1 for nil
    status: u8
    idle: flag  # on the idle list
    owes_safepoint: flag
    worker_mode: u8
    m: i32
    nextm: i32  # the M that is on its way to it
    oldm: i32
    link: i32
    runnext: i32
    runq_head: i32
    runq_size: i32
    timers: i32  # the root of its heap
    abandoned: i32  # and of its heap of Timers
    timer_count: i32  # in both
    timerproc: i32  # Go 1.13's timer goroutine
    timerproc_m: i32  # the M on which that sleeps
    gfree_count: i32  # how many dead Gs it keeps
    next_timer: i64
    schedtick: i64
    global_turn: i64  # before this schedtick, the global queue's turn has not come
    syscalltick: i64
    slice_start: i64
    goid_next: i64
    goid_end: i64

    # sysmontick: what sysmon last saw, and when it first saw that.
    seen_schedtick: i64
    seen_schedwhen: i64
    seen_syscalltick: i64
    seen_syscallwhen: i64

    held_since: i64  # by one M or another, without a gap
    released: i64
    worker_start: i64
    fractional_ns: i64
    spans_cached_in: i64  # the value of `Pacer.flushes` when it last filled its mcache
    span_used: i64  # bytes allocated since it took a new span
    runq: Annotated[Array[i32], MAX_RING]  # a ring; last, so that the rest shares cache lines


class GlobalQueue(Struct):
    """The stretch of `World.global_ring` that is in use."""

    head: i32
    size: i32


class Link(Struct):
    g: i32


class Cell(Struct):
    """A number in a linked list."""

    value: i64
    next: i32


class Sudog(Struct):
    """A G's place in one channel's queue."""

    g: i32
    chan: i32
    sending: flag
    pc: i32  # where the G goes on after a success
    closed_pc: i32
    next: i32
    previous: i32
    waitlink: i32  # the same G's next Sudog, in a select
    item: i32  # in Go source, the first word of the value or of the place for it


class Timer(Struct):
    """A timer that is no G's own deadline.

    That is a Go program's Timer or Ticker, a context's deadline, or the time.After of a select
    statement that took another case: before Go 1.23, it still has to fire.
    """

    id: i32
    heap_child: i32
    heap_sibling: i32  # also links the free rows
    heap_previous: i32
    when: i64
    # Of a Go program's.
    period: i64
    object: i32  # its first word
    chan: i32  # 0 if it starts a function
    p: i16  # whose heap it is in
    armed: flag
    context: i32  # the one that it cancels, if it is a deadline's


class WaitQueue(Struct):
    first: i32
    last: i32


class Chan(Struct):
    capacity: i64
    buffered: i64
    closed: flag
    any_order: flag  # it stands for a pool that serves a random waiter, as database/sql does
    recvq: WaitQueue
    sendq: WaitQueue
    label: i32  # its name, among the program's channels
    # Of a Go program's.
    object: i32  # its first word
    words: i32  # in a value
    timer: i32
    head: i64  # the oldest place in the buffer; also links the free rows


class Lock(Struct):
    """A sync.RWMutex, which without readers behaves as its inner sync.Mutex."""

    locked: flag
    woken: flag
    starving: flag
    holder: i64  # goid
    waiting: i32  # Go's count of waiters, which includes any that were woken in vain
    # A woken G must still take a token from the semaphore, and a newcomer may get there first.
    token: flag
    reader_tokens: i32
    pending_readers: i32  # those that came after the writer
    waiters: GQueue
    readers: i64
    writer: i32  # the G that waits for them
    blocked_readers: GQueue
    label: i32  # its name, among the program's locks; also links the free rows
    object: i32  # in a Go program, its word


class Semaphore(Struct):
    held: flag
    waiters: GQueue
