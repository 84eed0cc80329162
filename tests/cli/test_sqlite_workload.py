"""The SQLite workload of examples/sqlite, which `make demo` measures."""

import re
import shutil

from scenario import ROOT, Scenario, main

EXAMPLE = ROOT / "examples/sqlite"
BUILT = ROOT / "build/sqlite"


class Workload(Scenario):
    def setUp(self):
        super().setUp()
        self.execute(EXAMPLE / "build.sh", "workload", "workload-dynamic")
        self.env["TMPDIR"] = str(self.dir)

    def summary(self, *arguments, program="workload"):
        output = self.execute(BUILT / program, *arguments).stdout
        statements, result_hash = re.search(r"(\d+) statements, result hash ([0-9a-f]{16})\n$", output).groups()
        return int(statements), result_hash

    def test_results_depend_on_neither_the_build_nor_the_options(self):
        expected = self.summary()
        self.assertAlmostEqual(expected[0], 30_000, delta=1000)
        self.assertEqual(self.summary("--memory", "--reuse"), expected)
        self.assertEqual(self.summary(program="workload-dynamic"), expected)
        self.assertEqual(list(self.dir.iterdir()), [])

    def test_each_set_and_size_has_its_own_results(self):
        hashes = {self.summary("--size", size, "--set", name)[1]
                  for size in (1, 2) for name in ("main", "cte", "wide", "float", "json")}
        self.assertEqual(len(hashes), 10)

    def test_without_the_source_package_it_links_the_library_and_says_so(self):
        for folder in ("examples/sqlite", "include"):
            shutil.copytree(ROOT / folder, self.dir / folder)
        self.write("bin/apt-get", "#!/bin/sh\nexit 100\n").chmod(0o755)
        self.env["PATH"] = f"{self.dir}/bin:{self.env['PATH']}"
        self.env.pop("SQLITE_SOURCE", None)
        self.assertIn("libsqlite3.a", self.execute("examples/sqlite/build.sh").stderr)
        self.assertEqual(self.summary("--size", 1, program=self.dir / "build/sqlite/workload"),
                         self.summary("--size", 1))

    def test_a_folder_without_the_source_is_refused(self):
        self.env["SQLITE_SOURCE"] = str(self.dir)
        self.assertIn("lacks sqlite3.c", self.execute(EXAMPLE / "build.sh", status=2).stderr)


if __name__ == "__main__":
    main()
