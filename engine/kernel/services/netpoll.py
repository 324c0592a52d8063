"""The netpoller, which lets a G wait for the network without holding a thread.

Linux puts a socket on epoll's ready list when its data arrives, but the G stays parked until some M
asks. An M asks when it runs out of work, and one idle M sleeps in epoll_wait. While every P is busy
only sysmon asks, every 10 ms.
"""

from gmp_tui.kernel.base.deadlines import earliest, heap_insert, heap_remove
from gmp_tui.kernel.base.entities import G, GQueue, M
from gmp_tui.kernel.base.lists import pop, push_back, push_front
from gmp_tui.kernel.base.log import detail, log, log_m
from gmp_tui.kernel.base.state import NEVER, World
from gmp_tui.kernel.cpu.cores import take_interrupt
from gmp_tui.kernel.cpu.threads import arm_timer, block, interrupt_at
from gmp_tui.kernel.gmp.park import gopark
from gmp_tui.kernel.gmp.wake import injectglist, unpark
from gmp_tui.kernel.services.syscall import blocking_syscall, quick_syscall
from gmp_tui.model.codes import Task, Wait
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.opcodes import Op
from gmp_tui.model.settings import MS, Netpoller
from gmp_tui.model.stream import Detail

EVENTS_PER_POLL = 128
MAX_EPOLL_SLACK = 100 * MS


def is_shared(w: World) -> bool:
    """Whether the scheduler's own Ms poll the network, as in Go."""
    return w.policy.netpoller != Netpoller.THREAD


def net_read(w: World, mp: M, gp: G, ns: int) -> None:
    """Read a socket whose data comes in `ns`. The next op repeats the read."""
    if w.policy.netpoller == Netpoller.OFF:
        blocking_syscall(w, mp, gp, Op.NET, ns)
        return
    quick_syscall(w, mp, w.costs.net // 2)
    if ns <= w.costs.net // 2:
        log(w, EventKind.NO_WAIT, gp, mp, Wait.IO)
        return
    netpollblock(w, mp, gp, ns, w.now + ns)
    data_arrives(w, gp, w.now + ns)


def netpollblock(w: World, mp: M, gp: G, ns: int, due: int) -> None:
    w.net.waiters += 1
    gp.net_core = mp.thread.core
    if due < w.net.next_data:  # only the earliest deadline reaches the hardware
        arm_timer(w, due)
    gopark(w, mp, gp, Wait.IO, EventKind.BLOCK_NET, ns)


def data_arrives(w: World, gp: G, when: int) -> None:
    gp.when = when
    detail(w, Detail.DUE, gp, when)
    w.net.pending = heap_insert(w.gs, w.net.pending, gp)
    collect_arrived(w, w.now)
    watch_network(w)


def abandon_read(w: World, gp: G) -> bool:
    """Stop waiting for data, and say so, unless it has come."""
    if gp.when < w.net.next_data:
        return False
    w.net.pending = heap_remove(w.gs, w.net.pending, gp)
    w.net.next_data = earliest(w.gs, w.net.pending)
    w.net.waiters -= 1
    return True


def collect_arrived(w: World, until: int) -> None:
    """Bring epoll's ready list up to date. Go learns nothing of this."""
    net = w.net
    while earliest(w.gs, net.pending) <= until:
        gp = w.gs[net.pending]
        net.pending = heap_remove(w.gs, gp.id, gp)
        push_back(w, net.ready, gp)
        net.core = gp.net_core
        take_interrupt(w, w.cores[net.core], gp.when)
    net.next_data = earliest(w.gs, net.pending)
    w.control.horizon, w.control.runway = min(w.control.horizon, net.next_data), 0


def watch_network(w: World) -> None:
    """Have Linux wake whichever thread is in epoll_wait when the next data arrives."""
    watcher = w.net.poller if is_shared(w) else w.net.dedicated
    if watcher:
        interrupt_at(w, w.ms[watcher].thread, w.now if w.net.ready.size else w.net.next_data)


def netpoll(w: World, mp: M) -> GQueue:
    """The Gs whose data has come, now runnable, latest first."""
    found = w.batch
    if is_shared(w) == (mp.id == w.net.dedicated):
        return found
    w.owed += w.costs.poll
    while found.size < EVENTS_PER_POLL and w.net.ready.size:
        gp = pop(w, w.net.ready)
        w.net.waiters -= 1
        w.owed += w.costs.ready
        unpark(w, gp, 0)
        log(w, EventKind.POLL_READY, gp, mp, w.now - gp.when)
        push_front(found, gp)
    return found


def block_in_netpoll(w: World, mp: M, until: int) -> None:
    """Sleep in epoll_wait, without a P. Its timeout is whole milliseconds, and at least one."""
    net = w.net
    net.poller = mp.id
    net.poll_until = until
    mp.task = Task.POLL_RETURN
    delay = max(until - w.now, 0)
    timeout = -1 if until == NEVER else max(delay // MS, min(delay, 1)) * MS
    mp.poll_timer = until if timeout else NEVER
    mp.poll_timeout = NEVER if timeout < 0 else w.now + timeout
    log_m(w, EventKind.POLL_BLOCK, mp, timeout, delay, net.waiters)
    if not timeout or (is_shared(w) and net.ready.size):
        return
    start = w.now + w.owed
    if timeout > 0:
        arm_timer(w, start + timeout)
    block(w, mp.thread)
    if timeout > 0:
        # Linux lets a poll overrun by 0.1%, if that is more than the thread's timer slack.
        slack = max(w.hardware.timer_slack, min(timeout // 1000, MAX_EPOLL_SLACK))
        interrupt_at(w, mp.thread, start + timeout + slack)
    watch_network(w)


def poll_for_all(w: World, mp: M) -> None:
    """What-if: a thread that only waits for the network, and feeds the global queue."""
    found = netpoll(w, mp)
    if found.size:
        injectglist(w, mp, found)
    else:
        block(w, mp.thread)
        watch_network(w)
