"""`gmp-tui [FILE]`: the app."""

import argparse
import gc
import sys
from typing import TYPE_CHECKING

from gmp_tui.scenario.errors import ScenarioError
from gmp_tui.tui.cli.options import add_scenario_arguments, scenario_from

if TYPE_CHECKING:
    from gmp_tui.model.scenario import Scenario

# Python's 5 ms would make the screen wait that long for the worker at every read and write.
_THREAD_SWITCH_S = 0.001
_COMPILING = "slow for now: compiling, once"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario_arguments(parser, required=False)
    add_display_arguments(parser)


def add_display_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--theme", choices=("dark", "light", "contrast"), default="dark")
    parser.add_argument("--ascii", action="store_true", help="draw with ASCII characters only")
    parser.add_argument(
        "--no-mouse", action="store_true", help="leave the mouse to the terminal, to select text"
    )


def main(args: argparse.Namespace) -> int:
    return play(args, scenario_from(args) if args.file else None)


def play(
    args: argparse.Namespace, scenario: "Scenario | None", rival: "Scenario | None" = None
) -> int:
    # Textual draws on standard error.
    if not all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
        raise ScenarioError("the app needs a terminal; `gmp-tui run FILE` prints a run's result")

    gc.disable()  # importing makes many objects and no garbage
    import uvloop

    from gmp_tui.native import kernel
    from gmp_tui.scenario.load import load
    from gmp_tui.tui.app import GmpApp

    sys.setswitchinterval(_THREAD_SWITCH_S)

    def read(path: str) -> "Scenario":
        """Settings that were given for one file are not forced on another."""
        if scenario is None:
            return scenario_from(args, path)
        return load(path, args.seed, scenario.overrides if path == scenario.path else None)

    app = GmpApp(
        scenario,
        read,
        rival=rival,
        theme=args.theme,
        ascii_only=args.ascii,
        remark=lambda: "" if kernel.is_compiled() else _COMPILING,
    )
    gc.freeze()  # or each full collection would walk every module, and drop a frame
    gc.enable()
    with kernel.compiling():
        refusal = app.run(mouse=not args.no_mouse, loop=uvloop.new_event_loop())
    if refusal:
        raise refusal
    return app.return_code or 0
