"""What `whittle run` does around our own engine: the environment, repeats, foreign programs, kills and progress."""

import json
import os
import pty
import struct

from programs import PROGRAM, ProgramScenario, needs_native_engine
from scenario import WHITTLE, main

VARYING = """\
#include <sys/random.h>
__attribute__((noinline)) void spin(unsigned turns) { for (volatile unsigned left = turns; left > 0; --left) {} }
int main(void) {
  unsigned turns;
  if (getrandom(&turns, sizeof turns, 0) > 0) spin(turns % 1000000);
}
"""


@needs_native_engine
class Conditions(ProgramScenario):
    def variables(self, *options):
        return self.whittle("run", *options, "--", "env").stdout.splitlines()

    def test_the_clean_environment(self):
        self.env.update(MINE="kept", OTHER="dropped")
        self.assertEqual(self.variables("--hermetic", "--env", "TZ=CET", "--env", "MINE", "--env", "A=b=c"),
                         ["A=b=c", "HOME=/nonexistent", "LANG=C.UTF-8", "MINE=kept",
                          "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "TZ=CET"])

    def test_otherwise_the_environment_is_the_callers(self):
        self.assertEqual(self.variables("--env", "NEW=1"), self.execute("env").stdout.splitlines() + ["NEW=1"])

    def test_a_hermetic_command_is_found_in_the_callers_path(self):
        self.write("tools/greet", "#!/bin/sh\necho $PATH\n").chmod(0o755)
        self.env["PATH"] += f":{self.dir}/tools"
        self.assertRegex(self.whittle("run", "--hermetic", "--", "greet").stdout, f"^{self.dir}/tools:/usr/local/sbin")

    def test_repeat_names_what_varied_and_why(self):
        self.build(".", {"main.c": VARYING})
        self.assertIn("may vary with random bytes", self.whittle("run", "--", "./app").stderr)
        self.assertRegex(self.whittle("run", "--repeat", "3", "--", "./app").stderr,
                         r"(?s)the counts vary.* spin\n.*random bytes +getrandom.*--hermetic")
        repeat = json.loads(self.whittle("run", "--repeat", "3", "--json", "--", "./app").stderr)["repeat"]
        self.assertEqual([function["name"] for function in repeat["functions"]], ["spin"])
        self.assertIn("3 runs: identical", self.whittle("run", "--repeat", "3", "--hermetic", "--", "./app").stderr)
        self.assertNotIn("may vary", self.whittle("run", "--hermetic", "--", "./app").stderr)

    def test_mallocs_one_random_key_is_not_worth_a_word(self):
        self.build(".", {"main.c": '#include <stdio.h>\nint main(void) { puts("allocates a buffer"); }'})
        self.assertNotIn("may vary", self.whittle("run", "--", "./app").stderr)

    def test_each_repeat_reads_a_file_from_the_start(self):
        with self.write("input", "text\n").open() as file:
            result = self.whittle("run", "--repeat", "2", "--hermetic", "--", "cat", stdin=file)
        self.assertEqual(result.stdout, "text\ntext\n")

    def test_closed_streams_stay_closed(self):
        script = "for n in 0 1 2; do test -e /proc/$$/fd/$n && exit 9; done; echo lost; exit 3"
        self.execute("sh", "-c", '"$0" run -q -- sh -c "$1" <&- >&- 2>&-', WHITTLE, script, status=3)
        self.assertTrue(self.whittle_json("report")["complete"])

    def test_a_32_bit_or_foreign_program(self):
        app = self.build(".", PROGRAM)
        self.write("arm", app.read_bytes()[:18] + struct.pack("<H", 183) + app.read_bytes()[20:]).chmod(0o755)
        self.write("small.s", ".globl _start\n_start: mov $1, %eax\nint $0x80\n")
        self.execute("gcc", "-m32", "-nostdlib", "-static", "small.s", "-o", "small")
        self.write("orphan", "#!/no/such/shell\n").chmod(0o755)
        earlier = self.write("out", "earlier")
        for program, saying in (("small", "32-bit"), ("arm", "x86-64"), ("orphan", "interpreter")):
            result = self.whittle("run", "-o", "out", "--", f"./{program}", status=None)
            self.assertIn(result.returncode, (125, 126, 127))
            self.assertIn(saying, result.stderr)
        self.assertEqual(earlier.read_text(), "earlier")

    def test_a_crash_or_a_kill_leaves_a_marked_profile(self):
        for signal in (11, 9):
            script = f"ulimit -c 0; kill -{signal} $$"
            summary = self.whittle("run", "--", "sh", "-c", script, status=128 + signal).stderr
            self.assertIn(f"killed by signal {signal}", summary)
            report = self.whittle_json("report")
            self.assertEqual((report["signal"], report["complete"]), (signal, False))
            self.assertGreater(report["totals"]["Ir"], 10000)

    def test_a_long_run_shows_progress_on_a_terminal(self):
        ours, theirs = pty.openpty()
        self.env["TERM"] = "xterm"
        self.whittle("run", "--", "sleep", "2", stderr=theirs)
        self.assertRegex(os.read(ours, 65536).decode(), r"whittle: [\d,]+ instructions, \d+ s")
        os.close(ours)
        os.close(theirs)


if __name__ == "__main__":
    main()
