"""The log as CSV, a line for each decision."""

import operator
from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gmp_tui.analysis.changes import Rows
from gmp_tui.analysis.explain import RULES
from gmp_tui.analysis.rules.base import Facts
from gmp_tui.formats.spreadsheet import csv_cell, csv_text
from gmp_tui.model.codes import Rule
from gmp_tui.model.program import Program

COLUMNS = ("step", "time_ns", "kind", "rule", "goid", "func", "m", "p", "core", "line", "text")

_LABELS = np.array([f"{RULES[rule].kind},{rule.name}" for rule in Rule], object)
_WORDINGS = np.array([RULES[rule].text for rule in Rule], object)


def event_table(batches: Iterable[tuple[Program, Rows]]) -> Iterator[str]:
    """There are millions of rows, so they are written a column at a time."""
    yield csv_text([COLUMNS])
    for program, rows in batches:
        yield _lines(program, rows)


def _lines(program: Program, rows: Rows) -> str:
    fields = ("goid", "func", "m", "p", "core", "a", "b", "c")
    facts = map(Facts, repeat(program), *(rows[field].tolist() for field in fields))
    cells = (
        _each_once(rows["step"], repr),
        _each_once(rows["time"], repr),
        _LABELS[rows["rule"]].tolist(),
        _each_once(rows["goid"], _unless(0)),
        _each_once(rows["func"], lambda func: csv_cell(program.functions[func])),
        _each_once(rows["m"], _unless(-1)),
        _each_once(rows["p"], _unless(-1)),
        _each_once(np.where(rows["m"] < 0, -1, rows["core"]), _unless(-1)),
        _each_once(rows["line"], _unless(0)),
        map(csv_cell, map(operator.call, _WORDINGS[rows["rule"]].tolist(), facts)),
    )
    return "\n".join([*map(",".join, zip(*cells, strict=True)), ""])


def _unless(none: int) -> Callable[[int], str]:
    return lambda number: "" if number == none else str(number)


def _each_once(column: NDArray[Any], write: Callable[[int], str]) -> Any:
    distinct, which = np.unique(column, return_inverse=True)
    return np.array([*map(write, distinct.tolist())], object)[which].tolist()
