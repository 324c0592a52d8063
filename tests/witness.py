"""Watches the interpreted kernel, and checks each sentence at the instant that its row is logged.

A claim is a sentence with holes, and a test of the state that is given what fills them. The test
never sees the row's operands, which are what the sentence was made from.

{g} {m} {p} {func} {core}   the row's own, and passed to nobody
{G} {M} {P} {chan} {lock}   any, passed as the kernel's struct
{n} {t} {size}              a number, a duration or a size, which compares equal to the exact value
[this|that]                 one of several wordings, passed as text; `(s)` is an optional plural
"""

import copy
import re
from collections import Counter, defaultdict
from functools import cache, partial
from typing import NamedTuple

from invariants import rows

from gmp_tui.kernel.base import events, log
from gmp_tui.kernel.step import loop
from gmp_tui.model.codes import GStatus
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.simulation.observe import global_queue
from gmp_tui.support.units import format_duration, format_size

HOLES = {
    **dict.fromkeys("gG", r"G(\d+)"),
    **dict.fromkeys("mM", r"M(\d+)"),
    **dict.fromkeys("pP", r"P(\d+)"),
    **dict.fromkeys(("n", "core"), r"(\d(?:[\d,.]*\d)?)"),
    **dict.fromkeys(("chan", "lock", "name"), r"`([\w.]+)`"),
    "t": r"([\d.]+ (?:ns|µs|ms|s|min|h))",
    "size": r"([\d.]+ [KMGT]?B)",
    "func": r"([\w@.(*)-]+)",
    "any": r"(.*)",
}
OWN = ("g", "m", "p", "func", "core")


class Rounded(NamedTuple):
    text: str
    show: object

    def __eq__(self, exact):
        return self.show(exact) == self.text


class Sample(NamedTuple):
    """The state after an event."""

    time: int
    throttled: bool
    paused: bool
    poller: int
    holders: list  # these three by the P's id
    rings: list
    runnexts: list
    gs: int  # rows, dead or alive
    gomaxprocs: int
    retained: int
    stack_bytes: int
    lastpoll: int
    cores: list  # by the M's id
    heap_ready: int
    delayed: list  # the ids of Ms
    drawn: int  # from our quota, in this period


@cache
def compiled(pattern):
    regex, holes = "", []
    for piece in re.split(r"(\{\w+\}|\[.*?\]|\(s\))", pattern):
        if piece == "(s)":
            regex += "s?"
        elif piece.startswith("{"):
            regex += HOLES[piece[1:-1]]
            holes.append(piece[1:-1])
        elif piece.startswith("["):
            regex += f"({'|'.join(map(re.escape, piece[1:-1].split('|')))})"
            holes.append("any")
        else:
            regex += re.escape(piece)
    return re.compile(regex), holes


class ClaimChecker:
    """The claims, and what became of them over many runs."""

    def __init__(self, claims):
        self.claims = claims
        self.matched = Counter()
        self.rules = set()
        self.wordings = set()
        self.failures = {}  # the first of each kind
        self._candidates = {}

    def matches(self, sentence):
        shape = re.sub(r"\d+", "0", sentence)
        if shape not in self._candidates:
            self._candidates[shape] = [
                pattern
                for pattern in self.claims
                if compiled(re.sub(r"\d+", "0", pattern))[0].fullmatch(shape)
            ]
            self.wordings.add(sentence)
        for pattern in self._candidates[shape]:
            regex, holes = compiled(pattern)
            if match := regex.fullmatch(sentence):
                yield pattern, list(zip(holes, match.groups(), strict=True))


