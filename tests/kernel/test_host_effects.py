"""What real Go showed to matter: timers, interrupts, page faults and semaphore tokens."""

from runs import MS, US, printed, run


def test_interrupts_hold_up_the_thread_on_their_core():
    def elapsed(cost):
        settings = f'costs.interrupt = "{cost}"; policy.sysmon = false'
        main = "repeat 5 { go w }; yield; cpu 20ms"
        return run(main, settings, procs=1, w="net 1ms..19ms").elapsed_ns

    assert elapsed("10us") - elapsed("0") == 5 * 10 * US


def test_a_timed_sleep_pays_for_its_timer():
    def cpu(cost):
        settings = f'costs.timer_arm = "{cost}"; policy.sysmon = false'
        return run("repeat 10 { rawsyscall 1ms }", settings, procs=1).cpu_ns

    assert cpu("7us") - cpu("0") == 10 * 7 * US


def test_a_busy_node_can_leave_two_threads_on_one_core(compiled):
    def longest_work(rate):
        settings = f'machine.cores_per_node = 2; load = [{{ func = "h", rate = {rate} }}]'
        return run("sleep 1s", settings, h="measure work { cpu 400us }").spans["work"].max_ns

    assert longest_work(500) < 1 * MS < 3 * MS < longest_work(3800)


def test_only_new_stack_memory_faults():
    spans = run(
        "go first; join; go second; join",
        procs=1,
        first="measure first { stack 1MB }",
        second="measure second { stack 1MB }",
    ).spans
    assert spans["first"].max_ns > 3 * spans["second"].max_ns


def test_a_late_reader_can_take_the_place_of_a_woken_one():
    main = "lock rw; go early; yield; unlock rw; go late; lock rw; unlock rw; join"
    readers = {name: f'rlock rw; print "{name}"; runlock rw' for name in ("early", "late")}
    assert printed(main, procs=1, **readers) == "late early"
