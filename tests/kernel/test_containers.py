"""Weights between containers, and what neighbours get."""

import pytest
from runs import MS, run, start

from gmp_tui.scenario.reading import loads
from gmp_tui.support.errors import ScenarioError

pytestmark = pytest.mark.usefixtures("compiled")


def cpus_beside(neighbour, procs=4, ours=""):
    """How many of four CPUs we get, and how many the neighbour does."""
    settings = f'duration = "3s"; machine.neighbour = [{{ threads = 4, {neighbour} }}]; {ours}'
    result = run("repeat 32 { go hog }; join", settings, procs, hog="cpu 9s")
    return result.cpu_ns / result.elapsed_ns, result.neighbours[0].cpu_ns / result.elapsed_ns


@pytest.mark.parametrize("procs", [4, 8, 32])
def test_more_threads_win_nothing_from_a_container_of_equal_weight(procs):
    assert cpus_beside("container = true", procs) == pytest.approx((2, 2), abs=0.12)


def test_more_threads_do_win_against_a_plain_process():
    assert cpus_beside("container = false", 12) == pytest.approx((3, 1), abs=0.2)


def test_requests_divide_the_machine():
    shares = cpus_beside("cpu_request = 3", ours='machine.cpu_request = "1000m"')
    assert shares == pytest.approx((1, 3), abs=0.15)


def test_a_neighbours_limit_leaves_us_the_rest():
    assert cpus_beside("cpu_limit = 1") == pytest.approx((3, 1), abs=0.12)


def test_a_request_can_change_in_mid_run():
    settings = 'duration = "2s"; machine.cores_per_node = 1; machine.neighbour = [{}]'
    simulation = start("cpu 9s", settings).seek_time(1000 * MS)
    result = simulation.inject(changes={"machine.cpu_request": "7.7"}).run().result()
    assert result.cpu_ns == pytest.approx((500 + 750) * MS, rel=0.04)


@pytest.mark.parametrize(("request_", "weight"), [("1m", 1), ("100m", 4), (1, 39), (256, 10_000)])
def test_a_request_becomes_the_weight_that_the_kubelet_gives(request_, weight):
    assert start("", f'machine.cpu_request = "{request_}"').scenario.machine.weight == weight


@pytest.mark.parametrize(
    ("machine", "advice"),
    [
        ("cpu_request = 1\ncpu_weight = 9", "keep one of them"),
        ('cpu_limit = 0.5\ncpu_burst = "51ms"', "here 50 ms"),
        ("neighbour = [{ nice = 3, cpu_request = 1 }]", "is for a container"),
    ],
)
def test_what_linux_would_refuse_is_refused(machine, advice):
    with pytest.raises(ScenarioError, match=advice):
        loads(f"[machine]\n{machine}\n[func]\nmain = 'cpu 1ms'")


def test_idle_mark_workers_delay_a_neighbour():
    def longest_wait(settings):
        neighbour = 'machine.neighbour = [{ busy = "150us", idle = "150us" }]'
        settings = f'duration = "1s"; heap.live = "32MB"; {neighbour}; {settings}'
        return run("loop { net 200us; alloc 128KB }", settings).neighbours[0].wait_max_ns

    assert longest_wait("") > 1 * MS > 4 * longest_wait('runtime.gogc = "off"')


@pytest.mark.parametrize("neighbours", ["[]", "[{ threads = 8, cpu_request = 6 }]"])
@pytest.mark.parametrize("seed", range(3))
def test_a_limit_that_cannot_be_reached_changes_nothing(neighbours, seed):
    machine = f"machine.cores_per_node = 8; machine.neighbour = {neighbours}"
    settings = f'{machine}; machine.cpu_request = 1; load = [{{ func = "api", rate = 600 }}]'
    free, limited = (
        run("sleep 1s", f"{settings}; {limit}", 8, seed, api="cpu 1ms; net 3ms..8ms")
        for limit in ("", "machine.cpu_limit = 8")
    )
    assert (limited.cpu_ns, limited.spans) == (free.cpu_ns, free.spans)
