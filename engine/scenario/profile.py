"""A profile: the costs of one host, as `gmp-tui calibrate` writes them."""

from os.path import expanduser, isfile
from pathlib import Path
from typing import Any

from gmp_tui.model.settings import Costs
from gmp_tui.scenario.document import Node, parse, read_text
from gmp_tui.scenario.params import Params
from gmp_tui.scenario.values import SECTIONS, declared, read_settings

_KEYS = {"costs": tuple(declared(Costs)), "machine": ("timer_slack",)}


def read_profile(reference: Node, scenario_path: str, params: Params) -> dict[str, dict[str, Any]]:
    """Checked values by section. A name in a file is relative to that file."""
    with reference.blamed():
        name = params.text(reference.value).replace("\0", "?")  # which no path can hold
    folder = Path(scenario_path).parent if reference.place.line else Path()
    path = folder / Path(expanduser(name))
    if not isfile(path):
        raise reference.error(f"no profile `{path}`; `gmp-tui calibrate -o FILE` writes one")
    root = Node(*parse(read_text(path), str(path)))
    return {
        section: read_settings(SECTIONS[section], table.table(_KEYS[section], {}), Params({}))
        for section, table in root.table(_KEYS, {}).items()
    }
