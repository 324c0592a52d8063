"""Times a 64-point sweep, `why` and each export, as commands. Needs an idle machine.

Usage: python benchmarks/sweep.py [sweep] [compare] [why] [FORMAT...]
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

GMP_TUI = Path(sys.executable).with_name("gmp-tui")
SERVER = [Path(__file__).parent / "programs" / "server.toml", "--set=params.rate=2000"]
RUNS = 3

COMMANDS = {
    "sweep, 64 points": [
        "sweep",
        "--vary=runtime.gomaxprocs=1..8",
        "--vary=runtime.gogc=25,50,75,100,150,200,400,800",
    ],
    "compare, 10 seeds": ["compare", "--base=params.rate=2000", "--set=runtime.gomaxprocs=2"],
    "run": ["run"],
    "why": ["why"],
    **{name: ["export", f"--format={name}"] for name in ("schedtrace", "goroutines", "perfetto")},
    "csv": ["export", "--format=csv"],
}


def measure(words: list[str]) -> tuple[float, int]:
    """Seconds, and the peak resident memory in MB."""
    length = f"--{'base' if words[0] == 'compare' else 'set'}=params.time=10s"
    began = time.perf_counter()
    child = subprocess.Popen([GMP_TUI, *words, *SERVER, length], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{words} failed")
    return time.perf_counter() - began, usage.ru_maxrss >> 10


def main(names: list[str]) -> None:
    subprocess.run([GMP_TUI, "compile"], check=True, stdout=subprocess.DEVNULL)
    print("| Command | Time | Memory |\n|---|---|---|")
    for name, words in COMMANDS.items():
        if not names or name.split(",")[0] in names:
            times, sizes = zip(*(measure(words) for _ in range(RUNS)), strict=True)
            print(f"| {name} | {statistics.median(times):.1f} s | {max(sizes)} MB |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
