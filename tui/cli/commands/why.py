"""`gmp-tui why`: where the time went, and what is wrong."""

import argparse
import sys
from typing import cast

from gmp_tui.support.errors import ScenarioError, quote, suggest
from gmp_tui.tui.cli import FAILED, INTERRUPTED
from gmp_tui.tui.cli.options import (
    add_scenario_arguments,
    announce_analysis,
    announce_compile,
    input_from,
)
from gmp_tui.tui.cli.output import add_html_argument, check_output, note, print_json, write_html
lazy from gmp_tui import no_effect
lazy from gmp_tui.analysis.diagnosis import diagnose
lazy from gmp_tui.analysis.incidents import diagnose_incident
lazy from gmp_tui.analysis.recording import Recording
lazy from gmp_tui.inputs.file_kinds import INCIDENTS, SCENARIO, TRACE
lazy from gmp_tui.model.scenario import Scenario
lazy from gmp_tui.simulation.simulation import Source, recording_of
lazy from gmp_tui.simulation.single_pass import SinglePass
lazy from gmp_tui.traces.incident import Incident
lazy from gmp_tui.tui.cli.effect_notes import EffectNotes
lazy from gmp_tui.tui.cli.reports.log_report import incident_report
lazy from gmp_tui.tui.cli.reports.run_report import summary
lazy from gmp_tui.tui.cli.reports.why_report import report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def goid(text: str) -> int:
        if not 0 < (number := int(text.strip().lstrip("gG"))) < 1 << 62:
            raise argparse.ArgumentTypeError("goroutines are numbered from 1")
        return number

    add_scenario_arguments(parser)
    parser.add_argument("--span", metavar="NAME", help="split the time of this span only")
    parser.add_argument(
        "--goroutine", type=goid, default=0, metavar="N", help="split the life of this goroutine"
    )
    parser.add_argument(
        "--fail-on-findings", action="store_true", help="exit with 1 if there is any finding"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_html_argument(parser)


def main(args: argparse.Namespace) -> int:
    found = input_from(args, SCENARIO, TRACE, *INCIDENTS)
    check_output(args)
    if isinstance(found, Incident):
        return _of_a_log(found, args)
    return _of_a_run(cast("Source", found), args)


def _of_a_log(log: Incident, args: argparse.Namespace) -> int:
    if args.span is not None or args.goroutine:
        raise ScenarioError(f"{log.path}: a log has no time to split by --span or --goroutine")
    answer = diagnose_incident(log)
    write_html(args, answer, lambda: incident_report(answer))
    if args.json:
        print_json(answer.to_dict())
    else:
        print(incident_report(answer))
    return FAILED if args.fail_on_findings and answer.findings else 0


def _of_a_run(source: Source, args: argparse.Namespace) -> int:
    simulation: Recording
    if isinstance(source, Scenario):
        simulation = SinglePass(source, announce_compile)
    else:
        simulation = recording_of(source, is_single_use=True)
    notes = EffectNotes(simulation.scenario)
    try:
        if isinstance(simulation, SinglePass):
            answer = simulation.diagnose(args.goroutine, announce_analysis)
        else:
            answer = diagnose(simulation.run(), args.goroutine, on_compile=announce_analysis)
    except KeyboardInterrupt:
        note("interrupted; to explain only the start of a run, add --set duration=1s")
        print(summary(simulation), file=sys.stderr)
        return INTERRUPTED
    if args.span is not None and args.span not in (spans := simulation.span_names):
        none = "it has none; they come from `measure name { }`, loads, and tasks and regions"
        raise ScenarioError(
            f"no span {quote(args.span)}; {suggest(args.span, spans) if spans else none}"
        )
    if args.goroutine and not answer.audit.goroutine:
        raise ScenarioError(
            f"the program had no G{args.goroutine}; ids have gaps. `export --format csv` lists them"
        )
    write_html(args, answer, lambda: report(answer, simulation, args))
    if args.json:
        whole = answer.to_dict()
        whole["spans"] = {k: v for k, v in whole["spans"].items() if args.span in (None, k)}
        print_json(whole)
    else:
        print(report(answer, simulation, args))
    notes.add(no_effect(simulation))
    return FAILED if args.fail_on_findings and answer.findings else 0
