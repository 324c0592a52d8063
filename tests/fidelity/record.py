"""Records what real Go does with fidelity cases, using the `go` on PATH.

python -m fidelity.record CASE.toml...   from tests/; a case's folder says where it runs
"""

import os
import statistics
import sys
from pathlib import Path

from fidelity.guest import emulator
from fidelity.recordings import RUNS, RUNS_IN_THE_GUEST, recording_of, save

from gmp_tui.experiments.jobs import seeds_of
from gmp_tui.realgo import host, verify
from gmp_tui.realgo.agreement import EXACT, keys_to_check
from gmp_tui.realgo.toolchain import find_toolchain
from gmp_tui.scenario.load import load


def guest_seeds(scenario):
    return seeds_of(scenario, RUNS_IN_THE_GUEST)


def is_disturbed(case):
    """Whether Go's own quartiles lie so far apart that the host was probably busy."""
    recording = recording_of(case)
    for key in keys_to_check(load(case)):
        if key not in EXACT and key.endswith("_ns"):
            low, median, high = statistics.quantiles(recording[key], method="inclusive")
            if high - low > median * (0.6 if key.endswith(("p99_ns", "max_ns")) else 0.15):
                return True
    return False


def on_real_cores(case, toolchain):
    scenario = load(case)
    if found := verify.obstacles(scenario, toolchain):
        sys.exit(f"{case}: this host cannot reproduce {found[0]}")
    for _ in range(2):
        results = verify.measure(scenario, toolchain, seeds_of(scenario, RUNS), patience=30)
        save(case, results, toolchain.version, host.describe())
        if not is_disturbed(case):
            return
        print(f"{case}: Go's own spread is wide", flush=True)


def in_the_guest(cases, toolchain):
    boots = {}
    for case in cases:
        scenario = load(case)
        if found := emulator.obstacles(scenario):
            sys.exit(f"{case}: the guest cannot reproduce {found[0]}")
        if scenario.runtime.go != toolchain.release:
            sys.exit(f"{case}: put Go {scenario.runtime.go} first on PATH")
        boots.setdefault(emulator.hardware(scenario.machine), {})[case] = scenario
    for boot in boots.values():
        kernel = Path(os.environ["GUEST_KERNEL"]).name.removeprefix("vmlinuz-")
        measured = emulator.measure([*boot.values()], guest_seeds, toolchain)
        for case, results in zip(boot, measured, strict=True):
            save(case, results, toolchain.version, f"QEMU, Linux {kernel}")
            print(f"{case}: recorded", flush=True)


if __name__ == "__main__":
    chosen = [Path(name).resolve() for name in sys.argv[1:]] or sys.exit(__doc__)
    emulated = [case for case in chosen if case.parent.parent.name == "guest"]
    in_the_guest(emulated, find_toolchain())
    for case in chosen:
        if case not in emulated:
            on_real_cores(case, find_toolchain())
