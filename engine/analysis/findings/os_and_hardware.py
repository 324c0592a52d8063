"""What Linux and the hardware did, which Go cannot see."""

import math

from gmp_tui.analysis.accumulator.counters import Measure
from gmp_tui.analysis.evidence import Evidence, Stall
from gmp_tui.analysis.findings import blame
from gmp_tui.analysis.findings.finding import (
    LONG,
    NOTICEABLE,
    Finding,
    Settings,
    check,
    falling_behind,
    harm,
    lines,
    threads_ran_out,
)
from gmp_tui.analysis.findings.remedies import (
    UNDO_ADVICE,
    against_neighbours,
    back_to_go,
    is_crowded_out,
    more_cores,
    rival_weight,
    uses_its_quota,
)
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.releases import release_of
from gmp_tui.model.settings import MAX_THREADS, Machine
from gmp_tui.model.time_splits import WITHOUT_A_P, Part
from gmp_tui.scenario.changes import written_changes
from gmp_tui.support.phrasing import count
from gmp_tui.support.units import format_duration as dur

BUSIEST_PS = 0.7  # the share of their time above which requests wait long for them
LEFT_BY_MARKING = 0.75  # of the Ps
SPARE_THREADS = 16  # beyond two for each P


@check(50, blame.computing, [Part.THROTTLED, *WITHOUT_A_P])
def throttling(evidence: Evidence) -> Finding | None:
    hurt = harm(evidence, [Part.THROTTLED], share=0.25)
    spells = evidence.totals.of(Measure.THROTTLE)
    longest = evidence.longest(spells)
    share = sum(each.total for each in spells) / evidence.elapsed_ns
    stat = evidence.result.cpu_stat
    if not (evidence.scenario and stat and longest):
        return None
    if not (hurt or share >= 0.02 or _stalls_a_span(evidence, longest)):
        return None
    machine, procs = evidence.scenario.machine, evidence.gomaxprocs
    runtime, used = evidence.scenario.runtime, evidence.cpu_ns / evidence.elapsed_ns
    limit = machine.cpu_limit or used  # unless it was set mid-run
    quota = limit * machine.cpu_period
    unspent = max(each.largest for each in evidence.totals.of(EventKind.THROTTLE, "unspent"))
    # If our weight earns less than the limit, it is the neighbours who make goroutines queue.
    is_outweighed = is_crowded_out(evidence) and _earned_cpus(machine) < limit
    return Finding(
        "throttling",
        "Throttling: the CPU limit stops threads until the next period",
        lines(
            hurt and hurt.sentence("throttled"),
            f"Threads were throttled for {share:.1%} of the run and up to {dur(longest.ns)} at a "
            f"time; cpu.stat counts {stat.nr_throttled:,} of {count(stat.nr_periods, 'period')}.",
            procs > limit
            and f"With {count(procs, 'P')} busy, a quota of {dur(quota)} lasts "
            f"{dur(quota / procs)} of each {dur(machine.cpu_period)} period.",
            unspent >= quota / 4
            and f"Cores draw it 5 ms at a time, so threads stopped while up to {dur(unspent)} of "
            "it lay unused with other cores.",
            f"On average it used {used:.2f} of {limit:.3g} CPUs.",
            procs > max(2, math.ceil(limit))
            and not (runtime.gomaxprocs or release_of(runtime).container_aware)
            and "GOMAXPROCS ignores the limit, unless both Go and go.mod are 1.25 or later.",
        ),
        *_against_throttling(evidence, machine, limit, hurt is not None),
        longest.start_ns,
        harm=evidence.cost_in([Part.THROTTLED]) if is_outweighed else 0,
    )


def _stalls_a_span(evidence: Evidence, spell: Stall) -> bool:
    """A goroutine that joins throttled ones is not throttled itself, but is as late."""
    for name, span in evidence.spans.items():
        start, ns = span.slowest.start_ns, span.slowest.split.total_ns
        overlap = min(start + ns, spell.start_ns + spell.ns) - max(start, spell.start_ns)
        if ns >= 2 * evidence.result.spans[name].p50_ns and overlap >= max(ns / 2, LONG):
            return True
    return False


