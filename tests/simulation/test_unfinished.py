import pytest
from runs import MS, run

pytestmark = pytest.mark.usefixtures("compiled")

REGULAR = 'load = [{ func = "h", rate = 1000, arrivals = "regular" }]'


def test_young_requests_in_flight_understate_nothing():
    left = run("sleep 1s", REGULAR, h="net 200ms").unfinished["h"]
    assert left.count == pytest.approx(200, abs=2) and left.understated == {}
    assert left.oldest_ns == pytest.approx(200 * MS, rel=0.01)


def test_age_counts_from_the_arrival_inside_any_block():
    stuck = "if $i < 30 { net 100ms; repeat 9 { measure inner { net 5s } } }; net 1ms"
    left = run("sleep 1s", REGULAR, h=stuck).unfinished["h"]
    p99 = left.understated["p99_ns"]
    assert p99.older == 30 and p99.at_least_ns == pytest.approx(989 * MS, rel=0.01)
    assert "p90_ns" not in left.understated


def test_the_backlog_counts():
    settings = f'{REGULAR}; runtime.async_preempt = false; duration = "1s"'
    result = run("sleep 900ms; spin 1s", settings, 1, h="cpu 10us")
    left, (load,) = result.unfinished["h"], result.loads
    assert left.count == load.arrived - result.spans["h"].count >= load.arrived - load.accepted > 90
    assert left.understated["p99_ns"].at_least_ns == pytest.approx(90 * MS, rel=0.03)
