"""The interpreter: it runs a goroutine up to and including its next statement.

Control flow takes no time, so it shares the statement's event. A statement adds its cost to
`w.owed`. One that has to wait or to go on in pieces sets the pc back, and runs again.
"""

from gmp_tui.kernel.base.entities import G, M
from gmp_tui.kernel.base.log import end_run, log
from gmp_tui.kernel.base.rng import draw, draw_bits
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.gmp.contention import atomic_write, use_waitgroup
from gmp_tui.kernel.gmp.goroutines import gdestroy, newproc
from gmp_tui.kernel.gmp.locked import lock_os_thread, unlock_os_thread
from gmp_tui.kernel.gmp.ms import mexit
from gmp_tui.kernel.gmp.park import gopark, gosched
from gmp_tui.kernel.gmp.procs import releasep
from gmp_tui.kernel.gmp.wake import handoffp, ready, ready_all
from gmp_tui.kernel.services.allocation import malloc, release, touch
from gmp_tui.kernel.services.chan import chan_op, closechan, selectgo
from gmp_tui.kernel.services.contexts import end_timeout, inherit_context, with_timeout
from gmp_tui.kernel.services.gc import (
    force_cycle,
    gc_due,
    gc_start,
    mark_termination,
    spawn_workers,
    sweep,
    sweep_termination,
    wait_for_cycle,
)
from gmp_tui.kernel.services.mark import assist, drain, park_worker
from gmp_tui.kernel.services.netpoll import net_read
from gmp_tui.kernel.services.scavenger import scavenge, scavenger_sleep
from gmp_tui.kernel.services.stack import use_stack
from gmp_tui.kernel.services.stalls import lingers, stall_if_due
from gmp_tui.kernel.services.stop_the_world import for_each_p, start_the_world, stop_the_world
from gmp_tui.kernel.services.sync import (
    join,
    mutex_lock,
    mutex_unlock,
    read_lock,
    read_unlock,
    semacquire,
    semrelease,
    tell_parent,
)
from gmp_tui.kernel.services.syscall import blocking_syscall, cgocall, quick_syscall, raw_syscall
from gmp_tui.kernel.services.timers import await_tick, start_timer_object, time_sleep, timerproc
from gmp_tui.kernel.services.traffic import accept, end_request
from gmp_tui.kernel.source.burst import run_bursts
from gmp_tui.kernel.source.reclaim import tell_pacer
from gmp_tui.kernel.step.flow import fail, steer
from gmp_tui.model.branch_hints import GO_SOURCE, rarely
from gmp_tui.model.codes import Ending, Task, ThreadState
from gmp_tui.model.event_kinds import EventKind, Failure
from gmp_tui.model.opcodes import NO_HANDLER, Code, Group, Op
from gmp_tui.model.runtime_routines import FIRST_PROGRAM_FUNC

OPS_PER_EVENT = 64  # so that a loop without a statement in it still takes time, and can be stopped


def run_g(w: World, mp: M, gp: G) -> None:
    mp.computing = mp.call = 0
    w.control.acting_goid = gp.goid
    pc = gp.pc
    for _ in range(OPS_PER_EVENT):
        op = w.code[pc]
        if op.group == Group.FLOW:
            pc = gp.pc = steer(w, mp, gp, op)
        elif GO_SOURCE and op.group == Group.SOURCE:
            if run_bursts(w, mp, gp, op):
                return
            pc = gp.pc
        elif rarely(gp.preempt) and _is_safe_point(w, op):
            gosched(w, mp, gp, True)
            return
        elif GO_SOURCE and rarely(w.steering.is_on) and stall_if_due(w, mp, gp, op.line, True):
            return
        else:
            gp.pc = pc + 1
            if op.line:
                gp.line = w.control.acting_line = op.line
            _act(w, mp, gp, op)
            if rarely(not w.owed) and mp.thread.state == ThreadState.ON_CORE:
                _note_timeless(w, op.line, 1)
            return
    if gp.preempt and w.limits.async_preempt and gp.pc >= w.functions[FIRST_PROGRAM_FUNC].entry:
        gosched(w, mp, gp, True)
    w.owed += OPS_PER_EVENT // 2
    _note_timeless(w, w.code[gp.pc].line, OPS_PER_EVENT)


def _note_timeless(w: World, line: int, count: int) -> None:
    w.timeless += count
    w.timeless_line = line


