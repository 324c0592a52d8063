"""A verdict is one that more seeds would repeat, and undone work never earns a good one."""

import json
import random

import pytest

from gmp_tui import Sweep, compare, sweep
from gmp_tui.scenario.reading import loads
from gmp_tui.tui.cli import main

pytestmark = pytest.mark.usefixtures("compiled")

# `draws` shifts every later random number and changes nothing else.
NOISY = """
params = { draws = 0, work = "1ms" }
runtime.gomaxprocs = 2
load = [{ func = "handler", rate = 1200 }]
func = { main = 'sleep 100ms', handler = 'repeat $draws { chance 50% { } }; cpu exp($work)' }
"""
TIMEOUTS = """
duration = "600ms"
params.wait = "20ms"
func.main = 'every 1ms { go call }'
func.call = 'measure call { cpu 200us; chance 4% { net $wait } }'
"""
# With `bad` = 0 each does its work. With 1 it stalls, and so has less to do.
STALLS = {
    "open loop": """
        func.main = 'every 1ms { go job }'
        func.job = 'measure job { if $bad == 1 { chance 20% { recv never } }; WORK }'
    """,
    "load": """
        load = [{ func = "job", rate = 1000 }]
        func = { main = 'sleep 1s', job = 'if $bad == 1 { chance 20% { recv never } }; WORK' }
    """,
    "clients that hang in the span": """
        func.main = 'repeat 2 { go client }; sleep 1s'
        func.client = 'loop { measure job { if $bad == 1 { chance 20% { recv never } }; WORK } }'
    """,
    "clients that hang between samples": """
        func.main = 'repeat 2 { go client }; sleep 190ms'
        func.client = 'loop { measure job { WORK }; if $bad == 1 { chance 20% { recv never } } }'
    """,
    "deadlock": """
        func.main = 'go job; join; if $bad == 1 { recv never }; repeat 99 { go job }; join'
        func.job = 'measure job { WORK }'
    """,
    "cut off": """
        func.main = 'repeat 20 { repeat 5 { go job }; join; if $bad == 1 { sleep 50ms } }'
        func.job = 'measure job { WORK }'
    """,
    "a span never reached": """
        func.main = 'go late; every 4ms { go job }'
        func.job = 'measure job { WORK }'
        func.late = 'if $bad == 1 { recv never }; loop { measure late { WORK } }'
    """,
}


def stalling(name):
    settings = 'duration = "200ms"\nparams.bad = 0\nchan.never = 0\nruntime.gomaxprocs = 2\n'
    return loads(settings + STALLS[name].replace("WORK", "cpu 1ms..2ms; alloc 200KB"))


def standings(*args, **options):
    return [point["standing"] for point in sweep(*args, **options)]


def verdicts(a, b, seeds=10):
    return {key: each.verdict for key, each in compare(a, b, seeds=seeds).differences.items()}


@pytest.fixture
def printed(tmp_path, capsys):
    def run(text, verb, *words):
        (tmp_path / "a.toml").write_text(text)
        assert main([verb, str(tmp_path / "a.toml"), *words]) == 0
        return " ".join(capsys.readouterr().out.split())

    return run


def test_equal_settings_tie_from_any_seed():
    for seed in range(1000, 9000, 1000):
        found = standings(loads(NOISY, seed=seed), {"params.draws": [0, 1, 2]}, budget=2)
        assert "best" not in found and found.count("tied") >= 2


def test_seeds_go_to_the_close_points_until_a_true_difference_shows():
    points = sweep(loads(NOISY), {"params.work": ["1050us", "1ms", "1200us", "5ms"]})
    assert [point["standing"] for point in points] == ["worse", "best", "worse", "unfinished"]
    close, best, _, hopeless = (point["pooled"] for point in points)
    assert best["settled"] and best["low"] < best["median"] < best["high"]
    assert best["seeds"] >= close["seeds"] >= hopeless["seeds"] == 4


