"""Times the engine beside real Go and SimPy. Needs `go` on PATH and an idle machine.

Usage: python benchmarks/speed.py [PROGRAM...]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import in_simpy

PROGRAMS = Path(__file__).parent / "programs"
GMP_TUI = Path(sys.executable).with_name("gmp-tui")
RUNS = 7
AGAINST_GO = "pingpong ring spawn waves tree park barrier yield turns select fanin".split()


def simulate(name: str, *settings: str) -> dict[str, int]:
    command = [GMP_TUI, "run", PROGRAMS / f"{name}.toml", "--json"]
    command += [f"--set={setting}" for setting in settings]
    return json.loads(subprocess.check_output(command))["engine"]


def compare(name: str, go_program: Path) -> None:
    """Runs alternate, so that a drifting machine affects both sides alike."""
    simpy_ns = in_simpy.nanoseconds(name) if name in in_simpy.PROGRAMS else None
    for procs in (1, 2):
        ours, gos = [], []
        for _ in range(RUNS):
            settings = f"runtime.gomaxprocs={procs}", "machine.cores_per_node=2"
            ours.append(simulate(name, *settings)["wall_ns"])
            environment = os.environ | {"GOMAXPROCS": str(procs)}
            gos.append(int(subprocess.check_output([go_program, name], env=environment)))
        our_ns, go_ns = statistics.median(ours), statistics.median(gos)
        versus = f"{simpy_ns / 1e6:.0f} ms | {simpy_ns / our_ns:.0f}x" if simpy_ns else "| "
        print(
            f"| {name} | {procs} | {our_ns / 1e6:.0f} ms | {go_ns / 1e6:.0f} ms "
            f"| {go_ns / our_ns:.1f}x | {versus} |"
        )


def server() -> None:
    print("\n| Ps | Events | Time for each | Events a second |\n|---|---|---|---|")
    for procs in (4, 64, 256):
        settings = (
            f"machine.cores_per_node={procs // 4}",
            f"params.rate={procs * 2000}",
            f"params.time={128_000 // procs}ms",
        )
        runs = [simulate("server", *settings) for _ in range(RUNS)]
        each = statistics.median(run["wall_ns"] / run["events"] for run in runs)
        print(f"| {procs} | {runs[0]['events']:,} | {each:.0f} ns | {1000 / each:.1f} million |")


def main(names: list[str]) -> None:
    subprocess.run([GMP_TUI, "compile"], check=True, stdout=subprocess.DEVNULL)
    print("| Program | Ps | gmp-tui | Go | Faster by | SimPy | Faster by |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        go_program = Path(folder, "programs")
        build = ["go", "build", "-o", go_program, PROGRAMS / "main.go"]
        subprocess.run(build, check=True, env=os.environ | {"CGO_ENABLED": "0"})
        for name in names:
            if name == "server":
                server()
            else:
                compare(name, go_program)


if __name__ == "__main__":
    main(sys.argv[1:] or [*AGAINST_GO, "server"])
