"""Runs a goroutine of a Go program, in events that are each a burst of instructions.

The burst ends with anything that the scheduler can see, such as a channel operation, or after about
a microsecond of simulated time. So goroutines on different Ps interleave that finely, and a request
to preempt is heard that soon. The thread then pays for the instructions that it has run.
If nothing else is due by then, its next burst follows without a return to the event loop.
"""

from gmp_tui.kernel.base.entities import G, M
from gmp_tui.kernel.base.go_state import Stack
from gmp_tui.kernel.base.happens_before import observe
from gmp_tui.kernel.base.log import end_run, log
from gmp_tui.kernel.base.rng import draw_bits
from gmp_tui.kernel.base.shadow import open_window, wake_detector
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.base.word_ranges import copy_words
from gmp_tui.kernel.gmp.goroutines import newproc
from gmp_tui.kernel.services.gc import gc_due, gc_start
from gmp_tui.kernel.source.allocator import new_object
from gmp_tui.kernel.source.builtins import ENDS_EVENT, run_intrinsic
from gmp_tui.kernel.source.channels import close, make_chan, measure_chan, select
from gmp_tui.kernel.source.defers import call_deferred, defer
from gmp_tui.kernel.source.dispatch import Exit, run_instructions
from gmp_tui.kernel.source.frames import (
    begin_stack,
    call,
    end_stack,
    is_direct_call,
    locate,
    raise_fault,
    return_from_segment,
    stack_of,
    take,
)
from gmp_tui.kernel.source.interleaving import intervene
from gmp_tui.kernel.source.metering import BURST, MALLOC_WORK, end_burst, time_spent, try_next_burst
from gmp_tui.kernel.source.sequences import compare_strings, raise_slice_fault
from gmp_tui.model.branch_hints import rarely, usually
from gmp_tui.model.c_structs import row_number
from gmp_tui.model.codes import Ending, Task
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.go_opcodes import Fault, GoOp, InstructionFlag
from gmp_tui.model.go_program import CLOSURE, FIRST_ADDRESS, HEADER, RETURN_PC
from gmp_tui.model.intrinsics import Access
from gmp_tui.model.opcodes import NO_HANDLER, Code, Group
from gmp_tui.model.settings import US

LOGGED_WORK = 100 * US  # of unbroken computing, so that stepping through a busy loop shows it


def run_bursts(w: World, mp: M, gp: G, op: Code) -> bool:
    """Begin with `op`. Return False if the last event goes on with a statement's instruction."""
    stack = stack_of(w, gp)
    if rarely(w.go.instructions >= w.detector.resumes_at):
        open_window(w)
    left, passes = BURST, False
    while usually(op.group == Group.SOURCE):
        reason, op, left = run_instructions(w, mp, gp, stack, op, left, passes)
        if reason == Exit.EVENT_OVER:
            end_burst(w, left)
            return True
        gp.pc, passes = row_number(w.code, op), reason == Exit.FLAGGED
        if op.group != Group.SOURCE:
            break
        w.owed += time_spent(left)
        if rarely(passes):
            if _is_turned_away(w, mp, gp, stack, op, left):
                return True
            w.owed -= time_spent(left)
            continue
        gp.pc += 1
        work = _step(w, mp, gp, stack, op)
        if work != ENDS_EVENT and usually(not w.ending):
            w.owed -= time_spent(left)
            left -= 1 + work
        elif mp.task == Task.RUN and w.logged != w.control.first_row and try_next_burst(w, left):
            left = BURST
        else:
            end_burst(w, left)
            return True
        op = w.code[gp.pc]
    if left < BURST and w.code[gp.pc - 1].code == GoOp.ENTER:  # an intrinsic such as Gosched begins
        locate(w, gp, stack, gp.pc)
    w.go.instructions += BURST - left
    w.owed += time_spent(left)
    return False


def _is_turned_away(w: World, mp: M, gp: G, stack: Stack, op: Code, left: int) -> bool:
    """From a flagged instruction. If so, the burst has been ended."""
    if left <= 0 and op.flags & InstructionFlag.OPEN:
        end_burst(w, left)
        _note_work(w, mp, gp, stack, time_spent(left))
    elif intervene(w, mp, gp, stack, op):
        end_burst(w, left)
    else:
        return False
    return True


def _note_work(w: World, mp: M, gp: G, stack: Stack, ns: int) -> None:
    ns = stack.computed = min(stack.computed + ns, 1 << 30)
    if ns >= LOGGED_WORK:
        locate(w, gp, stack, gp.pc)
        log(w, EventKind.COMPUTED, gp, mp, ns)
    if w.go.instructions > w.go.max_instructions:
        locate(w, gp, stack, gp.pc)
        end_run(w, Ending.TOO_MANY_INSTRUCTIONS, mp)


