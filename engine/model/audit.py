"""Where goroutines' time went, in parts that add up exactly."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum, auto


class Part(IntEnum):
    # What the program asked for.
    RUNNING = 0
    CHANNEL = auto()
    LOCK = auto()
    CHILDREN = auto()
    SYSCALL = auto()
    NETWORK_OR_SLEEP = auto()
    # What the runtime and the machine added.
    GC_ASSIST = auto()
    REMOTE_MEMORY = auto()
    WORLD_STOPPED = auto()
    THROTTLED = auto()
    # The goroutine could have run. Whatever overlaps a pause or throttling is put down to those.
    LOCAL_QUEUE = auto()
    GLOBAL_QUEUE = auto()
    NOT_POLLED = auto()
    LATE_TIMER = auto()
    WAITING_FOR_CORE = auto()


LABELS = {
    Part.RUNNING: "running",
    Part.CHANNEL: "channel",
    Part.LOCK: "lock",
    Part.CHILDREN: "waiting for children",
    Part.SYSCALL: "syscall",
    Part.NETWORK_OR_SLEEP: "network or sleep",
    Part.GC_ASSIST: "GC assist",
    Part.REMOTE_MEMORY: "remote memory",
    Part.WORLD_STOPPED: "world stopped",
    Part.THROTTLED: "throttled",
    Part.LOCAL_QUEUE: "local queue",
    Part.GLOBAL_QUEUE: "global queue",
    Part.NOT_POLLED: "ready but not yet polled",
    Part.LATE_TIMER: "late timer",
    Part.WAITING_FOR_CORE: "waiting for a core",
}


@dataclass(frozen=True)
class Split:
    """The time of `count` goroutines or samples together."""

    count: int
    parts: Mapping[Part, int]  # nanoseconds; every part is present

    @property
    def total_ns(self) -> int:
        return sum(self.parts.values())


@dataclass(frozen=True)
class Sample:
    """One stretch of one goroutine's life."""

    goid: int
    start_ns: int
    split: Split
    # Its longest wait. One that it asked for, such as a sleep, counts at a tenth of its length.
    wait: Part | None
    wait_start_ns: int
    wait_ns: int


@dataclass(frozen=True)
class SpanAudit:
    every: Split
    slowest_percent: Split  # samples within 0.8% of its threshold count by their average
    slowest: Sample


@dataclass(frozen=True)
class Audit:
    """The runtime's own goroutines are left out."""

    goroutines: Split
    functions: Mapping[str, Split]
    spans: Mapping[str, SpanAudit]  # those with a sample
    goroutine: Sample | None  # the one that was asked for, if it has existed
