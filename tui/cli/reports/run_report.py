"""A run's result as plain text."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gmp_tui.analysis.recording import Recording
from gmp_tui.experiments.metrics import SPAN_TIMES
from gmp_tui.experiments.objectives import Judgement
from gmp_tui.model import releases
from gmp_tui.model.result import Result, TraceResult
from gmp_tui.model.settings import US, Machine
from gmp_tui.support.phrasing import count, percent
from gmp_tui.support.units import format_duration as dur
from gmp_tui.support.units import format_size
from gmp_tui.tui.cli.reports.tables import paragraphs, table, what_if_label, wrapped

MOST_SPANS = 30
LISTED = 8
NOTABLE_SHARE = 0.01
_OUTCOMES = {"ok": "main returned", "stopped": "main was still running"}
_TIMES = {key: label for key, label in SPAN_TIMES.items() if label != "p99.99"}


def heading(run: Recording, result: Result) -> list[str]:
    if not (scenario := run.scenario):
        kind = "trace" if result.steals is None else "recording"
        notes = (line for note in run.notes for line in wrapped(note))
        return [run.path, f"A {kind} of Go {result.go}, GOMAXPROCS {result.gomaxprocs}", *notes]
    go = releases.label(result.go)
    setting = f"{go}, GOMAXPROCS {result.gomaxprocs}, {_machine(scenario.machine)}"
    lines = [scenario.title or scenario.name, f"{setting}, seed {result.seed}"]
    return lines + what_if_label(result.what_ifs)


def summary(run: Recording, judged: Sequence[Judgement] = ()) -> str:
    result, errors = run.result(), run.error_output()
    races = run.races()
    # A trace can have thousands of names. The longest waits come first, so none is cut off.
    spans = list(result.spans)
    if len(spans) > MOST_SPANS:
        spans = sorted(spans, key=lambda name: -result.spans[name].max_ns)[:LISTED]
    sections = [
        heading(run, result),
        ["Output", *(f"  {line}" for line in result.output)] if result.output else [],
        ["Standard error", *(f"  {line.expandtabs(4)}" for line in errors)] if errors else [],
        *([race.title, *wrapped(race.accesses, "  ")] for race in races[:LISTED]),
        ["Real Go may print something else; `gmp-tui explore` shows what."] * bool(races),
        table([*_figures(result)], "<<"),
        [*_span_table(result, spans), *_rest(len(result.spans) - len(spans), "span")],
        [line for text in _unfinished(result, spans) for line in wrapped(text)],
        _functions(result) if isinstance(result, TraceResult) else [],
        _assertions(judged, knows_errors=bool(run.scenario)) if judged else [],
    ]
    return paragraphs(sections)


def _assertions(judgements: Sequence[Judgement], knows_errors: bool) -> list[str]:
    rows = [
        ("ok" if each.is_met else "FAILED", str(each.objective), each.miss or _basis(each))
        for each in judgements
    ]
    unknown = not knows_errors and any(each.is_met and each.samples for each in judgements)
    caveat = ["A trace does not record which requests failed, so their times count too."] * unknown
    return ["Assertions", *(f"  {row}" for row in table(rows, "<<<")), *caveat]


def _basis(judgement: Judgement) -> str:
    text = judgement.objective.metric.text(judgement.value)
    if judgement.samples is not None:
        text += f", of {count(judgement.samples, 'sample')}"
    return text + f"; {judgement.under_way or 0:,} more had not ended" * bool(judgement.under_way)


def _rest(number: int, thing: str) -> list[str]:
    return [f"--json has {count(number, f'more {thing}')}."] * (number > 0)


def _machine(machine: Machine) -> str:
    text = count(machine.cpus, "CPU")
    if machine.nodes > 1:
        text += f" on {machine.nodes} nodes"
    return text + (f" limited to {machine.cpu_limit:g}" if machine.cpu_limit else "")


def _figures(result: Result) -> Iterator[tuple[str, str]]:
    outcome = f"{result.outcome}: "  # with which Go's own message for a panic begins too
    yield "Outcome", outcome + (result.message or _OUTCOMES[result.outcome]).removeprefix(outcome)
    yield "Elapsed", dur(result.elapsed_ns)
    if result.cpu_ns is not None:
        yield "CPU", f"{dur(result.cpu_ns)} ({result.cpu_ns / max(result.elapsed_ns, 1):.2f} CPUs)"
    failed = f", {result.goroutines_failed:,} failed" if result.goroutines_failed else ""
    yield "Goroutines", f"{result.goroutines_created:,} created{failed}"
    yield "Threads", f"{result.most_threads:,} {'at most' if result.threads_peak else 'seen'}"
    across = f" ({result.remote_steals:,} across nodes)" if result.remote_steals else ""
    decisions = count(result.preemptions, "preemption"), count(result.handoffs, "hand-off")
    steals = [] if result.steals is None else [count(result.steals, "steal") + across]
    yield "Scheduler", ", ".join([*steals, *decisions])
    if (queued := result.sched_latency).count:
        p50, p99, most = map(dur, (queued.p50_ns, queued.p99_ns, queued.max_ns))
        yield "Run queues", f"p50 {p50}, p99 {p99}, max {most}"
    if (first := result.start_latency) and first.count:
        p50, p99, most = map(dur, (first.p50_ns, first.p99_ns, first.max_ns))
        yield "First run", f"p50 {p50}, p99 {p99}, max {most} after `go`"
    yield from _contention(result)
    if result.gc_cycles:
        paused, peak = dur(result.gc_pause_ns), format_size(result.heap_peak_bytes or 0)
        yield "GC", f"{count(result.gc_cycles, 'cycle')}, {paused} paused, heap up to {peak}"
        yield from _collector(result)
    if (stat := result.cpu_stat) and (result.throttled_ns or stat.nr_throttled):
        periods = f"{stat.nr_throttled:,} of {count(stat.nr_periods, 'period')}"
        summed = f"{dur(stat.throttled_usec * US)} summed over CPUs"
        yield "Throttled", f"{dur(result.throttled_ns or 0)}; cpu.stat has {periods}, {summed}"
    if stat and stat.nr_bursts:
        excess = dur(stat.burst_usec * US)
        yield "Bursts", f"{excess} over the quota, in {count(stat.nr_bursts, 'period')}"
    for other in result.neighbours or ():
        waits = f"p99 {dur(other.wait_p99_ns)}, max {dur(other.wait_max_ns)}"
        yield "Neighbour", f"ran {dur(other.cpu_ns)}, waited {dur(other.waited_ns)} ({waits})"
    if result.remote_share is not None:
        yield "Memory", f"{result.remote_share:.0%} of reads were remote"
    for load in result.loads or ():
        yield "Load", f"{load.func}: {load.arrived:,} arrived, {load.dropped:,} dropped"
    if isinstance(result, TraceResult):
        for state, total in result.states.items():
            yield state.capitalize(), f"{dur(total.total_ns)}, {count(total.entered, 'time')}"
        unknown = "CPU time, cores, throttling, which queue, steals, output"
        yield "Not recorded", unknown if result.steals is None else "waits for a core, throttling"
    yield "Engine", f"{count(result.engine['events'], 'event')} in {dur(result.engine['wall_ns'])}"


def _contention(result: Result) -> Iterator[tuple[str, str]]:
    stalls = Counter(result.contention_ns)
    if (share := stalls.total() / max(result.cpu_ns or 0, 1)) >= NOTABLE_SHARE:
        most = stalls.most_common(1)[0][0].replace("_", " ")
        yield "Cache lines", f"{dur(stalls.total())} of waiting, {share:.0%} of CPU; most: {most}"


def _collector(result: Result) -> Iterator[tuple[str, str]]:
    if marking := +Counter(result.gc_cpu_ns):
        each = (f"{dur(ns / result.gc_cycles)} {kind}" for kind, ns in marking.most_common())
        yield "Marking", f"{', '.join(each)} in a cycle"
    if result.resident_peak_bytes and result.faulted_bytes is not None:
        resident, faulted = map(format_size, (result.resident_peak_bytes, result.faulted_bytes))
        yield "Resident", f"up to {resident}, {faulted} faulted in"


def _unfinished(result: Result, spans: Sequence[str]) -> Iterator[str]:
    for name in spans:
        if (left := result.unfinished[name]).understated:
            counts = {"never ended": left.count, "were dropped": left.dropped}
            fates = " and ".join(f"{n:,} {fate}" for fate, n in counts.items() if n)
            yield (
                f"Of `{name}`, {fates}, up to {dur(left.oldest_ns)} old. They count at their age, "
                "and `>` marks a time that is still rising with them."
            )


def _span_table(result: Result, spans: Sequence[str]) -> list[str]:
    has_errors = any(result.spans[name].errors for name in spans)
    rows = [("Span", "done", "open", *["errors"] * has_errors, *_TIMES.values())]
    for name in spans:
        span, left = result.spans[name], result.unfinished[name]
        times = (">" * (key in left.understated) + dur(getattr(span, key)) for key in _TIMES)
        shown = times if span.count or span.max_ns else "-" * len(_TIMES)
        errors = [percent(span.error_rate or 0)] * has_errors
        rows.append((name, f"{span.count:,}", f"{left.count:,}", *errors, *shown))
    return table(rows, "<" + ">" * (len(rows[0]) - 1)) if spans else []


def _functions(result: TraceResult) -> list[str]:
    rows = [(f"{number:,}", name) for name, number in [*result.functions.items()][:LISTED]]
    listed = table([("Goroutines", "Start function"), *rows], "><")
    return [*listed, *_rest(len(result.functions) - LISTED, "function")]
