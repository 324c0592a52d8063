"""The queues in which Gs wait on channels. A G in a select is in several at once."""

from gmp_tui.kernel.base.entities import G, WaitQueue
from gmp_tui.kernel.base.state import Code, World, extend
from gmp_tui.kernel.gmp.timerheap import remove_timer
from gmp_tui.model.opcodes import Op


def queue_of(w: World, op: Code) -> WaitQueue:
    chan = w.chans[op.subject]
    return chan.sendq if op.code == Op.SEND else chan.recvq


def enqueue_sudog(w: World, gp: G, pc: int) -> None:
    """Queue a G for the send or receive at `pc`."""
    sudog_id = w.free_sudog
    if sudog_id:
        w.free_sudog = w.sudogs[sudog_id].waitlink
    else:
        sudog_id = extend(w, w.sudogs)
    queue = queue_of(w, w.code[pc])
    sudog = w.sudogs[sudog_id]
    sudog.g = gp.id
    sudog.pc = pc
    sudog.next = 0
    sudog.previous = queue.last
    sudog.waitlink = gp.waiting
    gp.waiting = sudog_id
    if queue.last:
        w.sudogs[queue.last].next = sudog_id
    else:
        queue.first = sudog_id
    queue.last = sudog_id


def end_waits(w: World, gp: G) -> None:
    """Take a G out of every channel's queue, and stop its timer."""
    while gp.waiting:
        sudog_id = gp.waiting
        sudog = w.sudogs[sudog_id]
        queue = queue_of(w, w.code[sudog.pc])
        if sudog.previous:
            w.sudogs[sudog.previous].next = sudog.next
        else:
            queue.first = sudog.next
        if sudog.next:
            w.sudogs[sudog.next].previous = sudog.previous
        else:
            queue.last = sudog.previous
        gp.waiting = sudog.waitlink
        sudog.waitlink = w.free_sudog
        w.free_sudog = sudog_id
    if gp.timer_p:
        remove_timer(w, gp)
