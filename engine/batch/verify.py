"""One scenario in the simulator and in real Go, where this host can do both alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gmp_tui.batch import host
from gmp_tui.batch.figures import Figure, Result, keys_to_check, values_of
from gmp_tui.batch.toolchain import Toolchain, built, c_compiler
from gmp_tui.formats.golang.program import left_out, needs_cgo
from gmp_tui.model.releases import RELEASES
from gmp_tui.model.scenario import Scenario
from gmp_tui.model.settings import SECOND
from gmp_tui.scenario.load import MAX_SEED
from gmp_tui.scenario.units import format_duration
from gmp_tui.simulation.simulation import Simulation

LONGEST_RUN = 60 * SECOND

Notice = Callable[[], None] | None


@dataclass(frozen=True)
class Verdict:
    obstacles: Sequence[str] = ()  # if there are any, nothing was compared
    figures: Sequence[Figure] = ()

    @property
    def disagrees(self) -> bool:
        return any(figure.disagrees for figure in self.figures)


def obstacles(scenario: Scenario, toolchain: Toolchain) -> list[str]:
    """What this host cannot reproduce."""
    found = left_out(scenario)
    machine, wanted = scenario.machine, scenario.runtime.go
    if toolchain.release != wanted:
        fix = f"put Go {wanted} first on PATH"
        if toolchain.release in RELEASES:
            fix += f", or use --set runtime.go={toolchain.release}"
        found.append(f"another Go release: it asks for {wanted}, not {toolchain.version}; {fix}")
    cpus = len(machine.allowed_cpus)
    if host.choose_cpus(machine) is None:
        cores = host.cores()
        fixes = {
            "nodes=1": machine.nodes > 1,
            f"cores_per_node={min(len(cores), machine.cores_per_node)}": True,
            "threads_per_core=1": machine.threads_per_core > 1,
            "cpuset=all": machine.cpuset,
        }
        fix = " ".join(f"--set machine.{fix}" for fix, applies in fixes.items() if applies)
        found.append(
            f"more cores: it has {cpus} CPUs, and this host has {sum(map(len, cores))} "
            f"in {len(cores)} cores; try {fix}"
        )
    elif (quota := host.cpu_quota()) and quota < cpus:
        found.append(f"{cpus} whole CPUs: a cgroup quota holds this host to {quota:g}")
    if needs_cgo(scenario) and not c_compiler():
        found.append("cgo: there is no C compiler on PATH; install gcc or clang")
    return found


def seeds_of(scenario: Scenario, runs: int) -> list[int]:
    return [(scenario.seed + run) % (MAX_SEED + 1) for run in range(runs)]


def simulate(scenario: Scenario, seeds: Sequence[int], on_compile: Notice = None) -> list[Result]:
    return [Simulation(replace(scenario, seed=seed)).run(on_compile).to_dict() for seed in seeds]


def measure(
    scenario: Scenario,
    toolchain: Toolchain,
    seeds: Sequence[int],
    patience: float,
    on_run: Notice = None,
) -> list[Result]:
    """Real runs. One that outlasts `patience` seconds is killed, and ends the series."""
    results: list[Result] = []
    with built(scenario, toolchain) as program:
        for seed in seeds:
            results.append(program.run(seed, patience))
            if "output" not in results[-1]:
                return results[-1:]
            if on_run:
                on_run()
    return results


def verify(
    scenario: Scenario,
    toolchain: Toolchain,
    runs: int,
    on_run: Notice = None,
    on_compile: Notice = None,
) -> Verdict:
    keys = keys_to_check(scenario)
    if found := obstacles(scenario, toolchain):
        return Verdict(found)
    seeds = seeds_of(scenario, runs)
    bounded = replace(scenario, duration=min(scenario.duration or LONGEST_RUN + 1, LONGEST_RUN + 1))
    if simulate(bounded, seeds[:1], on_compile)[0]["elapsed_ns"] > LONGEST_RUN:
        limit = format_duration(LONGEST_RUN)
        return Verdict([f"a run of more than {limit}: shorten it, as with --set duration=2s"])
    simulated = simulate(scenario, seeds, on_compile)
    patience = 10 + 4 * max(result["elapsed_ns"] for result in simulated) / SECOND
    measured = measure(scenario, toolchain, seeds, patience, on_run)
    if set(values_of(simulated, "outcome")).isdisjoint(values_of(measured, "outcome")):
        keys = ["outcome"]  # runs that end differently have no figures in common
    return Verdict(
        (), [Figure(key, values_of(simulated, key), values_of(measured, key)) for key in keys]
    )
