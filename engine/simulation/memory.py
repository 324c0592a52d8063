"""Owns a World's memory: grows its tables between events, and copies it for checkpoints."""

import contextlib
import ctypes
import mmap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gmp_tui.kernel.base.state import World
from gmp_tui.model.layout import Table

_WORLD: Any = World
_TABLES = [name for name, layout in _WORLD._fields_ if issubclass(layout, Table)]
_FIRST_SCALAR = _WORLD.now.offset
_GROWTH = 4  # pages cost nothing until they are used
_MOVED_AT_ONCE = 4 << 20
# With small pages, faults take longer than the simulation of the goroutines that cause them.
_PAGE_ADVICE = getattr(mmap, "MADV_HUGEPAGE", mmap.MADV_NORMAL)


@dataclass(frozen=True)
class Snapshot:
    """Two runs are in the same state exactly when their snapshots are equal."""

    scalars: bytes
    tables: tuple[bytes, ...]

    @property
    def size(self) -> int:
        return len(self.scalars) + sum(map(len, self.tables))


def _new_block(size: int) -> mmap.mmap:
    block = mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    with contextlib.suppress(OSError):  # Linux may be built without huge pages
        block.madvise(_PAGE_ADVICE)
    return block


class Memory:
    """Rows past the used part of a table are always zero."""

    def __init__(self) -> None:
        self._bytes = bytearray(ctypes.sizeof(_WORLD))
        self.world: World = _WORLD.from_buffer(self._bytes)
        self._blocks = {name: _new_block(1) for name in _TABLES}

    def _table(self, name: str) -> tuple[Any, int]:
        table = getattr(self.world, name)
        return table, ctypes.sizeof(table.row_type)

    def reserve(self, name: str, rows: int) -> None:
        """Make room for `rows` in all. A row that was fetched before may have moved."""
        table, row_size = self._table(name)
        if rows + table.headroom <= table.capacity:
            return
        old = self._blocks[name]
        table.capacity = max(rows + table.headroom, _GROWTH * table.capacity)
        block = self._blocks[name] = _new_block(table.capacity * row_size)
        # A piece at a time, so that a large table is never in memory twice.
        for start in range(0, min(table.used * row_size, len(old)), _MOVED_AT_ONCE):
            piece = memoryview(old)[start : start + _MOVED_AT_ONCE]
            block[start : start + len(piece)] = piece
            old.madvise(mmap.MADV_DONTNEED, start, len(piece))
        address = ctypes.addressof(ctypes.c_char.from_buffer(block))
        table.rows = ctypes.cast(address, type(table.rows))

    def use(self, name: str, rows: int) -> range:
        """Have at least that many rows in use, and return the new ones."""
        table, _ = self._table(name)
        added = range(table.used, rows)
        table.used += len(added)
        self.reserve(name, table.used)
        return added

    def make_room(self) -> None:
        for name in _TABLES:
            self.reserve(name, getattr(self.world, name).used)

    def copy_of(self, name: str) -> bytes:
        table, row_size = self._table(name)
        return self._blocks[name][: table.used * row_size]

    def rows_where(self, name: str, field: str, value: int) -> Iterator[int]:
        """The rows whose one-byte field has this value, without visiting each from Python."""
        table, row_size = self._table(name)
        first = getattr(table.row_type, field).offset
        column = self._blocks[name][first : table.used * row_size : row_size]
        row = -1
        while (row := column.find(value, row + 1)) >= 0:
            yield row

    def size(self) -> int:
        return sum(table.used * row_size for table, row_size in map(self._table, _TABLES))

    def snapshot(self) -> Snapshot:
        return Snapshot(bytes(self._bytes[_FIRST_SCALAR:]), tuple(map(self.copy_of, _TABLES)))

    def restore(self, snapshot: Snapshot) -> None:
        self._bytes[_FIRST_SCALAR:] = snapshot.scalars
        for name, rows in zip(_TABLES, snapshot.tables, strict=True):
            table, row_size = self._table(name)
            stale = max(table.used * row_size - len(rows), 0)
            table.used = len(rows) // row_size
            self.reserve(name, table.used)
            self._blocks[name][: len(rows)] = rows
            if stale:
                ctypes.memset(ctypes.addressof(table.rows.contents) + len(rows), 0, stale)
