"""Places a compiled Go file in the kernel's code table, after the runtime's own routines.

Each function gets an ENTER and then its instructions, one for one, with its references turned into
addresses and with the flags that say where other goroutines can come between. An intrinsic's call
becomes one instruction, or else a call of a few of the statements' instructions.
"""

import itertools
import re
from collections.abc import Iterable
from dataclasses import replace

from gmp_tui.language.static_data import StaticData
from gmp_tui.model.go_opcodes import NEXT, NO_DEFAULT, GoOp, InstructionFlag
from gmp_tui.model.go_program import HEADER, GoFunction, GoInstruction, GoProgram
from gmp_tui.model.intrinsics import Access, Intrinsic
from gmp_tui.model.opcodes import Group, Instruction, Op, Opcode
from gmp_tui.model.program import LinkedGo, Program
from gmp_tui.model.runtime_routines import COLLECT, set_gomaxprocs
from gmp_tui.model.settings import MAX_DURATION, MAX_SELECT_CASES, MAX_SPANS
from gmp_tui.model.statements import Shape
from gmp_tui.model.walk import go_span_names

# The intrinsics that take an amount, and what the statement of that name compiles to.
_WITH_AMOUNT = {
    "Sleep": (Op.SLEEP,),
    "CPU": (Op.CPU,),
    "Net": (Op.NET, Op.NET_READ),
    "Syscall": (Op.SYSCALL,),
    "Garbage": (Op.ALLOC,),
}
_WITHOUT_AMOUNT = {
    "Gosched": (Op.YIELD.of(),),
    "GC": COLLECT,
    "LockOSThread": (Op.LOCK_THREAD.of(),),
    "UnlockOSThread": (Op.UNLOCK_THREAD.of(),),
}
_OBSERVED = {
    "Reads": Access.READ,
    "Writes": Access.WRITE,
    "Acquire": Access.ACQUIRE,
    "Release": Access.RELEASE,
    "AtomicLoad": Access.ATOMIC_LOAD,
    "AtomicStore": Access.ATOMIC_STORE,
    "AtomicUpdate": Access.ATOMIC_UPDATE,
}
# What these methods come to when they need not wait.
_LOCK_METHODS = {
    "sync.(*Mutex).Lock": Intrinsic.TRY_LOCK,
    "sync.(*Mutex).Unlock": Intrinsic.UNLOCK,
    "sync.(*RWMutex).Lock": Intrinsic.TRY_LOCK,
    "sync.(*RWMutex).Unlock": Intrinsic.UNLOCK,
    "sync.(*RWMutex).RLock": Intrinsic.TRY_R_LOCK,
    "sync.(*RWMutex).RUnlock": Intrinsic.R_UNLOCK,
}
_GROUP_METHODS = {"sync.(*WaitGroup).Add": GoOp.CALL_ADD, "sync.(*WaitGroup).Done": GoOp.CALL_DONE}
_MALLOCGC = GoFunction("machine.Garbage", (), 0, 1, HEADER + 1)

_ACCESSES = {
    *(GoOp.LOAD, GoOp.LOAD_MANY, GoOp.LOAD_GLOBAL, GoOp.LOAD_ITEM),
    *(GoOp.STORE, GoOp.STORE_MANY, GoOp.STORE_GLOBAL, GoOp.STORE_ITEM),
}
_SCHEDULING = {GoOp.GO, GoOp.SEND, GoOp.RECV, GoOp.SELECT, GoOp.CLOSE}
_UNKNOWN_CALLS = {GoOp.CALL_VALUE, GoOp.CALL_DEFERRED}  # which may be of Lock or Unlock
_OTHER_CALLS = {*_UNKNOWN_CALLS, GoOp.MAKE_CHAN}
_COUNTING: dict[Opcode, GoOp] = {GoOp.IF_LESS: GoOp.COUNT, GoOp.IF_LESS_CONST: GoOp.COUNT_TO_CONST}
_LONGEST_INLINED = 24  # instructions: about what Go's budget for inlining allows

# For each opcode, where an Instruction keeps its operands. Some are replaced before they get there.
_FIELDS = {
    op: [
        Instruction._fields.index(field) if field in Instruction._fields else 0
        for field in map(op.field_of, op.operands)
    ]
    for op in GoOp
}


def link_go(program: Program, source: GoProgram) -> Program:
    """`program` has only the runtime's code so far."""
    return _Linker(program, source).link()


def _intrinsic_name(function: GoFunction) -> str:
    return "" if function.code else function.name.partition("[")[0].rpartition(".")[2]


