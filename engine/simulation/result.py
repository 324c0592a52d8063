"""What a run has come to: the object behind `run --json`."""

import dataclasses
import itertools
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from typing import Any

from gmp_tui.analysis.rules.machine import ENDINGS
from gmp_tui.kernel.base.hardware import OUR_PROCESS
from gmp_tui.kernel.base.spans import bucket_range, total_ns
from gmp_tui.kernel.base.state import NEVER, Span, World
from gmp_tui.kernel.gmp.procs import idle_time
from gmp_tui.kernel.services.pacer import heap_goal
from gmp_tui.kernel.step.watch import read_gauge
from gmp_tui.model.codes import Ending, Gauge
from gmp_tui.model.program import Program
from gmp_tui.model.scenario import Scenario
from gmp_tui.model.settings import SECOND, Policy
from gmp_tui.scenario.changes import written_changes
from gmp_tui.scenario.values import changed
from gmp_tui.simulation.unfinished import ages

UNDERSTATED = 1.1  # a figure is, if unfinished requests already raise it by this factor
_PER_MYRIAD = {"p50_ns": 5000, "p90_ns": 9000, "p99_ns": 9900, "p999_ns": 9990, "p9999_ns": 9999}


@dataclass(frozen=True)
class SpanSummary:
    count: int
    mean_ns: int
    p50_ns: int
    p90_ns: int
    p99_ns: int
    p999_ns: int
    p9999_ns: int
    max_ns: int
    per_second: float


@dataclass(frozen=True)
class LoadSummary:
    func: str
    arrived: int
    accepted: int
    dropped: int


@dataclass(frozen=True)
class Floor:
    """The least that a figure of a span comes to if each unfinished request ended now."""

    older: int  # of those requests, than the figure
    at_least_ns: int


@dataclass(frozen=True)
class Unfinished:
    count: int
    oldest_ns: int
    understated: dict[str, Floor]  # by the field of SpanSummary


@dataclass(frozen=True)
class Result:
    """docs/commands.md describes each field."""

    outcome: str
    message: str
    seed: int
    go: str
    gomaxprocs: int
    what_ifs: list[str]
    elapsed_ns: int
    cpu_ns: int
    idle_p_ns: int
    goroutines_created: int
    threads_peak: int
    steals: int
    remote_steals: int
    preemptions: int
    handoffs: int
    migrations: int
    gc_cycles: int
    gc_pause_ns: int
    heap_peak_bytes: int
    throttled_periods: int
    throttled_ns: int
    remote_share: float | None
    loads: list[LoadSummary]
    spans: dict[str, SpanSummary]
    unfinished: dict[str, Unfinished]
    sched_latency: SpanSummary
    metrics: dict[str, Any]
    output: list[str]
    engine: dict[str, int]

    def to_dict(self) -> dict[str, Any]:
        # asdict copies each line of output on its own, which is slow for a million.
        rest = dataclasses.asdict(dataclasses.replace(self, output=[]))
        return rest | {"output": list(self.output)}


def summarise(w: World, scenario: Scenario, program: Program, wall_ns: int) -> Result:
    """A run that has not ended counts as stopped."""
    outcome, message, _ = ENDINGS[Ending(w.ending or Ending.TIME_UP)]
    if w.ending == Ending.TIME_UP and not scenario.duration:
        message = "main had not returned after 10,000 simulated hours; set a `duration`"
    loads = [w.loads[number] for number in range(1, w.loads.used)]
    latency, spans = _summary(w.sched_latency, w.now), span_summaries(w, program)
    return Result(
        outcome=outcome,
        message=message,
        seed=scenario.seed,
        go=scenario.runtime.go,
        gomaxprocs=w.sched.gomaxprocs,
        what_ifs=list(what_ifs(scenario.policy)),
        elapsed_ns=w.now,
        cpu_ns=cpu_time(w),
        idle_p_ns=int(idle_time(w)),
        goroutines_created=w.sched.created,
        threads_peak=w.sched.mcount_peak,
        steals=w.sched.steals,
        remote_steals=w.sched.remote_steals,
        preemptions=w.sysmon.preempts,
        handoffs=w.sysmon.retakes,
        migrations=w.hardware.migrations,
        gc_cycles=w.gc.finished,
        gc_pause_ns=w.gc.pauses_ns,
        heap_peak_bytes=max(w.gc.pacer.heap_peak, w.gc.pacer.heap_live),
        throttled_periods=w.hardware.quota.throttled_periods,
        throttled_ns=throttled_time(w),
        remote_share=remote_share(w),
        loads=[
            LoadSummary(program.functions[load.func], load.arrived, load.accepted, load.dropped)
            for load in loads
        ],
        spans=spans,
        unfinished={
            program.spans[span]: _unfinished(w, span, spans[program.spans[span]])
            for span in sorted({load.span for load in loads})
        },
        sched_latency=latency,
        metrics=runtime_metrics(w, latency),
        output=output_lines(w, program, 0),
        engine={"events": w.events, "steps": w.step, "wall_ns": wall_ns},
    )


