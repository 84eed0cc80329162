"""What `whittle check` compares besides revisions, and what it does with many benchmarks."""

import json
import shutil

from programs import needs_native_engine
from repositories import CONFIG, PLANTED, RepositoryScenario, source
from scenario import main

CHECK = ("check", "--against", "main")
STRICT = ("--max-increase", "0.01%")
MANY = """\
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline)) void common(long n) { for (long i = 0; i < n; i++) __asm__ volatile(""); }
__attribute__((noinline)) void parser(long n) { for (long i = 0; i < n; i++) __asm__ volatile("PARSER"); }
int main(int count, char** words) {
  long number = atoi(words[1]);
  if (count > 2) {
    FILE* scratch = fopen("scratch", "wx");
    if (scratch == NULL) common(1000000);
    common(20000000);
    remove("scratch");
  }
  common(30000);
  if (number % 2 == 0) parser(1000 + 100 * number);
}
"""


class BuiltAlready(RepositoryScenario):
    def setUp(self):
        super().setUp()
        self.execute("make")
        self.base = shutil.copytree(self.dir, self.outside / "my earlier")
        self.write("app.c", source(mix=PLANTED, main="if (hash == 2) sink = 2;"))
        self.execute("make")

    def test_two_folders(self):
        builds, before = self.builds(), self.snapshot()
        check = self.whittle_json("check", "--base-dir", self.base, *STRICT, status=1)
        self.assertEqual((check["delta"], check["causes"][0]["line"]), (1000, 8))
        self.assertEqual((self.builds(), self.snapshot()), (builds, before))
        self.whittle("check", "--base-dir", self.base)
        for folder in (".", "missing"):
            self.assertIn("--base-dir", self.whittle("check", "--base-dir", folder, status=2).stderr)

    def test_a_base_that_is_no_copy_of_the_project_never_passes(self):
        (self.outside / "empty").mkdir()
        self.whittle("check", "--base-dir", self.outside / "empty", status=125)
        self.write("whittle.toml", CONFIG.replace("./app", f"'{self.dir}/app'"))
        self.assertIn("of the other side", self.whittle("check", "--base-dir", self.base, status=125).stderr)

    def test_jobs_are_refused_where_benchmarks_write_to_the_folders(self):
        self.write("whittle.toml", CONFIG + '[[benchmark]]\nname = "writes"\ncommand = "touch made"\n')
        self.assertIn("leave out --jobs", self.whittle("check", "--base-dir", self.base, "-j", "2", status=125).stderr)

    def test_two_profiles(self):
        old, new, other = (self.outside / name for name in ("old", "new", "other"))
        self.whittle("run", "-q", "-o", old, cwd=self.base)
        self.whittle("run", "-q", "-o", new)
        self.whittle("check", old, new)
        self.assertEqual(self.whittle_json("check", old, new, *STRICT, status=1)["delta"], 1000)
        self.whittle("check", new, old, *STRICT)
        self.whittle("run", "-q", "-o", other, "--", "./app")
        self.assertIn("--hermetic", self.whittle("check", old, other, status=125).stderr)
        self.whittle("run", "-q", "--hermetic", "-o", other, "--", "false", status=1)
        self.assertIn("status 0 and 1", self.whittle("check", old, other, status=125).stderr)
        self.assertIn("--against main", self.whittle("check", "main", status=2).stderr)

    def test_a_program_is_never_compared_with_itself(self):
        benchmark = '[[benchmark]]\nname = "a"\ncommand = ["%s"]\n'
        for config in ('inputs = ["app"]\n' + benchmark % "./app", benchmark % (self.dir / "app"),
                       'inputs = ["app"]\n' + benchmark % 'sh", "-c", "./app app.c'):
            self.write("whittle.toml", config)
            self.assertIn("--base-dir", self.whittle(*CHECK, status=125).stderr)


