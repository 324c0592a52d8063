"""Each P's timers. A timer is the G that it will wake."""

from gmp_tui.kernel.base.deadlines import earliest, heap_insert, heap_remove
from gmp_tui.kernel.base.entities import G, P
from gmp_tui.kernel.base.state import NEVER, World
from gmp_tui.kernel.gmp.runq import advertise


def add_timer(w: World, pp: P, gp: G, when: int) -> None:
    gp.when = when
    gp.timer_p = pp.id
    pp.timers = heap_insert(w, pp.timers, gp)
    pp.next_timer = earliest(w, pp.timers)
    advertise(w, pp)
    pp.timer_count += 1
    w.sched.timers += 1
    w.sched.next_timer = min(w.sched.next_timer, when)


def remove_timer(w: World, gp: G) -> None:
    pp = w.ps[gp.timer_p]
    gp.timer_p = 0
    pp.timers = heap_remove(w, pp.timers, gp)
    pp.next_timer = earliest(w, pp.timers)
    advertise(w, pp)
    pp.timer_count -= 1
    w.sched.timers -= 1
    if gp.when == w.sched.next_timer:
        w.sched.next_timer = 0


def wake_time(w: World, pp: P) -> int:
    """When the scheduler must next run this P's timers. Before Go 1.14, it never does."""
    return pp.next_timer if w.release.timers_on_ps else NEVER


def time_sleep_until(w: World) -> int:
    """The earliest wake_time of all Ps."""
    if not w.sched.next_timer:
        soonest = NEVER
        for p_id in range(1, w.sched.gomaxprocs + 1):
            soonest = min(soonest, w.ps[p_id].next_timer)
        w.sched.next_timer = soonest
    return w.sched.next_timer if w.release.timers_on_ps else NEVER
