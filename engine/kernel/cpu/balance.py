"""Load balancing: cores take threads from busier ones.

A core looks at its SMT siblings, then at its node, then at the other nodes. It does so when it
falls idle, unless such spells are short or it seldom finds anything, and at ticks: less often the
more CPUs a domain has, and far less often while it is busy. A thread whose cache is warm moves only
after a few failures, and one that is running after more. Until then, threads share a core, or two
SMT siblings, while another core idles.
"""

from gmp_tui.kernel.base.entities import Thread
from gmp_tui.kernel.base.hardware import LEVELS, NO_CORE, NUMA, OUR_PROCESS, SMT, Core
from gmp_tui.kernel.base.rng import fraction, linux_random
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.cpu.eevdf import TICK
from gmp_tui.kernel.cpu.groups import cpu_load, queue_of, queue_on, thread_load, update_blocked_load
from gmp_tui.kernel.cpu.migration import move_waiting
from gmp_tui.kernel.cpu.placement import IMBALANCE
from gmp_tui.kernel.cpu.runqueue import resched
from gmp_tui.kernel.cpu.topology import (
    is_tolerated,
    is_whole_core_idle,
    may_run_on,
    nr_running_in,
    span,
)
from gmp_tui.model.event_kinds import Move
from gmp_tui.model.settings import MS, US

CACHE_HOT = 500 * US  # sched_migration_cost_ns
BUSY_FACTOR = 16
PULL_MEMORY = 256  # how many searches `pull_chance` is the average of
LEAST_PULL_CHANCE = 1 / 1024
MOST_MOVED = 32  # sched_nr_migrate


def _is_allowed(w: World, thread: Thread, target: Core) -> bool:
    if thread.realtime:
        return not target.realtime and may_run_on(w, thread, target)
    throttled = queue_of(w, thread).throttled or queue_on(w, thread.process, target.id).throttled
    return not throttled and may_run_on(w, thread, target)


def _can_migrate(w: World, thread: Thread, target: Core, level: int) -> bool:
    """A domain puts up with as many failures as its level before it moves a warm thread."""
    is_hot = level > SMT and w.now - thread.last_ran < CACHE_HOT
    return _is_allowed(w, thread, target) and not (
        is_hot and target.domains[level].failures <= level
    )


def _has_thread_for(w: World, source: Core, target: Core) -> bool:
    """False if affinity keeps all its threads from the target, which Linux then looks past."""
    if source.nr_running == 1 and source.current:
        return may_run_on(w, w.ms[source.current].thread, target)
    following = source.waiting
    while following:
        thread = w.ms[following].thread
        if may_run_on(w, thread, target):
            return True
        following = thread.next_waiting
    return False


def _busiest_core(w: World, target: Core, first: int, size: int, by_load: bool) -> int:
    best, most = NO_CORE, 0.0
    for core_id in range(first, first + size):
        core = w.cores[core_id]
        if core.nr_running > int(by_load):
            busyness = cpu_load(w, core) if by_load else float(core.nr_running)
            if busyness > most and _has_thread_for(w, core, target):
                best, most = core_id, busyness
    return best


def balance_newidle(w: World, core: Core) -> None:
    """A core that has run out of threads takes one that waits elsewhere."""
    hardware = w.hardware
    if not hardware.overloaded or core.average_idle < w.costs.idle_search:
        return
    thread = w.ms[_find_waiting(w, core) if hardware.crowded_cores else 0].thread
    # NI_RANDOM: it searches only as often as searching has lately paid.
    searches = fraction(linux_random(w)) < hardware.pull_chance + LEAST_PULL_CHANCE
    hardware.pull_chance += ((thread.id != 0) - hardware.pull_chance) / PULL_MEMORY
    if searches:
        hardware.overloaded = hardware.crowded_cores > 0
        if thread.id:
            move_waiting(w, thread, core, Move.PULLED)


def _find_waiting(w: World, target: Core) -> int:
    """At each level, only the busiest core is tried."""
    for level in range(LEVELS):
        size = span(w, level)
        if size == span(w, level - 1):
            continue
        source = _busiest_core(w, target, target.id - target.id % size, size, False)
        if source != NO_CORE and w.cores[source].nr_running > 1:
            following = w.cores[source].waiting
            while following:
                thread = w.ms[following].thread
                if _can_migrate(w, thread, target, level):
                    return following
                following = thread.next_waiting
    return 0


