"""What real Go showed to matter: timers, interrupts, page faults and semaphore tokens."""

import pytest
from runs import MS, SETTLED, US, only_costs, printed, run


def test_interrupts_hold_up_the_thread_on_their_core():
    def elapsed(cost):
        settings = f'costs.interrupt = "{cost}"; policy.sysmon = false'
        main = "repeat 5 { go w }; yield; cpu 20ms"
        return run(main, settings, procs=1, w="net 1ms..19ms").elapsed_ns

    assert elapsed("10us") - elapsed("0") == 5 * 10 * US


@pytest.mark.parametrize(("nap", "paying"), [("1ms", 30), ("5ms", 0)])
def test_a_timed_sleep_pays_for_its_timer_unless_a_tick_comes_first(nap, paying):
    settings = f"{only_costs(timer_arm='7us')}; policy.sysmon = false"
    cpu_ns = run(f"repeat 40 {{ rawsyscall {nap} }}", settings, procs=1).cpu_ns
    assert round(cpu_ns / (7 * US)) == paying


@pytest.mark.parametrize(("neighbour", "signals"), [("", 1), ("realtime = true", 0)])
def test_waking_a_thread_signals_its_core_only_if_it_runs_at_once(neighbour, signals):
    """Its last core is idle, or is taken by a thread that it cannot preempt."""
    taken = f'machine.neighbour = [{{ cpus = "1", start = "1ms", {neighbour} }}]' * bool(neighbour)
    settings = f"{only_costs(core_signal='7us')}; {SETTLED}; policy.sysmon = false; {taken}"
    main = "go w; cpu 2ms; measure waking { go w }"
    spans = run(main, f"{settings}; machine.cores_per_node = 2", w="").spans
    assert round(spans["waking"].max_ns / (7 * US)) == signals


def test_a_core_with_short_idle_spells_still_pulls_a_waiting_thread(compiled):
    """sysmon's naps keep the idle spells of a server's free core under 100 µs."""

    def tail(costs):
        settings = f'machine.cores_per_node = 2; load = [{{ func = "h", rate = 3000 }}]; {costs}'
        return run("sleep 3s", settings, h="cpu 300us; net 300us").spans["h"].p99_ns

    assert tail("") < 0.8 * tail('costs.idle_search = "250us"')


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


def test_data_interrupts_the_core_on_which_its_reader_began_to_wait():
    """Each core has one reader and one long job, so neither job is held up by both readers."""
    settings = f"{only_costs(interrupt='1ms')}; policy.sysmon = false; {SETTLED}"
    functions = {"reader": "net 5ms", "job": "measure job { cpu 10ms }"}
    main = "go other; cpu 100us; go job; go reader; sleep 50ms"
    other = "cpu 1ms; go job; go later"
    job = run(main, settings, 2, other=other, later="net 7ms", **functions).spans["job"]
    assert (job.count, job.mean_ns, job.max_ns) == pytest.approx((2, 11 * MS, 11 * MS), rel=0.01)
