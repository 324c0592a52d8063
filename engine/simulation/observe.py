"""Copies what can be seen of a World into a Frame.

The app draws only frames, never the live tables, so its panels agree with each other while the
kernel runs on. Long queues are cut to a preview, which keeps a frame cheap however many goroutines
there are.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from gmp_tui.analysis.explain import explain
from gmp_tui.kernel.base.entities import G, GQueue, M, P
from gmp_tui.kernel.base.global_ring import global_at
from gmp_tui.kernel.base.hardware import OUR_PROCESS
from gmp_tui.kernel.base.state import LOG_ROWS, NEVER, World
from gmp_tui.kernel.cpu.cores import cpu_time
from gmp_tui.kernel.cpu.groups import queue_of, queue_on
from gmp_tui.kernel.cpu.throttle import unspent_on_cores
from gmp_tui.kernel.gmp.memory_limit import resident
from gmp_tui.kernel.gmp.runq import ring_at
from gmp_tui.kernel.services.pacer import heap_goal
from gmp_tui.model import frame
from gmp_tui.model.codes import GcPhase, PStatus, Shared, Task, ThreadState, Wait
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.frame import QUEUE_PREVIEW, RECENT_EVENTS, Activity
from gmp_tui.model.opcodes import Op
from gmp_tui.model.runtime_routines import Func
from gmp_tui.model.settings import QueueOrder
from gmp_tui.simulation.injections import Context
from gmp_tui.simulation.linux_figures import throttled_time, waited_time
from gmp_tui.simulation.printed import ending_of, on_one_line, output_lines
from gmp_tui.simulation.result import remote_share, what_ifs
from gmp_tui.simulation.world_memory import current_ps, field_of_rows
from gmp_tui.support.errors import printable

PREVIEWED_GS = 1024  # over all local queues, so that a frame of many Ps stays cheap

_IN_SYSCALL = re.escape(bytes([Task.SYSCALL_RETURN]))
_CALLS = {
    Op.SYSCALL: "syscall",
    Op.NET: "syscall",
    Op.TIMERPROC: "syscall",
    Op.RAW_SYSCALL: "rawsyscall",
    Op.CGO: "cgo",
}
_ACTIVITIES = {
    Task.SYSCALL_RETURN: Activity.SYSCALL,
    Task.POLL_RETURN: Activity.POLLING,
    Task.POLL_FOR_ALL: Activity.POLLING,
    Task.SYSMON: Activity.SYSMON,
    Task.SYSMON_WAKE: Activity.SYSMON,
    Task.LOCKED_WAKE: Activity.LOCKED,
    Task.WAKE: Activity.IDLE,
    Task.TEMPLATE: Activity.IDLE,
    Task.EXITED: Activity.IDLE,
}


def events(w: World, context: Context, first: int, last: int) -> tuple[frame.Event, ...]:
    """Those of the rows from `first` up to `last` that the log still holds."""
    rows = range(max(first, w.logged - LOG_ROWS, 0), min(last, w.logged))
    return tuple(_event(w, context, row) for row in rows)


def _event(w: World, context: Context, row: int) -> frame.Event:
    """The log holds only numbers, so a Go program's own words are put in here."""
    record = w.log[row % LOG_ROWS]
    event = explain(record, context.program, context.scenario_at(row), w.release)
    if record.rule == EventKind.WRITE:
        return replace(
            event, text=f"G{record.goid}: {on_one_line(w, record.a, record.b, record.c)}"
        )
    if record.rule == EventKind.END and w.go.loaded:
        return replace(event, text=printable(" ".join(ending_of(w)[1].split())) or event.text)
    return event


def global_queue(w: World) -> Iterator[G]:
    return (w.gs[global_at(w, offset).g] for offset in range(w.sched.runq.size))


def walk(w: World, queue: GQueue) -> Iterator[G]:
    g_id = queue.head
    for _ in range(queue.size):
        gp = w.gs[g_id]
        yield gp
        g_id = gp.schedlink


def local_queue(w: World, pp: P) -> Iterator[G]:
    """Next out first."""
    offsets = range(pp.runq_size)
    lifo = w.policy.local_order == QueueOrder.LIFO
    return (ring_at(w, pp, offset) for offset in (reversed(offsets) if lifo else offsets))


def m_activity(w: World, mp: M) -> Activity:
    if mp.nextp:
        return Activity.WAKING
    if mp.spinning:
        return Activity.SPINNING
    if mp.task != Task.RUN:
        return _ACTIVITIES.get(Task(mp.task), Activity.SCHEDULING)
    is_marking = mp.scanning or w.gs[mp.curg].func == Func.MARK_WORKER
    return Activity.GC if is_marking else Activity.RUNNING


