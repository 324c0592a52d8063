"""A scenario as the kernel runs it: instructions, and the names behind their numbers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from gmp_tui.model.opcodes import Func, Instruction
from gmp_tui.model.statements import Ref, Variable

Text = tuple[str | Ref, ...]


@dataclass(frozen=True)
class Program:
    """An injection makes a longer program, in which every old number keeps its meaning."""

    code: tuple[Instruction, ...]
    functions: tuple[str, ...]
    entries: tuple[int, ...]
    numbers: Mapping[str, int]  # of the scenario's functions, whose names the runtime's may share
    channels: tuple[str, ...]
    locks: tuple[str, ...] = ()
    spans: tuple[str, ...] = ()
    texts: tuple[Text, ...] = ()

    def bodies(self) -> Iterator[tuple[str, tuple[Instruction, ...]]]:
        """The name and the code of each of the scenario's functions."""
        ends = (*self.entries[1:], len(self.code))
        for number in range(len(Func), len(self.functions)):
            yield self.functions[number], self.code[self.entries[number] : ends[number]]

    def printed(self, text: int, index: int, depth: int) -> str:
        values = {Variable.INDEX: index, Variable.DEPTH: depth}
        parts = self.texts[text]
        return "".join(p if isinstance(p, str) else str(values[p.variable]) for p in parts)
