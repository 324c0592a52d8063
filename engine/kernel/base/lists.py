"""Linked lists of Gs and of numbers."""

from gmp_tui.kernel.base.entities import G, GQueue
from gmp_tui.kernel.base.state import World, extend


def push_back(w: World, queue: GQueue, gp: G) -> None:
    gp.schedlink = 0
    if queue.size:
        w.gs[queue.tail].schedlink = gp.id
    else:
        queue.head = gp.id
    queue.tail = gp.id
    queue.size += 1


def push_front(queue: GQueue, gp: G) -> None:
    gp.schedlink = queue.head if queue.size else 0
    if not queue.size:
        queue.tail = gp.id
    queue.head = gp.id
    queue.size += 1


def pop(w: World, queue: GQueue) -> G:
    if not queue.size:
        raise AssertionError("pop from an empty queue")
    gp = w.gs[queue.head]
    queue.head = gp.schedlink
    queue.size -= 1
    return gp


def new_cell(w: World, value: int, following: int) -> int:
    cell_id = w.free_cell
    if cell_id:
        w.free_cell = w.cells[cell_id].next
    else:
        cell_id = extend(w, w.cells)
    cell = w.cells[cell_id]
    cell.value = value
    cell.next = following
    return cell_id


def free_cell(w: World, cell_id: int) -> int:
    """Return the cell that followed it."""
    cell = w.cells[cell_id]
    following = cell.next
    cell.next = w.free_cell
    w.free_cell = cell_id
    return following


def push_local(w: World, gp: G, value: int) -> None:
    gp.outer_locals = new_cell(w, gp.local, gp.outer_locals)
    gp.local = value


def pop_local(w: World, gp: G) -> None:
    gp.local = w.cells[gp.outer_locals].value
    gp.outer_locals = free_cell(w, gp.outer_locals)
