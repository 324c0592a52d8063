import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from gmp_tui import Simulation
from gmp_tui.tui.cli import main

GMP_TUI = Path(sys.executable).with_name("gmp-tui")
CONTRACT = {
    *("outcome", "elapsed_ns", "cpu_ns", "goroutines_created", "threads_peak", "gc_cycles"),
    *("steals", "output", "spans", "engine"),
}
SMALL = """
title = "Small \\u001b[31m[b]"
[params]
workers = 3
[func]
main = 'measure all { repeat $workers { go worker }; join }'
worker = 'cpu exp(1ms); print "done $i"'
"""


@pytest.fixture
def small(tmp_path):
    path = tmp_path / "small.toml"
    path.write_text(SMALL)
    return str(path)


def as_json(capsys, *words):
    assert main(["run", *words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_json_is_the_contract_and_the_same_as_from_python(capsys, small):
    printed = as_json(capsys, small, "--seed", "7")
    assert CONTRACT <= set(printed)
    assert {"count", "mean_ns", "p50_ns", "p99_ns", "max_ns"} <= set(printed["spans"]["all"])
    assert printed["engine"]["events"] > 0 < printed["engine"]["wall_ns"]
    from_python = Simulation.load(small, seed=7).run().to_dict()
    assert printed | {"engine": 0} == from_python | {"engine": 0}
    assert printed["elapsed_ns"] != as_json(capsys, small)["elapsed_ns"]


def test_set_changes_settings_and_params(capsys, small):
    result = as_json(capsys, small, "--set", "runtime.GOMAXPROCS=1", "--set", "params.workers=5")
    assert result["output"] == ["done 4", "done 0", "done 1", "done 2", "done 3"]
    assert result["goroutines_created"] == 6


def test_the_summary_has_the_output_and_keeps_text_as_text(capsys, small):
    assert main(["run", small, "--set", "policy.stealing=false"]) == 0
    text = capsys.readouterr().out
    assert text.startswith("Small \\x1b[31m[b]\n")
    assert "  done 2\n" in text
    assert "WHAT-IF, not real Go: stealing=false" in text


def test_a_deadlock_is_a_result_and_not_a_failure(capsys):
    assert as_json(capsys, "deadlock")["outcome"] == "deadlock"


def test_bad_input_exits_2_with_its_place_and_a_fix(capsys, tmp_path):
    path = tmp_path / "typo.toml"
    path.write_text(SMALL.replace("go worker", "go wroker"))
    assert main(["run", str(path), "--json"]) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert f"{path}:6: no function `wroker`; did you mean `worker`?" in err


def test_passing_a_limit_exits_2(capsys, tmp_path, compiled):
    path = tmp_path / "chatty.toml"
    path.write_text("[func]\nmain = 'loop { print \"x\" }'")
    assert main(["run", str(path)]) == 2
    assert "lines were printed" in capsys.readouterr().err


def test_a_closed_pipe_is_no_traceback(small):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([GMP_TUI, "run", small], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
