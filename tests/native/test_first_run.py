"""The real command, with an empty cache."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from gmp_tui import Simulation
from gmp_tui.kernel.base import agenda
from gmp_tui.kernel.step import loop
from gmp_tui.native import cache, compiler, tuning
from gmp_tui.simulation.runner import KERNEL
from gmp_tui.traces.ordering import loop as merge_loop

GMP_TUI = Path(sys.executable).with_name("gmp-tui")
LONG = "[func]\nmain = 'repeat 3_000_000 { yield }'"


@pytest.fixture
def fresh(tmp_path):
    (tmp_path / "long.toml").write_text(LONG)
    home = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "HOME": str(tmp_path)}
    return {"cwd": tmp_path, "env": os.environ | home, "text": True}


def long_run(fresh):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([GMP_TUI, "run", "long.toml", "--json"], **pipes, **fresh)


def compiler_of(process):
    assert "compiling the engine" in process.stderr.readline()
    while not (children := psutil.Process(process.pid).children()):
        pass
    while children[0].cpu_times().user < 1:
        pass
    return children[0]


def test_a_small_run_compiles_nothing(fresh):
    done = subprocess.run([GMP_TUI, "run", "steal"], capture_output=True, check=True, **fresh)
    assert done.stderr == ""
    assert not list(fresh["cwd"].rglob("*.bin"))


def test_a_long_run_says_why_it_waits_and_only_once(fresh):
    out, err = long_run(fresh).communicate()
    assert "happens once" in err
    again, err = long_run(fresh).communicate()
    assert err == ""
    assert json.loads(out) | {"engine": 0} == json.loads(again) | {"engine": 0}


def test_ctrl_c_reports_what_has_run_and_ends_the_compiler(fresh):
    process = long_run(fresh)
    child = compiler_of(process)
    process.send_signal(signal.SIGINT)
    out, _ = process.communicate()
    assert process.returncode == 130
    assert json.loads(out)["outcome"] == "stopped"
    assert not child.is_running()


def test_the_compiler_dies_with_a_killed_parent(fresh):
    process = long_run(fresh)
    child = compiler_of(process)
    process.kill()
    process.communicate()
    with contextlib.suppress(psutil.NoSuchProcess):
        while child.status() != psutil.STATUS_ZOMBIE:
            assert child.cpu_times().user < 5, "it went on compiling"


def test_a_damaged_cache_counts_as_empty(tmp_path):
    file = tmp_path / "kernel.bin"
    cache.write(file, b"object code")
    assert cache.read(file) == b"object code"
    file.write_bytes(file.read_bytes()[:-1])
    assert cache.read(file) is None


def test_an_unwritable_cache_is_no_error(tmp_path):
    (tmp_path / "file").touch()
    cache.write(tmp_path / "file" / "kernel.bin", b"object code")
    assert cache.read(tmp_path / "file" / "kernel.bin") is None


@pytest.mark.parametrize("mode", ["compiled", "interpreted"])
def test_a_wrong_id_or_transition_raises_instead_of_corrupting_memory(compiled, mode):
    run = KERNEL.advance if mode == "compiled" else loop.advance
    simulation = Simulation.load("steal")
    simulation.world.ms[1].curg = 10**6
    with pytest.raises(IndexError):
        run(simulation.world)
    simulation = Simulation.load("steal")
    simulation.world.gs[1].status = 4
    simulation.world.control.last_step = simulation.world.control.last_event = 1000
    simulation.world.control.until = 10**12
    with pytest.raises(AssertionError, match="transition"):
        while True:
            run(simulation.world)
            simulation._runner.memory.make_room()


def test_every_tuned_name_is_a_function_that_is_compiled():
    twins = {}
    compiler._twin(loop.advance, twins, go_source=True)
    found = {(each.__module__.removeprefix("gmp_tui."), each.__name__) for each in twins}
    paths = (tuning.HOT_PATH, tuning.SIDE_PATH, tuning.COLD_PATH)
    named = [(module, name) for path in paths for module in path for name in path[module].split()]
    assert set(named) <= found
    assert len(set(named)) == len(named)
    assert set(tuning.COLD_MODULES) <= {module for module, _ in found}


def test_a_function_is_not_tuned_for_its_namesake():
    assert tuning.attributes(agenda.__name__, "_sink") == ("alwaysinline",)
    assert tuning.attributes(merge_loop.__name__, "_sink") == ()
