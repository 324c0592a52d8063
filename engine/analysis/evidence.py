"""What several findings need to know of a run, simulated or recorded.

None means that the source does not know, and raises no finding. What only one finding needs, it
asks of `totals` itself.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from operator import add

from gmp_tui.analysis.accumulator.counters import Measure
from gmp_tui.analysis.paths.activities import Activity
from gmp_tui.analysis.paths.profile import Share
from gmp_tui.analysis.paths.service import Service
from gmp_tui.analysis.recording import Recording, Site
from gmp_tui.analysis.totals import QUARTERS, Total, Totals
from gmp_tui.model.codes import LOCK_WAITS, Wait
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.result import Result
from gmp_tui.model.time_splits import WITHOUT_A_P, Audit, Part
lazy from gmp_tui.analysis.findings.finding import Finding

Cause = tuple[Activity, int | None]  # with its resource
_ACTIVITY_OF = {
    **dict.fromkeys(WITHOUT_A_P, Activity.RUNNABLE),
    Part.GC_ASSIST: Activity.COLLECTOR,
}
_PASSED_ON = (Activity.LOCK, Activity.LIMIT, Activity.RUNNABLE, Activity.COLLECTOR)
_AWAITED = {
    Wait.CHAN_RECEIVE: "a sender on a channel",
    Wait.CHAN_SEND: "a receiver on a channel",
    Wait.SELECT: "a case of a select",
    Wait.FOREVER: "nothing, in an empty select or on a nil channel",
    Wait.SLEEP: "a timer",
    Wait.IO: "the network",
    Wait.JOIN: "a WaitGroup",
    Wait.WAIT_GROUP: "a WaitGroup",
    **dict.fromkeys(LOCK_WAITS, "a lock"),
}
LEAST_REQUESTS = 20  # goroutines of one function, for it to count as a handler


def awaited(wait: Wait) -> str:
    return _AWAITED.get(wait) or f"an end to `{wait.reason}`"


@dataclass(frozen=True)
class Stall:
    """One stretch of time, and the goroutine that suffered or caused it."""

    start_ns: int
    ns: int
    goid: int = 0
    site: Site | None = None


@dataclass(frozen=True)
class Parked:
    """Goroutines that wait in the same place at the end."""

    site: Site
    count: int
    goids: Sequence[int]  # a few, the longest waiting first
    since_ns: int  # of the first
    waits_for: str  # "a sender on chan `jobs`"
    wait: Wait
    whom: str = ""  # who could end the wait: "held by G7 `worker`"
    forever: bool | None = None  # nothing that can still run would wake them
    unanswerable: bool = False  # and nothing in the whole program would
    in_cycle: bool = False  # of goroutines that hold each other's locks
    full_channel: str = ""  # the one that they send on

    @property
    def part(self) -> Part:
        return self.wait.part


class Evidence:
    def __init__(
        self, recording: Recording, result: Result, audit: Audit, totals: Totals, service: Service
    ) -> None:
        self.service = service
        self.checked: dict[object, Finding | None] = {}
        self.recording, self.result, self.totals = recording, result, totals
        self.program = recording.program
        self.scenario = recording.scenario  # makes the advice exact
        self.elapsed_ns, self.gomaxprocs = max(result.elapsed_ns, 1), result.gomaxprocs
        # The time of the program's own goroutines: by function, and of each span.
        self.functions, self.spans = audit.functions, audit.spans
        self.total = audit.goroutines.time_in

    def own(self, kind: EventKind | Measure, amount: str | int = 0) -> list[Total]:
        """Totals of the program's own goroutines. `amount` names the operand to add up."""
        return [each for each in self.totals.of(kind, amount) if self.recording.is_own(each.func)]

    def func(self, total: Total) -> str:
        return self.recording.functions[total.func]

    def site(self, total: Total) -> Site:
        return self.recording.site(total.func, total.line)

    def by_site(self, totals: Iterable[Total], figure: str = "total") -> Counter[Site]:
        sums: Counter[Site] = Counter()
        for total in totals:
            sums[self.site(total)] += getattr(total, figure)
        return sums

    def longest(self, totals: Iterable[Total]) -> Stall | None:
        if not (worst := max(totals, key=lambda total: total.largest, default=None)):
            return None
        site = self.site(worst) if worst.goid else None
        return Stall(worst.largest_at_ns - worst.largest, worst.largest, worst.goid, site)

    @cached_property
    def _weighted_shares(self) -> list[tuple[Share, float]]:
        """Half of the weight is for the time of all requests, and half for the slowest 1%."""
        found = []
        for which in ("mean", "slowest"):
            profiles = [(kind.count, getattr(kind, which)) for kind in self.service.served]
            total = 2 * sum(count * profile.total_ns for count, profile in profiles)
            found += [(s, n * s.ns / total) for n, profile in profiles for s in profile.by_stack]
        return found

    def cost_of(self, test: Callable[[Share], object]) -> float:
        """The part of the requests' time that these shares of their critical paths take."""
        return sum(weight for share, weight in self._weighted_shares if test(share))

    @cached_property
    def costs(self) -> defaultdict[Cause, float]:
        """The same by cause. If a queue's holders queue for something else, that bears a part."""
        costs = defaultdict[Cause, float](float)
        for share, weight in self._weighted_shares:
            costs[share.activity, share.resource] += weight
        for cause in sorted(costs, key=lambda cause: -costs[cause])[:8]:
            if (number := cause[1]) is not None:
                held, own = self.service.limit(number).held, costs[cause]
                for share in held.by_stack:
                    if share.activity in _PASSED_ON and share.resource != number:
                        costs[share.activity, share.resource] += own * share.ns / held.total_ns
                        costs[cause] -= own * share.ns / held.total_ns
        return costs

    def cost_in(self, parts: Sequence[Part]) -> float:
        """The same for parts of time, which show what Linux did but not what children did."""
        in_spans = 0.0
        for which in ("every", "slowest_percent"):
            splits = [getattr(span, which) for span in self.spans.values()]
            total = 2 * sum(split.total_ns for split in splits)
            in_spans += sum(split.time_in(*parts) for split in splits) / max(total, 1)
        activities = {_ACTIVITY_OF[part] for part in parts if part in _ACTIVITY_OF}
        return max(in_spans, sum(self.costs[activity, None] for activity in activities))

    @property
    def cpu_ns(self) -> int:
        """Where it is not known, the time for which Ps were held stands in."""
        held_ns = self.gomaxprocs * self.elapsed_ns - self.result.idle_p_ns
        return held_ns if self.result.cpu_ns is None else self.result.cpu_ns

    @property
    def neighbours_cpu_ns(self) -> int:
        return sum(each.cpu_ns for each in self.result.neighbours or ())

    @property
    def idle_share(self) -> float:
        return self.result.idle_p_ns / (self.gomaxprocs * self.elapsed_ns)

    @cached_property
    def paused_ns(self) -> int:
        return sum(total.total for total in self.totals.of(Measure.PAUSE))

    @cached_property
    def longest_queued(self) -> Stall | None:
        """The longest that one goroutine was runnable."""
        return self.longest(self.own(Measure.QUEUED))

    def _by_quarter(self, births_alone: bool) -> dict[str, list[int]]:
        found = {name: [0] * QUARTERS for name in self.functions}
        for func, counts in self.totals.by_quarter(births_alone).items():
            if self.recording.is_own(func):
                name = self.recording.functions[func]
                found[name] = [*map(add, found[name], counts, strict=True)]
        return found

    @cached_property
    def alive(self) -> Mapping[str, Sequence[int]]:
        """By function: how many goroutines were alive at the end of each quarter of the run."""
        changes = self._by_quarter(births_alone=False)
        return {name: [*accumulate(own)] for name, own in changes.items()}

    @cached_property
    def handlers(self) -> Mapping[str, set[str]]:
        """The functions that serve requests, each with those that it starts, directly or not.

        Those are the handlers of loads, and whatever else is started again and again all along.
        """
        children: defaultdict[str, set[str]] = defaultdict(set)
        for total in self.own(Measure.SPAWN):
            children[self.recording.functions[total.subject]].add(self.func(total))

        def started_by(handler: str) -> set[str]:
            found, new = set[str](), {handler}
            while new := set().union(*(children[name] for name in new)) - found:
                found |= new
            return found - {handler}

        loads = [load.func for load in self.result.loads or ()]
        steady = [
            name
            for name, births in self._by_quarter(births_alone=True).items()
            if sum(births) >= LEAST_REQUESTS and min(births) > 0
        ]
        every = {name: started_by(name) for name in (*loads, *steady)}
        helpers = set().union(*every.values())
        return {name: own for name, own in every.items() if name in loads or name not in helpers}

    @cached_property
    def parked(self) -> Sequence[Parked]:
        if (known := self.recording.parked()) is not None:
            return known
        alike: defaultdict[tuple[Site, Wait], list[Total]] = defaultdict(list)
        for total in self.own(Measure.PARKED):
            alike[self.site(total), Wait(total.variant)].append(total)
        return [
            Parked(
                site,
                sum(total.count for total in totals),
                [first.goid],
                first.start_ns,
                awaited(wait),
                wait,
                forever=wait == Wait.FOREVER or None,
            )
            for (site, wait), totals in alike.items()
            if (first := self.longest(totals))
        ]
