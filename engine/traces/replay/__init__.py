"""Looks at a trace one step at a time, as the app looks at a simulation."""