def _is_safe_point(w: World, op: Code) -> bool:
    return w.limits.async_preempt if op.code == Op.SPIN else op.group != Group.RUNTIME


def _act(w: World, mp: M, gp: G, op: Code) -> None:
    code = op.code
    if code == Op.SEND or code == Op.RECV:
        chan_op(w, mp, gp, op)
    elif code == Op.CPU or code == Op.SPIN:
        _compute(w, mp, gp, op)
    elif code == Op.GO:
        _go(w, mp, gp, op)
    elif code == Op.RETURN:
        _goexit(w, mp, gp)
    elif code == Op.YIELD:
        gosched(w, mp, gp, False)
    elif code == Op.JOIN:
        join(w, mp, gp)
    elif code == Op.CLOSE:
        closechan(w, mp, gp, op)
    elif code == Op.SELECT:
        selectgo(w, mp, gp, op, gp.pc)
    elif op.group == Group.WAIT:
        _wait(w, mp, gp, op)
    elif op.group == Group.LOCK:
        _lock(w, mp, gp, op)
    elif op.group == Group.MEMORY:
        _use_memory(w, mp, gp, op)
    elif op.group == Group.RUNTIME:
        _run_runtime_code(w, mp, gp, op)
    else:
        raise AssertionError(NO_HANDLER)


def _compute(w: World, mp: M, gp: G, op: Code) -> None:
    ns = gp.work_left if gp.work_left else draw(w, gp, op)
    log(w, EventKind.COMPUTE, gp, mp, ns, int(op.code == Op.SPIN), int(gp.work_left != 0))
    gp.work_left = 0
    mp.computing = op.code
    w.owed += ns


def _go(w: World, mp: M, gp: G, op: Code) -> None:
    child = newproc(w, mp, op.func, draw_bits(gp), gp.depth + 1)
    child.parent = gp.id
    if rarely(op.inherits):
        inherit_context(w, gp, child)
    use_waitgroup(w, gp)
    gp.children += 1
    if gc_due(w):  # the records of new Gs are heap memory too
        gc_start(w, mp, gp, False)


def _goexit(w: World, mp: M, gp: G) -> None:
    if gp.id == w.sched.main and not (GO_SOURCE and lingers(w, mp, gp)):
        end_run(w, Ending.MAIN_RETURNED, mp)
        return
    if gp.load:
        end_request(w, gp)
    tell_parent(w, mp, gp)
    log(w, EventKind.EXIT, gp, mp)
    gdestroy(w, w.ps[mp.p], gp)
    w.owed += w.costs.exit
    mp.curg = 0
    mp.task = Task.SCHEDULE
    if mp.lockedg:
        gp.lockedm = gp.thread_locks = mp.lockedg = 0
        handoffp(w, releasep(w, mp))
        mexit(w, mp)


