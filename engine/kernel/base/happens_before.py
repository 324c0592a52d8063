"""Go's memory model, as vector clocks. It takes no simulated time.

Each goroutine has a slot, whose epoch moves on whenever it releases something. A channel, a lock or
an atomic word keeps the clock of what was released there, and a goroutine that acquires it takes
the later of each epoch. The edges are those that Go's runtime declares to its race detector.

There are few slots, so in a crowd goroutines share them. Two that share a slot look like one, which
can hide a race but never invent one.
"""

from gmp_tui.kernel.base.entities import G
from gmp_tui.kernel.base.race_state import CLOCK_SLOTS, Clock
from gmp_tui.kernel.base.shadow import clear_shadow, clock_at, spend_checks
from gmp_tui.kernel.base.state import World
from gmp_tui.model.branch_hints import rarely
from gmp_tui.model.c_structs import copy_items, raise_to
from gmp_tui.model.codes import GStatus
from gmp_tui.model.intrinsics import Access

MAIN_SLOT = 0
GOID_MASK = (1 << 31) - 1


def observe(w: World, gp: G, access: int, index: int, count: int = 1) -> None:
    """`gp` makes an Access that is no read or write. Only a FRESH one has a `count`."""
    if rarely(w.go.observes):
        if access == Access.FRESH:
            _forget(w, index, count)
        elif access == Access.ACQUIRE or access == Access.ATOMIC_LOAD:
            _acquire(w, gp, index)
        elif access == Access.START:
            _start(w, gp, index)
        else:
            _release(w, gp, access, index)


def observe_meeting(w: World, sender: G, receiver: G) -> None:
    """On a channel without a buffer, each comes before the other has finished."""
    if rarely(w.go.observes):
        _meet(w, sender, receiver)


def _forget(w: World, index: int, count: int) -> None:
    clear_shadow(w, index, count)
    spend_checks(w, 1 + (count >> 6))


def _start(w: World, gp: G, index: int) -> None:
    _take_slot(w, gp)
    _acquire(w, gp, index)


def _acquire(w: World, gp: G, index: int) -> None:
    _join(w, w.clocks[slot_of(w, gp)], w.clocks[clock_at(w, index)])
    spend_checks(w, 1 + (w.detector.width >> 3))


def _release(w: World, gp: G, access: int, index: int) -> None:
    """An EXCHANGE and an ATOMIC_UPDATE also acquire."""
    detector, slot = w.detector, slot_of(w, gp)
    own, released = w.clocks[slot], w.clocks[clock_at(w, index)]
    if access == Access.RELEASE:
        _join(w, released, own)
    elif access == Access.EXCHANGE:
        _assign(w, detector.before, own)
        _join(w, own, released)
        _assign(w, released, detector.before)
    else:
        if access != Access.ATOMIC_STORE:  # a load that sees a store has seen no earlier one
            _join(w, own, released)
        _assign(w, released, own)
    own.epochs[slot] += 1
    spend_checks(w, 1 + (detector.width >> 3))


def _meet(w: World, sender: G, receiver: G) -> None:
    one, other = slot_of(w, sender), slot_of(w, receiver)
    _order_after(w, one, other)
    _order_after(w, other, one)
    spend_checks(w, 2 + (w.detector.width >> 2))


def _order_after(w: World, slot: int, earlier: int) -> None:
    _join(w, w.clocks[slot], w.clocks[earlier])
    w.clocks[earlier].epochs[earlier] += 1


def _join(w: World, clock: Clock, other: Clock) -> None:
    raise_to(clock.epochs, other.epochs, w.detector.width)


def _assign(w: World, clock: Clock, other: Clock) -> None:
    copy_items(clock.epochs, other.epochs, w.detector.width)


def slot_of(w: World, gp: G) -> int:
    """One whose start was not seen, such as a load's handler, comes after what main has done."""
    if gp.id == w.sched.main:
        return MAIN_SLOT
    if rarely(gp.id >= w.stacks.used or w.stacks[gp.id].slot_goid != gp.goid & GOID_MASK):
        _order_after(w, _take_slot(w, gp), MAIN_SLOT)
    return w.stacks[gp.id].slot


def _take_slot(w: World, gp: G) -> int:
    """The next one whose goroutine has gone, or else simply the next."""
    detector, slot = w.detector, w.detector.next_slot
    for _ in range(CLOCK_SLOTS):
        slot = slot + 1 if slot + 1 < CLOCK_SLOTS else 1
        owner = detector.owners[slot]
        if not owner.g or w.gs[owner.g].goid != owner.goid or w.gs[owner.g].status == GStatus.DEAD:
            break
    detector.next_slot = slot
    detector.owners[slot].g, detector.owners[slot].goid = gp.id, gp.goid
    detector.width = max(detector.width, slot + 1)
    w.clocks[slot].epochs[slot] += 1
    w.stacks.used = max(w.stacks.used, gp.id + 1)
    w.stacks[gp.id].slot, w.stacks[gp.id].slot_goid = slot, gp.goid & GOID_MASK
    return slot
