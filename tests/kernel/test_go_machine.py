"""The machine that runs Go source: its words, stacks, heap and clock."""

import random
import re
from pathlib import Path

import invariants
import pytest
from go_runs import printed_by_go, run_go, start_go
from runs import MS

import gmp_tui.language.go
from gmp_tui.kernel.source import burst
from gmp_tui.language import linker
from gmp_tui.model.go_program import GoFunction
from gmp_tui.simulation.simulation import LimitError

pytestmark = pytest.mark.usefixtures("compiled_for_go")

ARITHMETIC = """
var sum uint64
mix := func(x uint64) { sum = sum*31 + x }
for _, x := range edges { for _, y := range edges {
    mix(uint64(x+y) ^ uint64(x-y) ^ uint64(x*y) ^ uint64(x<<uint(y&127)) ^ uint64(x>>uint(y&127)))
    mix(uint64(x)>>uint(y&127) + uint64(int8(x)*int8(y)) + uint64(uint32(x)-uint32(y)))
    if y != 0 { mix(uint64(x/y) + uint64(x%y)*3 + uint64(x)/uint64(y)*5 + uint64(x)%uint64(y)) }
    a, b := float64(x), float64(uint64(y))
    if q := a / b; q == q { mix(math.Float64bits(q) + uint64(math.Float32bits(float32(q)))) }
    mix(math.Float64bits(a*b-a) + uint64(int64(a/4)) + uint64(b/2))
} }
fmt.Println(sum)
"""
EDGES = "var edges = []int64{0, 1, -1, 7, -7, 63, 64, 1 << 31, 1<<53 + 1, 1<<63 - 1, -1 << 63}"

BUSY = """
var mu sync.RWMutex
var wg sync.WaitGroup
totals, jobs, ticker := map[string]int{}, make(chan []int, 2), time.NewTicker(40 * time.Microsecond)
for range 3 {
    wg.Go(func() {
        for job := range jobs {
            mu.Lock()
            totals[string(rune('a'+len(job)%3))] += depth(len(job))
            mu.Unlock()
            select {
            case <-ticker.C:
            case <-time.After(9 * time.Microsecond):
            }
            mu.RLock()
            gmp.CPU(3 * time.Microsecond)
            mu.RUnlock()
        }
    })
}
time.AfterFunc(50*time.Microsecond, runtime.GC)
for i := range 24 { jobs <- make([]int, i*5) }
close(jobs)
wg.Wait()
fmt.Println(totals["a"], totals["b"], totals["c"])
"""
DEPTH = """func depth(n int) (d int) {
    if n > 0 { return depth(n-1) + 1 }
    defer func() { recover() }()
    return 1 / n
}"""


def test_every_intrinsic_of_the_prelude_has_instructions():
    declared = Path(gmp_tui.language.go.__file__).parent / "prelude/internal/machine/machine.go"
    names = re.findall(r"^func (\w+)[^{\n]*$", declared.read_text(), re.M)
    assert len(names) > 40
    for name in set(names) - {"Uses", "Formats", "SourceFile"}:  # which the front end folds
        assert len(linker._intrinsic_body(GoFunction(f"machine.{name}", (), 1, 1, 5), 0)) >= 2


@pytest.mark.parametrize("interpreted", [False, True])
def test_arithmetic_at_the_edges_is_gos(interpreted):
    # What Go 1.26 prints on amd64.
    assert printed_by_go(ARITHMETIC, EDGES, interpreted=interpreted) == "10698378267671507988"


@pytest.mark.parametrize(("release", "procs"), [("1.26", 1), ("1.26", 3), ("1.25", 2)])
def test_compiled_and_interpreted_runs_agree_bit_for_bit(release, procs):
    runs = [
        start_go(BUSY, DEPTH, f"runtime.go = '{release}'", procs, interpreted=interpreted)
        for interpreted in (False, True)
    ]
    while not runs[0].finished:
        assert runs[0].step(37).snapshot() == runs[1].step(37).snapshot()
    assert runs[0].result().output == ["420 500 460"]


