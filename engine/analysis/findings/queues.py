"""Goroutines that could run, and did not."""

from collections import Counter
from collections.abc import Iterator

from gmp_tui.analysis.evidence import Evidence, Site, Stall
from gmp_tui.analysis.findings.base import (
    LONG,
    NOTICEABLE,
    QUEUED,
    Finding,
    Settings,
    falling_behind,
    growth,
    handlers,
    harm,
    harms,
    lines,
    time_in,
)
from gmp_tui.analysis.findings.collector import delayed_pause
from gmp_tui.analysis.findings.machine import busy_cores, throttling
from gmp_tui.analysis.findings.remedies import (
    SIGNAL_ADVICE,
    UNDO_ADVICE,
    back_to_go,
    more_cpu,
    restore_preemption,
)
from gmp_tui.analysis.rules.base import count
from gmp_tui.model.audit import Part
from gmp_tui.model.statements import Measure
from gmp_tui.model.walk import walk
from gmp_tui.scenario.units import format_duration as dur

_RUN_QUEUES = (Part.LOCAL_QUEUE, Part.GLOBAL_QUEUE)
_FAIRNESS = ("local_order", "global_check", "sysmon", "sysmon_period")
_BALANCE = ("stealing", "steal_chance", "steal_remote_after", "handoff", "netpoller", *_FAIRNESS)
_READY = "ready to run but waiting for a P"


def _longest(stall: Stall | None) -> str:
    if not stall or stall.ns < NOTICEABLE:
        return ""
    when = f"{dur(stall.ns)}, from {dur(stall.start_ns)}"
    return f"The longest wait for a P was {when}, by G{stall.goid} in {stall.site}."


def _idle_share(evidence: Evidence) -> float:
    return evidence.idle_p_ns / max(evidence.gomaxprocs * evidence.elapsed_ns, 1)


def _hogs(evidence: Evidence) -> dict[str, Site]:
    """By function: those that spend much of their time in whole slices, and where."""
    slices: Counter[str] = Counter()
    for site, times in evidence.overruns.items():
        slices[site.func] += times
    hogs = {site.func: site for site in evidence.unpreemptible}
    for site, _ in Counter(evidence.overruns).most_common():
        split = evidence.functions.get(site.func)
        running = split.parts[Part.RUNNING] if split else 0
        if split and LONG / 2 * split.count <= running <= 8 * LONG * slices[site.func]:
            hogs.setdefault(site.func, site)
    held = sum(
        time_in(evidence.functions[func], (Part.RUNNING, Part.SYSCALL))
        for func in hogs
        if func in evidence.functions
    )
    return hogs if held >= 0.3 * evidence.total(Part.RUNNING) else {}


def _measurers(evidence: Evidence, span: str) -> Iterator[str]:
    for function in evidence.scenario.functions.values() if evidence.scenario else ():
        if any(isinstance(found, Measure) and found.span == span for found in walk(function.body)):
            yield function.name


def _starved(evidence: Evidence, hogs: dict[str, Site]) -> str:
    """A sentence about the worst victim that is no hog itself."""
    victims = {name: split for name, split in evidence.functions.items() if name not in hogs}
    delayed = {name: time_in(split, QUEUED) for name, split in victims.items()}
    for hurt in harms(evidence, QUEUED):
        # A hog's own span is slow because hogs share the Ps fairly, which starves nobody.
        if hurt.span in victims or not victims.keys().isdisjoint(_measurers(evidence, hurt.span)):
            return hurt.sentence(_READY)
    longest = evidence.longest_queued or Stall(0, 0)
    if longest.site and longest.site.func not in hogs and evidence.unpreemptible:
        if longest.ns >= max(2 * LONG, evidence.elapsed_ns / 4):
            return f"`{longest.site.func}` could not run for much of the run."
    if longest.ns < LONG / 2 and _idle_share(evidence) > 0.1:
        return ""  # many short waits for a thread to wake
    for name in sorted(delayed, key=lambda name: -delayed[name]):
        split = victims[name]
        if delayed[name] >= max(LONG * split.count, 0.5 * split.total_ns):
            share = delayed[name] / split.total_ns
            return f"`{name}` spent {share:.0%} of its life {_READY}."
    return ""


def starvation(evidence: Evidence) -> Finding | None:
    hogs, longest = _hogs(evidence), evidence.longest_queued
    if not (hogs and (victim := _starved(evidence, hogs))):
        return _passed_over(evidence)
    at_once = sum(max(evidence.alive.get(func, [0])) for func in hogs)
    advice, settings = more_cpu(evidence, min(at_once + 1, 8 * evidence.gomaxprocs))
    advice += " Or run fewer long computations at once than there are Ps."
    stubborn = [site for site in hogs.values() if site in evidence.unpreemptible]
    if undo := back_to_go(evidence, *_FAIRNESS, "handoff"):
        advice, settings = UNDO_ADVICE, undo
    elif stubborn and (signals := restore_preemption(evidence)):
        advice, settings = SIGNAL_ADVICE, signals
    culprits = (
        f"{site} could not be preempted."
        if site in stubborn
        else f"{site} kept its P for a whole time slice, {count(evidence.overruns[site], 'time')}."
        for site in [*hogs.values()][:3]
    )
    return Finding(
        "starvation",
        "Starvation: goroutines that keep their Ps make the others wait",
        lines(victim, *culprits, _longest(longest)),
        advice,
        settings,
        longest.start_ns if longest else None,
    )


