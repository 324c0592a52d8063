"""Searches for the most load, or the least CPU, at which a scenario meets an SLO.

An SLO (a service level objective) is a list of bounds, such as `p99<100ms,errors<0.1%`. The values
of one setting stand in a row, from the easiest to the hardest. The search strides along it with one
seed until a value misses. Then it gives the hardest value that has not missed all its seeds, and
the probes of backlog.py, and halves the gap to the next one that has.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any

from gmp_tui.experiments.backlog import growing_backlog, missing_probes
from gmp_tui.experiments.jobs import Source, check_seeds, variant
from gmp_tui.experiments.knee import offered_rate
from gmp_tui.experiments.metrics import Metric
from gmp_tui.experiments.objectives import Judgement, judge, parse_objectives
from gmp_tui.experiments.pool import Pool, Runs
from gmp_tui.experiments.replayed import withheld
from gmp_tui.experiments.result_keys import Result
from gmp_tui.experiments.searched import Settings, searched
from gmp_tui.experiments.sweep import Points, Run, checked_axes, pooled_figures
from gmp_tui.model.scenario import Scenario
from gmp_tui.model.settings import SECOND
from gmp_tui.model.walk import span_names
from gmp_tui.simulation.no_effect import NoEffect
from gmp_tui.support.errors import ScenarioError

SEEDS = 8
ARRIVALS = 5000  # in each run, if `duration` can be raised: enough for a steady p99
MOST_LENGTHENED = 30  # times
MOST_EVENTS = 50_000_000  # after a run of this many, no heavier load is tried


@dataclass(eq=False)
class Row:
    """The values of the searched setting, under one choice of the other settings."""

    others: Settings
    tried: dict[int, Pool] = field(default_factory=dict)  # by their place, easiest first


@dataclass(frozen=True)
class Answer:
    """Either is None if the search found no such value."""

    limit: Pool | None  # the hardest that meets the SLO
    beyond: Pool | None  # the next one tried, which misses it
    withheld: str = ""  # why there is no limit, if it would rest on a replayed wait


class SloSearch(Points):
    """`find` is `load` or `cpu`. An axis of `vary` that changes it gives the values to choose from.

    Any other axis gets an answer for each of its values.
    """

    def __init__(
        self,
        source: Source,
        slo: str | Iterable[str],
        vary: Mapping[str, Iterable[object]] | None = None,
        *,
        find: str | None = None,
        seeds: int | None = None,
    ) -> None:
        base, axes = variant(source), checked_axes(vary or {})
        if "seed" in map(str.lower, axes):
            raise ScenarioError("--vary seed: an SLO is tried on several seeds anyway; use --seeds")
        self.objectives = parse_objectives(slo, span_names(base), base, "--slo")
        if not self.objectives:
            raise ScenarioError("--slo: give an objective, as in 'p99<100ms'")
        self.seeds = SEEDS if seeds is None else seeds
        check_seeds(self.seeds)
        self.lengthened = {} if "duration" in axes else _lengthened(base)
        super().__init__(variant(base, self.lengthened))
        self.searched = searched(self.base, axes, find)
        others = {name: axes[name] for name in axes if name not in self.searched.choices[0]}
        corners = itertools.product(*others.values())
        self.rows = [Row(dict(zip(others, corner, strict=True))) for corner in corners]
        self._first = [self._try(row, place) for row in self.rows for place in self.searched.first]

    def _try(self, row: Row, place: int) -> Run:
        settings = row.others | self.searched.choices[place]
        row.tried[place] = Pool(self._scenario(settings), settings)
        self._add(settings, row.tried[place].scenario, (row.tried[place], 0))
        return row.tried[place], 0

    def rounds(self) -> Iterator[list[Run]]:
        runs = self._first
        while runs:
            yield runs
            self._refuse_if_all_stalled()
            runs = [run for row in self.rows for run in self._next(row)]

    def _next(self, row: Row) -> list[Run]:
        last, stride = len(self.searched.choices) - 1, self.searched.stride
        best, beyond = self._bracket(row)
        if best is None:
            return [self._try(row, max(beyond - stride, 0))] if beyond else []
        pool = row.tried[best]
        if beyond is None and best < last and pool.runs[0]["engine"]["events"] < MOST_EVENTS:
            return [self._try(row, min(best + stride, last))]
        if runs := self._unproven(pool):
            return runs
        return [self._try(row, (best + beyond) // 2)] if beyond and beyond > best + 1 else []

    def _unproven(self, pool: Pool) -> list[Run]:
        """Most values that miss do so in their first few seeds."""
        seeds = range(len(pool.runs), min(3 * len(pool.runs), self.seeds))
        return [(pool, place) for place in seeds] or missing_probes(pool, self.seeds)

    def _bracket(self, row: Row) -> tuple[int | None, int | None]:
        """The hardest value that has not missed, and the next that was tried."""
        ran = [place for place in sorted(row.tried) if row.tried[place].runs]
        best = next((place for place in reversed(ran) if not self.miss(row.tried[place])), None)
        return best, next((place for place in ran if best is None or place > best), None)

    def judgements(self, pool: Pool) -> list[Judgement]:
        return judge(self.objectives, pool, self.seeds)

    def miss(self, pool: Pool) -> str:
        """Why a point misses the SLO; empty if it meets it, in the runs so far."""
        missed = next((each.miss for each in self.judgements(pool) if each.miss), "")
        return missed or (undone.reason if (undone := growing_backlog(pool)) else "")

    def seeds_that_miss(self, pool: Pool) -> list[int]:
        return [
            run["seed"]
            for _, run in sorted(pool.runs.items())
            if any(each.miss for each in judge(self.objectives, Runs(runs={0: run})))
        ]

    @property
    def answers(self) -> list[Answer]:
        """One for each choice of the other settings. An interrupted search may have no limit."""
        found = []
        for row in self.rows:
            limit, beyond = (None if at is None else row.tried[at] for at in self._bracket(row))
            runs = (run for pool in (limit, beyond) if pool for run in pool.runs.values())
            if reason := withheld(runs, self.span):
                found.append(Answer(None, None, reason))
            else:
                found.append(Answer(limit if limit and not self._unproven(limit) else None, beyond))
        return found

    @property
    def pools(self) -> list[Pool]:
        """Each row's, from the least value to the greatest."""
        return [
            row.tried[place]
            for row in self.rows
            for place in sorted(row.tried, reverse=not self.searched.is_load)
            if row.tried[place].runs
        ]

    def no_effect(self) -> list[NoEffect]:
        """Only of the settings that the user chose. Any `duration` keeps us from raising it."""
        ours = {"duration", *self.searched.choices[0]}
        return [each for each in super().no_effect() if each.setting not in ours]

    @property
    def metric(self) -> Metric:
        return self.objectives[0].metric

    @property
    def span(self) -> str:
        return next(filter(None, (each.metric.span for each in self.objectives)), "")

    def standings(self) -> dict[Pool, str]:
        found = {pool: "misses" if self.miss(pool) else "meets" for pool in self.pools}
        for row, answer in zip(self.rows, self.answers, strict=True):
            if answer.withheld:
                found |= {pool: "withheld" for pool in row.tried.values() if pool.runs}
            elif answer.limit:
                found[answer.limit] = "limit"
        return found

    @property
    def points(self) -> list[Result]:
        return [
            {"settings": pool.settings, **pool.runs[min(pool.runs)], **self._keys(pool, standing)}
            for pool, standing in self.standings().items()
        ]

    def _keys(self, pool: Pool, standing: str) -> dict[str, Any]:
        verdict = {
            "settled": standing == "misses" or not self._unproven(pool),
            "leads": standing == "limit",
            "undone": self.miss(pool),
        }
        return {
            "standing": standing,
            "pooled": pooled_figures(pool, self.metric) | verdict,
            "slo": [judgement.to_dict() for judgement in self.judgements(pool)],
        }


def _lengthened(base: Scenario) -> dict[str, str]:
    """A longer `duration`, unless the user chose it, or the run has a timetable."""
    traffic = [load.traffic for load in base.loads]
    has_timetable = base.injections or any(t.stop or t.ramp_over or t.burst for t in traffic)
    arrivals = offered_rate(base) * base.duration / SECOND
    if has_timetable or "duration" in map(str.lower, base.overrides) or not 0 < arrivals < ARRIVALS:
        return {}
    times = min(ARRIVALS / arrivals, MOST_LENGTHENED)
    return {"duration": f"{math.ceil(times * base.duration / SECOND)}s"}


def search_slo(
    source: Source,
    slo: str | Iterable[str],
    vary: Mapping[str, Iterable[object]] | None = None,
    *,
    find: str | None = None,
    overrides: Mapping[str, object] | None = None,
    seeds: int | None = None,
    executor: Executor | None = None,
) -> SloSearch:
    """The finished search, with its `answers`, and `points` as `sweep --slo --json` prints them."""
    search = SloSearch(variant(source, overrides), slo, vary, find=find, seeds=seeds)
    search.run(executor)
    return search
