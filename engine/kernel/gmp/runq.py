"""Run queues: each P's runnext slot and ring, and the global queue.

A G that is created or woken takes its P's runnext slot, and runs next on what is left of the
current time slice, so that goroutines which talk to each other stay together. The G that it
displaces joins the P's ring, which needs no lock. A full ring spills half of itself into the global
queue, which all Ps share behind sched.lock.
"""

from gmp_tui.kernel.base.entities import G, GQueue, P
from gmp_tui.kernel.base.global_ring import global_at, global_drop, global_push
from gmp_tui.kernel.base.go_state import LINE_WORDS
from gmp_tui.kernel.base.lists import pop
from gmp_tui.kernel.base.log import detail, log_on
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.gmp.contention import lock_sched
from gmp_tui.model.branch_hints import GO_SOURCE, rarely
from gmp_tui.model.c_structs import prefetch
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.go_program import CLOSURE, FIRST_ADDRESS
from gmp_tui.model.settings import MAX_RING, Overflow, QueueOrder
from gmp_tui.model.stream import Detail
from gmp_tui.model.time_splits import Part

RING_MASK = MAX_RING - 1
CROWD = 500  # Gs; this many still fit in the processor's cache
OFFERS_RING, OFFERS_RUNNEXT = -1, 0


def advertise(w: World, pp: P) -> None:
    """Publish from what time a thief has a reason to visit this P: at once, or its next timer.

    Go keeps masks of idle Ps and of Ps with timers, for the same reason: a quick search.
    """
    offer = OFFERS_RUNNEXT if pp.runnext else pp.next_timer
    w.sched.offers[pp.number] = OFFERS_RING if pp.runq_size else offer


def runqlen(pp: P) -> int:
    return pp.runq_size + (1 if pp.runnext else 0)


def runqempty(pp: P) -> bool:
    return not pp.runq_size and not pp.runnext


def ring_at(w: World, pp: P, offset: int) -> G:
    return w.gs[pp.runq[(pp.runq_head + offset) & RING_MASK]]


def ring_push(w: World, pp: P, gp: G) -> None:
    pp.runq[(pp.runq_head + pp.runq_size) & RING_MASK] = gp.id
    pp.runq_size += 1
    w.sched.in_rings += 1
    if pp.runq_size == 1:
        advertise(w, pp)
    detail(w, Detail.QUEUED, gp, Part.LOCAL_QUEUE)


def ring_pop(w: World, pp: P, newest: bool) -> G:
    if not pp.runq_size:
        raise AssertionError("pop from an empty ring")
    pp.runq_size -= 1
    w.sched.in_rings -= 1
    gp = ring_at(w, pp, pp.runq_size if newest else 0)
    if not pp.runq_size:
        pp.runq_head = 0  # so that a short queue stays in one cache line
        advertise(w, pp)
    elif not newest:
        pp.runq_head = (pp.runq_head + 1) & RING_MASK
    return gp


def take_runnext(w: World, pp: P) -> G:
    gp = w.gs[pp.runnext]
    pp.runnext = 0
    w.sched.in_runnext -= 1
    advertise(w, pp)
    return gp


def runqget(w: World, pp: P) -> G:
    """The ring half of Go's runqget; callers look at runnext first."""
    if rarely(w.policy.local_order == QueueOrder.LIFO):  # a branch, so that no load waits for it
        return ring_pop(w, pp, True)
    if GO_SOURCE and pp.runq_size > 3 and w.gs.used > CROWD:
        _prefetch_followers(w, pp)
    return ring_pop(w, pp, False)


