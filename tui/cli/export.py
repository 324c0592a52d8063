"""`gmp-tui export`: a scenario in another tool's format."""

import argparse
import sys

from gmp_tui.tui.cli.options import add_scenario_arguments, scenario_from
from gmp_tui.tui.cli.output import add_output_arguments, check_output, write_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario_arguments(parser)
    parser.add_argument(
        "--format",
        required=True,
        type=str.lower,
        choices=["go"],
        help="go: a Go program that does what the scenario does",
    )
    add_output_arguments(parser)


def main(args: argparse.Namespace) -> int:
    from gmp_tui.formats.golang.program import go_program, left_out

    check_output(args)
    scenario = scenario_from(args)
    write_output(args, go_program(scenario))
    for gap in left_out(scenario):
        print(f"gmp-tui: the Go program leaves out {gap}", file=sys.stderr)
    return 0
