"""Help: the focused panel first, then G, M and P, the glyphs, and every action."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import ClassVar

from rich.console import Group, RenderableType
from rich.style import Style
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Static

from gmp_tui.model.timeline import Mark
from gmp_tui.tui.control.actions import SECTIONS
from gmp_tui.tui.draw.text import Role
from gmp_tui.tui.draw.words import MARKS
from gmp_tui.tui.theme import THEMES

_TERMS = {
    "G": "A goroutine: a stack, and a place in its code.",
    "M": "A thread of the operating system. Linux, not Go, puts it on a core.",
    "P": "The right to run Go code, with a queue of Gs. There are GOMAXPROCS.",
}
_GLYPHS = {
    Mark.RUNNING: "running Go code; ▶ outside a timeline",
    Mark.SCHEDULING: "waking up, spinning, or between two goroutines",
    Mark.SYSCALL: "in a syscall or in C",
    Mark.GC: "marking for the garbage collector",
    Mark.STOPPED: "the world is stopped",
    Mark.QUEUED: "ready, but waiting for a core or a P",
    Mark.NEIGHBOUR: "another process has the core",
    Mark.THROTTLED: "throttled: the CPU quota is spent",
    Mark.IDLE: "idle or parked",
}


def _parts(panel: str, styles: Mapping[Role, Style]) -> Iterator[RenderableType]:
    def section(title: str, widths: Sequence[int], rows: Iterable[Sequence[str]]) -> Group:
        table = Table.grid(padding=(0, 1))
        for width, role in zip(widths, (Role.ACCENT, Role.DIM), strict=False):
            table.add_column(width=width, style=styles[role])
        for row in rows:
            table.add_row(*map(Text, row))
        return Group(Text(f"\n{title}", styles[Role.M]), table)

    yield Text.assemble(("This panel. ", styles[Role.M]), panel)
    yield section("G, M and P", [2], _TERMS.items())
    for title, actions in SECTIONS.items():
        rows = ((a.key_label, f":{a.usage}", a.about) for a in actions)
        yield section(title, [9, 20], rows)
    yield section("Glyphs", [2], ((MARKS[mark].text, text) for mark, text in _GLYPHS.items()))


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,question_mark,f1", "dismiss")]

    def __init__(self, panel: str) -> None:
        super().__init__()
        self._panel = panel

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title = "Help"
            dialog.border_subtitle = "arrows scroll, esc closes"
            yield Static(Group(*_parts(self._panel, THEMES[self.app.theme].styles)))
