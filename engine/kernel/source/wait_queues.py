"""The queues of parked goroutines on which a Go program's WaitGroups and Conds are built.

A queue is two of the program's words, and each waiter is an object in its heap. So a copy of a
WaitGroup has its original's waiters, and a queue that nothing can reach is seen to be so.
"""

from gmp_tui.kernel.base.entities import G, M
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.gmp.park import gopark
from gmp_tui.kernel.gmp.wake import ready
from gmp_tui.kernel.source.allocator import new_object
from gmp_tui.kernel.source.locks import name_at
from gmp_tui.model.c_structs import prefetch
from gmp_tui.model.codes import GStatus, Wait
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.go_program import FIRST_ADDRESS
from gmp_tui.model.intrinsics import ParkedOn

FIRST, LAST = 0, 1  # of a queue: the addresses of waiters
PARKED_G, WOKEN, NEXT_WAITER, WAITER_WORDS = 0, 1, 2, 3


def join_queue(w: World, gp: G, queue: int) -> int:
    """Return the address of the new waiter. It is no garbage, since Go reuses these."""
    words, waiter = w.words, FIRST_ADDRESS + new_object(w, gp, WAITER_WORDS, 0, True)
    if words[queue + FIRST]:
        words[words[queue + LAST] - FIRST_ADDRESS + NEXT_WAITER] = waiter
    else:
        words[queue + FIRST] = waiter
    words[queue + LAST] = waiter
    return waiter


def is_woken(w: World, waiter: int) -> bool:
    return w.words[waiter - FIRST_ADDRESS + WOKEN] != 0


def park(w: World, mp: M, gp: G, waiter: int, parked_on: int, count: int, site: int) -> None:
    w.words[waiter - FIRST_ADDRESS + PARKED_G] = gp.id
    gp.local = waiter  # what others must reach to wake it
    reason = Wait.COND if parked_on == ParkedOn.COND else Wait.WAIT_GROUP
    if parked_on == ParkedOn.SEMAPHORE:
        reason = Wait.OTHER
    gopark(w, mp, gp, reason, EventKind.BLOCK_SYNC, name_at(w, site), count)


def wake_waiters(w: World, mp: M, queue: int, wakes_all: bool) -> None:
    """From the oldest to the newest, so the newest is left in runnext."""
    words = w.words
    while words[queue + FIRST]:
        waiter = words[queue + FIRST] - FIRST_ADDRESS
        words[queue + FIRST], words[waiter + WOKEN] = words[waiter + NEXT_WAITER], 1
        gp = w.gs[words[waiter + PARKED_G]]
        prefetch(w.words, w.stacks[words[waiter + PARKED_G]].frame)
        if _is_parked(gp):
            ready(w, mp, gp)
        if not wakes_all:
            return


def _is_parked(gp: G) -> bool:
    """It may have yet to park, and a copy of a queue may list a G that has been woken already."""
    reason = gp.wait_reason
    is_in_queue = reason == Wait.COND or reason == Wait.WAIT_GROUP or reason == Wait.OTHER
    return gp.id != 0 and gp.status == GStatus.WAITING and is_in_queue
