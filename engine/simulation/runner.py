"""Moves one World forward in short batches, applying its injections on the way."""

import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from gmp_tui.kernel.base.state import LOG_ROWS, NEVER, Record
from gmp_tui.kernel.step.loop import advance
from gmp_tui.kernel.step.watch import condition_holds
from gmp_tui.model.codes import Halt, Rule
from gmp_tui.model.scenario import Injection, Scenario
from gmp_tui.native.kernel import compiled
from gmp_tui.scenario.compile import compile_scenario
from gmp_tui.simulation.breakpoints import Breakpoint
from gmp_tui.simulation.history import Checkpoint
from gmp_tui.simulation.injections import Context, apply, in_order
from gmp_tui.simulation.setup import build_world

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Either is a few milliseconds, after which Ctrl+C and key presses get their turn.
COMPILED_BATCH = 100_000
INTERPRETED_BATCH = 200


class Runner:
    def __init__(
        self, scenario: Scenario, interpreted: bool = False, audited: bool = False
    ) -> None:
        self.context = Context(scenario, compile_scenario(scenario))
        self.memory = build_world(scenario, self.context.program, audited)
        self.world = self.memory.world
        self.wall_ns = 0
        self._interpreted = interpreted
        self._schedule = in_order(scenario.injections)
        self._watched: Sequence[Breakpoint] = ()

    def plan(self, injections: Iterable[Injection]) -> None:
        self._schedule = in_order(injections)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.world.step, self.world.now, self.memory.snapshot(), self.context)

    def restore(self, checkpoint: Checkpoint) -> None:
        self.memory.restore(checkpoint.snapshot)
        self.context = checkpoint.context

    def watch(self, breakpoints: Sequence[Breakpoint], stop: bool = True) -> None:
        """Look out for these from now on. Without `stop`, only remember the latest hit."""
        control = self.world.control
        self._watched = breakpoints
        control.watch_count = len(breakpoints)
        control.stop_on_hit = stop
        control.hit_step = 0
        for number, wanted in enumerate(breakpoints):
            watch = control.watches[number]
            for rule in Rule:
                watch.rules[rule] = rule in wanted.rules
            watch.goid, watch.line = wanted.goid, wanted.line
            watch.m, watch.p = wanted.m, wanted.p
            watch.gauge, watch.comparison = wanted.gauge, wanted.comparison
            watch.threshold = wanted.threshold
            watch.held = condition_holds(self.world, watch)

    @property
    def hit(self) -> Breakpoint | None:
        control = self.world.control
        return self._watched[control.hit_watch] if control.hit_step else None

    def records(self, first: int) -> "NDArray[Any]":
        import numpy as np

        w = self.world
        ring = np.ctypeslib.as_array(w.log.rows, (LOG_ROWS,)).view("V64")
        rows = np.arange(max(first, w.logged - LOG_ROWS, 0), w.logged)
        return ring.take(rows, mode="wrap").view(np.dtype(Record))

    def close_books(self) -> None:
        self.world.books.closing = True
        (compiled() or advance)(self.world)

    def run_batch(self, last_step: int = NEVER, until: int = NEVER) -> None:
        """Make at least one step, and stop just after one."""
        w, control = self.world, self.world.control
        kernel = None if self._interpreted else compiled()
        started = time.perf_counter_ns()
        control.last_step, control.until = min(last_step, NEVER), min(until, NEVER)
        control.last_event = w.events + (COMPILED_BATCH if kernel else INTERPRETED_BATCH)
        control.halt = Halt.NONE
        while control.halt != Halt.PAUSED:
            coming = self._schedule[len(self.context.applied) : len(self.context.applied) + 1]
            control.injection_time = coming[0].time if coming else NEVER
            control.injection_after = coming[0].after_events if coming else 0
            (kernel or advance)(w)
            if control.needs_room:
                control.needs_room = False
                self.memory.make_room()
            if control.halt == Halt.INJECTION_DUE:
                self.context = apply(self.memory, self.context, coming[0])
        self.wall_ns += time.perf_counter_ns() - started
