"""A scenario as the kernel runs it: instructions, and the names behind their numbers."""

from dataclasses import dataclass

from gmp_tui.model.opcodes import Instruction
from gmp_tui.model.statements import Ref, Variable

Text = tuple[str | Ref, ...]


@dataclass(frozen=True)
class Program:
    """An injection makes a longer program, in which every old number keeps its meaning."""

    code: tuple[Instruction, ...]
    functions: tuple[str, ...]
    entries: tuple[int, ...]
    channels: tuple[str, ...]
    locks: tuple[str, ...] = ()
    spans: tuple[str, ...] = ()
    texts: tuple[Text, ...] = ()

    def printed(self, text: int, index: int, depth: int) -> str:
        values = {Variable.INDEX: index, Variable.DEPTH: depth}
        parts = self.texts[text]
        return "".join(p if isinstance(p, str) else str(values[p.variable]) for p in parts)
