"""The garbage collector, and stopping the world."""

import math

from gmp_tui.analysis.accumulator.counters import Measure
from gmp_tui.analysis.evidence import Evidence, Stall
from gmp_tui.analysis.findings import blame, remedies
from gmp_tui.analysis.findings.finding import (
    LONG,
    NOTICEABLE,
    Finding,
    Harm,
    Settings,
    check,
    harm,
    lines,
    runners,
)
from gmp_tui.analysis.findings.slowness import slowed
from gmp_tui.analysis.paths.activities import Activity
from gmp_tui.model.codes import Wait
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.settings import GOGC_OFF, MB, Runtime
from gmp_tui.model.time_splits import WITHOUT_A_P, Part
from gmp_tui.support.phrasing import count
from gmp_tui.support.units import format_duration as dur
from gmp_tui.support.units import format_size

GC_CPU_SHARE = 0.15
LIVE_HEAP = "/gc/heap/live:bytes"
PAUSED_SHARE = 0.04  # of the run; bringing the Ps back to work after a pause takes longer still
SPARE_PS_SHARE = 0.02  # of the run; waking and marking for them takes several times more
SMALL_HEAP = 4 * MB  # Go's least goal at GOGC=100
LARGE_HEAP = 1024 * MB
GOGC_FOR_SMALL_HEAP = 1600
_AFTER_A_PAUSE = (Part.WORLD_STOPPED, *WITHOUT_A_P)


def _is_small(live: int | None) -> bool:
    return live is not None and 0 < live < SMALL_HEAP


def _marking_cpu(evidence: Evidence) -> int:
    """What the mark workers ran for, and the assists without their waits for work."""
    parts = evidence.totals.of(Measure.PART)
    workers = (each for each in parts if evidence.func(each).endswith("gcBgMarkWorker"))
    waits = (
        each for each in evidence.own(Measure.WAIT) if Wait(each.variant).part == Part.GC_ASSIST
    )
    assists_ns = evidence.total(Part.GC_ASSIST) - sum(each.total for each in waits)
    on_a_core = (Part.RUNNING, Part.CACHE_LINES)
    return assists_ns + sum(each.total for each in workers if each.variant in on_a_core)


def _higher_gomemlimit(present: int, live: int, limit: int) -> tuple[str, Settings]:
    """It must stay under the container's `limit`, or Linux kills the process first."""
    wanted, safe = 2 * max(present, live), remedies.SAFE_GOMEMLIMIT * limit
    advice = f"GOMEMLIMIT, at {format_size(present)}, sets the pace; raise it"
    if not limit or wanted <= safe:
        return f"{advice}.", {"runtime.gomemlimit": remedies.whole_mb(wanted)}
    if safe - live > 2 * max(present - live, 0) and safe > 1.05 * present:
        return f"{advice} as far as is safe.", {"runtime.gomemlimit": remedies.whole_mb(safe)}
    return f"{advice}, and the container's limit with it.", {
        "runtime.gomemlimit": remedies.whole_mb(wanted),
        "machine.memory_limit": remedies.whole_mb(wanted / remedies.SAFE_GOMEMLIMIT),
    }


def _fewer_cycles(evidence: Evidence) -> tuple[str, Settings]:
    runtime = evidence.scenario.runtime if evidence.scenario else Runtime()
    live = evidence.result.metrics[LIVE_HEAP] or 0
    limit = evidence.scenario.machine.memory_limit if evidence.scenario else 0
    wanted = live * (1 + runtime.gogc / 100)
    if runtime.gomemlimit and (runtime.gogc == GOGC_OFF or wanted > 0.8 * runtime.gomemlimit):
        return _higher_gomemlimit(runtime.gomemlimit, live, limit)
    gogc = min(max(4 * runtime.gogc, GOGC_FOR_SMALL_HEAP if _is_small(live) else 100), 100_000)
    if limit and (goal := max(live, SMALL_HEAP) * (1 + gogc / 100)) > 0.8 * limit:
        return (
            "Trade memory for fewer cycles, which takes a higher limit, or allocate less.",
            {"runtime.gogc": gogc, "machine.memory_limit": remedies.whole_mb(limit + goal)},
        )
    advice = "Trade memory for fewer cycles, or allocate less."
    if evidence.scenario and evidence.scenario.heap.live >= LARGE_HEAP:
        advice += " If some of `heap.live` has no pointers, move it to `heap.noscan`."
    return advice, {"runtime.gogc": gogc}


