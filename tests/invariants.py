"""What must hold between any two events."""

from collections import Counter

from gmp_tui.kernel.base.agenda import TICK_SLOT, alarm_time, thread_slot
from gmp_tui.kernel.base.state import NEVER
from gmp_tui.kernel.cpu.cores import cpu_time, is_logged
from gmp_tui.kernel.cpu.groups import queue_of, queue_on
from gmp_tui.kernel.gmp.runq import ring_at
from gmp_tui.model.codes import GStatus, PStatus, Task, ThreadState, Wait
from gmp_tui.model.runtime_routines import FIRST_PROGRAM_FUNC
from gmp_tui.model.settings import Netpoller
from gmp_tui.simulation.observe import global_queue, walk
from gmp_tui.simulation.waits import after_cancel

# Those who will wake these Gs hold them by id, in no list.
HELD_BY_ID = {
    *(Wait.JOIN, Wait.WAIT_GROUP, Wait.COND, Wait.OTHER, Wait.NIL_RECEIVE, Wait.NIL_SEND),
    Wait.GC_WORKER_START,
    Wait.FORCE_GC_IDLE,
    Wait.SWEEP_IDLE,
    Wait.SCAVENGE_IDLE,
    Wait.UPDATER_IDLE,
    Wait.FINALIZER_IDLE,
    Wait.TIMER_IDLE,
}


def check(w):
    cpu_used_exists(w)
    if w.ending:
        return
    every_g_is_in_one_place(w)
    ms_and_ps_pair_off(w)
    threads_are_on_one_core(w)
    no_wakeup_is_lost(w)
    summaries_are_current(w)
    contexts_are_sound(w)


def cpu_used_exists(w):
    assert 0 <= cpu_time(w) <= w.hardware.usable_cpus * w.now


def rows(table, first=1):
    return [table[row] for row in range(first, table.used)]


def heap(table, root):
    pending = [root] if root else []
    while pending:
        row = table[pending.pop()]
        yield row
        child = row.heap_child
        while child:
            assert table[child].when >= row.when
            pending.append(child)
            child = table[child].heap_sibling


def chain(table, first, link):
    while first:
        yield table[first]
        first = getattr(table[first], link)


def every_g_is_in_one_place(w):
    places = Counter()

    def found(gs, *statuses):
        for gp in gs:
            assert gp.status in statuses, f"G{gp.goid} has status {gp.status}"
            places[gp.id] += 1

    found(global_queue(w), GStatus.RUNNABLE)
    found(walk(w, w.sched.disabled), GStatus.RUNNABLE)
    for pp in rows(w.ps):
        found((ring_at(w, pp, offset) for offset in range(pp.runq_size)), GStatus.RUNNABLE)
        found([w.gs[pp.runnext]] if pp.runnext else [], GStatus.RUNNABLE)
        found((gp for gp in heap(w.gs, pp.timers) if not gp.waiting), GStatus.WAITING)
    dead = list(chain(w.gs, w.free_g, "schedlink"))
    found(dead, GStatus.DEAD)
    assert len(dead) == w.sched.gfree_count + sum(pp.gfree_count for pp in rows(w.ps))
    for mp in rows(w.ms):
        found([w.gs[mp.curg]] if mp.curg else [], GStatus.RUNNING, GStatus.SYSCALL)
        found([w.gs[mp.lockedg]] if mp.lockedg and mp.nextp else [], GStatus.RUNNABLE)

    gc = w.gc
    queues = [w.net.ready, gc.worker_pool, gc.start_waiters, gc.cycle_waiters, gc.assist_waiters]
    queues += [semaphore.waiters for semaphore in w.sched.semaphores]
    for lock in rows(w.locks, 0):
        queues += [lock.waiters, lock.blocked_readers]
        found([w.gs[lock.writer]] if lock.writer else [], GStatus.WAITING)
    for queue in queues:
        found(walk(w, queue), GStatus.WAITING)
    found(heap(w.gs, w.net.pending), GStatus.WAITING)
    found((w.gs[load.acceptor] for load in rows(w.loads) if load.waiting), GStatus.WAITING)
    ends = (end for chan in rows(w.chans, 0) for end in (chan.sendq, chan.recvq))
    on_channels = {sudog.g for end in ends for sudog in chain(w.sudogs, end.first, "next")}
    found((w.gs[g_id] for g_id in on_channels), GStatus.WAITING)

    for gp in rows(w.gs):
        empty_select = gp.wait_reason == Wait.SELECT and not gp.waiting and not gp.timer_p
        unlisted = gp.status == GStatus.WAITING and (gp.wait_reason in HELD_BY_ID or empty_select)
        assert places[gp.id] == (0 if unlisted else 1), f"G{gp.goid} is in {places[gp.id]} places"
    assert not w.batch.size
    assert w.sched.in_rings == sum(pp.runq_size for pp in rows(w.ps))
    assert w.sched.in_runnext == sum(pp.runnext != 0 for pp in rows(w.ps))
    alive = [gp for gp in rows(w.gs) if gp.status != GStatus.DEAD]
    assert w.sched.goroutines == sum(gp.func >= FIRST_PROGRAM_FUNC for gp in alive)
    assert w.gc.pacer.stack_bytes == sum(gp.stack_size for gp in alive)


