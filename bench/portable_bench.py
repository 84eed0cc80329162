#!/usr/bin/env python3
"""The portable archive's whittle beside the ordinary build, on the shortest run and on one that has work to do."""

import os
import sys
import tempfile
from pathlib import Path

from harness import BUILD, ROOT, WHITTLE, Command, Words, option_parser, run
from shared_core import Cells, print_ratios, share_core

PROGRAMS: dict[str, Words] = {"true": ["true"], "python-start": [sys.executable, "-I", "-c", "import json, re"]}
WARMING_RUNS = 3


def compare(name: str, portable: Path, scratch: Path, trials: int) -> Cells:
    environment = {**os.environ, "XDG_CACHE_HOME": str(scratch / "cache")}
    commands = [Command([whittle, "run", "-o", f"{side}.whittle", "--", *PROGRAMS[name]], scratch, environment)
                for side, whittle in enumerate((WHITTLE, portable))]
    for command in commands * WARMING_RUNS:
        command.time()
    ordinary, packed = share_core(*commands, trials=trials)
    return [name, ordinary, packed, packed / ordinary]


def main() -> None:
    trials = option_parser(__doc__).parse_args().trials
    # The caches trust a file by its times only on a disk, so both sides must be on the same one.
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        scratch = Path(folder)
        archive = Path(run([sys.executable, "-B", ROOT / "packaging/portable.py", BUILD, scratch]).strip())
        run(["tar", "--extract", "--file", archive], cwd=scratch)
        portable, = scratch.glob("*/bin/whittle")
        print_ratios(f"`whittle run` from the archive of {archive.stat().st_size / 1e6:.1f} MB",
                     ["Program", "Ordinary", "Portable", "Portable / ordinary"],
                     (compare(name, portable, scratch, trials) for name in PROGRAMS))


if __name__ == "__main__":
    main()
