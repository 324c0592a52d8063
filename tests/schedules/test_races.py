"""The race detector knows each edge of Go's memory model, and no other."""

import json

import pytest
from go_runs import go_scenario, go_text, start_go
from tui.driver import debugger, send

from gmp_tui import explore, why
from gmp_tui.kernel.base.race_state import MAX_CLOCKS, MAX_SHADOW_BLOCKS
from gmp_tui.tui.cli import main

pytestmark = pytest.mark.usefixtures("compiled_for_go")

SHARED = """
var x, y int
var mu sync.Mutex
var rw sync.RWMutex
var wg sync.WaitGroup
func pause() { time.Sleep(5 * time.Millisecond) }
func both(f, g func()) { var all sync.WaitGroup; all.Go(f); all.Go(g); all.Wait() }
func twice(f func()) { both(f, f) }
func inTurn(f, g func()) { both(f, func() { pause(); g() }) }
"""
ORDERED = {
    "go": "x = 1; done := make(chan int); go func() { done <- x }(); <-done",
    "send": "c := make(chan int, 1); go func() { x = 1; c <- 0 }(); <-c; y = x",
    "unbuffered receive": "c := make(chan int); go func() { x = 1; <-c }(); c <- 0; y = x",
    "a full buffer": "c := make(chan int, 1); go func() { x = 1; <-c }(); c <- 0; c <- 0; y = x",
    "semaphore": "c := make(chan struct{}, 1); twice(func() { c <- struct{}{}; x++; <-c })",
    "close": "c := make(chan int); go func() { x = 1; close(c) }(); <-c; y = x",
    "close in a select": """c, d := make(chan int), make(chan int)
        go func() { x = 1; close(c) }(); select { case <-c: case <-d: }; y = x""",
    "mutex": "twice(func() { mu.Lock(); x++; mu.Unlock() })",
    "TryLock": "twice(func() { if mu.TryLock() { x++; mu.Unlock() } })",
    "reader and writer": """both(func() { rw.RLock(); y = x; rw.RUnlock() },
        func() { rw.Lock(); x = 1; rw.Unlock() })""",
    "readers": "twice(func() { if x == 1 { y = 1 } })",
    "WaitGroup": "wg.Go(func() { x = 1 }); wg.Wait(); y = x; wg.Go(func() { x = 2 }); wg.Wait()",
    "Once": "var once sync.Once; twice(func() { once.Do(func() { x = 1 }); if x == 0 { y++ } })",
    "OnceValue": "f := sync.OnceValue(func() int { x++; return x }); twice(func() { _ = f() + x })",
    "Cond": """c := sync.NewCond(&mu)
        both(func() { mu.Lock(); for x == 0 { c.Wait() }; mu.Unlock() },
        func() { mu.Lock(); x = 1; mu.Unlock(); c.Signal() })""",
    "atomic flag": """var set atomic.Bool
        both(func() { x = 1; set.Store(true) }, func() { if set.Load() { y = x } })""",
    "spin lock": """var held atomic.Int32
        twice(func() { for !held.CompareAndSwap(0, 1) { runtime.Gosched() }
            x++; held.Add(-1) })""",
    "atomic bits": """var bits atomic.Int32
        both(func() { x = 1; bits.Or(1) }, func() { if bits.And(1) == 1 { y = x } })""",
    "atomic.Value": """var v atomic.Value
        both(func() { x = 1; v.CompareAndSwap(nil, 1) },
        func() { if v.Load() != nil { y = x } })""",
    "sync.Map": """var m sync.Map
        both(func() { x = 1; m.Store(1, 1) }, func() { if _, ok := m.Load(1); ok { y = x } })""",
    "Pool": """p := sync.Pool{New: func() any { return new(int) }}
        twice(func() { n := p.Get().(*int); *n++; p.Put(n) })""",
    "AfterFunc": """c := make(chan int); x = 1
        time.AfterFunc(0, func() { c <- x }); <-c; x = 2""",
    "a timer's channel": """t := time.NewTimer(time.Hour)
        both(func() { <-t.C; y = x }, func() { x = 1; t.Reset(time.Microsecond) })""",
    "context": """ctx, cancel := context.WithCancel(context.Background())
        child, stop := context.WithTimeout(ctx, time.Hour); defer stop()
        both(func() { x = 1; cancel() }, func() { <-child.Done(); y = x })""",
    "a context's error": """ctx, cancel := context.WithCancel(context.Background())
        both(func() { x = 1; cancel() }, func() { if ctx.Err() != nil { y = x } })""",
    "deadlines": """ctx, cancel := context.WithTimeout(context.Background(), time.Microsecond)
        twice(func() { c, stop := context.WithCancel(ctx); context.Cause(c); stop(); cancel() })""",
    "iter.Pull": """count := func(yield func(int) bool) { for x++; yield(x); { x++ } }
        next, stop := iter.Pull(count)
        next(); x++; next(); stop(); x++""",
    "fields and items": """var s struct{ a, b int8 }; items := make([]byte, 2)
        both(func() { s.a++; items[0]++ }, func() { s.b++; items[1]++ })""",
    "a map that is only read": """m := map[string]int{"a": 1}
        twice(func() { for k := range m { _ = m[k] + len(m) } })""",
    "the library": """twice(func() {
        log.Printf("%v %5.2f %q", time.Now().Year(), rand.NormFloat64()*0, strings.ToUpper("é"))
        fmt.Println(fmt.Errorf("%w", context.Canceled), rand.Intn(1), time.Second) })""",
    "reused memory": """twice(func() {
        for range 30 { s := make([]int, 3000); s[0]++; defer func() { s[1]++ }() } })""",
    "a crowd": "for range 200 { wg.Go(func() { mu.Lock(); x++; mu.Unlock() }) }; wg.Wait(); y = x",
}
# Each with the variable.
RACY = {
    "after go": ("go func() { y = x }(); x = 1; pause()", "x"),
    "exit and sleep": ("go func() { x = 1 }(); pause(); y = x", "x"),
    "a buffer with room": (
        "c := make(chan int, 2); c <- 0; go func() { x = 1; <-c }(); pause(); c <- 0; y = x",
        "x",
    ),
    "two meetings on one channel": (
        """c := make(chan int); go func() { <-c }(); go func() { pause(); <-c }()
        inTurn(func() { x = 1; c <- 0 }, func() { c <- 0; y = x })""",
        "x",
    ),
    "send and close": (
        "c := make(chan int, 1); inTurn(func() { c <- 1 }, func() { close(c) })",
        "c",
    ),
    "two locks": (
        "inTurn(func() { mu.Lock(); x++; mu.Unlock() }, func() { rw.Lock(); x++; rw.Unlock() })",
        "x",
    ),
    "writing as a reader": ("f := func() { rw.RLock(); x++; rw.RUnlock() }; inTurn(f, f)", "x"),
    "two atomic loads": (
        "var n atomic.Int32; inTurn(func() { x = 1; n.Load() }, func() { n.Load(); y = x })",
        "x",
    ),
    "two atomic stores": (
        "var n atomic.Int32; inTurn(func() { x = 1; n.Store(1) }, func() { n.Store(2); y = x })",
        "x",
    ),
    "atomic and plain": (
        "var n int32; inTurn(func() { atomic.AddInt32(&n, 1) }, func() { y = int(n) })",
        "n",
    ),
    "Add beside Wait": (
        "inTurn(func() { wg.Add(1); pause(); pause(); wg.Done() }, func() { wg.Wait() })",
        "wg",
    ),
    "after AfterFunc": ("time.AfterFunc(time.Millisecond, func() { y = x }); x = 1; pause()", "x"),
    "a map": ("m := map[int]int{}; inTurn(func() { m[1] = 1 }, func() { y = len(m) })", "m[1]"),
    "delete": ("m := map[int]int{1: 1}; inTurn(func() { y = m[2] }, func() { delete(m, 1) })", "m"),
    "append": (
        "s := make([]int, 0, 4); f := func() { t := append(s, 1); _ = t }; inTurn(f, f)",
        "s",
    ),
    "copy": ("s := []int{1}; inTurn(func() { y = s[0] }, func() { copy(s, []int{2}) })", "s"),
    "printing": (
        "p := &struct{ n int }{}; inTurn(func() { fmt.Sprint(p) }, func() { p.n = 1 })",
        "p.n",
    ),
    "a Builder": ('var b strings.Builder; f := func() { b.WriteString("a") }; inTurn(f, f)', "b"),
    "the last of a crowd": (
        """for range 300 { wg.Go(func() { mu.Lock(); y++; mu.Unlock() }) }; wg.Wait()
        inTurn(func() { x = 1 }, func() { x = 2 })""",
        "x",
    ),
}
COUNTER = "go func() { x++ }()\npause()\nfmt.Println(x)"


