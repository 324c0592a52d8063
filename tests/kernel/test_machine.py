"""Linux and the hardware."""

from statistics import mean

import pytest
from runs import MS, SECOND, SETTLED, US, Logged, only_costs, run, start

from gmp_tui.model.event_kinds import EventKind, Move
from gmp_tui.model.time_splits import Part

pytestmark = pytest.mark.usefixtures("compiled")

ONE_CORE = "machine.cores_per_node = 1"
TWO_NODES = "machine.nodes = 2; machine.cores_per_node = 1"


def hogs(count, settings, work="100ms", procs=None):
    return run(f"repeat {count} {{ go hog }}; join", settings, procs, hog=f"cpu {work}")


def beside(neighbour, main="cpu 100ms"):
    return run(main, f"{ONE_CORE}; machine.neighbour = [{{ {neighbour} }}]")


def test_more_ps_than_cores_take_turns_by_linuxs_slices():
    def turn(settings):
        log = Logged(
            "repeat 2 { go hog }; join",
            f"{ONE_CORE}; {only_costs()}; {settings}",
            procs=2,
            hog="cpu 50ms",
        )
        assert log.result.elapsed_ns == pytest.approx(100 * MS, rel=0.02)
        return max(log.numbers(EventKind.OS_RESUME, "a"))

    assert 3.5 * MS < turn("") < 8.1 * MS
    assert turn('machine.os_slice = "500us"') < 1.2 * MS


def test_threads_spread_over_idle_cores():
    assert hogs(64, "machine.nodes = 4; machine.cores_per_node = 16").elapsed_ns < 110 * MS


def test_a_cpuset_limits_the_cores_and_the_default_gomaxprocs():
    log = Logged("repeat 8 { go hog }; join", 'machine.cpuset = "1,3"', hog="cpu 5ms")
    assert log.result.gomaxprocs == 2
    assert {row["core"] for row in log.rows(EventKind.COMPUTE)} == {1, 3}


def test_smt_siblings_share_a_core_and_are_used_last():
    smt = "machine.cores_per_node = 2; machine.threads_per_core = 2"
    assert hogs(2, smt).elapsed_ns == pytest.approx(100 * MS, rel=0.02)
    assert hogs(4, smt).elapsed_ns == pytest.approx(200 * MS / 1.25, rel=0.02)


def test_waking_a_thread_takes_time():
    costs = only_costs(timer_wake="1us", thread_wake="10us", deep_wake="100us")
    main = "measure short { syscall 50us }; measure long { syscall 1ms }"
    spans = run(main, f"{costs}; policy.sysmon = false").spans
    assert spans["short"].max_ns == pytest.approx(61 * US, abs=9)
    assert spans["long"].max_ns == pytest.approx(1111 * US, abs=9)


def test_a_thread_that_finds_its_core_taken_moves_and_pays():
    def nap(cost):
        neighbour = 'machine.neighbour = [{ cpus = "0", start = "2ms" }]'
        settings = f'policy.sysmon = false; {neighbour}; costs.migration = "{cost}"'
        result = run("measure s { rawsyscall 5ms }", settings)
        assert result.migrations == 1
        return result.spans["s"].max_ns

    assert nap("300us") - nap("0") == 300 * US


@pytest.mark.parametrize(("nice", "share"), [(0, 0.5), (5, 0.75), (-5, 0.25)])
def test_a_neighbour_takes_its_weighted_share(nice, share):
    assert SECOND / beside(f"nice = {nice}", "cpu 1s").elapsed_ns == pytest.approx(share, abs=0.03)


def test_a_neighbour_comes_and_goes():
    assert beside('start = "20ms", stop = "60ms"').elapsed_ns == pytest.approx(120 * MS, rel=0.04)


def test_a_realtime_neighbour_always_wins_and_sysmon_waits_too():
    result = beside('realtime = true, busy = "30ms", idle = "10ms"')
    assert result.elapsed_ns == pytest.approx(430 * MS, rel=0.08)
    log = Logged(
        "cpu 30ms", f'{ONE_CORE}; machine.neighbour = [{{ realtime = true, start = "1ms" }}]'
    )
    assert log.first(EventKind.PREEMPT_REQUEST)["time"] > 950 * MS


@pytest.mark.parametrize(
    ("release", "limit", "procs"), [("1.26", 2.5, 3), ("1.25", 0.5, 2), ("1.24", 2.5, 8)]
)
def test_the_default_gomaxprocs_follows_the_quota_since_1_25(release, limit, procs):
    settings = f'machine.cores_per_node = 8; machine.cpu_limit = {limit}; runtime.go = "{release}"'
    assert run("", settings).gomaxprocs == procs


