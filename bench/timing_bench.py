#!/usr/bin/env python3
"""whittle clock beside pg_test_timing and EXPLAIN ANALYZE; whittle time beside hyperfine, and its two methods."""

import json
import math
import re
import shlex
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, median, variance
from typing import Any

from harness import ROOT, WHITTLE, Command, Words, print_table, run
from shared_core import share_core

sys.path.append(str(ROOT / "scripts"))
import postgres  # noqa: E402

TIMERS: dict[str, list[str | Path]] = {"whittle": [WHITTLE, "time"], "hyperfine": ["hyperfine"]}


def check_clock(seconds: float) -> Any:
    return json.loads(run([WHITTLE, "clock", "--json", "--duration", str(seconds)]))


def loop_time_ns(command: Words, installation: postgres.Installation) -> float:
    output = run(command, env=installation.environment())
    return float(re.findall(r"overhead: ([\d.]+) ns", output)[0])


def read_cost(installation: postgres.Installation) -> None:
    theirs: list[float] = []
    ours: dict[str, list[float]] = {"whittle clock": [], "whittle clock --format pg15": []}
    for _ in range(7):
        ours["whittle clock"].append(check_clock(1)["clocks"][0]["ns_per_read"])
        theirs.append(loop_time_ns([installation.program("pg_test_timing"), "-d", "1"], installation))
        ours["whittle clock --format pg15"].append(
            loop_time_ns([WHITTLE, "clock", "--format", "pg15", "-d", "1"], installation))
    rows = []
    for name, costs in ours.items():
        ratio = median(our / their for our, their in zip(costs, theirs))
        rows.append([f"`{name}`", f"{median(costs):.1f} ns", f"{median(theirs):.1f} ns", f"{ratio:.2f}x"])
    print_table("The cost of reading CLOCK_MONOTONIC, in wall time (medians of 7 turns)",
                ["Command", "whittle", "pg_test_timing 15", "Ratio"], rows)


def time_commands(tool: str, scratch: Path, runs: int, *commands: str) -> Any:
    export = scratch / "times.json"
    run([*TIMERS[tool], "-N", "--style", "none", "--warmup", "3", "--runs", str(runs), "--export-json", export,
         *commands])
    return json.loads(export.read_text())


def overhead_per_run(scratch: Path) -> None:
    runs = 1000
    reported: dict[str, list[float]] = {tool: [] for tool in TIMERS}
    for turn in range(15):
        for tool in sorted(TIMERS, reverse=turn % 2 == 1):
            reported[tool].append(time_commands(tool, scratch, runs, "/bin/true")["results"][0]["median"])
    ratio = median(our / their for our, their in zip(reported["whittle"], reported["hyperfine"]))
    ours, theirs = share_core(*(Command([*timer, "-N", "--style", "none", "--runs", str(runs), "/bin/true"])
                                for timer in TIMERS.values()), trials=5)
    print_table(f"Overhead: {runs:,} runs of `/bin/true`", ["Measure", "whittle time", "hyperfine -N", "Ratio"],
                [["Wall time reported for a run (medians of 15 turns)",
                  *(f"{median(times) * 1e6:.0f} µs" for times in reported.values()), f"{ratio:.2f}x"],
                 ["CPU time spent on all the runs", str(ours), str(theirs), f"{ours / theirs:.2f}"]])


def outside_hyperfines_error(first: Any, second: Any) -> bool:
    """Whether its summary, "ran X ± Y times faster", has X - Y above 1."""
    ratio: float = max(first["mean"], second["mean"]) / min(first["mean"], second["mean"])
    return ratio - ratio * math.hypot(first["stddev"] / first["mean"], second["stddev"] / second["mean"]) > 1


def passes_t_test(first: Sequence[float], second: Sequence[float]) -> bool:
    """Welch's test at 95%, for 20 runs each. The critical value is the strictest that this size can have."""
    standard_error = math.sqrt(variance(first) / len(first) + variance(second) / len(second))
    return abs(mean(first) - mean(second)) > 2.093 * standard_error


