"""What the tests of the harnesses for C++ share."""

from harness_contract import PREFIX, HarnessContract
from repositories import RepositoryScenario
from scenario import BUILD

# `steps(N)` takes 2N + 2 instructions, and `work<K>()` about 300.
WORK = """\
#pragma once

extern volatile int sink;

extern "C" void steps(long count);
template <int kind> void work();
"""
WORK_SOURCE = """\
#include "work.h"

volatile int sink;

asm(".text\\n.globl steps\\n.type steps, @function\\nsteps: mov %rdi, %rcx\\n1: dec %rcx\\njnz 1b\\nret\\n"
    ".size steps, . - steps");

template <int kind> void work() {
  for (int round = 0; round < 50; ++round) sink = sink + round + kind;
  /* more */
}
""" + "".join(f"template void work<{kind}>();\n" for kind in range(19))
DEARER = "if (kind == 7) asm volatile(\"nop; nop; nop\");  // PLANTED"
PREFIX_FLAGS = f"-isystem {PREFIX}/include -L{PREFIX}/lib -Wl,-rpath,{PREFIX}/lib" if PREFIX else ""
COMPILE = f"ccache g++ -std=c++17 -O2 -g -fdebug-prefix-map=\"$PWD\"=. {PREFIX_FLAGS}"


def work_files(is_dearer=False):
    return {"work.h": WORK, "work.cpp": WORK_SOURCE.replace("/* more */", DEARER if is_dearer else "")}


class CppSuite(RepositoryScenario):
    harness = ""
    libraries = ""

    def setUp(self):
        super().setUp()
        self.env.update(CCACHE_DIR=str(BUILD / "test-cache/ccache"), CCACHE_NOHASHDIR="1")

    def compile(self, source, flags="", libraries=None):
        for name, content in {**work_files(), "bench.cpp": source}.items():
            self.write(name, content)
        self.execute("sh", "-c", f"{COMPILE} {flags} -c bench.cpp && {COMPILE} {flags} -c work.cpp && "
                                 f"{COMPILE} {flags} -o bench bench.o work.o {libraries or self.libraries}")

    def count(self, *arguments, options=(), status=0):
        """The report of a run, with `each`: the instructions of one iteration, by case."""
        self.output = self.whittle("run", "-q", "--harness", self.harness, *options, "--", "./bench", *arguments,
                                   status=status).stdout
        report = self.whittle_json("report")
        report["each"] = {case["name"]: case["totals"]["Ir"] / case["iterations"] for case in report["cases"]}
        report["iterations"] = {case["name"]: case["iterations"] for case in report["cases"]}
        return report

    def assert_costs(self, report, steps_by_case):
        """Each case has these `steps`, and little else."""
        self.assertEqual(set(report["each"]), set(steps_by_case))
        for name, steps in steps_by_case.items():
            overhead = report["each"][name] - (2 * steps + 2)
            self.assertTrue(0 <= overhead <= HarnessContract.most_overhead, (name, overhead))
