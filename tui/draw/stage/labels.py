"""The words of the stage: what each P is doing, what each row holds, and what is wrong."""

from collections.abc import Sequence

from gmp_tui.model.details import Kind, Subject
from gmp_tui.model.frame import Activity, CoreView, Frame, MView, PView
from gmp_tui.model.scene import Awaited, Scene, WaitPoint
from gmp_tui.model.timeline import LaneState, core_mark
from gmp_tui.support.phrasing import count
from gmp_tui.support.units import format_duration, format_size
from gmp_tui.tui.draw.stage import places
from gmp_tui.tui.draw.stage.chips import Chips, token
from gmp_tui.tui.draw.stage.places import Place
from gmp_tui.tui.draw.text import (
    Line,
    Role,
    Span,
    dim,
    first_that_fits,
    fit,
    joined,
    line,
    listing,
    width_of,
)
from gmp_tui.tui.draw.words import MARKS, RUNS, glyph

_MOST_SLOTS = 8  # of a channel's buffer that are drawn
_BESIDE_VALUES = 21  # cells, for a channel's name, its fullness and who waits
_HUNG_NS = 100_000_000  # ten time slices
_MOST_CORES = 16  # that get a glyph each
_LINKED = {Awaited.CHANNEL: Kind.CHANNEL, Awaited.LOCK: Kind.LOCK}
_STUCK = Span("!", Role.ALARM)
_WITHOUT_A_G = {
    Activity.IDLE: "idle",
    Activity.WAKING: "waking up",
    Activity.SPINNING: "seeks work",
    Activity.SCHEDULING: "picks a G",
}


def _is_holding_out(frame: Frame, p: PView) -> bool:
    return frame.world == "stopping" and bool(p.running) and p.activity is not Activity.STOPPED


def glyphs(frame: Frame) -> dict[int, Span]:
    """By goid, for those on a P. One that counts as running may be frozen, stopped or marking."""
    holders = {m.p: m for m in frame.threads.holders}
    return {p.running.goid: doing(frame, p, holders.get(p.id))[0] for p in frame.ps if p.running}


def doing(frame: Frame, p: PView, m: MView | None) -> tuple[Span, Span]:
    """A glyph, and the words that follow the running goroutine's chip."""
    if m and m.os_state == "throttled":
        return _STUCK, Span("frozen", Role.WARNING)
    if p.activity is Activity.STOPPED:
        return MARKS[LaneState.STOPPED], Span("stopped", Role.WARNING)
    if m and m.os_state == "queued":
        return MARKS[LaneState.QUEUED], Span("no core", Role.WARNING)
    if p.running and _is_holding_out(frame, p):
        return _STUCK, Span(p.running.func, Role.WARNING)
    if p.activity is Activity.SYSCALL or (m and m.call):
        return MARKS[LaneState.SYSCALL], Span(m.call if m and m.call else "syscall", Role.SYSCALL)
    if p.activity is Activity.GC:
        return MARKS[LaneState.GC], Span("marks", Role.GC)
    if p.running and p.activity is not Activity.RUNNING and frame.cores is None:
        return MARKS[LaneState.SCHEDULING], Span(p.running.func)  # picked, and not yet begun
    if p.running:
        return RUNS, Span(p.running.func)
    mark = LaneState.IDLE if p.activity is Activity.IDLE else LaneState.SCHEDULING
    return MARKS[mark], dim(_WITHOUT_A_G.get(p.activity, p.activity.value))


def trouble(scene: Scene) -> str:
    """What keeps the whole program, or a ring of its goroutines, from going on."""
    frame = scene.frame
    late = ", ".join(f"P{p.id}" for p in frame.ps if _is_holding_out(frame, p))
    if frame.outcome == "deadlock":
        return "DEADLOCK: every goroutine waits"
    if frame.outcome == "hang":
        return f"HANG: {late} never stops" if late else "HANG"
    if frame.outcome == "panic":
        return "CRASHED"
    if frame.quota and frame.quota.throttled:
        return f"FROZEN by Linux: {count(frame.quota.throttled_threads, 'thread')} out of quota"
    if late and scene.stopping_ns >= _HUNG_NS:
        return f"HANG: {late} has not stopped in {format_duration(scene.stopping_ns)}"
    if frame.world == "stopping":
        return f"STOPPING THE WORLD{late and f': waits for {late}'}"
    if frame.world == "stopped":
        return "THE WORLD IS STOPPED"
    return "DEADLOCK of some goroutines" if scene.cycle else ""


def _channel(point: WaitPoint, room: int) -> Line:
    buffered = point.count or 0
    slots = min(point.capacity, _MOST_SLOTS)
    full = slots * buffered // point.capacity if buffered else 0
    full = max(full, bool(buffered))
    role = Role.WARNING if buffered == point.capacity else Role.RUNNING
    buffer = [Span("■" * full, role), dim("□" * (slots - full))]
    if point.values and width_of(values := [Span(f"[{' '.join(point.values)}]", role)]) <= room:
        buffer = values
    state = [*buffer, Span(f" {buffered:,}/{point.capacity:,}")] if slots else []
    if point.closed:
        return [*state, Span(" closed" if state else "closed", Role.WARNING)]
    return state or ([] if point.waiters.length else [dim("unbuffered")])


def _lock(point: WaitPoint, chips: Chips) -> Line:
    starving = [Span(", starving", Role.WARNING)] * point.starving
    if point.holder:
        return [dim("held by "), chips.of(Subject(Kind.G, point.holder)), *starving]
    if starving:
        return [dim("handed on"), *starving]
    return [Span(f"{point.count:,} reading")] if point.count else [dim("free")]


