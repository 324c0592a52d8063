"""Goroutines that could run, and did not."""

from collections import Counter

from gmp_tui.analysis.accumulator.counters import Measure
from gmp_tui.analysis.evidence import Evidence, Stall
from gmp_tui.analysis.findings import blame, remedies
from gmp_tui.analysis.findings.collector import delayed_pause
from gmp_tui.analysis.findings.finding import (
    LONG,
    NOTICEABLE,
    Finding,
    check,
    falling_behind,
    growth,
    harm,
    harms,
    lines,
    runners,
)
from gmp_tui.analysis.findings.os_and_hardware import busy_cores, throttling
from gmp_tui.analysis.findings.slowness import slowed
from gmp_tui.analysis.paths.activities import Activity
from gmp_tui.analysis.recording import Site
from gmp_tui.analysis.totals import Total
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.time_splits import RUN_QUEUES, WITHOUT_A_P, Part
from gmp_tui.support.phrasing import count
from gmp_tui.support.units import format_duration as dur

_FAIRNESS = ("local_order", "global_check", "sysmon", "sysmon_period")
_BALANCE = ("stealing", "steal_chance", "steal_remote_after", "handoff", "netpoller", *_FAIRNESS)
_READY = "ready to run but waiting for a P"


def _longest(stall: Stall | None) -> str:
    if not stall or stall.ns < NOTICEABLE:
        return ""
    when = f"{dur(stall.ns)}, from {dur(stall.start_ns)}"
    return f"The longest wait for a P was {when}, by G{stall.goid} in {stall.site}."


def _overruns(evidence: Evidence) -> Counter[Site]:
    """Whole time slices used. A loop of `go` statements runs long, but delays only its own work."""
    if not evidence.program:  # sysmon's requests are not known
        return evidence.by_site(evidence.own(Measure.LONG_RUN), "count")
    return evidence.by_site(_requests_to_yield(evidence), "count")


def _requests_to_yield(evidence: Evidence) -> list[Total]:
    spawning, working = (
        {each.line for each in evidence.own(kind)} for kind in (EventKind.GO, EventKind.COMPUTE)
    )
    requests = evidence.own(EventKind.PREEMPT_REQUEST, "heard")
    return [each for each in requests if each.line in working or each.line not in spawning]


def _unpreemptible(evidence: Evidence) -> list[Site]:
    return [evidence.site(each) for each in _requests_to_yield(evidence) if each.total < each.count]


def _hogs(evidence: Evidence) -> dict[str, Site]:
    """By function: those that spend much of their time in whole slices, and where."""
    slices: Counter[str] = Counter()
    for site, times in (overruns := _overruns(evidence)).items():
        slices[site.func] += times
    hogs = {site.func: site for site in _unpreemptible(evidence)}
    for site, _ in overruns.most_common():
        split = evidence.functions.get(site.func)
        running = split.time_in(Part.RUNNING) if split else 0
        if split and LONG / 2 * split.count <= running <= 8 * LONG * slices[site.func]:
            hogs.setdefault(site.func, site)
    held = sum(
        evidence.functions[func].time_in(Part.RUNNING, Part.SYSCALL)
        for func in hogs
        if func in evidence.functions
    )
    return hogs if held >= 0.3 * evidence.total(Part.RUNNING) else {}


def _is_saturated(evidence: Evidence) -> bool:
    """Whether a real run's Ps are never idle."""
    return not evidence.scenario and evidence.idle_share <= 0.05


def _harm_at_saturation(evidence: Evidence) -> float:
    """With no P idle a larger limit would not help, so the waits for limits count here too."""
    if not _is_saturated(evidence):
        return 0
    queued = sum(cost for cause, cost in evidence.costs.items() if cause[0] == Activity.LIMIT)
    return queued + evidence.cost_in(WITHOUT_A_P)


def _crowded_out(evidence: Evidence) -> str:
    """A sentence, if a real run's Ps are never idle and its requests wait for them.

    Timers then fire late and the network is seldom polled, but a real run shows those delays as
    part of the sleep or the call. So a small share of visible waiting is enough.
    """
    if not _is_saturated(evidence):
        return ""
    hurt = slowed(evidence, lambda share: share.activity == Activity.RUNNABLE, share=0.1)
    hidden = "With no P idle, timers and network calls are noticed late too."
    if hurt:
        return f"{hurt.sentence(_READY)} {hidden}"
    if (share := evidence.costs[Activity.RUNNABLE, None]) >= 0.1:
        return f"Requests queued for {share:.0%} of their time behind others {_READY}. {hidden}"
    return ""


def _children_queue(evidence: Evidence) -> str:
    """A sentence, if a load's requests wait for goroutines of theirs that wait for a P."""
    has_children = any(span.every.time_in(Part.CHILDREN) for span in evidence.spans.values())
    if not (evidence.scenario and evidence.scenario.loads and has_children):
        return ""
    hurt = slowed(evidence, lambda share: share.activity == Activity.RUNNABLE, share=0.5)
    return hurt.sentence(f"with its goroutines {_READY}") if hurt else ""


