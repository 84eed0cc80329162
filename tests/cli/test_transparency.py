"""The engine answers a program as the kernel would, or else the run says so."""

import itertools
import os
import pwd
import shutil
import signal
import subprocess
import sys
import time

from guests import PYTHON, SEEDS, GuestScenario
from scenario import BUILD, WHITTLE, main


class RandomCalls(GuestScenario):
    """WHITTLE_MINUTES=60 goes on to new seeds for an hour."""

    def seeds(self):
        if "WHITTLE_MINUTES" not in os.environ:
            # One has two of a fault signal pending among others, and one a dup3 of a hidden descriptor onto itself.
            return [*range(SEEDS), 1798737270, 1798746088]
        end = time.monotonic() + 60 * float(os.environ["WHITTLE_MINUTES"])
        return itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(int(time.time())))

    def as_ordinary_user(self):
        """The arguments of `execute` for that. Under root, a fault of the engine's could change the real machine."""
        for name in ("whittle", "whittle-runtime"):
            shutil.copy(BUILD / name, self.dir)
        self.env["XDG_CACHE_HOME"] = str(self.dir / "cache")
        if os.geteuid() != 0:
            return {}
        nobody = pwd.getpwnam("nobody")
        os.chown(self.dir, nobody.pw_uid, nobody.pw_gid)
        return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def test_the_same_results_natively_plain_and_hermetic(self):
        program = self.build("tools/random_calls.c")
        how = self.as_ordinary_user()
        compared = 0
        for seed in self.seeds():
            native = self.execute(program, seed, 600, **how).stdout.splitlines()
            self.assertEqual(native[-1], "done")
            for options in ((), ("--hermetic",)):
                hosted = self.execute("./whittle", "run", "-q", "--no-source", "-o", "profile", *options, "--",
                                      program, seed, 600, status=None, **how)
                for number, pair in enumerate(itertools.zip_longest(native, hosted.stdout.splitlines()), 1):
                    self.assertEqual(*pair, f"seed {seed} {options}, line {number}\n{hosted.stderr}")
            compared += len(native)
        print(f"{compared:,} results are the same in all three.", file=sys.stderr)


class SaysSo(GuestScenario):
    def compile(self, body, *headers):
        includes = "".join(f"#include <{header}.h>\n" for header in ("fcntl", "sys/syscall", "unistd", *headers))
        return self.build(self.write("guest.c", f"#define _GNU_SOURCE\n{includes}int main(void) {{ {body} }}\n"))

    def warnings(self):
        return " ".join(self.report()["warnings"])

    def assert_child_ran_natively(self, program, cause):
        self.assertEqual(self.count(program).stdout, "ran\n")
        self.assertFalse(self.report()["complete"])
        self.assertIn(cause, self.warnings())

    def test_a_hermetic_run_names_a_call_that_nobody_has_described(self):
        program = self.compile("syscall(400); syscall(9999); return 0;")
        self.count(program, options=["--hermetic"])
        self.assertIn("from system call 400, system call 511 or above, so the count may vary", self.warnings())
        self.assertTrue(self.report()["complete"])
        self.count(program)
        self.assertEqual(self.warnings(), "")

    def test_a_hermetic_run_names_input_and_output_that_go_on_by_themselves(self):
        program = self.compile("long context = 0; return syscall(SYS_io_setup, 1, &context) != 0;")
        if self.execute(program, status=None).returncode != 0:
            self.skipTest("this kernel has no io_setup")
        self.count(program, options=["--hermetic"])
        self.assertIn("from io_setup,", self.warnings())

    def exec_with_descriptors_closed(self, closing):
        return self.compile(f"""setrlimit(RLIMIT_NOFILE, &(struct rlimit){{20, 20}});
                                while (dup(0) >= 0) continue;
                                {closing};
                                execl("/bin/echo", "echo", "ran", NULL);""", "sys/resource")

    def test_an_exec_with_no_descriptor_free(self):
        program = self.exec_with_descriptors_closed("fcntl(9, F_SETFD, FD_CLOEXEC)")
        self.assert_child_ran_natively(program, "too few descriptors")

    def test_an_exec_with_one_descriptor_free_is_counted(self):
        self.assertEqual(self.count(self.exec_with_descriptors_closed("close(9)")).stdout, "ran\n")
        self.assertTrue(self.report()["complete"])

    def test_an_ignored_signal_stays_ignored_and_pending_through_an_exec(self):
        program = self.compile("""sigset_t set;
            if (getenv("AGAIN")) {
              sigpending(&set);
              printf("%d %d %d\\n", sigismember(&set, SIGUSR1), signal(SIGUSR1, SIG_DFL) == SIG_IGN,
                     signal(SIGUSR2, SIG_DFL) == SIG_IGN);
              return 0;
            }
            sigfillset(&set);
            sigprocmask(SIG_BLOCK, &set, NULL);
            signal(SIGUSR1, SIG_IGN);
            raise(SIGUSR1);
            setenv("AGAIN", "1", 1);
            execl("./guest", "guest", NULL);""", "signal", "stdio", "stdlib")
        how = {"preexec_fn": lambda: signal.signal(signal.SIGUSR2, signal.SIG_IGN)}
        self.assertEqual(self.execute(program, **how).stdout, "1 1 1\n")
        self.assertEqual(self.count(program, **how).stdout, "1 1 1\n")

    def test_an_exec_under_landlock(self):
        program = self.compile("""const struct landlock_ruleset_attr handled = {LANDLOCK_ACCESS_FS_EXECUTE};
            const struct landlock_path_beneath_attr allowed = {LANDLOCK_ACCESS_FS_EXECUTE, open("/usr", O_PATH)};
            const long rules = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
            syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &allowed, 0);
            prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            if (syscall(SYS_landlock_restrict_self, rules, 0) != 0) return 1;
            execl("./guest", "forbidden", NULL);
            execl("/usr/bin/echo", "echo", "ran", NULL);""", "linux/landlock", "sys/prctl")
        if self.execute(program, status=None).returncode != 0:
            self.skipTest("this kernel has no Landlock")
        self.assert_child_ran_natively(program, "/usr/bin/echo runs under Landlock")

    def test_a_child_that_runs_natively_has_the_limit_on_memory(self):
        shutil.copy("/bin/sh", self.dir / "sh")
        script = ("import ctypes, os, resource; resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))\n"
                  "if os.fork() == 0: ctypes.CDLL(None).ptrace(0, 0, 0, 0); os.execl('sh', 'sh', '-c', 'ulimit -v')\n"
                  "child, _ = os.wait(); ctypes.CDLL(None).ptrace(17, child, 0, 0); os.wait()")
        self.assertEqual(self.count(PYTHON, "-I", "-c", script).stdout, f"{1 << 20}\n")


