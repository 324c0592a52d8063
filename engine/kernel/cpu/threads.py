"""What Go's runtime asks of Linux: threads that start, sleep and wake."""

from gmp_tui.kernel.base.agenda import alarm_time, cancel, post, thread_slot
from gmp_tui.kernel.base.entities import M, Thread
from gmp_tui.kernel.base.hardware import ANY_NODE, OUR_PROCESS, Core
from gmp_tui.kernel.base.rng import cheaprand
from gmp_tui.kernel.base.state import NEVER, World, extend
from gmp_tui.kernel.cpu.cores import (
    DEEP_IDLE,
    set_work_ahead,
    take_interrupt,
    take_off_core,
    work_ahead,
)
from gmp_tui.kernel.cpu.eevdf import NICE_0_WEIGHT, TICK, is_eligible, renew_slice, requeue_delayed
from gmp_tui.kernel.cpu.groups import add_load, queue_of
from gmp_tui.kernel.cpu.migration import activate, contend, move_waiting, set_core
from gmp_tui.kernel.cpu.placement import idlest_core, record_wakee, select_core, wake_wide
from gmp_tui.kernel.cpu.quota import is_out_of_runtime
from gmp_tui.kernel.cpu.runqueue import (
    catch_up,
    dequeue_thread,
    finish_sleep,
    join_waiting,
    last_tick,
    leave_waiting,
    resched,
    update_curr,
)
from gmp_tui.kernel.cpu.switch import fill
from gmp_tui.kernel.cpu.throttle import throttle
from gmp_tui.kernel.cpu.topology import may_run_on
from gmp_tui.model.branch_hints import rarely
from gmp_tui.model.codes import ThreadState
from gmp_tui.model.event_kinds import CoreWait, Move


def new_thread(w: World) -> M:
    """A sleeping thread of our process, in a row that an M can use."""
    if w.sched.mfree:
        mp = w.ms[w.sched.mfree]
        w.sched.mfree = mp.next_idle
        _end_delay(w, mp.thread)
    else:
        mp = w.ms[extend(w, w.ms)]
        mp.id = w.ms.used - 1
        mp.thread.entity = extend(w, w.entities)
        extend(w, w.slots)
        extend(w, w.agenda)
    mp.number = -1
    thread, entity = mp.thread, w.entities[mp.thread.entity]
    thread.id = entity.owner = mp.id
    thread.process = OUR_PROCESS
    thread.node = ANY_NODE
    thread.has_run = False
    thread.wakee_flips = 0
    entity.id, entity.weight, entity.lag = thread.entity, NICE_0_WEIGHT, 0.0
    return mp


def _end_delay(w: World, thread: Thread) -> None:
    if w.entities[thread.entity].delayed:
        catch_up(w, w.cores[thread.core])
        finish_sleep(w, w.cores[thread.core], thread)


def block(w: World, thread: Thread) -> None:
    """The acting thread sleeps until it is woken.

    If it has had more than its share, it stays in the queue until the others have caught up.
    """
    core, queue, entity = w.cores[thread.core], queue_of(w, thread), w.entities[thread.entity]
    update_curr(w, core, w.now + w.owed)
    take_off_core(w, core, w.owed)
    w.owed = thread.remaining = queue.current = 0
    thread.state = ThreadState.ASLEEP
    if entity.on_queue and not is_eligible(w, queue, entity):
        entity.delayed = True
        join_waiting(w, core, thread)
    else:
        dequeue_thread(w, core, thread)
        if rarely(w.hardware.shared) and queue.count:  # set_next_buddy: a container goes on
            w.entities[queue.entity].protected = w.processes[thread.process].shares != 0
    if rarely(w.hardware.limited) and is_out_of_runtime(w, queue):
        throttle(w, queue)
    fill(w, core)


def arm_timer(w: World, when: int) -> None:
    """A core's timer is set for its next tick already, so only an earlier time costs anything."""
    if when < last_tick(w, w.now) + TICK:
        w.owed += w.costs.timer_arm


def sleep(w: World, thread: Thread, ns: int) -> None:
    """The acting thread sleeps for `ns`, after the work that it owes."""
    when = w.now + w.owed + ns
    arm_timer(w, when)
    block(w, thread)
    interrupt_at(w, thread, when)


