"""Channels as values: each is an object in the heap, with a row like a statement's channel.

services/chan.py runs each operation, so the two front ends block and wake alike. One that waits,
and each case of a select, is first resolved into the instruction that a statement would have had,
in a scratch row of the code.
"""

from gmp_tui.kernel.base.entities import Chan, G, M
from gmp_tui.kernel.base.go_state import Stack
from gmp_tui.kernel.base.happens_before import observe
from gmp_tui.kernel.base.state import World, extend
from gmp_tui.kernel.gmp.park import gopark
from gmp_tui.kernel.services.chan import (
    closechan,
    pay_for_chan,
    receive_zero,
    selectgo,
    try_receive,
    try_send,
    wait_on_chan,
)
from gmp_tui.kernel.services.chan_values import CHAN_BUFFER, CHAN_ROW
from gmp_tui.kernel.services.timer_objects import fire_if_due
from gmp_tui.kernel.services.timers import start_timer_object
from gmp_tui.kernel.source.allocator import count_new_row, new_object
from gmp_tui.kernel.source.frames import raise_fault
from gmp_tui.kernel.source.races import observe_words
from gmp_tui.model.branch_hints import rarely, usually
from gmp_tui.model.codes import GStatus, Wait
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.go_opcodes import NO_DEFAULT, Fault, GoOp
from gmp_tui.model.go_program import FIRST_ADDRESS
from gmp_tui.model.intrinsics import Access
from gmp_tui.model.opcodes import Code, Fallback, Op

HCHAN_BYTES = 112
MAX_BUFFER_WORDS = 1 << 45  # Go panics past this, and runs out of memory well before it


def row_of(w: World, address: int) -> int:
    return w.words[address - FIRST_ADDRESS + CHAN_ROW]


def make_chan(w: World, mp: M, gp: G, stack: Stack, op: Code) -> None:
    capacity = w.words[stack.frame + op.capacity]
    if capacity < 0 or (op.words and capacity > MAX_BUFFER_WORDS // op.words):
        raise_fault(w, mp, gp, stack, Fault.CHAN_SIZE)
        return
    count_new_row(w)
    buffer = capacity * op.words
    index = new_object(w, gp, CHAN_BUFFER + max(buffer, 1), HCHAN_BYTES + 8 * buffer, True)
    if not index:
        return
    row = w.go.free_chan - 1 if w.go.free_chan else extend(w, w.chans)
    chan = w.chans[row]
    w.go.free_chan = chan.head
    chan.object, chan.words, chan.capacity, chan.label = index, op.words, capacity, op.name
    chan.buffered = chan.head = chan.timer = 0
    chan.closed = False
    w.words[index + CHAN_ROW] = row
    w.words[stack.frame + op.to] = FIRST_ADDRESS + index


def _approach(w: World, mp: M, gp: G, stack: Stack, chan: Chan, sends: bool) -> None:
    if sends:  # as in Go, a send races with a close that is not ordered with it
        observe_words(w, mp, gp, stack, Access.READ, chan.object + CHAN_ROW, 1)
    if rarely(chan.timer):
        fire_if_due(w, chan)


def _resolve(stack: Stack, op: Code, pc: int, row: int, case: Code) -> None:
    """A sender that finds its channel closed runs its own instruction again, and panics there."""
    sends = op.code == GoOp.SEND
    case.code = Op.SEND if sends else Op.RECV
    case.channel, case.item = row, stack.frame + op.value
    case.target, case.closed = op.target, pc if sends else op.target


def send(w: World, mp: M, gp: G, stack: Stack, op: Code, address: int) -> bool:
    """Return whether that is done, and the goroutine goes on at the target."""
    if rarely(address < FIRST_ADDRESS):
        gopark(w, mp, gp, Wait.NIL_SEND, EventKind.BLOCK_NIL)
        return False
    row = row_of(w, address)
    chan = w.chans[row]
    _approach(w, mp, gp, stack, chan, True)
    if rarely(chan.closed):
        raise_fault(w, mp, gp, stack, Fault.SEND_ON_CLOSED)
        return False
    pay_for_chan(w, row)
    if not try_send(w, mp, gp, chan, stack.frame + op.value):
        _wait(w, mp, gp, stack, op, row)
        return False
    gp.pc = op.target
    return True


def receive(w: World, mp: M, gp: G, stack: Stack, op: Code, address: int) -> bool:
    if rarely(address < FIRST_ADDRESS):
        gopark(w, mp, gp, Wait.NIL_RECEIVE, EventKind.BLOCK_NIL)
        return False
    row = row_of(w, address)
    chan = w.chans[row]
    _approach(w, mp, gp, stack, chan, False)
    pay_for_chan(w, row)
    if not try_receive(w, mp, gp, chan, stack.frame + op.to):
        if usually(not chan.closed):
            _wait(w, mp, gp, stack, op, row)
            return False
        receive_zero(w, mp, gp, chan, stack.frame + op.to)
    gp.pc = op.target
    return True


def _wait(w: World, mp: M, gp: G, stack: Stack, op: Code, row: int) -> None:
    case = w.code[w.go.cases]
    _resolve(stack, op, gp.pc - 1, row, case)
    wait_on_chan(w, mp, gp, case)
    if rarely(w.chans[row].timer):
        start_timer_object(w, mp, w.abandoned[w.chans[row].timer])


def select(w: World, mp: M, gp: G, stack: Stack, op: Code) -> None:
    """Cases on nil channels are left out."""
    head, first = w.code[w.go.cases], w.go.cases + 1
    cases = timers = 0
    for pc in range(gp.pc, gp.pc + op.cases):
        case = w.code[pc]
        address = w.words[stack.frame + case.chan]
        if address >= FIRST_ADDRESS:
            row = row_of(w, address)
            _resolve(stack, case, pc, row, w.code[first + cases])
            _approach(w, mp, gp, stack, w.chans[row], case.code == GoOp.SEND)
            timers += w.chans[row].timer
            cases += 1
    head.cases, head.first = cases, 0
    head.fallback = Fallback.WAIT if op.target == NO_DEFAULT else Fallback.DEFAULT
    head.target = gp.pc if op.target == NO_DEFAULT else op.target
    selectgo(w, mp, gp, head, first)
    if timers and gp.status == GStatus.WAITING:
        for pc in range(first, first + cases):
            start_timer_object(w, mp, w.abandoned[w.chans[w.code[pc].channel].timer])


def close(w: World, mp: M, gp: G, stack: Stack, op: Code) -> None:
    address = w.words[stack.frame + op.chan]
    if address < FIRST_ADDRESS:
        raise_fault(w, mp, gp, stack, Fault.CLOSE_OF_NIL)
    elif w.chans[row_of(w, address)].closed:
        raise_fault(w, mp, gp, stack, Fault.CLOSE_OF_CLOSED)
    else:
        observe_words(w, mp, gp, stack, Access.WRITE, address - FIRST_ADDRESS + CHAN_ROW, 1)
        observe(w, gp, Access.RELEASE, address - FIRST_ADDRESS + CHAN_ROW)
        w.code[w.go.cases].channel = row_of(w, address)
        closechan(w, mp, gp, w.code[w.go.cases])


def measure_chan(w: World, address: int, wants_length: bool) -> int:
    """Since Go 1.23, a timer's channel looks as if it had no buffer."""
    if address < FIRST_ADDRESS:
        return 0
    chan = w.chans[row_of(w, address)]
    if chan.timer:
        if not w.release.async_timer_chans:
            return 0
        fire_if_due(w, chan)
    return chan.buffered if wants_length else chan.capacity
