"""The command line that a report suggests next."""

import os
import shlex
from collections.abc import Mapping

from gmp_tui.scenario.errors import written

Settings = Mapping[str, object]


def assignments(settings: Settings) -> list[str]:
    return [f"{name}={written(value)}" for name, value in settings.items()]


def next_command(
    verb: str,
    file: str,
    seed: int | None,
    changes: Settings,
    base: Settings | None = None,
    span: str = "",
) -> str:
    words = ["gmp-tui", verb, "FILE" if _is_stream(file) else file]
    for flag, settings in (("--base", base or {}), ("--set", changes)):
        words += [word for assignment in assignments(settings) for word in (flag, assignment)]
    words += [] if seed is None else ["--seed", str(seed)]
    return shlex.join([*words, "--span", span] if span else words)


def _is_stream(file: str) -> bool:
    """Its name will mean something else, or nothing, to the next command."""
    return file in ("-", "/dev/stdin") or os.path.dirname(file) in ("/dev/fd", "/proc/self/fd")