@pytest.mark.parametrize("name", ORDERED)
def test_what_is_ordered_never_races(name):
    found = explore(go_scenario(ORDERED[name], SHARED, procs=3), schedules=100)
    assert not found.bugs and {each.outcome for each in found.outputs} == {"ok"}


@pytest.mark.parametrize("name", RACY)
def test_an_ordinary_run_finds_what_is_not(name):
    main, variable = RACY[name]
    assert {race.variable for race in start_go(main, SHARED).run().races()} == {variable}


def test_every_command_tells_of_a_race(tmp_path, capsys):
    (path := tmp_path / "main.go").write_text(go_text(COUNTER, SHARED))
    for command in ("run", "why"):
        assert main([command, str(path)]) == 0
        said = " ".join(capsys.readouterr().out.split())
        assert "Data race on `x`" in said
        assert "writes it in `main.func1` (line 2), and G1 reads it in `main` (line 4)" in said
    main(["run", str(path), "--json"])
    (race,) = json.loads(capsys.readouterr().out)["races"]
    assert (race["variable"], race["earlier"]["line"], race["later"]["line"]) == ("x", 2, 4)
    assert [finding.kind for finding in why(start_go(COUNTER, SHARED).run()).findings] == ["race"]


def test_the_app_says_so_when_it_passes_a_race_and_rewinding_forgets_it():
    app = debugger(go_scenario(COUNTER, SHARED))
    send(app, "end")
    assert "Data race on `x`" in app.session.notice.text
    simulation = app.session.recording
    (race,) = simulation.races()
    assert not simulation.seek(race.step - 1).races() and simulation.step().races() == [race]


