"""`whittle history`, `whittle bisect` and the result store."""

import csv
import io
import os
import shutil
import signal
import subprocess
import time

from programs import needs_native_engine
from repositories import CONFIG, MAKEFILE, PLANTED, RepositoryScenario, source
from scenario import BUILD, ROOT, WHITTLE, main


class HistoryScenario(RepositoryScenario):
    def make_history(self, length, slower, broken=None, hanging=None):
        """Every commit has other source, so that each needs a build."""
        commits = [self.first]
        for number in range(1, length):
            body = {broken: "syntax error", hanging: "pause();"}.get(number, "")
            text = source(mix=PLANTED if number >= slower else "", main=body) + f"// {number}\n"
            commits.append(self.commit(f"Commit {number}", {"app.c": text}))
        return commits

    def stored_revisions(self):
        return {path.stem for path in self.dir.glob(".whittle/store/v1/*/*.json")}


class History(HistoryScenario):
    def test_sixteen_commits_have_two_gaps_and_one_step(self):
        commits = self.make_history(16, slower=11, broken=4, hanging=7)
        self.configure('timeout = "4s"')
        history = self.whittle_json("history", f"{self.first}..HEAD", "--jobs", "2")
        self.assertEqual([point["revision"] for point in history["points"]], commits)
        self.assertEqual({number: point["status"] for number, point in enumerate(history["points"])
                          if point["status"] != "ok"}, {4: "build-failed", 7: "timeout"})
        self.assertEqual(len({point["totals"]["Ir"] for point in history["points"] if point["totals"]}), 2)
        [step] = history["steps"]
        self.assertEqual((step["from"], step["to"], step["delta"]), (commits[10], commits[11], 1000))
        self.assertEqual([function["name"] for function in step["functions"]], ["mix"])

        table = self.whittle("history", "HEAD", "--baseline", "HEAD")
        self.assertEqual(table.stderr, "", "nothing is measured again")
        self.assertRegex(table.stdout, rf"{commits[0][:10]} .* 99\.95% +█ ")
        self.assertRegex(table.stdout, rf"{commits[15][:10]} .* 100\.00% +█{{12}} ")
        self.assertRegex(table.stdout, r"\+1,000 +mix")

        shutil.rmtree(self.dir / ".whittle")
        bisection = self.whittle_json("bisect", self.first, "HEAD")
        self.assertEqual(bisection["culprits"], [commits[11]])
        self.assertLessEqual(bisection["probes"], 6)
        self.assertRegex(self.whittle("bisect", self.first, "HEAD").stdout, r"(?s)Commit 11.*app\.c:8 .* sink = 1;")

    def test_tags_steps_and_a_change_of_flags(self):
        commits = self.make_history(5, slower=2)
        commits.append(self.commit("=1+1, \x1b[2J", {"Makefile": MAKEFILE.replace("-O1", "-O0")}))
        self.git("tag", "v1", commits[1])
        self.git("tag", "--annotate", "--message", "Two", "v2", commits[5])
        self.git("tag", "other", commits[3])
        picked = self.whittle_json("history", "HEAD~4..", "--steps", "3")["points"]
        self.assertEqual([point["revision"] for point in picked], commits[1::2])
        table = self.whittle("history", "--tags", "v*").stdout
        self.assertIn("flags: -O1 -> -O0", table)
        self.assertNotIn("\x1b", table)
        rows = list(csv.DictReader(io.StringIO(self.whittle("history", "--tags", "v*", "--csv").stdout)))
        self.assertEqual([(row["label"], int(row["Ir"])) for row in rows],
                         [(point["label"], point["totals"]["Ir"]) for point in picked[::2]])
        self.assertTrue(rows[1]["subject"].startswith("'=1+1,"))
        self.assertEqual(len(self.whittle("history", "--csv", "v2..v2").stdout.splitlines()), 2)

    @needs_native_engine
    def test_every_event_has_a_history(self):
        self.commit("Store more", {"app.c": source(mix=PLANTED)})
        for event in "Ir Rep Sys I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw Bc Bcm Bi Bim".split():
            history = self.whittle_json("history", "HEAD", "--event", event)
            self.assertEqual([event in point["totals"] for point in history["points"]], [True, True])
            if event in ("Ir", "Dw"):
                self.assertEqual(history["steps"][0]["functions"][0]["delta"], 1000)

    def test_a_series_measures_builds_that_exist(self):
        series = '[[benchmark]]\nname = "hash"\ncommand = "app"\n'
        for label, mix in (("1.0", ""), ("1.1", None), ("2.0", PLANTED)):
            self.write(f"releases/{label}/app.c", source(mix=mix or ""))
            if mix is not None:
                self.execute("cc", "-g", "-O1", "-o", "app", "app.c", cwd=self.dir / "releases" / label)
            series += (f'[[point]]\nlabel = "{label}"\ndate = 2022-11-16\nenv = {{ PATH = "{label}" }}\n'
                       f'artifacts = ["{label}/app"]\n')
        self.write("releases/series.toml", series)
        history = self.whittle_json("history", "--series", "releases/series.toml")
        self.assertEqual([point["status"] for point in history["points"]], ["ok", "build-failed", "ok"])
        [step] = history["steps"]
        self.assertEqual((step["from"], step["to"], step["delta"]), ("1.0", "2.0", 1000))
        shutil.copy(self.dir / "releases/1.0/app", self.dir / "releases/2.0/app")
        self.assertEqual(self.whittle_json("history", "--series", "releases/series.toml")["steps"], [])

    def test_a_series_is_measured_again_when_an_input_changes(self):
        self.write("data/sets/words", "")
        (self.dir / "link").symlink_to("data/sets/words")
        for name in ("data", "link", "data/sets/words"):
            self.write("series.toml", f'inputs = ["{name}"]\n[[benchmark]]\nname = "count"\n'
                                      'command = "wc -w data/sets/words"\n[[point]]\nlabel = "1"\n')
            counts = []
            for words in (10, 10_000):
                self.write("data/sets/words", "word " * words)
                counts.append(self.whittle_json("history", "--series", "series.toml")["points"][0]["totals"]["Ir"])
            self.assertGreater(counts[1], counts[0] + 10_000, name)

    @needs_native_engine
    def test_a_series_of_libraries_names_their_functions(self):
        old_layout = "-Wl,-z,noseparate-code,-z,max-page-size=0x200000"
        series = '[[benchmark]]\nname = "hash"\ncommand = "./driver"\n'
        for label, mix in (("1", ""), ("2", PLANTED)):
            self.write(f"{label}/app.c", source(mix=mix).replace("main", "work"))
            self.execute("cc", "-O1", "-shared", "-fPIC", old_layout, "-o", "libapp.so", "app.c", cwd=self.dir / label)
            series += f'[[point]]\nlabel = "{label}"\nenv = {{ LD_LIBRARY_PATH = "{label}" }}\n'
        self.write("driver.c", "int work(void);\nint main(void) { return work(); }\n")
        self.execute("cc", "-o", "driver", "driver.c", "-L1", "-lapp")
        self.write("series.toml", series)
        [step] = self.whittle_json("history", "--series", "series.toml")["steps"]
        self.assertEqual(step["functions"][0]["name"], "mix")
        shutil.copy(self.dir / "1/libapp.so", self.dir / "2/libapp.so")
        self.assertEqual(self.whittle_json("history", "--series", "series.toml")["steps"], [])

    def test_bad_usage_is_refused_before_any_build(self):
        for arguments in ((), ("HEAD", "--shard", "0/2"), ("HEAD", "--shard", "3/2"), ("HEAD", "--steps", "0"),
                          ("nowhere..HEAD",), ("--tags", "v*"), ("HEAD", "--csv", "no/folder/x.csv"),
                          ("HEAD", "--baseline", "v9"), ("HEAD", "--event", "cycles"), ("HEAD", "--csv", "--json")):
            self.whittle("history", *arguments, status=2)
        self.assertEqual(self.builds(), 0)


