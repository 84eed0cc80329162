"""Guests whose lines have tags in comments, so that tests need no line numbers."""

import shutil

from guests import GUESTS, GuestScenario


class TaggedScenario(GuestScenario):
    def build_tagged(self, name, *flags):
        self.source = self.dir / name
        shutil.copy(GUESTS / "lines" / name, self.source)
        lines = self.source.read_text().splitlines()
        self.tags = {number: text.rpartition("  // ")[2] for number, text in enumerate(lines, 1) if "  // " in text}
        return self.build(self.source, *flags)

    def measure(self, *command, options=(), **how):
        return self.whittle("run", "-q", "-o", self.profile, *options, "--", *command, **how)

    def tagged(self, rows):
        """The rows of tagged lines, by their tags."""
        return {self.tags[row["line"]]: row for row in rows
                if row.get("file", str(self.source)) == str(self.source) and row["line"] in self.tags}

    def lines(self, *options, by="line"):
        return self.tagged(self.whittle_json("report", self.profile, "--by", by, *options)["rows"])

    def annotated(self, *options):
        [file] = self.whittle_json("annotate", self.profile, self.source.name, *options)["files"]
        return self.tagged(file["lines"])