def _unless_never(ns: int) -> int | None:
    return None if ns == NEVER else ns


class Observer:
    """Builds the views of one instant."""

    def __init__(self, w: World, context: Context) -> None:
        self._w, self._context = w, context
        self._m_views: dict[int, frame.MView] = {}

    def everything(self) -> frame.Frame:
        w, program = self._w, self._context.program
        sched = w.sched
        outcome, message = ending_of(w) if w.ending else (None, "")
        holders = self._holders()
        waiting: Counter[str] = Counter()
        for wait in Wait:
            waiting[wait.reason] += sched.waiting[wait]
        return frame.Frame(
            step=w.step,
            time_ns=w.now,
            outcome=outcome,
            message=message,
            gomaxprocs=sched.gomaxprocs,
            world=("stopping" if sched.stopwait else "stopped") if sched.gcwaiting else "running",
            what_ifs=what_ifs(self._context.scenario.policy),
            cores=tuple(map(self._core, range(w.cores.used))),
            ps=tuple(self._p(pp, holders.get(pp.id)) for pp in current_ps(w)),
            global_queue=self._queue(global_queue(w), sched.runq.size),
            threads=self._threads(tuple(holders.values())),
            goroutines=sched.goroutines,
            waiting=tuple((+waiting).most_common()),
            net=self._net(),
            sysmon=self._sysmon(),
            gc=self._gc(),
            contention=self._contention(),
            quota=self._quota(),
            neighbours=tuple(map(self._neighbour, range(1, w.processes.used))),
            loads=tuple(map(self._load, range(1, w.loads.used))),
            remote_share=remote_share(w),
            steals=sched.steals,
            output_lines=w.output.used,
            output=tuple(output_lines(w, program, w.output.used - QUEUE_PREVIEW)),
            events=events(w, self._context, w.logged - RECENT_EVENTS, w.logged),
        )

    def g(self, gp: G) -> frame.GRef:
        return frame.GRef(gp.goid, self._context.program.functions[gp.func])

    def m(self, m_id: int) -> frame.MView:
        if m_id not in self._m_views:
            w = self._w
            mp = w.ms[m_id]
            pp = mp.p or mp.nextp
            self._m_views[m_id] = frame.MView(
                id=mp.number,
                activity=m_activity(w, mp),
                os_state=self._os_state(mp),
                core=mp.thread.core if mp.thread.has_run else None,
                p=pp - 1 if pp else None,
                g=self._g_or_none(mp.curg),
                locked_g=self._g_or_none(mp.lockedg),
                call=_CALLS[Op(mp.call)] if mp.call else "",
                since_ns=mp.call_since if mp.call else 0,
            )
        return self._m_views[m_id]

    def _g_or_none(self, g_id: int) -> frame.GRef | None:
        return self.g(self._w.gs[g_id]) if g_id else None

    def _queue(self, gs: Iterable[G], length: int, shown: int = QUEUE_PREVIEW) -> frame.Queue:
        return frame.Queue(length, tuple(map(self.g, islice(gs, shown))) if length else ())

    def _os_state(self, mp: M) -> str:
        w, thread = self._w, mp.thread
        if thread.state == ThreadState.ON_CORE:
            if queue_of(w, thread).throttled:  # it is taken off in this same instant
                return "throttled"
            return "waking" if thread.since > w.now else "running"
        if thread.state == ThreadState.QUEUED:
            return "throttled" if queue_of(w, thread).throttled else "queued"
        if mp.nextp:
            return "waking"
        return "blocked" if mp.call else "sleeping"

    def _holders(self) -> dict[int, frame.MView]:
        """By P: the M that holds it, or is on its way to it."""
        return {pp.id: self.m(pp.m or pp.nextm) for pp in current_ps(self._w) if pp.m or pp.nextm}

    def _core(self, core_id: int) -> frame.CoreView:
        w = self._w
        core = w.cores[core_id]
        foreign = w.ms[core.current].thread.process != OUR_PROCESS
        return frame.CoreView(
            id=core_id,
            node=core.node,
            physical=core_id // w.hardware.threads_per_core,
            allowed=w.processes[OUR_PROCESS].cpus[core_id],
            m=self.m(core.current) if core.current and not foreign else None,
            neighbour=foreign,
            queued=core.queued,
            throttled=queue_on(w, OUR_PROCESS, core_id).throttled,
        )

    def _p(self, pp: P, holder: frame.MView | None) -> frame.PView:
        w = self._w
        activity = holder.activity if holder else Activity.IDLE
        shown = min(QUEUE_PREVIEW, PREVIEWED_GS // w.sched.gomaxprocs)
        return frame.PView(
            id=pp.number,
            activity=Activity.STOPPED if pp.status == PStatus.GCSTOP else activity,
            m=holder.id if holder else None,
            running=holder.g if holder else None,
            runnext=self._g_or_none(pp.runnext),
            queue=self._queue(local_queue(w, pp), pp.runq_size, shown),
            schedtick=pp.schedtick,
            slice_used_ns=w.now - pp.slice_start,
            timers=pp.timer_count,
            next_timer_ns=_unless_never(pp.next_timer),
        )

    def _threads(self, holders: tuple[frame.MView, ...]) -> frame.Threads:
        w, sched = self._w, self._w.sched
        idle = []
        mp = w.ms[sched.midle]
        for _ in range(min(sched.nmidle, QUEUE_PREVIEW)):
            idle.append(mp.number)
            mp = w.ms[mp.next_idle]
        tasks = field_of_rows(w.ms, "task").tobytes()  # a byte each, and there may be thousands
        in_syscalls = (found.start() for found in re.finditer(_IN_SYSCALL, tasks))
        return frame.Threads(
            total=sched.mcount,
            idle=sched.nmidle,
            spinning=sched.nmspinning,
            in_syscall=sched.nmsyscall,
            idle_ids=tuple(idle),
            syscalls=tuple(map(self.m, islice(in_syscalls, QUEUE_PREVIEW))),
            holders=holders,
        )

    def _net(self) -> frame.NetView:
        w, net = self._w, self._w.net
        return frame.NetView(
            waiting=net.waiters,
            ready=self._queue(walk(w, net.ready), net.ready.size),
            poller=w.ms[net.poller].number if net.poller else None,
            poll_until_ns=_unless_never(net.poll_until) if net.poller else None,
            last_poll_ns=net.lastpoll,
        )

    def _sysmon(self) -> frame.SysmonView:
        w, sysmon = self._w, self._w.sysmon
        number = w.ms[sysmon.m].number if w.policy.sysmon else None
        return frame.SysmonView(
            number, sysmon.delay, sysmon.deep_sleep, sysmon.retakes, sysmon.preempts
        )

    def _contention(self) -> frame.ContentionView:
        stalled = self._w.contention.stalled_ns
        share = sum(stalled[shared] for shared in Shared) / max(cpu_time(self._w), 1)
        mostly = max(Shared, key=lambda shared: stalled[shared])
        return frame.ContentionView(min(share, 1.0), mostly.name.lower().replace("_", " "))

    def _gc(self) -> frame.GcView:
        w, gc = self._w, self._w.gc
        sweeping = gc.phase == GcPhase.OFF and gc.unswept
        return frame.GcView(
            cycles=gc.finished,
            phase="sweeping" if sweeping else GcPhase(gc.phase).name.lower(),
            marked_share=gc.work_done / gc.work_total if gc.blacken else 0.0,
            heap_bytes=gc.pacer.heap_live,
            goal_bytes=_unless_never(heap_goal(w)),
            stack_bytes=gc.pacer.stack_bytes,
            last_pause_ns=w.sched.last_pause or None,
            limiting=gc.limiter.on,
            resident_bytes=resident(w),
            memory_limit=w.limits.memory_limit or None,
        )

    def _quota(self) -> frame.QuotaView | None:
        w, bandwidth = self._w, self._w.processes[OUR_PROCESS].bandwidth
        if not bandwidth.quota:
            return None
        return frame.QuotaView(
            limit=bandwidth.quota / bandwidth.period,
            period_ns=bandwidth.period,
            left_ns=bandwidth.pool + unspent_on_cores(w),
            throttled=w.hardware.throttling.held > 0,
            throttled_periods=bandwidth.nr_throttled,
            throttled_ns=throttled_time(w),
            pool_ns=bandwidth.pool,
            throttled_threads=w.hardware.throttling.held,
        )

    def _neighbour(self, process: int) -> frame.NeighbourView:
        w = self._w
        return frame.NeighbourView(cpu_time(w, process), waited_time(w, process))

    def _load(self, number: int) -> frame.LoadView:
        load = self._w.loads[number]
        func = self._context.program.functions[load.func]
        return frame.LoadView(func, load.accepted, load.dropped, load.backlog)
