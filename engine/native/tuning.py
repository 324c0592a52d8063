"""What LLVM cannot know about where compiled code spends its time. None of it changes a run.

Functions are listed under their module, and a test fails if one is renamed, moved or unused.
"""

# A goroutine switch, a `go` and an exit pass through these. Inlined into the loop, they share
# their loads and bounds checks.
HOT_PATH = {
    "kernel.base.agenda": "postpone _precedes _put _sink",
    "kernel.base.global_ring": "global_at global_push global_drop _move_head",
    "kernel.base.lists": "push_back pop",
    "kernel.base.log": "log_on log detail _count_row",
    "kernel.base.rng": "draw",
    "kernel.base.spans": "record_sample",
    "kernel.base.state": "extend",
    "kernel.cpu.cores": "paid_off_at",
    "kernel.gmp.contention": """
        use_word use_lock use_sched_lock use_sched_lock_if_free use_waitgroup line_of owner_code
        _has_line _fetch may_need_fetch lock_sched
    """,
    "kernel.gmp.goroutines": "gfput gfget newproc1 newproc gdestroy",
    "kernel.gmp.park": "dropg gopark deschedule gosched",
    "kernel.gmp.runq": """
        advertise ring_at ring_push ring_pop take_runnext runqget _join_global
        globrunqput runqput global_share globrunqget
    """,
    "kernel.gmp.wake": "casgstatus unpark ready displaced_by_next wakep",
    "kernel.services.chan": """
        chan_op pay_for_chan wait_on_chan selectgo _try try_send try_receive _complete_first
    """,
    "kernel.services.chan_locks": "lock_chan",
    "kernel.services.sudogs": "queue_of enqueue_sudog dequeue_sudog end_waits",
    "kernel.services.sync": "tell_parent mutex_lock _acquire mutex_unlock",
    "model.buckets": "bucket_of",
    "kernel.base.word_ranges": "copy_words _copy_few clear_words",
    "kernel.source.sequences": "try_slice",
    "kernel.source.dispatch": "run_instructions _surface _try_counting",
    "kernel.source.locks": "row_if_immediate use_lock use_lock_row",
    "kernel.source.burst": "run_bursts _step",
    "kernel.source.channels": "send receive _wait _resolve",
    "kernel.source.frames": "begin_stack end_stack _new_segment take locate own_code_at",
    "kernel.source.blocks": "free_block",
    "kernel.source.builtins": "run_intrinsic",
    "kernel.source.defers": "defer call_deferred",
    "kernel.base.events": "begin_event try_next_event",
    "kernel.source.metering": "try_next_burst",
    "kernel.source.allocator": "new_object new_block release_object",
    "kernel.base.happens_before": "observe",
    "kernel.source.races": "check_access _check_word",
    "kernel.services.chan_values": """
        put_value take_value send_directly receive_from_sender _pass_value _observe_slot
    """,
    "kernel.step.watch": "forget_actor",  # as a cold call, it would make the whole loop cold
    "kernel.step.execute": "run_found execute",
    "kernel.step.flow": "steer",
    "kernel.step.interp": "run_g _act _compute _go _goexit",
    "kernel.step.loop": "_end_event _run_thread _pay _take_turn",
    "kernel.step.schedule": "schedule find_runnable _is_global_turn _refill",
}
# Longer work that the loop calls. Inlined, it would take the loop's registers.
SIDE_PATH = {
    "kernel.base.happens_before": "_forget _start _acquire _release _meet",
    "kernel.base.word_ranges": "_copy_many _clear_many",
    "kernel.gmp.contention": "_queue_for",
    "kernel.cpu.balance": "_find_waiting",
    "kernel.cpu.cores": "put_on_core",
    "kernel.cpu.groups": "cpu_load thread_load update_shares",
    "kernel.cpu.migration": "set_core activate contend move_waiting",
    "kernel.cpu.placement": "idlest_core",
    "kernel.cpu.runqueue": "update_curr dequeue_thread pick_next",
    "kernel.cpu.switch": "fill",
    "kernel.cpu.threads": "block futex_wake wake",
    "kernel.services.chan": "closechan",
    "kernel.services.traffic": "end_request",
    "kernel.source.builtins": "_on_values _use_lock _use_queue",
    "kernel.source.burst": "_is_turned_away _act _go _step_seldom",
    "kernel.source.locks": "_use_as_reader",
    "kernel.services.sync": "_lock_slow _unlock_slow",
    "kernel.source.frames": "_next_segment",
    "kernel.source.interleaving": "observe_access",
    "kernel.source.races": "_check_words",
    "kernel.source.reclaim": "reclaim",
    "kernel.step.interp": "_wait _lock _use_memory",
    "kernel.step.loop": "_may_go_ahead _dispatch _do_other_task",
    "kernel.step.steal": "steal_work",
}
# Calls that a plain run seldom makes. LLVM moves them, and what they cost, out of the way.
COLD_PATH = {
    "kernel.base.global_ring": "_double",
    "kernel.base.happens_before": "_take_slot",
    "kernel.base.log": "_write _show_to_watches end_run",
    "kernel.base.shadow": "_add_block",
    "kernel.source.locks": "_adopt",
    "kernel.cpu.groups": "enqueue_group dequeue_group",
    "kernel.cpu.quota": "draw_runtime",
    "kernel.cpu.throttle": "throttle _count_held _unthrottle_first",
    "kernel.gmp.locked": "stoplockedm startlockedm",
    "kernel.gmp.ms": "mexit",
    "kernel.gmp.runq": "runqputslow",
    "kernel.services.contexts": "inherit_context expire",
    "kernel.services.gc": "gc_start",
    "kernel.services.sudogs": "bring_any_forward",
    "kernel.services.stalls": "stall_if_due lingers",
    "kernel.source.allocator": "_refill",
    "kernel.source.frames": "raise_fault",
    "kernel.source.races": "_report",
    "kernel.step.flow": "_print _steer_failure",
    "kernel.step.inject": "injection_event",
    "kernel.step.interp": "_run_runtime_code",
    "kernel.step.loop": "_check_limits",
    "kernel.step.schedule": "_resume_locked gcstopm",
}
COLD_MODULES = ("kernel.step.watch",)
LLVM_OPTIONS = (
    "--inline-threshold=1200",  # bounds checks make a small function look large
    "--cgp-max-address-users-to-scan=100000",  # or a field's address takes a register of its own
    "--min-jump-table-entries=40",  # a few comparisons are quicker than a table
    "--tail-dup-pred-size=1000",  # see jump_tables.py
    "--tail-dup-succ-size=1000",
    "--tail-dup-indirect-size=40",
)


def attributes(module: str, name: str) -> tuple[str, ...]:
    module = module.removeprefix("gmp_tui.")

    def is_in(path: dict[str, str]) -> bool:
        return name in path.get(module, "").split()

    if is_in(HOT_PATH):
        return ("alwaysinline",)
    if is_in(SIDE_PATH):
        return ("noinline",)
    return ("cold", "noinline") if is_in(COLD_PATH) or module in COLD_MODULES else ()
