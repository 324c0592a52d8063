"""Writes a scenario's machine, its cgroups and its neighbours into a World."""

from collections import Counter
from collections.abc import Iterable
from itertools import product

from gmp_tui.kernel.base.agenda import FIRST_CORE_SLOT, FIRST_THREAD_SLOT, VACANT
from gmp_tui.kernel.base.hardware import LOCAL_DISTANCE, NO_CORE, OUR_PROCESS, Process
from gmp_tui.kernel.base.rng import MASK, linux_random, substream
from gmp_tui.kernel.base.state import NEVER, World
from gmp_tui.kernel.cpu.before_main import stagger_balancing
from gmp_tui.kernel.cpu.cores import LONGEST_AVERAGE_IDLE
from gmp_tui.kernel.cpu.eevdf import NICE_0_WEIGHT, TICK
from gmp_tui.kernel.cpu.neighbours import start_neighbour
from gmp_tui.kernel.cpu.quota import set_bandwidth
from gmp_tui.kernel.cpu.runqueue import share_machine
from gmp_tui.model.settings import DEFAULT_CPU_WEIGHT, US, Machine, Neighbour
from gmp_tui.simulation.world_memory import Memory

LINUX_BASE_SLICE = 700 * US
LINUX_STREAM = -1 << 32
GOLDEN_STEP = 0x278DDE6E5FD29F05  # 0.618 of the range of a random number


def build_machine(memory: Memory, machine: Machine) -> None:
    """Linux has been up for a while, so its timers are at phases that depend on the seed."""
    w = memory.world
    hardware = w.hardware
    hardware.cpus_per_node = machine.cpus_per_node
    hardware.threads_per_core = machine.threads_per_core
    hardware.smt_throughput = machine.smt_throughput
    hardware.rng = substream(w.seed, LINUX_STREAM)
    hardware.tick_phase = linux_random(w) % TICK
    hardware.pull_chance = 0.5
    for node in memory.use("nodes", machine.nodes):
        for other in range(machine.nodes):
            w.nodes[node].distance[other] = machine.distance(node, other)
    memory.use("queues", machine.cpus)  # the root ones
    for cpu in memory.use("cores", machine.cpus):
        core = w.cores[cpu]
        core.id, core.node = cpu, cpu // machine.cpus_per_node
        core.push_to, core.average_idle = NO_CORE, LONGEST_AVERAGE_IDLE
        stagger_balancing(w, core)
    ours = _add_process(memory, machine.allowed_cpus, machine.cpu_period)
    ours.bandwidth.period_end = _spread_evenly(w.seed, machine.cpu_period)
    hardware.usable_cpus = len(machine.allowed_cpus)
    for place, cpu in enumerate(sorted(machine.allowed_cpus)):
        hardware.usable_nodes[place] = w.cores[cpu].node
    w.contention.mean_distance = _mean_distance(machine) / LOCAL_DISTANCE
    memory.use("slots", FIRST_THREAD_SLOT + 1)
    for place in memory.use("agenda", FIRST_CORE_SLOT + machine.cpus + 2):
        w.agenda[place].when = VACANT


def _spread_evenly(seed: int, period: int) -> int:
    """A phase. Steps of the golden ratio leave no large gap, so a few seeds sample them all."""
    return (seed * GOLDEN_STEP & MASK) * period // (MASK + 1)


def _mean_distance(machine: Machine) -> float:
    """Between two of the CPUs that we may use."""
    nodes = Counter(cpu // machine.cpus_per_node for cpu in machine.allowed_cpus)
    pairs = product(nodes.items(), repeat=2)
    return sum(machine.distance(a, b) * m * n for (a, m), (b, n) in pairs) / nodes.total() ** 2


def _add_process(memory: Memory, cpus: Iterable[int], period: int) -> Process:
    """With a queue on every core."""
    w = memory.world
    (number,) = memory.use("processes", w.processes.used + 1)
    queues = memory.use("queues", w.queues.used + w.cores.used)
    entities = memory.use("entities", w.entities.used + w.cores.used)
    for cpu, (queue_id, entity_id) in enumerate(zip(queues, entities, strict=True)):
        queue, entity = w.queues[queue_id], w.entities[entity_id]
        queue.id, queue.core, queue.process, queue.entity = queue_id, cpu, number, entity_id
        entity.id, entity.owner, entity.weight = entity_id, queue_id, NICE_0_WEIGHT
    process = w.processes[number]
    process.id = number
    process.bandwidth.period_end = linux_random(w) % period
    for cpu in cpus:
        process.cpus[cpu] = True
    return process


def _shares(cgroup: Machine | Neighbour) -> int:
    return round(cgroup.weight * NICE_0_WEIGHT / DEFAULT_CPU_WEIGHT) if cgroup.is_container else 0


def configure_machine(w: World, machine: Machine) -> None:
    """Copy in every setting that can change during a run."""
    # Linux's slice grows with the logarithm of the number of CPUs, up to eight.
    w.hardware.os_slice = machine.os_slice or LINUX_BASE_SLICE * min(machine.cpus, 8).bit_length()
    w.hardware.exact_slice = machine.os_slice != 0
    w.hardware.timer_slack = machine.timer_slack
    ours = w.processes[OUR_PROCESS]
    ours.shares = _shares(machine)
    burst = min(machine.cpu_burst, machine.quota)
    set_bandwidth(w, ours.bandwidth, machine.quota, machine.cpu_period, burst)


def add_neighbours(memory: Memory, machine: Machine, neighbours: tuple[Neighbour, ...]) -> None:
    """Their times count from now."""
    w, period = memory.world, Machine.cpu_period
    for neighbour in neighbours:
        share_machine(w)
        memory.use("neighbour_waits", w.processes.used)
        process = _add_process(memory, neighbour.cpus or range(machine.cpus), period)
        process.shares = _shares(neighbour)
        process.busy, process.idle = neighbour.busy, neighbour.idle
        process.stop = w.now + neighbour.stop if neighbour.stop else NEVER
        set_bandwidth(w, process.bandwidth, round(neighbour.cpu_limit * period), period, 0)
        number = process.id
        memory.make_room()
        for _ in range(neighbour.threads):
            start_neighbour(w, number, neighbour.nice, neighbour.realtime, w.now + neighbour.start)
