"""The `veryquick` tests of SQLite's source package."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import debian
from comparison import PASSED, NoResults, Outcome

# The tests of these are silently left out unless the program is in the current folder.
TOOLS = ("sqlite3", "sqldiff", "sqlite3_analyzer")


def build_testfixture(destination):
    print("Getting SQLite's source package, and building its testfixture.", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        # Debian's patches link the shell in a way that stops the suite halfway.
        source = debian.Archive(Path(scratch)).source("sqlite3", patched=False)
        for command in (["sh", "configure", "--disable-shared", "CFLAGS=-O1"], ["make", "testfixture", *TOOLS]):
            done = subprocess.run(command, cwd=source, capture_output=True, text=True)
            if done.returncode != 0:
                sys.exit(f"{' '.join(command)} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        source.rename(destination)


def read_outcomes(output):
    """A test prints `NAME...`, then whatever it likes, then its verdict. Each file of tests ends with its time."""
    pieces = re.split(r"^Time: (\S+) \d+ ms$", output, flags=re.MULTILINE)
    for text, file in zip(pieces[::2], pieces[1::2]):
        _, *tests = re.split(r"^(\S.*?)\.\.\.", text, flags=re.MULTILINE)
        for name, rest in zip(tests[::2], tests[1::2]):
            if re.search(r" Ok$", rest, re.MULTILINE):
                yield f"{file} {name}", PASSED
            elif re.search(r"^(! |Error: )", rest, re.MULTILINE):
                yield f"{file} {name}", Outcome("failed", rest)


class VeryQuick:
    name = "sqlite"
    failure_status = 1
    exceptions = {}

    def __init__(self, cache, stage):
        if not (cache / "sqlite").exists():
            build_testfixture(cache / "sqlite")
        self.source = shutil.copytree(cache / "sqlite", stage / "sqlite", symlinks=True)

    def command(self, folder, names):
        for tool in TOOLS:
            (folder / tool).symlink_to(self.source / tool)
        files = sorted({name.split()[0] for name in names or ["*"]})
        return ["env", f"SQLITE_TEST_PATTERN_LIST={' '.join(files)}", self.source / "testfixture",
                self.source / "test/veryquick.test", "--verbose=1"]

    def outcomes(self, _folder, output):
        outcomes = list(read_outcomes(output))
        tally = re.search(r"^\d+ errors out of (\d+) tests", output, re.MULTILINE)
        if not tally or int(tally[1]) != len(outcomes) + 1:  # SQLite counts its own summary as a test.
            raise NoResults(f"{len(outcomes):,} results were read, but SQLite says: {tally[0] if tally else 'nothing'}")
        return outcomes
