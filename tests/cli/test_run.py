"""`whittle run -- COMMAND` with the default engine: streams, statuses, the summary, and what goes wrong."""

import json
import resource
import shutil
import unittest

from programs import PROGRAM, ProgramScenario
from scenario import WHITTLE, main


class Run(ProgramScenario):
    def test_leaves_the_program_its_streams_arguments_and_status(self):
        script = 'read line; echo "$line|$1|$2"; echo complaint >&2; exit 7'
        result = self.whittle("run", "--", "sh", "-c", script, "sh", "--json", "a b", input="hello\n", status=7)
        self.assertEqual(result.stdout, "hello|--json|a b\n")
        self.assertRegex(result.stderr, r"(?s)^complaint\n.*exit status 7")

    def test_the_status_is_kept_where_the_caller_ignores_its_children(self):
        for engine in ([], ["--engine", "cachegrind"]):
            self.execute("env", "--ignore-signal=CHLD", WHITTLE, "run", *engine, "--", "sh", "-c", "exit 7", status=7)

    def test_the_summary_fits_a_screen(self):
        app = self.build(".", PROGRAM)
        summary = self.whittle("run", "--", "./app").stderr
        self.assertIn(f"{self.whittle_json('report')['totals']['Ir']:,}  Ir", summary)
        text, data, bss = map(int, self.execute("size", app).stdout.splitlines()[1].split()[:3])
        self.assertIn(f"text {text:,}, data {data:,}, bss {bss:,}", summary)
        self.assertRegex(summary, r"% +mix +mix.c")
        self.assertIn("whittle report", summary)
        self.assertLessEqual(summary.count("\n"), 24)
        self.assertNotIn("\x1b", summary)
        self.assertNotIn("warning", summary)

    def test_json_is_the_report(self):
        self.build(".", PROGRAM)
        summary = json.loads(self.whittle("run", "--json", "--", "./app").stderr)
        self.assertEqual(summary, self.whittle_json("report"))
        self.assertIn("-O1", summary["objects"][0]["compilers"][0])

    def test_warns_of_a_build_that_nobody_ships(self):
        for flag in ("-O0", "--coverage"):
            self.build(".", PROGRAM, flag)
            self.assertRegex(self.whittle("run", "--", "./app").stderr, f"warning: app .*{flag}")

    def test_the_profile_holds_source_but_no_variables(self):
        self.build(".", PROGRAM)
        self.env["TOKEN"] = "an-unusual-secret"
        contents = {}
        for name, options in (("whole", []), ("bare", ["--no-source"])):
            self.whittle("run", "-q", "-o", name, "--env", "KEY=another-unusual-secret", *options, "--", "./app")
            self.write("frames.zst", (self.dir / name).read_bytes()[20:])
            contents[name] = self.execute("zstd", "-dc", "frames.zst").stdout
            self.assertNotIn("unusual-secret", contents[name])
        self.assertIn("16777619u", contents["whole"])
        self.assertNotIn("16777619u", contents["bare"])

    def test_odd_names_stay_text(self):
        folder = "sp ace\udcff\x1b[31m"
        self.build(folder, PROGRAM)
        self.assertNotIn("\x1b", self.whittle("run", "--", f"{folder}/app").stderr)
        self.assertIn("mix", [row["name"] for row in self.whittle_json("report")["rows"]])

    def test_its_state_stays_out_of_git(self):
        self.execute("git", "init", "-q")
        self.whittle("run", "--", "true")
        self.assertEqual(self.execute("git", "status", "--porcelain").stdout, "")


