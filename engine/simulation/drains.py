"""The whole log of a run, in batches that are large enough for numpy to pay."""

from collections.abc import Iterable, Iterator

import numpy as np

from gmp_tui.analysis.changes import Rows

_ROWS_AT_ONCE = 1 << 13


def rebatched(drains: Iterable[Rows]) -> Iterator[Rows]:
    """Many small drains are joined, and the rare huge one is cut. No batch is empty."""
    held: list[Rows] = []
    for rows in drains:
        held.append(rows)
        if sum(map(len, held)) >= _ROWS_AT_ONCE:
            yield from _cut(held)
            held = []
    yield from _cut(held)


def _cut(held: list[Rows]) -> list[Rows]:
    if not (count := sum(map(len, held))):
        return []
    # numpy would copy records a field at a time.
    whole = np.concatenate([rows.view(np.uint8) for rows in held]).view(held[0].dtype)
    return np.array_split(whole, max(count // _ROWS_AT_ONCE, 1))
