"""Follows each goroutine from status to status, and measures every stretch between two."""

from gmp_tui.analysis.accumulator.counters import (
    PARTS,
    Account,
    Accumulator,
    Measure,
    add,
    measure,
    total_of,
)
from gmp_tui.analysis.accumulator.time_accounting import (
    begin_at,
    charge_until,
    copy_times,
    free_account,
    new_account,
)
from gmp_tui.model.buckets import bucket_of
from gmp_tui.model.codes import GStatus
from gmp_tui.model.settings import MS
from gmp_tui.model.stream import Record

TIME_SLICE = 10 * MS
LEAST_HAND_OVERS = 20  # fewer do not count as ping-pong


def operand(row: Record, place: int) -> int:
    """The operand in place 0, 1 or 2. The place -1 means that there is none, and gives -1."""
    if place < 0:
        return -1
    return row.a if place == 0 else row.b if place == 1 else row.c


def find_account(acc: Accumulator, goid: int) -> int:
    """Its row, or 0."""
    row = acc.account_chains[goid & (acc.account_chains.used - 1)].row
    while row and acc.accounts[row].goid != goid:
        row = acc.accounts[row].next
    return row


def open_account(acc: Accumulator, event: Record) -> int:
    row, chain = new_account(acc), event.goid & (acc.account_chains.used - 1)
    account = acc.accounts[row]
    account.goid, account.func, account.line = event.goid, event.func, event.line
    account.next, acc.account_chains[chain].row = acc.account_chains[chain].row, row
    account.status, account.waker = GStatus.DEAD, 0
    begin_at(account, acc.now, acc.ready_part)
    _count_alive(acc, account, 1)
    return row


def _count_alive(acc: Accumulator, account: Account, change: int) -> None:
    total = total_of(acc, Measure.ALIVE, account.func, 0, bucket_of(acc.now), 0)
    total.amounts[0].total += change
    total.amounts[1].total += max(change, 0)


def change_status(acc: Accumulator, row: int, event: Record) -> None:
    account, spec = acc.accounts[row], acc.specs[event.rule]
    waker = operand(event, spec.waker_place)
    if waker > 0:
        account.due = 0  # it came before the timeout did
    charge_until(acc, account, acc.now)
    if spec.status == GStatus.WAITING:
        account.part = acc.part_of_wait[event.a]
    elif spec.part < 0:
        account.part = event.a
    elif spec.status != account.status:
        account.part = acc.ready_part if spec.status == GStatus.RUNNABLE else spec.part
    if spec.status == account.status:
        return
    end_stretch(acc, row, waker)
    if spec.status == GStatus.RUNNING and event.p >= 0:
        _follow_ping_pong(acc, account, event.p)
    elif spec.status == GStatus.WAITING:
        account.wait, account.subject = event.a, operand(event, spec.subject_place)
    elif spec.status == GStatus.RUNNABLE:
        if account.status == GStatus.DEAD and waker > 0:
            parent = acc.accounts[find_account(acc, waker)]
            total_of(acc, Measure.SPAWN, account.func, 0, parent.func, 0)
        account.waker, account.due = waker, 0
    account.status, account.since = spec.status, acc.now
    if spec.status == GStatus.DEAD:
        _count_alive(acc, account, -1)
        close_account(acc, row)


def end_stretch(acc: Accumulator, row: int, waker: int) -> None:
    """Measure the goroutine's time in its present status. A waker of 0 is a timer."""
    account = acc.accounts[row]
    ns = acc.now - account.since
    if account.status == GStatus.RUNNABLE:
        measure(acc, Measure.QUEUED, account, 0, 0, ns)
    elif account.status == GStatus.SYSCALL:
        measure(acc, Measure.SYSCALL, account, 0, 0, ns)
    elif account.status == GStatus.WAITING:
        total = measure(acc, Measure.WAIT, account, account.subject, account.wait, ns)
        if not waker:
            total.amounts[1].total += 1
        elif waker > 0 and acc.accounts[find_account(acc, waker)].func == account.func:
            total.amounts[2].total += 1
    elif account.status == GStatus.RUNNING:
        if ns >= TIME_SLICE:
            measure(acc, Measure.LONG_RUN, account, 0, 0, ns)
        if acc.stopper and acc.stopper != row:
            measure(acc, Measure.STOP, account, 0, 0, acc.now - acc.stop_began)


def _follow_ping_pong(acc: Accumulator, account: Account, p: int) -> None:
    """Goroutines that wake each other pass a P on through runnext, ahead of its whole queue."""
    if account.status != GStatus.RUNNABLE:
        return
    streak = acc.ping_pongs[p]
    if account.waker == streak.goid and account.since >= streak.since:
        streak.hand_overs += 1
    else:
        if streak.hand_overs >= LEAST_HAND_OVERS:
            streak.long_start, streak.long_end = streak.start, acc.now
            streak.low_func = min(streak.func, streak.func_before)
            streak.high_func = max(streak.func, streak.func_before)
        streak.start, streak.hand_overs = acc.now, 0
        if account.since < streak.long_end:
            total = total_of(
                acc,
                Measure.BEHIND_PING_PONG,
                account.func,
                0,
                streak.low_func,
                streak.high_func,
            )
            add(total, 0, streak.long_end - max(streak.long_start, account.since), account.goid)
    streak.goid, streak.since = account.goid, acc.now
    streak.func, streak.func_before = account.func, streak.func


def close_account(acc: Accumulator, row: int) -> None:
    """Add its times to its function's. They must be up to date, and its spans have ended."""
    account = acc.accounts[row]
    for part in range(PARTS):
        if account.parts[part]:
            add(total_of(acc, Measure.PART, account.func, 0, 0, part), 0, account.parts[part], 0)
    if account.goid == acc.chosen.goid:
        copy_times(account, acc.chosen)
        acc.chosen.status, acc.chosen.func = account.status, account.func
        acc.chosen.has_ended = account.status == GStatus.DEAD
    chain = acc.account_chains[account.goid & (acc.account_chains.used - 1)]
    if chain.row == row:
        chain.row = account.next
    else:
        before = acc.accounts[chain.row]
        while before.next != row:
            before = acc.accounts[before.next]
        before.next = account.next
    free_account(acc, row)
