#!/usr/bin/env python3
"""whittle diff beside cg_annotate, and reading a large Callgrind file beside callgrind_annotate."""

import re
import sys
import tempfile
from pathlib import Path

from harness import ROOT, WHITTLE, Command, Words, print_table, run
from shared_core import Cost, share_core

sys.path.append(str(ROOT / "tests/cli"))
import sqlite_edits  # noqa: E402

WORKLOAD = sqlite_edits.WORKLOAD
MEGABYTE = 1_000_000
# A line that defines or uses a file's or a function's alias, as `cfn=(12) parse` and `fl=(3)` do.
ALIAS = re.compile(r"^((?:c?fn|c?f[ile]|jf[in])=)\((\d+)\)( .*)?$", re.MULTILINE)


def compare_diff(builds: sqlite_edits.Builds, scratch: Path) -> None:
    for name, folder in {"old": builds.original, "new": builds.with_store}.items():
        run([WHITTLE, "run", "--hermetic", "-o", scratch / f"{name}.whittle", "--", *WORKLOAD], cwd=folder)
        run(["valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={scratch / name}.out",
             *WORKLOAD], cwd=folder)
    commands: dict[str, Words] = {
        "`cg_annotate`, one Cachegrind file": ["cg_annotate", "old.out"],
        "`whittle diff`, two profiles": [WHITTLE, "diff", "old.whittle", "new.whittle"],
        "`whittle diff`, two Cachegrind files": [WHITTLE, "diff", "old.out", "new.out"],
    }
    for command in list(commands.values())[1:]:
        if sqlite_edits.EXTRA_STORE not in run(command, cwd=scratch):
            sys.exit("whittle diff did not name the added store")
    costs = share_core(*(Command(words, scratch) for words in commands.values()), trials=5)
    rows = [[name, str(cost), "" if cost is costs[0] else f"{cost / costs[0]:.2f}"]
            for name, cost in zip(commands, costs)]
    lines = (builds.original / "sqlite3.c").read_bytes().count(b"\n")
    print_table(f"One store added to sqlite3.c, {lines:,} lines", ["Command", "Time", "Over cg_annotate"], rows)


def write_enlarged(real: str, path: Path, size: int) -> None:
    """The records of a real file again and again, under new names, as from a program that many times as large."""
    start, end = real.index("\nob="), real.rindex("\ntotals:")
    total = int(real[end:].split()[1])
    copies = -(-size // (end - start))
    aliases = max(int(line[2]) for line in ALIAS.finditer(real))
    with open(path, "w") as out:
        out.write(re.sub(r"(?m)^summary: .*", f"summary: {copies * total}", real[:start]))
        for copy in range(copies):
            def renamed(line: re.Match[str], copy: int = copy) -> str:
                return f"{line[1]}({int(line[2]) + copy * aliases}){f' part{copy}_{line[3][1:]}' if line[3] else ''}"

            out.write(ALIAS.sub(renamed, real[start:end]))
        out.write(f"\ntotals: {copies * total}\n")


def compare_reading(folder: Path, scratch: Path, title: str, *options: str) -> None:
    real, small, large = scratch / "real.out", scratch / "small.out", scratch / "large.out"
    run(["valgrind", "--tool=callgrind", f"--callgrind-out-file={real}", *options, *WORKLOAD], cwd=folder)
    write_enlarged(real.read_text(), small, 10 * MEGABYTE)
    write_enlarged(real.read_text(), large, 100 * MEGABYTE)
    report = Command([WHITTLE, "report", large])
    theirs, beside_theirs = share_core(Command(["callgrind_annotate", "--auto=no", large]), report, trials=1)
    ours, on_small, with_lines = share_core(report, Command([WHITTLE, "report", small]),
                                            Command([WHITTLE, "annotate", large]), trials=3)
    size = large.stat().st_size

    def row(name: str, cost: Cost, over_report: str) -> list[str]:
        return [name, str(cost), over_report, f"{cost.peak_bytes / MEGABYTE:.0f} MB", f"{cost.peak_bytes / size:.1f}x"]

    print_table(f"Reading a Callgrind file of SQLite, enlarged to {size / MEGABYTE:.0f} MB: {title}",
                ["Command", "Time", "Over `whittle report`", "Peak memory", "Over the file's size"],
                [row("`whittle report`", ours, ""),
                 row("`whittle annotate`, which keeps every line", with_lines, f"{with_lines / ours:.1f}"),
                 row("`callgrind_annotate --auto=no`", theirs, f"{theirs / beside_theirs:.1f}")])
    print(f"On {size / small.stat().st_size:.1f}x the input, `whittle report` takes {ours / on_small:.1f} as long.\n")


def main() -> None:
    builds = sqlite_edits.build()
    if builds is None:
        sys.exit("SQLite's source cannot be had; set SQLITE_SOURCE to a folder with sqlite3.c and sqlite3.h")
    with tempfile.TemporaryDirectory() as folder:
        compare_diff(builds, Path(folder))
        compare_reading(builds.original, Path(folder), "by line, as by default")
        compare_reading(builds.original, Path(folder), "by instruction", "--dump-instr=yes")


if __name__ == "__main__":
    main()
