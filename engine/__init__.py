"""A model of the Go scheduler."""
