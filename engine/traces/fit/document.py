"""Writes the scenario file."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

import tomlkit

from gmp_tui.analysis.rules.base import count
from gmp_tui.model.settings import MS, SECOND
from gmp_tui.scenario.errors import printable
from gmp_tui.traces.fit.bodies import Writer, slots, start
from gmp_tui.traces.fit.collector import Collector
from gmp_tui.traces.fit.groups import Group
from gmp_tui.traces.fit.lives import Stop, Story
from gmp_tui.traces.fit.requests import Served
from gmp_tui.traces.fit.work import Lines, Style, block, duration, repeated, size
from gmp_tui.traces.trace import Trace

SERVICE_SPAN = "service"
_LEAST_CORES = 8


@dataclass(frozen=True)
class Shape:
    """All that was learnt from the trace."""

    trace: Trace
    story: Story
    collector: Collector
    groups: list[Group]
    served: Served | None

    @property
    def handler(self) -> Group | None:
        func = self.served and self.served.func
        return next(
            (group for group in self.groups if (group.func, group.depth) == (func, 0)), None
        )

    def is_background(self, group: Group) -> bool:
        """A root that wakes by a timer through most of the trace. Nothing waits for those."""
        steps = group.steps
        sleeps = [step.ns for step in steps if step.stop is Stop.SLEEP]
        return (
            not group.depth
            and group.func != "main.main"
            and sum(sleeps) > 4 * sum(step.cpu for step in steps)
            and any(other.func == "main.main" for other in self.groups)
            and sum(sleeps) > len(group.members) * self.story.elapsed_ns / 2
        )


def document(shape: Shape, style: Style) -> str:
    sections = [
        *_settings(shape, style),
        _channels(shape),
        *_traffic(shape),
        *_functions(shape, style),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _settings(shape: Shape, style: Style) -> Iterator[Lines]:
    trace, gc = shape.trace, shape.collector
    title = tomlkit.string(f"Fitted to {printable(os.path.basename(trace.path))}").as_string()
    yield [f"title = {title}", 'description = "An estimate of a real program, from its trace."']
    cores = max(_LEAST_CORES, trace.gomaxprocs)
    yield ["[machine]", f"cores_per_node = {cores}  # not recorded: put in your own"]
    gogc = gc.gogc or '"off"'
    yield [
        "[runtime]",
        f'go = "{trace.release}"',
        f"gomaxprocs = {trace.gomaxprocs}",
        f"gogc = {gogc}",
    ]
    yield ["[heap]", f'live = "{size(gc.live * style.live_scale)}"'] if gc.live else []
    costs = ["[costs]", "# The recorded CPU time already includes allocating, and socket calls."]
    costs += [f'{name}_kb = "1ns"' for name in ("alloc", "fresh", "fault")]
    costs.append('net = "1ns"')
    if gc.mark_kb_ns:
        mark = duration(min(gc.mark_kb_ns / style.live_scale, SECOND))
        costs.append(f'mark_kb = "{mark}"  # from {count(gc.cycles, "cycle")}')
    yield costs


def _channels(shape: Shape) -> Lines:
    limited = [f"{slots(group)} = {group.limit}" for group in shape.groups if group.limit]
    return ["[chan]", *limited] if limited else []


def _traffic(shape: Shape) -> Iterator[Lines]:
    if shape.served and shape.handler:
        gaps, first = shape.served.gaps, shape.served.requests[0].born
        yield [
            "[[load]]",
            f'func = "{shape.handler.name}"',
            f"rate = {min(SECOND / max(gaps.mean(), 1), 1e8):.4g}",
            *(['arrivals = "regular"'] if gaps.std() < gaps.mean() / 2 else []),
            f'start = "{duration(first)}"',
            f'stop = "{duration(first + gaps.sum() + MS)}"',
        ]
    for group in filter(shape.is_background, shape.groups):
        starts = repeated(len(group.members), start(group))
        yield ["[[at]]", 'time = "0s"', f'do = "{starts[0]}"']


def _functions(shape: Shape, style: Style) -> Iterator[Lines]:
    writer = Writer(shape.groups, style)
    yield ["[func]", *_function("main", _main(shape))]
    for group in shape.groups:
        members = len(group.members)
        if group is shape.handler:
            body = block(f"measure {SERVICE_SPAN}", writer.body(group, at_random=True))
        elif shape.is_background(group):
            body = block("loop", writer.average(group, group.members))
        else:
            body = writer.body(group)
        about = count(members, "request" if group is shape.handler else "goroutine")
        yield [f"# {printable(group.func)}: {about}", *_function(group.name, body)]


def _function(name: str, body: Lines) -> Lines:
    return [f"{name} = '''", *body, "'''"]


def _main(shape: Shape) -> Lines:
    """It starts those that have no parent in the trace, or that outlive a join."""
    roots = [
        group
        for group in shape.groups
        if not group.depth and group is not shape.handler and not shape.is_background(group)
    ]
    lines = [line for group in roots for line in repeated(len(group.members), start(group))]
    return [*lines, f"sleep {duration(shape.story.elapsed_ns)}" if shape.handler else "join"]
