"""A whole screen, and what a click on it means."""

from dataclasses import dataclass, field

from gmp_tui.model.details import Subject
from gmp_tui.model.timeline import Window
from gmp_tui.tui.draw.text import Line, Link, Size, width_of
from gmp_tui.tui.draw.timeline import GUTTER

MARGIN = 2  # a border and a space


@dataclass(frozen=True)
class Region:
    """A panel as it was drawn."""

    x: int
    y: int
    size: Size
    choices: tuple[Subject, ...]  # what Up and Down move through
    window: Window | None  # if it has an axis of time

    def contains(self, x: int, y: int) -> bool:
        return 0 <= x - self.x < self.size.width and 0 <= y - self.y < self.size.height

    def time_at(self, x: int, y: int) -> int | None:
        column = x - self.x - MARGIN - GUTTER
        if self.window and y > self.y and 0 <= column < self.window.columns:
            return self.window.time_of(column)
        return None


@dataclass(frozen=True)
class Picture:
    lines: list[Line]
    regions: dict[str, Region] = field(default_factory=dict)

    def panel_at(self, x: int, y: int) -> str | None:
        return next((name for name, region in self.regions.items() if region.contains(x, y)), None)

    def link_at(self, x: int, y: int) -> Link | None:
        for span in self.lines[y] if 0 <= y < len(self.lines) else ():
            x -= width_of([span])
            if x < 0:
                return span.link
        return None

    def click(self, x: int, y: int, double: bool) -> list[str]:
        """The commands that a click stands for."""
        panel, link = self.panel_at(x, y), self.link_at(x, y)
        commands = [f"focus {panel}"] if panel else []
        if panel and (time_ns := self.regions[panel].time_at(x, y)) is not None:
            return [*commands, f"seek {time_ns}ns"]
        if isinstance(link, Subject):
            return [*commands, f"{'inspect' if double else 'select'} {link}"]
        return [*commands, link] if link else commands