def ms_and_ps_pair_off(w):
    ms = rows(w.ms)
    claims = Counter(p_id for mp in ms for p_id in (mp.p, mp.nextp) if p_id)
    idle = [pp.id for pp in chain(w.ps, w.sched.pidle, "link")]
    assert len(idle) == w.sched.npidle
    for pp in rows(w.ps):
        uses = claims[pp.id] + idle.count(pp.id)
        unbound = pp.status == PStatus.DEAD or (pp.status == PStatus.GCSTOP and not pp.m)
        assert uses == (0 if unbound else 1), f"P{pp.number} has {uses} owners"
        assert (pp.status == PStatus.DEAD) == (pp.id > w.sched.gomaxprocs)
        assert not pp.m or w.ms[pp.m].p == pp.id
    for mp in ms:
        assert mp.p or w.gs[mp.curg].status != GStatus.RUNNING
    assert w.sched.nmspinning == sum(mp.spinning for mp in ms)
    assert w.sched.nmidle == sum(mp.idle for mp in ms)
    assert w.sched.mcount == sum(mp.task not in (Task.EXITED, Task.NEIGHBOUR) for mp in ms)


def threads_are_on_one_core(w):
    seen, held = Counter(), 0
    for core in rows(w.cores, 0):
        threads = [w.ms[core.current].thread] if core.current else []
        waiting = core.waiting
        while waiting:
            threads.append(w.ms[waiting].thread)
            waiting = threads[-1].next_waiting
        throttled = [t for t in threads if not t.realtime and queue_of(w, t).throttled]
        held += sum(is_logged(t) and t.state == ThreadState.QUEUED for t in throttled)
        assert core.nr_running == len(threads) - len(throttled)
        assert core.queued == sum(t.state == ThreadState.QUEUED for t in threads)
        assert core.current not in [t.id for t in throttled]
        assert core.current or not core.nr_running or core.must_reschedule
        assert core.nr_running < 2 or alarm_time(w, TICK_SLOT) < NEVER
        queues_hold(w, core, [t for t in threads if not t.realtime])
        for thread in threads:
            assert thread.core == core.id
            assert w.processes[thread.process].cpus[core.id]
            seen[thread.id] += not w.entities[thread.entity].delayed
    assert held == w.hardware.throttling.held
    for mp in rows(w.ms):
        assert seen[mp.id] == (mp.thread.state != ThreadState.ASLEEP)
        if mp.thread.state == ThreadState.ON_CORE:
            assert w.now <= alarm_time(w, thread_slot(mp.id)) < NEVER


def queues_hold(w, core, threads):
    for process in rows(w.processes, 0):
        queue = queue_on(w, process.id, core.id)
        entities = list(chain(w.entities, queue.first, "next"))
        assert {e.owner for e in entities} == {t.id for t in threads if t.process == process.id}
        assert (queue.count, queue.weight) == (len(entities), sum(e.weight for e in entities))
        group = w.entities[queue.entity]
        if w.hardware.shared:
            assert (group.on_queue and not group.delayed) == (queue.count and not queue.throttled)
            assert not (queue.count and queue.blocked_load)
            blocked = sum(queue_on(w, process.id, c).blocked_load for c in range(w.cores.used))
            assert abs(process.blocked_load - blocked) < 0.01


def no_wakeup_is_lost(w):
    """Whatever can run has a thread that will come through the scheduler and find it."""
    sched = w.sched
    if sched.gcwaiting:
        return
    for pp in rows(w.ps):
        assert not (pp.idle and (pp.runq_size or pp.runnext))
    if sched.npidle < sched.gomaxprocs:
        return
    assert not sched.runq.size, "every P is idle, but the global queue has work"
    poller = w.ms[w.net.poller]
    wakes = alarm_time(w, thread_slot(poller.id))
    awake = poller.id and poller.thread.state != ThreadState.ASLEEP
    if sched.timers and w.release.timers_on_ps:
        assert awake or wakes < NEVER, "every P is idle, and nobody waits for the timers"
    if w.net.waiters and w.policy.netpoller != Netpoller.THREAD:
        assert poller.id, "every P is idle, and nobody watches the network"
        assert awake or wakes < NEVER or not w.net.ready.size


def contexts_are_sound(w):
    free = {node.id for node in chain(w.contexts, w.free_context, "next")}
    for node in (node for node in rows(w.contexts) if node.id not in free):
        children = [*chain(w.contexts, node.first_child, "next")]
        assert bool(node.g) != bool(children), "a context has outlived its goroutines"
        assert all(each.parent == node.id and each.deadline <= node.deadline for each in children)
        gp = w.gs[node.g]
        if gp.id:
            assert w.errands[gp.id].leaf == node.id and gp.status != GStatus.DEAD
        if node.deadline <= w.now and after_cancel(w, gp):
            has_data = gp.wait_reason == Wait.IO and gp.when <= w.now
            above = chain(w.contexts, node.parent, "parent")
            assert has_data or any(w.abandoned[each.timer].p for each in above), "a lost cancel"
    for load in rows(w.loads):
        clients = [*heap(w.clients, load.thinking), *chain(w.clients, load.served, "heap_sibling")]
        assert len(clients) == load.traffic.clients


def summaries_are_current(w):
    """What exists only to make the simulator quick agrees with what it stands for."""
    for pp in rows(w.ps):
        timers = [*heap(w.gs, pp.timers), *heap(w.abandoned, pp.abandoned)]
        assert pp.timer_count == len(timers)
        assert pp.next_timer == min((timer.when for timer in timers), default=NEVER)
    for pp in rows(w.ps)[: w.sched.gomaxprocs]:
        offer = w.sched.offers[pp.number]
        assert (offer < 0) == (pp.runq_size > 0)
        assert (offer <= w.now) == bool(pp.runq_size or pp.runnext or pp.next_timer <= w.now)
    alarms = [(alarm.when, alarm.slot) for alarm in rows(w.agenda, 0)[: w.alarms]]
    assert all(alarms[place // 2] < alarms[place] for place in range(1, w.alarms))
    assert all(alarm_time(w, slot) == when for when, slot in alarms)
