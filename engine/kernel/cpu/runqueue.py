"""One core's threads: charging the one that runs, adding and removing them, and picking the next.

This joins the two levels of EEVDF queue with the quota. A core changes threads only in an event of
its own or when its thread blocks, never under a running M; anything else asks for such an event.
"""

from gmp_tui.kernel.base.agenda import FIRST_CORE_SLOT, TICK_SLOT, alarm_time, post
from gmp_tui.kernel.base.entities import Thread
from gmp_tui.kernel.base.hardware import OUR_PROCESS, Core, FairQueue
from gmp_tui.kernel.base.log import detail
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.cpu.eevdf import (
    NICE_0_WEIGHT,
    TICK,
    dequeue_entity,
    enqueue_entity,
    pick_eevdf,
    run_for,
    set_current,
)
from gmp_tui.kernel.cpu.groups import (
    add_presence,
    dequeue_group,
    enqueue_group,
    queue_of,
    queue_on,
    root_queue,
    switch_load,
    update_blocked_load,
    update_shares,
)
from gmp_tui.kernel.cpu.pelt import update_average
from gmp_tui.kernel.cpu.quota import account_runtime, return_runtime
from gmp_tui.kernel.cpu.topology import first_sibling, nr_running_in
from gmp_tui.model.branch_hints import rarely
from gmp_tui.model.codes import ThreadState
from gmp_tui.model.stream import Detail


def last_tick(w: World, when: int) -> int:
    return when - (when + TICK - w.hardware.tick_phase) % TICK


def arm_tick(w: World) -> None:
    """All cores tick together, and here only while a tick could change something."""
    if not w.slots[TICK_SLOT].armed:
        post(w, TICK_SLOT, last_tick(w, w.now) + TICK)


def charges_lone_threads(w: World) -> bool:
    """Such a thread may use up a quota, or catch up with a container that went to sleep in debt."""
    return w.hardware.limited or w.hardware.shared


def resched(w: World, core: Core) -> None:
    core.must_reschedule = True
    post(w, FIRST_CORE_SLOT + core.id, w.now)


