"""select_task_rq_fair: which core a thread goes to when it wakes or starts.

A wake-up must be quick, so it looks at only a few cores: the thread's last and its waker's, then
some that share a cache with the better of those two. The busier the node, the fewer it tries, so a
thread can queue while a core idles. A new thread goes to the idlest core of the idlest node.
"""

from gmp_tui.kernel.base.entities import Thread
from gmp_tui.kernel.base.hardware import NO_CORE, NUMA, SMT, Core
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.cpu.eevdf import NICE_0_WEIGHT
from gmp_tui.kernel.cpu.groups import cpu_load, cpu_runnable, thread_load
from gmp_tui.kernel.cpu.pelt import average_at
from gmp_tui.kernel.cpu.topology import (
    distance,
    first_sibling,
    is_tolerated,
    is_whole_core_idle,
    may_run_on,
    nr_running_in,
    span,
)
from gmp_tui.model.branch_hints import rarely
from gmp_tui.model.settings import SECOND

IMBALANCE = 1.17  # a domain's imbalance_pct: smaller differences in load are left alone
AFFINE_DISTANCE = 30  # node_reclaim_distance: a waker draws no thread from further away


def record_wakee(w: World, waker: Thread, thread: Thread) -> None:
    if w.now - waker.flips_halved > SECOND:
        waker.wakee_flips >>= 1
        waker.flips_halved = w.now
    if waker.last_wakee != thread.id:
        waker.last_wakee = thread.id
        waker.wakee_flips += 1


def wake_wide(w: World, waker: Thread, thread: Thread) -> bool:
    """Whether one of the two wakes so many different threads that they cannot all be near it."""
    fewer, factor = min(waker.wakee_flips, thread.wakee_flips), w.hardware.cpus_per_node
    return fewer >= factor and max(waker.wakee_flips, thread.wakee_flips) >= fewer * factor


def select_core(w: World, thread: Thread, waking_core: Core) -> int:
    """For a thread that `waking_core` wakes, by a call or from an interrupt."""
    last = w.cores[thread.core]
    if rarely(not thread.has_run or not may_run_on(w, thread, last)):
        return idlest_core(w, thread)
    if rarely(thread.realtime):
        return idlest_core(w, thread) if last.realtime else last.id
    if _keeps_what_it_wakes(w, thread, waking_core):
        return waking_core.id
    if not last.nr_running and (last.node == waking_core.node or waking_core.nr_running):
        return last.id
    is_near = distance(w, last.id, waking_core.id) <= AFFINE_DISTANCE
    if waking_core.id != last.id and is_near and may_run_on(w, thread, waking_core):
        if _wake_affine(w, thread, waking_core, last):
            return _select_idle_sibling(w, thread, waking_core, last)
    return _select_idle_sibling(w, thread, last, last)


def _keeps_what_it_wakes(w: World, thread: Thread, core: Core) -> bool:
    """On two CPUs, an idle core runs the thread that its interrupt wakes, and leaves the other be.

    That is measured on the virtual machine that the costs come from, and is not in Linux 6.12,
    which prefers the thread's last core if that is idle too. Larger machines follow 6.12.
    """
    is_near = w.cores.used == 2 and core.node == w.cores[thread.core].node
    return is_near and _is_free(w, thread, core) and is_whole_core_idle(w, core)


def _wake_affine(w: World, thread: Thread, this: Core, last: Core) -> bool:
    """Whether the thread is better off near its waker."""
    if not this.nr_running and this.node == last.node:
        return True
    if not last.nr_running:
        return False
    load = thread_load(w, thread)
    return cpu_load(w, this) + load < (cpu_load(w, last) - load) * (1 + IMBALANCE) / 2


def _is_free(w: World, thread: Thread, core: Core) -> bool:
    return not core.nr_running and may_run_on(w, thread, core)


def _select_idle_sibling(w: World, thread: Thread, target: Core, last: Core) -> int:
    if not target.nr_running:
        return target.id
    recent, thread.recent_core = w.cores[thread.recent_core], last.id
    if recent.node == target.node and _is_free(w, thread, recent):
        return recent.id
    node, cpus = w.nodes[target.node], w.hardware.cpus_per_node
    if node.busy_cpus == cpus:
        return target.id
    siblings = w.hardware.threads_per_core
    has_idle_core = siblings > 1 and node.busy_cores * siblings < cpus
    if siblings > 1 and not has_idle_core and last.node == target.node:
        first = first_sibling(w, last)
        for sibling in range(first, first + siblings):
            if _is_free(w, thread, w.cores[sibling]):
                return sibling
    # SIS_UTIL: at 85% utilisation, the search stops altogether.
    crowding = IMBALANCE * average_at(node.utilisation, w.now, node.busy_cpus) / cpus
    tries = int(cpus * (1 - crowding * crowding))
    return _scan(w, thread, target, cpus if has_idle_core and tries > 0 else tries, has_idle_core)


def _scan(w: World, thread: Thread, target: Core, tries: int, wants_whole_core: bool) -> int:
    """The first idle CPU among the next `tries` of the target's node, or else the target."""
    cpus = w.hardware.cpus_per_node
    first, position, found = target.node * cpus, target.id, target.id
    for _ in range(cpus - 1):
        position = position + 1 if position + 1 < first + cpus else first
        core = w.cores[position]
        if not may_run_on(w, thread, core):
            continue
        tries -= 1
        if tries < 0:
            break
        if not core.nr_running:
            if not wants_whole_core or is_whole_core_idle(w, core):
                return core.id
            found = core.id if found == target.id else found
    return found


def idlest_core(w: World, thread: Thread) -> int:
    """sched_balance_find_dst_cpu: down from the whole machine, the idlest group at each level."""
    first = 0
    for level in range(NUMA, SMT - 1, -1):
        size = span(w, level - 1)
        best, least = NO_CORE, 0.0
        for group in range(first, first + span(w, level), size):
            busyness = _busyness(w, thread, group, size, level)
            if busyness >= 0 and (best == NO_CORE or busyness < least):
                best, least = group, busyness
        first = best
    return first


def _busyness(w: World, thread: Thread, first: int, size: int, level: int) -> float:
    """A rank: those with room by their busy CPUs, then full ones and overloaded ones by their load.

    It is negative if the thread may use none of the CPUs.
    """
    allowed, idle, running, load, runnable = 0, 0, 0, 0.0, 0.0
    for core_id in range(first, first + size):
        core = w.cores[core_id]
        if may_run_on(w, thread, core):
            allowed += 1
            idle += not core.nr_running
            running += core.nr_running
            load += cpu_load(w, core)
            runnable += cpu_runnable(w, core)
    if not allowed:
        return -1.0
    is_local = first <= thread.core < first + size
    if not idle and runnable * IMBALANCE > allowed:
        load /= allowed * IMBALANCE if is_local else allowed
        return size + 1 + (running > allowed) + load / (load + NICE_0_WEIGHT)
    busy = min(nr_running_in(w, first, size), size - 1) if idle else size
    if is_local:  # a tie goes to the group of the thread that starts it
        return 0.0 if level == NUMA and is_tolerated(w, running, running) else float(busy)
    return busy + (runnable + 1) / (runnable + 2)