@pytest.mark.parametrize("seed", range(4))
def test_the_schedulers_invariants_hold_and_rewinding_replays(seed):
    settings = f"runtime.go_mod = '{('1.22', '1.26')[seed % 2]}'"
    simulation, states = start_go(BUSY, DEPTH, settings, procs=seed + 1, seed=seed), {}
    while not simulation.step(3).finished:
        invariants.check(simulation.world)
        states[simulation.position] = bytes(simulation.snapshot().data)
    for step in random.Random(seed).sample(sorted(states), 5):
        assert bytes(simulation.seek(step).snapshot().data) == states[step]


@pytest.mark.parametrize(
    "turn",
    [
        "keep = append(keep[:0:0], make([]int, i%700)...)",
        "c := make(chan [3]int, 2); go func() { c <- [3]int{i} }(); <-c",
        "var mu sync.Mutex; mu.Lock(); mu.Unlock()",
        "select { case <-time.After(time.Hour): default: }",
        "func() { defer func() { recover() }(); panic(i) }()",
        "m[i] = fmt.Sprint(i); delete(m, i-50)",
    ],
)
def test_a_long_runs_memory_stays_level(turn):
    def size_after(turns):
        loop = f"for i := range {turns} {{ _ = i; {turn} }}"
        simulation = start_go(loop, "var keep []int\nvar m = map[int]string{}").run()
        w = simulation.world
        return w.words.used + 16 * (w.chans.used + w.locks.used + w.abandoned.used)

    assert size_after(300_000) < 1.5 * size_after(30_000)


def test_what_is_reachable_survives_collections():
    main = """
    var first *cell
    inner, c := &make([]int, 9000)[8999], make(chan *cell, 1)
    *inner = 7
    c <- &cell{n: 5}
    defer func(last *cell) { fmt.Println(last.n) }(&cell{n: 3})
    for i := range 100_000 { first = &cell{i, first}; garbage = make([]int, i%300) }
    sum := 0
    for ; first != nil; first = first.next { sum += first.n }
    fmt.Println(sum, *inner, (<-c).n)
    """
    declarations = "type cell struct { n int; next *cell }\nvar garbage []int"
    assert printed_by_go(main, declarations) == "4999950000 7 5 3"


def test_garbage_starts_collections_and_what_is_kept_spaces_them():
    def run(keep):
        return run_go(
            f"for i := range 2000 {{ kept[i%{keep}] = make([]int, 8192) }}", "var kept [2000][]int"
        )

    garbage, kept = run(1), run(2000)
    assert 25 <= garbage.gc_cycles <= 45  # 125 MB, and a goal of 4 MB
    assert 4 <= kept.gc_cycles <= 8
    assert garbage.heap_peak_bytes < 8 << 20 < 120 << 20 < kept.heap_peak_bytes


def test_a_pointer_to_a_local_holds_while_the_stack_grows():
    main = """done := make(chan int)
    go func() { n := 0; down(&n, 100_000); done <- n }()
    fmt.Println(<-done)"""
    down = "func down(p *int, n int) { if n > 0 { down(p, n-1); *p += 2 } }"
    assert printed_by_go(main, down) == "200000"


def test_endless_recursion_overflows_the_stack():
    result = run_go("down(0)", "func down(n int) int { return down(n+1) + 1 }")
    assert (result.outcome, result.message) == ("panic", "fatal error: stack overflow")


def test_more_memory_than_the_limit_is_refused():
    with pytest.raises(LimitError, match="words of memory"):
        run_go("fmt.Println(len(make([]byte, 1<<40)))")


def test_endless_computing_is_stopped():
    simulation = start_go("for i := 0; ; i++ {}")
    simulation.world.go.max_instructions = 1_000_000
    with pytest.raises(LimitError, match="instructions"):
        simulation.run()
    assert simulation.world.go.instructions < 1_000_000 + 2 * burst.BURST


