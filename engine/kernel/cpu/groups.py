"""Group scheduling: how cpu.weight divides a core between containers.

On each core a process has a queue of its own, which competes as one entity in the core's root
queue. A container's weight is split among the cores in proportion to its load on each, so more
threads win it no more CPU. A plain process has no such cap: each of its threads adds weight.
"""

from gmp_tui.kernel.base.entities import Thread
from gmp_tui.kernel.base.hardware import Core, FairQueue
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.cpu.eevdf import (
    NICE_0_WEIGHT,
    dequeue_entity,
    enqueue_entity,
    is_eligible,
    renew_slice,
    requeue_delayed,
    reweight,
)
from gmp_tui.kernel.cpu.pelt import average_at, update_average
from gmp_tui.model.branch_hints import rarely

MIN_SHARES = 2
REALTIME_LOAD = 1 << 24  # more than any number of ordinary threads


def root_queue(w: World, core: Core) -> FairQueue:
    return w.queues[core.id]


def queue_on(w: World, process: int, core: int) -> FairQueue:
    return w.queues[(process + 1) * w.cores.used + core]


def queue_of(w: World, thread: Thread) -> FairQueue:
    return queue_on(w, thread.process, thread.core)


def group_shares(w: World, queue: FairQueue) -> int:
    """calc_group_shares: the weight with which a queue competes for its core."""
    process = w.processes[queue.process]
    if not process.shares:
        return queue.weight
    average = average_at(queue.load, w.now, queue.weight)
    elsewhere = max(average_at(process.load, w.now, process.weight) - average, 0.0)
    elsewhere += process.blocked_load - queue.blocked_load
    here = max(float(queue.weight), average)
    return max(int(process.shares * here / (here + elsewhere)), MIN_SHARES)


def update_blocked_load(w: World, queue: FairQueue) -> None:
    """An empty queue counts against its container's others at the load that it had at this call.

    A core that a neighbour keeps busy seldom makes it, so the container gets less than its weight.
    """
    load = 0.0 if queue.count else average_at(queue.load, w.now, 0)
    w.processes[queue.process].blocked_load += load - queue.blocked_load
    queue.blocked_load = load


def switch_load(w: World, queue: FairQueue) -> None:
    """The queue has got its first thread, or lost its last."""
    load = w.processes[queue.process].load
    load.value = max(load.value + (queue.load.value if queue.count else -queue.load.value), 0.0)
    update_blocked_load(w, queue)


def update_shares(w: World, queue: FairQueue) -> None:
    if queue.count and not queue.throttled:
        entity, weight = w.entities[queue.entity], group_shares(w, queue)
        # A thread that leaves a plain process's queue takes its part of the lag with it.
        keeps_lag = w.processes[queue.process].shares != 0 or weight > entity.weight
        reweight(w, w.queues[queue.core], entity, weight, keeps_lag)


def enqueue_group(w: World, queue: FairQueue) -> None:
    """Have a queue that holds threads compete for its core, if it does not yet."""
    root, entity = w.queues[queue.core], w.entities[queue.entity]
    update_shares(w, queue)
    if entity.delayed:
        requeue_delayed(w, root, entity)
    elif not entity.on_queue:
        update_average(entity.load, w.now, 0)
        renew_slice(w, entity)
        enqueue_entity(w, root, entity)


def dequeue_group(w: World, queue: FairQueue, may_delay: bool) -> None:
    root, entity = w.queues[queue.core], w.entities[queue.entity]
    if may_delay and not is_eligible(w, root, entity):
        entity.delayed = True
    elif entity.on_queue:
        update_average(entity.load, w.now, 1)
        dequeue_entity(w, root, entity)


def presence(w: World, queue: FairQueue) -> float:
    """The part of the recent past in which a queue has competed for its core."""
    entity = w.entities[queue.entity]
    return average_at(entity.load, w.now, int(entity.on_queue))


def add_presence(w: World, queue: FairQueue, part: float) -> None:
    """update_tg_cfs_load: a thread that was runnable for that `part` of the time comes or goes."""
    entity = w.entities[queue.entity]
    update_average(entity.load, w.now, int(entity.on_queue))
    if part >= 0:
        entity.load.value = min(entity.load.value + part, 1.0)
    else:
        entity.load.value = min(entity.load.value, queue.load.value / NICE_0_WEIGHT)


def add_load(w: World, queue: FairQueue, load: float) -> None:
    """A thread's load comes or goes, apart from the thread itself."""
    update_average(queue.load, w.now, queue.weight)
    load = max(load, -queue.load.value)
    queue.load.value += load
    if rarely(w.hardware.shared):
        process = w.processes[queue.process]
        if queue.count:
            update_average(process.load, w.now, process.weight)
            process.load.value += load
        elif load > 0:
            update_blocked_load(w, queue)
        add_presence(w, queue, load / NICE_0_WEIGHT)


def _queue_load(w: World, queue: FairQueue) -> float:
    """A container counts by the weight that it last had on a core, while it has a thread there."""
    if w.hardware.shared and w.processes[queue.process].shares:
        return w.entities[queue.entity].weight * presence(w, queue)
    return 0.0 if queue.throttled else average_at(queue.load, w.now, queue.weight)


def cpu_load(w: World, core: Core) -> float:
    total = float(core.realtime * REALTIME_LOAD)
    for process in range(w.processes.used):
        total += _queue_load(w, queue_on(w, process, core.id))
    return total


def cpu_runnable(w: World, core: Core) -> float:
    """How many threads have lately wanted the core, on average."""
    total = float(core.realtime)
    for process in range(w.processes.used):
        queue = queue_on(w, process, core.id)
        if not queue.throttled:
            weight = queue.weight / queue.count if queue.count else float(NICE_0_WEIGHT)
            total += average_at(queue.load, w.now, queue.weight) / weight
    return total


def thread_load(w: World, thread: Thread) -> float:
    """task_h_load: its part of `cpu_load`."""
    entity, queue = w.entities[thread.entity], queue_of(w, thread)
    load = average_at(entity.load, w.now, entity.weight if entity.on_queue else 0)
    return load * _queue_load(w, queue) / (average_at(queue.load, w.now, queue.weight) + 1)