def balance_at_tick(w: World, core: Core, is_uneven: bool) -> None:
    """sched_balance_domains. Unless `is_uneven`, the caller knows that nothing will be found."""
    tick = w.now // TICK
    for level in range(LEVELS):
        size, domain = span(w, level), core.domains[level]
        interval = size * MS if domain.unsettled else 2 * size * MS
        is_busy = core.nr_running > 0
        ticks = (interval * (BUSY_FACTOR if is_busy else 1) + TICK - 1) // TICK - is_busy
        if size == span(w, level - 1) or tick - domain.last_balance < ticks:
            continue
        domain.last_balance = tick
        if w.hardware.shared:
            for process in range(w.processes.used):
                update_blocked_load(w, queue_on(w, process, core.id))
        domain.unsettled = is_uneven and _should_balance(w, core, level) and _pull(w, core, level)
        if not domain.unsettled:
            domain.failures = 0


def _should_balance(w: World, core: Core, level: int) -> bool:
    """One CPU balances for its group: the first of an idle core, else of the idle, else of all."""
    size, ours = span(w, level - 1), w.processes[OUR_PROCESS].cpus
    first = core.id - core.id % size
    best, best_rank = NO_CORE, -1
    for core_id in range(first, first + size):
        other = w.cores[core_id]
        rank = 0 if other.nr_running else 1 + is_whole_core_idle(w, other)
        # Linux passes the work on to a CPU that the threads may use.
        if rank > best_rank and ours[core_id] == ours[core.id]:
            best, best_rank = core_id, rank
    return best == core.id


def _pull(w: World, core: Core, level: int) -> bool:
    """sched_balance_rq. Return whether the domain was out of balance."""
    size = span(w, level - 1)
    running = nr_running_in(w, core.id - core.id % size, size)
    if running < size or not core.nr_running:
        return _even_out_threads(w, core, level, running)
    return _even_out_load(w, core, level, running)


def _even_out_threads(w: World, core: Core, level: int, running: int) -> bool:
    """The core's group has room, so it takes half of what the fullest group has more."""
    size, whole = span(w, level - 1), span(w, level)
    first = core.id - core.id % whole
    source, most = NO_CORE, running + 1
    for group in range(first, first + whole, size):
        count = nr_running_in(w, group, size)
        if count > most and (count > size or not core.nr_running):
            found = _busiest_core(w, core, group, size, False)
            if found != NO_CORE:
                source, most = found, count
    if source == NO_CORE:
        return False
    if level == NUMA and most <= size and is_tolerated(w, most - running, running):
        return False
    domain, busiest = core.domains[level], w.cores[source]
    _take(w, core, level, busiest, float((most - running) // 2), False)
    if domain.failures > level + 2 and busiest.current:  # active balancing
        thread = w.ms[busiest.current].thread
        if not thread.realtime and _is_allowed(w, thread, core):
            busiest.push_to = core.id
            resched(w, busiest)
            domain.failures = 0
    return True


def _even_out_load(w: World, core: Core, level: int, running: int) -> bool:
    """The core's group is full, so it takes only what brings both groups nearer the average."""
    size, whole = span(w, level - 1), span(w, level)
    first = core.id - core.id % whole
    source, most, own, total = NO_CORE, 0.0, 0.0, 0.0
    for group in range(first, first + whole, size):
        load = 0.0
        for core_id in range(group, group + size):
            load += cpu_load(w, w.cores[core_id])
        total += load
        if group <= core.id < group + size:
            own = load
        elif load > most and nr_running_in(w, group, size) > size:
            found = _busiest_core(w, core, group, size, True)
            if found != NO_CORE:
                source, most = found, load
    average = total * size / whole
    imbalance = min(most - average, average - own)
    if source == NO_CORE or imbalance <= 0 or (running > size and most <= IMBALANCE * own):
        return False
    _take(w, core, level, w.cores[source], imbalance, True)
    return True


def _take(w: World, core: Core, level: int, source: Core, imbalance: float, by_load: bool) -> None:
    """detach_tasks: move that many threads, or that much load. Each failure doubles what fits."""
    domain = core.domains[level]
    leeway = 1 << min(domain.failures, 30)
    moved, following = 0, source.waiting
    while following and imbalance > 0 and source.nr_running > 1 and moved < MOST_MOVED:
        thread = w.ms[following].thread
        following = thread.next_waiting
        amount = thread_load(w, thread) if by_load else 1.0
        if amount <= imbalance * leeway and _can_migrate(w, thread, core, level):
            move_waiting(w, thread, core, Move.BALANCED)
            imbalance -= amount
            moved += 1
    domain.failures = 0 if moved else domain.failures + 1


def is_uneven(w: World) -> bool:
    """Whether balancing could find anything: a queue, shared siblings, or a fuller node."""
    hardware = w.hardware
    if hardware.crowded_cores:
        return True
    fewest, most = w.cores.used, 0
    for node_id in range(w.nodes.used):
        node = w.nodes[node_id]
        has_idle_core = node.busy_cores * hardware.threads_per_core < hardware.cpus_per_node
        if has_idle_core and node.busy_cpus > node.busy_cores:
            return True
        fewest, most = min(fewest, node.busy_cpus), max(most, node.busy_cpus)
    return most - fewest > 1
