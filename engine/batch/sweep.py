"""One scenario over a grid of settings."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing

from gmp_tui.batch.figures import Result
from gmp_tui.batch.jobs import Source, run_all, variant
from gmp_tui.model.scenario import Scenario
from gmp_tui.scenario.errors import ScenarioError
from gmp_tui.scenario.overrides import given_as, typed
from gmp_tui.simulation.simulation import Notice

MAX_POINTS = 10_000


class Sweep:
    """A grid, checked before anything runs. What has finished survives an interrupted `run`."""

    def __init__(self, source: Source, vary: Mapping[str, Iterable[object]]) -> None:
        self.base = variant(source)
        self.axes = {name: _values(name, values) for name, values in vary.items()}
        if math.prod(map(len, self.axes.values())) > MAX_POINTS:
            raise ScenarioError(f"the grid has too many points; the limit is {MAX_POINTS:,}")
        corners = itertools.product(*self.axes.values())
        self.settings = [dict(zip(self.axes, corner, strict=True)) for corner in corners]
        self.scenarios = [self._scenario(settings) for settings in self.settings]
        self.results: dict[int, Result] = {}  # by index in the grid

    def _scenario(self, settings: Mapping[str, object]) -> Scenario:
        with given_as("--vary", settings):
            return variant(self.base, settings)

    def run(
        self, executor: Executor | None = None, on_point: Notice = None, on_compile: Notice = None
    ) -> list[Result]:
        with closing(run_all(self.scenarios, executor, on_compile)) as finished:
            for index, result in finished:
                self.results[index] = {"settings": self.settings[index], **result}
                if on_point:
                    on_point()
        return self.points

    @property
    def points(self) -> list[Result]:
        """Those that have finished, in the grid's order: what `sweep --json` prints."""
        return [self.results[index] for index in sorted(self.results)]

    def series(self, axis: str) -> list[list[int]]:
        """The finished points, in groups that differ only along one axis."""
        groups: dict[str, list[int]] = {}
        for index in sorted(self.results):
            groups.setdefault(repr(self.settings[index] | {axis: None}), []).append(index)
        return list(groups.values())


def _values(name: str, values: Iterable[object]) -> Sequence[object]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ScenarioError(f"--vary {name}: give a list of values, as in [1, 2, 4]")
    listed = map(typed, itertools.islice(values, MAX_POINTS + 1))
    if not (distinct := {repr(value): value for value in listed}):
        raise ScenarioError(f"--vary {name}: give at least one value")
    return list(distinct.values())


def sweep(
    source: Source,
    vary: Mapping[str, Iterable[object]],
    *,
    overrides: Mapping[str, object] | None = None,
    executor: Executor | None = None,
) -> list[Result]:
    """For each point of the grid, its `settings` and the keys of `run --json`."""
    return Sweep(variant(source, overrides), vary).run(executor)
