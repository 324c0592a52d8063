"""The one widget that shows the scheduler. Many small ones would cost three times as much."""

from collections.abc import Callable, Iterable, Sequence

from rich.segment import Segment
from textual import events
from textual.filter import ANSIToTruecolor
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from gmp_tui.tui.draw.text import Line, Role, width_of
from gmp_tui.tui.panels.picture import Picture
from gmp_tui.tui.theme import THEMES, Palette

_WHEEL_LINES = 3


def segments(line: Line, palette: Palette) -> list[Segment]:
    """Neighbours of one role are merged, since Textual's work is by the segment."""
    styles = palette.styles
    merged: list[Segment] = []
    last_role = None
    for text, role, _ in line:
        if merged and role is last_role:
            merged[-1] = Segment(merged[-1].text + text, merged[-1].style)
        elif text:
            merged.append(Segment(text, styles[role]))
            last_role = role
    return merged


class _Row(Strip):
    def divide(self, cuts: Iterable[int]) -> Sequence[Strip]:
        """A whole Strip would cache itself, and collecting those cycles holds keys up."""
        cuts = list(cuts)
        return [self] if cuts == [self.cell_length] else super().divide(cuts)


class Board(Widget):
    ALLOW_SELECT = False

    def __init__(self, submit: Callable[[str], object] = lambda command: None) -> None:
        super().__init__()
        self._submit = submit
        self.picture = Picture([])

    def show(self, picture: Picture) -> None:
        old, self.picture = self.picture.lines, picture
        if len(old) != len(picture.lines):
            self.refresh()
            return
        changed = [y for y, line in enumerate(picture.lines) if line != old[y]]
        if changed:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual's own takes twice as long, over borders, tints and ANSI colours that we lack."""
        lines, palette = self.picture.lines, THEMES[self.app.theme]
        width, blank = width_of(lines[0]) if lines else 0, palette.styles[Role.TEXT]
        strips = [
            _Row(segments(lines[y], palette), width) if y < len(lines) else Strip([], 0)
            for y in crop.line_range
        ]
        strips = [s.extend_cell_length(crop.right, blank).crop(crop.x, crop.right) for s in strips]
        for each in self.get_line_filters():
            if not isinstance(each, ANSIToTruecolor):
                strips = [strip.apply_filter(each, self.background_colors[1]) for strip in strips]
        return strips

    def on_click(self, event: events.Click) -> None:
        for command in self.picture.click(event.x, event.y, double=event.chain > 1):
            self._submit(command)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, 1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, -1)

    def _wheel(self, event: events.MouseEvent, direction: int) -> None:
        if panel := self.picture.panel_at(event.x, event.y):
            self._submit(f"scroll {direction * _WHEEL_LINES} {panel}")