def _in_one_instruction(function: GoFunction, window: int) -> Instruction | None:
    name, first = _intrinsic_name(function), window + HEADER
    if name == "Load":
        return GoOp.LOAD.of(to=first, pointer=first + 1)
    if name == "Store":
        return GoOp.STORE.of(value=first + 1, pointer=first)
    if name == "Cast" and function.results == 1:
        return GoOp.MOVE.of(to=first, x=first + 1)
    if name == "Cast":
        return GoOp.MOVE_MANY.of(to=first, x=first + function.results, words=function.results)
    if name == "UseGroup":
        return GoOp.USE_GROUP.of(pointer=first)
    if name in _OBSERVED:
        return GoOp.OBSERVE.of(pointer=first, access=_OBSERVED[name])
    if not name or name == "SetProcs" or name in _WITH_AMOUNT or name in _WITHOUT_AMOUNT:
        return None
    which = Intrinsic[re.sub("(?<=[A-Za-z])(?=[A-Z])", "_", name).upper()]
    return GoOp.INTRINSIC.of(window=window, which=which)


def _intrinsic_body(function: GoFunction, address: int) -> list[Instruction]:
    name = _intrinsic_name(function)
    set_amount = GoOp.INTRINSIC.of(which=Intrinsic.SET_AMOUNT)
    if single := _in_one_instruction(function, 0):
        body = [single]
    elif name in _WITHOUT_AMOUNT:
        body = [*_WITHOUT_AMOUNT[name]]
    elif name in _WITH_AMOUNT:
        body = [set_amount, *(Instruction(op, shape=Shape.LOCAL) for op in _WITH_AMOUNT[name])]
    else:
        change = (op._replace(shape=Shape.LOCAL) for op in set_gomaxprocs(address + 2, 0))
        body = [GoOp.INTRINSIC.of(which=Intrinsic.ALLOW_PROCS), set_amount, *change]
    return [*body, GoOp.RETURN.of()]


def _is_inlined_by_go(function: GoFunction) -> bool:
    """Such a call has no prologue, so without signals it cannot be preempted."""
    if function.name.startswith(("sync/atomic.", "atomic.")):
        return True
    return 0 < len(function.code) <= _LONGEST_INLINED and not any(
        op == GoOp.CALL or op in _OTHER_CALLS or op in _SCHEDULING or _jumps_back(op, operands, pc)
        for pc, (op, operands, _) in enumerate(function.code)
    )


def _jumps_back(op: GoOp, operands: tuple[int, ...], pc: int) -> bool:
    return "target" in op.operands and 0 <= operands[-1] <= pc


def _past_goto(function: GoFunction, target: int) -> int:
    if target < len(function.code) and function.code[target].op == GoOp.GOTO:
        return function.code[target].operands[0]
    return target


def _continues(before: Instruction, op: Instruction) -> bool:
    """Whether two loads or stores move one value, which a goroutine must never see by halves."""
    if before.code != op.code or op.code not in _ACCESSES:
        return False
    if op.code in (GoOp.LOAD_GLOBAL, GoOp.STORE_GLOBAL):
        return op.first == before.first + 1
    return op.first == before.first and op.second == before.second + 1


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(dict.fromkeys(names))}


