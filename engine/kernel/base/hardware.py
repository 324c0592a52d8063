"""The state of the machine under the runtime, and of Linux's scheduler.

Each docstring names the struct of kernel/sched/ that it stands for.
"""

from typing import Annotated

from gmp_tui.model.c_structs import Array, Struct, f64, flag, i32, i64, u8
from gmp_tui.model.settings import MAX_CPUS, MAX_NODES

ANY_NODE = -1
NO_CORE = -1
OUR_PROCESS = 0
LOCAL_DISTANCE = 10
# The levels of scheduling domain: a physical core, a node with its shared cache, and the machine.
SMT, LLC, NUMA = 0, 1, 2
LEVELS = 3


class Average(Struct):
    """sched_avg: a moving average."""

    value: f64
    updated: i64


class Entity(Struct):
    """sched_entity: a thread in its process's queue, or that whole queue in the core's."""

    id: i32
    owner: i32  # the thread, or the FairQueue
    next: i32
    on_queue: flag
    delayed: flag  # asleep, but left in the queue until the others have caught up
    protected: flag  # it is running, and has yet to reach the deadline that it was picked with
    weight: i64
    vruntime: f64
    deadline: f64  # relative to `vruntime` while it is in no queue
    lag: f64  # the virtual time that it was owed when it left its queue
    load: Average


class FairQueue(Struct):
    """cfs_rq: a core has one for each process, and a root one in which those compete."""

    id: i32
    core: i32
    process: i32
    entity: i32  # what stands for it in the root queue
    first: i32  # a list of its entities, the running one included
    current: i32
    count: i32
    weight: i64  # of all of them
    load: Average
    blocked_load: f64  # while it is empty: its load when its core last looked
    runtime: i64  # the quota that this core holds; negative is debt
    throttled: flag
    throttled_since: i64  # NEVER while no thread is in it
    next_throttled: i32


class Domain(Struct):
    """sched_domain: one core's record of balancing at one level."""

    last_balance: i64  # the number of a tick
    failures: i32
    unsettled: flag  # the last look found an imbalance, so the next comes sooner


class Core(Struct):
    """rq: a logical CPU. Unlike other ids, those of cores and nodes start at 0."""

    id: i32
    node: i32
    current: i32  # thread
    waiting: i32  # a list of its other threads, oldest first: throttled and delayed ones too
    queued: i32  # how many of those are awake
    nr_running: i32  # all its threads but the throttled
    realtime: i32  # how many of them are real-time
    push_to: i32  # a core that has asked for the running thread, or NO_CORE
    charged: i64  # the time up to which `current` has been charged
    idle_since: i64  # in the future while its last thread is still on the way out
    average_idle: i64
    billed_until: i64  # in the future while our `cpu_ns` holds time that has yet to pass
    interrupt_end: i64
    must_reschedule: flag
    domains: Annotated[Array[Domain], LEVELS]


class Node(Struct):
    busy_cpus: i32
    busy_cores: i32  # physical ones, with any sibling busy
    utilisation: Average  # of `busy_cpus`
    distance: Annotated[Array[u8], MAX_NODES]


class Bandwidth(Struct):
    """cfs_bandwidth: a cgroup's cpu.max, the pool that cores draw from, and its cpu.stat."""

    quota: i64  # 0 for no limit
    period: i64
    burst: i64
    rewritten: flag  # those three have changed, and the cores have yet to hear of it
    pool: i64
    pool_at_refill: i64
    period_end: i64  # in the past while the period's timer is stopped
    timer_runs: flag
    unused: flag  # nothing has been drawn in this period
    slack_due: i64  # when returned quota is handed out again; 0 for never
    first_throttled: i32  # a list of FairQueues, oldest first
    nr_periods: i64
    nr_throttled: i64
    throttled_ns: i64  # summed over cores
    nr_bursts: i64
    burst_ns: i64


class Process(Struct):
    """task_group: ours or a neighbour's, with its cgroup."""

    id: i32
    shares: i64  # the cgroup's weight; 0 for a plain process, whose threads each have their own
    weight: i64  # of its threads that are in a queue
    load: Average  # of its queues that have a thread
    blocked_load: f64  # of the others
    cpu_ns: i64  # up to when each thread last left a core
    bandwidth: Bandwidth
    # A neighbour's bursts of work.
    busy: i64
    idle: i64
    stop: i64
    cpus: Annotated[Array[flag], MAX_CPUS]


class Throttling(Struct):
    """The spells in which the quota holds back any of our threads, other than sysmon."""

    held: i32  # threads
    since: i64
    until: i64  # the end of the last spell that is over
    total_ns: i64  # of those that are over


class Hardware(Struct):
    cpus_per_node: i32
    threads_per_core: i32
    usable_cpus: i32
    shared: flag  # there are neighbours; until then the root queues are left out
    limited: flag  # some process has a quota
    crowded_cores: i32  # those whose `nr_running` is over 1
    overloaded: flag  # some core was crowded when one last looked
    pull_chance: f64  # how often a core that falls idle has lately found a thread to take
    tick_phase: i64
    calm_ticks: i32  # in a row, with nothing to do
    rng: i64
    smt_throughput: f64
    os_slice: i64
    exact_slice: flag  # slices end on time, not at the next tick
    timer_slack: i64
    migrations: i64
    local_bytes: f64
    remote_bytes: f64
    throttling: Throttling
    usable_nodes: Annotated[Array[u8], MAX_CPUS]  # the node of each CPU in our cpuset