@pytest.mark.parametrize(
    ("main", "message"),
    [
        ("var p *[2]int; p[1]++", "invalid memory address or nil pointer dereference"),
        ("var f func(); defer f()", "invalid memory address or nil pointer dereference"),
        ("var mu *sync.Mutex; mu.Lock()", "invalid memory address or nil pointer dereference"),
        ("s, i := []int{1}, 3; s[i]++", "index out of range [3] with length 1"),
        ("s, i := []int{1}, -1; s[i]++", "index out of range [-1]"),
        ('s, i := "ab", 3; _ = s[:i]', "slice bounds out of range [:3] with length 2"),
        ("s, i := []int{1}, 2; _ = s[i:]", "slice bounds out of range [2:1]"),
        ("s, i := []int{1}, 2; _ = s[:1:i]", "slice bounds out of range [::2] with capacity 1"),
        ("n := -1; _ = 1 << n", "negative shift amount"),
        ("n := uint(0); _ = 1 % n", "integer divide by zero"),
        ("n := -1; _ = make(chan int, n)", "makechan: size out of range"),
        ("var c chan int; close(c)", "close of nil channel"),
        ("c := make(chan int); go close(c); c <- 1", "send on closed channel"),
        (
            "c := make(chan int); go close(c); select { case c <- 1: case <-make(chan int): }",
            "send on closed channel",
        ),
    ],
)
def test_a_fault_is_a_panic_that_can_be_recovered(main, message):
    result = run_go(main)
    assert result.outcome == "panic"
    assert result.message.removeprefix("panic: ").removeprefix("runtime error: ") == message
    assert printed_by_go(f"defer func() {{ fmt.Println(recover()) }}(); {main}").endswith(message)


@pytest.mark.parametrize(
    ("main", "outcome", "message"),
    [
        ("os.Exit(0)", "ok", ""),
        ("os.Exit(3)", "exit", "exit status 3"),
        ("var f func(); go f()", "panic", "fatal error: go of nil func value"),
        ("var c chan int; <-c", "deadlock", "all goroutines are asleep"),
        ("go time.Sleep(1); runtime.Goexit()", "deadlock", "main called runtime.Goexit"),
        ("var a sync.Mutex; a.Lock(); b := a; a.Unlock(); b.Lock()", "deadlock", "asleep"),
        ("var a sync.Mutex; a.Lock(); a.Unlock(); b := a; a.Lock(); b.Lock()", "ok", ""),
    ],
)
def test_endings(main, outcome, message):
    result = run_go(main)
    assert result.outcome == outcome and message in result.message


@pytest.mark.parametrize("loop", ["for {}", "for n := 0; ; n++ {}"])
@pytest.mark.parametrize(("release", "output"), [("1.26", ["woke"]), ("1.13", [])])
def test_only_a_signal_preempts_a_loop_without_calls(loop, release, output):
    main = f'go func() {{ {loop} }}(); time.Sleep(time.Millisecond); fmt.Println("woke")'
    result = run_go(main, settings=f"runtime.go = '{release}'; duration = '50ms'")
    assert result.output == output
    assert result.elapsed_ns > 10 * MS


def test_a_loop_with_calls_is_preempted_without_signals():
    main = 'go func() { for { down(3) } }(); time.Sleep(time.Millisecond); fmt.Println("woke")'
    down = "func down(n int) { if n > 0 { down(n - 1) } }"
    assert printed_by_go(main, down, "runtime.go = '1.13'") == "woke"


@pytest.mark.parametrize(("module", "seen"), [("1.26", "0 true false"), ("1.22", "1 false true")])
def test_a_timer_that_has_expired_unread(module, seen):
    main = """
    t := time.NewTimer(time.Millisecond)
    time.Sleep(2 * time.Millisecond)
    length, stopped, stale := len(t.C), t.Stop(), false
    select { case <-t.C: stale = true; default: }
    fmt.Println(length, stopped, stale)
    """
    assert printed_by_go(main, settings=f"runtime.go_mod = '{module}'") == seen


@pytest.mark.parametrize(
    ("module", "timer", "outcome", "waits"),
    [
        ("1.26", "NewTimer", "deadlock", False),
        ("1.22", "NewTimer", "deadlock", True),
        ("1.26", "NewTicker", "deadlock", False),
        ("1.22", "NewTicker", "hang", False),
    ],
)
def test_a_timer_that_nobody_waits_for(module, timer, outcome, waits):
    result = run_go(
        f"time.{timer}(time.Second); select {{}}", settings=f"runtime.go_mod = '{module}'"
    )
    assert (result.outcome, result.elapsed_ns > 999 * MS) == (outcome, waits)