def _wait(w: World, mp: M, gp: G, op: Code) -> None:
    code = op.code
    ns = draw(w, gp, op)
    if code == Op.SLEEP:
        time_sleep(w, mp, gp, ns)
    elif code == Op.TICK:
        await_tick(w, mp, gp, op.period)
    elif code == Op.NET:
        net_read(w, mp, gp, ns)
    elif code == Op.NET_READ:
        quick_syscall(w, mp, w.costs.net // 2)
    elif code == Op.ACCEPT:
        accept(w, mp, gp)
        if mp.curg and not mp.call and gc_due(w):
            gc_start(w, mp, gp, False)
    elif code == Op.SYSCALL:
        blocking_syscall(w, mp, gp, code, ns)
    elif code == Op.RAW_SYSCALL:
        raw_syscall(w, mp, gp, ns)
    elif code == Op.CGO:
        cgocall(w, mp, gp, ns)
    elif code == Op.DEADLINE:
        start_timer_object(w, mp, with_timeout(w, mp, gp, ns))
    elif code == Op.DEADLINE_END:
        if not end_timeout(w, mp, gp) and op.target:
            gp.pc = fail(w, mp, gp, op, Failure.LATE)
    else:
        raise AssertionError(NO_HANDLER)


def _lock(w: World, mp: M, gp: G, op: Code) -> None:
    code = op.code
    if code == Op.LOCK:
        mutex_lock(w, mp, gp, w.locks[op.lock], op.lock)
    elif code == Op.UNLOCK:
        mutex_unlock(w, mp, gp, w.locks[op.lock], op.lock)
    elif code == Op.RLOCK:
        read_lock(w, mp, gp, op.lock)
    elif code == Op.RUNLOCK:
        read_unlock(w, mp, gp, op.lock)
    elif code == Op.ATOMIC:
        atomic_write(w, mp, gp, op.variable)
    elif code == Op.LOCK_THREAD:
        lock_os_thread(w, mp, gp)
    elif code == Op.UNLOCK_THREAD:
        unlock_os_thread(w, mp, gp)
    else:
        raise AssertionError(NO_HANDLER)


def _use_memory(w: World, mp: M, gp: G, op: Code) -> None:
    code = op.code
    if code == Op.ALLOC or code == Op.RETAIN:
        malloc(w, mp, gp, op)
    elif code == Op.RELEASE:
        release(w, mp, gp, draw(w, gp, op))
    elif code == Op.TOUCH:
        touch(w, mp, gp, op)
    elif code == Op.STACK or code == Op.STACK_ENTER:
        use_stack(w, mp, gp, draw(w, gp, op), code == Op.STACK_ENTER)
    elif code == Op.GOMAXPROCS:
        _ask_for_procs(w, mp, gp, op)
    elif code == Op.GC_FORCE:
        force_cycle(w, mp, gp)
    elif code == Op.GC_WAIT:
        wait_for_cycle(w, mp, gp)
    elif code == Op.SWEEP:
        sweep(w, mp, gp)
    elif code == Op.SCAVENGE:
        scavenge(w, mp, gp, op)
    elif code == Op.SCAVENGER_SLEEP:
        scavenger_sleep(w, mp, gp)
    else:
        raise AssertionError(NO_HANDLER)


def _ask_for_procs(w: World, mp: M, gp: G, op: Code) -> None:
    """Any call turns Go's own updates off. Only a new number stops the world."""
    procs = draw(w, gp, op)
    if procs:
        w.limits.custom_gomaxprocs = True
    if procs == w.sched.gomaxprocs:
        log(w, EventKind.GOMAXPROCS, gp, mp, procs, procs)
        gp.pc = op.target


def _run_runtime_code(w: World, mp: M, gp: G, op: Code) -> None:
    code = op.code
    if code == Op.WORKER_DRAIN:
        drain(w, mp, gp)
    elif code == Op.ASSIST:
        assist(w, mp, gp)
    elif code == Op.ACQUIRE:
        semacquire(w, mp, gp, w.sched.semaphores[op.sema])
    elif code == Op.SIGNAL:
        semrelease(w, mp, w.sched.semaphores[op.sema])
    elif code == Op.STOP_WORLD:
        stop_the_world(w, mp, gp, op.reason)
    elif code == Op.HOLD_WORLD:
        w.owed += draw(w, gp, op)
    elif code == Op.RESIZE:
        w.owed += w.costs.gc_pause
        procs = draw(w, gp, op)
        if procs or not w.limits.custom_gomaxprocs:
            w.sched.newprocs = procs if procs else w.limits.default_gomaxprocs
    elif code == Op.START_WORLD:
        start_the_world(w, mp, gp)
    elif code == Op.HANDSHAKE:
        for_each_p(w, mp, gp)
    elif code == Op.GC_SPAWN_WORKERS:
        spawn_workers(w, mp, gp)
    elif code == Op.GC_SWEEP_TERMINATION:
        if GO_SOURCE and w.go.loaded:
            tell_pacer(w)
        sweep_termination(w, mp, gp)
    elif code == Op.GC_STARTED:
        ready_all(w, mp, w.gc.start_waiters)
    elif code == Op.GC_MARK_TERMINATION:
        mark_termination(w, mp, gp)
    elif code == Op.WORKER_HELLO:
        ready(w, mp, w.gs[w.gc.worker_starter])
    elif code == Op.WORKER_PARK:
        park_worker(w, mp, gp)
    elif code == Op.PARK:
        gopark(w, mp, gp, op.wait, EventKind.BLOCK_RUNTIME)
    elif code == Op.TIMERPROC:
        timerproc(w, mp, gp)
    elif code == Op.PANIC_SEND:
        end_run(w, Ending.SEND_ON_CLOSED, mp)
    else:
        raise AssertionError(NO_HANDLER)
