"""Heaps of Gs ordered by `when`: pairing heaps, which need no storage beyond the Gs themselves.

Each function takes the id of a root and returns the new one.
"""

from gmp_tui.kernel.base.entities import G
from gmp_tui.kernel.base.state import NEVER, World


def earliest(w: World, root: int) -> int:
    return w.gs[root].when if root else NEVER


def heap_insert(w: World, root: int, gp: G) -> int:
    gp.heap_child = 0
    return _meld(w, root, gp.id)


def heap_remove(w: World, root: int, gp: G) -> int:
    children = _meld_siblings(w, gp.heap_child)
    if gp.id == root:
        return children
    previous = w.gs[gp.heap_previous]
    if previous.heap_child == gp.id:
        previous.heap_child = gp.heap_sibling
    else:
        previous.heap_sibling = gp.heap_sibling
    if gp.heap_sibling:
        w.gs[gp.heap_sibling].heap_previous = previous.id
    return _meld(w, root, children)


def _meld(w: World, first: int, second: int) -> int:
    if not first or not second:
        return first + second
    upper, lower = w.gs[first], w.gs[second]
    if lower.when < upper.when:
        upper, lower = lower, upper
    lower.heap_sibling = upper.heap_child
    lower.heap_previous = upper.id
    if upper.heap_child:
        w.gs[upper.heap_child].heap_previous = lower.id
    upper.heap_child = lower.id
    return upper.id


def _meld_siblings(w: World, first: int) -> int:
    """Meld them in pairs from the left, then the pairs from the right."""
    pairs = 0
    while first:
        second = w.gs[first].heap_sibling
        rest = w.gs[second].heap_sibling if second else 0
        pair = _meld(w, first, second)
        w.gs[pair].heap_sibling = pairs
        pairs = pair
        first = rest
    root = 0
    while pairs:
        rest = w.gs[pairs].heap_sibling
        root = _meld(w, root, pairs)
        pairs = rest
    return root
