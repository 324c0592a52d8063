import dataclasses
import json
import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_scenarios import scenario_text
from runs import MS, start

from gmp_tui import LimitError, Simulation, why
from gmp_tui.experiments.jobs import variant
from gmp_tui.scenario.reading import loads

pytestmark = pytest.mark.usefixtures("compiled")


def server(handler, rate, settings="", main="sleep 1s", **rest):
    load = f'load = [{{ func = "handler", rate = {rate} }}]'
    return start(main, f"{load}; {settings}", handler=handler, **rest)


def crowd(count, worker, settings="", **rest):
    return start(f"repeat {count} {{ go worker }}; join", settings, worker=worker, **rest)


POOL = "repeat 4 { go worker }; sleep 1s"
TOKENS = "repeat 8 { send t }; sleep 1s"
LIMIT = "machine.cores_per_node = 16; machine.cpu_limit = 2"
BURSTS = "repeat 10 { repeat 40 { go worker }; sleep 300ms }"

HEALTHY = {
    "empty": lambda: start(""),
    "light server": lambda: server("cpu exp(300us); net 2ms; alloc 8KB", 2000),
    "server at half load": lambda: server("cpu exp(1ms); net 2ms", 2000),
    "server within its quota": lambda: server("cpu 300us", 1000, LIMIT),
    "slow backend": lambda: server("net 200ms; cpu 50us", 2000),
    "a few blocking calls": lambda: server("syscall 1ms", 1000),
    "short lock": lambda: server("cpu 200us; lock m; cpu 1us; unlock m", 3000),
    "idle pool": lambda: server(
        "send jobs; recv done",
        200,
        "chan = { jobs = 0, done = 0 }",
        POOL,
        worker="range jobs { cpu 2ms; send done }",
    ),
    "roomy semaphore": lambda: server("send s; net 100ms; recv s", 2000, "chan.s = 1000"),
    "awaiting a child's answer": lambda: server(
        "go query; select { recv c { } after 1s { } }", 500, "chan.c = 0", query="net 20ms; send c"
    ),
    "enough tokens": lambda: server("recv t; net 10ms; send t", 300, "chan.t = 8", TOKENS),
    "batch on every CPU": lambda: crowd(2000, "cpu 1ms"),
    "long jobs, one for each P": lambda: crowd(4, "cpu 200ms"),
    "pipeline": lambda: start(
        "go a; go b; go c; join",
        "chan = { x = 8, y = 8 }",
        a="repeat 2000 { cpu 50us; send x }; close x",
        b="range x { cpu 80us; send y }; close y",
        c="range y { cpu 20us }",
    ),
    "many sleepers": lambda: crowd(50_000, "sleep 100ms"),
    "echo left at exit": lambda: start(
        "go echo; repeat 1000 { send a; recv b }",
        "chan = { a = 0, b = 0 }",
        echo="loop { recv a; send b }",
    ),
    "waiting for shutdown": lambda: start(
        "repeat 50 { go worker }; sleep 1h; close done",
        'duration = "1s"; chan.done = 0',
        worker="recv done",
    ),
    "serving for ever": lambda: server("cpu 100us", 500, 'duration = "1s"', "select { }"),
    "waiting for an injection": lambda: start(
        "go worker; sleep 1h",
        'duration = "1s"; chan.c = 0; at = [{ time = "2s", do = "send c" }]',
        worker="recv c",
    ),
}

