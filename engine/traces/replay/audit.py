"""Where the goroutines' time went in a whole trace, and the evidence for findings."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from gmp_tui.analysis.evidence import Collection, Contention, Evidence, Parked, Site, Stall
from gmp_tui.model.audit import LABELS, Audit, Part, Sample, SpanAudit, Split
from gmp_tui.model.settings import MS
from gmp_tui.traces.ordering.codes import What
from gmp_tui.traces.replay.index import ROW_BITS, ROW_MASK, Index
from gmp_tui.traces.tables import Stack
from gmp_tui.traces.totals import Intervals, gc_pauses, held_ns, intervals, user_spans
from gmp_tui.traces.trace import AFTER, SLICE, Numbers, own_call

QUEUED = Part.LOCAL_QUEUE  # stands for any queue
TRACE_LABELS = LABELS | {QUEUED: "waiting for a P", Part.CHANNEL: "channel or other wait"}
_BY_STATE = np.array([-1, QUEUED, Part.RUNNING, Part.SYSCALL, Part.CHANNEL])[AFTER]
_BY_REASON = {
    "network": Part.NETWORK_OR_SLEEP,
    "sleep": Part.NETWORK_OR_SLEEP,
    "preempted": QUEUED,
    "GC mark assist wait for work": Part.GC_ASSIST,
}
_MOST_SAMPLES = 500  # of a span; beyond that, evenly spaced ones stand for the rest
_TIME_SLICE = 10 * MS


def _split(count: int, totals: np.ndarray) -> Split:
    return Split(count, {part: int(totals[part]) for part in Part})


def _wait_at(stack: Stack) -> Part:
    top = " ".join(call.func for call in stack[:3])
    return Part.LOCK if "Mutex)" in top else Part.CHILDREN if "Group).Wait" in top else Part.CHANNEL


class Auditor:
    def __init__(self, index: Index) -> None:
        self._index, self._trace, self._rows = index, index.trace, index.rows
        trace = index.trace
        self._of_text = np.array([_BY_REASON.get(text, -1) for text in trace.texts])
        self._of_stack = np.array(list(map(_wait_at, trace.stacks)))

    def _parts(self, rows: Numbers) -> Numbers:
        """What a goroutine does from each of these rows on; -1 if it has ended."""
        parts: Numbers = _BY_STATE[self._rows.what[rows]]
        blocks = np.flatnonzero(self._rows.what[rows] == int(What.BLOCK))
        said = self._of_text[self._rows.ref[rows[blocks]]]
        parts[blocks] = np.where(said >= 0, said, self._of_stack[self._rows.stack[rows[blocks]]])
        return parts

    def _stretches(self) -> Iterator[tuple[Numbers, Numbers, Numbers]]:
        """Each state of each of the program's goroutines: its row, part and length."""
        keys, times = self._index.gs.keys, self._rows.time
        for first in range(1, len(keys), SLICE):
            own = keys[first : first + SLICE]
            later = np.append(keys[first + 1 : first + SLICE + 1], -1)[: len(own)]
            goes_on = later >> ROW_BITS == own >> ROW_BITS
            ends = np.where(goes_on, times[(later & ROW_MASK) * goes_on], self._trace.elapsed_ns)
            rows = own & ROW_MASK
            parts = self._parts(rows)
            kept = (parts >= 0) & ~self._trace.is_system[own >> ROW_BITS]
            yield rows[kept], parts[kept], (ends - times[rows])[kept]

    def sample(self, g: int, begin: int, end: int) -> Sample:
        """One goroutine's time from the row `begin` up to the step `end`."""
        index = self._index
        start_ns = int(self._rows.time[begin])
        rows = np.append(index.gs.of(g, begin + 1, 1), index.gs.of(g, end, end, begin + 1))
        times = self._rows.time[rows].clip(start_ns)
        parts = self._parts(rows)
        lengths = np.diff(times, append=index.time_of(end)) * (parts >= 0)
        split = _split(1, np.bincount(parts.clip(0), lengths, len(Part)))
        waits = lengths * (parts == int(QUEUED))
        waits = waits if 10 * waits.sum() > lengths.sum() else lengths * (parts > 0)
        goid = int(self._trace.goids[g])
        if not waits.any():
            return Sample(goid, start_ns, split, None, 0, 0)
        at = waits.argmax()
        return Sample(goid, start_ns, split, Part(parts[at]), int(times[at]), int(waits[at]))

    def _span(self, found: Intervals) -> SpanAudit:
        def samples(order: Numbers) -> list[Sample]:
            chosen = order[
                np.linspace(0, len(order) - 1, min(len(order), _MOST_SAMPLES), dtype=int)
            ]
            edges = zip(found.begins[chosen].tolist(), found.ends[chosen].tolist(), strict=True)
            return [self.sample(int(self._rows.g[begin]), begin, end + 1) for begin, end in edges]

        def together(order: Numbers) -> Split:
            parts = [list(sample.split.parts.values()) for sample in samples(order)]
            return _split(len(order), np.mean(parts, axis=0) * len(order))

        order = found.lengths(self._trace).argsort()
        slowest = order[-max(1, len(order) // 100) :]
        return SpanAudit(together(order), together(slowest), samples(order[-1:])[0])

    def _site(self, row: int) -> Site:
        call = own_call(self._trace.stacks[self._rows.stack[row]])
        func = self._trace.function(self._rows.g[row])
        return Site(func, call.line, os.path.basename(call.file)) if call else Site(func)

    def _stall(self, row: int, ns: int, site: Site | None = None) -> Stall:
        goid = int(self._trace.goids[self._rows.g[row]])
        return Stall(int(self._rows.time[row]), int(ns), goid, site or self._site(row))

    def _by_site(self, rows: Numbers, lengths: Numbers) -> Iterator[tuple[Site, Numbers, Numbers]]:
        stacks = self._rows.stack[rows]
        order = stacks.argsort(kind="stable")
        for same in (
            np.split(order, np.flatnonzero(np.diff(stacks[order])) + 1) if len(rows) else ()
        ):
            yield self._site(rows[same[0]]), rows[same], lengths[same]

    def _parked(self) -> Iterator[Parked]:
        trace = self._trace
        gs, rows = self._index.alive(self._index.steps)
        rows = np.sort(rows[(self._rows.what[rows] == int(What.BLOCK)) & ~trace.is_system[gs]])
        for site, same, _ in self._by_site(rows, rows):
            goids, reason = trace.goids[self._rows.g[same[:3]]].tolist(), trace.wait_reason(same[0])
            since, part = int(self._rows.time[same[0]]), Part(self._parts(same[:1])[0])
            yield Parked(site, len(same), goids, since, f"`{reason}`", part)

    def _collection(self) -> tuple[Collection, Numbers]:
        """Also each function's time in assists."""
        trace, rows = self._trace, self._rows
        names, of_g = trace.functions
        assists = intervals(trace, What.ASSIST_BEGIN, What.ASSIST_END)
        gs = rows.g[assists.begins].astype(np.int64)
        # An assist that was interrupted counts up to that point.
        changes = self._index.gs.first(gs, assists.begins)
        ends = np.where(changes >= 0, np.minimum(changes, assists.ends), assists.ends)
        assisting = np.bincount(of_g[gs], rows.time[ends] - rows.time[assists.begins], len(names))
        leaves = rows.where(What.BLOCK, What.STOP)
        working = rows.value[leaves[trace.is_mark_worker[rows.g[leaves]]]].sum()
        cycles = intervals(trace, What.GC_BEGIN, What.GC_END, by_goroutine=False)
        stacks = (trace.stacks[stack] for stack in rows.stack[cycles.begins])
        collection = Collection(
            len(cycles.ends),
            int(working + assisting.sum()),
            int(cycles.lengths(trace).sum()),
            int(gc_pauses(trace).sum()),
            sum(any(call.func == "runtime.GC" for call in stack) for stack in stacks),
        )
        return collection, assisting.astype(np.int64)

    def _functions(self, assisting: Numbers) -> dict[str, Split]:
        names, of_g = self._trace.functions
        totals = np.zeros((len(names), len(Part)))
        for rows, parts, lengths in self._stretches():
            cells = of_g[self._rows.g[rows]] * len(Part) + parts
            totals += np.bincount(cells, lengths, totals.size).reshape(totals.shape)
        moved = np.minimum(assisting, totals[:, Part.RUNNING])
        totals[:, Part.RUNNING] -= moved
        totals[:, Part.GC_ASSIST] += moved
        counts = np.bincount(of_g[1:][~self._trace.is_system[1:]], minlength=len(names))
        return {names[f]: _split(int(counts[f]), totals[f]) for f in np.flatnonzero(counts)}

    def _waits(self) -> dict[Part, list[Contention]]:
        """In syscalls and for locks, by site."""
        found: dict[Part, dict[Site, Contention]] = {Part.SYSCALL: {}, Part.LOCK: {}}
        for rows, parts, lengths in self._stretches():
            for part, sites in found.items():
                chosen = parts == int(part)
                for site, same, ns in self._by_site(rows[chosen], lengths[chosen]):
                    known = sites.get(site, Contention(site, 0, 0))
                    longest = self._stall(same[ns.argmax()], ns.max())
                    if known.longest and known.longest.ns > longest.ns:
                        longest = known.longest
                    total = known.wait_ns + int(ns.sum())
                    sites[site] = Contention(site, known.waits + len(ns), total, longest)
        return {part: list(sites.values()) for part, sites in found.items()}

    def _longest_queued(self, starts: Numbers) -> Stall | None:
        if not len(starts):
            return None
        row = starts[self._rows.value[starts].argmax()]
        ns, g = int(self._rows.value[row]), self._rows.g[row]
        site = Site(self._trace.function(g))
        return Stall(int(self._rows.time[row]) - ns, ns, int(self._trace.goids[g]), site)

    @cached_property
    def evidence(self) -> Evidence:
        index, trace, rows = self._index, self._trace, self._rows
        names, of_g = trace.functions
        collection, assisting = self._collection()
        functions, waits = self._functions(assisting), self._waits()
        busy_ns = held_ns(trace, trace.elapsed_ns)
        quarters = rows.time.searchsorted(np.arange(1, 5) * trace.elapsed_ns // 4, side="right")
        alive = np.array([np.bincount(of_g[index.alive(s)[0]], None, len(names)) for s in quarters])
        stops, starts = (rows.where(kind) for kind in (What.STOP, What.START))
        stops = stops[(rows.value[stops] >= _TIME_SLICE) & ~trace.is_system[rows.g[stops]]]
        starts = starts[~trace.is_system[rows.g[starts]]]
        pauses = index.stops.lengths(trace)
        longest = [self._stall(index.stops.begins[at], pauses[at]) for at in pauses.argsort()[-1:]]
        return Evidence(
            elapsed_ns=max(trace.elapsed_ns, 1),
            gomaxprocs=trace.gomaxprocs,
            cpu_ns=busy_ns,
            idle_p_ns=trace.gomaxprocs * trace.elapsed_ns - busy_ns,
            functions=functions,
            spans=self._spans(),
            alive={name: alive[:, f].tolist() for f, name in enumerate(names) if name in functions},
            parked=list(self._parked()),
            longest_queued=self._longest_queued(starts),
            usual_queued_ns=int(np.quantile(rows.value[starts], 0.9)) if len(starts) else 0,
            overruns=Counter(map(self._site, stops.tolist())),
            threads_peak=trace.threads_seen,
            syscall_ns={call.site: call.wait_ns for call in waits[Part.SYSCALL]},
            locks=waits[Part.LOCK],
            gc=collection,
            longest_pause=longest[0] if longest else None,
            paused_ns=int(pauses.sum()),
        )

    def _spans(self) -> dict[str, SpanAudit]:
        """Of regions, and of tasks that end on the goroutine that began them."""
        audits = {}
        for name, found in user_spans(self._trace).items():
            whole = self._rows.g[found.begins] == self._rows.g[found.ends]
            if whole.all():
                audits[name] = self._span(found)
        return audits

    def audit(self, goid: int) -> Audit:
        functions, index = self.evidence.functions, self._index
        totals = np.array([sum(s.parts[part] for s in functions.values()) for part in Part])
        every = _split(sum(split.count for split in functions.values()), totals)
        g = index.g_of(goid) if goid else 0
        one = self.sample(g, int(index.first_rows[g]), index.steps) if g else None
        return Audit(every, functions, self.evidence.spans, one)