def _starved(evidence: Evidence, hogs: dict[str, Site]) -> str:
    """A sentence about the worst victim that is no hog itself."""
    victims = {name: split for name, split in evidence.functions.items() if name not in hogs}
    delayed = {name: split.time_in(*WITHOUT_A_P) for name, split in victims.items()}
    for hurt in harms(evidence, WITHOUT_A_P):
        # A hog's own span is slow because hogs share the Ps fairly, which starves nobody.
        if hurt.span in victims or not victims.keys().isdisjoint(runners(evidence, hurt.span)):
            return hurt.sentence(_READY)
    if crowded_out := _crowded_out(evidence):
        return crowded_out
    if _unpreemptible(evidence):
        for name, ns in delayed.items():
            if ns >= max(2 * LONG, evidence.elapsed_ns / 4) * victims[name].count:
                return f"`{name}` could not run for much of the run."
    if (evidence.longest_queued or Stall(0, 0)).ns < LONG / 2 and evidence.idle_share > 0.1:
        return ""  # many short waits for a thread to wake
    for name in sorted(delayed, key=lambda name: -delayed[name]):
        split = victims[name]
        if delayed[name] >= max(LONG * split.count, 0.5 * split.total_ns):
            share = delayed[name] / split.total_ns
            return f"`{name}` spent {share:.0%} of its life {_READY}."
    return ""


@check(110, blame.computing, WITHOUT_A_P)
def starvation(evidence: Evidence) -> Finding | None:
    if pair := _behind_ping_pong(evidence):  # sysmon's request makes one of them look like a hog
        return pair
    hogs, longest = _hogs(evidence), evidence.longest_queued
    if not (hogs and (victim := _starved(evidence, hogs))):
        return _passed_over(evidence)
    at_once = sum(max(evidence.alive.get(func, [0])) for func in hogs)
    advice, settings = remedies.more_cpu(evidence, min(at_once + 1, 8 * evidence.gomaxprocs))
    advice += " Or run fewer long computations at once than there are Ps."
    slices = _overruns(evidence)
    unpreempted = [site for site in hogs.values() if site in _unpreemptible(evidence)]
    if undo := remedies.back_to_go(evidence, *_FAIRNESS, "handoff"):
        advice, settings = remedies.UNDO_ADVICE, undo
    elif unpreempted and (signals := remedies.restore_preemption(evidence)):
        advice, settings = remedies.SIGNAL_ADVICE, signals
    culprits = (
        f"{site} could not be preempted."
        if site in unpreempted
        else f"{site} kept its P for a whole time slice, {count(slices[site], 'time')}."
        for site in [*hogs.values()][:3]
    )
    return Finding(
        "starvation",
        "Starvation: goroutines that keep their Ps make the others wait",
        lines(victim, *culprits, _longest(longest)),
        advice,
        settings,
        longest.start_ns if longest else None,
        blame=blame.of_sites(evidence, hogs.values()) if evidence.scenario else (),
        harm=_harm_at_saturation(evidence),
    )


def _behind_ping_pong(evidence: Evidence) -> Finding | None:
    """Goroutines that wake each other share one time slice, so none of them looks like a hog."""
    hurt_funcs = {
        name for hurt in harms(evidence, WITHOUT_A_P) for name in runners(evidence, hurt.span)
    }
    for waits in sorted(evidence.own(Measure.BEHIND_PING_PONG), key=lambda each: -each.total):
        name, pair = evidence.func(waits), {waits.subject, waits.variant}
        split, longest = evidence.functions[name], evidence.longest([waits])
        matters = 2 * waits.total >= (
            split.time_in(*WITHOUT_A_P) if name in hurt_funcs else split.total_ns
        )
        is_long = waits.total >= LONG / 2 * waits.count
        if longest and waits.func not in pair and matters and is_long:
            names = " and ".join(f"`{evidence.recording.functions[func]}`" for func in sorted(pair))
            return Finding(
                "starvation",
                "Starvation: goroutines that wake each other keep their P through runnext",
                (
                    f"Goroutines in {names} handed the P to each other, ahead of its queue. They "
                    "share one time slice, and only its end lets another goroutine run.",
                    f"`{name}` waited behind them for {dur(waits.total)} in all; "
                    f"G{longest.goid} did for {dur(longest.ns)} at once.",
                ),
                "Give the others a P of their own, or have the pair yield or work in batches.",
                remedies.more_cpu(evidence)[1],
                longest.start_ns,
                blame=blame.of_counts(
                    evidence,
                    evidence.by_site(
                        (e for e in evidence.own(Measure.WAIT) if e.func in pair), "count"
                    ),
                ),
            )
    return None


