"""`run` on a schedtrace log."""

import argparse
import json
import shutil

from gmp_tui.traces.schedtrace import read_log
from gmp_tui.tui.cli.recorded import print_drawn, refuse_settings
from gmp_tui.tui.draw.schedtrace import log_charts
from gmp_tui.tui.draw.text import Size

_HEIGHT = 30


def print_log(args: argparse.Namespace) -> None:

    refuse_settings(args)
    log = read_log(args.file)
    if args.json:
        print(json.dumps({"time_ns": log.times_ns, **log.values}))
        return
    print_drawn(log_charts(log, Size(shutil.get_terminal_size().columns, _HEIGHT)))
