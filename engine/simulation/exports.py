"""A run in other tools' formats. Each is text that is produced as the run goes."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from gmp_tui.analysis.changes import Rows
from gmp_tui.analysis.rules.base import WAIT_REASONS
from gmp_tui.formats import runtime_text as text
from gmp_tui.formats.events import event_table
from gmp_tui.formats.perfetto import perfetto_trace
from gmp_tui.kernel.base.entities import G
from gmp_tui.kernel.base.state import NEVER, World
from gmp_tui.kernel.gmp.procs import in_syscall
from gmp_tui.model.codes import GStatus, Rule, Task, ThreadState, Wait
from gmp_tui.model.opcodes import Func, Op
from gmp_tui.model.program import Program
from gmp_tui.model.scenario import Scenario
from gmp_tui.model.settings import MS
from gmp_tui.scenario.errors import ScenarioError, printable
from gmp_tui.scenario.units import exact_duration
from gmp_tui.simulation.drains import rebatched
from gmp_tui.simulation.listings import column
from gmp_tui.simulation.runner import STEPS_PER_DRAIN
from gmp_tui.simulation.simulation import Notice, Simulation

_SPARE_BIRTHS = 8192
_ON_A_NOTE = (Task.WAKE, Task.LOCKED_WAKE, Task.TEMPLATE)


class _Pass(Simulation):
    """Goes forward once, and keeps nothing."""

    def log(self, on_compile: Notice, before_ns: int = NEVER) -> Iterator[tuple[Program, Rows]]:
        """Go through every event before a time, handing over every row on the way."""
        moves = itertools.chain([None], self.batches(on_compile, before_ns, STEPS_PER_DRAIN))
        for rows in rebatched(self._runner.drain() for _ in moves):
            yield self.program, rows

    def ended_before(self, ns: int) -> bool:
        return self.finished and self.now_ns < ns


def schedtrace(
    scenario: Scenario, every_ns: float = 10 * MS, detail: bool = False, on_compile: Notice = None
) -> Iterator[str]:
    if every_ns < 1:
        raise ScenarioError(f"every_ns is {every_ns}; the time between lines must be 1 ns or more")
    run, go = _Pass(scenario), scenario.runtime.go
    w = run.world
    for ns in itertools.count(0, round(every_ns)):
        for _ in run.batches(on_compile, ns + 1, logged=False):
            pass
        if run.ended_before(ns):
            return
        if detail:
            gs = _g_states(w, range(1, w.gs.used))
            yield from text.scheddetail(go, _sched_state(w, ns), _m_states(w), gs)
        else:
            yield text.schedtrace(go, _sched_state(w, ns))


def _m_number(w: World, m_id: int) -> int | None:
    return w.ms[m_id].number if m_id else None


def _sched_state(w: World, ns: int) -> text.SchedState:
    sched = w.sched
    ps = [
        text.PState(
            *(pp.status, pp.schedtick, pp.syscalltick, _m_number(w, pp.m), in_syscall(w, pp)),
            *(pp.runq_size, pp.gfree_count, pp.timer_count),
        )
        for pp in map(w.ps.__getitem__, range(1, sched.gomaxprocs + 1))
    ]
    return text.SchedState(
        time_ns=ns,
        idle_ps=sched.npidle,
        threads=sched.mcount,
        spinning=sched.nmspinning,
        needspinning=sched.needspinning,
        idle_threads=sched.nmidle,
        locked_idle_threads=sched.nmidlelocked,
        runqueue=sched.runq.size,
        gcwaiting=sched.gcwaiting,
        stopwait=sched.stopwait,
        ps=ps,
    )


def _m_states(w: World) -> Iterator[text.MState]:
    """Newest first."""
    ms = (w.ms[row] for row in range(1, w.ms.used))
    ours = (mp for mp in ms if mp.number >= 0 and mp.task != Task.EXITED)
    for mp in sorted(ours, key=lambda mp: -mp.number):
        yield text.MState(
            id=mp.number,
            p=w.ps[mp.p].number if mp.p else None,
            in_syscall=w.gs[mp.curg].status == GStatus.SYSCALL,
            curg=w.gs[mp.curg].goid or None,
            spinning=mp.spinning,
            blocked=mp.task in _ON_A_NOTE and mp.thread.state == ThreadState.ASLEEP,
            lockedg=w.gs[mp.lockedg].goid or None,
        )


def _g_states(w: World, rows: range | list[int]) -> Iterator[text.GState]:
    threads = {w.ms[row].curg: w.ms[row].number for row in range(1, w.ms.used)}
    for gp in map(w.gs.__getitem__, rows):
        has_parked = gp.status != GStatus.DEAD and gp.pc != w.functions[gp.func].entry
        reason = WAIT_REASONS[Wait(gp.wait_reason)] if has_parked or _waits(gp) else ""
        if _waits(gp) and gp.wait_reason == Wait.SELECT and not (gp.waiting or gp.timer_p):
            reason = "select (no cases)"
        yield text.GState(gp.goid, gp.status, reason, threads.get(gp.id), _m_number(w, gp.lockedm))


def _waits(gp: G) -> bool:
    return gp.status == GStatus.WAITING


def goroutines(
    scenario: Scenario, at_ns: int | None = None, on_compile: Notice = None
) -> Iterator[str]:
    """At a time, or else at the end."""
    run = _Pass(scenario)
    births = _births(run, run.log(on_compile, NEVER if at_ns is None else at_ns + 1))
    if at_ns is not None and run.ended_before(at_ns):
        raise ScenarioError(
            f"--at: the run ends at {exact_duration(run.now_ns)}; name an earlier time"
        )
    stacks = _stacks(run.world, run.program, births, run.now_ns if at_ns is None else at_ns)
    file = printable(scenario.path or scenario.name)
    yield from text.goroutine_dump(scenario.runtime.go, file, stacks)


def _births(run: Simulation, log: Iterator[tuple[Program, Rows]]) -> dict[int, int]:
    """By goid, the line of the `go` statement. Those of the dead are dropped on the way."""
    known: list[Any] = []
    size = 0
    for _, rows in log:
        born = rows.take(np.flatnonzero(rows["rule"] == Rule.GO))
        known.append(np.stack([born["goid"], born["line"]], axis=1))
        size += len(born) + 1
        if size > 2 * run.world.gs.used + _SPARE_BIRTHS:
            pairs = np.concatenate(known)
            known = [pairs[np.isin(pairs[:, 0], column(run.world.gs, "goid"))]]
            size = len(known[0])
    return {goid: line for pairs in known for goid, line in pairs.tolist()}


def _stacks(w: World, program: Program, births: dict[int, int], ns: int) -> Iterator[text.Stack]:
    starters = {
        (op.line, op.subject): name
        for name, body in program.bodies()
        for op in body
        if op.code == Op.GO
    }
    alive = (column(w.gs, "status") != GStatus.DEAD) & (column(w.gs, "func") >= Func.ACCEPT)
    rows = np.flatnonzero(alive).tolist()
    for gp, state in zip(map(w.gs.__getitem__, rows), _g_states(w, rows), strict=True):
        is_new = gp.pc == program.entries[gp.func] and gp.func != Func.ACCEPT
        at = text.Frame(program.functions[gp.func], w.code[gp.pc].line if is_new else gp.line)
        line = births.get(gp.goid, 0)
        parent = "main" if gp.func == Func.ACCEPT else starters.get((line, gp.func), "accept")
        created_by = text.Frame(parent, line) if gp.parent_goid else None
        yield text.Stack(state, ns - gp.since, at, created_by, gp.parent_goid)


def perfetto(scenario: Scenario, on_compile: Notice = None) -> Iterator[str]:
    return perfetto_trace(_Pass(scenario).log(on_compile))


def events_csv(scenario: Scenario, on_compile: Notice = None) -> Iterator[str]:
    return event_table(_Pass(scenario).log(on_compile))
