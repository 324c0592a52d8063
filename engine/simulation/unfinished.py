"""Requests that are still under way, which no span has counted."""

import ctypes
from collections.abc import Iterator
from itertools import compress
from typing import Any

from gmp_tui.kernel.base.state import World
from gmp_tui.model.codes import GStatus
from gmp_tui.model.opcodes import Func


def _column(table: Any, name: str) -> memoryview:
    """As `listings.column`, but a plain run does without numpy."""
    row_size, field = ctypes.sizeof(table.row_type), getattr(table.row_type, name)
    rows = (ctypes.c_char * (table.used * row_size)).from_address(
        ctypes.addressof(table.rows.contents)
    )
    numbers = memoryview(rows).cast("B").cast(dict(table.row_type._fields_)[name]._type_)
    return numbers[field.offset // field.size :: row_size // field.size]


def in_handlers(w: World, span: int) -> Iterator[tuple[int, int]]:
    """The row of each live handler of a span, and the age of its request."""
    values, links = _column(w.cells, "value"), _column(w.cells, "next")
    loads, status, funcs, innermost, outer = (
        _column(w.gs, name) for name in ("load", "status", "func", "local", "outer_locals")
    )
    ours = {number for number in range(1, w.loads.used) if w.loads[number].span == span}
    for row in compress(range(w.gs.used), loads):
        if loads[row] in ours and status[row] != GStatus.DEAD and funcs[row] != Func.ACCEPT:
            arrived, cell = innermost[row], outer[row]
            while cell:  # the time of arrival is the outermost local
                arrived, cell = values[cell], links[cell]
            yield row, w.now - arrived


def in_backlogs(w: World, span: int) -> Iterator[int]:
    """The age of each request of a span that has not been accepted."""
    values, links, now = _column(w.cells, "value"), _column(w.cells, "next"), w.now
    for load in (w.loads[number] for number in range(1, w.loads.used)):
        cell = load.first
        for _ in range(load.backlog if load.span == span else 0):
            yield now - values[cell]
            cell = links[links[cell]]


def ages(w: World, span: int) -> list[int]:
    """Youngest first."""
    return sorted([*in_backlogs(w, span), *(age for _, age in in_handlers(w, span))])
