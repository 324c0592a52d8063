"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import io
from collections.abc import Iterable

from gmp_tui.scenario.errors import printable

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(
        [as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return buffer.getvalue()
