"""A run is repeatable, or says why it is not."""

import json
import subprocess

from guests import GuestScenario
from scenario import ROOT, WHITTLE, main

THREADS = "pthread_t other; pthread_create(&other, NULL, (void* (*)(void*))getppid, NULL); pthread_join(other, NULL);"
DEADLOCK = "pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; pthread_mutex_lock(&lock); pthread_t other;" \
    "pthread_create(&other, NULL, (void* (*)(void*))pthread_mutex_lock, &lock); pthread_join(other, NULL);"
HERMETIC = ["--hermetic"]
TURNS = ["--schedule", "turns"]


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


class InTurns(RepeatableScenario):
    def test_threads_and_processes_are_no_cause_of_variation(self):
        self.assertEqual(self.judged(THREADS + "if (fork() != 0) wait(NULL);", TURNS), (True, []))
        self.assertEqual(self.report()["varying_inputs"], [])

    def test_logs_of_switches_differ_only_where_the_runs_do(self):
        def log_of(body):
            self.count(self.compile(body), options=TURNS, env={**self.env, "WHITTLE_SWITCHES": "log"})
            return (self.dir / "log").read_text().splitlines()

        log = log_of(THREADS)
        self.assertGreater(len(log), 1)
        for line in log:
            self.assertRegex(line, r"^\d+ ns: task 500000\d at 0x[0-9a-f]+( in \w+)?$")
        self.assertEqual(log_of(THREADS), log)
        self.assertNotEqual(log_of("usleep(5000);" + THREADS), log)

    def test_a_deadlock_is_told_while_the_run_waits_and_is_kept(self):
        command = ["timeout", "--foreground", "-s", "KILL", "60", WHITTLE, "run", "-q", "-o", self.profile, *TURNS,
                   "--", self.compile(DEADLOCK)]
        with subprocess.Popen(command, cwd=self.dir, env=self.env, stderr=subprocess.PIPE, text=True) as run:
            self.assertIn("whittle: deadlock", run.stderr.readline())
            self.assertIsNone(run.poll())
            run.terminate()
            self.assertIn("5000001", run.stderr.read())
        report = self.report()
        self.assertIs(report["repeatable"], False)
        self.assertRegex(" ".join(report["warnings"]), "deadlock: .*5000000.*5000001")

    def test_a_benchmarks_timeout_is_real_time(self):
        benchmark = '[[benchmark]]\nname = "b"\nschedule = "turns"\ntimeout = "{}"\ncommand = "{}"\n'
        self.write("whittle.toml", benchmark.format("1m", "sleep 3600"))
        self.assertEqual(self.whittle_json("run")["status"], "ok")
        self.write("whittle.toml", benchmark.format("1s", self.compile(DEADLOCK)))
        self.assertEqual(self.whittle_json("run", status=125)["status"], "timeout")


if __name__ == "__main__":
    main()
