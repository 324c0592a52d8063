"""Scenario files: reading, checking and compiling them."""
