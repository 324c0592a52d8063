"""What a sweep shows: its best points, and where a rising load saturates the program."""

from collections.abc import Sequence
from dataclasses import dataclass

from gmp_tui.batch.figures import Result
from gmp_tui.batch.metrics import Metric, span_metrics
from gmp_tui.batch.sweep import Sweep
from gmp_tui.model.scenario import Scenario

TIE = 0.02  # points this close to the best share first place
KEEPING_UP = 0.95  # of the requests that arrived
KNEE_FACTOR = 2
# A steady server has rate x mean latency in flight (Little's law); a growing queue has twice that.
PILING_UP = 1.5
BY_CHANCE = 20  # requests


def finished_share(result: Result) -> float:
    """Of the requests that arrived. Percentiles know nothing of those that never finished."""
    arrived = sum(load["arrived"] for load in result["loads"])
    handlers = {load["func"] for load in result["loads"]}
    return sum(result["spans"][name]["count"] for name in handlers) / arrived if arrived else 1.0


def falls_behind(result: Result, best_share: float) -> bool:
    """Beside the point that finished the most, or by itself."""
    return finished_share(result) < KEEPING_UP * best_share or _piles_up(result)


def _piles_up(result: Result) -> bool:
    """Whether more arrivals are dropped or unfinished than would merely be in flight at the end."""
    arrived = sum(load["arrived"] for load in result["loads"])
    busy_ns = sum(
        load["arrived"] * result["spans"][load["func"]]["mean_ns"] for load in result["loads"]
    )
    share, in_flight = finished_share(result), busy_ns / max(result["elapsed_ns"], 1)
    return share < KEEPING_UP and bool((1 - share) * arrived > PILING_UP * in_flight + BY_CHANCE)


def has_failed(result: Result) -> bool:
    """By a deadlock, a panic or a limit of the simulator."""
    return bool(result["message"])


def best(points: Sequence[Result], metric: Metric) -> list[Result]:
    """The best first, then those that tie with it. Failing or leaving work undone cannot win."""
    sound = [point for point in points if not has_failed(point)]
    if any(point["outcome"] == "ok" for point in sound):
        sound = [point for point in sound if point["outcome"] == "ok"]
    most = max(map(finished_share, sound), default=0)
    scored = [
        (-metric.better * value, point)
        for point in sound
        if (value := metric.of(point)) is not None and finished_share(point) >= KEEPING_UP * most
        if not metric.floor(point)
    ]
    if not (metric.better and scored):
        return []
    scored.sort(key=lambda entry: entry[0])
    lowest = scored[0][0]
    return [point for score, point in scored if score - lowest <= TIE * abs(lowest)]


def _offered(scenario: Scenario) -> float:
    return sum(load.traffic.rate + load.traffic.ramp_to for load in scenario.loads)


def load_axis(sweep: Sweep) -> str | None:
    """The varied setting that changes the rate of arrivals, if one does."""
    for axis in sweep.axes:
        for series in sweep.series(axis):
            if len({_offered(sweep.scenarios[index]) for index in series}) > 1:
                return axis
    return None


@dataclass(frozen=True)
class Knee:
    """Points of one series, by rising load."""

    latency: Metric
    lightest: Result
    last_good: Result | None  # None if even the lightest load fails
    first_bad: Result | None  # None if the heaviest is carried
    saturated: Result | None  # the first that falls behind its arrivals
    peak_per_second: float


def knees(sweep: Sweep, axis: str, span: str) -> list[Knee]:
    """The knee is the last load before p99 doubles from its lowest so far, or work piles up."""
    latency, rate = span_metrics(span)["p99"], span_metrics(span)["done/s"]
    found = []
    for series in sweep.series(axis):
        series.sort(key=lambda index: _offered(sweep.scenarios[index]))
        points = [sweep.results[index] for index in series]
        most = max(map(finished_share, points))
        behind = (point for point in points if has_failed(point) or falls_behind(point, most))
        saturated = next(behind, None)
        good: list[Result] = []
        lowest = float("inf")
        for point in points:
            p99 = latency.of(point) or 0
            if point is saturated or p99 > KNEE_FACTOR * lowest:
                break
            good.append(point)
            lowest = min(lowest, p99 or lowest)
        first_bad = points[len(good)] if len(good) < len(points) else None
        peak = max(rate.of(point) or 0 for point in points)
        found.append(
            Knee(latency, points[0], good[-1] if good else None, first_bad, saturated, peak)
        )
    return found