# Each with its kind, words of its evidence, and a figure that the setting to try must lower.
SICK = {
    "overload": (
        lambda: server("cpu 1ms", 2500, procs=2),
        ("queue-build-up", "had not finished", "p99"),
    ),
    "too few Ps": (lambda: crowd(200, "cpu 1ms", procs=1), ("queue-build-up", "1 P", "elapsed_ns")),
    "no stealing": (
        lambda: crowd(200, "cpu 1ms", "policy.stealing = false"),
        ("queue-build-up", "4 Ps", "elapsed_ns"),
    ),
    "hogs": (
        lambda: server(
            "cpu 50us", 200, "", "repeat 4 { go hog }; sleep 1s", hog="loop { cpu 1ms }"
        ),
        ("starvation", "`hog` (line 5)", "p99"),
    ),
    "main never wakes": (
        lambda: start(
            "go hog; sleep 1ms", 'runtime.async_preempt=false; duration="1s"', 1, hog="loop { }"
        ),
        ("starvation", "could not be preempted", "elapsed_ns"),
    ),
    "a goroutine queued behind a pair": (
        lambda: start(
            "go ping; go pong; measure wait { recv done }",
            "chan = { a = 0, b = 0, done = 1 }",
            1,
            ping="repeat 50 { send a; recv b }; go late; loop { send a; recv b }",
            pong="loop { recv a; send b }",
            late="send done",
        ),
        ("starvation", "`ping` and `pong` handed the P to each other", "p99"),
    ),
    "a measured block that hangs": (
        lambda: start(
            "every 2ms { go req }",
            'duration = "1s"',
            req="measure request { chance 3% { net 9s } }",
        ),
        ("unfinished-requests", "in `req` (line 3), in state `IO wait`", None),
    ),
    "bursts under a quota": (
        lambda: start(BURSTS, LIMIT, 16, worker="cpu 8ms"),
        ("throttling", "lasts 12.5 ms", "throttled_ns"),
    ),
    "a parallel job that fits its quota": (
        lambda: start(
            "repeat 20 { measure job { repeat 16 { go part }; join }; sleep 170ms }",
            "machine.cores_per_node = 16; machine.cpu_limit = 0.5",
            16,
            part="cpu 3ms",
        ),
        ("throttling", "lay unused with other cores", "p99"),
    ),
    "a small request": (
        lambda: server(
            "cpu 1ms",
            200,
            'machine.cpu_request = "500m"; machine.neighbour = [{ threads = 4, cpu_request = 3 }]',
        ),
        ("busy-cores", "our 20 against their 118", "p99"),
    ),
    "idle marking beside a neighbour": (
        lambda: start(
            "loop { net 200us; cpu 400us; alloc 128KB }",
            'duration = "2s"; heap.live = "32MB"; '
            'machine.neighbour = [{ busy = "150us", idle = "150us" }]',
        ),
        ("delayed-neighbour", "every idle P marks", "neighbours"),
    ),
    "too many Ps": (
        lambda: crowd(16, "measure work { cpu 2ms }; cpu 20ms", procs=16),
        ("busy-cores", "16 Ps share 4 CPUs", "p99"),
    ),
    "blocking calls": (
        lambda: crowd(200, "syscall 50ms"),
        ("thread-growth", "`worker` (line 3)", "threads_peak"),
    ),
    "convoy": (
        lambda: crowd(16, "repeat 50 { lock a; unlock a; lock m; cpu 200us; unlock m }"),
        ("lock-convoy", "lock `m`", None),
    ),
    "garbage": (
        lambda: crowd(4, "repeat 2000 { cpu 20us; alloc 128KB }", 'heap.live = "32MB"'),
        ("gc-pressure", "cycles took", "gc_cycles"),
    ),
    "tight memory limit": (
        lambda: crowd(
            4, "repeat 500 { alloc 128KB }", 'heap.live="60MB"; runtime.gomemlimit="64MB"'
        ),
        ("gc-pressure", "GOMEMLIMIT", "gc_cycles"),
    ),
    "tight loop": (
        lambda: start("go hog; sleep 2ms; gc", "runtime.async_preempt = false", hog="\nspin 80ms"),
        ("delayed-pause", "`hog` (line 4)", "elapsed_ns"),
    ),
    "endless loop": (
        lambda: start("go hog; sleep 2ms; gc", 'runtime.go="1.13"; duration="1s"', hog="loop { }"),
        ("delayed-pause", "still waiting", "elapsed_ns"),
    ),
    "long pause": (
        lambda: server("cpu 100us", 1000, main="sleep 100ms; stw 50ms; sleep 100ms"),
        ("long-pause", "G1 in `main`", None),
    ),
    "busy pool": (
        lambda: server("send jobs", 2400, "chan.jobs = 4", POOL, worker="range jobs { net 2ms }"),
        ("channel-backlog", "chan `jobs`", "p99"),
    ),
    "pool behind a long buffer": (
        lambda: server(
            "send jobs; recv done",
            1900,
            "chan = { jobs = 1000, done = 0 }",
            POOL,
            worker="range jobs { net 2ms; send done }",
        ),
        ("channel-backlog", "ahead of its own in chan `jobs`", "p99"),
    ),
    "work left in a buffer": (
        lambda: server(
            "send jobs", 2500, "chan.jobs = 9999", POOL, worker="range jobs { net 2ms }"
        ),
        ("channel-backlog", "were left at the end", None),
    ),
    "too few tokens": (
        lambda: server("recv t; net exp(10ms); send t", 760, "chan.t = 8", TOKENS),
        ("channel-backlog", "on chan `t`", "p99"),
    ),
    "tokens behind a timeout": (
        lambda: server(
            "select { recv t { net 4ms; send t } after 50ms { } }", 3000, "chan.t = 8", TOKENS
        ),
        ("channel-backlog", "A timeout ended", "p99"),
    ),
    "a semaphore behind a timeout": (
        lambda: server("select { send s { net 2ms; recv s } after 50ms { } }", 3000, "chan.s = 4"),
        ("channel-backlog", "on chan `s`", "p99"),
    ),
    "children queue for a pool": (
        lambda: server(
            "repeat 3 { go query }; join", 620, "chan.s = 4", query="send s; net 2ms; recv s"
        ),
        ("channel-backlog", "one of 4 slots in `query` (scenario:5)", "p99"),
    ),
    "children pile up at a pool": (
        lambda: server("go query; join", 3600, "chan.s = 4", query="send s; net 2ms; recv s"),
        ("channel-backlog", "one of 4 slots on chan `s`", "p99"),
    ),
    "collections in requests": (
        lambda: server("cpu 100us; chance 5% { gc }", 1000, 'heap.live = "64MB"'),
        ("gc-pressure", "were asked for", "p99"),
    ),
    "send after close": (
        lambda: start("close c; go w; join", "chan.c = 0", w="\nsend c"),
        ("panic", "`w` (line 4)", None),
    ),
    "abandoned senders": (
        lambda: server("chance 10% { go fetch }", 500, "chan.c = 0", fetch="net 1ms\nsend c"),
        ("leak", "`fetch` (line 6) wait for a receiver on chan `c`", "alive"),
    ),
    "sender after a timeout": (
        lambda: start(
            "go fetch; select { recv c { } after 1ms { } }; sleep 1s",
            "chan.c = 0",
            fetch="net 5ms; send c",
        ),
        ("leak", "nothing can still reach line 2", "alive"),
    ),
    "channel never closed": (
        lambda: start(
            "repeat 3 { go w }; send jobs; sleep 1s", "chan.jobs = 0", w="range jobs { }"
        ),
        ("leak", "3 goroutines", None),
    ),
    "connections that never answer": (
        lambda: server("chance 20% { net 1h }", 1000),
        ("leak", "the network", None),
    ),
    "a few very slow queries": (
        lambda: server("chance 3% { repeat 2 { measure query {\nnet 5s } } }; net 1ms", 500),
        ("unfinished-requests", "in `handler` (line 5), in state `IO wait`", None),
    ),
    "lock never released": (
        lambda: start("go a; sleep 1ms; go a; sleep 1s", a="lock m"),
        ("leak", "returned without unlocking", None),
    ),
    "lock order": (
        lambda: start(
            "go a; go b; loop { sleep 1s }",
            'duration = "5s"',
            a="lock x; sleep 1ms; lock y; unlock y; unlock x",
            b="lock y; sleep 1ms; lock x; unlock x; unlock y",
        ),
        ("deadlock", "`a` (line 3) waits for lock `y`: G8 in `b` (line 4) holds it", None),
    ),
    "read lock taken twice": (
        lambda: start("rlock m; go w; sleep 1ms; rlock m", w="lock m"),
        ("deadlock", "is next to write", None),
    ),
    "reader behind a writer": (
        lambda: start("lock m; go r; join", r="lock other; unlock other; rlock m"),
        ("deadlock", "waits for lock `m`: G1 in `main` (line 2) holds it", None),
    ),
    "nobody receives": (
        lambda: crowd(3, "send c", "chan.c = 1"),
        ("deadlock", "`main` (line 2) waits for its children", "alive"),
    ),
    "short sleeps": (
        lambda: start("repeat 50 { measure nap { sleep 50us } }"),
        ("short-sleeps", "`nap`", "p99"),
    ),
    "small backlog": (
        lambda: start("sleep 1s", 'load = [{ func = "h", burst = 30, backlog = 8 }]', h=""),
        ("dropped-arrivals", "22 arrivals", "dropped"),
    ),
    "remote memory": (
        lambda: crowd(
            32, "repeat 50 { touch 8MB; yield }", "machine = { nodes = 2, cores_per_node = 2 }"
        ),
        ("remote-memory", "another node", None),
    ),
}