def test_looking_changes_nothing_and_compiling_changes_nothing():
    program = ORDERED["Cond"], SHARED
    plain = start_go(*program, "schedule.race_checks = 0", procs=2).step(10**6)
    watched = start_go(*program, procs=2).step(10**6)
    assert plain.records().tobytes() == watched.records().tobytes()
    assert watched.world.detector.blocks > plain.world.detector.blocks
    runs = (start_go(COUNTER, SHARED, interpreted=each).step(10**6) for each in (True, False))
    assert next(runs).snapshot() == next(runs).snapshot()


def test_a_loads_handlers_come_after_the_start_of_main_but_not_after_each_other():
    def raced_on(handler):
        load = "load = [{ func = 'handle', rate = 1000, start = '1ms' }]"
        declarations = f"{SHARED}\nfunc handle() {{ {handler} }}"
        return [
            race.variable for race in start_go("x = 1; pause()", declarations, load).run().races()
        ]

    assert raced_on("mu.Lock(); y += x; mu.Unlock()") == []
    assert raced_on("y += x") == ["y"]


def test_memory_is_bounded_and_a_long_run_is_still_sampled():
    fill = "s := make([]int, 500_000); for range 3 { for i := range s { s[i]++ } }"
    late = "twice(func() { for range 8_000_000 { x++ } })"
    simulation = start_go(f"twice(func() {{ {fill} }})\n{late}", SHARED, procs=2).run()
    assert simulation.world.shadow.used == MAX_SHADOW_BLOCKS
    assert [race.variable for race in simulation.races()] == ["x"]


def test_more_locks_than_there_are_clocks_invent_no_race_and_hide_no_later_one():
    crowd = "locks, counts := make([]sync.Mutex, 20_000), make([]int, 20_000)"
    sweep = "for i := range locks { locks[i].Lock(); counts[i]++; locks[i].Unlock() }"
    simulation = start_go(f"{crowd}\ntwice(func() {{ {sweep} }})\n{COUNTER}", SHARED, procs=2).run()
    assert simulation.world.clocks.used == MAX_CLOCKS
    assert [race.variable for race in simulation.races()] == ["x"]


def test_work_by_a_lone_goroutine_uses_up_no_checks():
    alone = "twice(func() {}); for range 3_000_000 { y++ }"
    assert start_go(f"{alone}\n{COUNTER}", SHARED).run().races()
