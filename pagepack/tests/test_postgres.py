"""pagepack against real servers. PAGEPACK_SERVERS may list the `postgres` executables of other versions."""

import os
import platform
import re
import subprocess
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "harness"))
import workloads  # noqa: E402
from workloads import postgres  # noqa: E402


def is_hash_bucket(page):
    overflow, bucket = 1, 2
    return page[-4] & (overflow | bucket) != 0


def is_brin_summary(page):
    return page[-2:] == b"\x93\xf0"


@unittest.skipUnless(platform.machine() == "x86_64", "the replay module patches x86-64 code")
class RealServer(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.cluster = cluster = cls.enterClassContext(postgres.Cluster(postgres.find()))
        with workloads.crashing(cluster):
            workloads.create_pgbench(cluster, scale=1)
            workloads.create_narrow(cluster, rows=5000)
            cluster.sql(
                "create table mixed (id int primary key, word text, place point, nothing int) with (fillfactor = 10)",
                "create index btree on mixed (word)",
                "create index hash on mixed using hash (id)",
                "create index gist on mixed using gist (place)",
                "create index spgist on mixed using spgist (place)",
                "create index gin on mixed using gin ((array[id % 500]))",
                "insert into mixed select i, repeat(md5(i::text), 1 + i % 3), point(i % 97, i % 89)"
                " from generate_series(1, 6000) i",
                "create index brin on mixed using brin (word) with (pages_per_range = 1)",
                "create index brin_of_nulls on mixed using brin (nothing) with (pages_per_range = 1)",
                "select brin_desummarize_range('brin', block) from generate_series(0, 600, 7) block",
                "checkpoint")
            cls.save_pages("index", mixed_pkey=workloads.is_btree_leaf, btree=workloads.is_btree_leaf,
                           hash=is_hash_bucket, gist=lambda page: True)
            cls.save_pages("brin", brin=is_brin_summary, brin_of_nulls=is_brin_summary)
            workloads.run_pgbench(cluster, scale=1, transactions=3000)
            workloads.run_narrow(cluster, rows=5000, updates=5000)
            # The first change to a page is logged as its image, so only the later vacuums are replayed as deletes.
            for doomed in ("id % 50 = 0", "id % 7 = 0", "id % 100 < 10", "id % 211 = 0"):
                cluster.sql(f"delete from mixed where {doomed}", "vacuum (index_cleanup on) mixed")

        cls.replay = workloads.Replay(cluster, {"PAGEPACK_CAPTURE": str(cluster.folder / "heap.pages")})
        cls.log = cls.replay.run()
        cls.recovered = cls.replay.data_files()

    @classmethod
    def save_pages(cls, kind, **wanted):
        pages = [page for name, test in wanted.items() for page in workloads.relation_pages(cls.cluster, name)
                 if test(page)]
        (cls.cluster.folder / f"{kind}.pages").write_bytes(b"".join(pages))

    def test_replay_leaves_the_same_data_files_as_the_stock_server(self):
        repairs, multi_deletes = workloads.calls_in(self.log)
        self.assertGreater(repairs, 5000)
        self.assertGreater(multi_deletes, 50)
        stock = workloads.Replay(self.cluster)
        self.assertNotIn("pagepack", stock.run())
        self.assertGreater(len(self.recovered), 100)
        self.assertEqual(self.recovered, stock.data_files())

    def test_every_strategy_gives_the_bytes_of_the_servers_own_functions(self):
        environment = self.cluster.environment()
        for server in os.environ.get("PAGEPACK_SERVERS", "").split() or [self.cluster.program("postgres")]:
            version = postgres.run([server, "--version"], env=environment).strip()
            with self.subTest(version):
                print(version, flush=True)
                major = re.search(r"\d+", version)[0]
                done = subprocess.run([server, major, self.cluster.folder], capture_output=True, text=True,
                                      env={**environment, "LD_PRELOAD": workloads.MODULES / "libpagepack_oracle.so"})
                self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
                self.assertIn("[  PASSED  ] 10 tests", done.stdout)


if __name__ == "__main__":
    unittest.main()
