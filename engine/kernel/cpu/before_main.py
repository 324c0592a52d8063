"""What Linux has seen by the time main starts. Never compiled.

Neighbours have spread over the cores. The process has been loaded, and Go's runtime has made its
first threads, which ran once and went to sleep. All of that drew on the first period's quota, so a
burst at the very start can stall until the period ends although later ones fit.
"""

from gmp_tui.kernel.base.agenda import alarm_time, cancel, thread_slot
from gmp_tui.kernel.base.entities import Thread
from gmp_tui.kernel.base.hardware import LEVELS, OUR_PROCESS, Core
from gmp_tui.kernel.base.rng import linux_random
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.cpu.balance import BUSY_FACTOR
from gmp_tui.kernel.cpu.eevdf import TICK, renew_slice
from gmp_tui.kernel.cpu.groups import group_shares, queue_of, queue_on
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
    # sysmon is the first that Go starts.
    ours = [t for t in others[::-1] if t.process == OUR_PROCESS and t.state == ThreadState.ASLEEP]
    if neighbours:
        quota_event(w)  # brings their limits into force
        _spread(w, neighbours)
        for thread in ours:
            _run_once(w, thread, main.core)
    if w.processes[OUR_PROCESS].bandwidth.quota:
        _draw_quota(w, main, ours)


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
        stagger_balancing(w, w.cores[thread.core], BUSY_FACTOR)


def stagger_balancing(w: World, core: Core, factor: int = 1) -> None:
    """It last balanced each domain at some point within the interval, which `factor` stretches."""
    for level in range(LEVELS):
        ago = linux_random(w) % (2 * span(w, level) * factor * MS)
        core.domains[level].last_balance = -ago // TICK


def _run_once(w: World, thread: Thread, parents_core: int) -> None:
    """From now on it wakes where it last ran. On an empty machine that would make no difference."""
    thread.core = thread.recent_core = parents_core
    thread.core = idlest_core(w, thread)
    thread.has_run = True
    count_as_busy(w, thread)
    queue = queue_of(w, thread)
    if not queue.count and w.processes[OUR_PROCESS].shares:
        w.entities[queue.entity].weight = group_shares(w, queue)


def _draw_quota(w: World, main: Thread, others: list[Thread]) -> None:
    """Each core that a thread has run on has kept a little. One with no core yet takes the next."""
    account_runtime(w, queue_of(w, main), START_UP_CPU)
    free = (c for c in range(w.cores.used) if c != main.core and may_run_on(w, main, w.cores[c]))
    for thread in others:
        queue = queue_on(w, OUR_PROCESS, thread.core if thread.has_run else next(free, main.core))
        if not queue.count:
            account_runtime(w, queue, 0)
            return_runtime(w, queue)
