"""The round numbers that speed and zoom move between."""

from collections.abc import Sequence

# Simulated nanoseconds in a second of ours, and in a column.
SPEEDS = tuple(digit * 10**power for power in range(2, 11) for digit in (1, 3))
COLUMNS = tuple(digit * 10**power for power in range(12) for digit in (1, 2, 5))


def at_least(scale: Sequence[int], value: float) -> int:
    return next((rung for rung in scale if rung >= value), scale[-1])


def above(scale: Sequence[int], value: int) -> int:
    return at_least(scale, value + 1)


def below(scale: Sequence[int], value: int) -> int:
    return next((rung for rung in reversed(scale) if rung < value), scale[0])
