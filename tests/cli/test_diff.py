"""whittle diff on small programs, each version built in a folder of its own."""

from programs import (HAS_NATIVE_ENGINE, MAIN, MIX, PROGRAM, ProgramScenario, needs_native_engine, replaced,
                      with_extra_store)
from scenario import ROOT, main

COMMENTS = "// A comment that moves every line.\n" * 37


def deltas(rows, key="name"):
    return [(row[key], row["delta"]) for row in rows]


class Diff(ProgramScenario):
    def diff(self, *arguments):
        diff = self.whittle_json("diff", *arguments)
        self.assertEqual(diff["new"] - diff["old"], diff["delta"])
        for level in "functions", "files", "lines":
            self.assertEqual(sum(row["delta"] for row in diff[level]), diff["delta"], level)
        return diff

    def diff_sources(self, old, new, *flags, **how):
        return self.diff(self.profile("old", old, *flags, **how), self.profile("new", new, *flags, **how))

    def assert_no_change(self, diff):
        self.assertEqual((diff["functions"], diff["lines"], diff["warnings"]), ([], [], []))

    def test_comments_change_nothing(self):
        self.assert_no_change(self.diff_sources(PROGRAM, {name: COMMENTS + text for name, text in PROGRAM.items()}))
        self.assertIn("No function or line changed", self.whittle("diff", "old.whittle", "new.whittle").stdout)

    def test_an_extra_store_is_the_only_line(self):
        diff = self.diff_sources(PROGRAM, {**PROGRAM, "mix.c": COMMENTS + with_extra_store(MIX)})
        self.assertEqual(deltas(diff["functions"]), [("mix", 5000)])
        self.assertEqual([(line["file"], line["old_line"], line["new_line"], line["text"], line["delta"])
                          for line in diff["lines"]],
                         [("mix.c", None, 41, "static volatile char extra; extra = 1;", 5000)])
        if HAS_NATIVE_ENGINE:
            self.assertGreater(diff["code_size"]["delta"], 0)
        text = self.whittle("diff", "old.whittle", "new.whittle").stdout
        self.assertRegex(text, r"\AIr +\+5,000 +\+\d")
        self.assertRegex(text, r"\+5,000 .* mix\.c:41 +added +static volatile char extra")

    def test_with_no_names_it_compares_the_last_two_runs(self):
        for mix in MIX, with_extra_store(MIX):
            self.build(".", {**PROGRAM, "mix.c": mix})
            self.whittle("run", "--", "./app")
        self.assertEqual(deltas(self.diff()["functions"]), [("mix", 5000)])

    def test_moved_reindented_and_renamed_code_pairs_up(self):
        head, hash_range, count_down, rest = MAIN.split("\n\n")[1:]
        moved = "\n\n".join(['#include "mix.h"', head, count_down, hash_range, rest])
        new = {"main.c": moved.replace("  ", "\t").replace("\n", "\r\n"), "mix.h": PROGRAM["mix.h"],
               "hash/fnv ü.c": "\ufeff" + COMMENTS + with_extra_store(MIX)}
        diff = self.diff_sources(PROGRAM, new, "-I.")
        self.assertEqual([(line["file"], line["old_file"], line["delta"]) for line in diff["lines"]],
                         [("hash/fnv ü.c", "mix.c", 5000)])

    def test_a_function_moved_to_another_file_is_no_change(self):
        diff = self.diff_sources(PROGRAM, {"main.c": MAIN + MIX, "mix.h": PROGRAM["mix.h"]}, "-O0")
        self.assertEqual((diff["functions"], diff["lines"]), ([], []))

    def test_a_renamed_function_is_one_row(self):
        edited = {**PROGRAM, "mix.c": with_extra_store(MIX)}
        new = {name: text.replace("mix(", "stir(") for name, text in edited.items()}
        row, = self.diff_sources(PROGRAM, new)["functions"]
        self.assertEqual((row["name"], row["old_name"], row["delta"]), ("stir", "mix", 5000))
        self.assertIn("stir (was mix)", self.whittle("diff", "old.whittle", "new.whittle").stdout)

    def test_calling_a_twin_instead_is_no_rename(self):
        old = {**PROGRAM, "mix.c": MIX + MIX.replace("mix(", "stir("), "mix.h": PROGRAM["mix.h"] + "unsigned stir();"}
        functions = self.diff_sources(old, {**old, "main.c": MAIN.replace("mix(", "stir(")}, "-O0")["functions"]
        self.assertLessEqual({("mix", True), ("stir", False)}, {(row["name"], row["new"] == 0) for row in functions})

    def test_static_namesakes_stay_apart(self):
        def sources(first, second):
            unit = "static void spin(void) {{ for (volatile int i = 0; i < {}; ++i) {{}} }}\nvoid {}() {{ spin(); }}\n"
            return {"a.c": unit.format(first, "a"), "b.c": unit.format(second, "b"),
                    "main.c": "void a(), b();\nint main() { a(); b(); }\n"}

        functions = self.diff_sources(sources(1000, 3000), sources(3000, 1000), "-O0")["functions"]
        self.assertEqual(sorted((row["name"], row["file"], row["delta"] > 0) for row in functions),
                         [("spin", "a.c", True), ("spin", "b.c", False)])

    def test_a_clone_is_its_function(self):
        source = ("volatile int sink;\n__attribute__(({})) static void fill(int count, int value) {{\n"
                  "  for (int i = 0; i < count; ++i) sink = value;\n}}\nint main(int n) {{ fill(n * 900, 3); }}\n")
        diff = self.diff_sources({"main.c": source.format("noipa")}, {"main.c": source.format("noinline")}, "-O2")
        self.assertIn("fill.constprop", self.execute("nm", "new/app").stdout)
        self.assertLess(max((abs(row["delta"]) for row in diff["functions"]), default=0), 10)

    def test_a_new_lambda_does_not_rename_the_others(self):
        def sources(*first):
            spin = "  run([] {{ for (volatile int i = 0; i < {}; i = i + 1) {{}} }});\n"
            body = "".join(spin.format(turns) for turns in (*first, 9000, 300))
            return {"main.cpp": f"template <class F> void run(F f) {{ f(); }}\nint main() {{\n{body}}}\n"}

        diff = self.diff_sources(sources(), sources(2), "-O0", compiler="g++")
        self.assertLess(max(abs(row["delta"]) for row in diff["functions"]), 100, diff["functions"])

    def test_the_shells_record_of_the_folder_is_no_mismatch(self):
        profiles = []
        for folder in "old", "new":
            self.env["PWD"] = str(self.dir / folder)
            profiles.append(self.profile(folder, PROGRAM))
        self.assertEqual(self.diff(*profiles)["warnings"], [])

    @needs_native_engine
    def test_inlining_shows_its_net_effect(self):
        def sources(attribute):
            mix = replaced(MIX, "unsigned mix(", f"__attribute__(({attribute})) static inline unsigned mix(")
            return {"main.c": replaced(mix + MAIN, '#include "mix.h"\n', "")}

        diff = self.diff_sources(sources("noinline"), sources("always_inline"))
        mix, = [row for row in diff["functions"] if row["name"] == "mix"]
        self.assertGreater(mix["new"], 20000)
        self.assertTrue(all(row["delta"] <= 0 for row in diff["functions"]), diff["functions"])

    @needs_native_engine
    def test_own_code_names_the_line_that_called_the_library(self):
        old = ("#include <algorithm>\nvolatile int values[900];\nint main() {\n"
               "  values[0] = std::count(values, values + 900, 1);\n}\n")
        added = "values[1] = std::count(values, values + 800, 2);"
        for compiler in "g++", "clang++":
            diff = self.diff_sources({"main.cpp": old}, {"main.cpp": replaced(old, "}", added + "\n}")}, "-O2",
                                     compiler=compiler)
            self.assertIn("/include/", diff["lines"][0]["file"])
            self.assertIn("--own-code", self.whittle("diff", "old.whittle", "new.whittle").stdout)
            first = self.diff("old.whittle", "new.whittle", "--own-code")["lines"][0]
            self.assertEqual((first["file"], first["text"]), ("main.cpp", added))
            self.assertGreater(first["delta"], 0.9 * diff["delta"])
            file, = self.whittle_json("annotate", "new.whittle", "main.cpp", "--own-code")["files"]
            self.assertEqual(file["lines"][4]["self"]["Ir"], first["new"])

    def test_cost_without_a_line_is_a_row(self):
        diff = self.diff_sources(PROGRAM, {**PROGRAM, "mix.c": with_extra_store(MIX)}, "-g0")
        self.assertEqual(deltas(diff["functions"]), [("mix", 5000)])
        self.assertEqual(deltas(diff["lines"], "text"), [("(no line information)", 5000)])

    def test_any_event_can_be_compared(self):
        sources = {**PROGRAM, "mix.c": with_extra_store(MIX)}
        self.assertEqual(self.diff_sources(PROGRAM, sources, options=["--cache-sim", "--branch-sim"])["event"], "Ir")
        writes = self.diff("old.whittle", "new.whittle", "--event", "Dw")
        self.assertEqual(deltas(writes["lines"], "new_line"), [(4, 5000)])
        for event, total in writes["totals"].items():
            self.assertEqual(self.diff("old.whittle", "new.whittle", "--event", event)["delta"], total["delta"])
        self.assertIn("D1mr", self.whittle("diff", "old.whittle", "new.whittle", "--event", "L9", status=2).stderr)

    @needs_native_engine
    def test_it_tells_more_calls_from_dearer_calls(self):
        old = self.profile("old", PROGRAM, options=["--calls"])
        for change, cause, words in [
            ({"main.c": replaced(MAIN, "5000", "6000")}, "calls", "called more often (5,000 -> 6,000)"),
            ({"mix.c": with_extra_store(MIX)}, "per-call", "costs more per call"),
        ]:
            new = self.profile("new", {**PROGRAM, **change}, options=["--calls"])
            mix, = [row for row in self.diff(old, new)["functions"] if row["name"] == "mix"]
            self.assertEqual(mix["cause"], cause)
            self.assertIn(words, self.whittle("diff", old, new).stdout)

    @needs_native_engine
    def test_it_names_the_regions_that_changed(self):
        marked = replaced(MAIN, "  result = hash_range(5000);\n",
                          '  WHITTLE_REGION_BEGIN("hash");\n  result = hash_range(5000);\n  WHITTLE_REGION_END();\n')
        old = {**PROGRAM, "main.c": "#include <whittle.h>\n" + marked}
        diff = self.diff_sources(old, {**old, "mix.c": with_extra_store(MIX)}, f"-I{ROOT}/include")
        self.assertEqual(deltas(diff["regions"]), [("hash", 5000)])
        self.assertRegex(self.whittle("diff", "old.whittle", "new.whittle").stdout, r"region\n *\+5,000 .* hash\n")

    @needs_native_engine
    def test_it_says_when_runs_are_not_comparable(self):
        old = self.profile("old", PROGRAM)
        for aspect, flags, how in [("flags", ["-O2"], {}), ("compiler", [], {"compiler": "clang"}),
                                   ("libraries", ["-Wl,--no-as-needed", "-lm"], {}),
                                   ("CPU model", [], {"options": ["--cpu", "x86-64-v2"]})]:
            diff = self.diff(old, self.profile("new", PROGRAM, *flags, **how))
            self.assertFalse(diff["comparable"])
            self.assertIn(aspect, [mismatch["aspect"] for mismatch in diff["mismatches"]])
            self.assertIn(f"the runs differ in {aspect}", self.whittle("diff", old, "new.whittle").stderr)


if __name__ == "__main__":
    main()
