"""Runs the fuzz targets one after another, and fails if any of them finds something.

Each has a folder BUILD/runs/NAME with its log, its findings, and its corpus, from which the next run goes on.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# An input of a few kilobytes that needs more than this is a finding.
LIMITS = ("-timeout=10", "-rss_limit_mb=2048", "-malloc_limit_mb=512")


def finds_nothing(name: str, program: Path, folder: Path, seconds: int) -> bool:
    corpus, log = folder / "corpus", folder / "log"
    corpus.mkdir(parents=True, exist_ok=True)
    subprocess.run([program, "--write-seeds", corpus], cwd=ROOT, check=True)
    print(f"{name}: ", end="", flush=True)
    with log.open("w") as output:
        done = subprocess.run([program, *LIMITS, f"-max_total_time={seconds}", f"-artifact_prefix={folder}/", corpus],
                              cwd=ROOT, stderr=output, env={"UBSAN_OPTIONS": "print_stacktrace=1", **os.environ})
    text = log.read_text(errors="replace")
    if done.returncode == 0:
        runs, edges = re.findall(r"^#(\d+)\s+DONE\s+cov: (\d+)", text, re.MULTILINE)[-1]
        print(f"nothing found in {int(runs):,} inputs, which reached {int(edges):,} edges")
        return True
    report = re.split(r"^#\d+\t.*\n", text, flags=re.MULTILINE)[-1]  # It follows the last line of progress.
    print(f"FAILED, as {log} shows\n{report}")
    for kept in re.findall(r"Test unit written to (.*)", report):
        print(f"The input is kept. To replay it:\n    {program} {' '.join(LIMITS)} {kept}")
    return False


def positive(text: str) -> int:
    """To libFuzzer, 0 seconds would mean for ever."""
    if int(text) <= 0:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of the preset `fuzz`")
    parser.add_argument("names", nargs="*", help="the targets to run (default: all)")
    parser.add_argument("--seconds", type=positive, default=600, help="for each target (default: 600)")
    arguments = parser.parse_intermixed_args()
    build = arguments.build.resolve()
    programs = {path.name.removesuffix("_fuzz"): path for path in sorted(build.glob("tests/fuzz/*_fuzz"))}
    if not programs:
        parser.error(f"{build} has no fuzz targets; `make fuzz` builds them")
    if unknown := [name for name in arguments.names if name not in programs]:
        parser.error(f"no such target: {', '.join(unknown)}; choose from {', '.join(programs)}")
    failed = [name for name in arguments.names or programs
              if not finds_nothing(name, programs[name], build / "runs" / name, arguments.seconds)]
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
