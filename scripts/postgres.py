"""Debian's PostgreSQL 15 for tests and benchmarks: find or unpack it, and run private clusters.

    with postgres.Cluster(postgres.find()) as cluster:
        with cluster.running(settings={"fsync": "off"}):
            cluster.client("pgbench", "--initialize")
            print(cluster.sql("select count(*) from pgbench_accounts"))

Installing the server's package would start a service, so where it is absent the packages are only unpacked, under the
build folder. WHITTLE_UNPACK_POSTGRES=1 takes that way even where it is installed. Run as a program, this prints the
folder that holds the server.
"""

import fcntl
import os
import pwd
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

BUILD = Path(os.environ.get("WHITTLE_BUILD", Path(__file__).resolve().parents[1] / "build"))
PACKAGES = ("postgresql-15", "postgresql-client-15")
PROGRAMS = ("postgres", "initdb", "pg_ctl", "pg_isready", "psql", "pgbench", "pg_test_timing")
PATIENCE_SECONDS = 600  # How long a start or a stop may take. A wrapper can slow either down a lot.

Words = Sequence[str | Path]
Settings = Mapping[str, str]


class PostgresError(Exception):
    pass


def run(command: Words, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """The command's standard output; a failure raises with all that it said."""
    done = subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode != 0:
        raise PostgresError(f"{' '.join(map(str, command))} failed ({done.returncode}):\n{done.stdout}{done.stderr}")
    return done.stdout


@dataclass(frozen=True)
class Installation:
    """Debian's files below `root`, which is / or the folder that the packages were unpacked in."""

    root: Path

    def program(self, name: str) -> Path:
        return self.root / "usr/lib/postgresql/15/bin" / name

    def is_complete(self) -> bool:
        return all(self.program(name).exists() for name in PROGRAMS)

    def environment(self) -> dict[str, str]:
        """A whole environment to run the programs in. The caller's PG* variables cannot point them elsewhere."""
        variables = {"PATH": os.defpath, "LC_ALL": "C"}
        if self.root != Path("/"):
            folders = [*self.root.glob("usr/lib/*-linux-*"), *self.root.glob("lib/*-linux-*")]
            variables["LD_LIBRARY_PATH"] = ":".join(map(str, folders))
        return variables


def find() -> Installation:
    installed = Installation(Path("/"))
    if installed.is_complete() and not os.environ.get("WHITTLE_UNPACK_POSTGRES"):
        return installed
    unpacked = Installation(BUILD.resolve() / "postgresql-15")
    BUILD.mkdir(parents=True, exist_ok=True)
    with open(BUILD / "postgresql-15.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Tests run side by side, and only one may unpack.
        if not unpacked.is_complete():
            _unpack(unpacked.root)
    return unpacked


def _unpack(root: Path) -> None:
    if not shutil.which("apt-get"):
        raise PostgresError("PostgreSQL 15 comes from Debian 12's packages, and this machine has no apt-get.")
    print(f"Unpacking Debian's PostgreSQL 15 into {root}; nothing is installed.", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=root.parent) as name:
        scratch = Path(name)
        # With package lists of its own, apt needs no root and cannot go by stale lists.
        (scratch / "lists/partial").mkdir(parents=True)
        apt = ["apt-get", "-o", f"Dir::State::Lists={scratch}/lists", "-o", f"Dir::Cache={scratch}"]
        run([*apt, "update"])
        plan = run([*apt, "--simulate", "--no-install-recommends", "install", *PACKAGES], env=_in_english())
        # Perl serves Debian's cluster scripts, LLVM and Z3 the JIT compiler; we use neither.
        libraries = [package for package in re.findall(r"^Inst (lib\S+|zlib\S+)", plan, re.MULTILINE)
                     if not re.search("perl|llvm|z3", package)]
        run([*apt, "download", *PACKAGES, *libraries], cwd=scratch)
        for archive in scratch.glob("*.deb"):
            run(["dpkg-deb", "--extract", archive, scratch / "root"])
        shutil.rmtree(root, ignore_errors=True)
        (scratch / "root").rename(root)


def _in_english() -> dict[str, str]:
    return {**os.environ, "LC_ALL": "C"}


class Cluster:
    """A new cluster in a temporary folder that goes when the `with` block ends.

    It listens only on a socket in that folder. PostgreSQL refuses to run as root, so root runs it as `nobody`.
    """

    def __init__(self, installation: Installation) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="whittle-postgres-"))
        self.data = self.folder / "data"
        self.log = self.folder / "server.log"
        self._user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        self.installation = installation

    def __enter__(self) -> Self:
        try:
            if self._user:
                os.chown(self.folder, self._user.pw_uid, self._user.pw_gid)
            self.installation = Installation(self.reachable(self.installation.root))
            self.run(self.program("initdb"), "--pgdata", self.data, "--username=postgres", "--auth=trust",
                     "--no-locale", "--no-sync")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.folder)

    def program(self, name: str) -> Path:
        return self.installation.program(name)

    def environment(self) -> dict[str, str]:
        """The environment in which clients reach this cluster."""
        return {**self.installation.environment(), "HOME": str(self.folder), "PGHOST": str(self.folder),
                "PGUSER": "postgres", "PGDATABASE": "postgres"}

    def as_owner(self, *command: str | Path) -> list[str]:
        """The command, made to run as the cluster's user and to end if whoever started it is killed."""
        user = [f"--reuid={self._user.pw_uid}", f"--regid={self._user.pw_gid}", "--clear-groups"] if self._user else []
        return ["setpriv", *user, "--pdeathsig=QUIT", *map(str, command)]

    def run(self, *command: str | Path) -> str:
        """Runs any command as the cluster's user, in the cluster's folder."""
        return run(self.as_owner(*command), cwd=self.folder, env=self.environment())

    def reachable(self, path: Path) -> Path:
        """This file or folder, or a copy of it where the cluster's user cannot get at it (below /root, say)."""
        if subprocess.run(self.as_owner("test", "-r", path)).returncode == 0:
            return path
        copy = self.folder / path.name
        run(["cp", "--archive", path, copy])
        run(["chmod", "--recursive", "a+rX", copy])
        return copy

    def client(self, name: str, *arguments: str | Path) -> str:
        """Runs psql, pgbench or the like against the running server."""
        return self.run(self.program(name), *arguments)

    def sql(self, *statements: str) -> str:
        """The rows of the statements, one a line, with | between columns."""
        return self.client("psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1",
                           *(f"--command={statement}" for statement in statements)).strip()

    def server_options(self, settings: Settings | None = None) -> list[str]:
        private = {"listen_addresses": "", "unix_socket_directories": str(self.folder), "jit": "off"}
        return [f"--{name}={value}" for name, value in {**(settings or {}), **private}.items()]

    @contextmanager
    def running(self, settings: Settings | None = None, wrapper: Words = (), stop: str = "fast") -> Iterator[None]:
        """Keeps the server up for a `with` block; `stop="immediate"` ends it as a crash would.

        `wrapper`, such as ["whittle", "run", "--"], goes before the server's command. It runs as the cluster's user
        and in the cluster's folder, where it may write; see `reachable`. Its output and the server's go to `log`.
        """
        command = self.as_owner(*wrapper, self.program("postgres"), "-D", self.data, *self.server_options(settings))
        with open(self.log, "ab") as log:
            server = subprocess.Popen(command, cwd=self.folder, env=self.environment(), stdin=subprocess.DEVNULL,
                                      stdout=log, stderr=log, start_new_session=True)
        try:
            self._wait_until_ready(server)
            yield
        finally:
            self._stop(server, stop)
        if server.returncode != 0:
            raise PostgresError(f"The server ended with status {server.returncode}:\n{self.log.read_text()}")

    def _wait_until_ready(self, server: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while subprocess.run([self.program("pg_isready"), "--quiet"], env=self.environment()).returncode != 0:
            if server.poll() is not None or time.monotonic() > deadline:
                raise PostgresError(f"The server did not start:\n{self.log.read_text()}")
            time.sleep(0.1)

    def _stop(self, server: subprocess.Popen[bytes], mode: str) -> None:
        try:
            if server.poll() is None:
                self.run(self.program("pg_ctl"), "stop", "--pgdata", self.data, "--mode", mode, "--no-wait")
            server.wait(PATIENCE_SECONDS)
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGKILL)  # The server's own children end when it does.
                server.wait()


if __name__ == "__main__":
    try:
        print(find().program("postgres").parent)
    except PostgresError as error:
        sys.exit(str(error))
