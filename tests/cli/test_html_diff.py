"""The page of `whittle diff --html`, in Chromium."""

import random

from pages import HOSTILE, HOSTILE_SHOWN, NAMES, SELECTED, TABLE_ROWS, WIDTHS, Keys, PageChecks
from pages import callgrind, numbered_source, vector_method
from programs import MIX, PROGRAM, ProgramScenario, replaced, with_extra_store
from programs import needs_native_engine
from repositories import PLANTED, RepositoryScenario, source
from scenario import main

OLD_SOURCE = numbered_source(400)
# A line is added after 100, line 200 is edited, line 250 indented and line 300 removed.
NEW_SOURCE = (OLD_SOURCE.replace("statement(100);\n", "statement(100);\nextra = 1;\n")
              .replace("statement(200);", "statement(200, 0);").replace("statement(250);", "  statement(250);")
              .replace("statement(300);\n", ""))
OLD = {"main": [(1, 100), (2, "parse", 1, 500), (3, "emit", 1, 400)], "parse": [(100, 450), (200, 50)],
       "emit": [(300, 40), (301, 360)]}
NEW = {"main": [(1, 100), (2, "parse", 1, 810), (3, "emit", 1, 360)], "parse": [(100, 450), (101, 300), (201, 60)],
       "emit": [(301, 360)]}