def arm_slice_end(w: World, core: Core) -> None:
    """With `os_slice`, a timer ends each slice, as Linux's HRTICK does."""
    if rarely(w.hardware.exact_slice) and core.current and core.nr_running > 1:
        slice_ns, since = w.hardware.os_slice, w.ms[core.current].thread.since
        end = since + (max(w.now - since, 0) // slice_ns + 1) * slice_ns
        slot = FIRST_CORE_SLOT + core.id
        post(w, slot, min(alarm_time(w, slot), end))


def update_curr(w: World, core: Core, until: int) -> bool:
    """Charge the running thread. Return whether its slice or its core's quota has run out."""
    thread = w.ms[core.current].thread
    if until <= core.charged or not core.current or thread.realtime:
        return False
    queue, tick = queue_of(w, thread), last_tick(w, w.now)
    expired = False
    if tick > core.charged:  # one that was left out, which may have renewed the slice
        expired = _charge(w, core, queue, tick)
    return (until > core.charged and _charge(w, core, queue, until)) or expired


def _charge(w: World, core: Core, queue: FairQueue, until: int) -> bool:
    ns, core.charged = until - core.charged, until
    expired = run_for(w, queue, ns)
    if rarely(w.hardware.shared):
        expired |= run_for(w, root_queue(w, core), ns)
    if rarely(w.hardware.limited):
        expired |= not account_runtime(w, queue, ns)
    return expired


def catch_up(w: World, core: Core) -> None:
    """Before a core's queues change, and at each tick."""
    if core.current and update_curr(w, core, w.now):
        resched(w, core)


def add_nr_running(w: World, core: Core, change: int) -> None:
    hardware, before = w.hardware, core.nr_running
    core.nr_running += change
    hardware.crowded_cores += (core.nr_running > 1) - (before > 1)
    if core.nr_running > 1:
        hardware.overloaded = True
        arm_tick(w)
    if (before == 0) != (core.nr_running == 0):
        _count_busy(w, core, -1 if before else 1)


def _count_busy(w: World, core: Core, change: int) -> None:
    node, siblings = w.nodes[core.node], w.hardware.threads_per_core
    update_average(node.utilisation, w.now, node.busy_cpus)
    node.busy_cpus += change
    if siblings == 1 or nr_running_in(w, first_sibling(w, core), siblings) == core.nr_running:
        node.busy_cores += change
    if siblings > 1 or w.nodes.used > 1 or charges_lone_threads(w):
        arm_tick(w)


def _add_weight(w: World, queue: FairQueue, weight: int) -> None:
    """Bring the averages up to date before a thread comes or goes."""
    process = w.processes[queue.process]
    update_average(queue.load, w.now, queue.weight)
    if rarely(w.hardware.shared):
        update_average(process.load, w.now, process.weight)
    process.weight += weight


def enqueue_thread(w: World, core: Core, thread: Thread) -> None:
    if rarely(thread.realtime):
        core.realtime += 1
        add_nr_running(w, core, 1)
        return
    queue, entity = queue_of(w, thread), w.entities[thread.entity]
    update_average(entity.load, w.now, 0)
    _add_weight(w, queue, entity.weight)
    enqueue_entity(w, queue, entity)
    if rarely(w.hardware.shared) and queue.count == 1:
        switch_load(w, queue)
    if rarely(queue.throttled):
        queue.throttled_since = min(queue.throttled_since, w.now)
        return
    if rarely(w.hardware.shared):
        enqueue_group(w, queue)
    add_nr_running(w, core, 1)


def dequeue_thread(w: World, core: Core, thread: Thread) -> None:
    if rarely(thread.realtime):
        core.realtime -= 1
        add_nr_running(w, core, -1)
        return
    queue, entity = queue_of(w, thread), w.entities[thread.entity]
    update_average(entity.load, w.now, entity.weight)
    _add_weight(w, queue, -entity.weight)
    dequeue_entity(w, queue, entity)
    if rarely(w.hardware.shared) and not queue.count:
        switch_load(w, queue)
    if rarely(queue.throttled):
        return
    if rarely(w.hardware.limited) and not queue.count:
        return_runtime(w, queue)
    if rarely(w.hardware.shared):
        update_shares(w, queue)
        if not queue.count:
            dequeue_group(w, queue, True)
    add_nr_running(w, core, -1)


def join_waiting(w: World, core: Core, thread: Thread) -> None:
    thread.next_waiting = 0
    if not core.waiting:
        core.waiting = thread.id
        return
    last = w.ms[core.waiting].thread
    while last.next_waiting:
        last = w.ms[last.next_waiting].thread
    last.next_waiting = thread.id


def leave_waiting(w: World, core: Core, thread: Thread) -> None:
    core.queued -= thread.state == ThreadState.QUEUED
    if core.waiting == thread.id:
        core.waiting = thread.next_waiting
        return
    previous = w.ms[core.waiting].thread
    while previous.next_waiting != thread.id:
        previous = w.ms[previous.next_waiting].thread
    previous.next_waiting = thread.next_waiting


def make_wait(w: World, core: Core, thread: Thread) -> None:
    """The thread is in the core's queue, and not on the core."""
    join_waiting(w, core, thread)
    core.queued += 1
    if thread.state != ThreadState.QUEUED:
        thread.state, thread.since = ThreadState.QUEUED, w.now
        detail(w, Detail.OFF_CORE, w.gs[w.ms[thread.id].curg])


def finish_sleep(w: World, core: Core, thread: Thread) -> None:
    """Take a delayed thread out of its queue at last."""
    leave_waiting(w, core, thread)
    dequeue_thread(w, core, thread)


def pick_next(w: World, core: Core) -> int:
    """The thread that should have the core, or 0. Delayed entities leave as their turn comes."""
    if rarely(core.realtime):
        return _first_realtime(w, core)
    while core.nr_running:
        queue = queue_on(w, OUR_PROCESS, core.id)
        if rarely(w.hardware.shared):
            group = pick_eevdf(w, root_queue(w, core))
            if group.delayed:
                dequeue_group(w, w.queues[group.owner], False)
                continue
            queue = w.queues[group.owner]
        entity = pick_eevdf(w, queue)
        if not entity.delayed:
            return entity.owner
        finish_sleep(w, core, w.ms[entity.owner].thread)
    if rarely(w.hardware.shared):
        root = root_queue(w, core)
        while root.count:  # delayed groups, with nobody left to catch up
            dequeue_group(w, w.queues[w.entities[root.first].owner], False)
    return 0


def _first_realtime(w: World, core: Core) -> int:
    thread = w.ms[core.current].thread
    if not thread.realtime:
        thread = w.ms[core.waiting].thread
        while not thread.realtime:
            thread = w.ms[thread.next_waiting].thread
    return thread.id


def set_next(w: World, core: Core, thread: Thread) -> None:
    """Tell the queues which thread is about to run."""
    root = root_queue(w, core)
    if rarely(thread.realtime):
        root.current = 0
        return
    queue = queue_of(w, thread)
    set_current(queue, w.entities[thread.entity])
    if rarely(w.hardware.shared):
        set_current(root, w.entities[queue.entity])


def should_preempt(w: World, core: Core, thread: Thread) -> bool:
    """check_preempt_wakeup_fair: whether a newcomer would be picked now, before the running one."""
    running = w.ms[core.current].thread
    if rarely(thread.realtime or running.realtime):
        return not running.realtime
    queue = queue_of(w, thread)
    if thread.process == running.process:
        return pick_eevdf(w, queue).id == thread.entity
    return pick_eevdf(w, root_queue(w, core)).id == queue.entity


def share_machine(w: World) -> None:
    """The first neighbour has come, so our queues must now compete in the root ones."""
    if w.hardware.shared:
        return
    w.hardware.shared = True
    ours = w.processes[OUR_PROCESS]
    for core_id in range(w.cores.used):
        queue = queue_on(w, OUR_PROCESS, core_id)
        update_average(queue.load, w.now, queue.weight)
        ours.load.value += queue.load.value if queue.count else 0.0
        update_blocked_load(w, queue)
        add_presence(w, queue, queue.load.value / NICE_0_WEIGHT)
    ours.load.updated = w.now
    for core_id in range(w.cores.used):
        core, queue = w.cores[core_id], queue_on(w, OUR_PROCESS, core_id)
        if queue.count and not queue.throttled:
            enqueue_group(w, queue)
        if core.current:
            set_next(w, core, w.ms[core.current].thread)
