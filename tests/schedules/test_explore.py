"""Exploring finds bugs that need a schedule, finds none in their twins, and can replay each."""

import json
import shlex

import pytest
from examples import check_command
from go_runs import go_text

from gmp_tui import ScenarioError, Simulation, explore
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.scenario.load import load
from gmp_tui.scenario.reading import loads
from gmp_tui.scenario.save import dumps
from gmp_tui.tui.cli import main

pytestmark = pytest.mark.usefixtures("compiled_for_go")

SHARED = """
var mu, other sync.Mutex
var rw sync.RWMutex
var wg sync.WaitGroup
func all(fs ...func()) { var each sync.WaitGroup; for _, f := range fs { each.Go(f) }; each.Wait() }
func locked(f func()) { mu.Lock(); defer mu.Unlock(); f() }
func heartbeat() { for range time.Tick(time.Second) {} }
"""
# The kind, and the body of main. «this|that» is the bug, and then its twin.
CASES = {
    "recursive read lock": (
        "deadlock",
        """all(func() { rw.RLock(); «rw.RLock(); rw.RUnlock()|»; rw.RUnlock() },
        func() { rw.Lock(); rw.Unlock() })""",
    ),
    "three philosophers": (
        "deadlock",
        """var forks [3]sync.Mutex
        eat := func(a, b int) func() {
            return func() { forks[a].Lock(); forks[b].Lock(); forks[b].Unlock(); forks[a].Unlock() }
        }
        all(eat(0, 1), eat(1, 2), «eat(2, 0)|eat(0, 2)»)""",
    ),
    "a dropped notification": (
        "deadlock",
        """wake := make(chan bool«|, 1»)
        go func() { time.Sleep(time.Millisecond); select { case wake <- true: default: } }()
        <-wake""",
    ),
    "a deadlock behind a ticker": (
        "deadlock",
        """go heartbeat()
        var a, b sync.Mutex
        all(func() { a.Lock(); b.Lock(); b.Unlock(); a.Unlock() },
        func() { «b.Lock(); a.Lock()|a.Lock(); b.Lock()»; a.Unlock(); b.Unlock() })""",
    ),
    "preemption on one P": (
        "deadlock",
        """runtime.GOMAXPROCS(1)
        all(func() { mu.Lock(); other.Lock(); other.Unlock(); mu.Unlock() },
        func() { «other.Lock(); mu.Lock()|mu.Lock(); other.Lock()»
            mu.Unlock(); other.Unlock() })""",
    ),
    "a timeout": (
        "leak",
        """result := make(chan int«|, 1»)
        go func() { time.Sleep(time.Millisecond); result <- 1 }()
        select { case <-result: case <-time.After(10 * time.Millisecond): }""",
    ),
    "a slow loser": (
        "leak",
        """first := make(chan int, «0|2»)
        for i := range 2 { go func() { time.Sleep(time.Duration(i) * time.Minute); first <- i }() }
        <-first""",
    ),
    "a leak behind a ticker": (
        "leak",
        """go heartbeat()
        ctx, cancel := context.WithCancel(context.Background())
        jobs := make(chan int)
        go func() { «jobs <- 1|select { case jobs <- 1: case <-ctx.Done(): }» }()
        go cancel()
        select { case <-jobs: case <-ctx.Done(): }""",
    ),
    "one signal for two": (
        "leak",
        """c, open := sync.NewCond(&mu), false
        for range 2 { go locked(func() { for !open { c.Wait() } }) }
        locked(func() { open = true })
        c.«Signal|Broadcast»()""",
    ),
    "if for for": (
        "panic",
        """c, queue := sync.NewCond(&mu), []int{}
        take := func() {
            locked(func() { «if|for» len(queue) == 0 { c.Wait() }; queue = queue[1:] })
        }
        put := func() { locked(func() { queue = append(queue, 1) }); c.Signal() }
        all(take, put, take, put)""",
    ),
    "check, then act": (
        "panic",
        """var p atomic.Pointer[int]
        p.Store(new(int))
        all(func() { p.Store(nil) },
        func() { if seen := p.Load(); seen != nil { print(«*p.Load()|*seen») } })""",
    ),
    "two late goroutines": (
        "panic",
        """var n atomic.Int32
        all(func() { n.Store(1); n.CompareAndSwap(2, 3); if n.Load() == «4|5» { panic("four") } },
        func() { n.CompareAndSwap(1, 2); n.CompareAndSwap(3, 4) })""",
    ),
    "the seventh turn": (
        "panic",
        """var turn atomic.Int32
        all(func() { for i := range int32(20) { turn.Store(i) } },
        func() { if turn.Load() == «7|20» { panic("seven") } })""",
    ),
    "a race that a lock usually hides": (
        "race",
        """n := 0
        all(func() { «n++; locked(func() {})|locked(func() { n++ })» },
        func() { time.Sleep(time.Millisecond); locked(func() { n++ }) })""",
    ),
    "a race on the path of a timeout": (
        "race",
        """n, done := 0, make(chan bool, 1)
        go func() { n = 1; done <- true }()
        select { case <-done: case <-time.After(5 * time.Millisecond): «|<-done» }
        print(n)""",
    ),
}
HEALTHY = {
    "a sleeper that ends": "go time.Sleep(time.Minute)",
    "a worker that a ticker feeds": """jobs := make(chan int)
        go func() { for range jobs {} }()
        go func() { for range time.Tick(time.Second) { jobs <- 1 } }()""",
    "waiters that a distant timer wakes": """var group sync.WaitGroup; group.Add(1)
        ctx, cancel := context.WithTimeout(context.Background(), 9*time.Hour); _ = cancel
        go func() { <-ctx.Done() }(); go group.Wait(); time.AfterFunc(9*time.Hour, group.Done)""",
    "a server": "go heartbeat(); select {}",
    "a server that waits on a channel": "go heartbeat(); <-make(chan bool)",
    "a server that waits for a group": "go heartbeat(); var g sync.WaitGroup; g.Add(1); g.Wait()",
    "a panic that main never waits for": "time.AfterFunc(time.Second, func() { panic(1) })",
    "a generous timeout": """done := make(chan bool, 1); go func() { done <- true }()
        select { case <-done: case <-time.After(50 * time.Millisecond): panic("late") }""",
}
LOCK_ORDER = """[func]
main = "go ab; go ba; join"
ab = 'lock a; lock b; print "ab"; unlock a; unlock b'
ba = 'sleep 300us; lock %s; lock %s; print "ba"; unlock a; unlock b'
"""
TEST = """package counter
import ("sync"; "sync/atomic"; "testing")
func TestCount(t *testing.T) {
    var n atomic.Int32
    var wg sync.WaitGroup
    for range 2 { wg.Go(func() { %s }) }
    wg.Wait()
    if n.Load() != 2 { t.Errorf("counted %%d", n.Load()) }
}"""


