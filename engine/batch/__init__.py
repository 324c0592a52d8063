"""Work made of many runs."""
