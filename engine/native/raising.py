"""How compiled code raises: it jumps straight out to its entry point, as C's longjmp does.

numba would return a status instead, and test it after every call. Compiled code here catches
nothing and holds nothing that must be freed, so it can do without those tests.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.core.callconv import CPUCallConv, Status

from gmp_tui.native.loader import ENTRY_SYMBOL

BODY_SYMBOL = "gmp_body"

# `%escape` is the loader's struct of that name. It goes where numba passes the exception's place.
ENTRY_POINT = f"""
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32) noreturn
declare i32 @{BODY_SYMBOL}(ptr, ptr, ptr)

define void @{ENTRY_SYMBOL}(ptr %escape, ptr %state) {{
  %result = alloca ptr
  %registers = getelementptr ptr, ptr %escape, i32 2
  %jumped = call i32 @_setjmp(ptr %registers) returns_twice
  %begins = icmp eq i32 %jumped, 0
  br i1 %begins, label %run, label %done
run:
  call i32 @{BODY_SYMBOL}(ptr %result, ptr %escape, ptr %state) noinline
  br label %done
done:
  ret void
}}

define void @gmp_raise(ptr %escape, ptr %exception) noreturn noinline cold {{
  store ptr %exception, ptr %escape
  %registers = getelementptr ptr, ptr %escape, i32 2
  call void @_longjmp(ptr %registers, i32 1)
  unreachable
}}
"""


class Escaping(CPUCallConv):
    """numba's calling convention, in which a function that returns has succeeded."""

    def return_user_exc(
        self, builder: Any, exc: Any, exc_args: Any = None, loc: Any = None, func_name: Any = None
    ) -> None:
        escape = self._get_excinfo_argument(builder.function)
        pickled = self.context.get_python_api(builder).serialize_object((exc, exc_args or ()))
        kind = ir.FunctionType(ir.VoidType(), [escape.type, pickled.type])
        jump = cgutils.get_or_insert_function(builder.module, kind, "gmp_raise")
        builder.call(jump, [escape, pickled])
        builder.unreachable()

    def return_status_propagate(self, builder: Any, status: Any) -> None:
        builder.unreachable()

    def call_function(
        self, builder: Any, callee: Any, resty: Any, argtys: Any, args: Any, attrs: Any = None
    ) -> Any:
        result = cgutils.alloca_once(builder, self.get_return_type(resty).pointee)
        escape = self._get_excinfo_argument(builder.function)
        arguments = self._get_arg_packer(argtys).as_arguments(builder, args)
        builder.call(callee, [result, escape, *arguments])
        success = Status(*[cgutils.false_bit] * len(Status._fields))
        success = success._replace(is_ok=cgutils.true_bit)
        return success, self.context.get_returned_value(builder, resty, builder.load(result))
