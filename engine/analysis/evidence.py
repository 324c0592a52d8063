"""What is known of a run, simulated or recorded. Whatever is left out raises no finding."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field

from gmp_tui.model.audit import Part, SpanAudit, Split
from gmp_tui.model.scenario import Scenario


@dataclass(frozen=True)
class Site:
    """A place in the program."""

    func: str
    line: int = 0
    file: str = ""  # if the program has several

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file else f"line {self.line}"
        return f"`{self.func}` ({place})" if self.line else f"`{self.func}`"


@dataclass(frozen=True)
class Stall:
    """One stretch of time, and the goroutine that suffered or caused it."""

    start_ns: int
    ns: int
    goid: int = 0
    site: Site | None = None


@dataclass(frozen=True)
class Contention:
    """The waits for one lock or channel that have ended."""

    site: Site  # where most of the time was spent
    waits: int
    wait_ns: int
    longest: Stall | None = None
    name: str = ""
    starvations: int = 0  # times that it entered starvation mode
    timeouts: int = 0  # waits in a select that gave up


@dataclass(frozen=True)
class Buffer:
    """A channel in which a load's handler leaves work for others."""

    name: str
    func: str
    mean: float  # values ahead of each that it sent
    left: int  # at the end


@dataclass(frozen=True)
class Parked:
    """Goroutines that wait in the same place at the end."""

    site: Site
    count: int
    goids: Sequence[int]  # a few, the longest waiting first
    since_ns: int  # of the first
    waits_for: str  # "a sender on chan `jobs`"
    part: Part = Part.CHANNEL
    whom: str = ""  # who could end the wait: "held by G7 `worker`"
    forever: bool = False  # nothing that can still run would wake them
    unanswerable: bool = False  # and nothing in the whole program would
    in_cycle: bool = False  # of goroutines that hold each other's locks
    full_channel: str = ""  # the one that they send on


@dataclass(frozen=True)
class Overdue:
    """A load's unfinished requests that are older than its p99, and enough to raise that."""

    func: str
    p99_ns: int  # of those that finished; 0 if none did
    at_least_ns: int  # with these
    oldest_ns: int
    places: Mapping[str, int]  # how many wait in each, the most first


@dataclass(frozen=True)
class Collection:
    cycles: int
    cpu_ns: int = 0  # workers and assists
    marking_ns: int = 0
    pause_ns: int = 0
    forced: int = 0
    live_bytes: int = 0
    limited: bool = False  # the CPU limiter had to step in


@dataclass(frozen=True)
class Evidence:
    elapsed_ns: int
    gomaxprocs: int
    scenario: Scenario | None = None  # its settings make the advice exact
    outcome: str = ""
    message: str = ""
    ending: Stall | None = None  # who ended the run, and when
    cpu_ns: int = 0
    idle_p_ns: int = 0

    # The time of the program's own goroutines: by function, and of each span.
    functions: Mapping[str, Split] = field(default_factory=dict)
    spans: Mapping[str, SpanAudit] = field(default_factory=dict)
    # By function: how many goroutines were alive at the end of each quarter of the run.
    alive: Mapping[str, Sequence[int]] = field(default_factory=dict)
    parked: Sequence[Parked] = ()

    longest_queue: int = 0
    longest_queued: Stall | None = None  # the longest that one goroutine was runnable
    usual_queued_ns: int = 0  # the 90th percentile of the same
    overruns: Mapping[Site, int] = field(default_factory=dict)  # whole time slices used
    unpreemptible: Sequence[Site] = ()  # where a request to yield went unheard
    requests: int = 0  # that arrived, and were not dropped
    unfinished: int = 0  # of those, at the end
    overdue: Sequence[Overdue] = ()
    dropped: Sequence[int] = ()  # arrivals, for each load

    threads_peak: int = 0
    last_thread_ns: int | None = None  # when the newest was created
    syscall_ns: Mapping[Site, int] = field(default_factory=dict)

    throttled_periods: int = 0
    throttled_ns: int = 0
    longest_throttle: Stall | None = None

    locks: Sequence[Contention] = ()
    full_channels: Sequence[Contention] = ()  # or empty pools, that requests wait for
    # By handler: the functions that it starts, directly or not.
    helpers: Mapping[str, Set[str]] = field(default_factory=dict)
    buffers: Sequence[Buffer] = ()
    gc: Collection | None = None
    longest_pause: Stall | None = None  # with who stopped the world
    paused_ns: int = 0
    slowest_stop: Stall | None = None  # with who was last to stop, if it could not be preempted

    def total(self, *parts: Part) -> int:
        return sum(split.parts[part] for split in self.functions.values() for part in parts)
