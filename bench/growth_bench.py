#!/usr/bin/env python3
"""How the engine's time and memory grow when a program does ten times as much of what it must keep track of."""

import tempfile
from pathlib import Path

from harness import ROOT, WHITTLE, Command, option_parser, print_table, run
from shared_core import share_core

TIMES = {"holes": 3_000, "reloads": 70, "rewrites": 200_000, "moves": 200_000, "regions": 2_000}


def row(program: Path, kind: str, trials: int) -> list[str]:
    commands = (Command([WHITTLE, "run", "-q", "-o", f"{program}.{times}", "--", program, kind, str(times)])
                for times in (TIMES[kind], 10 * TIMES[kind]))
    few, many = share_core(*commands, trials=trials)
    return [f"{kind}, {TIMES[kind]:,}", str(few), str(many), f"{many / few:.1f}",
            f"{few.peak_bytes >> 20} MiB", f"{many.peak_bytes >> 20} MiB"]


def main() -> None:
    trials = option_parser(__doc__).parse_args().trials
    with tempfile.TemporaryDirectory(prefix="whittle-bench-") as scratch:
        program = Path(scratch) / "growth"
        run(["gcc", "-O2", "-g", "-I", ROOT / "include", "-o", program, ROOT / "bench/programs/growth.c"])
        print_table("Ten times as many", ["Of", "Time", "For ten times as many", "Ratio", "Memory", "For ten times"],
                    (row(program, kind, trials) for kind in TIMES))


if __name__ == "__main__":
    main()
