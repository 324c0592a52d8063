"""Every sentence of the log is true of its step. A failure names the run and the step."""

import ast
import csv
import inspect
import itertools
import random
import re
from itertools import islice
from pathlib import Path

import pytest
from claims import CLAIMS
from claims_of_go import GO_SOURCE
from go_runs import start_go
from random_scenarios import injection, scenario_text, switch
from runs import MS, only_costs, start
from witness import ClaimChecker, Witness

from gmp_tui import Simulation
from gmp_tui.analysis.explain import RULES
from gmp_tui.analysis.sentences.explanation import Facts
from gmp_tui.model.event_kinds import EventKind
from gmp_tui.model.releases import RELEASES
from gmp_tui.scenario.reading import loads
from gmp_tui.scenario.save import dumps
from gmp_tui.simulation.exports import events_csv

SEEDS = range(150)
STEPS = 400
VARIANTS = 3

CROWD = "repeat 4 { go w }; join"
GREEDY = "repeat 9 { lock m; cpu 600us; unlock m }"
MIXED = (
    "repeat 20 { chance 50% { rlock m; sleep 20us; runlock m } else { lock m; cpu 1us; unlock m } }"
)
SLOW_LINES = 'costs.line_move = "30us"'
LIMIT = 'at = [{{ time = "{}", set = {{ "machine.cpu_limit" = {} }} }}]'

# What is too rare for a short random run: `main`, the settings, and the function `w`.
RARE = {
    "starvation": (CROWD, "", GREEDY),
    "readers and writers": (CROWD, "", MIXED),
    "contention": (CROWD, "", "repeat 30 { lock m; cpu 3us; unlock m }"),
    "a stolen wake-up": (
        "repeat 3 { go w }; join",
        'costs.lock_spin = "9us"',
        "repeat 30 { lock m; cpu 0..60us; unlock m; cpu 0..1us }",
    ),
    "returned quota": (
        "repeat 8 { go w }; join; sleep 9ms",
        "machine.cores_per_node = 16; runtime.gomaxprocs = 8; machine.cpu_limit = 0.025; "
        'machine.cpu_period = "1s"',
        "cpu 500us",
    ),
    "a busy allocator": (CROWD, SLOW_LINES, "repeat 20 { alloc 200KB }"),
    "locking twice": ("lock m; lock m", "", ""),
    "close": ("repeat 2 { go w }; sleep 1ms; close c; join", "chan.c = 0", "recv c; recv c"),
    "close on a sender": ("go w; sleep 1ms; close c; join", "chan.c = 0", "send c"),
    "bare timeout": ("select { after 2ms { } }; runlock m", "", ""),
    "hedging": ("deadline 9ms { go w; sleep 1ms }; join; fail", "chan.c = 0", "recv c"),
    "timing out": ("deadline 1ms { go w; go w; join } else { }; deadline 0 { }", "", "net 5ms"),
    "locked threads": (
        "lockthread; repeat 3 { go w }; repeat 30 { yield }; join",
        "runtime.gomaxprocs = 3",
        "lockthread; repeat 20 { yield; cpu 0..2us }; syscall 2ms",
    ),
    "locked calls": (CROWD, "runtime.gomaxprocs = 1", "lockthread; syscall 1ms; cpu 3ms"),
    "main thread exits": ("go w; sleep 1ms", "runtime.gomaxprocs = 1", "lockthread"),
    "pauses": ("repeat 4 { go w }; repeat 9 { sleep 1ms; stw 2ms }", "", "loop { sleep 10us }"),
    "long calls": ("cpu 11ms; syscall 1ms; syscall 30ms", "", ""),
    "injection in a call": (
        "syscall 1ms",
        'runtime.gomaxprocs = 1; at = [{ time = "5us", do = "cpu 1us" }]',
        "",
    ),
    "new limit": ("repeat 3 { sleep 1s }", LIMIT.format("1ms", 2), ""),
    "limit lifted": ("cpu 30ms", "machine.cpu_limit = 0.1; " + LIMIT.format("20ms", '"off"'), ""),
    "limit raised": ("cpu 30ms", "machine.cpu_limit = 0.1; " + LIMIT.format("20ms", 1), ""),
    "saved quota": ("cpu 60ms", 'machine.cpu_limit = 0.1; machine.cpu_burst = "9ms"', ""),
    "pinned while throttled": (
        "cpu 30ms",
        "machine.nodes = 2; machine.cores_per_node = 1; runtime.gomaxprocs = 1; "
        'machine.cpu_limit = 0.02; machine.cpu_period = "1s"; policy.sysmon = false; '
        'machine.neighbour = [{ cpus = "0", realtime = true, start = "1ms", stop = "25ms" }]; '
        'at = [{ time = "50ms", set = { "policy.pin_to_nodes" = true } }]',
        "",
    ),
    "calls in one slice": ("repeat 9 { syscall 3ms }", 'policy.sysmon_period = "1ms"', ""),
    "slow search": ("repeat 3 { sleep 50us }", 'costs.steal_probe = "10us"', ""),
    "long marking": ("repeat 40 { go w }; sleep 1ms; gc", 'heap.live = "200MB"', "cpu 90ms"),
    "tight loop": ("spin 30ms", "runtime.async_preempt = false", ""),
    "busy siblings": (
        "repeat 4 { go w }; join",
        "machine.cores_per_node = 2; machine.threads_per_core = 2; policy.sysmon = false",
        "if $i < 2 { cpu 90ms } else { cpu 1ms }",
    ),
    "a fuller node": (
        "repeat 8 { go w }; join",
        "machine.nodes = 2; policy.sysmon = false",
        "chance 50% { cpu 900ms } else { cpu 1ms }",
    ),
    "tiny quota": (CROWD, 'machine.cpu_limit = 0.01; costs.thread_create = "3ms"', "syscall 1ms"),
    "remote memory": (
        CROWD,
        "machine.nodes = 2; machine.cores_per_node = 1",
        "repeat 9 { touch 1MB; yield }",
    ),
    "slow thieves": (
        "repeat 3 { go w }; net 9ms",
        'costs.steal_probe = "9us"',
        "loop { sleep 0..90us; cpu 0..90us }",
    ),
    "hot words": (CROWD, SLOW_LINES, "repeat 20 { atomic n; cpu 0..40us; rlock m; runlock m }"),
    "hot locks": (
        CROWD,
        f'{SLOW_LINES}; chan.c = 9; runtime.go = "1.22"',
        "repeat 9 { send c; recv c; alloc 8KB }",
    ),
    "hot WaitGroup": ("repeat 40 { go w }; join", SLOW_LINES, "cpu 0..60us"),
    "hot marking": ("gc", 'costs.line_move = "500us"; heap.live = "9MB"', ""),
    "scavenger": ("retain 9MB; release 9MB; gc; gc; sleep 50ms", "runtime.gogc = 400", ""),
    "out of memory": ("retain 9MB", 'machine.memory_limit = "5MB"', ""),
    "forced collection": ("gc; sleep 200s", "", ""),
    "gogc=0": ("alloc 9KB", "runtime.gogc = 0", ""),
    "limiter": (
        "repeat 3 { gc }; cpu 1s; gc",
        'runtime.gomaxprocs = 1; costs.gc_pause = "400ms"; policy.sysmon = false',
        "",
    ),
    "ticker": ("every 1ms { select { } }", 'runtime.go = "1.22"', ""),
    "threads": (CROWD, "runtime.max_threads = 4", "syscall 9ms"),
    "stack": ("stack 1MB", 'runtime.max_stack = "64KB"', ""),
    "quiet": ("sleep 30s", 'policy.sysmon_period = "1ms"', ""),
    "whole milliseconds": (
        "; ".join(f"sleep {2 * MS + ns}ns" for ns in range(12)),
        f"runtime.gomaxprocs = 1; {only_costs()}",
        "",
    ),
    "slow parking": (CROWD, 'costs.park = "90us"', "lockthread; repeat 5 { yield }"),
    "slow locks": (CROWD, 'costs.lock = "40us"', "repeat 30 { lock m; unlock m; cpu 0..9us }"),
    "timerproc in a pause": (
        "repeat 4 { go w }; repeat 30 { cpu 0..90us; stw 1us }",
        'runtime.go = "1.13"; costs.timer = "30us"',
        "loop { sleep 0..300us }",
    ),
}

