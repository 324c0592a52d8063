"""Help: the focused panel first, then G, M and P, the glyphs, and every action."""

from collections.abc import Iterator
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from gmp_tui.model.timeline import Mark
from gmp_tui.tui.control.actions import SECTIONS
from gmp_tui.tui.control.commands import key_labels
from gmp_tui.tui.draw.words import MARKS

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


def _heading(text: str) -> Content:
    return Content.styled(f"\n{text}", "bold $accent")


def _entry(key: str, text: str, width: int = 3) -> Content:
    return Content.assemble((key.ljust(width), "bold $primary"), text)


def _lines(panel: str) -> Iterator[Content]:
    yield Content.assemble(("This panel. ", "bold $accent"), panel)
    yield _heading("G, M and P")
    yield from (_entry(letter, meaning) for letter, meaning in _TERMS.items())
    for title, actions in SECTIONS.items():
        yield _heading(title)
        for action in actions:
            key = next(iter(key_labels(action)), "")
            yield _entry(key, f"{action.about:<58} ", 10) + Content.styled(
                f":{action.usage}", "dim"
            )
    yield _heading("Glyphs")
    yield from (_entry(MARKS[mark].text, meaning) for mark, meaning in _GLYPHS.items())


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,question_mark,f1", "dismiss")]

    def __init__(self, panel: str) -> None:
        super().__init__()
        self._panel = panel

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title = "Help"
            dialog.border_subtitle = "arrows scroll, esc closes"
            yield Static(Content("\n").join(_lines(self._panel)))
