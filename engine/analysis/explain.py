"""Turns a row of the log into plain English."""

from typing import Any

from gmp_tui.analysis.rules import blocking, machine, memory, scheduling, threads
from gmp_tui.analysis.rules.base import Explanation, Facts
from gmp_tui.model.codes import Rule
from gmp_tui.model.frame import Event
from gmp_tui.model.program import Program

RULES: dict[Rule, Explanation] = (
    scheduling.RULES | blocking.RULES | threads.RULES | memory.RULES | machine.RULES
)
KINDS = tuple(dict.fromkeys(explanation.kind for explanation in RULES.values()))


def facts_of(row: Any, program: Program) -> Facts:
    return Facts(
        g=f"G{row.goid}" if row.goid else "",
        func=program.functions[row.func],
        m=f"M{row.m}" if row.m >= 0 else "",
        p=f"P{row.p}" if row.p >= 0 else "",
        core=row.core,
        a=row.a,
        b=row.b,
        c=row.c,
        program=program,
    )


def explain(row: Any, program: Program) -> Event:
    """`row` has the fields of the kernel's Record."""
    rule = Rule(row.rule)
    explanation = RULES[rule]
    facts = facts_of(row, program)
    return Event(
        step=row.step,
        time_ns=row.time,
        kind=explanation.kind,
        rule=rule.name,
        goid=row.goid or None,
        m=row.m if row.m >= 0 else None,
        p=row.p if row.p >= 0 else None,
        core=row.core if row.m >= 0 else None,
        line=row.line,
        text=explanation.text(facts),
        why=explanation.why(facts),
        go_functions=tuple(explanation.go_functions.split()),
        tried=explanation.tried,
        transition=explanation.transition,
    )