DEFERS = "defer func() {}()\n"
# The body of `main` in Go, and the settings.
IN_GO = {
    "computing": ("for i, n := 1, 0; i < 40_000; i++ { n += n / i }", ""),
    "nil channels": ("var c chan int; go func() { c <- 1 }(); <-c", ""),
    "waiting": (
        """var wg sync.WaitGroup
        ready := sync.NewCond(new(sync.Mutex))
        wg.Go(func() { ready.L.Lock(); ready.Wait() })
        runtime.Gosched()
        wg.Go(ready.Signal)
        wg.Wait()""",
        "",
    ),
    "writers": (
        """go func() { for range 40 { fmt.Fprintln(os.Stdout, "b") } }()
        for range 40 { os.Stdout.WriteString("a\\n") }""",
        "costs.syscall = '30us'",
    ),
    "AfterFunc": ("time.AfterFunc(9999, func() {}); time.Sleep(time.Second)", ""),
    "unheard": ("time.NewTimer(9999); time.Sleep(time.Second)", "runtime.go_mod = '1.22'"),
    "race": ("n := 0\ngo func() { n = 1; select {} }()\nruntime.Gosched()\nn++", ""),
    "steered": (
        "c := make(chan int)\ngo func() { c <- 1 }()",
        "schedule.stalls = '5us@3'; schedule.linger = '1s'",
    ),
    "gmp.Fail": ('defer gmp.Span("s")(); gmp.Fail()', ""),
    "exit": (DEFERS + "os.Exit(0)", ""),
    "failure": (DEFERS + "os.Exit(3)", ""),
    "panic": (DEFERS + 'panic("lost")', ""),
    "fatal": (DEFERS + "new(sync.Mutex).Unlock()", ""),
    "go of nil": (DEFERS + "var f func(); go f()", ""),
}