@pytest.mark.parametrize(("main", "procs"), [("", 2), ("gomaxprocs 4", 4)])
def test_go_follows_a_new_quota_unless_gomaxprocs_was_set(main, procs):
    simulation = start(f"{main}; repeat 300 {{ cpu 1ms; sleep 9ms }}").seek_time(SECOND // 2)
    assert simulation.inject(changes={"machine.cpu_limit": 2}).run().result().gomaxprocs == procs


def test_memory_stays_where_it_was_first_touched():
    neighbour = 'machine.neighbour = [{ cpus = "0", start = "9ms", realtime = true }]'
    main = "measure near { touch 8MB }; rawsyscall 20ms; measure far { touch 24MB }"
    settings = f"{TWO_NODES}; machine.distances = [[10, 20], [20, 10]]; {neighbour}"
    simulation = start(main, f"{settings}; {SETTLED}; policy.sysmon = false").run()
    result = simulation.result()
    assert result.remote_share == 0.75
    assert result.spans["far"].max_ns == pytest.approx(6 * result.spans["near"].max_ns, rel=0.01)
    far = simulation.audit().spans["far"].every
    assert far.parts[Part.REMOTE_MEMORY] == pytest.approx(far.total_ns / 2, rel=0.01)


def test_a_move_across_nodes_costs_more():
    def elapsed(cost):
        machine = f"{TWO_NODES}; machine.distances = [[10, 30], [30, 10]]; policy.sysmon = false"
        neighbour = 'machine.neighbour = [{ cpus = "0", start = "2ms", realtime = true }]'
        return run("cpu 9ms", f'{machine}; {neighbour}; costs.migration = "{cost}"', 1).elapsed_ns

    assert elapsed("300us") - elapsed("0") == 900 * US


def test_a_thread_that_wakes_preempts_one_that_has_had_its_share():
    neighbour = "machine.neighbour = [{}]; policy.sysmon = false"
    result = run("repeat 20 { measure s { rawsyscall 5ms } }", f"{ONE_CORE}; {neighbour}")
    assert result.spans["s"].p50_ns < 5.2 * MS


def test_a_running_thread_keeps_its_slice_against_one_that_wakes():
    """The neighbour is picked afresh each time that we sleep, for less than its slice."""
    settings = f"{ONE_CORE}; machine.neighbour = [{{}}]; policy.sysmon = false"
    naps = run("repeat 50 { measure s { rawsyscall 200us }; cpu 1ms }", settings).spans["s"]
    assert 2 * MS < naps.p90_ns < 5 * MS


def test_interrupts_take_time_from_a_busy_core():
    def elapsed(cost):
        settings = f'{ONE_CORE}; policy.sysmon_period = "1ms"; {only_costs(interrupt=cost)}'
        return run("cpu 100ms", settings).elapsed_ns

    assert elapsed("100us") - elapsed("0") == pytest.approx(10 * MS, rel=0.15)


def test_a_core_that_falls_idle_pulls_a_waiting_thread_before_the_next_tick():
    settings = "machine.cores_per_node = 2; policy.sysmon = false"
    main = "repeat 3 { go worker }; join"
    log = Logged(main, settings, procs=3, worker="if $i == 0 { cpu 1ms } else { cpu 2ms }")
    assert log.result.elapsed_ns < 3.6 * MS


def test_only_on_a_busy_node_do_threads_wait_long_while_there_are_enough_cores():
    def long_waits(rate):
        settings = f'machine.cores_per_node = 2; load = [{{ func = "job", rate = {rate} }}]'
        log = Logged("sleep 1s", settings, job="cpu exp(500us); net 1ms; cpu 400us")
        return sum(ns > 2 * MS for ns in log.numbers(EventKind.OS_RESUME, "a"))

    assert long_waits(1700) > 3 * long_waits(200)


def test_a_thread_that_has_just_run_moves_to_an_idle_core_only_at_a_tick():
    """The neighbour on core 1 leaves just after the one on core 0 has pushed main aside."""
    pushy = '{ cpus = "0", realtime = true, start = "1ms" }'
    leaving = '{ cpus = "1", realtime = true, stop = "1100us" }'
    settings = f"machine.cores_per_node = 2; machine.neighbour = [{pushy}, {leaving}]"
    log = Logged("cpu 5ms", f"{settings}; policy.sysmon = false")
    assert (
        log.first(EventKind.OS_MIGRATE)["time"] % (4 * MS)
        == log.simulation.world.hardware.tick_phase
    )


@pytest.mark.parametrize("seed", range(3))
def test_threads_take_every_physical_core_of_both_sockets_before_any_sibling(seed):
    machine = "machine.nodes = 2; machine.cores_per_node = 20; machine.threads_per_core = 2"
    result = run("repeat 40 { go hog }; join", machine, seed=seed, hog="cpu 3s")
    assert result.elapsed_ns < 3.15 * SECOND


def test_a_running_thread_moves_off_a_busy_sibling_when_a_core_falls_idle():
    machine = "machine.cores_per_node = 2; machine.threads_per_core = 2"
    neighbour = 'machine.neighbour = [{ threads = 2, cpus = "2-3", realtime = true, stop = "9ms" }]'
    log = Logged("repeat 2 { go hog }; join", f"{machine}; {neighbour}", 2, hog="cpu 200ms")
    assert Move.OFF_SIBLING in log.numbers(EventKind.OS_MIGRATE, "c")
    assert 204 * MS < log.result.elapsed_ns < 225 * MS


def test_running_threads_move_to_a_node_that_has_emptied():
    neighbour = 'machine.neighbour = [{ threads = 4, cpus = "4-7", stop = "50ms" }]'
    settings = f"machine.nodes = 2; {neighbour}; policy.sysmon = false"
    log = Logged("sleep 5ms; repeat 4 { go hog }; join", settings, 4, hog="cpu 1s")
    pushed = [row for row in log.rows(EventKind.OS_MIGRATE) if row["c"] == Move.PUSHED]
    assert [row["core"] >= 4 > row["a"] for row in pushed] == [True, True]


def test_a_locked_threads_round_trip_locks_into_no_quick_or_slow_order():
    def trip(wake_us):
        settings = f'machine.cores_per_node = 2; costs.thread_wake = "{wake_us}us"'
        main = "go other; lockthread; repeat 3000 { measure trip { send out; recv back } }"
        chans, other = "chan = { out = 0, back = 0 }", "loop { recv out; send back }"
        runs = (run(main, f"{settings}; {chans}", seed=seed, other=other) for seed in range(20))
        return mean(result.spans["trip"].mean_ns for result in runs)

    trips = [trip(wake_us) for wake_us in range(6, 26, 2)]
    assert max(trips) < 2 * min(trips)
