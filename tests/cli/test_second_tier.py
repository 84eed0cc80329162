"""Hot code is translated again. It must do and count just what the first tier's does, whenever that happens."""

from guests import AT_ONCE, EVERYTHING, HASTY, SEEDS
from outcomes import THREADED_PYTHON, TURNS, SameOutcome
from random_hot_program import HotGenerator
from scenario import ROOT, main

OFF = "second-tier"
TRACED = ("--calls", "--branch-sim", "--heap")


class SecondTier(SameOutcome):
    switch = OFF
    ways = ("", HASTY, AT_ONCE)


class RandomPrograms(SecondTier):
    def test_they_agree_with_the_single_stepper_and_the_first_tier(self):
        others = ("dead-flags", "spanning-tree", "near-counters", "short-jumps", "return-prediction", "lasting-code",
                  "inlining", "guessed-targets")
        for seed in range(SEEDS // 2):
            program = self.build(self.write(f"hot_{seed}.S", HotGenerator(seed).program()))
            output, expected = self.single_step(program, errors=None, encoding="latin-1")
            for disabled in (HASTY, AT_ONCE, f"{HASTY},{others[seed % len(others)]}"):
                with self.subTest(seed=seed, disabled=disabled):
                    self.assertEqual(self.count(program, disabled=disabled, encoding="latin-1").stdout, output)
                    self.assertEqual(self.by_address(), expected)
                    self.assert_ways_as_stepped()
            options = (("--calls",), TRACED, EVERYTHING)[seed % 3]
            self.assert_changes_nothing(program, options=("--hermetic", *options), ways=(HASTY, AT_ONCE))


class HotCode(SecondTier):
    def setUp(self):
        super().setUp()
        self.guest = self.build("hot_code.cpp")

    def test_a_hot_call_is_inlined_unless_that_is_switched_off(self):
        for disabled, expected in (("", "inlined"), (HASTY, "inlined"), (AT_ONCE, "inlined"), (OFF, "called"),
                                   ("inlining", "called")):
            self.assertEqual(self.count(self.guest, "waits", "inlines", disabled=disabled).stdout, expected + "\n")

    def test_the_stack_keeps_no_address_of_the_cache(self):
        guest = self.build("stale_words.c")
        printed = {self.count(guest, options=("--hermetic", *options), disabled=disabled).stdout
                   for options in ((), ("--calls",), EVERYTHING)
                   for disabled in ("stored-code", "", "", HASTY, AT_ONCE)}
        self.assertEqual(len(printed), 1)

    def test_changed_code_is_noticed(self):
        for number in (5, 6):
            source = self.write("number.c", f"int number(void) {{ return {number}; }}")
            self.execute("gcc", "-O2", "-shared", "-o", f"lib{number}.so", source)
        for case in ("patches", "rebinds", "reloads"):
            for disabled in ("", HASTY):
                with self.subTest(case=case, disabled=disabled):
                    self.count(self.guest, "waits", case, disabled=disabled)

    def test_faults_unwinding_threads_and_regions(self):
        self.assert_changes_nothing(self.guest, "waits", "faults", "unwinds", "shares", options=TURNS)
        self.assert_changes_nothing(self.guest, "waits", "regions", "faults", "unwinds", ways=("", HASTY),
                                    options=("--hermetic", "--calls", "--region", "in_region", "--region", "main"))


class RealPrograms(SecondTier):
    def test_python_with_threads(self):
        for options in (TURNS, (*TURNS, *TRACED)):
            self.assert_changes_nothing(*THREADED_PYTHON, options=options)

    def test_go_which_keeps_its_frame_pointer_below_a_return_address(self):
        self.assert_changes_nothing(self.build(ROOT / "tests/programs/deep_arrays.go"), options=TURNS, ways=("", HASTY))

    def test_ruby_whose_collector_scans_the_stack(self):
        script = 'kept = []; 150_000.times { |n| kept[n % 999] = "x#{n}" * 3; [n, n.to_s].hash }; p GC.count'
        self.assert_changes_nothing("ruby", "--disable-gems", "-e", script, options=TURNS, ways=("", HASTY))


if __name__ == "__main__":
    main()
