"""Commands that disturb the run."""

import re

from gmp_tui.model.details import Kind
from gmp_tui.model.settings import MAX_GOROUTINES
from gmp_tui.scenario.units import parse_count
from gmp_tui.tui.control.arguments import assignments
from gmp_tui.tui.control.navigation import Desk

GOROUTINES, WORK = 8, "1ms"
SYSCALL, PAUSE = "5ms", "1ms"
BURST, BURST_DELAY = 50, "1ms"
BURST_STATEMENTS = "net {}; cpu 50us"

# No statement begins with a digit or with a P and a digit, so these cannot be mistaken for one.
_OPTIONS = re.compile(
    r"(?:(?P<count>[0-9][0-9_,]*)x?(?:\s+|$))?(?:p(?P<p>[0-9]{1,9})(?:\s+|$))?(?P<rest>.*)",
    re.IGNORECASE | re.DOTALL,
)


def _options(desk: Desk, text: str, usual_count: int = 0) -> tuple[int, int | None, str]:
    """Split `[COUNT] [Pn] REST`. With no P named, a selected one is the target.

    A count of 0 is one goroutine that goes ahead of those that are queued.
    """
    found = _OPTIONS.fullmatch(text)
    assert found
    selection = desk.view.selection
    selected = selection.id if selection and selection.kind is Kind.P else None
    count = usual_count
    if found["count"]:
        count = parse_count(found["count"].replace(",", ""), 1, MAX_GOROUTINES)
    return count, int(found["p"]) if found["p"] else selected, found["rest"]


def statements(desk: Desk, text: str) -> None:
    copies, p, rest = _options(desk, text)
    desk.session.inject(rest, p, copies)


def goroutines(desk: Desk, text: str) -> None:
    """They run the named function, or else use the CPU for the given time."""
    count, p, work = _options(desk, text, GOROUTINES)
    if work[:1].isalpha() or work.startswith("_"):
        desk.session.inject(f"repeat {count} {{ go {work} }}", p)
    else:
        desk.session.inject(f"cpu {work or WORK}", p, count)


def syscall(desk: Desk, text: str) -> None:
    copies, p, duration = _options(desk, text)
    desk.session.inject(f"syscall {duration or SYSCALL}", p, copies, until="syscall")


def pause(desk: Desk, duration: str) -> None:
    desk.session.inject(f"stw {duration or PAUSE}", until="stw")


def collect(desk: Desk) -> None:
    desk.session.inject("gc", until="gc")


def burst(desk: Desk, text: str) -> None:
    copies, p, delay = _options(desk, text, BURST)
    desk.session.inject(BURST_STATEMENTS.format(delay or BURST_DELAY), p, copies)


def gomaxprocs(desk: Desk, count: str) -> None:
    desk.session.inject(f"gomaxprocs {count}", until="gomaxprocs")


def neighbour(desk: Desk, text: str) -> None:
    """`[THREADS] [key=value]...`, with the keys of `[[machine.neighbour]]`."""
    words = text.split()
    table = {"threads": words.pop(0)} if words and "=" not in words[0] else {"threads": "1"}
    table |= assignments(" ".join(words), "cpus=0-3 stop=5ms")
    desk.session.inject(changes={"machine.neighbour": [table]})


def quota(desk: Desk, cpus: str) -> None:
    desk.session.inject(changes={"machine.cpu_limit": cpus})


def change(desk: Desk, text: str) -> None:
    desk.session.inject(changes=assignments(text, "policy.stealing=false"))
