"""How often lines, functions, branches and loops ran, and the coverage that follows."""

import json
import re

from scenario import main
from tagged import TaggedScenario


def lcov_lines(text):
    return {path: {int(line): int(runs) for line, runs in re.findall(r"^DA:(\d+),(\d+)", record, re.M)}
            for path, record in re.findall(r"^SF:(.*?)\n(.*?)end_of_record", text, re.M | re.S)}


class Optimised(TaggedScenario):
    def test_lines_entries_and_trips(self):
        for flags in (("-O1",), ("-O2",), ("-Os",)):
            with self.subTest(flags=flags):
                self.measure(self.build_tagged("often.c", *flags))
                lines = self.annotated()
                expected = {"quarter": 500, "inner body": 7000, "two copies": 1000, "call of a loop": 1000, "never": 0,
                            "unused": 0}
                self.assertEqual({tag: lines[tag]["runs"] for tag in expected}, expected)
                self.assertEqual(self.lines()["inner body"]["runs"], 7000)
                entries = {name: row["entries"] for name, row in self.rows("function").items()}
                self.assertEqual([entries[name] for name in ("main", "mix", "sum_up_to", "choose")],
                                 [1, 2000, 1000, 1000])
                self.assertEqual([name for name in ("mix", "choose")
                                  if "entries_inferred" in self.rows("function")[name]], ["mix"])
                loops = {self.tags.get(row["line"]): (row["loop"]["entries"], row["loop"]["mean_trips"])
                         for row in self.report("branch")["rows"] if "loop" in row and row["file"] == str(self.source)}
                self.assertEqual(loops, {"outer loop": (1, 1000), "inner loop": (1000, 7), "loop in a case": (200, 5)})
                self.assertEqual(sorted(sorted((way["taken"], way["not_taken"])) for way in lines["test"]["branches"]),
                                 [[250, 750]] * 2)

    def test_instructions_that_gcc_leaves_to_the_caller_are_no_second_copy(self):
        self.source = self.write("stray.c", """volatile int sink;
            static inline int rare(int x) {
              if (x % 10 == 0)
                sink = x;
              return x + 1;
            }
            int main(int count, char** words) {
              int sum = 0;
              for (int i = 0; i < 1000 * count; i++) sum += rare(i);
              return sum == 1;
            }""")
        self.tags = {3: "test"}
        self.measure(self.build(self.source))
        self.assertEqual(self.annotated()["test"]["runs"], 1000)

    def test_branches_can_be_ranked_by_their_misses(self):
        self.measure(self.build_tagged("often.c"), options=("--branch-sim",))
        rows = self.whittle_json("report", self.profile, "--by", "branch", "--event", "Bcm")["rows"]
        misses = [row["self"]["Bcm"] for row in rows]
        self.assertEqual((misses, sum(misses)), (sorted(misses, reverse=True), self.report()["totals"]["Bcm"]))

    def test_the_terminal_shows_them(self):
        self.measure(self.build_tagged("often.c"))
        text = self.whittle("annotate", self.profile, "often.c").stdout
        self.assertRegex(text, r"never +\d+ +abort")
        self.assertRegex(text, r"// inner loop  \[7 trips a loop\]")
        self.assertIn("[taken 6,000 of 7,000]", self.whittle("annotate", self.profile, "main", "--asm").stdout)
        self.assertNotIn("never  ", self.whittle("annotate", self.profile, "--plain").stdout)


class Coverage(TaggedScenario):
    def export(self):
        return self.whittle("export", self.profile, "--format", "lcov")

    def test_lines_agree_with_gcov_without_optimisation(self):
        for name in ("often.c", "calls.c"):
            with self.subTest(name=name):
                self.measure(self.build_tagged(name, "-O0"))
                ours = lcov_lines(self.export().stdout)[str(self.source)]
                self.execute(self.build_tagged(name, "-O0", "--coverage"))
                [file] = json.loads(self.execute("gcov", "--json-format", "--stdout", name).stdout)["files"]
                theirs = {line["line_number"]: line["count"] for line in file["lines"]}
                both = ours.keys() & theirs.keys()
                # gcov also counts labels, which have no code.
                self.assertGreater(len(both), 0.8 * len(theirs))
                self.assertEqual({line: ours[line] != 0 for line in both}, {line: theirs[line] != 0 for line in both})
                # gcov loses count where a call comes back in another coroutine, or never.
                if name == "often.c":
                    self.assertEqual({line: ours[line] for line in both}, {line: theirs[line] for line in both})

    def test_genhtml_reads_it_with_the_files_in_which_nothing_ran(self):
        idle = self.write("idle.cpp",
                          "#include <map>\nint idle(std::map<int, int>& all, int key) {\n  return all[key];\n}\n")
        program = self.build_tagged("often.c", idle, "-Wl,--no-as-needed", "-lstdc++")
        self.measure(program)
        text = self.export().stdout
        self.assertEqual(set(lcov_lines(text)), {str(self.source), str(idle)})
        self.assertEqual(set(lcov_lines(text)[str(idle)].values()), {0})
        for function in ("FNDA:2000,mix", "FNDA:0,unused", "FNDA:0,idle("):
            self.assertIn(function, text)
        made = self.execute("genhtml", "--branch-coverage", "-o", "pages", self.write("coverage.info", text))
        self.assertEqual(made.stderr, "")
        self.assertIn("(4 of 6 functions)", made.stdout)

        program.unlink()
        without = self.export()
        self.assertIn("coverage is too high", without.stderr)
        self.assertEqual(lcov_lines(without.stdout), {str(self.source): lcov_lines(text)[str(self.source)]})


if __name__ == "__main__":
    main()
