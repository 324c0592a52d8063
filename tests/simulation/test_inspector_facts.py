"""What the inspector says is so in the state, and agrees with the log."""

import random
import re
from collections import Counter

import pytest
from invariants import heap, rows
from random_scenarios import injection, scenario_text
from runs import MS, start

from gmp_tui import Simulation
from gmp_tui.model.codes import GStatus, ThreadState
from gmp_tui.model.details import Kind, Subject
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.scenario.reading import loads
from gmp_tui.simulation.inspection import details
from gmp_tui.simulation.observe import global_queue, local_queue, walk


def facts(simulation, kind, number=0, name=""):
    found = details(simulation, Subject(kind, name=name) if name else Subject(kind, number))
    return {"summary": found.summary, **dict(found.facts)}


def thread(w, number):
    return next(mp for mp in rows(w.ms) if mp.number == int(number) and mp.task)


def nth(queue, place):
    return list(queue)[int(place.replace(",", "")) - 1].id


PLACES = {
    r"number ([\d,]+) in the global queue": lambda w, gp, n: nth(global_queue(w), n) == gp.id,
    r"number (\d+) in P(\d+)'s queue": lambda w, gp, n, p: (
        nth(local_queue(w, w.ps[int(p) + 1]), n) == gp.id
    ),
    r"in P(\d+)'s runnext": lambda w, gp, p: w.ps[int(p) + 1].runnext == gp.id,
    r"on M(\d+) with P(\d+)": lambda w, gp, m, p: (
        thread(w, m).curg == gp.id and w.ps[int(p) + 1].m == thread(w, m).id
    ),
    r"on M(\d+), with no P": lambda w, gp, m: thread(w, m).curg == gp.id and not thread(w, m).p,
    r"passed to its own M(\d+)": lambda w, gp, m: thread(w, m).lockedg == gp.id,
    r"held back until marking ends": lambda w, gp: gp.id in ids(walk(w, w.sched.disabled)),
    r"parked for .*": lambda w, gp: gp.status == GStatus.WAITING,
}


def ids(gs):
    return [gp.id for gp in gs]


def check_goroutine(simulation, gp, seen):
    w, said = simulation.world, facts(simulation, Kind.G, gp.goid)
    matches = ((place, re.search(f", {place}$", said["summary"])) for place in PLACES)
    place, match = next((place, match) for place, match in matches if match)
    assert PLACES[place](w, gp, *match.groups()), said
    awaited = said.get("waits for", "")
    seen.update([place, awaited.split(",")[0], *said])
    if awaited.startswith("the network"):
        assert gp.id in ids([*heap(w.gs, w.net.pending), *walk(w, w.net.ready)]), said
    if awaited == "a connection":
        assert not w.loads[gp.load].backlog, said
    if awaited.startswith(("a timer", "a ticker")):
        assert gp.id in ids(heap(w.gs, w.ps[gp.timer_p].timers)), said
    if "GC debt" in said:
        assert w.gc.blacken, said
    if said.get("woken by") == "a timer, last time":
        log = simulation.records()
        own = log[log["goid"] == gp.goid]["rule"].tolist()
        timers = (EventKind.TIMER, EventKind.CANCEL)
        wakes = [
            rule for rule in own if rule in (*timers, EventKind.POLL_READY, EventKind.RUN_WORKER)
        ]
        assert wakes[-1] in timers, said


def test_the_inspector_agrees_with_the_state_of_random_runs():
    seen = Counter()
    for seed in range(100):
        rng = random.Random(seed)
        simulation = Simulation(loads(scenario_text(seed)), interpreted=True)
        if seed % 4 == 0:  # or too few goroutines would be held back
            simulation.inject("gc", changes={"policy.concurrent_mark": "false"})
        while not simulation.step(rng.randint(1, 120)).finished and simulation.position < 400:
            w = simulation.world
            alive = [gp for gp in rows(w.gs) if gp.status != GStatus.DEAD]
            for gp in rng.sample(alive, min(len(alive), 12)):
                check_goroutine(simulation, gp, seen)
            for mp in (mp for mp in rows(w.ms) if mp.number >= 0 and mp.task):
                if "slowed" in facts(simulation, Kind.M, mp.number):
                    assert mp.thread.state == ThreadState.ON_CORE
                    seen["slowed"] += 1
            pp = w.ps[rng.randint(1, w.sched.gomaxprocs)]
            if "running" in facts(simulation, Kind.P, pp.number):
                assert w.gs[w.ms[pp.m].curg].status == GStatus.RUNNING
            if rng.random() < 0.2:
                simulation.inject(**injection(rng))
    locked = start("lockthread; go other; repeat 3 { yield }", procs=1, other="yield; yield")
    while not locked.step().finished:  # or it may never be seen on its way to its own thread
        check_goroutine(locked, locked.world.gs[locked.world.sched.main], seen)
    wanted = {*PLACES, "the network", "a connection", "a timer", "GC debt", "woken by", "slowed"}
    assert wanted - set(seen) == set()


def test_an_accept_loop_with_no_request_waits_for_a_connection():
    load = 'load = [{ func = "w", rate = 10, start = "1s" }]'
    simulation = start("sleep 1ms; sleep 2s", load, w="cpu 1us").seek_time(MS)
    (goid,) = {event.goid for event in simulation.events(0, 99) if event.rule == "BLOCK_NET"}
    assert facts(simulation, Kind.G, goid)["waits for"] == "a connection"


@pytest.mark.parametrize(
    ("rule", "state"), [("LOCK_HANDOFF", "on its way to the first waiter"), ("LOCK", "held by G")]
)
def test_a_lock_that_is_being_handed_over_is_not_called_free(rule, state):
    simulation = start("repeat 3 { go w }; join", w="repeat 9 { lock m; cpu 600us; unlock m }")
    while not any(event.rule == rule for event in simulation.frame().events):
        simulation.step()
    assert facts(simulation, Kind.LOCK, name="m")["summary"].startswith(state)