class ComingAndGoing(RepositoryScenario):
    def verdicts(self, status=0):
        return {one["name"]: one["verdict"] for one in self.whittle_json(*CHECK, *STRICT, status=status)["benchmarks"]}

    def test_a_benchmark_and_its_target_in_one_change(self):
        self.branch()
        second = '[[benchmark]]\nname = "second"\ncommand = "./second"\n'
        config = CONFIG.replace('"make"', '"make && cc -o second second.c"') + second
        self.commit("Another", {"second.c": "int main(void) {}\n", "whittle.toml": config})
        self.assertEqual(self.verdicts(), {"hash": "pass", "second": "new"})
        self.write("app.c", source(mix=PLANTED))
        self.assertEqual(self.verdicts(1), {"hash": "fail", "second": "new"})
        self.write("second.c", "int main(void) { return 1; }\n")
        self.assertEqual(self.verdicts(125)["second"], "could-not-measure")

    def test_a_new_name_hides_no_rise(self):
        self.write("whittle.toml", CONFIG.replace('"hash"', '"renamed"'))
        self.assertEqual(self.verdicts(), {"renamed": "pass", "hash": "removed"})
        self.write("app.c", source(mix=PLANTED))
        self.assertEqual(self.verdicts(1)["renamed"], "fail")

    def test_a_lone_benchmark_stands_at_the_top_beside_a_removed_one(self):
        self.write("whittle.toml", CONFIG.replace('"hash"', '"renamed"'))
        check = self.whittle_json(*CHECK)
        self.assertEqual((check["name"], check["status"], check["delta"]), ("renamed", "ok", 0))

    def test_an_old_benchmark_that_was_broken_is_not_new(self):
        self.commit("Broken", {"app.c": source(main="return 1;")})
        self.write("app.c", source())
        self.assertEqual(self.verdicts(125), {"hash": "could-not-measure"})

    def test_same_output(self):
        self.branch()
        self.write("app.c", source().replace("400", "399"))
        self.configure("same_output = false")
        self.assertNotIn("output", self.whittle(*CHECK).stderr)
        self.configure("same_output = true")
        self.commit("Cheaper\n\nWhittle-Accept: hash", {})
        self.assertIn("Whittle-Accept: hash output (why)", self.whittle(*CHECK, status=1).stdout)
        self.commit("Explain\n\nWhittle-Accept: hash output (one round was too many)", {})
        self.assertEqual(self.verdicts(), {"hash": "accepted"})

    def test_a_trailer_that_git_does_not_read_is_pointed_out(self):
        self.branch()
        self.commit("Slower\n\nWhittle-Accept: all\n\nMore words.", {"app.c": source(mix=PLANTED)})
        self.assertIn("last paragraph", self.whittle(*CHECK, *STRICT, status=1).stderr)
        self.commit("Explain\n\nWhittle-Accept: ha* 1%", {})
        self.assertEqual(self.verdicts(), {"hash": "accepted"})

    @needs_native_engine
    def test_changed_lines_that_no_benchmark_ran_are_named(self):
        self.write("app.c", source(main="if (sink) {\n  // Never.\n  puts(\"never\");\n}"))
        self.assertEqual(self.whittle_json(*CHECK)["not_run"], [{"file": "app.c", "line": 16}])
        self.assertIn("No benchmark ran these changed lines: app.c:16", self.whittle(*CHECK).stdout)


