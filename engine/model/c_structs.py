"""Declares state as annotated classes that are C structs, shared by Python and machine code."""

import ctypes
import dataclasses
import functools
import typing
from typing import TYPE_CHECKING, Annotated, Any

flag = Annotated[bool, ctypes.c_bool]
u8 = Annotated[int, ctypes.c_uint8]
i16 = Annotated[int, ctypes.c_int16]
i32 = Annotated[int, ctypes.c_int32]
i64 = Annotated[int, ctypes.c_int64]
f64 = Annotated[float, ctypes.c_double]

WINDOW_ROWS = 1 << 20
LANES = 4  # 32-bit items in a vector register of any processor

_SETTING_TYPES = {bool: ctypes.c_bool, float: ctypes.c_double}


@dataclasses.dataclass(frozen=True)
class Alias:
    """Declares another name for a field: `channel: Annotated[int, Alias("subject")]`."""

    field: str


class Array[T]:
    """A fixed number of items, inline: `Annotated[Array[i32], 256]`."""

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> T: ...
        def __setitem__(self, index: int, value: T) -> None: ...


class Table[T]:
    """Rows behind a pointer. Python moves them to a larger block between events."""

    rows: Any
    used: int
    capacity: int
    headroom: int  # the most rows that one event can add

    def __getitem__(self, index: int) -> T:
        if not 0 <= index < self.used:
            raise IndexError(f"no row {index} in {type(self).__name__}")
        return self.rows[index]  # type: ignore[no-any-return]

    def __setitem__(self, index: int, value: T) -> None:
        if not 0 <= index < self.used:
            raise IndexError(f"no row {index} in {type(self).__name__}")
        self.rows[index] = value


class Window[T]:
    """A table's rows from `start` on, for indexes that are known to be below WINDOW_ROWS.

    The table must have that many rows of headroom. Compiled code checks the start, and then masks
    each index, which costs less than a check and keeps a wrong one inside the table just as well.
    """

    def __init__(self, table: Table[T], start: int) -> None:
        if not 0 <= start < table.used <= table.capacity - WINDOW_ROWS:
            raise IndexError(f"no window at row {start} of {type(table).__name__}")
        self._rows, self._start = table.rows, start

    def __getitem__(self, index: int) -> T:
        return self._rows[self._row(index)]  # type: ignore[no-any-return]

    def __setitem__(self, index: int, value: T) -> None:
        self._rows[self._row(index)] = value

    def _row(self, index: int) -> int:
        if not 0 <= index < WINDOW_ROWS:
            raise IndexError(f"no row {index} in a window")
        return self._start + index


def row_after[T](row: T) -> T:
    """Unchecked, so only for a walk that stops at the zeros in its table's headroom."""
    struct: Any = row
    following: T = type(struct).from_address(ctypes.addressof(struct) + ctypes.sizeof(struct))
    return following


def row_number[T](table: Table[T], row: T) -> int:
    struct: Any = row
    return (ctypes.addressof(struct) - ctypes.addressof(table.rows[0])) // ctypes.sizeof(struct)


def raise_to(items: Array[int], others: Array[int], count: int) -> None:
    """Each of the first `count` becomes at least its counterpart, LANES of them at a time."""
    for index in range(count + -count % LANES):
        items[index] = max(items[index], others[index])


def copy_items(items: Array[int], others: Array[int], count: int) -> None:
    """The first `count`, LANES of them at a time."""
    for index in range(count + -count % LANES):
        items[index] = others[index]


def prefetch[T](table: Table[T], index: int) -> None:
    """Have the processor start to fetch a row that will soon be needed. Any index is harmless."""


@functools.cache
def ctype(hint: Any) -> Any:
    """The C type of an annotation. A flat dataclass of settings becomes a struct."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Table:
        row = ctype(arguments[0])
        counts = [(name, ctypes.c_int64) for name in ("used", "capacity", "headroom")]
        members = {"_fields_": [("rows", ctypes.POINTER(row)), *counts], "row_type": row}
        return type(f"{row.__name__}Table", (ctypes.Structure, Table), members)
    if origin is Annotated:
        base, detail = arguments
        return ctype(typing.get_args(base)[0]) * detail if isinstance(detail, int) else detail
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        hints = typing.get_type_hints(hint).items()
        fields = [(name, _SETTING_TYPES.get(kind, ctypes.c_int64)) for name, kind in hints]
        return type(hint.__name__, (ctypes.Structure,), {"_fields_": fields})
    return hint


def fill(struct: Any, settings: Any) -> None:
    """Copy a flat dataclass into the struct that stands for it."""
    for field in dataclasses.fields(settings):
        setattr(struct, field.name, getattr(settings, field.name))


if TYPE_CHECKING:
    # ctypes.Structure would let mypy accept any field name.
    class Struct:
        aliases: typing.ClassVar[dict[str, str]]

        def __init__(self, *fields: int) -> None: ...

else:

    class _StructType(type(ctypes.Structure)):
        def __new__(cls, name, bases, members):
            return super().__new__(cls, name, bases, {**members, "__slots__": ()})

        def __init__(cls, *arguments):
            super().__init__(*arguments)
            hints = typing.get_type_hints(cls, include_extras=True)
            layouts = {name: ctype(hint) for name, hint in hints.items()}
            cls.aliases = {name: of.field for name, of in layouts.items() if isinstance(of, Alias)}
            if layouts:
                cls._fields_ = [field for field in layouts.items() if field[0] not in cls.aliases]
            for name, field in cls.aliases.items():
                setattr(cls, name, getattr(cls, field))

    class Struct(ctypes.Structure, metaclass=_StructType):
        """A class whose annotations are its C fields."""
