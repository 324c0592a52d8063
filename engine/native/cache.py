"""Keeps the compiled kernel between runs, under a name that changes with its source."""

import contextlib
import functools
import hashlib
import os
import platform
import sys
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent.parent
_CHECKSUM_BYTES = hashlib.sha256().digest_size


@functools.cache
def _name() -> str:
    digest = hashlib.sha256(f"{sys.platform} {platform.machine()}".encode())
    for folder in ("kernel", "model", "native"):
        for source in sorted((_PACKAGE / folder).rglob("*.py")):
            digest.update(source.read_bytes())
    return f"kernel-{digest.hexdigest()[:24]}.bin"


def path() -> Path:
    return user_cache_path("gmp-tui") / _name()


def read() -> bytes | None:
    """The object code, unless it is missing or damaged."""
    try:
        stored = path().read_bytes()
    except OSError:
        return None
    checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return code if hashlib.sha256(code).digest() == checksum else None


def write(code: bytes) -> None:
    """Where nothing can be written, each long run compiles for itself."""
    draft = path().with_suffix(f".{os.getpid()}")
    with contextlib.suppress(OSError):
        path().parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(hashlib.sha256(code).digest() + code)
            draft.replace(path())
        finally:
            draft.unlink(missing_ok=True)
