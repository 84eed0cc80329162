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
