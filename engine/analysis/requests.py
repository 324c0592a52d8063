"""What a program's text says of its requests: who works for them, and what they queue for."""

from collections import defaultdict
from collections.abc import Collection

from gmp_tui.model.opcodes import Fallback, Op
from gmp_tui.model.program import Program


class Requests:
    def __init__(self, program: Program, handlers: Collection[str]) -> None:
        self._program = program
        self._uses = {name: {(op.code, op.subject) for op in ops} for name, ops in program.bodies()}
        self.helpers = {handler: self._started_by(handler) for handler in handlers}
        helpers = set().union(*self.helpers.values())
        self._names = {*handlers, *helpers}
        self.funcs = [program.numbers[name] for name in self._names]
        # A channel that handlers, or one helper, both send on and receive from is a semaphore, or
        # a pool of tokens. One between a helper and its handler only carries results.
        of_handlers = set().union(*(self._uses[name] for name in handlers))
        self.pools = [
            chan
            for uses in (of_handlers, *(self._uses[name] for name in helpers))
            for code, chan in uses
            if code == Op.SEND and (Op.RECV, chan) in uses
        ]

    def _started_by(self, handler: str) -> set[str]:
        found, todo = {handler}, [handler]
        while todo:
            uses = self._uses[todo.pop()]
            new = {self._program.functions[func] for code, func in uses if code == Op.GO} - found
            found |= new
            todo += new
        return found - {handler}

    def selects(self) -> dict[tuple[int, int], int]:
        """By function and line, the full channel or empty pool that a select waits for.

        The log tells selects apart by no more than that, so a line whose selects differ has none.
        """
        found: defaultdict[tuple[int, int], set[int | None]] = defaultdict(set)
        for name, body in self._program.bodies():
            for place, op in enumerate(body, 1):
                if op.code == Op.SELECT and op.variant != Fallback.DEFAULT and name in self._names:
                    cases = body[place : place + op.subject]
                    queues = (
                        c.subject for c in cases if c.code == Op.SEND or c.subject in self.pools
                    )
                    found[self._program.numbers[name], op.line].add(next(queues, None))
        only = {site: chans.pop() for site, chans in found.items() if len(chans) == 1}
        return {site: chan for site, chan in only.items() if chan is not None}
