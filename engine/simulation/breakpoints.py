"""Breakpoints, and the words that people use for them."""

import re
from dataclasses import dataclass, field

from gmp_tui.analysis.explain import KINDS, RULES
from gmp_tui.kernel.base.control import MAX_WATCHES
from gmp_tui.model.codes import COMPARISONS, Gauge, Rule
from gmp_tui.model.opcodes import Op
from gmp_tui.model.scenario import Scenario
from gmp_tui.model.settings import MAX_PS
from gmp_tui.scenario.compile import compile_scenario
from gmp_tui.scenario.errors import BadValue, ScenarioError, quote, suggest
from gmp_tui.scenario.units import parse_count, parse_duration, parse_size

MAX_BREAKPOINTS = MAX_WATCHES
_GAUGES = {gauge.name.lower(): gauge for gauge in Gauge if gauge}
_GO_FUNCTIONS = tuple(
    dict.fromkeys(name for rule in RULES.values() for name in rule.go_functions.split())
)
_ID = re.compile(r"([gmp]|line|goroutine|thread)\s*([0-9]{1,18})")
_CONDITION = re.compile(r"([^<>=!]*)([<>=!]=|[<>=])(.*)")
_LARGEST_IDS = {"g": 1 << 62, "m": (1 << 31) - 1, "p": MAX_PS - 1}


@dataclass(frozen=True)
class Breakpoint:
    """Only one kind of test is set. Two that mean the same are equal, however they are spelt."""

    text: str = field(compare=False)
    rules: frozenset[Rule] = frozenset()
    goid: int = 0
    m: int = -1
    p: int = -1
    line: int = 0
    gauge: Gauge = Gauge.NONE  # it fires when the comparison turns true
    comparison: int = 0
    threshold: int = 0


def breakpoint_words() -> tuple[str, ...]:
    return (*KINDS, *_GAUGES, "line", *_GO_FUNCTIONS)


def parse_breakpoint(text: str, scenario: Scenario) -> Breakpoint:
    """From `steal`, `handoffp`, `G12`, `M3`, `P1`, `line 14` or `global_queue > 500`."""
    text = " ".join(text.split())
    folded = text.lower()
    try:
        if condition := _CONDITION.fullmatch(folded):
            return _on_condition(text, *(part.strip() for part in condition.groups()))
        if named := _ID.fullmatch(folded):
            return _on_id(text, named[1], int(named[2]), scenario)
        return Breakpoint(text, rules=_rules(folded))
    except BadValue as error:
        raise ScenarioError(str(error)) from None


def lesson_breakpoints(scenario: Scenario) -> tuple[Breakpoint, ...]:
    """One for each of the lesson's stops."""
    found = []
    for stop in scenario.lesson.stops:
        try:
            found.append(parse_breakpoint(stop.at, scenario))
        except ScenarioError as error:
            raise ScenarioError(f"{stop.place}: lesson.stop.at: {error}") from None
    return tuple(found)


def _rules(word: str) -> frozenset[Rule]:
    word = word.removeprefix("runtime.").replace("-", "")
    if word in _GAUGES:
        raise BadValue(f"{quote(word)} needs a comparison, as in `{word} > 10`")
    rules = [rule for rule, about in RULES.items() if word == about.kind] or [
        rule for rule, about in RULES.items() if word in about.go_functions.lower().split()
    ]
    if not rules:
        examples = "try `steal`, `handoffp`, `G7`, `line 12` or `global_queue > 500`"
        advice = suggest(word, breakpoint_words(), examples)
        raise BadValue(f"no event or Go function {quote(word)}; {advice}")
    return frozenset(rules)


def _on_id(text: str, letter: str, number: int, scenario: Scenario) -> Breakpoint:
    if letter == "line":
        code = compile_scenario(scenario).code
        lines = {op.line for op in code if op.line and op.code >= Op.PRINT}
        if number not in lines:
            nearest = min(lines, key=lambda line: abs(line - number), default=0)
            advice = f"; the nearest is line {nearest}" if nearest else ""
            raise BadValue(f"line {number} has no statement that does something{advice}")
        return Breakpoint(text, line=number)
    letter = {"goroutine": "g", "thread": "m"}.get(letter, letter)
    parse_count(str(number), int(letter == "g"), _LARGEST_IDS[letter])
    if letter == "g":
        return Breakpoint(text, goid=number)
    return Breakpoint(text, m=number) if letter == "m" else Breakpoint(text, p=number)


def _on_condition(text: str, name: str, sign: str, value: str) -> Breakpoint:
    name = name.replace(" ", "_")
    if name not in _GAUGES:
        raise BadValue(f"no quantity {quote(name)}; {suggest(name, _GAUGES)}")
    gauge = _GAUGES[name]
    if gauge == Gauge.TIME:
        threshold = parse_duration(value)
    else:
        threshold = parse_size(value) if gauge == Gauge.HEAP else parse_count(value, 0, 1 << 62)
    comparison = COMPARISONS["==" if sign == "=" else sign]
    return Breakpoint(text, gauge=gauge, comparison=comparison, threshold=threshold)
