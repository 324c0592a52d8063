"""Work that a setting leaves undone, which makes its other figures look better than they are.

Some of it shows in a setting's own runs: a crash, or samples that are dropped, hang or pile up. The
rest shows only beside a setting that does more. docs/questions.md lists the rules.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from gmp_tui.experiments.pool import Pool, Runs
from gmp_tui.experiments.result_keys import Result
from gmp_tui.model.walk import span_names, success_spans, unconditional_spans
from gmp_tui.support.phrasing import percent

MORE_UNDONE = 0.05  # of the samples that began, beyond the share that another setting leaves
KEEPING_UP = 0.9  # of the samples that another setting finishes
FAILING_UNDER_LOAD = 0.01  # a rise in the error rate that is no overload yet
HUNG = 2  # times the age of the slowest sample that finished
HEAVY = 1.25  # times the mean of the finished samples alone
# A steady server has rate x mean latency in flight (Little's law); a growing queue has up to twice.
PILING_UP = 1.25
BY_CHANCE = 20  # samples
_FAILURES = {
    "deadlock": "deadlocks",
    "hang": "hangs",
    "panic": "panics",
    "stalled": "stalls",
    "killed": "runs out of memory",
    "signalled": "is killed by a signal",
    "exit": "exits with an error",
}


@dataclass(frozen=True)
class Shortfall:
    share: float  # of the work
    reason: str  # it continues "At this setting, "
    failed: bool = False
    beside: Pool | None = None  # the one that does better, if it shows only by comparison

    def exceeds(self, other: Shortfall | None) -> bool:
        """Whether it clearly leaves more undone."""
        if not other or self.failed != other.failed:
            return not other or self.failed
        return self.share > other.share + min(MORE_UNDONE, other.share / 2)


def shortfalls(pools: Sequence[Pool], span: str = "") -> dict[Pool, Shortfall]:
    """Of the pools that have one, alone or beside the others.

    How much work was done is told by the samples of the first span, and of `span`.
    """
    found = _stalling_or_giving_up(pools)
    sound = [pool for pool in pools if pool not in found]
    for name in _spans(sound):
        # One that leaves some unfinished may still finish more, unless it does so by failing fast.
        rivals = [
            pool
            for pool in pools
            if pool in sound or not (_failure(pool) or _errors([*pool.runs.values()], name).failed)
        ]
        busiest = max(rivals, key=lambda pool: _finished(pool, name) / len(pool.runs))
        for pool in sound:
            if less := _does_less(pool, busiest, name, span):
                found.setdefault(pool, less)
    return found | _slow_to_finish([pool for pool in pools if pool not in found])


def unfinished_work(pools: Sequence[Pool]) -> dict[Pool, Shortfall]:
    """Only what was begun and not finished, for pools that are given different amounts of work."""
    found = _stalling_or_giving_up(pools, FAILING_UNDER_LOAD)
    return found | _slow_to_finish([pool for pool in pools if pool not in found])


def own_shortfall(runs: Runs, span: str = "") -> Shortfall | None:
    """What shows without any other runs to compare with, in one span or else in any."""
    return _failure(runs) or _stall(runs, span)


def _stalling_or_giving_up(pools: Sequence[Pool], tolerated: float = 0) -> dict[Pool, Shortfall]:
    found = {pool: own for pool in pools if (own := own_shortfall(pool))}
    sound = [pool for pool in pools if pool not in found]
    return found | _giving_up(sound) | _failing(sound, tolerated)


def _failing(sound: Sequence[Pool], tolerated: float) -> dict[Pool, Shortfall]:
    """Those whose work fails more often. That makes it end sooner, and leaves room for the rest."""
    found: dict[Pool, Shortfall] = {}
    for span in (*_spans(sound), None):
        rivals = [pool for pool in sound if _errors([*pool.runs.values()], span).attempts]
        rates = {pool: _errors([*pool.runs.values()], span).rate for pool in rivals}
        best = min(rates, key=rates.__getitem__, default=None)
        for pool in rivals:
            assert best
            ours, theirs = (_errors(runs, span) for runs in pool.paired(best))
            if ours.clearly_exceed(theirs) and ours.rate > theirs.rate + tolerated:
                what = f"`{span}` fails" if span else "the goroutines fail"
                reason = f"{percent(ours.rate)} of {what}"
                found.setdefault(pool, Shortfall(ours.rate, reason, beside=best))
    return found


class _Errors(NamedTuple):
    failed: int
    attempts: int

    @property
    def rate(self) -> float:
        return self.failed / max(self.attempts, 1)

    def clearly_exceed(self, other: _Errors) -> bool:
        """By more than chance explains. A count of chance events varies by its square root."""
        expected = other.rate * self.attempts
        return bool(self.failed > expected + 4 * expected**0.5 + 2)


def _errors(runs: Sequence[Result], span: str | None) -> _Errors:
    """Of a span. None stands for the goroutines of a program that has no span."""
    if span is None:
        runs = [run for run in runs if not run["spans"] and run["goroutines_failed"] is not None]
        counts = [(run["goroutines_failed"], run["goroutines_created"]) for run in runs]
    else:
        spans = (run["spans"][span] for run in runs if span in run["spans"])
        counts = [(each["errors"], each["count"]) for each in spans if each["errors"] is not None]
    return _Errors(sum(failed for failed, _ in counts), sum(tries for _, tries in counts))


def _giving_up(sound: Sequence[Pool]) -> dict[Pool, Shortfall]:
    """The same for a program that gives up in a `select` and never says `fail`."""
    found: dict[Pool, Shortfall] = {}
    on_success = {pool: success_spans(pool.scenario) for pool in sound}
    for span in _spans(sound):
        rivals = [pool for pool in sound if span in on_success[pool]]
        rates = {pool: _success_rate([*pool.runs.values()], span) for pool in rivals}
        best = max(rates, key=rates.__getitem__, default=sound[0])
        for pool in rivals:
            ours, theirs = pool.paired(best)
            expected = _success_rate(theirs, span) * _attempts(ours, span)
            if less := _fewer(_Tally.of(ours, span).begun, expected, span, best):
                found.setdefault(pool, less)
    return found


def _attempts(runs: Sequence[Result], span: str) -> int:
    """The requests that arrived, or else the samples of the other span that has the most."""
    others = {name for run in runs for name in run["spans"]} - {span}
    most = max((_Tally.of(runs, name).begun for name in others), default=0)
    return _arrived(runs) or most or len(runs)


def _success_rate(runs: Sequence[Result], span: str) -> float:
    return _Tally.of(runs, span).begun / max(_attempts(runs, span), 1)


def _arrived(runs: Sequence[Result]) -> int:
    return sum(load["arrived"] for run in runs for load in run["loads"] or ())


def _slow_to_finish(sound: Sequence[Pool]) -> dict[Pool, Shortfall]:
    """Those that have more under way than another when time is up."""
    found: dict[Pool, Shortfall] = {}
    if not sound:
        return found
    promptest = min(sound, key=lambda pool: _stopped(list(pool.runs.values())) / len(pool.runs))
    for pool in sound:
        ours, theirs = pool.paired(promptest)
        if _stopped(ours) > _stopped(theirs):
            found[pool] = Shortfall(1, "`duration` cuts main off", beside=promptest)
    sound = [pool for pool in sound if pool not in found]
    for span in _spans(sound):
        tallies = {pool: _Tally.of(list(pool.runs.values()), span) for pool in sound}
        tidiest = min(sound, key=lambda pool: (not tallies[pool].begun, tallies[pool].share))
        for pool in sound:
            if _leaves_more(pool, tidiest, span):
                found.setdefault(pool, replace(tallies[pool].shortfall(), beside=tidiest))
    return found


def stalls(run: Result) -> bool:
    """Whether one run, judged alone, fails or stalls."""
    return own_shortfall(Runs(runs={0: run})) is not None


def seeds_that_stall(pool: Pool) -> int:
    return sum(map(stalls, pool.runs.values()))


def failing(outcome: str) -> str:
    """What a run does that ends with a message."""
    return _FAILURES.get(outcome, "hits a limit")


@dataclass(frozen=True)
class _Tally:
    """The samples of a span, summed over runs."""

    span: str
    finished: int
    undone: int  # the dropped ones too
    dropped: int

    @classmethod
    def of(cls, runs: Sequence[Result], span: str) -> _Tally:
        runs = [run for run in runs if span in run["spans"]]
        left = [run["unfinished"][span] for run in runs]
        return cls(
            span,
            sum(run["spans"][span]["count"] for run in runs),
            sum(each["count"] + each["dropped"] for each in left),
            sum(each["dropped"] for each in left),
        )

    @property
    def begun(self) -> int:
        return self.finished + self.undone

    @property
    def share(self) -> float:
        return self.undone / max(self.begun, 1)

    def shortfall(self) -> Shortfall:
        fate = "dropped" if 2 * self.dropped > self.undone else "unfinished"
        return Shortfall(self.share, f"{_percent(self.share)} of `{self.span}` is {fate}")


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{share:.1%}" if share >= 0.001 else "under 0.1%"


def _spans(pools: Sequence[Runs]) -> list[str]:
    runs = (run for pool in pools for run in pool.runs.values())
    return [*dict.fromkeys(span for run in runs for span in run["spans"])]


def _finished(pool: Pool, span: str) -> int:
    return _Tally.of(list(pool.runs.values()), span).finished


def _stopped(runs: Sequence[Result]) -> int:
    return sum(run["outcome"] == "stopped" for run in runs)


def _bad_end(run: Result) -> str:
    if run.get("recording") and run["outcome"] in ("stopped", "killed"):
        return "signalled" if run["outcome"] == "killed" else ""
    return str(run["outcome"]) if run["message"] else ""


def _failure(pool: Runs) -> Shortfall | None:
    """By a deadlock, a hang, a panic or a limit of the simulator, in any seed."""
    outcomes = Counter(filter(None, map(_bad_end, pool.runs.values())))
    if not outcomes:
        return None
    reason = f"the run {failing(max(sorted(outcomes), key=outcomes.__getitem__))}"
    failed, seeds = outcomes.total(), len(pool.runs)
    reason += f" in {failed} of {seeds} seeds" * (failed < seeds)
    return Shortfall(failed / seeds, reason, failed=True)


def _stall(pool: Runs, span: str) -> Shortfall | None:
    stalled = (tally.shortfall() for tally in _stalled_spans(pool) if span in ("", tally.span))
    return max(stalled, key=lambda shortfall: shortfall.share, default=None)


def _stalled_spans(pool: Runs) -> Iterator[_Tally]:
    """Those that lose more samples than would merely be in flight when a run ends."""
    runs = list(pool.runs.values())
    for span in _spans([pool]):
        tally, left = _Tally.of(runs, span), [run["unfinished"][span] for run in runs]
        slowest = max(each["finished"]["max_ns"] for each in left)
        hangs = max(each["oldest_ns"] for each in left) > HUNG * slowest
        outlasts = 2 * sum(_outlasts(run, span) for run in runs) > len(runs)
        piles_up = 2 * sum(_piles_up(run, span) for run in runs) >= len(runs)
        if tally.dropped or hangs or outlasts or piles_up:
            yield tally


def _outlasts(run: Result, span: str) -> bool:
    """Whether the unfinished samples are the slowest, or hold much of the span's time."""
    left = run["unfinished"][span]
    heavy = run["spans"][span]["mean_ns"] > HEAVY * left["finished"]["mean_ns"]
    return heavy or "max_ns" in left["understated"]


