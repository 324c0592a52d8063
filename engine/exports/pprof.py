"""Waits by call site, as a profile that `go tool pprof` opens.

The format is gzipped protobuf, and the field numbers below are those of pprof's profile.proto.
Writing its few kinds of field here is shorter than depending on a protobuf compiler.
"""

import gzip
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from gmp_tui.analysis.accumulator.counters import Measure
from gmp_tui.analysis.recording import Notice, Recording
from gmp_tui.analysis.totals import Totals
from gmp_tui.model.codes import Wait
from gmp_tui.support.errors import printable
from gmp_tui.traces.incident import Incident
from gmp_tui.traces.stacks_and_strings import Call, Stack

_OTHER_WAITS = {Measure.QUEUED: "runnable", Measure.SYSCALL: "syscall"}


class Sample(NamedTuple):
    stack: Stack
    values: Sequence[int]
    labels: Mapping[str, str]


def wait_profile(run: Recording, on_compile: Notice = None) -> bytes:
    """With the sample types of Go's block profile. A wait that has not ended counts so far."""
    result = run.result()
    totals = Totals.so_far(run, result, on_compile=on_compile)
    own, library = list[Sample](), list[Sample]()
    for measure in (Measure.WAIT, *_OTHER_WAITS):
        for each in totals.of(measure):
            if each.total and run.is_own(each.func):
                wait = _OTHER_WAITS.get(measure) or Wait(each.variant).reason or "unknown"
                labels = {"wait": wait, "goroutine": run.functions[each.func]}
                stack = _stack(run, each.func, each.line)
                samples = library if _is_library_alone(run, each.line) else own
                samples.append(Sample(stack, (each.count, each.total), labels))
    units = {"contentions": "count", "delay": "nanoseconds"}
    return _profile(units, own or library, result.elapsed_ns)


def dump_profile(incident: Incident) -> bytes:
    """As Go's goroutine profile."""
    samples = (Sample(each.stack, [each.count], {"wait": each.state}) for each in incident.groups)
    return _profile({"goroutine": "count"}, samples, 0)


def _is_library_alone(run: Recording, line: int) -> bool:
    """Such waits, like those of a server's idle connections, would bury the program's own."""
    stack, own = run.stack(line) or ((), ())
    return bool(stack and not own)


def _stack(run: Recording, func: int, line: int) -> Stack:
    """A simulation knows the line of a wait and the goroutine's function, but no calls between."""
    if not run.scenario:
        stack, _ = run.stack(line) or ((), ())
        return stack or (Call(run.functions[func], "", 0),)
    site, file = run.site(func, line), run.scenario.program_path
    outer = [Call(f"main.{site.func}", file, 0)] * (site.within not in ("", site.func))
    return (Call(f"main.{site.within or site.func}", file, line), *outer)


def _varint(number: int) -> Iterator[int]:
    while number > 0x7F:
        yield number & 0x7F | 0x80
        number >>= 7
    yield number


def _fields(*fields: tuple[int, int | bytes]) -> bytes:
    out = bytearray()
    for number, value in fields:
        if isinstance(value, int):
            out.extend((number << 3, *_varint(value)))
        else:
            out.extend((number << 3 | 2, *_varint(len(value))))
            out += value
    return bytes(out)


def _profile(units: Mapping[str, str], samples: Iterable[Sample], duration_ns: int) -> bytes:
    strings: dict[str, int] = {"": 0}
    locations: dict[Call, int] = {}
    functions: dict[tuple[str, str], int] = {}

    def string(text: str) -> int:
        return strings.setdefault(printable(text), len(strings))

    def pair(first: str, second: str) -> bytes:
        return _fields((1, string(first)), (2, string(second)))

    profile: list[tuple[int, int | bytes]] = [(1, pair(*each)) for each in units.items()]
    for stack, values, labels in samples:
        ids = [(1, locations.setdefault(call, len(locations) + 1)) for call in stack]
        tags = [(3, pair(*label)) for label in labels.items()]
        profile.append((2, _fields(*ids, *((2, min(n, 2**63 - 1)) for n in values), *tags)))
    # One mapping, marked as having functions, files and lines, so that pprof looks for no binary.
    profile.append((3, _fields((1, 1), (7, 1), (8, 1), (9, 1))))
    for call, number in locations.items():
        function = functions.setdefault((call.func, call.file), len(functions) + 1)
        profile.append(
            (4, _fields((1, number), (2, 1), (4, _fields((1, function), (2, call.line)))))
        )
    for (name, file), number in functions.items():
        profile.append((5, _fields((1, number), (2, string(name)), (4, string(file)))))
    profile += [(6, text.encode()) for text in strings]
    return gzip.compress(_fields(*profile, (10, duration_ns)), mtime=0)
