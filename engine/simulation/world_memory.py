"""Owns a World's memory: grows its tables between events, and copies it for checkpoints.

Compiled code cannot allocate. So each table is a block of anonymous memory with spare rows, its
headroom, and the kernel returns to Python when one runs low. Rows refer to each other by index,
never by address, so a block can move, and a snapshot is a plain copy of the rows in use.
"""

import contextlib
import ctypes
import mmap
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

from gmp_tui.kernel.base.entities import P
from gmp_tui.kernel.base.state import World
from gmp_tui.model.c_structs import Table

_WORLD: Any = World
_TABLES = [name for name, layout in _WORLD._fields_ if issubclass(layout, Table)]
_FIRST_SCALAR = _WORLD.now.offset
_ANY_BLOCK = ctypes.c_char * (1 << 46)  # ctypes would make and keep a new type for each length
_GROWTH = 3  # pages cost nothing until they are used
_LARGEST_GROWTH = 1 << 30
_MOVED_AT_ONCE = 4 << 20
_ZEROS = memoryview(bytes(1 << 20))
_SMALL_PAGES_UP_TO = 2 << 20
_CAN_REMAP = sys.platform == "linux"


@dataclass(frozen=True)
class Snapshot:
    """Two runs are in the same state exactly when their snapshots are equal."""

    data: memoryview  # the World's scalars, then the used rows of each table
    rows: tuple[int, ...]

    @property
    def size(self) -> int:
        return memoryview(self.data.obj).nbytes


def largest_snapshot(size: int) -> int:
    """The most memory that a snapshot of a state this large holds, if its block is reused."""
    return size + size // 8


@contextlib.contextmanager
def _allocating() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MemoryError from error


@_allocating()
def _new_block(size: int) -> mmap.mmap:
    return mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)


@_allocating()
def _grown(block: mmap.mmap, size: int) -> mmap.mmap:
    if _CAN_REMAP:
        block.resize(size)
        return block
    larger = _new_block(size)
    larger.write(block)
    return larger


def bytes_of_rows(table: Any) -> memoryview:
    """The rows in use, as a view that is valid only until the kernel next runs."""
    if not table.rows:  # it has never had any
        return memoryview(b"")
    block = _ANY_BLOCK.from_address(ctypes.addressof(table.rows.contents))
    return memoryview(block).cast("B")[: table.used * ctypes.sizeof(table.row_type)]


def field_of_rows(table: Any, name: str) -> memoryview:
    """One field of each row, as such a view. It needs no numpy, which is slow to import."""
    numbers = bytes_of_rows(table).cast(dict(table.row_type._fields_)[name]._type_)
    first = getattr(table.row_type, name).offset // numbers.itemsize
    return numbers[first :: ctypes.sizeof(table.row_type) // numbers.itemsize]


def rows_after_nil[T](table: Table[T]) -> Iterator[T]:
    return map(table.__getitem__, range(1, table.used))


def current_ps(w: World) -> list[P]:
    """Without those that a larger GOMAXPROCS would use."""
    return [w.ps[p_id] for p_id in range(1, w.sched.gomaxprocs + 1)]


def _address(buffer: bytearray | mmap.mmap | memoryview) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(buffer))


class Memory:
    """Rows past the used part of a table are always zero."""

    def __init__(self) -> None:
        self._bytes = bytearray(ctypes.sizeof(_WORLD))
        self.world: World = _WORLD.from_buffer(self._bytes)
        self._blocks = {name: _new_block(1) for name in _TABLES}
        tables = {name: getattr(self.world, name) for name in _TABLES}
        self._tables = {name: (each, ctypes.sizeof(each.row_type)) for name, each in tables.items()}

    def reserve(self, name: str, rows: int) -> None:
        """Make room for `rows` in all. A row that was fetched before may have moved."""
        table, row_size = self._tables[name]
        if rows + table.headroom <= table.capacity:
            return
        extra = min(_GROWTH * table.capacity, _LARGEST_GROWTH // row_size)
        capacity = max(rows + table.headroom, table.capacity + extra)
        if name == "gs":  # so that one event can put every G in the global queue
            self.reserve("global_ring", 2 * capacity)
            self.reserve("errands", capacity)
            self.reserve("stacks", capacity * self.world.go.loaded)
        block = self._blocks[name] = _grown(self._blocks[name], capacity * row_size)
        table.rows = ctypes.cast(_address(block), type(table.rows))
        table.capacity = capacity

    def prefer_huge_pages(self, name: str) -> None:
        """Past the first rows of a table that will never grow: fewer faults, and TLB misses."""
        with contextlib.suppress(AttributeError, OSError):  # the system may lack them
            self._blocks[name].madvise(mmap.MADV_HUGEPAGE, _SMALL_PAGES_UP_TO)

    def use(self, name: str, rows: int) -> range:
        """Have at least that many rows in use, and return the new ones."""
        table, _ = self._tables[name]
        added = range(table.used, rows)
        table.used += len(added)
        self.reserve(name, table.used)
        return added

    def make_room(self) -> None:
        for name in _TABLES:
            self.reserve(name, getattr(self.world, name).used)

    def _extents(self) -> list[tuple[int, int]]:
        """The address and the length of each piece of the state."""
        scalars = (_address(self._bytes) + _FIRST_SCALAR, len(self._bytes) - _FIRST_SCALAR)
        tables = ((_address(self._blocks[name]), *self._tables[name]) for name in _TABLES)
        return [scalars, *((address, table.used * size) for address, table, size in tables)]

    def size(self) -> int:
        return sum(length for _, length in self._extents())

    def snapshot(self) -> Snapshot:
        snapshot = self.blank()
        for _ in self.copy_into(snapshot):
            pass
        return snapshot

    def blank(self, spent: Snapshot | None = None) -> Snapshot:
        """Room for a snapshot. It takes over the block of a `spent` one, which is then useless.

        That saves page faults, which are nine tenths of the cost of a copy into new memory.
        """
        size = self.size()
        if spent and spent.size <= largest_snapshot(size):
            block = cast(mmap.mmap, spent.data.obj)
            spent.data.release()
            block = _grown(block, size) if len(block) < size else block
        else:
            block = _new_block(size)
        return Snapshot(memoryview(block)[:size], tuple(t.used for t, _ in self._tables.values()))

    def copy_into(self, blank: Snapshot) -> Iterator[None]:
        """It yields between the pieces of a large table. The state must not change meanwhile."""
        target = _address(blank.data)
        for address, length in self._extents():
            for start in range(0, length, _MOVED_AT_ONCE):
                if start:
                    yield
                # Unlike slicing, it releases the GIL.
                ctypes.memmove(target + start, address + start, min(length - start, _MOVED_AT_ONCE))
            target += length

    def restore(self, snapshot: Snapshot) -> None:
        data, end = snapshot.data, len(self._bytes) - _FIRST_SCALAR
        memoryview(self._bytes)[_FIRST_SCALAR:] = data[:end]
        for name, rows in zip(_TABLES, snapshot.rows, strict=True):
            table, row_size = self._tables[name]
            if rows + table.headroom > table.capacity:
                self.reserve(name, rows)
            if not (used := table.used) and not rows:
                continue
            start, length, stale = end, rows * row_size, used * row_size
            block, end, table.used = self._blocks[name], end + length, rows
            if length + stale > len(_ZEROS):  # let other threads run meanwhile
                ctypes.memmove(_address(block), _address(data) + start, length)
                ctypes.memset(_address(block) + length, 0, max(stale - length, 0))
                continue
            block[:length] = data[start:end]
            if stale > length:
                block[length:stale] = _ZEROS[: stale - length]
