"""Every link of the manual leads somewhere, and so does every path of it that the code names."""

import os
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
CODE = ".ci .github action bench cmake examples include packaging pagepack scripts src tests".split()
PATH_OF_A_PAGE = re.compile(r"(?<![\w/])docs/[\w/-]+\.(?:md|svg|png)\b")


def without_blocks(page):
    return re.sub(r"^```.*?^```$", "", page, flags=re.M | re.S)


def anchors_of(page):
    """GitHub makes one from each heading: lower case, without punctuation, and with a dash for each blank."""
    headings = re.findall(r"^#+ (.*)", without_blocks(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(file):
    """The file and the anchor of each relative link."""
    text = re.sub(r"`[^`\n]*`", "", without_blocks(file.read_text()))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", text):
        yield Path(os.path.normpath(file.parent / path)) if path else file, anchor


class Links(unittest.TestCase):
    maxDiff = None

    def test_every_link_has_its_file_and_heading(self):
        links = [(page, *link) for page in PAGES for link in links_of(page)]
        self.assertGreater(len(links), len(PAGES))
        broken = [f"{page.relative_to(ROOT)}: {os.path.relpath(file, ROOT)}#{anchor}" for page, file, anchor in links
                  if not file.exists() or (anchor and anchor not in anchors_of(file.read_text()))]
        self.assertEqual(broken, [])

    def test_every_page_can_be_reached_from_the_readme(self):
        reached = PAGES[:1]
        for page in reached:
            reached += {file for file, _ in links_of(page) if file in PAGES} - set(reached)
        self.assertEqual(set(PAGES) - set(reached), set())

    def test_every_page_that_the_code_names_exists(self):
        files = [*PAGES, *ROOT.glob("*"), *(file for folder in CODE for file in (ROOT / folder).rglob("*"))]
        named = {(str(file.relative_to(ROOT)), path) for file in files if file.is_file() and file.suffix != ".pyc"
                 for path in PATH_OF_A_PAGE.findall(file.read_text(errors="replace"))}
        self.assertIn(("action.yml", "docs/reference/workflows.md"), named)
        self.assertEqual(sorted(pair for pair in named if not (ROOT / pair[1]).exists()), [])


if __name__ == "__main__":
    unittest.main()
