"""`gmp-tui run`: simulate to the end, without the app."""

import argparse

from gmp_tui.scenario.errors import ScenarioError
from gmp_tui.traces.formats import Format, format_of
from gmp_tui.tui.cli import INTERRUPTED
from gmp_tui.tui.cli.options import add_scenario_arguments, announce_compile, scenario_from
from gmp_tui.tui.cli.output import note, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def main(args: argparse.Namespace) -> int:
    if (kind := format_of(args.file)) is not Format.SCENARIO:
        from gmp_tui.tui.cli.log_report import print_log
        from gmp_tui.tui.cli.trace_report import print_trace

        (print_trace if kind is Format.TRACE else print_log)(args)
        return 0

    from gmp_tui import Simulation
    from gmp_tui.simulation.breakpoints import lesson_breakpoints
    from gmp_tui.tui.cli.summary import summary

    simulation = Simulation(scenario_from(args))
    try:
        lesson_breakpoints(simulation.scenario)
    except ScenarioError as mistake:  # a lesson changes nothing in a run
        note(f"{mistake} (the app will refuse this file)")
    status = 0
    try:
        simulation.run(on_compile=announce_compile)
    except KeyboardInterrupt:
        note("interrupted; this is what had run so far")
        status = INTERRUPTED
    if args.json:
        print_json(simulation.to_dict())
    else:
        print(summary(simulation.scenario, simulation.result()))
    return status
