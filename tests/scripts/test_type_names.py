"""No two types of src/ have one name.

The linker would keep the inline functions of only one of them, such as those of its std::vector, and use them for both.
Neither compiler warns, and whether that corrupts memory depends on what was inlined.
"""

import re
import unittest
from collections import defaultdict
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"
# clang-format puts what is directly in a namespace in the first column.
DEFINITION = re.compile(r"(?:struct|class|union|enum(?: class)?) (?:\[\[.*?\]\] |alignas\(.*?\) )?"
                        r"(\w+)(?: final)? *(?::[^:][^;]*$|(?::[^:].*)?\{|$)")


def visible_types(text):
    """The full name of each type that the text defines outside an unnamed namespace."""
    namespaces = []
    for line in text.splitlines():
        if opened := re.fullmatch(r"namespace ?([\w:]*) \{", line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif (defined := DEFINITION.match(line)) and all(namespaces):
            yield "::".join([*namespaces, defined[1]])


class TypeNames(unittest.TestCase):
    def test_what_counts_as_a_definition(self):
        text = ("namespace a::b {\nenum class Declared : int;\nnamespace {\nstruct Hidden {};\n}  // namespace\n"
                "class Shown : public Base {\n  struct Inner {};\n};\nstruct Shown::Part {};\n"
                "}  // namespace a::b\nenum class Kind { one };\n")
        self.assertEqual(list(visible_types(text)), ["a::b::Shown", "Kind"])

    def test_each_name_has_one_definition(self):
        files = defaultdict(set)
        for file in *SOURCES.rglob("*.h"), *SOURCES.rglob("*.cpp"):
            for name in visible_types(file.read_text()):
                files[name].add(str(file.relative_to(SOURCES)))
        self.assertIn("whittle::Profile", files)
        shared = [f"{name}: {', '.join(sorted(places))}" for name, places in files.items() if len(places) > 1]
        self.assertFalse(shared, "Rename one of each:\n" + "\n".join(shared))


if __name__ == "__main__":
    unittest.main()
