"""`gmp-tui compile`: fill the cache ahead of time, for an image or before a talk."""

import argparse

from gmp_tui.scenario.errors import ScenarioError
from gmp_tui.tui.cli.options import compile_if_needed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def main(args: argparse.Namespace) -> int:
    from gmp_tui.native import cache

    compile_if_needed()
    if cache.read() is None:
        raise ScenarioError(f"cannot write {cache.path()}; point XDG_CACHE_HOME somewhere writable")
    print(cache.path())
    return 0
