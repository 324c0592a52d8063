"""What can come between two of a Go program's instructions.

That is a preemption, the pacer's bill for what has been allocated, a stall that `[schedule]` asks
for, or the race detector. Each has a flag, and the inner loop looks at flags only while some are
wanted, so those that are off cost nothing.
"""

from gmp_tui.kernel.base.entities import G, M
from gmp_tui.kernel.base.go_state import Stack
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.gmp.park import gosched
from gmp_tui.kernel.services.stalls import stall_if_due
from gmp_tui.kernel.source.frames import interrupt_with, locate, own_code_at
from gmp_tui.kernel.source.races import check_access
from gmp_tui.model.branch_hints import rarely, usually
from gmp_tui.model.c_structs import Window, row_number
from gmp_tui.model.go_opcodes import GoOp, InstructionFlag
from gmp_tui.model.go_program import FIRST_ADDRESS, HEADER
from gmp_tui.model.intrinsics import Access
from gmp_tui.model.opcodes import Code
from gmp_tui.model.settings import KB

BILL_BYTES = 32 * KB  # Go's allocator also tells the pacer a span at a time


def stopping_flags(w: World, gp: G) -> int:
    flags = w.go.watched
    if rarely(gp.preempt):
        flags |= _preemptible(w)
    if rarely(is_bill_due(w)):
        flags |= InstructionFlag.OPEN
    return flags


def is_bill_due(w: World) -> bool:
    return w.go.unpaid_bytes >= BILL_BYTES


def _preemptible(w: World) -> int:
    return InstructionFlag.OPEN if w.limits.async_preempt else InstructionFlag.CALLS


def intervene(w: World, mp: M, gp: G, stack: Stack, op: Code) -> bool:
    """Return whether the goroutine has been turned away from `op`."""
    if gp.preempt and op.flags & _preemptible(w):
        locate(w, gp, stack, gp.pc)
        gosched(w, mp, gp, True)
        return True
    if is_bill_due(w) and op.flags & InstructionFlag.OPEN:
        unpaid, w.go.unpaid_bytes = w.go.unpaid_bytes, 0
        interrupt_with(w, mp, gp, stack, w.go.mallocgc, unpaid)
        return True
    if w.steering.is_on and _stalls(w, mp, gp, stack, op):
        return True
    if op.flags & InstructionFlag.SHARED and w.go.observes:
        observe_access(w, mp, gp, stack.frame, op)
    return False


def _stalls(w: World, mp: M, gp: G, stack: Stack, op: Code) -> bool:
    """A point is a load or a store of the program's own, or anything that may synchronise."""
    synchronises = op.flags & InstructionFlag.SYNCHRONISES != 0
    if synchronises or (
        op.line and op.flags & InstructionFlag.SHARED and op.flags & InstructionFlag.OPEN
    ):
        line = w.code[own_code_at(w, stack.frame, gp.pc)].line
        return stall_if_due(w, mp, gp, line, synchronises)
    return False


def observe_access(w: World, mp: M, gp: G, fp: int, op: Code) -> None:
    """Show the race detector what a SHARED instruction does, unless it is about to panic."""
    frame, code, count = Window(w.words, fp), op.code, 1
    if code == GoOp.LOAD or code == GoOp.STORE:
        address = frame[op.pointer] + op.offset
    elif code == GoOp.LOAD_GLOBAL or code == GoOp.STORE_GLOBAL:
        address = op.address
    elif code == GoOp.LOAD_ITEM or code == GoOp.STORE_ITEM:
        is_inside = 0 <= frame[op.index] < frame[op.sequence + 1]
        address = frame[op.sequence] + frame[op.index] if is_inside else 0
    elif code == GoOp.OBSERVE:
        address = frame[op.pointer]
    elif code == GoOp.CALL_DONE:
        address = frame[op.window + HEADER]
    else:
        address, count = frame[op.pointer] + op.offset, op.words
    if address < FIRST_ADDRESS:
        return
    access = op.access if code == GoOp.OBSERVE else Access.READ
    is_scalar_store = code == GoOp.STORE or code == GoOp.STORE_ITEM or code == GoOp.STORE_GLOBAL
    if is_scalar_store or code == GoOp.STORE_MANY:
        access = Access.WRITE
    elif code == GoOp.CALL_DONE:
        access = Access.RELEASE
    pc = row_number(w.code, op)
    site = pc if usually(op.line) else own_code_at(w, fp, pc)
    check_access(w, mp, gp, site, access, address - FIRST_ADDRESS, count)
