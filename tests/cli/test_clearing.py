"""The code cache is cleared when mostly dead, and moves when the program wants its place. No count may show it."""

import os
import subprocess

from guests import PYTHON, SIMULATIONS, GuestScenario
from scenario import WHITTLE, main

# Enough to fill the cache with dead code several times.
ROUNDS = 200_000


class DeadCode(GuestScenario):
    def setUp(self):
        super().setUp()
        self.program = self.build("regions/rewrites.c")

    def generated(self):
        self.assertTrue(self.report()["complete"])
        return self.rows("object")["[jit]"]["self"]["Ir"]

    def peak_kilobytes(self, *command):
        """The most that whittle or the command took."""
        whittle = subprocess.Popen([WHITTLE, "run", "-q", "--no-source", "-o", self.profile, "--", *command],
                                   env=self.env)
        _, status, usage = os.wait4(whittle.pid, 0)
        whittle.returncode = status
        self.assertEqual(status, 0)
        return usage.ru_maxrss

    def test_code_that_is_rewritten_for_ever_takes_no_more_memory(self):
        early, late = (self.peak_kilobytes(self.program, str(rounds)) for rounds in (ROUNDS, 5 * ROUNDS))
        self.assertLess(late, 1.5 * early)
        self.assertEqual(self.generated(), 2 * 5 * ROUNDS)
        self.assertLess(self.profile.stat().st_size, 200_000)

    def test_a_library_that_is_reloaded_for_ever_takes_no_more_memory(self):
        self.write("library.c", r'__asm__(".globl work; work: .rept 20000; inc %eax; jz 1f; nop; 1:; .endr; ret");')
        self.execute("gcc", "-shared", "library.c", "-o", "library.so")
        program = self.build(self.write("reload.c", """#include <dlfcn.h>
            #include <stdlib.h>
            int main(int count, char** words) {
              for (int left = atoi(words[2]); left > 0; --left) {
                void* library = dlopen(words[1], RTLD_NOW);
                ((void (*)(long))dlsym(library, "work"))(0);
                dlclose(library);
              }
            }"""))
        early, late = (self.peak_kilobytes(program, self.dir / "library.so", loads) for loads in ("40", "200"))
        self.assertLess(late, 1.5 * early)
        self.assertEqual(self.rows()["work"]["self"]["Ir"], 200 * 60_001)

    def test_a_phase_that_outlasts_clearings_is_dumped_or_zeroed_whole(self):
        self.count(self.program, ROUNDS, "zero")
        self.assertEqual(self.generated(), ROUNDS)

        self.count(self.program, ROUNDS, "dump")
        self.assertEqual(self.generated(), 3 * ROUNDS)
        regions = self.rows("region")
        self.assertAlmostEqual(regions["first/rewriting"]["self"]["Ir"], 2 * regions["rewriting"]["self"]["Ir"],
                               delta=50)

        self.count(self.program, ROUNDS, "dump", options=("--region", "first"))
        self.assertEqual(self.generated(), 2 * ROUNDS)

    def test_each_call_of_rewritten_code_counts_once(self):
        for rounds in (3, ROUNDS):
            self.count(self.program, rounds, options=("--calls",))
            row = self.rows("function")["(generated code)"]
            self.assertEqual((row["calls"], row["self"]["Ir"]), (rounds, 2 * rounds))


class AtAnyMoment(GuestScenario):
    def measured(self, *command, disabled):
        self.count(*command, options=("--hermetic", *SIMULATIONS), disabled=disabled)
        report = self.report("function")
        self.assertTrue(report["complete"], report["warnings"])
        paths = self.whittle("export", self.profile, "--format", "folded").stdout
        return report["rows"], self.report("region")["rows"], sorted(paths.splitlines())

    def test_all_events_regions_and_call_paths_stay_the_same(self):
        commands = [[self.build("regions/coroutines.c"), "heap", "0101"], [self.build("regions/nesting.c")],
                    [PYTHON, "-I", "-S", "-c", "import json; json.dumps([1])"]]
        for command in commands:
            with self.subTest(command=command):
                self.assertEqual(self.measured(*command, disabled="lasting-code"), self.measured(*command, disabled=""))

    def test_threads_that_are_paused_at_a_functions_start_call_it_once(self):
        self.count(self.build("behaviour/low_addresses.c"), options=("--calls",))
        self.assertEqual(self.rows("function")["spin"]["calls"], 6 * 13 + 2 + 200_000)


class Addresses(GuestScenario):
    def run_both_ways(self, source, *flags):
        program = self.build(self.write("program.c", "#include <stdlib.h>\n#include <sys/mman.h>\n"
                                                     f"#include <time.h>\n#include <unistd.h>\n{source}"), *flags)
        self.execute(program)
        self.count(program)
        self.assertTrue(self.report()["complete"])

    def test_a_fixed_executable_has_its_heap_below_two_gigabytes_and_can_grow_it_far_beyond(self):
        self.run_both_ways("""int main(void) {
              char* const first = malloc(10);
              for (int step = 0; step < 24; ++step) *(volatile char*)sbrk(1 << 27) = 1;
              void* const low = mmap(0, 1 << 28, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
              return (long)first != (int)(long)first || (low != MAP_FAILED && (long)low != (int)(long)low);
            }""", "-no-pie")

    def test_static_data_that_covers_the_usual_place(self):
        self.run_both_ways("""volatile char data[1700 << 20];
            int main(void) {
              struct timespec now;
              for (long place = 0; place < sizeof data; place += 1 << 26) data[place] = 1;
              return clock_gettime(CLOCK_MONOTONIC, &now) != 0 || sbrk(200 << 20) == (void*)-1;
            }""", "-no-pie")

    def test_an_executable_that_is_linked_at_the_usual_place(self):
        self.run_both_ways("int main(void) { return !malloc(10); }", "-no-pie", "-Wl,-Ttext-segment=0x50000000")

    def test_a_program_that_leaves_no_room_is_refused(self):
        static = self.build(self.write("static.S", '#include "guest.inc"\nfunction _start; jmp pass\n'
                                                   ".bss; .skip 0x7e000000"))
        self.assertIn("fills the low 2 GB", self.count(static, status=125).stderr)
        fixed = self.build(self.write("fixed.S", '#include "guest.inc"\nfunction _start\n'
                                                 "system_call 9, 0x800000, 0x7f000000, 0, 0x32; jmp pass"))
        self.assertIn("cannot leave them", self.count(fixed, status=125).stderr)

    def test_the_engines_memory_is_not_mapped_over_under_a_vast_stack_limit(self):
        program = self.build(self.write("over.c", """#include <sys/mman.h>
            int main(void) { mmap((void*)(1L << 44), 1L << 45, 0, MAP_PRIVATE | MAP_ANON | MAP_FIXED, -1, 0); }"""))
        refused = self.count("sh", "-c", 'ulimit -s unlimited; exec "$0"', program, status=125)
        self.assertIn("cannot leave them", refused.stderr)


if __name__ == "__main__":
    main()
