"""Goroutines that wait for each other: convoys, backlogs, leaks and deadlocks."""

from collections.abc import Sequence

from gmp_tui.analysis.evidence import Evidence, Parked
from gmp_tui.analysis.findings.base import (
    LONG,
    NOTICEABLE,
    Finding,
    Settings,
    growth,
    handlers,
    harm,
    lines,
)
from gmp_tui.analysis.rules.base import count
from gmp_tui.model.audit import Part
from gmp_tui.model.settings import MAX_PS, SECOND
from gmp_tui.scenario.units import format_duration as dur

LISTED = 8  # places
LEAST_WAITS = 8  # fewer are no convoy


def _who_waits(evidence: Evidence, groups: Sequence[Parked]) -> tuple[str, ...]:
    def sentence(group: Parked) -> str:
        names = ", ".join(f"G{goid}" for goid in group.goids)
        if group.count > len(group.goids):
            names += f" and {group.count - len(group.goids):,} more"
        verb = "waits" if group.count == 1 else "wait"
        whom = f": {group.whom}" if group.whom else ""
        text = f"{names} in {group.site} {verb} for {group.waits_for}{whom}."
        if evidence.outcome == "deadlock":
            return text
        return f"{text} It has been {dur(evidence.elapsed_ns - group.since_ns)} for the first."

    rest = len(groups) - LISTED
    return lines(*map(sentence, groups[:LISTED]), rest > 0 and f"And {count(rest, 'more place')}.")


def _remedy(evidence: Evidence, groups: Sequence[Parked], fix: str) -> tuple[str, Settings]:
    senders = next((group for group in groups if group.part != Part.CHILDREN), groups[0])
    if senders.full_channel and evidence.scenario:
        room = evidence.scenario.channels[senders.full_channel] + senders.count
        advice = f"{fix} With room for every value, the senders can finish without a receiver."
        return advice, {f"chan.{senders.full_channel}": room}
    advice = f"{fix} No setting cures it; this one shows whether it depends on timing."
    return advice, {"runtime.gomaxprocs": 1 if evidence.gomaxprocs > 1 else 2}


def _deadlocked(evidence: Evidence) -> list[Parked]:
    if evidence.outcome == "deadlock":
        return list(evidence.parked)
    stuck = [group for group in evidence.parked if group.forever and group.part == Part.LOCK]
    return stuck if any(group.in_cycle for group in stuck) else []


def deadlock(evidence: Evidence) -> Finding | None:
    if not (groups := sorted(_deadlocked(evidence), key=lambda group: not group.in_cycle)):
        return None
    title = "Deadlock: every goroutine waits, and none is left to wake another"
    if evidence.outcome != "deadlock":
        title = "Deadlock, which Go does not report because other goroutines can still run"
    fix = "Every wait needs a goroutine that will end it."
    if groups[0].in_cycle:
        fix = "Take locks in one order, and never one that is held already."
    closed_by = max(group.since_ns for group in groups if group.in_cycle == groups[0].in_cycle)
    return Finding(
        "deadlock", title, _who_waits(evidence, groups), *_remedy(evidence, groups, fix), closed_by
    )


def _is_leak(evidence: Evidence, group: Parked) -> bool:
    """A worker that waits for its next job as main returns is none, and nor is main."""
    func, waited = group.site.func, (evidence.elapsed_ns - group.since_ns) / evidence.elapsed_ns
    if 1 in group.goids:
        return False
    if group.forever:
        return group.unanswerable or waited >= 0.1
    if not growth(evidence, func) or 2 * group.count < evidence.alive[func][-1]:
        return False
    if func in evidence.functions and evidence.functions[func].count == evidence.alive[func][-1]:
        return True  # none has ever returned
    return waited >= (
        0.02 if group.part == Part.CHANNEL and func not in handlers(evidence) else 0.6
    )


def leak(evidence: Evidence) -> Finding | None:
    known = _deadlocked(evidence)
    candidates = (group for group in evidence.parked if group not in known and evidence.elapsed_ns)
    groups = [group for group in candidates if _is_leak(evidence, group)]
    if not groups:
        return None
    groups.sort(key=lambda group: (not group.unanswerable, not group.forever, -group.count))
    funcs = dict.fromkeys(group.site.func for group in groups[:LISTED])
    fix = "Give each a way out: a close, a timeout or a buffer."
    return Finding(
        "leak",
        f"Leak: {count(sum(group.count for group in groups))} left waiting",
        lines(*_who_waits(evidence, groups), *(growth(evidence, func) for func in funcs)),
        *_remedy(evidence, groups, fix),
        groups[0].since_ns,
    )


def channel_backlog(evidence: Evidence) -> Finding | None:
    """Requests that spend most of their time on a channel that is full, or never answers."""
    if leak(evidence):
        return None
    for number, func in enumerate(handlers(evidence)):
        if not (split := evidence.functions.get(func)):
            continue
        piles, alive = growth(evidence, func), evidence.alive[func][-1]
        stuck = [
            group
            for group in evidence.parked
            if piles and (group.site.func, group.part) == (func, Part.CHANNEL)
            if 2 * group.count >= alive
        ]
        full = [
            f"{queue.site} blocked {count(queue.waits, 'time')} sending on chan `{queue.name}`: "
            f"{queue.wait_ns / split.total_ns:.0%} of the time of all its goroutines."
            for queue in evidence.full_channels
            if queue.site.func == func
            if queue.wait_ns >= max(split.total_ns / 2, NOTICEABLE * split.count)
        ]
        if stuck or full:
            served = (split.count - alive) * SECOND / evidence.elapsed_ns
            return Finding(
                "channel-backlog",
                "Queue build-up: requests wait on a channel",
                lines(*full, *_who_waits(evidence, stuck), piles),
                "Add workers on the other end, or shed load: a larger buffer only hides the queue.",
                {f"load.{number}.rate": max(round(0.7 * served), 1)},
                evidence.spans[func].slowest.wait_start_ns if func in evidence.spans else None,
            )
    return None


def lock_convoy(evidence: Evidence) -> Finding | None:
    lock = max(evidence.locks, key=lambda each: each.wait_ns, default=None)
    if not lock or lock.waits < LEAST_WAITS:
        return None
    hurt, worked = harm(evidence, [Part.LOCK]), evidence.total(Part.RUNNING, Part.SYSCALL)
    if not (hurt or lock.starvations >= LEAST_WAITS or lock.wait_ns >= max(LONG, worked / 2)):
        return None
    name = f"lock `{lock.name}`" if lock.name else "a lock"
    procs = evidence.gomaxprocs
    return Finding(
        "lock-convoy",
        f"Lock convoy: goroutines queue for {name}",
        lines(
            hurt and hurt.sentence("waiting for a lock"),
            f"Goroutines blocked on it {lock.waits:,} times, for {dur(lock.wait_ns)} in all, "
            f"mostly in {lock.site}. They worked for {dur(worked)}.",
            lock.longest and f"G{lock.longest.goid} blocked for {dur(lock.longest.ns)} at once.",
            lock.starvations
            and f"It entered starvation mode {count(lock.starvations, 'time')}, in which every "
            "unlock costs a switch of goroutines.",
        ),
        "Hold it for less time, never across a blocking call, or split it. If twice the Ps change "
        "little, the lock is the limit.",
        {"runtime.gomaxprocs": min(2 * procs, MAX_PS)},
        lock.longest.start_ns if lock.longest else None,
    )
