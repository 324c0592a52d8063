"""Ways through a run. Each is made a slice at a time, so that the screen and the keys stay alive.

A journey yields between slices, and returns what there is to say about how it ended.
"""

import math
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gmp_tui.simulation.breakpoints import Breakpoint
from gmp_tui.simulation.simulation import Cancelled, Simulation

if TYPE_CHECKING:
    from gmp_tui.traces.replay.replay import Replay

Journey = Generator[None, None, str]

END = 1 << 62  # a step, or a time, that no run reaches
_PLAY_SLICE_S = 0.008  # engine time between two frames
_SLICE_S = 0.025
_UNSEEN_S = 0.04  # a seek this short is not shown on its way, or a step back would flicker
_LONGEST_WAIT_S = 0.5  # play skips the rest of a longer gap between two steps
_LEAD_IN_EVENTS = 8  # how many of its own events an injected G may need to reach its statement


def slice_of(interrupted: Cancelled, seconds: float = _SLICE_S) -> Cancelled:
    deadline = time.monotonic() + seconds
    return lambda: interrupted() or time.monotonic() >= deadline


class Pace:
    """Turns our time into simulated time."""

    def __init__(self, now_s: Callable[[], float], start_ns: int) -> None:
        self._now_s, self._then_s, self._clock_ns = now_s, now_s(), float(start_ns)

    def due_ns(self, speed_ns: int | None, now_ns: int) -> int | None:
        """How far the run should be by now; None is as far as it can get."""
        then_s, self._then_s = self._then_s, self._now_s()
        if speed_ns is None:
            return None
        # The last step may be ahead of the clock, which then has to catch up.
        self._clock_ns = max(now_ns - speed_ns * _LONGEST_WAIT_S, min(self._clock_ns, now_ns))
        self._clock_ns += (self._then_s - then_s) * speed_ns
        return int(self._clock_ns)


@dataclass(frozen=True)
class Traveller:
    simulation: "Simulation | Replay"
    interrupted: Cancelled  # a key is waiting

    def play(self, until_ns: int | None, breakpoints: Sequence[Breakpoint]) -> Breakpoint | None:
        """One slice of play."""
        simulation, is_over = self.simulation, slice_of(self.interrupted, _PLAY_SLICE_S)
        last_ns = math.inf if until_ns is None else until_ns
        while simulation.now_ns < last_ns and not simulation.finished:
            if simulation.play(until_ns, 0, breakpoints).hit or is_over():
                return simulation.hit
        return None

    def to_step(self, step: int) -> Journey:
        simulation = self.simulation
        is_known = step <= simulation.horizon
        return self._seek(simulation.seek, step, is_known, lambda: simulation.position >= step)

    def to_time(self, ns: int) -> Journey:
        simulation = self.simulation
        is_known = ns <= simulation.horizon_ns
        return self._seek(simulation.seek_time, ns, is_known, lambda: simulation.now_ns >= ns)

    def by_time(self, length_ns: int, direction: int) -> Journey:
        """Always by at least one step."""
        start = self.simulation.position
        yield from self.to_time(max(0, self.simulation.now_ns + direction * length_ns))
        if (self.simulation.position - start) * direction <= 0:
            yield from self.to_step(start + direction)
        return ""

    def _seek(
        self,
        seek: Callable[[int, Cancelled], object],
        goal: int,
        is_known: bool,
        arrived: Cancelled,
    ) -> Journey:
        seek(goal, slice_of(bool, _UNSEEN_S) if is_known else slice_of(self.interrupted))
        while not (arrived() or self.simulation.finished):
            yield
            seek(goal, slice_of(self.interrupted))
        return ""

    def forwards(self, wanted: Sequence[Breakpoint]) -> Journey:
        while not self.simulation.search(wanted, cancelled=slice_of(self.interrupted)):
            if self.simulation.finished:
                return _unmatched("end", wanted)
            yield
        return ""

    def backwards(self, wanted: Sequence[Breakpoint]) -> Journey:
        slices = [slice_of(self.interrupted)]
        for _ in self.simulation.searching_back(wanted, lambda: slices[0]()):
            yield
            slices[0] = slice_of(self.interrupted)
        return "" if self.simulation.hit else _unmatched("start", wanted)

    def to_own_event(self, own: Breakpoint, kind: str) -> Journey:
        """To the event of that kind which a goroutine, just injected, is about to cause."""
        for _ in range(_LEAD_IN_EVENTS):
            yield from self.forwards([own])
            if any(e.goid == own.goid and e.kind == kind for e in self.simulation.frame().events):
                break
        return ""


def _unmatched(side: str, wanted: Sequence[Breakpoint]) -> str:
    return f"Reached the {side} of the run{' with no match' * bool(wanted)}."
