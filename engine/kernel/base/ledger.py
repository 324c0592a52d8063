"""Time accounting: each nanosecond of a goroutine's life goes to exactly one Part.

Callers test `w.books.on` first. Nothing here affects the run.
"""

from gmp_tui.kernel.base.books import FREEZES, Freeze, Ledger
from gmp_tui.kernel.base.entities import G
from gmp_tui.kernel.base.state import SPAN_BUCKETS, World, extend
from gmp_tui.model.audit import Part
from gmp_tui.model.codes import GStatus, Wait

PARTS = len(Part)
ASKED_FOR_DISCOUNT = 10


def account(w: World, gp: G, part: int) -> None:
    """From now on the G's time goes to `part`."""
    account_from(w, gp, part, w.now)


def account_from(w: World, gp: G, part: int, when: int) -> None:
    _settle(w, gp, when)
    w.ledgers[gp.id].part = part


def account_core(w: World, gp: G, off_core: bool) -> None:
    if gp.id:
        _settle(w, gp, w.now)
        w.ledgers[gp.id].off_core = off_core


def account_remote(w: World, gp: G, ns: int) -> None:
    """This much of the running that follows is the extra cost of remote memory."""
    _settle(w, gp, w.now)
    w.ledgers[gp.id].remote += ns


def account_status(w: World, gp: G, old: int) -> None:
    """The G has just changed status."""
    if gp.status == GStatus.WAITING:
        account(w, gp, _part_of_wait(gp.wait_reason))
    elif gp.status == GStatus.RUNNING:
        account(w, gp, Part.RUNNING)
    elif gp.status == GStatus.SYSCALL:
        account(w, gp, Part.SYSCALL)
    elif old == GStatus.IDLE:
        extend(w, w.ledgers)
    elif old == GStatus.DEAD:
        _open(w, gp, w.now, Part.LOCAL_QUEUE)
    elif gp.status == GStatus.RUNNABLE:
        account(w, gp, Part.LOCAL_QUEUE)
    else:
        _close(w, gp)


def _part_of_wait(reason: int) -> int:
    if reason <= Wait.SELECT:
        return Part.CHANNEL
    if reason <= Wait.IO:
        return Part.NETWORK_OR_SLEEP
    if reason == Wait.JOIN:
        return Part.CHILDREN
    if reason <= Wait.RW_WRITE:
        return Part.LOCK
    return Part.WORLD_STOPPED if reason == Wait.SEMAPHORE else Part.GC_ASSIST


def _open(w: World, gp: G, start: int, part: int) -> None:
    ledger = w.ledgers[gp.id]
    _copy(w.ledgers[0], ledger)
    ledger.goid = gp.goid
    ledger.start = ledger.settled = start
    ledger.part = part


def backdate(w: World, gp: G, start: int, part: int) -> None:
    """A new G stands for a request that has been waiting since `start`."""
    queue = w.ledgers[gp.id].part
    _open(w, gp, start, part)
    account(w, gp, queue)


def _close(w: World, gp: G) -> None:
    _settle(w, gp, w.now)
    if gp.goid == w.books.chosen.goid:
        ledger = w.ledgers[gp.id]
        _copy(ledger, w.books.chosen)
        while ledger.outer:
            ledger = w.copies[ledger.outer]
            _note_wait(w.books.chosen, ledger.wait, ledger.wait_start, ledger.wait_ns)


def close_books(w: World) -> None:
    for g_id in range(1, w.gs.used):
        gp = w.gs[g_id]
        if gp.status == GStatus.WAITING and gp.since <= gp.when < w.now:
            if gp.timer_p:
                account_from(w, gp, Part.LATE_TIMER, gp.when)
            elif gp.wait_reason == Wait.IO:
                account_from(w, gp, Part.NOT_POLLED, gp.when)
        if gp.status != GStatus.DEAD:
            _close(w, gp)


def _settle(w: World, gp: G, until: int) -> None:
    ledger = w.ledgers[gp.id]
    start, ns = ledger.settled, until - ledger.settled
    if ns <= 0:
        return
    ledger.settled = until
    part = Part.WAITING_FOR_CORE if ledger.off_core else ledger.part
    if part >= Part.LOCAL_QUEUE:
        first, last = _freeze_at(w, start), _freeze_at(w, until)
        throttled = min(_throttled_by(last, until) - _throttled_by(first, start), ns)
        stopped = min(_stopped_by(last, until) - _stopped_by(first, start), ns - throttled)
        _book(w, gp, Part.THROTTLED, start, throttled)
        _book(w, gp, Part.WORLD_STOPPED, start, stopped)
        ns -= throttled + stopped
    elif part == Part.RUNNING and ledger.remote:
        remote = min(ledger.remote, ns)
        ledger.remote -= remote
        _book(w, gp, Part.REMOTE_MEMORY, start, remote)
        ns -= remote
    _book(w, gp, part, start, ns)


