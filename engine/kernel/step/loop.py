"""The event loop, and the kernel's only compiled entry point.

It takes the earliest event from the agenda, which is usually a thread acting: its M runs a
statement or looks for a G. That takes no simulated time, but adds its cost to `w.owed`, and the
thread acts again once it has had that long on a core. Whatever else can interrupt the loop is
folded into one time, `control.horizon`, so that the common case makes one comparison.

A thread usually acts many times before anything else is due. `control.runway` is the time up to
which it can do so without a look at the agenda, the horizon or its core. Whatever changes one of
those sets the runway to 0. Within it, Go source also goes from one event to the next by itself.
"""

from gmp_tui.kernel.base.agenda import (
    ARRIVAL_SLOT,
    END_SLOT,
    FIRST_CORE_SLOT,
    FIRST_THREAD_SLOT,
    INJECTION_SLOT,
    QUOTA_SLOT,
    TICK_SLOT,
    postpone,
)
from gmp_tui.kernel.base.entities import M, Thread
from gmp_tui.kernel.base.events import begin_event
from gmp_tui.kernel.base.log import end_run, log_m
from gmp_tui.kernel.base.state import World, halt
from gmp_tui.kernel.cpu.cores import FULL_SPEED, paid_off_at
from gmp_tui.kernel.cpu.neighbours import run_neighbour
from gmp_tui.kernel.cpu.switch import core_event, tick_event
from gmp_tui.kernel.cpu.threads import wake_by_interrupt, wake_by_timer
from gmp_tui.kernel.cpu.throttle import quota_event
from gmp_tui.kernel.gmp.contention import sleep_on_locks
from gmp_tui.kernel.gmp.ms import stuck_ending
from gmp_tui.kernel.services.netpoll import collect_arrived, poll_for_all
from gmp_tui.kernel.services.syscall import exitsyscall
from gmp_tui.kernel.services.traffic import arrival_event
from gmp_tui.kernel.step.inject import injection_event
from gmp_tui.kernel.step.interp import run_g
from gmp_tui.kernel.step.schedule import give_up, poll_return, schedule
from gmp_tui.kernel.step.steal import grab_runnext
from gmp_tui.kernel.step.sysmon import sysmon
from gmp_tui.kernel.step.watch import check_watches, forget_actor
from gmp_tui.model.branch_hints import rarely, usually
from gmp_tui.model.codes import Ending, GStatus, Halt, Task, ThreadState
from gmp_tui.model.event_kinds import EventKind

MAX_QUIET_EVENTS = 1024  # a step is never further away than this, so a caller never waits long


def advance(w: World) -> None:
    """Handle events until `w.control` says why not. It pauses only right after a step."""
    control = w.control
    control.halt, control.next_look, control.horizon = Halt.NONE, 0, 0
    forget_actor(w)
    mp = previous = w.ms[0]
    while True:
        when, slot = w.agenda[0].when, w.agenda[0].slot
        if rarely(when >= control.horizon) and not _may_go_ahead(w, when, slot):
            if control.halt:
                return
            continue
        w.instant_events = w.instant_events + 1 if rarely(when == w.now) else 1
        if usually(slot >= FIRST_THREAD_SLOT):
            # Two threads often take turns, so the M before last is tried before the table is.
            m_id = slot - FIRST_THREAD_SLOT
            mp, previous = previous if previous.id == m_id else w.ms[m_id], mp
            if usually(mp.thread.state == ThreadState.ON_CORE):
                _run_thread(w, mp, slot, when)
                continue
        begin_event(w, when)
        _dispatch(w, slot)
        _end_event(w)


def _may_go_ahead(w: World, when: int, slot: int) -> bool:
    """See to whatever comes before an event that is past the horizon, and move the horizon."""
    control = w.control
    if control.halt:
        return False
    if when >= control.barrier and slot != INJECTION_SLOT:
        handled = w.instant_events if when == w.now else 0
        if when > control.barrier or handled >= control.barrier_after:
            halt(w, Halt.AT_BARRIER)
            return False
    data_first = when >= w.net.next_data  # its interrupt may put this event off
    if data_first:
        collect_arrived(w, w.net.next_data)
    elif when >= control.until:
        control.next_look = 0
    control.horizon = min(control.until, control.barrier, w.net.next_data)
    return not data_first


