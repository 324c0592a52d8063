"""What is wrong with a run that has ended, or has been cut short.

Only what is certain counts. A goroutine is stuck if the whole program has come to rest, or if
nothing that can still run is able to wake it.
"""

from collections.abc import Iterator
from typing import NamedTuple

from gmp_tui.analysis.evidence import Parked
from gmp_tui.analysis.recording import Site
from gmp_tui.analysis.sentences.linux import ENDINGS
from gmp_tui.kernel.base.entities import G
from gmp_tui.kernel.base.state import World
from gmp_tui.model.codes import LOCK_WAITS, Ending, GStatus, Wait
from gmp_tui.model.go_opcodes import GoOp
from gmp_tui.model.program import Program
from gmp_tui.model.runtime_routines import FIRST_WRITTEN_FUNC
from gmp_tui.model.scenario import Scenario
from gmp_tui.simulation.go_parked import parked_in_go
from gmp_tui.simulation.go_reach import stranded
from gmp_tui.simulation.go_stacks import activations
from gmp_tui.simulation.parked import parked
from gmp_tui.simulation.waits import GO_WAITS, TIMED_WAITS, is_waiting_on_nothing
from gmp_tui.simulation.world_memory import bytes_of_rows, rows_after_nil

DEADLOCK, LEAK, PANIC, RACE, FAILURE = KINDS = "deadlock", "leak", "panic", "race", "failure"
SUSPECT = "suspect"  # goroutines wait while others go on; it takes longer to tell if for ever

_PANICS = {ending for ending, (outcome, *_) in ENDINGS.items() if outcome == "panic"}
_AT_REST = (Ending.DEADLOCK, Ending.HANG_WITH_CGO, Ending.HANG_WITH_TICKER)
_NO_WORK = {GoOp.RETURN, GoOp.CALL_DEFERRED, GoOp.GOTO, GoOp.RECV}  # the last is a case of a select
_TESTS_FAILED = b"\nFAIL\n"


class Symptom(NamedTuple):
    """Two schedules with the same one show the same bug."""

    kind: str
    lines: tuple[int, ...]


def symptoms(w: World, scenario: Scenario, longest: int) -> Iterator[Symptom]:
    """A race or a panic after main's return counts only if main could be held up for so long."""
    returned_at = w.steering.returned_at
    horizon = returned_at + longest if returned_at else w.now
    for number in range(w.detector.found):
        if (race := w.detector.races[number]).time <= horizon:
            lines = {w.code[touch.site].line for touch in (race.earlier, race.later)}
            yield Symptom(RACE, tuple(sorted(lines)))
    if w.ending in _PANICS:
        if w.now <= horizon:
            yield Symptom(PANIC, (w.control.acting_line,))
    elif w.ending == Ending.EXIT_FAILURE:
        if scenario.go and scenario.go.is_test and _printed(w).endswith(_TESTS_FAILED):
            yield Symptom(FAILURE, ())
    elif w.ending in _AT_REST:
        yield Symptom(DEADLOCK, _waiting_lines(w))
    elif w.ending in (Ending.NONE, Ending.TIME_UP, Ending.MAIN_RETURNED):
        if waiting := _waiting_lines(w):
            yield Symptom(LEAK if w.steering.is_at_rest else SUSPECT, waiting)


def _printed(w: World) -> bytes:
    return bytes(bytes_of_rows(w.stdout)[-len(_TESTS_FAILED) :])


def _waiting_lines(w: World) -> tuple[int, ...]:
    if w.sched.goroutines == (w.ending == Ending.MAIN_RETURNED and w.sched.main != 0):
        return ()
    lines = {
        gp.line
        for gp in rows_after_nil(w.gs)
        if gp.status == GStatus.WAITING
        and gp.func >= FIRST_WRITTEN_FUNC
        and gp.wait_reason not in TIMED_WAITS
    }
    return tuple(sorted(lines - {0}))


def waiting_groups(w: World, scenario: Scenario, program: Program) -> list[Parked]:
    def site(func: int, line: int) -> Site:
        return Site(program.functions[func], line)

    coming = [at.do for at in scenario.injections if at.do and at.time >= w.now]
    if program.go:
        return parked_in_go(w, program, site, bool(coming or scenario.loads))
    return parked(w, program, scenario.loads, coming)


def confirmed(w: World, scenario: Scenario, program: Program, main_ends: bool) -> Symptom | None:
    """What a SUSPECT comes to. `main_ends` says that it has returned under some schedule."""
    lost = {(gp.line, gp.wait_reason) for gp in stranded(w)} if program.go else set()
    groups = [
        group
        for group in waiting_groups(w, scenario, program)
        if (group.forever or (group.site.line, group.wait) in lost) and group.wait != Wait.JOIN
    ]
    main = w.gs[w.sched.main]
    others = [group for group in groups if group.goids[0] != main.goid]
    is_meant = is_waiting_on_nothing(main) or not (main_ends or _expects_to_go_on(w, program, main))
    stuck = others if is_meant else groups
    lines = tuple(sorted({group.site.line for group in stuck} - {0}))
    is_deadlock = main.id and (stuck != others or any(group.in_cycle for group in stuck))
    return Symptom(DEADLOCK if is_deadlock else LEAK, lines) if lines else None


def _expects_to_go_on(w: World, program: Program, main: G) -> bool:
    """A server's main waits for ever on purpose, but not for a lock, or with work left to do."""
    if main.wait_reason in LOCK_WAITS:
        return True
    call = next(activations(w, program.go, main), None) if program.go else None
    if not call:
        return False
    rest = [each.op for each in call.function.code[call.place :]]
    if main.wait_reason in GO_WAITS:  # it is still in the call that waits
        rest = rest[1:]
    return main.wait_reason == Wait.CHAN_SEND or not _NO_WORK.issuperset(rest)