def runtime_metrics(w: World, latency: SpanSummary) -> dict[str, Any]:
    """Under the names and in the units of Go's runtime/metrics."""
    percentiles = {
        name.removesuffix("_ns"): ns / SECOND
        for name, ns in vars(latency).items()
        if name.endswith("_ns")
    }
    goal = heap_goal(w)
    return {
        "/sched/gomaxprocs:threads": w.sched.gomaxprocs,
        "/sched/threads/total:threads": w.sched.mcount,
        "/sched/goroutines:goroutines": w.sched.goroutines,
        "/sched/goroutines-created:goroutines": w.sched.created,
        "/sched/goroutines/runnable:goroutines": read_gauge(w, Gauge.RUNNABLE),
        "/sched/goroutines/not-in-go:goroutines": w.sched.nmsyscall,
        "/sched/latencies:seconds": percentiles,
        "/cpu/classes/idle:cpu-seconds": idle_time(w) / SECOND,
        "/gc/cycles/total:gc-cycles": w.gc.finished,
        "/gc/heap/goal:bytes": None if goal == NEVER else goal,
        "/gc/heap/live:bytes": w.gc.pacer.heap_marked,
        "/gc/stack/starting-size:bytes": w.gc.pacer.starting_stack,
        "/memory/classes/heap/stacks:bytes": w.gc.pacer.stack_bytes,
    }


def what_ifs(policy: Policy) -> tuple[str, ...]:
    """The switches that differ from Go, as `--set` would write them."""
    switches = {f"policy.{name}": value for name, value in changed(policy).items()}
    return tuple(
        f"{name.removeprefix('policy.')}={str(value).lower()}"
        for name, value in written_changes(switches).items()
    )


def cpu_time(w: World) -> int:
    running = (w.ms[w.cores[core].current].thread for core in range(w.cores.used))
    ours = (thread for thread in running if thread.id and thread.process == OUR_PROCESS)
    return w.hardware.cpu_ns + sum(max(0, w.now - thread.since) for thread in ours)


def throttled_time(w: World) -> int:
    quota = w.hardware.quota
    return quota.throttled_ns + (w.now - quota.throttled_since if quota.throttled else 0)


def remote_share(w: World) -> float | None:
    touched = w.hardware.local_bytes + w.hardware.remote_bytes
    return w.hardware.remote_bytes / touched if touched else None


def output_lines(w: World, program: Program, first: int) -> list[str]:
    lines = (w.output[row] for row in range(max(first, 0), w.output.used))
    return [program.printed(line.text, line.index, line.depth) for line in lines]


def span_summaries(w: World, program: Program) -> dict[str, SpanSummary]:
    return {name: _summary(w.spans[number], w.now) for number, name in enumerate(program.spans)}


def histogram(span: Span) -> list[tuple[int, int]]:
    """The upper bound and the count of each bucket that has samples."""
    return [(bucket_range(bucket)[1], count) for bucket, count in enumerate(_counts(span)) if count]


def _counts(span: Span) -> list[int]:
    return list(memoryview(span.buckets).cast("B").cast("q"))  # type: ignore[arg-type]


def _rank(samples: int, per_myriad: int) -> int:
    return -(-samples * per_myriad // 10_000)


def _summary(span: Span, elapsed_ns: int) -> SpanSummary:
    if not span.count:
        return SpanSummary(0, 0, 0, 0, 0, 0, 0, 0, 0.0)
    cumulative = list(itertools.accumulate(_counts(span)))

    def percentile(per_myriad: int) -> int:
        least, most = bucket_range(bisect_left(cumulative, _rank(span.count, per_myriad)))
        return (max(least, span.least) + min(most, span.most)) // 2

    p50, p90, p99, p999, p9999 = map(percentile, _PER_MYRIAD.values())
    mean, rate = round(total_ns(span) / span.count), span.count * SECOND / max(elapsed_ns, 1)
    return SpanSummary(span.count, mean, p50, p90, p99, p999, p9999, span.most, rate)


def _unfinished(w: World, number: int, summary: SpanSummary) -> Unfinished:
    span, waiting = w.spans[number], ages(w, number)
    if not waiting:
        return Unfinished(0, 0, {})
    finished = [0, *itertools.accumulate(_counts(span))]
    samples, understated = span.count + len(waiting), {}
    for name in ("mean_ns", *_PER_MYRIAD, "max_ns"):
        reported = getattr(summary, name)
        if not (older := len(waiting) - bisect_right(waiting, reported)):
            continue
        if name == "mean_ns":
            floor = round((total_ns(span) + sum(waiting)) / samples)
        else:
            floor = _at_rank(_rank(samples, _PER_MYRIAD.get(name, 10_000)), finished, waiting)
        if floor > UNDERSTATED * reported:
            understated[name] = Floor(older, floor)
    return Unfinished(len(waiting), waiting[-1], understated)


def _at_rank(rank: int, finished: list[int], waiting: list[int]) -> int:
    """Among both, down to the start of a bucket. `finished` counts the samples before each."""

    def up_to(bucket: int) -> int:
        return finished[bucket + 1] + bisect_right(waiting, bucket_range(bucket)[1])

    return bucket_range(bisect_left(range(len(finished) - 1), rank, key=up_to))[0]
