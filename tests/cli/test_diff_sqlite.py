"""whittle diff finds one added store among the quarter of a million lines of sqlite3.c."""

import sqlite_edits
from programs import needs_native_engine
from scenario import Scenario, main


@needs_native_engine
class SqliteDiff(Scenario):
    def measure(self, folder):
        profile = self.dir / f"{folder.name}.whittle"
        self.whittle("run", "--hermetic", "-o", profile, "--", *sqlite_edits.WORKLOAD, cwd=folder)
        return profile

    def test_comments_change_nothing_and_one_store_is_found(self):
        builds = sqlite_edits.build()
        if builds is None:
            self.skipTest("SQLite's source cannot be had; set SQLITE_SOURCE")
        original, commented, with_store = map(self.measure, builds)

        diff = self.whittle_json("diff", original, commented)
        self.assertEqual((diff["delta"], diff["lines"], diff["warnings"]), (0, [], []))

        diff = self.whittle_json("diff", original, with_store)
        first = diff["lines"][0]
        self.assertEqual((first["file"], first["old_line"], first["text"], first["function"]),
                         ("sqlite3.c", None, sqlite_edits.EXTRA_STORE, "sqlite3VdbeAddOp3"))
        # It runs as often as the store below it did before the edit.
        source, = self.whittle_json("annotate", original, "sqlite3VdbeAddOp3")["files"]
        stores, = [line["self"]["Ir"] for line in source["lines"] if line["text"] == "  pOp->p1 = p1;"]
        self.assertGreater(stores, 10_000)
        self.assertEqual((first["delta"], diff["delta"]), (stores, stores))
        report = self.whittle("diff", original, with_store)
        self.assertLessEqual(len((report.stdout + report.stderr).splitlines()), 25)
        self.assertIn(f"+{diff['delta']:,}", next(line for line in report.stdout.splitlines() if "extra = 1" in line))

        source, = self.whittle_json("annotate", original, "sqlite3.c")["files"]
        originals = {row["name"]: row["self"]["Ir"] for row in source["originals"]}
        self.assertEqual(sum(originals.values()), source["self"]["Ir"])
        self.assertLessEqual({"vdbe.c", "btree.c"}, set(list(originals)[:4]))


if __name__ == "__main__":
    main()
