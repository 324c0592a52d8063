"""The moments at which a core changes threads: a tick, a request to choose again, or a sleep."""

from gmp_tui.kernel.base.agenda import FIRST_CORE_SLOT, TICK_SLOT, cancel, post
from gmp_tui.kernel.base.entities import Thread
from gmp_tui.kernel.base.hardware import NO_CORE, Core
from gmp_tui.kernel.base.log import log_m
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.cpu.balance import balance_at_tick, balance_newidle, is_uneven
from gmp_tui.kernel.cpu.cores import is_logged, put_on_core, take_off_core
from gmp_tui.kernel.cpu.eevdf import TICK
from gmp_tui.kernel.cpu.groups import queue_of, update_shares
from gmp_tui.kernel.cpu.migration import activate, set_core
from gmp_tui.kernel.cpu.placement import idlest_core
from gmp_tui.kernel.cpu.quota import is_out_of_runtime
from gmp_tui.kernel.cpu.runqueue import (
    arm_slice_end,
    charges_lone_threads,
    dequeue_thread,
    leave_waiting,
    make_wait,
    pick_next,
    set_next,
    update_curr,
)
from gmp_tui.kernel.cpu.throttle import throttle
from gmp_tui.kernel.cpu.topology import is_whole_core_idle, may_run_on
from gmp_tui.model.event_kinds import EventKind, Move

CALM_TICKS = 16  # ticks go on for this long after their last use, so that balancing keeps its beat


def tick_event(w: World) -> None:
    hardware = w.hardware
    uneven = is_uneven(w)
    hardware.calm_ticks = 0 if uneven else min(hardware.calm_ticks + 1, CALM_TICKS)
    if charges_lone_threads(w) or hardware.crowded_cores:
        for core_id in range(w.cores.used):
            _task_tick(w, w.cores[core_id])
    # Idle cores balance only once a busy one has signalled them, so after it has switched threads.
    if hardware.calm_ticks < CALM_TICKS:
        for core_id in range(w.cores.used):
            balance_at_tick(w, w.cores[core_id], uneven)
    if hardware.calm_ticks < CALM_TICKS or (charges_lone_threads(w) and _is_any_busy(w)):
        post(w, TICK_SLOT, w.now + TICK)
    else:
        cancel(w, TICK_SLOT)


def _is_any_busy(w: World) -> bool:
    busy = 0
    for node in range(w.nodes.used):
        busy += w.nodes[node].busy_cpus
    return busy > 0


def _task_tick(w: World, core: Core) -> None:
    if core.current and (core.nr_running > 1 or charges_lone_threads(w)):
        core.must_reschedule |= update_curr(w, core, w.now)
        if w.hardware.shared:
            update_shares(w, queue_of(w, w.ms[core.current].thread))
        if core.must_reschedule:
            core_event(w, core)


def core_event(w: World, core: Core) -> None:
    """A request to choose again, or the end of an exact slice."""
    is_asked, target = core.must_reschedule, core.push_to
    core.must_reschedule, core.push_to = False, NO_CORE
    cancel(w, FIRST_CORE_SLOT + core.id)
    thread = w.ms[core.current].thread
    if not core.current:
        fill(w, core)
    elif update_curr(w, core, w.now) or is_asked:
        if not may_run_on(w, thread, core):
            _push(w, core, thread, w.cores[idlest_core(w, thread)], Move.AFFINITY)
        elif target != NO_CORE and may_run_on(w, thread, w.cores[target]):
            _push(w, core, thread, w.cores[target], Move.PUSHED)
        else:
            _choose_again(w, core, thread)
    arm_slice_end(w, core)


def _push(w: World, core: Core, thread: Thread, target: Core, reason: int) -> None:
    """Move the running thread."""
    take_off_core(w, core, 0)
    dequeue_thread(w, core, thread)
    if reason == Move.PUSHED and not core.nr_running and not is_whole_core_idle(w, core):
        reason = Move.OFF_SIBLING
    set_core(w, thread, target, reason)
    activate(w, target, thread)
    fill(w, core)


def _choose_again(w: World, core: Core, thread: Thread) -> None:
    queue = queue_of(w, thread)
    if is_out_of_runtime(w, queue):
        if is_logged(thread):
            log_m(w, EventKind.OS_THROTTLE, w.ms[thread.id], -queue.runtime)
        _put_aside(w, core, thread)
        throttle(w, queue)
        fill(w, core)
        return
    rival = w.ms[pick_next(w, core)]
    if rival.id != thread.id:
        if is_logged(thread) and not rival.thread.background:
            ran = max(w.now - thread.since, 0)
            log_m(w, EventKind.OS_PREEMPT, w.ms[thread.id], ran, rival.number, rival.thread.process)
        _put_aside(w, core, thread)
        _start(w, core, rival.thread)


def _put_aside(w: World, core: Core, thread: Thread) -> None:
    take_off_core(w, core, 0)
    queue_of(w, thread).current = 0
    make_wait(w, core, thread)


def _start(w: World, core: Core, thread: Thread) -> None:
    leave_waiting(w, core, thread)
    set_next(w, core, thread)
    put_on_core(w, core, thread)
    arm_slice_end(w, core)


def fill(w: World, core: Core) -> None:
    """Give a core without a thread the next in its queue, or one from another core's."""
    following = pick_next(w, core)
    if following:
        _start(w, core, w.ms[following].thread)
    else:
        balance_newidle(w, core)
