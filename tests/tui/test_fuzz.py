"""Whatever is typed into the command line or the form ends in a picture, never in a crash."""

import asyncio
import random

import pytest
from tui.driver import LAB, debugger, running

from gmp_tui.scenario.load import load
from gmp_tui.tui.control import actions
from gmp_tui.tui.control.command_line import complete
from gmp_tui.tui.draw.text import plain

PIECES = [
    *" \t;,.=:{}()<>%$\"'\\/-_+*#",
    *("0", "1", "2", "-1", "1.5", "1e999", "nan", "inf", "9" * 19, "9" * 5000, "²", "٣", "1_0"),
    *("ns", "ms", "µs", "s", "h", "MB", "x", "..", "exp(", "//", "$i", "{0}", "[/]", "[@click=a]"),
    *("\x1b[2J", "\0", "\u202e", "\u00a0", "İ", "漢", "P", "G", "M", "core ", "node ", "line "),
    *("go ", "cpu ", "repeat ", "lock ", "send ", "close ", "print ", "select ", "stack ", "main"),
    *(
        "worker",
        "jobs",
        "time ",
        "state ",
        "steal",
        "global_queue ",
        "off",
        "max",
        "cpus=",
        "stop=",
    ),
    *("runtime.gomaxprocs=", "runtime.gogc=", "machine.cpuset=", "policy.stealing=", "load.rate="),
]
WORDS = [word for word, each in actions.ACTIONS.items() if each.run and each.argument]
WORDS = [word for word in WORDS if actions.ACTIONS[word] not in actions.FILES]


def junk(draw):
    return "".join(draw.choices(PIECES, k=draw.choice([1, 1, 2, 2, 3, 4, 8])))


@pytest.mark.parametrize("seed", range(4))
def test_any_argument_of_any_command(seed):
    draw, app = random.Random(seed), debugger(load(LAB))
    for word in draw.choices(WORDS, k=250):
        command = f"{word} {junk(draw)}"
        complete(command, app.session.scenario)
        picture = app.turn([command])
        app.session.pause()
        assert all(plain(line).isprintable() for line in picture.lines), command


@pytest.mark.parametrize("opener", ["colon", "i"])
def test_any_text_in_a_dialog(opener):
    async def fuzz(draw):
        async with running() as user:
            for _ in range(10):
                await user.press(opener)
                if opener == "i":
                    await user.press("down", *["tab"] * draw.randint(1, 3))
                await user.type(f"{draw.choice(WORDS)} " * (opener == "colon") + junk(draw))
                assert "\x1b" not in user.text
                await user.press("enter", "escape")
                assert user.app.is_running
                assert "\x1b" not in user.text

    asyncio.run(fuzz(random.Random(1)))
