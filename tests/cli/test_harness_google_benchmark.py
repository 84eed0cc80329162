"""`--harness google-benchmark`, on the real library."""

import os
import unittest

from cpp_suites import COMPILE, PREFIX, PREFIX_FLAGS, CppSuite, work_files
from harness_contract import HarnessContract
from programs import needs_native_engine
from scenario import main

HEAD = '#include <benchmark/benchmark.h>\n#include "work.h"\nusing benchmark::State;\n'
TWENTY = HEAD + """
static void known(State& state) {
  steps(SET_UP);
  for (auto _ : state) steps(1000);
  steps(SET_UP);
}
BENCHMARK(known);

template <int kind> void kinds(State& state) {
  steps(SET_UP);
  for (auto _ : state) {
    state.PauseTiming();
    steps(SET_UP);
    state.ResumeTiming();
    work<kind>();
  }
}
""" + "".join(f"BENCHMARK_TEMPLATE(kinds, {kind});\n" for kind in range(19)) + "BENCHMARK_MAIN();\n"
FORMS = HEAD + """
static void sized(State& state) { for (auto _ : state) steps(state.range(0)); }
BENCHMARK(sized)->Arg(100)->Arg(200)->Arg(200);
BENCHMARK(sized)->Arg(300)->Iterations(7);
BENCHMARK(sized)->ArgName("iterations")->Arg(350);
BENCHMARK(sized)->Arg(400)->Repetitions(3);
BENCHMARK(sized)->Arg(500)->MinTime(0.001);
BENCHMARK(sized)->Arg(600)->Threads(3);
BENCHMARK(sized)->Arg(700)->Setup([](const State&) { steps(9000); })->Teardown([](const State&) { steps(9000); });

struct Fixed : benchmark::Fixture { void SetUp(const State&) override { steps(9000); } };
BENCHMARK_F(Fixed, body)(State& state) { for (auto _ : state) steps(110); }

static void old_style(State& state) { while (state.KeepRunning()) steps(120); }
BENCHMARK(old_style);
static void batches(State& state) { while (state.KeepRunningBatch(4)) steps(4 * 130 + 3); }
BENCHMARK(batches);
static void first_call(State& state) {
  for (auto _ : state) { static int once = (steps(9000), sink); steps(140 + 0 * once); }
}
BENCHMARK(first_call);
static void paused(State& state) {
  for (auto _ : state) { state.PauseTiming(); steps(9000); state.ResumeTiming(); steps(160); }
}
BENCHMARK(paused)->Threads(2);
BENCHMARK_MAIN();
"""
STEPS_OF_FORMS = {"sized/100": 100, "sized/200": 200, "sized/200 #2": 200, "sized/300/iterations:7": 300,
                  "sized/iterations:350": 350,
                  "sized/400/repeats:3": 400, "sized/500/min_time:0.001": 500, "sized/600/threads:3": 600,
                  "sized/700": 700, "Fixed/body": 110, "old_style": 120, "batches": 130, "first_call": 140,
                  "paused/threads:2": 160}
HELPED = HEAD + """
#include <cstdlib>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

static void thread(State& state) { for (auto _ : state) std::thread(steps, 1000000).join(); }
BENCHMARK(thread);
static void child(State& state) {
  for (auto _ : state) {
    if (fork() == 0) { steps(1000000); _exit(0); }
    wait(nullptr);
  }
}
BENCHMARK(child);
static void program(State& state) {
  std::system("exit 1");
  for (auto _ : state) std::system("exit 0");
}
BENCHMARK(program);
static void broken(State& state) {
  int round = 0;
  for (auto _ : state) if (++round == 5) { state.SkipWithError("no"); break; }
}
BENCHMARK(broken);
static void late(State& state) {
  for (auto _ : state) steps(100);
  if (state.iterations() > 1) state.SkipWithError("wrong");
}
BENCHMARK(late);
BENCHMARK_MAIN();
"""
SUMS = HEAD + """
#include <cstdlib>
#include <cstring>
static void sum(State& state) { for (auto _ : state) steps(STEPS); }
BENCHMARK(sum)->Iterations(ROUNDS);
__attribute__((noinline)) static void clear(size_t size) {
  void* block = std::malloc(size);
  benchmark::DoNotOptimize(std::memset(block, 1, size));
  std::free(block);
}
static void clears(State& state) {
  clear(50);
  for (auto _ : state) clear(SIZE);
}
BENCHMARK(clears);
BENCHMARK_MAIN();
"""
BUILD = (f"{COMPILE} -c bench.cpp && {COMPILE} -c work.cpp && {COMPILE} -o bench bench.o work.o -lbenchmark -pthread")


