"""Adds up stretches of work, and writes their average as statements."""

from collections import defaultdict
from dataclasses import dataclass, field
from math import ceil
from statistics import fmean, pstdev

from gmp_tui.model.settings import MS, US
from gmp_tui.scenario.units import format_duration, format_size
from gmp_tui.traces.fit.groups import Group
from gmp_tui.traces.fit.lives import Step, Stop

Lines = list[str]

ENOUGH_DRAWS = 30
_ALLOCATION = 256 << 10  # at most this at once, so that the collector can keep pace
_NO_WAIT = 10 * US
_WAITS = {
    Stop.SYSCALL: "syscall {}",
    Stop.NET: "net {}",
    Stop.SLEEP: "sleep {}",
    Stop.PEER: "net {}  // stands in for a wait on another goroutine",
    Stop.GC: "gc",
}


@dataclass(frozen=True)
class Style:
    """The choices that a fit tries."""

    whole_waits: bool = False  # network waits as recorded, with any delay before the poll
    peer_waits: bool = False  # waits on other goroutines as waits of fixed length
    cpu_scale: float = 1.0
    live_scale: float = 1.0
    kept_share: float = 0.0  # of allocations


def duration(ns: float) -> str:
    ns = max(ns, 1)
    if ns >= 1000 * MS:
        return f"{ns / (1000 * MS):.3f}".rstrip("0").rstrip(".") + "s"
    return format_duration(round(ns)).replace(" ", "").replace("µ", "u")


def size(amount: float) -> str:
    return format_size(round(amount)).replace(" ", "")


def block(head: str, body: Lines) -> Lines:
    if len(body) == 1 and "//" not in body[0] and "{" not in body[0]:
        return [f"{head} {{ {body[0]} }}"]
    return [f"{head} {{", *(f"  {line}" for line in body), "}"] if body else []


def repeated(times: int, body: Lines) -> Lines:
    return body * times if times <= 1 else block(f"repeat {times}", body)


def percent(share: float) -> str:
    return f"{min(max(100 * share, 0.01), 99.99):.2f}".rstrip("0").rstrip(".") + "%"


@dataclass
class Work:
    style: Style
    group: Group
    cpu: int = 0
    alloc: int = 0
    locks: int = 0
    waits: dict[Stop, list[int]] = field(default_factory=lambda: defaultdict(list))

    def add(self, step: Step) -> None:
        self.cpu += step.cpu
        self.alloc += step.alloc
        stop, style = step.stop, self.style
        if stop is Stop.LOCK and self.group.lock:
            self.locks += 1
        elif stop in (Stop.PEER, Stop.LOCK):
            if style.peer_waits and step.sure_ns:
                self.waits[Stop.PEER].append(step.sure_ns)
        elif stop is Stop.NET:
            self.waits[stop].append(step.ns if style.whole_waits else step.sure_ns)
        elif stop in _WAITS:
            self.waits[stop].append(step.ns)

    def statements(self, runs: int) -> Lines:
        """What one of `runs` equal runs does. The computing is spread between the waits."""
        total = self.cpu + sum(map(sum, self.waits.values()))
        waits = {
            stop: lengths
            for stop, lengths in self.waits.items()
            if stop is Stop.GC or len(lengths) >= runs / 2 or sum(lengths) > total / 200
        }
        regular = {
            stop: max(1, round(len(lengths) / runs))
            for stop, lengths in waits.items()
            # Left to chance, a few long waits would make the total a matter of luck.
            if len(lengths) > 0.75 * runs
            or (len(lengths) < ENOUGH_DRAWS and sum(lengths) > runs * MS and stop is not Stop.GC)
        }
        lines: Lines = []
        for stop, times in regular.items():
            wait = _wait(stop, waits[stop], len(waits[stop]) / (runs * times))
            lines += repeated(times, self._burst(runs * sum(regular.values()), [wait]))
        if not regular:
            times = max(1, round(self.locks / runs))
            lines += repeated(times, self._burst(runs * times, []))
        for stop, lengths in waits.items():
            if stop not in regular:
                lines += block(f"chance {percent(len(lengths) / runs)}", [_wait(stop, lengths, 1)])
        return lines

    def _burst(self, parts: int, wait: Lines) -> Lines:
        lock, share = self.group.lock, self.group.locked_share
        if not lock:
            return [*self._compute(1 / parts), *wait]
        held = self._compute(share / parts)
        if share > 0.9 and lock != "turn":
            held, wait = held + wait, []
        locked = [f"lock {lock}", *held, f"unlock {lock}"] if held else []
        return [*locked, *self._compute((1 - share) / parts), *wait]

    def _compute(self, share: float) -> Lines:
        cpu, alloc = self.cpu * self.style.cpu_scale * share, self.alloc * share
        times = max(1, ceil(alloc / _ALLOCATION))
        kept = alloc * self.style.kept_share
        parts = [f"cpu {duration(cpu / times)}"] if cpu >= 1 else []
        for word, amount in (("alloc", alloc - kept), ("retain", kept)):
            if amount / times >= 64:
                parts.append(f"{word} {size(amount / times)}")
        return repeated(times, ["; ".join(parts)] if parts else [])


def _wait(stop: Stop, lengths: list[int], stretch: float) -> str:
    """`stretch` makes up for rounding the number of waits."""
    if stop is Stop.SLEEP:
        lengths = list(map(_asked_for, lengths))
        ordered = sorted(lengths)
        usual = ordered[len(ordered) // 4]
        if fmean(lengths) * stretch < 1.25 * usual and stretch > 0.9:
            return _WAITS[stop].format(duration(usual))
    mean = fmean(lengths) * stretch
    if stop in (Stop.NET, Stop.PEER) and mean < _NO_WAIT:
        return "yield  // a wait that was over before a P was free to notice"
    if len(lengths) < 50 or pstdev(map(float, lengths[:1000])) < mean / 4:
        return _WAITS[stop].format(duration(mean))
    return _WAITS[stop].format(f"{duration(mean / 2)}..{duration(mean * 1.5)}")


def _asked_for(slept: int) -> int:
    """An idle process wakes a little after a whole millisecond, and so will the model."""
    return slept - slept % MS if slept > MS and slept % MS < 0.35 * MS else slept
