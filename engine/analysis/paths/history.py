"""What every goroutine did and when: the stream of events as stretches of time.

A stretch begins whenever a goroutine changes its status, and lasts until its next change. The
stretch that follows a wait names the goroutine that ended it, which a critical path goes into.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gmp_tui.analysis.paths.by_goroutine import ByGoroutine
from gmp_tui.analysis.paths.column_tools import MOST_ROWS, Column, Numbers, rows_with
from gmp_tui.analysis.recording import CpuSamples, Recording, Turns
from gmp_tui.model.codes import GStatus, Wait
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.settings import MS
from gmp_tui.model.stream import KINDS, TRANSITIONS, UNKNOWN, Detail, Record, Rows, place_of
from gmp_tui.traces.columns import Columns

# A trace is in memory already, but a simulation can be of any length.
MOST_SIMULATED = 1 << 19
_TIME_SLICE = 10 * MS
# A goroutine that works for the collector is running, and has a Wait that says so.
_FOR_THE_RUNTIME = {
    EventKind.GC_ASSIST: Wait.GC_ASSIST,
    EventKind.GC_ASSIST_DONE: Wait.NONE,
    EventKind.STOPPING: Wait.SEMAPHORE,
    EventKind.RESTART: Wait.NONE,
}
_STATUS, _WAIT = np.zeros((2, KINDS), np.uint8)
_STATUS[[*TRANSITIONS]] = [change.status for change in TRANSITIONS.values()]
_STATUS[[*_FOR_THE_RUNTIME]], _WAIT[[*_FOR_THE_RUNTIME]] = (
    GStatus.RUNNING,
    [*_FOR_THE_RUNTIME.values()],
)
_IS_EDGE = np.isin(np.arange(KINDS), (Detail.SPAN_BEGIN, Detail.SPAN_END, Detail.REQUEST))
_IS_WORK = np.isin(np.arange(KINDS), (EventKind.COMPUTE, EventKind.COMPUTED))
_IS_ASIDE = _IS_EDGE | _IS_WORK | (np.arange(KINDS) == EventKind.CANCEL)
_IS_BIRTH = np.isin(np.arange(KINDS), (EventKind.GO, EventKind.INJECT))


def _operands(*names: str) -> list[tuple[Column, str]]:
    """For each field of a Record that can hold such an operand, the kinds for which it does."""
    places = np.full(KINDS, -1)
    places[[*TRANSITIONS]] = [place_of(kind, *names) for kind in TRANSITIONS]
    return [(places == place, "abc"[place]) for place in set(places.tolist()) - {-1}]


_WAKERS, _SUBJECTS = _operands("waker", "parent"), _operands("channel", "lock")
_COPIED = {"start": "time", "goid": "goid", "func": "func", "line": "line", "rule": "rule"}
_COLUMNS = {
    "start": np.int64,
    **dict.fromkeys(("goid", "waker"), np.int32),
    **dict.fromkeys(("func", "line", "waker_line"), np.int16),
    **dict.fromkeys(("rule", "status", "wait"), np.uint8),
}
_EDGE_COLUMNS = {
    "time": np.int64,
    "goid": np.int32,
    "opens": np.bool_,
    **dict.fromkeys(("span", "line", "early"), np.int16),
}


class SpanEdges(NamedTuple):
    """The beginnings and ends of samples. The last three are of a beginning."""

    time: Column
    goid: Column
    opens: Column
    span: Column
    line: Column
    early: Column  # for how long a request had been there before its goroutine was


class Stretches(NamedTuple):
    """Rows of a History, cut to some intervals. `which` says of which interval each is."""

    which: Numbers
    rows: Numbers
    start: Numbers
    end: Numbers


class History:
    """Give it each batch of the stream, and then close it. Its rows are in order of time.

    Goids and lines are only as wide as their values need, so widen them before any arithmetic.
    """

    start: Column
    goid: Column
    func: Column
    line: Column
    rule: Column
    status: Column
    wait: Column
    subject: Column  # the channel or lock, where the source knows it
    # Of a stretch that follows a wait or a `go`: who did that (0 for the runtime), and where.
    waker: Column
    waker_line: Column

    def __init__(self, recording: Recording) -> None:
        self._recording, self.until_ns = recording, -1
        self._room = MOST_SIMULATED if recording.scenario else MOST_ROWS
        size = self._room if recording.scenario else recording.position
        self._columns = Columns(_COLUMNS | {"subject": np.int32}, size)
        self._edges, self._has_subjects = Columns(_EDGE_COLUMNS, size), False
        self._work: list[Rows] = []
        self._cancels: list[Rows] = []
        self.take_in(np.zeros(0, np.dtype(Record)))

    def claim_memory(self) -> None:
        """For the rows of a trace, whose number is known."""
        if not self._recording.scenario:
            self._columns.claim(_COLUMNS, self._recording.position)

    @property
    def is_full(self) -> bool:
        return self._room <= 0

    def take_in(self, rows: Rows) -> None:
        if self.is_full:
            return
        rules = rows["rule"].astype(np.intp)
        is_aside, is_kept = _IS_ASIDE.take(rules), np.logical_and(_STATUS.take(rules), rows["goid"])
        if (size := np.count_nonzero(is_aside) + np.count_nonzero(is_kept)) >= self._room:
            # At the same row, however the stream was cut into batches.
            last = np.searchsorted(is_aside.cumsum() + is_kept.cumsum(), self._room)
            is_aside[last + 1 :] = is_kept[last + 1 :] = False
            self.until_ns = int(rows["time"][last])
        self._room -= int(size)
        aside = rows.take(np.flatnonzero(is_aside))
        self._add_edges(aside.take(np.flatnonzero(_IS_EDGE.take(aside["rule"]))))
        self._work.append(aside[_IS_WORK.take(aside["rule"])])
        self._cancels.append(aside[aside["rule"] == int(EventKind.CANCEL)])
        kept = np.flatnonzero(is_kept)
        rows, rules = rows.take(kept), rules.take(kept)
        new = {name: rows[field].copy() for name, field in _COPIED.items()}
        new |= {"status": _STATUS.take(rules), "wait": _WAIT.take(rules)}
        new |= {"waker": np.zeros_like(kept), "waker_line": self._recording.waker_lines(rows)}
        parks = np.flatnonzero(new["status"] == int(GStatus.WAITING))
        new["wait"][parks] = rows["a"][parks]
        for has_it, field in _WAKERS:
            some = np.flatnonzero(has_it.take(rules))
            new["waker"][some] = rows[field][some].clip(0)
        for has_it, field in _SUBJECTS:
            if len(some := parks[has_it.take(rules[parks])]):
                subjects = new.setdefault("subject", np.zeros(len(kept), np.int32))
                subjects[some], self._has_subjects = rows[field][some] - UNKNOWN, True
        self._columns.extend(new)

    def _add_edges(self, edges: Rows) -> None:
        time, rule = edges["time"], edges["rule"]
        new = {"time": time, "goid": edges["goid"], "opens": rule != int(Detail.SPAN_END)}
        new |= {"span": edges["a"], "line": edges["line"]}
        self._edges.extend(new | {"early": (time - edges["b"]) * (rule == int(Detail.REQUEST))})

    def close(self) -> History:
        if self.until_ns < 0:
            self.until_ns = self._recording.now_ns
        for name in _COLUMNS:
            setattr(self, name, self._columns[name])
        unknown = np.broadcast_to(np.int32(UNKNOWN), len(self.start))
        self.subject = self._columns["subject"] + UNKNOWN if self._has_subjects else unknown
        self.by_goroutine = ByGoroutine(self.goid, self.start)
        self.next = self.by_goroutine.successors()
        self.span_edges = SpanEdges._make(self._edges[name] for name in SpanEdges._fields)
        cancels = np.concatenate(self._cancels)
        # The waits that a simulated deadline cut short.
        self.cancelled = self.by_goroutine.latest(cancels["goid"], cancels["time"] - 1)
        self.samples = self._samples()
        self.samples_by_goroutine = ByGoroutine(self.samples.goid, self.samples.time)
        return self

    def _samples(self) -> CpuSamples:
        """What shows where goroutines ran: statements, a CPU profile, or else preemptions."""
        work = np.concatenate(self._work)
        if self._recording.scenario:
            return CpuSamples(work["time"], work["goid"], work["line"], work["a"])
        if (profile := self._recording.cpu_samples()) is not None:
            return profile
        rows = np.flatnonzero((self.rule == int(EventKind.PREEMPT)) & (self.line != 0))
        ran = self.by_goroutine.latest(self.goid[rows], self.start[rows] - 1)
        ns = (self.start[rows] - self.start[ran]).clip(0, _TIME_SLICE)
        return CpuSamples(self.start[rows] - 1, self.goid[rows], self.line[rows], ns)

    def functions_at_work(self) -> dict[int, int]:
        """For each line that computes in a simulation, a function that ran it."""
        work = np.concatenate(self._work)
        lines, rows = np.unique(work["line"], return_index=True)
        return dict(zip(lines.tolist(), work["func"][rows].tolist(), strict=True))

    @cached_property
    def turns(self) -> list[Turns] | None:
        return self._recording.turns()

    def end_of(self, rows: Column) -> Numbers:
        following = self.next[rows]
        return np.where(following < 0, self.until_ns, self.start[following])

    @cached_property
    def end(self) -> Numbers:
        return self.end_of(np.arange(len(self.start)))

    def waker_of(self, waits: Column) -> tuple[Numbers, Numbers]:
        """Who ended these waits, and at which line. It is -1 for a wait that has not ended."""
        following = self.next[waits]
        is_open = following < 0
        wakers = np.where(is_open, np.int64(-1), self.waker[following])
        return wakers, self.waker_line[following] * ~is_open

    @cached_property
    def births(self) -> Numbers:
        return rows_with(self.rule, _IS_BIRTH)

    def birth_of(self, goids: Column) -> Numbers:
        """The row that created each goroutine, or -1 if it is older than the recording."""
        first = self.by_goroutine.first(goids)
        return np.where((first >= 0) & _IS_BIRTH[self.rule[first]], first, -1)

    def parent_of(self, goids: Column) -> Numbers:
        """0 if it is not known."""
        births = self.birth_of(goids)
        return np.where(births < 0, 0, self.waker[births])

    def between(self, goids: Column, starts: Column, ends: Column) -> tuple[Numbers, Numbers]:
        """The stretches of these goroutines in these intervals: which interval, and the row."""
        return self.by_goroutine.rows(*self.by_goroutine.bounds(goids, starts, ends, True))

    def stretches(self, goids: Column, starts: Column, ends: Column) -> Stretches:
        which, rows = self.between(goids, starts, ends)
        start = np.maximum(self.start[rows], starts[which])
        end = np.minimum(self.end_of(rows), ends[which])
        kept = (end > start) & (self.status[rows] != int(GStatus.DEAD))
        return Stretches(which[kept], rows[kept], start[kept], end[kept])
