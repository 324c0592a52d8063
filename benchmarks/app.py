"""Times the app: `python benchmarks/app.py [first-frame|step-back|keys|frame-rate|history]...`

All but `history` run the real command in a pseudo-terminal and watch what it writes there.
"""

import argparse
import fcntl
import os
import pty
import re
import resource
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gmp_tui.model.settings import MB
from gmp_tui.native import kernel
from gmp_tui.scenario.load import load, loads
from gmp_tui.tui.control.debugger import Debugger
from gmp_tui.tui.draw.text import Size
from gmp_tui.tui.state.session import Session

SERVER = """
[machine]
nodes = 2
[heap]
live = "32MB"
[[load]]
func = "handler"
rate = 10000
[func]
main = 'loop { sleep 1s }'
handler = 'cpu exp(200us); alloc 16KB; net 1ms..5ms; chance 5% { syscall 1ms }; cpu 50us'
"""
CROWD = """
[machine]
nodes = 4
cores_per_node = 64
[func]
main = 'repeat 1000 { go parent }; join'
parent = 'repeat 1000 { go worker }; join'
worker = 'loop { sleep 100ms..900ms; cpu 50us..150us }'
"""
TEN_MILLION = 10_000_000
_STYLE = re.compile(r"\x1b\[[0-9;]*m")


class Terminal:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def read(self, timeout_s: float) -> str:
        if not select.select([self._descriptor], [], [], timeout_s)[0]:
            return ""
        return _STYLE.sub("", os.read(self._descriptor, 1 << 20).decode(errors="replace"))

    def wait_for(self, text: str) -> None:
        seen, deadline = "", time.monotonic() + 120
        while text not in seen:
            if time.monotonic() > deadline:
                raise TimeoutError(f"the app never showed {text!r}")
            seen = seen[-len(text) :] + self.read(1)

    def watch(self, seconds: float) -> str:
        seen, deadline = [], time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            seen.append(self.read(left))
        return "".join(seen)

    def press(self, keys: str, answer: str) -> float:
        """The seconds from the keys to the answer on the screen."""
        started = time.perf_counter()
        os.write(self._descriptor, keys.encode())
        self.wait_for(answer)
        return time.perf_counter() - started


@contextmanager
def app(scenario: str, size: Size, first_run: bool = False) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", size.height, size.width, 0, 0))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "timed.toml")
        path.write_text(scenario)
        environment = {**os.environ, "TERM": "xterm-256color", "COLORTERM": "truecolor"}
        if first_run:
            environment["XDG_CACHE_HOME"] = folder
        command = [Path(sys.executable).with_name("gmp-tui"), path]
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        with subprocess.Popen(command, env=environment, **streams) as process:
            terminal = Terminal(ours)
            try:
                yield terminal
            finally:
                os.write(ours, b"\x03")
                while process.poll() is None:
                    terminal.read(0.05)
                os.close(ours)
                os.close(theirs)


def report(what: str, seconds: list[float]) -> None:
    median, worst = statistics.median(seconds) * 1000, max(seconds) * 1000
    print(f"{what}: median {median:.0f} ms, worst {worst:.0f} ms of {len(seconds)}")


def first_frame() -> None:
    for label, first_run in (("first frame", False), ("first frame, nothing compiled", True)):
        times = []
        for _ in range(5):
            started = time.perf_counter()
            with app(load("steal").source, Size(120, 36), first_run) as terminal:
                terminal.wait_for("PAUSED")
                times.append(time.perf_counter() - started)
        report(label, times)


def step_back() -> None:
    with app(SERVER, Size(120, 36)) as terminal:
        terminal.wait_for("PAUSED")
        terminal.press(f":goto {TEN_MILLION}\r", f"step {TEN_MILLION:,}")
        times = []
        for step in range(TEN_MILLION - 1, TEN_MILLION - 41, -1):
            terminal.watch(0.1)
            times.append(terminal.press("\x1b[D", f"step {step:,}"))
        report("step back, ten million steps in", times)


@contextmanager
def at_full_speed(scenario: str, size: Size) -> Iterator[Terminal]:
    with app(scenario, size) as terminal:
        terminal.wait_for("PAUSED")
        terminal.press(":goto 4000000\r", "step 4,000,000")
        terminal.press(":speed max\r ", "PLAYING")
        yield terminal


def keys() -> None:
    for label, scenario, size in (
        ("server", SERVER, Size(120, 36)),
        ("crowd", CROWD, Size(200, 50)),
    ):
        with at_full_speed(scenario, size) as terminal:
            times = []
            for _ in range(30):
                terminal.watch(0.15)
                times.append(terminal.press(" ", "PAUSED"))
                terminal.press(" ", "PLAYING")
            report(f"key press during full-speed play, {label}", times)


def frame_rate() -> None:
    seconds = 8
    with at_full_speed(CROWD, Size(200, 50)) as terminal:
        found = re.findall(r"step ([0-9,]+)   speed", terminal.watch(seconds))
    steps = sorted({int(step.replace(",", "")) for step in found})
    print(
        f"200x50, 256 Ps, a million goroutines: {len(steps) / seconds:.0f} frames and "
        f"{(steps[-1] - steps[0]) / seconds:,.0f} steps a second"
    )


def history(seconds: float) -> None:
    """Full-speed play, which fills the history soonest."""
    for label, scenario in (("server", SERVER), ("crowd", CROWD)):
        debugger = Debugger(Session(loads(scenario), load))
        debugger.view.size = Size(200, 50)
        debugger.turn(["speed max", "play"])
        simulation, most, peaks = debugger.session.simulation, 0, []
        for _ in range(4):
            deadline = time.monotonic() + seconds / 4
            while time.monotonic() < deadline:
                debugger.turn()
                most = max(most, simulation.history_bytes)
            peaks.append(str(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024))
        print(
            f"history, {label}: at most {most // MB} MB over {simulation.position:,} steps; "
            f"the process's peak after each quarter: {', '.join(peaks)} MB"
        )


def main() -> None:
    timings: dict[str, Callable[[], None]] = {
        "first-frame": first_frame,
        "step-back": step_back,
        "keys": keys,
        "frame-rate": frame_rate,
        "history": lambda: history(args.seconds),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--seconds", type=float, default=60, help="of play, for each history run")
    args = parser.parse_args()
    if unknown := set(args.names) - set(timings):
        parser.error(f"no benchmark {min(unknown)}; choose from {', '.join(timings)}")
    kernel.compile_now()
    for name in args.names or timings:
        timings[name]()


if __name__ == "__main__":
    main()