def sums(steps=100, rounds=10, size=100):
    return SUMS.replace("STEPS", str(steps)).replace("ROUNDS", str(rounds)).replace("SIZE", str(size))


@needs_native_engine
class GoogleBenchmark(CppSuite):
    harness = "google-benchmark"
    libraries = "-lbenchmark -pthread"


class Contract(HarnessContract, GoogleBenchmark):
    harness = "google-benchmark"
    build = BUILD
    command = ["./bench"]
    ignored = "/bench\n*.o\n"
    known_case, known_cost = "known", 2002
    dearer_case = "kinds<7>"

    def suite(self, set_up, is_dearer):
        return {**work_files(is_dearer), "bench.cpp": TWENTY.replace("SET_UP", str(5000 * set_up))}


class Forms(GoogleBenchmark):
    def test_every_form_of_benchmark(self):
        self.compile(FORMS)
        report = self.count()
        self.assert_costs(report, STEPS_OF_FORMS)
        self.assertEqual({name: count for name, count in report["iterations"].items() if count != 10},
                         {"sized/300/iterations:7": 7, "sized/600/threads:3": 30, "batches": 12,
                          "paused/threads:2": 20})
        self.assertTrue(report["complete"])

    def test_other_options_and_the_harness_s_own_change_no_count(self):
        self.compile(FORMS)
        expected = self.count()["each"]
        for options in (["--calls"], ["--cache-sim", "--branch-sim", "--heap"], ["--schedule", "eager"],
                        ["--schedule", "free", "--cpus", "4", "--calls"]):
            with self.subTest(options):
                self.assertEqual(self.count(options=options)["each"], expected)
        self.assertEqual(self.count("--benchmark_repetitions=2", "--benchmark_enable_random_interleaving=true",
                                    "--benchmark_format=json", "--benchmark_min_warmup_time=0.0001")["each"], expected)
        self.assert_costs(self.count("--benchmark_filter=^Fixed"), {"Fixed/body": 110})
        self.assertEqual(self.count("--benchmark_filter=^Fixed", options=["--iterations", "3"])["iterations"],
                         {"Fixed/body": 3})
        alone = self.count(options=["--only-case", "old_style", "--calls"])
        self.assertEqual(alone["each"], {"old_style": expected["old_style"]})
        [own] = [row for row in alone["rows"] if row["name"].startswith("old_style")]
        self.assertEqual(own["inclusive"], alone["totals"])
        self.assertEqual([row["calls"] for row in alone["rows"] if row["name"] == "steps"], [10])
        self.assertEqual(set(self.count("--benchmark_filter=^Fixed", options=["--region", "steps"])["each"].items()),
                         {("Fixed/body/steps", 222)})

    @unittest.skipUnless("WHITTLE_TEST_STATIC_BENCHMARK" in os.environ, "`make test-harnesses` builds the library")
    def test_linked_statically(self):
        source = os.environ["WHITTLE_TEST_STATIC_BENCHMARK"]
        flags = f"-DBENCHMARK_STATIC_DEFINE -I{source}/include"
        for linking in ("", "-static"):
            self.compile(FORMS, flags, f"{source}/libbenchmark.a -pthread {linking}")
            self.assert_costs(self.count(), STEPS_OF_FORMS)

    def test_threads_and_children_that_the_timed_part_starts_are_in_it(self):
        self.compile(HELPED)
        for options in ([], ["--calls"]):
            report = self.count(options=options)
            self.assertEqual(report["iterations"], {"thread": 10, "child": 10, "program": 10})
            self.assertTrue(2_000_000 < report["each"]["thread"] < 2_005_000, report["each"])
            self.assertTrue(2_000_000 < report["each"]["child"] < 2_005_000, report["each"])
            shells = [row for row in self.whittle_json("report", "--by", "process")["rows"]
                      if row["name"] == "sh" and row["self"]["Ir"] != 0]
            self.assertEqual(len(shells), 10)
            self.assertGreater(report["each"]["program"], shells[0]["self"]["Ir"])
            for name in "broken", "late":
                self.assertIn(f"the benchmark {name} was not counted, because it reported an error", report["warnings"])

    def test_a_suite_that_counts_nothing_is_an_error(self):
        self.compile(FORMS)
        for words, complaint in (
                (["--", "./bench", "--benchmark_filter=nothing"], "no benchmark of Google Benchmark ran"),
                (["--", "./bench", "--benchmark_filter=^Fixed", "--benchmark_min_warmup_time=0"], "second pass"),
                (["--only-case", "nope", "--", "./bench"], "has no benchmark nope"),
                (["--wait-for-start", "--", "./bench"], "drop --wait-for-start"),
                (["--", "false"], "ended with status 1")):
            self.assertIn(complaint, self.whittle("run", "--harness", self.harness, *words, status=125).stderr)
        refusal = self.whittle("run", "--harness", "auto", "--", "true", status=125)
        self.assertIn("finds no harness in true", refusal.stderr)

    def test_a_wrapper_may_start_it(self):
        self.compile(FORMS)
        self.whittle("run", "--harness", self.harness, "--", "sh", "-c", "./bench --benchmark_filter=^Fixed | cat;" * 2)
        self.assertEqual([(case["name"], case["iterations"]) for case in self.whittle_json("report")["cases"]],
                         [("Fixed/body", 10), ("Fixed/body #2", 10)])