def test_clear_losers_run_one_seed():
    text = "params.n = 1\nfunc.main = 'repeat $n { cpu 1ms }'"
    points = sweep(loads(text), {"params.n": range(1, 65)})
    assert [point["pooled"]["seeds"] for point in points] == [16, 4, 4, 4] + [1] * 60
    assert [point["standing"] for point in points] == ["best"] + ["worse"] * 63


def test_the_budget_bounds_the_runs_and_the_answer_repeats():
    def pooled(budget):
        grid = Sweep(loads(NOISY), {"params.draws": range(6)}, budget=budget)
        points = grid.run()
        assert 0 < grid.spent <= budget * 1_000_000
        return [point["pooled"] for point in points]

    small, large = pooled(1), pooled(3)
    assert small == pooled(1) and not all(each["settled"] for each in small)
    assert sum(each["seeds"] for each in small) < sum(each["seeds"] for each in large)


def test_varied_seeds_are_pooled_and_not_ranked(printed):
    vary = ["--vary", "params.draws=0,1", "--vary", "seed=3..7"]
    output = printed(NOISY, "sweep", *vary)
    assert "2 points, medians over 5 seeds" in output and "A tie" in output
    points = json.loads(printed(NOISY, "sweep", *vary, "--json"))
    tails = sorted(point["spans"]["handler"]["p99_ns"] for point in points[:5])
    assert [point["seed"] for point in points] == [3, 4, 5, 6, 7] * 2
    assert {point["pooled"]["median"] for point in points[:5]} == {tails[2]}


def test_one_seed_names_no_winner():
    assert standings(loads(NOISY), {"params.work": ["1ms", "900us"]}, seeds=1) == ["tied"] * 2


def test_the_knee_does_not_move_with_the_seed():
    text = NOISY.replace("100ms", "300ms")
    for seed in range(1000, 7000, 1000):
        found = standings(loads(text, seed=seed), {"load.rate": [400, 1000, 1900]}, budget=5)
        assert found == ["carried", "knee", "overloaded"]


def test_a_point_does_not_win_by_missing_a_rare_deadlock():
    text = """
    params.draws = 0
    chan.never = 0
    func.main = 'repeat $draws { chance 50% { } }; chance 15% { recv never }; cpu 1ms'
    """
    for seed in range(100, 1100, 100):
        assert "best" not in standings(loads(text, seed=seed), {"params.draws": [0, 1]})


def test_an_interrupt_among_later_seeds_keeps_every_point():
    grid = Sweep(loads(NOISY), {"params.draws": [0, 1, 2]})
    rounds = grid.rounds()
    grid.run_round(next(rounds))

    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        grid.run_round(next(rounds), on_run=interrupt)
    assert sorted(point["pooled"]["seeds"] for point in grid.points) == [1, 1, 2]
    assert "best" not in [point["standing"] for point in grid.points]


def test_a_setting_without_effect_is_named(printed):
    text = "params = { idle = 1, work = '1ms' }\nfunc.main = 'cpu $work'"
    output = printed(text, "sweep", "--vary", "params.idle=1,8")
    assert "`params.idle` had no effect" in output and "tie" not in output
    output = printed(text, "sweep", "--vary", "params.idle=1,8", "--vary", "params.work=1ms,2ms")
    assert "`params.idle` had no effect" in output and "`params.work` had" not in output


def test_the_shortest_timeout_is_best_and_a_hang_is_worse(printed):
    output = printed(TIMEOUTS, "sweep", "--vary", "params.wait=20ms,150ms,10s")
    assert "at params.wait=20ms." in output.split("Best")[1]
    assert verdicts(loads(TIMEOUTS), {"params.wait": "10s"})["spans.call.p99_ns"] == "worse"


@pytest.mark.parametrize("name", STALLS)
def test_a_stall_is_better_in_no_figure(name):
    sound = stalling(name)
    stalled = loads(sound.source, overrides={"params.bad": 1})
    forwards = verdicts(sound, stalled)
    assert "better" not in forwards.values() and "lower" in forwards.values()
    assert "worse" not in verdicts(stalled, sound).values()
    for metric in ("p50", "p99", "elapsed", "gc_pause", "sched_latency.p99", "heap_peak_bytes"):
        first, second = standings(sound, {"params.bad": [0, 1]}, metric=metric)
        assert first == "best" and second in ("unfinished", "failed"), metric


