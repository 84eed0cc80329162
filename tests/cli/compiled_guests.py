"""Builds the programs of tests/guests, and counts commands with our own engine."""

import os

from scenario import ROOT, Scenario

GUESTS = ROOT / "tests/guests"
PYTHON = "/usr/bin/python3"


class GuestScenario(Scenario):
    def guest(self, name, *flags):
        """Compiles tests/guests/NAME into the scenario's folder."""
        source = GUESTS / name
        program = self.dir / source.stem
        native = ["-g", "-O2", "-pthread", f"-I{ROOT}/include"]
        compiler = {".c": ["gcc", *native], ".cpp": ["g++", *native], ".S": ["gcc", "-nostdlib", "-static"],
                    ".rs": ["rustc", "-O"], ".go": ["go", "build"]}[source.suffix]
        cache = self.env["XDG_CACHE_HOME"]
        self.execute(*compiler, *flags, "-o", program, source, env=dict(os.environ, GOCACHE=f"{cache}/go"))
        return program

    def count(self, *command, options=(), **how):
        """Runs a command under whittle, which adds nothing to its output."""
        return self.whittle("run", "-q", "--no-source", "-o", self.dir / "profile", *options, "--", *command, **how)

    def report(self, by="object"):
        """Of the last `count`."""
        return self.whittle_json("report", self.dir / "profile", "--by", by)

    def rows(self, by):
        return {row["name"]: row for row in self.report(by)["rows"]}
