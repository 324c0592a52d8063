"""Runs the accumulator over a recording, and answers questions about what it added up.

Compiled code cannot allocate, so this side owns its tables and grows them between calls.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gmp_tui.analysis.accumulator.counters import (
    PARTS,
    TOTALS_PER_EVENT,
    Account,
    Accumulator,
    Measure,
)
from gmp_tui.analysis.accumulator.intake import ACCOUNTS_PER_EVENT, accumulate
from gmp_tui.analysis.recording import Cancelled, Notice, Recording
from gmp_tui.model.buckets import bucket_of
from gmp_tui.model.codes import Wait
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.result import Result
from gmp_tui.model.settings import MAX_SPANS
from gmp_tui.model.stream import TRANSITIONS, Detail, Rows, place_of
from gmp_tui.model.time_splits import COULD_RUN, MEANT, Audit, Part, Sample, SpanAudit, Split
from gmp_tui.native.tables import TableMemory
from gmp_tui.native.target import Target

ACCUMULATOR = Target("analysis", accumulate)
INTERPRETED_STEPS = 10_000  # up to here, interpreting takes less time than compiling
QUARTERS = 4
_ACCOUNT_CHAINS = 1 << 22  # goids count up, so a run touches only as many as it has goroutines
_TOTAL_CHAINS = 1 << 16
_INTERPRETED_ROWS = 512  # between two looks at `cancelled`


@dataclass(frozen=True)
class Total:
    """Events or stretches of time with one key, summed. `Measure` says what the keys hold."""

    func: int
    line: int
    subject: int
    variant: int
    count: int
    last_ns: int  # when the latest was
    total: int
    # The largest single amount, when that was or ended, and whose it was.
    largest: int
    largest_at_ns: int
    goid: int


class Totals:
    """Give it each batch of a recording's events, and close it. Cancelling raises InterruptedError.

    A simulation can feed it while it runs, since only the very end needs the result.
    """

    def __init__(self, recording: Recording, goid: int = 0, cancelled: Cancelled = bool) -> None:
        self._recording, self._cancelled = recording, cancelled
        self._acc, self._memory = Accumulator(), TableMemory()
        acc, reserve = self._acc, self._memory.reserve
        acc.chosen.goid = goid
        acc.throttled_since = acc.marking_since = -1
        knows_queues = Part.LOCAL_QUEUE in self._recording.known_parts
        acc.ready_part = Part.LOCAL_QUEUE if knows_queues else Part.RUN_QUEUE
        reserve(acc.account_chains, _ACCOUNT_CHAINS, _ACCOUNT_CHAINS)
        reserve(acc.total_chains, _TOTAL_CHAINS, _TOTAL_CHAINS)
        reserve(acc.accounts, 1, 1)
        reserve(acc.totals, 1, 1)
        reserve(acc.spans, MAX_SPANS, MAX_SPANS)
        for kind in (*EventKind, *Detail):
            spec = acc.specs[kind]
            if transition := TRANSITIONS.get(kind):
                spec.status = transition.status
                spec.part = -1 if transition.part is None else transition.part
            spec.subject_place = place_of(kind, "channel", "lock")
            spec.waker_place = place_of(kind, "waker", "parent")
        for wait in Wait:
            acc.part_of_wait[wait] = wait.part
        for part in Part:
            acc.could_run[part], acc.is_intended[part] = part in COULD_RUN, part in MEANT

    @staticmethod
    def so_far(
        recording: Recording, result: Result, goid: int = 0, on_compile: Notice = None
    ) -> Totals:
        totals = Totals(recording, goid)
        totals.compile_if_long(on_compile)
        totals.expect(result)
        for rows in recording.events_so_far():
            totals.take_in(rows)
        return totals.close()

    def compile_if_long(self, on_compile: Notice) -> None:
        may_wait = self._cancelled is bool  # the app passes its own, and compiles meanwhile
        if may_wait and self._recording.position > INTERPRETED_STEPS:
            ACCUMULATOR.compile(on_compile)

    def take_in(self, rows: Rows) -> None:
        size = _INTERPRETED_ROWS if ACCUMULATOR.needs_compiling else max(len(rows), 1)
        for first in range(0, len(rows), size):
            if self._cancelled():
                raise InterruptedError
            some = rows[first : first + size]
            self._memory.lend(self._acc.rows, some, len(some))
            self._acc.next_row = 0
            self._work_while(lambda acc: acc.next_row < acc.rows.used)

    def expect(self, result: Result) -> None:
        """Call it before `close`, and before the events of requests that were never accepted."""
        acc = self._acc
        acc.end = result.elapsed_ns
        self._memory.reserve(acc.spans, len(result.spans), len(result.spans))
        for number, (name, summary) in enumerate(result.spans.items()):
            acc.spans[number].mean_ns = summary.mean_ns
            acc.spans[number].p99_ns = result.unfinished[name].finished["p99_ns"]

    def close(self) -> Self:
        """End what is still under way."""
        self._acc.closing = True
        self._work_while(lambda acc: acc.next_to_close < acc.accounts.used)
        return self

    def _work_while(self, has_work: Callable[[Accumulator], bool]) -> None:
        acc = self._acc
        while has_work(acc):
            for table, room in ((acc.totals, TOTALS_PER_EVENT), (acc.accounts, ACCOUNTS_PER_EVENT)):
                if table.used + room > table.capacity:
                    self._memory.reserve(table, 4 * (table.used + room))
            ACCUMULATOR.advance(acc)

    def _rows_of(self, kind: EventKind | Measure) -> NDArray[np.void]:
        rows = self._memory.rows(self._acc.totals)[1:]
        found: NDArray[np.void] = rows[rows["kind"] == kind]
        return found

    def of(self, kind: EventKind | Measure, amount: str | int = 0) -> list[Total]:
        """A Total for each key. `amount` names an operand of the event, or numbers a Measure's."""
        place = list(EventKind(kind).operands).index(amount) if isinstance(amount, str) else amount
        rows = self._rows_of(kind)
        keys = (rows[name].tolist() for name in ("func", "line", "subject", "variant"))
        amounts = rows["amounts"][:, place]
        figures = (amounts[name].tolist() for name in ("largest", "time", "goid"))
        sums = map(int, amounts["total"].tolist())
        return list(
            map(
                Total,
                *keys,
                rows["count"].tolist(),
                rows["last"].tolist(),
                sums,
                *figures,
                strict=True,
            )
        )

    def by_quarter(self, births_alone: bool) -> dict[int, list[int]]:
        """For each function, its births less its deaths in each quarter of the run."""
        rows = self._rows_of(Measure.ALIVE)
        later = [bucket_of(self._acc.end * n // QUARTERS) for n in range(1, QUARTERS)]
        funcs, which = np.unique(rows["func"], return_inverse=True)
        sums = np.zeros((len(funcs), QUARTERS))
        places = which, np.searchsorted(later, rows["subject"])
        np.add.at(sums, places, rows["amounts"]["total"][:, int(births_alone)])
        return dict(zip(funcs.tolist(), sums.astype(np.int64).tolist(), strict=True))

    def audit(self) -> Audit:
        recording, chosen = self._recording, self._acc.chosen
        started: defaultdict[str, int] = defaultdict(int)
        times: defaultdict[str, list[Total]] = defaultdict(list)
        for func, births in self.by_quarter(births_alone=True).items():
            if recording.is_own(func):
                started[recording.functions[func]] += sum(births)
        for spent in self.of(Measure.PART):
            if recording.is_own(spent.func):
                times[recording.functions[spent.func]].append(spent)
        every = (spent for own in times.values() for spent in own)
        return Audit(
            goroutines=self._split(sum(started.values()), _by_part(every)),
            functions={name: self._split(n, _by_part(times[name])) for name, n in started.items()},
            spans=self._spans(),
            goroutine=self._sample(chosen) if chosen.status else None,
        )

    def _spans(self) -> dict[str, SpanAudit]:
        samples: defaultdict[int, Counter[int]] = defaultdict(Counter)  # by span, then bucket
        times: defaultdict[tuple[int, int], list[Total]] = defaultdict(list)
        for total in self.of(Measure.SAMPLE):
            samples[total.subject][total.line] += total.count
        for total in self.of(Measure.SAMPLE_PART):
            times[total.subject, total.line].append(total)
        audits = {}
        for span, buckets in sorted(samples.items()):
            count = buckets.total()
            wanted = missing = -(-count // 100)
            tail = [0] * PARTS
            for bucket in sorted(buckets, reverse=True):
                taken = min(buckets[bucket], missing)
                missing -= taken
                for total in times[span, bucket]:
                    tail[total.variant] += total.total * taken // buckets[bucket]
            every = _by_part(total for bucket in buckets for total in times[span, bucket])
            audits[self._recording.span_names[span]] = SpanAudit(
                self._split(count, every),
                self._split(wanted, tail),
                self._sample(self._acc.spans[span].slowest),
            )
        return audits

    def _split(self, count: int, times: list[int]) -> Split:
        return Split(count, {part: times[part] for part in self._recording.known_parts})

    def _sample(self, account: Account) -> Sample:
        split = self._split(1, [account.parts[part] for part in Part])
        wait = None if account.worst_part == Part.RUNNING else Part(account.worst_part)
        when = (account.start, 0) if wait is None else (account.worst_start, account.worst_ns)
        return Sample(account.goid, account.start, split, wait, *when, account.has_ended)


def _by_part(totals: Iterable[Total]) -> list[int]:
    times = [0] * PARTS
    for total in totals:
        times[total.variant] += total.total
    return times