def _step(w: World, mp: M, gp: G, stack: Stack, op: Code) -> int:
    """An instruction that the inner loop leaves. Return what else it is worth, or ENDS_EVENT."""
    code, words, frame = op.code, w.words, stack.frame
    if code == GoOp.INTRINSIC:
        return run_intrinsic(w, mp, gp, stack, op)
    if code == GoOp.NEW:
        index = new_object(w, gp, op.words, op.bytes, op.pointers != 0)
        words[frame + op.to] = FIRST_ADDRESS + index
        return MALLOC_WORK if op.bytes else 0
    if code == GoOp.RETURN:
        if words[frame + RETURN_PC]:
            return_from_segment(w, gp, stack)
        else:
            end_stack(w, gp, stack)
    elif code == GoOp.COMPARE_STRINGS:
        words[frame + op.to] = compare_strings(w, frame + op.x, frame + op.y)
    elif code == GoOp.DEFER:
        defer(w, gp, stack, op)
    elif code == GoOp.CALL_DEFERRED:
        call_deferred(w, mp, gp, stack, frame + op.window)
    elif code == GoOp.GO:
        take(w, gp, stack, op)
        _go(w, mp, gp, stack, op)
        return ENDS_EVENT
    elif code == GoOp.SELECT or code == GoOp.CLOSE or code == GoOp.MAKE_CHAN:
        take(w, gp, stack, op)
        _act(w, mp, gp, stack, op)
        return ENDS_EVENT
    else:
        _step_seldom(w, mp, gp, stack, op)
    return 0


def _act(w: World, mp: M, gp: G, stack: Stack, op: Code) -> None:
    if op.code == GoOp.SELECT:
        select(w, mp, gp, stack, op)
    elif op.code == GoOp.CLOSE:
        close(w, mp, gp, stack, op)
    else:
        make_chan(w, mp, gp, stack, op)


def _go(w: World, mp: M, gp: G, stack: Stack, op: Code) -> None:
    window = stack.frame + op.window
    closure = w.words[window + CLOSURE]
    if closure < FIRST_ADDRESS:
        end_run(w, Ending.GO_OF_NIL, mp)
        return
    entry = w.words[closure - FIRST_ADDRESS]
    func = _named_after(w, op, window, entry)
    child = newproc(w, mp, func, draw_bits(gp), gp.depth + 1)
    frame = begin_stack(w, child, entry)
    if frame:
        copy_words(w, frame + CLOSURE, window + CLOSURE, op.copied - CLOSURE)
        wake_detector(w)
        observe(w, gp, Access.RELEASE, frame)
        observe(w, child, Access.START, frame)
    if gc_due(w):  # the records of new Gs are heap memory too
        gc_start(w, mp, gp, False)


def _named_after(w: World, op: Code, window: int, entry: int) -> int:
    """A goroutine that the prelude starts is named after the func that is passed to it last."""
    if not op.line and op.copied > HEADER:
        closure = w.words[window + op.copied - 1] - FIRST_ADDRESS
        passed = w.words[closure] if 0 <= closure < w.words.used else 0
        if 0 <= passed < w.code.used and w.code[passed].code == GoOp.ENTER:
            return w.code[passed].func
    return w.code[entry].func


def _step_seldom(w: World, mp: M, gp: G, stack: Stack, op: Code) -> None:
    code, words, frame = op.code, w.words, stack.frame
    if code == GoOp.ENTER:
        if gp.id != w.sched.main:
            wake_detector(w)
        stack.sample = gp.local
        if begin_stack(w, gp, gp.pc - 1):
            words[stack.frame + CLOSURE] = gp.local  # if a timer started it
    elif is_direct_call(code):
        call(w, mp, gp, stack, op.target, frame + op.window, frame + op.window)
    elif code == GoOp.CALL_VALUE and words[frame + op.window + CLOSURE] >= FIRST_ADDRESS:
        entry = words[words[frame + op.window + CLOSURE] - FIRST_ADDRESS]
        call(w, mp, gp, stack, entry, frame + op.window, frame + op.window)
    elif code == GoOp.CHAN_LEN or code == GoOp.CHAN_CAP:
        words[frame + op.to] = measure_chan(w, words[frame + op.chan], code == GoOp.CHAN_LEN)
    elif (code == GoOp.DIV or code == GoOp.REM) and words[frame + op.y]:
        # By -1, which can overflow, and would then trap the host's processor.
        words[frame + op.to] = -words[frame + op.x] if code == GoOp.DIV else 0
    elif code == GoOp.SLICE:
        raise_slice_fault(w, mp, gp, stack, op)
    elif code == GoOp.LOAD_ITEM or code == GoOp.STORE_ITEM or code == GoOp.ITEM:
        index, length = words[frame + op.index], words[frame + op.sequence + 1]
        raise_fault(w, mp, gp, stack, Fault.INDEX, index, length)
    else:
        raise_fault(w, mp, gp, stack, _fault_of(code))


def _fault_of(code: int) -> int:
    is_unsigned = code == GoOp.DIV_UNSIGNED or code == GoOp.REM_UNSIGNED
    if code == GoOp.DIV or code == GoOp.REM or is_unsigned:
        return Fault.DIVIDE
    if code == GoOp.CHECK_SHIFT:
        return Fault.SHIFT
    loads = code == GoOp.LOAD or code == GoOp.LOAD_MANY or code == GoOp.FIELD
    stores = code == GoOp.STORE or code == GoOp.STORE_MANY
    if loads or stores or code == GoOp.METHOD or code == GoOp.CALL_VALUE:
        return Fault.NIL_POINTER
    raise AssertionError(NO_HANDLER)
