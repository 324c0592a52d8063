"""Keeps the compiled kernel between runs, under a name that changes with its source."""

import contextlib
import functools
import hashlib
import os
import platform
import sys
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent.parent
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class Target(NamedTuple):
    """Code to compile: the function `advance` of a module, which takes one struct."""

    name: str
    module: str
    sources: tuple[str, ...]  # patterns for every file that it depends on


KERNEL = Target("kernel", "gmp_tui.kernel.step.loop", ("kernel/**/*.py", "model/*.py"))
TRACE_READER = Target(
    "trace-reader", "gmp_tui.traces.ordering.loop", ("traces/ordering/*.py", "model/layout.py")
)
TARGETS = {target.name: target for target in (KERNEL, TRACE_READER)}


@functools.cache
def _name(target: Target) -> str:
    digest = hashlib.sha256(f"{sys.platform} {platform.machine()}".encode())
    for pattern in (*target.sources, "native/*.py"):
        for source in sorted(_PACKAGE.glob(pattern)):
            digest.update(source.read_bytes())
    return f"{target.name}-{digest.hexdigest()[:24]}.bin"


def path(target: Target = KERNEL) -> Path:
    return user_cache_path("gmp-tui") / _name(target)


def read(target: Target = KERNEL) -> bytes | None:
    """The object code, unless it is missing or damaged."""
    try:
        stored = path(target).read_bytes()
    except OSError:
        return None
    checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return code if hashlib.sha256(code).digest() == checksum else None


def write(code: bytes, target: Target = KERNEL) -> None:
    """Where nothing can be written, each long run compiles for itself."""
    draft = path(target).with_suffix(f".{os.getpid()}")
    with contextlib.suppress(OSError):
        path(target).parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(hashlib.sha256(code).digest() + code)
            draft.replace(path(target))
        finally:
            draft.unlink(missing_ok=True)
