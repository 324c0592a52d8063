"""What a simulation can say of its present step, read from the kernel's state."""

from collections.abc import Sequence
from functools import cached_property

from gmp_tui.analysis.recording import Recording, Site
from gmp_tui.kernel.base.state import World
from gmp_tui.model.codes import Ending
from gmp_tui.model.data_races import DataRace
from gmp_tui.model.program import Program
from gmp_tui.model.result import Result, SpanSummary
from gmp_tui.model.runtime_routines import FIRST_PROGRAM_FUNC
from gmp_tui.model.scenario import Scenario
from gmp_tui.model.time_splits import Part
from gmp_tui.model.walk import function_of_lines
from gmp_tui.simulation import samples
from gmp_tui.simulation.go_races import races_of
from gmp_tui.simulation.go_stacks import owners, site_of
from gmp_tui.simulation.printed import error_lines, on_one_line
from gmp_tui.simulation.result import summarise
from gmp_tui.simulation.runner import Runner
from gmp_tui.support.errors import ScenarioError, quote, suggest
lazy from gmp_tui.analysis.evidence import Parked
lazy from gmp_tui.simulation.columns import column
lazy from gmp_tui.simulation.go_parked import parked_in_go
lazy from gmp_tui.simulation.parked import parked


class SimulatedState(Recording):
    """The half of a Simulation that answers the analysis, and never moves the run."""

    known_parts = tuple(Part)
    scenario: Scenario
    _runner: Runner

    @property
    def world(self) -> World:
        """The kernel's live state. Do not write to it, or keep its rows while the run moves."""
        return self._runner.world

    @property
    def program(self) -> Program:
        return self._runner.context.program

    @property
    def functions(self) -> Sequence[str]:
        return self.program.functions

    @property
    def span_names(self) -> Sequence[str]:
        return self.program.spans

    def is_own(self, func: int) -> bool:
        return func >= FIRST_PROGRAM_FUNC

    def site(self, func: int, line: int) -> Site:
        return site_of(self.program, self._owners_of_lines, func, line)

    @cached_property
    def _owners_of_lines(self) -> dict[int, list[str]]:
        scenario = self.scenario
        return owners(scenario.go) if scenario.go else function_of_lines(scenario.functions)

    @property
    def most_goroutines(self) -> int:
        return self.world.gs.used

    @property
    def position(self) -> int:
        return self.world.step

    @property
    def now_ns(self) -> int:
        return self.world.now

    @property
    def finished(self) -> bool:
        return self.world.ending != Ending.NONE

    def buffered(self, channel: int) -> int:
        """In Go source, many channels can share a name."""
        chans = self.world.chans
        is_live = (column(chans, "object") != 0) | (not self.program.go)
        return int(column(chans, "buffered")[is_live & (column(chans, "label") == channel)].sum())

    def parked(self) -> list[Parked]:
        coming = [at.do for at in self.scenario.injections if at.do and at.time > self.now_ns]
        if self.program.go:
            expects_more = bool(coming or self.scenario.loads)
            return parked_in_go(self.world, self.program, self.site, expects_more)
        return parked(self.world, self.program, self.scenario.loads, coming)

    def written(self, stream: int, offset: int, length: int) -> str:
        return on_one_line(self.world, stream, offset, length)

    def error_output(self) -> list[str]:
        return error_lines(self.world)

    def races(self) -> list[DataRace]:
        return races_of(self.world, self.program)

    def spans(self) -> dict[str, SpanSummary]:
        spans = samples.of_spans(self.world, self.program).items()
        return {name: span.summary(self.now_ns) for name, span in spans}

    def histogram(self, span: str) -> list[tuple[int, int]]:
        if span not in (spans := self.program.spans):
            advice = suggest(span, spans) if spans else "this scenario has none"
            raise ScenarioError(f"no span {quote(span)}; {advice}")
        return samples.histogram(self.world.spans[spans.index(span)])

    def result(self) -> Result:
        runner = self._runner
        return summarise(self.world, runner.context.scenario, self.program, runner.wall_ns)
