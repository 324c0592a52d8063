"""Reads and fits traces of real programs. It needs `go` on PATH, and an idle machine.

python benchmarks/traces.py speed      a 100 MB trace, beside `go tool trace -pprof=sched`
python benchmarks/traces.py NAME...    fit at one P, and predict two: parse, http, serve, pool...
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAMS = Path(__file__).parent.parent / "tests" / "traces" / "programs"
GMP_TUI = Path(sys.executable).with_name("gmp-tui")
SIZES = {"parse": 1500, "http": 1600, "serve": 2000, "pool": 400, "rounds": 50}
CHURN = 1_350_000
REAL_RUNS = 3


def measured(*command: object) -> tuple[float, int]:
    """Seconds, and peak resident bytes."""
    started = time.perf_counter()
    child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, command
    return time.perf_counter() - started, usage.ru_maxrss * 1024


def speed(program: Path, trace: Path) -> None:
    for size in (CHURN // 20, CHURN):  # the first warms both tools' caches
        measured(program, "churn", size, trace)
        ours = measured(GMP_TUI, "run", trace, "--json")
        gos = measured("go", "tool", "trace", "-pprof=sched", trace)
    size = trace.stat().st_size
    for name, (seconds, peak) in {"gmp-tui run": ours, "go tool trace": gos}.items():
        print(f"{name:<14}{size / 1e6:.0f} MB in {seconds:.2f} s, {peak / size:.1f}x in memory")
    print(f"{gos[0] / ours[0]:.1f}x faster")


def real(program: Path, name: str, procs: int, trace: Path) -> None:
    goroot = subprocess.check_output(["go", "env", "GOROOT"], text=True).strip()
    environment = os.environ | {"GOMAXPROCS": str(procs), "SOURCES": f"{goroot}/src/"}
    command = [str(program), name, str(SIZES[name]), str(trace)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as child:
        if name == "serve":
            client = [str(program), "ask", str(SIZES[name] - 100), "-"]
            subprocess.run(client, stdin=child.stdout, stdout=subprocess.DEVNULL, check=True)
        child.communicate()


def accuracy(program: Path, name: str, trace: Path) -> None:
    from gmp_tui import Simulation
    from gmp_tui.scenario.load import loads
    from gmp_tui.traces.fit.fitting import fit
    from gmp_tui.traces.reader import read

    real(program, name, 1, trace)
    fitted = fit(read(trace))
    figure = fitted.figures[0]
    scenario = loads(fitted.text, overrides={"runtime.gomaxprocs": 2})
    predicted = figure.read(Simulation(scenario).run().result())
    at_two = []
    for _ in range(REAL_RUNS):
        real(program, name, 2, trace)
        at_two.append(fit(read(trace)).figures[0].recorded)
    median = statistics.median(at_two)
    print(
        f"{name:<7}{figure.label}: 1 P {figure.recorded / 1e6:.3f} ms, fit {figure.error:+.1%}; "
        f"2 Ps {median / 1e6:.3f} ms, prediction {predicted / median - 1:+.1%}"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        program, trace = Path(folder, "programs"), Path(folder, "app.trace")
        subprocess.run(["go", "build", "-buildvcs=false", "-o", program], cwd=PROGRAMS, check=True)
        for name in sys.argv[1:] or ["speed", *SIZES]:
            if name == "speed":
                speed(program, trace)
            else:
                accuracy(program, name, trace)


if __name__ == "__main__":
    main()
