"""One person's work on one scenario: moving through it, breaking, injecting and saving."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gmp_tui.analysis.rules.base import count
from gmp_tui.model.details import GoroutineRow
from gmp_tui.model.frame import Frame
from gmp_tui.model.scenario import Scenario
from gmp_tui.model.timeline import Window
from gmp_tui.scenario.errors import BadValue, ScenarioError, quote
from gmp_tui.scenario.save import dumps, save
from gmp_tui.simulation import listings
from gmp_tui.simulation.breakpoints import Breakpoint, parse_breakpoint
from gmp_tui.simulation.simulation import Simulation
from gmp_tui.tui.draw.bars import Notice
from gmp_tui.tui.state import scales
from gmp_tui.tui.state.run import Run

PLAYING = "playing"
SLICE_S = 0.012  # engine time between two frames
_LONGEST_WAIT_S = 0.5  # play skips the rest of a longer gap between two steps
_OPENING_STEPS, _OPENING_S = 200, 15  # the first speed shows about this many in this long
_LEAD_IN_EVENTS = 8  # how many of its own events an injected G may need to reach its statement


@dataclass(frozen=True)
class Motion:
    """A journey made a slice at a time, so that the screen and the keys stay alive."""

    name: str
    slices: Iterator[None]


class Session:
    def __init__(
        self,
        scenario: Scenario,
        read: Callable[[str], Scenario],
        now_s: Callable[[], float] = time.monotonic,
        interrupted: Callable[[], bool] = lambda: False,
    ) -> None:
        """`read` loads a path with the command line's settings; `interrupted`: a key is waiting."""
        self._read, self._now_s, self._interrupted = read, now_s, interrupted
        self.run = Run(scenario)
        self._replaced: Run | None = None  # kept for undo, if opening a file dropped injections
        self._motion: Motion | None = None
        self.speed_ns: int | None = _opening_speed(scenario)
        self.breakpoints: tuple[Breakpoint, ...] = ()
        self.notice: Notice | None = None

    @property
    def simulation(self) -> Simulation:
        return self.run.simulation

    @property
    def scenario(self) -> Scenario:
        return self.simulation.scenario

    @property
    def frame(self) -> Frame:
        return self.run.frame

    @property
    def motion_name(self) -> str:
        return self._motion.name if self._motion else ""

    @property
    def is_travelling(self) -> bool:
        """In motion towards a goal, as fast as the engine goes."""
        return self.motion_name not in ("", PLAYING)

    def goroutine(self, goid: int | None) -> GoroutineRow | None:
        return None if goid is None else listings.goroutine(self.simulation, goid)

    def say(self, text: str) -> None:
        self.notice = Notice(text)

    def complain(self, text: str) -> None:
        self.notice = Notice(text, is_error=True)

    # Motion

    def pause(self) -> None:
        self._motion = None

    def carry_on(self) -> None:
        motion, self._motion = self._motion, None  # an error leaves it paused
        if motion and next(motion.slices, motion) is None:
            self._motion = motion

    def _begin(self, name: str, slices: Iterator[None]) -> None:
        self._motion = Motion(name, slices)
        self.carry_on()

    def _slice_over(self) -> Callable[[], bool]:
        deadline = time.monotonic() + SLICE_S
        return lambda: self._interrupted() or time.monotonic() >= deadline

    def toggle_play(self) -> None:
        if self._motion:
            self.pause()
        elif self.simulation.finished:
            self.say("The run is over. Home goes back to its start.")
        else:
            self._begin(PLAYING, self._play())

    def _play(self) -> Iterator[None]:
        simulation = self.simulation
        clock_ns, then_s = float(simulation.now_ns), self._now_s()
        while not simulation.finished:
            yield
            elapsed_s, then_s = self._now_s() - then_s, self._now_s()
            until_ns = None
            if self.speed_ns is not None:
                # The last step may be ahead of the clock, which then has to catch up.
                earliest_ns = simulation.now_ns - self.speed_ns * _LONGEST_WAIT_S
                clock_ns = max(earliest_ns, min(clock_ns, simulation.now_ns))
                clock_ns += elapsed_s * self.speed_ns
                if (until_ns := int(clock_ns)) <= simulation.now_ns:
                    continue
            if hit := simulation.play(until_ns, SLICE_S, self.breakpoints).hit:
                self._report(hit)
                return

    def go_to_step(self, step: int) -> None:
        step = max(0, step)
        seek, simulation = self.simulation.seek, self.simulation
        self._begin("seeking", self._seek(seek, step, lambda: simulation.position >= step))

    def go_to_time(self, time_ns: int) -> None:
        seek, simulation = self.simulation.seek_time, self.simulation
        self._begin("seeking", self._seek(seek, time_ns, lambda: simulation.now_ns >= time_ns))

    def go_to_end(self) -> None:
        simulation = self.simulation
        if simulation.position < simulation.horizon:
            self.go_to_step(simulation.horizon)
        else:
            self.go_to_step(1 << 62)

    def _seek(
        self, seek: Callable[..., object], target: int, arrived: Callable[[], bool]
    ) -> Iterator[None]:
        while True:
            seek(target, cancelled=self._slice_over())
            if arrived() or self.simulation.finished:
                return
            yield

    def search(self, wanted: Sequence[Breakpoint], direction: int) -> None:
        """Go to the next or previous step that matches, or else to that end of the run."""
        if direction > 0:
            self._begin("searching", self._search_forwards(wanted))
        else:
            self._begin("searching", self._search_backwards(wanted))

    def _search_forwards(self, wanted: Sequence[Breakpoint]) -> Iterator[None]:
        while not (hit := self.simulation.search(wanted, cancelled=self._slice_over())):
            if self.simulation.finished:
                self.say("Reached the end of the run" + (" with no match." if wanted else "."))
                return
            yield
        self._report(hit)

    def _search_backwards(self, wanted: Sequence[Breakpoint]) -> Iterator[None]:
        # It cannot be resumed, so it gets one short try, then a frame to say that it is busy.
        for cancelled in (self._slice_over(), self._interrupted):
            if hit := self.simulation.search(wanted, backwards=True, cancelled=cancelled):
                self._report(hit)
                return
            if not cancelled() or self.simulation.position == 0:
                self.say("Reached the start of the run" + (" with no match." if wanted else "."))
                return
            yield

    def _report(self, hit: Breakpoint) -> None:
        if hit in self.breakpoints:
            self.say(f"Stopped at the breakpoint {quote(hit.text)}.")

    def survey(self, window: Window, log_is_enough: bool) -> bool:
        if self._motion:
            return False
        until_ns = self.simulation.horizon_ns
        if log_is_enough:
            until_ns = self.run.recording().logged_from_ns - 1
        return self.run.survey(window, until_ns, self._interrupted)

    # Breakpoints

    @property
    def break_lines(self) -> set[int]:
        return {point.line for point in self.breakpoints if point.line}

    def parse_breakpoints(self, text: str) -> tuple[Breakpoint, ...]:
        terms = filter(None, map(str.strip, text.split(",")))
        return tuple(parse_breakpoint(term, self.scenario) for term in terms)

    def add_breakpoints(self, points: Sequence[Breakpoint]) -> None:
        self.breakpoints = tuple(dict.fromkeys([*self.breakpoints, *points]))
        self.say("Breakpoint set. C continues to it, R runs backwards to it, and play stops at it.")

    def clear_breakpoints(self, points: Sequence[Breakpoint]) -> None:
        for point in points:
            if point not in self.breakpoints:
                raise BadValue(f"no breakpoint {quote(point.text)} is set")
        self.breakpoints = tuple(point for point in self.breakpoints if point not in points)
        self.say(f"Cleared {count(len(points), 'breakpoint')}.")

    # Injection and files

    def inject(
        self,
        statements: str = "",
        p: int | None = None,
        copies: int = 0,
        changes: Mapping[str, object] | None = None,
        until: str = "",
    ) -> None:
        """While paused, go on to the injected goroutine's event of the kind `until`."""
        simulation = self.simulation
        step, dropped = simulation.position, simulation.horizon - simulation.position
        simulation.inject(statements, p, changes, copies)
        self.run.forget_after(step)
        event = next(event for event in reversed(self.frame.events) if event.kind == "inject")
        news = f"This is a new future; the old one's {count(dropped, 'step')} went. " * bool(
            dropped
        )
        self.say(f"Injected: {event.text}. {news}u undoes it.")
        if self.motion_name != PLAYING:
            self.pause()
            if until and event.goid and not copies:
                self._begin("seeking", self._lead_in(event.goid, until))

    def _lead_in(self, goid: int, kind: str) -> Iterator[None]:
        own_events = self.parse_breakpoints(f"G{goid}")
        for _ in range(_LEAD_IN_EVENTS):
            yield from self._search_forwards(own_events)
            if any(event.goid == goid and event.kind == kind for event in self.frame.events):
                return

    def undo(self) -> None:
        self.pause()
        if self.simulation.undo():
            self.run.forget_after(self.simulation.position)
            self.say("Took back the last injection, and went to the step before it.")
        elif self._replaced:
            self.run, self._replaced, self.breakpoints = self._replaced, None, ()
            self.say("Back in the run from before the file was read.")
        else:
            self.say("There is no injection to take back.")

    def save(self, path: str, overwrite: bool) -> None:
        path = path or f"{self.scenario.name}-session.toml"
        injections = self.simulation.injections
        if not overwrite and Path(path).is_file():
            raise BadValue(
                f"{path} exists; `:save! {path}` replaces it, `:save NAME` makes another"
            )
        save(path, dumps(self.scenario, injections), overwrite)
        self.say(f"Saved {path}, with {count(len(injections), 'injection')}.")

    def open(self, path: str) -> None:
        """A mistake in the file changes nothing."""
        scenario = self._read(path)
        run, is_same_file = Run(scenario), scenario.path == self.scenario.path
        if not is_same_file:
            self.speed_ns, self.breakpoints = _opening_speed(scenario), ()
        dropped = len(self.simulation.injections)
        if dropped:
            self._replaced = self.run
        self.run, self._motion = run, None
        self.breakpoints = tuple(self._still_valid(self.breakpoints))
        loss = f" u brings back the old run, with its {count(dropped, 'injection')}."
        self.say(f"Read {Path(scenario.path).name}.{loss * bool(dropped)}")

    def _still_valid(self, points: Sequence[Breakpoint]) -> Iterator[Breakpoint]:
        for point in points:
            try:
                yield from self.parse_breakpoints(point.text)
            except ScenarioError:
                continue  # its line has been edited away


def _opening_speed(scenario: Scenario) -> int:
    opening_ns = Simulation(scenario).step(_OPENING_STEPS).now_ns
    return scales.at_least(scales.SPEEDS, opening_ns / _OPENING_S)
