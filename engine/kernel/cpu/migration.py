"""A thread arrives on a core, as it wakes or is moved: it runs, preempts, or waits its turn."""

from gmp_tui.kernel.base.entities import Thread
from gmp_tui.kernel.base.hardware import LOCAL_DISTANCE, Core
from gmp_tui.kernel.base.log import log_m
from gmp_tui.kernel.base.state import NEVER, World
from gmp_tui.kernel.cpu.cores import is_logged, put_on_core
from gmp_tui.kernel.cpu.groups import add_load, queue_of
from gmp_tui.kernel.cpu.pelt import update_average
from gmp_tui.kernel.cpu.quota import account_runtime
from gmp_tui.kernel.cpu.runqueue import (
    arm_slice_end,
    catch_up,
    dequeue_thread,
    enqueue_thread,
    leave_waiting,
    make_wait,
    resched,
    set_next,
    should_preempt,
)
from gmp_tui.kernel.cpu.throttle import hold, throttle
from gmp_tui.kernel.cpu.topology import distance
from gmp_tui.model.branch_hints import rarely
from gmp_tui.model.codes import ThreadState
from gmp_tui.model.event_kinds import CoreWait, EventKind


def set_core(w: World, thread: Thread, core: Core, reason: int) -> None:
    """For a thread that is in no queue. Its load goes with it, and its caches stay behind."""
    old = thread.core
    if old == core.id:
        return
    entity, source = w.entities[thread.entity], queue_of(w, thread)
    thread.core = core.id
    target = queue_of(w, thread)
    update_average(entity.load, w.now, 0)
    add_load(w, source, -entity.load.value)
    add_load(w, target, entity.load.value)
    far = distance(w, old, core.id)
    thread.remaining += w.costs.migration * far // LOCAL_DISTANCE
    thread.last_ran = -NEVER
    if is_logged(thread) and thread.has_run:
        w.hardware.migrations += 1
        log_m(w, EventKind.OS_MIGRATE, w.ms[thread.id], old, far, reason)


def activate(w: World, core: Core, thread: Thread) -> None:
    """Put a thread that is in no queue into that of its core."""
    queue = queue_of(w, thread)
    if rarely(w.hardware.limited) and not (queue.count or queue.throttled):
        if not account_runtime(w, queue, 0):
            throttle(w, queue)
    catch_up(w, core)
    enqueue_thread(w, core, thread)
    contend(w, core, thread, CoreWait.NO_IDLE_CORE)


def contend(w: World, core: Core, thread: Thread, reason: int) -> None:
    """A thread in the core's queue has become ready to run."""
    is_throttled = rarely(w.hardware.limited) and queue_of(w, thread).throttled
    if not core.current and core.nr_running == 1 and not is_throttled:
        set_next(w, core, thread)
        put_on_core(w, core, thread)
        return
    make_wait(w, core, thread)
    if is_throttled:
        hold(w, thread, 1)
        reason = CoreWait.THROTTLED
    elif not core.current or should_preempt(w, core, thread):
        resched(w, core)
        return
    arm_slice_end(w, core)
    if is_logged(thread):
        log_m(w, EventKind.OS_WAIT, w.ms[thread.id], core.queued, reason)


def move_waiting(w: World, thread: Thread, target: Core, reason: int) -> None:
    """Move a thread that is in a queue but not on the core. A delayed one just leaves its queue."""
    core = w.cores[thread.core]
    catch_up(w, core)
    leave_waiting(w, core, thread)
    dequeue_thread(w, core, thread)
    if thread.state == ThreadState.ASLEEP:
        set_core(w, thread, target, reason)
        return
    was_throttled = queue_of(w, thread).throttled
    set_core(w, thread, target, reason)
    activate(w, target, thread)
    if was_throttled:
        hold(w, thread, -1)
