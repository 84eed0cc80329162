"""What the tests of the HTML pages share. Every one of them ends by checking the console and the network."""

import atexit
import contextlib
import functools

from browser import Browser
from selenium.webdriver.common.keys import Keys  # noqa: F401

# What users may write, and how a page must show it.
MARKUP = "</script><img src=x onerror=alert(1)><!--\"'&amp;${x}{}"
HOSTILE = MARKUP + "\udcff\x1b"
HOSTILE_SHOWN = MARKUP + r"\xff\x1b"

TABLE_ROWS = ".table .row"
SELECTED = "[aria-selected=true]"
NAMES = ".table .row .name"

# A window in which everything is stacked, and a laptop's.
WIDTHS = (500, 1280)


def vector_method(element, method="push_back"):
    """A name as long as C++ makes them, with what tells it from its siblings far from both ends."""
    vector = f"std::vector<{element}, std::allocator<{element}> >"
    return f"containers::detail::Holder<std::basic_string<char, std::char_traits<char> >, {vector} >::{method}(int&&)"


@functools.cache
def shared_browser():
    browser = Browser()
    atexit.register(browser.close)
    browser.open("about:blank")
    browser.requests()  # Those of its own start page.
    return browser


class PageChecks:
    """Goes before a `Scenario` among a test's bases."""

    def setUp(self):
        super().setUp()
        self.browser = shared_browser()
        self.browser.prefer("light")
        self.page = self.dir / "page.html"

    def tearDown(self):
        console, requests = self.browser.console(), self.browser.requests()
        self.assertEqual(console, [])
        self.assertEqual({url for url in requests if not url.startswith("data:")} - {self.page.as_uri()}, set())

    def write_page(self, *arguments, **options):
        return self.whittle(*arguments, "--html", self.page, **options)

    def show(self, *arguments, fragment="", **options):
        result = self.write_page(*arguments, **options)
        self.browser.open(self.page, fragment)
        return result

    @contextlib.contextmanager
    def window(self, width, fragment=""):
        """A subtest that has the page freshly opened in a window of this width."""
        with self.subTest(width=width):
            self.browser.resize(width, 800)
            try:
                self.browser.open(self.page, fragment)
                yield
            finally:
                self.browser.resize(*Browser.USUAL_SIZE)

    def text(self, selector):
        [text] = self.browser.texts(selector)
        return text

    def column(self, title):
        """Of the first table with such a column, as far as its rows exist."""
        return self.browser.script("""
            const headed = (table) => [...table.querySelectorAll("[role=columnheader]")].map((it) => it.textContent);
            const table = [...document.querySelectorAll(".table")].find((it) => headed(it).includes(arguments[0]));
            const at = headed(table).indexOf(arguments[0]);
            return [...table.querySelectorAll(".row")].map((row) => row.children[at].textContent);""", title)

    def whole_names(self):
        return self.browser.script("return [...document.querySelectorAll(arguments[0])].map((name) => name.title)",
                                   ".table .function-name")

    def cursor(self):
        """The cells of the listing's current row, which must be in sight."""
        [row], [scroller] = self.browser.boxes(f".listing {SELECTED}"), self.browser.boxes(".listing .scroller")
        self.assertTrue(scroller["top"] <= row["top"] and row["bottom"] <= scroller["bottom"] + 1, (row, scroller))
        return self.browser.rows(f".listing {SELECTED}")[0]

    def frame(self, share, depth):
        """A place in the flame graph."""
        [canvas] = self.browser.boxes("canvas")
        return canvas["x"] + share * canvas["width"], canvas["y"] + 21 * depth + 10

    def hover_frame(self, share, depth):
        self.browser.hover(*self.frame(share, depth))
        return self.browser.texts(".tooltip strong")

    def click_frame(self, share, depth):
        x, y = self.frame(share, depth)
        self.browser.drag(x, y, x)

    def assert_link_keeps_the_view(self):
        view = "return [document.querySelector('.page').innerText, " \
               "[...document.querySelectorAll('[aria-selected=true], [aria-pressed=true], [aria-sort]')]" \
               ".map((each) => each.textContent), document.querySelector('input')?.value]"
        address = self.browser.address()
        before = self.browser.script(view)
        self.browser.open(address)
        self.assertEqual(self.browser.script(view), before)

    def assert_nothing_needs_sideways_scrolling(self):
        overhanging = "return [...document.querySelectorAll('html, .table-frame, .tool-bar, .tabs')]" \
                      ".filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.className)"
        self.assertEqual(self.browser.script(overhanging), [])

    def assert_no_markup_got_in(self):
        self.assertEqual(self.browser.script("return document.querySelectorAll('img').length"), 0)

    def visit_every_tab(self):
        for title in self.browser.texts(".tabs a"):
            self.browser.click(".tabs a", title)
            self.assertEqual(self.text(".tabs [aria-current=true]"), title)
            self.assert_no_markup_got_in()


def callgrind(functions, events="Ir", file="app.c"):
    """A Callgrind file from {function: [(line, *costs) or (line, callee, calls, *inclusive costs)]}."""
    text = f"# callgrind format\nversion: 1\ncmd: ./app\npositions: line\nevents: {events}\nob=app\nfl={file}\n"
    for name, records in functions.items():
        text += f"fn={name}\n"
        for line, *rest in records:
            if isinstance(rest[0], str):
                text += f"cfn={rest[0]}\ncalls={rest[1]} 1\n"
                rest = rest[2:]
            text += " ".join(map(str, [line, *rest])) + "\n"
    return text


def numbered_source(lines):
    return "".join(f"statement({line});\n" for line in range(1, lines + 1))
