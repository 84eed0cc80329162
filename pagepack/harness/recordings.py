"""The benchmarks' two workloads. Each is run once and kept in the build folder, crashed, with pages from its replay."""

import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import workloads
from workloads import postgres

SCALE = 5
TRANSACTIONS = 250_000
ROWS = 500_000
UPDATES = 500_000
SAMPLED_PAGES = 4096


@dataclass(frozen=True)
class Recording:
    name: str
    description: str
    load: Callable[[postgres.Cluster, Path], None]
    changes: int  # Each leads to about one repair.

    def folder(self) -> Path:
        """Holds the crashed cluster as `data`, and files of pages."""
        folder = workloads.MODULES / "recordings" / f"{self.name}-{self.changes}"
        if not folder.exists():
            print(f"Running the {self.name} load, once: {self.description}.", file=sys.stderr)
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            self._record(partial)
            partial.rename(folder)
        return folder

    def restore(self, cluster: postgres.Cluster) -> None:
        """Makes `cluster` the crashed one."""
        shutil.rmtree(cluster.data)
        postgres.run(["cp", "--archive", self.folder() / "data", cluster.data])

    def _record(self, folder: Path) -> None:
        with postgres.Cluster(postgres.find()) as cluster:
            with workloads.crashing(cluster):
                self.load(cluster, folder)
            captured = cluster.folder / "heap.pages"
            workloads.Replay(cluster, {"PAGEPACK_CAPTURE": str(captured),
                                       "PAGEPACK_CAPTURE_EVERY": str(self.changes // SAMPLED_PAGES)}).run()
            postgres.run(["cp", "--archive", cluster.data, captured, folder])


def _save_leaves(cluster: postgres.Cluster, index: str, file: Path) -> None:
    pages = workloads.relation_pages(cluster, index)
    file.write_bytes(b"".join(page for page in pages if workloads.is_btree_leaf(page)))


def _load_pgbench(cluster: postgres.Cluster, folder: Path) -> None:
    workloads.create_pgbench(cluster, SCALE)
    cluster.sql("checkpoint")
    _save_leaves(cluster, "pgbench_accounts_pkey", folder / "ordered-leaves.pages")
    workloads.run_pgbench(cluster, SCALE, TRANSACTIONS)


def _load_narrow(cluster: postgres.Cluster, folder: Path) -> None:
    workloads.create_narrow(cluster, ROWS)
    cluster.sql("create table scattered (key int primary key)",
                "insert into scattered select i * 7919::bigint * i % 1000003 from generate_series(1, 150000) i",
                "checkpoint")
    _save_leaves(cluster, "scattered_pkey", folder / "shuffled-leaves.pages")
    cluster.sql("drop table scattered", "checkpoint")
    workloads.run_narrow(cluster, ROWS, UPDATES)


PGBENCH = Recording("pgbench", f"{TRANSACTIONS:,} transactions at scale {SCALE}", _load_pgbench, TRANSACTIONS)
NARROW = Recording("narrow", f"{UPDATES:,} updates of {ROWS:,} rows of two integers", _load_narrow, UPDATES)
