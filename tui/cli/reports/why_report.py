"""Time splits and findings as plain text."""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from gmp_tui.analysis.diagnosis import Why
from gmp_tui.analysis.findings import Finding
from gmp_tui.analysis.paths.activities import Activity
from gmp_tui.analysis.paths.service import Kind
from gmp_tui.analysis.recording import Recording
from gmp_tui.inputs.opening import as_argument
from gmp_tui.model.scenario import Scenario
from gmp_tui.model.time_splits import LABELS, Part, Sample, Split
from gmp_tui.support.phrasing import count, percent
from gmp_tui.support.units import format_duration as dur
from gmp_tui.tui.cli.reports.next_command import next_command
from gmp_tui.tui.cli.reports.path_report import critical_path
from gmp_tui.tui.cli.reports.run_report import LISTED, heading
from gmp_tui.tui.cli.reports.tables import bar, paragraphs, table, wrapped

MOST_SPANS = 4
MOST_FUNCTIONS = 3
FITTED = "fitted.toml"
BAR_WIDTH = 10
_LINUX_IN_PATH = (
    "This path follows children too. It counts time that was throttled or without a core under "
    "what the goroutine was doing then."
)
_SHOWN = {"p50_ns": "p50", "p99_ns": "p99"}


def report(answer: Why, run: Recording, args: argparse.Namespace) -> str:
    result, audit = answer.result, answer.audit
    top = heading(run, result)
    if result.message:
        top.append(f"It ended after {dur(result.elapsed_ns)} with: {result.message}")
    ranked = [*audit.spans]
    if len(ranked) > MOST_SPANS:
        ranked.sort(key=lambda name: -audit.spans[name].every.total_ns)
    ranked += [
        name for name, span in result.spans.items() if span.max_ns and name not in audit.spans
    ]
    if not run.scenario:
        whole = {kind.name: place for place, kind in enumerate(answer.service.served)}
        ranked.sort(key=lambda name: whole.get(name, len(whole)))
    spans = [args.span] if args.span else [] if args.goroutine else ranked[:MOST_SPANS]
    # In a trace most waits are on a channel, whatever they are for, so the parts say little.
    sections = [top, *(_span(answer, name, bool(run.scenario or args.span)) for name in spans)]
    if not (args.span or args.goroutine):
        unmarked = (kind for kind in answer.service.served if kind.name not in result.spans)
        sections += [_goroutines(kind) for kind in islice(unmarked, MOST_FUNCTIONS)]
    if audit.goroutine:
        sections.append(_goroutine(audit.goroutine))
    elif not (audit.spans.keys() & spans or (answer.service.served and not run.scenario)):
        sections.append(_functions(answer))
    if not (args.span or args.goroutine) and (others := ranked[MOST_SPANS:]):
        more = f" and {len(others) - LISTED:,} more" * (len(others) > LISTED)
        sections.append(wrapped(f"With --span, also: {', '.join(others[:LISTED])}{more}"))
    sections += [
        _finding(finding, _commands(finding, run.scenario, args)) for finding in answer.findings
    ]
    if not answer.findings:
        sections.append(["No findings: nothing stands out in this run.", *_largest_part(answer)])
    if (until_ns := answer.service.history.until_ns) < run.now_ns:
        sections.insert(1, [f"Critical paths were followed for the first {dur(until_ns)}."])
    return paragraphs(sections)


def _largest_part(answer: Why) -> list[str]:
    """What a healthy service's time goes on."""
    kind = next(iter(answer.service.served), None)
    if not (kind and kind.mean.shares):
        return []
    share = kind.mean.shares[0]
    where = f" in `{share.func}` ({share.place})" if share.place else ""
    text = f"The largest part of `{kind.name}` is {share.what}{where}."
    if share.activity == Activity.RUNNING and not share.place:
        text += " To see in which functions, record a CPU profile together with the trace."
    return wrapped(text)


def _goroutines(kind: Kind) -> list[str]:
    times = f"p50 {dur(kind.p50_ns)}, p99 {dur(kind.p99_ns)}"
    return [f"`{kind.name}`: {count(kind.count)}, {times}", *critical_path(kind)]


def _splits(columns: Mapping[str, Split], drawn: Split) -> list[str]:
    """For each goroutine or sample of a column, on average. The bars are those of one column."""
    splits = columns.values()
    rows = [["", *(cell for name in columns for cell in (name, "")), ""]]
    for part in drawn.parts:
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


def _span(answer: Why, name: str, with_parts: bool) -> list[str]:
    figures, left = answer.result.spans[name], answer.result.unfinished[name]
    if not (figures.count or figures.max_ns):
        return [f"Span `{name}` never began."]
    counts = {"done": figures.count, "open": left.count, "dropped": left.dropped}
    times = (
        f"{label} {'>' * (key in left.understated)}{dur(getattr(figures, key))}"
        for key, label in _SHOWN.items()
    )
    errors = [f"{percent(figures.error_rate or 0)} errors"] * bool(figures.errors)
    title = f"Span `{name}`: " + ", ".join(
        [*(f"{n:,} {fate}" for fate, n in counts.items() if n), *errors, *times]
    )
    kind, span = answer.service.kinds.get(name), answer.audit.spans.get(name)
    path = critical_path(kind) if kind and kind.mean.by_stack else []
    if not span or (path and not with_parts):
        return [title, *path]
    columns = {
        "mean": span.every,
        "slowest 1%": span.slowest_percent,
        "slowest": span.slowest.split,
    }
    if span.slowest_percent.count == 1:
        del columns["slowest 1%"]
    drawn = "slowest 1%" if "slowest 1%" in columns else "slowest"
    columns[drawn] = columns.pop(drawn)  # next to its bars
    slowest = span.slowest
    who = f"was G{slowest.goid}" if slowest.goid else "was never accepted"
    who += ", and has not ended" * bool(slowest.goid and not slowest.has_ended)
    return [
        title,
        *["The parts are of those that were not dropped."] * bool(left.dropped),
        *_splits(columns, columns[drawn]),
        *wrapped(f"The slowest {who}. {_wait(slowest)}"),
        *path,
        *wrapped(_LINUX_IN_PATH) * (bool(path) and any(map(_was_off_core, columns.values()))),
    ]


def _was_off_core(split: Split) -> bool:
    return 20 * split.time_in(Part.THROTTLED, Part.WAITING_FOR_CORE) > split.total_ns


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
    return [title, *_splits(columns, shown[-1][1]), *more] if shown else []


def _commands(finding: Finding, scenario: Scenario | None, args: argparse.Namespace) -> list[str]:
    """Those that try its settings."""
    if not finding.settings:
        return []
    if not scenario:
        fit = f"gmp-tui import {as_argument(args.file)} -o {FITTED}"
        return [fit, next_command("compare", FITTED, None, finding.settings)]
    return [next_command("compare", args.file, args.seed, finding.settings, scenario.overrides)]


def _finding(finding: Finding, commands: Sequence[str]) -> list[str]:
    experiment = f"No setting does that. As an experiment, see {finding.experiment}:"
    return [
        finding.title,
        *(wrapped(f"Look at: {', then '.join(finding.blame[:3])}", "  ") if finding.blame else ()),
        *_bullets(finding.evidence),
        *wrapped(f"Try: {finding.advice}", "  "),
        *(wrapped(experiment, "  ") if finding.experiment else ()),
        *(f"    {command}" for command in commands),
    ]


def _bullets(sentences: Sequence[str]) -> Iterator[str]:
    for sentence in sentences:
        first, *rest = wrapped(sentence, "    ")
        yield from (f"  - {first.lstrip()}", *rest)
