"""Times each feature as a command and from Python, at a usual size and at ten times that.

Usage: python benchmarks/features.py [FEATURE...] [start] [memory]
"""

import collections
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from gmp_tui import Simulation, compare, sweep, why
from gmp_tui.model.scenario import Scenario
from gmp_tui.native.kernel import compile_now
from gmp_tui.scenario.load import load
from gmp_tui.simulation import exports

GMP_TUI = Path(sys.executable).with_name("gmp-tui")
PROGRAMS = Path(__file__).parent / "programs"
SHOP = PROGRAMS / "shop.toml"
GRID = {"runtime.gomaxprocs": range(1, 9), "runtime.gogc": [25, 50, 75, 100, 150, 200, 400, 800]}

Overrides = dict[str, str]


def exported(export: Callable[[Scenario], Iterable[str]]) -> Callable[[Overrides], object]:
    return lambda overrides: collections.deque(export(load(SHOP, None, overrides)), maxlen=0)


def simulation(overrides: Overrides) -> Simulation:
    return Simulation.load(SHOP, overrides=overrides)


# For each: the command's words, and the same from Python.
FEATURES: dict[str, tuple[list[str], Callable[[Overrides], object]]] = {
    "run": (["run"], lambda overrides: simulation(overrides).run().to_dict()),
    "why": (["why"], lambda overrides: why(simulation(overrides).run())),
    "compare": (
        ["compare", "--set=runtime.gomaxprocs=2"],
        lambda overrides: compare(load(SHOP, None, overrides), {"runtime.gomaxprocs": 2}),
    ),
    "sweep": (
        ["sweep", *(f"--vary={name}={','.join(map(str, GRID[name]))}" for name in GRID)],
        lambda overrides: sweep(SHOP, GRID, overrides=overrides),
    ),
    "schedtrace": (["export", "--format=schedtrace"], exported(exports.schedtrace)),
    "goroutines": (["export", "--format=goroutines"], exported(exports.goroutines)),
    "perfetto": (["export", "--format=perfetto"], exported(exports.perfetto)),
    "csv": (["export", "--format=csv"], exported(exports.events_csv)),
}


def command(*words: object, **environment: str) -> tuple[float, int]:
    """Seconds, and the peak resident memory in bytes."""
    began = time.perf_counter()
    child = subprocess.Popen(
        [GMP_TUI, *map(str, words)], stdout=subprocess.DEVNULL, env=os.environ | environment
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{words} failed")
    return time.perf_counter() - began, usage.ru_maxrss << 10


def feature(name: str) -> None:
    words, call = FEATURES[name]
    cells = []
    for length in ("10s", "100s"):
        option = "--base" if name == "compare" else "--set"
        seconds, _ = command(*words, SHOP, f"{option}=params.time={length}")
        began = time.perf_counter()
        call({"params.time": length})
        cells += [f"{seconds:.2f} s", f"{time.perf_counter() - began:.2f} s"]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def start() -> None:
    for words in (["--help"], ["run", "steal"]):
        seconds = statistics.median(command(*words)[0] for _ in range(5))
        print(f"gmp-tui {' '.join(words)}: {seconds:.2f} s")
    with tempfile.TemporaryDirectory() as empty:
        first, _ = command("run", "steal", XDG_CACHE_HOME=empty)
        print(f"the same with nothing compiled: {first:.2f} s")
        print(f"gmp-tui compile: {command('compile', XDG_CACHE_HOME=empty)[0]:.0f} s")


def memory() -> None:
    crowd = PROGRAMS / "crowd.toml"
    _, base = command("run", crowd, "--set=params.goroutines=1")
    for count in (10**6, 10**7):
        seconds, peak = command("run", crowd, f"--set=params.goroutines={count}")
        print(f"{count:,} goroutines: {(peak - base) / count:.0f} bytes each, {seconds:.1f} s")
    for length in ("10s", "1000s"):
        _, peak = command("run", SHOP, f"--set=params.time={length}")
        print(f"{length} of the shop: {peak >> 20} MB")


def main(names: list[str]) -> None:
    compile_now()
    # First, while this process is small: a child's peak starts at its parent's size.
    for extra in (memory, start):
        if extra.__name__ in names:
            extra()
    print("| Feature | Command | Python | Command, 10x | Python, 10x |\n|---|---|---|---|---|")
    for name in names:
        if name in FEATURES:
            feature(name)


if __name__ == "__main__":
    main(sys.argv[1:] or [*FEATURES, "start", "memory"])