def _passed_over(evidence: Evidence) -> Finding | None:
    """One goroutine sat in a queue for much of the run while others came and went."""
    longest, usual = evidence.longest_queued, evidence.usual_queued_ns
    frozen = evidence.paused_ns + evidence.throttled_ns
    undo = back_to_go(evidence, *_FAIRNESS)
    least = max(2 * LONG, evidence.elapsed_ns / 4, 100 * usual)
    if not (longest and usual) or longest.ns - frozen < least * (1 if undo else 2):
        return None
    if not undo and (_hogs(evidence) or longest.ns < 1000 * usual):
        return None
    advice, settings = (UNDO_ADVICE, undo) if undo else more_cpu(evidence)
    return Finding(
        "starvation",
        "Starvation: a runnable goroutine is passed over",
        lines(_longest(longest), f"Nine waits in ten took {dur(usual)} or less."),
        advice,
        settings,
        longest.start_ns,
    )


def queue_build_up(evidence: Evidence) -> Finding | None:
    """A batch that keeps every CPU busy has long queues by design, and is no finding."""
    if starvation(evidence) or short_sleeps(evidence):
        return None
    frozen = busy_cores(evidence) or throttling(evidence) or delayed_pause(evidence)
    if frozen and _idle_share(evidence) > 0.25:
        return None  # the queues are a symptom of that
    hurt, longest = harm(evidence, QUEUED), evidence.longest_queued
    waiting = evidence.total(*_RUN_QUEUES) / max(evidence.elapsed_ns, 1)
    crowded = waiting >= 2 * evidence.gomaxprocs and longest and longest.ns >= LONG
    piles = crowded and any(growth(evidence, func) for func in evidence.alive)
    if not (hurt or piles or (crowded and _leaves_cpus_unused(evidence))):
        return None
    undo = back_to_go(evidence, *_BALANCE)
    advice, settings = (UNDO_ADVICE, undo) if undo else more_cpu(evidence)
    idle = _idle_share(evidence)
    queue = (
        f"On average {waiting:,.1f} goroutines were runnable for {count(evidence.gomaxprocs, 'P')}"
    )
    if evidence.longest_queue:
        queue += f", and one queue reached {evidence.longest_queue:,}"
    return Finding(
        "queue-build-up",
        "Queue build-up: work waits for a P",
        lines(
            hurt and hurt.sentence(_READY),
            *falling_behind(evidence)[:2],
            f"{queue}.",
            f"The Ps were busy {1 - idle:.0%} of the time"
            + (", so the queues form in bursts." if idle > 0.4 and not undo else "."),
            _longest(longest),
        ),
        advice,
        settings,
        hurt.time_ns if hurt else longest.start_ns if longest else None,
    )


def _leaves_cpus_unused(evidence: Evidence) -> bool:
    if not (scenario := evidence.scenario):
        return False
    machine = scenario.machine
    usable = min(len(machine.allowed_cpus), machine.cpu_limit or machine.cpus)
    is_unbalanced = _idle_share(evidence) > 0.25 and back_to_go(evidence, *_BALANCE)
    # Goroutines that only start, park and end leave little for more Ps to do.
    goroutines = sum(split.count for split in evidence.functions.values())
    has_work = evidence.total(Part.RUNNING, Part.SYSCALL) >= goroutines * NOTICEABLE / 100
    return has_work and bool(evidence.gomaxprocs + 1 <= usable or is_unbalanced)


def dropped_arrivals(evidence: Evidence) -> Finding | None:
    if not (evidence.scenario and any(evidence.dropped)):
        return None
    loads = evidence.scenario.loads
    full = {number: loads[number].traffic.backlog for number, n in enumerate(evidence.dropped) if n}
    settings: Settings = {f"load.{n}.backlog": min(8 * size, 1_000_000) for n, size in full.items()}
    return Finding(
        "dropped-arrivals",
        "The accept queue overflowed",
        tuple(
            f"{count(evidence.dropped[n], 'arrival')} for `{handlers(evidence)[n]}` found its "
            f"backlog of {size:,} full."
            for n, size in full.items()
        ),
        "A longer backlog rides out a stall or a burst, at the price of waiting in it.",
        settings,
    )


def short_sleeps(evidence: Evidence) -> Finding | None:
    for name, span in evidence.spans.items():
        late, every = span.every.parts[Part.LATE_TIMER], span.every
        rounded = NOTICEABLE / 4 * every.count <= late and _idle_share(evidence) > 0.75
        if rounded and late >= 0.6 * every.total_ns and not evidence.overruns:
            return Finding(
                "short-sleeps",
                "Short sleeps take a whole millisecond",
                (
                    f"On average `{name}` spent {dur(late / every.count)} past its timers, "
                    f"{late / every.total_ns:.0%} of the time.",
                    "An idle runtime waits in the netpoller, whose timeout is in milliseconds.",
                ),
                "Sleep less often and for longer.",
                {"runtime.go": "1.13"},
                span.slowest.wait_start_ns,
                "the same without rounding, in Go 1.13, which slept on a futex",
            )
    return None
