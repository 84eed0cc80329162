"""whittle clock, on this machine's clocks and on spoiled ones, and beside the real pg_test_timing."""

import json
import os
import platform
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from scenario import ROOT, WHITTLE, Scenario, main

sys.path.append(str(ROOT / "scripts"))
import postgres  # noqa: E402

SOURCES = Path("/sys/devices/system/clocksource/clocksource0")
ON_X86 = platform.machine() == "x86_64"


def catches_interrupt(pid):
    caught = re.search(r"SigCgt:\s*(\w+)", Path(f"/proc/{pid}/status").read_text())[1]
    return int(caught, 16) >> (signal.SIGINT - 1) & 1


class ClockScenario(Scenario):
    def spoiled(self, fault, nanoseconds):
        library = self.dir / "fake_clock.so"
        if not library.exists():
            self.execute("cc", "-O2", "-shared", "-fPIC", "-o", library, ROOT / "tests/cli/fake_clock.c")
        return dict(self.env, LD_PRELOAD=str(library), FAKE_CLOCK=fault, FAKE_CLOCK_NS=str(nanoseconds))

    def interrupted(self, *command):
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            try:
                while process.poll() is None and not catches_interrupt(process.pid):
                    time.sleep(0.01)
                time.sleep(0.2)
                process.send_signal(signal.SIGINT)
                output, _ = process.communicate(timeout=60)
            finally:
                process.kill()
        self.assertEqual(process.returncode, 130)
        return output


class RealClocks(ClockScenario):
    def test_every_clock_is_measured(self):
        report = self.whittle_json("clock", "-d", "1")
        clocks = {clock["name"]: clock for clock in report["clocks"]}
        self.assertLessEqual({"monotonic", "monotonic_raw", "monotonic_coarse", "realtime", "realtime_coarse", "tai",
                              "boottime", "process_cputime", "thread_cputime", "gettimeofday"}, set(clocks))
        for clock in clocks.values():
            self.assertGreater(clock["ns_per_read"], 0)
            self.assertEqual(clock["backwards"], 0)
            self.assertAlmostEqual(sum(bucket["count"] for bucket in clock["histogram"]) / clock["reads"], 1, delta=0.1)
        self.assertEqual(clocks["gettimeofday"]["step_ns"], 1000)
        self.assertEqual(clocks["monotonic_coarse"]["claimed_step_ns"], round(time.clock_getres(6) * 1e9))
        self.assertEqual(report["ns_per_timed_row"], 2 * clocks["monotonic"]["ns_per_read"])
        self.assertLess(abs(clocks["monotonic_raw"]["drift"]["ppm"]), 100)
        if clocks["thread_cputime"]["system_call"] is not None:
            self.assertIs(clocks["thread_cputime"]["system_call"], True)
            self.assertIs(clocks["monotonic_coarse"]["system_call"], False)
        if SOURCES.exists():
            self.assertEqual(report["source"], (SOURCES / "current_clocksource").read_text().strip())
            self.assertEqual(report["available_sources"], (SOURCES / "available_clocksource").read_text().split())
        if ON_X86:
            self.assertLessEqual({"rdtsc", "rdtscp"}, set(clocks))
            self.assertTrue(100e3 < report["counter"]["measured_khz"] < 10e6)
            if "nonstop_tsc" in Path("/proc/cpuinfo").read_text():
                self.assertTrue(report["counter"]["invariant"])

    def test_the_text_has_a_histogram_a_prediction_and_a_verdict(self):
        text = self.whittle("clock", "--duration", "0.2").stdout
        self.assertRegex(text, r"(?s)Clock source: .*reads of monotonic:.*100\.0000%.*EXPLAIN ANALYZE.*Verdict: \w+")
        self.assertIn("reads of tai:", self.whittle("clock", "-d", "0.1", "--histogram", "tai").stdout)

    def test_the_cutoff_ends_the_list_of_differences(self):
        clock = self.whittle_json("clock", "-d", "0.1", "-c", "50")["clocks"][0]
        counts = [difference["count"] for difference in clock["differences"]]
        half = sum(bucket["count"] for bucket in clock["histogram"]) / 2
        self.assertTrue(sum(counts[:-1]) < half <= sum(counts))

    def test_one_cpu_is_no_obstacle(self):
        result = self.execute("taskset", "-c", min(os.sched_getaffinity(0)), WHITTLE, "clock", "-d", "0.1")
        self.assertIn("across cores was not tested", result.stdout)

    def test_ctrl_c_prints_what_there_is(self):
        report = json.loads(self.interrupted(WHITTLE, "clock", "-d", "1000", "--json"))
        self.assertFalse(report["complete"])
        self.assertEqual([clock["name"] for clock in report["clocks"]], ["monotonic"])
        self.assertIn("Histogram", self.interrupted(WHITTLE, "clock", "-d", "1000", "--format", "pg15"))

    def test_usage(self):
        self.assertIn("--cutoff", self.whittle("clock", "-?").stdout)
        self.assertEqual(self.whittle("clock", "-V").stdout, self.whittle("--version").stdout)
        for words in ("-d 0", "-d -1", "-d nan", "-d 1x", "-d 1e30", "-c 101", "--format pg9", "--histogram sundial",
                      "--format pg15 --json"):
            self.assertTrue(self.whittle("clock", *words.split(), status=2).stderr)


