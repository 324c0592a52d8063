"""One person's work on one scenario: moving through it, breaking, injecting and saving."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gmp_tui.analysis.rules.base import count
from gmp_tui.model.frame import Frame
from gmp_tui.model.scenario import Scenario
from gmp_tui.scenario.errors import BadValue, ScenarioError, quote
from gmp_tui.scenario.save import dumps, save
from gmp_tui.simulation.breakpoints import Breakpoint
from gmp_tui.simulation.simulation import Simulation
from gmp_tui.traces.recorded import CANNOT_CHANGE, Recorded
from gmp_tui.traces.replay.replay import Replay
from gmp_tui.tui.draw.bars import Notice
from gmp_tui.tui.state import scales
from gmp_tui.tui.state.journeys import END, PLAY_SLICE_S, Journey, Pace, Traveller, slice_of
from gmp_tui.tui.state.lesson import Guide, Narration
from gmp_tui.tui.state.rival import Rival
from gmp_tui.tui.state.run import Run
from gmp_tui.tui.state.trace_run import AnyRun, TraceRun

PLAYING = "playing"
_NOTICE_S = 5  # how long a notice stays during play; while paused it stays until a key
_OPENING_STEPS, _OPENING_S = 200, 15  # the first speed shows about this many in this long


@dataclass(frozen=True)
class Motion:
    name: str
    journey: Journey
    goal_step: int | None


class Session:
    def __init__(
        self,
        scenario: Scenario,
        read: Callable[[str], Scenario],
        now_s: Callable[[], float] = time.monotonic,
        interrupted: Callable[[], bool] = lambda: False,
    ) -> None:
        """`read` loads a path with the command line's settings; `interrupted`: a key is waiting."""
        self._read, self._now_s, self.interrupted = read, now_s, interrupted
        self.run = _run_of(scenario)
        self.guide = Guide(scenario)
        self.rival: Rival | None = None
        self._replaced: tuple[AnyRun, Guide] | None = None  # if opening a file dropped injections
        self._motion: Motion | None = None
        self.speed_ns: int | None = _opening_speed(scenario)
        self.breakpoints: tuple[Breakpoint, ...] = ()
        self.notice: Notice | None = None
        self._noticed_s = 0.0

    @property
    def simulation(self) -> Simulation | Replay:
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

    @property
    def has_work(self) -> bool:
        """Whether another turn is due without waiting for a key or the clock."""
        return self.is_travelling or self._rival_lags

    @property
    def _rival_lags(self) -> bool:
        return bool(self.rival and not self.rival.is_level_with(self.run))

    def changeable(self) -> Run:
        if isinstance(self.run, TraceRun):
            raise BadValue(CANNOT_CHANGE)
        return self.run

    def say(self, text: str, is_error: bool = False) -> None:
        self.notice, self._noticed_s = Notice(text, is_error), self._now_s()

    # Motion

    @property
    def _traveller(self) -> Traveller:
        return Traveller(self.simulation, self.interrupted)

    def pause(self) -> None:
        self._motion = None

    def carry_on(self) -> None:
        if not self._rival_lags:
            self._advance()

    def keep_rival_level(self) -> None:
        rival, self.rival = self.rival, None  # an error ends the comparison
        if rival:
            rival.catch_up(self.run, slice_of(self.interrupted, PLAY_SLICE_S))
        self.rival = rival

    def _begin(self, name: str, journey: Journey, goal_step: int | None = None) -> None:
        self._motion = Motion(name, journey, goal_step)
        self._advance()

    def _advance(self) -> None:
        motion, self._motion = self._motion, None  # an error leaves it paused
        if motion:
            try:
                next(motion.journey)
                self._motion = motion
            except StopIteration as end:
                if end.value:
                    self.say(end.value)

    def toggle_play(self) -> None:
        if self._motion:
            self.pause()
        elif self.simulation.finished:
            self.say("The run is over. Home goes back to its start.")
        else:
            self._begin(PLAYING, self._play())

    def _play(self) -> Journey:
        simulation = self.simulation
        pace = Pace(self._now_s, simulation.now_ns)
        while not simulation.finished:
            yield
            if self._now_s() - self._noticed_s > _NOTICE_S:
                self.notice = None
            start, due_ns = simulation.position, pace.due_ns(self.speed_ns, simulation.now_ns)
            hit = self._traveller.play(due_ns, self.breakpoints)
            if passed := [stop.step for stop in self.stops() if stop.step > start]:
                simulation.seek(passed[0])
                break
            if hit:
                return self._stopped_at(hit)
        return ""

    def step(self, steps: int) -> None:
        """From where a seek that is still under way is going, so that held keys add up."""
        goal = self._motion.goal_step if self._motion else None
        self.go_to_step((self.simulation.position if goal is None else goal) + steps)

    def go_to_step(self, step: int) -> None:
        goal = max(0, step) if step < END else None
        self._begin("seeking", self._traveller.to_step(step), goal)

    def go_to_time(self, time_ns: int) -> None:
        self._begin("seeking", self._traveller.to_time(time_ns))

    def go_by_time(self, length_ns: int, direction: int) -> None:
        self._begin("seeking", self._traveller.by_time(length_ns, direction))

    def go_to_end(self) -> None:
        simulation = self.simulation
        self.go_to_step(simulation.horizon if simulation.position < simulation.horizon else END)

    def search(self, wanted: Sequence[Breakpoint], direction: int) -> None:
        """Go to the next or previous step that matches, or else to that end of the run."""
        self._begin("searching", self._search(wanted, direction))

    def _search(self, wanted: Sequence[Breakpoint], direction: int) -> Journey:
        search = self._traveller.forwards if direction > 0 else self._traveller.backwards
        return (yield from search(wanted)) or self._stopped_at(self.simulation.hit)

    def _stopped_at(self, hit: Breakpoint | None) -> str:
        if hit is None or hit not in self.breakpoints:
            return ""
        return f"Stopped at the breakpoint {quote(hit.text)}."

    # The lesson

    def stops(self) -> list[Narration]:
        """The narrated stops up to this step."""
        step = self.simulation.position
        self.guide.look_up_to(step, self.interrupted)
        return [stop for stop in self.known_stops if stop.step <= step]

    @property
    def known_stops(self) -> list[Narration]:
        """What a stop says may be untrue after an injection, so those are left out."""
        first = next(iter(self.simulation.injections), None)
        return [stop for stop in self.guide.found if not first or stop.time_ns < first.time]

    def go_to_stop(self, direction: int) -> None:
        step = self.simulation.position
        if direction < 0:
            self.go_to_step(max((s.step for s in self.stops() if s.step < step), default=0))
        else:
            self._begin("seeking", self._next_stop(step))

    def _next_stop(self, step: int) -> Journey:
        while not self.guide.look_past(step, slice_of(self.interrupted)):
            yield
        if ahead := [stop.step for stop in self.known_stops if stop.step > step]:
            return (yield from self._traveller.to_step(ahead[0]))
        if self.simulation.injections:
            return "The lesson's stops hold only for the undisturbed run; u undoes an injection."
        return "That was the last stop. Press a for the lesson's claim and something to try."

    # Breakpoints

    @property
    def break_lines(self) -> set[int]:
        return {point.line for point in self.breakpoints if point.line}

    def parse_breakpoints(self, text: str) -> tuple[Breakpoint, ...]:
        terms = filter(None, map(str.strip, text.split(",")))
        return tuple(self.run.parse_breakpoint(term) for term in terms)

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
        simulation = self.changeable().simulation
        step, dropped = simulation.position, simulation.horizon - simulation.position
        simulation.inject(statements, p, changes, copies)
        self.changeable().forget_after(step)
        event = next(event for event in reversed(self.frame.events) if event.kind == "inject")
        news = f"This is a new future; the old one's {count(dropped, 'step')} went. " * bool(
            dropped
        )
        self.say(f"Injected: {event.text}. {news}u undoes it.")
        if self.motion_name != PLAYING:
            self.pause()
            if until and event.goid and not copies:
                own = self.run.parse_breakpoint(f"G{event.goid}")
                self._begin("seeking", self._traveller.to_own_event(own, until))

    def undo(self) -> None:
        self.pause()
        if self.changeable().simulation.undo():
            self.changeable().forget_after(self.simulation.position)
            self.say("Took back the last injection, and went to the step before it.")
        elif self._replaced:
            (self.run, self.guide), self._replaced = self._replaced, None
            self.breakpoints, self.rival = (), None
            self.say("Back in the run from before the file was read.")
        else:
            self.say("There is no injection to take back.")

    def save(self, path: str, overwrite: bool) -> None:
        path = path or f"{self.scenario.name}-session.toml"
        injections = self.changeable().simulation.injections
        if not overwrite and os.path.isfile(os.path.expanduser(path)):
            raise BadValue(
                f"{path} exists; `:save! {path}` replaces it, `:save NAME` makes another"
            )
        save(path, dumps(self.scenario, injections), overwrite)
        self.say(f"Saved {path}, with {count(len(injections), 'injection')}.")

    def open(self, path: str) -> None:
        """A mistake in the file changes nothing."""
        scenario = self._read(path)
        run, guide = _run_of(scenario), Guide(scenario)
        if scenario.path != self.scenario.path:
            self.speed_ns, self.breakpoints = _opening_speed(scenario), ()
        dropped = len(self.simulation.injections)
        if dropped:
            self._replaced = self.run, self.guide
        self.run, self.guide, self.rival, self._motion = run, guide, None, None
        self.breakpoints = tuple(self._still_valid(self.breakpoints))
        loss = f" u brings back the old run, with its {count(dropped, 'injection')}."
        self.say(f"Read {Path(scenario.path).name}.{loss * bool(dropped)}")

    def _still_valid(self, points: Sequence[Breakpoint]) -> Iterator[Breakpoint]:
        for point in points:
            try:
                yield from self.parse_breakpoints(point.text)
            except ScenarioError:
                continue  # its line has been edited away


def _run_of(scenario: Scenario) -> AnyRun:
    return TraceRun(scenario) if isinstance(scenario, Recorded) else Run(scenario)


def _opening_speed(scenario: Scenario) -> int:
    if isinstance(scenario, Recorded):
        return scales.at_least(scales.SPEEDS, scenario.trace.elapsed_ns / _OPENING_S)
    opening_ns = Simulation(scenario).step(_OPENING_STEPS).now_ns
    return scales.at_least(scales.SPEEDS, opening_ns / _OPENING_S)
