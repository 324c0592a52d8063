"""The list of bundled scenarios."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Label, OptionList

from gmp_tui.scenario.load import bundled, load

_INTRODUCTION = "A playground for the Go scheduler. Choose a scenario, or give a file of your own."


class Picker(ModalScreen[str]):
    """Its result is a path."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "dismiss")]

    def __init__(self) -> None:
        super().__init__()
        self._scenarios = [load(path) for path in bundled()]
        self._description = Label(markup=False, id="description")

    def compose(self) -> ComposeResult:
        width = max(len(scenario.name) for scenario in self._scenarios) + 2
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = "gmp-tui"
            dialog.border_subtitle = "arrows choose, enter opens, esc closes"
            yield Label(_INTRODUCTION)
            yield OptionList(
                *(
                    Content.assemble((s.name.ljust(width), "bold"), s.title)
                    for s in self._scenarios
                ),
                compact=True,
            )
            yield self._description

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self._description.update(" ".join(self._scenarios[event.option_index].description.split()))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._scenarios[event.option_index].path)
