"""The settings that findings suggest."""

from dataclasses import replace
from typing import Any

from gmp_tui.analysis.evidence import Evidence
from gmp_tui.analysis.findings.finding import Settings
from gmp_tui.model.releases import default_gomaxprocs, release_of
from gmp_tui.model.settings import MAX_CPU_WEIGHT, MAX_CPUS, MAX_PS, MAX_SIZE, MB, Machine, Policy
from gmp_tui.model.time_splits import Part
from gmp_tui.scenario.changes import written_changes
from gmp_tui.scenario.values import changed
from gmp_tui.support.units import exact_size

SAFE_GOMEMLIMIT = 0.9  # of a container's memory limit
ON_TIMING = "whether it depends on timing"
SIGNAL_ADVICE = "Let a signal preempt the loop, or put a call in it."
UNDO_ADVICE = "A what-if switch is on; see what real Go does."


def back_to_go(evidence: Evidence, *switches: str) -> Settings:
    """The settings that undo those of these what-if switches that are on."""
    on = changed(evidence.scenario.policy) if evidence.scenario else {}
    return written_changes({f"policy.{n}": getattr(Policy, n) for n in switches if n in on})


def more_cpu(evidence: Evidence, least_ps: int = 0) -> tuple[str, Settings]:
    """Whichever is short: the weight, the quota, Ps or cores."""
    advice, settings = _more_cpu(evidence, least_ps)
    return advice, _without_default_ps(evidence, settings)


def _without_default_ps(evidence: Evidence, settings: Settings) -> Settings:
    """Leave GOMAXPROCS out if Go would choose that number by itself on the new machine."""
    scenario = evidence.scenario
    if not scenario or scenario.runtime.gomaxprocs or len(settings) < 2:
        return settings
    sizes: dict[str, Any] = {
        key: settings[f"machine.{key}"]
        for key in ("cpu_limit", "cores_per_node")
        if f"machine.{key}" in settings
    }
    chosen = default_gomaxprocs(release_of(scenario.runtime), replace(scenario.machine, **sizes))
    return {k: v for k, v in settings.items() if (k, v) != ("runtime.gomaxprocs", chosen)}


def _more_cpu(evidence: Evidence, least_ps: int) -> tuple[str, Settings]:
    procs, scenario = evidence.gomaxprocs, evidence.scenario
    wanted = min(max(2 * procs, least_ps), MAX_PS)
    doubled = {"runtime.gomaxprocs": wanted}
    if not scenario:
        return "Give it more Ps, if the machine has the cores.", doubled
    machine, cpus = scenario.machine, len(scenario.machine.allowed_cpus)
    if is_crowded_out(evidence):
        return against_neighbours(machine)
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
    if evidence.cpu_ns < 0.5 * (1 - evidence.idle_share) * procs * evidence.elapsed_ns:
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


def is_crowded_out(evidence: Evidence) -> bool:
    """Whether neighbours keep our threads off their cores for much of the time."""
    waited, ran = evidence.total(Part.WAITING_FOR_CORE), evidence.total(Part.RUNNING)
    return evidence.neighbours_cpu_ns > evidence.cpu_ns / 4 and waited > ran / 5


def rival_weight(machine: Machine) -> int:
    """Of the neighbours together, or 0 unless all are containers."""
    are_containers = all(neighbour.is_container for neighbour in machine.neighbour)
    return sum(neighbour.weight for neighbour in machine.neighbour) if are_containers else 0


def against_neighbours(machine: Machine) -> tuple[str, Settings]:
    theirs, request, limit = rival_weight(machine), machine.cpu_request, machine.cpu_limit
    if machine.weight >= theirs or request >= machine.cpus:
        advice = "Keep the neighbours off these CPUs, or move away; see first what they cost."
        return advice, {"machine.neighbour": []}
    if not request:
        advice = "Raise the weight, which in Kubernetes is the CPU request."
        return advice, {"machine.cpu_weight": min(10 * theirs, MAX_CPU_WEIGHT)}
    advice = "The request sets the weight; ask for the CPUs that the peaks need."
    request = min(4 * request, machine.cpus)
    if 0 < limit < request:
        advice += " Kubernetes needs a limit that is no lower."
        return advice, {"machine.cpu_request": request, "machine.cpu_limit": request}
    return advice, {"machine.cpu_request": request}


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
    newer = {} if release_of(runtime).signal_preemption else {"runtime.go": "1.26"}
    return {**newer, **({} if runtime.async_preempt else {"runtime.async_preempt": True})}


def whole_mb(size: float) -> str:
    return exact_size(min(max(int(size) // MB, 1) * MB, MAX_SIZE))
