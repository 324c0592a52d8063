"""The form of a finding, and the tests that rules share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from gmp_tui.analysis.evidence import Evidence
from gmp_tui.model.audit import Part, Split
from gmp_tui.model.settings import MAX_CPUS, MAX_PS, MS, Machine, Policy
from gmp_tui.scenario.changes import written_changes
from gmp_tui.scenario.units import format_duration as dur

Settings = Mapping[str, object]

NOTICEABLE = 1 * MS
LONG = 10 * MS  # a time slice
QUEUED = (Part.LOCAL_QUEUE, Part.GLOBAL_QUEUE, Part.NOT_POLLED, Part.LATE_TIMER)
LEAST_GROWTH = 20  # goroutines, in the second half of a run


@dataclass(frozen=True)
class Finding:
    kind: str
    title: str
    evidence: tuple[str, ...]
    advice: str
    settings: Settings  # to try, as `--set` takes them
    time_ns: int | None = None  # a moment that shows it
    experiment: str = ""  # if the settings are no cure, what they show instead


def lines(*sentences: object) -> tuple[str, ...]:
    """Those that there is evidence for."""
    return tuple(sentence for sentence in sentences if sentence and isinstance(sentence, str))


def time_in(split: Split, parts: Iterable[Part]) -> int:
    return sum(split.parts[part] for part in parts)


@dataclass(frozen=True)
class Harm:
    """What some parts cost a span."""

    span: str
    whom: str
    ns: float  # for each sample
    share: float
    time_ns: int

    def sentence(self, doing: str) -> str:
        return f"{self.whom} spent {dur(self.ns)} {doing}, {self.share:.0%} of the time."


def harms(evidence: Evidence, parts: Sequence[Part], share: float = 0.5) -> list[Harm]:
    """The spans that these parts slow down, worst first. A rarer delay has to be a larger one."""
    found = []
    for name, span in evidence.spans.items():
        outlier = 10 * span.every.total_ns / span.every.count
        tests = (
            (span.every, f"On average `{name}`", share, NOTICEABLE),
            (span.slowest_percent, f"The slowest 1% of `{name}`", share, 2 * LONG),
            (span.slowest_percent, f"The slowest 1% of `{name}`", 1.8 * share, NOTICEABLE),
            (span.slowest.split, f"The slowest `{name}`", 1.8 * share, max(LONG, outlier)),
        )
        for split, whom, least_share, least_ns in tests:
            spent = time_in(split, parts)
            if spent >= max(least_ns * split.count, least_share * split.total_ns):
                ns, its_share = spent / split.count, spent / split.total_ns
                found.append(Harm(name, whom, ns, its_share, span.slowest.wait_start_ns))
                break
    return sorted(found, key=lambda harm: -harm.ns)


def harm(evidence: Evidence, parts: Sequence[Part], share: float = 0.5) -> Harm | None:
    return next(iter(harms(evidence, parts, share)), None)


def growth(evidence: Evidence, func: str) -> str:
    """A sentence, if that function's goroutines pile up throughout the run."""
    first, half, third, end = evidence.alive.get(func, (0, 0, 0, 0))
    if first <= half < third < end and end >= max(1.5 * half, half + LEAST_GROWTH):
        return f"`{func}` goroutines pile up: {half:,} were alive halfway, and {end:,} at the end."
    return ""


def is_many(left: int, requests: int) -> bool:
    """More than would merely be in flight at the end."""
    return left >= max(LEAST_GROWTH, requests / 20)


def threads_ran_out(evidence: Evidence) -> bool:
    return "thread exhaustion" in evidence.message


def falling_behind(evidence: Evidence) -> tuple[str, ...]:
    """Requests may pile up before they are accepted, where no goroutine stands for them."""
    left, requests = evidence.unfinished, evidence.requests
    return lines(
        is_many(left, requests)
        and f"Of {requests:,} requests, {left:,} had not finished at the end.",
        *(growth(evidence, func) for func in evidence.alive),
    )


