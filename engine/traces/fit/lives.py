"""Retells a trace goroutine by goroutine: what each computed, and what it stopped for."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from gmp_tui.model.settings import US
from gmp_tui.traces.ordering.codes import What
from gmp_tui.traces.trace import Trace

MAX_ROWS = 2_000_000  # a few seconds of Python
_BUSY_SYSCALL = 100 * US  # a shorter one that kept its P is taken for CPU work in the kernel
_HANDOFF = 200 * US  # a P that is taken from a syscall and restarted sooner was never idle


class Stop(Enum):
    SYSCALL = auto()
    NET = auto()
    SLEEP = auto()  # any wait that a timer ended
    PEER = auto()  # for another goroutine
    LOCK = auto()
    JOIN = auto()
    GC = auto()  # runtime.GC
    SPAWN = auto()
    END = auto()


@dataclass(slots=True)
class Step:
    """Some work, and the stop that ends it."""

    cpu: int = 0
    alloc: int = 0
    wrote: bool = False
    stop: Stop = Stop.END
    time: int = 0  # of the stop
    ns: int = 0  # until it was runnable again
    sure_ns: int = 0  # the part that cannot be blamed on busy Ps, which neither poll nor wake
    resumed: int = 0
    reason: str = ""
    stack: int = 0
    other: "Life | None" = None  # the child, or the waker


@dataclass(eq=False, slots=True)
class Life:
    func: str
    born: int = 0
    first_run: int = -1
    finish: int = 0  # when nearly all its work was done
    parent: "Life | None" = None
    steps: list[Step] = field(default_factory=list)

    @property
    def cpu(self) -> int:
        return sum(step.cpu for step in self.steps)


@dataclass
class Story:
    lives: list[Life]  # without the runtime's own, oldest first
    elapsed_ns: int
    gomaxprocs: int
    busy_ns: int  # summed over Ps
    marking_ns: int
    lonely_share: float  # of CPU time, which another P could not have started any sooner


class _Teller:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._system = trace.is_system.tolist()
        self._writes = [any("Write" in call.func for call in s[:6]) for s in trace.stacks]
        self._interrupts = [
            any(call.func.endswith(("Deadline", "Close")) for call in s) for s in trace.stacks
        ]
        self._reasons: dict[tuple[int, int], str] = {}
        self.lives: dict[int, Life] = {}
        self._running: dict[int, int] = {}  # since when
        self._assisting: set[int] = set()
        self._stopped: dict[int, Step] = {}
        self._idle = set(range(trace.gomaxprocs))
        self._released: dict[int, int] = {}
        self._held: dict[int, int] = {}
        self._last_idle = 0
        self._delays: Counter[int] = Counter()  # how much sooner each could run, given a P
        self.busy_ns = self.marking_ns = self.overlap_ns = 0

    def allocate(self, g: int, size: int) -> None:
        if g in self.lives:
            self.lives[g].steps[-1].alloc += size

    def p_changes(self, time: int, what: int, p: int) -> None:
        if what == What.P_START:
            if p in self._idle or time - self._released.get(p, 0) > _HANDOFF:
                self._last_idle = time
            self._idle.discard(p)
            self._held[p] = time
        else:
            self.busy_ns += time - self._held.pop(p, time)
            self._released[p] = time
            if what == What.P_STOP:
                self._idle.add(p)

    def g_changes(self, row: int, time: int, what: int, g: int, ref: int, stack: int) -> None:
        if g in self._running:
            self._charge(g, time)
            if what not in (What.ASSIST_BEGIN, What.ASSIST_END):
                del self._running[g]
        if what in (What.START, What.FOUND_RUNNING, What.SYSCALL_END):
            self._running[g] = time
        elif what == What.ASSIST_BEGIN:
            self._assisting.add(g)
        elif what == What.ASSIST_END:
            self._assisting.discard(g)
        if g and not self._system[g] and what != What.FOUND_WAITING:
            self._tell(row, time, what, g, ref, stack)

    def _charge(self, g: int, time: int) -> None:
        spent, self._running[g] = time - self._running[g], time
        if g in self._assisting or (
            self._system[g] and self._trace.function(g) == "runtime.gcBgMarkWorker"
        ):
            self.marking_ns += spent
        elif g in self.lives:
            step = self.lives[g].steps[-1]
            step.cpu += spent
            step.time = time
            sooner = min(spent, self._delays[g])
            self._delays[g] -= sooner
            self.overlap_ns += sooner

    def _tell(self, row: int, time: int, what: int, g: int, ref: int, stack: int) -> None:
        life = self.lives.get(g)
        if life is None:
            life = self.lives[g] = Life(self._trace.function(g), time, steps=[Step(time=time)])
        if what in (What.START, What.FOUND_RUNNING, What.SYSCALL_END) and life.first_run < 0:
            life.first_run = time
        if what in (What.START, What.UNBLOCK):
            self._delays[g] += int(self._trace.rows.value[row])
        if what == What.UNBLOCK:
            self._delays[g] = min(self._delays[g], self._delays[ref])
        if what == What.START:
            if len(life.steps) > 1 and not life.steps[-2].resumed:
                life.steps[-2].resumed = time
        elif what == What.BLOCK:
            if (ref, stack) not in self._reasons:
                self._reasons[ref, stack] = self._trace.wait_reason(row)
            self._stopped[g] = Step(time=time, reason=self._reasons[ref, stack], stack=stack)
        elif what == What.SYSCALL:
            self._stopped[g] = Step(time=time, stack=stack)
            life.steps[-1].wrote |= self._writes[stack]
        elif what in (What.UNBLOCK, What.SYSCALL_END, What.SYSCALL_BLOCKED):
            if began := self._stopped.pop(g, None):
                # A goroutine may happen to poll, or run timers. That does not make it the cause.
                by_chance = began.reason in ("network", "sleep") and not self._interrupts[stack]
                self._end_wait(life, began, time, what, None if by_chance else self.lives.get(ref))
        elif what in (What.CREATE, What.CREATE_BLOCKED) and ref in self.lives:
            if ref in self._running:
                self._charge(ref, time)
            life.parent = self.lives[ref]
            self._close(life.parent, Stop.SPAWN, time, life).resumed = time

    def _end_wait(self, life: Life, began: Step, time: int, what: int, waker: Life | None) -> None:
        length = time - began.time
        if what == What.SYSCALL_END and length < _BUSY_SYSCALL:
            life.steps[-1].cpu += length
            return
        stop = _stop_for(began.reason, waker) if what == What.UNBLOCK else Stop.SYSCALL
        if stop is None:
            return
        step = self._close(life, stop, began.time, waker)
        step.ns, step.reason, step.stack = length, began.reason, began.stack
        step.sure_ns = length if self._idle else max(0, self._last_idle - began.time)
        if what == What.SYSCALL_END:
            step.resumed = time

    def _close(self, life: Life, stop: Stop, time: int, other: Life | None) -> Step:
        step = life.steps[-1]
        step.stop, step.time, step.other = stop, time, other
        life.steps.append(Step(time=time))
        return step

    def end(self, time: int) -> None:
        for g in self._running:
            self._charge(g, time)
        self.busy_ns += sum(time - since for since in self._held.values())


def _stop_for(reason: str, waker: Life | None) -> Stop | None:
    """None for a wait that the model's own runtime will cause, or not."""
    if reason == "wait until GC ends":
        return Stop.GC
    if reason == "preempted" or reason.startswith("GC "):
        return None
    if "Mutex" in reason:
        return Stop.LOCK
    if waker:
        return Stop.PEER
    if reason == "network":
        return Stop.NET
    return Stop.SLEEP if reason in ("sleep", "select", "chan receive") else None