@check(80, blame.allocating, [Part.GC_ASSIST, *_AFTER_A_PAUSE])
def gc_pressure(evidence: Evidence) -> Finding | None:
    hurt = harm(evidence, [Part.GC_ASSIST], share=0.35)
    marked = evidence.totals.of(Measure.CYCLE)
    cycles = sum(each.count for each in marked)
    forced = sum(each.count for each in marked if each.variant)
    if 2 * forced >= cycles:
        return _forced_cycles(evidence, forced, cycles, hurt)
    share = _marking_cpu(evidence) / max(evidence.cpu_ns, 1)
    marking = sum(each.total for each in marked) / evidence.elapsed_ns
    limited = any(each.total for each in evidence.totals.of(EventKind.GC_LIMITER, "on"))
    paused = evidence.result.gc_pause_ns / evidence.elapsed_ns
    marking_cpus = _marking_cpu(evidence) / evidence.elapsed_ns  # many Ps keep marking short
    is_heavy = share >= GC_CPU_SHARE and (marking >= 0.1 or marking_cpus >= 0.5)
    # A service that is mostly idle marks for little of the run, but for much of its work.
    is_heavy |= (
        bool(evidence.service.served and not evidence.scenario)
        and cycles >= max(evidence.elapsed_ns / (10 * LONG), 10)
        and _marking_cpu(evidence)
        >= max(evidence.total(Part.RUNNING) / 3, evidence.elapsed_ns / 100)
    )
    is_frequent = paused >= PAUSED_SHARE and evidence.elapsed_ns / cycles <= LONG
    if not (hurt or limited or (cycles >= 3 and (is_heavy or is_frequent))):
        return None
    assisting, live = evidence.total(Part.GC_ASSIST), evidence.result.metrics[LIVE_HEAP]
    return Finding(
        "gc-pressure",
        "GC pressure: the collector takes the program's time",
        lines(
            hurt and hurt.sentence("helping the collector"),
            f"{count(cycles, 'cycle')} took {share:.0%} of the CPU time, and marking was under "
            f"way for {marking:.0%} of the run.",
            assisting and f"Goroutines that allocate were made to assist for {dur(assisting)}.",
            is_frequent
            and f"A cycle began every {dur(evidence.elapsed_ns / cycles)}. Their pauses took "
            f"{paused:.0%} of the run, and after each the Ps come back to work one by one.",
            live and f"The last cycle left {format_size(live)} of live heap.",
            _is_small(live)
            and "So small a heap fills at once, and the sooner the more Ps take spans from it.",
            limited and "The CPU limiter had to hold the collector back.",
        ),
        *_fewer_cycles(evidence),
        hurt.time_ns if hurt else None,
    )


def _forced_cycles(
    evidence: Evidence, forced: int, cycles: int, hurt: Harm | None
) -> Finding | None:
    """A program that times its own `gc` means to wait. A server's requests do not."""
    waited = slowed(evidence, lambda share: share.activity == Activity.COLLECTOR, 0.35)
    if evidence.scenario:
        if not (hurt and runners(evidence, hurt.span) & evidence.handlers.keys()):
            return None
    if not (forced and (slow := hurt or waited)):
        return None
    asking = evidence.by_site(e for e in evidence.own(Measure.WAIT) if e.variant == Wait.GC_CYCLE)
    return Finding(
        "gc-pressure",
        "GC pressure: requests wait for collections that the program asks for",
        (
            slow.sentence("waiting for the collector"),
            f"{forced:,} of {count(cycles, 'cycle')} were asked for, not paced.",
        ),
        f"Take {'`gc`' if evidence.scenario else 'runtime.GC'} out of the requests' way, and let "
        "GOGC pace the collector.",
        {"heap.live": 0},
        hurt.time_ns if hurt else None,
        "what the cycles cost with no heap to mark at the start",
        blame.of_counts(evidence, asking),
    )