TOO_BIG = "it takes a million goroutines, requests or lines; test_limits.py has these"
UNREACHED = {
    "goroutines are alive; start fewer, or let them return": TOO_BIG,
    "lines were printed; print less, or use `measure`": TOO_BIG,
    "requests wait to be accepted; set the load's `backlog`": TOO_BIG,
    "This is a limit of the simulator, not of Go": TOO_BIG,
    **dict.fromkeys(
        (
            "the program needs more than",
            "words of memory, and each byte of a slice or a string takes one; keep less, or use "
            "gmp.Alloc for garbage",
            "the program has run",
            "instructions; use gmp.CPU for long work, or set a `duration`",
        ),
        "test_go_machine.py has these limits",
    ),
    **dict.fromkeys(
        ("to standard", "the program exited with a status that is not 0"),
        "only the CSV has these: on screen, the program's own words take their place",
    ),
}


def random_run(seed):
    rng = random.Random(seed)
    simulation = Simulation(loads(scenario_text(seed)), interpreted=True)
    yield simulation
    while not simulation.step(STEPS // 10).finished and simulation.position < STEPS:
        if rng.random() < 0.3:
            simulation.inject(**injection(rng))


def rare_run(name):
    """After the first, each variant has a random release and a random what-if switch."""
    (main, settings, worker), variant = RARE[name[0]], name[1]
    if variant:
        rng = random.Random(str(name))
        key, value = switch(rng)
        extras = {"runtime.go": f'"{rng.choice(list(RELEASES))}"', f"policy.{key}": value}
        settings += "".join(f"; {k} = {v}" for k, v in extras.items() if f"{k} " not in settings)
    simulation = Simulation(
        start(main, settings, seed=variant, w=worker).scenario, interpreted=True
    )
    yield simulation
    simulation.step(STEPS)


def go_run(name):
    main, settings = IN_GO[name]
    simulation = start_go(main, "", settings, procs=1 + (name == "writers"), interpreted=True)
    yield simulation
    simulation.step(STEPS)


def check_run(checker, name, run):
    (earlier_run,) = run(name)
    with pytest.MonkeyPatch.context() as monkeypatch:
        witness = Witness(checker, name, earlier_run, monkeypatch)
        for _ in run(name):
            witness.end_event()


@pytest.fixture(scope="module")
def checker():
    checker = ClaimChecker(CLAIMS)
    for seed in SEEDS:
        check_run(checker, seed, random_run)
    for name in itertools.product(RARE, range(VARIANTS)):
        check_run(checker, name, rare_run)
    # The other claims read a statement's instruction, so they judge only the runs of statements.
    in_go = ClaimChecker(dict.fromkeys(CLAIMS, lambda *_: True) | GO_SOURCE)
    for name in IN_GO:
        check_run(in_go, name, go_run)
    checker.failures |= in_go.failures
    checker.rules |= in_go.rules
    checker.wordings |= in_go.wordings
    checker.matched.update(set(in_go.matched) & set(GO_SOURCE))
    return checker


def test_every_sentence_has_a_check_and_passes_it(checker):
    assert not checker.failures, "\n".join(checker.failures.values())


def test_the_runs_reach_every_kind_of_event_and_every_check(checker):
    assert not set(EventKind) - checker.rules
    unmatched = {*CLAIMS, *GO_SOURCE} - set(checker.matched)
    assert not unmatched, "\n".join(unmatched)


def phrases():
    """Every piece of text of two words or more that an explanation is made from."""
    names = {about.go_functions for about in RULES.values()}
    for path in Path(inspect.getfile(Facts)).parent.glob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
            if is_text and node not in docstrings and node.value not in names:
                pieces = (piece.strip(" .") for piece in re.split(r"\. |\{\w+\}", node.value))
                yield from (piece for piece in pieces if " " in piece)


def test_the_runs_reach_every_wording(checker):
    said = "\n".join(checker.wordings)
    missing = {phrase for phrase in phrases() if phrase not in said}
    assert missing == set(UNREACHED), "\n".join(missing)


@pytest.mark.parametrize("seed", range(20))
def test_the_csv_has_the_same_lines_as_the_screen(seed):
    (simulation,) = random_run(seed)
    pieces = events_csv(loads(dumps(simulation.scenario, simulation.injections)))
    rows = csv.DictReader(line for piece in pieces for line in piece.splitlines())
    events = simulation.events(0, simulation.log_length)
    assert [row["text"] for row in islice(rows, len(events))] == [e.text for e in events]
