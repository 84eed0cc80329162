"""Builds the programs of tests/guests, and reads their counts by address."""

from collections import Counter

from programs import needs_native_engine
from scenario import ROOT, Scenario

GUESTS = ROOT / "tests/guests"
OPTIMISATIONS = ("speculation", "linking", "spanning-tree", "dead-flags", "dead-registers", "return-prediction",
                 "short-jumps", "huge-pages", "all")
SIMULATIONS = ("--calls", "--cache-sim", "--branch-sim")
FAR = ("-Wl,-Ttext-segment=0x123400000000",)  # Out of reach of the code cache's 32-bit operands.


@needs_native_engine
class GuestScenario(Scenario):
    def build(self, source, *flags):
        source = GUESTS / source
        program = self.dir / source.stem
        kind = ("-nostdlib", "-static", "-I", GUESTS) if source.suffix == ".S" else ("-O1", "-g", "-pthread")
        self.execute("gcc", *kind, source, *flags, "-o", program)
        return program

    def count(self, program, *options, disabled="", **arguments):
        """Runs it under the engine, and leaves the profile in `self.profile`."""
        self.profile = self.dir / "guest.whittle"
        return self.whittle("run", "-q", "-o", self.profile, *options, "--", program,
                            env={**self.env, "WHITTLE_DISABLE": disabled}, **arguments)

    def report(self, by="symbol"):
        return self.whittle_json("report", self.profile, "--by", by)

    def symbols(self):
        return {row["name"]: row for row in self.report()["rows"]}

    def by_address(self):
        """{(address, event): count} for Ir and Rep."""
        counts = Counter()
        lines = iter(self.whittle("export", self.profile, "--format", "callgrind").stdout.splitlines())
        for line in lines:
            if line.startswith("calls="):
                next(lines)
            elif line.startswith("0x"):
                address, _, instructions, repeats = line.split()[:4]
                counts.update({(address, "Ir"): int(instructions), (address, "Rep"): int(repeats)})
        return dict(+counts)

    def single_step(self, program, **arguments):
        """The program's output, and what `by_address` must give."""
        stepper = self.dir / "stepper"
        result = self.execute(stepper if stepper.exists() else self.build("tools/stepper.c"), program, **arguments)
        counts = Counter()
        for line in result.stderr.splitlines():
            address, instructions, repeats = line.split()
            counts.update({("0x" + address, "Ir"): int(instructions), ("0x" + address, "Rep"): int(repeats)})
        return result.stdout, dict(+counts)
