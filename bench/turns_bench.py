#!/usr/bin/env python3
"""What taking turns costs: the CPU time of --schedule turns over that of --hermetic --schedule free."""

import json
import sys
from pathlib import Path

from harness import option_parser, run
from shared_core import Cells, print_ratios, share_core
from turns_workloads import LONE, PARALLEL, Built, chosen, profile_of, scratch_folder

WORKLOADS = PARALLEL | LONE
HEADINGS = ["Workload", "Instructions, free", "Instructions, turns", "Time, free", "Turns over free"]


def row(scratch: Path, name: str, trials: int) -> Cells:
    built = Built(scratch, name, WORKLOADS[name])
    # The names are equally long, since a program's count can depend on the length of its folder's path.
    folders = {"free": built.fresh_folder("one"), "turns": built.fresh_folder("two")}
    commands = [built.counted(folder, schedule) for schedule, folder in folders.items()]
    commands[0].time()  # This caches the symbols, as in a user's second run.
    free, turns = share_core(*commands, trials=trials)
    counts = [json.loads(run([scratch / "whittle", "report", profile_of(folder), "--json"]))["totals"]["Ir"]
              for folder in folders.values()]
    if name in LONE and counts[0] != counts[1]:
        sys.exit(f"{name} has one thread, yet taking turns changed its count from {counts[0]:,} to {counts[1]:,}.")
    return [name, *(f"{count:,}" for count in counts), free, turns / free]


def main() -> None:
    options = option_parser(__doc__).parse_args()
    names = chosen(options.workloads, WORKLOADS)
    with scratch_folder() as scratch:
        for title, group in (("Threads and processes", PARALLEL), ("One thread that reads no clock", LONE)):
            if wanted := [name for name in names if name in group]:
                print_ratios(title, HEADINGS, (row(scratch, name, options.trials) for name in wanted), ".3f")


if __name__ == "__main__":
    main()
