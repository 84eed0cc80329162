"""Runs `whittle check`, and ends with its status."""

from __future__ import annotations

import os
import shlex
import subprocess
from collections import deque

import job
from outcome import BAD_USAGE, Failure, report_file, run_step
from workflow import set_output

KEPT_LINES = 20
ONLY_MEASURED = "This run compares the commit with itself, to store its results for later pull requests.\n\n"


def run_showing_output(command: list[str]) -> tuple[int, str]:
    """The command's status as a shell would give it, and the end of its output."""
    last_lines: deque[str] = deque(maxlen=KEPT_LINES)
    with subprocess.Popen(command, cwd=job.working_directory(), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, encoding="utf-8", errors="replace") as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            last_lines.append(line)
    status = process.returncode
    return (status if status >= 0 else 128 - status), "".join(last_lines)


def check() -> int:
    try:
        arguments = shlex.split(os.environ["INPUT_ARGUMENTS"])
    except ValueError as error:
        raise Failure(f"The input `arguments` cannot be split: {error}.") from None
    against, report = os.environ["CHECK_AGAINST"], report_file()
    status, output = run_showing_output(
        [os.environ["CHECK_PROGRAM"], "check", "--against", against, "--markdown", str(report), *arguments])
    set_output("status", status)
    if not report.exists():
        raise Failure(f"whittle ended with status {status} and wrote no report.\n{output}", status or BAD_USAGE)
    if against == "HEAD":
        report.write_bytes(ONLY_MEASURED.encode() + report.read_bytes())
    return status


if __name__ == "__main__":
    run_step(check)
