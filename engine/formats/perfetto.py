"""The log as a timeline in Chrome's JSON trace format, which Perfetto opens."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from gmp_tui.model.codes import Rule, StopReason, Wait
from gmp_tui.model.opcodes import Op
from gmp_tui.model.program import Program

Track = tuple[int, int]  # the format's process and thread; Perfetto gives 0 a meaning of its own

_PS, _MS, _RUNTIME = 1, 2, 3
_GROUPS = {_PS: "Ps", _MS: "Ms (threads)", _RUNTIME: "Runtime"}
_TRACKS_IN_GROUP = 100_000_000
_WORLD, _MARKING, _QUOTA, _NOTES = ((_RUNTIME, number) for number in range(4))
_RUNTIME_TRACKS = ("World", "Collector", "CPU limit", "Output and drops")

_RETURNS = (Rule.SYSCALL_KEPT_P, Rule.SYSCALL_OLD_P, Rule.SYSCALL_IDLE_P)
_STARTS = {Rule.START, *range(Rule.RUN_NEXT, Rule.RUN_LOCKED + 1), *_RETURNS}
_PARKS = set(range(Rule.BLOCK_CHAN, Rule.BLOCK_RUNTIME + 1))
_STOPS = _PARKS | {
    *(Rule.EXIT, Rule.YIELD, Rule.PREEMPT, Rule.PREEMPT_FOR_STOP, Rule.LOCK_HANDOFF),
    *(Rule.SYSCALL, Rule.SYSCALL_NO_P),
}
_NAMES = [rule.name.lower() for rule in Rule]


def _microseconds(ns: int) -> str:
    return f"{ns // 1000}.{ns % 1000:03}"


class _Writer:
    """Each track holds one slice at a time, so that a reader never has to guess their nesting."""

    def __init__(self) -> None:
        self.events: list[str] = []
        self._places: dict[Track, str] = {}
        self._open: set[Track] = set()

    def _place(self, track: Track) -> str:
        if track not in self._places:
            group, number = track
            place = self._places[track] = f'"pid":{group},"tid":{group * _TRACKS_IN_GROUP + number}'
            name = _RUNTIME_TRACKS[number] if group == _RUNTIME else f"{'PM'[group == _MS]}{number}"
            for key, value in (("process_name", _GROUPS[group]), ("thread_name", name)):
                self.events.append(
                    f'{{"ph":"M",{place},"name":"{key}","args":{{"name":"{value}"}}}}'
                )
        return self._places[track]

    def add(self, phase: str, track: Track, ns: int, name: str, args: str = "") -> None:
        """`name` and `args` are JSON already."""
        head = f'"ph":"{phase}",{self._place(track)},"ts":{_microseconds(ns)}'
        self.events.append(f'{{{head},"name":{name},"args":{{{args}}}}}')

    def begin(self, track: Track, ns: int, name: str, args: str = "") -> None:
        self.end(track, ns)
        self._open.add(track)
        self.add("B", track, ns, name, args)

    def end(self, track: Track, ns: int, args: str = "") -> None:
        if track in self._open:
            self._open.remove(track)
            head = f'"ph":"E",{self._place(track)},"ts":{_microseconds(ns)}'
            self.events.append(f'{{{head},"args":{{{args}}}}}')

    def end_all(self, ns: int) -> None:
        for track in sorted(self._open):
            self.end(track, ns)

    def count(self, name: str, ns: int, value: int) -> None:
        self.add("C", _NOTES, ns, f'"{name}"', f'"value":{value}')


def perfetto_trace(batches: Iterable[tuple[Program, Any]]) -> Iterator[str]:
    """From batches of the kernel's log rows, each with the program that names their numbers."""
    out = _Writer()
    held: dict[int, int] = {}  # by M: the P on whose track its goroutine is drawn
    separator, now = '{"displayTimeUnit":"ns","traceEvents":[\n', 0
    for program, rows in batches:
        names = [json.dumps(name) for name in program.functions]
        fields = ("rule", "time", "goid", "func", "m", "p", "a", "b", "c")
        for rule, now, goid, func, m, p, a, b, c in rows[list(fields)].tolist():
            if rule in _STARTS:
                about = f'"goid":{goid},"m":{m},"p":{p},"began":"{_NAMES[rule]}"'
                if Rule.RUN_NEXT <= rule <= Rule.RUN_LOCKED:
                    about += f',"waited_ns":{a}'
                held[m] = p
                out.begin((_PS, p), now, names[func], about)
                out.begin((_MS, m), now, names[func], about)
            elif rule in _STOPS:
                ended = f'"ended":"{Wait(a).name.lower() if rule in _PARKS else _NAMES[rule]}"'
                if m in held:
                    out.end((_PS, held.pop(m)), now, ended)
                out.end((_MS, m), now, ended)
                if rule == Rule.SYSCALL:
                    call = '"cgo"' if b == Op.CGO else '"syscall"'
                    out.begin((_MS, m), now, call, f'"goid":{goid},"func":{names[func]}')
            elif rule == Rule.GOMAXPROCS and held.get(m, p) != p:
                out.end((_PS, held[m]), now)  # the caller's own P was removed
                held[m] = p
                out.begin((_PS, p), now, names[func], f'"goid":{goid},"m":{m},"p":{p}')
            elif rule == Rule.PRINT:
                out.add("i", _NOTES, now, json.dumps(program.printed(a, b, c)), f'"goid":{goid}')
            else:
                _other(out, rule, now, m, p, a, b)
        if out.events:
            yield separator + ",\n".join(out.events)
            separator, out.events = ",\n", []
    out.end_all(now)
    yield "".join(f",\n{event}" for event in out.events) + "\n]}\n"


def _other(out: _Writer, rule: int, now: int, m: int, p: int, a: int, b: int) -> None:
    if rule in (Rule.STEAL, Rule.STEAL_REMOTE):
        out.add("i", (_PS, p), now, f'"{_NAMES[rule]}"', f'"victim":{a},"taken":{b}')
    elif rule == Rule.RETAKE:
        out.add("i", (_PS, p), now, '"retake"', f'"m":{m}')
    elif rule == Rule.OS_RESUME and m >= 0:
        out.add("i", (_MS, m), now, '"back on a core"', f'"waited_ns":{a}')
    elif rule == Rule.DROP:
        out.add("i", _NOTES, now, '"arrival dropped"')
    elif rule in (Rule.STOPPING, Rule.STOPPED):
        out.begin(_WORLD, now, f'"{_NAMES[rule]}"', f'"for":"{StopReason(a).name.lower()}"')
    elif rule == Rule.RESTART:
        out.end(_WORLD, now)
    elif rule == Rule.GC_TRIGGER:
        out.count("heap bytes", now, a)
    elif rule == Rule.GC_MARK:
        out.begin(_MARKING, now, '"marking"')
    elif rule == Rule.GC_END:
        out.end(_MARKING, now)
        out.count("heap bytes", now, a)
    elif rule == Rule.THROTTLE:
        out.begin(_QUOTA, now, '"throttled"')
    elif rule == Rule.UNTHROTTLE:
        out.end(_QUOTA, now)
    elif rule in (Rule.M_CREATE, Rule.M_EXIT):
        out.count("threads", now, b if rule == Rule.M_CREATE else a)
