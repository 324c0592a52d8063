"""Simulation: the one interface behind the app, the commands and Python.

It moves in two ways. `run` and `batches` go forward at full speed under the watchdog, and keep no
checkpoints. `seek`, `play` and `search` keep the log and leave checkpoints, so that they can go
back.
"""

import os
import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import Self

from gmp_tui.analysis.breakpoint_syntax import Breakpoint
from gmp_tui.analysis.recording import Cancelled, Notice, whole
from gmp_tui.analysis.sentences.linux import ENDINGS
from gmp_tui.kernel.base.control import MAX_WATCHES
from gmp_tui.kernel.base.state import NEVER
from gmp_tui.model.codes import SIMULATOR_LIMITS, Ending
from gmp_tui.model.frame import Event, Frame
from gmp_tui.model.scenario import Injection, Scenario
from gmp_tui.model.settings import MS, SECOND
from gmp_tui.model.stream import Rows
from gmp_tui.scenario.load import load
from gmp_tui.scenario.reading import MAX_INJECTIONS, injection
from gmp_tui.simulation import futures, samples
from gmp_tui.simulation.checkpointer import Checkpointer
from gmp_tui.simulation.futures import Future, Link
from gmp_tui.simulation.history import Checkpoint, History
from gmp_tui.simulation.observe import Observer, events
from gmp_tui.simulation.progress_notes import ProgressNotes, with_overrides
from gmp_tui.simulation.runner import STREAMED_STEPS, Runner
from gmp_tui.simulation.simulated_state import SimulatedState
from gmp_tui.simulation.watchdog import Watchdog
from gmp_tui.simulation.world_memory import Snapshot
from gmp_tui.support.errors import ScenarioError
lazy from gmp_tui.replay.choice import replay_of
lazy from gmp_tui.replay.replay import Replay
lazy from gmp_tui.traces.trace import Trace

type Source = Scenario | Trace  # what a Recording is made from

INTERPRET_FOR = 2500 * MS  # how long `run` interprets before it waits for the compiler instead
RUN_UP = 1000  # steps before the target of a slow seek at which a checkpoint is left
FAR = 200_000  # steps from a known target, beyond which checkpoints may be sparse


class LimitError(ScenarioError):
    """The run passed one of the simulator's limits, and has stopped there."""


class StallError(LimitError):
    """The watchdog gave the run up, at a step that is the same on every machine."""


