"""What LLVM cannot know about where the kernel spends its time. None of it changes a run."""

from collections.abc import Callable
from typing import Any

# A goroutine switch, a `go` and an exit pass through these. Inlined into the loop, they share
# their loads and bounds checks.
HOT_PATH = frozenset(
    """
    _run_thread _take_turn _begin_event _end_event paid_off_at postpone _sink _put _precedes
    log log_on _count_row extend casgstatus push_back pop lock_sched record_sample advertise
    run_g steer _act _go _goexit _compute draw chan_op _try _complete_first selectgo
    enqueue_sudog end_waits queue_of gopark dropg gosched deschedule ready unpark wakep
    schedule find_runnable _is_global_turn run_found execute take_runnext runqget runqput
    ring_push ring_pop ring_at globrunqput globrunqget _join_global global_push global_at
    global_drop _move_head newproc newproc1 gfget gfput gdestroy tell_parent displaced_by_next
    _refill global_share
    """.split()
)
# Longer work that the loop calls. Inlined, it would take the loop's registers.
SIDE_PATH = frozenset(
    "_may_go_ahead _dispatch _do_other_task _wait _lock _use_memory closechan steal_work".split()
)
# Calls that a plain run seldom makes. LLVM moves them, and what they cost, out of the way.
COLD_PATH = frozenset(
    """
    _look_up _write _show_to_watches _print end_run gc_start runqputslow _double mexit gcstopm
    _resume_locked stoplockedm startlockedm _run_runtime_code injection_event
    """.split()
)
LLVM_OPTIONS = (
    "--inline-threshold=1200",  # bounds checks make a small function look large
    "--min-jump-table-entries=100",  # a few comparisons are quicker than a table
)


def attributes(function: Callable[..., Any]) -> tuple[str, ...]:
    if function.__name__ in HOT_PATH:
        return ("alwaysinline",)
    if function.__name__ in SIDE_PATH:
        return ("noinline",)
    rare = function.__name__ in COLD_PATH or function.__module__.endswith((".ledger", ".watch"))
    return ("cold", "noinline") if rare else ()
