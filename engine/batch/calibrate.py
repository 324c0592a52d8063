"""This host's costs: those with which the simulator gives the figures that real Go gives here."""

import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace

from gmp_tui.batch import host
from gmp_tui.batch.figures import Result, values_of
from gmp_tui.batch.probes import PROBES, Probe
from gmp_tui.batch.toolchain import Toolchain
from gmp_tui.batch.verify import measure, obstacles, simulate
from gmp_tui.model.releases import RELEASES
from gmp_tui.model.scenario import Scenario
from gmp_tui.model.settings import SECOND, Costs, Machine, Runtime
from gmp_tui.scenario.errors import ScenarioError
from gmp_tui.scenario.units import exact_duration

PASSES = 3  # a probe also pays a little of some later costs
STEPS = 6
CLOSE_ENOUGH = 0.003
SIMULATED_SEEDS = (1,)


@dataclass(frozen=True)
class Measurement:
    probe: Probe
    scenario: Scenario
    figure: float

    def error(self, costs: Costs) -> float:
        results = simulate(replace(self.scenario, costs=costs), SIMULATED_SEEDS)
        return _median(results, self.probe) / self.figure - 1


@dataclass(frozen=True)
class Profile:
    costs: Costs
    timer_slack: int
    errors: Mapping[str, float]  # for each measured cost, what its probe is still off by
    method: str


def _median(results: list[Result], probe: Probe) -> float:
    return float(statistics.median(values_of(results, probe.figure)))


def calibrate(toolchain: Toolchain, runs: int, on_probe: Callable[[], None]) -> Profile:
    release = toolchain.release if toolchain.release in RELEASES else Runtime.go
    slack = host.timer_slack() or Machine.timer_slack
    measurements = []
    for probe in PROBES:
        scenario = probe.scenario(release, slack)
        if not obstacles(scenario, replace(toolchain, version=f"go{release}")):
            results = measure(scenario, toolchain, range(runs), patience=60)
            if (outcome := results[0]["outcome"]) != "ok":
                raise ScenarioError(f"the benchmark of costs.{probe.costs[0]} failed: {outcome}")
            measurements.append(Measurement(probe, scenario, _median(results, probe)))
        on_probe()
    if not measurements:
        raise ScenarioError("a cgroup quota leaves less than one CPU, so nothing can be timed")
    costs = solve(measurements)
    errors = {name: each.error(costs) for each in measurements for name in each.probe.costs}
    return Profile(costs, slack, errors, f"{toolchain.version} on {host.describe()}")


def solve(measurements: list[Measurement]) -> Costs:
    costs = Costs()
    for _ in range(PASSES):
        for measurement in measurements:
            costs = _fit(measurement, costs)
    return costs


def _fit(measurement: Measurement, costs: Costs) -> Costs:
    """The secant method, on one factor for the probe's costs. A figure is nearly linear in it."""
    units = {name: max(getattr(Costs, name), 1) for name in measurement.probe.costs}

    def scaled(factor: float) -> Costs:
        return replace(costs, **{name: min(round(units[name] * factor), SECOND) for name in units})

    factor = sum(getattr(costs, name) for name in units) / sum(units.values())
    errors = {factor: measurement.error(scaled(factor))}
    following = factor + 0.5
    while len(errors) < STEPS and following not in errors and abs(errors[factor]) > CLOSE_ENOUGH:
        errors[following] = measurement.error(scaled(following))
        slope = (errors[following] - errors[factor]) / (following - factor)
        if slope <= 0:
            break
        factor, following = following, max(following - errors[following] / slope, 0)
    return scaled(min(errors, key=lambda tried: abs(errors[tried])))


def profile_text(profile: Profile) -> str:
    lines = [
        f"# Measured by `gmp-tui calibrate` with {profile.method}.",
        '# To use it: --set costs.profile=FILE, or `profile = "FILE"` under a scenario\'s [costs].',
        "",
        "[machine]",
        f'timer_slack = "{exact_duration(profile.timer_slack)}"',
        "",
        "[costs]",
    ]
    for cost in fields(Costs):
        line = f'{cost.name} = "{exact_duration(getattr(profile.costs, cost.name))}"'
        if cost.name not in profile.errors:
            lines.append(f"# {cost.name} is not measured, and keeps its default")
        elif abs(error := profile.errors[cost.name]) > 0.05:
            lines.append(f"{line}  # the best fit: its benchmark is still off by {error:+.0%}")
        else:
            lines.append(line)
    return "\n".join(lines) + "\n"
