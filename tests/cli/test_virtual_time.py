"""The clock of `--hermetic` follows the work done and every timeout, however often it is read."""

from guests import PYTHON, GuestScenario
from scenario import main

MANY_READS = 50_000  # Far more than it takes for a running total to replace recounts.
MILLISECOND = 1_000_000


class VirtualTime(GuestScenario):
    def lines(self, *command, options=(), disabled=""):
        output = self.count(*command, options=["--hermetic", *options], disabled=disabled, timeout=120).stdout
        return [line.split() for line in output.splitlines()]

    def laps(self, *command, **how):
        return {name: int(nanoseconds) for name, nanoseconds, *_ in self.lines(*command, **how)}


class Work(VirtualTime):
    def test_work_takes_the_same_time_after_any_number_of_reads(self):
        program = self.build("hermetic/clock_reads.c")
        for threads in ([], ["older-thread"]):
            with self.subTest(threads):
                few = self.laps(program, "00000", *threads)
                self.assertEqual(len(few), 6 + len(threads))
                for name, lap in few.items():
                    self.assertAlmostEqual(lap, MILLISECOND, delta=2000, msg=name)
                # The reads may have borrowed 200 ns from the first lap.
                many = self.laps(program, MANY_READS, *threads)
                self.assertIn(few.pop("plain") - many.pop("plain"), range(201))
                self.assertEqual(many, few)

    def test_a_running_total_changes_no_reading(self):
        # --calls keeps the total from the start, and a plain run starts to in the middle of the reads.
        command = self.build("hermetic/clock_reads.c"), MANY_READS
        expected = self.laps(*command, options=["--calls"])
        ways = ([], ""), (["--cache-sim"], ""), ([], "lasting-code"), ([], "dead-flags"), ([], "all")
        for options, disabled in ways:
            with self.subTest(options=options, disabled=disabled):
                self.assertEqual(self.laps(*command, options=options, disabled=disabled), expected)

    def test_a_large_program_has_the_same_times_and_counts_either_way(self):
        script = ("import time; reads = [time.monotonic_ns() for _ in range(5000)]; import json, re;"
                  "re.compile(json.dumps(reads[:50])); print(sum(reads), time.monotonic_ns())")
        outcomes = []
        for options in ([], ["--calls"]):
            lines = self.lines(PYTHON, "-I", "-S", "-B", "-c", script, options=options)
            outcomes.append((lines, self.report()["totals"]["Ir"]))
        self.assertEqual(outcomes[0], outcomes[1])


class Timeouts(VirtualTime):
    def test_timeouts_of_sockets_terminals_and_rings(self):
        laps = self.laps(self.build("hermetic/descriptor_timeouts.c"))
        self.assertEqual({name: round(lap / MILLISECOND) for name, lap in laps.items()},
                         {name: 0 if name.startswith("no-") else 100 for name in laps})
        self.assertLessEqual({"read", "part-write", "connect", "terminal"}, set(laps))


class CpuClocks(VirtualTime):
    def test_a_thread_that_reads_no_clock_still_uses_time(self):
        program = self.build("hermetic/cpu_clocks.c")
        for reads in (0, 5000):
            with self.subTest(reads=reads):
                shown = {clock: int(self.lines(program, reads, clock)[0][0])
                         for clock in ("thread", "process", "getrusage", "times", "own")}
                self.assertEqual(shown, {"thread": 50, "process": 50, "getrusage": 50, "times": 50, "own": 0})


if __name__ == "__main__":
    main()
