"""Who is parked where, on whom, and whether anything can still wake them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from gmp_tui.analysis.evidence import Parked, Site
from gmp_tui.kernel.base.entities import G, Sudog
from gmp_tui.kernel.base.state import World
from gmp_tui.model.audit import Part
from gmp_tui.model.codes import Ending, GStatus, Wait
from gmp_tui.model.opcodes import RUNTIME_CODE, Func, Op
from gmp_tui.model.program import Program
from gmp_tui.scenario.compile import extended, function_number
from gmp_tui.simulation.listings import Indexes, column, find_goroutine
from gmp_tui.simulation.simulation import Simulation

NAMED = 3  # goroutines of a group

Deed = tuple[Op, int]  # an operation, and its channel or lock

_LOCK_WAITS = (Wait.MUTEX, Wait.RW_READ, Wait.RW_WRITE)
_CHANNEL_WAITS = (Wait.CHAN_RECEIVE, Wait.CHAN_SEND, Wait.SELECT)
_TIMED_WAITS = {Wait.SLEEP: "a timer", Wait.TICKER: "a ticker", Wait.IO: "the network"}


@dataclass
class _Group:
    """Goroutines in the same state at the same instruction."""

    rows: Indexes  # the longest in that state first
    first: G
    reason: Wait  # NONE unless they are parked
    resumes: list[int]
    needs: set[Deed] = field(default_factory=set)  # any of these wakes them
    children: set[int] = field(default_factory=set)  # the groups that they join
    can_run: bool = True


def parked(simulation: Simulation) -> list[Parked]:
    w, program, scenario = simulation.world, simulation.program, simulation.scenario
    groups = _groups(w)
    coming = [at.do for at in scenario.injections if at.do and at.time > w.now]
    whole = extended(program, coming)
    # A server is still listening even when its traffic has stopped.
    sources = [whole.entries[function_number(whole, load.func)] for load in scenario.loads]
    _find_who_can_run(w, whole, groups, [*sources, *whole.entries[len(program.entries) :]])
    wanted = (*_LOCK_WAITS, *_CHANNEL_WAITS, *_TIMED_WAITS, Wait.JOIN)
    shown = (group for group in groups if group.reason in wanted and group.first.func > Func.ACCEPT)
    return sorted((_described(w, whole, g, groups) for g in shown), key=lambda each: each.goids[0])


def _groups(w: World) -> list[_Group]:
    status = column(w.gs, "status")
    rows = np.flatnonzero((status != GStatus.DEAD) & (column(w.gs, "func") >= Func.ACCEPT))
    if w.ending == Ending.MAIN_RETURNED:
        rows = rows[rows != w.sched.main]
    reason = column(w.gs, "wait_reason")[rows] * (status[rows] == GStatus.WAITING)
    pc = column(w.gs, "pc")[rows]
    pc = np.where(pc < len(RUNTIME_CODE), column(w.gs, "return_pc")[rows], pc)
    case = column(w.sudogs, "pc")[column(w.gs, "waiting")[rows]]
    keys = (np.where(case, case, pc).astype(np.int64) << 24) | (reason.astype(np.int64) << 16)
    keys |= column(w.gs, "func")[rows]
    order = np.lexsort((column(w.gs, "since")[rows], keys))
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    groups = [
        _group(w, members, Wait(reason[order[start]]), int(pc[order[start]]))
        for start, members in zip(starts, np.split(rows[order], starts[1:]), strict=False)
    ]
    group_of = np.full(w.gs.used, -1)
    for number, group in enumerate(groups):
        group_of[group.rows] = number
    parents = column(w.gs, "parent")[rows]
    joined = column(w.gs, "goid")[parents] == column(w.gs, "parent_goid")[rows]
    joined &= group_of[parents] >= 0
    for pair in np.unique(
        group_of[parents[joined]] * len(groups) + group_of[rows[joined]]
    ).tolist():
        groups[pair // len(groups)].children.add(pair % len(groups))
    return groups


def _cases(w: World, gp: G) -> Iterator[Sudog]:
    sudog = w.sudogs[gp.waiting]
    while sudog.g:
        yield sudog
        sudog = w.sudogs[sudog.waitlink]


def _lock_of(w: World, gp: G) -> int:
    """A mutex is tried again on waking, so the counter is still on the statement."""
    return w.code[gp.pc if gp.wait_reason == Wait.MUTEX else gp.pc - 1].subject


def _group(w: World, rows: Indexes, reason: Wait, pc: int) -> _Group:
    gp = w.gs[int(rows[0])]
    group = _Group(rows, gp, reason, [pc], can_run=reason != Wait.JOIN)
    if reason in _CHANNEL_WAITS:
        group.can_run = bool(gp.timer_p)
        group.resumes = [pc] * group.can_run
        for case in _cases(w, gp):
            group.resumes += [case.pc, case.closed_pc]
            group.needs |= {
                (Op.RECV if case.sending else Op.SEND, case.chan),
                (Op.CLOSE, case.chan),
            }
    elif reason in _LOCK_WAITS:
        lock = _lock_of(w, gp)
        group.can_run = not w.locks[lock].locked
        group.needs = {(Op.RUNLOCK if reason == Wait.RW_WRITE else Op.UNLOCK, lock)}
    return group


def _find_who_can_run(w: World, program: Program, groups: list[_Group], sources: list[int]) -> None:
    """Follow every path from whoever can run, and wake whom it might. It errs towards hope."""
    deeds: set[Deed] = set()
    while True:
        known = len(deeds), sum(group.can_run for group in groups)
        starts = (pc for group in groups if group.can_run for pc in group.resumes)
        deeds = _deeds(w, program, [*sources, *starts], deeds)
        for group in groups:
            joins = group.reason == Wait.JOIN and any(groups[n].can_run for n in group.children)
            group.can_run |= joins or not deeds.isdisjoint(group.needs)
        if known == (len(deeds), sum(group.can_run for group in groups)):
            return


def _deeds(w: World, program: Program, starts: Iterable[int], known: set[Deed]) -> set[Deed]:
    """What the code from these addresses can do. A held lock is a wall until it can be freed."""
    deeds, seen, todo = set(known), set(), list(starts)
    while todo:
        if (pc := todo.pop()) in seen or not len(RUNTIME_CODE) <= pc < len(program.code):
            continue
        seen.add(pc)
        op = program.code[pc]
        deeds.add((op.code, op.subject))
        takes = op.code in (Op.LOCK, Op.RLOCK) and op.subject < w.locks.used
        if takes and w.locks[op.subject].locked and (Op.UNLOCK, op.subject) not in known:
            continue
        todo.append(op.target)
        if op.code not in (Op.JUMP, Op.RETURN):
            todo.append(pc + 1)
        if op.code in (Op.RECV, Op.GO):
            todo.append(op.first if op.code == Op.RECV else program.entries[op.subject])
    return deeds


def _site(program: Program, gp: G) -> Site:
    return Site(program.functions[gp.func], gp.line)


def _described(w: World, program: Program, group: _Group, groups: list[_Group]) -> Parked:
    gp, reason = group.first, group.reason
    wakers = [op for op in program.code if (op.code, op.subject) in group.needs]
    part, whom, full = Part.NETWORK_OR_SLEEP, "", ""
    if reason in _LOCK_WAITS:
        part, waits_for = Part.LOCK, f"lock `{program.locks[_lock_of(w, gp)]}`"
        whom = _holder(w, program, gp)
    elif reason == Wait.JOIN:
        part, waits_for = (
            Part.CHILDREN,
            "its children" if len(group.rows) == 1 else "their children",
        )
        children = (groups[number].first for number in sorted(group.children)[:NAMED])
        whom = ", ".join(f"G{child.goid} in {_site(program, child)}" for child in children)
    elif reason in _CHANNEL_WAITS:
        cases = [(case.sending, program.channels[case.chan]) for case in _cases(w, gp)][::-1]
        sides = (f"a {'receiver' if sends else 'sender'} on chan `{name}`" for sends, name in cases)
        part, waits_for = Part.CHANNEL, ", or ".join(sides) or "nothing, in an empty select"
        full = next((name for sends, name in cases if sends), "")
        if cases and not group.can_run:
            lines = ", ".join(map(str, sorted({op.line for op in wakers})[:NAMED]))
            whom = (
                f"nothing can still reach line {lines}"
                if wakers
                else "no statement of the program does that"
            )
    else:
        waits_for = _TIMED_WAITS[reason]
    return Parked(
        _site(program, gp),
        len(group.rows),
        [w.gs[row].goid for row in group.rows[:NAMED].tolist()],
        gp.since,
        waits_for,
        part,
        whom,
        forever=not group.can_run,
        unanswerable=not (group.can_run or wakers or reason == Wait.JOIN),
        in_cycle=not group.can_run and _holds_up_itself(w, gp),
        full_channel=full,
    )


def _holder(w: World, program: Program, gp: G) -> str:
    lock = w.locks[_lock_of(w, gp)]
    if gp.wait_reason == Wait.RW_WRITE:
        return f"it is held for reading by {lock.readers:,}"
    if not lock.locked:
        return ""
    if not (holder := find_goroutine(w, lock.holder)):
        return f"G{lock.holder} returned without unlocking it"
    if holder.id == gp.id:
        return "it holds that itself"
    verb = "is next to write" if lock.writer else "holds it"
    return f"G{holder.goid} in {_site(program, holder)} {verb}"


def _holds_up_itself(w: World, gp: G) -> bool:
    """Whether the chain of lock holders from this G comes round, or ends at stuck readers."""
    seen = set()
    link: G | None = gp
    while link and link.status == GStatus.WAITING and link.wait_reason in _LOCK_WAITS:
        lock = w.locks[_lock_of(w, link)]
        if link.id in seen or (lock.writer and lock.blocked_readers.size):
            return True
        if lock.writer:
            break
        seen.add(link.id)
        link = find_goroutine(w, lock.holder)
    return False