class Gate(GoogleBenchmark):
    CONFIG = f"build = '{BUILD}'\n[[benchmark]]\nname = 'suite'\ncommand = ['./bench']\n"

    def start(self, keys):
        self.commit("Suite", {**work_files(), "bench.cpp": sums(), "whittle.toml": self.CONFIG + keys,
                              ".gitignore": "/bench\n*.o\n"})

    def check(self, status):
        report = self.whittle_json("check", "--against", "main", status=status)
        return report, {case["name"]: case for case in report["benchmarks"][0]["cases"]}

    def test_without_the_key_the_total_is_said_to_mean_nothing(self):
        self.start("env = { BENCHMARK_MIN_TIME = '' }")
        self.write("bench.cpp", sums(steps=200))
        self.assertIn('harness = "google-benchmark"', self.whittle("check", "--against", "main", status=None).stderr)

    def test_an_amount_is_for_each_iteration(self):
        self.start("harness = 'auto'\nmax_increase = 4")
        self.write("bench.cpp", sums(steps=102))
        case = self.check(0)[1]["sum/iterations:10"]
        self.assertEqual((case["delta"], case["budgets"][0]["delta"], case["budgets"][0]["allowed"]), (4, 40, 40))
        self.write("bench.cpp", sums(steps=103))
        text = self.whittle("check", "--against", "main", status=1).stdout
        self.assertRegex(text, r"suite/sum/iterations:10 +Ir each +20\d +21\d +\+6 ")
        self.assertNotIn("outside cases", text)

    def test_library_code_is_traced_to_the_benchmark_s_own_line(self):
        self.start("harness = 'auto'")
        self.write("bench.cpp", sums(size=1000))
        [cause] = self.check(1)[0]["causes"]
        self.assertEqual((cause["benchmarks"], cause["file"]), (["suite/clears"], "bench.cpp"))

    def test_two_profiles(self):
        for name, iterations, size in (("old", 10, 100), ("longer", 1000, 100), ("dearer", 10, 1000)):
            self.compile(sums(size=size))
            self.count(options=["--iterations", iterations, "-o", name])
        self.assertIn("iterations of clears went from 10 to 1000", self.whittle("diff", "old", "longer").stderr)
        cases = self.whittle_json("check", "old", "dearer", status=1)["benchmarks"][0]["cases"]
        self.assertEqual([case["verdict"] for case in cases], ["fail", "pass"])
        self.whittle("run", "-o", "plain", "--hermetic", "--", "./bench", "--benchmark_filter=sum")
        for other in "longer", "plain":
            self.assertIn("measure both in the same way", self.whittle("check", "old", other, status=125).stderr)

    def test_a_case_whose_iterations_change_is_judged_for_one(self):
        def batches(size, steps):
            return (f"{HEAD}static void all(State& state) {{\n"
                    f"while (state.KeepRunningBatch({size})) steps({size * steps}); }}\n"
                    "BENCHMARK(all);\nBENCHMARK_MAIN();\n")
        self.start("harness = 'auto'")
        self.commit("Batches", {"bench.cpp": batches(20, 10_000)})
        for size, steps, status in (50, 10_000, 0), (12, 10_000, 0), (12, 10_100, 1):
            self.write("bench.cpp", batches(size, steps))
            self.assertAlmostEqual(self.check(status)[1]["all"]["new"], 2 * steps, delta=5)

    def test_the_holes_that_a_new_benchmark_leaves_in_the_heap_are_noise(self):
        def suite(first, size=200):
            return (f"{HEAD}#include <string>\n{first}\nstatic void many(State& state) {{\n"
                    f"  for (auto _ : state) benchmark::DoNotOptimize(std::vector({size}, std::string(200, 'a')));\n"
                    "}\nBENCHMARK(many);\nBENCHMARK_MAIN();\n")
        holes = ("static void holes(State& state) {\n  static std::vector<std::string> kept;\n"
                 "  for (int n = 0; n < 3000; ++n) kept.emplace_back(20 + n % 900, 'a');\n"
                 "  for (size_t n = 0; n < kept.size(); n += 2) std::string().swap(kept[n]);\n"
                 "  for (auto _ : state) steps(1);\n}\nBENCHMARK(holes);")
        self.start("harness = 'auto'")
        self.commit("Allocate", {"bench.cpp": suite("")})
        self.write("bench.cpp", suite(holes))
        budget = self.check(0)[1]["many"]["budgets"][0]
        self.assertGreater(budget["delta"], budget["allowed"])
        self.assertIn("the heap", budget["noise"]["source"])
        self.write("bench.cpp", suite(holes, 202))
        self.check(1)

    def test_namesakes_that_come_or_go_get_a_warning(self):
        self.start("harness = 'auto'")
        self.write("bench.cpp", sums() + "BENCHMARK(sum)->Iterations(10);\n")
        self.assertIn("are paired by their order", " ".join(self.check(0)[0]["warnings"]))

    def test_a_new_benchmark_is_no_culprit(self):
        self.start("harness = 'auto'")
        start = self.git("rev-parse", "HEAD")
        culprit = self.commit("Slower", {"bench.cpp": sums(steps=110)})
        more = "static void more(State& state) { for (auto _ : state) steps(9000); }\nBENCHMARK(more);\n"
        self.commit("More", {"bench.cpp": sums(steps=110) + more})
        self.assertEqual(self.whittle_json("bisect", start, "HEAD")["culprits"], [culprit])
        self.assertIn("follow one with --case", self.whittle("history", f"{start}..HEAD").stderr)

    def test_output_cannot_be_held_the_same(self):
        self.start("harness = 'auto'\nsame_output = true")
        self.assertIn("a harness prints times", self.whittle("run", status=2).stderr)


