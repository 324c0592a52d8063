"""Go source goes from one event to the next without the event loop, and that changes no run."""

import itertools

import pytest
from go_runs import start_go

from gmp_tui.kernel.base import events
from gmp_tui.kernel.base.word_ranges import clear_words, copy_words

pytestmark = pytest.mark.usefixtures("compiled_for_go")

PROGRAMS = {
    "buffer": """
        numbers, sum := make(chan [5]int, 4), 0
        go func() { for n := range 100 { numbers <- [5]int{4: n} }; close(numbers) }()
        for n := range numbers { sum += n[4] }
        println(sum)
    """,
    "locks": """
        var mu sync.RWMutex
        var wg sync.WaitGroup
        sum, racy := 0, 0
        for range 3 {
            wg.Go(func() {
                for range 20 {
                    mu.Lock(); sum++; mu.Unlock()
                    runtime.Gosched()
                    mu.RLock(); racy += sum; mu.RUnlock()
                }
            })
        }
        wg.Wait()
    """,
    "panic": """
        done := make(chan int, 9)
        defer func() { recover(); <-done; <-done; println(<-done) }()
        done <- 1; done <- 2
        close(done)
        done <- 3
    """,
}


@pytest.mark.parametrize("procs", [1, 3])
@pytest.mark.parametrize("settings", ["", "costs.channel = '0ns'; costs.lock = '0ns'"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_run_in_one_go_is_the_same_as_one_that_pauses_after_each_step(name, settings, procs):
    whole, stepped = (start_go(PROGRAMS[name], settings=settings, procs=procs) for _ in range(2))
    whole.step(10_000)
    while not stepped.finished:
        stepped.step()
    assert whole.finished and whole.snapshot() == stepped.snapshot()


def test_most_uses_of_a_buffer_need_no_return_to_the_event_loop(monkeypatch):
    begun, begin_event = [], events.begin_event

    def count(w, when):
        begun.append(when)
        begin_event(w, when)

    monkeypatch.setattr(events, "begin_event", count)
    start_go(PROGRAMS["buffer"], interpreted=True).run()
    assert len(begun) > 100


@pytest.mark.parametrize("count", range(10))
def test_short_ranges_of_words_are_copied_and_cleared_like_long_ones(count):
    simulation = start_go("").step(5)
    w, first = simulation.world, simulation.world.words.used - 30
    for to, source in itertools.product(range(1, 20), [10, None]):
        expected = [*range(1, 31)]
        for offset, word in enumerate(expected):
            w.words[first + offset] = word
        if source:
            copy_words(w, first + to, first + source, count)
        else:
            clear_words(w, first + to, count)
        expected[to : to + count] = expected[source : source + count] if source else [0] * count
        assert [w.words[first + offset] for offset in range(30)] == expected