class DiffPage(PageChecks, ProgramScenario):
    def show_diff(self, old=(OLD, OLD_SOURCE), new=(NEW, NEW_SOURCE), file="app.c", fragment=""):
        for folder, (functions, text) in {"old": old, "new": new}.items():
            if text is not None:
                self.write(f"{folder}/{file}", text)
            self.write(f"{folder}/run.out", callgrind(functions, file=f"{folder}/{file}"))
        self.show("diff", "old/run.out", "new/run.out", fragment=fragment)

    def test_verdict_functions_and_aligned_source(self):
        self.show_diff()
        self.assertEqual(self.browser.rows(".verdict"), [["270 more instructions▲ +27.0%", "1,000 → 1,270"]])
        self.assertEqual([row[:6] for row in self.browser.rows(TABLE_ROWS)],
                         [["+310", "+31.0%", "500", "810", "+62.0%", "parse"],
                          ["−40", "−4.0%", "400", "360", "−10.0%", "emit"]])
        self.assertEqual(self.cursor(), ["", "", "+300", "300", "101+extra = 1;"])
        self.assertIn(["100statement(100);", "450", "", "450", "100statement(100);"],
                      self.browser.rows(".listing .row"))
        self.browser.click(TABLE_ROWS, "emit")
        self.assertEqual(self.cursor(), ["300−statement(300);", "40", "−40", "", ""])

    def test_a_key_jumps_from_change_to_change(self):
        self.show_diff()
        self.browser.press("n")
        self.assertEqual(self.cursor(), ["200−statement(200);", "50", "+10", "60", "201+statement(200, 0);"])
        self.assertEqual("".join(self.browser.texts("mark")), ", 0")
        self.browser.press("n")
        self.assertEqual(self.cursor()[2], "−40")
        self.assertIn("3 of 3 changes", self.browser.texts(".status"))
        self.assert_link_keeps_the_view()
        self.browser.press("n")
        self.assertEqual(self.cursor()[2], "+300")
        self.browser.press("p")
        self.assertEqual(self.cursor()[2], "−40")

    def test_unchanged_stretches_are_folded(self):
        self.show_diff()
        self.assertEqual(self.browser.rows(".fold")[0][1:], ["88 lines folded", "parse"])
        self.browser.script("document.querySelector('.listing .scroller').scrollTop = 0")
        self.browser.click(".fold button", "↑")
        self.assertEqual(self.browser.rows(".fold")[0][1], "63 lines folded")
        self.browser.press("u")
        self.assertEqual((self.browser.texts(".fold"), self.cursor()[2]), ([], "+300"))

    def test_lines_sort_search_and_lead_to_the_source(self):
        self.show_diff(fragment="#view=line")
        self.assertEqual(self.column("Change"), ["+300", "−40", "+10"])
        self.browser.click("[role=columnheader] button", "Of total")
        self.assertEqual(self.column("Change"), ["+300", "+10", "−40"])
        self.browser.press("/", *"removed", Keys.ENTER, Keys.ENTER)
        self.assertEqual((self.column("Line"), self.cursor()[2]), (["new/app.c:300"], "−40"))
        self.assert_link_keeps_the_view()

    def test_both_texts_and_every_count_survive_random_edits(self):
        chance = random.Random(1)
        for _ in range(4):
            old = [f"call({chance.randrange(12)}, {chance.randrange(3)});" for _ in range(9)]
            new = [chance.choice([line, line, "  " + line, line + " x"]) for line in old if chance.random() < 0.8]
            new.insert(chance.randrange(len(new)), "added();")
            new.append(new.pop(0))
            sides = [{number: (line, chance.randrange(1, 4)) for number, line in enumerate(lines, 1)}
                     for lines in (old, new)]
            self.show_diff(*(({"f": [(number, cost) for number, (_, cost) in side.items()]},
                              "".join(f"{line}\n" for line, _ in side.values())) for side in sides),
                           fragment="#view=file&unfold=all")
            for side, cells, count in zip(sides, (".old", ".new"), (".before", ".after")):
                shown = zip(self.browser.rows(f".listing {cells}"), self.browser.texts(f".listing {count}"))
                self.assertEqual({int(number): (text, int(cost)) for (number, _, text), cost in shown if number}, side)

    def test_differential_flame_graph(self):
        self.show_diff(fragment="#view=flame")
        self.assertEqual([self.hover_frame(share, 2) for share in (0.65, 0.62)], [["emit"], ["parse"]])
        self.assertEqual(self.browser.rows(".tooltip tr")[0], ["Ir, inclusive", "+310", "500 → 810"])
        pixel = """const canvas = document.querySelector("canvas");
                   const copy = new OffscreenCanvas(1, 1).getContext("2d");
                   copy.drawImage(canvas, -Math.round(arguments[0] * canvas.width), -52);
                   return [...copy.getImageData(0, 0, 1, 1).data];"""
        (more_red, _, more_blue, _), (less_red, _, less_blue, _) = (self.browser.script(pixel, x) for x in (0.5, 0.9))
        self.assertTrue(more_red > more_blue and less_red < less_blue)
        self.browser.click("button", "Old cost")
        self.assertEqual([self.hover_frame(share, 2) for share in (0.49, 0.51)], [["parse"], ["emit"]])
        self.browser.click("button", "Only the change")
        self.assertEqual([self.hover_frame(share, 2) for share in (0.87, 0.99)], [["parse"], ["emit"]])
        self.click_frame(0.99, 2)
        self.browser.press("o")
        self.assertEqual(self.cursor()[2], "−40")

    def test_a_difference_of_one_between_huge_counts(self):
        big = 2**61 + 1
        self.show_diff(({"f": [(1, big + 1)]}, "x;\n"), ({"f": [(1, big)]}, "x;\n"))
        self.assertRegex(self.text(".verdict h2"), "^1 fewer instruction▼")
        self.assertEqual(self.cursor(), ["1x;", f"{big + 1:,}", "−1", f"{big:,}", "1x;"])

    def test_no_change_and_no_source(self):
        self.show_diff((OLD, None), ({**OLD, "main": [(1, 107)]}, None))
        self.assertEqual(self.cursor(), ["1", "100", "+7", "107", "1"])
        self.assertEqual(self.text(".tool-bar .tag"), "no source to align")
        self.visit_every_tab()
        self.show_diff(new=(OLD, OLD_SOURCE))
        self.assertEqual(self.text(".verdict h2"), "No change in instructions")
        self.visit_every_tab()

    def test_users_text_stays_text(self):
        self.show_diff(({HOSTILE: [(1, 1)]}, f"{HOSTILE} 1\n"), ({HOSTILE: [(1, 2)]}, f"{HOSTILE} 2\n"), f"{HOSTILE}.c")
        self.assertEqual((self.whole_names(), self.column("In")), ([HOSTILE_SHOWN], [f"new/{HOSTILE_SHOWN}.c"]))
        self.assertEqual(self.browser.texts("code"), [f"{HOSTILE_SHOWN} 1", f"{HOSTILE_SHOWN} 2"])
        self.browser.press("n")
        self.assert_link_keeps_the_view()
        self.visit_every_tab()

    def test_real_builds_with_sizes_two_files_and_other_flags(self):
        edits = {"mix.c": with_extra_store(MIX), "main.c": replaced(PROGRAM["main.c"], "(700)", "(701)")}
        profiles = self.profile("old", PROGRAM), self.profile("new", {**PROGRAM, **edits}, "-fno-plt")
        size = self.whittle_json("diff", *profiles)["code_size"]
        self.show("diff", *profiles)
        self.assertEqual(self.cursor()[2:], ["+5,000", "5,000", "4+  static volatile char extra; extra = 1;"])
        self.assertIn("-fno-plt", self.text(".warnings"))
        self.browser.press("n")
        self.assertEqual(self.text(".path"), "main.c")
        self.browser.click(".tabs a", "Size")
        self.assertEqual([self.column(title)[0] for title in ("Old text", "New text")],
                         [f"{size['old']:,}", f"{size['new']:,}"])
        self.browser.click(".tabs a", "Conditions")
        self.assertIn("Compilersdiffers", self.browser.texts(".facts th"))


