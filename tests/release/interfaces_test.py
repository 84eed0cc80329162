"""The release's make targets, installed files and C interfaces. The other parts all use its whittle.h."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from released import NEW_BUILD, OLD_BUILD, OLD_TREE, ROOT
from side_by_side import NEW, OLD, SideBySide, as_json, as_lines

OLD_PAGEPACK = OLD_TREE / "pagepack"

# It makes its pages with the release's own generator, and prints a hash of each result and page.
PAGEPACK_CLIENT = r"""
#include <cstdio>
#include <string_view>

#include "call.h"

using namespace pagepack;
using namespace pagepack::harness;

int perform_in_c(const Call& call, void* page, int major) {
  const uint16_t* items = call.items.data();
  const int count = call.items.size();
  switch (call.operation) {
    case Operation::repair: return pagepack_repair_fragmentation(page, major);
    case Operation::multi_delete: return pagepack_index_multi_delete(page, items, count, major);
    case Operation::delete_no_compact: return pagepack_index_delete_no_compact(page, items, count, major);
    case Operation::tuple_delete: return pagepack_index_tuple_delete(page, *items, major);
    default: return pagepack_index_tuple_delete_no_compact(page, *items, major);
  }
}

void try_pages(std::string_view name, auto operate) {
  Random random(1);
  for (int trial = 0; trial < 600; ++trial) {
    const Kind kind = Kind(trial % 3);
    Page page = random_page(random, kind);
    const Call call = random_call(random, page, kind);
    if (random.one_in(4)) mutate(random, page);
    const int result = operate(call, &page, random.between(8, 18));
    printf("%s %d: %d (%s) %zx\n", std::string(name).c_str(), trial, result, pagepack_describe(result),
           std::hash<std::string_view>()({reinterpret_cast<const char*>(&page), PAGEPACK_PAGE_SIZE}));
  }
}

int main() {
  try_pages("pagepack.h", perform_in_c);
  for (const Strategy& each : strategies()) {
    try_pages(each.name, [&](auto... arguments) { return perform(*find_strategy(each.name), arguments...); });
  }
}
"""

GUARDED = """
#include <whittle.h>
volatile int sink;
int main() {
  whittle::Region outer("outer");
  for (int turn = 0; turn < 100; ++turn) { whittle::Region inner("inner"); sink = turn; }
}
"""


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def make_targets(tree):
    # Asked for a target that does not exist, make prints its rules and runs nothing.
    rules = subprocess.run(["make", "--print-data-base", "--question", "no-such-target"], cwd=tree, text=True,
                           capture_output=True, env={"PATH": os.environ["PATH"]}).stdout
    phony = re.search(r"^\.PHONY:(.*)", rules, re.M)[1].split()
    return {name for name in phony if re.search(rf"^{name}:.*\n(#.*\n)*\t", rules, re.M)}


def installed_files(build):
    with tempfile.TemporaryDirectory() as prefix:
        output("cmake", "--install", build, "--prefix", prefix)
        return {str(file.relative_to(prefix)) for file in Path(prefix).rglob("*")}


def symbols(library):
    table = output("nm", "--defined-only", "--extern-only", *["--dynamic"] * (library.suffix == ".so"), library)
    return set(re.findall(r" T (\w*pagepack\w+)", table))


class Building(unittest.TestCase):
    def assert_kept(self, old, new, sample):
        self.assertIn(sample, old)
        self.assertEqual(old - new, set())

    def test_the_make_targets_exist(self):
        self.assert_kept(make_targets(OLD_TREE), make_targets(ROOT), "test-cpython")

    def test_the_benchmarks_of_make_bench_exist(self):
        old, new = ({file.name for file in tree.glob("bench/*_bench.py")} for tree in (OLD_TREE, ROOT))
        self.assert_kept(old, new, "timing_bench.py")

    def test_the_same_files_are_installed(self):
        """The pages of the manual are for people, and may move."""
        old = {file for file in installed_files(OLD_BUILD) if not file.startswith("share/doc/whittle/docs/")}
        self.assert_kept(old, installed_files(NEW_BUILD), "libexec/whittle/whittle-runtime")

    def test_pagepack_has_its_symbols_and_soname(self):
        self.assert_kept(*(symbols(build / "libpagepack.so") for build in (OLD_BUILD, NEW_BUILD)), "pagepack_describe")
        old, new = (re.findall(r"\((?:SONAME|NEEDED)\).*", output("readelf", "--dynamic", build / "libpagepack.so"))
                    for build in (OLD_BUILD, NEW_BUILD))
        self.assertIn("libpagepack.so.0", str(old))
        self.assertCountEqual(old, new)

    def test_the_releases_own_tests_of_the_library_pass(self):
        output(sys.executable, "-B", OLD_PAGEPACK / "tests/test_library.py", "--quiet",
               env=dict(os.environ, WHITTLE_BUILD=str(NEW_BUILD)))


class Programs(SideBySide):
    def test_a_program_that_was_linked_with_the_released_pagepack(self):
        self.write("client.cpp", PAGEPACK_CLIENT)
        folders = " ".join(f"-I{OLD_PAGEPACK / name}" for name in ("include", "src", "harness"))
        self.upgrade_after(f"c++ -std=c++20 -O1 -c {folders} client.cpp {OLD_PAGEPACK}/harness/pages.cpp; "
                           f"c++ -o client client.o pages.o -L{OLD_BUILD} -lpagepack")
        for side in OLD, NEW:
            side.do(f"cp {side.build}/libpagepack.so.0 {side.build}/libpagepack.a .")
        self.compare("LD_LIBRARY_PATH=. ./client", as_lines)
        self.compare("c++ -o relinked client.o pages.o libpagepack.a; ./relinked", as_lines)

    def test_a_program_that_was_compiled_with_the_released_header(self):
        self.write("guarded.cpp", GUARDED)
        self.upgrade_after("c++ -O1 -g -I. -o guarded guarded.cpp")
        for words in "-- ./guarded", "--region inner -- ./guarded", "--wait-for-start -- ./app":
            self.compare(f"whittle run -q {words} >/dev/null; whittle report --by region --json", as_json)
