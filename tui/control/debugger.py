"""Commands in, pictures out. It knows no terminal, and only one thread uses it at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gmp_tui.model.details import Kind
from gmp_tui.scenario.errors import BadValue, ScenarioError
from gmp_tui.tui.compose.panels import PANELS
from gmp_tui.tui.compose.picture import Picture, Region
from gmp_tui.tui.compose.screen import compose
from gmp_tui.tui.control.actions import ACTIONS
from gmp_tui.tui.control.commands import key_label, parse
from gmp_tui.tui.control.navigation import Desk
from gmp_tui.tui.draw.bars import Hint, footer
from gmp_tui.tui.draw.text import Line
from gmp_tui.tui.state.session import Session
from gmp_tui.tui.state.trace_run import TraceRun
from gmp_tui.tui.state.view import OVERVIEW, View

_TIME_PAGES = ("timeline", "heat", "charts")


def _hint(label: str, *words: str) -> Hint:
    return Hint("".join(key_label(ACTIONS[word]) for word in words), label, words[-1])


_ALWAYS = (_hint("help", "help"), _hint("quit", "quit"))
_FIRST = (_hint("play", "play"), _hint("step", "back", "step"), _hint("commands", "commands"))
_DISTURB = (_hint("go", "go"), _hint("syscall", "syscall"), _hint("GC", "stw"))
_SELECTED = (_hint("inspect", "inspect"), _hint("its events", "previous", "next"))
_AXIS = (_hint("zoom", "zoom-out", "zoom-in"), _hint("pan", "pan-left", "pan-right"))
_CHANGE = (_hint("inject", "form"), _hint("undo", "undo"))
_LAST = (
    _hint("views", "view-next"),
    _hint("speed", "slower", "faster"),
    *_CHANGE,
    _hint("filter", "find"),
    _hint("break", "break"),
    _hint("continue", "continue"),
)


class Debugger:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.view = View()

    def turn(self, commands: Sequence[str | BadValue] = ()) -> Picture | None:
        """Run the commands or, if there are none, one slice of any motion. Then draw.

        A slice that a key cut short is not drawn, so that the key is answered sooner.
        """
        for command in commands:
            self.session.notice = None
            with self._reporting():
                if isinstance(command, BadValue):
                    raise command
                action, argument = parse(command)
                assert action.run, f"{action.word} belongs to the app"
                action.run(Desk(self.session, self.view), argument)
        if not commands:
            with self._reporting():
                self.session.carry_on()
        with self._reporting():
            self.session.keep_rival_level()
        if not commands and self.session.interrupted():
            return None
        return self.picture()

    def picture(self) -> Picture:
        return compose(self.session, self.view, self._footer())

    def fill_in(self, picture: Picture) -> Picture | None:
        """While paused, work out by replay what the picture lacks. None if it lacks nothing."""
        filled = True  # with a notice, if it fails
        with self._reporting():
            filled = sum(self._fill(name, region) for name, region in picture.regions.items()) > 0
        return self.picture() if filled else None

    def _fill(self, name: str, region: Region) -> bool:
        run, interrupted = PANELS[name].run(self.session), self.session.interrupted
        if name == "spent":
            return run.examine(self.view.selected_goid, interrupted)
        if region.window is None or name == "heat" or isinstance(run, TraceRun):
            return False
        needs_samples = name == "charts" or self.view.lanes is Kind.CORE
        until_ns = run.simulation.horizon_ns if needs_samples else run.logged_from_ns - 1
        return run.survey(region.window, until_ns, interrupted)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (ScenarioError, BadValue) as error:
            self.session.say(str(error), is_error=True)

    def _footer(self) -> Line:
        view = self.view
        hints = list(_FIRST)
        if view.page != OVERVIEW:
            hints.append(_hint("back", "escape"))
        if view.selection:
            hints += _SELECTED
            hints += [_hint("follow", "follow")] if view.selection.kind is Kind.G else []
        if view.page in _TIME_PAGES:
            hints += _AXIS
        if view.page == "spent":
            hints.append(_hint("slowest", "slowest"))
        if view.page == "timeline":
            hints.append(_hint("lanes", "lanes"))
        if view.page == OVERVIEW:
            hints += _DISTURB
        hints += _LAST
        if isinstance(self.session.run, TraceRun):
            hints = [hint for hint in hints if hint not in (*_DISTURB, *_CHANGE)]
        return footer(hints, _ALWAYS, view.size.width)
