#!/usr/bin/env python3
"""pagepack beside PostgreSQL 15's own machine code, in one process, on real pages; then the strategies of 2014."""

import sys
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, print_table

sys.path.append(str(ROOT / "pagepack/harness"))
from recordings import NARROW, PGBENCH  # noqa: E402
from workloads import MODULES, postgres  # noqa: E402

FAST_PATHS = ("portable", "avx2", "avx512")
WARM, COLD = 0, 1

Times = dict[str, list[float]]  # Nanoseconds a page for each contender: warm, and perhaps cold.


@dataclass(frozen=True)
class Case:
    title: str
    arguments: tuple[str | Path, ...]


def measure(server: postgres.Installation, *arguments: str | Path) -> Times:
    environment = {**server.environment(), "LD_PRELOAD": str(MODULES / "libpagepack_bench.so")}
    lines = postgres.run([server.program("postgres"), *arguments], env=environment).splitlines()
    return {name: [float(time) for time in times] for name, *times in map(str.split, lines)}


def real_cases() -> list[Case]:
    pgbench, narrow = PGBENCH.folder(), NARROW.folder()
    cases = [Case("repair, pgbench", ("repair", pgbench / "heap.pages")),
             Case("repair, narrow rows", ("repair", narrow / "heap.pages"))]
    for title, leaves in (("in order", pgbench / "ordered-leaves.pages"),
                          ("shuffled", narrow / "shuffled-leaves.pages")):
        cases += [Case(f"delete {count}, B-tree {title}", ("delete", leaves, str(count)))
                  for count in (1, 2, 3, 10, 100)]
    return cases


def speed_up(times: Times, name: str, cache: int) -> str:
    if name not in times:
        return "not on this CPU"
    ratio = times["postgres"][cache] / times[name][cache]
    return f"{times[name][cache]:.0f} ns, {ratio:.2f}x"


def compare_with_postgres(server: postgres.Installation) -> None:
    results = [(case, measure(server, *case.arguments)) for case in real_cases()]
    for cache, title in ((WARM, "warm: in the second-level cache"), (COLD, "cold: in no cache")):
        rows = [[case.title, f"{times['postgres'][cache]:.0f} ns",
                 *(speed_up(times, name, cache) for name in FAST_PATHS), f"{times['memcpy'][cache]:.0f} ns"]
                for case, times in results]
        print_table(f"pagepack and PostgreSQL 15, {title}", ["Pages", "PostgreSQL", *FAST_PATHS, "8 KB memcpy"], rows)


def compare_strategies(server: postgres.Installation) -> None:
    results = {f"{layout}, {items}": measure(server, "uniform", str(items), layout)
               for layout in ("packed", "in-order", "nearly-in-order", "shuffled") for items in (4, 16, 60, 150, 291)}
    names = [name for name in next(iter(results.values())) if name != "memcpy"]
    rows = []
    for title, times in results.items():
        best = min((name for name in names if name not in ("postgres", *FAST_PATHS)), key=times.__getitem__)
        cells = {name: f"{times[name][WARM]:.0f}" for name in names}
        rows.append([title, *(f"**{cell}**" if name == best else cell for name, cell in cells.items())])
    print_table("Strategies: warm nanoseconds a heap page, the best of 2014 in bold", ["Layout, tuples", *names], rows)


if __name__ == "__main__":
    installation = postgres.find()
    compare_with_postgres(installation)
    compare_strategies(installation)
