"""Teaches numba the structs of model.c_structs.

A struct is a bare pointer, never reference-counted. Every integer field reads as an int64, and
every index is checked, or in a Window masked.
"""

import ctypes
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from gmp_tui.model.c_structs import (
    LANES,
    WINDOW_ROWS,
    Table,
    Window,
    copy_items,
    prefetch,
    raise_to,
    row_after,
    row_number,
)

_STORED_AS = {
    ctypes.c_bool: types.uint8,
    ctypes.c_uint8: types.uint8,
    ctypes.c_int16: types.int16,
    ctypes.c_int32: types.int32,
    ctypes.c_int64: types.int64,
    ctypes.c_double: types.float64,
}
_READ_AS = {ctypes.c_bool: types.boolean, ctypes.c_double: types.float64}
_LINE_BYTES = 64
_layout_numbers: dict[Any, int] = {}


class Pointer(types.Type):
    """The address of a struct, an array or a table."""

    def __init__(self, layout: Any) -> None:
        self.layout = layout
        # numba tells types apart by name, and so do the alias classes below. Two layouts may be
        # named alike, so each gets a number.
        number = _layout_numbers.setdefault(layout, len(_layout_numbers))
        super().__init__(f"Pointer[{layout.__name__}.{number}]")

    @property
    def item(self) -> Any:
        return self.layout.row_type if issubclass(self.layout, Table) else self.layout._type_

    def field_name(self, name: str) -> str:
        return str(getattr(self.layout, "aliases", {}).get(name, name))


class _WindowPointer(Pointer):
    """The address of the first row of a Window on a table of that layout."""

    def __init__(self, layout: Any) -> None:
        super().__init__(layout)
        self.name += ".window"


register_model(Pointer)(models.OpaqueModel)
register_model(_WindowPointer)(models.OpaqueModel)


def _value_type(layout: Any) -> Any:
    return _READ_AS.get(layout, types.int64) if layout in _STORED_AS else Pointer(layout)


class _Place(NamedTuple):
    """A field or an item in memory."""

    layout: Any
    address: Any
    alias_class: str


def _tag(builder: Any, access: Any, place: _Place) -> Any:
    """Tell LLVM that different fields never overlap, so that it can keep them in registers."""
    metadata = builder.module.add_metadata
    kind = metadata([place.alias_class, metadata(["fields"]), cgutils.intp_t(0)])
    access.set_metadata("tbaa", metadata([kind, kind, cgutils.intp_t(0)]))
    return access


def _read(builder: Any, place: _Place, machine_type: Any) -> Any:
    address = builder.bitcast(place.address, machine_type.as_pointer())
    return _tag(builder, builder.load(address), place)


def _load(context: Any, builder: Any, place: _Place) -> Any:
    if place.layout not in _STORED_AS:
        return place.address
    stored = _STORED_AS[place.layout]
    value = _read(builder, place, context.get_value_type(stored))
    return context.cast(builder, value, stored, _value_type(place.layout))


def _store(context: Any, builder: Any, place: _Place, value: Any, kind: Any) -> None:
    value = context.cast(builder, value, kind, _STORED_AS[place.layout])
    address = builder.bitcast(place.address, value.type.as_pointer())
    _tag(builder, builder.store(value, address), place)


def _field(builder: Any, owner: Pointer, address: Any, name: str) -> _Place:
    name = owner.field_name(name)
    offset = cgutils.intp_t(getattr(owner.layout, name).offset)
    address = builder.gep(address, [offset], inbounds=True)
    return _Place(dict(owner.layout._fields_)[name], address, f"{owner.name}.{name}")


def _check(context: Any, builder: Any, owner: Pointer, is_outside: Any) -> None:
    with cgutils.if_unlikely(builder, is_outside):
        message = f"index out of range in {owner.layout.__name__}"
        context.call_conv.return_user_exc(builder, IndexError, (message,))


def _row(builder: Any, owner: Pointer, first: Any, index: Any) -> _Place:
    offset = builder.mul(index, index.type(ctypes.sizeof(owner.item)))
    address = builder.gep(first, [offset], inbounds=True)
    return _Place(owner.item, address, Pointer(owner.layout).name)


def _rows(builder: Any, table: Pointer, address: Any) -> Any:
    return _read(builder, _field(builder, table, address, "rows"), address.type)


