"""What a step says to GitHub's runner: its outputs, its annotations and its log.

The runner obeys commands such as `::add-mask::` that it finds in a step's output. A build's messages, a branch's name
and a benchmark's name all end up there, so a step does its work with those commands turned off.
"""

from __future__ import annotations

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def set_output(name: str, value: object) -> None:
    delimiter = secrets.token_hex(16)  # A value cannot guess it, and so cannot end early and set another output.
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as outputs:
        outputs.write(f"{name}<<{delimiter}\n{value}\n{delimiter}\n")


def annotate(level: str, message: str) -> None:
    """Shows an `error`, `warning` or `notice` on the run's page. It has no effect within `commands_off`."""
    escaped = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level} title=whittle::{escaped}", flush=True)


@contextmanager
def commands_off() -> Iterator[None]:
    # The runner reads the two streams apart, so a line of standard error could overtake the command that covers it.
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        print(f"\n::{token}::", flush=True)