def usleep(w: World, thread: Thread, ns: int) -> None:
    """A sleep that Linux may stretch, to serve several timers with one interrupt."""
    # Without jitter, sysmon could fall into step with a loop and always look between two Gs.
    jitter = cheaprand(w) % (w.costs.timer_wake // 16 + 1)
    sleep(w, thread, ns + w.hardware.timer_slack + jitter)


def interrupt_at(w: World, thread: Thread, when: int) -> None:
    """End a thread's sleep by an interrupt at `when`, unless something ends it sooner."""
    if thread.state == ThreadState.ASLEEP and when < NEVER:
        slot = thread_slot(thread.id)
        post(w, slot, min(alarm_time(w, slot), max(when, w.now) + w.costs.timer_wake))


def futex_wake(w: World, thread: Thread) -> None:
    """The acting thread wakes another, and pays for asking."""
    if thread.state == ThreadState.ASLEEP:
        core = w.cores[w.acting_core]
        waker = w.ms[core.current].thread
        w.owed += w.costs.thread_signal
        if waker.id and not w.entities[thread.entity].delayed:
            record_wakee(w, waker, thread)
        wake(w, thread, w.cores[thread.core] if wake_wide(w, waker, thread) else core)
        if _signal_its_core(w, thread, core):
            w.owed += w.costs.core_signal


def _signal_its_core(w: World, thread: Thread, sender: Core) -> bool:
    """Whether waking a thread took a signal to another core. It starts once that is through.

    None is sent for a thread that only joins a busy core's queue.
    """
    if thread.core == sender.id:
        return False
    if thread.state == ThreadState.ON_CORE:
        set_work_ahead(w, thread, work_ahead(w, thread) + w.costs.core_signal)
        return True
    preempts = w.cores[thread.core].must_reschedule
    if preempts:
        thread.remaining += w.costs.core_signal
    return preempts


def start_thread(w: World, thread: Thread) -> None:
    """The acting thread clones a new one, which can run once that is paid for."""
    w.owed += w.costs.thread_create
    thread.core = thread.recent_core = w.acting_core
    post(w, thread_slot(thread.id), w.now + w.owed)


def wake(w: World, thread: Thread, waking_core: Core) -> None:
    """try_to_wake_up. A delayed thread never left its queue, so no core is chosen for it."""
    cancel(w, thread_slot(thread.id))
    entity, core = w.entities[thread.entity], w.cores[thread.core]
    if entity.delayed:
        catch_up(w, core)
        leave_waiting(w, core, thread)
        requeue_delayed(w, queue_of(w, thread), entity)
        contend(w, core, thread, CoreWait.NEVER_LEFT)
        return
    target = w.cores[select_core(w, thread, waking_core)]
    renew_slice(w, entity)
    if rarely(not thread.has_run):
        thread.core = target.id
        count_as_busy(w, thread)
        entity.deadline /= 2
    is_drawn = target.id == waking_core.id or target.node == waking_core.node != core.node
    reason = Move.TO_WAKER if is_drawn else Move.WOKE
    set_core(w, thread, target, reason if may_run_on(w, thread, core) else Move.AFFINITY)
    activate(w, target, thread)


def count_as_busy(w: World, thread: Thread) -> None:
    """Until it shows otherwise, a new thread is taken to be one that never sleeps."""
    entity = w.entities[thread.entity]
    entity.load.value, entity.load.updated = float(entity.weight), w.now
    add_load(w, queue_of(w, thread), entity.load.value)


def wake_by_interrupt(w: World, thread: Thread, core: Core) -> None:
    """Linux counts part of a core's way out of idle as CPU time of the thread that woke.

    That part is taken to be leaving a deep sleep, and setting the timer for the tick again.
    """
    deep = w.costs.deep_wake if w.now - core.idle_since >= DEEP_IDLE else 0
    wake(w, thread, core)
    _signal_its_core(w, thread, core)
    if thread.state == ThreadState.ON_CORE and thread.process == OUR_PROCESS:
        core = w.cores[thread.core]
        awake_at = min(thread.since, w.now + w.costs.timer_arm + deep)
        # The core's last thread may still be on its way out, and has paid for that time.
        ns = max(0, awake_at - max(w.now, core.billed_until))
        core.billed_until = max(core.billed_until, awake_at)
        w.processes[OUR_PROCESS].cpu_ns += ns
        core.charged -= ns


def wake_by_timer(w: World, thread: Thread) -> None:
    take_interrupt(w, w.cores[thread.core], w.now)
    wake_by_interrupt(w, thread, w.cores[thread.core])


def cut_short(w: World, thread: Thread, ns: int) -> int:
    """Let a busy thread act after `ns` more work at most. Return the work that it skips."""
    on_core = thread.state == ThreadState.ON_CORE
    skipped = (work_ahead(w, thread) if on_core else thread.remaining) - ns
    if skipped <= 0:
        return 0
    if on_core:
        set_work_ahead(w, thread, ns)
    else:
        thread.remaining = ns
    return skipped


def pin(w: World, thread: Thread, node: int) -> None:
    thread.node = node
    core = w.cores[thread.core]
    if node == ANY_NODE or may_run_on(w, thread, core):
        return
    if thread.state == ThreadState.ASLEEP:
        _end_delay(w, thread)
    elif thread.state == ThreadState.ON_CORE:
        resched(w, core)
    else:
        move_waiting(w, thread, w.cores[idlest_core(w, thread)], Move.AFFINITY)
