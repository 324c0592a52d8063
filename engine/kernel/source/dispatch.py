"""The inner loop: instructions on a goroutine's words, and its channel operations and locks.

It is one long function, so that it compiles to a jump table with its state in registers. It stops
at any other instruction, and at one that would panic, without running it. From the end of one
instruction to the start of the next there is no branch but that jump: see native/jump_tables.py.

A send, a receive or a lock ends the event. If the goroutine's next burst can follow at once, the
loop goes straight on with that.
"""

from enum import IntEnum, auto

from gmp_tui.kernel.base.entities import G, M
from gmp_tui.kernel.base.go_state import LINE_WORDS, Stack
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.base.word_ranges import clear_words, copy_words
from gmp_tui.kernel.gmp.contention import may_need_fetch, use_word
from gmp_tui.kernel.source.allocator import has_free_block, new_object
from gmp_tui.kernel.source.channels import receive, send
from gmp_tui.kernel.source.defers import OWNER, WINDOW, defer
from gmp_tui.kernel.source.frames import take
from gmp_tui.kernel.source.interleaving import is_bill_due, observe_access, stopping_flags
from gmp_tui.kernel.source.locks import name_at, row_if_immediate, use_lock_row
from gmp_tui.kernel.source.metering import BURST, MALLOC_WORK, time_spent, try_next_burst
from gmp_tui.kernel.source.sequences import try_slice
from gmp_tui.model.branch_hints import choose, rarely, usually
from gmp_tui.model.c_structs import Window, row_after, row_number
from gmp_tui.model.codes import Shared, Task
from gmp_tui.model.go_opcodes import GoOp, InstructionFlag
from gmp_tui.model.go_program import CALLER, CLOSURE, FIRST_ADDRESS, HEADER, RETURN_PC
from gmp_tui.model.machine_words import (
    GREATEST,
    LEAST,
    as_float,
    as_word,
    float32_bits,
    float32_from_bits,
    float_quotient,
    quotient,
    unsigned_quotient,
)
from gmp_tui.model.opcodes import Code

TWO_TO_63 = float(1 << 63)
BULK_SHIFT = 2  # copying or clearing four words takes as long as one instruction
COUNTING_WORK = 6  # instructions, for a WaitGroup's atomic addition; assumed


class Exit(IntEnum):
    """Why the loop has stopped."""

    OTHER_INSTRUCTION = 0
    FLAGGED = auto()  # the next has a flag that is looked out for, or the burst is used up
    EVENT_OVER = auto()


