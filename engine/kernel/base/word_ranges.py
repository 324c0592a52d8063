"""Copying and clearing the words in which a Go program keeps its values."""

from gmp_tui.kernel.base.state import World
from gmp_tui.model.branch_hints import usually
from gmp_tui.model.c_structs import Window


def copy_words(w: World, to: int, source: int, count: int) -> None:
    """The two ranges may overlap."""
    if usually(0 < count <= 3):  # a number, a string, an interface or a slice, without a loop
        _copy_few(w, to, source, count)
    elif count:
        _copy_many(w, to, source, count)


def _copy_few(w: World, to: int, source: int, count: int) -> None:
    new, old = Window(w.words, to), Window(w.words, source)
    middle, last = count >> 1, count - 1
    new[0], new[middle], new[last] = old[0], old[middle], old[last]


def _copy_many(w: World, to: int, source: int, count: int) -> None:
    words = w.words
    if usually(0 < count <= 6):  # a closure, or the window of a call
        new, old = Window(words, to + count - 3), Window(words, source + count - 3)
        last_three = old[0], old[1], old[2]
        _copy_few(w, to, source, 3)
        new[0], new[1], new[2] = last_three
    elif to <= source:
        for offset in range(count):
            words[to + offset] = words[source + offset]
    else:
        for offset in range(count - 1, -1, -1):
            words[to + offset] = words[source + offset]


def clear_words(w: World, first: int, count: int) -> None:
    if usually(0 < count <= 7):
        words, middle, last = Window(w.words, first), count >> 1, count - 1
        words[0] = words[middle] = words[last] = 0
        if count > 3:
            words[1] = words[2] = words[last - 2] = words[last - 1] = 0
    else:
        _clear_many(w, first, count)


def _clear_many(w: World, first: int, count: int) -> None:
    words = w.words
    for index in range(first, first + count):
        words[index] = 0
