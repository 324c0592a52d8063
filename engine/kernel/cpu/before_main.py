"""What Linux has seen by the time main starts. Never compiled.

Neighbours have spread over the cores. The process has been loaded, and Go's runtime has made its
first threads, which ran once and went to sleep. All of that drew on the first period's quota, so a
burst at the very start can stall until the period ends although later ones fit.
"""

from gmp_tui.kernel.base.agenda import alarm_time, cancel, thread_slot
from gmp_tui.kernel.base.entities import Thread
from gmp_tui.kernel.base.hardware import LEVELS, OUR_PROCESS
from gmp_tui.kernel.base.rng import linux_random
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.cpu.balance import BUSY_FACTOR
from gmp_tui.kernel.cpu.eevdf import TICK, renew_slice
from gmp_tui.kernel.cpu.groups import group_shares, queue_of
from gmp_tui.kernel.cpu.migration import activate
from gmp_tui.kernel.cpu.placement import idlest_core
from gmp_tui.kernel.cpu.quota import account_runtime, return_runtime
from gmp_tui.kernel.cpu.threads import count_as_busy
from gmp_tui.kernel.cpu.throttle import quota_event
from gmp_tui.kernel.cpu.topology import may_run_on, span
from gmp_tui.model.codes import ThreadState
from gmp_tui.model.settings import MS, US

START_UP_CPU = 1700 * US  # what getrusage says on the first line of an empty program's main


def catch_up_with_main(w: World) -> None:
    main, *others = (w.ms[m_id].thread for m_id in range(1, w.ms.used))
    neighbours = [
        t for t in others if t.process != OUR_PROCESS and not alarm_time(w, thread_slot(t.id))
    ]
    if not (neighbours or w.processes[OUR_PROCESS].bandwidth.quota):
        return
    quota_event(w)  # brings the neighbours' limits into force
    _spread(w, neighbours)
    account_runtime(w, queue_of(w, main), START_UP_CPU)
    for thread in reversed(others):  # sysmon is the first that Go starts
        if thread.process == OUR_PROCESS and thread.state == ThreadState.ASLEEP:
            _run_once(w, thread, main.core)


def _spread(w: World, threads: list[Thread]) -> None:
    """From the last core down, since main starts on the idlest."""
    placed = [0] * w.cores.used
    for thread in threads:
        allowed = (c for c in reversed(range(w.cores.used)) if may_run_on(w, thread, w.cores[c]))
        thread.core = thread.recent_core = min(allowed, key=placed.__getitem__)
        placed[thread.core] += 1
        cancel(w, thread_slot(thread.id))
        count_as_busy(w, thread)
    for thread in threads:
        renew_slice(w, w.entities[thread.entity])
        thread.has_run = True
        activate(w, w.cores[thread.core], thread)
        # Its first slice is long over, and so is the protection that came with it.
        w.entities[thread.entity].protected = False
        w.entities[queue_of(w, thread).entity].protected = False
        for level in range(LEVELS):
            ago = linux_random(w) % (2 * span(w, level) * BUSY_FACTOR * MS)
            w.cores[thread.core].domains[level].last_balance = -ago // TICK


def _run_once(w: World, thread: Thread, parents_core: int) -> None:
    """From now on it wakes where it last ran, on a core that has kept a little quota."""
    thread.core = thread.recent_core = parents_core
    thread.core = idlest_core(w, thread)
    thread.has_run = True
    count_as_busy(w, thread)
    queue = queue_of(w, thread)
    if not queue.count:
        account_runtime(w, queue, 0)
        return_runtime(w, queue)
        if w.hardware.shared and w.processes[OUR_PROCESS].shares:
            w.entities[queue.entity].weight = group_shares(w, queue)
