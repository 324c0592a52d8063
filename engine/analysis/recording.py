"""What a source of events has to provide, and what it then gets for nothing.

A simulation and a Go trace are both Recordings: a place in a run, from which the events so far can
be had again. Time splits, findings and exports are written once, against this class. Its
subclass Inspectable adds what the app asks.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from gmp_tui.model.data_races import DataRace
from gmp_tui.model.frame import Event, Frame
from gmp_tui.model.program import Program
from gmp_tui.model.result import Result, SpanSummary
from gmp_tui.model.scenario import Scenario
from gmp_tui.model.stream import Rows
from gmp_tui.model.time_splits import Audit, Part
lazy from gmp_tui.analysis.totals import Totals

if TYPE_CHECKING:
    from gmp_tui.analysis.evidence import Parked
    from gmp_tui.analysis.paths.column_tools import Column
    from gmp_tui.traces.stacks_and_strings import Stack

CANNOT_CHANGE = "a recording cannot be changed; `gmp-tui import` fits a scenario to it, which can"

Cancelled = Callable[[], bool]  # the default is `bool`, which says no
Notice = Callable[[], None] | None


@dataclass(frozen=True)
class Site:
    """A place in the program."""

    func: str
    line: int = 0
    file: str = ""  # if the program has several
    within: str = field(default="", compare=False)  # the line's function, if `func` calls that
    is_foreign: bool = field(default=False, compare=False)  # it is in no code of the user's

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file else f"line {self.line}"
        place += f", in `{self.within}`" if self.within else ""
        return f"`{self.func}` ({place})" if self.line else f"`{self.func}`"


class CpuSamples(NamedTuple):
    """Where goroutines were running, in order of time. Each stands for `ns` of CPU time."""

    time: Column
    goid: Column
    line: Column
    ns: Column


class SpanSamples(NamedTuple):
    span: Column
    goid: Column  # that ended it, or else that began it
    start: Column
    end: Column
    has_ended: Column
    first_goid: Column  # that began it, and where
    first_line: Column


class Turns(NamedTuple):
    """Each time that one lock or semaphore was held, in order, from a source that sees them all."""

    name: str
    lock: int  # as events number it; 0 for a semaphore
    size: int  # how many may hold it at once, readers apart
    goid: Column
    start: Column
    end: Column
    first_line: Column
    last_line: Column
    has_waited: Column
    reads: Column


def whole(amount: float) -> int:
    """People write times and counts as 1e6."""
    return math.ceil(max(min(amount, 1 << 62), 0))


class Recording(ABC):
    # What the source knows. Its result has None for a figure that it does not.
    known_parts: Collection[Part]
    path: str
    scenario: Scenario | None = None  # if it is simulated
    notes: Sequence[str] = ()  # what to know before trusting its figures

    @property
    @abstractmethod
    def program(self) -> Program | None:
        """None if there is no text that can be searched for what might still happen."""

    # The names behind the numbers in its events.

    @property
    @abstractmethod
    def functions(self) -> Sequence[str]: ...

    @property
    @abstractmethod
    def span_names(self) -> Sequence[str]:
        """In the order of the result's `spans`."""

    @abstractmethod
    def is_own(self, func: int) -> bool:
        """Whether a function is the program's, and not the runtime's."""

    @abstractmethod
    def site(self, func: int, line: int) -> Site: ...

    @property
    def program_file(self) -> str:
        """The name of the file that a Site without one is in."""
        if self.scenario and self.scenario.go_file and not self.scenario.go_file.is_inline:
            return self.scenario.go_file.name
        return PurePath(self.path).name or "scenario"

    def short_name(self, file: str) -> str:
        return file

    def text_of(self, file: str) -> str:
        """Of a file that a stack names, if it is at hand."""
        return ""

    def stack(self, line: int) -> tuple[Stack, Stack] | None:
        """If an event's `line` numbers a stack: all its calls, and those in the user's own code."""
        return None

    def waker_lines(self, rows: Rows) -> Column:
        """For each event that wakes or creates a goroutine, the `line` that did it, or 0."""
        lines: Column = rows["line"] * 0
        return lines

    # The run so far.

    @abstractmethod
    def events_so_far(self) -> Iterator[Rows]:
        """From the start to this step, details included. A batch lasts until the next is asked."""

    @property
    @abstractmethod
    def most_goroutines(self) -> int:
        """A bound on how many have been alive at once."""

    @abstractmethod
    def result(self) -> Result: ...

    def parked(self) -> list[Parked] | None:
        """Who waits now and whether they can wake, if the source knows more than its events."""
        return None

    def cpu_samples(self) -> CpuSamples | None:
        """If a CPU profile was recorded with it."""
        return None

    def handed_over(self) -> SpanSamples | None:
        """The samples that pass from one goroutine to another, which the events leave out."""
        return None

    def turns(self) -> list[Turns] | None:
        """At the program's main locks and semaphores, if those that never blocked are known."""
        return None

    def written(self, stream: int, offset: int, length: int) -> str:
        """The text of a WRITE event, which only Go source has."""
        return ""

    def error_output(self) -> list[str]:
        """The lines that Go source has written to standard error."""
        return []

    def races(self) -> list[DataRace]:
        """Those that Go source has had so far, one for each pair of lines."""
        return []

    def buffered(self, channel: int) -> int | None:
        """How many values a channel holds now, if the source knows."""
        return None

    def to_dict(self) -> dict[str, Any]:
        """The object that `gmp-tui run --json` prints."""
        whole = self.result().to_dict()
        if self.scenario and self.scenario.go:
            whole |= {"error_output": self.error_output(), "races": [*map(asdict, self.races())]}
        return whole

    def audit(self, goid: int = 0) -> Audit:
        """Where time went up to this step."""
        return Totals.so_far(self, self.result(), goid).audit()

    @abstractmethod
    def spans(self) -> dict[str, SpanSummary]: ...

    @abstractmethod
    def histogram(self, span: str) -> list[tuple[int, int]]:
        """The upper bound in nanoseconds, and the count, of each bucket that has samples."""

    # The place in the run.

    @property
    @abstractmethod
    def position(self) -> int: ...

    @property
    @abstractmethod
    def now_ns(self) -> int: ...

    @property
    @abstractmethod
    def finished(self) -> bool: ...

    @abstractmethod
    def frame(self) -> Frame: ...

    @abstractmethod
    def events(self, first: int, last: int) -> tuple[Event, ...]:
        """Rows `first` up to `last` of the log, explained."""

    def events_at(self, rows: Iterable[int]) -> tuple[Event, ...]:
        return tuple(event for row in map(int, rows) for event in self.events(row, row + 1))

    @abstractmethod
    def run(self, on_compile: Notice = None) -> Self:
        """Go to the end."""

    @abstractmethod
    def seek(self, step: int, cancelled: Cancelled = bool) -> Self:
        """Go to a step, or as near as the start and the end allow."""

    @abstractmethod
    def seek_time(self, ns: float, cancelled: Cancelled = bool) -> Self:
        """Go to the first step at or after a time."""

    def step(self, n: int = 1) -> Self:
        return self.seek(self.position + n)

    def back(self, n: int = 1) -> Self:
        return self.seek(self.position - n)
