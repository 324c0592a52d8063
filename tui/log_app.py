"""The app for a schedtrace log: charts, and a cursor that moves through its samples."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.filter import LineFilter

from gmp_tui.traces.schedtrace import Log
from gmp_tui.tui.compose.picture import Picture
from gmp_tui.tui.draw.bars import Hint, footer
from gmp_tui.tui.draw.schedtrace import log_charts, window
from gmp_tui.tui.draw.text import Size, block, fit
from gmp_tui.tui.draw.timeline import GUTTER
from gmp_tui.tui.screens.board import Board
from gmp_tui.tui.theme import THEMES, AsciiFilter

_KEYS = {
    "left": "move(-1)",
    "right": "move(1)",
    "pageup": "leap(-10)",
    "pagedown": "leap(10)",
    "home": "leap(-1000000000)",
    "end": "leap(1000000000)",
    "left_square_bracket": "zoom(-1)",
    "right_square_bracket": "zoom(1)",
    "q,ctrl+c": "quit",
}
_HINTS = {"←→": "sample", "PgUp PgDn": "further", "Home End": "ends", "[]": "zoom"}


class LogApp(App[None]):
    TITLE = "gmp-tui"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(key, action, priority=True) for key, action in _KEYS.items()
    ]

    def __init__(self, log: Log, *, theme: str = "dark", ascii_only: bool = False) -> None:
        super().__init__()
        self._samples, self._ascii = log, [AsciiFilter()] * ascii_only
        self.sample, self.zoom = len(log.times_ns) - 1, 0
        self.board = Board(lambda _: None)
        self.register_theme(THEMES[theme].theme)
        self.theme = theme

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._ascii]

    def compose(self) -> ComposeResult:
        yield self.board

    def on_resize(self, event: events.Resize) -> None:
        self._draw(Size(*event.size))

    def on_click(self, event: events.Click) -> None:
        self._go_to(self._time_of(event.screen_x - GUTTER))

    def action_move(self, samples: int) -> None:
        self.sample = min(max(self.sample + samples, 0), len(self._samples.times_ns) - 1)
        self._draw(Size(*self.size))

    def action_leap(self, columns: int) -> None:
        shown = window(self._samples, self.size.width, self.sample, self.zoom)
        goal = bisect_left(self._samples.times_ns, self._now_ns + columns * shown.column_ns)
        self.action_move(goal - self.sample or columns // abs(columns))

    def action_zoom(self, change: int) -> None:
        self.zoom = min(max(self.zoom + change, 0), len(self._samples.times_ns).bit_length())
        self.action_move(0)

    @property
    def _now_ns(self) -> int:
        return self._samples.times_ns[self.sample]

    def _time_of(self, column: int) -> int:
        return window(self._samples, self.size.width, self.sample, self.zoom).time_of(column)

    def _go_to(self, time_ns: int) -> None:
        self.action_move(bisect_left(self._samples.times_ns, time_ns) - self.sample)

    def _draw(self, size: Size) -> None:
        body = Size(size.width, max(size.height - 1, 0))
        lines = block(log_charts(self._samples, body, self.sample, self.zoom), body)
        hints = [Hint(key, label, "") for key, label in _HINTS.items()]
        keys = footer(hints, [Hint("q", "quit", "")], size.width)
        self.board.show(Picture([*lines, fit(keys, size.width)]))
