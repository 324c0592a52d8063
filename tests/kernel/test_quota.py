"""A cgroup's CPU limit, as Linux hands it out."""

from itertools import pairwise
from statistics import median

import pytest
from runs import MS, US, Logged, run, start

from gmp_tui.kernel.cpu.before_main import START_UP_CPU
from gmp_tui.model.event_kinds import CoreWait, EventKind, Relief

pytestmark = pytest.mark.usefixtures("compiled")

WIDE = "machine.cores_per_node = 16"
QUIET = "policy.sysmon = false"
LONG_PERIOD = 'machine.cpu_period = "1s"'


def fan_out(parts, work, settings, seed=1, before="sleep 300ms"):
    main = f"{before}; measure job {{ repeat {parts} {{ go part }}; join }}"
    return run(main, f"{WIDE}; {settings}", 16, seed, part=f"cpu {work}")


def test_how_long_a_job_stalls_depends_on_where_in_the_period_it_starts():
    """It needs 1.2 quotas, so it ends at once only if a period ends while it runs."""
    times = [fan_out(12, "10ms", "machine.cpu_limit = 1", seed).spans["job"] for seed in range(60)]
    times = sorted(span.max_ns for span in times)
    assert times[0] < 16 * MS and 90 * MS < times[-1] < 112 * MS
    assert 35 * MS < median(times) < 75 * MS


def test_a_core_draws_five_milliseconds_and_keeps_one_when_it_falls_idle():
    simulation = start(
        "cpu 2ms; rawsyscall 1ms; cpu 1us", f"machine.cpu_limit = 0.05; {LONG_PERIOD}; {QUIET}", 1
    )
    idle_m = 1 * MS  # on the core where the runtime's spare thread last ran
    assert simulation.frame().quota.pool_ns == 45 * MS - idle_m
    quota = simulation.seek_time(2500 * US).frame().quota
    assert quota.left_ns - quota.pool_ns == pytest.approx(1 * MS + idle_m, abs=100 * US)
    assert quota.left_ns == pytest.approx(48 * MS - START_UP_CPU, abs=100 * US)


def test_a_thread_is_stopped_only_at_a_tick_and_the_next_period_pays_its_debt():
    log = Logged("cpu 95ms", f"machine.cpu_limit = 0.1; {QUIET}", 1)
    stops = log.rows(EventKind.OS_THROTTLE)
    assert len({row["time"] % (4 * MS) for row in stops}) == 1
    assert 1 * MS < max(row["a"] for row in stops) <= 4 * MS
    assert len(stops) in (8, 9)


def test_cores_are_throttled_one_by_one_and_get_what_others_return():
    """The cores that come first take the whole pool for half a millisecond's work each."""
    settings = f"{WIDE}; machine.cpu_limit = 0.025; {LONG_PERIOD}; {QUIET}"
    log = Logged("repeat 8 { go part }; join; sleep 9ms", settings, 8, part="cpu 500us")
    stopped, released = log.first(EventKind.THROTTLE), log.first(EventKind.UNTHROTTLE)
    assert log.first(EventKind.OS_WAIT)["b"] == CoreWait.THROTTLED
    assert any(stopped["time"] < row["time"] < released["time"] for row in log.rows(EventKind.EXIT))
    assert released["b"] == Relief.RETURNED
    assert 5 * MS < released["a"] < 7 * MS


def test_a_wide_burst_stalls_although_it_fits_the_quota():
    results = [fan_out(16, "2ms", "machine.cpu_limit = 0.4", seed) for seed in range(9)]
    assert all(result.cpu_ns < 40 * MS for result in results)
    assert median(result.spans["job"].max_ns for result in results) > 4 * MS


@pytest.mark.parametrize("seed", range(4))
def test_only_a_burst_setting_saves_unused_quota(seed):
    limit = "machine.cpu_limit = 0.5"
    saved = fan_out(4, "20ms", f'{limit}; machine.cpu_burst = "50ms"', seed)
    assert saved.spans["job"].max_ns < 21 * MS and not saved.throttled_ns
    assert fan_out(4, "30ms", limit, seed).spans["job"].max_ns > 100 * MS


def test_cpu_stat_counts_periods_and_sums_throttled_time_over_cpus():
    settings = 'machine.cpu_limit = 1; machine.cpu_burst = "40ms"; duration = "2s"'
    result = run("repeat 4 { go hog }; join", f"{settings}; {QUIET}", 4, hog="cpu 9s")
    stat = result.cpu_stat
    assert stat.nr_periods == 20 and stat.nr_throttled in (19, 20)
    assert stat.usage_usec == result.cpu_ns // US == pytest.approx(2_090_000, rel=0.04)
    assert stat.throttled_usec * US == pytest.approx(4 * result.throttled_ns, rel=0.1)
    assert 1 <= stat.nr_bursts <= 2 and stat.burst_usec == 40_000


def test_an_idle_cgroup_counts_no_periods():
    assert run("sleep 10s", "machine.cpu_limit = 1").cpu_stat.nr_periods < 6


def test_starting_the_process_has_drawn_on_the_first_period():
    """So a burst that fits every later period can stall until the first one ends."""

    def median_time(before):
        runs = (fan_out(16, "2500us", "machine.cpu_limit = 0.5", s, before) for s in range(21))
        return median(result.spans["job"].max_ns for result in runs)

    assert median_time("yield") > 20 * MS
    assert median_time("repeat 16 { go part }; join; sleep 300ms") < 10 * MS


def test_a_few_seeds_try_the_whole_period():
    limited = (start("cpu 1ms", "machine.cpu_limit = 1", seed=seed) for seed in range(1, 9))
    ends = sorted(each.world.processes[0].bandwidth.period_end for each in limited)
    assert max(later - sooner for sooner, later in pairwise([0, *ends, 100 * MS])) < 15 * MS
