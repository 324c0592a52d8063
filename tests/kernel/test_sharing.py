import pytest
from runs import MS, only_costs, run

WORK = "repeat 4 { go worker }; join"


@pytest.mark.parametrize("statement", ["alloc", "touch"])
@pytest.mark.parametrize(("procs", "share"), [(1, 0), (2, 1 / 2), (4, 3 / 4)])
def test_memory_costs_more_the_more_ps_are_at_work(statement, procs, share):
    costs = only_costs(shared_kb="1us")
    result = run(WORK, costs, procs, worker=f"repeat 500 {{ cpu 1us; {statement} 1KB }}")
    assert result.cpu_ns == pytest.approx(2 * MS * (1 + share), rel=0.02)


def test_nothing_is_shared_with_idle_ps_or_on_one_cpu():
    costs, work = only_costs(shared_kb="1us"), "cpu 1ms; touch 1MB"
    assert run(work, costs, 4).cpu_ns == pytest.approx(MS, rel=0.01)
    one_cpu = run(WORK, f"{costs}; machine.cores_per_node = 1", 4, worker=work)
    assert one_cpu.cpu_ns == pytest.approx(4 * MS, rel=0.01)


@pytest.mark.parametrize("live", ["8MB", "64MB"])
def test_marking_on_two_ps_costs_more_for_each_cycle_whatever_the_heap(live):
    def cpu(procs, cost):
        settings = f'{only_costs(mark_kb="500ns", shared_mark=cost)}; heap.live = "{live}"'
        return run("gc; gc", settings, procs).cpu_ns

    assert cpu(1, "1ms") == cpu(1, "0")
    assert cpu(2, "1ms") - cpu(2, "0") == pytest.approx(MS, rel=0.1)
