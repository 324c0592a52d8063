"""Writes a scenario's settings and program into a World.

Every setting is data in the World, never a constant of the compiled kernel, so one compilation
serves every scenario. An injection calls `configure` and `link` again in mid-run.
"""

from functools import lru_cache

from gmp_tui.kernel.base.agenda import END_SLOT, post
from gmp_tui.kernel.base.state import LOG_ROWS, NEVER, Load
from gmp_tui.kernel.cpu.before_main import catch_up_with_main
from gmp_tui.kernel.cpu.throttle import quota_event
from gmp_tui.kernel.gmp.procs import allow_procs
from gmp_tui.kernel.source.clocks import SPARE_GS
from gmp_tui.kernel.step.boot import schedinit
from gmp_tui.kernel.step.interp import OPS_PER_EVENT
from gmp_tui.model.c_structs import fill
from gmp_tui.model.opcodes import Code, Instruction, Op
from gmp_tui.model.program import Program
from gmp_tui.model.releases import costs_in, default_gomaxprocs, release_of
from gmp_tui.model.runtime_routines import Func
from gmp_tui.model.scenario import Scenario
from gmp_tui.model.settings import (
    MAX_DURATION,
    MAX_PS,
    MAX_SELECT_CASES,
)
from gmp_tui.simulation.go_setup import load_go
from gmp_tui.simulation.machine_setup import add_neighbours, build_machine, configure_machine
from gmp_tui.simulation.steering import steer
from gmp_tui.simulation.world_memory import Memory, bytes_of_rows

# The most rows that one event adds. Restarting the world can start a thread for every P.
_HEADROOM = {
    "gs": SPARE_GS,
    "ms": MAX_PS + 8,
    "entities": MAX_PS + 8,
    "slots": MAX_PS + 8,
    "agenda": MAX_PS + 8,
    "sudogs": MAX_SELECT_CASES,
    "abandoned": 1,
    "contexts": 2,
    "cells": 2 * OPS_PER_EVENT,
    "open_samples": OPS_PER_EVENT,
    "output": OPS_PER_EVENT,
}
_WITH_NIL_ROW = "gs ms entities sudogs abandoned cells open_samples loads clients contexts"


def build_world(scenario: Scenario, program: Program) -> Memory:
    memory = Memory()
    w = memory.world
    for name, rows in _HEADROOM.items():
        getattr(w, name).headroom = rows
    for name in _WITH_NIL_ROW.split():
        memory.use(name, 1)
    memory.use("global_ring", 1)
    memory.reserve("log", LOG_ROWS)
    w.control.writes_log = True
    w.ms[0].number = w.ms[0].thread.core = -1
    w.seed = scenario.seed % NEVER
    w.control.barrier = NEVER

    build_machine(memory, scenario.machine)
    configure(memory, scenario)
    link(memory, program)
    if program.go:
        load_go(memory, scenario, program.go, len(program.spans))
    for number, (name, capacity) in enumerate(scenario.channels.items()):
        w.chans[number].capacity, w.chans[number].any_order = capacity, name in scenario.unordered
    for number, load in zip(
        memory.use("loads", len(scenario.loads) + 1), scenario.loads, strict=True
    ):
        fill(w.loads[number].traffic, load.traffic)
        w.loads[number].func = program.numbers[load.func]
        w.loads[number].span = program.spans.index(load.func)
        if load.traffic.clients:
            _add_clients(memory, w.loads[number], program.think_times[number - 1])
    post(w, END_SLOT, scenario.duration or MAX_DURATION)
    quota_event(w)

    gomaxprocs = scenario.runtime.gomaxprocs or w.limits.default_gomaxprocs
    w.limits.custom_gomaxprocs = scenario.runtime.gomaxprocs != 0
    _allow_ps(memory, gomaxprocs)
    reserve_goroutines(memory, gomaxprocs + len(scenario.loads) + len(Func))
    schedinit(
        w,
        gomaxprocs,
        program.numbers["main"],
        scenario.heap.at_start > 0,
        scenario.machine.memory_limit,
    )
    add_neighbours(memory, scenario.machine, scenario.machine.neighbour)
    catch_up_with_main(w)
    steer(memory, scenario.schedule, scenario.program_lines)
    memory.make_room()
    return memory


def configure(memory: Memory, scenario: Scenario) -> None:
    """Copy in every setting that can change during a run."""
    w = memory.world
    machine, runtime = scenario.machine, scenario.runtime
    release = release_of(runtime)
    fill(w.costs, costs_in(release, scenario.costs))
    fill(w.heap, scenario.heap)
    fill(w.policy, scenario.policy)
    fill(w.release, release)
    w.limits.async_preempt = runtime.async_preempt and release.signal_preemption
    w.limits.gogc = runtime.gogc
    w.limits.gomemlimit = runtime.gomemlimit
    w.limits.max_threads = runtime.max_threads
    w.limits.max_stack = runtime.max_stack
    w.limits.default_gomaxprocs = default_gomaxprocs(release, machine)
    if not runtime.gomaxprocs:
        _allow_ps(memory, w.limits.default_gomaxprocs)
    configure_machine(w, machine)


def link(memory: Memory, program: Program) -> None:
    """Add whatever the program has that the world lacks."""
    w = memory.world
    added = program.code[memory.use("code", len(program.code)).start :]
    if added:
        rows, procs, calls_c = _laid_out(added)
        bytes_of_rows(w.code)[-len(rows) :] = rows
        for count in procs:
            _allow_ps(memory, count)
        w.sched.iscgo |= calls_c
    for row in memory.use("knots", len(program.knots)):
        w.knots[row].x, w.knots[row].value = program.knots[row]
    for number in memory.use("functions", len(program.functions)):
        entry, end = (*program.entries[number : number + 2], len(program.code))[:2]
        w.functions[number].entry = entry
        w.functions[number].joins = any(op.code == Op.JOIN for op in program.code[entry:end])
    for number in memory.use("chans", len(program.channels)):
        w.chans[number].label = number
    for number in memory.use("locks", len(program.locks)):
        w.locks[number].label = number
    memory.use("spans", len(program.spans))


@lru_cache(maxsize=2)  # the app and `explore` build several worlds for one program
def _laid_out(code: tuple[Instruction, ...]) -> tuple[bytes, list[int], bool]:
    """The kernel's rows, the numbers of Ps that they ask for, and whether they use cgo."""
    rows = b"".join(map(_as_code, code))  # type: ignore[arg-type]
    procs = [op.procs for op in code if op.code is Op.RESIZE]
    return rows, procs, Op.CGO in {op.code for op in code}


def _as_code(op: Instruction) -> Code:
    code, subject, target, first, second, shape, variant, line = op
    return Code(code, code.group, shape, variant, subject, target, line, first, second)


def _add_clients(memory: Memory, load: Load, think: Instruction) -> None:
    clients = memory.world.clients
    load.think = _as_code(think)
    for row in memory.use("clients", clients.used + load.traffic.clients):
        clients[row].id, clients[row].heap_sibling, load.served = row, load.served, row


def reserve_goroutines(memory: Memory, count: int) -> None:
    """For creating more at once than a table's headroom allows."""
    memory.reserve("gs", memory.world.gs.used + count)


def _allow_ps(memory: Memory, count: int) -> None:
    memory.reserve("ps", count + 1)
    allow_procs(memory.world, count)
