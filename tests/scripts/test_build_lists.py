"""Lint notices a source or a test that no CMake file names."""

import sys
import tempfile
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "scripts"))
from build_lists import is_checked, is_named  # noqa: E402

LISTS = {
    "CMakeLists.txt": "add_subdirectory(src)",
    "src/CMakeLists.txt": "foreach(folder one)",
    "src/one/CMakeLists.txt": "whittle_library(one SOURCES a.cpp inner/b.cpp # old.cpp\n)\ninclude(extra/more.cmake)",
    "src/one/extra/more.cmake": "add_test(NAME t COMMAND ${PROJECT_SOURCE_DIR}/extra/test_it.py)",
    "src/two/CMakeLists.txt": "whittle_library(two SOURCES c.cpp)",
}


class BuildLists(unittest.TestCase):
    def test_what_the_lists_name(self):
        named = ["src/one/a.cpp", "src/one/inner/b.cpp", "src/one/extra/test_it.py", "src/one/CMakeLists.txt"]
        left_out = ["src/one/b.cpp", "src/one/inner/a.cpp", "src/one/old.cpp", "src/two/a.cpp",
                    "src/two/CMakeLists.txt"]
        with tempfile.TemporaryDirectory() as root:
            for name, text in LISTS.items():
                Path(root, name).parent.mkdir(parents=True, exist_ok=True)
                Path(root, name).write_text(text)
            self.assertEqual([name for name in named + left_out if is_named(Path(name), Path(root))], named)

    def test_what_must_be_named(self):
        checked = ["src/base/text.cpp", "tests/unit/base/text_test.cpp", "tests/cli/test_run.py", "src/web/main.js"]
        others = ["src/base/text.h", "tests/guests/avx512.S", "tests/cli/scenario.py", "CMakeLists.txt"]
        self.assertEqual([name for name in checked + others if is_checked(Path(name))], checked)


if __name__ == "__main__":
    unittest.main()