def _against_throttling(
    evidence: Evidence, machine: Machine, limit: float, is_hurt: bool
) -> tuple[str, Settings]:
    fewer, is_short = math.ceil(limit), uses_its_quota(evidence)  # Go rounds up too
    if limit >= 1 and _would_gain_from(evidence, fewer):
        if not is_short or (is_hurt and not falling_behind(evidence)):
            advice = "About as many Ps as the limit spread the quota over the whole period."
            return advice, {"runtime.gomaxprocs": fewer}
    if not is_short and machine.cpu_burst < machine.quota:
        advice = "The work fits the limit on average; let cpu.max.burst save quota for its peaks."
        return advice, written_changes({"machine.cpu_burst": machine.quota})
    advice = "The work needs more CPU than the limit gives; raise it, or shed work."
    return advice, {"machine.cpu_limit": round(2 * limit, 3)}


def _would_gain_from(evidence: Evidence, procs: int) -> bool:
    """Fewer Ps help requests that others' work gets throttled.

    They slow a job that is parallel, requests that would then queue behind each other, and threads
    that each get only part of a core.
    """
    spans = [span.every for span in evidence.spans.values()]
    is_parallel = any(2 * each.time_in(Part.CHILDREN) > each.total_ns for each in spans)
    own_work = max((each.time_in(Part.RUNNING) for each in spans), default=0)
    usable = procs * (LEFT_BY_MARKING if evidence.result.gc_cycles else 1)
    would_queue = own_work > BUSIEST_PS * usable * evidence.elapsed_ns
    is_harmful = is_parallel or would_queue or is_crowded_out(evidence)
    return evidence.gomaxprocs > procs and not is_harmful


@check(60, blame.computing, [Part.WAITING_FOR_CORE, *WITHOUT_A_P])
def busy_cores(evidence: Evidence) -> Finding | None:
    hurt = harm(evidence, [Part.WAITING_FOR_CORE], share=0.35)
    waited, ran = evidence.total(Part.WAITING_FOR_CORE), evidence.total(Part.RUNNING)
    makes_queues = is_crowded_out(evidence) and harm(evidence, WITHOUT_A_P)
    if not (evidence.scenario and (hurt or makes_queues or waited >= max(LONG, ran / 3))):
        return None
    machine, procs = evidence.scenario.machine, evidence.gomaxprocs
    cpus = len(machine.allowed_cpus)
    theirs = evidence.neighbours_cpu_ns
    settings: Settings
    if machine.neighbour and (procs <= cpus or theirs >= evidence.cpu_ns / 4):
        cause = _what_neighbours_take(machine, theirs / evidence.elapsed_ns)
        advice, settings = against_neighbours(machine)
    elif procs > cpus:
        cause = f"{count(procs, 'P')} share {count(cpus, 'CPU')}."
        advice, settings = "Use no more Ps than CPUs.", {"runtime.gomaxprocs": cpus}
    else:
        cause = (
            f"Up to {evidence.result.most_threads:,} threads share {count(cpus, 'CPU')}. On a busy "
            "machine Linux hardly looks for an idle core, and takes ticks to even the queues out."
        )
        advice = "Threads in C, and threads that wake, need cores beyond those of the Ps."
        settings = more_cores(machine) | {"runtime.gomaxprocs": procs}
    return Finding(
        "busy-cores",
        "Threads wait for a core",
        lines(
            hurt and hurt.sentence("on a thread that had no core"),
            f"Goroutines ran for {dur(ran)} and waited {dur(waited)} for a core.",
            cause,
        ),
        advice,
        settings,
        hurt.time_ns if hurt else None,
    )


def _what_neighbours_take(machine: Machine, their_cpus: float) -> str:
    threads = count(sum(neighbour.threads for neighbour in machine.neighbour), "thread")
    cause = f"Other processes run {threads} on this machine, and use {their_cpus:.2f} CPUs."
    if theirs := rival_weight(machine):
        cause += (
            f" Containers share by cpu.weight: our {machine.weight:,} against their {theirs:,} "
            f"earns at most {_earned_cpus(machine):.2g} CPUs of a full machine, however many Ps "
            "there are."
        )
    return cause


def _earned_cpus(machine: Machine) -> float:
    return machine.weight / (machine.weight + rival_weight(machine)) * machine.cpus