@pytest.fixture
def file_of(tmp_path):
    def write(body, is_fixed=False):
        pieces = [piece.split("»") for piece in body.split("«")]
        chosen = (p[0] if len(p) == 1 else p[0].split("|")[is_fixed] + p[1] for p in pieces)
        (path := tmp_path / "a main.go").write_text(go_text("".join(chosen), SHARED))
        return path

    return write


def replayed(bug):
    """As the app would open it."""
    check_command(bug.replay)
    _, path, *words = shlex.split(bug.replay)
    options = [*zip(words[::2], words[1::2], strict=True)]
    overrides = dict(value.split("=") for flag, value in options if flag == "--set")
    return Simulation.load(path, overrides=overrides).seek(int(dict(options).get("--step", 0)))


@pytest.mark.parametrize("name", CASES)
def test_the_bug_is_found_and_opens_just_before_it_happens(name, file_of):
    kind, body = CASES[name]
    bugs = explore(file_of(body)).bugs
    assert {bug.kind for bug in bugs} == {kind}
    simulation = replayed(bugs[0])
    assert not simulation.finished and not simulation.races()
    logged = simulation.log_length
    events = simulation.step().events(logged, simulation.log_length)
    wanted = {"race": "race", "panic": "end"}.get(kind, "block")
    assert any(event.kind == wanted and event.line in bugs[0].lines for event in events), events
    assert bugs[0].settings.get("schedule.stalls", "").count("@") <= 4


@pytest.mark.parametrize("name", CASES)
def test_its_twin_has_none(name, file_of):
    assert not explore(file_of(CASES[name][1], is_fixed=True), schedules=500).bugs


@pytest.mark.parametrize("name", HEALTHY)
def test_no_false_alarm(name, file_of):
    assert not explore(file_of(HEALTHY[name]), schedules=100).bugs


def test_longer_stalls_can_be_allowed(file_of):
    (bug,) = explore(file_of(HEALTHY["a generous timeout"]), 500, longest_ns=10**8).bugs
    assert bug.title == "The program dies: panic: late"


