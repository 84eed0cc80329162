"""whittle time on real commands. No check here depends on how busy the machine is."""

import csv
import json
import os
import pty
import random
import shutil
import signal
import statistics
import subprocess
import sys
import time

from scenario import WHITTLE, Scenario, main


class TimeScenario(Scenario):
    def results(self, *arguments):
        return self.whittle_json("time", *arguments)["results"]

    def log(self):
        return (self.dir / "log").read_text().split()


class Comparing(TimeScenario):
    def test_each_later_command_is_compared_with_the_first(self):
        # Sixteen rounds leave room for a few that load reverses.
        report = self.whittle_json("time", "--runs", "16", "sleep 0.06", "true", "sleep 0.2")
        self.assertEqual([each["verdict"] for each in report["comparisons"]], ["faster", "slower"])
        for comparison in report["comparisons"]:
            self.assertTrue(comparison["low"] <= comparison["ratio"] <= comparison["high"])
        self.assertGreaterEqual(report["results"][2]["min"], 0.2)

    def test_the_text_has_a_plot_and_a_verdict(self):
        text = self.whittle("time", "true", "sleep 0.1").stdout
        self.assertRegex(text, r"A │.{60}│\nB │.{60}│")
        self.assertRegex(text, r"B is .* slower than A: ratio [\d.]+, 95% confidence interval [\d.]+ to [\d.]+")

    def test_no_difference_says_what_could_have_been_seen(self):
        texts = (self.whittle("time", "--runs", "6", "true", "true").stdout for _ in range(10))  # 1 in 32 is a win.
        self.assertRegex(next(text for text in texts if "No difference" in text),
                         r"smallest change .* is [\d.]+%.\n.*`whittle run")

    def test_one_round_gives_no_verdict(self):
        self.assertIn("needs more rounds", self.whittle("time", "--runs", "1", "true", "sleep 0.01").stdout)

    def test_rounds_are_shuffled(self):
        self.results("--runs", "40", "--shell", "sh", "echo a >>log", "echo b >>log")
        log = self.log()
        self.assertEqual(set(zip(log[::2], log[1::2])), {("a", "b"), ("b", "a")})

    def test_limits_on_the_number_of_runs(self):
        self.assertEqual(len(self.results("--max-runs", "4", "true")[0]["times"]), 4)
        self.assertEqual(len(self.results("--min-runs", "12", "--max-time", "1e-6", "true")[0]["times"]), 12)


class Measuring(TimeScenario):
    def test_memory_is_the_commands_own(self):
        large, small = self.results("--runs", "2", "dd if=/dev/zero bs=64M count=1", "true")
        self.assertTrue(all(64 << 20 < peak < 72 << 20 for peak in large["memory_usage_byte"]))
        self.assertLess(max(small["memory_usage_byte"]), 5 << 20)
        self.assertGreater(min(large["minor_faults"]), max(small["minor_faults"]))
        self.assertGreater(large["user"] + large["system"], small["user"] + small["system"])

    def test_bytes_of_io_are_exact(self):
        for output in ("null", "pipe", "./out"):
            more, less = self.results("-r2", "--output", output, "-L", "n", "300000,100000", "head -c {n} /dev/zero")
            if more["read_bytes"] is None:
                self.skipTest("this kernel keeps no account of I/O")
            self.assertEqual(more["written_bytes"], [300000] * 2)
            self.assertEqual(more["read_bytes"][0] - less["read_bytes"][1], 200000)

    def test_waiting_is_a_voluntary_switch(self):
        result, = self.results("--runs", "1", "--shell", "sh", "sleep 0.02; sleep 0.02; sleep 0.02")
        self.assertGreaterEqual(result["voluntary_switches"][0], 3)

    def test_hardware_counts_or_a_note(self):
        report = self.whittle_json("time", "--runs", "1", "true")
        text = self.whittle("time", "--runs", "1", "true").stdout
        self.assertEqual("hardware counters" in text, not report["hardware_counters"])
        self.assertEqual(report["results"][0]["instructions"] is None, not report["hardware_counters"])


