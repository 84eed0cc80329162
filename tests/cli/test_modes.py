"""Every behaviour guest under every mode. However the cost is split, the parts must add up to the total."""

from collections import Counter

from behaviours import KNOWN_COUNTS, BehaviourScenario
from guests import AT_ONCE, EVERYTHING, GUESTS, HASTY, PYTHON, SIMULATIONS
from scenario import main

REGION = ("--region", "spin")
MODES = {
    "plain": (),
    "hermetic": ("--hermetic",),
    "turns": ("--schedule", "turns"),
    "calls": ("--calls",),
    "cache_sim": ("--cache-sim",),
    "heap": ("--heap",),
    "region": REGION,
    "all_at_once": ("--hermetic", *EVERYTHING, *REGION, "--region", "main", "--string-work", "--scatter"),
}


class Sums(BehaviourScenario):
    def sum_of_rows(self, by):
        return sum((Counter(row["self"]) for row in self.report(by)["rows"]), Counter())

    def sum_of_paths(self, event):
        folded = self.whittle("export", self.profile, "--format", "folded", "--event", event).stdout
        return sum(int(line.rpartition(" ")[2]) for line in folded.splitlines())

    def assert_sums(self, options):
        report = self.report()
        self.assertTrue(report["complete"], report["warnings"])
        totals = +Counter(report["totals"])
        by_address = Counter()
        for (_, event), count in self.by_address(totals).items():
            by_address[event] += count
        self.assertEqual(by_address, totals)
        for by in ("thread", "process", *(["region"] if "--region" in options else [])):
            self.assertEqual(self.sum_of_rows(by), totals, by)
        if "--calls" in options:
            self.assertEqual({event: self.sum_of_paths(event) for event in totals}, totals)
            self.assert_no_call_site_is_negative()

    def assert_no_call_site_is_negative(self):
        lines = self.whittle("export", self.profile, "--format", "callgrind").stdout.splitlines()
        self.assertEqual([line for line in lines if line.startswith(("calls=-", "0x")) and "-" in line], [])


class Guests(Sums):
    def run_guest(self, name):
        program = self.build(f"behaviour/{name}.c")
        arguments = ["memory"] if name == "patches_library" else []
        if arguments:
            self.make_library_to_patch()
        self.execute(program, *arguments)
        for options, disabled in (*((options, "") for options in MODES.values()), ((), "all"),
                                  (MODES["all_at_once"], "lasting-code"), ((), HASTY), (MODES["calls"], AT_ONCE)):
            with self.subTest(options=options, disabled=disabled):
                self.count(program, *arguments, options=options, disabled=disabled)
                self.assert_known_count(name)
                self.assert_sums(options)

    def test_no_guest_is_left_out(self):
        self.assertEqual({source.stem for source in GUESTS.glob("behaviour/*.c")}, set(KNOWN_COUNTS))


for guest in KNOWN_COUNTS:
    setattr(Guests, f"test_{guest}", lambda self, name=guest: self.run_guest(name))


class Corners(Sums):
    def assert_sums_with_calls(self, *command, options=()):
        for mode in (("--calls", *options), ("--hermetic", *SIMULATIONS, *options)):
            with self.subTest(mode=mode):
                self.count(*command, options=mode)
                self.assert_sums(mode)

    def assemble(self, code):
        return self.build(self.write("corner.S", f'#include "guest.inc"\n{code}\n'))

    def test_a_system_call_with_prefixes(self):
        self.assert_sums_with_calls(self.assemble("function _start; mov eax, 39; .byte 0x66, 0x48; syscall; jmp pass"))
        self.assertEqual(self.report()["totals"]["Sys"], 2)

    def test_a_first_instruction_that_never_ends(self):
        program = self.assemble("""function fill; rep stosb; end fill
                                   function handler; system_call 231, 0; end handler
                                   function _start; on_signal 11, handler
                                   lea rdi, [rip + page]; mov ecx, 9000; call fill
                                   .bss; .balign 4096; page: .skip 4096""")
        self.assert_sums_with_calls(program, options=("--region", "fill"))
        self.assertEqual(self.report()["totals"]["Rep"], 4096)

    def test_a_repeat_that_ignores_the_high_half_of_its_address(self):
        self.assert_sums_with_calls(self.assemble("""function _start; lea rdi, [rip + room]; bts rdi, 40; mov ecx, 100
                                                     addr32 rep stosb; jmp pass; .bss; room: .skip 100"""))
        self.assertEqual(self.report()["totals"]["Rep"], 100)

    def test_requests_amid_busy_threads_and_signals(self):
        program = self.build("regions/amid_threads.c")
        for ending in ("exit", "exec"):
            self.assert_sums_with_calls(program, ending)

    def test_a_subshell_after_a_command(self):
        self.assert_sums_with_calls("sh", "-c", "/bin/true; (/bin/true; :); :")

    def test_counts_that_are_zeroed_after_a_spawned_child(self):
        source = self.write("zero.c", "#include <stdlib.h>\n#include <valgrind/callgrind.h>\n"
                                      'int main(void) { system(":"); CALLGRIND_ZERO_STATS; }')
        self.assert_sums_with_calls(self.build(source))

    def test_threads_on_both_sides_of_a_fork(self):
        self.assert_sums_with_calls(PYTHON, "-I", "-S", "-c", """if True:
            import os, threading
            def run_thread():
                thread = threading.Thread(target=sum, args=[range(1000)])
                thread.start()
                thread.join()
            run_thread()
            os.wait() if os.fork() else run_thread()""")


if __name__ == "__main__":
    main()
