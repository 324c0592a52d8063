"""Replays a run with time accounting on, so that ordinary runs pay nothing for it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from gmp_tui.kernel.base.books import Ledger, Parts
from gmp_tui.kernel.base.state import SPAN_BUCKETS, World
from gmp_tui.model.audit import Audit, Part, Sample, SpanAudit, Split
from gmp_tui.model.opcodes import Func
from gmp_tui.model.scenario import Injection, Scenario
from gmp_tui.simulation.runner import STEPS_PER_DRAIN, Runner

_PARTS = tuple(Part)


def audit(
    scenario: Scenario,
    injections: Iterable[Injection],
    last_step: int,
    goid: int,
    on_rows: Callable[[Any], None] | None,
    cancelled: Callable[[], bool],
) -> Audit:
    runner = Runner(scenario, audited=True)
    runner.plan(injections)
    w = runner.world
    w.books.chosen.goid = goid

    def moves(steps: int) -> Iterator[None]:
        while w.step < last_step and not w.ending and not cancelled():
            runner.run_batch(min(last_step, w.step + steps))
            yield

    if on_rows:
        from gmp_tui.simulation.drains import rebatched  # a plain run does without numpy

        for rows in rebatched(runner.drain() for _ in moves(STEPS_PER_DRAIN)):
            on_rows(rows)
    for _ in moves(last_step):
        pass
    runner.close_books()

    program = runner.context.program
    numbers: dict[str, list[int]] = {}
    for number in range(Func.ACCEPT, len(program.functions)):
        if w.functions[number].started:
            numbers.setdefault(program.functions[number], []).append(number)
    chosen = w.books.chosen
    return Audit(
        goroutines=_of_functions(w, range(Func.ACCEPT, len(program.functions))),
        functions={name: _of_functions(w, same) for name, same in numbers.items()},
        spans={name: _of_span(w, n) for n, name in enumerate(program.spans) if w.spans[n].count},
        goroutine=_sample(chosen) if chosen.settled or chosen.start or goid == 1 else None,
    )


def _times(parts: Parts) -> list[int]:
    return [parts.ns[part] for part in _PARTS]


def _split(count: int, times: Iterable[list[int]]) -> Split:
    totals = map(sum, zip([0] * len(_PARTS), *times, strict=True))
    return Split(count, dict(zip(_PARTS, totals, strict=True)))


def _sample(ledger: Ledger) -> Sample:
    split = _split(1, [_times(ledger.parts)])
    if ledger.wait == Part.RUNNING:
        return Sample(ledger.goid, ledger.start, split, None, ledger.start, 0)
    wait = Part(ledger.wait)
    return Sample(ledger.goid, ledger.start, split, wait, ledger.wait_start, ledger.wait_ns)


def _of_functions(w: World, numbers: list[int] | range) -> Split:
    count = sum(w.functions[number].started for number in numbers)
    return _split(count, (_times(w.function_parts[number]) for number in numbers))


def _of_span(w: World, number: int) -> SpanAudit:
    span = w.spans[number]
    buckets = [
        (samples, _times(w.bucket_parts[number * SPAN_BUCKETS + bucket]))
        for bucket in reversed(range(SPAN_BUCKETS))
        if (samples := span.buckets[bucket])
    ]
    wanted = missing = -(-span.count // 100)
    tail = []
    for samples, parts in buckets:
        if taken := min(samples, missing):
            tail.append([ns * taken // samples for ns in parts])
            missing -= taken
    every = _split(span.count, (parts for _, parts in buckets))
    return SpanAudit(every, _split(wanted, tail), _sample(w.slowest[number]))