def figures(result):
    return result | {
        "p99": max((span["p99_ns"] for span in result["spans"].values()), default=0),
        "alive": result["metrics"]["/sched/goroutines:goroutines"],
        "neighbours": sum(each["waited_ns"] for each in result["neighbours"]),
        "dropped": sum(load["dropped"] for load in result["loads"]),
    }


@pytest.mark.parametrize("case", HEALTHY)
def test_a_healthy_run_has_no_findings(case):
    assert why(HEALTHY[case]().run()).findings == []


@pytest.mark.parametrize("case", SICK)
def test_a_sick_run_has_its_finding_and_a_setting_that_helps(case):
    make, (kind, words, figure) = SICK[case]
    simulation = make().run()
    (finding,) = why(simulation).findings
    assert finding.kind == kind
    assert words in " ".join([finding.title, *finding.evidence, finding.advice])
    tried = Simulation(variant(simulation.scenario, finding.settings))
    if figure:
        assert figures(tried.run().to_dict())[figure] < 0.7 * figures(simulation.to_dict())[figure]


@pytest.mark.parametrize("procs", [1, 2])
def test_more_ps_are_never_advised_beyond_the_cpu_limit(procs):
    simulation = Simulation.load("cpu-limit", overrides={"runtime.gomaxprocs": procs}).run()
    (finding,) = why(simulation).findings
    tried = Simulation(variant(simulation.scenario, finding.settings)).run()
    assert procs < tried.scenario.runtime.gomaxprocs <= tried.scenario.machine.cpu_limit
    assert figures(tried.to_dict())["p99"] < figures(simulation.to_dict())["p99"]


