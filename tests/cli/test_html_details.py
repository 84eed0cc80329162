"""The profile page's calls by line, frequencies and heap, and the history page's lines."""

from pages import HOSTILE, MARKUP, WIDTHS, Keys, PageChecks
from programs import needs_native_engine
from repositories import RepositoryScenario
from scenario import main
from tagged import TaggedScenario
from test_explanations import SOURCE, WITH_SPRINTF


class Details(PageChecks, TaggedScenario):
    def line_of(self, tag):
        return next(number for number, each in self.tags.items() if each == tag)

    def panel(self):
        return self.browser.rows(".line-panel li")

    def test_a_line_shows_what_its_calls_cost(self):
        self.measure(self.build_tagged("calls.c"), options=("--calls",))
        self.write_page("report", self.profile)
        for width in WIDTHS:
            with self.window(width, f"#function=main&line={self.line_of('short')}"):
                self.assertEqual(self.text(".listing [aria-selected=true] .in-calls"), "201")
                self.browser.click(".listing [aria-selected=true]")
                self.browser.press(Keys.ARROW_DOWN)
                [[cost, _, words]] = self.panel()
                self.assertEqual((cost, words), ("18,001", "1 call · spin"))
                self.assert_nothing_needs_sideways_scrolling()

    def test_blame_moves_the_cost_and_keeps_the_runs(self):
        self.measure(self.build_tagged("calls.c"), options=("--calls",))
        blamed = self.lines("--blame")["sprintf"]["self"]["Ir"]
        self.write_page("report", self.profile, "--blame")
        for width in WIDTHS:
            with self.window(width, "#function=format"):
                self.assertEqual(self.cursor()[0], f"{blamed:,}")
                self.assertEqual(self.text(".listing [aria-selected=true] .runs"), "1,000")
                self.visit_every_tab()

    def test_runs_entries_loops_and_branches(self):
        self.measure(self.build_tagged("often.c"))
        self.write_page("report", self.profile, "--by", "branch")
        for width in WIDTHS:
            with self.window(width):
                self.assertEqual(self.text(".tabs [aria-current=true]"), "Branches")
                self.assertIn("// inner loop", self.cursor()[-1])
                self.assertEqual(self.panel()[0], ["6,000", "85.71%", "taken, of 7,000 · 7 trips a loop"])
                self.assert_nothing_needs_sideways_scrolling()
            with self.window(width, f"#view=function&function=choose&line={self.line_of('never')}"):
                self.assertEqual(self.text(".listing [aria-selected=true] .runs"), "never")
                self.assertRegex(self.text(".figures"), r"Entries\s*1,000")

    def test_allocations_and_copies_stand_beside_their_lines(self):
        program = self.build_tagged("heap.cpp")
        self.measure(program, options=("--heap", "--calls", "--region", "in_c"))
        self.write_page("report", self.profile, "--by", "allocation")
        for width in WIDTHS:
            with self.window(width):
                self.assertEqual((self.column("Blocks")[0], self.column("Bytes")[0]), ("100", "2,400"))
                self.assertIn("// at once", self.cursor()[-1])
                self.assertIn("50,000", self.column("At peak"))
                self.browser.click(".table .row", "5,500")
                self.assertIn("// realloc", self.cursor()[-1])
                self.assert_link_keeps_the_view()
                self.browser.click(".tabs a", "Copies")
                self.assertEqual((self.column("Of")[0], self.column("Calls")[0]), ("memcpy", "30"))
                self.assertIn("// memcpy", self.cursor()[-1])
                self.assert_nothing_needs_sideways_scrolling()

    def test_names_stay_text(self):
        name = MARKUP.replace('"', "")
        source = self.write(HOSTILE.replace("/", "") + ".c", f"""#include <stdlib.h>
            __attribute__((noipa)) void* odd(int size) __asm__("\\"{name}\\"");
            void* odd(int size) {{ return size > 0 ? realloc(malloc(size), 9) : 0; }}
            int main(int count) {{ return !odd(count); }}""")
        self.measure(self.build(source, "-O1"), options=("--heap", "--calls"))
        self.show("report", self.profile, fragment="#function=main")
        self.assertIn("script", self.panel()[0][2])
        self.assertEqual(self.browser.texts("img"), [])
        self.visit_every_tab()


@needs_native_engine
class Steps(PageChecks, RepositoryScenario):
    def test_a_large_step_has_the_users_lines(self):
        base = self.commit("Count digits", {"app.c": SOURCE})
        self.commit("Use sprintf", {"app.c": WITH_SPRINTF})
        self.page = self.outside / "page.html"
        self.write_page("history", f"{base}..HEAD")
        for width in WIDTHS:
            with self.window(width):
                self.assertEqual(self.column("Line")[0], "app.c:7")
                self.assert_nothing_needs_sideways_scrolling()


if __name__ == "__main__":
    main()
