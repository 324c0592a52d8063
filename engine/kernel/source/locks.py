"""A Go program's mutexes.

A mutex is one word of the program's, which is given a row like a statement's lock when it is first
used. The word also keeps the lock's state, so that a copy of a locked mutex is locked, as in Go.
"""

from gmp_tui.kernel.base.entities import G, Lock, M
from gmp_tui.kernel.base.go_state import Stack
from gmp_tui.kernel.base.happens_before import observe
from gmp_tui.kernel.base.state import World, extend
from gmp_tui.kernel.services.sync import mutex_lock, mutex_unlock, read_lock, read_unlock
from gmp_tui.kernel.source.allocator import count_new_row
from gmp_tui.kernel.source.frames import is_direct_call
from gmp_tui.kernel.source.reclaim import LOCK_ROW_SHIFT
from gmp_tui.model.branch_hints import rarely, usually
from gmp_tui.model.go_opcodes import GoOp
from gmp_tui.model.intrinsics import Access, Intrinsic

READERS_MASK = (1 << (LOCK_ROW_SHIFT - 1)) - 1


def name_at(w: World, pc: int) -> int:
    """What the program's own call at `pc` names its receiver."""
    op = w.code[pc]
    return op.name if is_direct_call(op.code) or op.code == GoOp.CALL_VALUE else 0


def _row_at(w: World, index: int) -> int:
    """Of the word, or -1 if it is new or a copy."""
    row = (w.words[index] >> LOCK_ROW_SHIFT) - 1
    return row if usually(0 <= row < w.locks.used and w.locks[row].object == index) else -1


def _adopt(w: World, index: int) -> int:
    word = w.words[index]
    original = (word >> LOCK_ROW_SHIFT) - 1
    holder = w.locks[original].holder if 0 <= original < w.locks.used else 0
    count_new_row(w)
    row = w.go.free_lock - 1 if w.go.free_lock else extend(w, w.locks)
    lock = w.locks[row]
    w.go.free_lock = lock.label
    lock.object, lock.label, lock.reader_tokens = index, 0, 0
    lock.woken = lock.starving = lock.token = False
    lock.locked, lock.readers = word & 1 != 0, (word >> 1) & READERS_MASK
    lock.holder = holder if lock.locked else 0
    return row


def row_if_immediate(w: World, which: int, index: int) -> int:
    """The word's row, if it has one and a Try or an unlock of it would succeed. Otherwise -1."""
    row = _row_at(w, index) if usually(index >= 0) else -1
    return row if usually(row >= 0 and _is_possible(w.locks[row], which)) else -1


def use_lock(w: World, mp: M, gp: G, stack: Stack, which: int, index: int, site: int) -> bool:
    """Return False, having done nothing, for a Try that fails or a lock that is not held."""
    row = _row_at(w, index)
    if rarely(row < 0):
        row = _adopt(w, index)
    if usually(_is_possible(w.locks[row], which)):
        use_lock_row(w, mp, gp, stack, which, row, name_at(w, site))
        return True
    _note_use(stack, w.locks[row], row, name_at(w, site))
    w.owed += w.costs.lock
    _store_state(w, w.locks[row], row)
    return False


def use_lock_row(w: World, mp: M, gp: G, stack: Stack, which: int, row: int, name: int) -> None:
    """For an operation that is possible."""
    lock = w.locks[row]
    _note_use(stack, lock, row, name)
    if which == Intrinsic.UNLOCK:
        observe(w, gp, Access.RELEASE, lock.object)
        mutex_unlock(w, mp, gp, lock, row)
    elif usually(which == Intrinsic.LOCK or which == Intrinsic.TRY_LOCK):
        mutex_lock(w, mp, gp, lock, row)
        _observe_writer(w, gp, lock)
    else:
        _use_as_reader(w, mp, gp, which, row)
    _store_state(w, lock, row)


def _use_as_reader(w: World, mp: M, gp: G, which: int, row: int) -> None:
    lock = w.locks[row]
    if which == Intrinsic.R_UNLOCK:
        waiting = w.gs[lock.writer]
        # For writers only: readers do not order each other.
        observe(w, gp, Access.RELEASE, -lock.object)
        read_unlock(w, mp, gp, row)
        _observe_writer(w, waiting, lock)
    else:
        read_lock(w, mp, gp, row)
        if not gp.lock_slept:
            observe(w, gp, Access.ACQUIRE, lock.object)


def _note_use(stack: Stack, lock: Lock, row: int, name: int) -> None:
    stack.lock = row
    if usually(name):  # one lock may be `from.mu` on one line and `to.mu` on the next
        lock.label = name


def _store_state(w: World, lock: Lock, row: int) -> None:
    w.words[lock.object] = ((row + 1) << LOCK_ROW_SHIFT) + 2 * lock.readers + lock.locked


def _is_possible(lock: Lock, which: int) -> bool:
    if which == Intrinsic.UNLOCK:
        return lock.locked and not lock.writer
    if usually(which == Intrinsic.TRY_LOCK):
        return not (lock.locked or lock.starving or lock.readers)
    if which == Intrinsic.R_UNLOCK:
        return lock.readers > 0
    return which != Intrinsic.TRY_R_LOCK or not lock.locked


def _observe_writer(w: World, gp: G, lock: Lock) -> None:
    """If it has got in."""
    if rarely(w.go.observes) and lock.locked and lock.holder == gp.goid and not lock.writer:
        observe(w, gp, Access.ACQUIRE, lock.object)
        observe(w, gp, Access.ACQUIRE, -lock.object)
