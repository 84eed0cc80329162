"""whittle annotate: source and machine code with their costs."""

import os
import re
import time

from programs import MAIN, MIX, PROGRAM, ProgramScenario, needs_native_engine, with_extra_store
from scenario import main


class Annotate(ProgramScenario):
    def lines(self, *arguments, event="Ir"):
        files = self.whittle_json("annotate", *arguments)["files"]
        return {line["text"].strip(): line["self"][event] for file in files for line in file["lines"]}

    def test_it_shows_the_snapshot_not_the_file(self):
        profile = self.profile("one", PROGRAM)
        self.write("one/main.c", "gone\n")
        report = self.whittle("annotate", profile)
        self.assertRegex(report.stdout, r"700 +\d\.\d+% +700 +15 +result = from;")
        self.assertEqual(report.stderr, "")

    def test_lines_add_up_to_the_total(self):
        report = self.whittle_json("annotate", self.profile("one", PROGRAM))
        for file in report["files"]:
            self.assertEqual(sum(line["self"]["Ir"] for line in file["lines"]) + file["without_line"]["Ir"],
                             file["self"]["Ir"])
        self.assertEqual(sum(file["self"]["Ir"] for file in report["files"]) + report["without_file"]["Ir"],
                         report["totals"]["Ir"])

    def test_names_choose_files_and_functions(self):
        profile = self.profile("one", PROGRAM)
        self.assertEqual(set(self.lines(profile, "mix.c")), {line.strip() for line in MIX.splitlines()})
        function = self.lines(profile, "count_down")
        self.assertEqual(function["result = from;"], 700)
        self.assertNotIn("hash = mix(hash, value);", function)
        self.assertIn("whittle report", self.whittle("annotate", profile, "absent", status=2).stderr)

    def test_plain_reports_differ_only_where_the_program_does(self):
        def plain(folder, sources):
            return self.whittle("annotate", self.profile(folder, sources), "--plain").stdout.splitlines()

        old = plain("old", PROGRAM)
        new = plain("new", {**PROGRAM, "main.c": "// moved\n" + MAIN, "mix.c": with_extra_store(MIX)})
        self.assertEqual([re.sub(r"^[ \d,]+", "", line) for line in new if line not in old],
                         ["total", "// moved", "== mix.c", "static volatile char extra; extra = 1;"])

    def test_every_event_can_be_a_column(self):
        profile = self.profile("one", PROGRAM, options=["--cache-sim", "--branch-sim"])
        self.assertEqual(self.lines(profile, "count_down", event="Dw")["result = from;"], 700)
        self.assertRegex(self.whittle("annotate", profile, "--event", "Dw,Dr").stdout, r"700 +0 .* result = from;")
        heading = self.whittle("annotate", profile, "--event", "all").stdout.splitlines()[0]
        self.assertEqual(heading.split(), self.whittle_json("report", profile)["events"] + ["runs"])

    def test_an_amalgamation_rolls_up_by_its_markers(self):
        def part(name, text):
            return f"/******** Begin file {name} ********/\n{text}/******** End of {name} ********/\n"

        whole = part("mix.c", MIX) + part("main.c", MAIN)
        profile = self.profile("one", {"all.c": whole, "mix.h": PROGRAM["mix.h"]}, "-fno-inline")
        file, = self.whittle_json("annotate", profile, "all.c")["files"]
        mix, = [row for row in self.whittle_json("report", profile)["rows"] if row["name"] == "mix"]
        self.assertIn({"name": "mix.c", "self": mix["self"]}, file["originals"])
        self.assertNotIn("result = from;", self.lines(profile, "mix.c"))

    def test_source_newer_than_the_binary_gets_a_warning(self):
        self.build("one", PROGRAM)
        os.utime(self.write("one/mix.c", "\n" + MIX), (time.time() + 60,) * 2)
        report = self.whittle("annotate", self.measure("one"), "mix")
        self.assertIn("mix.c changed after", report.stderr)
        self.assertIn("(changed after the build)", report.stdout)

    @needs_native_engine
    def test_source_that_fails_its_checksum_gets_a_warning(self):
        self.build("one", PROGRAM, "-gdwarf-5", compiler="clang")
        os.utime(self.write("one/mix.c", "\n" + MIX), (0, 0))
        self.assertIn("mix.c changed after", self.whittle("annotate", self.measure("one")).stderr)

    def test_source_cannot_drive_the_terminal(self):
        profile = self.profile("one", {**PROGRAM, "mix.c": MIX.replace("value;", "value; // \x1b[2J \udcff")})
        for option in [], ["--plain"], ["--json"]:
            text = self.whittle("annotate", profile, "mix", *option).stdout
            self.assertIn("[2J", text)
            self.assertNotRegex(text, "[\x1b\udcff]")

    @needs_native_engine
    def test_asm_has_the_instructions_of_objdump(self):
        profile = self.profile("one", PROGRAM)
        symbol, = self.whittle_json("annotate", profile, "mix", "--asm")["symbols"]
        dump = self.execute("objdump", "-Mintel", "--no-show-raw-insn", "--disassemble=mix", "one/app").stdout
        rows = symbol["instructions"]
        self.assertEqual([(row["address"], row["text"].split()[0], row["self"]["Ir"]) for row in rows],
                         [("0x" + address, name, 5000) for address, name in re.findall(r"(\w+):\t(\w+)", dump)])
        hot = self.whittle("annotate", profile, "--asm").stdout
        self.assertRegex(hot, r"hash \*= 16777619u;\n *5,000 .* imul ")
        self.assertRegex(hot, r"5,000 .* call 0x\w+ <mix>\n")


class LineZero(ProgramScenario):
    def setUp(self):
        super().setUp()
        self.costs = self.write("costs.out", "events: Ir\nfl=walk.c\nfn=enter\n4 10\n0 700\nfn=leave\n9 20\n0 30\n"
                                "fn=leave.part.0\n0 3\nfn=stay\n12 1\n")

    def test_each_function_has_its_own_row(self):
        rows = self.whittle_json("report", self.costs, "--by", "line")["rows"]
        self.assertEqual({row["name"]: row["self"]["Ir"] for row in rows if row["line"] is None},
                         {"enter": 700, "leave": 33})

    def test_a_function_is_shown_with_its_own_share_and_a_file_with_all(self):
        for name, cost in ("leave", 33), ("stay", 0), ("walk.c", 733):
            file, = self.whittle_json("annotate", self.costs, name)["files"]
            self.assertEqual(file["without_line"], {"Ir": cost})
        self.assertRegex(self.whittle("annotate", self.costs, "enter", "leave").stdout,
                         r"700 .*no line information, in enter.\n +33 .*no line information, in leave.\n")


if __name__ == "__main__":
    main()
