"""Bodies whose cost would depend on the state of Python's allocators, collector and specialiser."""

import copy
import json
import os
import random
import re

import pytest

LITTER = int(os.environ.get("LITTER", "0"))
kept = []


def litter():
    """Leaves holes of every size, and garbage."""
    chance = random.Random(LITTER + len(kept))
    made = [(bytes(chance.randrange(3000 if index % 9 == 0 else 500)), [index], {index: 1.5 * index}, str(index))
            for index in range(LITTER)]
    kept.append([part for each in made for part in each if chance.random() < 0.4])
    bytes(LITTER * 1000)


@pytest.fixture(autouse=True)
def leave_litter(request):
    """`document` is hashed by address, so only other tests' litter can be harmless to it."""
    if "document" not in request.fixturenames:
        litter()


class Node:
    def __init__(self, parent):
        self.parent, self.children = parent, []
        if parent:
            parent.children.append(self)


def cycles():
    root = Node(None)
    for _ in range(400):
        Node(root)


def add(a, b):
    return a + b


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def deep(n):
    return n and deep(n - 1)


@pytest.fixture
def document():
    return json.loads(TEXT)


TEXT = json.dumps({f"key{index}": [index, str(index), {"x": index / 3}] for index in range(60)})
BODIES = {
    "nothing": lambda: None,
    "one object": lambda: bytes(300),
    "arithmetic": lambda: sum(n * n for n in range(300)),
    "shared function": lambda: add(1.5, 2.5),
    "recursion": lambda: fib(10),
    "deep": lambda: deep(300),
    "strings": lambda: [str(n) * 3 for n in range(500)],
    "growing list": lambda: list(n for n in range(2000)),
    "dict": lambda: {n: (n, n) for n in range(500)},
    "cycles": cycles,
    "loads": lambda: json.loads(TEXT),
    "regex": lambda: re.findall(r"\d+", TEXT[:600]),
    "large blocks": lambda: [bytes(5000 + n) for n in range(40)],
    "several arenas": lambda: [b"x" * (400 + n % 2) for n in range(5000)],
}


def test_another(benchmark):
    benchmark(add, *(("a" * LITTER, "b") if LITTER else (1, 2)))


@pytest.mark.parametrize("name", BODIES)
def test_body(benchmark, name):
    benchmark(BODIES[name])


@pytest.mark.parametrize("function", [json.dumps, copy.deepcopy])
def test_hashing_addresses(benchmark, document, function):
    benchmark(function, document)


def test_with_set_up(benchmark):
    benchmark.pedantic(sorted, setup=lambda: (([str(n * 7 % 100) for n in range(100)],), {}), rounds=20)
