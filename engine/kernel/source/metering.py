"""What a burst of instructions costs, and how one burst follows another.

The loops only count down `left`. The thread is charged for that when something may look at what it
owes, and the charge is taken back if the burst goes on, so that it is rounded only once.
"""

from gmp_tui.kernel.base.events import try_next_event
from gmp_tui.kernel.base.state import World
from gmp_tui.model.branch_hints import rarely

BURST = 4096
INSTRUCTIONS_PER_NS = 4  # docs/instructions.md says how that was chosen
MALLOC_WORK = 32  # instructions; assumed


def time_spent(left: int) -> int:
    return (BURST - left) // INSTRUCTIONS_PER_NS


def end_burst(w: World, left: int) -> None:
    w.go.instructions += BURST - left
    w.owed = max(w.owed, 1)


def try_next_burst(w: World, left: int) -> bool:
    """For a goroutine that has logged something and still runs. Otherwise the caller ends it."""
    instructions = w.go.instructions + BURST - left
    if rarely(instructions >= w.detector.resumes_at) or not try_next_event(w):
        return False
    w.go.instructions = instructions
    return True
