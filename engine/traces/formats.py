"""Tells from its content what a file holds, without importing the readers."""

import mmap
import os
import re
from enum import Enum, auto

SCHED_LINE = rb"SCHED (\d{1,15})ms: "
_TRACE_START = re.compile(rb"go 1\.\d+ trace|\x1f\x8b")
_SEARCHED_BYTES = 256 << 20


class Format(Enum):
    SCENARIO = auto()
    TRACE = auto()
    SCHEDTRACE = auto()


def format_of(path: str) -> Format:
    """If the content is neither recording, the name picks the reader that says what is wrong."""
    path = os.path.expanduser(path)
    suffix = os.path.splitext(path)[1].lower()
    by_name = Format.TRACE if suffix in (".trace", ".out", ".pprof") else Format.SCENARIO
    if not os.path.isfile(path):  # a pipe can be read only once
        return by_name
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            if _TRACE_START.match(data):
                return Format.TRACE
            sched = re.compile(SCHED_LINE)
            if suffix != ".toml" and sched.search(data, 0, _SEARCHED_BYTES):
                return Format.SCHEDTRACE
    except (OSError, ValueError):  # unreadable, or empty
        pass
    return Format.SCHEDTRACE if suffix == ".log" else by_name
