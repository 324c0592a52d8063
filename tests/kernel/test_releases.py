"""The differences between releases that no other test shows."""

import pytest
from runs import Logged

from gmp_tui.model.codes import Rule


def on(release, main, settings="", **more):
    return Logged(main, f'runtime.go = "{release}"; {settings}', **more)


def wakes_in_the_step_of(log, rule):
    steps = {row["step"] for row in log.rows(rule)}
    return [row for row in log.rows(Rule.M_WAKE, Rule.M_CREATE) if row["step"] in steps]


@pytest.mark.parametrize(("release", "p"), [("1.26", 3), ("1.25", 1)])
def test_which_idle_p_is_used_first(release, p):
    assert on(release, "go f", f="").first(Rule.M_WAKE)["p"] == p


@pytest.mark.parametrize(
    ("release", "rule"), [("1.26", Rule.PREEMPT_FOR_STOP), ("1.25", Rule.PREEMPT)]
)
def test_where_a_pause_puts_the_goroutines_that_it_stops(release, rule):
    log = on(release, "go hog; cpu 1ms; stw 1us", hog="cpu 9ms")
    assert [row["rule"] for row in log.rows(Rule.PREEMPT, Rule.PREEMPT_FOR_STOP)] == [rule]


def test_after_a_pause_each_p_gets_its_thread_back():
    log = on("1.26", "repeat 3 { go hog }; cpu 1ms; repeat 9 { stw 1ms; cpu 200us }", hog="cpu 9ms")
    pairs = {(row["p"], row["m"]) for row in log.rows(Rule.COMPUTE)}
    assert len(pairs) == 4


@pytest.mark.parametrize(("release", "wakes"), [("1.22", True), ("1.13", False)])
def test_whether_gosched_wakes_an_idle_p(release, wakes):
    assert bool(wakes_in_the_step_of(on(release, "yield"), Rule.YIELD)) == wakes


@pytest.mark.parametrize(("release", "rule"), [("1.22", Rule.RUN_LOCAL), ("1.13", Rule.RUN_GLOBAL)])
def test_where_polled_goroutines_go(release, rule):
    log = on(release, "repeat 3 { go f }; yield; cpu 3ms; join", procs=1, f="net 1ms")
    polled = log.first(Rule.RUN_POLLED)["step"]
    picks = [
        row["rule"] for row in log.rows(Rule.RUN_LOCAL, Rule.RUN_GLOBAL) if row["step"] > polled
    ]
    assert picks[0] == rule