class Init(GoogleBenchmark):
    def start(self, files):
        for name in "whittle.toml", "Makefile":
            (self.dir / name).unlink()
        for name, content in files.items():
            self.write(name, content)
        self.assertIn("benchmark suite", self.whittle("init").stdout)
        self.assertEqual([case["name"] for case in self.whittle_json("run")["cases"]], ["clears", "sum/iterations:10"])

    def test_cmake(self):
        if PREFIX:
            self.env["CMAKE_PREFIX_PATH"] = str(PREFIX)
        self.start({**work_files(), "perf/sums.cpp": sums(), "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.20)
project(tool C CXX)
option(TOOL_BENCHMARKS "Build the benchmarks (slow)" OFF)
add_executable(${PROJECT_NAME} app.c)
add_library(work work.cpp)
target_include_directories(work PUBLIC .)
if(TOOL_BENCHMARKS)
  add_subdirectory(perf)
endif()
""", "perf/CMakeLists.txt": """\
find_package(benchmark REQUIRED)
add_executable(speed
  sums.cpp
)
target_link_libraries(speed work benchmark::benchmark)
"""})

    def test_cmake_with_options_of_any_name(self):
        self.env["CXXFLAGS"] = PREFIX_FLAGS
        self.start({**work_files(), "extra/perf/sums.cpp": sums(), "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.20)
project(tool CXX)
option(WITH_GUI "A window" OFF)
option(WITH_EXTRAS "More" OFF)
option(MINIMAL "Less" OFF)
if(WITH_GUI OR MINIMAL)
  message(FATAL_ERROR "This is not needed.")
endif()
if(WITH_EXTRAS AND NOT MINIMAL)
  add_subdirectory(extra/perf)
endif()
""", "extra/perf/CMakeLists.txt": """\
option(SPEED "The suite" OFF)
if(SPEED)
  add_executable(speed sums.cpp ../../work.cpp)
  target_include_directories(speed PRIVATE ../..)
  target_link_libraries(speed benchmark pthread)
endif()
"""})

    def test_it_names_the_branch_that_there_is(self):
        self.write("CMakeLists.txt", "add_executable(speed a.cpp)\ntarget_link_libraries(speed benchmark)\n")
        self.execute("sh", "-ec", "rm -rf .git whittle.toml; git init -qb master; git add .; "
                                  "git -c user.name=T -c user.email=t@localhost commit -qm First")
        self.assertIn("--against master`", self.whittle("init").stdout)

    def test_cmake_with_variables_from_a_folder_above(self):
        """The sources are found by a pattern, so only the library shows that this is a suite."""
        self.env["CXXFLAGS"] = PREFIX_FLAGS
        self.start({**work_files(), "perf/sums.cpp": sums(), "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.20)
project(tool CXX)
set(LIBRARIES work benchmark pthread)
add_library(work work.cpp)
target_include_directories(work PUBLIC .)
add_subdirectory(perf)
""", "perf/CMakeLists.txt": """\
set(SUITE "${PROJECT_NAME}-speed")
file(GLOB SOURCES *.cpp)
add_executable(${SUITE} ${SOURCES})
target_link_libraries(${SUITE} PRIVATE ${LIBRARIES})
"""})

    def test_make(self):
        self.start({**work_files(), "sums.cpp": sums(), "Makefile": f"""\
CXX = {COMPILE.replace("$", "$$")}
OBJECTS = sums.o work.o
all: app
speed: $(OBJECTS)
\t$(CXX) -o $@ $^ -lbenchmark -pthread
"""})


if __name__ == "__main__":
    main()
