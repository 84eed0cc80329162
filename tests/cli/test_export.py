"""whittle export, read back by the tools that each format is for."""

import json
import re

from programs import PROGRAM, ProgramScenario, needs_native_engine
from scenario import BUILD, main


def numbers(text):
    """The counts on a line of Valgrind's reports, without their percentages."""
    words = re.sub(r"\([^)]*\)", "", text).split()
    return [0 if word == "." else int(word.replace(",", "")) for word in words if re.fullmatch(r"[\d,]+|\.", word)]


def line_with(text, pattern):
    return next(line for line in text.splitlines() if re.search(pattern, line))


class Export(ProgramScenario):
    def measure_program(self, *options):
        self.measured = self.profile("one", PROGRAM, options=options)
        report = self.whittle_json("report", self.measured)
        self.totals = report["totals"]
        self.rows = {row["name"]: row for row in report["rows"]}

    def export(self, format, *options):
        self.whittle("export", self.measured, "--format", format, "-o", format, *options)
        return self.dir / format

    def pprof(self, *options):
        self.env["GOCACHE"] = str(BUILD / "test-cache/go")
        return self.execute("go", "tool", "pprof", "-top", *options, self.export("pprof")).stdout

    def test_valgrinds_tools_give_our_counts(self):
        self.measure_program("--cache-sim", "--branch-sim")
        for tool, format in [("cg_annotate", "cachegrind"), ("callgrind_annotate", "callgrind")]:
            report = self.execute(tool, self.export(format))
            self.assertEqual(report.stderr, "")
            self.assertEqual(numbers(line_with(report.stdout, "PROGRAM TOTALS")), list(self.totals.values()))
            self.assertEqual(numbers(line_with(report.stdout, r"mix\.c:mix\b")), [*self.rows["mix"]["self"].values()])
            self.assertEqual(numbers(line_with(report.stdout, "result = from;"))[0], 700)

    def test_pprof_gives_our_counts(self):
        self.measure_program("--cache-sim")
        mix = self.rows["mix"]["self"]["Ir"]
        self.assertRegex(self.pprof(), rf"of {self.totals['Ir']} total(?s:.*) {mix} .* mix\n")
        self.assertIn(f"of {self.totals['Dw']} total", self.pprof("-sample_index=Dw"))

    def test_folded_stacks_add_up_for_any_event(self):
        self.measure_program("--cache-sim")
        for event, total in self.totals.items():
            stacks = self.export("folded", "--event", event).read_text().splitlines()
            self.assertEqual(sum(int(stack.rsplit(" ", 1)[1]) for stack in stacks), total, event)

    @needs_native_engine
    def test_exports_carry_the_call_graph(self):
        self.measure_program("--calls")
        inclusive = self.rows["hash_range"]["inclusive"]["Ir"]
        self.assertIn(f";main;hash_range;mix {self.rows['mix']['self']['Ir']}\n", self.export("folded").read_text())
        self.assertRegex(self.pprof(), rf" {inclusive} +[\d.]+% +hash_range\n")
        tree = self.execute("callgrind_annotate", "--inclusive=yes", "--tree=calling", self.export("callgrind")).stdout
        self.assertEqual(numbers(line_with(tree, r"\* .*:hash_range"))[0], inclusive)
        self.assertRegex(tree, r"> .*:mix \(5,?000x\)")
        read_back = {row["name"]: row for row in self.whittle_json("report", "callgrind")["rows"]}
        for name in "main", "hash_range", "mix":
            for field in "self", "inclusive", "calls":
                self.assertEqual(read_back[name][field], self.rows[name][field])

    def test_trackers_get_their_shapes(self):
        self.measure_program()
        self.assertEqual(json.loads(self.export("bencher").read_text())["app"]["instructions"],
                         {"value": self.totals["Ir"]})
        series = json.loads(self.export("github-benchmark", "--name", 'a "name"').read_text())
        self.assertEqual(series[0], {"name": 'a "name"', "unit": "instructions", "value": self.totals["Ir"]})
        self.assertEqual(len({entry["name"] for entry in series}), len(series))

    def test_nothing_is_lost_to_a_bad_export(self):
        self.measure_program()
        before = self.measured.read_bytes()
        self.whittle("export", self.measured, "--format", "folded", "-o", self.measured, status=2)
        self.assertEqual(self.measured.read_bytes(), before)
        kept = self.write("kept", "earlier")
        self.whittle("export", self.measured, "--format", "folded", "--event", "absent", "-o", kept, status=2)
        self.assertEqual(kept.read_text(), "earlier")


if __name__ == "__main__":
    main()
