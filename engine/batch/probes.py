"""The benchmarks behind `calibrate`: scenarios in which one cost, or one group, sets the figure.

Each may also pay costs that come before it in the list. A group cannot be told apart from
outside the runtime, so its members keep the proportions of the defaults.
"""

from dataclasses import dataclass

from gmp_tui.model.scenario import Scenario
from gmp_tui.scenario.load import loads

_TEMPLATE = """
machine.cores_per_node = {probe.cores}
runtime.gomaxprocs = {probe.procs}
chan = {{ ping = 0, pong = 0, buffer = 1 }}
{probe.settings}
func = {{ main = '{probe.main}', other = '{probe.other}' }}
"""


@dataclass(frozen=True)
class Probe:
    costs: tuple[str, ...]
    main: str
    other: str = ""
    settings: str = ""
    procs: int = 1
    cores: int = 1
    figure: str = "spans.timed.p50_ns"

    def scenario(self, release: str, timer_slack: int) -> Scenario:
        overrides = {"runtime.go": release, "machine.timer_slack": f"{timer_slack}ns"}
        return loads(_TEMPLATE.format(probe=self), overrides=overrides)


def _timed(statements: str, each: int = 1, samples: int = 15, then: str = "") -> str:
    """The median of several samples ignores those that the host interrupted."""
    return f"repeat {samples} {{ measure timed {{ repeat {each} {{ {statements} }} }}; {then} }}"


_NO_GC = "runtime.gogc = 'off'"
_HEAP = "heap.live = '16MB'"
_ECHO = "loop { recv ping; send pong }"
_VOLLEY = "send ping; recv pong"

PROBES = (
    Probe(("lock",), _timed("lock mu; unlock mu", 1000)),
    Probe(("channel",), _timed("send buffer; recv buffer", 1000)),
    Probe(("select",), _timed("select { recv ping { } recv pong { } default { } }", 1000)),
    Probe(("switch", "park", "global_lock"), _timed("yield", 1000)),
    Probe(("ready",), f"go other; {_timed(_VOLLEY, 1000)}", _ECHO),
    Probe(("spawn",), _timed("go other", 30, samples=300, then="join")),
    Probe(("exit",), _timed("repeat 30 { go other }; join", 30)),
    Probe(("new_g",), _timed("go other", 200, then="yield"), "recv ping", _NO_GC),
    Probe(("timer",), _timed("sleep 1ns", 500)),
    Probe(("syscall",), _timed("syscall 0", 1000)),
    Probe(("cgo",), _timed("cgo 0", 1000)),
    Probe(("touch_kb",), _timed("touch 2MB")),
    Probe(("stack_kb",), "repeat 30 { go other; join }", "measure timed { stack 200KB }"),
    Probe(("mark_kb",), _timed("gc", samples=5), settings=_HEAP, procs=2, cores=2),
    Probe(("gc_pause",), _timed("gc", samples=50)),
    Probe(("sweep_kb",), f"alloc 16MB; {_timed('gc', samples=7, then='alloc 16MB')}", "", _NO_GC),
    Probe(("alloc_kb",), f"alloc 16MB; gc; {_timed('alloc 16MB', 1, 7, 'gc')}", "", _NO_GC),
    Probe(("fresh_kb",), _timed("alloc 2MB"), settings=_NO_GC),
    Probe(("fault_kb",), _timed("alloc 16MB; gc", 2, samples=1), settings=_NO_GC),
    Probe(
        ("thread_switch", "thread_signal"),
        f"go other; {_timed(_VOLLEY, 50)}",
        f"lockthread; {_ECHO}",
    ),
    Probe(("core_signal",), _timed("go other", 1, 100, "cpu 300us"), procs=2, cores=2),
    Probe(("thread_wake",), f"go other; {_timed(_VOLLEY, 50)}", f"lockthread; {_ECHO}", cores=2),
    Probe(("timer_wake",), _timed("rawsyscall 100us", samples=200), cores=2),
    Probe(("deep_wake",), _timed("rawsyscall 1ms", samples=50), cores=2),
    Probe(("sysmon_pass",), "repeat 50 { syscall 1ms }", cores=2, figure="cpu_ns"),
    Probe(
        ("thread_create",),
        _timed("repeat 50 { go other }; yield", samples=1),
        "lockthread; recv ping",
        cores=2,
    ),
    Probe(
        ("net", "poll"),
        _timed("repeat 100 { go other }; join", samples=7),
        "repeat 10 { net 100us }",
    ),
)
