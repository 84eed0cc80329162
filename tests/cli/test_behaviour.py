"""Threads, signals, child processes and changing code: guests that check themselves and have known counts."""

from behaviours import BehaviourScenario
from scenario import main


class Behaviour(BehaviourScenario):
    def test_static_and_position_dependent_programs(self):
        for flags in (("-static",), ("-static-pie",), ("-no-pie",)):
            with self.subTest(flags=flags):
                self.count(self.build("behaviour/processes.c", *flags))
                self.assert_known_count("processes")

    def test_each_thread_has_its_own_count(self):
        self.count(self.build("behaviour/threads.c"))
        workers = sorted((row["thread"], row["self"]["Ir"]) for row in self.report("thread")["rows"]
                         if "worker" in row["name"])
        self.assertEqual([(number, count // 100_000) for number, count in workers],
                         [(2, 200), (3, 400), (4, 600), (5, 800)])

    def test_generated_code_is_counted_each_time_it_changes(self):
        self.count(self.build("behaviour/changing_code.c"))
        generated = [row["self"]["Ir"] for row in self.report("object")["rows"] if "[jit]" in row["name"]]
        self.assertEqual(generated, [10 * 3 * 2 + 10 * 3])
        self.assertEqual(self.rows()["own_text"]["self"]["Ir"], 10 * 2)

    def patch_library(self, how):
        self.make_library_to_patch()
        return self.count(self.build("behaviour/patches_library.c"), how).stdout, self.report()

    def test_a_library_patched_through_a_descriptor_from_before_it_was_loaded(self):
        printed, report = self.patch_library("memory")
        self.assertEqual((printed, report["complete"]), ("2\n", True))

    def test_a_library_whose_file_is_written_to_makes_the_run_incomplete(self):
        for how in ("file", "file-then-close"):
            _, report = self.patch_library(how)
            self.assertFalse(report["complete"])
            self.assertIn("library.so was written to", " ".join(report["warnings"]))

    def test_stress_200_times(self):
        program = self.build("behaviour/stress.c")
        for _ in range(200):
            self.count(program)
            self.assert_known_count("stress")

    def test_a_descendant_that_outlives_the_command(self):
        script = self.write("script", "#!/bin/sh\nsleep 3 >/dev/null 2>&1 &\n")
        script.chmod(0o755)
        self.count(script)
        report = self.report()
        self.assertFalse(report["complete"])
        self.assertIn("outlived", " ".join(report["warnings"]))

    def test_a_child_that_is_terminated_as_it_starts_leaves_the_run_complete(self):
        self.count(self.build(self.write("terminate.c", """#include <signal.h>\n#include <unistd.h>\n#include <wait.h>
            int main(void) {
              for (int delay = 0, status = 0; delay < 2000; delay += 100) {
                const pid_t child = vfork();
                if (child == 0) execlp("sleep", "sleep", "20", NULL);
                usleep(delay);
                if (kill(child, SIGTERM) != 0 || wait(&status) != child || status != SIGTERM) return 1;
              }
            }""")))
        self.assertTrue(self.report()["complete"])

    def after_vfork(self, statement):
        return self.build(self.write("child.c", f"""#include <signal.h>\n#include <unistd.h>
            #include <valgrind/callgrind.h>
            int main(void) {{ if (vfork() == 0) {{ {statement}; _exit(0); }} }}"""))

    def test_a_child_of_vfork_that_is_killed_makes_the_run_incomplete(self):
        program = self.after_vfork('execl("absent", "absent", NULL); kill(getpid(), SIGKILL)')
        for options in ((), ("--calls",), ("--branch-sim",)):
            self.count(program, options=options)
            self.assertFalse(self.report()["complete"])
            self.assertIn("1 process ended without notice", " ".join(self.report()["warnings"]))

    def test_a_child_of_vfork_may_not_zero_its_parents_counts(self):
        self.assertIn("use fork", self.count(self.after_vfork("CALLGRIND_ZERO_STATS"), status=125).stderr)

    def test_a_stray_store_into_the_arena_is_an_error(self):
        program = self.build("stray_store.c")
        run_header, space_header = 0, 1 << 41
        for offset in (run_header, space_header):
            for byte in (1, 255):
                with self.subTest(offset=offset, byte=byte):
                    result = self.count(program, offset, byte, status=125, timeout=60)
                    self.assertIn("written over the engine's counts", result.stderr)
                    self.assertFalse(self.profile.exists())

    def test_a_trap_flag_that_a_handler_sets_is_refused(self):
        program = self.build(self.write("steps.c", """#define _GNU_SOURCE
            #include <signal.h>
            #include <unistd.h>
            static void start_stepping(int signal, siginfo_t* info, void* context) {
              if (info->si_code == TRAP_TRACE) _exit(0);
              ((ucontext_t*)context)->uc_mcontext.gregs[REG_EFL] |= 0x100;
            }
            int main(void) {
              sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = start_stepping, .sa_flags = SA_SIGINFO}, 0);
              __asm__ volatile("int3; nop; nop");
              return 1;
            }"""))
        self.execute(program)
        self.assertIn("trap flag", self.count(program, status=125).stderr)

    def test_what_cannot_work_is_refused_by_name(self):
        for code, reason in (("mov rax, gs:[0]", "GS segment"), ("system_call 158, 0x1001, 0", "GS segment"),
                             ("int 0x80", "32-bit"), ("system_call 157, 59, 1", "its own system calls"),
                             ("pushfq; or dword ptr [rsp], 0x100; popfq; nop; nop", "trap flag"),
                             (".byte 0xd5, 0x48, 0x01, 0xc0; .fill 16, 1, 0x90", "unknown")):
            with self.subTest(code=code):
                source = self.write("refused.S", f'#include "guest.inc"\nfunction _start\n{code}\njmp pass\n')
                self.assertIn(reason, self.count(self.build(source), status=125).stderr)
                self.assertFalse(self.profile.exists())


if __name__ == "__main__":
    main()