class AtBothWidths(PageChecks, ProgramScenario):
    def write_diff(self, old=(OLD, OLD_SOURCE), new=(NEW, NEW_SOURCE), more=("", "")):
        for folder, (functions, text), records in zip(("old", "new"), (old, new), more):
            self.write(f"{folder}/app.c", text)
            self.write(f"{folder}/run.out", callgrind(functions, file=f"{folder}/app.c") + records)
        self.write_page("diff", "old/run.out", "new/run.out")

    def code(self):
        """The text of the current line, or of its new side."""
        self.cursor()
        return "".join(self.browser.texts(f".listing {SELECTED} code")[-1:])

    def highlighted(self):
        return self.browser.texts(f".table {SELECTED} .name")

    def test_long_names_keep_what_tells_them_apart(self):
        names = [vector_method("long"), vector_method("short")]
        self.write_diff(({names[0]: [(1, 1)], names[1]: [(2, 1)]}, OLD_SOURCE),
                        ({names[0]: [(1, 9)], names[1]: [(2, 5)]}, OLD_SOURCE))
        for width in WIDTHS:
            with self.window(width):
                self.assertEqual([name.partition("Holder::")[2] for name in self.browser.legible(NAMES)],
                                 ["push_back [long]", "push_back [short]"])

    def test_it_opens_at_the_edit_and_a_key_goes_from_edit_to_edit(self):
        libc = "ob=libc.so.6\nfl=malloc/malloc.c\nfn=malloc\n40 {}\n".format
        first, second = "statement(200, 1);", "statement(300, 2);"
        edited = OLD_SOURCE.replace("statement(200);", first).replace("statement(300);", second)
        self.write_diff(({"f": [(10, 1), (200, 1), (250, 1)]}, OLD_SOURCE),
                        ({"f": [(10, 50), (200, 1), (250, 50)]}, edited), more=(libc(100), libc(9000)))
        for width in WIDTHS:
            with self.window(width):
                self.assertEqual((self.code(), self.column("Function")), (first, ["malloc", "f"]))
                self.assert_link_keeps_the_view()
                for key, line in ("e", second), ("e", first), ("E", second), ("p", "statement(250);"):
                    self.browser.press(key)
                    self.assertEqual(self.code(), line)
                self.browser.click(TABLE_ROWS, "malloc")
                self.browser.press("e")
                self.assertEqual((self.code(), self.highlighted()), (first, ["f"]))
                self.browser.press("3")
                self.assertEqual(self.code(), first)

    def test_the_highlighted_function_follows_the_cursor(self):
        self.write_diff()
        for width in WIDTHS:
            with self.window(width, "#function=parse"):
                for key, name in ("n", "parse"), ("n", "emit"), ("n", "parse"), ("p", "emit"):
                    self.browser.press(key)
                    self.assertEqual(self.highlighted(), [name])

    def test_an_edit_far_to_the_right_is_brought_into_sight(self):
        def text(word):
            return "".join(f"call({'argument, ' * count}{word});\nbetween();\n" for count in (30, 0, 500))

        self.write_diff(({"f": [(1, 1)]}, text("before")), ({"f": [(1, 2)]}, text("after")))
        for width in WIDTHS:
            with self.window(width):
                for edit in range(3):
                    self.assertEqual(self.browser.legible("mark")[2 * edit:2 * edit + 2], ["before", "after"])
                    self.browser.press("n")

    def test_the_sides_stack_in_a_narrow_window(self):
        line = "sum = compute(first, second) + {};".format
        self.write_diff(({"f": [(1, 1_000_000)]}, line(1) + "\n"), ({"f": [(1, 3_000_000)]}, line(2) + "\n"))
        for width in WIDTHS:
            with self.window(width):
                self.assertEqual(self.browser.legible(".listing code"), [line(1), line(2)])
                self.assertEqual([text for text in self.browser.legible(".row > :is(.before, .delta, .after)") if text],
                                 ["1,000,000", "+2,000,000", "3,000,000"] if width > 860 else
                                 ["1,000,000", "3,000,000", "+2,000,000"])
                for tab in "321":
                    self.browser.press(tab)
                    self.assert_nothing_needs_sideways_scrolling()
                self.browser.resize(sum(WIDTHS) - width, 800)
                self.browser.settle()
                self.browser.settle()
                old, new = self.browser.boxes(".listing code")
                self.assertEqual(old["y"] == new["y"], width < 860, "the other width has the other layout")

    @needs_native_engine
    def test_the_flame_graph_finds_an_inlined_function(self):
        text = "static volatile int sink;\nstatic inline __attribute__((always_inline)) void step(void) {{ {} }}\n" \
               "int main(void) {{ for (int i = 0; i < 1000; ++i) step(); }}\n".format
        for side, body in ("old", "sink = 1;"), ("new", "sink = 1; sink = 2;"):
            self.whittle("run", "--calls", "-o", f"{side}.run", "--", self.build(side, {"app.c": text(body)}, "-O1"))
        self.write_page("diff", "old.run", "new.run")
        for width in WIDTHS:
            with self.window(width, "#view=flame&q=step"):
                self.browser.press("n")
                self.assertEqual(self.text(".tooltip strong"), "main")
                self.assertIn(["Inlinedstep", "+1,000", "1,000 → 2,000"], self.browser.rows(".tooltip tr"))
                self.browser.press("o")
                self.assertEqual(self.highlighted(), ["step"])


