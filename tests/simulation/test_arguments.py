"""What people pass from Python."""

import json

import numpy as np
import pytest
from runs import MS

from gmp_tui import ScenarioError, Simulation, sweep
from gmp_tui.scenario.load import load
from gmp_tui.simulation import exports

pytestmark = pytest.mark.usefixtures("compiled")


def test_numpy_numbers_are_numbers():
    assert load("steal", seed=np.int64(7)).seed == 7
    points = json.loads(json.dumps(sweep("steal", {"runtime.gomaxprocs": np.arange(1, 3)})))
    assert [point["gomaxprocs"] for point in points] == [1, 2]


def test_a_time_may_be_a_float():
    step = Simulation.load("steal").seek_time(MS).position
    assert Simulation.load("steal").seek_time(1e6).position == step
    assert Simulation.load("steal").play(1e6, budget_s=60).position == step
    assert Simulation.load("steal").seek_time(float("inf")).finished


def test_mistakes_raise_scenario_errors():
    with pytest.raises(ScenarioError, match="no span `wav`; did you mean `wave`"):
        Simulation.load("steal").histogram("wav")
    with pytest.raises(ScenarioError, match="1 ns or more"):
        next(exports.schedtrace(load("steal"), every_ns=0))