def run_instructions(
    w: World, mp: M, gp: G, stack: Stack, op: Code, left: int, passes: bool
) -> tuple[int, Code, int]:
    """Run from `op` on. Return an Exit, the next instruction, and what is left of its burst.

    With `passes`, the flags of `op` have been seen to.
    """
    words, fp = w.words, stack.frame
    frame = Window(words, fp)
    stops = stopping_flags(w, gp)
    alarm = BURST if rarely(stops or w.go.observes) else 0
    code = op.code if rarely(passes) else _opcode(op, left, alarm)
    while True:
        if code == GoOp.MOVE:
            frame[op.to] = frame[op.x]
        elif code == GoOp.LOOK:
            if rarely(op.flags & (stops if usually(left > 0) else stops | InstructionFlag.OPEN)):
                stack.frame = fp
                return Exit.FLAGGED, op, left
            if op.flags & InstructionFlag.SHARED and w.go.observes:
                observe_access(w, mp, gp, fp, op)
            code = op.code
            continue
        elif code == GoOp.CONST:
            frame[op.to] = op.constant
        elif code == GoOp.ADD_CONST:
            frame[op.to] = frame[op.x] + op.constant
        elif code == GoOp.ADD:
            frame[op.to] = frame[op.x] + frame[op.y]
        elif code == GoOp.COUNT:
            frame[op.to] = frame[op.x] + op.constant
            counter, op = frame[op.to], row_after(op)
            if usually(counter < frame[op.y]):
                op = _jump(w, op.target)
        elif code == GoOp.COUNT_TO_CONST:
            frame[op.to] = frame[op.x] + op.constant
            counter, op = frame[op.to], row_after(op)
            if usually(counter < op.constant):
                op = _jump(w, op.target)
        elif code == GoOp.GOTO:
            op = _jump(w, op.target)
        elif code == GoOp.IF_EQUAL_CONST:
            if frame[op.x] == op.constant:
                op = _jump(w, op.target)
        elif code == GoOp.IF_UNEQUAL_CONST:
            if frame[op.x] != op.constant:
                op = _jump(w, op.target)
        elif code == GoOp.IF_LESS_CONST:
            if frame[op.x] < op.constant:
                op = _jump(w, op.target)
        elif code == GoOp.IF_GREATER_CONST:
            if frame[op.x] > op.constant:
                op = _jump(w, op.target)
        elif code == GoOp.IF_LESS:
            if frame[op.x] < frame[op.y]:
                op = _jump(w, op.target)
        elif code == GoOp.IF_AT_MOST:
            if frame[op.x] <= frame[op.y]:
                op = _jump(w, op.target)
        elif code == GoOp.IF_EQUAL:
            if frame[op.x] == frame[op.y]:
                op = _jump(w, op.target)
        elif code == GoOp.IF_UNEQUAL:
            if frame[op.x] != frame[op.y]:
                op = _jump(w, op.target)
        elif code == GoOp.LOAD:
            if rarely(frame[op.pointer] < FIRST_ADDRESS):
                break
            frame[op.to] = words[frame[op.pointer] - FIRST_ADDRESS + op.offset]
        elif code == GoOp.STORE:
            if rarely(frame[op.pointer] < FIRST_ADDRESS):
                break
            words[frame[op.pointer] - FIRST_ADDRESS + op.offset] = frame[op.value]
        elif code == GoOp.CALL:
            if rarely(fp + op.window + op.frame > stack.limit):
                break
            frame = Window(words, fp + op.window)
            frame[RETURN_PC], frame[CALLER] = row_number(w.code, op) + 1, fp
            fp, op = fp + op.window, w.code[op.target]
        elif code == GoOp.RETURN:
            if rarely(frame[RETURN_PC] <= 0):
                break
            op, fp = _jump(w, frame[RETURN_PC]), frame[CALLER]
            frame = Window(words, fp)
        elif code == GoOp.MOVE_MANY:
            copy_words(w, fp + op.to, fp + op.x, op.words)
            left -= op.words >> BULK_SHIFT
        elif code == GoOp.LOAD_ITEM:
            if rarely(not 0 <= frame[op.index] < frame[op.sequence + 1]):
                break
            frame[op.to] = words[frame[op.sequence] - FIRST_ADDRESS + frame[op.index]]
        elif code == GoOp.STORE_ITEM:
            if rarely(not 0 <= frame[op.index] < frame[op.sequence + 1]):
                break
            words[frame[op.sequence] - FIRST_ADDRESS + frame[op.index]] = frame[op.value]
        elif code == GoOp.ITEM:
            if rarely(not 0 <= frame[op.index] < frame[op.sequence + 1]):
                break
            frame[op.to] = frame[op.sequence] + frame[op.index] * op.words
        elif code == GoOp.FIELD:
            if rarely(frame[op.pointer] < FIRST_ADDRESS):
                break
            frame[op.to] = frame[op.pointer] + op.offset
        elif code == GoOp.LOAD_MANY:
            if rarely(frame[op.pointer] < FIRST_ADDRESS):
                break
            copy_words(w, fp + op.to, frame[op.pointer] - FIRST_ADDRESS + op.offset, op.words)
            left -= op.words >> BULK_SHIFT
        elif code == GoOp.STORE_MANY:
            if rarely(frame[op.pointer] < FIRST_ADDRESS):
                break
            copy_words(w, frame[op.pointer] - FIRST_ADDRESS + op.offset, fp + op.value, op.words)
            left -= op.words >> BULK_SHIFT
        elif code == GoOp.LOAD_GLOBAL:
            frame[op.to] = words[op.address - FIRST_ADDRESS]
        elif code == GoOp.STORE_GLOBAL:
            words[op.address - FIRST_ADDRESS] = frame[op.value]
        elif code == GoOp.ZERO:
            clear_words(w, fp + op.to, op.words)
            left -= op.words >> BULK_SHIFT
        elif code == GoOp.ADDRESS:
            frame[op.to] = FIRST_ADDRESS + fp + op.x
        elif code == GoOp.CONST_PAIR:
            frame[op.to], frame[op.to + 1] = op.address, op.constant
        elif code == GoOp.SLICE:
            if rarely(not try_slice(frame, op)):
                break
        elif code == GoOp.SUB:
            frame[op.to] = frame[op.x] - frame[op.y]
        elif code == GoOp.MUL:
            frame[op.to] = frame[op.x] * frame[op.y]
        elif code == GoOp.MUL_CONST:
            frame[op.to] = frame[op.x] * op.constant
        elif code == GoOp.DIV_CONST:
            frame[op.to] = quotient(frame[op.x], op.constant)
        elif code == GoOp.REM_CONST:
            frame[op.to] = _remainder(frame[op.x], op.constant)
        elif code == GoOp.DIV:
            if rarely(-1 <= frame[op.y] <= 0):
                break
            frame[op.to] = quotient(frame[op.x], frame[op.y])
            left -= 8
        elif code == GoOp.REM:
            if rarely(-1 <= frame[op.y] <= 0):
                break
            frame[op.to] = _remainder(frame[op.x], frame[op.y])
            left -= 8
        elif code == GoOp.DIV_UNSIGNED:
            if rarely(frame[op.y] == 0):
                break
            frame[op.to] = unsigned_quotient(frame[op.x], frame[op.y])
        elif code == GoOp.REM_UNSIGNED:
            if rarely(frame[op.y] == 0):
                break
            frame[op.to] = _unsigned_remainder(frame[op.x], frame[op.y])
        elif code == GoOp.AND:
            frame[op.to] = frame[op.x] & frame[op.y]
        elif code == GoOp.OR:
            frame[op.to] = frame[op.x] | frame[op.y]
        elif code == GoOp.XOR:
            frame[op.to] = frame[op.x] ^ frame[op.y]
        elif code == GoOp.AND_CONST:
            frame[op.to] = frame[op.x] & op.constant
        elif code == GoOp.XOR_CONST:
            frame[op.to] = frame[op.x] ^ op.constant
        elif code == GoOp.SHL:
            frame[op.to] = _shift_left(frame[op.x], frame[op.y])
        elif code == GoOp.SHR:
            frame[op.to] = _shift_right(frame[op.x], frame[op.y])
        elif code == GoOp.SHR_UNSIGNED:
            frame[op.to] = _shift_in_zeros(frame[op.x], frame[op.y])
        elif code == GoOp.SHL_CONST:
            frame[op.to] = frame[op.x] << op.constant
        elif code == GoOp.SHR_CONST:
            frame[op.to] = frame[op.x] >> op.constant
        elif code == GoOp.SHR_UNSIGNED_CONST:
            frame[op.to] = _shift_in_zeros(frame[op.x], op.constant)
        elif code == GoOp.SIGN_EXTEND:
            frame[op.to] = _sign_extended(frame[op.x], 1 << (op.bits - 1))
        elif code == GoOp.IF_LESS_UNSIGNED:
            if frame[op.x] ^ LEAST < frame[op.y] ^ LEAST:
                op = _jump(w, op.target)
        elif code == GoOp.IF_AT_MOST_UNSIGNED:
            if frame[op.x] ^ LEAST <= frame[op.y] ^ LEAST:
                op = _jump(w, op.target)
        elif code == GoOp.CALL_VALUE:
            if rarely(frame[op.window + CLOSURE] < FIRST_ADDRESS):
                break
            entry = words[frame[op.window + CLOSURE] - FIRST_ADDRESS]
            if rarely(fp + op.window + w.code[entry].frame > stack.limit):
                break
            frame = Window(words, fp + op.window)
            frame[RETURN_PC], frame[CALLER] = row_number(w.code, op) + 1, fp
            fp, op = fp + op.window, w.code[entry]
        elif code == GoOp.CALL_ADD:
            delta = frame[op.window + HEADER + 1]
            if not (delta > 0 and _try_counting(w, frame[op.window + HEADER], delta)):
                code = GoOp.CALL
                continue
            left -= COUNTING_WORK
        elif code == GoOp.CALL_DONE:
            if not _try_counting(w, frame[op.window + HEADER], -1):
                code = GoOp.CALL
                continue
            left -= COUNTING_WORK
        elif code == GoOp.USE_GROUP:
            if may_need_fetch(w, Shared.WAITGROUP, frame[op.pointer] // LINE_WORDS):
                _surface(w, gp, stack, fp, op, left)
                use_word(w, Shared.WAITGROUP, frame[op.pointer] // LINE_WORDS)
                w.owed -= time_spent(left)
        elif code == GoOp.NEW:
            if rarely(not has_free_block(w, op.words)):
                break
            frame[op.to] = FIRST_ADDRESS + new_object(w, gp, op.words, op.bytes, op.pointers != 0)
            left -= MALLOC_WORK if op.bytes else 0
            if rarely(is_bill_due(w)):
                stops, alarm = stopping_flags(w, gp), BURST
        elif code == GoOp.DEFER:
            if rarely(not has_free_block(w, WINDOW + op.copied)):
                break
            stack.frame = fp
            defer(w, gp, stack, op)
        elif code == GoOp.CALL_DEFERRED:
            if stack.deferred and words[stack.deferred + OWNER] == fp:
                break
            op = _jump(w, op.target)
        elif code == GoOp.SEND:
            _surface(w, gp, stack, fp, op, left)
            if not (send(w, mp, gp, stack, op, frame[op.chan]) and try_next_burst(w, left)):
                return Exit.EVENT_OVER, op, left
            op, left = _jump(w, gp.pc), BURST + 1
        elif code == GoOp.RECV:
            _surface(w, gp, stack, fp, op, left)
            if not (receive(w, mp, gp, stack, op, frame[op.chan]) and try_next_burst(w, left)):
                return Exit.EVENT_OVER, op, left
            op, left = _jump(w, gp.pc), BURST + 1
        elif code == GoOp.CALL_LOCK:
            row = row_if_immediate(w, op.which, frame[op.window + HEADER] - FIRST_ADDRESS)
            if rarely(row < 0):
                break
            site = _surface(w, gp, stack, fp, op, left)
            name = op.name if usually(op.line) else name_at(w, site)
            use_lock_row(w, mp, gp, stack, op.which, row, name)
            if rarely(mp.task != Task.RUN) or not try_next_burst(w, left):
                return Exit.EVENT_OVER, op, left
            left = BURST + 1
        elif code == GoOp.METHOD:
            if rarely(frame[op.interface] < FIRST_ADDRESS):
                break
            methods = words[frame[op.interface] - FIRST_ADDRESS]
            frame[op.to] = words[methods - FIRST_ADDRESS + op.selector]
        elif code == GoOp.FADD:
            frame[op.to] = as_word(as_float(frame[op.x]) + as_float(frame[op.y]))
        elif code == GoOp.FSUB:
            frame[op.to] = as_word(as_float(frame[op.x]) - as_float(frame[op.y]))
        elif code == GoOp.FMUL:
            frame[op.to] = as_word(as_float(frame[op.x]) * as_float(frame[op.y]))
        elif code == GoOp.FDIV:
            frame[op.to] = as_word(float_quotient(as_float(frame[op.x]), as_float(frame[op.y])))
        elif code == GoOp.FEQUAL:
            frame[op.to] = int(as_float(frame[op.x]) == as_float(frame[op.y]))
        elif code == GoOp.FLESS:
            frame[op.to] = int(as_float(frame[op.x]) < as_float(frame[op.y]))
        elif code == GoOp.FAT_MOST:
            frame[op.to] = int(as_float(frame[op.x]) <= as_float(frame[op.y]))
        elif code == GoOp.ROUND_FLOAT32:
            frame[op.to] = as_word(float32_from_bits(float32_bits(as_float(frame[op.x]))))
        elif code == GoOp.INT_TO_FLOAT:
            frame[op.to] = as_word(float(frame[op.x]))
        elif code == GoOp.UNSIGNED_TO_FLOAT:
            frame[op.to] = as_word(_unsigned_to_float(frame[op.x]))
        elif code == GoOp.FLOAT_TO_INT:
            frame[op.to] = _float_to_int(as_float(frame[op.x]))
        elif code == GoOp.FLOAT_TO_UNSIGNED:
            frame[op.to] = _float_to_unsigned(as_float(frame[op.x]))
        elif code == GoOp.CHECK_SHIFT:
            if rarely(frame[op.x] < 0):
                break
        elif code != GoOp.OBSERVE:
            break
        op = row_after(op)
        left -= 1
        code = _opcode(op, left, alarm)
    stack.frame = fp
    return Exit.OTHER_INSTRUCTION, op, left


def _opcode(op: Code, left: int, alarm: int) -> int:
    """With no more than `alarm` left, each instruction's flags are looked at before it runs."""
    return choose(left > alarm, op.code, GoOp.LOOK)


def _surface(w: World, gp: G, stack: Stack, fp: int, op: Code, left: int) -> int:
    """Bring the kernel's state up to date for `op`. Return the program's own instruction."""
    stack.frame = fp
    w.owed += time_spent(left)
    return take(w, gp, stack, op)


def _jump(w: World, target: int) -> Code:
    """The row before it, since the loop then steps to the next."""
    return w.code[target - 1]


def _try_counting(w: World, group: int, delta: int) -> bool:
    """A WaitGroup's counter is its first word. Its methods see to a zero, and to its line."""
    before = w.words[group - FIRST_ADDRESS] if usually(group >= FIRST_ADDRESS) else 0
    if before <= 0 or before + delta <= 0:
        return False
    if may_need_fetch(w, Shared.WAITGROUP, group // LINE_WORDS):
        return False
    w.words[group - FIRST_ADDRESS] = before + delta
    return True


def _remainder(x: int, y: int) -> int:
    return x - quotient(x, y) * y


def _unsigned_remainder(x: int, y: int) -> int:
    return x - unsigned_quotient(x, y) * y


def _shift_left(x: int, count: int) -> int:
    return x << count if 0 <= count < 64 else 0


def _shift_right(x: int, count: int) -> int:
    return x >> (count if 0 <= count < 64 else 63)


def _shift_in_zeros(x: int, count: int) -> int:
    if count == 0:
        return x
    return ((x >> 1) & GREATEST) >> (count - 1) if 0 < count < 64 else 0


def _sign_extended(x: int, sign: int) -> int:
    return (x & (sign - 1)) - (x & sign)


def _unsigned_to_float(x: int) -> float:
    """Halved with its last bit kept, so that it is rounded only once."""
    return float(x) if x >= 0 else 2.0 * float(_shift_in_zeros(x, 1) | (x & 1))


def _float_to_int(x: float) -> int:
    """Go leaves a result that does not fit to the processor. This is what amd64 gives."""
    return int(x) if -TWO_TO_63 <= x < TWO_TO_63 else LEAST


def _float_to_unsigned(x: float) -> int:
    return _float_to_int(x) if x < TWO_TO_63 else _float_to_int(x - TWO_TO_63) | LEAST