class AsNatively(GuestScenario):
    def test_a_large_file_is_mapped_at_one_address(self):
        source = self.write("map.c", """#include <fcntl.h>\n#include <stdio.h>\n#include <sys/mman.h>
            int main(void) { printf("%p", mmap(0, 4 << 20, PROT_READ, MAP_PRIVATE, open("large", O_RDONLY), 0)); }""")
        self.write("large", bytes(4 << 20))
        program = self.build(source)
        self.assertEqual({self.count(program).stdout for _ in range(3)}, {"0x554fffa00000"})

    def test_a_running_program_cannot_be_written_to_until_it_ends(self):
        script = ("cp /bin/cat app; mkfifo in; ./app in & exec 3>in; cp /bin/true app 2>&1; exec 3>&-; wait;"
                  "cp /bin/true app && echo replaced")
        self.assertRegex(self.count("sh", "-c", script).stdout, r"^cp: .*Text file busy\nreplaced\n$")

    def test_a_pipeline_that_may_write_no_file(self):
        self.assertEqual(self.count("sh", "-c", "ulimit -f 0; echo a | grep -c a").stdout, "1\n")

    def test_pidof_and_paths_from_within_proc(self):
        shutil.copy("/bin/sh", self.dir / "rare-name")
        lines = self.count("./rare-name", "-c", "pidof rare-name; cd /proc; cat $$/comm", options=["--hermetic"])
        self.assertEqual(lines.stdout.split()[-2:], ["5000000", "rare-name"])

    def test_a_debugger_sees_a_fault_before_its_childs_handler_does(self):
        source = self.write("traces.c", """#include <signal.h>\n#include <sys/ptrace.h>\n#include <sys/wait.h>
            #include <unistd.h>
            static char data[16];
            int main(void) {
              signal(SIGSEGV, _exit);
              const int child = fork();
              if (child == 0) { ptrace(PTRACE_TRACEME, 0, 0, 0); ((void (*)(void))data)(); }
              int status = 0;
              wait(&status);
              kill(child, SIGKILL);
              return !WIFSTOPPED(status) || WSTOPSIG(status) != SIGSEGV;
            }""")
        program = self.build(source)
        self.execute(program)
        self.count(program)

    def count_signals(self, taking, send):
        # Python's sigtimedwait makes up a result if a handler outlasts its timeout, so only one of them may be at work.
        wait = "signal.sigtimedwait([signal.SIGTERM], 0.01)" if taking == "waits" else "time.sleep(0.01)"
        script = f"""if True:
            import signal, time
            got = []
            signal.signal(signal.SIGTERM, lambda *_: got.append(1))
            signal.pthread_sigmask(signal.SIG_SETMASK, {[signal.SIGTERM.value] if taking == "waits" else []})
            print(flush=True)
            rounds_left = 15
            while rounds_left:
                rounds_left -= bool(got)
                got += filter(None, [{wait}])
            print(len(got))"""
        command = [WHITTLE, "run", "-q", "--no-source", "-o", self.profile, "--", PYTHON, "-I", "-S", "-c", script]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=self.env, start_new_session=True) as whittle:
            whittle.stdout.readline()
            send(whittle.pid, signal.SIGTERM)
            return int(whittle.communicate(timeout=60)[0])

    def test_a_signal_arrives_once_whether_it_was_for_whittle_or_for_its_group(self):
        for taking in ("handles", "waits"):
            sends = (os.kill, os.killpg, os.killpg, os.killpg)
            self.assertEqual([self.count_signals(taking, send) for send in sends], [1] * len(sends), taking)

    def test_signals_are_passed_on_in_their_order(self):
        script = "trap 'echo first' USR1; trap 'echo second; exit' TERM; echo; while :; do :; done"
        command = [WHITTLE, "run", "-q", "--no-source", "-o", self.profile, "--", "sh", "-c", script]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=self.env) as whittle:
            whittle.stdout.readline()
            whittle.send_signal(signal.SIGUSR1)
            time.sleep(0.015)
            whittle.send_signal(signal.SIGTERM)
            self.assertEqual(whittle.communicate(timeout=60)[0], b"first\nsecond\n")


if __name__ == "__main__":
    main()