class Failures(ProgramScenario):
    def setUp(self):
        super().setUp()
        self.earlier = self.write("out", "earlier")

    def assert_refused(self, *arguments, saying, status=125, **options):
        self.assertRegex(self.whittle("run", "-o", "out", *arguments, status=status, **options).stderr, saying)
        self.assertEqual(self.earlier.read_text(), "earlier")
        self.assertEqual(list(self.dir.rglob("*.tmp")), [])

    def test_a_program_that_cannot_start(self):
        self.assert_refused("--", "no-such-program", status=127, saying="cannot find no-such-program in PATH")
        self.assert_refused("--", "./missing", status=127, saying="No such file")
        self.assert_refused("--", "out", status=127, saying=r"write \./out")
        self.assert_refused("--", "./out", status=126, saying="make it executable")
        self.assert_refused("--", "/", status=126, saying="Is a directory")

    def test_bad_usage_is_never_taken_for_the_programs_status(self):
        for options in (["--nonsense"], ["--repeat", "0"], ["--seed", "1"], ["--D1", "1000,3,64"], ["--env", "=x"]):
            self.assert_refused(*options, "--", "true", saying=options[0])

    def test_a_forgotten_separator(self):
        for words in (["ls"], ["ls", "-l"]):
            self.assertIn("after `--`", self.whittle("run", *words, status=2).stderr)

    def test_the_output_is_checked_before_the_run(self):
        for output in ("missing/out", ".", "out/below"):
            result = self.whittle("run", "-o", output, "--", "echo", "ran", status=125)
            self.assertEqual(result.stdout, "")
            self.assertIn(f"cannot write {output}", result.stderr)

    def test_a_disk_that_fills_during_the_run_loses_nothing(self):
        message = self.whittle("run", "-o", "/dev/full", "--", "true", status=125).stderr
        self.assertRegex(message, "No space left.*kept in")
        self.assertEqual(self.whittle_json("report")["command"], ["true"])

    def test_a_limit_on_file_size_leaves_the_earlier_file(self):
        for size in (0, 1000):
            def limit():
                resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
            self.assert_refused("--", "true", preexec_fn=limit, saying="File too large|cut short")

    def test_a_folder_that_cannot_be_written_to(self):
        self.env["XDG_CACHE_HOME"] = str(self.dir / "cache")
        self.whittle("run", "--", "true", cwd="/proc")
        self.assertEqual(self.whittle_json("report", cwd="/proc")["command"], ["true"])

    def test_a_truncated_or_newer_profile(self):
        self.whittle("run", "-o", "whole", "--", "true")
        whole = (self.dir / "whole").read_bytes()
        for content, saying in ((whole[:-9], "truncated"), (whole[:8] + b"\x63" + whole[9:], "newer whittle")):
            self.assertIn(saying, self.whittle("report", self.write("bad", content), status=2).stderr)


@unittest.skipUnless(shutil.which("valgrind"), "Valgrind is not installed")
class CachegrindEngine(ProgramScenario):
    def run_report(self, *arguments):
        return json.loads(self.whittle("run", "--engine", "cachegrind", "--json", *arguments).stderr)

    def test_agrees_with_the_default_engine_on_the_programs_own_code(self):
        self.build(".", PROGRAM, "-O0")
        report = self.run_report("--", "./app")
        self.assertEqual((report["events"], report["complete"]), (["Ir"], True))
        self.assertRegex(report["warnings"][0], "without optimisation")
        self.whittle("run", "--", "./app")

        def own(rows):
            return {row["name"]: row["self"]["Ir"] for row in rows if (row["file"] or "").startswith(str(self.dir))}

        self.assertEqual(set(own(report["rows"])), {"main", "mix", "hash_range", "count_down"})
        self.assertEqual(own(report["rows"]), own(self.whittle_json("report")["rows"]))

    def test_refuses_by_name_what_it_cannot_honour(self):
        for options in (["--cpu", "native"], ["--hermetic"], ["--region", "main"], ["--wait-for-start"], ["--calls"],
                        ["--process", "true"]):
            result = self.whittle("run", "--engine", "cachegrind", *options, "--", "true", status=125)
            self.assertIn(f"cannot honour {options[0]}", result.stderr)

    def test_a_fork_or_an_exec_makes_the_run_incomplete(self):
        for script in ("(:); :", "exec true", "(i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done) >&- 2>&- &"):
            self.assertFalse(self.run_report("--", "sh", "-c", script)["complete"], script)

    def test_counts_that_were_cut_short_are_refused(self):
        result = self.whittle("run", "--engine", "cachegrind", "--", "true", status=125,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)))
        self.assertIn("cut short", result.stderr)

    def test_a_full_temporary_folder_is_not_blamed_on_valgrind(self):
        if self.execute("unshare", "-Urm", "true", status=None).returncode != 0:
            self.skipTest("this machine allows no new namespaces")
        script = 'mkdir full; mount -t tmpfs -o size=4k none full; echo > full/fill; TMPDIR=$PWD/full "$@"'
        result = self.execute("unshare", "-Urm", "sh", "-ec", script, "sh", WHITTLE, "run", "--engine", "cachegrind",
                              "--", "true", status=125)
        self.assertRegex(result.stderr, "No space left.*set TMPDIR")

    def test_says_what_to_install(self):
        self.env["PATH"] = str(self.dir)
        result = self.execute(WHITTLE, "run", "--engine", "cachegrind", "--", shutil.which("true"), status=125)
        self.assertIn("install the package valgrind", result.stderr)


if __name__ == "__main__":
    main()
