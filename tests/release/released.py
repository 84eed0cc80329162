"""The build of 0.1.0, and what its help and its manual say. The first import builds it, and later runs reuse that."""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "bench"))
from against import build_of  # noqa: E402
from harness import BUILD as NEW_BUILD  # noqa: E402, F401

OLD_BUILD = build_of("600f1e4")
OLD_TREE = OLD_BUILD.parent
subprocess.run(["cmake", "--build", OLD_BUILD, "--target", "product"], stdout=sys.stderr, check=True)


class Option(NamedTuple):
    spellings: list[str]  # The long one comes last.
    placeholder: str  # Empty for a flag.
    choices: list[str]


def help_of(command):
    return subprocess.run([OLD_BUILD / "whittle", *command.split(), "--help"], check=True, capture_output=True,
                          text=True).stdout


def section(text, heading):
    """The entries under a heading of the help, less the lines on which a description goes on."""
    found = re.search(rf"^{heading}:\n(.*?)(\n\n|\Z)", text, re.M | re.S)
    return re.findall(r"^  (\S.*)", found[1], re.M) if found else []


def commands(parent=""):
    """Such as "run" and "store merge", after "" for whittle itself."""
    yield parent
    for entry in section(help_of(parent), "Subcommands"):
        yield from commands(f"{parent} {entry.split()[0]}".strip())


def options(command):
    for entry in section(help_of(command), "Options"):
        spellings, _, value = entry.split("  ")[0].partition(" ")
        placeholder = re.sub(r":.*| \.\.\..*| REQUIRED", "", value)
        choices = re.search(r":\{(.*?)\}", value)
        yield Option(spellings.split(","), placeholder, choices[1].split(",") if choices else [])


def examples(command):
    return section(help_of(command), "Examples")


def manual(page):
    return (OLD_TREE / "docs" / page).read_text()


def table(page, heading):
    """The names in the first column of the manual's table whose first heading is `heading`."""
    rows = re.search(rf"^\| {re.escape(heading)} \|.*\n.*\n((?:\|.*\n)+)", manual(page), re.M)[1]
    return [name for row in rows.splitlines() for name in re.findall("`(.*?)`", row.split(" | ")[0])]
