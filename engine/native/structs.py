"""Teaches numba the structs of model.layout. A struct is a bare pointer, never reference-counted.

Every integer field reads as an int64, and every index is checked.
"""

import ctypes
import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from gmp_tui.model.layout import Table

_STORED_AS = {
    ctypes.c_bool: types.uint8,
    ctypes.c_uint8: types.uint8,
    ctypes.c_int16: types.int16,
    ctypes.c_int32: types.int32,
    ctypes.c_int64: types.int64,
    ctypes.c_double: types.float64,
}
_READ_AS = {ctypes.c_bool: types.boolean, ctypes.c_double: types.float64}


class Pointer(types.Type):
    """The address of a struct, an array or a table."""

    def __init__(self, layout: Any) -> None:
        self.layout = layout
        super().__init__(f"Pointer[{layout.__name__}]")

    @property
    def item(self) -> Any:
        return self.layout.row_type if issubclass(self.layout, Table) else self.layout._type_


register_model(Pointer)(models.OpaqueModel)


def _value_type(layout: Any) -> Any:
    return _READ_AS.get(layout, types.int64) if layout in _STORED_AS else Pointer(layout)


def _load(context: Any, builder: Any, layout: Any, address: Any) -> Any:
    if layout not in _STORED_AS:
        return address
    stored = _STORED_AS[layout]
    value = builder.load(builder.bitcast(address, context.get_value_type(stored).as_pointer()))
    return context.cast(builder, value, stored, _value_type(layout))


def _store(context: Any, builder: Any, layout: Any, address: Any, value: Any, kind: Any) -> None:
    value = context.cast(builder, value, kind, _STORED_AS[layout])
    builder.store(value, builder.bitcast(address, value.type.as_pointer()))


def _field(builder: Any, owner: Pointer, address: Any, name: str) -> tuple[Any, Any]:
    offset = cgutils.intp_t(getattr(owner.layout, name).offset)
    return dict(owner.layout._fields_)[name], builder.gep(address, [offset], inbounds=True)


def _item(context: Any, builder: Any, owner: Pointer, address: Any, index: Any) -> tuple[Any, Any]:
    if issubclass(owner.layout, Table):
        length = _load(context, builder, *_field(builder, owner, address, "used"))
        rows = _field(builder, owner, address, "rows")[1]
        address = builder.load(builder.bitcast(rows, address.type.as_pointer()))
    else:
        length = index.type(owner.layout._length_)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, length)):
        message = f"index out of range in {owner.layout.__name__}"
        context.call_conv.return_user_exc(builder, IndexError, (message,))
    offset = builder.mul(index, index.type(ctypes.sizeof(owner.item)))
    return owner.item, builder.gep(address, [offset], inbounds=True)


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = Pointer

    def generic_resolve(self, owner: Pointer, name: str) -> Any:
        layout = dict(owner.layout._fields_).get(name)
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
    return _load(context, builder, *_field(builder, owner, address, name))


@lower_setattr_generic(Pointer)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    owner, kind = signature.args
    _store(context, builder, *_field(builder, owner, values[0], name), values[1], kind)


@lower_builtin(operator.getitem, Pointer, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _load(context, builder, *_item(context, builder, signature.args[0], *values))


@lower_builtin(operator.setitem, Pointer, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    owner, _, kind = signature.args
    _store(context, builder, *_item(context, builder, owner, *values[:2]), values[2], kind)
    return context.get_dummy_value()
