"""The benchmarks' way of taking a ratio: its arithmetic on made-up runs, and its handling of real commands."""

import io
import os
import sys
import tempfile
import unittest
from contextlib import redirect_stdout
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))
from harness import Command, Run  # noqa: E402
from shared_core import Cost, Ratio, costs_of, mean_ratio, on_own_cores, print_ratios, share_core  # noqa: E402


def in_a_row(*runs):
    """Runs that follow one another from time 0, each given as (wall seconds, CPU seconds)."""
    made, now = [], 0
    for wall, cpu in runs:
        made.append(Run(now, now + wall, cpu, 0))
        now += wall
    return made


def burning(seconds):
    """A program that ends once it has had this much CPU time, however busy the machine is."""
    return [sys.executable, "-I", "-S", "-c", f"import time\nwhile time.process_time() < {seconds}: pass"]


class Arithmetic(unittest.TestCase):
    def test_a_machine_that_slows_down_changes_no_ratio(self):
        slow, fast = costs_of([in_a_row((4, 2), (8, 4)), in_a_row((2, 1), (2, 1), (4, 2), (4, 2), (2, 2))], trials=2)
        self.assertEqual((slow.trials, fast.trials), ([2, 4], [1, 2]))
        self.assertEqual(slow / fast, Ratio(2, 0))

    def test_the_last_run_counts_by_its_part_within_the_trial(self):
        _, fast = costs_of([in_a_row((5, 2.5)), in_a_row((4, 2), (4, 7))], trials=1)
        self.assertAlmostEqual(fast.trials[0], (2 + 7 / 4) / (1 + 1 / 4))

    def test_short_runs_are_grouped_into_trials(self):
        slow, _ = costs_of([in_a_row((2, 1), (2, 3), (2, 5), (2, 7)), in_a_row(*[(1, 1)] * 9)], trials=2)
        self.assertEqual(slow.trials, [2, 6])

    def test_errors(self):
        ratio = Cost([1.01, 0.99], 0) / Cost([1, 1], 0)
        self.assertEqual(f"{ratio:.2f}", "1.00x ± 1.0%")
        self.assertEqual(f"{Cost([3], 0) / Cost([2], 0):.1f}", "1.5x")
        self.assertEqual(f"{mean_ratio([Ratio(2, 0.03), Ratio(8, 0.04)]):.1f}", "4.0x ± 2.5%")

    def test_each_group_has_its_own_mean_before_that_of_all(self):
        rows = [[name, Ratio(value, None)] for name, value in (("a", 1), ("b", 4), ("c", 16))]
        with redirect_stdout(io.StringIO()) as table:
            (mean,) = print_ratios("Title", ["Name", "Ratio"], iter(rows), ".0f", ["first", "first", "second"])
        self.assertAlmostEqual(mean.value, 4)
        self.assertEqual(table.getvalue().splitlines()[4:-1], [
            "| a | 1x |", "| b | 4x |", "| geometric mean, first | **2x** |",
            "| c | 16x |", "| geometric mean, second | **16x** |", "| geometric mean, all | **4x** |"])


class RealCommands(unittest.TestCase):
    def test_children_count_and_sleep_does_not(self):
        twice = Command(["sh", "-c", 'sleep 0.2; "$@"; "$@"; :', "sh", *burning(0.15)])
        long, short = share_core(twice, Command(burning(0.15)), trials=1)
        self.assertAlmostEqual((long / short).value, 2, delta=0.2)

    def test_the_commands_have_one_core_and_the_caller_keeps_its_own(self):
        before = os.sched_getaffinity(0)
        with tempfile.TemporaryDirectory() as folder:
            share_core(*(Command(["sh", "-c", f"grep Cpus_allowed_list /proc/self/status >{name}"], Path(folder))
                         for name in "ab"), trials=1)
            self.assertEqual([Path(folder, name).read_text().split()[1] for name in "ab"], [str(max(before))] * 2)
        self.assertEqual(os.sched_getaffinity(0), before)

    def test_jobs_are_confined_to_one_core_each(self):
        self.assertEqual(list(on_own_cores(lambda _: len(os.sched_getaffinity(0)), range(4), jobs=2)), [1] * 4)

    def test_a_failure_ends_the_benchmark(self):
        with self.assertRaisesRegex(SystemExit, r"failed \(3\):\nbroken"):
            share_core(Command(["true"]), Command(["sh", "-c", "echo broken >&2; exit 3"]), trials=1)


if __name__ == "__main__":
    unittest.main()
