"""Channels and select.

A send or a receive that cannot go on parks its G in the channel's queue. The G that arrives later
completes both operations and wakes the first into its own runnext slot, so nobody can take a woken
G's value. A select tries its cases in random order, and then waits in all their queues.
"""

from gmp_tui.kernel.base.entities import Chan, G, M, WaitQueue
from gmp_tui.kernel.base.lists import push_front
from gmp_tui.kernel.base.log import end_run, log
from gmp_tui.kernel.base.rng import cheaprand, draw
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.gmp.park import gopark
from gmp_tui.kernel.gmp.timerheap import reserve_abandoned
from gmp_tui.kernel.gmp.wake import ready, ready_all
from gmp_tui.kernel.services.chan_locks import lock_chan, sellock
from gmp_tui.kernel.services.chan_values import (
    put_value,
    receive_from_sender,
    send_directly,
    take_value,
    take_zero,
)
from gmp_tui.kernel.services.sudogs import (
    bring_any_forward,
    dequeue_sudog,
    end_waits,
    enqueue_sudog,
)
from gmp_tui.kernel.services.timers import start_timer
from gmp_tui.model.branch_hints import GO_SOURCE, rarely, usually
from gmp_tui.model.codes import Ending, Wait
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.opcodes import Code, Fallback, Op


def chan_op(w: World, mp: M, gp: G, op: Code) -> None:
    """chansend or chanrecv, blocking."""
    pay_for_chan(w, op.channel)
    if not _try(w, mp, gp, op):
        wait_on_chan(w, mp, gp, op)


def pay_for_chan(w: World, number: int) -> None:
    lock_chan(w, number)
    w.owed += w.costs.channel


def wait_on_chan(w: World, mp: M, gp: G, op: Code) -> None:
    enqueue_sudog(w, gp, op)
    reason = Wait.CHAN_SEND if op.code == Op.SEND else Wait.CHAN_RECEIVE
    chan = w.chans[op.channel]
    gopark(w, mp, gp, reason, EventKind.BLOCK_CHAN, chan.label, chan.buffered)


def selectgo(w: World, mp: M, gp: G, op: Code, first_case: int) -> None:
    """Take a ready case at random, else the default, else wait on every channel."""
    cases = op.cases
    timeout = -1 if op.fallback == Fallback.WAIT else draw(w, gp, op)
    timed_out = timeout == 0 and op.fallback == Fallback.AFTER
    choices = cases + 1 if timed_out else cases
    sellock(w, first_case, op)
    w.owed += w.costs.select + w.costs.channel * cases
    for case in range(choices):
        other = cheaprand(w) % (case + 1) if case else 0
        w.select_order[case] = w.select_order[other]
        w.select_order[other] = case
    if timeout > 0 and w.release.async_timer_chans:  # time.After starts before the select does
        start_timer(w, mp, gp, w.now + timeout)
        reserve_abandoned(w)
    for turn in range(choices):
        case = w.select_order[turn]
        if case == cases:
            break
        if _try(w, mp, gp, w.code[first_case + case]):
            end_waits(w, gp)
            return
    gp.pc = op.target
    if op.fallback == Fallback.DEFAULT or timed_out:
        end_waits(w, gp)
        log(w, EventKind.SELECT_FALLS, gp, mp, int(timed_out))
        return
    for case in range(cases):
        enqueue_sudog(w, gp, w.code[first_case + case])
    if timeout > 0 and not w.release.async_timer_chans:
        start_timer(w, mp, gp, w.now + timeout)
    gopark(w, mp, gp, Wait.SELECT, EventKind.BLOCK_SELECT, cases, timeout)


def closechan(w: World, mp: M, gp: G, op: Code) -> None:
    """Wake every receiver, then every sender, in reverse. The senders will panic."""
    chan = w.chans[op.channel]
    if chan.closed:
        end_run(w, Ending.CLOSE_OF_CLOSED, mp)
        return
    pay_for_chan(w, op.channel)
    chan.closed = True
    woken, senders = w.batch, 0
    while chan.recvq.first or chan.sendq.first:
        sudog = w.sudogs[chan.recvq.first if chan.recvq.first else chan.sendq.first]
        waiter = w.gs[sudog.g]
        waiter.pc = sudog.closed_pc
        senders += sudog.sending
        if GO_SOURCE and chan.object and not sudog.sending:
            take_zero(w, waiter, chan, sudog.item)
        end_waits(w, waiter)
        push_front(woken, waiter)
    log(w, EventKind.CHAN_CLOSE, gp, mp, chan.label, woken.size, senders)
    ready_all(w, mp, woken)


def _try(w: World, mp: M, gp: G, op: Code) -> bool:
    """Do a send or a receive if that needs no waiting."""
    chan = w.chans[op.channel]
    if op.code == Op.SEND:
        if rarely(chan.closed):
            if _has_values(chan):  # a Go program can recover
                gp.pc = op.closed
                return True
            end_run(w, Ending.SEND_ON_CLOSED, mp)
        elif not try_send(w, mp, gp, chan, op.item):
            return False
    elif not try_receive(w, mp, gp, chan, op.item):
        if chan.closed:
            receive_zero(w, mp, gp, chan, op.item)
            gp.pc = op.closed
        return chan.closed
    gp.pc = op.target
    return True


def _has_values(chan: Chan) -> bool:
    return usually(chan.object != 0) if GO_SOURCE else False


def try_send(w: World, mp: M, gp: G, chan: Chan, item: int) -> bool:
    """On an open channel: to a receiver that waits, or into the buffer."""
    if chan.recvq.first:
        if _has_values(chan):
            send_directly(w, gp, chan, item)
        _complete_first(w, mp, chan, chan.recvq)
    elif chan.buffered < chan.capacity:
        if _has_values(chan):
            put_value(w, gp, chan, item, chan.buffered)
        chan.buffered += 1
        log(w, EventKind.CHAN_SEND, gp, mp, chan.label, chan.buffered)
    else:
        return False
    return True


def try_receive(w: World, mp: M, gp: G, chan: Chan, item: int) -> bool:
    """From a sender that waits, or from the buffer."""
    if chan.sendq.first:
        if _has_values(chan):
            receive_from_sender(w, gp, chan, item)
        _complete_first(w, mp, chan, chan.sendq)  # its value takes the place of the one received
    elif chan.buffered:
        if _has_values(chan):
            take_value(w, gp, chan, item)
        chan.buffered -= 1
        log(w, EventKind.CHAN_RECEIVE, gp, mp, chan.label, chan.buffered, 0)
    else:
        return False
    return True


def receive_zero(w: World, mp: M, gp: G, chan: Chan, item: int) -> None:
    """The channel is closed and empty."""
    if _has_values(chan):
        take_zero(w, gp, chan, item)
    log(w, EventKind.CHAN_RECEIVE, gp, mp, chan.label, 0, 1)


def _complete_first(w: World, mp: M, chan: Chan, queue: WaitQueue) -> None:
    if rarely(chan.any_order):
        bring_any_forward(w, queue)
    sudog = w.sudogs[queue.first]
    peer = w.gs[sudog.g]
    peer.pc = sudog.pc
    if peer.waiting == queue.first:  # end_waits would have to find this queue again
        dequeue_sudog(w, peer, queue.first, queue)
    end_waits(w, peer)
    ready(w, mp, peer)