def _end_event(w: World) -> None:
    """An event that logged something is a step."""
    control = w.control
    w.events += 1
    if rarely(w.logged == control.first_row):
        w.quiet_events = w.quiet_events + 1 if w.quiet_step == w.step else 1
        w.quiet_step = w.step
        if w.quiet_events < MAX_QUIET_EVENTS:
            forget_actor(w)
            return
        log_m(w, EventKind.QUIET, w.ms[0], MAX_QUIET_EVENTS)
    w.step += 1
    if rarely(w.events >= control.next_look):
        _check_limits(w)


def _check_limits(w: World) -> None:
    """Pause if a limit is reached, and work out the first event at which one could be."""
    control = w.control
    control.next_look = min(control.last_event, w.events + control.last_step - w.step)
    if w.events >= control.next_look or w.now >= control.until or w.ending:
        halt(w, Halt.PAUSED)
    if control.watch_count:
        control.next_look = 0
        check_watches(w)


def _wake_sleeper(w: World, mp: M) -> None:
    if mp.id == w.net.poller and w.net.ready.size:
        wake_by_interrupt(w, mp.thread, w.cores[w.net.core])
    else:
        wake_by_timer(w, mp.thread)


def _dispatch(w: World, slot: int) -> None:
    """Any event but that of a running thread."""
    if slot == ARRIVAL_SLOT:
        arrival_event(w)
    elif slot >= FIRST_THREAD_SLOT:
        _wake_sleeper(w, w.ms[slot - FIRST_THREAD_SLOT])
    elif slot >= FIRST_CORE_SLOT:
        core_event(w, w.cores[slot - FIRST_CORE_SLOT])
    elif slot == TICK_SLOT:
        tick_event(w)
    elif slot == QUOTA_SLOT:
        quota_event(w)
    elif slot == END_SLOT:
        stuck = stuck_ending(w)
        end_run(w, stuck if stuck else Ending.TIME_UP, w.ms[0])
    else:
        injection_event(w)


def _run_thread(w: World, mp: M, slot: int, when: int) -> None:
    """A thread acts, pays for that, and acts again, until it sleeps or something else is due."""
    w.acting_core, w.control.runway = mp.thread.core, 0
    while True:
        begin_event(w, when)
        _take_turn(w, mp)
        _end_event(w)
        when = w.now + max(w.owed, 1)
        if when < w.control.runway:
            w.agenda[0].when = when
        elif _pay(w, mp.thread, slot):
            when = w.agenda[0].when
        else:
            return


def _pay(w: World, thread: Thread, slot: int) -> bool:
    """Move the thread's event on by what it owes, and return whether that is still the next."""
    if rarely(thread.state != ThreadState.ON_CORE):
        return False
    when = paid_off_at(w, thread)
    if rarely(w.lock_sleep):
        sleep_on_locks(w, thread)
        when += w.lock_sleep
    if not postpone(w, slot, when) or rarely(when >= w.control.horizon):
        return False
    if usually(thread.slowdown == FULL_SPEED):
        w.control.runway = min(w.agenda[1].when, w.control.horizon)
    w.instant_events = 1
    return True


def _take_turn(w: World, mp: M) -> None:
    if mp.task == Task.RUN:
        gp = w.gs[mp.curg]
        run_g(w, mp, gp)
        # An exit leaves nothing to look at, so the search for the next G shares its event.
        if gp.status != GStatus.DEAD or mp.task != Task.SCHEDULE:
            return
    elif rarely(mp.task != Task.SCHEDULE and mp.task != Task.WAKE and mp.task != Task.LOCKED_WAKE):
        _do_other_task(w, mp)
        return
    schedule(w, mp)


def _do_other_task(w: World, mp: M) -> None:
    task = mp.task
    if task == Task.GRAB_RUNNEXT:
        grab_runnext(w, mp)
    elif task == Task.GIVE_UP:
        give_up(w, mp)
    elif task == Task.POLL_RETURN:
        poll_return(w, mp)
    elif task == Task.SYSCALL_RETURN:
        exitsyscall(w, mp)
    elif task == Task.SYSMON or task == Task.SYSMON_WAKE:
        sysmon(w, mp)
    elif task == Task.POLL_FOR_ALL:
        poll_for_all(w, mp)
    elif task == Task.NEIGHBOUR:
        run_neighbour(w, mp)
    else:
        raise AssertionError("a task has no handler")
