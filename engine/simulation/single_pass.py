"""A simulation that goes forward once and keeps nothing, for exports and answers of any length."""

import itertools
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from gmp_tui.analysis.recording import Notice
from gmp_tui.exports import runtime_text as text
from gmp_tui.kernel.base.state import NEVER, World
from gmp_tui.model import releases
from gmp_tui.model.codes import GStatus, Wait
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.opcodes import Op
from gmp_tui.model.program import Program
from gmp_tui.model.runtime_routines import Func
from gmp_tui.model.scenario import Scenario
from gmp_tui.model.stream import Rows
from gmp_tui.model.walk import function_of_lines
from gmp_tui.simulation import go_stacks
from gmp_tui.simulation.columns import column, is_program_g
from gmp_tui.simulation.runner import STREAMED_STEPS
from gmp_tui.simulation.samples import backlog_events
from gmp_tui.simulation.sched_lines import scheddetail, schedtrace
from gmp_tui.simulation.simulation import Simulation
from gmp_tui.simulation.waits import is_in_empty_select
from gmp_tui.simulation.world_memory import rows_after_nil
lazy from gmp_tui.analysis.diagnosis import Diagnosis, Why

_SPARE_GO_LINES = 8192
_DUMPED_FRAMES = 100  # as in Go


class SinglePass(Simulation):
    def __init__(self, scenario: Scenario, on_compile: Notice = None) -> None:
        super().__init__(scenario)
        self._on_compile = on_compile
        self.release = scenario.runtime.go

    def log(self, before_ns: int = NEVER, with_details: bool = False) -> Iterator[Rows]:
        """Go through every event before a time, handing over every row on the way."""
        self._runner.stream(with_details)
        moves = itertools.chain([None], self.batches(self._on_compile, before_ns, STREAMED_STEPS))
        return (rows for _ in moves if len(rows := self._runner.take_rows()))

    def diagnose(self, goid: int = 0, on_compile: Notice = None) -> Why:
        """Go to the end, while another core analyses each batch of events."""
        diagnosis = Diagnosis(self, goid)
        with ThreadPoolExecutor(1) as worker:
            analysed = worker.submit(lambda: None)
            for rows in self.log(with_details=True):
                kept = rows.view(np.uint8).copy().view(rows.dtype)  # not a field at a time
                analysed.result()
                diagnosis.totals.compile_if_long(on_compile)
                analysed = worker.submit(diagnosis.take_in, kept)
            analysed.result()
        return diagnosis.finish([backlog_events(self.world)])

    def schedtrace(self, ns: int, detail: bool) -> Iterator[str]:
        """Go on to that time."""
        for _ in self.batches(self._on_compile, ns + 1, logged=False):
            pass
        w, minor = self.world, releases.minor(self.release)
        if detail:
            return scheddetail(w, ns, minor, _g_states(w, range(1, w.gs.used)))
        return schedtrace(w, ns, minor)

    def stacks(self, ns: int | None) -> Iterator[text.Stack]:
        """Go on to that time, or to the end."""
        go_lines = _go_lines(self, self.log(NEVER if ns is None else ns + 1))
        file = self.scenario.program_path
        return _stacks(self.world, self.program, file, go_lines, self.now_ns if ns is None else ns)


def _g_states(w: World, rows: range | list[int]) -> Iterator[text.GState]:
    threads = {mp.curg: mp.number for mp in rows_after_nil(w.ms)}
    for gp in map(w.gs.__getitem__, rows):
        waits = gp.status == GStatus.WAITING
        has_run = gp.status != GStatus.DEAD and gp.pc != w.functions[gp.func].entry
        reason = Wait(gp.wait_reason).reason if has_run or waits else ""
        if is_in_empty_select(gp):
            reason = Wait.FOREVER.reason
        lockedm = w.ms[gp.lockedm].number if gp.lockedm else None
        yield text.GState(gp.goid, gp.status, reason, threads.get(gp.id), lockedm)


def _go_lines(run: Simulation, log: Iterator[Rows]) -> dict[int, int]:
    """By goid, the line of the `go` statement. Those of the dead are dropped on the way."""
    known: list[Any] = []
    size = 0
    for rows in log:
        born = rows.take(np.flatnonzero(rows["rule"] == EventKind.GO))
        known.append(np.stack([born["goid"], born["line"]], axis=1))
        size += len(born) + 1
        if size > 2 * run.world.gs.used + _SPARE_GO_LINES:
            pairs = np.concatenate(known)
            known = [pairs[np.isin(pairs[:, 0], column(run.world.gs, "goid"))]]
            size = len(known[0])
    return {goid: line for pairs in known for goid, line in pairs.tolist()}


def _stacks(
    w: World, program: Program, file: str, go_lines: dict[int, int], ns: int
) -> Iterator[text.Stack]:
    starters = {
        (op.line, op.func): name
        for name, body in program.bodies()
        for op in body
        if op.code == Op.GO
    }
    owners = go_stacks.owners(program.go.source) if program.go else {}
    written = function_of_lines(program.written)
    rows = np.flatnonzero(is_program_g(w)).tolist()
    for gp, state in zip(map(w.gs.__getitem__, rows), _g_states(w, rows), strict=True):
        is_new = gp.pc == program.entries[gp.func] and gp.func != Func.ACCEPT
        site = go_stacks.site_of(
            program, written, gp.func, w.code[gp.pc].line if is_new else gp.line
        )
        at = text.Frame(f"main.{site.within or site.func}", file, site.line)
        line = go_lines.get(gp.goid, 0)
        parent = "main" if gp.func == Func.ACCEPT else starters.get((line, gp.func), "accept")
        starter = owners[line][0] if line in owners else f"main.{parent}"
        created_by = text.Frame(starter, file, line) if gp.parent_goid else None
        calls = go_stacks.activations(w, program.go, gp) if program.go else ()
        frames = [
            text.Frame(call.function.name, file, call.line)
            for call in itertools.islice(calls, _DUMPED_FRAMES)
        ]
        yield text.Stack(state, ns - gp.since, frames or [at], created_by, gp.parent_goid)
