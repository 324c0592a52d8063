"""Contention: cache lines that move between cores.

A core must have a line to itself to write to it. Fetching it from another core takes `line_move`,
and longer across nodes. Only one fetch of a line is under way at a time, so the cores that want it
queue. Whoever has fetched it keeps it until the next request gets through, half a move later, and
meanwhile uses it at full speed. So a word that is written all the time is about twice as slow on
any number of cores as on one, and a word that is written now and then costs a move each time.

A lock of the runtime's own (lock2) is such a word with data beside it, and with waiters that spin
on it. Each of those takes the line from the holder once more. A waiter spins only briefly, and then
sleeps on a futex. Since Go 1.24 all but one sleep at once, except on sched.lock.
"""

from gmp_tui.kernel.base.cache_lines import LINES, CacheLine
from gmp_tui.kernel.base.entities import G, M, Thread
from gmp_tui.kernel.base.hardware import LOCAL_DISTANCE
from gmp_tui.kernel.base.log import detail, log
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.cpu.cores import paid_off_at, set_work_ahead, work_ahead
from gmp_tui.kernel.cpu.topology import distance
from gmp_tui.model.branch_hints import rarely
from gmp_tui.model.codes import GStatus, Shared, ThreadState
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.settings import MAX_CPUS
from gmp_tui.model.stream import Detail

KINDS = len(Shared)
KIND_STRIDE = 67  # keeps the first objects of each kind in different places of the table
LOCK_MOVES = 1.5  # measured: the lock's word and the data that it guards come partly side by side
SPINNER_MOVES = 0.35  # fitted to the published slowdown of a channel on 8 and 20 threads
MOST_SPINNERS = 2  # since Go 1.24: the one that may spin, and one on its way to or from sleep
LOCK2_SPINS = 4


def use_word(w: World, shared: int, number: int) -> None:
    """The acting thread writes a word atomically. `number` tells those of one kind apart."""
    if rarely(not _has_line(w, shared, number)):
        _fetch(w, shared, number, 0, 0)


def use_lock(w: World, shared: int, number: int, hold: int) -> None:
    """It takes and frees a lock of the runtime. The caller pays for the `hold` in between."""
    if rarely(not _has_line(w, shared, number)):
        _fetch(w, shared, number, hold, 1)


def use_allocator(w: World, times: int) -> None:
    """The lock of mheap. Those of mcentral are one for each size class, and count as data."""
    if not _has_line(w, Shared.ALLOCATOR, 0):
        _fetch(w, Shared.ALLOCATOR, 0, w.costs.global_lock, times)


def keep_locked(w: World, shared: int, ns: int) -> None:
    """The thread that has just taken this lock holds it for `ns` more, which the caller pays."""
    line = line_of(w, shared, 0)
    line.free_at = max(line.free_at, w.now) + ns


def lock_sched(w: World) -> None:
    """Take sched.lock, and pay for work on the global queue, which nobody else can do meanwhile."""
    use_lock(w, Shared.SCHED_LOCK, 0, 0)
    keep_locked(w, Shared.SCHED_LOCK, w.costs.global_lock)
    w.owed += w.costs.global_lock


def use_sched_lock(w: World) -> None:
    """For the idle lists and for pauses, whose own costs include the time that it is held."""
    use_lock(w, Shared.SCHED_LOCK, 0, w.costs.global_lock)


def use_sched_lock_if_free(w: World) -> None:
    """For wakep, which gives up if another thread is in it. So its callers never queue."""
    if rarely(not _has_line(w, Shared.SCHED_LOCK, 0)) and w.release.wakep_always_locks:
        if line_of(w, Shared.SCHED_LOCK, 0).free_at <= w.now:
            _fetch(w, Shared.SCHED_LOCK, 0, w.costs.global_lock, 1)


def waive_sched_lock(w: World) -> None:
    """For what is done from outside the program, with no thread to pay for it."""
    line = line_of(w, Shared.SCHED_LOCK, 0)
    line.owner, line.free_at = owner_code(w, Shared.SCHED_LOCK, 0), 0


def use_waitgroup(w: World, parent: G) -> None:
    if w.functions[parent.func].joins:
        use_word(w, Shared.WAITGROUP, parent.id)


def may_need_fetch(w: World, shared: int, number: int) -> bool:
    """While one P is busy, lines are not followed: nobody else is there to take them."""
    return w.sched.gomaxprocs - w.sched.npidle > 1 and not _has_line(w, shared, number)


def atomic_write(w: World, mp: M, gp: G, number: int) -> None:
    use_word(w, Shared.ATOMIC, number)
    w.owed += w.costs.lock
    log(w, EventKind.ATOMIC, gp, mp, number)


def fetch_data(w: World, lines: float, cores: int) -> int:
    """Pay for lines that `cores` cores use in turn: all but one in `cores` are elsewhere."""
    cores = min(cores, w.hardware.usable_cpus)
    if cores <= 1:
        return 0
    ns = int(lines * (1 - 1 / cores) * w.costs.line_move * w.contention.mean_distance)
    _stall(w, Shared.DATA, 0, ns, 0)
    return ns


