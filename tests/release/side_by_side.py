"""Runs lines of shell under both builds, as a user's script would, and compares what the script could rely on.

Each side has its own copy of the sample project. For the length of a command the copy is moved to one place, and
`whittle` on the PATH is linked to that side's build. So paths, commits and variables are the same on both sides, and
counts can be compared exactly.
"""

import atexit
import csv
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from collections import Counter
from functools import cache
from pathlib import Path

import corrections
import project
from fields import Pair, pairs
from released import NEW_BUILD, OLD_BUILD, OLD_TREE

SCRATCH = Path(tempfile.mkdtemp(prefix="whittle-release-")).resolve()
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)
RUNNING = SCRATCH / "running"
DATE = "2024-01-02T03:04:05Z"
ENVIRONMENT = {
    "PATH": f"{SCRATCH}/bin:{OLD_BUILD}/pagepack:/usr/bin:/bin", "LANG": "C.UTF-8", "HOME": str(RUNNING),
    "BUILD_LOG": str(RUNNING / "builds"), "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER")
       for field, value in (("NAME", "Test"), ("EMAIL", "test@example.invalid"), ("DATE", DATE))},
}
tally = Counter()


class Side:
    def __init__(self, name, build):
        self.home = SCRATCH / name
        self.project = self.home / "project"
        self.build = build

    def run(self, line):
        (SCRATCH / "bin").mkdir(exist_ok=True)
        for name in "whittle", "pg_test_timing":
            (SCRATCH / "bin" / name).unlink(missing_ok=True)
            (SCRATCH / "bin" / name).symlink_to(self.build / "whittle")
        self.home.rename(RUNNING)
        try:
            return subprocess.run(["bash", "-e", "-o", "pipefail", "-c", line], cwd=RUNNING / "project",
                                  env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, timeout=300,
                                  errors="surrogateescape")
        finally:
            RUNNING.rename(self.home)

    def do(self, line):
        """Runs a line that must succeed, and returns its output."""
        result = self.run(line)
        if result.returncode != 0:
            raise AssertionError(f"`{line}` ended with {result.returncode} in {self.home.name}:\n{result.stderr}")
        return result.stdout

    def copy_from(self, other):
        shutil.rmtree(self.home, ignore_errors=True)
        shutil.copytree(other.home, self.home, symlinks=True)

    def builds(self):
        """How often the sample project has been linked."""
        return len((self.home / "builds").read_text().splitlines())


OLD = Side("old", OLD_BUILD)
NEW = Side("new", NEW_BUILD)


@cache
def pristine():
    side = Side("pristine", OLD_BUILD)
    side.project.mkdir(parents=True)
    for name, content in project.FILES.items():
        (side.project / name).write_text(content)
    shutil.copy(OLD_TREE / "include/whittle.h", side.project)
    # Reading the C library's debug information anew for each test would take most of the time.
    (SCRATCH / "symbols").mkdir(mode=0o700)
    (side.home / ".cache/whittle").mkdir(parents=True)
    os.symlink(SCRATCH / "symbols", side.home / ".cache/whittle/symbols")
    side.do(project.HISTORY)
    return side


def as_csv(text):
    """The names go by position too, since scripts pick columns either way."""
    rows = list(csv.reader(text.splitlines()))
    return [{f"{index} {name}": as_number(cell) for index, (name, cell) in enumerate(zip(rows[0], row))}
            for row in rows[1:]]


def as_number(cell):
    try:
        return int(cell) if cell.isdigit() else float(cell)
    except ValueError:
        return cell


as_json = json.loads
as_lines = str.splitlines


class SideBySide(unittest.TestCase):
    def setUp(self):
        for side in OLD, NEW:
            side.copy_from(pristine())

    def prepare(self, line):
        for side in OLD, NEW:
            side.do(line)

    def write(self, name, content):
        for side in OLD, NEW:
            (side.project / name).parent.mkdir(parents=True, exist_ok=True)
            (side.project / name).write_text(content)

    def upgrade_after(self, line):
        """Has the release alone run the line, and gives both sides all that it left behind."""
        OLD.do(line)
        NEW.copy_from(OLD)

    def compare(self, line, read=None, status=0, varying=None):
        """Compares the exit statuses, and the outputs as `read` parses them. Returns the release's result.

        `status` is the release's, or None for any. It keeps a mistake in the line from passing as agreement.
        """
        old, new = OLD.run(line), NEW.run(line)
        tally["commands"] += 1
        with self.subTest(line):
            if status is not None:
                self.assertEqual(old.returncode, status, f"under the release:\n{old.stderr}")
            compared = [Pair("status", old.returncode, new.returncode)]
            if read is not None:
                self.assertTrue(read(old.stdout), "the release printed nothing to compare")
                compared += (pairs(read(old.stdout), read(new.stdout), varying) if new.stdout
                             else [Pair("output", "some", "none")])
            tally["values"] += len(compared)
            breaks = [str(pair) for pair in compared if pair.differs() and not corrections.permits(line, pair)]
            if breaks:
                self.fail("\n".join([f"{len(breaks)} differences:", *breaks[:10], new.stderr[-500:]]))
        return old
