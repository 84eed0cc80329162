"""--heap: blocks, bytes and the peak by line, and the sizes of copies."""

import json
import shutil
import unittest

from guests import EVERYTHING, OPTIMISATIONS
from scenario import main
from tagged import TaggedScenario

KNOWN = {"at once": (100, 2400), "calloc": (1, 10_000), "realloc": (10, 5500), "aligned": (1, 50_000), "new": (1, 77)}


class HeapScenario(TaggedScenario):
    def allocations(self):
        return self.lines(by="allocation")

    def assert_allocated(self, expected):
        rows = self.allocations()
        self.assertEqual({tag: (rows[tag]["calls"], rows[tag]["bytes"]) for tag in expected if tag in rows}, expected)


class Counts(HeapScenario):
    def setUp(self):
        super().setUp()
        self.program = self.build_tagged("heap.cpp")

    def test_each_kind_of_call_and_what_became_of_its_blocks(self):
        self.measure(self.program, options=("--heap", "--region", "in_c"))
        self.assert_allocated({tag: KNOWN[tag] for tag in KNOWN if tag != "new"})
        report, rows = self.report("line"), self.allocations()
        self.assertEqual((report["totals"]["Allocs"], report["totals"]["Bytes"], report["heap"]["peak"]),
                         (113, 67_912, 61_000))
        self.assertEqual({tag: row["bytes_at_peak"] for tag, row in rows.items()},
                         {"at once": 0, "calloc": 10_000, "realloc": 1000, "aligned": 50_000})
        self.assertEqual([rows[tag]["short_lived"] for tag in ("at once", "calloc")], [100, 0])
        self.assertEqual((rows["realloc"]["regrown"], rows["realloc"]["bytes_added"]), (9, 900))
        self.assertEqual((report["heap"]["blocks_left"], report["heap"]["bytes_left"]), (1, 12))
        self.assertEqual(self.lines()["realloc"]["self"]["Allocs"], 10)
        self.assertEqual(self.lines("--event", "Peak")["aligned"]["self"]["Peak"], 50_000)
        copies = {tag: (row["of"], row["bytes"], row["sizes"]) for tag, row in self.lines(by="copy").items()}
        self.assertEqual(copies, {"memcpy": ("memcpy", 600, [{"up_to": 32, "calls": 30}]),
                                  "memset": ("memset", 2000, [{"up_to": 4096, "calls": 1}]),
                                  "strdup": ("memcpy", 12, [{"up_to": 16, "calls": 1}]),
                                  "write": ("write", 20, [{"up_to": 32, "calls": 1}])})

    def test_with_calls_a_librarys_allocations_go_to_the_line_that_led_there(self):
        self.measure(self.program, options=("--heap", "--calls"))
        expected = {"strdup": (1, 12), "first vector": (11, 8 * 2047), "second vector": (5, 8 * 31)}
        self.assert_allocated(expected)
        blamed = self.lines("--blame", "--event", "Allocs")
        self.assertEqual({tag: (blamed[tag]["self"]["Allocs"], blamed[tag]["self"]["Bytes"]) for tag in expected},
                         expected)

    def test_it_changes_no_instruction_count_and_no_optimisation_changes_it(self):
        self.measure(self.program, options=("--hermetic",))
        plain, results = self.by_address(), []
        for options, disabled in ((EVERYTHING, ""), *((("--heap",), name) for name in ("", *OPTIMISATIONS))):
            self.count(self.program, options=("--hermetic", *options), disabled=disabled)
            self.assertEqual(self.by_address(), plain, disabled)
            # Only the call graph knows the place of a jump to the allocator.
            results.append((self.report()["heap"], sorted(self.by_address(("Allocs", "Bytes")).values())))
        self.assertEqual(results, results[:1] * len(results))

    def test_failures_threads_and_a_child(self):
        for options in (("--heap",), (*EVERYTHING, "--schedule", "turns")):
            self.measure(self.program, "all", options=options)
            self.assert_allocated({"kept": (1, 500), "after a throw": (1, 33), "threads": (4000, 400_000),
                                   "child": (1, 9000)})
            rows = self.allocations()
            self.assertEqual([rows[tag]["bytes_at_peak"] for tag in ("kept", "threads", "child")], [500, 400_000, 0])
            self.assertEqual(rows["threads"]["bytes_left"], 0)

    def test_the_peak_is_refused_where_it_is_not_known(self):
        self.measure(self.program, options=("--heap", "--calls"))
        for options in (("--by", "thread"), ("--inclusive",), ("--function", "main"), ("--by", "copy")):
            refusal = self.whittle("report", self.profile, "--event", "Peak", *options, status=2)
            self.assertRegex(refusal.stderr, "not known by|have no Peak")

    def test_tables_fit_a_narrow_terminal(self):
        self.measure(self.program, options=("--heap",))
        for by in ("allocation", "copy", "branch", "line", "function"):
            text = self.whittle("report", self.profile, "--by", by, env={**self.env, "COLUMNS": "70"}).stdout
            self.assertLessEqual(max(len(line) for line in text.splitlines() if line.startswith(" ")), 70, text)

    def test_a_signal_makes_no_call_count_twice(self):
        program = self.build(self.write("busy.c", """#include <signal.h>
            #include <stdlib.h>
            #include <string.h>
            #include <sys/time.h>
            void* (*volatile fill)(void*, int, size_t) = memset;
            void handle(int number) {}
            int main(void) {
              signal(SIGALRM, handle);
              setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
              for (int round = 0; round < 300000; ++round) free(fill(malloc(8), 0, 8));
            }"""))
        for options in (("--heap",), ("--heap", "--calls")):
            self.measure(program, options=options)
            rows = [row for by in ("allocation", "copy") for row in self.report(by)["rows"] if row["name"] == "main"]
            self.assertEqual([row["calls"] for row in rows], [300_000] * 2)
            self.assertEqual(self.report()["heap"]["peak"], 8)


