#!/usr/bin/env python3
"""Crash recovery of a real PostgreSQL 15, stock and with pagepack, by `whittle time`; the data files must be equal."""

import json
import shlex
import sys

from harness import ROOT, WHITTLE, duration, print_table, run

sys.path.append(str(ROOT / "pagepack/harness"))
from recordings import NARROW, PGBENCH, Recording  # noqa: E402
from workloads import Replay, calls_in, postgres  # noqa: E402

SECONDS_FOR_EACH_COMMAND = 30


def compare_data_files(stock: Replay, ours: Replay) -> tuple[int, int]:
    """How many repairs pagepack made, and in how many files its result is the stock server's: all, or this exits."""
    stock.run()
    expected = stock.data_files()
    repairs, _ = calls_in(ours.run())
    if not expected or repairs == 0:
        sys.exit("The recovery left no data files, or repaired no page.")
    if different := sorted({name for name, _ in ours.data_files().items() ^ expected.items()}):
        sys.exit(f"After recovery with pagepack these files differ: {', '.join(different)}")
    return repairs, len(expected)


def measure(recording: Recording) -> list[str]:
    with postgres.Cluster(postgres.find()) as cluster:
        recording.restore(cluster)
        stock, ours = Replay(cluster), Replay(cluster, {})
        repairs, files = compare_data_files(stock, ours)
        report = json.loads(run([WHITTLE, "time", "--json", "--max-time", str(SECONDS_FOR_EACH_COMMAND),
                                 "--command-name", "stock", "--command-name", "pagepack",
                                 "--prepare", shlex.join(stock.preparation), shlex.join(stock.command),
                                 shlex.join(ours.command)], cwd=cluster.folder, env=cluster.environment()))
    for warning in report["warnings"]:
        print(f"{recording.name}: warning: {warning}", file=sys.stderr)
    speed_up, high, low = (1 / report["comparisons"][0][key] for key in ("ratio", "low", "high"))
    return [f"{recording.name}: {recording.description}", f"{repairs:,}", f"all {files}",
            *(duration(result["median"]) for result in report["results"]), str(len(report["results"][0]["times"])),
            f"{speed_up:.2f}x ({low:.2f} to {high:.2f})"]


if __name__ == "__main__":
    print_table("Crash recovery of PostgreSQL 15, from the server's start to its exit, in wall time",
                ["Load", "Repairs", "Files identical", "Stock", "pagepack", "Rounds", "Speed-up (95% interval)"],
                [measure(recording) for recording in (PGBENCH, NARROW)])
