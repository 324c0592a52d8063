"""What the commands that take a recording of a real program have in common."""

import argparse
import os
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING

from gmp_tui.scenario.errors import ScenarioError, printable
from gmp_tui.tui.cli.output import note, progress

if TYPE_CHECKING:
    from gmp_tui.traces.trace import Trace
    from gmp_tui.tui.draw.text import Line

_BYTES_A_TICK = 1 << 20


def refuse_settings(args: argparse.Namespace) -> None:
    if args.set or args.seed is not None:
        raise ScenarioError(
            f"{args.file}: a recording has no settings to change; `gmp-tui import` fits a scenario "
            "to an execution trace, and that takes --set and --seed"
        )


def read_trace(path: str) -> "Trace":
    """With a bar for a large one, and a note if some of it is lost."""
    from gmp_tui.traces.reader import read

    with ExitStack() as bar:
        shown, tick = 0, None

        def show(done: int) -> None:
            nonlocal shown, tick
            while shown < done // _BYTES_A_TICK:
                ticks = os.path.getsize(os.path.expanduser(path)) // _BYTES_A_TICK
                tick = tick or bar.enter_context(progress(f"reading {path}", ticks))
                tick()
                shown += 1

        trace = read(path, show, lambda: note("compiling the trace reader, once; a few seconds"))
    if trace.truncated:
        note(f"{path}: {trace.truncated}")
    return trace


def print_drawn(lines: "list[Line]") -> None:
    """A glyph that the terminal lacks becomes one `?`, so that columns stay in line."""
    from gmp_tui.tui.draw.text import plain

    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    print("\n".join(printable(plain(row).rstrip()) for row in lines).rstrip())
