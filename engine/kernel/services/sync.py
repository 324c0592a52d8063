"""sync.Mutex, sync.RWMutex, WaitGroup, and the runtime's own semaphores.

A G that finds a Mutex locked spins briefly and then parks. Unlock wakes one waiter, which must
compete with running goroutines and often loses. Once a waiter has waited 1 ms, the Mutex enters
starvation mode, in which Unlock hands it straight to the first waiter. An RWMutex is a Mutex for
writers and a count of readers: a waiting writer shuts new readers out.
"""

from gmp_tui.kernel.base.entities import G, Lock, M, Semaphore
from gmp_tui.kernel.base.lists import pop, push_back, push_front
from gmp_tui.kernel.base.log import end_run, log
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.gmp.contention import use_waitgroup, use_word
from gmp_tui.kernel.gmp.park import deschedule, gopark
from gmp_tui.kernel.gmp.runq import runqempty, runqput
from gmp_tui.kernel.gmp.wake import ready, ready_all
from gmp_tui.model.branch_hints import rarely, usually
from gmp_tui.model.codes import Ending, GStatus, Shared, Wait
from gmp_tui.model.event_kinds import EventKind, Unlocked
from gmp_tui.model.settings import MS

ACTIVE_SPIN = 4
STARVATION_THRESHOLD = 1 * MS


def mutex_lock(w: World, mp: M, gp: G, lock: Lock, number: int) -> None:
    use_word(w, Shared.LOCK, number)
    w.owed += w.costs.lock
    if usually(not (gp.lock_slept or gp.lock_awoke or lock.locked or lock.starving)):
        _acquire(w, mp, gp, lock)
    else:
        _lock_slow(w, mp, gp, number)


def _lock_slow(w: World, mp: M, gp: G, number: int) -> None:
    """One turn of lockSlow's loop. The op is repeated until the G has the lock."""
    lock = w.locks[number]
    if gp.lock_slept:
        if not (lock.starving and lock.holder == gp.goid):
            if not lock.token:
                _sleep_on_mutex(w, mp, gp, number)
                return
            lock.token = False
        gp.lock_slept = False
        gp.lock_starving = gp.lock_starving or w.now - gp.when > STARVATION_THRESHOLD
        if lock.starving:  # the unlocker handed it over
            lock.waiting -= 1
            lock.starving = gp.lock_starving and lock.waiting > 0
            _acquire(w, mp, gp, lock)
            return
        gp.lock_awoke = True
        gp.lock_spins = 0
    if lock.locked and not lock.starving and _can_spin(w, mp, gp):
        if not gp.lock_awoke and not lock.woken and lock.waiting:
            gp.lock_awoke = lock.woken = True  # spares Unlock from waking a sleeper
        gp.lock_spins += 1
        gp.pc -= 1
        w.owed += w.costs.lock_spin
        log(w, EventKind.LOCK_SPIN, gp, mp, lock.label, gp.lock_spins, lock.holder)
        return
    if gp.lock_awoke:
        gp.lock_awoke = lock.woken = False
    if lock.locked or lock.starving:
        _wait_for_mutex(w, mp, gp, number)
    else:
        _acquire(w, mp, gp, lock)


def _can_spin(w: World, mp: M, gp: G) -> bool:
    sched = w.sched
    others_run = (
        w.hardware.usable_cpus > 1 and sched.gomaxprocs > sched.npidle + sched.nmspinning + 1
    )
    return gp.lock_spins < ACTIVE_SPIN and others_run and runqempty(w.ps[mp.p])


def _wait_for_mutex(w: World, mp: M, gp: G, number: int) -> None:
    lock = w.locks[number]
    if gp.lock_starving and lock.locked and not lock.starving:
        lock.starving = True
        log(w, EventKind.LOCK_STARVING, gp, mp, lock.label, w.now - gp.when)
    lock.waiting += 1
    gp.lock_lifo = gp.lock_queued
    if not gp.lock_queued:
        gp.when = w.now
    gp.lock_queued = gp.lock_slept = True
    if lock.token:
        gp.pc -= 1
    else:
        _sleep_on_mutex(w, mp, gp, number)


def _sleep_on_mutex(w: World, mp: M, gp: G, number: int) -> None:
    lock = w.locks[number]
    if gp.lock_lifo:
        push_front(lock.waiters, gp)
    else:
        push_back(w, lock.waiters, gp)
    gp.pc -= 1
    gopark(w, mp, gp, Wait.MUTEX, EventKind.BLOCK_LOCK, lock.label, lock.holder)


def _acquire(w: World, mp: M, gp: G, lock: Lock) -> None:
    """Take the inner mutex, shut out new readers, and wait for those that are inside."""
    overtaken = 0 if gp.lock_queued else lock.waiters.size
    gp.lock_spins = 0
    gp.lock_queued = gp.lock_starving = False
    lock.locked = True
    lock.holder = gp.goid
    if rarely(lock.readers):
        lock.writer = gp.id
        gopark(w, mp, gp, Wait.RW_WRITE, EventKind.BLOCK_LOCK, lock.label, lock.readers)
    else:
        log(w, EventKind.LOCK, gp, mp, lock.label, 0, overtaken)


