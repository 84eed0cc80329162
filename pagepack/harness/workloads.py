"""Loads that leave a crashed PostgreSQL 15 cluster, and the recovery of copies of it with or without pagepack."""

import hashlib
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))
import postgres as postgres  # noqa: E402  (so spelt, it is for others to import from here)

PAGE_SIZE = 8192
MODULES = postgres.BUILD / "pagepack"

# All data stays in memory, and no checkpoint shortens the WAL that recovery has to replay.
SETTINGS = {"shared_buffers": "512MB", "fsync": "off", "synchronous_commit": "off", "autovacuum": "off",
            "max_wal_size": "100GB", "checkpoint_timeout": "1d"}


@contextmanager
def crashing(cluster: postgres.Cluster) -> Iterator[None]:
    """Runs the server, and stops it without a checkpoint once the WAL is written."""
    with cluster.running(SETTINGS, stop="immediate"):
        yield
        cluster.sql("select pg_switch_wal()")


def create_pgbench(cluster: postgres.Cluster, scale: int) -> None:
    cluster.client("pgbench", "--initialize", "--init-steps=dtGvp", f"--scale={scale}")


def run_pgbench(cluster: postgres.Cluster, scale: int, transactions: int) -> None:
    """pgbench's own transaction, sent as a pipeline: the same WAL with a seventh of the round trips."""
    shown = subprocess.run([cluster.program("pgbench"), "--show-script=tpcb-like"], env=cluster.environment(),
                           capture_output=True, text=True, check=True)
    script = cluster.folder / "pipelined.sql"
    script.write_text(shown.stderr.replace("BEGIN;", "\\startpipeline\nBEGIN;") + "\\endpipeline\n")
    script.chmod(0o644)
    cluster.client("pgbench", "--no-vacuum", "--protocol=prepared", "--random-seed=1", f"--scale={scale}",
                   f"--transactions={transactions}", f"--file={script}")


def create_narrow(cluster: postgres.Cluster, rows: int) -> None:
    cluster.sql("create table narrow (id int primary key, n int) with (fillfactor = 85)",
                f"insert into narrow select id, 0 from generate_series(1, {rows}) id", "vacuum analyze narrow")


def run_narrow(cluster: postgres.Cluster, rows: int, updates: int) -> None:
    """Updates of random rows, each a transaction."""
    cluster.sql("select setseed(0)", f"""do $$ declare chosen int; begin for i in 1..{updates} loop
        chosen := 1 + floor(random() * {rows}); update narrow set n = n + 1 where id = chosen; commit;
        end loop; end $$""")


def relation_pages(cluster: postgres.Cluster, relation: str) -> list[bytes]:
    """The pages of a table or index, as of the last checkpoint."""
    content = (cluster.data / cluster.sql(f"select pg_relation_filepath('{relation}')")).read_bytes()
    return [content[at:at + PAGE_SIZE] for at in range(0, len(content), PAGE_SIZE)]


def is_btree_leaf(page: bytes) -> bool:
    leaf, deleted = 1, 4
    return page[-4] & (leaf | deleted) == leaf


class Replay:
    """Recovery of a fresh copy of a crashed cluster: by the stock server, or by pagepack if `options` is not None.

    `options` are the variables that replay_module.cpp reads.
    """

    def __init__(self, cluster: postgres.Cluster, options: dict[str, str] | None = None) -> None:
        self.cluster = cluster
        self.copy = cluster.folder / "recovered"
        variables = {}
        if options is not None:
            variables = {"LD_PRELOAD": str(cluster.reachable(MODULES / "libpagepack_replay.so")), **options}
        # Single-user mode recovers, finds no input, and shuts down.
        self.command = cluster.as_owner("env", *(f"{name}={value}" for name, value in variables.items()),
                                        cluster.program("postgres"), "--single", "-D", self.copy,
                                        *cluster.server_options(SETTINGS), "postgres")
        self.preparation = cluster.as_owner("sh", "-c", 'rm -rf "$2" && cp -a "$1" "$2"', "-", cluster.data, self.copy)

    def run(self) -> str:
        """Recovers, and returns the server's log."""
        postgres.run(self.preparation, cwd=self.cluster.folder)
        done = subprocess.run(self.command, cwd=self.cluster.folder, env=self.cluster.environment(), text=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        if done.returncode != 0 or "redo done" not in done.stderr:
            raise postgres.PostgresError(f"Recovery failed:\n{done.stderr}")
        return done.stderr

    def data_files(self) -> dict[str, str]:
        """A hash of each file of each relation in the recovered copy."""
        files = [*self.copy.glob("base/*/[0-9]*"), *self.copy.glob("global/[0-9]*")]
        return {str(file.relative_to(self.copy)): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def calls_in(log: str) -> tuple[int, int]:
    """How many repairs and multi-deletes pagepack made in a replay."""
    report = re.search(r"pagepack: (\d+) repairs, (\d+) multi-deletes", log)
    if not report:
        raise postgres.PostgresError(f"The module was not loaded:\n{log}")
    return int(report[1]), int(report[2])
