"""The app without its terminal, where thousands of commands are cheap."""

import random
import re

import pytest
from rich.cells import cell_len
from tui.driver import LAB, debugger, send

from gmp_tui import Simulation
from gmp_tui.scenario.load import load, loads
from gmp_tui.tui.control.actions import ACTIONS, FILES
from gmp_tui.tui.control.command_line import complete
from gmp_tui.tui.draw.plain_ascii import to_ascii
from gmp_tui.tui.draw.text import Size, plain

CROWDED = """
[machine]
nodes = 2
cores_per_node = 3
threads_per_core = 2
cpu_limit = 1.5
cpu_period = "2ms"
neighbour = [{cpus = "0-1", busy = "1ms", idle = "1ms"}]
[runtime]
gomaxprocs = 14
[chan]
jobs = 0
[[load]]
func = "worker"
rate = 9000
backlog = 3
[func]
main = 'go reader; go ticker; sleep 20ms'
reader = 'lockthread; loop { select { recv jobs { rlock table; runlock table } after 1ms { } } }'
ticker = 'every 2ms { send jobs; rawsyscall 100us; cgo 100us }'
worker = 'alloc 300KB; lock table; cpu 30us; unlock table; net 1ms; print "$i"'
"""
STUCK = "[runtime]\ngo = '1.13'\ngomaxprocs = 1\n[func]\nmain = 'go f; join'\nf = 'select {}'"
SCENARIOS = [
    load(LAB),
    load(LAB, overrides={"machine.cores_per_node": 64}),
    loads(CROWDED),
    loads(STUCK),
]
SIZES = [(80, 24), (120, 36), (200, 50), (110, 34), (109, 33), (81, 60), (250, 24), (40, 10)]
ARGUMENTS = [
    *[""] * 6,
    *("0", "1", "3", "-1", "9" * 30, "1ns", "2ms", "max", "off", "x", "\x1b[2J", "[b]"),
    *("G1", "G7", "G20", "P0", "P99", "M1", "M77", "core 1", "core 999", "node 1", "node 9"),
    *("jobs", "table", "worker", "state sleep", "steal", "line 24", "global_queue > 2"),
    *("policy.sysmon=false", "runtime.gomaxprocs=2", "8 P1 1ms", "lock z; cpu 1ms", "cpus=0"),
    *("threads", "cores", "inspector", "machine", "figures", "5 events"),
]
WORDS = [word for word, action in ACTIONS.items() if action.run and action not in FILES]
WORDS += ["step", "later", "down", "inspect"] * 4


@pytest.mark.parametrize("seed", range(12))
def test_no_commands_clicks_or_sizes_can_break_the_screen(seed):
    draw = random.Random(seed)
    app = debugger(SCENARIOS[seed % len(SCENARIOS)])
    for _ in range(80):
        if draw.random() < 0.1:
            app.view.size = Size(*draw.choice(SIZES))
        word = draw.choice(WORDS)
        command = f"{word} {draw.choice(ARGUMENTS) if ACTIONS[word].argument else ''}"
        complete(command, app.session.scenario)
        picture = app.turn([command])
        app.session.pause()
        picture = app.fill_in(picture) or picture
        width, height = app.view.size
        lines = [plain(line) for line in picture.lines]
        assert [cell_len(line) for line in lines] == [width] * height, command
        assert all(line.isprintable() for line in lines), command
        assert all(to_ascii(line).count("?") == line.count("?") for line in lines), command
        clicked = picture.click(draw.randrange(width), draw.randrange(height), draw.random() < 0.5)
        app.turn([command for command in clicked if command.split()[0] in WORDS])


def test_a_command_that_needs_an_argument_says_how_to_write_it():
    assert "write `gomaxprocs N`" in send(debugger(load(LAB)), "gomaxprocs")


@pytest.mark.parametrize("name", ["x" * 5000, "a\0b", ".", "no/such/folder/x.toml"], ids=len)
@pytest.mark.parametrize("word", ["save", "save!", "open"])
def test_a_bad_path_is_a_notice(word, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = debugger(load(LAB))
    send(app, f"{word} {name}")
    assert app.session.notice.is_error
    assert not list(tmp_path.iterdir())


def test_the_manual_has_every_command():
    manual = (LAB.parents[2] / "docs" / "app.md").read_text()
    assert [word for word in ACTIONS if not re.search(f"`:?{word}[` ]", manual)] == []


def test_charts_are_filled_in_by_replay_after_a_jump_and_the_run_stays_put():
    app = debugger(load(LAB))
    send(app, "end", "charts")
    assert app.session.frame == Simulation.load(LAB).run().frame()
    window = app.picture().regions["charts"].window
    goroutines = next(s for s in app.session.run.series(window) if s.name == "goroutines")
    assert set(goroutines.values[2 : window.column_of(app.session.frame.time_ns) // 2]) == {7}


def test_a_finding_offers_a_comparison_that_a_click_starts():
    app = debugger(loads(CROWDED))
    screen = send(app, "end", "spent").split("\n")
    assert any("throttl" in line for line in screen)
    y = next(y for y, line in enumerate(screen) if ":compare" in line)
    assert "B: " in send(app, *app.picture().click(screen[y].index(":compare"), y, double=False))


def test_a_limit_pauses_the_run_and_says_why(monkeypatch):
    app = debugger(loads("[func]\nmain = 'loop { print \"again\"; cpu 1us }'"))
    monkeypatch.setattr("gmp_tui.kernel.step.flow.MAX_OUTPUT_LINES", 5)
    monkeypatch.setattr("gmp_tui.simulation.runner.compiled", lambda: None)
    send(app, "end")
    assert app.session.notice.is_error
    assert "step 1 of" in send(app, "goto 1")
