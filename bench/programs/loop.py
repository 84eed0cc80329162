"""Arithmetic, calls, strings and a dictionary."""


def step(value: int) -> int:
    return (value * 31 + 7) % 1_000_003


counts: dict[str, int] = {}
state = 1
for _ in range(6_000_000):
    state = step(state)
    key = str(state & 1023)
    counts[key] = counts.get(key, 0) + 1
print(len(counts))
