"""The simulator against what real Go did. Nothing is timed, and Go is not needed."""

from fidelity.recordings import SETS, cases, compare, score


def test_the_simulator_agrees_with_the_recordings(compiled):
    held_out, tuning = ([f for case in cases(group) for f in compare(case)] for group in SETS)
    for figures in (held_out, held_out + tuning):
        exact, agreeing, median_error = score(figures)
        assert exact and all(exact)
        assert sum(agreeing) / len(agreeing) >= 0.9
        assert median_error <= 0.05
