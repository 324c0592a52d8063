"""A goroutine's stack of frames, in segments that never move, so that pointers to locals hold.

A call that does not fit copies its window to the next segment, and stores its return address
negated. The return then copies the results back. The first frame's return address is 0.
"""

from gmp_tui.kernel.base.entities import G, M
from gmp_tui.kernel.base.go_state import Stack
from gmp_tui.kernel.base.log import end_run
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.base.word_ranges import copy_words
from gmp_tui.kernel.services.stack import STACK_GUARD, use_stack
from gmp_tui.kernel.source.allocator import new_block, release_object
from gmp_tui.kernel.source.reclaim import NEXT_SEGMENT
from gmp_tui.model.branch_hints import rarely
from gmp_tui.model.c_structs import Window, row_number
from gmp_tui.model.codes import Ending
from gmp_tui.model.go_opcodes import GoOp, InstructionFlag
from gmp_tui.model.go_program import (
    CALLER,
    CLOSURE,
    FIRST_ADDRESS,
    HEADER,
    MAX_STACK_WORDS,
    RETURN_PC,
)
from gmp_tui.model.opcodes import Code

# A segment begins with the addresses of its neighbours, its end, the window that was copied to it
# and the length of that, and how many words the segments before it have in use.
PREVIOUS, END, ORIGIN, COPIED, BELOW, SEGMENT_HEADER = 0, 2, 3, 4, 5, 6
FIRST_SEGMENT, LARGEST_SEGMENT = 47, (1 << 14) - 1
GO_BYTES_PER_WORD = 4  # Go keeps about half of what a frame has here in registers; assumed


def stack_of(w: World, gp: G) -> Stack:
    if rarely(gp.id >= w.stacks.used):  # it has as much room as the table of Gs
        w.stacks.used = gp.id + 1
    return w.stacks[gp.id]


def _new_segment(w: World, gp: G, words: int, frame_words: int) -> int:
    words = max(words, SEGMENT_HEADER + frame_words)
    segment = new_block(w, gp, words, 0, True)
    if segment:
        header = Window(w.words, segment)
        header[NEXT_SEGMENT], header[END] = 0, segment + words
    return segment


def begin_stack(w: World, gp: G, entry: int) -> int:
    """Return the first frame of a new goroutine, or 0 if the run has ended."""
    stack = stack_of(w, gp)
    words = LARGEST_SEGMENT if gp.id == w.sched.main else FIRST_SEGMENT
    segment = _new_segment(w, gp, words, w.code[entry].frame)
    if not segment:
        return 0
    header = Window(w.words, segment)
    header[PREVIOUS] = header[BELOW] = 0
    header[SEGMENT_HEADER + RETURN_PC] = header[SEGMENT_HEADER + CALLER] = 0
    stack.segment, stack.limit, stack.frame = segment, header[END], segment + SEGMENT_HEADER
    stack.deferred = stack.panicking = stack.computed = 0
    gp.pc = entry + 1
    return stack.frame


def end_stack(w: World, gp: G, stack: Stack) -> None:
    """Leave the goroutine about to exit."""
    release_object(w, stack.segment, stack.limit - stack.segment)
    stack.segment = 0
    gp.local = stack.sample
    gp.pc = w.go.goexit


def is_direct_call(code: int) -> bool:
    is_of_group = code == GoOp.CALL_ADD or code == GoOp.CALL_DONE
    return code == GoOp.CALL or code == GoOp.CALL_LOCK or is_of_group


def call(w: World, mp: M, gp: G, stack: Stack, entry: int, window: int, arguments: int) -> None:
    """Call the function whose ENTER is at `entry`, to return to gp.pc.

    Its window is copied from `arguments`, unless that is 0.
    """
    enter = w.code[entry]
    frame, return_pc = window, gp.pc
    if window + enter.frame > stack.limit:
        frame, return_pc = _next_segment(w, mp, gp, stack, window, entry), -gp.pc
        if not frame:
            return
    if arguments:
        copy_words(w, frame + CLOSURE, arguments + CLOSURE, enter.words - CLOSURE)
    w.words[frame + RETURN_PC], w.words[frame + CALLER] = return_pc, stack.frame
    stack.frame, gp.pc = frame, entry + 1


