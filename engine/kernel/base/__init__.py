"""State, randomness, the agenda and the log."""
