"""The form of a finding, and the tests that rules share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from gmp_tui.analysis.evidence import Evidence
from gmp_tui.model.audit import Part, Split
from gmp_tui.model.settings import MS
from gmp_tui.scenario.units import format_duration as dur

Settings = Mapping[str, object]

NOTICEABLE = 1 * MS
LONG = 10 * MS  # a time slice
QUEUED = (Part.LOCAL_QUEUE, Part.GLOBAL_QUEUE, Part.NOT_POLLED, Part.LATE_TIMER)
LEAST_GROWTH = 20  # goroutines, in the second half of a run


@dataclass(frozen=True)
class Finding:
    kind: str
    title: str
    evidence: tuple[str, ...]
    advice: str
    settings: Settings  # to try, as `--set` takes them
    time_ns: int | None = None  # a moment that shows it
    experiment: str = ""  # if the settings are no cure, what they show instead


def lines(*sentences: object) -> tuple[str, ...]:
    """Those that there is evidence for."""
    return tuple(sentence for sentence in sentences if sentence and isinstance(sentence, str))


def time_in(split: Split, parts: Iterable[Part]) -> int:
    return sum(split.parts[part] for part in parts)


@dataclass(frozen=True)
class Harm:
    """What some parts cost a span."""

    span: str
    whom: str
    ns: float  # for each sample
    share: float
    time_ns: int

    def sentence(self, doing: str) -> str:
        return f"{self.whom} spent {dur(self.ns)} {doing}, {self.share:.0%} of the time."


def harms(evidence: Evidence, parts: Sequence[Part], share: float = 0.5) -> list[Harm]:
    """The spans that these parts slow down, worst first. A rarer delay has to be a larger one."""
    found = []
    for name, span in evidence.spans.items():
        outlier = 10 * span.every.total_ns / span.every.count
        tests = (
            (span.every, f"On average `{name}`", share, NOTICEABLE),
            (span.slowest_percent, f"The slowest 1% of `{name}`", share, 2 * LONG),
            (span.slowest_percent, f"The slowest 1% of `{name}`", 1.8 * share, NOTICEABLE),
            (span.slowest.split, f"The slowest `{name}`", 1.8 * share, max(LONG, outlier)),
        )
        for split, whom, least_share, least_ns in tests:
            spent = time_in(split, parts)
            if spent >= max(least_ns * split.count, least_share * split.total_ns):
                ns, its_share = spent / split.count, spent / split.total_ns
                found.append(Harm(name, whom, ns, its_share, span.slowest.wait_start_ns))
                break
    return sorted(found, key=lambda harm: -harm.ns)


def harm(evidence: Evidence, parts: Sequence[Part], share: float = 0.5) -> Harm | None:
    return next(iter(harms(evidence, parts, share)), None)


def growth(evidence: Evidence, func: str) -> str:
    """A sentence, if that function's goroutines pile up throughout the run."""
    first, half, third, end = evidence.alive.get(func, (0, 0, 0, 0))
    if first <= half < third < end and end >= max(1.5 * half, half + LEAST_GROWTH):
        return f"`{func}` goroutines pile up: {half:,} were alive halfway, and {end:,} at the end."
    return ""


def is_many(left: int, requests: int) -> bool:
    """More than would merely be in flight at the end."""
    return left >= max(LEAST_GROWTH, requests / 20)


def threads_ran_out(evidence: Evidence) -> bool:
    return "thread exhaustion" in evidence.message


def falling_behind(evidence: Evidence) -> tuple[str, ...]:
    """Requests may pile up before they are accepted, where no goroutine stands for them."""
    left, requests = evidence.unfinished, evidence.requests
    return lines(
        is_many(left, requests)
        and f"Of {requests:,} requests, {left:,} had not finished at the end.",
        *(growth(evidence, func) for func in evidence.alive),
    )


def handlers(evidence: Evidence) -> list[str]:
    return [load.func for load in evidence.scenario.loads] if evidence.scenario else []