def _book(w: World, gp: G, part: int, start: int, ns: int) -> None:
    ledger = w.ledgers[gp.id]
    ledger.parts.ns[part] += ns
    w.function_parts[gp.func].ns[part] += ns
    _note_wait(ledger, part, start, ns)


def _note_wait(ledger: Ledger, part: int, start: int, ns: int) -> None:
    if _blame(part, ns) > _blame(ledger.wait, ledger.wait_ns):
        ledger.wait, ledger.wait_start, ledger.wait_ns = part, start, ns


def _blame(part: int, ns: int) -> float:
    """A sleep or a call that the program asked for is the worst wait only if it dwarfs the rest."""
    if part == Part.RUNNING:
        return 0.0
    return ns / ASKED_FOR_DISCOUNT if Part.CHILDREN <= part <= Part.NETWORK_OR_SLEEP else float(ns)


def note_freeze(w: World) -> None:
    """Throttling or a pause has begun or ended."""
    last = _freeze_at(w, w.now)
    throttled_ns, stopped_ns = _throttled_by(last, w.now), _stopped_by(last, w.now)
    w.books.freezes += 1
    freeze = w.freezes[w.books.freezes % FREEZES]
    freeze.time, freeze.throttled_ns, freeze.stopped_ns = w.now, throttled_ns, stopped_ns
    freeze.throttled = w.hardware.quota.throttled
    freeze.stopped = w.sched.gcwaiting and not freeze.throttled


def _freeze_at(w: World, when: int) -> Freeze:
    """The last change at or before `when`, or the oldest that is remembered."""
    low, high = max(w.books.freezes - FREEZES + 1, 0), w.books.freezes
    if w.freezes[high % FREEZES].time <= when:
        low = high
    while low < high:
        middle = (low + high + 1) // 2
        if w.freezes[middle % FREEZES].time <= when:
            low = middle
        else:
            high = middle - 1
    return w.freezes[low % FREEZES]


def _throttled_by(freeze: Freeze, when: int) -> int:
    return freeze.throttled_ns + (max(when - freeze.time, 0) if freeze.throttled else 0)


def _stopped_by(freeze: Freeze, when: int) -> int:
    return freeze.stopped_ns + (max(when - freeze.time, 0) if freeze.stopped else 0)


def _copy(source: Ledger, target: Ledger) -> None:
    target.goid, target.start, target.settled = source.goid, source.start, source.settled
    target.wait, target.wait_start, target.wait_ns = source.wait, source.wait_start, source.wait_ns
    target.outer, target.remote = source.outer, source.remote
    for part in range(PARTS):
        target.parts.ns[part] = source.parts.ns[part]


def begin_sample(w: World, gp: G) -> None:
    _settle(w, gp, w.now)
    copy_id = w.books.free_copy
    if copy_id:
        w.books.free_copy = w.copies[copy_id].outer
    else:
        copy_id = extend(w, w.copies)
    ledger = w.ledgers[gp.id]
    _copy(ledger, w.copies[copy_id])
    ledger.outer = copy_id
    ledger.wait = Part.RUNNING


def end_sample(w: World, gp: G, span: int, bucket: int, is_slowest: bool) -> None:
    """Book the time since the innermost `measure` began or, outside any, since the G's start."""
    _settle(w, gp, w.now)
    ledger = w.ledgers[gp.id]
    copy_id = ledger.outer
    before, slowest = w.copies[copy_id], w.slowest[span]
    if is_slowest:
        _copy(ledger, slowest)
        slowest.start = before.settled if copy_id else ledger.start
    for part in range(PARTS):
        ns = ledger.parts.ns[part] - before.parts.ns[part]
        w.bucket_parts[span * SPAN_BUCKETS + bucket].ns[part] += ns
        if is_slowest:
            slowest.parts.ns[part] = ns
    if copy_id:
        _note_wait(ledger, before.wait, before.wait_start, before.wait_ns)
        ledger.outer = before.outer
        before.outer = w.books.free_copy
        w.books.free_copy = copy_id
