"""The runtime as main finds it, and what follows from a change of settings. Never compiled."""

from gmp_tui.kernel.base.agenda import QUOTA_SLOT, post, thread_slot
from gmp_tui.kernel.base.entities import G, M
from gmp_tui.kernel.base.hardware import ANY_NODE
from gmp_tui.kernel.base.lists import push_front
from gmp_tui.kernel.base.log import log_m
from gmp_tui.kernel.base.rng import substream
from gmp_tui.kernel.base.state import NEVER, World
from gmp_tui.kernel.cpu.cores import paid_off_at
from gmp_tui.kernel.cpu.threads import interrupt_at, pin, wake
from gmp_tui.kernel.gmp.goroutines import STACK_MIN, newproc, newproc1
from gmp_tui.kernel.gmp.ms import allocm, mput, new_system_m
from gmp_tui.kernel.gmp.procs import acquirep, pinned_node
from gmp_tui.kernel.gmp.wake import casgstatus, wakep
from gmp_tui.kernel.services.netpoll import is_shared, watch_network
from gmp_tui.kernel.services.pacer import commit, scan_work
from gmp_tui.kernel.services.traffic import arm_arrivals, plan_burst, plan_steady_arrival
from gmp_tui.kernel.services.world import procresize, restart_ps
from gmp_tui.kernel.step.sysmon import MIN_DELAY
from gmp_tui.model.codes import GStatus, PStatus, Rule, Task, Wait
from gmp_tui.model.opcodes import Func, Op

# Start-up has already switched goroutines a few times, which decides where the 61 rule falls.
BOOT_SCHEDTICK = 5
BOOT_IDLE_MS = 2
MAIN_STREAM, RUNTIME_STREAM, FIRST_LOAD_STREAM = -1, -2, -3


def schedinit(w: World, gomaxprocs: int, main: int, live_heap: int) -> None:
    """Leave main about to run on M0 and P0, with the runtime's own goroutines parked."""
    w.rng = substream(w.seed, RUNTIME_STREAM)
    w.net.next_data = NEVER
    w.gc.pacer.starting_stack = STACK_MIN
    m0, p0 = allocm(w, Task.RUN), w.ps[1]
    procresize(w, m0, gomaxprocs)
    p0.status = PStatus.IDLE
    p0.schedtick = BOOT_SCHEDTICK
    acquirep(w, m0, p0)
    restart_ps(w)
    wake(w, m0.thread)

    gp = newproc1(w, p0, main, substream(w.seed, MAIN_STREAM), 0)
    casgstatus(w, gp, GStatus.RUNNABLE, GStatus.RUNNING)
    w.sched.main = m0.curg = gp.id
    w.sysmon.forcegc = _parked(w, Func.FORCE_GC, Wait.FORCE_GC_IDLE).id
    w.gc.sweeper = _parked(w, Func.SWEEPER, Wait.SWEEP_IDLE).id
    _parked(w, Func.SCAVENGER, Wait.SCAVENGE_IDLE)
    if w.release.container_aware:
        w.sysmon.updater = _parked(w, Func.UPDATER, Wait.UPDATER_IDLE).id
    _fill_heap(w, live_heap)
    reconfigure(w)
    for _ in range(min(gomaxprocs, BOOT_IDLE_MS)):
        mput(w, allocm(w, Task.WAKE))

    w.owed = 0
    _start_loads(w, m0)
    post(w, thread_slot(m0.id), paid_off_at(w, m0.thread))
    log_m(w, Rule.START, m0, gomaxprocs)
    for row in range(w.logged):
        w.log[row].step = 0
    w.instant_events = 1


def _parked(w: World, func: int, reason: int) -> G:
    """One of the runtime's goroutines, which has run once and now waits to be needed."""
    gp = newproc1(w, w.ps[1], func, 0, 0)
    gp.wait_reason = reason
    casgstatus(w, gp, GStatus.RUNNABLE, GStatus.WAITING)
    while w.code[gp.pc].code not in (Op.PARK, Op.WORKER_PARK):
        gp.pc += 1
    gp.pc += 1
    return gp


def _fill_heap(w: World, size: int) -> None:
    gc, pacer = w.gc, w.gc.pacer
    gc.last_end = -1
    pacer.last_scan = scan_work(w)
    if not size:
        return
    gc.last_end = 0
    for _ in range(w.sched.gomaxprocs):
        gc.workers += 1
        push_front(gc.worker_pool, _parked(w, Func.MARK_WORKER, Wait.GC_WORKER_IDLE))
    pacer.retained = size
    pacer.heap_live += size
    pacer.heap_marked = pacer.heap_peak = pacer.heap_written = pacer.heap_live
    pacer.last_scan = scan_work(w)


def _start_loads(w: World, m0: M) -> None:
    for number in range(1, w.loads.used):
        load = w.loads[number]
        load.rng = load.seed = substream(w.seed, FIRST_LOAD_STREAM - number)
        acceptor = newproc(w, m0, Func.ACCEPT, 0, 0)
        acceptor.load = number
        load.acceptor = acceptor.id
        plan_steady_arrival(load)
        plan_burst(load, 0)
    arm_arrivals(w)


def reconfigure(w: World) -> None:
    """Bring threads and derived numbers in line with the settings."""
    commit(w)
    for p_id in range(1, w.ps.used):
        w.ps[p_id].global_turn = 0
    if w.hardware.quota.per_period or w.hardware.quota.throttled:
        post(w, QUOTA_SLOT, w.now)
    if w.policy.sysmon:
        if not w.sysmon.m:
            w.sysmon.m = new_system_m(w, Task.SYSMON).id
            w.sysmon.delay = w.policy.sysmon_period or MIN_DELAY
            w.sysmon.off = True
        if w.sysmon.off:
            w.sysmon.off = False
            interrupt_at(w, w.ms[w.sysmon.m].thread, w.now + w.sysmon.delay)
    if not is_shared(w) and not w.net.dedicated:
        w.net.dedicated = new_system_m(w, Task.POLL_FOR_ALL).id
    watch_network(w)
    if is_shared(w) and w.net.waiters and not w.net.poller:
        wakep(w)
    for m_id in range(1, w.ms.used):
        mp = w.ms[m_id]
        pin(w, mp.thread, pinned_node(w, w.ps[mp.p]) if mp.p else ANY_NODE)
