"""The built library as its users meet it: from C, and from a foreign-function interface."""

import ctypes
import os
import re
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

PAGEPACK = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("WHITTLE_BUILD", PAGEPACK.parent / "build"))
OK, BAD_ARGUMENT, BAD_VERSION = 0, 1, 2
HAS_FREE_LINES = 1


def output_of(*command):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def page_of(*tuples):
    """A page with 8-byte tuples given as (offset, letter); None is an unused pointer."""
    page = (ctypes.c_uint64 * 1024)()
    struct.pack_into("<3H", page, 12, 24 + 4 * len(tuples), min(item[0] for item in tuples if item), 8192)
    for index, item in enumerate(tuples):
        if item:
            struct.pack_into("<I", page, 24 + 4 * index, item[0] | 1 << 15 | 8 << 17)
            struct.pack_into("8s", page, item[0], item[1].encode() * 8)
    return page


def tuples_of(page):
    lower, = struct.unpack_from("<H", page, 12)
    offsets = [pointer & 0x7fff for pointer in struct.unpack_from(f"<{(lower - 24) // 4}I", page, 24)]
    return [(offset, chr(bytes(page)[offset])) if offset else None for offset in offsets]


class Library(unittest.TestCase):
    def setUp(self):
        self.library = ctypes.CDLL(BUILD / "libpagepack.so")

    def test_each_dialect_has_its_layout(self):
        for major, expected, flags in ((9, [(8176, "a"), (8184, "b"), None], HAS_FREE_LINES),
                                       (13, [(8176, "a"), (8184, "b"), None], HAS_FREE_LINES),
                                       (14, [(8184, "a"), (8176, "b"), None], HAS_FREE_LINES),
                                       (15, [(8184, "a"), (8176, "b")], 0),
                                       (18, [(8184, "a"), (8176, "b")], 0)):
            page = page_of((8000, "a"), (8100 + 4, "b"), None)
            self.assertEqual(self.library.pagepack_repair_fragmentation(page, major), OK)
            self.assertEqual((tuples_of(page), bytes(page)[10]), (expected, flags), major)

    def test_each_delete(self):
        items = (ctypes.c_uint16 * 3)(1, 2, 4)
        for name, arguments, expected in (
                ("multi_delete", (items, 3), [(8184, "c")]),
                ("delete_no_compact", (items, 3), [None, None, (8184, "c"), None]),
                ("tuple_delete", (2,), [(8184, "a"), (8176, "c"), (8168, "d")]),
                ("tuple_delete_no_compact", (2,), [(8184, "a"), None, (8176, "c"), (8168, "d")])):
            page = page_of((8184, "a"), (8176, "b"), (8168, "c"), (8160, "d"))
            self.assertEqual(getattr(self.library, f"pagepack_index_{name}")(page, *arguments, 15), OK)
            self.assertEqual(tuples_of(page), expected, name)

    def test_bad_arguments(self):
        page = page_of((8000, "a"))
        before = bytes(page)
        self.assertEqual(self.library.pagepack_repair_fragmentation(None, 15), BAD_ARGUMENT)
        self.assertEqual(self.library.pagepack_repair_fragmentation(ctypes.byref(page, 4), 15), BAD_ARGUMENT)
        self.assertEqual(self.library.pagepack_index_multi_delete(page, None, 1, 15), BAD_ARGUMENT)
        self.assertEqual(self.library.pagepack_index_multi_delete(page, page, -1, 15), BAD_ARGUMENT)
        for major in (-1, 0, 8, 95, 150004):
            self.assertEqual(self.library.pagepack_repair_fragmentation(page, major), BAD_VERSION)
        self.assertEqual(bytes(page), before)

    def test_a_c_program_links_either_library_without_the_cxx_runtime(self):
        with tempfile.TemporaryDirectory() as folder:
            source, program = Path(folder, "user.c"), Path(folder, "user")
            source.write_text('#include <pagepack.h>\n#include <stdio.h>\nstatic uint64_t page[1024];\n'
                              'int main(void) { puts(pagepack_describe(pagepack_repair_fragmentation(page, 15))); }')
            for library in ("libpagepack.a", "libpagepack.so"):
                output_of("cc", "-std=c99", "-pedantic-errors", "-I", PAGEPACK / "include", source, BUILD / library,
                          f"-Wl,-rpath,{BUILD}", "-o", program)
                self.assertIn("corrupt page: pd_lower", output_of(program))

    def test_it_calls_nothing_that_could_allocate(self):
        needed = re.findall(r" U (\w+)", output_of("nm", "--dynamic", BUILD / "libpagepack.so"))
        self.assertIn("memmove", needed)
        self.assertLessEqual(set(needed), {"memcmp", "memcpy", "memmove", "memset", "__stack_chk_fail"})

    def test_code_for_one_instruction_set_cannot_be_linked_in_for_another(self):
        symbols = output_of("nm", "--print-file-name", BUILD / "libpagepack.a")
        self.assertRegex(symbols, r"portable\.cpp\.o:\w+ T ")
        self.assertNotRegex(symbols, r"avx\w+\.cpp\.o:\w+ W ")

    def test_it_offers_the_instruction_sets_of_this_cpu_with_the_widest_last(self):
        flags = set(Path("/proc/cpuinfo").read_text().split())
        expected = ["portable"]
        if {"avx2", "bmi1", "bmi2"} <= flags:
            expected += ["avx2", "avx512"] if "avx512f" in flags else ["avx2"]
        usage = subprocess.run([BUILD / "pagepack/repair-pages"], capture_output=True, text=True).stderr
        self.assertEqual(re.search(r"portable.*", usage)[0].split(), expected)

    def test_it_configures_alone(self):
        with tempfile.TemporaryDirectory() as folder:
            output_of("cmake", "-S", PAGEPACK, "-B", folder, "-G", "Ninja")
            self.assertIn("libpagepack.so", output_of("ninja", "-C", folder, "-t", "commands"))


if __name__ == "__main__":
    unittest.main()
