#!/usr/bin/env python3
"""Runs bench/NAME_bench.py for each name given, or for all, and prints one Markdown report."""

import os
import platform
import re
import subprocess
import sys
import time
from pathlib import Path

from harness import option_parser

SCRIPTS = {script.name.removesuffix("_bench.py"): script for script in sorted(Path(__file__).parent.glob("*_bench.py"))}


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
            f"Linux {platform.release()}; load average {os.getloadavg()[0]:.1f} at the start.\n"
            "Times are CPU times unless they say otherwise, and ± is the standard error of a ratio's trials.")


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(SCRIPTS)}")
    options = parser.parse_args()
    names = options.names or (["engine", "simulation"] if options.workloads else list(SCRIPTS))
    passed_on = [f"--workloads={' '.join(options.workloads)}", f"--trials={options.trials}", f"--jobs={options.jobs}"]
    if not options.valgrind:
        passed_on.append("--no-valgrind")
    if unknown := [name for name in names if name not in SCRIPTS]:
        sys.exit(f"No benchmark is called {unknown[0]}; choose from {', '.join(SCRIPTS)}.")
    print(f"# Benchmarks\n\n{machine()}\n")
    failed = []
    for name in names:
        print(f"## {name}\n", flush=True)
        start = time.monotonic()
        if subprocess.run([sys.executable, "-B", SCRIPTS[name], *passed_on]).returncode != 0:
            failed.append(name)
        print(f"({name} took {time.monotonic() - start:.0f} s)", file=sys.stderr)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
