"""Go programs are named and counted rightly, whichever release of Go is on PATH."""

import re
from collections import Counter

from go_guests import go_program, plain
from guests import GuestScenario
from scenario import ROOT, main


class WithC(GuestScenario):
    def count_in_mix(self, *flags):
        program = self.build(ROOT / "tests/programs/with_c.go", *flags)
        if ".gopclntab" not in self.execute("readelf", "-SW", program).stdout:
            self.skipTest("this release leaves its table of functions without a section")
        self.count(program)
        return self.rows()["main.mix"]["self"]["Ir"]

    def test_a_function_has_the_same_count_without_the_symbol_table(self):
        for mode in ("exe", "pie"):
            with self.subTest(mode):
                with_symbols = self.count_in_mix(f"-buildmode={mode}")
                self.assertGreater(with_symbols, 15 * 3)
                self.assertEqual(self.count_in_mix(f"-buildmode={mode}", "-ldflags=-s"), with_symbols)


WORK = "guests/known.Work"
OTHER = "guests/known.Other"
TURNS = ("--schedule", "turns")
# For each function of the guest: its entries, and the calls of Work by the functions between, with recursion as one.
CALLS = {
    "grows": (3, {("descend", "work"): 3, ("work",): 3}),
    "shrinks": (1, {("descend", "work"): 1, ("work",): 6}),
    "allocates": (1, {("descend", "work"): 10, ("work",): 10}),
    "parks": (4, {("work",): 400}),
    "moves": (1, {("work",): 5}),
    "panics": (3, {("descend", "work"): 3}),
    "recovers": (3, {("work",): 3}),
    "exits": (3, {("work",): 3}),
}
HOUSEKEEPING = {"runtime.schedule", "runtime.newstack", "runtime.sighandler", "runtime.asyncPreempt", "runtime.mcall"}


class GoScenario(GuestScenario):
    def functions(self):
        return {plain(name): row for name, row in self.rows().items() if row["self"]["Ir"]}

    def stacks(self):
        lines = self.whittle("export", self.profile, "--format", "folded").stdout.splitlines()
        return {tuple(map(plain, line.rpartition(" ")[0].split(";"))): int(line.rpartition(" ")[2]) for line in lines}

    def assert_region(self, name, entries, calls_of_work):
        report = self.report("region")
        self.assertEqual((report["complete"], report["warnings"]), (True, []))
        self.assertEqual([(row["name"], row["entries"]) for row in report["rows"]], [(name, entries)])
        functions = self.functions()
        self.assertEqual(functions[WORK]["self"]["Ir"], 100 * calls_of_work)
        self.assertEqual(functions.keys() & {OTHER, *HOUSEKEEPING}, set())

    def calls_of_work(self, function):
        """By the guest's own functions between `function` and Work. No path may lead from there to Other."""
        calls = Counter()
        for stack, cost in self.stacks().items():
            if function not in stack:
                continue
            inner = stack[stack.index(function) + 1:]
            self.assertEqual(set(inner) & {OTHER, *HOUSEKEEPING}, set(), stack)
            if inner[-1:] == (WORK,):
                names = [name.removeprefix("main.") for name in inner if re.fullmatch(r"main\.[a-z]+", name)]
                calls[tuple(dict.fromkeys(names))] += cost / 100
        return calls


class Goroutines(GoScenario):
    def test_a_region_follows_its_goroutine(self):
        for name, (entries, calls) in CALLS.items():
            for options in TURNS, ("--env", "GOMAXPROCS=4"):
                with self.subTest(name, options=options):
                    self.count(go_program("goroutines"), name, options=("--region", f"main.{name}", *options))
                    self.assert_region(f"main.{name}", entries, sum(calls.values()))

    def test_a_path_follows_its_goroutine(self):
        for name, (entries, calls) in CALLS.items():
            with self.subTest(name):
                self.count(go_program("goroutines"), name, options=("--calls", "--env", "GOMAXPROCS=4"))
                self.assertEqual(self.calls_of_work(f"main.{name}"), calls)
                functions = self.functions()
                self.assertEqual(functions[f"main.{name}"]["calls"], entries)
                self.assertEqual(functions[WORK]["calls"], sum(calls.values()))

    def test_paths_regions_and_the_plain_count_agree(self):
        for name in "allocates", "parks":
            command = (go_program("goroutines"), name)
            self.count(*command, options=TURNS)
            total = self.report()["totals"]["Ir"]
            self.count(*command, options=(*TURNS, "--calls", "--cache-sim"))
            self.assertEqual(self.report()["totals"]["Ir"], total)
            inclusive = self.functions()[f"main.{name}"]["inclusive"]["Ir"]
            self.count(*command, options=(*TURNS, "--calls", "--region", f"main.{name}"))
            self.assertEqual(self.report()["totals"]["Ir"], inclusive)

    def test_preemption_changes_neither_cost_nor_calls(self):
        costs = set()
        for options in TURNS, ("--env", "GOMAXPROCS=3"):
            self.count(go_program("goroutines"), "spins", options=("--calls", *options))
            functions = self.functions()
            self.assertGreater(functions["runtime.asyncPreempt"]["calls"], 1)
            self.assertEqual((functions["main.spins"]["calls"], functions["main.leaf"]["calls"]), (2, 24_000_000))
            costs.add(functions["main.spins"]["inclusive"]["Ir"])
            self.count(go_program("goroutines"), "spins", options=("--region", "main.spins", *options))
            self.assertCountEqual(self.functions(), ["main.spins", "main.leaf"])
            costs.add(self.report()["totals"]["Ir"])
        self.assertEqual(len(costs), 1, costs)

    def test_one_preemption_straight_after_another_loses_no_call(self):
        result = self.count(go_program("goroutines"), "pestered", options=("--calls", "--env", "GOMAXPROCS=3"))
        self.assertEqual(self.functions()["main.empty"]["calls"], int(result.stdout))

    def test_without_the_symbol_table(self):
        self.count(go_program("goroutines", "-ldflags=-s -w"), "grows", options=("--calls", "--region", "main.grows"))
        self.assertEqual(self.calls_of_work("main.grows"), CALLS["grows"][1])

    def test_a_runtime_that_cannot_be_followed_is_refused(self):
        self.execute("objcopy", "--strip-symbol", "gogo", go_program("goroutines"), "lacking")
        refusal = self.count("./lacking", "grows", options=("--region", "main.grows"), status=125)
        self.assertIn("cannot be followed", refusal.stderr)
        self.count("./lacking", "grows", options=("--calls",))
        self.assertIn("call paths in lacking are wrong", " ".join(self.report()["warnings"]))


class Callbacks(GoScenario):
    def test_regions(self):
        for name, entries, calls_of_work in ("main.calls", 3, 6), ("main.called", 4, 4):
            self.count(go_program("callbacks"), options=("--region", name))
            self.assert_region(name, entries, calls_of_work)

    def test_paths(self):
        self.count(go_program("callbacks"), options=("--calls",))
        self.assertEqual(sum(self.calls_of_work("main.calls").values()), 6)
        self.assertEqual(self.calls_of_work("main.called"), {("descend",): 4})
        self.assertEqual(self.calls_of_work("run"), {("called", "descend"): 1})


if __name__ == "__main__":
    main()
