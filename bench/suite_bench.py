#!/usr/bin/env python3
"""What --harness costs: a suite of 200 Google Benchmarks, beside its native run and one Callgrind process for each."""

import json
import os
import sys
import tempfile
from pathlib import Path

from harness import ROOT, WHITTLE, Command, duration, option_parser, print_table, run
from shared_core import share_core

BENCHMARKS = 200
DEFAULT_ITERATIONS = 10


def fixed_at(iterations: int) -> dict[str, str]:
    return {**os.environ, "ITERATIONS": str(iterations)}


def callgrind_seconds(folder: Path) -> float:
    """One run takes minutes, so this is not repeated on a shared core."""
    environment = fixed_at(DEFAULT_ITERATIONS)
    names = run(["./suite", "--benchmark_list_tests"], folder, environment).split()
    return sum(Command(["valgrind", "--tool=callgrind", "--callgrind-out-file=callgrind.out", "./suite",
                        f"--benchmark_filter=^{name}$"], folder, environment).time().cpu_seconds for name in names)


def row(folder: Path, iterations: int, trials: int) -> list[str]:
    counted = Command([WHITTLE, "run", "-q", "--harness", "google-benchmark", "--iterations", str(iterations), "--",
                       "./suite"], folder)
    counted.time()  # This caches the symbols, as in a user's second run.
    cases = json.loads(run([WHITTLE, "report", "--json"], folder))["cases"]
    if [case["iterations"] for case in cases] != [iterations] * BENCHMARKS:
        sys.exit(f"whittle counted {len(cases)} cases, and not {BENCHMARKS} of {iterations} iterations each.")
    native, ours = share_core(Command(["./suite"], folder, fixed_at(iterations)), counted, trials=trials)
    cells = [str(iterations), str(native), str(ours), f"{ours / native:.2f}"]
    if iterations != DEFAULT_ITERATIONS:
        return [*cells, "", ""]
    callgrind = callgrind_seconds(folder)
    return [*cells, duration(callgrind), f"{callgrind / counted.time().cpu_seconds:.0f}x"]


def main() -> None:
    options = option_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run(["g++", "-std=c++20", "-O2", "-g", "-o", "suite", ROOT / "bench/programs/google_suite.cpp", "-lbenchmark"],
            folder)
        print_table(f"{BENCHMARKS} Google Benchmarks; only whittle's time includes a warm-up",
                    ["Iterations", "Native", "whittle", "Over native", "A Callgrind for each", "Over whittle"],
                    (row(folder, iterations, options.trials) for iterations in (DEFAULT_ITERATIONS, 1, 100)))


if __name__ == "__main__":
    main()
