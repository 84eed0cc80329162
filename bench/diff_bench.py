#!/usr/bin/env python3
"""whittle diff beside cg_annotate, and reading a large Callgrind file beside callgrind_annotate. About two minutes."""

import re
import sys
import tempfile
from pathlib import Path

from harness import ROOT, WHITTLE, Timing, Words, duration, print_table, run, target, time_command, time_in_turns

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
    (peer, theirs), *ours = time_in_turns(commands, rounds=7, cwd=scratch).items()
    rows = [[peer, duration(theirs.seconds), "", ""]]
    for name, timing in ours:
        ratio = timing.seconds / theirs.seconds
        rows.append([name, duration(timing.seconds), f"{ratio:.2f}", target("at most 1", ratio <= 1)])
    lines = (builds.original / "sqlite3.c").read_bytes().count(b"\n")
    print_table(f"One store added to sqlite3.c, {lines:,} lines (medians of 7 turns)",
                ["Command", "Time", "Over cg_annotate", "Target"], rows)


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
    ours = time_in_turns({path.stem: [WHITTLE, "report", path] for path in (small, large)})
    theirs = time_command(["callgrind_annotate", "--auto=no", large])
    with_lines = time_command([WHITTLE, "annotate", large])
    size, small_size = large.stat().st_size, small.stat().st_size

    def row(name: str, timing: Timing, file_size: int) -> list[str]:
        # The small file takes less memory than this script, whose own a child starts with.
        memory = f"{timing.peak_bytes / MEGABYTE:.0f} MB" if file_size == size else ""
        return [name, f"{file_size / MEGABYTE:.0f} MB", duration(timing.seconds), memory]

    print_table(f"Reading a Callgrind file of SQLite, enlarged: {title}", ["Command", "File", "Time", "Peak memory"],
                [row("`callgrind_annotate --auto=no`", theirs, size), row("`whittle report`", ours["large"], size),
                 row("`whittle report`", ours["small"], small_size),
                 row("`whittle annotate`, which keeps every line", with_lines, size)])
    speed_up = theirs.seconds / ours["large"].seconds
    memory = ours["large"].peak_bytes / size
    growth = 10 * (ours["large"].seconds / size) / (ours["small"].seconds / small_size)
    print(f"- `whittle report` is {speed_up:.0f}x faster; {target('at least 20x', speed_up >= 20)}")
    print(f"- {memory:.1f}x the file's size in memory; {target('under 3x', memory < 3)}")
    print(f"- ten times the input takes {growth:.1f} times as long; {target('about 10, at most 13', growth <= 13)}\n")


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