class OddPrograms(HeapScenario):
    def totals(self, name, text, *flags, options=()):
        self.measure(self.build(self.write(name, text), *flags), options=("--heap", "--region", "work", *options))
        report = self.report()
        return report["totals"]["Allocs"], report["totals"]["Bytes"], report["heap"]["peak"]

    def test_an_allocator_that_is_jumped_out_of_hides_nothing_after_it(self):
        for leave in ("", "std::set_new_handler([] { longjmp(back, 1); });"):
            self.assertEqual(self.totals("leave.cpp", f"""#include <csetjmp>
                #include <cstdlib>
                #include <new>
                void* volatile kept; jmp_buf back; volatile size_t huge = 1ull << 60;
                [[gnu::noipa]] void fail() {{ volatile char pad[4096]; pad[0] = 1; kept = operator new(huge); }}
                [[gnu::noipa]] void work() {{ volatile char pad[65536]; pad[0] = 1; kept = malloc(10); }}
                int main() {{
                  {leave}
                  try {{ if (!setjmp(back)) fail(); }} catch (...) {{ work(); return 0; }}
                  work();
                }}"""), (1, 10, 10))

    def test_a_new_that_adds_a_header_with_a_delete_that_is_inlined(self):
        self.assertEqual(self.totals("header.cpp", """#include <cstdlib>
            [[gnu::noipa]] void* operator new(size_t size) { return static_cast<char*>(malloc(size + 16)) + 16; }
            void operator delete(void* block) noexcept { free(static_cast<char*>(block) - 16); }
            void* volatile kept;
            [[gnu::noipa]] void work() {
              for (int size = 1; size <= 100; ++size) operator delete(kept = operator new(size * 100));
            }
            int main() { work(); }"""), (100, 505_000, 10_000))

    def test_functions_that_only_have_an_allocators_names(self):
        self.assertEqual(self.totals("names.c", """#include <stdlib.h>
            void* volatile kept;
            __attribute__((noipa)) void* mi_new(const char* name) { return kept = calloc(1, 4); }
            __attribute__((noipa)) void tc_free(void* block) { kept = block; }
            __attribute__((noipa)) void work(void) { tc_free(mi_new("one")); tc_free(mi_new("two")); }
            int main(void) { work(); }"""), (2, 8, 8))

    def test_a_handler_that_interrupts_an_allocator_has_its_own_calls(self):
        for flags in ("0", "SA_ONSTACK"):
            allocations, _, _ = self.totals("handler.c", f"""#include <signal.h>
                #include <stdlib.h>
                #include <sys/time.h>
                #include <unistd.h>
                void* volatile kept; volatile int handled;
                void handle(int number) {{ ++handled; write(-1, "x", 1); ++number; kept = 0; }}
                __attribute__((noipa)) void work(void) {{
                  setitimer(ITIMER_REAL, &(struct itimerval){{{{0, 200}}, {{0, 200}}}}, NULL);
                  for (int round = 0; round < 200000; ++round) {{ void* volatile block = malloc(100); free(block); }}
                  setitimer(ITIMER_REAL, &(struct itimerval){{}}, NULL);
                }}
                int main(void) {{
                  char stack[65536];
                  sigaltstack(&(stack_t){{stack, 0, sizeof stack}}, NULL);
                  sigaction(SIGALRM, &(struct sigaction){{.sa_handler = handle, .sa_flags = {flags}}}, NULL);
                  work();
                }}""", "-w")
            self.assertEqual(allocations, 200_000)
            [writes] = self.report("copy")["rows"]
            self.assertEqual(writes["calls"], self.rows("function")["handle"]["entries"])

    def test_a_wrapper_that_jumps_to_the_allocator_has_its_blocks(self):
        self.totals("tail.c", """#include <stdlib.h>
            #include <string.h>
            char* volatile kept;
            __attribute__((noipa)) void* inner(size_t size) { return malloc(size); }
            __attribute__((noipa)) void* outer(size_t size) { return inner(size + 1); }
            __attribute__((noipa)) void clear(size_t size) { memset(kept, 0, size); }
            __attribute__((noipa)) void work(void) { kept = outer(9); kept = outer(99); clear(7); kept = malloc(1000); }
            int main(void) { work(); }""", options=("--calls",))
        rows = {(row["name"], row["bytes"]) for by in ("allocation", "copy") for row in self.report(by)["rows"]}
        self.assertEqual(rows, {("inner", 110), ("work", 1000), ("clear", 7)})
        inclusive = {name: row["inclusive"] for name, row in self.rows("function").items()}
        self.assertEqual([inclusive[name]["Bytes"] for name in ("inner", "outer", "work")], [110, 110, 1110])
        self.whittle("run", "-q", "-o", self.profile, "--calls", "--region", "work", "--", self.dir / "tail")
        self.assertEqual(self.rows("function")["outer"]["inclusive"]["Ir"], inclusive["outer"]["Ir"])

    def test_a_block_deep_in_a_library_reaches_the_users_line(self):
        allocations, _, _ = self.totals("regex.cpp", """#include <regex>
            [[gnu::noipa]] void work() { std::regex pattern("([a-z]+|[[:digit:]])+@x"); }
            int main() { work(); }""", "-O0", options=("--calls",))
        self.assertEqual([(row["line"], row["calls"]) for row in self.report("allocation")["rows"]], [(2, allocations)])

    def test_recursion_does_not_give_each_block_a_path_of_its_own(self):
        sizes = []
        for depth in (6, 8):
            self.totals("tree.c", f"""#include <stdlib.h>
                void* volatile kept;
                __attribute__((noipa)) void work(int depth) {{
                  if (depth > 0) {{ work(depth - 1); work(depth - 1); work(depth - 1); work(depth - 1); }}
                  free(kept = malloc(8));
                }}
                int main(void) {{ work({depth}); }}""", options=("--calls",))
            sizes.append(self.profile.stat().st_size)
        self.assertLess(sizes[1], 1.2 * sizes[0])


