"""What the benchmarks share: running and timing commands, and printing Markdown."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("WHITTLE_BUILD", ROOT / "build"))
WHITTLE = BUILD / "whittle"

Words = Sequence[str | Path]
Environment = Mapping[str, str] | None


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: float  # Of the largest process; never below this script's own, which a child starts with.


def _require_success(command: Words, status: int, errors: str) -> None:
    if status != 0:
        sys.exit(f"{shlex.join(map(str, command))} failed ({status}):\n{errors}")


def run(command: Words, cwd: Path | None = None, env: Environment = None) -> str:
    """The command's standard output. A failure ends the benchmark."""
    done = subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    _require_success(command, done.returncode, done.stderr)
    return done.stdout


def time_command(command: Words, cwd: Path | None = None, env: Environment = None,
                 stdin: Path = Path(os.devnull)) -> Timing:
    """One run, its output thrown away. A failure ends the benchmark."""
    with tempfile.TemporaryFile("w+", errors="replace") as errors, open(stdin, "rb") as source:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=cwd, env=env, stdin=source, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        _require_success(command, child.returncode, errors.read())
    return Timing(seconds, usage.ru_maxrss * 1024)


def time_in_turns(commands: Mapping[str, Words], rounds: int = 5, cwd: Path | None = None, env: Environment = None,
                  stdin: Path = Path(os.devnull)) -> dict[str, Timing]:
    """Each command's medians. They take turns, back and forth, so that the machine's drift falls on all alike."""
    runs: dict[str, list[Timing]] = {name: [] for name in commands}
    for turn in range(rounds):
        for name in reversed(runs) if turn % 2 else runs:
            runs[name].append(time_command(commands[name], cwd, env, stdin))
    return {name: Timing(median(run.seconds for run in timings), median(run.peak_bytes for run in timings))
            for name, timings in runs.items()}


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.{0 if seconds >= 0.1 else 1}f} ms"


def target(description: str, met: bool) -> str:
    return f"{description}: {'met' if met else 'MISSED'}"


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"### {title}\n")
    for row in (headings, ["---", *["---:"] * (len(headings) - 1)], *rows):
        print("|", " | ".join(cell.replace("|", r"\|") for cell in row), "|")
    print(flush=True)