def test_a_run_is_explained_up_to_its_present_step():
    simulation = SICK["long pause"][0]()
    assert why(simulation).findings == why(simulation.seek_time(90 * MS)).findings == []
    (finding,) = why(simulation.seek_time(190 * MS)).findings
    assert simulation.seek_time(finding.time_ns).frame().world != "running"


def test_a_setting_that_is_no_cure_is_labelled_an_experiment():
    cases = ("lock order", "convoy", "short sleeps", "abandoned senders", "garbage")
    labelled = [bool(why(SICK[case][0]().run()).findings[0].experiment) for case in cases]
    assert labelled == [True, True, True, False, False]


@pytest.mark.parametrize("overload", [2, 3, 10, 40])
def test_a_queue_that_moves_is_no_leak_however_overloaded(overload):
    main, worker = "go worker; sleep 1s", "range jobs { sleep 4ms }"
    run = server("send jobs", 250 * overload, "chan.jobs = 0", main, worker=worker).run()
    assert [finding.kind for finding in why(run).findings] == ["channel-backlog"]


def test_workers_that_wait_for_callers_who_gave_up_are_named_as_the_leak():
    handler = "send jobs; select { recv reply { } after 1ms { } }"
    main, worker = "go worker; sleep 1s", "range jobs { net 2ms; send reply }"
    run = server(handler, 100, "chan.jobs = 0; chan.reply = 0", main, worker=worker).run()
    (finding,) = why(run).findings
    assert finding.kind == "leak" and [*finding.settings] == ["chan.reply"]
    assert any("`worker`" in line and "`reply`" in line for line in finding.evidence)


