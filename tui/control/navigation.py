"""Commands that change what is looked at."""

import re
from dataclasses import dataclass

from gmp_tui.batch.jobs import variant
from gmp_tui.model.details import Kind, Subject
from gmp_tui.model.timeline import Window
from gmp_tui.scenario.errors import BadValue, quote, suggest
from gmp_tui.scenario.units import parse_count
from gmp_tui.tui.compose.layout import is_roomy
from gmp_tui.tui.compose.panels import LOGS, PANELS
from gmp_tui.tui.compose.picture import Region
from gmp_tui.tui.compose.screen import compose, tabs
from gmp_tui.tui.control.arguments import assignments
from gmp_tui.tui.state import scales
from gmp_tui.tui.state.rival import Rival
from gmp_tui.tui.state.session import Session
from gmp_tui.tui.state.view import COMPARISON, OVERVIEW, View

LANES = {"ps": Kind.P, "threads": Kind.M, "cores": Kind.CORE}
_NUMBERED = re.compile(r"(g|m|p|core|node|goroutine|thread)\s*([0-9]{1,18})", re.IGNORECASE)
_KINDS = {kind.lower(): kind for kind in Kind} | {"goroutine": Kind.G, "thread": Kind.M}
_MOST_LINES = 10**9
_ENLARGED = {"reason": "why", "story": "events", "runtime": "offcores"}


@dataclass(frozen=True)
class Desk:
    """What a command works on."""

    session: Session
    view: View

    def regions(self) -> dict[str, Region]:
        return compose(self.session, self.view, []).regions

    def subject(self, text: str) -> Subject:
        """The subject that `text` names, or the selection if it is empty."""
        if not text:
            if self.view.selection is None:
                raise BadValue("nothing is selected; use Up and Down or a click, or name one: G1")
            return self.view.selection
        if numbered := _NUMBERED.fullmatch(text):
            return Subject(_KINDS[numbered[1].lower()], int(numbered[2]))
        if text.startswith(f"{Kind.STATE} "):
            return Subject(Kind.STATE, name=text.partition(" ")[2])
        named = self.session.run.named_subjects()
        for subject in named:
            if text in (subject.name, str(subject)):
                return subject
        otherwise = "write G1, M0, P0, core 0, or the name of a channel or lock"
        advice = suggest(text, (subject.name for subject in named), otherwise)
        raise BadValue(f"nothing is called {quote(text)}; {advice}")


def open_scenario(desk: Desk, path: str) -> None:
    """Open a file, or with no path read the current one again."""
    desk.session.open(path or desk.session.scenario.path)
    view = desk.view
    view.scrolls.clear()
    view.selection = view.following = view.node = view.log_end = None
    view.log_filter = ()
    reset_axis(desk)
    if path or view.page == "inspector":
        show(desk, OVERVIEW)


def show(desk: Desk, page: str) -> None:
    view = desk.view
    view.page, view.focus = page, "" if page == OVERVIEW else page
    view.trail.clear()


def toggle(desk: Desk, page: str) -> None:
    show(desk, OVERVIEW if desk.view.page == page else page)


def turn_page(desk: Desk, direction: int) -> None:
    pages = tabs(desk.session)
    at = pages.index(desk.view.page) if desk.view.page in pages else 0
    show(desk, pages[(at + direction) % len(pages)])


def compare(desk: Desk, text: str) -> None:
    """Start a second run with these settings, end it with `off`, or just show it."""
    session = desk.session
    if text.lower() == "off":
        session.rival = None
        return
    if text:
        session.rival = Rival(
            variant(session.changeable().simulation.scenario, assignments(text, "runtime.gogc=200"))
        )
    elif not session.rival:
        raise BadValue("say what to change, as in `compare runtime.gomaxprocs=2`")
    show(desk, COMPARISON)


def list_goroutines(desk: Desk, narrowed: str) -> None:
    desk.view.listed = narrowed
    desk.view.scrolls.pop("goroutines", None)
    show(desk, "goroutines")


def focus(desk: Desk, wanted: str) -> None:
    """Focus a panel by name or digit. One that is not on the screen opens at full size."""
    regions = desk.regions()
    names = {name: name for name in (*regions, *(n for n, p in PANELS.items() if p.digit))}
    names |= {str(panel.digit): name for name, panel in PANELS.items() if panel.digit}
    if wanted not in names:
        raise BadValue(f"no panel {quote(wanted)}; {suggest(wanted, names)}")
    name = names[wanted]
    if name in regions and (is_roomy(desk.view.size) or wanted == name):
        desk.view.focus = name
    else:
        show(desk, name)


def cycle_focus(desk: Desk, direction: int) -> None:
    names = list(desk.regions())
    if desk.view.focus in names:
        desk.view.focus = names[(names.index(desk.view.focus) + direction) % len(names)]
    elif names:
        desk.view.focus = names[0 if direction > 0 else -1]


def enlarge(desk: Desk) -> None:
    view = desk.view
    name = view.focus if view.focus in desk.regions() else "machine"
    show(desk, _ENLARGED.get(name, name) if view.page == OVERVIEW else OVERVIEW)


