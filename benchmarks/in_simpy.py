"""The programs of speed.py in SimPy, with no model of a scheduler: only the same hand-overs."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from simpy import Environment, Store

N = 1_000_000

Process = Iterator[Any]


def relay(source: Store, target: Store) -> Process:
    while True:
        yield source.get()
        yield target.put(None)


def ring(env: Environment, size: int) -> Process:
    links = [Store(env, 1) for _ in range(size)]
    for number in range(size - 1):
        env.process(relay(links[number], links[number + 1]))
    for _ in range(2 * N // size):
        yield links[0].put(None)
        yield links[-1].get()


def waiter(event: Any) -> Process:
    yield event


def waves(env: Environment, size: int) -> Process:
    for _ in range(N // size):
        yield env.all_of([env.process(waiter(env.timeout(1))) for _ in range(size)])


def park(env: Environment) -> Process:
    gate = env.timeout(1)
    yield env.all_of([env.process(waiter(gate)) for _ in range(N)])


def yielders(env: Environment, count: int) -> Process:
    def yielder() -> Process:
        for _ in range(2 * N // count):
            yield env.timeout(1)

    yield env.all_of([env.process(yielder()) for _ in range(count)])


def select(env: Environment) -> Process:
    ping, pong, never = (Store(env, 1) for _ in range(3))

    def receive(channel: Store) -> Process:
        with never.get() as other:
            yield channel.get() | other

    def echo() -> Process:
        while True:
            yield from receive(ping)
            yield pong.put(None)

    env.process(echo())
    for _ in range(N):
        yield ping.put(None)
        yield from receive(pong)


PROGRAMS: dict[str, Callable[[Environment], Process]] = {
    "pingpong": lambda env: ring(env, 2),
    "ring": lambda env: ring(env, 10),
    "spawn": lambda env: waves(env, N),
    "waves": lambda env: waves(env, 100),
    "park": park,
    "yield": lambda env: yielders(env, 100),
    "select": select,
}


def nanoseconds(name: str) -> int:
    env = Environment()
    began = time.perf_counter_ns()
    env.run(env.process(PROGRAMS[name](env)))
    return time.perf_counter_ns() - began
