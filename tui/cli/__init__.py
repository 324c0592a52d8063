"""The command line. Each command is a module here, imported only when it is used."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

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
    return argparse.ArgumentParser(
        prog="gmp-tui",
        description="Watch, step and disturb a model of the Go scheduler.",
        epilog=f"commands (gmp-tui COMMAND --help says more):{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def main(argv: Sequence[str] | None = None) -> int:
    from gmp_tui.scenario.errors import ScenarioError

    words = [*(sys.argv[1:] if argv is None else argv)]  # `list` is a command here
    command = words.pop(0) if words and words[0] in COMMANDS else None
    module = importlib.import_module(f"{__name__}.{command or 'play'}")
    parser = _parser(command)
    module.add_arguments(parser)
    try:
        status = int(module.main(parser.parse_args(words)))
        sys.stdout.flush()
    except ScenarioError as error:
        print(f"gmp-tui: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python would otherwise try to flush again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    return status
