"""An exploration as plain text."""

from gmp_tui.model.scenario import Scenario
from gmp_tui.schedules.exploration import Bug, Exploration, Output
from gmp_tui.simulation.result import what_ifs
from gmp_tui.support.phrasing import count
from gmp_tui.tui.cli.reports.tables import paragraphs, what_if_label, wrapped

SHOWN_OUTPUTS, SHOWN_LINES = 5, 12


def report(found: Exploration, scenario: Scenario) -> str:
    procs = ", ".join(map(str, found.gomaxprocs))
    tried = f"{count(found.schedules, 'schedule')}, GOMAXPROCS {procs}, seed {found.seed}"
    heading = [scenario.title or scenario.name, tried, *what_if_label(what_ifs(scenario.policy))]
    shown = found.outputs[:SHOWN_OUTPUTS]
    rest = found.distinct_outputs - len(shown)
    outputs = (_output(each, found, shown[0]) for each in shown)
    more = [f"And {count(rest, 'more output')}; --json has the commonest."] * (rest > 0)
    bugs = (_bug(each, found) for each in found.bugs)
    return paragraphs([heading, *outputs, more, *bugs, wrapped(_verdict(found))])


def _share(times: int, found: Exploration) -> str:
    return "every schedule" if times == found.schedules else count(times, "schedule")


def _output(output: Output, found: Exploration, commonest: Output) -> list[str]:
    """A long one is shown from just before it parts from the commonest."""
    lines, usual = (each.output + each.error_output for each in (output, commonest))
    pairs = enumerate(zip(lines, usual, strict=False))
    parting = next((n for n, (own, other) in pairs if own != other), min(len(lines), len(usual)))
    first = 0 if output is commonest else max(min(parting - 1, len(lines) - SHOWN_LINES), 0)
    rest = len(lines) - first - SHOWN_LINES
    body = [f"(the same {count(first, 'line')})"] * bool(first) + lines[first:][:SHOWN_LINES]
    body += [f"({count(rest, 'more line')})"] * (rest > 0)
    ending = f", then {output.message or output.outcome}" * (output.outcome != "ok")
    title = f"{'Output' if lines else 'No output'} in {_share(output.schedules, found)}{ending}"
    return [title, *(f"  {line}" for line in body)]


def _bug(bug: Bug, found: Exploration) -> list[str]:
    evidence = (line for sentence in bug.evidence for line in wrapped(sentence, "  "))
    seen = f"  Seen in {_share(bug.schedules, found)}. To open the app just before it:"
    return [*wrapped(bug.title), *evidence, seen, f"    {bug.replay}"]


def _verdict(found: Exploration) -> str:
    verdict = f"Found {count(len(found.bugs), 'bug')}."
    if not found.bugs:
        verdict = "Found no bug. That is no proof; --schedules tries more."
    if found.cut_short:
        verdict += (
            f" In {_share(found.cut_short, found)} the program was still running when it was cut "
            "off. If it should have ended, `export --format goroutines --at 1s` shows who waits "
            "where. If it is only long, a larger --schedules lets it run for longer."
        )
    return verdict