def _prefetch_followers(w: World, pp: P) -> None:
    """In a crowd, a G has left the processor's cache by the time that its turn comes."""
    second = pp.runq[(pp.runq_head + 1) & RING_MASK]
    third = pp.runq[(pp.runq_head + 2) & RING_MASK]
    fourth = pp.runq[(pp.runq_head + 3) & RING_MASK]
    prefetch(w.gs, fourth)
    prefetch(w.stacks, fourth)
    if second < w.stacks.used and third < w.stacks.used:
        prefetch(w.words, w.stacks[third].frame)
        prefetch(w.words, w.stacks[third].frame + LINE_WORDS)
        prefetch(w.words, w.words[w.stacks[second].frame + CLOSURE] - FIRST_ADDRESS)


def _join_global(w: World, gp: G) -> None:
    global_push(w, gp, False)
    detail(w, Detail.QUEUED, gp, Part.GLOBAL_QUEUE)


def globrunqputhead(w: World, gp: G) -> None:
    global_push(w, gp, True)
    detail(w, Detail.QUEUED, gp, Part.GLOBAL_QUEUE)


def globrunqput(w: World, gp: G) -> None:
    lock_sched(w)
    _join_global(w, gp)


def globrunqputbatch(w: World, batch: GQueue, count: int) -> None:
    """Move the first `count` Gs of `batch`."""
    if count:
        lock_sched(w)
    for _ in range(count):
        _join_global(w, pop(w, batch))


def runqput(w: World, pp: P, gp: G, as_next: bool) -> None:
    """Queue a G on a P. With `as_next` it takes runnext, whose occupant goes to the ring's tail."""
    if not w.policy.local_queues:
        globrunqput(w, gp)
        return
    if as_next and w.policy.runnext:
        displaced = pp.runnext
        pp.runnext = gp.id
        if not displaced:
            w.sched.in_runnext += 1
            advertise(w, pp)
            return
        gp = w.gs[displaced]
    if pp.runq_size < w.policy.ring_size:
        ring_push(w, pp, gp)
    else:
        runqputslow(w, pp, gp)


def runqputslow(w: World, pp: P, gp: G) -> None:
    """The ring is full: its older half goes to the global queue, and `gp` after them."""
    count = 0 if w.policy.overflow == Overflow.ONE else pp.runq_size // 2
    if w.policy.overflow == Overflow.NEWEST_HALF:
        for offset in range(pp.runq_size - count, pp.runq_size):
            _join_global(w, ring_at(w, pp, offset))
        pp.runq_size -= count
        w.sched.in_rings -= count
    else:
        for _ in range(count):
            _join_global(w, ring_pop(w, pp, False))
    globrunqput(w, gp)
    log_on(w, EventKind.OVERFLOW, gp, w.ms[pp.m], pp, count + 1, w.sched.runq.size)


def global_share(w: World) -> int:
    """How many Gs globrunqgetbatch takes: one P's share of the global queue."""
    size = w.sched.runq.size
    if size == 1 or not w.policy.local_queues:
        return 1
    return min(size, size // w.sched.gomaxprocs + 1, w.policy.global_batch, w.policy.ring_size)


def globrunqget(w: World, pp: P, count: int) -> G:
    """Take `count` Gs: the first to run, the others for the P's ring, which is empty."""
    lock_sched(w)
    gp = w.gs[global_at(w, 0).g]
    if count > 1:
        _fill_ring(w, pp, count - 1)
    global_drop(w, count)
    return gp


def _fill_ring(w: World, pp: P, count: int) -> None:
    """Copy the Gs that follow the first of the global queue, without visiting them."""
    for offset in range(count):
        pp.runq[offset & RING_MASK] = global_at(w, offset + 1).g
    pp.runq_head, pp.runq_size = 0, count
    w.sched.in_rings += count
    advertise(w, pp)
    if rarely(w.control.with_details):
        for offset in range(count):
            detail(w, Detail.QUEUED, ring_at(w, pp, offset), Part.LOCAL_QUEUE)


def runqdrain(w: World, pp: P) -> None:
    """Move everything that a P has queued to the global queue."""
    lock_sched(w)
    if pp.runnext:
        _join_global(w, take_runnext(w, pp))
    while pp.runq_size:
        _join_global(w, ring_pop(w, pp, False))
