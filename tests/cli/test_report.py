"""`whittle report` on runs of our own engine: each grouping, and the call graph."""

from programs import PROGRAM, ProgramScenario, needs_native_engine
from scenario import ROOT, main

THREADS = """\
#define _GNU_SOURCE
#include <pthread.h>
static void* spin(void* name) {
  pthread_setname_np(pthread_self(), name);
  for (volatile int left = 1000000; left > 0; --left) {}
  return 0;
}
int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, spin, "spinner");
  return pthread_join(thread, 0);
}
"""
REGIONS = """\
#include "whittle.h"
static void spin(int turns) { for (volatile int left = turns; left > 0; --left) {} }
int main(void) {
  WHITTLE_REGION_BEGIN("load");
  spin(1000);
  for (int round = 0; round < 3; ++round) {
    WHITTLE_REGION_BEGIN("parse");
    spin(100000);
    WHITTLE_REGION_END();
  }
  WHITTLE_REGION_END();
}
"""
NAMESAKES = """\
#include <stdlib.h>
__attribute__((noipa)) void* hash(void* value) { return value; }
__attribute__((noipa)) int check_match(void* value) { return !value; }
int main(void) { return check_match(hash(malloc(1))); }
"""
SLEEPER = """\
#include <unistd.h>
__attribute__((noipa)) int NAME(void) { return sleep(1); }
int main(void) { return NAME(); }
"""
GENERATOR = """\
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
int main(void) {
  char* code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, "\\x90\\x90\\xc3\\x90\\xc3", 5); /* nop nop ret; nop ret */
  char path[64];
  sprintf(path, "/tmp/perf-%d.map", getpid());
  fprintf(fopen(path, "w"), "%lx 3 made at run time\\n", (long)code);
  puts(path);
  ((void (*)(void))code)();
  ((void (*)(void))(code + 3))();
}
"""


