"""The memory that the process has from Linux: too much of it, or taken again and again."""

from gmp_tui.analysis.accumulator.counters import Measure
from gmp_tui.analysis.evidence import Evidence
from gmp_tui.analysis.findings import blame, remedies
from gmp_tui.analysis.findings.finding import LONG, Finding, Settings, check, ending, lines
from gmp_tui.model.codes import Ending
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.releases import release_of
from gmp_tui.model.settings import KB
from gmp_tui.support.units import format_duration as dur
from gmp_tui.support.units import format_size

FAULT_CPU_SHARE = 0.1


@check(10, blame.allocating)
def out_of_memory(evidence: Evidence) -> Finding | None:
    if not (scenario := evidence.scenario) or ending(evidence) != Ending.OUT_OF_MEMORY:
        return None
    limit, runtime, result = scenario.machine.memory_limit, scenario.runtime, evidence.result
    needed = result.needed_bytes or 0
    # Go counts a ballast as in use.
    soft_limit = remedies.SAFE_GOMEMLIMIT * limit + scenario.heap.ballast
    settings: Settings
    if needed > 0.8 * limit:
        advice = "No collection can free that much: keep less, or raise the limit."
        settings = {"machine.memory_limit": remedies.whole_mb(3 * max(needed, limit))}
    elif not release_of(runtime).memory_limit:
        advice = f"Go {runtime.go} has no GOMEMLIMIT, so lower GOGC until the garbage fits."
        room = (0.8 * limit - needed) / (needed + scenario.heap.ballast)
        settings = {"runtime.gogc": min(int(100 * room), 100)}
    elif runtime.gomemlimit and runtime.gomemlimit <= soft_limit:
        advice = "GOMEMLIMIT is a soft limit, and the collector could not keep to it; allow more."
        settings = {"machine.memory_limit": remedies.whole_mb(2 * limit)}
    else:
        advice = "Tell Go of the limit: set GOMEMLIMIT a tenth below it."
        settings = {"runtime.gomemlimit": remedies.whole_mb(soft_limit)}
    goal = result.metrics["/gc/heap/goal:bytes"]
    return Finding(
        "out-of-memory",
        "Out of memory: Linux killed the process",
        lines(
            f"At {dur(result.elapsed_ns)} it passed its limit of {format_size(limit)}.",
            f"Live data, stacks and the runtime took {format_size(needed)}.",
            goal and f"The collector was letting the heap grow to {format_size(goal)}.",
        ),
        advice,
        settings,
        result.elapsed_ns,
    )


@check(82, blame.allocating)
def page_faults(evidence: Evidence) -> Finding | None:
    scenario, result = evidence.scenario, evidence.result
    if not scenario or not result.heap_peak_bytes or not result.faulted_bytes:
        return None
    released = evidence.totals.of(EventKind.SCAVENGE, "released")
    given_back = sum(each.total for each in released)
    again = min(given_back, result.faulted_bytes - result.heap_peak_bytes + scenario.heap.at_start)
    fault_ns = again * scenario.costs.fault_kb // KB
    if fault_ns < max(LONG, FAULT_CPU_SHARE * evidence.cpu_ns):
        return None
    cycles = evidence.totals.of(Measure.CYCLE)
    is_paced = 2 * sum(each.count for each in cycles if each.variant) < result.gc_cycles
    steady = {
        "runtime.gogc": "off",
        "runtime.gomemlimit": remedies.whole_mb(1.5 * result.heap_peak_bytes),
    }
    return Finding(
        "page-faults",
        "The heap shrinks and grows again, and pays for page faults each time",
        (
            f"The scavenger gave {format_size(given_back)} back to Linux, from a heap of at most "
            f"{format_size(result.heap_peak_bytes)}.",
            f"Taking it again cost {dur(fault_ns)}, {fault_ns / evidence.cpu_ns:.0%} of the CPU "
            "time.",
        ),
        "Keep the heap's size steady: hold on to the buffers, or let GOMEMLIMIT set the goal.",
        steady if is_paced else {"costs.fault_kb": 0},
        max(each.last_ns for each in released),
        "" if is_paced else "what it would gain without those faults",
    )
