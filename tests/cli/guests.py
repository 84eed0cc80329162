"""Builds the programs of tests/guests, counts commands with the native engine, and reads the counts."""

import os
from collections import Counter

from programs import needs_native_engine
from scenario import ROOT, Scenario

GUESTS = ROOT / "tests/guests"
PYTHON = "/usr/bin/python3"
HASTY = "patient-tiering"  # With this off, code goes to the second tier once it has run at all.
AT_ONCE = "profiled-tiering"  # With this off, it starts there.
OPTIMISATIONS = ("speculation", "linking", "spanning-tree", "dead-flags", "dead-registers", "return-prediction",
                 "short-jumps", "huge-pages", "near-counters", "lasting-code", HASTY, AT_ONCE, "all")
CACHE_OPTIMISATIONS = ("inline-hits", "sure-hits", "dead-flags", "spanning-tree", "lasting-code", "all")
SIMULATIONS = ("--calls", "--cache-sim", "--branch-sim")
EVERYTHING = (*SIMULATIONS, "--heap")
WRITABLE = ("-Wl,-N,--no-warn-rwx-segments",)  # So its code is checked each time that it runs.
SEEDS = int(os.environ.get("WHITTLE_SEEDS", 40))
FAR = ("-Wl,-Ttext-segment=0x123400000000",)  # Out of reach of the code cache's 32-bit operands.


@needs_native_engine
class GuestScenario(Scenario):
    def setUp(self):
        super().setUp()
        self.profile = self.dir / "profile"

    def build(self, source, *flags):
        """Compiles tests/guests/SOURCE, or a file named by its absolute path, into the scenario's folder."""
        source = GUESTS / source
        program = self.dir / source.stem
        hosted = ["-g", "-O2", "-pthread", "-I", ROOT / "include"]
        compiler = {".c": ["gcc", *hosted], ".cpp": ["g++", *hosted], ".rs": ["rustc", "-O"], ".go": ["go", "build"],
                    ".S": ["gcc", "-nostdlib", "-static", "-I", GUESTS]}[source.suffix]
        cache = self.env["XDG_CACHE_HOME"]
        self.execute(*compiler, *flags, "-o", program, source, env=dict(os.environ, GOCACHE=f"{cache}/go"))
        return program

    def count(self, *command, options=(), disabled="", **how):
        """Runs a command under whittle, which adds nothing to its output, and leaves the profile in `self.profile`."""
        if disabled:
            how["env"] = {**how.get("env", self.env), "WHITTLE_DISABLE": disabled}
        return self.whittle("run", "-q", "--no-source", "-o", self.profile, *options, "--", *command, **how)

    def report(self, by="symbol"):
        return self.whittle_json("report", self.profile, "--by", by)

    def rows(self, by="symbol"):
        return {row["name"]: row for row in self.report(by)["rows"]}

    def by_address(self, events=("Ir", "Rep")):
        """{(address, event): count}"""
        counts = Counter()
        lines = iter(self.whittle("export", self.profile, "--format", "callgrind").stdout.splitlines())
        for line in lines:
            if line.startswith("events:"):
                recorded = line.split()[1:]
            elif line.startswith("calls="):
                next(lines)
            elif line.startswith("0x"):
                address, _, *costs = line.split()
                counts.update({(address, event): int(cost) for event, cost in zip(recorded, costs) if event in events})
        return dict(+counts)

    def assert_ways_as_stepped(self):
        unknown = {address for address, way in self.ways if way == "either"}
        ways = Counter()
        for row in self.report("branch")["rows"]:
            for way in ("taken", "not_taken"):
                ways[row["address"], "either" if row["address"] in unknown else way] += row[way]
        self.assertEqual(+ways, self.ways)

    def single_step(self, program, **arguments):
        """The program's output, and what `by_address` must give. It leaves the branches' ways in `self.ways`."""
        stepper = self.dir / "stepper"
        result = self.execute(stepper if stepper.exists() else self.build("tools/stepper.c"), program, **arguments)
        counts = Counter()
        self.ways = Counter()
        for line in result.stderr.splitlines():
            address, instructions, repeats, way = line.split()
            if way != "-":
                self.ways["0x" + address, way] += 1
            counts.update({("0x" + address, "Ir"): int(instructions), ("0x" + address, "Rep"): int(repeats)})
        return result.stdout, dict(+counts)
