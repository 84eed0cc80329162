"""`--harness catch2`: Debian's Catch2 2, or else the prefix's Catch2 3."""

from cpp_suites import COMPILE, PREFIX, CppSuite, work_files
from harness_contract import HarnessContract
from programs import needs_native_engine
from scenario import main

if PREFIX:
    INCLUDES = "#include <catch2/benchmark/catch_benchmark.hpp>\n#include <catch2/catch_test_macros.hpp>\n"
    MAIN = ""
    LIBRARIES = "-lCatch2Main -lCatch2"
else:
    INCLUDES = "#define CATCH_CONFIG_ENABLE_BENCHMARKING\n#include <catch2/catch.hpp>\n"
    MAIN = "#define CATCH_CONFIG_MAIN\n" + INCLUDES
    LIBRARIES = ""
# Catch2 2 takes half a minute to optimise, and none of it is counted.
LINK = f"{COMPILE} -O0 -g0 -c main.cpp && {COMPILE} -o bench main.o bench.o work.o {LIBRARIES}"
HEAD = INCLUDES + '#include "work.h"\nusing Catch::Benchmark::Chronometer;\n'
TWENTY = HEAD + """
template <int kind> void kinds(Chronometer meter) {
  steps(SET_UP);
  meter.measure([] { work<kind>(); });
  steps(SET_UP);
}

TEST_CASE("all") {
  steps(SET_UP);
  BENCHMARK("known") { steps(1000); };
""" + "".join(f'  BENCHMARK_ADVANCED("kind {kind}")(Chronometer meter) {{ kinds<{kind}>(meter); }};\n'
              for kind in range(19)) + "}\n"
FORMS = HEAD + """
#include <chrono>
#include <vector>
TEST_CASE("all") {
  for (int size : {100, 200}) BENCHMARK("sized") { steps(size); };
  BENCHMARK_ADVANCED("runs")(Chronometer meter) {
    std::vector<long> sizes(meter.runs(), 300);
    sink = std::chrono::steady_clock::now().time_since_epoch().count();
    meter.measure([&](int run) { steps(sizes.at(run)); });
  };
  BENCHMARK_ADVANCED("twice")(Chronometer meter) {
    meter.measure([] { steps(9000); });
    meter.measure([] { steps(350); });
  };
}
TEST_CASE("other", "[!benchmark]") { BENCHMARK("hidden") { steps(400); }; }
TEST_CASE("bad", "[.]") {
  BENCHMARK("good") { steps(500); };
  BENCHMARK("throws", run) { steps(9000); if (run == 5) throw 1; };
}
"""


def named(test, benchmark):
    """Catch2 2 does not say which test case a benchmark is in."""
    return f"{test}/{benchmark}" if PREFIX else benchmark


@needs_native_engine
class Catch2(CppSuite):
    harness = "auto"

    def compile(self, source):
        for name, content in {**work_files(), "bench.cpp": source, "main.cpp": MAIN}.items():
            self.write(name, content)
        self.execute("sh", "-c", Contract.build)


class Contract(HarnessContract, Catch2):
    harness = "catch2"
    build = f"{COMPILE} -c bench.cpp && {COMPILE} -c work.cpp && {LINK}"
    command = ["./bench"]
    ignored = "/bench\n*.o\n"
    known_case, known_cost = named("all", "known"), 2002
    dearer_case = named("all", "kind 7")

    def suite(self, set_up, is_dearer):
        return {**work_files(is_dearer), "main.cpp": MAIN, "bench.cpp": TWENTY.replace("SET_UP", str(5000 * set_up))}


class Forms(Catch2):
    def test_forms_filters_and_failures(self):
        self.compile(FORMS)
        expected = {named("all", "sized"): 100, named("all", "sized #2"): 200, named("all", "runs"): 300,
                    named("all", "twice"): 350}
        self.assert_costs(self.count(), expected)
        self.assert_costs(self.count("all", "--benchmark-samples", "3", options=["--calls", "--cache-sim"]), expected)
        (self.dir / "whittle.toml").unlink()
        self.write("Makefile", "bench: bench.o\n\ttrue\n")
        self.whittle("init")
        self.assertEqual({case["name"] for case in self.whittle_json("run")["cases"]},
                         {*expected, named("other", "hidden")})
        failed = self.count("bad", options=["--calls"], status=None)
        self.assert_costs(failed, {named("bad", "good"): 500})
        self.assertEqual(failed["totals"], failed["cases"][0]["totals"])
        self.assertIn("throws was not counted, because it failed", failed["warnings"][0])

    def test_a_file_with_one_benchmark(self):
        self.compile(HEAD + 'TEST_CASE("all") { BENCHMARK("only") { steps(100); }; }\n')
        self.assert_costs(self.count(), {named("all", "only"): 100})


if __name__ == "__main__":
    main()