def _passed_over(evidence: Evidence) -> Finding | None:
    """One goroutine sat in a queue for much of the run while others came and went."""
    longest, usual = evidence.longest_queued, evidence.result.sched_latency.p90_ns
    frozen = evidence.paused_ns + (evidence.result.throttled_ns or 0)
    undo = remedies.back_to_go(evidence, *_FAIRNESS)
    least = max(2 * LONG, evidence.elapsed_ns / 4, 100 * usual)
    if not (longest and usual) or longest.ns - frozen < least * (1 if undo else 2):
        return None
    if not undo and (_hogs(evidence) or longest.ns < 1000 * usual):
        return None
    advice, settings = (remedies.UNDO_ADVICE, undo) if undo else remedies.more_cpu(evidence)
    return Finding(
        "starvation",
        "Starvation: a runnable goroutine is passed over",
        lines(_longest(longest), f"Nine waits in ten took {dur(usual)} or less."),
        advice,
        settings,
        longest.start_ns,
    )


@check(120, blame.computing, WITHOUT_A_P)
def queue_build_up(evidence: Evidence) -> Finding | None:
    """A batch that keeps every CPU busy has long queues by design, and is no finding."""
    if starvation(evidence) or short_sleeps(evidence):
        return None
    frozen = busy_cores(evidence) or throttling(evidence) or delayed_pause(evidence)
    if frozen and evidence.idle_share > 0.25:
        return None  # the queues are a symptom of that
    hurt, longest = harm(evidence, WITHOUT_A_P), evidence.longest_queued
    waiting = evidence.total(*RUN_QUEUES) / evidence.elapsed_ns
    crowded = waiting >= 2 * evidence.gomaxprocs and longest and longest.ns >= LONG
    piles = crowded and any(growth(evidence, func) for func in evidence.alive)
    crowded_out = "" if hurt else _crowded_out(evidence) or _children_queue(evidence)
    if not (hurt or crowded_out or piles or (crowded and _leaves_cpus_unused(evidence))):
        return None
    undo = remedies.back_to_go(evidence, *_BALANCE)
    advice, settings = (remedies.UNDO_ADVICE, undo) if undo else remedies.more_cpu(evidence)
    idle = evidence.idle_share
    queue = (
        f"On average {waiting:,.1f} goroutines were runnable for {count(evidence.gomaxprocs, 'P')}"
    )
    lengths = [each.largest + 1 for each in evidence.totals.of(EventKind.RUN_LOCAL, "left")]
    lengths += [each.largest for each in evidence.totals.of(EventKind.RUN_GLOBAL, "had")]
    if lengths:
        queue += f", and one queue reached {max(lengths):,}"
    return Finding(
        "queue-build-up",
        "Queue build-up: work waits for a P",
        lines(
            hurt.sentence(_READY) if hurt else crowded_out,
            *falling_behind(evidence)[:2],
            f"{queue}.",
            f"The Ps were busy {1 - idle:.0%} of the time"
            + (", so the queues form in bursts." if idle > 0.4 and not undo else "."),
            _longest(longest),
        ),
        advice,
        settings,
        hurt.time_ns if hurt else longest.start_ns if longest else None,
        harm=_harm_at_saturation(evidence),
    )


def _leaves_cpus_unused(evidence: Evidence) -> bool:
    if not (scenario := evidence.scenario):
        return False
    machine = scenario.machine
    usable = min(len(machine.allowed_cpus), machine.cpu_limit or machine.cpus)
    is_unbalanced = evidence.idle_share > 0.25 and remedies.back_to_go(evidence, *_BALANCE)
    # Goroutines that only start, park and end leave little for more Ps to do.
    goroutines = sum(split.count for split in evidence.functions.values())
    has_work = evidence.total(Part.RUNNING, Part.SYSCALL) >= goroutines * NOTICEABLE / 100
    return has_work and bool(evidence.gomaxprocs + 1 <= usable or is_unbalanced)


@check(160, lambda e: blame.of_events(e, EventKind.BLOCK_SLEEP, "duration"), [Part.LATE_TIMER])
def short_sleeps(evidence: Evidence) -> Finding | None:
    has_limit = evidence.scenario and evidence.scenario.runtime.gomemlimit  # 1.13 knows none
    for name, span in evidence.spans.items():
        late, every = span.every.time_in(Part.LATE_TIMER), span.every
        rounded = NOTICEABLE / 4 * every.count <= late and evidence.idle_share > 0.75
        if rounded and late >= 0.6 * every.total_ns and not _overruns(evidence):
            return Finding(
                "short-sleeps",
                "Short sleeps take a whole millisecond",
                (
                    f"On average `{name}` spent {dur(late / every.count)} past its timers, "
                    f"{late / every.total_ns:.0%} of the time.",
                    "An idle runtime waits in the netpoller, whose timeout is in milliseconds.",
                ),
                "Sleep less often and for longer.",
                {"runtime.go": "1.13"} | ({"runtime.gomemlimit": "off"} if has_limit else {}),
                span.slowest.wait_start_ns,
                "the same without rounding, in Go 1.13, which slept on a futex",
            )
    return None
