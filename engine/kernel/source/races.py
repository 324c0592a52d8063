"""Finds data races: two accesses to a word, one of them a write, that happens-before leaves apart.

As in ThreadSanitizer, each word remembers a few of its accesses, each with its goroutine's epoch.
An access is ordered before this one if this goroutine's clock has reached that epoch. So a race is
found even when its two accesses were far apart in this run, and did no harm.
"""

from gmp_tui.kernel.base.entities import G, M
from gmp_tui.kernel.base.go_state import Stack
from gmp_tui.kernel.base.happens_before import GOID_MASK, observe, slot_of
from gmp_tui.kernel.base.log import log
from gmp_tui.kernel.base.race_state import MAX_RACES, TOUCHES, Clock, ShadowWord, Touch
from gmp_tui.kernel.base.shadow import shadow_of, spend_checks
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.source.frames import own_code_at
from gmp_tui.model.branch_hints import rarely, usually
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.intrinsics import Access


def observe_words(
    w: World, mp: M, gp: G, stack: Stack, access: int, index: int, count: int
) -> None:
    """The instruction before gp.pc makes an Access to that many words."""
    if rarely(w.go.observes):
        _check_words(w, mp, gp, stack, access, index, count)


def _check_words(w: World, mp: M, gp: G, stack: Stack, access: int, index: int, count: int) -> None:
    check_access(w, mp, gp, own_code_at(w, stack.frame, gp.pc - 1), access, index, count)


def check_access(w: World, mp: M, gp: G, site: int, access: int, index: int, count: int) -> None:
    """An atomic one acquires first, and releases last."""
    if access == Access.ACQUIRE or access == Access.RELEASE:
        observe(w, gp, access, index)
        return
    if index < 0 or w.go.globals_end <= index < w.go.heap.start:  # nil, or a constant
        return
    if access == Access.ATOMIC_LOAD or access == Access.ATOMIC_UPDATE:
        observe(w, gp, Access.ACQUIRE, index)
    detector, slot = w.detector, slot_of(w, gp)
    new, clock = detector.access, w.clocks[slot]
    new.site, new.goid, new.slot = site, gp.goid & GOID_MASK, slot
    new.epoch = detector.owners[slot].touched = clock.epochs[slot]
    new.writes = access != Access.READ and access != Access.ATOMIC_LOAD
    new.is_atomic = access != Access.READ and access != Access.WRITE
    for offset in range(min(count, detector.checks_left)):
        _check_word(w, mp, gp, shadow_of(w, index + offset), clock)
    if access == Access.ATOMIC_STORE or access == Access.ATOMIC_UPDATE:
        observe(w, gp, access, index)
    spend_checks(w, count)
    if rarely(w.sched.goroutines == 1) and w.go.observes and _is_alone(w, clock):
        detector.is_dormant = True
        w.go.observes = False


def _is_alone(w: World, clock: Clock) -> bool:
    """Whether every access so far is ordered before the only goroutine that there is."""
    for slot in range(w.detector.width):
        if w.detector.owners[slot].touched > clock.epochs[slot]:
            return False
    return not w.go.func_timers


def _check_word(w: World, mp: M, gp: G, word: ShadowWord, clock: Clock) -> None:
    """The new access takes the place of those that it covers: any race with them is one with it."""
    new, free = w.detector.access, -1
    for place in range(TOUCHES):
        old = word.touches[place]
        if not old.epoch:
            free = place
        elif old.epoch > clock.epochs[old.slot]:
            if (old.writes or new.writes) and not (old.is_atomic and new.is_atomic):
                _report(w, mp, gp, old, new)
        elif (new.writes or not old.writes) and (old.is_atomic or not new.is_atomic):
            old.epoch, free = 0, place
    _copy(word.touches[free if usually(free >= 0) else _victim(w, word)], new)


def _victim(w: World, word: ShadowWord) -> int:
    """Reads give way first, in turn."""
    place = w.detector.checks_left % TOUCHES
    for _ in range(TOUCHES):
        if word.touches[place].writes:
            place = (place + 1) % TOUCHES
    return place


def _report(w: World, mp: M, gp: G, earlier: Touch, later: Touch) -> None:
    """Once for each pair of lines."""
    detector = w.detector
    for number in range(detector.found):
        known = detector.races[number]
        if _lines_of(w, known.earlier, known.later) == _lines_of(w, earlier, later):
            return
    if detector.found == MAX_RACES:
        return
    race = detector.races[detector.found]
    detector.found += 1
    race.step, race.time = w.step + 1, w.now
    _copy(race.earlier, earlier)
    _copy(race.later, later)
    if later.site:
        gp.line = w.control.acting_line = w.code[later.site].line
    if later.writes:
        log(w, EventKind.RACE, gp, mp, later.site, earlier.site, earlier.goid)
    else:
        log(w, EventKind.RACE, gp, mp, earlier.site, later.site, earlier.goid)


def _lines_of(w: World, one: Touch, other: Touch) -> int:
    first, second = w.code[one.site].line, w.code[other.site].line
    return (min(first, second) << 31) + max(first, second)


def _copy(to: Touch, source: Touch) -> None:
    to.epoch, to.site, to.goid, to.slot = source.epoch, source.site, source.goid, source.slot
    to.writes, to.is_atomic = source.writes, source.is_atomic