def move(desk: Desk, direction: int) -> None:
    """Up or Down: select the next thing in the focused panel, scrolling at its edge."""
    view = desk.view
    regions = desk.regions()
    if view.focus not in regions:
        view.focus = next(iter(regions), "")
    if view.focus in LOGS:
        view.log_end = None
        if view.log_filter:
            desk.session.search(view.log_filter, direction)
        else:
            desk.session.step(direction)
        return
    if not regions:
        return
    choices = regions[view.focus].choices
    if choices and view.selection not in choices:
        view.selection = choices[0]
        return
    if not choices or view.selection == choices[0 if direction < 0 else -1]:
        scroll(desk, view.focus, direction)
        choices = desk.regions()[view.focus].choices
    if view.selection in choices:
        at = choices.index(view.selection) + direction
        view.selection = choices[max(0, min(at, len(choices) - 1))]


def scroll(desk: Desk, panel: str, lines: int) -> None:
    view = desk.view
    if panel not in LOGS:
        view.scrolls[panel] = max(0, view.scrolls.get(panel, 0) + lines)
        return
    rows = desk.session.run.log_rows(view.log_filter)
    region = desk.regions().get(panel)
    least = region.size.height - 2 if region else 1
    end = len(rows) if view.log_end is None else int(rows.searchsorted(view.log_end))
    end = max(least, end + lines)
    view.log_end = int(rows[end]) if end < len(rows) else None


def scroll_by(desk: Desk, text: str) -> None:
    lines, _, panel = text.partition(" ")
    scroll(desk, panel.strip() or desk.view.focus, parse_count(lines, -_MOST_LINES, _MOST_LINES))


def scroll_page(desk: Desk, direction: int) -> None:
    regions = desk.regions()
    name = desk.view.focus if desk.view.focus in regions else next(iter(regions), None)
    if name:
        scroll(desk, name, direction * max(1, regions[name].size.height - 3))


def select(desk: Desk, text: str) -> None:
    desk.view.selection = desk.subject(text)


def inspect(desk: Desk, text: str) -> None:
    view, subject = desk.view, desk.subject(text)
    if subject.kind is Kind.NODE:
        if subject.id >= desk.session.scenario.machine.nodes:
            raise BadValue(f"this machine has no {subject}")
        view.node, view.selection = subject.id, None
        view.scrolls.pop("machine", None)
        return
    page = "goroutines" if subject.kind is Kind.STATE else "inspector"
    if (page, subject) != (view.page, view.inspected):
        view.trail.append((view.page, view.inspected))
    view.page = view.focus = page
    view.scrolls.pop(page, None)
    if subject.kind is Kind.STATE:
        view.listed = subject.name
    else:
        view.inspected = view.selection = subject


def follow(desk: Desk, text: str) -> None:
    view = desk.view
    if not text and view.following is not None:
        view.following = None
        return
    subject = desk.subject(text)
    if subject.kind is Kind.P and subject.id < len(desk.session.frame.ps):
        running = desk.session.frame.ps[subject.id].running
        subject = Subject(Kind.G, running.goid) if running else subject
    if subject.kind is not Kind.G:
        raise BadValue(f"only a goroutine can be followed, and {subject} is running none")
    view.following, view.selection = subject.id, subject


def back_out(desk: Desk) -> None:
    """Esc: undo the innermost narrowing."""
    view = desk.view
    if desk.session.is_travelling:
        desk.session.pause()
    elif view.trail:
        view.selection = view.inspected if view.page == "inspector" else view.selection
        view.page, view.inspected = view.trail.pop()
        view.focus = "" if view.page == OVERVIEW else view.page
    elif view.node is not None and view.page in (OVERVIEW, "machine"):
        view.selection, view.node = Subject(Kind.NODE, view.node), None
        view.scrolls.pop("machine", None)
    elif view.page != OVERVIEW:
        show(desk, OVERVIEW)
    elif view.log_filter or view.log_end is not None:
        view.log_filter, view.log_end = (), None
    else:
        view.selection, view.following, view.focus = None, None, ""


def filter_log(desk: Desk, text: str) -> None:
    terms = desk.session.parse_breakpoints(text)
    desk.session.run.log_rows(terms)  # refuses what a log cannot be filtered by
    desk.view.log_filter, desk.view.log_end = terms, None


def switch_lanes(desk: Desk, wanted: str) -> None:
    view, kinds = desk.view, list(LANES.values())
    if wanted and wanted.lower() not in LANES:
        raise BadValue(f"no lanes {quote(wanted)}; {suggest(wanted, LANES)}")
    if "timeline" not in desk.regions():
        show(desk, "timeline")
    view.lanes = LANES.get(wanted.lower(), kinds[(kinds.index(view.lanes) + 1) % len(kinds)])
    view.scrolls.pop("timeline", None)


def window(desk: Desk) -> Window:
    """The axis of time that is on the screen."""
    for region in desk.regions().values():
        if region.window:
            return region.window
    raise BadValue("this view has no axis of time; Esc goes back to one that has")


def zoom(desk: Desk, direction: int) -> None:
    change = scales.below if direction > 0 else scales.above
    desk.view.column_ns = change(scales.COLUMNS, window(desk).column_ns)


def pan(desk: Desk, direction: int) -> None:
    shown = window(desk)
    centre_ns = shown.time_of(shown.columns // 2 + direction * (shown.columns // 4))
    desk.view.column_ns = shown.column_ns
    desk.view.centre_ns = max(0, min(centre_ns, desk.session.simulation.horizon_ns))


def reset_axis(desk: Desk) -> None:
    desk.view.column_ns = desk.view.centre_ns = None