@check(55, blame.allocating, [Part.WORLD_STOPPED])
def pauses_for_idle_ps(evidence: Evidence) -> Finding | None:
    """Each P makes a cycle dearer, whether or not the program has a use for it."""
    if not (scenario := evidence.scenario):
        return None
    result, procs = evidence.result, evidence.gomaxprocs
    used = evidence.total(Part.RUNNING, Part.CACHE_LINES, Part.SYSCALL) / evidence.elapsed_ns
    enough = min(max(math.ceil(2 * used), 2), len(scenario.machine.allowed_cpus))
    spare_ns = 2 * result.gc_cycles * scenario.costs.gc_pause_p * (procs - enough)
    if spare_ns < max(NOTICEABLE, result.gc_pause_ns / 4, SPARE_PS_SHARE * evidence.elapsed_ns):
        return None
    return Finding(
        "pauses-for-idle-ps",
        "Every collection pays for Ps that the program does not need",
        (
            f"{count(result.gc_cycles, 'cycle')} paused for {dur(result.gc_pause_ns)}, of which "
            f"{dur(spare_ns)} went on visiting Ps beyond the first {enough}.",
            f"Each of the {procs} Ps also has a mark worker to wake, and a record to mark.",
        ),
        "Lower GOMAXPROCS, or collect less often.",
        {"runtime.gomaxprocs": enough},
    )


def _slowest_stop(evidence: Evidence) -> Stall | None:
    """The longest that a pause waited for a goroutine, unless it was Linux that held that up."""
    stops = evidence.own(Measure.STOP)
    if not evidence.scenario:  # Linux seldom keeps a thread off its core for so long
        return evidence.longest(stop for stop in stops if stop.largest >= LONG)
    unstoppable = evidence.own(EventKind.RAW_SYSCALL)
    if remedies.restore_preemption(evidence):
        unstoppable += [each for each in evidence.own(EventKind.COMPUTE, "no_calls") if each.total]
    sites = set(map(evidence.site, unstoppable))
    return evidence.longest(stop for stop in stops if evidence.site(stop) in sites)


@check(40, causes=_AFTER_A_PAUSE)
def delayed_pause(evidence: Evidence) -> Finding | None:
    if not (stop := _slowest_stop(evidence)) or not stop.site or stop.ns < NOTICEABLE:
        return None
    hurt = harm(evidence, [Part.WORLD_STOPPED])
    advice, settings, experiment = remedies.SIGNAL_ADVICE, remedies.restore_preemption(evidence), ""
    if not settings:
        settings, experiment = _fewer_cycles(evidence)[1], "how much fewer cycles would help"
        advice = "Look there for a raw syscall, a long copy or a loop that no signal interrupts."
        if evidence.scenario:
            advice = "Make blocking calls through the runtime, not raw."
    is_ongoing = stop.start_ns + stop.ns >= evidence.elapsed_ns
    return Finding(
        "delayed-pause",
        "A goroutine that cannot be preempted delays a pause",
        lines(
            f"From {dur(stop.start_ns)}, the runtime waited {dur(stop.ns)} for G{stop.goid} in "
            f"{stop.site} to stop{', and is still waiting' * is_ongoing}.",
            "The Ps that had stopped ran nothing meanwhile.",
            hurt and hurt.sentence("with the world stopped"),
        ),
        advice,
        settings,
        stop.start_ns,
        experiment,
        blame.of_sites(evidence, [stop.site]),
    )


@check(70, blame.allocating, _AFTER_A_PAUSE)
def long_pause(evidence: Evidence) -> Finding | None:
    pause = evidence.longest(evidence.totals.of(Measure.PAUSE))
    hurt = harm(evidence, [Part.WORLD_STOPPED], share=0.35)
    if not pause or pause.ns < NOTICEABLE or delayed_pause(evidence):
        return None
    if not hurt and evidence.paused_ns < max(LONG, evidence.elapsed_ns / 10):
        return None
    experiment = ""
    if undo := remedies.back_to_go(evidence, "concurrent_mark"):
        advice, settings = remedies.UNDO_ADVICE, undo
    elif 2 * evidence.result.gc_pause_ns > evidence.paused_ns:
        advice, settings = _fewer_cycles(evidence)
    else:
        advice, settings = "Shorten the pause itself.", remedies.more_cpu(evidence)[1]
        experiment = "how much sooner more CPU clears the queue behind it"
    return Finding(
        "long-pause",
        "The world is stopped for long",
        lines(
            hurt and hurt.sentence("with the world stopped"),
            f"The longest pause took {dur(pause.ns)}, from {dur(pause.start_ns)}"
            + (f"; G{pause.goid} in {pause.site} began it." if pause.site else "."),
            f"Pauses took {dur(evidence.paused_ns)} of {dur(evidence.elapsed_ns)}.",
        ),
        advice,
        settings,
        pause.start_ns,
        experiment,
        blame.of_counts(evidence, evidence.by_site(evidence.own(Measure.PAUSE))),
    )