def _piles_up(run: Result, span: str) -> bool:
    tally, mean_ns = _Tally.of([run], span), run["unfinished"][span]["finished"]["mean_ns"]
    in_flight: float = tally.begun * mean_ns / max(run["elapsed_ns"], 1)
    return tally.share > MORE_UNDONE and tally.undone > PILING_UP * in_flight + BY_CHANCE


def _leaves_more(pool: Pool, tidiest: Pool, span: str) -> bool:
    """In most seeds, since a run may happen to end in the middle of a burst."""
    pairs = [
        (_Tally.of([ours], span), _Tally.of([theirs], span))
        for ours, theirs in zip(*pool.paired(tidiest), strict=True)
    ]
    more = sum(
        theirs.begun > 0 and ours.share > theirs.share + MORE_UNDONE for ours, theirs in pairs
    )
    return 4 * more > 3 * len(pairs)


def _does_less(pool: Pool, busiest: Pool, span: str, measure: str) -> Shortfall | None:
    """A stall outside a span leaves no sample open. It shows only in how few there are."""
    our_runs, their_runs = pool.paired(busiest)
    ours, theirs = _Tally.of(our_runs, span), _Tally.of(their_runs, span)
    names = span_names(pool.scenario)
    if span not in names or not theirs.finished:
        return None
    if not ours.begun and span in unconditional_spans(pool.scenario):
        return Shortfall(1, f"`{span}` is never reached", beside=busiest)
    # Where both programs ran to their end, each took the samples that it was written to take.
    cut_short = ours.undone or theirs.undone or _stopped(our_runs)
    if span not in (measure, names[0]) or not cut_short:
        return None
    offered, most = _arrived(our_runs), _arrived(their_runs)
    expected = theirs.finished * (offered / most if offered < most else 1)
    return _fewer(ours.finished, expected, span, busiest)


def _fewer(samples: int, expected: float, span: str, beside: Pool) -> Shortfall | None:
    # A count of chance events varies by about its square root.
    if samples >= min(KEEPING_UP * expected, expected - 3 * expected**0.5):
        return None
    fewer = 1 - samples / expected
    return Shortfall(fewer, f"`{span}` finishes {fewer:.0%} less often", beside=beside)