def mutex_unlock(w: World, mp: M, gp: G, lock: Lock, number: int) -> None:
    if rarely(not lock.locked or lock.writer):
        end_run(w, Ending.UNLOCK_OF_UNLOCKED, mp)
        return
    use_word(w, Shared.LOCK, number)
    w.owed += w.costs.lock
    lock.locked = False
    lock.holder = 0
    log(w, EventKind.UNLOCK, gp, mp, lock.label, 0, _effect_of_unlock(lock))
    lock.readers = lock.reader_tokens = lock.pending_readers
    lock.pending_readers = 0
    if rarely(lock.blocked_readers.size or lock.starving or lock.waiting):
        _unlock_slow(w, mp, gp, number)


def _unlock_slow(w: World, mp: M, gp: G, number: int) -> None:
    lock = w.locks[number]
    ready_all(w, mp, lock.blocked_readers)
    if lock.starving and lock.waiters.size:
        _hand_over(w, mp, gp, lock, number)
    elif lock.starving:
        lock.token = True
    elif lock.waiting and not lock.woken:
        lock.waiting -= 1
        lock.woken = lock.token = True
        if lock.waiters.size:
            ready(w, mp, pop(w, lock.waiters))


def _effect_of_unlock(lock: Lock) -> int:
    if not lock.waiters.size:
        return Unlocked.WAKES_READERS if lock.blocked_readers.size else Unlocked.NOBODY_WAITS
    if lock.starving:
        return Unlocked.HANDS_OVER
    return Unlocked.LEAVES_ASLEEP if lock.woken else Unlocked.WAKES_WAITER


def _hand_over(w: World, mp: M, gp: G, lock: Lock, number: int) -> None:
    """Starvation mode: the first waiter owns the lock, and runs at once on this G's time slice."""
    heir = pop(w, lock.waiters)
    lock.holder = heir.goid
    ready(w, mp, heir)
    if w.release.starving_unlock_yields:
        deschedule(w, mp, gp)
        runqput(w, w.ps[mp.p], gp, False)
        log(w, EventKind.LOCK_HANDOFF, gp, mp, lock.label, heir.goid)


def read_lock(w: World, mp: M, gp: G, number: int) -> None:
    lock = w.locks[number]
    use_word(w, Shared.LOCK, number)
    w.owed += w.costs.lock
    if not gp.lock_slept and not lock.locked:
        lock.readers += 1
    else:
        if not gp.lock_slept:
            lock.pending_readers += 1
        gp.lock_slept = not lock.reader_tokens
        if gp.lock_slept:
            gp.pc -= 1
            push_back(w, lock.blocked_readers, gp)
            gopark(w, mp, gp, Wait.RW_READ, EventKind.BLOCK_LOCK, lock.label, lock.holder)
            return
        lock.reader_tokens -= 1
    log(w, EventKind.LOCK, gp, mp, lock.label, 1, 0)


def read_unlock(w: World, mp: M, gp: G, number: int) -> None:
    lock = w.locks[number]
    if not lock.readers:
        end_run(w, Ending.RUNLOCK_OF_UNLOCKED, mp)
        return
    use_word(w, Shared.LOCK, number)
    w.owed += w.costs.lock
    lock.readers -= 1
    effect = Unlocked.NO_WRITER
    if lock.writer:
        effect = Unlocked.READERS_REMAIN if lock.readers else Unlocked.WAKES_WRITER
    log(w, EventKind.UNLOCK, gp, mp, lock.label, 1, effect)
    if effect == Unlocked.WAKES_WRITER:
        writer = w.gs[lock.writer]
        lock.writer = 0
        ready(w, mp, writer)


def join(w: World, mp: M, gp: G) -> None:
    use_waitgroup(w, gp)
    if gp.children:
        gopark(w, mp, gp, Wait.JOIN, EventKind.BLOCK_JOIN, gp.children)
    else:
        log(w, EventKind.NO_WAIT, gp, mp, Wait.JOIN)


def tell_parent(w: World, mp: M, gp: G) -> None:
    """WaitGroup.Done."""
    parent = w.gs[gp.parent]
    if not gp.parent or parent.goid != gp.parent_goid:
        return
    use_waitgroup(w, parent)
    parent.children -= 1
    if not parent.children and parent.status == GStatus.WAITING and parent.wait_reason == Wait.JOIN:
        ready(w, mp, parent)


def semacquire(w: World, mp: M, gp: G, semaphore: Semaphore) -> None:
    if semaphore.held:
        push_back(w, semaphore.waiters, gp)
        gopark(w, mp, gp, Wait.SEMAPHORE, EventKind.BLOCK_RUNTIME)
    semaphore.held = True


def semrelease(w: World, mp: M, semaphore: Semaphore) -> None:
    if semaphore.waiters.size:
        ready(w, mp, pop(w, semaphore.waiters))
    else:
        semaphore.held = False
