"""`gmp-tui run`: simulate to the end, without the app."""

import argparse
import json
import sys

from gmp_tui.traces.formats import Format, format_of
from gmp_tui.tui.cli import INTERRUPTED
from gmp_tui.tui.cli.options import add_scenario_arguments, announce_compile, scenario_from
from gmp_tui.tui.cli.recorded import print_log, print_trace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def main(args: argparse.Namespace) -> int:
    if show := {Format.TRACE: print_trace, Format.SCHEDTRACE: print_log}.get(format_of(args.file)):
        show(args)
        return 0

    from gmp_tui import Simulation
    from gmp_tui.tui.cli.summary import summary

    simulation = Simulation(scenario_from(args))
    status = 0
    try:
        simulation.run(on_compile=announce_compile)
    except KeyboardInterrupt:
        print("gmp-tui: interrupted; this is what had run so far", file=sys.stderr)
        status = INTERRUPTED
    if args.json:
        print(json.dumps(simulation.to_dict(), indent=2))
    else:
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        print(summary(simulation.scenario, simulation.result()))
    return status
