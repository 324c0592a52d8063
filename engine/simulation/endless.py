"""Notices a run that is never going to end, so that nobody waits for it."""

from collections.abc import Iterator

from gmp_tui.kernel.base.state import NEVER, World
from gmp_tui.model.codes import GStatus, Wait
from gmp_tui.model.opcodes import Fallback, Op, Routine
from gmp_tui.model.program import Program

# A loop that cannot return may still deadlock or panic, so it gets a chance to.
ENDLESS_AFTER = 50_000_000  # events
STUCK_AFTER = 500_000_000
TIMELESS_AFTER = 100_000_000  # statements that take no time, if they are most of what happens
_ENDS_BY_ITSELF = (Wait.SLEEP, Wait.TICKER, Wait.IO)
_BRANCHES = (Op.REPEAT, Op.NEXT, Op.CHANCE, Op.IF, Op.GOMAXPROCS)


class Watchdog:
    def __init__(self, w: World, has_end: bool) -> None:
        self._world = w
        self._next_look = NEVER if has_end else ENDLESS_AFTER
        self._timeless, self._events = w.timeless, w.events  # at the last look at those
        self._main_since = -1
        self._main_ran_at = 0

    def complaint(self, program: Program) -> tuple[str, int] | None:
        """What is wrong and how to mend it, and the line."""
        w = self._world
        if (timeless := w.timeless - self._timeless) >= TIMELESS_AFTER:
            if 2 * timeless > w.events - self._events:
                cause = f"a loop has run {TIMELESS_AFTER:,} statements that take no simulated time"
                return f"{cause}; give it some work, as in `cpu 1us`", w.timeless_line
            self._timeless, self._events = w.timeless, w.events
        if w.events >= self._next_look:
            self._next_look = w.events + ENDLESS_AFTER
            if why := self._why_endless(w, program):
                return f'{why}; set a `duration`, as in duration = "2s"', w.gs[w.sched.main].line
        return None

    def _why_endless(self, w: World, program: Program) -> str | None:
        main = w.gs[w.sched.main]
        waiting = main.status == GStatus.WAITING
        if waiting and main.wait_reason == Wait.SELECT and not (main.waiting or main.timer_p):
            return "main waits in an empty select"
        # A G that waits on channels goes on from wherever the winning case says.
        places = [main.pc, *_resumptions(w, main.waiting)]
        if not any(can_return(program, pc) for pc in places):
            return "main is in a loop that never ends"
        if waiting and main.wait_reason == Wait.JOIN and (name := _endless_child(w, program)):
            return f"main waits for `{name}`, which never returns"
        if not waiting or main.since != self._main_since or main.timer_p:
            self._main_since, self._main_ran_at = main.since, w.events
        stuck = w.events - self._main_ran_at >= STUCK_AFTER
        if stuck and main.wait_reason not in _ENDS_BY_ITSELF:
            return f"main has been blocked for {STUCK_AFTER:,} events"
        return None


def _resumptions(w: World, sudog_id: int) -> Iterator[int]:
    while sudog_id:
        sudog = w.sudogs[sudog_id]
        yield from (sudog.pc,) if sudog.sending else (sudog.pc, sudog.closed_pc)
        sudog_id = sudog.waitlink


def _endless_child(w: World, program: Program) -> str | None:
    """A function that only main starts, that it has started, and that cannot return."""
    main = program.numbers["main"]
    own = range(program.entries[main], (*program.entries, len(program.code))[main + 1])
    starts = [(pc in own, op.subject) for pc, op in enumerate(program.code) if op.code == Op.GO]
    for by_main, func in starts:
        only_by_main = by_main and (False, func) not in starts
        if only_by_main and w.functions[func].started:
            if not can_return(program, program.entries[func]):
                return program.functions[func]
    return None


def can_return(program: Program, pc: int) -> bool:
    """Whether any path leads from there to a return. In the runtime's code, assume so."""
    if pc <= max(Routine):
        return True
    seen, pending = set(), [pc]
    while pending:
        if (pc := pending.pop()) in seen:
            continue
        seen.add(pc)
        op = program.code[pc]
        if op.code == Op.RETURN:
            return True
        if op.code == Op.SELECT:
            pending += range(pc + 1, pc + 1 + op.subject)
            pending += [op.target] if op.variant != Fallback.WAIT else []
        elif op.code == Op.RECV:
            pending += (op.target, op.first)
        elif op.code in (Op.JUMP, Op.SEND):
            pending.append(op.target)
        else:
            pending += (pc + 1, op.target) if op.code in _BRANCHES else (pc + 1,)
    return False
