"""What the benchmarks share: their options, running a command, and printing Markdown."""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("WHITTLE_BUILD", ROOT / "build"))
WHITTLE = BUILD / "whittle"

Words = Sequence[str | Path]
Environment = Mapping[str, str] | None


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def option_parser(description: str | None) -> argparse.ArgumentParser:
    """The options of the benchmarks that time the engine."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--workloads", type=str.split, default=[], metavar="'NAME ...'",
                        help="time the engine on these programs only")
    parser.add_argument("--trials", type=positive, default=3, help="trials for each ratio but Valgrind's (default 3)")
    parser.add_argument("--jobs", type=positive, default=1, help="workloads at a time, each on a core (default 1)")
    parser.add_argument("--no-valgrind", dest="valgrind", action="store_false",
                        help="leave out the engine's ratios to Valgrind, which take most of the time")
    return parser


def _require_success(command: Words, status: int, errors: str) -> None:
    if status != 0:
        sys.exit(f"{shlex.join(map(str, command))} failed ({status}):\n{errors}")


def run(command: Words, cwd: Path | None = None, env: Environment = None) -> str:
    """The command's standard output. A failure ends the benchmark."""
    done = subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    _require_success(command, done.returncode, done.stderr)
    return done.stdout


@dataclass(frozen=True)
class Run:
    start: float
    end: float
    cpu_seconds: float  # In user and kernel mode, of the command and of every descendant that was waited for.
    peak_bytes: int  # Of the largest process. A child starts with this script's peak, so it is never below that.

    @property
    def wall_seconds(self) -> float:
        return self.end - self.start


@dataclass(frozen=True)
class Command:
    words: Words
    cwd: Path | None = None
    env: Environment = None
    stdin: Path = Path(os.devnull)

    def time(self) -> Run:
        """Runs the command once and throws its output away. A failure ends the benchmark."""
        with tempfile.TemporaryFile("w+", errors="replace") as errors, open(self.stdin, "rb") as source:
            start = time.perf_counter()
            child = subprocess.Popen(self.words, cwd=self.cwd, env=self.env, stdin=source, stdout=subprocess.DEVNULL,
                                     stderr=errors)
            _, status, usage = os.wait4(child.pid, 0)
            end = time.perf_counter()
            child.returncode = os.waitstatus_to_exitcode(status)
            errors.seek(0)
            _require_success(self.words, child.returncode, errors.read())
        return Run(start, end, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.{0 if seconds >= 0.1 else 1}f} ms"


def print_row(cells: Sequence[str]) -> None:
    print("|", " | ".join(cell.replace("|", r"\|") for cell in cells), "|", flush=True)


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints each row as soon as `rows` gives it."""
    print(f"### {title}\n")
    print_row(headings)
    print_row(["---", *["---:"] * (len(headings) - 1)])
    for row in rows:
        print_row(row)
    print(flush=True)
