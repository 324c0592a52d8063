"""Future events: a binary heap ordered by time, then slot. Each slot has at most one event.

An event stays on the agenda while it is handled; its handler moves or cancels it. The place after
the last event, and at least the first three, are VACANT, so that nobody need count children.
"""

from gmp_tui.kernel.base.state import NEVER, Alarm, World

INJECTION_SLOT = 0
END_SLOT = 1
QUOTA_SLOT = 2
ARRIVAL_SLOT = 3
FIRST_CORE_SLOT = 4  # then the cores, then the threads
VACANT = (1 << 63) - 1


def thread_slot(w: World, thread_id: int) -> int:
    return FIRST_CORE_SLOT + w.cores.used + thread_id


def alarm_time(w: World, slot: int) -> int:
    place = w.slots[slot].place
    return w.agenda[place].when if place else NEVER


def post(w: World, slot: int, when: int) -> None:
    place = w.slots[slot].place
    if not place:
        w.alarms += 1
        place = w.alarms
        w.agenda[place + 1].when = VACANT
    _settle(w, place, slot, when)


def postpone_first(w: World, slot: int, when: int) -> bool:
    """A quicker `post`, which succeeds only if the slot's event is first and stays so."""
    if when >= min(w.agenda[3].when, w.agenda[2].when) or w.agenda[1].slot != slot:
        return False
    w.agenda[1].when = when
    return True


def cancel(w: World, slot: int) -> None:
    place = w.slots[slot].place
    if not place:
        return
    w.slots[slot].place = 0
    last = w.agenda[w.alarms]
    when, last.when = last.when, VACANT
    w.alarms -= 1
    if place <= w.alarms:
        _settle(w, place, last.slot, when)


def _precedes(alarm: Alarm, when: int, slot: int) -> bool:
    """Without branches, which the processor could only guess at."""
    return (alarm.when < when) | ((alarm.when == when) & (alarm.slot < slot))


def _put(w: World, place: int, slot: int, when: int) -> None:
    alarm = w.agenda[place]
    alarm.when = when
    alarm.slot = slot
    w.slots[slot].place = place


def _settle(w: World, place: int, slot: int, when: int) -> None:
    """Move a hole up or down to where the event belongs. The root is place 1."""
    while place > 1:
        parent = w.agenda[place >> 1]
        if _precedes(parent, when, slot):
            break
        _put(w, place, parent.slot, parent.when)
        place >>= 1
    while 2 * place <= w.alarms:
        right, left = w.agenda[2 * place + 1], w.agenda[2 * place]
        if when < min(left.when, right.when):
            break
        below = 2 * place + _precedes(right, left.when, left.slot)
        child = w.agenda[below]
        if when == child.when and slot < child.slot:
            break
        _put(w, place, child.slot, child.when)
        place = below
    _put(w, place, slot, when)
