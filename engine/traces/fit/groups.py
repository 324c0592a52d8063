"""Sorts goroutines into groups that become functions, and finds how they wait for each other."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import accumulate

from gmp_tui.model.settings import US
from gmp_tui.traces.fit.lives import Life, Step, Stop, Story

MAX_GROUPS = 120
_MAX_DEPTH = 32
_EXIT_TIME = 100 * US  # a child may still be running this long after it has woken its parent
_MANY_WAITS = 20


@dataclass(eq=False)
class Group:
    """Goroutines with one start function, at one depth in the tree of `go` statements."""

    func: str
    depth: int
    members: list[Life] = field(default_factory=list)
    name: str = ""
    limit: int = 0  # how many may be at work at once; 0 for any number
    lock: str = ""
    locked_share: float = 0.0  # of their work

    @property
    def steps(self) -> list[Step]:
        return [step for life in self.members for step in life.steps]

    @property
    def span(self) -> int:
        return max(life.finish for life in self.members) - self.members[0].born

    @property
    def is_pool(self) -> bool:
        """Those who work side by side and finish together are taken to share a queue."""
        start, span = self.members[0].born, self.span
        return all(
            life.born - start < span / 2 and life.finish - start > 0.85 * span
            for life in self.members
        )


def weight(life: Life) -> int:
    outside = (Stop.SYSCALL, Stop.NET, Stop.SLEEP)
    return sum(step.cpu + step.sure_ns * (step.stop in outside) for step in life.steps)


def find_joins(life: Life) -> None:
    """A wait after which the children are done is a join. Any that work on become roots."""
    children: list[Life] = []
    latest: dict[str, int] = {}  # by function
    for step in life.steps:
        other = step.other
        if step.stop is Stop.SPAWN and other:
            children.append(other)
            latest[other.func] = max(latest.get(other.func, 0), other.finish)
        elif step.stop is Stop.PEER and other and children and step.reason != "chan send":
            own = other.parent is life and other.func in latest
            deadline = step.resumed + _EXIT_TIME
            if (latest[other.func] if own else max(latest.values())) <= deadline:
                step.stop = Stop.JOIN
                for child in children:
                    if child.finish > deadline:
                        child.parent = None
                children, latest = [], {}


def grouped(lives: list[Life], story: Story) -> list[Group]:
    """The MAX_GROUPS that matter most, parents first."""
    groups: dict[tuple[str, int], Group] = {}
    depths: dict[Life | None, int] = {}
    for life in lives:
        depth = depths.get(life.parent, -1) + 1
        if depth in (0, _MAX_DEPTH):
            life.parent, depth = None, 0
        depths[life] = depth
        groups.setdefault((life.func, depth), Group(life.func, depth)).members.append(life)

    # A group's worth includes its descendants', so no parent is dropped before its child.
    worth: Counter[Life | None] = Counter()
    for life in reversed(lives):
        worth[life] += weight(life)
        worth[life.parent] += worth[life]
    worths = {group: sum(worth[life] for life in group.members) for group in groups.values()}
    ranked = sorted(worths, key=lambda group: (-worths[group], group.depth))[:MAX_GROUPS]
    least = sum(life.cpu for life in lives) / 2000
    kept = sorted((group for group in ranked if worths[group] >= least), key=lambda g: g.depth)
    _name(kept)
    for group in kept:
        group.limit = _limit(group)
        _find_lock(group, story)
    return kept


def _name(groups: list[Group]) -> None:
    taken = {"main"}
    for group in groups:
        words = re.findall(r"[A-Za-z0-9]+", group.func.rpartition("/")[2])
        base = "_".join(words[1:] if words[:1] == ["main"] else words)[:60]
        if base == "main" or not base[:1].isalpha():
            base = f"main_{base}"
        names = (base if number == 1 else f"{base}_{number}" for number in range(1, MAX_GROUPS + 2))
        group.name = next(name for name in names if name not in taken)
        taken.add(group.name)


def _limit(group: Group) -> int:
    """The size of a semaphore, if their parent or they themselves waited to send on one."""
    members = set(group.members)

    def waits_for_slot(step: Step) -> bool:
        return step.stop is Stop.PEER and step.reason == "chan send" and step.other in members

    parents = {life.parent for life in members if life.parent}
    if sum(waits_for_slot(step) for parent in parents for step in parent.steps) > 1:
        starts = [life.born for life in group.members]
    elif parents and sum(waits_for_slot(life.steps[0]) for life in members) > len(members) / 4:
        starts = [
            life.steps[0].resumed if waits_for_slot(life.steps[0]) else life.first_run
            for life in group.members
        ]
    else:
        return 0
    edges = [(time, 1) for time in starts] + [(life.finish, -1) for life in group.members]
    peak = max(accumulate(change for _, change in sorted(edges)))
    return peak if 0 < peak < len(members) else 0


def _find_lock(group: Group, story: Story) -> None:
    time: dict[Stop, int] = defaultdict(int)
    steps = group.steps
    for step in steps:
        time[step.stop] += step.ns if step.stop is not Stop.LOCK else step.sure_ns
    work = sum(map(weight, group.members))
    waits = sum(step.stop in (Stop.PEER, Stop.NET) for step in steps)
    if time[Stop.LOCK] > work / 3 and len(group.members) > 1:
        # A mutex with such a queue is nearly always held, while any of them is alive.
        group.lock = f"{group.name}_mutex"
        group.locked_share = min(1.0, _alive_ns(group) / max(work, 1))
    elif (
        story.gomaxprocs == 1
        and story.lonely_share > 0.6
        and story.busy_ns > 0.75 * story.elapsed_ns
    ):
        if waits >= _MANY_WAITS and time[Stop.PEER] + time[Stop.NET] > work / 10:
            # Busy, yet hardly ever with two goroutines ready: they hand one job back and forth.
            group.lock, group.locked_share = "turn", 1.0


def _alive_ns(group: Group) -> int:
    total = reached = 0
    for life in group.members:
        total += max(0, life.finish - max(life.born, reached))
        reached = max(reached, life.finish)
    return total