class Many(RepositoryScenario):
    def start(self, count, argument=""):
        tables = "".join(f'[[benchmark]]\nname = "group{number % 3}/{number}"\ncommand = "./app {number} {argument}"\n'
                         for number in range(count))
        self.commit("Many", {"app.c": MANY.replace("PARSER", ""), "whittle.toml": f'build = "make"\n{tables}'})
        self.branch()
        self.commit("Slower", {"app.c": MANY.replace("PARSER", "nop")})

    def counts(self, *options, status=1):
        check = self.whittle_json(*CHECK, *options, status=status)
        return {one["name"]: (one["old"], one["new"], one["verdict"]) for one in check["benchmarks"]}

    def forget(self):
        shutil.rmtree(self.dir / ".whittle")

    @needs_native_engine
    def test_the_comment_leads_with_the_one_cause(self):
        self.start(24)
        comment = self.outside / "comment.md"
        self.whittle(*CHECK, "--jobs", "2", "--markdown", comment, status=1)
        lines = comment.read_text().split("<details>")[0].strip().splitlines()
        self.assertEqual(lines[0], "### whittle: over budget")
        self.assertIn("12 over budget and 12 within budget", lines[2])
        self.assertRegex(lines[4], r"^- `app.c:4` in `parser` \(edited\): Ir \+.* and 9 more")
        self.assertEqual((len(lines), self.builds()), (5, 2))

    def test_jobs_shards_and_globs_give_the_same_counts(self):
        self.start(5)
        whole = self.counts()
        self.forget()
        self.assertEqual(self.counts("--jobs", "3"), whole)
        self.forget()
        shards = [self.counts("--shard", f"{shard}/2", status=status) for shard, status in ((1, 1), (2, 0))]
        self.assertEqual(([len(shard) for shard in shards], shards[0] | shards[1]), ([3, 2], whole))
        self.assertNotIn("measuring", self.whittle(*CHECK, status=1).stderr)
        self.assertEqual(self.counts("--shard", "9/9", status=0), {})
        self.assertEqual(set(self.counts("--benchmark", "group1/*")), {"group1/1", "group1/4"})
        self.assertIn("no benchmark called x*", self.whittle(*CHECK, "--benchmark", "x*", status=2).stderr)

    @needs_native_engine
    def test_benchmarks_that_write_one_file_do_not_meet(self):
        self.start(8, "writes")
        together = self.counts("--jobs", "2", status=0)
        self.forget()
        self.assertEqual(together, self.counts(status=0))

    def test_a_run_that_changed_a_file_beside_another_is_made_again_from_the_start(self):
        first_time = "if (fgetc(fopen(\"state\", \"r\")) == 'x') for (int n = 0; n < %d; ++n) mix(n), sink = mix(sink);"
        body = first_time + ' fputs("y", fopen("state", "w"));'
        self.commit("State", {"state": "x", "app.c": source(main=body % 1)})
        self.configure('[[benchmark]]\nname = "other"\ncommand = "true"')
        self.write("app.c", source(main=body % 1000))
        self.whittle("check", "--against", "HEAD", "--jobs", "2", status=1)

    def test_a_run_on_main_fills_the_store(self):
        self.start(2)
        self.git("switch", "main")
        self.whittle("check", "--against", "HEAD")
        self.git("switch", "topic")
        self.assertNotIn("merge base", self.whittle(*CHECK, "--max-increase", "50%").stderr)

    def test_export_all(self):
        self.start(3)

        def exported():
            benchmarks = json.loads(self.whittle("export", "--all", "--format", "bencher").stdout)
            return {name: measures["instructions"]["value"] for name, measures in benchmarks.items()}
        first = exported()
        self.assertEqual(first, {one["name"]: one["totals"]["Ir"] for one in self.whittle_json("run")["benchmarks"]})
        self.write("app.c", MANY.replace("PARSER", "nop; nop"))
        self.assertEqual(exported()["group0/0"], first["group0/0"] + 1000)
        self.assertIn("holds one run", self.whittle("export", "--all", "--format", "pprof", status=2).stderr)


class Store(RepositoryScenario):
    def stored(self, extension):
        [path] = self.dir.glob(f".whittle/store/v1/*/{self.first}{extension}")
        return path

    def test_a_flipped_digit_is_measured_again(self):
        old = self.whittle_json(*CHECK)["old"]
        result = self.stored(".json")
        result.write_text(result.read_text().replace(str(old), str(old + 1_000_000)))
        self.assertEqual(self.whittle_json("history", "main")["points"][0]["totals"]["Ir"], old)

    def test_emptied_functions_are_measured_again(self):
        self.commit("Slower", {"app.c": source(mix=PLANTED)})
        steps = self.whittle_json("history", "main")["steps"]
        whole = self.stored(".functions").read_text()
        for emptied in ("", '{"schema":1,"functions":{}}'):
            self.stored(".functions").write_text(emptied)
            self.assertEqual(self.whittle_json("history", "main")["steps"], steps)
            self.assertEqual(self.stored(".functions").read_text(), whole)

    @needs_native_engine
    def test_a_result_depends_on_the_loaders_list_of_libraries(self):
        self.whittle(*CHECK)
        self.assertIn("/etc/ld.so.cache", json.loads(self.stored(".json").read_text())["outside_files"])

    def test_a_full_disk_is_not_the_commits_fault(self):
        self.write("whittle.toml", CONFIG.replace('"make"', '"cp app.c ${TARGET:-copy} && make"'))
        full = self.whittle_json("history", "main", env={**self.env, "TARGET": "/dev/full"})
        self.assertEqual(full["points"][0]["status"], "build-failed")
        self.assertEqual(self.whittle_json("history", "main")["points"][0]["status"], "ok")

    def test_history_pairs_a_renamed_function(self):
        self.commit("Rename", {"app.c": source(mix=PLANTED).replace("mix(", "stir(")})
        [step] = self.whittle_json("history", "main")["steps"]
        self.assertEqual([(row["name"], row["delta"]) for row in step["functions"]], [("stir", 1000)])


if __name__ == "__main__":
    main()
