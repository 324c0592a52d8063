"""`why` of a file analyses the run as it goes, and that of a Simulation replays it. They agree."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_scenarios import scenario_text

from gmp_tui import LimitError, Simulation, why
from gmp_tui.analysis.paths import history
from gmp_tui.scenario.load import load
from gmp_tui.scenario.reading import loads
from gmp_tui.simulation.single_pass import SinglePass

pytestmark = pytest.mark.usefixtures("compiled")


@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_one_pass_gives_the_answer_of_a_replay(seed):
    scenario = loads(scenario_text(seed))
    try:
        replayed = why(Simulation(scenario).run())
    except LimitError:
        with pytest.raises(LimitError):
            SinglePass(scenario).diagnose()
    else:
        assert SinglePass(scenario).diagnose().to_dict() == replayed.to_dict()


@pytest.mark.parametrize("batch", [7, 500])
def test_a_long_history_ends_at_one_row_however_its_events_are_batched(monkeypatch, batch):
    monkeypatch.setattr(history, "MOST_SIMULATED", 1000)
    simulation = Simulation(load("server")).run()
    whole, parts = history.History(simulation), history.History(simulation)
    for rows in simulation.events_so_far():
        whole.take_in(rows)
        for first in range(0, len(rows), batch):
            parts.take_in(rows[first : first + batch])
    assert 0 < whole.close().until_ns == parts.close().until_ns < simulation.now_ns
    assert whole.start.tolist() == parts.start.tolist()
    assert whole.span_edges.time.tolist() == parts.span_edges.time.tolist()
