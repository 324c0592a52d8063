"""Notices a run that is never going to end, so that nobody waits for it."""

from gmp_tui.kernel.base.state import NEVER, World
from gmp_tui.model.codes import GStatus, Wait
from gmp_tui.model.opcodes import Op, Routine
from gmp_tui.model.program import Program
from gmp_tui.simulation.waits import TIMED_WAITS, cases_of

# A loop that cannot return may still deadlock or panic, so it gets a chance to.
ENDLESS_AFTER = 50_000_000  # events
STUCK_AFTER = 500_000_000
TIMELESS_AFTER = 100_000_000  # statements that take no time, if they are most of what happens


class Watchdog:
    def __init__(self, w: World, has_end: bool) -> None:
        self._world = w
        self._next_look = NEVER if has_end else ENDLESS_AFTER
        self._timeless, self._events = w.timeless, w.events  # at the last look at those
        self._main_since = -1
        self._main_ran_at = 0

    def complaint(self, program: Program, is_whole: bool) -> tuple[str, int] | None:
        """What is wrong and how to mend it, and the line. Injections may add to the program."""
        w = self._world
        if (timeless := w.timeless - self._timeless) >= TIMELESS_AFTER:
            if 2 * timeless > w.events - self._events:
                cause = f"a loop has run {TIMELESS_AFTER:,} statements that take no simulated time"
                return f"{cause}; give it some work, as in `cpu 1us`", w.timeless_line
            self._timeless, self._events = w.timeless, w.events
        if w.events >= self._next_look:
            self._next_look = w.events + ENDLESS_AFTER
            if why := self._why_endless(w, program, _never_closed(program) if is_whole else set()):
                return f'{why}; set a `duration`, as in duration = "2s"', w.gs[w.sched.main].line
        return None

    def _why_endless(self, w: World, program: Program, stay_open: set[int]) -> str | None:
        main = w.gs[w.sched.main]
        waiting = main.status == GStatus.WAITING
        if waiting and main.wait_reason == Wait.SELECT and not (main.waiting or main.timer_p):
            return "main waits in an empty select"
        # A G that waits on channels goes on from wherever the winning case says.
        cases = cases_of(w, main)
        places = [main.pc, *(case.pc for case in cases)]
        places += [case.closed_pc for case in cases if not (case.sending or case.chan in stay_open)]
        if not any(_can_return(program, pc, stay_open) for pc in places):
            return "main is in a loop that never ends"
        joins = waiting and main.wait_reason == Wait.JOIN
        if joins and (name := _endless_child(w, program, stay_open)):
            return f"main waits for `{name}`, which never returns"
        if not waiting or main.since != self._main_since or main.timer_p:
            self._main_since, self._main_ran_at = main.since, w.events
        stuck = w.events - self._main_ran_at >= STUCK_AFTER
        if stuck and main.wait_reason not in TIMED_WAITS:
            return f"main has been blocked for {STUCK_AFTER:,} events"
        return None


def _never_closed(program: Program) -> set[int]:
    closed = {op.subject for op in program.code if op.code == Op.CLOSE}
    return set(range(len(program.channels))) - closed


def _endless_child(w: World, program: Program, stay_open: set[int]) -> str | None:
    """A function that only main starts, that it has started, and that cannot return."""
    main = program.numbers["main"]
    own = range(program.entries[main], (*program.entries, len(program.code))[main + 1])
    starts = [(pc in own, op.subject) for pc, op in enumerate(program.code) if op.code == Op.GO]
    by_others = {func for by_main, func in starts if not by_main}
    for func in dict.fromkeys(func for _, func in starts if func not in by_others):
        if w.functions[func].started and not _can_return(program, program.entries[func], stay_open):
            return program.functions[func]
    return None


def _can_return(program: Program, pc: int, stay_open: set[int]) -> bool:
    """Whether any path leads from there to a return. In the runtime's code, assume so."""
    if pc <= max(Routine):
        return True
    seen, pending = set(), [pc]
    while pending:
        if (pc := pending.pop()) in seen:
            continue
        if (op := program.code[pc]).code in (Op.RETURN, Op.RESUME):
            return True
        seen.add(pc)
        only_receives = op.code == Op.RECV and op.subject in stay_open
        pending += [op.target] if only_receives else program.successors(pc)
    return False