@needs_native_engine
class RevisionsPage(PageChecks, RepositoryScenario):
    def test_each_benchmark_has_its_diff_and_a_failure_is_named(self):
        self.write("app.c", source(mix=PLANTED))
        self.configure('[[benchmark]]\nname = "idle"\ncommand = "true"\n[[benchmark]]\nname = "bad"\ncommand = "false"')
        self.show("diff", "main", status=125)
        self.assertRegex(self.text(".verdict h2"), "^1,000 more instructions")
        self.assertIn(PLANTED, self.cursor()[4])
        self.assertIn("bad was not measured", self.text(".warnings"))
        self.browser.choose("select", "idle")
        self.assertEqual(self.text(".verdict h2"), "No change in instructions")
        self.assert_link_keeps_the_view()

    def test_choosing_a_benchmark_keeps_the_tab_and_the_keys(self):
        self.write("app.c", source(mix=PLANTED))
        self.configure("".join(f'[[benchmark]]\nname = "{name}"\ncommand = "true"\n' for name in ("idle", "plain")))
        self.write_page("diff", "main")
        for width in WIDTHS:
            with self.window(width, "#view=line"):
                self.browser.choose("select", "idle")
                self.browser.press("p")
                self.assertRegex(self.browser.address(), "#benchmark=idle&view=line$")
                self.browser.press("3")
                self.assertRegex(self.text(".tabs [aria-current=true]"), "^Files")
                self.assert_nothing_needs_sideways_scrolling()


if __name__ == "__main__":
    main()