def _netpoller(frame: Frame) -> Line:
    net = frame.net
    if net.ready and net.ready.length:
        return [Span(f"{net.ready.length:,} ready, not polled", Role.CHANGED)]
    return [] if net.poller is None else line(f"M{net.poller}", dim(" waits in it"))


def _timers(frame: Frame) -> Line:
    due = [p.next_timer_ns for p in frame.ps if p.next_timer_ns is not None]
    if not due:
        return []
    if (wait_ns := min(due) - frame.time_ns) < 0:
        return [Span(f"{format_duration(-wait_ns)} overdue", Role.WARNING)]
    return [dim(f"next in {format_duration(wait_ns)}")]


def _state(place: Place, point: WaitPoint | None, scene: Scene, chips: Chips, width: int) -> Line:
    frame = scene.frame
    if place == places.LOCKED:
        pairs = (f"M{m.id} to G{m.locked_g.goid}" for m in scene.locked if m.locked_g)
        return listing([line(pair) for pair in pairs], len(scene.locked), width - 15, ", ")
    if place == places.NETPOLLER:
        return _netpoller(frame)
    if place == places.TIMERS:
        return _timers(frame)
    if place == places.UNPLACED:
        return [dim("queue unknown")]
    if place == places.SYSCALLS and frame.threads.in_syscall:
        without = frame.threads.in_syscall - sum(bool(m.call) for m in frame.threads.holders)
        return [dim(f"{count(without, 'M')} with no P")] if without > 0 else []
    if point and point.kind is Awaited.CHANNEL:
        return _channel(point, width - _BESIDE_VALUES)
    if point and point.kind is Awaited.LOCK:
        return _lock(point, chips)
    return [Span(f"{point.count:,} to go")] if point and point.count is not None else []


def _ordinal(point: WaitPoint | None, scene: Scene) -> str:
    """Such as " #2", where Go source has several channels or locks of one name."""
    if not point:
        return ""
    namesakes = [each for each in scene.waits if (each.kind, each.name) == (point.kind, point.name)]
    return f" #{namesakes.index(point) + 1}" if point in namesakes and namesakes[1:] else ""


def row(place: Place, point: WaitPoint | None, scene: Scene, chips: Chips, width: int) -> Line:
    """The name and the state of a row, in `width` cells or fewer. The name gives way."""
    kind = _LINKED.get(point.kind) if point else None
    link = Subject(kind, name=place.name) if kind and place.name else None
    if place.kind == Awaited.OTHER:
        title = [Span(place.name, link=Subject(Kind.STATE, name=place.name))]
    elif place.name:
        title = [
            dim(f"{place.kind} "),
            Span(place.name + _ordinal(point, scene), Role.STRONG, link),
        ]
    else:
        title = [Span(str(place.kind))]
    state = _state(place, point, scene, chips, width)
    if point and point.kind is Awaited.CHANNEL and point.waiters.length:
        state = joined(" ", filter(None, [state, [dim("send:" if point.has_senders else "recv:")]]))
    room = max(8, min(max(width_of(title), 12), width - width_of(state) - 1))
    spans = [*fit(title, room), Span(" "), *state] if state else title
    return fit(spans, min(width, width_of(spans)))


def cycle(scene: Scene, chips: Chips) -> list[Line]:
    """A ring: each line ends with the goroutine that begins the next."""
    ring, lines = scene.cycle, []
    for number, (g, lock) in enumerate(ring):
        is_last = number == len(ring) - 1
        joint = "╭▶ " if number == 0 else "├▶ "
        holder = chips.of(token(ring[(number + 1) % len(ring)].g))
        wanted = next((point for point in scene.waits if g in point.waiters.head), None)
        lines.append(
            [
                Span("╰▶ " if is_last and number else joint, Role.WARNING),
                chips.of(token(g)),
                Span(f" {g.func}"),
                Span(" ─wants─▶ ", Role.WARNING),
                Span(lock + _ordinal(wanted, scene), Role.STRONG, Subject(Kind.LOCK, name=lock)),
                Span(" ─held by─▶ ", Role.WARNING),
                holder,
            ]
        )
    return lines


def _cores(cores: Sequence[CoreView]) -> Line:
    if len(cores) > _MOST_CORES:
        return [dim(f"on {sum(bool(core.m) for core in cores)} of {len(cores)} cores")]
    marks = (glyph(core_mark(core))._replace(link=Subject(Kind.CORE, core.id)) for core in cores)
    return [Span("cores "), *marks]


def services(frame: Frame, deeds: set[str], width: int) -> Line:
    """sysmon, the collector once it has had work, and the cores if they fit.

    `deeds` are the step's Go functions.
    """
    parts: list[Line] = []
    if sysmon := frame.sysmon:
        if sysmon.m is None:
            parts.append([Span("sysmon is off", Role.WARNING)])
        elif deeds & {"retake", "sysmon"}:
            parts.append([Span(" sysmon acts ", Role.MOVED, Subject(Kind.M, sysmon.m))])
        else:
            pace = f"every {format_duration(sysmon.period_ns)}" if sysmon.period_ns else "watches"
            name = Span("sysmon ", link=Subject(Kind.M, sysmon.m))
            parts.append([name, dim("sleeps" if sysmon.deep_sleep else pace)])
    gc = frame.gc
    if gc.phase != "off" or gc.cycles:
        share = f" {gc.marked_share:.0%}" if gc.phase == "marking" and gc.marked_share else ""
        phase = dim("GC idle") if gc.phase == "off" else Span(f"GC {gc.phase}{share}", Role.GC)
        sizes = "/".join(format_size(size) for size in (gc.heap_bytes, gc.goal_bytes) if size)
        parts.append([phase, dim(sizes and f", heap {sizes}")])
    cores = [_cores(frame.cores)] if frame.cores else []
    return first_that_fits(width, joined("  ", parts + cores), joined("  ", parts))