def false_wins(scratch: Path) -> None:
    trials, runs = 100, 20
    numbers = scratch / "numbers"
    numbers.write_text("".join(f"{number * 7919 % 10007}\n" for number in range(5000)))
    rows = []
    for program in ("gzip -c", "sort -n", "sha256sum"):
        command = f"{program} {shlex.quote(str(numbers))}"
        wins = [0, 0, 0]
        for _ in range(trials):
            comparison, = time_commands("whittle", scratch, runs, command, command)["comparisons"]
            first, second = time_commands("hyperfine", scratch, runs, command, command)["results"]
            wins[0] += comparison["verdict"] != "no-difference"
            wins[1] += passes_t_test(first["times"], second["times"])
            wins[2] += outside_hyperfines_error(first, second)
        rows.append([f"`{program}`", *(f"{count} of {trials}" for count in wins)])
    print_table(f"False wins of a command against itself ({runs} runs each; a 95% test should give about 5 in 100)",
                ["Command", "whittle's verdict", "t-test on hyperfine's times", "outside hyperfine's ±"], rows)


def small_difference(scratch: Path, sessions: int = 20) -> None:
    """Both methods in turn, on a pair that differs by 2% of its input and on an identical pair."""
    commands = {}
    for blocks in (100, 102):
        # A block is longer than gzip's window, so every copy of it costs the same.
        numbers = scratch / f"numbers-{blocks}"
        numbers.write_text("".join(f"{number * 7919 % 10007}\n" for number in range(8000)) * blocks)
        commands[blocks] = f"gzip -1 -c {shlex.quote(str(numbers))}"
    methods: dict[str, list[str]] = {"wall time": [], "`--shared-core`": ["--shared-core"]}
    rows = []
    for pair, second in {"2% more input": commands[102], "identical": commands[100]}.items():
        comparisons: dict[str, list[Any]] = {method: [] for method in methods}
        seconds = dict.fromkeys(methods, 0.0)
        for _ in range(sessions):
            for method, flags in methods.items():
                start = time.perf_counter()
                comparisons[method] += json.loads(run([*TIMERS["whittle"], "--json", *flags, "--max-time", "1.5",
                                                       commands[100], second]))["comparisons"]
                seconds[method] += time.perf_counter() - start
        for method, results in comparisons.items():
            verdicts = [result["verdict"] for result in results]
            ratios = [result["ratio"] for result in results]
            rows.append([pair, method, str(verdicts.count("slower")), str(verdicts.count("faster")),
                         f"{median(ratios):.3f} ({min(ratios):.3f} to {max(ratios):.3f})",
                         f"±{median((result['high'] - result['low']) / 2 for result in results):.2%}",
                         f"{seconds[method] / sessions:.1f} s"])
    print_table(f"Telling 2% apart: `gzip -1`, {sessions} sessions each with `--max-time 1.5`",
                ["Pair", "Method", "Slower", "Faster", "Median ratio (range)", "Median interval", "A session"], rows)


def explain_analyze(installation: postgres.Installation) -> None:
    rows = 100_000
    query = "select count(*) from t"
    statements = [query, f"explain (analyze, timing off) {query}", f"explain analyze {query}"]
    predicted, measured = [], []
    milliseconds: list[float] = []
    with postgres.Cluster(installation) as cluster, cluster.running({"max_parallel_workers_per_gather": "0"}):
        cluster.sql(f"create table t as select * from generate_series(1, {rows})", "vacuum analyze t")
        for _ in range(5):
            predicted.append(check_clock(1)["ns_per_timed_row"])
            output = cluster.sql(r"\timing on", *statements * 50)
            batch = [float(figure) for figure in re.findall(r"^Time: ([\d.]+) ms", output, re.MULTILINE)]
            measured.append(median(timed - untimed for untimed, timed in zip(batch[1::3], batch[2::3])) * 1e6 / rows)
            milliseconds += batch
    print_table(f"EXPLAIN ANALYZE of a count over {rows:,} rows, PostgreSQL 15, in wall time (medians of 250)",
                ["Plain", "TIMING OFF", "ANALYZE", "Timing a row, measured", "Predicted", "Predicted / measured"],
                [[*(f"{median(milliseconds[kind::3]):.2f} ms" for kind in range(3)), f"{median(measured):.1f} ns",
                  f"{median(predicted):.1f} ns", f"{median(predicted) / median(measured):.2f}"]])


def main() -> None:
    installation = postgres.find()
    read_cost(installation)
    explain_analyze(installation)
    with tempfile.TemporaryDirectory(prefix="whittle-bench-") as scratch:
        overhead_per_run(Path(scratch))
        false_wins(Path(scratch))
        small_difference(Path(scratch))


if __name__ == "__main__":
    main()
