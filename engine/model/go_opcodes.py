"""The instructions that work on Go's values. docs/instructions.md describes their machine.

They continue the numbering of opcodes.Op and share its code table, so one goroutine runs both.
"""

from enum import IntEnum, auto
from typing import Any, Self

from gmp_tui.model.opcodes import Group, Opcode

FIRST_GO_OP = 96
NEXT = -1  # as a target: the following instruction
NO_DEFAULT = -2  # as a select's target
THIS_FRAME = -1  # as a defer's owner


class GoOp(Opcode):
    """Each with the names of its operands. `to` is the slot of the result.

    These operands are slots of the frame too: x, y, value, pointer, sequence, index, bounds,
    window, interface, owner, chan and capacity.
    """

    def __new__(cls, operands: Any) -> Self:
        op = int.__new__(cls, FIRST_GO_OP + len(cls.__members__))
        op._value_, op.group, op.operands = int(op), Group.SOURCE, tuple(operands.split())
        return op

    CONST = "to constant"
    MOVE = "to x"
    MOVE_MANY = "to x words"  # the two ranges may overlap
    ZERO = "to words"
    ADDRESS = "to x"  # of a slot
    # The linker turns these three into constants.
    STRING = "to text"  # two slots
    TYPE = "to type"
    FUNCTION = "to function"  # as a func value that captures nothing

    # Integers wrap at 64 bits.
    ADD = "to x y"
    SUB = "to x y"
    MUL = "to x y"
    DIV = "to x y"  # the four divisions panic on zero
    REM = "to x y"
    DIV_UNSIGNED = "to x y"
    REM_UNSIGNED = "to x y"
    AND = "to x y"
    OR = "to x y"
    XOR = "to x y"
    SHL = "to x y"  # a count is unsigned, and may pass 63
    SHR = "to x y"
    SHR_UNSIGNED = "to x y"
    ADD_CONST = "to x constant"
    MUL_CONST = "to x constant"
    DIV_CONST = "to x constant"  # signed, by a constant above 0
    REM_CONST = "to x constant"
    AND_CONST = "to x constant"  # also cuts a result to an unsigned type
    XOR_CONST = "to x constant"
    SHL_CONST = "to x constant"  # by 0 to 63
    SHR_CONST = "to x constant"
    SHR_UNSIGNED_CONST = "to x constant"
    SIGN_EXTEND = "to x bits"  # cuts a result to int8, int16 or int32

    FADD = "to x y"
    FSUB = "to x y"
    FMUL = "to x y"
    FDIV = "to x y"
    FEQUAL = "to x y"  # the three comparisons give a bool
    FLESS = "to x y"
    FAT_MOST = "to x y"
    ROUND_FLOAT32 = "to x"
    INT_TO_FLOAT = "to x"
    UNSIGNED_TO_FLOAT = "to x"
    FLOAT_TO_INT = "to x"
    FLOAT_TO_UNSIGNED = "to x"
    COMPARE_STRINGS = "to x y"  # -1, 0 or 1

    GOTO = "target"
    IF_EQUAL = "x y target"
    IF_UNEQUAL = "x y target"
    IF_LESS = "x y target"
    IF_AT_MOST = "x y target"
    IF_LESS_UNSIGNED = "x y target"
    IF_AT_MOST_UNSIGNED = "x y target"
    IF_EQUAL_CONST = "x constant target"
    IF_UNEQUAL_CONST = "x constant target"
    IF_LESS_CONST = "x constant target"
    IF_GREATER_CONST = "x constant target"

    # Those with a `pointer` panic if it is nil, and those with an `index` if it is out of range.
    NEW = "to words bytes pointers"  # zeroed; see "The heap" for the last two
    LOAD = "to pointer offset"
    STORE = "value pointer offset"
    LOAD_MANY = "to pointer offset words"
    STORE_MANY = "value pointer offset words"
    LOAD_GLOBAL = "to address"
    STORE_GLOBAL = "value address"
    FIELD = "to pointer offset"  # its address
    LOAD_ITEM = "to sequence index"  # of a slice or a string, whose items are one word each
    STORE_ITEM = "value sequence index"
    ITEM = "to sequence index words"  # the address of an item of that many words
    SLICE = "sequence bounds words form"  # in place; `bounds` is low, high, max; a SliceForm
    CHECK_SHIFT = "x"  # panics if a signed count is negative

    CALL = "window function name"  # once linked: window, frame, name, and its ENTER as the target
    CALL_VALUE = "window name"  # of the func value in the window's CLOSURE slot
    METHOD = "to interface selector"  # a func value; panics if the interface is nil
    RETURN = ""
    GO = "window copied"  # like CALL_VALUE; it copies that many words, the header's included
    DEFER = "window copied owner target"  # the same; a recovered panic goes on at the target
    CALL_DEFERRED = "window target"  # this frame's latest; to the target if there is none

    MAKE_CHAN = "to capacity type name"  # the element's type; once linked, its words
    SEND = "chan value target"
    RECV = "chan to target"  # the value, and after it a bool: false if the channel is closed
    SELECT = "cases target"  # that many SENDs and RECVs follow; the target is the default
    CLOSE = "chan"
    CHAN_LEN = "to chan"
    CHAN_CAP = "to chan"

    # Only the linker emits these.
    INTRINSIC = "window which name"
    ENTER = "func frame words"  # heads each function, and gives a stack to a G that has none
    # A CALL of a mutex's method. Unless that would wait or fail, the intrinsic is run in its place.
    CALL_LOCK = "window which name target"
    # The same for a WaitGroup's Add and Done, which only count while the counter stays above zero.
    CALL_ADD = "window frame name target"
    CALL_DONE = "window frame name target"
    CONST_PAIR = "to address constant"
    OBSERVE = "pointer access"  # does nothing but show an Access to the observer
    USE_GROUP = "pointer"  # fetches a WaitGroup's cache line, if another core has it
    # An ADD_CONST that ends a loop. It also runs the IF_LESS or IF_LESS_CONST after it.
    COUNT = "to x constant"
    COUNT_TO_CONST = "to x constant"

    LOOK = ""  # in no row: the inner loop puts it before an instruction whose flags may matter


class InstructionFlag(IntEnum):
    """Bits that the linker sets."""

    OPEN = 1  # other goroutines may run before it, and a signal may preempt
    CALLS = 2  # real Go would check for preemption here, in a function's prologue
    SHARED = 4  # a load or store that may race
    SYNCHRONISES = 8
    IN_WRAPPER = 16


class SliceForm(IntEnum):
    """Which expression it is, for the checks and the words of a panic."""

    SLICE = 0  # s[low:high]; max is not read
    SLICE_FULL = auto()  # s[low:high:max]
    ARRAY = auto()  # the same two, where the sequence was made from an array
    ARRAY_FULL = auto()
    STRING = auto()  # it has two slots, not three


class Fault(IntEnum):
    """A run-time panic that an instruction raises, by calling `fault` in internal/core."""

    NIL_POINTER = 0
    DIVIDE = auto()
    SHIFT = auto()
    INDEX = auto()  # with the index and the length
    SEND_ON_CLOSED = auto()
    CLOSE_OF_CLOSED = auto()
    CLOSE_OF_NIL = auto()
    CHAN_SIZE = auto()
    # With the two numbers that are out of order.
    HIGH_PAST_CAPACITY = auto()
    HIGH_PAST_LENGTH = auto()
    LOW_PAST_HIGH = auto()
    MAX_PAST_CAPACITY = auto()
    MAX_PAST_LENGTH = auto()
    HIGH_PAST_MAX = auto()
    LOW_PAST_HIGH_OF_THREE = auto()
