"""`gmp-tui [FILE]`: the app."""

import argparse
import sys
from functools import partial

from gmp_tui.scenario.errors import ScenarioError
from gmp_tui.tui.cli.options import add_scenario_arguments, scenario_from

# Python's 5 ms would make the screen wait that long for the worker at every read and write.
_THREAD_SWITCH_S = 0.001
_COMPILING = "slow for now: compiling, once"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario_arguments(parser, required=False)
    parser.add_argument("--theme", choices=("dark", "light", "contrast"), default="dark")
    parser.add_argument("--ascii", action="store_true", help="draw with ASCII characters only")
    parser.add_argument(
        "--no-mouse", action="store_true", help="leave the mouse to the terminal, to select text"
    )


def main(args: argparse.Namespace) -> int:
    scenario = scenario_from(args) if args.file else None
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise ScenarioError("the app needs a terminal; `gmp-tui run FILE` prints a run's result")

    import uvloop

    from gmp_tui.native import kernel
    from gmp_tui.tui.app import GmpApp

    sys.setswitchinterval(_THREAD_SWITCH_S)
    app = GmpApp(
        scenario,
        partial(scenario_from, args),
        theme=args.theme,
        ascii_only=args.ascii,
        remark=lambda: "" if kernel.is_compiled() else _COMPILING,
    )
    with kernel.compiling():
        refusal = app.run(mouse=not args.no_mouse, loop=uvloop.new_event_loop())
    if refusal:
        raise refusal
    return app.return_code or 0