def _finish(life: Life) -> int:
    """A last short run, say to notice that a channel has closed, does not count."""
    spare = life.cpu / 50
    for step in reversed(life.steps):
        spare -= step.cpu
        if step.stop in (Stop.NET, Stop.SLEEP, Stop.SYSCALL):
            return step.time + step.ns
        if spare < 0:
            return step.time
    return life.born


def story(trace: Trace) -> Story:
    """Of the first MAX_ROWS events."""
    teller, rows, heap = _Teller(trace), trace.rows, trace.heap
    length = min(len(rows.what), MAX_ROWS)
    end = trace.elapsed_ns if length == len(rows.what) else int(rows.time[length - 1])
    sizes = heap.where(What.HEAP)
    sizes = sizes[heap.time[sizes] <= end]
    growth = np.diff(heap.value[sizes]).clip(0).tolist()
    times, owners = heap.time[sizes[1:]].tolist(), heap.g[sizes[1:]].tolist()
    allocations = list(zip(times, owners, growth, strict=True))[::-1]
    columns = (rows.time, rows.what, rows.g, rows.ref, rows.stack, rows.p)
    table = zip(*(column[:length].tolist() for column in columns), strict=True)
    for row, (time, what, g, ref, stack, p) in enumerate(table):
        while allocations and allocations[-1][0] < time:
            teller.allocate(*allocations.pop()[1:])
        if what < What.P_START or what in (What.ASSIST_BEGIN, What.ASSIST_END):
            teller.g_changes(row, time, what, g, ref, stack)
        elif what <= What.P_TAKEN:
            teller.p_changes(time, what, p)
    teller.end(end)
    lives = list(teller.lives.values())
    for life in lives:
        life.finish = _finish(life)
    lonely = 1 - teller.overlap_ns / max(1, sum(life.cpu for life in lives))
    return Story(lives, end, trace.gomaxprocs, teller.busy_ns, teller.marking_ns, lonely)
