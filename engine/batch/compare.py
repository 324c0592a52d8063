"""The same work under two settings, over several seeds, and which differences are only noise."""

import math
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from gmp_tui.batch.figures import Result
from gmp_tui.batch.jobs import Source, run_all, seeds_of, variant
from gmp_tui.batch.metrics import Metric, every_metric
from gmp_tui.batch.standings import has_failed
from gmp_tui.model.scenario import Scenario
from gmp_tui.model.walk import span_names
from gmp_tui.scenario.errors import ScenarioError
from gmp_tui.simulation.simulation import Notice

SEEDS = 10
MAX_SEEDS = 1000
SIGNIFICANCE = 0.01
NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class Difference:
    """One figure on each side, seed by seed."""

    metric: Metric
    a_values: Sequence[float | None]
    b_values: Sequence[float | None]
    judged: bool  # False when the sides end so differently that less may not be better
    # Whether unfinished requests leave a side's median only the least that it can be.
    a_is_floor: bool = False
    b_is_floor: bool = False

    @property
    def a(self) -> float | None:
        return _median(self.a_values)

    @property
    def b(self) -> float | None:
        return _median(self.b_values)

    @property
    def change(self) -> float | None:
        """B's median against A's, as a signed share of A's."""
        return self.b / self.a - 1 if self.a and self.b is not None else None

    @property
    def _gaps(self) -> list[float]:
        """On a log scale where possible, since tails differ by factors."""
        both = zip(self.a_values, self.b_values, strict=True)
        pairs = [(a, b) for a, b in both if a is not None and b is not None]
        if all(a > 0 and b > 0 for a, b in pairs):
            return [math.log(b / a) for a, b in pairs]
        return [b - a for a, b in pairs]

    @property
    def p_value(self) -> float | None:
        return paired_t_test(self._gaps) if len(self._gaps) > 1 else None

    @property
    def verdict(self) -> str:
        """same, noise, better, worse, lower, higher or unknown, said of B."""
        a, b, p_value = self.a, self.b, self.p_value
        if all(map(_alike, self.a_values, self.b_values)):
            return "same"
        if a is None or b is None or p_value is None:
            return "unknown"
        if p_value > SIGNIFICANCE or (b - a) * sum(self._gaps) < 0:
            return "noise"
        if self.b_is_floor if b < a else self.a_is_floor:
            return "unknown"
        if _alike(a, b):
            return "same"
        if self.judged and self.metric.better:
            return "better" if (b - a) * self.metric.better > 0 else "worse"
        return "higher" if b > a else "lower"


def _alike(a: float | None, b: float | None) -> bool:
    return a == b if a is None or b is None else math.isclose(a, b, rel_tol=NEGLIGIBLE)


def _is_floor(metric: Metric, results: Sequence[Result]) -> bool:
    return 2 * sum(bool(metric.floor(result)) for result in results) >= len(results)


def _median(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.median(known) if known else None


def paired_t_test(gaps: Sequence[float]) -> float:
    """The two-sided p-value, from the finite series for Student's t with whole degrees."""
    mean, spread, degrees = statistics.fmean(gaps), statistics.stdev(gaps), len(gaps) - 1
    if not spread:
        return float(not mean)
    angle = math.atan(abs(mean) / spread * math.sqrt(len(gaps) / degrees))
    odd = degrees % 2
    term, total = math.sin(angle) * math.cos(angle) ** odd, 0.0
    for power in range(odd, degrees - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    return max(0.0, 1 - (2 / math.pi * (angle + total) if odd else total))


class Comparison:
    """Two scenarios. The seeds that both have finished survive an interrupted `run`."""

    def __init__(self, a: Scenario, b: Scenario, seeds: int = SEEDS) -> None:
        if not 1 <= seeds <= MAX_SEEDS:
            raise ScenarioError(f"--seeds {seeds}: use 1 to {MAX_SEEDS:,}")
        if "seed" in map(str.lower, b.overrides) and b.seed != a.seed:
            raise ScenarioError("both sides run the same seeds; choose the first with --seed")
        self.a, self.b = a, b
        self._seeds = seeds_of(a, seeds)
        self._results: dict[int, Result] = {}

    def run(
        self, executor: Executor | None = None, on_run: Notice = None, on_compile: Notice = None
    ) -> "Comparison":
        scenarios = [replace(side, seed=seed) for seed in self._seeds for side in (self.a, self.b)]
        with closing(run_all(scenarios, executor, on_compile)) as finished:
            for index, result in finished:
                self._results[index] = result
                if on_run:
                    on_run()
        return self

    def results(self, side: int) -> list[Result]:
        """Of side 0, which is A, or 1; seed by seed."""
        done = self._results
        return [done[index] for index in sorted(done) if index % 2 == side and index ^ 1 in done]

    @property
    def seeds(self) -> list[int]:
        return [result["seed"] for result in self.results(0)]

    def outcomes(self, side: int) -> dict[str, int]:
        return dict(Counter(result["outcome"] for result in self.results(side)))

    @property
    def outputs_differ(self) -> int:
        """In how many seeds."""
        pairs = zip(self.results(0), self.results(1), strict=True)
        return sum(a["output"] != b["output"] for a, b in pairs)

    @property
    def differences(self) -> dict[str, Difference]:
        """By the figure's key, for every figure that either side has."""
        a, b = self.results(0), self.results(1)
        judged = self.outcomes(0) == self.outcomes(1) and not any(map(has_failed, a + b))
        spans = dict.fromkeys([*span_names(self.a), *span_names(self.b)])
        found = (
            Difference(
                metric,
                [*map(metric.of, a)],
                [*map(metric.of, b)],
                judged,
                _is_floor(metric, a),
                _is_floor(metric, b),
            )
            for metric in every_metric(spans)
        )
        return {each.metric.key: each for each in found if (each.a, each.b) != (None, None)}

    def to_dict(self) -> dict[str, Any]:
        """The object that `compare --json` prints."""
        sides = {
            name: {
                "file": scenario.path,
                "settings": dict(scenario.overrides),
                "outcomes": self.outcomes(side),
            }
            for side, (name, scenario) in enumerate((("a", self.a), ("b", self.b)))
        }
        fields = ("a", "b", "change", "p_value", "verdict", "a_values", "b_values")
        figures = {
            key: {
                field: getattr(difference, field) for field in (*fields, "a_is_floor", "b_is_floor")
            }
            for key, difference in self.differences.items()
        }
        return {
            **sides,
            "seeds": self.seeds,
            "outputs_differ": self.outputs_differ,
            "figures": figures,
        }


def compare(
    a: Source,
    b: Source | Mapping[str, object],
    *,
    seeds: int = SEEDS,
    executor: Executor | None = None,
) -> Comparison:
    """A scenario against another, or against itself with some settings changed."""
    first = variant(a)
    second = variant(first, b) if isinstance(b, Mapping) else variant(b)
    return Comparison(first, second, seeds).run(executor)
