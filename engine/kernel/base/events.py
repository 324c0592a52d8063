"""Going from one event to the next. step/loop.py says what the runway is."""

from gmp_tui.kernel.base.state import World
from gmp_tui.model.branch_hints import rarely


def begin_event(w: World, when: int) -> None:
    w.now = when
    w.owed = w.lock_sleep = 0
    w.control.first_row = w.logged


def try_next_event(w: World) -> bool:
    """End an event that has logged something and begin the thread's next, if nothing is due."""
    control, when = w.control, w.now + w.owed
    if when >= control.runway or rarely(not w.owed or w.events + 1 >= control.next_look):
        return False
    w.events += 1
    w.step += 1
    w.agenda[0].when = when
    begin_event(w, when)
    return True
