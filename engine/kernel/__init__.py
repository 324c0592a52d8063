"""The scheduler model: plain Python that is either interpreted or compiled by numba, as it is.

The folders sort in layer order, and each imports only from those before it. So that numba can
compile them, functions use only integers, floats and the structs of `base.state`, and are
imported by name. Links between rows are ids, and 0 is nil.
"""
