"""One person's work on one scenario: moving through it, breaking, injecting and saving."""

import math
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
from gmp_tui.tui.draw.bars import Notice
from gmp_tui.tui.state import scales
from gmp_tui.tui.state.lesson import Guide, Narration
from gmp_tui.tui.state.rival import Rival
from gmp_tui.tui.state.run import Run

PLAYING = "playing"
SLICE_S = 0.012  # engine time between two frames
_NOTICE_S = 5  # how long a notice stays during play; while paused it stays until a key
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
        self._read, self._now_s, self.interrupted = read, now_s, interrupted
        self.run = Run(scenario)
        self.guide = Guide(scenario)
        self.rival: Rival | None = None
        self._replaced: tuple[Run, Guide] | None = None  # if opening a file dropped injections
        self._motion: Motion | None = None
        self.speed_ns: int | None = _opening_speed(scenario)
        self.breakpoints: tuple[Breakpoint, ...] = ()
        self.notice: Notice | None = None
        self._noticed_s = 0.0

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

    @property
    def has_work(self) -> bool:
        """Whether another turn is due without waiting for a key or the clock."""
        return self.is_travelling or self._rival_lags

    @property
    def _rival_lags(self) -> bool:
        return bool(self.rival and not self.rival.is_level_with(self.run))

    def say(self, text: str, is_error: bool = False) -> None:
        self.notice, self._noticed_s = Notice(text, is_error), self._now_s()

    # Motion

    def pause(self) -> None:
        self._motion = None

    def carry_on(self) -> None:
        if not self._rival_lags:
            self._advance()

    def keep_rival_level(self) -> None:
        rival, self.rival = self.rival, None  # an error ends the comparison
        if rival:
            rival.catch_up(self.run, self._slice_over())
        self.rival = rival

    def _advance(self) -> None:
        motion, self._motion = self._motion, None  # an error leaves it paused
        if motion and next(motion.slices, motion) is None:
            self._motion = motion

    def _begin(self, name: str, slices: Iterator[None]) -> None:
        self._motion = Motion(name, slices)
        self._advance()

    def _slice_over(self) -> Callable[[], bool]:
        deadline = time.monotonic() + SLICE_S
        return lambda: self.interrupted() or time.monotonic() >= deadline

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
            if then_s - self._noticed_s > _NOTICE_S:
                self.notice = None
            until_ns = None
            if self.speed_ns is not None:
                # The last step may be ahead of the clock, which then has to catch up.
                earliest_ns = simulation.now_ns - self.speed_ns * _LONGEST_WAIT_S
                clock_ns = max(earliest_ns, min(clock_ns, simulation.now_ns))
                clock_ns += elapsed_s * self.speed_ns
                if (until_ns := int(clock_ns)) <= simulation.now_ns:
                    continue
            start, hit = simulation.position, self._play_slice(until_ns)
            if passed := [stop.step for stop in self.stops() if stop.step > start]:
                simulation.seek(passed[0])
                return
            if hit:
                self._report(hit)
                return

    def _play_slice(self, until_ns: int | None) -> Breakpoint | None:
        simulation, is_over = self.simulation, self._slice_over()
        while not simulation.play(until_ns, 0, self.breakpoints).hit:
            if is_over() or simulation.finished or simulation.now_ns >= (until_ns or math.inf):
                break
        return simulation.hit

    def go_to_step(self, step: int) -> None:
        self._begin("seeking", self._to_step(step))

    def _to_step(self, step: int) -> Iterator[None]:
        return self._seek(self.simulation.seek, step, lambda: self.simulation.position >= step)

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
        for cancelled in (self._slice_over(), self.interrupted):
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

    def _next_stop(self, step: int) -> Iterator[None]:
        while not self.guide.look_past(step, self._slice_over()):
            yield
        if ahead := [stop.step for stop in self.known_stops if stop.step > step]:
            yield from self._to_step(ahead[0])
        elif self.simulation.injections:
            self.say("The lesson's stops hold only for the undisturbed run; u undoes an injection.")
        else:
            self.say("That was the last stop. Press a for the lesson's claim and something to try.")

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
            (self.run, self.guide), self._replaced = self._replaced, None
            self.breakpoints, self.rival = (), None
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
        run, guide = Run(scenario), Guide(scenario)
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


def _opening_speed(scenario: Scenario) -> int:
    opening_ns = Simulation(scenario).step(_OPENING_STEPS).now_ns
    return scales.at_least(scales.SPEEDS, opening_ns / _OPENING_S)