@needs_native_engine
class Report(ProgramScenario):
    def run_sources(self, sources, *options, flags=()):
        self.build(".", sources, *flags)
        return self.whittle("run", *options, "--", "./app")

    def rows(self, by, *options):
        return {row["name"]: row for row in self.whittle_json("report", "--by", by, *options)["rows"]}

    def test_every_grouping_adds_up_to_the_totals(self):
        self.run_sources(PROGRAM)
        for by in ("function", "symbol", "file", "line", "object", "process", "thread", "region", "syscall"):
            report = self.whittle_json("report", "--by", by)
            for event in ["Sys"] if by == "syscall" else ["Ir", "Rep", "Sys"]:
                self.assertEqual(sum(row["self"][event] for row in report["rows"]), report["totals"][event], by)
            self.assertIn(by, self.whittle("report", "--by", by).stdout)
        self.assertEqual(self.rows("syscall")["exit_group"]["self"], {"Sys": 1})

    def test_inlined_code_by_function_symbol_and_line(self):
        self.run_sources({"inlining.c": (ROOT / "tests/programs/inlining.c").read_text()}, flags=["-O2"])
        functions, symbols = self.rows("function"), self.rows("symbol")
        self.assertNotIn("square", symbols)
        self.assertEqual(sum(functions[name]["self"]["Ir"] for name in ("square", "sum_of_squares", "scaled")),
                         symbols["scaled.constprop.0"]["self"]["Ir"])
        self.assertEqual((self.rows("line")["square"]["line"], functions["square"]["object"]), (7, "app"))
        self.assertIn("printf@plt", functions)

    def test_the_summary_leads_to_the_programs_own_functions(self):
        self.build(".", {"inlining.c": (ROOT / "tests/programs/inlining.c").read_text()}, "-O2")
        self.assertIn("--by symbol", self.whittle("run", "--", "./app").stderr)
        brief = self.whittle("run", "--", "./app", "1000").stderr
        self.assertRegex(brief, r"(?s)\(the loader\).* square ")
        self.assertNotIn("--by symbol", brief)
        self.assertIn(f"{self.rows('object')['ld-linux-x86-64.so.2']['self']['Ir']:,}", brief)

    def test_warns_of_the_users_programs_and_not_of_the_shell_that_starts_them(self):
        self.build(".", PROGRAM, "-g0")
        self.whittle("run", "--", "sh", "-c", "./app; :")
        (warning,) = self.whittle_json("report")["warnings"]
        self.assertRegex(warning, "^app has no debug information")

    def test_by_thread(self):
        self.run_sources({"main.c": THREADS}, flags=["-pthread"])
        threads = self.rows("thread")
        self.assertEqual([(name, row["thread"]) for name, row in threads.items()], [("spinner", 2), ("app", 1)])
        spinning = self.rows("function")["spin"]["self"]["Ir"]
        self.assertAlmostEqual(threads["spinner"]["self"]["Ir"], spinning, delta=10000)

    def test_by_process_and_one_process_alone(self):
        self.build(".", PROGRAM)
        command = ["--hermetic", "--", "sh", "-c", "./app; /bin/true; :"]
        self.whittle("run", *command)
        processes = self.rows("process")
        self.assertEqual(set(processes), {"sh", "app", "true"})
        self.whittle("run", "--process", "app", *command)
        self.assertEqual(self.whittle_json("report")["totals"], processes["app"]["self"])
        self.assertIn("nobody", self.whittle("run", "--process", "nobody", *command, status=125).stderr)

    def test_by_region(self):
        self.run_sources({"main.c": REGIONS}, flags=[f"-I{ROOT}/include"])
        regions = self.rows("region")
        self.assertEqual([(name, row.get("entries")) for name, row in regions.items()],
                         [("load/parse", 3), ("(outside regions)", None), ("load", 1)])

    def test_a_region_means_the_programs_function_and_not_a_private_one_of_libc(self):
        self.run_sources({"main.c": NAMESAKES}, "--region", "hash", "--region", "check_match", "--region", "malloc")
        self.assertEqual({name: row["entries"] for name, row in self.rows("region").items()},
                         {"hash": 1, "check_match": 1, "malloc": 1})

    def test_programs_that_a_script_rebuilds_and_deletes(self):
        for name in ("first", "second"):
            source = SLEEPER.replace("NAME", name) + ("" if name == "first" else "int unused(void) { return 1; }")
            self.build(name, {"main.c": source})
        self.whittle("run", "--", "sh", "-c", "for name in first second; do mv $name/app .; ./app; rm app; done")
        self.assertLessEqual({"first", "second"}, set(self.rows("function")))

    def test_generated_code_is_named_from_a_perf_map(self):
        for options in ([], ["--hermetic"]):
            (self.dir / self.run_sources({"main.c": GENERATOR}, *options).stdout.strip()).unlink()
            functions = self.rows("function")
            self.assertEqual(functions["made at run time"]["self"]["Ir"], 3)
            self.assertEqual(functions["(generated code)"]["self"]["Ir"], 2)

    def test_callers_and_callees(self):
        self.run_sources(PROGRAM, "--calls")
        report = self.whittle_json("report", "--inclusive", "--function", "hash_range")
        self.assertEqual((report["rows"][0]["name"], report["rows"][0]["inclusive"]), ("_start", report["totals"]))
        (function,) = report["functions"]
        self.assertEqual([(edge["name"], edge["calls"]) for edge in function["callers"] + function["callees"]],
                         [("main", 1), ("mix", 5000)])
        self.assertEqual(function["inclusive"]["Ir"], function["self"]["Ir"] + self.rows("symbol")["mix"]["self"]["Ir"])
        self.assertRegex(self.whittle("report", "--function", "mix").stdout, r"5,000 +hash_range")

    def test_miss_rates(self):
        summary = self.run_sources(PROGRAM, "--cache-sim", "--branch-sim").stderr
        totals = self.whittle_json("report")["totals"]
        self.assertRegex(summary, f"{totals['Dr'] + totals['Dw']:,} +{totals['D1mr'] + totals['D1mw']:,} .*% +data")
        self.assertRegex(summary, f"{totals['Bc']:,} +{totals['Bcm']:,} .*% +conditional")
        misses = [row["self"]["D1mr"] for row in self.whittle_json("report", "--event", "D1mr")["rows"]]
        self.assertEqual(misses, sorted(misses, reverse=True))

    def test_names_the_option_that_records_what_is_missing(self):
        self.run_sources(PROGRAM)
        for options, remedy in ((["--event", "D1mr"], "--cache-sim"), (["--inclusive"], "--calls"),
                                (["--function", "mix"], "--calls")):
            self.assertIn(remedy, self.whittle("report", *options, status=2).stderr)
        self.assertIn("whittle.h", self.whittle("report", "--by", "region").stderr)


if __name__ == "__main__":
    main()
