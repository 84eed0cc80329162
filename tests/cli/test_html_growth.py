"""The page of `whittle growth --html`, in Chromium."""

import json

from growing_program import build, line_of
from pages import HOSTILE, HOSTILE_SHOWN, WIDTHS, Keys, PageChecks
from programs import needs_native_engine
from scenario import Scenario, main


@needs_native_engine
class GrowthPage(PageChecks, Scenario):
    def show_growth(self, *arguments):
        result = self.whittle("growth", "--json", "--html", self.page, *arguments)
        self.browser.open(self.page)
        return json.loads(result.stdout)

    def dots(self, curve):
        return [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
                for box in self.browser.boxes(f".curve.{curve} circle")]

    def test_the_curves_and_the_takeover(self):
        build(self)
        steepest = self.show_growth("--sizes", "1k,2k,4k,8k", "--", "./app", "{n}")["lines"][0]
        self.assertEqual(self.text(".verdict h2"), "2 lines and 2 functions grow faster than the input")
        self.assertEqual(self.column("Growth")[:3], ["n^2", "n log n", "n"])
        self.assertEqual(self.column("Line")[0], f"app.c:{line_of('quadratic')}")
        self.assertIn("/* quadratic */", self.text(".source"))
        self.assertEqual(self.text(".chart .label"), f"takes over at {steepest['takes_over_at']:,}")

        line, total = self.dots("selected"), self.dots("total")
        self.assertAlmostEqual((line[0][1] - line[3][1]) / (total[0][1] - total[3][1]), 2, delta=0.1)
        self.browser.hover(*line[2])
        self.assertEqual(self.browser.rows(".tooltip tr")[0][1], f"{steepest['costs'][2]:,}")

        self.browser.press(Keys.ARROW_DOWN)
        self.assertIn("/* n log n */", self.text(".source"))
        self.assert_link_keeps_the_view()
        self.visit_every_tab()
        for width in WIDTHS:
            with self.window(width):
                self.assert_nothing_needs_sideways_scrolling()
                self.assertEqual(self.browser.legible(".chart .label"), self.browser.texts(".chart .label"))

    def test_a_menu_has_the_families_and_their_names_stay_text(self):
        build(self, "<img src=x>.c")
        self.show_growth("--env", "MODE=cases", "--", "./app", "1000", HOSTILE)
        self.assertEqual(self.browser.rows("select")[0], [HOSTILE_SHOWN + "/{n} · n^2", "linear/{n} · n"])
        self.assertEqual(self.column("Line")[0], f"<img src=x>.c:{line_of('quadratic')}")
        self.visit_every_tab()
        self.browser.choose("select", "linear")
        self.assertEqual(self.text(".verdict h2"), "Nothing was seen to grow faster than the input")


if __name__ == "__main__":
    main()
