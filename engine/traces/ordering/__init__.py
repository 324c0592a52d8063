"""Merges the threads of a trace into one order.

Like the kernel, this is plain Python over C structs, which gmp_tui.native can compile.
"""
