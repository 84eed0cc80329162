"""A run is repeatable, or says why it is not."""

import json

from guests import GuestScenario
from scenario import ROOT, main

THREADS = "pthread_t other; pthread_create(&other, NULL, (void* (*)(void*))getppid, NULL); pthread_join(other, NULL);"
HERMETIC = ["--hermetic"]


class RepeatableScenario(GuestScenario):
    def compile(self, body):
        headers = "pthread", "signal", "spawn", "stdio", "sys/wait", "unistd"
        includes = "".join(f"#include <{header}.h>\n" for header in headers)
        return self.build(self.write("guest.c", f"{includes}int main(void) {{ {body} }}\n"))

    def judged(self, body, options, **how):
        """Whether the run is repeatable, and the warnings that say why not."""
        self.count(self.compile(body), options=options, **how)
        report = self.report()
        return report["repeatable"], [each for each in report["warnings"] if each.startswith("not repeatable, because")]


class InParallel(RepeatableScenario):
    def test_one_hermetic_thread_is_repeatable_in_every_report(self):
        self.assertEqual(self.judged("signal(SIGUSR1, (void (*)(int))getppid); raise(SIGUSR1);", HERMETIC), (True, []))
        self.assertIs(self.whittle_json("annotate", self.profile)["repeatable"], True)
        self.assertIs(self.whittle_json("diff", self.profile, self.profile)["repeatable"], True)
        self.assertIn("This run is repeatable.", self.whittle("run", "--hermetic", "--", "env", "true").stderr)

    def test_a_plain_run_is_not_and_gets_no_warning(self):
        self.assertEqual(self.judged(THREADS, []), (False, []))
        self.assertIn("--schedule turns", self.whittle("run", "--", "./guest").stderr)
        self.whittle("run", "--hermetic", "-o", "steady", "--", "true")
        for pair in (self.profile, "steady"), ("steady", self.profile):
            self.assertIs(self.whittle_json("diff", *pair)["repeatable"], False)

    def test_each_reason(self):
        for body, reason, status in [
            (THREADS, "threads were free to run in parallel; use --schedule turns", 0),
            ("if (fork() != 0) wait(NULL);", "processes were free", 0),
            ('posix_spawn(NULL, "/bin/true", NULL, NULL, (char*[]){"true", NULL}, NULL); wait(NULL);', "processes", 0),
            ("signal(SIGALRM, (void (*)(int))getppid); ualarm(1000, 1000); pause(); ualarm(0, 0);", "SIGALRM could", 0),
            ("syscall(400);", "it called system call 400", 0),
            ("raise(SIGKILL);", "not counted completely", 137),
        ]:
            with self.subTest(reason):
                repeatable, [warning] = self.judged(body, HERMETIC, status=status)
                self.assertIs(repeatable, False)
                self.assertIn(reason, warning)

    def test_repeats_that_differ_withdraw_the_claim(self):
        program = self.compile('FILE* log = fopen("log", "a+"); while (getc(log) != EOF) continue; fputs("more", log);')
        report = json.loads(self.whittle("run", "--hermetic", "--repeat", 2, "--json", "--", program).stderr)
        self.assertIs(report["repeatable"], False)
        self.assertIn("not repeatable, because 2 runs of it did not give the same counts", report["warnings"])

    def test_older_and_foreign_profiles_make_no_claim(self):
        self.count("true", options=HERMETIC)
        self.write("foreign", self.whittle("export", self.profile, "--format", "callgrind").stdout)
        for profile in ROOT / "tests/samples/profile-v2.whittle", "foreign":
            self.assertNotIn("repeatable", self.whittle_json("report", profile))
            self.assertNotIn("repeatable", self.whittle_json("diff", self.profile, profile))

    def test_a_log_of_switches_that_cannot_be_written_stops_the_run_before_it_starts(self):
        self.env["WHITTLE_SWITCHES"] = "absent/log"
        self.assertIn("absent/log", self.whittle("run", "--hermetic", "--", "touch", "ran", status=125).stderr)
        self.assertFalse((self.dir / "ran").exists())


if __name__ == "__main__":
    main()
