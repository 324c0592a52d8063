"""Gathers evidence from the whole log of a run, a batch of rows at a time."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import numpy as np

from gmp_tui.analysis.changes import Rows
from gmp_tui.analysis.evidence import Buffer, Contention, Site, Stall
from gmp_tui.analysis.requests import Requests
from gmp_tui.model.codes import LOCK_WAITS, PICKS, Rule, Wait
from gmp_tui.model.opcodes import Func, Op
from gmp_tui.model.program import Program

_LOOK_BACK = 4096  # rows, from the end of a stop to the goroutine that held it up


def longer(known: Stall | None, other: Stall) -> Stall:
    return known if known and known.ns >= other.ns else other


def _sums(funcs: Any, numbers: Any, amounts: Any) -> dict[tuple[int, int], int]:
    """The amounts added up for each pair of a function and a number."""
    keys, which = np.unique(numbers.astype(np.int64) << 16 | funcs, return_inverse=True)
    sums = np.bincount(which, np.broadcast_to(amounts, funcs.shape), len(keys))
    pairs = zip(keys.tolist(), sums.tolist(), strict=True)
    return {(key & 0xFFFF, key >> 16): int(amount) for key, amount in pairs}


class _Waits:
    """Pairs each row that blocks on a lock or a channel with the one that ends the wait."""

    def __init__(self) -> None:
        self._blocked: dict[int, tuple[int, int, int, int]] = {}  # by goid: time, what, func, line
        self._waits: Counter[int] = Counter()
        self._timeouts: Counter[int] = Counter()
        self._ns: defaultdict[int, Counter[tuple[int, int]]] = defaultdict(Counter)  # by place
        self._longest: dict[int, tuple[int, int, int]] = {}  # start, ns, goid

    def add(self, rows: Rows) -> None:
        columns = (rows[name].tolist() for name in ("time", "goid", "b", "func", "line"))
        blocking = (rows["rule"] != Rule.READY).tolist()
        for blocks, now, goid, subject, func, line in zip(blocking, *columns, strict=True):
            if blocks:
                self._blocked[goid] = now, subject, func, line
            elif goid in self._blocked:
                by_timer = not subject  # a READY row has its waker there
                start, subject, func, line = self._blocked.pop(goid)
                self._timeouts[subject] += by_timer
                self._waits[subject] += 1
                self._ns[subject][func, line] += now - start
                if now - start > self._longest.get(subject, (0, 0))[1]:
                    self._longest[subject] = start, now - start, goid

    def contentions(
        self, program: Program, names: Sequence[str], starvations: Counter[int]
    ) -> list[Contention]:
        found = []
        for subject, longest in self._longest.items():
            places = self._ns[subject]
            func, line = places.most_common(1)[0][0]
            site, waits = Site(program.functions[func], line), self._waits[subject]
            details = names[subject], starvations[subject], self._timeouts[subject]
            found.append(Contention(site, waits, places.total(), Stall(*longest), *details))
        return found


class Tally:
    """Its memory grows with the program's text and its blocked goroutines, never with time."""

    def __init__(self, program: Program, elapsed_ns: int, handlers: Collection[str]) -> None:
        self._program = program
        self._elapsed_ns = elapsed_ns
        self._births = np.zeros((4, len(program.functions)), np.int64)  # less deaths, by quarter
        self._locks, self._sends = _Waits(), _Waits()
        self.requests = Requests(program, handlers)
        self._selects = self.requests.selects()
        self._sent: Counter[tuple[int, int]] = Counter()  # by function and channel
        self._ahead: Counter[tuple[int, int]] = Counter()
        self._starvations: Counter[int] = Counter()
        self._recent: Rows | None = None
        ops = [(op.code, op.line) for op in program.code]
        # A loop of `go` statements runs long, but what it delays is its own work.
        self._spawning = {line for code, line in ops if code == Op.GO} - {
            line for code, line in ops if code in (Op.CPU, Op.SPIN)
        }

        self.longest_queue = 0
        self.longest_queued: Stall | None = None
        self.overruns: Counter[Site] = Counter()
        self.unpreemptible: Counter[Site] = Counter()
        self.syscall_ns: Counter[Site] = Counter()
        self.last_thread_ns: int | None = None
        self.longest_throttle: Stall | None = None
        self.longest_pause: Stall | None = None
        self.slowest_stop: Stall | None = None  # with the last goroutine to stop
        self.paused_ns = self.marking_ns = self.scanned_bytes = self.forced_cycles = 0
        self.limited = False
        self.ending: Stall | None = None

    def add(self, rows: Rows) -> None:
        rule = rows["rule"].copy()

        def having(*rules: Rule) -> Rows:
            return rows.take(np.flatnonzero(np.logical_or.reduce([rule == int(r) for r in rules])))

        self._queues(having(*PICKS))
        self._lives(having(Rule.GO, Rule.EXIT))
        if len(requests := having(Rule.PREEMPT_REQUEST)):
            requests = requests[~np.isin(requests["line"], list(self._spawning))]
            self._by_site(self.overruns, requests, 1)
            self._by_site(self.unpreemptible, requests[requests["b"] == 0], 1)
        if len(calls := having(Rule.SYSCALL)):
            self._by_site(self.syscall_ns, calls, calls["a"])
        if len(created := having(Rule.M_CREATE)):
            self.last_thread_ns = int(created["time"][-1])
        if len(thaws := having(Rule.UNTHROTTLE)):
            self.longest_throttle = self._longest(self.longest_throttle, thaws, "a")
        if self.requests.funcs and self._program.channels:
            self._channels(having(Rule.BLOCK_CHAN, Rule.BLOCK_SELECT, Rule.READY, Rule.CHAN_SEND))
        if self._program.locks:
            waits = having(Rule.BLOCK_LOCK, Rule.READY)
            self._locks.add(waits[np.isin(waits["a"], LOCK_WAITS)])
            self._starvations.update(having(Rule.LOCK_STARVING)["a"].tolist())
        if len(restarts := having(Rule.RESTART)):
            self.paused_ns += int(restarts["b"].sum())
            self.longest_pause = self._longest(self.longest_pause, restarts, "b")
        if len(having(Rule.STOPPED)):
            self._stops(rows)
        self.marking_ns += int(having(Rule.GC_END)["c"].sum())
        self.scanned_bytes += int(having(Rule.GC_MARK)["c"].sum())
        self.forced_cycles += int((having(Rule.GC_TRIGGER)["b"] == 0).sum())
        self.limited |= bool(having(Rule.GC_LIMITER)["a"].any())
        for end in having(Rule.END):
            self.ending = self._stall(end, end["time"], 0)
        self._recent = rows[-_LOOK_BACK:]

    def _site(self, func: int, line: int) -> Site:
        return Site(self._program.functions[func], int(line))

    def _stall(self, row: Any, end_ns: int, ns: int) -> Stall:
        site = self._site(row["func"], row["line"]) if row["goid"] else None
        return Stall(int(end_ns - ns), int(ns), int(row["goid"]), site)

    def _longest(self, known: Stall | None, rows: Rows, field: str) -> Stall:
        """Among rows that are logged at the end of a stall, and hold its length."""
        row = rows[rows[field].argmax()]
        return longer(known, self._stall(row, row["time"], row[field]))

    def _by_site(self, totals: Counter[Site], rows: Rows, amounts: Any) -> None:
        for (func, line), amount in _sums(rows["func"], rows["line"], amounts).items():
            if func >= Func.ACCEPT:
                totals[self._site(func, line)] += amount

    def _queues(self, picks: Rows) -> None:
        ours, rule = picks["func"] >= Func.ACCEPT, picks["rule"]
        if ours.any():
            row = picks[np.where(ours, picks["a"], -1).argmax()]
            self.longest_queued = longer(
                self.longest_queued, self._stall(row, row["time"], row["a"])
            )
            local = picks["b"].max(where=rule == Rule.RUN_LOCAL, initial=-1) + 1
            shared = picks["c"].max(where=rule == Rule.RUN_GLOBAL, initial=0)
            self.longest_queue = max(self.longest_queue, int(local), int(shared))

    def _channels(self, rows: Rows) -> None:
        rows, pools = rows.compress(np.isin(rows["func"], self.requests.funcs)), self.requests.pools
        rule, reason = rows["rule"], rows["a"]
        waits = (rule == Rule.BLOCK_CHAN) & ((reason == Wait.CHAN_SEND) | np.isin(rows["b"], pools))
        for (func, line), chan in self._selects.items():
            here = (rule == Rule.BLOCK_SELECT) & (rows["func"] == func) & (rows["line"] == line)
            rows["b"][here] = chan  # where BLOCK_CHAN has it
            waits |= here
        waits |= (rule == Rule.READY) & (reason <= Wait.SELECT)
        self._sends.add(rows.compress(waits))
        sends = rows.compress((rule == Rule.CHAN_SEND) & ~np.isin(rows["a"], pools))
        self._sent.update(_sums(sends["func"], sends["a"], 1))
        self._ahead.update(_sums(sends["func"], sends["a"], sends["b"] - 1))

    def _lives(self, rows: Rows) -> None:
        quarter = np.minimum(rows["time"] // (self._elapsed_ns // 4 + 1), 3)
        np.add.at(self._births, (quarter, rows["func"]), np.where(rows["rule"] == Rule.GO, 1, -1))

    def _stops(self, rows: Rows) -> None:
        place = int(np.where(rows["rule"] == Rule.STOPPED, rows["b"], -1).argmax())
        stopped = rows[place]
        if self.slowest_stop and self.slowest_stop.ns >= stopped["b"]:
            return
        before = rows[max(place - _LOOK_BACK, 0) : place]
        if self._recent is not None and place < _LOOK_BACK:
            before = np.append(self._recent, before)
        last_m = before["m"][before["rule"] == Rule.P_STOP][-1:]
        held_up = before[np.isin(before["m"], last_m) & (before["goid"] != 0)]
        if len(held_up):
            self.slowest_stop = self._stall(held_up[-1], stopped["time"], stopped["b"])

    def buffers(self, left: Callable[[int], int]) -> Iterator[Buffer]:
        """`left` says how many values a channel holds at the end."""
        for (func, chan), sent in self._sent.items():
            name, mean = self._program.channels[chan], self._ahead[func, chan] / sent
            yield Buffer(name, self._program.functions[func], mean, left(chan))

    @property
    def alive(self) -> dict[str, list[int]]:
        totals = self._births.cumsum(axis=0).T.tolist()
        named = list(zip(self._program.functions, totals, strict=True))
        return dict(named[len(Func) :])

    @property
    def locks(self) -> list[Contention]:
        return self._locks.contentions(self._program, self._program.locks, self._starvations)

    @property
    def full_channels(self) -> list[Contention]:
        return self._sends.contentions(self._program, self._program.channels, Counter())
