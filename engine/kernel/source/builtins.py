"""The intrinsics of internal/machine/machine.go.

Each finds its results and then its arguments in a window, as a function would. It returns how many
instructions its work is worth, or ENDS_EVENT if other threads must have their turn.
"""

from gmp_tui.kernel.base.entities import G, M
from gmp_tui.kernel.base.failures import has_failed, note_failure
from gmp_tui.kernel.base.go_state import LINE_WORDS, Stack
from gmp_tui.kernel.base.log import detail, end_run, log
from gmp_tui.kernel.base.rng import draw_bits
from gmp_tui.kernel.base.spans import close_sample, open_sample
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.base.word_ranges import clear_words, copy_words
from gmp_tui.kernel.gmp.contention import use_word
from gmp_tui.kernel.gmp.procs import allow_procs
from gmp_tui.kernel.services.pacer import heap_goal
from gmp_tui.kernel.source.allocator import new_object
from gmp_tui.kernel.source.clocks import arm_timer, new_timer, stop_timer, timer_at
from gmp_tui.kernel.source.defers import OWNER, RESUME, call_deferred
from gmp_tui.kernel.source.dispatch import BULK_SHIFT
from gmp_tui.kernel.source.frames import (
    call_site,
    caller_of,
    end_stack,
    locate,
    own_code_at,
    raise_fault,
    unwind,
)
from gmp_tui.kernel.source.libm import libm
from gmp_tui.kernel.source.locks import name_at, use_lock
from gmp_tui.kernel.source.metering import MALLOC_WORK
from gmp_tui.kernel.source.races import observe_words
from gmp_tui.kernel.source.sequences import compare_strings, find_word, hash_words
from gmp_tui.kernel.source.streams import write
from gmp_tui.kernel.source.wait_queues import is_woken, join_queue, park, wake_waiters
from gmp_tui.model.codes import Ending, Shared
from gmp_tui.model.event_kinds import EventKind, Failure
from gmp_tui.model.go_opcodes import Fault
from gmp_tui.model.go_program import FIRST_ADDRESS, HEADER, STDERR, STDOUT
from gmp_tui.model.intrinsics import Access, Intrinsic, Reading
from gmp_tui.model.machine_words import as_float, as_word, float32_bits, float32_from_bits
from gmp_tui.model.opcodes import NO_HANDLER, Code
from gmp_tui.model.settings import MAX_DURATION, MAX_PS
from gmp_tui.model.stream import Detail

ENDS_EVENT = -1
# In instructions; assumed.
ATOMIC_WORK, LIBM_WORK = 14, 20
FIND_SHIFT = 4  # looking through 16 bytes takes as long as one instruction; assumed
CLOCK_NS = 35  # assumed