class Simulation(SimulatedState):
    """A run that can be stepped, rewound and disturbed. It is always just after a step.

    A step is an event that logs a decision. One thread at a time may use an instance.
    """

    def __init__(self, scenario: Scenario, *, interpreted: bool = False) -> None:
        self.scenario, self.path = scenario, scenario.path
        self.horizon = self.horizon_ns = 0  # the furthest step reached in this future
        self.hit: Breakpoint | None = None  # what stopped the last `play` or `search`
        self._runner = Runner(scenario, interpreted)
        self._history = History(self._runner.checkpoint(self.snapshot()))
        self._last: Link | None = None  # the latest live injection
        self._live: tuple[Injection, ...] = ()
        self._undos: list[Future] = []
        self._redos: list[Future] = []
        self._checkpointer = Checkpointer(self._runner, self._history)
        self._notes: ProgressNotes | None = None

    @staticmethod
    def load(
        path: str | os.PathLike[str] | Trace,
        seed: int | None = None,
        overrides: Mapping[str, object] | None = None,
    ) -> Simulation | Replay:
        """Open a scenario or a trace. `overrides` is `--set`: {"runtime.gomaxprocs": 8}."""
        return recording_of(load(path, seed, overrides))

    @property
    def injections(self) -> tuple[Injection, ...]:
        """The live ones, including any in the recorded future."""
        return self._live

    @property
    def dropped_futures(self) -> list[tuple[Injection, ...]]:
        """The live injections of each future that lost some to a later change, newest first."""
        lasts = [*(future.last for future in self._undos), self._last]
        return [futures.injections_up_to(last) for last in reversed(futures.cut_off(lasts))]

    @property
    def last_injected_step(self) -> int:
        """0 if there is no live injection."""
        return self._last.step if self._last else 0

    @property
    def history_bytes(self) -> int:
        return self._history.size

    @property
    def log_length(self) -> int:
        return self.world.logged

    def run(self, on_compile: Notice = None) -> Self:
        """Go to the end, keeping no history. A long first run compiles the engine, once."""
        for _ in self.batches(on_compile, logged=False):
            pass
        return self

    def batches(
        self,
        on_compile: Notice = None,
        before_ns: int = NEVER,
        steps: int = NEVER,
        logged: bool = True,
    ) -> Iterator[None]:
        """`run`, through every event before a time. It yields at least every `steps`.

        That time may fall between two steps. Without `logged` it is quicker, and whatever reads
        the log afterwards replays the run first.
        """
        end_ns = self.scenario.duration or (before_ns if before_ns < NEVER else 0)
        runner, watchdog = self._runner, Watchdog(self, has_end=bool(end_ns))
        # A cycle would keep the run's memory until Python's collector came by.
        notes = self._notes = self._notes or ProgressNotes(weakref.proxy(self))
        is_there = False
        while not self.finished and not is_there:
            if self.world.events >= watchdog.next_check:
                if found := watchdog.check(runner.is_all_injected):
                    cause, line = found
                    raise StallError(self._placed(cause + with_overrides(self.scenario), line))
            if runner.wall_ns > INTERPRET_FOR:
                runner.compile(on_compile)
            step, event = self.position + steps, watchdog.next_check
            is_there = self._batch(logged, last_step=step, last_event=event, before=before_ns)
            notes.after_batch(end_ns)
            yield

    def seek(self, step: int, cancelled: Cancelled = bool) -> Self:
        step = whole(step)
        checkpoint = self._history.at_or_before(step)
        if step < self.position or checkpoint.step > self.position:
            self.return_to(checkpoint)
        if self.position < step - RUN_UP:
            self._forward(step - RUN_UP, NEVER, cancelled)
            if self.position < step - RUN_UP:
                return self
            self._checkpointer.near_target()
        self._forward(step, NEVER, cancelled)
        return self

    def seek_time(self, ns: float, cancelled: Cancelled = bool) -> Self:
        ns = whole(ns)
        checkpoint = self._history.before_time(ns)
        if ns <= self.now_ns or checkpoint.step > self.position:
            self.return_to(checkpoint)
        self._forward(NEVER, ns, cancelled)
        return self

    def bookmark(self, cancelled: Cancelled = bool) -> Checkpoint | None:
        """A copy of this step, outside the history. It holds until the next injection or undo."""
        memory = self._with_log().memory
        snapshot = memory.blank()
        is_cut_short = any(cancelled() for _ in memory.copy_into(snapshot))
        return None if is_cut_short else self._runner.checkpoint(snapshot)

    def return_to(self, checkpoint: Checkpoint) -> None:
        self._runner.restore(checkpoint)
        self._checkpointer.restart()
        self._notes = None

    def forget_checkpoints(self) -> None:
        """Free their memory. Every step can still be reached, by a replay from the start."""
        self._checkpointer.abandon()
        self._history.forget_after(0)
        self._history.free_spares()

    def play(
        self,
        until_ns: float | None = None,
        budget_s: float = 0.01,
        breakpoints: Sequence[Breakpoint] = (),
        last_step: int = NEVER,
    ) -> Self:
        """Go forward to a time, a breakpoint, a step or the budget's end, whichever is first."""
        deadline = time.perf_counter_ns() + budget_s * SECOND
        until = NEVER if until_ns is None else whole(until_ns)
        self._watch(breakpoints, last_step, until, lambda: time.perf_counter_ns() > deadline)
        return self

    def search(
        self,
        breakpoints: Sequence[Breakpoint],
        backwards: bool = False,
        cancelled: Cancelled = bool,
    ) -> Breakpoint | None:
        """Go to the next or previous step that matches, or else to the end or the start.

        If it is cancelled, a search forwards stays where it got to, and one backwards returns.
        """
        if not backwards:
            self._watch(breakpoints, NEVER, NEVER, cancelled)
            return self.hit
        origin = self.position
        for _ in self.searching_back(breakpoints, cancelled):
            self.hit = None
            self.seek(origin)
            break
        return self.hit

    def searching_back(
        self, breakpoints: Sequence[Breakpoint], cancelled: Cancelled
    ) -> Iterator[None]:
        """`search` backwards, which yields when it is cancelled and can go on from there."""
        last, found, hit = self.position - 1, 0, None
        while last > 0 and not found:
            checkpoint = self._history.at_or_before(last - 1)
            self.return_to(checkpoint)
            while self.position < last:
                if latest := self._watch(breakpoints, last, NEVER, cancelled, stop=False):
                    found, hit = latest, self.hit
                if cancelled():
                    yield
            last = checkpoint.step
        while self.seek(found, cancelled).position < found:
            yield
        self.hit = hit

    def inject(
        self,
        statements: str = "",
        p: int | None = None,
        changes: Mapping[str, object] | None = None,
        copies: int = 0,
    ) -> Self:
        """Do now what an `[[at]]` table would, as the next step. It starts a new future."""
        w = self.world
        if self.finished:
            raise ScenarioError("the run has ended; step back, and inject there")
        if len(self.scenario.injections) + len(self._live) >= MAX_INJECTIONS:
            raise ScenarioError(f"a run holds at most {MAX_INJECTIONS:,} injections; undo some")
        if p is not None and not 0 <= p < w.sched.gomaxprocs:
            raise ScenarioError(f"there is no P{p}; use 0 to {w.sched.gomaxprocs - 1}")
        live = injection(
            self._runner.context.scenario, w.now, w.instant_events, statements, p, changes, copies
        )
        link = Link(self.position + 1, live, futures.link_at(self._last, self.position))
        self._undos.append(self._enter(Future(link, self.position, self.now_ns)))
        return self.step()

    def undo(self) -> bool:
        """Take back the last injection or redo, and restore the future that it replaced.

        If the run is past the step at which the two futures part, it returns there.
        """
        if can_undo := bool(self._undos):
            self._redos.append(self._enter(self._undos[-1]))
            self._undos.pop()
        return can_undo

    def redo(self) -> bool:
        """Restore the future that the last undo left, even after a newer injection."""
        if can_redo := bool(self._redos):
            self._undos.append(self._enter(self._redos[-1]))
            self._redos.pop()
        return can_redo

    def parting_step(self, redo: bool = False) -> int | None:
        """The last step that `undo`, or `redo`, leaves as it is. None if it has nothing to do."""
        stack = self._redos if redo else self._undos
        return futures.last_common_step(self._last, stack[-1].last) if stack else None

    def frame(self) -> Frame:
        return self.observer().everything()

    def snapshot(self) -> Snapshot:
        """A copy of the kernel's whole state, for comparing two runs."""
        return self._with_log().memory.snapshot()

    def observer(self) -> Observer:
        return Observer(self._with_log().world, self._runner.context)

    def events(self, first: int, last: int) -> tuple[Event, ...]:
        """Rows `first` up to `last` of the log, explained. It keeps the latest 32,768."""
        return events(self._with_log().world, self._runner.context, first, last)

    def records(self, first: int = 0) -> Rows:
        """The rows that the log keeps from `first` on, oldest first, as a numpy copy."""
        return self._with_log().records(first)

    def events_so_far(self) -> Iterator[Rows]:
        """By a replay, so that an ordinary run pays nothing for them."""
        runner = Runner(self.scenario)
        runner.plan(self._all_injections())
        runner.stream(with_details=True)
        w = runner.world
        while w.step < self.position and not w.ending:
            yield runner.take_rows()
            runner.run_batch(min(self.position, w.step + STREAMED_STEPS))
        yield runner.take_rows()
        yield samples.backlog_events(w)

    def _all_injections(self) -> tuple[Injection, ...]:
        """The live ones come last, as in a saved file: their order of replay depends on it."""
        return (*self.scenario.injections, *self.injections)

    def _enter(self, future: Future) -> Future:
        """Change to another future, and return the one that was left."""
        left = Future(self._last, self.horizon, self.horizon_ns)
        common = futures.last_common_step(self._last, future.last)
        if self.position > common:
            self.seek(common)
        self._checkpointer.abandon()
        self._history.forget_after(common)
        self._last, self._live = future.last, futures.injections_up_to(future.last)
        self.horizon, self.horizon_ns = future.horizon, future.horizon_ns
        self._runner.plan(self._all_injections())
        return left

    def _watch(
        self,
        breakpoints: Sequence[Breakpoint],
        last_step: int,
        until: int,
        cancelled: Cancelled,
        stop: bool = True,
    ) -> int:
        """Go forward with breakpoints set. Return the step of the latest hit, or 0."""
        if len(breakpoints) > MAX_WATCHES:
            raise ScenarioError(f"at most {MAX_WATCHES} breakpoints can be set; clear some")
        runner = self._runner
        runner.watch(breakpoints, stop)
        try:
            self._forward(last_step, until, lambda: (stop and bool(runner.hit)) or cancelled())
            self.hit = runner.hit
            return self.world.control.hit_step
        finally:
            runner.watch(())

    def _forward(self, last_step: int, until: int, cancelled: Cancelled) -> None:
        def under_way() -> bool:
            return self.position < last_step and self.now_ns < until and not self.finished

        while under_way():
            if not self._checkpointer.finish(cancelled):
                return
            self._batch(last_step=last_step, until=until)
            self._checkpointer.after_batch(not FAR < last_step - self.position < NEVER // 2)
            if under_way() and cancelled():
                return

    def _with_log(self) -> Runner:
        """`run` skips the log for speed. If it has, replay up to this step to fill that in."""
        if self._runner.log_has_gaps:
            step = self.position
            self.return_to(self._history.at_or_before(step))
            self._forward(step, NEVER, bool)
        return self._runner

    def _batch(self, logged: bool = True, **limits: int) -> bool:
        self._checkpointer.abandon()
        try:
            is_there = self._runner.run_batch(logged=logged, **limits)
        except MemoryError:
            alive = f"{self.world.sched.goroutines:,} goroutines"
            self.return_to(self._history.at_or_before(self.position - 1))
            cause = f"this machine's memory ran out at {alive}; start fewer"
            raise LimitError(self._placed(cause)) from None
        if self.position > self.horizon:
            self.horizon, self.horizon_ns = self.position, self.now_ns
            if self.world.ending in SIMULATOR_LIMITS:
                raise LimitError(self._placed(ENDINGS[Ending(self.world.ending)][1]))
        return is_there

    def _placed(self, cause: str, line: int = 0) -> str:
        place = self.scenario.program_path if line else self.scenario.path or self.scenario.name
        return f"{place}:{line}: {cause}" if line else f"{place}: {cause}"


def recording_of(source: Source, is_single_use: bool = False) -> Simulation | Replay:
    """At its start. A trace that `is_single_use` can be diagnosed once, and is then used up."""
    if isinstance(source, Scenario):
        return Simulation(source)
    return replay_of(source, is_single_use)
