"""Commands that move through time."""

from gmp_tui.model.details import Kind, Subject
from gmp_tui.scenario.errors import BadValue, quote, suggest
from gmp_tui.scenario.units import format_duration, parse_count, parse_duration
from gmp_tui.simulation.breakpoints import Breakpoint
from gmp_tui.tui.control.navigation import Desk, show, window
from gmp_tui.tui.draw.events import headline
from gmp_tui.tui.state import scales
from gmp_tui.tui.state.view import OVERVIEW

_MOST_STEPS = 1 << 60
_STRIDE_COLUMNS = 5
_LOGGED_KINDS = (Kind.G, Kind.M, Kind.P)


def _steps(text: str) -> int:
    return parse_count(text.replace(",", ""), 0, _MOST_STEPS)


def step(desk: Desk, text: str, direction: int) -> None:
    desk.session.step(direction * _steps(text or "1"))


def go_to(desk: Desk, text: str) -> None:
    desk.session.go_to_step(_steps(text))


def seek(desk: Desk, text: str) -> None:
    desk.session.go_to_time(parse_duration(text))


def stride(desk: Desk, text: str, direction: int) -> None:
    length_ns = parse_duration(text) if text else _STRIDE_COLUMNS * window(desk).column_ns
    desk.session.go_by_time(length_ns, direction)


def _selected(desk: Desk, text: str) -> tuple[Breakpoint, ...]:
    subject = desk.subject(text)
    if subject.kind not in _LOGGED_KINDS:
        raise BadValue(f"events belong to a G, an M or a P; select one in place of {subject}")
    return desk.session.parse_breakpoints(str(subject))


def step_subject(desk: Desk, text: str, direction: int) -> None:
    desk.session.search(_selected(desk, text), direction)


def resume(desk: Desk, text: str, direction: int) -> None:
    session = desk.session
    session.search(session.parse_breakpoints(text) or session.breakpoints, direction)


def match(desk: Desk, direction: int) -> None:
    session = desk.session
    if session.guide.total and not desk.view.log_filter:
        session.go_to_stop(direction)
    elif wanted := desk.view.log_filter or session.breakpoints:
        session.search(wanted, direction)
    else:
        raise BadValue("there is nothing to match; / sets a filter and b a breakpoint")


def slowest(desk: Desk, span: str) -> None:
    """Go to where the slowest sample so far began its longest wait, and follow its goroutine."""
    session, view = desk.session, desk.view
    session.run.examine(view.selected_goid, session.interrupted)
    report = session.run.report
    if report is None or report.step != session.frame.step:
        return  # another key came first
    spans = report.audit.spans
    if not spans:
        raise BadValue("no span has ended by this step; End runs further")
    if span and span not in spans:
        raise BadValue(f"no span {quote(span)} has ended; {suggest(span, spans)}")
    sample = spans[span or next(iter(spans))].slowest
    show(desk, OVERVIEW)
    view.following, view.selection = sample.goid, Subject(Kind.G, sample.goid)
    session.go_to_time(sample.start_ns if sample.wait is None else sample.wait_start_ns)
    took = f"G{sample.goid} took {format_duration(sample.split.total_ns)}"
    if sample.wait is None:
        session.say(f"{took} from here, and never waited.")
    else:
        wait = f"{format_duration(sample.wait_ns)}, {session.run.labels[sample.wait]}"
        session.say(f"{took}. Its longest wait begins here: {wait}.")


def reverse(desk: Desk, text: str) -> None:
    """delve's `rev` prefix."""
    word, _, rest = text.partition(" ")
    moves = {"continue": resume, "step": step, "next": step_subject}
    chosen = next((name for name in moves if name.startswith(word.lower())), None)
    if chosen is None:
        raise BadValue(f"cannot reverse {quote(word)}; {suggest(word, moves)}")
    moves[chosen](desk, rest.strip(), -1)


def set_breakpoint(desk: Desk, text: str) -> None:
    """With no argument, toggle one on the selection, or else on the kind of the current event."""
    session = desk.session
    if text:
        session.add_breakpoints(session.parse_breakpoints(text))
        return
    if desk.view.selection:
        points = _selected(desk, "")
    elif event := headline(session.frame):
        points = session.parse_breakpoints(event.kind)
    else:
        raise BadValue("say where to break, as in `break steal`, or select a G, an M or a P")
    if points[0] in session.breakpoints:
        session.clear_breakpoints(points)
    else:
        session.add_breakpoints(points)


def clear(desk: Desk, text: str) -> None:
    session = desk.session
    session.clear_breakpoints(session.parse_breakpoints(text) or session.breakpoints)


def list_breakpoints(desk: Desk) -> None:
    texts = ", ".join(point.text for point in desk.session.breakpoints)
    desk.session.say(f"Breakpoints: {texts}" if texts else "No breakpoint is set.")


def change_speed(desk: Desk, direction: int) -> None:
    session, fastest = desk.session, scales.SPEEDS[-1]
    if session.speed_ns is None:
        session.speed_ns = None if direction > 0 else fastest
    elif direction < 0:
        session.speed_ns = scales.below(scales.SPEEDS, session.speed_ns)
    elif session.speed_ns < fastest:
        session.speed_ns = scales.above(scales.SPEEDS, session.speed_ns)
    else:
        session.speed_ns = None


def set_speed(desk: Desk, text: str) -> None:
    if text.lower() == "max":
        desk.session.speed_ns = None
    elif speed_ns := parse_duration(text.removesuffix("/s")):
        desk.session.speed_ns = speed_ns
    else:
        raise BadValue("a speed is above zero; Space pauses")
