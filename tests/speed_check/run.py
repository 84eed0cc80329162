"""Runs SQLite's tool/speed-check.sh unchanged, with Cachegrind and through whittle's link, and compares each line."""

import os
import re
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/suites"))
import debian  # noqa: E402
import isolation  # noqa: E402

BUILD = Path(os.environ.get("WHITTLE_BUILD", ROOT / "build")).resolve()
KEPT = BUILD / "speed-check"
SOURCES = ("sqlite3.c", "sqlite3.h", "test/speedtest1.c", "tool/speed-check.sh", "tool/cg_anno.tcl")
MOST_RUNS_OF_CACHEGRIND = 12


def get_sources():
    if all((KEPT / Path(name).name).exists() for name in SOURCES):
        return
    print("Getting SQLite's source package, and making its amalgamation.", file=sys.stderr)
    KEPT.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=KEPT) as scratch:
        source = debian.Archive(Path(scratch)).source("sqlite3", patched=False)
        for command in (["sh", "configure"], ["make", "sqlite3.c"]):
            done = subprocess.run(command, cwd=source, capture_output=True, text=True)
            if done.returncode != 0:
                sys.exit(f"{' '.join(command)} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        for name in SOURCES:
            shutil.copy(source / name, KEPT)


class Stage:
    """Every run is in the same folder, since the length of its path shows in SQLite's counts."""

    def __init__(self, folder):
        self.digits_of_last_pid = 0
        self.work = folder / "work"
        self.link = folder / "as-valgrind/valgrind"
        for made in (self.work, self.link.parent):
            made.mkdir()
        for program in ("whittle", "whittle-runtime"):
            shutil.copy(BUILD / program, folder)
        self.link.symlink_to("../whittle")
        for name in SOURCES:
            shutil.copy(KEPT / Path(name).name, self.work)
        (self.work / "cg_anno.tcl").chmod(0o755)
        subprocess.run(["chmod", "--recursive", "a+rX", folder], check=True)
        os.chown(self.work, *isolation.user())

    def run(self, side, *command):
        """Returns the instructions on each of sqlite3.c's lines, and the CPU seconds that the command took."""
        for old in (*self.work.glob("cachegrind.out.*"), *self.work.glob("speedtest1.db*")):
            old.unlink()
        path = f"{self.link.parent}:" * (side == "whittle") + f"{isolation.PATH}:{self.work}"
        log = KEPT / f"{side}.log"
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        status = isolation.run(["env", f"PATH={path}", "VALGRIND_OPTS=--vex-guest-chase=no", *command], self.work, log,
                               3600)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        outputs = list(self.work.glob("cachegrind.out.*"))
        if status != 0 or len(outputs) != 1 or ("counted by whittle" in log.read_text()) != (side == "whittle"):
            sys.exit(f"{command[0]} failed under {side}; see {log}.")
        self.digits_of_last_pid = len(outputs[0].suffix) - 1
        return counts_by_line(outputs[0]), after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def run_script(self, side):
        lines, seconds = self.run(side, "bash", "speed-check.sh", side, "--nodiff")
        annotated = Path(shutil.copy(self.work / f"cout-{side}.txt", KEPT))
        # cg_anno.tcl adds this up from cg_annotate's listing of sqlite3.c.
        total = re.search(r"^ +TOTAL +(\d+) +100", annotated.read_text(errors="replace"), re.MULTILINE)
        if not total or int(total[1]) != lines.total() - lines[0]:
            sys.exit(f"{annotated} lacks the total of sqlite3.c, {lines.total() - lines[0]}.")
        return lines, seconds

    def run_valgrind_alone(self, side, *options):
        arguments = re.search(r"^SPEEDTEST_OPTS = (.*)", (self.work / f"summary-{side}.txt").read_text(), re.MULTILINE)
        return self.run(side, "valgrind", "--tool=cachegrind", *options, "./speedtest1", "speedtest1.db",
                        *shlex.split(arguments[1]))


def counts_by_line(output):
    counts = Counter()
    is_sqlite = False
    for line in output.read_text().splitlines():
        if line.startswith("fl="):
            is_sqlite = line.endswith("/sqlite3.c")
        elif is_sqlite and line[:1].isdigit():
            number, instructions = line.split()[:2]
            counts[int(number)] += int(instructions)
    return counts


def lines_that_differ(runs):
    return {line for line in set().union(*runs) if len({run[line] for run in runs}) > 1}


def main():
    isolation.require()
    get_sources()
    with tempfile.TemporaryDirectory(prefix="whittle-speed-check-") as name:
        stage = Stage(Path(name))
        # speedtest1 has SQLite format its process ID, at 11 instructions a digit, so the two must be equally long.
        for _ in range(3):
            ours, our_script = stage.run_script("whittle")
            our_digits = stage.digits_of_last_pid
            first, their_script = stage.run_script("cachegrind")
            if stage.digits_of_last_pid == our_digits:
                break
        our_count = stage.run_valgrind_alone("whittle")[1]
        second, their_count = stage.run_valgrind_alone("cachegrind")
        theirs = [first, second]
        differing = lines_that_differ([ours, first])
        # SQLite draws random numbers, and some lines vary only in one run of many.
        while differing - lines_that_differ(theirs) and len(theirs) < MOST_RUNS_OF_CACHEGRIND:
            theirs.append(stage.run_valgrind_alone("cachegrind", "--cache-sim=no")[0])

    varying = lines_that_differ(theirs)
    print(f"sqlite3.c: {ours.total():,} instructions under whittle, and {first.total():,} under Cachegrind")
    print(f"{len(ours | first):,} lines compared, of which {len(differing)} differ; "
          f"{len(varying)} vary among {len(theirs)} runs of Cachegrind")
    print(f"CPU time of valgrind: {our_count:.1f} s through the link, {their_count:.1f} s with Cachegrind")
    print(f"CPU time of the script, with its compiler: {our_script:.1f} s and {their_script:.1f} s")
    for line in sorted(differing - varying):
        print(f"sqlite3.c:{line}: {ours[line]:,} under whittle, but always {first[line]:,} under Cachegrind")
    if differing - varying:
        sys.exit(f"FAILED. The source and both listings are in {KEPT}.")


if __name__ == "__main__":
    main()
