"""The fidelity cases, what real Go did with them, and how the simulator compares."""

import hashlib
import json
import statistics
from pathlib import Path

from gmp_tui.experiments.jobs import seeds_of
from gmp_tui.realgo.agreement import Figure, keys_to_check, values_of
from gmp_tui.realgo.verify import simulate
from gmp_tui.scenario.load import load

HERE = Path(__file__).parent
RUNS = 11
# Quotas and neighbours scatter results more than anything on the real cores does.
RUNS_IN_THE_GUEST = 21
# The phase of a quota's period scatters results, and no seed gives both sides the same one.
SIMULATED_RUNS_UNDER_A_QUOTA = 41


def cases(place, purpose):
    """`place` is "cores" or "guest", and `purpose` is "tuning" or "held-out"."""
    return sorted((HERE / place / purpose).glob("*.toml"))


def digest(scenario):
    return hashlib.sha256(scenario.source.encode()).hexdigest()[:16]


def save(case, results, go, host):
    scenario = load(case)
    recording = {"go": go, "host": host, "scenario": digest(scenario)}
    recording |= {key: values_of(results, key) for key in keys_to_check(scenario)}
    if scenario.machine.cpu_limit:  # not judged, but they show why a figure is off
        for counter in ("nr_periods", "throttled_usec", "nr_bursts"):
            recording[f"cpu_stat.{counter}"] = [result["cpu_stat"][counter] for result in results]
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in recording.items())
    case.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def recording_of(case):
    return json.loads(case.with_suffix(".json").read_text())


def compare(case):
    scenario, recording = load(case), recording_of(case)
    keys = keys_to_check(scenario)
    runs = SIMULATED_RUNS_UNDER_A_QUOTA if scenario.machine.cpu_limit else RUNS
    results = simulate(scenario, seeds_of(scenario, max(runs, len(recording[keys[0]]))))
    return [Figure(key, values_of(results, key), recording[key]) for key in keys]


def score(figures):
    """The exact values that match, the figures that agree, and the median error."""
    exact = [not (f.disagrees or f.excuse) for f in figures if f.is_exact]
    numbers = [f for f in figures if not f.is_exact]
    errors = [1 if f.error is None else abs(f.error) for f in numbers]
    return exact, [not (f.disagrees or f.excuse) for f in numbers], statistics.median(errors)
