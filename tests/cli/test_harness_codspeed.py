"""`--harness codspeed`, on a program that sends the requests of CodSpeed's libraries, in their order."""

from cpp_suites import COMPILE, CppSuite, work_files
from harness_contract import HarnessContract
from programs import needs_native_engine
from scenario import main

SUITE = """\
#include <valgrind/callgrind.h>

#include <cstdlib>
#include <thread>

#include "work.h"

extern "C" bool instrument_hooks_is_instrumented() { return RUNNING_ON_VALGRIND; }

template <typename Body> void benchmark(const char* name, Body body) {
  steps(SET_UP);
  body();
  CALLGRIND_ZERO_STATS;
  CALLGRIND_START_INSTRUMENTATION;
  body();
  CALLGRIND_STOP_INSTRUMENTATION;
  CALLGRIND_DUMP_STATS_AT(name);
}

int main(int count, char**) {
  if (!instrument_hooks_is_instrumented() || !std::getenv("CODSPEED_ENV")) return 0;
  CALLGRIND_DUMP_STATS_AT("Metadata: mock 1.0");
  benchmark("a.cpp::known", [] { steps(1000); });
  if (count > 1) {
    CALLGRIND_START_INSTRUMENTATION;
    std::thread(steps, 70000).join();
    steps(50000);
    CALLGRIND_ZERO_STATS;
    CALLGRIND_STOP_INSTRUMENTATION;
    benchmark("a.cpp::thread", [] { std::thread(steps, 3000).join(); });
    return 0;
  }
""" + "".join(f'  benchmark("a.cpp::kind[{kind}]", work<{kind}>);\n' for kind in range(19)) + "}\n"


@needs_native_engine
class Contract(HarnessContract, CppSuite):
    harness = "codspeed"
    build = f"{COMPILE} -o bench bench.cpp work.cpp"
    command = ["./bench"]
    ignored = "/bench\n"
    iterations = 1
    known_case, known_cost = "a.cpp::known", 2002
    dearer_case = "a.cpp::kind[7]"

    def suite(self, set_up, is_dearer):
        return {**work_files(is_dearer), "bench.cpp": SUITE.replace("SET_UP", str(5000 * set_up))}

    def test_the_call_graph_forgets_what_is_zeroed(self):
        self.harness = "auto"
        self.compile(SUITE.replace("SET_UP", "5000"))
        for schedule in "turns", "free":
            report = self.count("threads", options=["--calls", "--schedule", schedule])
            self.assertEqual(set(report["each"]), {"a.cpp::known", "a.cpp::thread"})
            [steps] = [row for row in report["rows"] if row["name"] == "steps"]
            self.assertEqual((steps["calls"], steps["inclusive"]["Ir"]), (2, 2002 + 6002))
        alone = self.count("threads", options=["--calls", "--only-case", "a.cpp::known"])
        self.assertEqual([(row["calls"], row["self"]["Ir"]) for row in alone["rows"] if row["name"] == "steps"],
                         [(1, 2002)])
        self.assertEqual(len(self.count(options=["--heap"])["cases"]), 20)

    def test_without_the_option_it_is_not_on_valgrind(self):
        self.compile(SUITE.replace("SET_UP", "5000"))
        self.whittle("run", "--env", "CODSPEED_ENV=1", "--", "./bench")
        self.assertEqual(self.whittle_json("report")["cases"], [])


if __name__ == "__main__":
    main()
