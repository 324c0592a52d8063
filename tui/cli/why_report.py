"""Time splits and findings as plain text."""

import argparse
from collections.abc import Iterator, Mapping, Sequence

from gmp_tui.analysis.findings import Finding
from gmp_tui.analysis.rules.base import count
from gmp_tui.model.audit import LABELS, Part, Sample, Split
from gmp_tui.model.scenario import Scenario
from gmp_tui.scenario.units import format_duration as dur
from gmp_tui.simulation.why import Why
from gmp_tui.tui.cli.next_command import next_command
from gmp_tui.tui.cli.summary import heading
from gmp_tui.tui.cli.tables import bar, paragraphs, table, wrapped

MOST_SPANS = 4
MOST_FUNCTIONS = 3
BAR_WIDTH = 10


def report(answer: Why, scenario: Scenario, args: argparse.Namespace) -> str:
    result, audit = answer.result, answer.audit
    top = heading(scenario, result)
    if result.message:
        top.append(f"It ended after {dur(result.elapsed_ns)} with: {result.message}")
    spans = [args.span] if args.span else [] if args.goroutine else [*audit.spans][:MOST_SPANS]
    sections = [top, *(_span(answer, name) for name in spans)]
    if audit.goroutine:
        sections.append(_goroutine(audit.goroutine))
    elif not spans:
        sections.append(_functions(answer))
    elif not args.span and (others := [*audit.spans][MOST_SPANS:]):
        sections.append(wrapped(f"With --span, also: {', '.join(others)}"))
    sections += [_finding(finding, scenario, args) for finding in answer.findings]
    if not answer.findings:
        sections.append(["No findings: nothing stands out in this run."])
    return paragraphs(sections)


def _splits(columns: Mapping[str, Split], drawn: Split) -> list[str]:
    """For each goroutine or sample of a column, on average. The bars are those of one column."""
    splits = columns.values()
    rows = [["", *(cell for name in columns for cell in (name, "")), ""]]
    for part in Part:
        if any(split.parts[part] for split in splits):
            cells = (cell for split in splits for cell in _cells(split, split.parts[part]))
            share = drawn.parts[part] / max(drawn.total_ns, 1)
            rows.append([LABELS[part], *cells, bar(share, BAR_WIDTH) if share >= 0.005 else ""])
    rows.append(["total", *(cell for s in splits for cell in (_cells(s, s.total_ns)[0], "")), ""])
    return table(rows, "<" + ">>" * len(columns) + "<", gap=" ")


def _cells(split: Split, ns: int) -> tuple[str, str]:
    if not ns:
        return "-", ""
    return f"  {dur(ns / split.count)}", f"{ns / split.total_ns:.0%}"


def _wait(sample: Sample) -> str:
    if sample.wait is None:
        return "It never waited."
    part, most = max(sample.split.parts.items(), key=lambda entry: entry[1])
    if 10 * sample.wait_ns < most:
        return f"Its largest part: {LABELS[part]}, {dur(most)}."
    when = f"{dur(sample.wait_ns)} from {dur(sample.wait_start_ns)}"
    return f"Its longest wait: {LABELS[sample.wait]}, {when}."


def _span(answer: Why, name: str) -> list[str]:
    if not (span := answer.audit.spans.get(name)):
        return [f"Span `{name}` never finished."]
    figures = answer.result.spans[name]
    columns = {
        "mean": span.every,
        "slowest 1%": span.slowest_percent,
        "slowest": span.slowest.split,
    }
    if span.slowest_percent.count == 1:
        del columns["slowest 1%"]
    drawn = "slowest 1%" if "slowest 1%" in columns else "slowest"
    columns[drawn] = columns.pop(drawn)  # next to its bars
    return [
        f"Span `{name}`: {count(figures.count, 'sample')}, p50 {dur(figures.p50_ns)}, "
        f"p99 {dur(figures.p99_ns)}",
        *_splits(columns, columns[drawn]),
        *wrapped(f"The slowest was G{span.slowest.goid}. {_wait(span.slowest)}"),
    ]


def _goroutine(sample: Sample) -> list[str]:
    life = _splits({"its life": sample.split}, sample.split)
    return [f"G{sample.goid}, started at {dur(sample.start_ns)}", *life, _wait(sample)]


def _functions(answer: Why) -> list[str]:
    ranked = sorted(answer.audit.functions.items(), key=lambda entry: -entry[1].total_ns)
    shown = ranked[:MOST_FUNCTIONS][::-1]
    columns = {f"{split.count:,} {name}": split for name, split in shown}
    title = (
        f"The mean life of a goroutine, by function, in a run of {dur(answer.result.elapsed_ns)}"
    )
    rest = len(ranked) - len(shown)
    more = [f"--json also has {count(rest, 'other function')}."] if rest else []
    return [title, *_splits(columns, shown[-1][1]), *more]


def _finding(finding: Finding, scenario: Scenario, args: argparse.Namespace) -> list[str]:
    command = next_command("compare", args.file, args.seed, finding.settings, scenario.overrides)
    experiment = f"No setting does that. As an experiment, see {finding.experiment}:"
    return [
        finding.title,
        *_bullets(finding.evidence),
        *wrapped(f"Try: {finding.advice}", "  "),
        *(wrapped(experiment, "  ") if finding.experiment else ()),
        f"    {command}",
    ]


def _bullets(sentences: Sequence[str]) -> Iterator[str]:
    for sentence in sentences:
        first, *rest = wrapped(sentence, "    ")
        yield from (f"  - {first.lstrip()}", *rest)
