"""Which core a thread should go to: a summary of Linux's select_task_rq_fair."""

from gmp_tui.kernel.base.entities import Thread
from gmp_tui.kernel.base.hardware import ANY_NODE, Core, Node
from gmp_tui.kernel.base.state import World
from gmp_tui.model.settings import MS

NO_CORE = -1
SAMPLE_PERIOD = 4 * MS
AVERAGING_TIME = 46 * MS  # Linux's load averages halve in 32 ms
IMBALANCE = 1.17


def may_run_on(w: World, thread: Thread, core: Core) -> bool:
    pinned_elsewhere = thread.node != ANY_NODE and thread.node != core.node
    return w.processes[thread.process].cpus[core.id] and not pinned_elsewhere


def distance(w: World, source: int, target: int) -> int:
    """Between the nodes of two cores."""
    return w.nodes[w.cores[source].node].distance[w.cores[target].node]


def first_sibling(w: World, core: Core) -> int:
    return core.id - core.id % w.hardware.threads_per_core


def busy_siblings(w: World, core: Core) -> int:
    """How many logical CPUs of this physical core are running something."""
    first = first_sibling(w, core)
    busy = 0
    for sibling in range(first, first + w.hardware.threads_per_core):
        if w.cores[sibling].current:
            busy += 1
    return busy


def count_idle(w: World, node: Node, change: int) -> None:
    """Keep the number of idle cores, and the node's average utilisation."""
    node.idle_ns += node.idle_cores * float(w.now - node.changed)
    node.changed = w.now
    node.idle_cores += change
    elapsed = w.now - node.sampled
    if elapsed >= SAMPLE_PERIOD:
        busy = 1 - node.idle_ns / elapsed / w.hardware.cpus_per_node
        node.utilisation += (busy - node.utilisation) * elapsed / (elapsed + AVERAGING_TIME)
        node.idle_ns, node.sampled = 0.0, w.now


def _worth_searching(w: World, node: Node) -> bool:
    """SIS_UTIL: the busier the node, the fewer cores a wake-up looks at, and in the end none."""
    crowding = IMBALANCE * node.utilisation
    return w.hardware.cpus_per_node * (1 - crowding * crowding) >= 1


def select_core(w: World, thread: Thread, is_new: bool) -> int:
    """Its last core if that is idle, else the nearest idle one, else a place in a queue."""
    last = w.cores[thread.core]
    recent = w.cores[thread.recent_core]
    thread.recent_core = last.id
    allowed = may_run_on(w, thread, last)
    if allowed and not last.load and not busy_siblings(w, last):
        return last.id
    if allowed and not is_new and not _worth_searching(w, w.nodes[last.node]):
        use_recent = last.load and not recent.load and may_run_on(w, thread, recent)
        return recent.id if use_recent else last.id
    best = NO_CORE
    for node in range(w.nodes.used):
        if not w.nodes[node].idle_cores:
            continue
        if best == NO_CORE or w.nodes[last.node].distance[node] < distance(w, last.id, best):
            found = _idle_core_in(w, thread, node)
            if found != NO_CORE:
                best = found
    if best != NO_CORE:
        return best
    if allowed and not is_new and not w.ms[last.current].thread.realtime:
        return last.id
    return least_loaded_core(w, thread)


def least_loaded_core(w: World, thread: Thread) -> int:
    best = NO_CORE
    for core_id in range(w.cores.used):
        core = w.cores[core_id]
        if (best == NO_CORE or core.load < w.cores[best].load) and may_run_on(w, thread, core):
            best = core_id
    return best


def _idle_core_in(w: World, thread: Thread, node: int) -> int:
    """Prefer a core whose SMT siblings are idle too."""
    count = w.hardware.cpus_per_node
    shared = NO_CORE
    position = thread.core % count
    for _ in range(count):
        core = w.cores[node * count + position]
        if not core.load and may_run_on(w, thread, core):
            if not busy_siblings(w, core):
                return core.id
            if shared == NO_CORE:
                shared = core.id
        position = position + 1 if position + 1 < count else 0
    return shared
