"""Caches, branches and calls: guests with known answers, and a static program beside Cachegrind and Callgrind."""

from collections import Counter
from pathlib import Path

from guests import CACHE_OPTIMISATIONS, FAR, GUESTS, PYTHON, SEEDS, SIMULATIONS, WRITABLE, GuestScenario
from random_program import Generator
from scenario import BUILD, ROOT, main

GEOMETRY = ("--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64")


class KnownAnswers(GuestScenario):
    def test_accesses(self):
        if "avx2" not in Path("/proc/cpuinfo").read_text():
            self.skipTest("this machine has no AVX2")
        self.count(self.build("simulated/accesses.S"), options=["--cache-sim"])
        costs = {name: tuple(row["self"][event] for event in ("Dr", "D1mr", "DLmr", "Dw", "D1mw"))
                 for name, row in self.rows().items()}
        # Each `ret` is one more read, which misses where the function has filled the stack's set.
        self.assertEqual(costs["strides"], (8193, 4096 + 1, 2048, 0, 0))
        self.assertEqual(costs["set_conflict"], (91, 90, 9, 0, 0))
        self.assertEqual(costs["set_fits"], (81, 8, 8, 0, 0))
        self.assertEqual(costs["far_fits"], (81, 8, 8, 0, 0))
        self.assertEqual(costs["far_conflict"], (91, 90, 9, 0, 0))
        self.assertEqual(costs["straddles"], (201, 100, 100, 0, 0))
        self.assertEqual(costs["strings"], (81, 10, 10, 80, 10))
        self.assertEqual(costs["scans"], (6 + 1, 6, 6, 0, 0))
        self.assertEqual(costs["stack"], (3, 0, 0, 1, 0))
        self.assertEqual(costs["gathers"], (2 + 5 + 1, 1 + 4, 1 + 4, 0, 0))
        self.assertEqual(costs["masked"], (2, 0, 0, 5, 2))

    def test_another_geometry(self):
        self.count(self.build("simulated/accesses.S"), options=["--cache-sim", "--D1=65536,16,64"])
        self.assertEqual(self.rows()["set_conflict"]["self"]["D1mr"], 9)

    def test_first_levels_of_the_largest_size_and_past_it(self):
        program = self.build("simulated/accesses.S")
        self.count(program, options=["--cache-sim", "--I1=67108864,1,64", "--D1=67108864,1,64"])
        self.assertEqual(self.rows()["far_conflict"]["self"]["D1mr"], 9)
        refused = self.count(program, options=["--cache-sim", "--D1=1073741824,1,16"], status=125)
        self.assertIn("two million lines", refused.stderr)

    def test_branches(self):
        self.count(self.build("simulated/branches.S"), options=["--branch-sim"])
        costs = {name: row["self"] for name, row in self.rows().items()}
        self.assertEqual([costs[name]["Bc"] for name in ("period_four", "erratic")], [8000, 8000])
        self.assertLess(costs["period_four"]["Bcm"], 40)
        self.assertAlmostEqual(costs["erratic"]["Bcm"], 2000, delta=200)
        self.assertEqual([(costs[name]["Bi"], costs[name]["Bim"]) for name in ("same_target", "two_targets")],
                         [(4000, 1), (4000, 4000)])

    def test_call_paths(self):
        program = self.build("simulated/calls.cpp")
        self.count(program, options=["--calls"])
        report = self.report()
        calls = {row["name"]: row["calls"] for row in report["rows"]}
        self.assertEqual([calls[name] for name in ("leaf", "recurse", "ping", "pong", "getuid", "getuid@plt")],
                         [17, 4, 1001, 1000, 3, 3])
        folded = self.whittle("export", self.profile, "--format", "folded").stdout.splitlines()
        paths = [line.rsplit(" ", 1)[0].split(";") for line in folded]
        self.assertEqual(sum(int(line.rsplit(" ", 1)[1]) for line in folded), report["totals"]["Ir"])
        own = {"main", "recurse", "ping", "pong", "through_plt", "thrower", "catcher", "jumper", "lander", "handler",
               "signalled", "in_coroutine", "switcher", "in_thread", "getuid", "getuid@plt"}
        ends = {" ".join(name for name in path if name in own) for path in paths if path[-1] == "leaf"}
        self.assertEqual(ends, {"main recurse recurse recurse recurse", "main catcher", "main lander",
                                "main signalled handler", "main signalled", "in_coroutine", "main switcher",
                                "in_thread"})
        tails = {" ".join(path[path.index("main"):]) for path in paths if path[-1] in ("ping", "pong", "getuid")}
        self.assertEqual(tails, {"main ping", "main ping pong", "main through_plt getuid"})


