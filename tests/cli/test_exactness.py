"""The engine beside a single-stepper, at every address, and beside Cachegrind on SQLite."""

from pathlib import Path

from guests import AT_ONCE, EVERYTHING, FAR, GUESTS, HASTY, OPTIMISATIONS, SEEDS, SIMULATIONS, WRITABLE, GuestScenario
from random_program import Generator
from scenario import BUILD, ROOT, WHITTLE, main


class Exactness(GuestScenario):
    maxDiff = None

    def assert_exact(self, program, variants):
        output, expected = self.single_step(program, errors=None, encoding="latin-1")
        for options, disabled in variants:
            with self.subTest(program=program.name, options=options, disabled=disabled):
                counted = self.count(program, options=options, disabled=disabled, encoding="latin-1")
                self.assertEqual(counted.stdout, output)
                self.assertEqual(self.by_address(), expected)
                self.assert_ways_as_stepped()

    def test_guests_with_each_optimisation_off(self):
        variants = [((), ""), (SIMULATIONS, ""), (("--heap",), ""), (("--calls",), ""),
                    *(((), name) for name in OPTIMISATIONS)]
        for source in sorted(GUESTS.glob("stepped/*.S")):
            self.assert_exact(self.build(source), variants)

    def test_guests_far_from_the_cache_or_writable(self):
        for source in sorted(GUESTS.glob("stepped/*.S")):
            self.assert_exact(self.build(source, *FAR), [((), ""), (SIMULATIONS, "")])
            if source.stem != "faults":  # It needs a store to its code to fail.
                self.assert_exact(self.build(source, *WRITABLE), [((), ""), (SIMULATIONS, "")])

    def test_random_programs(self):
        for seed in range(SEEDS):
            source = self.write(f"random_{seed}.S", Generator(seed).program())
            program = self.build(source, *((), FAR, WRITABLE)[seed % 3])
            disabled = OPTIMISATIONS[seed // 3 % len(OPTIMISATIONS)]
            self.assert_exact(program, [((), ""), (EVERYTHING, ""), ((), disabled)])

    def test_millions_of_counters(self):
        self.count(self.build("many_branches.S"))
        self.assertEqual(self.rows()["_start"]["self"]["Ir"], 1 + 2 * (1 + 2 * 2_200_000 + 2) + 1)

    def test_the_hosts_widest_vectors(self):
        if "avx512f" not in Path("/proc/cpuinfo").read_text():
            self.skipTest("this machine has no AVX-512")
        for flags in ((), FAR):
            self.assert_exact(self.build("avx512.S", *flags), [((), ""), (SIMULATIONS, "")])

    def branches(self):
        return [{**row, "self": None} for row in self.report("branch")["rows"] if row["name"] != "handler"]

    def paths_but_for(self, signals):
        """The cost of each path, without the handler, or the two instructions that it returns to."""
        folded = self.whittle("export", self.profile, "--format", "folded").stdout
        costs = {path: int(cost) for path, cost in map(str.split, folded.splitlines())}
        handlers = {path: costs.pop(f"{path};handler") for path in list(costs) if f"{path};handler" in costs}
        for path, cost in handlers.items():
            costs[path] -= 2 * signals * cost // sum(handlers.values())
        return costs

    def test_a_signal_at_every_position(self):
        interrupter = self.build("tools/interrupter.c")
        first_tier = (((), ()), (FAR, ()), (WRITABLE, ()), ((), SIMULATIONS), ((), EVERYTHING),
                      ((), ("--cache-sim", "--D1=128,2,16")))
        second_tier = (((), (), AT_ONCE), ((), (), HASTY), ((), ("--calls", "--branch-sim", "--heap"), AT_ONCE))
        call_cache = (((), ("--calls",), ""), ((), ("--calls",), AT_ONCE))
        for flags, options, disabled in (*((*each, "") for each in first_tier), *second_tier, *call_cache):
            with self.subTest(flags=flags, options=options, disabled=disabled):
                program = self.build("interrupted.S", *flags)
                printed = self.execute(interrupter, WHITTLE, "run", "-q", "-o", self.profile, *options, "--", program,
                                       env={**self.env, "WHITTLE_DISABLE": disabled})
                rounds, signals = map(int, printed.stdout.split())
                self.assertGreater(signals, 200)
                counts, branches = self.by_address(), self.branches()
                if "--calls" in options:
                    paths = self.paths_but_for(signals)
                    self.count(program, input="x" * rounds, options=("--calls",))
                    self.assertEqual(paths, self.paths_but_for(0))
                self.count(program, input="x" * rounds)
                self.assertEqual(self.branches(), branches)
                undisturbed = self.by_address()
                self.assertEqual({place: counts[place] for place in undisturbed}, undisturbed)
                self.assertEqual({counts[place] for place in counts.keys() - undisturbed.keys()}, {signals})

    def test_sqlite_agrees_with_cachegrind(self):
        self.execute(ROOT / "examples/sqlite/build.sh")
        command = (BUILD / "sqlite/workload", "--size", "1", "--memory")
        self.whittle("run", "-q", "-o", "ours", "--", *command)
        self.execute("valgrind", "--tool=cachegrind", "--cache-sim=no", "--vex-guest-chase=no",
                     "--cachegrind-out-file=theirs", *command)
        theirs = {}
        for row in self.whittle_json("report", "theirs", "--by", "symbol")["rows"]:
            theirs[row["name"]] = theirs.get(row["name"], 0) + row["self"]["Ir"]
        ours = {row["name"]: row["self"]["Ir"] + row["self"]["Rep"]
                for row in self.whittle_json("report", "ours", "--by", "symbol")["rows"]
                if row["object"] == "workload" and row["name"] in theirs}
        # Valgrind takes the five instructions that begin or end a region for one.
        phases = sum(row.get("entries") or 0 for row in self.whittle_json("report", "ours", "--by", "region")["rows"])
        theirs["main"] += 2 * 4 * phases
        self.assertGreater(len(ours), 500)
        self.assertEqual({name: (count, theirs[name]) for name, count in ours.items() if count != theirs[name]}, {})


if __name__ == "__main__":
    main()
