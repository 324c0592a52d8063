"""Reclaims the words that a Go program can no longer reach, by marking and sweeping.

This is the simulator's own housekeeping, and takes no simulated time: services/gc.py models Go's
collector, and learns from here only how much is live. Marking is conservative: any word that looks
like a pointer keeps its object, so frames and objects need no maps of their pointers.
"""

from gmp_tui.kernel.base.go_state import LARGEST_SMALL, LINE_WORDS, PAGE_WORDS
from gmp_tui.kernel.base.state import World
from gmp_tui.kernel.source.blocks import (
    BYTES_SHIFT,
    HAS_POINTERS,
    IN_USE,
    LINK_MASK,
    LINK_SHIFT,
    MARKED,
    block_of,
    block_size,
    free_block,
    link_of,
    page_start,
)
from gmp_tui.model.branch_hints import rarely
from gmp_tui.model.c_structs import prefetch
from gmp_tui.model.codes import GStatus
from gmp_tui.model.go_program import FIRST_ADDRESS

LEAST_ALLOWANCE = 1 << 16  # words between two collections; more for a larger heap
PREFETCHED_WORDS = 48  # of the next object to be scanned: enough for a small stack
NEXT_SEGMENT = 1  # the word of a stack segment that keeps the one after it for reuse
LOCK_ROW_SHIFT = 32  # a LockState is its row, and below that a copy of its state


def reclaim(w: World) -> int:
    """Return the bytes that the live objects would have in real Go."""
    _mark_roots(w)
    heap = w.go.heap
    while heap.grey:
        block = heap.grey
        heap.grey = link_of(w.words[block])
        w.words[block] &= ~(LINK_MASK << LINK_SHIFT)
        for index in range(heap.grey, heap.grey + PREFETCHED_WORDS, LINE_WORDS):
            prefetch(w.words, index)
        _scan(w, block + 1, block + block_size(w, block))
    _free_rows(w)
    return _sweep(w)


def tell_pacer(w: World) -> None:
    """A simulated cycle begins, and will find this much reachable."""
    pacer, heap = w.gc.pacer, w.go.heap
    others = max(pacer.retained - heap.live_bytes, 0)
    heap.live_bytes = max(min(reclaim(w), pacer.heap_live - pacer.records - others), 0)
    pacer.retained = others + heap.live_bytes
    pacer.noscan = min(heap.noscan_bytes, heap.live_bytes)


def _mark(w: World, address: int) -> None:
    block = block_of(w, address)
    if block and not w.words[block] & MARKED:
        w.words[block] |= MARKED
        if w.words[block] & HAS_POINTERS:
            w.words[block] |= w.go.heap.grey << LINK_SHIFT
            w.go.heap.grey = block


def _scan(w: World, first: int, end: int) -> None:
    """What the words point to is asked for first, so that it is all on its way at once."""
    lowest, past = FIRST_ADDRESS + w.go.heap.start, FIRST_ADDRESS + w.words.used
    last = first - 1
    for index in range(first, end):
        word = w.words[index]
        if rarely(lowest <= word) and word < past:
            prefetch(w.words, word - FIRST_ADDRESS - 1)
            last = index
    for index in range(first, last + 1):
        _mark(w, w.words[index])


def _mark_roots(w: World) -> None:
    for index in range(w.go.globals_end):
        _mark(w, w.words[index])
    for row in range(w.gs.used):
        if w.gs[row].status != GStatus.DEAD:
            _mark(w, w.gs[row].local)
    for row in range(w.stacks.used):
        stack = w.stacks[row]
        if stack.segment:
            w.words[stack.segment + NEXT_SEGMENT] = 0
            _mark(w, FIRST_ADDRESS + stack.segment)
            _mark(w, FIRST_ADDRESS + stack.deferred)
            _mark(w, stack.panicking)
    for row in range(w.abandoned.used):
        if w.abandoned[row].p:
            _mark(w, FIRST_ADDRESS + w.abandoned[row].object)


def _is_garbage(w: World, index: int) -> bool:
    block = block_of(w, FIRST_ADDRESS + index)
    return index >= w.go.heap.start and not (block and w.words[block] & MARKED)


def _free_rows(w: World) -> None:
    """Of the channels, timers and locks whose objects are about to go."""
    go = w.go
    for row in range(w.chans.used):
        chan = w.chans[row]
        if _is_garbage(w, chan.object):
            chan.object, chan.head, go.free_chan = 0, go.free_chan, row + 1
    for row in range(w.abandoned.used):
        timer = w.abandoned[row]
        if _is_garbage(w, timer.object):
            timer.object, timer.heap_sibling, go.free_timer = 0, go.free_timer, row
    for row in range(w.locks.used):
        lock = w.locks[row]
        if not lock.object or lock.waiting or lock.pending_readers or lock.writer:
            continue
        if _is_garbage(w, lock.object) or w.words[lock.object] >> LOCK_ROW_SHIFT != row + 1:
            lock.object, lock.label, go.free_lock = 0, go.free_lock, row + 1


def _sweep(w: World) -> int:
    heap = w.go.heap
    for size in range(LARGEST_SMALL + 1):
        heap.free[size] = 0
    live_words = live_bytes = heap.noscan_bytes = 0
    for number in range(w.pages.used):
        page = w.pages[number]
        if page.first != number:  # it goes the way of its large block's first page
            page.size = w.pages[page.first].size
        elif page.size:
            start, size = page_start(w, number), page.size
            end = start + max(PAGE_WORDS - size, 0) + 1
            survivors = 0
            for block in range(start, end, size):
                if w.words[block] & MARKED:
                    survivors += 1
                    live_bytes += w.words[block] >> BYTES_SHIFT
                    if not w.words[block] & HAS_POINTERS:
                        heap.noscan_bytes += w.words[block] >> BYTES_SHIFT
            live_words += survivors * size
            if survivors:
                _sweep_page(w, start, end, size)
            else:
                page.size = 0
        if not page.size:
            page.first = number
    heap.small_cursor = heap.large_cursor = 0
    roots = w.go.globals_end + w.gs.used
    heap.allowance = max(live_words + roots, w.pages.used * PAGE_WORDS // 4, LEAST_ALLOWANCE)
    return live_bytes


def _sweep_page(w: World, start: int, end: int, size: int) -> None:
    for block in range(start, end, size):
        if w.words[block] & MARKED:
            w.words[block] = w.words[block] & ~MARKED | IN_USE
        else:
            free_block(w, block, size)