class Bisect(HistoryScenario):
    def test_a_broken_neighbour_gives_the_honest_range(self):
        commits = self.make_history(16, slower=11, broken=10)
        self.assertEqual(self.whittle_json("bisect", self.first, "HEAD")["culprits"], commits[10:12])
        self.assertIn("Both ends must work", self.whittle("bisect", commits[10], "HEAD", status=125).stderr)
        self.assertEqual(self.whittle_json("bisect", commits[11], "HEAD")["culprits"], [])

    def test_it_enters_a_merged_branch(self):
        self.branch()
        commits = self.make_history(4, slower=2)
        self.git("switch", "main")
        self.commit("Docs", {"README.md": "Words\n"})
        self.git("merge", "--no-edit", "topic")
        self.assertEqual(self.whittle_json("bisect", self.first, "main")["culprits"], [commits[2]])


class Store(HistoryScenario):
    def start_history(self, *arguments):
        process = subprocess.Popen([WHITTLE, "history", "HEAD", *arguments], cwd=self.dir, env=self.env,
                                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
        self.addCleanup(process.kill)
        return process

    def test_killed_half_way_it_loses_and_repeats_nothing(self):
        commits = self.make_history(8, slower=6)
        reached = self.outside / "reached"
        stall = f"if grep -q '// 4' app.c && mkdir {reached}; then touch app; sleep 600; fi; make"
        self.write("whittle.toml", CONFIG.replace('"make"', f'"{stall}"'))
        before = self.snapshot()
        process = self.start_history("--jobs", "1")
        while not reached.exists():
            self.assertIsNone(process.poll())
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self.assertEqual(self.snapshot(), before)
        self.assertEqual(self.stored_revisions(), set(commits[:4]))

        resumed = self.whittle_json("history", "HEAD", "--jobs", "1")
        self.assertEqual([point["status"] for point in resumed["points"]], ["ok"] * 8)
        self.assertEqual(self.builds(), 8)

    def test_an_interrupt_ends_all_of_the_benchmark(self):
        pipe = self.outside / "pipe"
        os.mkfifo(pipe)
        hang = f"sleep 20 >{pipe}"
        for keys in (f'command = ["sh", "-c", "({hang}); true"]', f'command = "true"\nprepare = "{hang}"'):
            self.write("whittle.toml", f'[[benchmark]]\nname = "hang"\n{keys}\n')
            process = self.start_history()
            with open(pipe) as until_sleep_ends:
                started = time.monotonic()
                process.terminate()
                until_sleep_ends.read()
            self.assertLess(time.monotonic() - started, 15)
            self.assertEqual((process.wait(), self.stored_revisions()), (-signal.SIGTERM, set()))

    @needs_native_engine
    def test_under_a_region_only_the_commits_own_faults_are_stored(self):
        def status():
            return self.whittle_json("history", "HEAD..HEAD")["points"][0]["status"]

        tools, short_of_memory = self.outside / "tools", self.outside / "short of memory"
        self.env["PATH"] += f":{tools}"
        self.write("whittle.toml", CONFIG.replace('"./app"', '"wrapper ./app"') + 'region = "mix"\n')
        self.assertEqual((status(), self.stored_revisions()), ("run-failed", set()), "a tool is not installed")
        self.write(tools / "wrapper", f'#!/bin/sh\ntest -e "{short_of_memory}" && kill -9 $$\nexec "$1"\n').chmod(0o755)
        short_of_memory.touch()
        self.assertEqual((status(), self.stored_revisions()), ("run-failed", set()), "it is killed before its region")
        short_of_memory.unlink()
        self.assertEqual(status(), "ok")
        renamed = self.commit("Rename", {"app.c": source().replace("mix(", "stir(")})
        self.assertEqual((status(), self.stored_revisions()), ("run-failed", {self.first, renamed}))

    def test_concurrent_writers_share_the_work(self):
        commits = self.make_history(5, slower=2)
        self.assertEqual([process.wait() for process in [self.start_history() for _ in range(3)]], [0, 0, 0])
        self.assertEqual((self.builds(), self.stored_revisions()), (5, set(commits)))

    def test_merged_shards_equal_one_whole_run(self):
        self.make_history(5, slower=3, broken=1)
        whole = self.whittle_json("history", "HEAD", env={**self.env, "WHITTLE_STORE": str(self.outside / "whole")})
        for shard in "12":
            self.git("clone", ".", self.outside / shard)
            self.whittle("history", "HEAD", "--shard", f"{shard}/2", cwd=self.outside / shard)
        self.assertIn("3 added", self.whittle("store", "merge", self.outside / "1").stdout)
        shutil.copytree(self.outside / "2/.whittle/store", self.dir / ".whittle/store", dirs_exist_ok=True)
        builds = self.builds()
        self.assertEqual(self.whittle_json("history", "HEAD"), whole)
        self.assertEqual(self.builds(), builds)

    def folder_with_gnu_parallel(self):
        """Installing Debian's package would start sysstat's service, so it is unpacked instead."""
        unpacked = BUILD / "gnu-parallel"
        if not shutil.which("parallel") and not unpacked.exists():
            self.execute("apt-get", "download", "parallel", cwd=self.outside)
            self.execute("dpkg-deb", "--extract", *self.outside.glob("parallel_*.deb"), unpacked)
        return unpacked / "usr/bin"

    def test_gnu_parallel_measures_the_shards(self):
        self.make_history(3, slower=2)
        clone = self.outside / "it's a clone"
        self.git("clone", ".", clone)
        self.env.update(PATH=f"{BUILD}:{self.folder_with_gnu_parallel()}:{self.env['PATH']}",
                        PARALLEL_HOME=str(self.outside))
        table = self.execute(ROOT / "examples/ci/parallel-history.sh", ":", clone, 4, "HEAD~2..HEAD").stdout
        self.assertRegex(table, r"\+1,000 +mix")
        self.assertEqual(self.builds(), 3)
        self.assertEqual(len(list(clone.glob(".whittle/shard-*/v1/*/*.json"))), 3)

    def test_damaged_files_are_measured_again(self):
        self.make_history(2, slower=1)
        expected = self.whittle_json("diff", "HEAD~", "HEAD")
        for pattern in ("*.json", "*.whittle"):
            for path in self.dir.glob(f".whittle/store/v1/*/{pattern}"):
                path.write_bytes(path.read_bytes()[:40])
            self.assertEqual(self.whittle_json("diff", "HEAD~", "HEAD"), expected)

    def test_prune_keeps_what_it_is_told_to(self):
        commits = self.make_history(3, slower=1)
        self.whittle("history", "HEAD")
        self.write("README.md", "Not committed\n")
        self.whittle("diff", "HEAD")
        self.assertIn("1 removed", self.whittle("store", "prune").stdout)
        self.assertEqual(self.stored_revisions(), set(commits))
        self.whittle("store", "prune", "--keep", "HEAD~..HEAD", "--work-trees")
        self.assertEqual(self.stored_revisions(), set(commits[1:]))
        self.assertEqual(list(self.outside.glob("cache/**/app.c")), [])


if __name__ == "__main__":
    main()
