"""The command line. Each command is a module here, imported only when it is used."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

BAD_INPUT = 2
INTERRUPTED = 130
BROKEN_PIPE = 141

COMMANDS = {
    "list": "list the bundled lessons, in teaching order",
    "run": "simulate a scenario to its end and print the result",
    "why": "say where the time went, and what is wrong",
    "compare": "run the same work under two settings, and tell differences from noise",
    "sweep": "run a scenario over a grid of settings, and find the best or the knee",
    "import": "fit a scenario to a Go execution trace",
    "export": "write a schedtrace, goroutine dump, timeline, CSV or Go program",
    "verify": "run scenarios in real Go too, and compare the figures",
    "calibrate": "measure this host's costs with real Go, and write a profile",
    "compile": "compile the engine now, instead of on first need",
}


def _parser(command: str | None) -> argparse.ArgumentParser:
    if command:
        return argparse.ArgumentParser(prog=f"gmp-tui {command}", description=COMMANDS[command])
    listing = "".join(f"\n  {name:<10} {about}" for name, about in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="gmp-tui",
        description="Watch, step and disturb a model of the Go scheduler.",
        epilog=f"commands (gmp-tui COMMAND --help says more):{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    return parser


def _dispatch(words: list[str]) -> int:
    from gmp_tui.tui.cli.mistakes import check_words

    if words[:1] == ["help"]:
        words = [*words[1:], "--help"]
    command = words.pop(0).lower() if words and words[0].lower() in COMMANDS else None
    module = importlib.import_module(f"{__name__}.{command or 'play'}")
    parser = _parser(command)
    module.add_arguments(parser)
    args, unknown = parser.parse_known_args(words)
    check_words(parser, None if command else args.file, unknown)
    if not command and args.version:
        from importlib.metadata import version

        print("gmp-tui", version("gmp-tui"))
        return 0
    from gmp_tui.native.kernel import CompileError

    try:
        return int(module.main(args))
    except CompileError as error:  # as under a tight cap on memory; the compiler's words follow
        return _fail(str(error).rstrip())


def _discard_output() -> None:
    """Python would otherwise try to flush again as it exits, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: object, status: int = BAD_INPUT) -> int:
    with suppress(OSError):
        print(f"gmp-tui: {message}", file=sys.stderr)
    return status


def main(argv: Sequence[str] | None = None) -> int:
    from gmp_tui.scenario.errors import ScenarioError, printable

    if sys.stdout is None:
        return _fail("stdout is closed; to discard the result, send it to /dev/null")
    try:
        try:
            return _dispatch([*(sys.argv[1:] if argv is None else argv)])  # `list` is a command
        finally:
            sys.stdout.flush()
    except ScenarioError as error:
        return _fail(error)
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED)
    except MemoryError:
        return _fail("this machine's memory ran out; try a shorter run, or fewer goroutines")
    except BrokenPipeError:
        _discard_output()
        return BROKEN_PIPE
    except OSError as error:
        _discard_output()
        return _fail(printable(f"{error.filename or 'cannot finish'}: {error.strerror or error}"))