class SpoiledClocks(ClockScenario):
    def report(self, fault, nanoseconds, status):
        report = self.whittle_json("clock", "-d", "0.5", env=self.spoiled(fault, nanoseconds), status=status)
        self.assertEqual(report["verdict"], fault)
        return report["clocks"][0]

    def test_backwards(self):
        self.assertEqual(self.report("backwards", 500, status=1)["largest_step_back_ns"], 500)

    def test_coarse(self):
        self.assertEqual(self.report("coarse", 100_000, status=0)["step_ns"], 100_000)

    def test_slow(self):
        self.assertGreater(self.report("slow", 720, status=0)["ns_per_read"], 720)

    def test_skewed(self):
        if len(os.sched_getaffinity(0)) < 2:
            self.skipTest("needs two CPUs")
        clock = self.report("skewed", 10**10, status=1)
        self.assertEqual(clock["backwards"], 0)
        self.assertAlmostEqual(clock["across_cores"]["largest_skew_ns"], 1e10, delta=5e9)

    def test_time_warns_of_a_poor_clock(self):
        result = self.whittle("time", "--runs", "2", "true", env=self.spoiled("coarse", 4_000_000))
        self.assertRegex(result.stderr, "too coarse.*whittle clock")


class PgTestTiming(ClockScenario):
    def setUp(self):
        super().setUp()
        self.link = self.dir / "pg_test_timing"
        self.link.symlink_to(WHITTLE)
        installation = postgres.find()
        self.real = installation.program("pg_test_timing")
        self.env.update(installation.environment(), PATH=f"{self.real.parent}:{os.defpath}")

    def shape(self, output):
        """The text with every figure that varies made 0, in the same columns; the rows must all have one form."""
        opening, loop, title, heading, *rows = output.splitlines()
        self.assertEqual([int(row.split()[0]) for row in rows], [2**bit for bit in range(len(rows))])
        self.assertAlmostEqual(sum(float(row.split()[1]) for row in rows), 100, places=2)
        forms = {re.sub(r" *(?<![.\d])\d+", lambda figure: "0".rjust(len(figure[0])), row) for row in rows[:20]}
        return (opening, re.sub(r"\d+\.\d\d", "0.00", loop), title, heading,
                {re.sub(r"\d", "0", form) for form in forms})

    def test_the_layout_is_that_of_version_15(self):
        real = self.shape(self.execute(self.real, "-d", "1").stdout)
        self.assertEqual(self.shape(self.whittle("clock", "--format", "pg15", "-d", "1").stdout), real)
        linked = self.execute(self.link, "--dur=1")
        self.assertEqual((self.shape(linked.stdout), linked.stderr), (real, ""))

    def test_bad_usage_gets_the_same_words_and_status(self):
        for words in ("-d 0", "-d -1", "-d abc", "-d 1.5", "-d 1x", "-d 99999999999", "-d", "-x", "--foo", "foo",
                      "-d 1 --help", "-d 1 -V"):
            real, ours = (self.execute("pg_test_timing", *words.split(), executable=program, status=1)
                          for program in (self.real, self.link))
            self.assertEqual((ours.stdout, ours.stderr), (real.stdout, real.stderr))
        self.assertRegex(self.execute(self.link, "-?").stdout, r"^Usage: pg_test_timing \[-d DURATION\].*\n$")
        self.assertRegex(self.execute(self.link, "-V").stdout, r"^pg_test_timing \(")
        self.assertIn("range 0..100", self.execute(self.link, "-c", "101", status=1).stderr)

    def test_a_step_back_gets_the_same_words_and_status(self):
        real, ours = (self.execute(program, "-d", "1", env=self.spoiled("backwards", 5_000_000), status=1)
                      for program in (self.real, self.link))
        self.assertEqual((ours.stdout, ours.stderr), (real.stdout, real.stderr))

    def test_a_step_back_within_a_microsecond_is_caught_too(self):
        result = self.whittle("clock", "--format", "pg15", "-d", "0.1", env=self.spoiled("backwards", 1), status=1)
        self.assertIn("Time warp: -1 us", result.stderr)

    def test_the_layout_of_version_19(self):
        rows = r"(?:[ \d]{19}   [ \d]{5}\.\d{4} [ \d]{5}\.\d{4} [ \d]{10}\n)"
        headings = "   % of total  running %      count\n"
        results = (rf"Average loop time including overhead: \d+\.\d\d ns\nHistogram of timing durations:\n"
                   rf" {{14}}<= ns{headings}{rows}+\nObserved timing durations up to 90\.0000%:\n"
                   rf" {{17}}ns{headings}{rows}+\.\.\.\n{rows}")
        tsc = (rf"(\nClock source: RDTSCP\n{results}\nFast clock source: RDTSC\n{results}\nTSC frequency in use: \d+ "
               r"kHz\nTSC frequency from calibration: \d+ kHz\nTSC clock source will .*\n|\nTSC .* not usable.*\n)")
        layout = (r"^Testing timing overhead for 1 second\.\n\nSystem clock source: clock_gettime \(CLOCK_MONOTONIC\)\n"
                  rf"{results}{tsc if ON_X86 else ''}$")
        self.assertRegex(self.whittle("clock", "--format", "pg19", "-d", "1", "-c", "90").stdout, layout)
        self.assertRegex(self.execute(self.link, "-d", "1", "--cutoff=90").stdout, layout)


if __name__ == "__main__":
    main()
