"""Turns the kernel into machine code, and loads it."""