def test_fewer_samples_are_no_stall_where_the_program_asks_for_fewer():
    batches = """
    params.size = 1
    func.main = 'repeat $size { measure batch { cpu 1ms } }'
    """
    assert standings(loads(batches), {"params.size": [2, 64]}, metric="elapsed")[0] == "best"
    retries = TIMEOUTS.replace(
        "chance 4% { net $wait }", "if $slow == 1 { measure retry { net 1ms } }"
    )
    assert standings(loads("params.slow = 0" + retries), {"params.slow": [0, 1]})[0] == "best"


POOLED = """
params = { conns = 8, rate = 300 }
chan.pool = "$conns"
load = [{ func = "handler", rate = "$rate" }]
func = { main = 'sleep 1s', handler = 'cpu 50us; SELECT' }
"""
QUERY = "measure query { net 10ms }; recv pool"


@pytest.mark.parametrize(
    "select",
    [
        f"select {{ send pool {{ {QUERY} }} after 2ms {{ }} }}",
        f"select {{ send pool {{ }} default {{ return }} }}; {QUERY}",
    ],
)
def test_turning_requests_away_is_never_better(select):
    scenario = loads(POOLED.replace("SELECT", select))
    ranked = standings(scenario, {"params.conns": [0, 1, 16]}, metric="p50")
    assert ranked == ["unfinished", "unfinished", "best"]
    refusing = loads(scenario.source, overrides={"params.conns": 0})
    assert "better" not in verdicts(scenario, refusing).values()
    assert standings(scenario, {"params.rate": [100, 300, 1500]})[1:] == ["knee", "overloaded"]


@pytest.mark.parametrize("seed", range(1, 200, 20))
def test_a_point_that_hangs_in_a_third_of_the_seeds_never_wins(seed):
    text = """
    params.risky = 0
    chan.never = 0
    func.main = 'go job; sleep 100ms'
    func.job = """ + (
        "'measure job { if $risky == 1 { chance 35% { recv never } } else { cpu exp(9ms) }; "
        "cpu exp(1ms) }'"
    )
    assert standings(loads(text, seed=seed), {"params.risky": [0, 1]}) == ["best", "unfinished"]


def test_where_every_point_stalls_the_least_bad_is_named(printed):
    text = "params.share = 5\n" + TIMEOUTS.replace("4%", "${share}%").replace("20ms", "9s")
    output = printed(text, "sweep", "--vary", "params.share=30,5")
    assert "No point is best" in output and "The least is left at params.share=5." in output
    assert "B leaves more undone" in printed(text, "compare", "--set", "params.share=30")


def test_a_figure_that_the_source_does_not_know_is_left_out():
    comparison = compare(loads(NOISY), {"params.draws": 1}, seeds=2)
    for result in comparison.results(1):
        result.update(cpu_ns=None, sched_latency=None, loads=None, heap_peak_bytes=None)
    for key in ("cpus", "sched_latency.p99_ns", "dropped", "heap_peak_bytes"):
        assert comparison.differences[key].verdict == "unknown"


def random_service(rng):
    """Its requests do `$extra` last, with some chance; every draw is the same whatever that is."""
    steps = ["cpu exp(200us)", "net 1ms..3ms", "alloc 64KB", "lock m; cpu 30us; unlock m", "yield"]
    work = "; ".join(["cpu 100us..400us", *rng.sample(steps, rng.randint(1, 3))])
    work += (
        f"; chance {rng.choice([4, 10, 40])}% {{ if $harm == 1 {{ net {rng.choice([20, 60])}ms }}"
    )
    work += f"; if $harm == 2 {{ {rng.choice(['recv never', 'net 1h', 'sleep 1h'])} }} }}"
    shape = rng.choice(
        [
            'load = [{ func = "job", rate = 1000 }]\nfunc.main = "sleep 1h"\nfunc.job = "WORK"',
            'func.main = "every 1ms { go one }"\nfunc.one = "measure job { WORK }"',
            'func.main = "repeat 6 { go c }; sleep 1h"\nfunc.c = "loop { measure job { WORK } }"',
        ]
    )
    settings = f"duration = '300ms'\nruntime.gomaxprocs = {rng.choice([2, 4])}\n"
    return f"{settings}params.harm = 0\nchan.never = 0\n{shape.replace('WORK', work)}"