@pytest.mark.parametrize("release", ["1.13", "1.26"])
def test_a_ticker_drops_missed_ticks_and_many_timers_can_fire_at_once(release):
    main = """
    start, t, fired := time.Now(), time.NewTicker(10*time.Millisecond), make(chan int, 500)
    for i := 0; i < 500; i++ { time.AfterFunc(5*time.Millisecond, func() { fired <- 1 }) }
    time.Sleep(35 * time.Millisecond)
    <-t.C
    <-t.C
    fmt.Println(len(fired), time.Since(start).Milliseconds()/10)
    """
    assert printed_by_go(main, settings=f"runtime.go = '{release}'") == "500 4"


def test_gomaxprocs_adds_ps_in_mid_run():
    main = """
    old := runtime.GOMAXPROCS(4)
    var wg sync.WaitGroup
    for range 4 { wg.Go(func() { gmp.CPU(5 * time.Millisecond) }) }
    wg.Wait()
    fmt.Println(old, runtime.GOMAXPROCS(0))
    """
    result = run_go(main)
    assert result.output == ["1 4"] and result.elapsed_ns < 7 * MS


def test_atomics_contend_for_a_cache_line_unless_they_are_padded_apart():
    def took(stride):
        main = f"""var wg sync.WaitGroup
        for i := range 4 {{ wg.Go(func() {{ for range 200_000 {{ counts[i*{stride}].Add(1) }} }}) }}
        wg.Wait()"""
        return run_go(main, "var counts [64]atomic.Int64", procs=4).elapsed_ns

    assert took(0) > 2 * took(16) < took(1)


@pytest.mark.parametrize("done", ["wg.Done()", "func() { defer wg.Done() }()"])
def test_a_waitgroup_contends_for_its_cache_line_only_if_cores_share_it(done):
    def stalled(stride):
        main = f"""var all sync.WaitGroup
        for i := range 4 {{ all.Go(func() {{
            wg := &groups[i*{stride}]
            wg.Add(1)
            for range 2000 {{ wg.Add(1); gmp.CPU(time.Microsecond); {done} }}
        }}) }}
        all.Wait()"""
        return run_go(main, "var groups [64]sync.WaitGroup", procs=4).contention_ns["waitgroup"]

    assert stalled(0) > 100 * stalled(16) > 0


def test_loads_and_injections_start_go_functions():
    handle = """func handle() {
        defer gmp.Span("inner")()
        mu.Lock(); gmp.Net(time.Millisecond); mu.Unlock()
    }
    var mu sync.Mutex"""
    settings = "load = [{ func = 'handle', rate = 100, arrivals = 'regular', stop = '95ms' }]"
    simulation = start_go("time.Sleep(200 * time.Millisecond)", handle, settings)
    simulation.seek_time(50 * MS).inject("go handle; cpu 1ms")
    result = simulation.run().result()
    assert (
        result.spans["inner"].count - 1
        == result.spans["handle"].count
        == result.loads[0].arrived
        > 8
    )


def test_events_have_the_programs_lines_and_names():
    main = "results := make(chan int, 1)\nvar mu sync.Mutex\nmu.Lock()\nresults <- 1\nruntime.GC()"
    simulation = start_go(main).run()
    said = {event.rule: (event.line, event.text) for event in reversed(simulation.events(0, 9))}
    assert said["LOCK"] == (4, "G1 locked `mu`")
    assert said["CHAN_SEND"] == (5, "G1 sent on `results`; 1 buffered")
    assert said["GC_TRIGGER"][0] == 6


@pytest.mark.parametrize(
    ("release", "again", "message"),
    [
        ("1.26", "recover()", "panic: boom [recovered, repanicked]"),
        ("1.24", "recover()", "panic: boom [recovered]\n\tpanic: boom"),
        ("1.26", 'recover().(string) + "!"', "panic: boom [recovered]\n\tpanic: boom!"),
    ],
)
def test_a_value_that_is_raised_again_is_printed_once_since_go_1_25(release, again, message):
    main = f'defer func() {{ panic({again}) }}(); panic("boom")'
    assert run_go(main, settings=f'runtime.go = "{release}"').message == message