def line_of(w: World, shared: int, number: int) -> CacheLine:
    return w.contention.lines[(number + shared * KIND_STRIDE) & (LINES - 1)]


def owner_code(w: World, shared: int, number: int) -> int:
    """An object and the acting core as one number, so that a hit takes one comparison."""
    return (number * KINDS + shared) * MAX_CPUS + w.acting_core


def _has_line(w: World, shared: int, number: int) -> bool:
    return line_of(w, shared, number).owner == owner_code(w, shared, number)


def _fetch(w: World, shared: int, number: int, hold: int, locks: int) -> None:
    """`locks` is how often the line is taken as a lock, or 0 for a plain word."""
    line, owner = line_of(w, shared, number), owner_code(w, shared, number)
    tenure = w.contention.tenures[w.acting_core]
    if line.owner // MAX_CPUS != owner // MAX_CPUS:  # a first use, or the first for a long time
        line.owner, line.free_at = owner, 0
    elif tenure.owner != owner or w.now >= tenure.until:
        _queue_for(w, shared, number, hold, locks)


def _queue_for(w: World, shared: int, number: int, hold: int, locks: int) -> None:
    line, owner = line_of(w, shared, number), owner_code(w, shared, number)
    tenure = w.contention.tenures[w.acting_core]
    mp = w.ms[w.cores[w.acting_core].current]
    queued = max(line.free_at - w.now, 0)
    if rarely(queued > w.costs.line_move) and mp.id:
        log(w, EventKind.LINE_QUEUE, _running_g(w), mp, shared, _label(w, shared, number), queued)
    moving = _move_time(w, line.owner % MAX_CPUS)
    ahead = line.wanted_by * queued / max(line.free_at - line.asked_at, 1) if queued else 0.0
    asleep = 0
    if locks:
        spinners = ahead if w.release.all_waiters_spin else min(ahead, float(MOST_SPINNERS))
        moving = int(moving * (LOCK_MOVES + int(spinners) * SPINNER_MOVES))
        if queued:  # others get in between its turns
            moving *= locks
            all_spin = spinners == ahead or shared == Shared.SCHED_LOCK
            asleep = queued - _time_awake(w, queued, 1.0 if all_spin else spinners / ahead)
    line.owner, line.asked_at, line.wanted_by = owner, w.now, ahead + 1
    line.free_at = w.now + queued + moving + hold * locks
    _stall(w, shared, number, queued + moving - asleep, asleep)
    tenure.owner = owner
    tenure.until = paid_off_at(w, mp.thread) + w.lock_sleep + w.costs.line_move // 2


def _time_awake(w: World, queued: int, spinning_share: float) -> int:
    """The CPU time of a wait in lock2: at most its spins, an osyield, a sleep and a wake-up."""
    costs = w.costs
    most = LOCK2_SPINS * costs.lock_spin + costs.syscall + costs.thread_switch + costs.thread_signal
    return min(int(queued * spinning_share), most)


def _move_time(w: World, source: int) -> int:
    """The threads of one core share their caches."""
    siblings, core = w.hardware.threads_per_core, w.acting_core
    if source == core or (siblings > 1 and source // siblings == core // siblings):
        return 0
    if w.nodes.used == 1:
        return w.costs.line_move
    return w.costs.line_move * distance(w, core, source) // LOCAL_DISTANCE


def _running_g(w: World) -> G:
    """The nil G while the thread is in the scheduler."""
    gp = w.gs[w.ms[w.cores[w.acting_core].current].curg]
    return gp if gp.status == GStatus.RUNNING else w.gs[0]


def _stall(w: World, shared: int, number: int, awake: int, asleep: int) -> None:
    w.owed += awake
    if rarely(asleep):
        w.lock_sleep += asleep
        w.control.runway = 0
    w.contention.stalled_ns[shared] += awake
    if rarely(w.control.with_details) and awake + asleep:
        detail(w, Detail.STALL, _running_g(w), shared, _label(w, shared, number), awake + asleep)


def sleep_on_locks(w: World, thread: Thread) -> None:
    """Charge a thread no CPU time for `w.lock_sleep`. To keep this cheap, it keeps its core."""
    w.processes[thread.process].cpu_ns += max(w.now - thread.since, 0)
    thread.since = max(thread.since, w.now) + w.lock_sleep
    w.cores[thread.core].charged += w.lock_sleep


def wake_after_locks(w: World, thread: Thread) -> None:
    """A thread that the acting one has just woken starts no sooner than that one gets its locks."""
    if rarely(w.lock_sleep) and thread.state == ThreadState.ON_CORE:
        ahead = work_ahead(w, thread)
        sleep_on_locks(w, thread)
        set_work_ahead(w, thread, ahead)


def _label(w: World, shared: int, number: int) -> int:
    """What the log calls it. A Go program makes its objects as it runs, and many share a name."""
    if shared == Shared.CHANNEL:
        return w.chans[number].label
    if shared == Shared.LOCK:
        return w.locks[number].label
    if w.go.loaded:  # its WaitGroups have no names here
        return w.go.atomic_label if shared == Shared.ATOMIC else 0
    return number