@check(65, blame.computing)
def delayed_neighbour(evidence: Evidence) -> Finding | None:
    """One that sleeps between bursts, and would find a CPU free if we left it one."""
    if not evidence.scenario:
        return None
    machine, procs = evidence.scenario.machine, evidence.gomaxprocs
    spare = machine.cpus - sum(neighbour.threads for neighbour in machine.neighbour)
    pairs = zip(machine.neighbour, evidence.result.neighbours or (), strict=False)
    delayed = [
        figures
        for neighbour, figures in pairs
        if neighbour.idle and not figures.throttled_periods
        if figures.wait_max_ns >= NOTICEABLE and figures.waited_ns >= figures.cpu_ns / 50
    ]
    if not (delayed and 0 < spare < procs):
        return None
    worst = max(delayed, key=lambda figures: figures.waited_ns)
    return Finding(
        "delayed-neighbour",
        "Our threads keep a neighbour waiting",
        lines(
            f"It ran for {dur(worst.cpu_ns)} and waited {dur(worst.waited_ns)} for a core, up to "
            f"{dur(worst.wait_max_ns)} at a time.",
            f"{count(procs, 'P')} can fill the machine's {count(machine.cpus, 'CPU')}, and a "
            "thread that runs keeps its core until a tick.",
            evidence.result.gc_cycles
            and "In a collection every idle P marks, so even a light program fills them all.",
        ),
        "Leave it a CPU: use fewer Ps than the machine has.",
        {"runtime.gomaxprocs": max(spare // machine.threads_per_core, 1)},
    )


def _holding_threads(evidence: Evidence) -> blame.Blame:
    calls = blame.of_counts(evidence, evidence.by_site(evidence.own(Measure.SYSCALL)))
    return calls or blame.of_events(evidence, EventKind.LOCK_THREAD, "depth")


@check(140, _holding_threads)
def thread_growth(evidence: Evidence) -> Finding | None:
    peak, exhausted = evidence.result.most_threads, threads_ran_out(evidence)
    if peak <= 2 * evidence.gomaxprocs + SPARE_THREADS and not exhausted:
        return None
    calls = evidence.by_site(evidence.own(Measure.SYSCALL)).most_common(2)
    settings: Settings = {"policy.handoff": "never"}
    advice = "Limit the calls in flight, with a channel or a pool of workers."
    experiment = "the run with one call at a time for each P, as a what-if"
    if undo := back_to_go(evidence, "netpoller"):
        advice, settings, experiment = UNDO_ADVICE, undo, ""
    elif exhausted or not calls:
        advice = "Limit the goroutines that hold a thread at once."
        experiment = "whether it dies under another cap on threads"
        settings = {"runtime.max_threads": min(4 * peak if exhausted else peak // 2, MAX_THREADS)}
    return Finding(
        "thread-growth",
        "Thread growth: each blocked or locked goroutine holds a thread",
        lines(
            f"The process reached {peak:,} threads for {count(evidence.gomaxprocs, 'P')}"
            + (", and died of it." if exhausted else ". Go keeps idle threads for ever."),
            *(f"{site} made blocking calls of {dur(ns)} in all." for site, ns in calls if ns),
        ),
        advice,
        settings,
        max((each.last_ns for each in evidence.totals.of(EventKind.M_CREATE)), default=None),
        experiment,
    )


@check(150, lambda e: blame.of_events(e, EventKind.TOUCH, "size"), [Part.REMOTE_MEMORY])
def remote_memory(evidence: Evidence) -> Finding | None:
    remote, ran = evidence.total(Part.REMOTE_MEMORY), evidence.total(Part.RUNNING)
    if remote < max(LONG, ran / 10):
        return None
    advice = "Go ignores NUMA. Run a process on each node."
    settings: Settings = {"policy.steal_remote_after": 3}
    experiment = "what a NUMA-aware Go would gain, as a what-if"
    machine = evidence.scenario.machine if evidence.scenario else Machine()
    cores_needed = (evidence.cpu_ns - remote) / evidence.elapsed_ns
    if not machine.cpuset and cores_needed < machine.cores_per_node:
        advice, experiment = "Go ignores NUMA. The work fits one node, so keep it there.", ""
        settings = {"machine.cpuset": f"0-{machine.cpus_per_node - 1}"}
    return Finding(
        "remote-memory",
        "Goroutines run far from their memory",
        (f"Reading another node's memory added {dur(remote)} to {dur(ran)} of running.",),
        advice,
        settings,
        experiment=experiment,
    )
