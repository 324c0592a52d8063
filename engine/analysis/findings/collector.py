"""The garbage collector, and stopping the world."""

from gmp_tui.analysis.evidence import Collection, Evidence
from gmp_tui.analysis.findings.base import (
    LONG,
    NOTICEABLE,
    Finding,
    Harm,
    Settings,
    handlers,
    harm,
    lines,
)
from gmp_tui.analysis.findings.remedies import (
    SIGNAL_ADVICE,
    UNDO_ADVICE,
    back_to_go,
    more_cpu,
    restore_preemption,
)
from gmp_tui.analysis.rules.base import count
from gmp_tui.model.audit import Part
from gmp_tui.model.settings import GOGC_OFF, Runtime
from gmp_tui.scenario.units import exact_size, format_size
from gmp_tui.scenario.units import format_duration as dur

GC_CPU_SHARE = 0.15


def _fewer_cycles(evidence: Evidence) -> tuple[str, Settings]:
    runtime = evidence.scenario.runtime if evidence.scenario else Runtime()
    live = evidence.gc.live_bytes if evidence.gc else 0
    wanted = live * (1 + runtime.gogc / 100)
    if runtime.gomemlimit and (runtime.gogc == GOGC_OFF or wanted > 0.8 * runtime.gomemlimit):
        return (
            f"GOMEMLIMIT, at {format_size(runtime.gomemlimit)}, sets the pace; raise it.",
            {"runtime.gomemlimit": exact_size(2 * max(runtime.gomemlimit, live))},
        )
    gogc = min(max(4 * runtime.gogc, 100), 100_000)
    return "Trade memory for fewer cycles, or allocate less.", {"runtime.gogc": gogc}


def gc_pressure(evidence: Evidence) -> Finding | None:
    hurt = harm(evidence, [Part.GC_ASSIST], share=0.35)
    if not (gc := evidence.gc):
        return None
    if 2 * gc.forced >= gc.cycles:
        return _forced_cycles(evidence, gc, hurt)
    share = gc.cpu_ns / max(evidence.cpu_ns, 1)
    marking = gc.marking_ns / max(evidence.elapsed_ns, 1)
    if not (hurt or gc.limited or (gc.cycles >= 3 and share >= GC_CPU_SHARE and marking >= 0.1)):
        return None
    assisting = evidence.total(Part.GC_ASSIST)
    return Finding(
        "gc-pressure",
        "GC pressure: the collector takes the program's time",
        lines(
            hurt and hurt.sentence("helping the collector"),
            f"{count(gc.cycles, 'cycle')} took {share:.0%} of the CPU time, and marking was under "
            f"way for {marking:.0%} of the run.",
            assisting and f"Goroutines that allocate were made to assist for {dur(assisting)}.",
            gc.live_bytes and f"The last cycle left {format_size(gc.live_bytes)} of live heap.",
            gc.limited and "The CPU limiter had to hold the collector back.",
        ),
        *_fewer_cycles(evidence),
        hurt.time_ns if hurt else None,
    )


def _forced_cycles(evidence: Evidence, gc: Collection, hurt: Harm | None) -> Finding | None:
    """A program that times its own `gc` means to wait. A server's requests do not."""
    if not (hurt and hurt.span in handlers(evidence) and gc.forced):
        return None
    return Finding(
        "gc-pressure",
        "GC pressure: requests wait for collections that the program asks for",
        (
            hurt.sentence("waiting for the collector"),
            f"{gc.forced:,} of {count(gc.cycles, 'cycle')} were asked for, not paced.",
        ),
        "Take `gc` out of the requests' way, and let GOGC pace the collector.",
        {"heap.live": 0},
        hurt.time_ns,
        "what the cycles cost with no heap to mark at the start",
    )


def delayed_pause(evidence: Evidence) -> Finding | None:
    if not (stop := evidence.slowest_stop) or not stop.site or stop.ns < NOTICEABLE:
        return None
    hurt = harm(evidence, [Part.WORLD_STOPPED])
    advice, settings, experiment = SIGNAL_ADVICE, restore_preemption(evidence), ""
    if not settings:
        advice = "Make blocking calls through the runtime, not raw."
        settings, experiment = _fewer_cycles(evidence)[1], "how much fewer cycles would help"
    endless = stop.start_ns + stop.ns >= evidence.elapsed_ns
    return Finding(
        "delayed-pause",
        "A goroutine that cannot be preempted delays a pause",
        lines(
            f"From {dur(stop.start_ns)}, the runtime waited {dur(stop.ns)} for G{stop.goid} in "
            f"{stop.site} to stop{', and is still waiting' * endless}.",
            "The Ps that had stopped ran nothing meanwhile.",
            hurt and hurt.sentence("with the world stopped"),
        ),
        advice,
        settings,
        stop.start_ns,
        experiment,
    )


def long_pause(evidence: Evidence) -> Finding | None:
    pause, hurt = evidence.longest_pause, harm(evidence, [Part.WORLD_STOPPED], share=0.35)
    if not pause or pause.ns < NOTICEABLE or delayed_pause(evidence):
        return None
    if not hurt and evidence.paused_ns < max(LONG, evidence.elapsed_ns / 10):
        return None
    experiment = ""
    if undo := back_to_go(evidence, "concurrent_mark"):
        advice, settings = UNDO_ADVICE, undo
    elif evidence.gc and 2 * evidence.gc.pause_ns > evidence.paused_ns:
        advice, settings = _fewer_cycles(evidence)
    else:
        advice, settings = "Shorten the pause itself.", more_cpu(evidence)[1]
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
    )