class Witness:
    """One run. `w` is its World, and `gp`, `mp` and `pp` are those of the row being logged."""

    def __init__(self, checker, name, earlier_run, monkeypatch):
        """`earlier_run` is the same run, made earlier. Its log is read as a user would read it."""
        self.checker, self.name, self.program = checker, name, earlier_run.program
        self.events = earlier_run.events(0, earlier_run.log_length)
        self.scenario, self.duration = earlier_run.scenario, earlier_run.scenario.duration
        self.release = earlier_run.scenario.runtime.go
        self.samples = []
        self.last = {}  # when each (rule, "G" or "M", id) was last logged
        self.step_rules = []
        self.moved_to = {}  # the cores of the Ms that this step has moved so far
        self._soon, self._later, self._next = [], [], defaultdict(list)
        write, end_event, begin_event = log._write, loop._end_event, events.begin_event

        def on_row(w, rule, gp, mp, pp, *operands):
            self.w = w
            if not self.samples:  # the first rows are logged while the run is being set up
                self._sample()
            if not w.ending:
                self._hear(EventKind(rule), gp, mp, pp)
            write(w, rule, gp, mp, pp, *operands)

        def on_end(w):
            end_event(w)
            self.end_event()

        def on_next_burst(w, when):
            self.end_event()
            begin_event(w, when)

        monkeypatch.setattr(log, "_write", on_row)
        monkeypatch.setattr(loop, "_end_event", on_end)
        monkeypatch.setattr(events, "begin_event", on_next_burst)

    def end_event(self):
        if not self.w.ending:
            self._settle(self._soon)
            self._settle(self._later)
        self.step_rules.clear()
        self.moved_to.clear()
        self._sample()

    def _sample(self):
        w, ps = self.w, rows(self.w.ps, 0)
        self.before = Sample(
            *(w.now, w.hardware.throttling.held, w.sched.gcwaiting, w.net.poller),
            *([getattr(pp, field) for pp in ps] for field in ("m", "runq_size", "runnext")),
            *(w.gs.used, w.sched.gomaxprocs, w.gc.pacer.retained, w.gc.pacer.stack_bytes),
            *(w.net.lastpoll, [mp.thread.core for mp in rows(w.ms, 0)]),
            w.gc.pacer.heap_ready,
            [mp.id for mp in rows(w.ms) if w.entities[mp.thread.entity].delayed],
            w.processes[0].bandwidth.pool_at_refill - w.processes[0].bandwidth.pool,
        )
        self.samples.append(self.before)

    def _hear(self, rule, gp, mp, pp):
        w = self.w
        event = self.event = self.events[w.logged - 1]
        self.step_rules.append((rule, gp.goid))
        if event.kind != "cache":  # such a row comes in the middle of another decision
            self._settle(self._soon)
        if event.kind not in ("os", "migrate", "cache"):
            self._settle(self._next[mp.number], rule)
        self._settle(self._next[rule.name])
        self.rule, self.gp, self.mp, self.pp = rule, gp, mp, pp
        self.checker.rules.add(rule)
        changed = (
            [f"{event.transition[0]} becomes {event.transition[2]}"] if event.transition else []
        )
        tried = [f"tried {place}" for place in event.tried]
        for sentence in (event.text, *re.split(r"(?<=\.) ", event.why), *changed, *tried):
            copy.copy(self)._judge(sentence)  # a check that is put off still sees this row
        if rule == EventKind.OS_MIGRATE:
            self.moved_to[mp.id] = mp.thread.core
        self.last[rule, "G", gp.goid] = self.last[rule, "M", mp.number] = self.last[rule] = w.now

    def _judge(self, sentence):
        self._sentence = sentence
        event, program = self.event, self.program
        own = (event.goid, event.m, event.p, program.functions[self.gp.func], event.core)
        own = dict(zip(OWN, map(str, own), strict=True))
        is_claimed, self._pattern = False, None
        for pattern, filled in self.checker.matches(sentence):
            if all(own.get(hole, text) == text for hole, text in filled):
                is_claimed, self._pattern = True, pattern
                self.checker.matched[pattern] += 1
                values = (self._value(hole, text) for hole, text in filled if hole not in OWN)
                if not self.checker.claims[pattern](self, *values):
                    self._accuse(*self._charge())
        if not is_claimed:
            self._accuse(f"no check for {self.rule.name}", self._charge()[1])

    def _charge(self):
        event = self.event
        return self._pattern, f"{self.name}, step {event.step}, {event.rule}: {self._sentence}"

    def _accuse(self, kind, example):
        self.checker.failures.setdefault(kind, example)

    def _settle(self, waiting, *arguments):
        for check, charge in waiting:
            if not check(*arguments):
                self._accuse(*charge)
        waiting.clear()

    def _value(self, hole, text):
        w, program = self.w, self.program
        match hole:
            case "G":
                return self.goroutine(int(text))
            case "M":
                return next(mp for mp in rows(w.ms) if mp.number == int(text))
            case "P":
                return w.ps[int(text) + 1]
            case "chan":
                return w.chans[program.channels.index(text)]
            case "lock":
                return w.locks[program.locks.index(text)]
            case "n":
                return float(text.replace(",", ""))
            case "t" | "size":
                return Rounded(text, format_duration if hole == "t" else format_size)
        return text

    # What a claim may ask. The first four put off a check, and count as true for now.
    # Any `values` are worked out at once, and passed to it.

    def soon(self, check, *values):
        """Once the decision has been carried out: at the next row, or at the end of the step."""
        self._soon.append((partial(check, *values), self._charge()))
        return True

    def after(self, check, *values):
        """At the end of the step."""
        self._later.append((partial(check, *values), self._charge()))
        return True

    def next_of(self, mp, check):
        """`check` is given the kind of the next row of that M, apart from what Linux does to it."""
        self._next[mp.number].append((check, self._charge()))
        return True

    def next_row(self, rule, check, *values):
        self._next[rule.name].append((partial(check, *values), self._charge()))
        return True

    def goroutine(self, goid):
        """One that has ended may have left no trace but its number."""
        gone = type("Gone", (), {"goid": goid, "id": -1, "status": GStatus.DEAD})
        return next((gp for gp in rows(self.w.gs) if gp.goid == goid), gone)

    def in_step(self, *rules):
        """The goids of such rows in this step so far."""
        return [goid for rule, goid in self.step_rules if rule in rules]

    def time_with(self, condition, start):
        """For how long since `start` the samples have met a condition."""
        total, end = 0, self.w.now
        for sample in reversed(self.samples):
            total += (end - max(sample.time, start)) * bool(condition(sample))
            end = sample.time
            if end <= start:
                break
        return total

    def at(self, time):
        return next(sample for sample in reversed(self.samples) if sample.time < time)

    def since(self, rule, whose=None):
        """The time since such a row was last logged: at all, or for this "G" or this "M"."""
        key = {None: rule, "G": (rule, "G", self.gp.goid), "M": (rule, "M", self.mp.number)}
        return self.w.now - self.last[key[whose]]

    @property
    def ps(self):
        return rows(self.w.ps)[: self.w.sched.gomaxprocs]

    @property
    def ms(self):
        return [mp for mp in rows(self.w.ms) if mp.number >= 0 and mp.task]

    @property
    def global_ids(self):
        return [gp.id for gp in global_queue(self.w)]

    @property
    def op(self):
        """The instruction that the G has just begun."""
        return self.w.code[self.gp.pc - 1]
