"""How Go releases differ: one table, read by one kernel."""

import math
from dataclasses import dataclass, replace

from gmp_tui.model.settings import MAX_PS, Machine


@dataclass(frozen=True)
class Release:
    """The defaults are Go 1.26."""

    signal_preemption: bool = True
    stopped_g_keeps_p: bool = True  # preempted for a stop-the-world: runnext, not the global queue
    wakep_after_gosched: bool = True
    timers_on_ps: bool = True  # otherwise a goroutine per bucket sleeps on a futex
    inject_locally: bool = True  # injectglist may use the caller's own queue
    wakep_after_inject: bool = True
    only_spinners_recheck: bool = True
    highest_idle_p_first: bool = True
    restart_on_previous_m: bool = True
    starving_unlock_yields: bool = True
    container_aware: bool = True
    memory_limit: bool = True  # GOMEMLIMIT and the CPU limiter
    adaptive_stacks: bool = True
    mark_goal_percent: int = 25


_GO_1_26 = Release()
_GO_1_25 = replace(
    _GO_1_26,
    stopped_g_keeps_p=False,
    highest_idle_p_first=False,
    restart_on_previous_m=False,
)
_GO_1_24 = replace(_GO_1_25, container_aware=False)
_GO_1_22 = replace(_GO_1_24, wakep_after_inject=False)
_GO_1_13 = replace(
    _GO_1_22,
    signal_preemption=False,
    wakep_after_gosched=False,
    timers_on_ps=False,
    inject_locally=False,
    only_spinners_recheck=False,
    starving_unlock_yields=False,
    memory_limit=False,
    adaptive_stacks=False,
    mark_goal_percent=30,
)

RELEASES = {
    "1.13": _GO_1_13,
    "1.22": _GO_1_22,
    "1.23": _GO_1_24,
    "1.24": _GO_1_24,
    "1.25": _GO_1_25,
    "1.26": _GO_1_26,
}


def default_gomaxprocs(release: Release, machine: Machine) -> int:
    """Go's defaultGOMAXPROCS: the CPUs we may use, capped by the quota but not below two."""
    procs = min(len(machine.allowed_cpus), MAX_PS)
    if release.container_aware and machine.cpu_limit:
        return min(procs, max(2, math.ceil(machine.cpu_limit)))
    return procs