def test_a_pair_that_shares_a_slice_through_runnext_starves_a_third():
    def waiting(procs):
        functions = {
            "ping": "repeat 6 { send ball }; go notify; loop { send ball }",
            "pong": "loop { recv ball }",
            "notify": "send done",
        }
        main = "go ping; go pong; measure wait { recv done }"
        return start(main, "chan.ball = 1; chan.done = 1", procs, **functions).run()

    (finding,) = why(alone := waiting(1)).findings
    assert finding.kind == "starvation"
    assert "`ping` and `pong`" in finding.evidence[0] and "`notify`" in finding.evidence[1]
    assert alone.result().spans["wait"].max_ns >= 10 * MS
    assert waiting(finding.settings["runtime.gomaxprocs"]).result().spans["wait"].max_ns < MS


def test_blocking_calls_count_only_the_time_that_has_passed():
    run = start("repeat 30 { go call }; sleep 1s", call="syscall 1000h").run()
    (finding,) = why(run).findings
    assert "made blocking calls of 30 s in all" in " ".join(finding.evidence)


@settings(max_examples=80)
@given(st.integers(0, 10**6))
def test_any_run_can_be_explained_and_every_setting_can_be_tried(seed):
    simulation = Simulation(loads(scenario_text(seed)))
    with suppress(LimitError):  # an endless printer, whose run so far must be explained too
        simulation.run()
    answer = why(simulation)
    assert json.loads(json.dumps(answer.to_dict()))["outcome"] == simulation.result().outcome
    if answer.result.outcome == "deadlock":
        assert answer.findings[0].kind == "deadlock"
    for finding in answer.findings:
        assert finding.evidence and 0 <= finding.harm <= 1.001
        assert all(re.fullmatch(r"\S+:[1-9]\d*", line) for line in finding.blame)
        variant(simulation.scenario, finding.settings)


def test_the_collectors_time_includes_shared_marking():
    def collecting(hot):
        work = "repeat 2000 { cpu 100us; alloc 16KB }"
        return crowd(4, work, f'heap.hot = "{hot}"').run()

    plain, costly = collecting("0"), collecting("8MB")
    assert why(plain).findings == []
    finding = why(costly).findings[0]
    share = re.search(r"(\d+)% of the CPU time", " ".join(finding.evidence))[1]
    added = 1 - plain.result().cpu_ns / costly.result().cpu_ns
    assert int(share) / 100 == pytest.approx(added, abs=0.04)


@pytest.mark.parametrize(
    "main", ["close c; send c", "close c; close c", "unlock m", "recv c", "stack 2GB"]
)
def test_no_finding_depends_on_the_words_of_a_message(main, monkeypatch):
    def advice():
        return [(each.kind, each.advice, each.settings) for each in why(simulation).findings]

    simulation = start(main, "chan.c = 0").run()
    expected, reworded = advice(), dataclasses.replace(simulation.result(), message="reworded")
    monkeypatch.setattr(simulation, "result", lambda: reworded)
    assert expected and advice() == expected


def test_nobody_wakes_who_was_said_to_wait_for_ever():
    checked = 0
    for seed in range(400):
        simulation = Simulation(loads(scenario_text(seed))).step(20 + seed % 200)
        stuck = {g.goids[0]: g.since_ns for g in simulation.parked() if g.forever}
        if stuck and not simulation.finished:
            w = simulation.step(5000).world
            since = {w.gs[row].goid: w.gs[row].since for row in range(w.gs.used)}
            assert {goid: since.get(goid) for goid in stuck} == stuck, seed
            checked += 1
    assert checked > 20


