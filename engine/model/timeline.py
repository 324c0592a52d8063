"""A stretch of simulated time, cut into columns for timelines and charts."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from gmp_tui.model.details import Page, Subject
from gmp_tui.model.frame import Activity, CoreView, MView


@dataclass(frozen=True)
class Window:
    start_ns: int
    column_ns: int
    columns: int

    @property
    def end_ns(self) -> int:
        return self.time_of(self.columns)

    def time_of(self, column: int) -> int:
        return self.start_ns + column * self.column_ns

    def column_of(self, time_ns: int) -> int:
        return (time_ns - self.start_ns) // self.column_ns


class Mark(IntEnum):
    """What a G, M, P or core did for most of a column."""

    UNKNOWN = 0
    IDLE = 1  # for a G, parked
    SCHEDULING = 2  # waking, spinning or between two goroutines
    RUNNING = 3
    SYSCALL = 4
    GC = 5
    STOPPED = 6
    QUEUED = 7  # a G that waits for a P, or an M that waits for a core
    NEIGHBOUR = 8
    THROTTLED = 9


@dataclass(frozen=True)
class Lane:
    """One subject, or a band of `size` neighbouring ones, with an entry for each column."""

    subject: Subject
    size: int
    marks: Sequence[int]
    goids: Sequence[int]  # who ran; 0 for nobody
    busy: Sequence[float]  # the share of the column spent running Go code


@dataclass(frozen=True)
class Timeline:
    window: Window
    lanes: Page[Lane]
    sampled_until_ns: int  # before this, a column shows one instant and not the whole of its time


@dataclass(frozen=True)
class Series:
    name: str
    unit: str  # "", "bytes" or "share"
    values: Sequence[float | None]  # one for each column; None where nothing is recorded


ACTIVITY_MARKS = {
    Activity.IDLE: Mark.IDLE,
    Activity.WAKING: Mark.SCHEDULING,
    Activity.SCHEDULING: Mark.SCHEDULING,
    Activity.SPINNING: Mark.SCHEDULING,
    Activity.RUNNING: Mark.RUNNING,
    Activity.SYSCALL: Mark.SYSCALL,
    Activity.GC: Mark.GC,
    Activity.STOPPED: Mark.STOPPED,
    Activity.POLLING: Mark.IDLE,
    Activity.LOCKED: Mark.IDLE,
    Activity.SYSMON: Mark.SCHEDULING,
}
OFF_CORE_MARKS = {"queued": Mark.QUEUED, "throttled": Mark.THROTTLED}


def thread_mark(m: MView) -> Mark:
    return OFF_CORE_MARKS.get(m.os_state, ACTIVITY_MARKS[m.activity])


def core_mark(core: CoreView) -> Mark:
    if core.m:
        return thread_mark(core.m)
    return Mark.NEIGHBOUR if core.neighbour else Mark.IDLE