def handlers(evidence: Evidence) -> list[str]:
    return [load.func for load in evidence.scenario.loads] if evidence.scenario else []


def back_to_go(evidence: Evidence, *switches: str) -> Settings:
    """The settings that undo those of these what-if switches that are on."""
    policy, real = evidence.scenario.policy if evidence.scenario else Policy(), Policy()
    changed = (name for name in switches if getattr(policy, name) != getattr(real, name))
    return written_changes({f"policy.{name}": getattr(real, name) for name in changed})


ON_TIMING = "whether it depends on timing"
SIGNAL_ADVICE = "Let a signal preempt the loop, or put a call in it."
UNDO_ADVICE = "A what-if switch is on; see what real Go does."


def more_cpu(evidence: Evidence, least_ps: int = 0) -> tuple[str, Settings]:
    """Whichever is short: the quota, Ps or cores."""
    procs, scenario = evidence.gomaxprocs, evidence.scenario
    wanted = min(max(2 * procs, least_ps), MAX_PS)
    doubled = {"runtime.gomaxprocs": wanted}
    if not scenario:
        return "Give it more Ps, if the machine has the cores.", doubled
    machine, cpus = scenario.machine, len(scenario.machine.allowed_cpus)
    if uses_its_quota(evidence):
        raised = {"machine.cpu_limit": 2 * machine.cpu_limit}
        return "It uses all of its CPU limit; raise that, or shed work.", raised | (
            doubled if procs < 2 * machine.cpu_limit else {}
        )
    limit = machine.cpu_limit if 0 < machine.cpu_limit < cpus else 0
    if procs < (usable := int(limit) if limit else cpus):
        room = f"The limit is {limit:g}" if limit else f"The machine has {cpus}"
        advice = f"{room} CPUs, and GOMAXPROCS is {procs}; give it more Ps."
        return advice, {"runtime.gomaxprocs": min(wanted, usable)}
    if evidence.cpu_ns < 0.5 * (procs * evidence.elapsed_ns - evidence.idle_p_ns):
        return "The Ps are mostly held by blocked threads, so more Ps need no more cores.", doubled
    if limit and procs < cpus:
        wanted = min(wanted, cpus)
        return (
            f"More Ps alone would risk throttling under a limit of {limit:g} CPUs; raise the "
            "limit with them, or shed work.",
            {"machine.cpu_limit": round(limit * wanted / procs, 3), "runtime.gomaxprocs": wanted},
        )
    bigger = more_cores(machine, -(-wanted // procs))
    if machine.cpu_limit:
        bigger["machine.cpu_limit"] = round(machine.cpu_limit * wanted / procs, 3)
    return "Every CPU has a P already; add cores, or shed work.", bigger | doubled


def more_cores(machine: Machine, times: int = 2) -> dict[str, object]:
    if len(machine.allowed_cpus) < machine.cpus:
        return {"machine.cpuset": f"0-{machine.cpus - 1}"}
    times = min(times, MAX_CPUS // machine.cpus)
    cpuset = {"machine.cpuset": f"0-{times * machine.cpus - 1}"} if machine.cpuset else {}
    return {"machine.cores_per_node": times * machine.cores_per_node, **cpuset}


def uses_its_quota(evidence: Evidence) -> bool:
    limit = evidence.scenario.machine.cpu_limit if evidence.scenario else 0
    return bool(limit) and evidence.cpu_ns >= 0.95 * limit * evidence.elapsed_ns


def other_timing(evidence: Evidence) -> Settings:
    """An experiment for a fault that only a change to the program cures."""
    return {"runtime.gomaxprocs": 1 if evidence.gomaxprocs > 1 else 2}


def restore_preemption(evidence: Evidence) -> Settings:
    """Empty if signals can preempt already."""
    if not evidence.scenario:
        return {}
    runtime = evidence.scenario.runtime
    newer: dict[str, object] = {"runtime.go": "1.26"} if runtime.go == "1.13" else {}
    return newer | ({} if runtime.async_preempt else {"runtime.async_preempt": True})