class Allocators(HeapScenario):
    def assert_as_dhat(self, program):
        self.measure(program, options=("--heap", "--calls"))
        self.execute("valgrind", "--tool=dhat", "--dhat-out-file=theirs", program)
        points = json.loads((self.dir / "theirs").read_text())["pps"]
        report = self.report()
        self.assertEqual((report["totals"]["Allocs"], report["totals"]["Bytes"], report["heap"]["peak"]),
                         tuple(sum(point[key] for point in points) for key in ("tbk", "tb", "gb")))

    def test_totals_and_the_peak_are_dhats(self):
        for flags in ((), ("-O0",)):
            self.assert_as_dhat(self.build_tagged("heap.cpp", *flags))

    def test_other_allocators_give_the_same(self):
        for flags in (("-static",), ("-ljemalloc",), ("-lmimalloc",), ("-l:libjemalloc_pic.a", "-ldl")):
            with self.subTest(flags=flags):
                self.measure(self.build_tagged("heap.cpp", "-Wl,--no-as-needed,--undefined=malloc", *flags),
                             options=("--heap", "--calls"))
                self.assert_allocated({**KNOWN, "strdup": (1, 12), "first vector": (11, 8 * 2047)})
                self.assertEqual(self.allocations()["at once"]["bytes_left"], 0)

    def test_their_own_functions(self):
        source = self.write("own.c", """#include <jemalloc/jemalloc.h>
            #include <mimalloc.h>
            int main(void) {
              sdallocx(rallocx(mallocx(10, 0), 200, 0), 200, 0);
              mi_free(mi_realloc(mi_zalloc(3000), 40000));
              mi_free(mi_heap_calloc(mi_heap_get_default(), 5, 100000));
            }""")
        self.measure(self.build(source, "-Wl,--no-as-needed", "-ljemalloc", "-lmimalloc"),
                     options=("--heap", "--region", "main"))
        report = self.report()
        self.assertEqual((report["totals"]["Allocs"], report["totals"]["Bytes"], report["heap"]["bytes_left"]),
                         (5, 543_210, 0))

    @unittest.skipUnless(shutil.which("rustc"), "needs rustc")
    def test_rust(self):
        self.source = self.write("boxes.rs", """fn main() {
              let mut all = Vec::with_capacity(1);
              for number in 0..1000u64 {
                let boxed = Box::new([number; 3]);
                all.push(boxed);
              }
              assert!(all.iter().map(|each| each[2]).sum::<u64>() > std::env::args().count() as u64);
            }""")
        self.tags = {4: "boxes"}
        self.measure(self.build(self.source, "-g"), options=("--heap", "--calls"))
        self.assert_allocated({"boxes": (1000, 24_000)})

    def test_an_allocator_that_it_cannot_see_is_named(self):
        self.measure(self.build_tagged("heap.cpp", "-static", "-s"), options=("--heap",))
        self.assertIn("cannot find the allocator of heap", " ".join(self.report()["warnings"]))
        for flags in (("-static",), ("-static-pie",)):
            script = f"{self.build_tagged('heap.cpp', *flags, '-s')}; true"
            self.measure("sh", "-c", script, options=("--heap",))
            self.assertFalse(self.report()["complete"], "the shell's allocator is no proof")
        self.measure("sh", "-c", script, options=("--heap", "--process", "sh"))
        self.assertTrue(self.report()["complete"])
        self.env["GOCACHE"] = self.env["XDG_CACHE_HOME"] + "/go"
        self.measure(self.build(self.write("empty.go", "package main\nfunc main() {}\n")), options=("--heap",))
        self.assertIn("Go's own allocator", " ".join(self.report()["warnings"]))


if __name__ == "__main__":
    main()
