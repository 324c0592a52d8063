"""Every panel: what it reads from the run, and which drawing it hands that to."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from gmp_tui.analysis.explain import RULES
from gmp_tui.analysis.lanes import timeline
from gmp_tui.analysis.rules.base import count
from gmp_tui.model.details import Kind, Page, Source
from gmp_tui.model.frame import Frame
from gmp_tui.model.timeline import Window
from gmp_tui.scenario.units import format_duration
from gmp_tui.simulation import inspection, listings
from gmp_tui.tui.compose.layout import is_roomy
from gmp_tui.tui.draw import charts, details, diagram, events, machine, runtime
from gmp_tui.tui.draw import timeline as draw_timeline
from gmp_tui.tui.draw.boxes import Content, extent, scrolled
from gmp_tui.tui.draw.seats import seats
from gmp_tui.tui.draw.text import Line, Role, Size, Span, dim, fit, line, paragraph
from gmp_tui.tui.state.session import Session
from gmp_tui.tui.state.view import View

_COLUMNS_A_SECOND = 5  # how fast a timeline scrolls during play, unless the user has zoomed
_TRANSITIONS = {about.transition for about in RULES.values() if about.transition}
_LANE_TITLES = {Kind.P: "Timeline", Kind.M: "Timeline by thread", Kind.CORE: "Timeline by core"}


@dataclass(frozen=True)
class Slot:
    """A panel's place on the screen, and everything that it may look at."""

    session: Session
    view: View
    name: str
    size: Size  # inside the borders

    @property
    def frame(self) -> Frame:
        return self.session.frame

    @property
    def scroll(self) -> int:
        return self.view.scrolls.get(self.name, 0)

    @property
    def is_page(self) -> bool:
        return self.view.page == self.name

    @property
    def moment(self) -> draw_timeline.Moment:
        return draw_timeline.Moment(self.frame.time_ns, self.session.simulation.horizon_ns)

    def scrolled(self, title: str, lines: list[Line], if_empty: str = "") -> Content:
        lines = lines or paragraph(if_empty, self.size.width, Role.DIM)
        return scrolled(title, lines, self.scroll, self.size.height)

    def window(self, longest_ns: int | None = None) -> Window:
        """The whole run so far, unless that is longer than `longest_ns` for each column."""
        columns = self.size.width - draw_timeline.GUTTER
        whole_ns = self.moment.horizon_ns / (columns - columns // 10)
        return self.view.window(columns, self.frame.time_ns, min(whole_ns, longest_ns or whole_ns))


@dataclass(frozen=True)
class Panel:
    content: Callable[[Slot], Content]
    about: str
    picks: tuple[Kind, ...] = ()  # what Up and Down select in it
    digit: int | None = None


def _machine(slot: Slot) -> Content:
    frame, view, layout = slot.frame, slot.view, slot.session.scenario.machine
    memory = machine.memory_note(frame, layout)
    if is_roomy(view.size) or slot.is_page:
        outer = Size(slot.size.width + 4, slot.size.height + 2)
        if cards := machine.cards(frame, layout, outer, view.focus == slot.name, memory):
            return cards
    followed = slot.session.goroutine(view.following)
    p = followed.p if followed else None
    node = view.node
    if not machine.folds(frame, slot.size):
        node = None
    elif p is not None:
        node = next((s.core.node for s in seats(frame) if s.core and s.p and s.p.id == p), node)
    if node is None and machine.folds(frame, slot.size):
        content = machine.folded(frame, layout, slot.size, slot.scroll)
    else:
        content = machine.rows(frame, slot.size, slot.scroll, node, p)
    note = [dim(f"GOMAXPROCS {frame.gomaxprocs}")]
    if frame.remote_share is not None:
        note = [dim(f"{frame.remote_share:.0%} of memory reads remote, "), *note]
    return replace(content, note=note)


def _of_frame(draw: Callable[[Frame, Size], Content]) -> Callable[[Slot], Content]:
    return lambda slot: draw(slot.frame, slot.size)


def _timeline(slot: Slot) -> Content:
    session, kind = slot.session, slot.view.lanes
    window = slot.window(session.speed_ns and max(1, session.speed_ns // _COLUMNS_A_SECOND))
    ruled = is_roomy(slot.view.size) or slot.is_page
    room = slot.size.height - ruled
    first = slot.scroll if slot.is_page or kind is Kind.M else None
    found = timeline(session.run.recording(), kind, window, first, room)
    lines = draw_timeline.lanes(found, slot.moment)
    legend = draw_timeline.legend(found)
    if not ruled:
        title = f"{_LANE_TITLES[kind]} {format_duration(window.column_ns)}/col"
        return Content(title, lines, legend, scroll=found.lanes.first, window=window)
    page = found.lanes
    return Content(
        _LANE_TITLES[kind],
        [draw_timeline.ruler(window, slot.moment), *lines],
        draw_timeline.scale_note(found),
        line(legend, "  " * (len(page.rows) < page.total), _extent(page)),
        page.first,
        window=window,
    )


def _extent(page: Page[object]) -> Line:
    return extent(page.first, len(page.rows), page.total)


def _heat(slot: Slot) -> Content:
    recording = slot.session.run.recording()
    logged_ns = slot.frame.time_ns - recording.logged_from_ns
    window = slot.window(logged_ns // slot.size.width + 1 if recording.logged_from_ns else None)
    found = timeline(recording, Kind.G, window, slot.scroll, slot.size.height - 1)
    lanes = draw_timeline.lanes(found, slot.moment)
    return Content(
        "Goroutines over time",
        [
            draw_timeline.ruler(window, slot.moment),
            *(lanes or [[dim("The log has no goroutine in this stretch. Click to go there.")]]),
        ],
        line(_extent(found.lanes), dim(f"  1 column = {format_duration(window.column_ns)}")),
        draw_timeline.heat_legend(),
        found.lanes.first,
        window=window,
    )


def _charts(slot: Slot) -> Content:
    window = slot.window()
    series = slot.session.run.recorder.series(window, slot.moment.horizon_ns)
    lines = charts.charts(series, window.column_of(slot.frame.time_ns), slot.size.height - 1)
    return Content(
        "Charts",
        [draw_timeline.ruler(window, slot.moment), *lines],
        [dim(f"sampled, 1 column = {format_duration(window.column_ns)}")],
        window=window,
    )


def _latency(slot: Slot) -> Content:
    simulation = slot.session.simulation
    spans = {name: found for name, found in simulation.spans().items() if found.count}
    height = max(charts.HISTOGRAM_HEIGHT, slot.size.height // max(1, len(spans)))
    size = Size(slot.size.width, height)
    lines = [
        row
        for name, figures in spans.items()
        for row in charts.histogram(name, vars(figures), simulation.histogram(name), size)
    ]
    hint = "No span has ended yet. Spans come from `measure name { }` and from each [[load]]."
    return slot.scrolled("Latency", lines, hint)


def _log(slot: Slot, height: int) -> Content:
    view, simulation = slot.view, slot.session.simulation
    rows = listings.log_rows(simulation, view.log_filter)
    end = len(rows) if view.log_end is None else int(rows.searchsorted(view.log_end))
    span = Page.span(len(rows), end - height, height)
    shown = listings.events_at(simulation, rows[span.start : span.stop])
    lines = events.log(shown, slot.frame.step, slot.size.width) or [[dim("no event yet")]]
    ahead = simulation.horizon - slot.frame.step
    footnote = [dim(f"{count(ahead, 'step')} ahead")] if ahead else []
    if newer := len(rows) - span.stop:
        footnote = [Span(f"{newer:,} newer below", Role.CHANGED)]
    wanted = ", ".join(term.text for term in view.log_filter)
    return Content(
        f"Events: {wanted}" if wanted else "Events", lines, [dim("time in ms")], footnote
    )


def _at_most(lines: list[Line], size: Size) -> list[Line]:
    if len(lines) <= size.height:
        return lines
    more = Span(" w: more", Role.ACCENT, "why")
    last = fit([*lines[size.height - 1], Span("…")], size.width - len(more.text))
    return [*lines[: size.height - 1], [*last, more]]


def _story(slot: Slot) -> Content:
    width, height = slot.size
    why = events.why(slot.frame, slot.session.scenario, width, "Why: " * bool(slot.frame.step))
    why = _at_most(why, Size(width, max(height - 2, (height + 1) // 2)))
    log = _log(slot, height - len(why))
    return replace(log, lines=[*log.lines, *why], note=log.footnote or log.note, footnote=[])


def _reason(slot: Slot) -> Content:
    frame, scenario = slot.frame, slot.session.scenario
    lines = _at_most(events.why(frame, scenario, slot.size.width), slot.size)
    if frame.outcome or not frame.step:
        return Content("The end" if frame.outcome else scenario.title or scenario.name, lines)
    event = events.headline(frame)
    tried = events.tried(event, slot.size.width)
    if len(lines) + len(tried) < slot.size.height:
        lines = [*lines, [], *tried]
    return Content(f"Why: {event.kind}" if event else "Why", lines, footnote=events.in_go(event))


def _why(slot: Slot) -> Content:
    return slot.scrolled(
        f"Step {slot.frame.step:,}", events.step_report(slot.frame, slot.size.width)
    )


def _states(slot: Slot) -> Content:
    lit = {event.transition for event in events.current(slot.frame) if event.transition}
    return slot.scrolled("States", diagram.states(_TRANSITIONS, lit, slot.size.width))


def _goroutines(slot: Slot) -> Content:
    narrowed = slot.view.listed
    page = listings.goroutines(slot.session.simulation, slot.scroll, slot.size.height - 1, narrowed)
    title = f"Goroutines: {narrowed}" if narrowed else "Goroutines"
    note = [dim(count(page.total, "goroutine"))]
    return Content(title, details.goroutines(page.rows), note, _extent(page), page.first)


def _threads(slot: Slot) -> Content:
    page = listings.threads(slot.session.simulation, slot.scroll, slot.size.height - 1)
    note = [dim(count(page.total, "thread"))]
    return Content("Threads", details.threads(page.rows), note, _extent(page), page.first)


def _sync(slot: Slot) -> Content:
    simulation = slot.session.simulation
    subjects = inspection.named_subjects(simulation)
    lines = [details.summary(one, inspection.summary(simulation, one)) for one in subjects]
    return slot.scrolled("Channels and locks", lines, "This scenario has no channel and no lock.")


def _source(slot: Slot) -> Content:
    session, selection = slot.session, slot.view.selection
    selected = session.goroutine(selection.id) if selection and selection.kind is Kind.G else None
    event = events.headline(slot.frame)
    current = selected.line if selected else event.line if event else 0
    lines = details.source(Source(session.scenario.source, 1, current), session.break_lines)
    return slot.scrolled(f"Source of {session.scenario.name}", lines)


def _output(slot: Slot) -> Content:
    frame = slot.frame
    page = listings.output(slot.session.simulation, slot.scroll, slot.size.height)
    numbered = enumerate(page.rows, page.first + 1)
    lines = [[dim(f"{number:>7,}  "), Span(text)] for number, text in numbered]
    lines = lines or [[dim("The program has printed nothing yet.")]]
    note = [dim(count(frame.output_lines, "line"))]
    return Content("Output", lines, note, _extent(page), page.first)


def _inspector(slot: Slot) -> Content:
    session, subject = slot.session, slot.view.inspected
    assert subject
    found = inspection.details(session.simulation, subject)
    lines = details.inspector(found, slot.frame.step, session.break_lines, slot.size.width)
    return slot.scrolled(f"Inspect {subject}", lines)


def _events(slot: Slot) -> Content:
    return _log(slot, slot.size.height)


_ANYTHING = tuple(Kind)
_EVENTS = "Each decision, newest last. Up and Down travel to an event, and / filters them."
_WHY = "The reason for the current step. The `why` view has all of it."

PANELS: Mapping[str, Panel] = {
    "machine": Panel(
        _machine,
        "Each core, the thread (M) on it, the P that the thread holds, and that P's goroutines: "
        "running, in runnext, and queued with the next one first. A heavy border or a * marks "
        "what the last step changed; +N beside a core counts threads that wait for it.",
        (Kind.NODE, Kind.P),
        1,
    ),
    "global": Panel(
        _of_frame(runtime.global_queue),
        "Runnable goroutines that no P has queued. A P looks here when its own queue is empty, "
        "and first of all on every 61st tick.",
        (Kind.G,),
        2,
    ),
    "waiting": Panel(
        _of_frame(runtime.waiting),
        "Parked goroutines, by Go's wait reason. Enter lists those with the selected reason.",
        (Kind.STATE,),
        3,
    ),
    "offcores": Panel(
        _of_frame(runtime.off_cores),
        "Threads that are in a syscall, waiting for a core or idle, and Ps that have no thread.",
        (Kind.M, Kind.P),
        4,
    ),
    "netpoller": Panel(
        _of_frame(runtime.netpoller),
        "Goroutines that wait for the network. One whose data has come stays here until a poll.",
        (Kind.G, Kind.M),
        5,
    ),
    "sysmon": Panel(
        _of_frame(runtime.sysmon),
        "The monitor thread: it takes Ps back from syscalls and preempts long-running goroutines.",
        (Kind.M,),
        6,
    ),
    "collector": Panel(
        _of_frame(runtime.collector), "The garbage collector's phase, heap and goal.", (), 7
    ),
    "timeline": Panel(
        _timeline,
        "What each P, thread or core did; t switches between them. A column shows what took most "
        "of its time, but a stopped world always shows. Click to go to that time.",
        (Kind.P, Kind.M, Kind.CORE),
        8,
    ),
    "events": Panel(_events, _EVENTS, (), 9),
    "story": Panel(_story, _EVENTS),
    "reason": Panel(_reason, _WHY, _ANYTHING),
    "runtime": Panel(
        _of_frame(runtime.summary),
        "The parts of the runtime that belong to no core. The digits 2 to 7 open each in full.",
        _ANYTHING,
    ),
    "why": Panel(_why, "Each change in this step, its rule, and where Go looked first.", _ANYTHING),
    "states": Panel(_states, "The states of a G, an M and a P, with this step's changes lit."),
    "heat": Panel(_heat, "A row for each goroutine, darker the more it ran.", (Kind.G,)),
    "charts": Panel(_charts, "Queues, threads, heap and throttling over time."),
    "latency": Panel(_latency, "How long each span took, up to the current step."),
    "goroutines": Panel(_goroutines, "Every live goroutine. Enter inspects one.", (Kind.G,)),
    "threads": Panel(_threads, "Every thread. Enter inspects one.", (Kind.M,)),
    "sync": Panel(_sync, "Every channel and lock. Enter inspects one.", (Kind.CHANNEL, Kind.LOCK)),
    "source": Panel(_source, "The scenario. A click on a line's number sets a breakpoint."),
    "output": Panel(_output, "What the program has printed."),
    "inspector": Panel(_inspector, "One subject in full. It stays live as you step.", _ANYTHING),
}
LOGS = ("events", "story")
