"""Drives the kernel: stepping, rewinding, injecting and observing."""
