import asyncio
import json

import pytest

from gmp_tui.scenario.errors import ScenarioError
from gmp_tui.traces.schedtrace import read_log
from gmp_tui.tui.cli import main
from gmp_tui.tui.draw.text import plain
from gmp_tui.tui.log_app import LogApp

HEAD = "SCHED {}ms: gomaxprocs=2 idleprocs=0 threads=5 spinningthreads=1 "
TAIL = "idlethreads=2 runqueue=7"
LAYOUTS = {
    "1.13": HEAD + TAIL + " [3 4]\n",
    "1.22": HEAD + "needspinning=0 " + TAIL + " [3 4]\n",
    "1.25": HEAD + "needspinning=0 " + TAIL + " [ 3 4 ] schedticks=[ 90 91 ]\n",
    "detail": HEAD
    + TAIL
    + " gcwaiting=false nmidlelocked=0 stopwait=0 sysmonwait=false\n"
    + "  P0: status=1 schedtick=9 syscalltick=0 m=2 runqsize=3 gfreecnt=0 timerslen=0\n"
    + "  P1: status=1 schedtick=9 syscalltick=0 m=nil runqsize=4 gfreecnt=0 timerslen=0\n"
    + "  M2: p=0 curg=5 mallocing=0 spinning=false\n  G1: status=4(semacquire) m=nil\n",
    "prefixed": "\ufeffapp | 12:00:01 " + HEAD + TAIL + " [3 4]\r\nthreads=99 [1 1] é\r\n",
    "interrupted": HEAD + "GET / 200\n" + TAIL + " [3 4]hello\n",
}


def log_file(folder, text):
    path = folder / "stderr.txt"
    path.write_bytes(b"starting \xff\n" + text.encode())
    return str(path)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_reads_the_same(layout, tmp_path):
    log = read_log(log_file(tmp_path, "".join(map(LAYOUTS[layout].format, (0, 1004)))))
    assert log.times_ns == [0, 1_004_000_000]
    expected = {
        "threads": 5,
        "idlethreads": 2,
        "spinningthreads": 1,
        "runqueue": 7,
        "localqueues": 7,
    }
    assert {key: log.values[key] for key in expected} == {k: [v, v] for k, v in expected.items()}


def test_a_restart_keeps_the_last_run_and_a_cut_line_leaves_gaps(tmp_path, capsys):
    text = "".join(map(LAYOUTS["1.22"].format, (0, 500, 0))) + HEAD.format(9)
    assert main(["run", log_file(tmp_path, text), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["time_ns"], printed["runqueue"]) == ([0, 9_000_000], [7, None])
    assert main(["run", log_file(tmp_path, text)]) == 0
    assert "the last of 2 runs" in capsys.readouterr().out


def test_a_log_without_samples_says_how_to_get_them(tmp_path):
    with pytest.raises(ScenarioError, match="GODEBUG=schedtrace"):
        read_log(log_file(tmp_path, "hello\n"))


def test_the_cursor_reads_each_sample(tmp_path):
    lines = (LAYOUTS["1.25"].format(10 * n).replace("=7", f"={n}") for n in range(300))

    async def use():
        app = LogApp(read_log(log_file(tmp_path, "".join(lines))))
        async with app.run_test(size=(80, 24)) as pilot:
            for keys, value in ((), 299), (("home", "right"), 1), (("]", "end", "left"), 298):
                await pilot.press(*keys)
                await pilot.pause()
                shown = "\n".join(map(plain, app.board.picture.lines))
                assert f"global run queue  {value} now" in shown

    asyncio.run(use())
