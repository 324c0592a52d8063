"""A model of the Go scheduler: `Simulation.load("steal").run().to_dict()`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gmp_tui.scenario.errors import ScenarioError
    from gmp_tui.simulation.simulation import LimitError, Simulation

__all__ = ["LimitError", "ScenarioError", "Simulation"]


def __getattr__(name: str) -> Any:
    """Import the engine on first use, so that `gmp-tui --help` does not wait for it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from gmp_tui.simulation import simulation

    return getattr(simulation, name)
