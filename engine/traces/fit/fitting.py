"""Tries a few ways of writing the scenario, simulates each, and says how near it came."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from statistics import median_low

from gmp_tui.analysis.rules.base import count
from gmp_tui.model.settings import SECOND
from gmp_tui.scenario.errors import ScenarioError
from gmp_tui.scenario.load import loads
from gmp_tui.scenario.units import format_duration
from gmp_tui.simulation.result import Result
from gmp_tui.simulation.simulation import Simulation
from gmp_tui.traces.fit.collector import collector
from gmp_tui.traces.fit.document import SERVICE_SPAN, Shape, document
from gmp_tui.traces.fit.groups import find_joins, grouped
from gmp_tui.traces.fit.lives import Stop, story
from gmp_tui.traces.fit.requests import adopt_children, served
from gmp_tui.traces.fit.work import Style
from gmp_tui.traces.trace import Trace

GOOD_ENOUGH = 0.1
_LONGEST_GENERATION = 600 * SECOND  # Go starts a new one every second
_MOST_CORRECTION = 0.4


@dataclass(frozen=True)
class Figure:
    label: str
    recorded: float
    read: Callable[[Result], float]
    is_time: bool = True
    simulated: float = 0

    @property
    def error(self) -> float:
        return (self.simulated - self.recorded) / max(self.recorded, 1)


@dataclass(frozen=True)
class Fit:
    text: str
    figures: list[Figure]  # the first is the one that the fit is judged by
    warnings: list[str]


@dataclass(frozen=True)
class _Trial:
    style: Style
    text: str
    result: Result
    figures: list[Figure]

    @property
    def miss(self) -> float:
        return abs(self.figures[0].error)


def fit(trace: Trace, on_compile: Callable[[], None] | None = None) -> Fit:
    if trace.elapsed_ns > trace.generations * _LONGEST_GENERATION:
        raise ScenarioError(
            f"{trace.path}: its clock jumps, to {format_duration(trace.elapsed_ns)} in "
            f"{count(trace.generations, 'generation')}; record it again, with no suspend or pause"
        )
    shape = _shape(trace)
    if not shape.groups:
        raise ScenarioError(
            f"{trace.path}: none of the program's goroutines ran; record it while it is at work"
        )
    plain = Style(kept_share=shape.collector.kept_share, peer_waits=bool(shape.handler))
    styles = (plain, replace(plain, whole_waits=True), replace(plain, peer_waits=True))
    trials = []
    for style in dict.fromkeys(styles):
        trials.append(_corrected(shape, style, on_compile))
        if trials[-1].miss <= GOOD_ENOUGH:
            break
    best = min(trials, key=lambda trial: trial.miss)
    return Fit(best.text, best.figures, list(_warnings(shape, best)))


def _shape(trace: Trace) -> Shape:
    told = story(trace)
    for life in told.lives:
        find_joins(life)
    lives, server = told.lives, served(trace, told)
    if server:
        adopt_children(server.requests)
        lives = server.requests + [life for life in lives if life.func != server.func]
    return Shape(trace, told, collector(trace, told), grouped(lives, told), server)


def _busy(result: Result) -> int:
    return result.gomaxprocs * result.elapsed_ns - result.idle_p_ns


def _corrected(shape: Shape, style: Style, on_compile: Callable[[], None] | None) -> _Trial:
    """Two things that a trace shows only roughly are each corrected once.

    The live heap is scaled to give as many GC cycles as there were. CPU bursts, which overlap
    with the model's own costs, are scaled to keep the Ps as busy.
    """

    def tried(style: Style) -> _Trial:
        text = document(shape, style)
        result = Simulation(loads(text, "the fitted scenario")).run(on_compile).result()
        figures = [replace(figure, simulated=figure.read(result)) for figure in _figures(shape)]
        return _Trial(style, text, result, figures)

    trial, cycles = tried(style), shape.collector.cycles
    if cycles >= 10 and abs(trial.result.gc_cycles / cycles - 1) > 0.05:
        trial = tried(replace(style, live_scale=_clamped(trial.result.gc_cycles / cycles)))
    cpu = sum(life.cpu for group in shape.groups for life in group.members)
    scale = 1 + (shape.story.busy_ns - _busy(trial.result)) / max(cpu, 1)
    if abs(scale - 1) < 0.01 or trial.miss < GOOD_ENOUGH / 10:
        return trial
    scaled = tried(replace(trial.style, cpu_scale=_clamped(scale)))
    # Ps are also busy spinning, or marking for want of other work, which is no cause to scale.
    return min(trial, scaled, key=lambda one: one.miss)


def _clamped(scale: float) -> float:
    return min(max(scale, 1 - _MOST_CORRECTION), 1 + _MOST_CORRECTION)


def _figures(shape: Shape) -> Iterator[Figure]:
    if handler := shape.handler:
        requests = handler.members
        service = median_low(life.finish - life.first_run for life in requests)
        yield Figure("median handler latency", service, lambda r: r.spans[SERVICE_SPAN].p50_ns)
        yield Figure("requests", len(requests), lambda r: r.spans[handler.name].count, False)
    else:
        yield Figure("elapsed", shape.story.elapsed_ns, lambda result: result.elapsed_ns)
    yield Figure("time that Ps were busy", shape.story.busy_ns, _busy)
    if shape.collector.cycles:
        yield Figure("GC cycles", shape.collector.cycles, lambda result: result.gc_cycles, False)


def _warnings(shape: Shape, trial: _Trial) -> Iterator[str]:
    told, trace = shape.story, shape.trace
    if trial.miss > GOOD_ENOUGH:
        yield f"The fit is off by {trial.miss:.0%}. Edit the scenario before you trust a what-if."
    if told.elapsed_ns < trace.elapsed_ns:
        yield f"Only the first {format_duration(told.elapsed_ns)} of this long trace was fitted."
    stops = Counter(step.stop for life in told.lives for step in life.steps)
    if len(told.lives) > 1:
        locks, others = count(stops[Stop.LOCK], "wait"), stops[Stop.PEER]
        yield (
            f"A trace shows a lock or a channel only when it blocks; this one has {locks} for a "
            f"lock and {others:,} for other goroutines. Those that never blocked are not in the "
            "scenario"
            + (", and with one P few do" if told.gomaxprocs == 1 else "")
            + ". If the program shares one heavily, or much memory between goroutines, more Ps "
            "will help less than predicted."
        )
    if trial.style.peer_waits and "stands in" in trial.text:
        yield (
            "Some waits on other goroutines are replayed at their recorded length, which will "
            "not change with the settings as the real ones would."
        )
    for lock in dict.fromkeys(group.lock for group in shape.groups if group.lock):
        yield f"The lock `{lock}` is inferred from how goroutines took turns; check its share."
    if handler := shape.handler:
        noticed = median_low(life.finish - life.born for life in handler.members)
        arrived = trial.result.spans[handler.name].p50_ns
        yield (
            "A trace does not say when a request arrived, so the latency above, and the span "
            f"`{SERVICE_SPAN}`, start at the handler's first run. From when Go noticed a request, "
            f"the recorded median is {format_duration(noticed)}; from its arrival, the simulated "
            f"one is {format_duration(arrived)}, in the span `{handler.name}`."
        )
    kept = sum(life.cpu for group in shape.groups for life in group.members)
    if (lost := 1 - kept / max(1, sum(life.cpu for life in told.lives))) > GOOD_ENOUGH / 2:
        yield f"{lost:.0%} of the CPU time is in minor functions or set-up, which are left out."