class _Linker:
    def __init__(self, program: Program, source: GoProgram) -> None:
        self.program, self.source = program, source
        self.functions = (*source.functions, _MALLOCGC)
        self.channels = _numbered((*program.channels, "chan"))  # so that no dynamic row is 0
        self.locks = _numbered(["sync"])  # for a receiver without a name
        self.is_inlined = [_is_inlined_by_go(function) for function in self.functions]
        # The exit of a goroutine, and the scratch rows of a select and its cases.
        self.code = [*program.code, Op.RETURN.of(), *[Op.SELECT.of()] * (1 + MAX_SELECT_CASES)]
        lengths = (1 + len(each.code or _intrinsic_body(each, 0)) for each in self.functions)
        self.entries = [*itertools.accumulate(lengths, initial=len(self.code))][:-1]
        self.data = StaticData(source, self.entries)

    def link(self) -> Program:
        program, source, first = self.program, self.source, len(self.program.functions)
        for number, function in enumerate(self.functions):
            self.add(function, first + number)
        spans = tuple(_numbered((*program.spans, *go_span_names(source))))[:MAX_SPANS]
        span_names = self.data.place([word for name in spans for word in self.data.name(name)])
        names = [function.name.removeprefix("main.") for function in self.functions]
        names[source.start] = "main"
        numbers = {
            name: number
            for number, (name, function) in enumerate(
                zip(names, self.functions, strict=True), first
            )
            if name.isidentifier() and not function.parameters
        }
        linked = LinkedGo(
            source,
            first_function=first,
            entries=tuple(self.entries),
            end=len(self.code),
            goexit=len(program.code),
            constants=tuple(self.data.words),
            type_addresses=self.data.types,
            span_names=span_names,
        )
        return replace(
            program,
            code=tuple(self.code),
            functions=(*program.functions, *names),
            entries=(*program.entries, *self.entries),
            numbers=numbers | {"main": first + source.start},
            channels=tuple(self.channels),
            locks=tuple(self.locks),
            atomics=tuple(self.locks),
            spans=spans,
            go=linked,
        )

    def add(self, function: GoFunction, number: int) -> None:
        words = HEADER + function.results + function.parameters
        enter = GoOp.ENTER.of(func=number, frame=max(function.frame, words), words=words)
        shared = InstructionFlag.IN_WRAPPER * function.wrapper
        self.code.append(enter._replace(line=function.line, variant=shared))
        start = len(self.code)
        if not function.code:
            self.code += _intrinsic_body(function, start)
        for each in function.code:
            op = self.resolved(function, each, start)
            flags = shared | self.flags(function, each, op)
            before = self.code[-1]
            if op.code in _COUNTING and before.code == GoOp.ADD_CONST and before.to == op.x:
                if before.line == each.line:
                    self.code[-1] = before._replace(code=_COUNTING[op.code])
            self.code.append(
                Instruction(*op[:6], flags if op.code.group == Group.SOURCE else 0, each.line)
            )

    def flags(self, function: GoFunction, written: GoInstruction, op: Instruction) -> int:
        before, code = self.code[-1], op.code
        flags = InstructionFlag.SHARED if code in (GoOp.OBSERVE, GoOp.CALL_DONE) else 0
        if code in _UNKNOWN_CALLS or (code == GoOp.RETURN and function.name == "main.main"):
            flags |= InstructionFlag.SYNCHRONISES
        if function.atomic:
            return flags
        if not _continues(before, op):
            flags |= InstructionFlag.OPEN
        if code in _ACCESSES:
            flags |= InstructionFlag.SHARED
        elif code in _SCHEDULING:
            flags |= InstructionFlag.CALLS | InstructionFlag.SYNCHRONISES
        elif code in _OTHER_CALLS or (code == GoOp.NEW and op.first):
            flags |= InstructionFlag.CALLS
        elif code in (GoOp.CALL, GoOp.CALL_LOCK, GoOp.CALL_ADD, GoOp.CALL_DONE):
            callee = self.functions[written.operands[1]]
            flags |= InstructionFlag.CALLS * (not self.is_inlined[written.operands[1]])
            flags |= InstructionFlag.SYNCHRONISES * (callee.atomic and "core." not in callee.name)
        return flags

    def resolved(self, function: GoFunction, written: GoInstruction, start: int) -> Instruction:
        op, operands, line = written
        match op:
            case GoOp.STRING:
                address, length = self.data.text(self.source.texts[operands[1]])
                return Instruction(GoOp.CONST_PAIR, operands[0], first=address, second=length)
            case GoOp.TYPE:
                return Instruction(GoOp.CONST, operands[0], second=self.data.types[operands[1]])
            case GoOp.FUNCTION:
                return Instruction(GoOp.CONST, operands[0], second=self.data.closures + operands[1])
            case GoOp.CALL:
                return self.call(*operands)
            case GoOp.CALL_VALUE:
                return Instruction(op, operands[0], second=self.receiver(operands[1]))
            case GoOp.MAKE_CHAN:
                to, capacity, elem, name = operands
                label = self.channel(function, self.source.names[name], line)
                return Instruction(op, to, self.source.types[elem].words, capacity, label)
            case GoOp.GOTO if start + operands[0] == len(self.code):
                return Op.SPIN.of(first=MAX_DURATION)  # `for {}` need not be run turn by turn
        fields: list[int] = [op, 0, 0, 0, 0]
        for field, operand in zip(_FIELDS[op], operands, strict=True):
            fields[field] = operand
        if "target" in op.operands and operands[-1] != NO_DEFAULT:
            target = len(self.code) + 1 - start if operands[-1] == NEXT else operands[-1]
            fields[2] = start + _past_goto(function, target)
        return Instruction(op, *fields[1:])

    def call(self, window: int, number: int, name: int) -> Instruction:
        callee = self.functions[number]
        if callee.name == "runtime.Gosched":  # programs call it in their innermost loops
            return Op.YIELD.of()
        if not callee.code and (single := _in_one_instruction(callee, window)):
            return single
        frame = max(callee.frame, HEADER + callee.results + callee.parameters)
        package = callee.name.partition(".")[0]  # for the lock inside log.Println, say
        label = self.receiver(name, package) if callee.wrapper or not callee.line else 0
        if which := _LOCK_METHODS.get(callee.name):
            return Instruction(GoOp.CALL_LOCK, window, self.entries[number], which, label)
        code = _GROUP_METHODS.get(callee.name, GoOp.CALL)
        return Instruction(code, window, self.entries[number], frame, label)

    def receiver(self, name: int, otherwise: str = "sync") -> int:
        return self.locks.setdefault(self.source.names[name] or otherwise, len(self.locks))

    def channel(self, function: GoFunction, name: str, line: int) -> int:
        if not line:
            name = f"{function.name.partition('.')[0].rpartition('/')[2]}.{name or 'chan'}"
        return self.channels.setdefault(name or f"chan of line {line}", len(self.channels))
