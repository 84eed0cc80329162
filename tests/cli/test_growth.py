"""`whittle growth`: sizes, cases, and runs that would mislead a fit."""

import json

from growing_program import build, line_of
from programs import needs_native_engine
from scenario import Scenario, main

THREE = ("--sizes", "1000,2000,4000")
FOUR = ("--sizes", "1000,2000,4000,8000")


@needs_native_engine
class Growth(Scenario):
    def setUp(self):
        super().setUp()
        build(self)

    def growth(self, *arguments, **options):
        return json.loads(self.whittle("growth", "--json", *arguments, **options).stdout)

    def row(self, report, mark):
        [row] = [row for row in report["lines"] if row["file"].endswith("/app.c") and row["line"] == line_of(mark)]
        return row

    def refusal(self, *arguments, status=2):
        result = self.whittle("growth", *arguments, status=status)
        self.assertEqual(result.stdout, "")
        return result.stderr

    def test_four_classes_and_a_quadratic_line_under_one_percent(self):
        report = self.growth(*THREE, "--", "./app", "{n}")
        rows = [self.row(report, mark) for mark in ("constant", "linear", "n log n", "quadratic")]
        self.assertEqual([(row["growth"], row["exponent"], row["certain"], row["faster_than_input"]) for row in rows],
                         [("constant", 0, True, "no"), ("n", 1, True, "no"), ("n log n", 1.12, True, "yes"),
                          ("n^2", 2, True, "yes")])
        self.assertEqual(report["lines"][0], rows[3])
        self.assertLess(rows[3]["share"], 0.005)
        exponents = [row["exponent"] for row in report["lines"]]
        self.assertEqual(exponents, sorted(exponents, reverse=True))
        self.assertEqual([row["name"] for row in report["functions"] if row["faster_than_input"] != "no"],
                         ["pairs", "halving"])

        with self.subTest("the costs are those of a plain run"):
            self.whittle("run", "--", "./app", "2000")
            [plain] = [row for row in self.whittle_json("report", "--by", "line")["rows"]
                       if (row["file"], row["line"]) == (rows[3]["file"], rows[3]["line"])]
            self.assertEqual(rows[3]["costs"][1], plain["self"]["Ir"])

        with self.subTest("at the size that was foretold, it is half of the run"):
            self.whittle("run", "--", "./app", rows[3]["takes_over_at"])
            later = self.whittle_json("report")
            [pairs] = [row["self"]["Ir"] for row in later["rows"] if row["name"] == "pairs"]
            self.assertAlmostEqual(pairs / later["totals"]["Ir"], 0.5, delta=0.03)

    def test_the_text(self):
        text = self.whittle("growth", *FOUR, "--", "./app", "{n}").stdout
        self.assertIn("2 lines and 2 functions grow faster than the input", text)
        self.assertRegex(text,
                         rf"function\n +n\^2 +2\.00 +[\d,]+ +0\.\d\d% +[\d,]+ +app\.c:{line_of('quadratic')} +pairs")
        self.assertNotIn("own output", text)
        result = self.whittle("growth", *FOUR, "--all", "--by", "function", "--show-output", "--", "./app", "{n}")
        self.assertRegex(result.stdout, r"constant +0\.00 .* constant +app\.c")
        self.assertNotRegex(result.stdout, r"line +function")
        self.assertEqual(result.stderr.count("own output"), 4)

    def test_every_way_for_the_size_to_reach_the_program(self):
        expected = self.row(self.growth(*THREE, "--", "./app", "{n}"), "quadratic")["costs"]
        for arguments in (("--sizes", "4k,1000,2e3,1000", "--", "./app", "--items={n}."),
                          (*THREE, "--env", "N={n}", "-o", "run-{n}.whittle", "--", "./app"),
                          (*THREE, "run-{n}.whittle"),
                          (*THREE, "--setup", "head -c {n} /dev/zero > in-{n}", "--stdin", "in-{n}", "--repeat", "2",
                           "--", "./app")):
            with self.subTest(arguments):
                report = self.growth(*arguments)
                self.assertEqual(report["sizes"], [1000, 2000, 4000])
                self.assertEqual(self.row(report, "quadratic")["costs"], expected)

    def test_standard_input_is_the_same_at_every_size(self):
        command = (*THREE, "--env", "UNUSED={n}", "--", "./app")
        with open(self.write("input", "x" * 500)) as file:
            report = self.growth(*command, stdin=file)
        self.assertEqual(self.row(report, "linear")["growth"], "constant")
        self.assertGreater(self.row(report, "linear")["costs"][0], 400 * 500)
        self.assertIn("the total hardly changes", report["warnings"][-1])
        self.assertIn("name a file with --stdin", self.growth(*command, input="x")["warnings"][-1])

    def test_library_cost_and_other_events(self):
        command = (*FOUR, "--env", "MODE=append", "--", "./app", "{n}")
        self.assertEqual(self.row(self.growth(*command), "library")["growth"], "n")
        self.assertIn("--blame charges it", self.whittle("growth", *command).stdout)
        blamed = self.growth("--blame", *command)
        self.assertEqual(self.row(blamed, "library")["growth"], "n^2")
        self.assertIn(("append", "n^2"), [(row["name"], row["growth"]) for row in blamed["functions"]])
        allocations = self.row(self.growth("--event", "Allocs", "--blame", *command), "allocations")
        self.assertEqual((allocations["costs"], allocations["growth"]), ([190, 780, 3160, 12720], "n^2"))

    def test_work_that_instructions_do_not_show_is_named_unasked(self):
        self.write("hidden.c", """#include <stdlib.h>
            #include <unistd.h>
            int main(int count, char **words) {
              long n = atol(words[1]);
              char *bytes = malloc(n);
              for (long i = 0; i < n; i++) {
                char *to = bytes; long size = n; __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(0));
              }
              if (count > 2) for (long i = 0; i < n * n / 40000; i++) getppid();
            }""")
        self.execute("gcc", "-O1", "-g", "hidden.c", "-o", "hidden")
        text = self.whittle("growth", *FOUR, "--html", "page.html", "--", "./hidden", "{n}").stdout
        self.assertIn("In Rep, 1 line and 1 function grow faster than the input", text)
        self.assertRegex(text, r"n\^2 +2\.00 +64,000,000 .* hidden\.c:7")
        others = self.growth(*FOUR, "--blame", "--", "./hidden", "{n}", "calls")["other_events"]
        self.assertEqual([(each["event"], row["line"], row["growth"]) for each in others for row in each["lines"]],
                         [("Rep", 7, "n^2"), ("Sys", 9, "n^2")])
        self.assertEqual(self.growth(*FOUR, "--", "./app", "{n}")["other_events"], [])

    def test_the_advice_to_add_sizes_goes_with_the_rows_on_the_screen(self):
        self.write("bent.c", """#include <stdlib.h>
            volatile long sink;
            int main(int count, char **words) {
              long n = atol(words[1]);
              for (long i = 0, all = 100 * n + (n / 30) * (n / 30); i < all; i++) sink++;
            }""")
        self.execute("gcc", "-O1", "-g", "bent.c", "-o", "bent")
        text = self.whittle("growth", *THREE, "--", "./bent", "{n}").stdout
        self.assertRegex(text, r"(?s)may grow faster.* or n\^2 [^\n]* bent\.c:5.*add more")
        self.assertNotIn("add more", self.whittle("growth", *THREE, "-n", "0", "--", "./bent", "{n}").stdout)

    def test_cases(self):
        live = self.growth("--env", "MODE=cases", "--", "./app", "1000")
        self.assertEqual([(each["name"], each["growth"]) for each in live["series"]],
                         [("linear/{n}", "n"), ("pairs/{n}", "n^2")])
        self.assertEqual(live["series"][1]["cases"], ["pairs/1000", "pairs/2000", "pairs/4000", "pairs/8000"])
        self.assertEqual((live["lines"][0]["line"], live["lines"][0]["series"]), (line_of("quadratic"), "pairs/{n}"))
        self.whittle("run", "--env", "MODE=cases", "--", "./app", "1000")
        self.assertEqual(self.growth()["lines"], live["lines"])
        self.assertEqual([each["name"] for each in self.growth("--case", "pairs")["series"]], ["pairs/{n}"])
        self.assertIn("matches none of linear/{n}, pairs/{n}", self.refusal("--case", "other"))
        self.assertIn("need what a case lacks", self.refusal("--blame"))
        one = self.growth(*THREE, "--case", "pairs/{n}", "--env", "MODE=cases", "--", "./app", "{n}")
        self.assertEqual(one["series"][0]["costs"], live["series"][1]["costs"][:3])

    def test_a_harness_gives_the_cost_of_one_iteration(self):
        self.write("bench.cpp", """#include <benchmark/benchmark.h>
            void BM_Walk(benchmark::State& state) {
              for (auto _ : state) for (long i = state.range(0); i > 0; --i) benchmark::DoNotOptimize(i);
            }
            BENCHMARK(BM_Walk)->Arg(64)->Iterations(7);
            BENCHMARK(BM_Walk)->Range(64, 32768);
            BENCHMARK_MAIN();""")
        self.execute("g++", "-O1", "-g", "bench.cpp", "-o", "bench", "-lbenchmark")
        [few] = self.growth("--harness", "auto", "--", "./bench")["series"]
        [many] = self.growth("--harness", "auto", "--iterations", "30", "--blame", "--", "./bench")["series"]
        self.assertEqual((few["name"], few["sizes"], few["growth"]), ("BM_Walk/{n}", [64, 512, 4096, 32768], "n"))
        self.assertAlmostEqual(few["costs"][-1], many["costs"][-1], delta=20)

    def test_runs_that_fail(self):
        self.assertRegex(self.refusal(*THREE, "--env", "MODE=fail", "--", "./app", "{n}", status=125),
                         "at n = 1,000: `./app 1000` ended with status 3.*--ignore-failure")
        self.assertTrue(self.growth(*THREE, "--ignore-failure", "--env", "MODE=fail", "--", "./app", "{n}")["complete"])
        result = self.whittle("growth", *FOUR, "--json", "--ignore-failure", "--env", "MODE=crash",
                              "--", "./app", "{n}", status=125)
        report = json.loads(result.stdout)
        self.assertEqual((report["complete"], report["sizes"]), (False, [1000, 2000]))
        self.assertFalse(self.row(report, "quadratic")["certain"])
        self.assertIn("two sizes give a slope", report["warnings"][0])
        self.assertRegex(result.stderr, "at n = 4,000: .* killed by signal 11")
        self.assertIn("--setup `exit 1` ended",
                      self.refusal(*THREE, "--setup", "exit 1", "--", "./app", "{n}", status=125))
        self.assertIn("cannot open in-1000", self.refusal(*THREE, "--stdin", "in-{n}", "--", "./app"))
        self.refusal(*THREE, "--", "./absent", "{n}", status=127)

        self.whittle("run", "-o", "run-1000.whittle", "--", "./app", "1000")
        self.whittle("run", "-o", "run-4000.whittle", "--env", "MODE=crash", "--", "./app", "4000", status=139)
        self.assertIn("at n = 4,000: the profile is incomplete", self.refusal("--sizes", "1k,4k", "run-{n}.whittle"))

    def test_counts_that_may_vary_get_one_warning(self):
        command = (*THREE, "--", "sh", "-c", "./app {n}; date")
        self.assertEqual(sum("blurs the fit" in each for each in self.growth(*command)["warnings"]), 1)
        self.assertNotIn("blurs the fit", str(self.growth("--schedule", "turns", *command)["warnings"]))

    def test_bad_usage(self):
        for arguments, words in (((*THREE, "--", "./app", "1000"), "nothing has {n} in it"),
                                 (("--", "./app", "{n}"), "{n} needs --sizes"),
                                 (("--", "./app", "5"), "the run has no cases; give sizes"),
                                 (("--sizes", "5,5", "--", "./app", "{n}"), "two different sizes"),
                                 (("--sizes", "1,024,2,048", "--", "./app", "{n}"), "'024' is no size"),
                                 (("--sizes", "1,-2", "--", "./app", "{n}"), "'-2' is no size"),
                                 (("--sizes", "1.5,3", "--", "./app", "{n}"), "'1.5' is no size"),
                                 ((*THREE, "-o", "one.whittle", "--", "./app", "{n}"), "put {n} in its name"),
                                 ((*THREE, "--event", "Ix", "--", "./app", "{n}"), "no event Ix"),
                                 (THREE, "--sizes needs a command"),
                                 (("--calls",), "--calls needs a command")):
            with self.subTest(arguments):
                self.assertIn(words, self.refusal(*arguments))


if __name__ == "__main__":
    main()
