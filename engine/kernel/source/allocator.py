"""Finds words for a Go program's objects: in a free list, in free pages, or past the heap's end.

The whole heap's address space is reserved at the start, so it can grow in the middle of an event.
"""

from gmp_tui.kernel.base.entities import G
from gmp_tui.kernel.base.go_state import LARGEST_SMALL, PAGE_WORDS
from gmp_tui.kernel.base.happens_before import observe
from gmp_tui.kernel.base.log import end_run
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.base.word_ranges import clear_words
from gmp_tui.kernel.source.blocks import (
    BYTES_SHIFT,
    HAS_POINTERS,
    IN_USE,
    MOST_BYTES,
    free_block,
    link_of,
    page_start,
)
from gmp_tui.kernel.source.reclaim import reclaim
from gmp_tui.model.branch_hints import rarely, usually
from gmp_tui.model.c_structs import prefetch
from gmp_tui.model.codes import Ending
from gmp_tui.model.go_program import MAX_HEAP_WORDS
from gmp_tui.model.intrinsics import Access

ROW_WORDS = 16  # what a channel's, lock's or timer's row counts for towards a collection


def new_object(w: World, gp: G, words: int, go_bytes: int, has_pointers: bool) -> int:
    """The first of that many zeroed words, or 0 if the run has ended for want of them."""
    index = new_block(w, gp, words, go_bytes, has_pointers)
    if index:
        clear_words(w, index, size_for(words) - 1)
        if go_bytes:
            rounded = (go_bytes + 7) & ~7
            w.go.unpaid_bytes += rounded
            w.go.total_bytes += rounded
            w.go.mallocs += 1
    return index


def has_free_block(w: World, words: int) -> bool:
    return 0 <= words < LARGEST_SMALL and w.go.heap.free[size_for(words)] != 0


def size_for(words: int) -> int:
    """Small blocks come in four sizes for each doubling, and large ones in whole pages."""
    if usually(words < 16):
        return (words | 1) + 1
    step = PAGE_WORDS if words >= LARGEST_SMALL else 1 << (words.bit_length() - 3)
    return (words | (step - 1)) + 1


def new_block(w: World, gp: G, words: int, go_bytes: int, has_pointers: bool) -> int:
    """The same, but not zeroed, and not counted as one of Go's allocations."""
    heap = w.go.heap
    size = size_for(words) if 0 <= words < MAX_HEAP_WORDS else MAX_HEAP_WORDS
    block = heap.free[size] if size <= LARGEST_SMALL else 0
    if rarely(not block):
        block = _refill(w, size)
        if not block:
            end_run(w, Ending.TOO_MANY_WORDS, w.ms[0])
            return 0
    if size <= LARGEST_SMALL:
        heap.free[size] = link_of(w.words[block])
        prefetch(w.words, heap.free[size])
    heap.allowance -= size
    w.words[block] = (
        IN_USE + HAS_POINTERS * has_pointers + (min(go_bytes, MOST_BYTES) << BYTES_SHIFT)
    )
    observe(w, gp, Access.FRESH, block + 1, size - 1)
    return block + 1


def release_object(w: World, index: int, words: int) -> None:
    """For the kernel's own objects, which it knows to be dead."""
    size = size_for(words)
    if size <= LARGEST_SMALL:
        free_block(w, index - 1, size)
        w.go.heap.allowance += size


def count_new_row(w: World) -> None:
    """Call this before a row is taken: a program can make rows without allocating."""
    w.go.heap.allowance -= ROW_WORDS
    if w.go.heap.allowance < 0:
        reclaim(w)


def _refill(w: World, size: int) -> int:
    heap = w.go.heap
    pages = (size + PAGE_WORDS - 1) // PAGE_WORDS
    is_full = w.words.used + pages * PAGE_WORDS > MAX_HEAP_WORDS
    page = _find_pages(w, pages) if heap.allowance >= size else -1
    if heap.allowance < size or (page < 0 and is_full):
        reclaim(w)
        if size <= LARGEST_SMALL and heap.free[size]:
            return heap.free[size]
        page = _find_pages(w, pages)
    if page < 0:
        if is_full:
            return 0
        page = w.pages.used
        w.pages.used += pages
        w.words.used += pages * PAGE_WORDS
    for number in range(page, page + pages):
        w.pages[number].first, w.pages[number].size = page, size
    start = page_start(w, page)
    if size <= LARGEST_SMALL:
        for place in range(PAGE_WORDS // size - 1, -1, -1):
            free_block(w, start + place * size, size)
    return start


def _find_pages(w: World, count: int) -> int:
    """The next run of free pages that is long enough, or -1."""
    heap = w.go.heap
    page, run = heap.small_cursor if count == 1 else heap.large_cursor, 0
    while page < w.pages.used and run < count:
        run = 0 if w.pages[page].size else run + 1
        page += 1
    if count == 1:
        heap.small_cursor = page
    else:
        heap.large_cursor = page
    return page - count if run == count else -1
