"""Reading the arguments that several commands share."""

import re

from gmp_tui.scenario.errors import BadValue


def assignments(text: str, example: str) -> dict[str, str]:
    """`name=value name=value`, where a value may hold spaces."""
    before, *parts = re.split(r"(?:^|\s+)([\w.]+)\s*=\s*", text)
    if before or not all(parts):
        raise BadValue(f"write name=value, as in {example}")
    return dict(zip(parts[::2], parts[1::2], strict=True))
