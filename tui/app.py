"""The Textual app. It only wires things together."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.filter import LineFilter

from gmp_tui.model.scenario import Scenario
from gmp_tui.scenario.errors import ScenarioError
from gmp_tui.tui.playback import Clock, Playback
from gmp_tui.tui.screens.main import Main
from gmp_tui.tui.screens.picker import Picker
from gmp_tui.tui.state.rival import Rival
from gmp_tui.tui.theme import THEMES, AsciiFilter


class GmpApp(App[ScenarioError]):
    """With no scenario, it starts with the picker. If that choice cannot open, it returns why."""

    TITLE = "gmp-tui"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False  # ours is the command line
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True)]

    def __init__(
        self,
        scenario: Scenario | None,
        read: Callable[[str], Scenario],
        *,
        rival: Scenario | None = None,
        theme: str = "dark",
        ascii_only: bool = False,
        clock: Clock | None = None,
        remark: Callable[[], str] = lambda: "",
    ) -> None:
        super().__init__()
        self._read, self._clock, self._remark = read, clock or Clock(), remark
        self._ascii = AsciiFilter(enabled=ascii_only)
        self.playback = self._playback(scenario) if scenario else None
        if self.playback and rival:
            self.playback.debugger.session.rival = Rival(rival)
            self.playback.submit("compare")
        for palette in THEMES.values():
            self.register_theme(palette.theme)
        self.theme = theme

    def _playback(self, scenario: Scenario) -> Playback:
        return Playback(scenario, self._read, self._clock, self._remark)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *[self._ascii] * self._ascii.enabled]

    def _toggle_ascii(self) -> None:
        self._ascii.enabled = not self._ascii.enabled

    async def on_mount(self) -> None:
        if self.playback:
            await self.push_screen(Main(self.playback, self._toggle_ascii))
        else:
            await self.push_screen(Picker(), self._picked)

    async def _picked(self, path: str | None) -> None:
        if path is None:
            self.exit()
            return
        try:
            self.playback = self._playback(self._read(path))
        except ScenarioError as error:
            self.exit(error)
        else:
            await self.push_screen(Main(self.playback, self._toggle_ascii))