POD = (
    'machine.cores_per_node = 16; machine.cpu_limit = 1.5; runtime.go = "1.24"; '
    'heap.live = "120MB"; duration = "4s"'
)
BUSY_HOST = "machine.cpu_request = 1; machine.neighbour = [{ threads = 16, cpu_request = 12 }]"


@pytest.mark.parametrize(
    ("host", "kind", "setting"),
    [("", "throttling", "runtime.gomaxprocs"), (BUSY_HOST, "busy-cores", "machine.cpu_request")],
)
def test_the_first_suggestion_helps_a_pod_with_a_fractional_limit(host, kind, setting):
    pod = server("cpu 1200us; alloc 100KB; net 3ms..8ms", 600, f"{POD}; {host}", "sleep 1h").run()
    found = {finding.kind: finding.settings for finding in why(pod).findings}
    assert setting in found[kind]
    assert not host or "runtime.gomaxprocs" not in found.get("throttling", ())
    for changes in (found[kind], next(iter(found.values()))):
        after = Simulation(variant(pod.scenario, changes)).run()
        assert after.spans()["handler"].p99_ns < 0.7 * pod.spans()["handler"].p99_ns


def following(simulation, kind):
    """The results before and after the settings of that finding."""
    finding = next(each for each in why(simulation.run()).findings if each.kind == kind)
    after = Simulation(variant(simulation.scenario, finding.settings)).run()
    return simulation.result(), after.result()


def assert_shortens_the_tail(simulation, kind):
    before, after = following(simulation, kind)
    assert after.outcome == before.outcome
    assert after.spans["handler"].p99_ns < 0.8 * before.spans["handler"].p99_ns


@pytest.mark.parametrize("soft_limit", ["330MB", "360MB"])
def test_a_higher_gomemlimit_does_not_get_the_process_killed(soft_limit):
    memory = f'machine.memory_limit = "400MB"; runtime.gomemlimit = "{soft_limit}"'
    pod = server("cpu 500us; alloc 300KB", 1500, f'{memory}; heap.live = "300MB"', "sleep 2s")
    before, after = following(pod, "gc-pressure")
    assert after.outcome == "ok" and after.gc_cycles < before.gc_cycles


def test_fewer_ps_are_not_suggested_to_requests_that_would_fill_them():
    pod = 'machine.cores_per_node = 48; machine.cpu_limit = 10; runtime.go = "1.24"'
    handler = "cpu exp(1500us); alloc 200KB; net 3ms"
    busy = server(handler, 5000, f'{pod}; heap.live = "500MB"', "sleep 2s")
    assert_shortens_the_tail(busy, "throttling")


def test_requests_whose_children_wait_for_a_p_are_a_queue():
    pod = "machine.cores_per_node = 16; machine.cpu_limit = 4"
    fan_out = server("repeat 100 { go shard }; join", 100, pod, "sleep 2s", shard="cpu 330us")
    assert_shortens_the_tail(fan_out, "queue-build-up")


def test_a_neighbour_that_comes_in_bursts_is_named():
    neighbour = '{ threads = 32, cpu_request = 12, busy = "100ms", idle = "400ms" }'
    pod = "machine.cores_per_node = 16; machine.cpu_request = 2; machine.cpu_limit = 4"
    settings = f"{pod}; machine.neighbour = [{neighbour}]"
    assert_shortens_the_tail(server("cpu exp(1200us)", 2000, settings, "sleep 2s"), "busy-cores")


def test_work_that_fits_one_node_is_sent_there():
    worker = "repeat 50 { touch 16MB; net 1ms..3ms }"
    sockets = crowd(12, worker, "machine.nodes = 2; machine.cores_per_node = 8")
    before, after = following(sockets, "remote-memory")
    assert after.remote_share == 0 < before.remote_share
    assert after.elapsed_ns < before.elapsed_ns