class Running(TimeScenario):
    def test_hooks_run_in_order(self):
        hooks = [word for hook in ("setup", "prepare", "conclude", "cleanup")
                 for word in (f"--{hook}", f"echo {hook} >>log")]
        result, = self.results("--warmup", "1", "--runs", "2", *hooks, "sh -c 'echo run >>log'")
        self.assertEqual(self.log(), ["setup", *["prepare", "run", "conclude"] * 3, "cleanup"])
        self.assertEqual(len(result["times"]), 2)

    def test_each_command_can_have_its_own_preparation(self):
        self.results("--runs", "5", "-p", "touch a", "-p", "touch b", "rm a", "rm b")

    def test_there_is_no_shell_unless_asked(self):
        self.assertIn("without a shell", self.whittle("time", "--runs", "1", "echo hi >out").stderr)
        self.assertFalse((self.dir / "out").exists())
        self.whittle("time", "--runs", "1", "--shell", "bash --norc", "[[ a ]] && echo hi >out")
        self.assertTrue((self.dir / "out").exists())

    def test_words_are_split_as_a_shell_splits_them(self):
        pieces = ["a", "é", " ", "\t", "''", '""', "'b $c \\'", '"d \\" \\$ \\e \'"', "\\ ", "\\'", "\\\n", "\udcff"]
        chooser = random.Random(1)
        lines = ["printf '<%s>' " + "".join(chooser.choices(pieces, k=12)) for _ in range(25)]
        for line in lines:
            ours = self.whittle("time", "--runs", "1", "--style", "none", "--show-output", line)
            self.assertEqual(ours.stdout, self.execute("sh", "-c", line).stdout, line)
            self.assertNotIn("without a shell", ours.stderr)

    def test_a_command_after_two_dashes_keeps_its_words(self):
        self.write("in put", "text")
        self.whittle("time", "-r", "2", "--input", "in put", "--output", "./out", "--", "sed", "s/x/ 'x' /")
        self.assertEqual((self.dir / "out").read_text(), "te 'x' t")

    def test_parameters(self):
        results = self.results("-r", "1", "-L", "w", r"a,b\,c", "-P", "n", "0.1", "0.3", "-D", "0.2", "echo {w} {n}")
        self.assertEqual([each["command"] for each in results],
                         ["echo a 0.1", "echo b,c 0.1", "echo a 0.3", "echo b,c 0.3"])
        self.assertEqual(results[1]["parameters"], {"w": "b,c", "n": "0.1"})
        named = self.results("-r", "1", "--reference", "true", "-P", "n", "1", "2", "-n", "n={n}", "echo {n}")
        self.assertEqual([each["command"] for each in named], ["true", "n=1", "n=2"])

    def test_setups_that_could_overwrite_each_other_get_a_warning(self):
        result = self.whittle("time", "-r", "1", "-L", "n", "1,2", "--setup", "echo {n} >built", "cat built")
        self.assertIn("every --setup runs before", result.stderr)

    def test_progress_is_shown_only_on_a_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.whittle("time", "--runs", "3", "true", stderr=theirs, env=dict(self.env, TERM="xterm"))
        os.close(theirs)
        self.assertIn(b"0/3 rounds", os.read(ours, 4096))
        self.assertNotIn("0/3", self.whittle("time", "--runs", "3", "true").stderr)

    def test_ctrl_c_ends_the_command_and_reports_the_finished_rounds(self):
        script = "echo run >>log; [ $(wc -l <log) -lt 4 ] || { touch waiting; exec sleep 1000; }"
        command = [WHITTLE, "time", "--json", "--shell", "sh", "--cleanup", "touch clean", script]
        with subprocess.Popen(command, cwd=self.dir, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            try:
                while process.poll() is None and not (self.dir / "waiting").exists():
                    time.sleep(0.01)
                process.send_signal(signal.SIGINT)
                output, _ = process.communicate(timeout=60)
            finally:
                process.kill()
        self.assertEqual((process.returncode, len(json.loads(output)["results"][0]["times"])), (130, 3))
        self.assertTrue((self.dir / "clean").exists())


class Failing(TimeScenario):
    def test_a_failing_command_is_an_error_and_is_cleaned_up_after(self):
        self.write("old.json", "kept")
        result = self.whittle("time", "-c", "touch clean", "--export-json", "old.json", "true", "false", status=125)
        self.assertIn("`false` exited with status 1", result.stderr)
        self.assertEqual((result.stdout, (self.dir / "old.json").read_text()), ("", "kept"))
        self.assertTrue((self.dir / "clean").exists())

    def test_each_kind_of_failure_is_named(self):
        self.write("plain", "")
        for cause, words in {"No such file": ["-i", "no-such-program"], "Permission denied": ["./plain"],
                             "signal 9": ["sh -c 'kill -9 $$'"], "preparation `exit 3`": ["-p", "exit 3", "true"],
                             "its input": ["--input", "absent", "true"]}.items():
            self.assertIn(cause, self.whittle("time", *words, status=125).stderr)

    def test_unquoted_arguments_are_not_taken_for_commands(self):
        self.assertIn("`whittle time -- sleep 0.01`", self.whittle("time", "sleep", "0.01", status=2).stderr)

    def test_failures_can_be_ignored_but_not_silently(self):
        report = self.whittle_json("time", "--runs", "2", "--ignore-failure", "sh -c 'exit 7'")
        self.assertEqual(report["results"][0]["exit_codes"], [7, 7])
        self.assertIn("failed in 2 of 2 runs", report["warnings"][0])

    def test_bad_usage_is_refused_before_anything_runs(self):
        self.whittle("time", status=2)
        for words in (["-r", "0"], ["-w", "-1"], ["-m", "5", "-M", "2"], ["-r", "2", "-m", "2"], [""], ["echo 'open"],
                      ["-p", "a", "-p", "b"], ["-P", "n", "1", "x"], ["-P", "n", "1", "999999999999"], ["-L", "n"],
                      ["--output", "nul"], ["--export-json", "absent/out.json"], ["--max-time", "0"]):
            self.assertTrue(self.whittle("time", "touch ran", *words, status=2).stderr)
        self.assertFalse((self.dir / "ran").exists())


def counting_to(limit):
    """A shell command that only computes, for about a microsecond a step."""
    return f"i=0; while [ $i -lt {limit} ]; do i=$((i + 1)); done"


WORK = counting_to(20_000)


class SharedCoreScenario(TimeScenario):
    def share(self, *arguments, trials=1, **options):
        return self.whittle("time", "--shared-core", "--runs", trials, "--shell", "sh", *arguments, **options)

    def report(self, *arguments, **options):
        return json.loads(self.share("--json", *arguments, **options).stdout)

    def warnings(self, *arguments):
        return "\n".join(self.report(*arguments)["warnings"])


class SharingACore(SharedCoreScenario):
    def test_the_verdict_is_on_cpu_time(self):
        report = self.report(WORK, "sleep 0.1", counting_to(100_000), trials=6)
        self.assertEqual([each["verdict"] for each in report["comparisons"]], ["faster", "slower"])
        self.assertEqual(report["method"], "shared-core")
        for result in report["results"]:
            self.assertEqual((len(result["trial_times"]), len(result["exit_codes"])), (6, len(result["times"])))
            self.assertAlmostEqual(result["mean"], result["user"] + result["system"])

    def test_commands_run_at_once_on_one_core_and_the_shorter_restarts(self):
        where = "grep Cpus_allowed_list /proc/self/status | cut -f2 >>log"
        short, long = self.report(f"{where}; echo >>laps",
                                  f"{where}; until [ $(cat laps | wc -l) -ge 5 ]; do sleep 0.01; done")["results"]
        self.assertGreaterEqual(len(short["times"]), 5)
        self.assertEqual(len(self.log()), len(short["times"]) + len(long["times"]))
        self.assertRegex(" ".join(set(self.log())), r"^\d+$")

    def test_no_run_is_cut_off_and_each_has_its_hooks(self):
        hooks = [word for hook in ("setup", "prepare", "conclude", "cleanup")
                 for word in (f"--{hook}", f"echo {hook} >>log{{n}}")]
        report = self.report("-L", "n", "1,7", "--warmup", "1", *hooks, "sleep 0.0{n}; echo run >>log{n}", trials=2)
        for result in report["results"]:
            self.assertEqual((self.dir / ("log" + result["parameters"]["n"])).read_text().split(),
                             ["setup", *["prepare", "run", "conclude"] * (1 + len(result["times"])), "cleanup"])

    def test_hooks_are_not_pinned(self):
        self.share("-L", "n", "1,2", "--setup", "nproc >>log", "--prepare", "nproc >>log # {n}", "sleep 0.1")
        self.assertEqual(set(self.log()), {self.execute("nproc").stdout.strip()})

    def test_children_that_nobody_waits_for_are_counted(self):
        alone, orphan = self.report("true", "dd if=/dev/zero bs=64M count=1 &")["results"]
        self.assertGreater(min(orphan["memory_usage_byte"]), 64 << 20)
        self.assertGreater(orphan["median"], alone["median"])

    def test_every_format_says_that_it_has_cpu_times(self):
        text = self.share("--export-csv", "csv", "--export-markdown", "md", "true", WORK, trials=2).stdout
        self.assertIn("By CPU time on one shared core, in 2 trials:", text)
        self.assertNotIn("wall", text)
        self.assertIn("Mean CPU [", (self.dir / "md").read_text())
        rows = csv.DictReader((self.dir / "csv").read_text().splitlines())
        self.assertEqual([row["method"] for row in rows], ["shared-core"] * 2)

    def test_json_has_no_trace_of_it_unless_asked(self):
        report = self.whittle_json("time", "--runs", "1", "true")
        self.assertFalse({"method", "trial_times"} & {*report, *report["results"][0]})

    def test_ctrl_c_ends_every_command_and_reports_the_finished_trials(self):
        script = "[ -e hang ] || exec sleep 0.3; : >waiting{n}; exec sleep 1000"
        # The slower command runs once in a trial, so both have been prepared twice only in a later one.
        prepare = "[ ! -e once{n} ] || touch twice{n}; touch once{n}; [ ! -e twice1 -o ! -e twice2 ] || touch hang"
        command = [WHITTLE, "time", "--shared-core", "--json", "--shell", "sh", "-L", "n", "1,2", "--prepare", prepare,
                   "--conclude", "rm -f waiting{n}", "--cleanup", "touch clean", script]
        with subprocess.Popen(command, cwd=self.dir, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            try:
                while process.poll() is None and not list(self.dir.glob("waiting*")):
                    time.sleep(0.01)
                process.send_signal(signal.SIGINT)
                output, _ = process.communicate(timeout=60)
            finally:
                process.kill()
        self.assertEqual(process.returncode, 130)
        self.assertIn("interrupted; these are the trials that were finished", json.loads(output)["warnings"])
        self.assertEqual((list(self.dir.glob("waiting*")), (self.dir / "clean").exists()), ([], True))


class DoubtingASharedCore(SharedCoreScenario):
    def test_commands_that_only_compute_get_no_warning(self):
        self.write("input", "read by both")
        with open(self.dir / "errors", "w") as errors:
            report = self.report("--show-output", "-L", "n", "1,2", WORK + " <input >out{n}", stderr=errors)
        self.assertEqual(report["warnings"], [])

    def test_a_command_that_sleeps(self):
        self.assertRegex(self.warnings("sleep 1.5", "sleep 1.5; true"), "`sleep 1.5` waits .*\n`sleep 1.5; true` waits")

    def test_a_command_that_leaves_the_core(self):
        cores = ",".join(map(str, os.sched_getaffinity(0)))
        if "," not in cores:
            self.skipTest("there is only one core")
        warnings = self.warnings("-n", "itself", "-n", "child", "-n", "stays", f"exec taskset -c {cores} true",
                                 f"taskset -c {cores} sleep 1; true", "sleep 0.1")
        self.assertEqual([line.split("`")[1] for line in warnings.splitlines() if "affinity" in line],
                         ["itself", "child"])

    def test_a_command_that_discards_its_children(self):
        self.write("discard.py", "import os, signal\nsignal.signal(signal.SIGCHLD, signal.SIG_IGN)\n"
                                 "os.system('sleep 1')")
        self.assertIn("ignores SIGCHLD", self.warnings(f"{sys.executable} discard.py", "sleep 0.1"))

    def test_a_file_that_both_commands_name(self):
        self.assertIn("/out changed while both", self.warnings("echo a >out", "dd if=/dev/null of=./out"))

    def test_a_file_that_both_commands_hold_open(self):
        self.write("script", "exec >>hidden; for step in 1 2 3 4; do sleep 0.3; echo $step; done")
        self.assertIn("/hidden changed while both", self.warnings("sh script a", "sh script b"))


class FailingOnASharedCore(SharedCoreScenario):
    def test_a_failure_lets_the_other_run_end_before_the_cleanup(self):
        result = self.share("--cleanup", "echo cleanup >>log", "sleep 0.2; echo ended >>log", "exit 3", status=125)
        self.assertRegex(result.stderr, "`exit 3` exited with status 3.*ran at once")
        self.assertEqual(self.log(), ["ended", "cleanup", "cleanup"])

    def test_failures_can_be_ignored(self):
        report = self.report("--ignore-failure", "true", "exit 3")
        self.assertEqual(set(report["results"][1]["exit_codes"]), {3})
        self.assertIn("`exit 3` failed in", "".join(report["warnings"]))

    def test_failed_hooks_are_named(self):
        for flag, role in {"--prepare": "preparation", "--conclude": "conclusion"}.items():
            result = self.share(flag, "true", flag, "exit 4", "true", "true", status=125)
            self.assertIn(f"{role} `exit 4`", result.stderr)

    def test_a_daemon_is_refused(self):
        result = self.share("--cleanup", "kill $(cat pid)", "sleep 1000 & echo $! >pid", "sleep 0.5", status=125)
        self.assertRegex(result.stderr, "left a process running.*--setup")

    def test_what_cannot_be_shared_is_refused_before_anything_runs(self):
        for remedy, words in {"a second command": [], "in groups": ["-P", "n", "1", "17"],
                              "--output pipe": ["true", "--output", "./out"],
                              "--prepare once for each": ["true", "--prepare", "touch ran"],
                              "--conclude once for each": ["-L", "n", "1,2", "--conclude", "touch ran"]}.items():
            self.assertIn(remedy, self.share("touch ran", *words, status=2).stderr)
        self.assertFalse((self.dir / "ran").exists())


class Exporting(TimeScenario):
    def export(self, program, kind, *words):
        self.execute(*program, "-N", "--runs", "3", f"--export-{kind}", "export", *words)
        return (self.dir / "export").read_text()

    def test_the_summary_is_that_of_the_times(self):
        result, = json.loads(self.export([WHITTLE, "time"], "json", "true"))["results"]
        for name, summarise in {"mean": statistics.mean, "stddev": statistics.stdev, "median": statistics.median,
                                "min": min, "max": max}.items():
            self.assertAlmostEqual(result[name], summarise(result["times"]), places=12)

    def test_exports_have_what_hyperfines_have(self):
        if not shutil.which("hyperfine"):
            self.skipTest("hyperfine is not installed")
        programs = [WHITTLE, "time"], ["hyperfine"]
        words = "-L", "n", "1,2", "echo {n}", "true"
        ours, theirs = (json.loads(self.export(program, "json", *words))["results"] for program in programs)
        for our, their in zip(ours, theirs, strict=True):
            self.assertLessEqual(set(their), set(our))
            self.assertEqual((our["parameters"], our["exit_codes"]), (their["parameters"], their["exit_codes"]))
        ours, theirs = (self.export(program, "csv", *words).splitlines() for program in programs)
        self.assertEqual((ours[0], len(ours)), (theirs[0], len(theirs)))

    def test_names_stay_text(self):
        name = 'a|b, "c" `d` \x1b[31m'
        words = "-n", name, "true"
        self.assertEqual(list(csv.reader(self.export([WHITTLE, "time"], "csv", *words).splitlines()))[1][0], name)
        self.assertIn('| `` a\\|b, "c" `d` \\x1b[31m `` |', self.export([WHITTLE, "time"], "markdown", *words))
        self.assertNotIn("\x1b", self.whittle("time", "-r", "1", *words).stdout)

    def test_a_dash_is_standard_output(self):
        self.assertEqual(json.loads(self.whittle("time", "-r", "1", "--export-json", "-", "true").stdout)["schema"], 1)
        self.assertFalse((self.dir / "-").exists())

    def test_shown_output_stays_out_of_the_json(self):
        result = self.whittle("time", "--runs", "1", "--json", "--show-output", "echo hello")
        self.assertEqual((json.loads(result.stdout)["schema"], result.stderr.split()[0]), (1, "hello"))


if __name__ == "__main__":
    main()
