"""`why` for whatever a caller has: a file's name, or a run in hand."""

import os
from collections.abc import Mapping
from typing import cast

from gmp_tui.analysis.diagnosis import Why, diagnose
from gmp_tui.analysis.incidents import IncidentWhy, diagnose_incident
from gmp_tui.analysis.recording import Recording
from gmp_tui.inputs.file_kinds import INCIDENTS, SCENARIO, TRACE
from gmp_tui.model.scenario import Scenario
from gmp_tui.scenario.load import load, load_input
from gmp_tui.simulation.simulation import recording_of
from gmp_tui.simulation.single_pass import SinglePass
from gmp_tui.support.notes import warn
from gmp_tui.traces.incident import Incident
lazy from gmp_tui.traces.trace import Trace


def why(
    source: Recording | Trace | str | os.PathLike[str],
    *,
    goroutine: int = 0,
    overrides: Mapping[str, object] | None = None,
) -> Why | IncidentWhy:
    """Of a scenario, a trace or a log as a whole, or of a Simulation up to its present step."""
    if not isinstance(source, Recording):
        if is_named := isinstance(source, str | os.PathLike):  # so the caller holds no Trace
            found = load_input(source, (SCENARIO, TRACE, *INCIDENTS), overrides=overrides)
        else:
            found = load(source, overrides=overrides)
        if isinstance(found, Incident):
            return diagnose_incident(found)
        if isinstance(found, Scenario):
            return SinglePass(found).diagnose(goroutine)
        source = recording_of(cast(Trace, found), is_single_use=is_named).run()
    elif not source.position:
        warn(f"{source.path or 'the run'} is at step 0, so `why` has nothing to judge; call run()")
    return diagnose(source, goroutine)
