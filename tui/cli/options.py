"""The arguments that name a scenario and adjust it, which several commands share."""

import argparse
import os
from typing import TYPE_CHECKING

from gmp_tui.scenario.errors import ScenarioError
from gmp_tui.traces.formats import Format, format_of
from gmp_tui.tui.cli.output import note

if TYPE_CHECKING:
    from gmp_tui.model.scenario import Scenario


def add_scenario_arguments(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument(
        "file",
        nargs=None if required else "?",
        metavar="FILE",
        help="a scenario file, or the name of a bundled one such as `steal`",
    )
    add_setting_arguments(parser)


def add_setting_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, metavar="N", help="use this seed instead of the file's")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="SECTION.KEY=VALUE",
        help="change a setting, as in runtime.gomaxprocs=8; may be repeated",
    )


def refuse_recording(path: str) -> None:
    if os.path.isfile(path) and format_of(path) is not Format.SCENARIO:
        raise ScenarioError(
            f"{path}: this command takes a scenario; `gmp-tui import TRACE -o FILE` fits one to an "
            "execution trace"
        )


def scenario_from(args: argparse.Namespace, file: str | None = None) -> "Scenario":
    from gmp_tui.scenario.load import load, parse_overrides

    refuse_recording(file or args.file)
    return load(file or args.file, args.seed, parse_overrides(args.set))


def announce_compile() -> None:
    note("compiling the engine for long runs. This happens once and takes about half a minute.")


def compile_if_needed() -> None:
    from gmp_tui.native import kernel

    if not kernel.is_compiled():
        announce_compile()
        kernel.compile_now()
