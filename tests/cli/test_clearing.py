"""The code cache is cleared when mostly dead, and moves when the program wants its place. No count may show it."""

from guests import GUESTS, PYTHON, SIMULATIONS, GuestScenario
from scenario import ROOT, WHITTLE, main

# Enough to fill the cache with dead code several times.
ROUNDS = 200_000


class DeadCode(GuestScenario):
    def setUp(self):
        super().setUp()
        self.program = self.build("regions/rewrites.c")

    def generated(self):
        self.assertTrue(self.report()["complete"])
        return self.rows("object")["[jit]"]["self"]["Ir"]

    def kilobytes(self, *command):
        """The most that whittle or the command had mapped, then what the arena held from moment to moment."""
        result = self.execute(PYTHON, ROOT / "tests/cli/peak_memory.py", WHITTLE, "run", "-q", "--no-source", "-o",
                              self.profile, "--", *command)
        return [int(word) for word in result.stdout.split()]

    def assert_no_growth(self, early, late):
        self.assertLess(late[0], 1.5 * early[0])
        # The arena's peaks depend on how far the launcher lags, but only a leak keeps it from falling back.
        third_quarter = late[len(late) // 2:len(late) * 3 // 4]
        self.assertLess(min(third_quarter), max(early[1:]))

    def test_code_that_is_rewritten_for_ever_takes_no_more_memory(self):
        early, late = (self.kilobytes(self.program, str(rounds)) for rounds in (ROUNDS, 5 * ROUNDS))
        self.assert_no_growth(early, late)
        self.assertEqual(self.generated(), 2 * 5 * ROUNDS)
        self.assertLess(self.profile.stat().st_size, 200_000)

    def test_code_that_is_rewritten_at_moving_addresses_takes_no_more_memory(self):
        program = self.build(ROOT / "bench/programs/growth.c")
        early, late = (self.kilobytes(program, "moves", str(rounds)) for rounds in (250_000, 750_000))
        self.assert_no_growth(early, late)
        self.assertEqual(self.generated(), sum(12 + each % 7 for each in range(750_000)))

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
        early, late = (self.kilobytes(program, self.dir / "library.so", loads) for loads in ("40", "200"))
        self.assert_no_growth(early, late)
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

    def test_a_loop_to_a_functions_start_is_no_call(self):
        program = self.build("clearing/loops_to_start.c")
        for options in ((), ("--cache-sim",), ("--branch-sim",), ("--region", "wait_for")):
            with self.subTest(options=options):
                self.count(program, options=("--calls", *options))
                self.assertEqual(self.rows("function")["wait_for"]["calls"], 1)

    def test_a_jump_from_nameless_code_after_a_regions_function_is_no_loop(self):
        program = self.build(self.write("nameless.S", '#include "guest.inc"\nfunction _start; call 1f; jmp pass\n'
                                                      ".type work, @function; work: nop; ret; .size work, . - work\n"
                                                      "1: nop; jmp work"))
        self.count(program, options=("--calls", "--region", "work"))
        self.assertEqual(self.rows("region")["work"]["self"]["Ir"], 2)

    def test_a_generated_function_stays_one_until_its_memory_goes(self):
        program = self.build(self.write("jumps.c", r"""#include "guest.h"
            static void* nothing(void* unused) { return unused; }
            static char* generate(char* place, const char* code) {
              const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (place != NULL ? MAP_FIXED : 0);
              return strcpy(mmap(place, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, flags, -1, 0), code);
            }
            int main(int count, char** words) {
              char* const function = generate(NULL, "\x90\xc3");
              char* const jump_to_argument = generate(NULL, "\xff\xe7");
              ((void (*)(void))function)();
              pthread_t thread;
              if (strchr(words[1], 'c')) CHECK(take_cache_place(0));
              if (strchr(words[1], 't')) CHECK(!pthread_create(&thread, 0, nothing, 0) && !pthread_join(thread, 0));
              if (strchr(words[1], 'r')) generate(function, "\x90\xc3");
              for (int round = 0; round < 1000; ++round) ((void (*)(char*))jump_to_argument)(function);
            }"""), "-I", GUESTS / "behaviour")
        # The letters ask for a clearing, a second thread, and new memory in the function's place.
        for steps, calls in (("-", 2001), ("c", 2001), ("t", 2001), ("r", 1001), ("cr", 1001), ("tr", 1001)):
            with self.subTest(steps=steps):
                self.count(program, steps, options=("--calls",))
                self.assertEqual(self.rows("function")["(generated code)"]["calls"], calls)


class HardPauses(GuestScenario):
    def setUp(self):
        super().setUp()
        self.program = self.build("clearing/hard_pauses.c")

    def seconds_in(self, case):
        # A run is refused if the kill finds its task with a lock in hand, which is rare.
        for _ in range(5):
            result = self.count(self.program, case, status=None, timeout=60)
            if "was killed while the engine was at work" not in result.stderr:
                break
        self.assertEqual(result.returncode, 0, result.stderr)
        return int(result.stdout)

    def test_a_pause_waits_five_seconds_for_a_stopped_task(self):
        self.assertIn(self.seconds_in("stopped"), (5, 6, 7))

    def test_a_pause_ends_with_the_child_of_vfork_that_began_it(self):
        self.assertLess(self.seconds_in("killed-vfork"), 5)
        self.assertFalse(self.report()["complete"])

    def test_the_others_end_a_pause_whose_task_was_killed(self):
        self.assertLess(self.seconds_in("killed"), 20)

    def test_a_clone_that_fails_holds_up_no_pause(self):
        self.count(self.program, "failing-clones")
        self.assertTrue(self.report()["complete"])

    def test_no_stranger_is_signalled_for_a_child_in_another_pid_namespace(self):
        unshare = ("unshare", "--map-root-user", "--pid", "--fork", "--mount-proc")
        if self.execute(*unshare, "true", status=None).returncode != 0:
            self.skipTest("this system allows no PID namespace")
        result = self.execute(*unshare, self.program, "init", WHITTLE, "run", "-q", "--no-source", "-o", self.profile,
                              "--", self.program, "namespace")
        self.assertLess(int(result.stdout), 4)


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
              return (long)first != (int)(long)first;
            }""", "-no-pie")

    def test_the_cache_makes_way_for_a_large_mapping_below_two_gigabytes(self):
        for kind in ("-no-pie", "-pie"):
            with self.subTest(kind=kind):
                self.run_both_ways("""int main(void) {
                      char* const low = mmap(0, 900 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
                      return low == MAP_FAILED || (long)low + (900 << 20) > 1L << 31;
                    }""", kind)

    def test_a_fixed_executables_heap_leaves_the_roundest_address_free(self):
        self.run_both_ways("""int main(void) {
              volatile char* const kept = malloc(1);
              *kept = 1;
              void* const place = (void*)0x50000000;
              const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
              return mmap(place, 1 << 27, PROT_READ, flags, -1, 0) != place ||
                     mmap(place, 1 << 27, PROT_READ, flags | MAP_FIXED, -1, 0) != place || *kept != 1;
            }""", "-no-pie")

    def test_a_blind_mapping_over_what_the_engine_has_placed_is_refused(self):
        source = self.write("blind.c", """#define _GNU_SOURCE
            #include <stdlib.h>
            #include <sys/mman.h>
            int main(int count, char** words) {
              void* volatile on_heap = malloc(1);
              void* const place = (void*)strtol(words[1], 0, 16);
              const int size = 1 << 24, flags = MAP_PRIVATE | MAP_ANONYMOUS;
              if (count == 2) return mmap(place, size, 0, flags | MAP_FIXED, -1, 0) != place;
              return mremap(mmap(0, size, 0, flags, -1, 0), size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) != place;
            }""")
        for kind, place, victim in (("-no-pie", "58000000", "heap"), ("-pie", "4f000000", "vDSO"),
                                    ("-pie", "10000000", "executable"), ("-no-pie", "10100000", "library")):
            program = self.build(source, kind)
            for how in ((), ("mremap",)):
                with self.subTest(victim=victim, how=how):
                    self.assertIn(victim, self.count(program, place, *how, status=125).stderr)

    def test_a_program_may_map_over_its_own_heap(self):
        self.run_both_ways("""int main(void) {
              void* const start = (void*)(((long)sbrk(1 << 20) + 4095) & -4096);
              return mmap(start, 1 << 19, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != start;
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
