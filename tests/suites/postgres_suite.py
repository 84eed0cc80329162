"""PostgreSQL's regression tests, on Debian's server. pg_regress, initdb, the server and psql all run under whittle."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import debian
from comparison import PASSED, Outcome

sys.path.append(str(Path(__file__).resolve().parents[2] / "scripts"))
import postgres  # noqa: E402

LIBRARIES = "usr/lib/postgresql/15/lib"


def build_tests(version, destination):
    """Gets the tests of exactly the server's version, since a minor release changes what they expect."""
    print(f"Getting the regression tests of PostgreSQL {version}.", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        archive = debian.Archive(Path(scratch))
        tests = archive.source(f"postgresql-15={version}") / "src/test/regress"
        headers = archive.binary(f"postgresql-server-dev-15={version}") / "usr/include/postgresql/15/server"
        subprocess.run(["cc", "-shared", "-fPIC", "-O1", "-fwrapv", "-fno-strict-aliasing", "-D_GNU_SOURCE",
                        f"-I{headers}", "regress.c", "-o", "regress.so"], cwd=tests, check=True)
        tests.rename(destination)


class Regression:
    name = "postgres"
    failure_status = 1
    exceptions = {}

    def __init__(self, cache, stage):
        self.server = postgres.find()
        banner = postgres.run([self.server.program("postgres"), "--version"], env=self.server.environment())
        version = re.search(r"\(\w+ (\S+)\)$", banner)[1]
        tests = cache / f"postgres-{version}"
        if not tests.exists():
            build_tests(version, tests)
        self.tests = shutil.copytree(tests, stage / "postgres-tests")
        for library in ("autoinc.so", "refint.so"):
            shutil.copy(self.server.root / LIBRARIES / library, self.tests)

        self.settings = self.tests / "settings.conf"
        self.settings.write_text("fsync = off\n")
        if self.server.root != Path("/"):
            self.server = postgres.Installation(shutil.copytree(self.server.root, stage / "postgres", symlinks=True))
            self.settings.write_text("fsync = off\njit = off\n")  # LLVM is not unpacked with the server.

    def command(self, folder, _names):
        """Always the whole schedule, because each test uses what earlier ones made."""
        return ["env", *(f"{name}={value}" for name, value in self.server.environment().items()),
                self.server.root / LIBRARIES / "pgxs/src/test/regress/pg_regress", "--no-locale", "--encoding=UTF8",
                f"--bindir={self.server.program('postgres').parent}", f"--temp-instance={folder}/instance",
                f"--temp-config={self.settings}", f"--inputdir={self.tests}", f"--dlpath={self.tests}",
                f"--outputdir={folder}", f"--schedule={self.tests}/parallel_schedule"]

    def outcomes(self, folder, output):
        file = folder / "regression.diffs"
        diffs = re.split(r"^(?=diff )", file.read_text(errors="replace"), flags=re.MULTILINE) if file.exists() else []
        for name, result in re.findall(r"^(?:test)? +(\S+) +\.\.\. (\w+)", output, re.MULTILINE):
            message = "".join(diff for diff in diffs if f"/results/{name}.out" in diff)
            yield name, PASSED if result == "ok" else Outcome("failed", message)