class Shortcuts(GuestScenario):
    """With all switched off, every fetch and access goes through the one plain model."""

    EVENTS = ("I1mr", "ILmr", "Dr", "D1mr", "DLmr", "Dw", "D1mw", "DLmw")
    # Small, so that the order within each set shows.
    GEOMETRIES = (("--I1=256,2,64", "--D1=256,2,64", "--LL=1024,4,64"),
                  ("--I1=64,1,16", "--D1=96,3,16", "--LL=512,2,32"),
                  ("--I1=128,4,32", "--D1=128,4,32", "--LL=256,1,128"), GEOMETRY)

    def assert_change_nothing(self, command, options, switches):
        self.count(*command, options=options, encoding="latin-1")
        expected = self.by_address(self.EVENTS)
        self.assertTrue(any(event == "I1mr" for _, event in expected))
        for disabled in switches:
            with self.subTest(program=command[0].name, options=options, disabled=disabled):
                self.count(*command, options=options, disabled=disabled, encoding="latin-1")
                self.assertEqual(self.by_address(self.EVENTS).items() ^ expected.items(), set())

    def test_guests(self):
        for source in sorted(GUESTS.glob("stepped/*.S")):
            self.assert_change_nothing([self.build(source)], ("--cache-sim", *self.GEOMETRIES[0]), CACHE_OPTIMISATIONS)

    def test_random_programs(self):
        for seed in range(SEEDS):
            program = self.build(self.write(f"random_{seed}.S", Generator(seed).program()),
                                 *((), (), FAR, (), WRITABLE)[seed % 5])
            self.assert_change_nothing([program], ("--cache-sim", *self.GEOMETRIES[seed % 4]), ["all"])

    def test_a_real_program_with_the_usual_caches(self):
        # The switches are a variable, which Python must not see.
        self.assert_change_nothing([Path("/usr/bin/env"), "-i", PYTHON, "-Ic", "import json"],
                                   ("--cache-sim", "--hermetic", "--process", "python3"), ["all"])

    def test_call_paths_add_up_to_every_total(self):
        self.count(self.build("simulated/calls.cpp", "-O2", "-lstdc++"), options=SIMULATIONS)
        totals = self.report()["totals"]
        for event in self.EVENTS:
            folded = self.whittle("export", self.profile, "--format", "folded", "--event", event).stdout
            self.assertEqual(sum(int(line.rsplit(" ", 1)[1]) for line in folded.splitlines()), totals[event], event)


class BesideValgrind(GuestScenario):
    def setUp(self):
        super().setUp()
        self.execute(ROOT / "examples/sqlite/build.sh")
        if not (BUILD / "sqlite/sqlite3.o").exists():
            self.skipTest("SQLite's source could not be had")
        self.execute("gcc", "-O1", "-g", "-static", "-I", BUILD / "sqlite", ROOT / "tests/guests/simulated/sqlite.c",
                     BUILD / "sqlite/sqlite3.o", "-lm", "-o", "static")
        self.program = self.dir / "static"
        self.env["GLIBC_TUNABLES"] = "glibc.cpu.hwcaps=-ERMS"  # Valgrind's CPU has it, and so gets another memcpy.

    def valgrind(self, tool, *options):
        self.execute("valgrind", f"--tool={tool}", "--vex-guest-chase=no", f"--{tool}-out-file=theirs", *options,
                     self.program)

    def test_caches_and_branches(self):
        self.count(self.program, options=["--cache-sim", "--branch-sim"])
        ours = self.report()["totals"]
        self.valgrind("cachegrind", "--cache-sim=yes", "--branch-sim=yes", *GEOMETRY)
        theirs = self.whittle_json("report", "theirs")["totals"]
        ours["Bc"] += ours["Rep"]  # Cachegrind takes each iteration of a `rep` for a branch, and mispredicts the last.
        for event, tolerance in (("Dr", 0.001), ("Dw", 0.001), *((event, 0.02) for event in (
                "I1mr", "ILmr", "D1mr", "DLmr", "D1mw", "DLmw", "Bc", "Bi", "Bim"))):
            with self.subTest(event=event):
                self.assertAlmostEqual(ours[event] / theirs[event], 1, delta=tolerance, msg=f"{ours}\n{theirs}")

    def test_calls(self):
        self.count(self.program, options=["--hermetic"])
        plain = self.by_address()
        self.count(self.program, options=["--hermetic", "--calls"])
        self.assertEqual(self.by_address(), plain)
        report = self.report()
        self.assertEqual(max(row["inclusive"]["Ir"] for row in report["rows"]), report["totals"]["Ir"])

        self.valgrind("callgrind", "--separate-recs=1")
        theirs = Counter()
        for row in self.whittle_json("report", "theirs", "--by", "symbol")["rows"]:
            theirs[row["name"]] += row["calls"]
        ours = {row["name"]: row["calls"] for row in report["rows"] if "sqlite3.c" in (row["file"] or "")}
        self.assertGreater(len(ours), 300)
        self.assertEqual({name: (count, theirs[name]) for name, count in ours.items() if count != theirs[name]}, {})


if __name__ == "__main__":
    main()