@pytest.mark.parametrize("seed", range(12))
def test_slower_or_hanging_requests_never_improve_a_latency_or_win(seed):
    rng = random.Random(seed)
    healthy = loads(random_service(rng), seed=rng.randrange(10**6))
    for harm in (1, 2):
        found = compare(healthy, {"params.harm": harm}, seeds=5).differences
        judged = [each for each in found.values() if harm == 2 or each.metric.span]
        assert [each.metric.key for each in judged if each.verdict == "better"] == []
        # Slow clients in a closed loop send less, which can truly shorten the others' tail.
        eased = harm == 1 and "func.c" in healthy.source
        for figure in ["mean_ns"] if eased else ["mean_ns", "p99_ns", "p999_ns", "max_ns"]:
            each = found[f"spans.job.{figure}"]
            assert each.b >= each.a, figure
    for metric in ("mean", "p99", "max"):
        assert standings(healthy, {"params.harm": [0, 1, 2]}, metric=metric)[0] == "best"
    metric = rng.choice(["p50", "gc_pause", "sched_latency.p99", "heap_peak_bytes", "elapsed"])
    assert standings(healthy, {"params.harm": [0, 2]}, metric=metric) == ["best", "unfinished"]


@pytest.mark.parametrize(
    ("job", "figure", "reason"),
    [
        ("measure job { deadline $limit { net exp(5ms) } }", "p99", "of `job` fails"),
        ("deadline $limit { net exp(5ms) }", "elapsed", "of the goroutines fail"),
    ],
)
def test_a_setting_that_fails_more_often_never_wins(job, figure, reason):
    text = (
        f"params.limit = '1h'\nfunc = {{ main = 'repeat 200 {{ go job }}; join', job = '{job}' }}"
    )
    points = sweep(loads(text), {"params.limit": ["10ms", "1h"]}, metric=figure, seeds=3)
    assert reason in points[0]["pooled"]["undone"]
    assert not points[1]["pooled"]["undone"]
    differences = compare(loads(text), {"params.limit": "10ms"}, seeds=5).differences.values()
    assert "better" not in {each.verdict for each in differences}


CLIENTS = """
chan.pool = 4
load = [{ func = "request", clients = 20, scale = 2, think = "exp(50ms)" }]
func.main = 'sleep 2s'
func.request = 'deadline 30ms { send pool; defer recv pool; net 5ms..15ms }'
"""


def test_a_closed_loop_has_a_knee_and_gets_advice_that_it_can_take(tmp_path, capsys):
    (path := tmp_path / "clients.toml").write_text(CLIENTS)
    assert main(["sweep", str(path), "--vary", "load.clients=2,5,20"]) == 0
    assert "The knee is at load.clients=5," in capsys.readouterr().out
    assert main(["run", str(path), "--set", "load.think=10ms"]) == 0
    assert "no effect" not in capsys.readouterr().err
    assert loads(CLIENTS).loads[0].lightened(100) == ("clients", 10)


def test_a_point_that_finishes_less_does_not_win_because_the_other_leaves_a_straggler():
    scenario = loads("""
    duration = "200ms"
    params.slow = 0
    func.main = 'if $slow == 0 { go straggler }; loop { call job; repeat $slow { sleep 2ms } }'
    func.job = 'measure step { cpu 100us }'
    func.straggler = 'measure step { sleep 1h }'
    """)
    assert standings(scenario, {"params.slow": [0, 1]}) == ["unfinished", "unfinished"]
