"""The report that the steps hand on, and how a step that cannot go on puts its reason there."""

from __future__ import annotations

import os
import subprocess
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import workflow

# These statuses mean the same as whittle's own.
BAD_USAGE = 2
COULD_NOT_MEASURE = 125
LONGEST_REASON = 4000


class Failure(Exception):
    def __init__(self, reason: str, status: int = BAD_USAGE) -> None:
        super().__init__(reason)
        self.status = status


def report_file() -> Path:
    return Path(os.environ["SCRATCH"], "report.md")


def failure_report(reason: str) -> str:
    # An indented block has no closing fence that the text could imitate.
    lines = "\n".join(reason[-LONGEST_REASON:].strip().splitlines())
    return f"### whittle: could not check\n\n{textwrap.indent(lines, '    ')}\n"


def run_step(work: Callable[[], int]) -> NoReturn:
    """Ends the program with the status that `work` gives, or with that of its failure."""
    try:
        with workflow.commands_off():
            status = work()
    except (Failure, OSError, subprocess.CalledProcessError) as error:
        report_file().write_text(failure_report(str(error)), encoding="utf-8")
        workflow.annotate("error", str(error))
        status = error.status if isinstance(error, Failure) else COULD_NOT_MEASURE
    sys.exit(status)
