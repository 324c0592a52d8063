"""Files from real programs on the command line: telling them from scenarios, and reading them."""

import argparse
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

from gmp_tui.scenario.errors import ScenarioError, printable, quote, suggest
from gmp_tui.tui.cli.output import progress

if TYPE_CHECKING:
    from gmp_tui.traces.totals import Totals
    from gmp_tui.traces.trace import Trace
    from gmp_tui.tui.draw.text import Line

_BYTES_A_TICK = 1 << 20
_LISTED_FUNCTIONS = 8
_LOG_HEIGHT, _WIDEST = 30, 100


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


def note(text: str) -> None:
    print(f"gmp-tui: {printable(text)}", file=sys.stderr)


def print_trace(args: argparse.Namespace) -> None:
    from gmp_tui.traces.totals import totals
    from gmp_tui.tui.cli.summary import span_table

    refuse_settings(args)
    found = totals(read_trace(args.file))
    if args.json:
        print(json.dumps(found.to_dict(), indent=2))
        return
    sections = [
        [args.file, f"A trace of Go {found.go}, GOMAXPROCS {found.gomaxprocs}"],
        [f"{label:<14}{value}" for label, value in _figures(found)],
        span_table({"waiting for a P": found.scheduling_latency, **found.spans}),
        list(_functions(found)),
    ]
    print("\n\n".join("\n".join(map(printable, lines)) for lines in sections))


def explain_trace(args: argparse.Namespace) -> None:
    """`why`: the findings and time splits of the app's `spent` view."""
    from dataclasses import asdict, replace

    from gmp_tui.analysis.findings import findings
    from gmp_tui.traces.replay.audit import TRACE_LABELS, Auditor
    from gmp_tui.traces.replay.index import Index
    from gmp_tui.tui.draw import figures

    refuse_settings(args)
    auditor = Auditor(Index(read_trace(args.file)))
    audit, found = auditor.audit(args.goroutine), findings(auditor.evidence)
    if args.goroutine and not audit.goroutine:
        raise ScenarioError(f"{args.file}: the trace has no G{args.goroutine}")
    if args.span is not None:
        if args.span not in audit.spans:
            advice = suggest(args.span, audit.spans) if audit.spans else "it has none"
            raise ScenarioError(f"{args.file}: no region {quote(args.span)}; {advice}")
        audit = replace(audit, spans={args.span: audit.spans[args.span]})
    if args.json:
        print(json.dumps({"findings": list(map(asdict, found))}, indent=2))
        return
    width = min(shutil.get_terminal_size().columns, _WIDEST)
    lines = figures.time_spent(audit, TRACE_LABELS, width)
    _print(
        [
            [span for span in row if not isinstance(span.link, str)]
            for row in [*lines, [], *figures.findings(found, width)]
        ]
    )


def _print(lines: "list[Line]") -> None:
    from gmp_tui.tui.draw.text import plain

    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    print("\n".join(printable(plain(row).rstrip()) for row in lines).rstrip())


def print_log(args: argparse.Namespace) -> None:
    from gmp_tui.traces.schedtrace import read_log
    from gmp_tui.tui.draw.schedtrace import log_charts
    from gmp_tui.tui.draw.text import Size

    refuse_settings(args)
    log = read_log(args.file)
    if args.json:
        print(json.dumps({"time_ns": log.times_ns, **log.values}))
        return
    _print(log_charts(log, Size(shutil.get_terminal_size().columns, _LOG_HEIGHT)))


def _figures(found: "Totals") -> Iterator[tuple[str, str]]:
    from gmp_tui.analysis.rules.base import count
    from gmp_tui.scenario.units import format_duration, format_size

    yield (
        "Elapsed",
        f"{format_duration(found.elapsed_ns)}, {count(found.generations, 'generation')}",
    )
    yield "Goroutines", f"{found.goroutines_created:,} created, {found.goroutines_seen:,} seen"
    for state, total in found.states.items():
        yield f"  {state}", f"{format_duration(total.total_ns)}, {count(total.entered, 'time')}"
    yield "Threads", f"{found.threads_seen:,} seen"
    yield (
        "Scheduler",
        f"{count(found.preemptions, 'preemption')}, {count(found.handoffs, 'hand-off')}",
    )
    if found.gc_cycles:
        paused, peak = format_duration(found.gc_pause_ns), format_size(found.heap_peak_bytes)
        yield "GC", f"{count(found.gc_cycles, 'cycle')}, {paused} paused, heap up to {peak}"
    yield "Not recorded", "CPU time, cores, throttling, run queues, steals, output"


def _functions(found: "Totals") -> Iterator[str]:
    yield "Goroutines  Start function"
    for name, number in list(found.functions.items())[:_LISTED_FUNCTIONS]:
        yield f"{number:>10,}  {name}"
    if len(found.functions) > _LISTED_FUNCTIONS:
        yield f"{'':>10}  and {len(found.functions) - _LISTED_FUNCTIONS:,} more"
