"""Commands that read and write scenario files."""

import os
from contextlib import suppress

from gmp_tui.analysis.rules.base import count
from gmp_tui.scenario import save as saving
from gmp_tui.scenario.errors import BadValue, ScenarioError
from gmp_tui.tui.control.desk import Desk
from gmp_tui.tui.state.view import OVERVIEW


def _unquoted(path: str) -> str:
    """A name needs no quotes here, but a shell has taught people to type them."""
    return path[1:-1] if len(path) > 1 and path[0] == path[-1] and path[0] in "\"'" else path


def save(desk: Desk, path: str, overwrite: bool) -> None:
    simulation = desk.session.changeable().simulation
    path = _unquoted(path) or f"{simulation.scenario.name}-session.toml"
    if not overwrite and os.path.isfile(os.path.expanduser(path)):
        raise BadValue(f"{path} exists; `:save! {path}` replaces it, `:save NAME` makes another")
    saving.save(path, saving.dumps(simulation.scenario, simulation.injections), overwrite)
    desk.session.say(f"Saved {path}, with {count(len(simulation.injections), 'injection')}.")


def open_scenario(desk: Desk, path: str) -> None:
    """With no path, read the current file again. A mistake in the file changes nothing."""
    session = desk.session
    scenario = session.read(_unquoted(path) or session.scenario.path)
    kept = session.breakpoints if scenario.path == session.scenario.path else ()
    dropped = len(session.simulation.injections)
    session.open(scenario)
    for point in kept:
        with suppress(ScenarioError):  # its line has been edited away
            session.breakpoints += session.parse_breakpoints(point.text)
    desk.view.forget_run()
    if path:
        desk.view.show(OVERVIEW)
    loss = f" u brings back the old run, with its {count(dropped, 'injection')}."
    session.say(f"Read {os.path.basename(scenario.path)}.{loss if dropped else ''}")