def test_the_outputs_are_all_that_can_be_and_no_others(file_of):
    path = file_of("""c := make(chan int, 3)
        for i := range 3 { go func() { c <- i }() }
        fmt.Println(<-c, <-c, <-c)""")
    found = explore(path, schedules=600)
    orders = {"0 1 2", "0 2 1", "1 0 2", "1 2 0", "2 0 1", "2 1 0"}
    assert {line for each in found.outputs for line in each.output} == orders
    assert sum(each.schedules for each in found.outputs) == found.schedules == 600
    for each in found.outputs:
        assert Simulation.load(path, overrides=each.settings).run().result().output == each.output


def test_a_preemption_is_always_sysmons_own(file_of):
    (bug,) = explore(file_of(CASES["preemption on one P"][1])).bugs
    rows = replayed(bug).run().records()
    (request,) = rows[rows["rule"] == EventKind.PREEMPT_REQUEST]
    assert request["a"] >= 10**7


def test_a_seed_gives_one_answer_on_any_number_of_cores(file_of):
    path = file_of(CASES["recursive read lock"][1])
    one, three, other = (
        explore(path, 400, seed, workers=n) for seed, n in ((1, 1), (1, 3), (2, 1))
    )
    assert one == three and one.bugs[0].settings != other.bugs[0].settings


def test_a_schedule_is_saved_and_runs_alike_interpreted(file_of):
    path = file_of(CASES["a timeout"][1])
    scenario = load(path, overrides=explore(path, 500).bugs[0].settings)
    saved = loads(dumps(scenario))
    assert saved.schedule == scenario.schedule and saved.schedule.stalls
    runs = Simulation(scenario), Simulation(saved, interpreted=True)
    assert runs[0].step(10**6).snapshot() == runs[1].step(10**6).snapshot()


def test_statements(tmp_path, compiled):
    """With their own kernel at hand, which has no stalls."""
    (path := tmp_path / "locks.toml").write_text(LOCK_ORDER % ("b", "a"))
    assert Simulation.load(path).run().result().outcome == "ok"
    (bug,) = explore(path, 500).bugs
    assert bug.kind == "deadlock" and replayed(bug).run().result().outcome == "deadlock"
    fixed = explore(loads(LOCK_ORDER % ("a", "b")), 500)
    assert not fixed.bugs and fixed.distinct_outputs == 2
    leak = "chan.c = 0\nfunc.main = 'go w'\nfunc.w = 'sleep 1s; send c'"
    assert [bug.kind for bug in explore(loads(leak), 20).bugs] == ["leak"]


def test_test_functions():
    def kinds(statement):
        return [bug.kind for bug in explore(loads(TEST % statement, "a_test.go"), 500).bugs]

    assert kinds("n.Store(n.Load() + 1)") == ["failure"]
    assert kinds("n.Add(1)") == []
    assert "race" in kinds('n.Add(1); go t.Log("late")')


def test_an_endless_program_stays_within_the_budget(file_of):
    found = explore(file_of("for n := 0; ; n++ { go func() {}() }"), 20)
    assert found.cut_short == found.schedules and not (found.bugs or found.outputs)


def test_the_command(file_of, capsys):
    body = CASES["recursive read lock"][1]
    assert main(["explore", str(file_of(body)), "--json", "--schedules", "300"]) == 1
    (bug,) = json.loads(capsys.readouterr().out)["bugs"]
    assert (bug["kind"], bug["lines"][:2]) == ("deadlock", [2, 3])
    assert main(["explore", str(file_of(body)), "--schedules", "300"]) == 1
    assert bug["replay"] in capsys.readouterr().out
    assert main(["explore", str(file_of(body, is_fixed=True)), "--schedules", "300"]) == 0
    assert "Found no bug" in capsys.readouterr().out
    for mistake in (["--schedules", "0"], ["--longest", "soon"], ["--longest", "2h"]):
        assert main(["explore", str(file_of(body)), *mistake]) == 2
        assert mistake[0] in capsys.readouterr().err


@pytest.mark.parametrize("stalls", ["5us", "5@3", "5us@0", "5us@3:0", "-1us@3", "1us@1," * 17])
def test_a_bad_stall_is_refused(stalls):
    with pytest.raises(ScenarioError, match=r"schedule\.stalls"):
        load("steal", overrides={"schedule.stalls": stalls})


@pytest.mark.parametrize(
    "waiting",
    [
        "c := make(chan int); go func() { c <- 1 }(); for n := range c { print(n) }",
        "c := make(chan int); print(<-c)",
        "c := make(chan int); c <- 1",
        'var group sync.WaitGroup; group.Add(1); group.Wait(); print("done")',
    ],
)
def test_a_ticker_does_not_hide_a_main_that_is_stuck_with_work_left(waiting, file_of):
    assert [bug.kind for bug in explore(file_of(f"go heartbeat()\n{waiting}")).bugs] == ["deadlock"]
