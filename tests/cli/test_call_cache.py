"""`--calls` follows most calls inline. The paths and call sites must be those that the trace gives."""

from guests import AT_ONCE, FAR, GUESTS, HASTY, SEEDS, WRITABLE
from outcomes import THREADED_PYTHON, TURNS, SameOutcome
from random_hot_program import HotGenerator
from random_program import Generator
from scenario import main

CALLS = (*TURNS, "--calls")


class CallCache(SameOutcome):
    switch = "inline-calls"
    ways = ("", HASTY, AT_ONCE)


class Guests(CallCache):
    def test_stepped_guests(self):
        for source in sorted(GUESTS.glob("stepped/*.S")):
            self.assert_changes_nothing(self.build(source), options=CALLS, ways=("", AT_ONCE))

    def test_random_programs(self):
        for seed in range(SEEDS // 4):
            generator, flags = ((Generator, ()), (Generator, FAR), (Generator, WRITABLE), (HotGenerator, ()))[seed % 4]
            program = self.build(self.write(f"random_{seed}.S", generator(seed).program()), *flags)
            self.assert_changes_nothing(program, options=CALLS)

    def test_faults_unwinding_threads_and_regions(self):
        guest = self.build("hot_code.cpp")
        self.assert_changes_nothing(guest, "faults", "unwinds", "shares", options=CALLS, ways=("", HASTY))
        self.assert_changes_nothing(guest, "regions", "unwinds", options=(*CALLS, "--region", "in_region"), ways=("",))


class RealPrograms(CallCache):
    def test_python_with_threads(self):
        self.assert_changes_nothing(*THREADED_PYTHON, options=CALLS, ways=("",))

    def test_a_shell_and_its_children(self):
        script = "f() { (($1)) && f $(($1 - 1)); }; f 50; seq 9999 | sort -r | uniq -c"
        self.assert_changes_nothing("bash", "-c", script, options=CALLS, ways=("", HASTY))


if __name__ == "__main__":
    main()