def _item(context: Any, builder: Any, owner: Pointer, address: Any, index: Any) -> _Place:
    if isinstance(owner, _WindowPointer):
        return _row(builder, owner, address, builder.and_(index, index.type(WINDOW_ROWS - 1)))
    if issubclass(owner.layout, Table):
        length = _load(context, builder, _field(builder, owner, address, "used"))
        address = _rows(builder, owner, address)
    else:
        length = index.type(owner.layout._length_)
    _check(context, builder, owner, builder.icmp_unsigned(">=", index, length))
    return _row(builder, owner, address, index)


@type_callable(Window)
def _window_type(context: Any) -> Any:
    return lambda table, start: _WindowPointer(table.layout)


@lower_builtin(Window, Pointer, types.int64)
def _open_window(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    owner, (address, start) = signature.args[0], values
    return _item(context, builder, owner, address, start).address


@intrinsic
def _row_after(_: Any, row: Pointer) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.gep(values[0], [cgutils.intp_t(ctypes.sizeof(row.layout))], inbounds=True)

    return row(row), generate


@intrinsic
def _row_number(_: Any, table: Pointer, row: Pointer) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses = values[1], _rows(builder, table, values[0])
        offset = builder.sub(*(builder.ptrtoint(each, cgutils.intp_t) for each in addresses))
        return builder.udiv(offset, offset.type(ctypes.sizeof(row.layout)))

    return types.int64(table, row), generate


@intrinsic
def _prefetch(_: Any, table: Pointer, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        size, half = ctypes.sizeof(table.item), cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, half, half, half])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        offset = builder.mul(values[1], cgutils.intp_t(size))
        row = builder.gep(_rows(builder, table, values[0]), [offset])
        for line in range(0, size, _LINE_BYTES):  # to read, into every cache, as data
            builder.call(fetch, [builder.gep(row, [cgutils.intp_t(line)]), *map(half, (0, 3, 1))])
        return context.get_dummy_value()

    return types.none(table, types.int64), generate


def _by_lanes(combine: Callable[[Any, Any, Any], Any]) -> Any:
    """The compiled form of a function that sets the items of one array from those of two."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, (*addresses, count) = signature.args[0], values
        vector = ir.VectorType(context.get_value_type(_STORED_AS[array.item]), LANES)
        length = count.type(array.layout._length_ // LANES * LANES)
        _check(context, builder, array, builder.icmp_unsigned(">", count, length))
        with cgutils.for_range_slice(builder, count.type(0), count, count.type(LANES)) as (at, _):
            places = [_row(builder, array, address, at) for address in addresses]
            loads = [_read(builder, place, vector) for place in places]
            store = builder.store(combine(builder, *loads), loads[0].operands[0])
            _tag(builder, store, places[0])
            for access in (*loads, store):
                access.align = ctypes.alignment(array.item)
        return context.get_dummy_value()

    return intrinsic(
        lambda _, items, others, count: (types.none(items, items, types.int64), generate)
    )


ROW_FORMS = {
    prefetch: _prefetch,
    row_after: _row_after,
    row_number: _row_number,
    raise_to: _by_lanes(lambda builder, x, y: builder.select(builder.icmp_signed(">", x, y), x, y)),
    copy_items: _by_lanes(lambda builder, x, y: y),
}


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = Pointer

    def generic_resolve(self, owner: Pointer, name: str) -> Any:
        layout = dict(owner.layout._fields_).get(owner.field_name(name))
        return layout and _value_type(layout)


@infer_global(operator.getitem)
class _GetItemTypes(AbstractTemplate):
    def generic(self, arguments: Any, _: Any) -> Any:
        owner = arguments[0]
        return _value_type(owner.item)(owner, types.int64) if isinstance(owner, Pointer) else None


@infer_global(operator.setitem)
class _SetItemTypes(AbstractTemplate):
    def generic(self, arguments: Any, _: Any) -> Any:
        owner = arguments[0]
        if isinstance(owner, Pointer):
            return types.none(owner, types.int64, _value_type(owner.item))
        return None


@lower_getattr_generic(Pointer)
def _get_field(context: Any, builder: Any, owner: Pointer, address: Any, name: str) -> Any:
    return _load(context, builder, _field(builder, owner, address, name))


@lower_setattr_generic(Pointer)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    owner, kind = signature.args
    _store(context, builder, _field(builder, owner, values[0], name), values[1], kind)


@lower_builtin(operator.getitem, Pointer, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _load(context, builder, _item(context, builder, signature.args[0], *values))


@lower_builtin(operator.setitem, Pointer, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    owner, _, kind = signature.args
    _store(context, builder, _item(context, builder, owner, *values[:2]), values[2], kind)
    return context.get_dummy_value()
