"""A failure prints its seed; `random_scenarios.scenario_text(seed)` is the file that replays it."""

import random

import invariants
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_scenarios import injection, scenario_text

from gmp_tui import Simulation
from gmp_tui.scenario.load import loads

pytestmark = pytest.mark.usefixtures("compiled")
seeds = st.integers(0, 10**9)


def disturb(simulation, rng):
    if not simulation.finished and rng.random() < 0.15:
        simulation.inject(**injection(rng))


@settings(max_examples=150)
@given(seeds)
def test_invariants_hold_all_through_a_run(seed):
    rng = random.Random(seed)
    simulation = Simulation(loads(scenario_text(seed)))
    for _ in range(60):
        simulation.step(rng.choice((1, 1, 7, 60)))
        disturb(simulation, rng)
        invariants.check(simulation.world)
    before = simulation.now_ns
    assert simulation.step(20_000).finished or simulation.now_ns > before, "time stands still"


@settings(max_examples=60)
@given(seeds)
def test_compiled_and_interpreted_runs_reach_the_same_bytes(seed):
    snapshots = []
    for interpreted in (False, True):
        rng = random.Random(seed)
        simulation = Simulation(loads(scenario_text(seed)), interpreted=interpreted)
        for _ in range(8):
            disturb(simulation.step(100), rng)
        snapshots.append(simulation.snapshot())
    assert snapshots[0] == snapshots[1]


@settings(max_examples=80)
@given(seeds)
def test_every_decision_has_its_words(seed):
    simulation = Simulation(loads(scenario_text(seed))).step(1500)
    for event in simulation.events(0, simulation.log_length):
        assert event.text[0] != " " and "  " not in event.text, event
        assert event.why.endswith(".") and "  " not in event.why and " ." not in event.why, event


@settings(max_examples=80)
@given(seeds)
def test_the_parts_of_a_span_add_up_to_its_samples(seed):
    simulation = Simulation(loads(scenario_text(seed))).step(5000)
    audit = simulation.audit(goid=1)
    assert audit.goroutine.split.total_ns == simulation.now_ns
    for number, name in enumerate(simulation.program.spans):
        span = simulation.world.spans[number]
        if span.count:
            assert audit.spans[name].every.total_ns == span.total
            assert audit.spans[name].slowest.split.total_ns == span.most
            assert min(audit.spans[name].slowest.split.parts.values()) >= 0
