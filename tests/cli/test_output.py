"""Where output goes: a full disk, a pipe of some width, and the folder for temporary files."""

import os
import resource
import subprocess

from repositories import RepositoryScenario
from scenario import WHITTLE, Scenario, main


class FullDisk(RepositoryScenario):
    def test_no_command_claims_to_have_written_its_output(self):
        self.write("costs.out", "events: Ir\nfl=app.c\nfn=main\n14 3\n")
        (self.outside / "pg_test_timing").symlink_to(WHITTLE)
        reports = ["report costs.out", "annotate costs.out", "diff costs.out costs.out", "size /bin/sh", "run",
                   "check --against main", "history main"]
        lines = [*reports, *(f"{line} --json" for line in reports), "export costs.out --format folded", "--version",
                 "report --help"]
        commands = [[WHITTLE, *line.split()] for line in lines] + [[self.outside / "pg_test_timing", "--version"]]
        with open("/dev/full", "w") as full:
            for command in commands:
                with self.subTest(command[1:]):
                    result = self.execute(*command, stdout=full, status=None)
                    self.assertNotEqual(result.returncode, 0)
                    self.assertRegex(result.stderr, "cannot write.*No space left")

    def test_json_that_is_lost_on_standard_error_fails_the_run(self):
        with open("/dev/full", "w") as full:
            self.whittle("run", "--json", "--", "true", stderr=full, status=125)
            self.whittle("run", "--", "true", stderr=full, status=0)


class TemporaryFolder(RepositoryScenario):
    def test_a_missing_one_is_named_with_its_variable(self):
        for folder in "missing", "app.c":
            for line in "history main", "run --engine cachegrind -- true":
                with self.subTest(line, folder=folder):
                    result = self.whittle(*line.split(), env={**self.env, "TMPDIR": folder}, status=125)
                    self.assertIn(f"TMPDIR={folder}", result.stderr)


class FoldedStacks(Scenario):
    def test_they_may_be_larger_than_memory(self):
        depth, name_bytes, memory_bytes = 500, 2000, 128 << 20
        names = [f"{level:04}".ljust(name_bytes, "x") for level in range(depth + 1)]
        calls = [f"fn={names[level]}\n1 1\ncfn={names[level + 1]}\ncalls=1 1\n1 {depth - level}\n"
                 for level in range(depth)]
        self.write("deep.out", "version: 1\nevents: Ir\n" + "".join(calls))

        def limit_memory():
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))

        for destination in "-", "/dev/stdout":
            command = [WHITTLE, "export", "deep.out", "--format", "folded", "-o", destination]
            with subprocess.Popen(command, cwd=self.dir, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                  preexec_fn=limit_memory) as export:
                assert export.stdout
                sizes = [len(line) for line in export.stdout]
            self.assertEqual((export.returncode, len(sizes)), (0, depth))
            self.assertGreater(sum(sizes), memory_bytes)

    def test_a_failure_half_way_leaves_the_earlier_file(self):
        self.write("wide.out", "events: Ir\n" + "".join(f"fn={'f' * 200}{number}\n1 1\n" for number in range(2000)))
        earlier = self.write("stacks.txt", "earlier")
        result = self.whittle("export", "wide.out", "--format", "folded", "-o", earlier, status=2,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000,) * 2))
        self.assertIn("cannot write", result.stderr)
        self.assertEqual((earlier.read_text(), sorted(os.listdir(self.dir))), ("earlier", ["stacks.txt", "wide.out"]))


class Width(Scenario):
    NESTING = "Wrapper<" * 40, ">" * 40

    def rows(self, names, *command, **variables):
        self.write("none.out", "events: Ir\nfl=a.cpp\nfn=main\n1 1\n")
        self.write("long.out", "events: Ir\nfl=a.cpp\nfn=main\n1 1\n" + "".join(f"fn={name}\n1 7\n" for name in names))
        output = self.whittle(*command, "long.out", env={**self.env, **variables}).stdout
        return [line for line in output.splitlines() if line.endswith(" a.cpp")]

    def instance(self, argument):
        return f"void store::Table<{argument.join(self.NESTING)}>::insert<int>(int)"

    def test_one_long_name_widens_no_other_row(self):
        long_row, short_row = self.rows([self.instance("char")], "report")
        self.assertIn(self.instance("char"), long_row)
        self.assertLess(len(short_row), 40)

    def test_columns_shortens_names_in_a_pipe_and_keeps_them_apart(self):
        names = [self.instance(argument) for argument in ("char", "long", "Pair<char, long>", "Pair<long, long>")]
        for command in ["report"], ["diff", "none.out"]:
            for columns in 50, 100:
                with self.subTest(command, columns=columns):
                    rows = [row for row in self.rows(names, *command, COLUMNS=str(columns)) if "main" not in row]
                    self.assertEqual(len(set(rows)), len(names))
                    self.assertLessEqual(max(map(len, rows)), columns)
            self.assertIn("insert [long]", "".join(rows))

    def test_columns_that_is_no_number_is_ignored(self):
        for columns in "", "0", "wide", "-4", "30x":
            self.assertIn(self.instance("char"), self.rows([self.instance("char")], "report", COLUMNS=columns)[0])


if __name__ == "__main__":
    main()