def _next_segment(w: World, mp: M, gp: G, stack: Stack, window: int, entry: int) -> int:
    words, enter, old = w.words, w.code[entry], stack.segment
    below = words[old + BELOW] + (window if window < stack.limit else stack.frame) - old
    if below > MAX_STACK_WORDS:
        end_run(w, Ending.STACK_OVERFLOW, mp)
        return 0
    depth = (below + enter.frame) * GO_BYTES_PER_WORD
    if gp.stack_used + depth + STACK_GUARD > gp.stack_size:
        locate(w, gp, stack, gp.pc - 1)
        use_stack(w, mp, gp, depth, False)
    segment = max(words[old + NEXT_SEGMENT] - FIRST_ADDRESS, 0)
    if not segment or segment + SEGMENT_HEADER + enter.frame > words[segment + END]:
        size = min(4 * (stack.limit - old) + 3, LARGEST_SEGMENT)
        segment = _new_segment(w, gp, size, enter.frame)
        if not segment:
            return 0
        words[old + NEXT_SEGMENT] = FIRST_ADDRESS + segment
        words[segment + PREVIOUS] = FIRST_ADDRESS + old
    words[segment + ORIGIN], words[segment + BELOW] = window, below
    words[segment + COPIED] = min(enter.words, stack.limit - window)
    stack.segment, stack.limit = segment, words[segment + END]
    return segment + SEGMENT_HEADER


def interrupt_with(w: World, mp: M, gp: G, stack: Stack, entry: int, argument: int) -> None:
    """Call a function without results where the code has no window for it: in a new segment."""
    call(w, mp, gp, stack, entry, stack.limit, 0)
    if not w.ending:
        w.words[stack.frame + HEADER] = argument


def raise_fault(w: World, mp: M, gp: G, stack: Stack, fault: int, x: int = 0, y: int = 0) -> None:
    interrupt_with(w, mp, gp, stack, w.go.fault, fault)
    if not w.ending:
        w.words[stack.frame + HEADER + 1], w.words[stack.frame + HEADER + 2] = x, y


def return_from_segment(w: World, gp: G, stack: Stack) -> None:
    words, frame, segment = w.words, stack.frame, stack.segment
    gp.pc, stack.frame = -words[frame + RETURN_PC], words[frame + CALLER]
    copied = words[segment + COPIED] - HEADER
    copy_words(w, words[segment + ORIGIN] + HEADER, frame + HEADER, copied)
    _leave_segment(w, stack)


def _leave_segment(w: World, stack: Stack) -> None:
    stack.segment = w.words[stack.segment + PREVIOUS] - FIRST_ADDRESS
    stack.limit = w.words[stack.segment + END]


def unwind(w: World, gp: G, stack: Stack, frame: int, pc: int) -> None:
    while not stack.segment <= frame < stack.limit:
        _leave_segment(w, stack)
    stack.frame, gp.pc = frame, pc


def call_site(w: World, frame: int) -> int:
    """The instruction that made a frame, or 0 for a goroutine's first."""
    return max(abs(w.words[frame + RETURN_PC]) - 1, 0)


def caller_of(w: World, frame: int) -> int:
    while frame and w.code[call_site(w, frame)].flags & InstructionFlag.IN_WRAPPER:
        frame = w.words[frame + CALLER]
    return w.words[frame + CALLER] if frame else 0


def own_code_at(w: World, frame: int, pc: int) -> int:
    """The instruction of the program's own that is under way: `pc`, or a call to the prelude."""
    while pc and not w.code[pc].line:
        pc, frame = call_site(w, frame), w.words[frame + CALLER]
    return pc


def take(w: World, gp: G, stack: Stack, op: Code) -> int:
    """Step past an instruction that may log something, and `locate` it."""
    pc = row_number(w.code, op)
    gp.pc = pc + 1
    if rarely(not op.line):
        return locate(w, gp, stack, pc)
    gp.line = w.control.acting_line = op.line
    stack.computed = 0
    return pc


def locate(w: World, gp: G, stack: Stack, pc: int) -> int:
    """Give the goroutine the line of that instruction, and return it, before anything is logged."""
    if not w.code[pc].line:
        pc = own_code_at(w, stack.frame, pc)
    if pc:
        gp.line = w.control.acting_line = w.code[pc].line
    stack.computed = 0
    return pc