def run_intrinsic(w: World, mp: M, gp: G, stack: Stack, op: Code) -> int:
    words, at, which = w.words, stack.frame + op.window + HEADER, op.which
    if which == Intrinsic.COPY:
        to, source, count = words[at] - FIRST_ADDRESS, words[at + 1] - FIRST_ADDRESS, words[at + 2]
        observe_words(w, mp, gp, stack, Access.READ, source, count)
        observe_words(w, mp, gp, stack, Access.WRITE, to, count)
        copy_words(w, to, source, count)
        return count >> BULK_SHIFT
    if which == Intrinsic.ALLOC:
        words[at] = FIRST_ADDRESS  # what has no words is somewhere, and not nil
        if words[at + 1]:
            words[at] += new_object(w, gp, words[at + 1], words[at + 2], words[at + 3] != 0)
        return MALLOC_WORK
    if which == Intrinsic.HASH_WORDS:
        words[at] = hash_words(w, words[at + 1], words[at + 2] - FIRST_ADDRESS, words[at + 3])
        return words[at + 3]
    if which == Intrinsic.ATOMIC:
        if w.owed and w.sched.gomaxprocs - w.sched.npidle > 1:  # another core may get there first
            gp.pc -= 1
            return ENDS_EVENT
        w.go.atomic_label = name_at(w, own_code_at(w, stack.frame, gp.pc - 1))
        use_word(w, Shared.ATOMIC, words[at] // LINE_WORDS)  # neighbours share one, as in Go
        return ATOMIC_WORK
    if which == Intrinsic.JOIN or which == Intrinsic.PARK or which == Intrinsic.WAKE:
        return _use_queue(w, mp, gp, stack, which, at)
    if which == Intrinsic.FIND:
        words[at] = find_word(w, words[at + 1] - FIRST_ADDRESS, words[at + 2], words[at + 3])
        return words[at] >> FIND_SHIFT
    if which == Intrinsic.LOCK or which == Intrinsic.R_LOCK:
        _use_lock(w, mp, gp, stack, which, words[at])
        return ENDS_EVENT
    unlocks = which == Intrinsic.UNLOCK or which == Intrinsic.R_UNLOCK
    if unlocks or which == Intrinsic.TRY_LOCK or which == Intrinsic.TRY_R_LOCK:
        words[at] = int(_use_lock(w, mp, gp, stack, which, words[at + 1]))
        return ENDS_EVENT
    return _on_values(w, mp, gp, stack, which, at)


def _use_queue(w: World, mp: M, gp: G, stack: Stack, which: int, at: int) -> int:
    words = w.words
    if which == Intrinsic.JOIN:
        words[at] = join_queue(w, gp, words[at + 1] - FIRST_ADDRESS)
    elif which == Intrinsic.WAKE:
        locate(w, gp, stack, gp.pc - 1)
        wake_waiters(w, mp, words[at] - FIRST_ADDRESS, words[at + 1] != 0)
    elif not is_woken(w, words[at]):
        park(w, mp, gp, words[at], words[at + 1], words[at + 2], locate(w, gp, stack, gp.pc - 1))
        return ENDS_EVENT
    return 0


def _use_lock(w: World, mp: M, gp: G, stack: Stack, which: int, address: int) -> bool:
    if address < FIRST_ADDRESS:
        raise_fault(w, mp, gp, stack, Fault.NIL_POINTER)
        return False
    site = locate(w, gp, stack, gp.pc - 1)
    return use_lock(w, mp, gp, stack, which, address - FIRST_ADDRESS, site)


def _on_values(w: World, mp: M, gp: G, stack: Stack, which: int, at: int) -> int:
    words = w.words
    if which == Intrinsic.CLEAR:
        observe_words(w, mp, gp, stack, Access.WRITE, words[at] - FIRST_ADDRESS, words[at + 1])
        clear_words(w, words[at] - FIRST_ADDRESS, words[at + 1])
        return words[at + 1] >> BULK_SHIFT
    if which == Intrinsic.LIBM:
        words[at] = as_word(libm(words[at + 1], as_float(words[at + 2]), as_float(words[at + 3])))
        return LIBM_WORK
    if which == Intrinsic.FLOAT32BITS:
        words[at] = float32_bits(as_float(words[at + 1]))
    elif which == Intrinsic.FLOAT32FROMBITS:
        words[at] = as_word(float32_from_bits(words[at + 1]))
    elif which == Intrinsic.RAND:
        words[at] = (draw_bits(gp) << 2) ^ (draw_bits(gp) >> 60)
    elif which == Intrinsic.READ:
        words[at] = _read(w, mp, gp, words[at + 1])
    else:
        return _on_frames(w, mp, gp, stack, which, at)
    return 0


def _read(w: World, mp: M, gp: G, reading: int) -> int:
    if reading == Reading.PROCS:
        return w.sched.gomaxprocs
    if reading == Reading.CPUS:
        return w.hardware.usable_cpus
    if reading == Reading.GOROUTINES:
        return w.sched.goroutines
    if reading == Reading.PROC_ID:
        return w.ps[mp.p].number
    if reading == Reading.GC_CYCLES:
        return w.gc.finished
    if reading == Reading.MINOR:
        return w.go.minor
    if reading == Reading.MODULE_MINOR:
        return w.go.module_minor
    if reading == Reading.HEAP_BYTES:
        return w.gc.pacer.heap_live + w.go.unpaid_bytes
    if reading == Reading.TOTAL_BYTES:
        return w.go.total_bytes + w.gc.pacer.records
    if reading == Reading.MALLOCS:
        return w.go.mallocs
    if reading == Reading.NEXT_GC:
        return heap_goal(w)
    if reading == Reading.GOID:
        return gp.goid
    if reading == Reading.HAS_DEFAULT_PROCS:
        is_current = w.sched.gomaxprocs == w.limits.default_gomaxprocs
        return 1 if is_current and not w.limits.custom_gomaxprocs else 0
    raise AssertionError(NO_HANDLER)


def _on_frames(w: World, mp: M, gp: G, stack: Stack, which: int, at: int) -> int:
    words = w.words
    if which == Intrinsic.FRAME:
        words[at] = stack.frame
    elif which == Intrinsic.CALLER:
        words[at] = caller_of(w, words[at + 1])
    elif which == Intrinsic.LINE:
        words[at] = w.code[call_site(w, words[at + 1])].line if words[at + 1] else 0
    elif which == Intrinsic.DEFERRED:
        words[at] = words[stack.deferred + OWNER] if stack.deferred else 0
        words[at + 1] = words[stack.deferred + RESUME]
    elif which == Intrinsic.CALL_DEFERRED:
        call_deferred(w, mp, gp, stack, at - HEADER)
    elif which == Intrinsic.UNWIND:
        unwind(w, gp, stack, words[at], words[at + 1])
    elif which == Intrinsic.PANICKING:
        words[at] = stack.panicking
    elif which == Intrinsic.SET_PANICKING:
        stack.panicking = words[at]
    else:
        locate(w, gp, stack, gp.pc - 1)
        return _on_scheduler(w, mp, gp, stack, which, at)
    return 0


def _on_scheduler(w: World, mp: M, gp: G, stack: Stack, which: int, at: int) -> int:
    words = w.words
    if which == Intrinsic.RESET_TIMER:
        timer = timer_at(w, words[at + 1])
        words[at] = int(stop_timer(w, timer))
        arm_timer(w, mp, gp, timer, words[at + 2], words[at + 3])
    elif which == Intrinsic.STOP_TIMER:
        words[at] = int(stop_timer(w, timer_at(w, words[at + 1])))
    elif which == Intrinsic.ALLOW_PROCS:
        words[at] = min(max(words[at], 0), MAX_PS)
        if not words[at]:
            w.limits.custom_gomaxprocs = False
        allow_procs(w, max(words[at], w.limits.default_gomaxprocs))
    elif which == Intrinsic.EXIT_GOROUTINE:
        if gp.id == w.sched.main:  # the program goes on without it
            w.sched.main = 0
        end_stack(w, gp, stack)
    else:
        _end_event(w, mp, gp, which, at)
        return ENDS_EVENT
    return 0


def _end_event(w: World, mp: M, gp: G, which: int, at: int) -> None:
    words = w.words
    if which == Intrinsic.SET_AMOUNT:
        gp.local = min(max(words[at], 0), MAX_DURATION)
    elif which == Intrinsic.NANOTIME:
        if w.owed:  # the clock has yet to show what this event has done
            gp.pc -= 1
        else:
            words[at] = w.now
            w.owed += CLOCK_NS
    elif which == Intrinsic.NEW_TIMER:
        words[at] = new_timer(w, gp, words[at + 1], words[at + 2])
    elif which == Intrinsic.WRITE:
        stream = STDERR if words[at] == STDERR else STDOUT
        write(w, mp, gp, stream, words[at + 1] - FIRST_ADDRESS, words[at + 2])
    elif which == Intrinsic.SPAN_BEGIN:
        words[at] = _begin_span(w, gp, at + 1)
    elif which == Intrinsic.SPAN_END:
        if words[at] > 0 and w.open_samples[words[at]].open:
            gp.local = words[at]
            close_sample(w, gp, has_failed(w, gp, w.open_samples[gp.local].serial))
    elif which == Intrinsic.FAIL:
        note_failure(w, gp)
        log(w, EventKind.FAIL, gp, mp, Failure.IN_GO)
    elif which == Intrinsic.EXIT:
        w.go.exit_status = words[at]
        end_run(w, Ending.EXIT_FAILURE if words[at] else Ending.EXIT, mp)
    elif which == Intrinsic.FATAL or which == Intrinsic.CRASH:
        w.go.message, w.go.message_length = words[at] - FIRST_ADDRESS, words[at + 1]
        end_run(w, Ending.FATAL_ERROR if which == Intrinsic.FATAL else Ending.PANIC, mp)
    else:
        raise AssertionError(NO_HANDLER)


def _begin_span(w: World, gp: G, name: int) -> int:
    for span in range(w.go.span_count):
        if not compare_strings(w, name, w.go.span_names + 2 * span):
            detail(w, Detail.SPAN_BEGIN, gp, span)
            row = open_sample(w, span)
            w.open_samples[row].serial = w.failures
            return row
    return -1
