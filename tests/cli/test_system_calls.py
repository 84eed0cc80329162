"""Rarer system calls: each is answered as the kernel would, or the run is refused, or it warns."""

import os
import socket
import time

from guests import GUESTS, GuestScenario
from scenario import ROOT, WHITTLE, main

LACKING = 77
HERMETIC = ["--hermetic"]


class CallScenario(GuestScenario):
    def compile(self, body, *headers):
        includes = "".join(f"#include <{header}.h>\n" for header in headers)
        source = f'#include "{GUESTS}/calls/cases.h"\n{includes}int main(void) {{ {body} }}\n'
        return self.build(self.write("guest.c", source))

    def run_natively(self, *command):
        result = self.execute(*command, status=None, timeout=60)
        if result.returncode == LACKING:
            self.skipTest("this kernel lacks it")
        self.assertEqual(result.returncode, 0, result.stderr)

    def warnings(self):
        """Those that are about neither the guest's build nor its threads, processes and signals."""
        return " ".join(each for each in self.report()["warnings"]
                        if "debug information" not in each and "use --schedule turns" not in each)


class AsTheKernel(CallScenario):
    def run_cases(self, source):
        program = self.build(source)
        cases = self.execute(program).stdout.split()
        self.assertTrue(cases)
        for case in cases:
            with self.subTest(case):
                self.run_natively(program, case)
                for options in ((), HERMETIC):
                    self.count(program, case, options=options, timeout=60)
                    self.assertEqual(self.warnings(), "")

    def test_the_auxiliary_vector_where_the_kernel_cannot_be_told_of_it(self):
        container, program = self.build(ROOT / "tests/cli/container.c"), self.build("calls/arguments.c")
        self.execute(container, WHITTLE, "run", "-q", "-o", self.profile, "--", program, "the_auxiliary_vector")

    def test_maps_stays_as_it_was_for_a_reader_that_starts_again_midway(self):
        self.count(self.compile("""const int maps = open("/proc/self/maps", O_RDONLY);
            CHECK(read(maps, &(char){0}, 1) == 1);
            mmap((void*)0x123400000000, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
            CHECK(lseek(maps, 0, SEEK_SET) == 0 && strstr(rest_of(maps), "123400000000-") == NULL);"""))

    def test_a_child_that_shares_memory_and_execs_leaves_the_run_complete(self):
        for ending in ("return 0;", 'execl("/bin/true", "true", NULL);'):
            self.count(self.compile("""int run(void* path) { return execl(path, "true", NULL); }
                static char stack[1 << 16];
                CHECK(status_of(clone(run, stack + sizeof stack, CLONE_VM | SIGCHLD, "/bin/true")) == 0);
                CHECK(status_of(clone(run, stack + sizeof stack, CLONE_VM | SIGCHLD, "absent")) != 0);""" + ending))
            self.assertTrue(self.report()["complete"], self.warnings())

    def test_what_the_engine_answers_as_a_kernel_without_it(self):
        self.count(self.compile("""enum { uretprobe = 335, uprobe = 336, map_shadow_stack = 453 };
            FAILS(syscall(uretprobe), ENOSYS);
            FAILS(syscall(uprobe), ENOSYS);
            FAILS(syscall(SYS_arch_prctl, 0x1021, &(long){0}), EINVAL);
            FAILS(syscall(map_shadow_stack, 0, page, 0), ENOSYS);
            FAILS(syscall(__X32_SYSCALL_BIT | SYS_getpid), ENOSYS);"""))


for guest in GUESTS.glob("calls/*.c"):
    setattr(AsTheKernel, f"test_{guest.stem}", lambda self, source=guest: self.run_cases(source))


class Refused(CallScenario):
    FAULTS = ("const int faults = syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);"
              "NEED(ioctl(faults, UFFDIO_API, &(struct uffdio_api){UFFD_API, %s}) == 0);")

    def assert_refused(self, reason, body, *headers, options=()):
        program = self.compile(body, *headers)
        self.run_natively(program)
        self.assertIn(reason, self.count(program, options=options, status=125, timeout=60).stderr)
        return program

    def test_readable_memory_as_code(self):
        self.assert_refused("READ_IMPLIES_EXEC", "NEED(personality(READ_IMPLIES_EXEC) != -1);", "sys/personality")
        self.count(self.compile("personality(personality(-1) | ADDR_NO_RANDOMIZE);", "sys/personality"))

    def test_a_handler_that_returns_to_32_bit_code(self):
        program = self.compile("""void handle(int signal, siginfo_t* info, void* context) {
              *(short*)&((ucontext_t*)context)->uc_mcontext.gregs[REG_CSGSFS] = 0x23;
            }
            on_signal(SIGUSR1, handle, 0);
            raise(SIGUSR1);""")
        self.assertIn("32-bit code", self.count(program, status=125).stderr)

    def test_a_time_stamp_counter_that_faults(self):
        self.assert_refused("makes rdtsc fault", "NEED(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0);", "sys/prctl")

    def test_an_exec_once_writable_code_is_forbidden(self):
        forbid = "const int set_mdwe = 65; NEED(prctl(set_mdwe, 1, 0, 0, 0) == 0);"
        self.assert_refused("both writable and executable", forbid + 'execl("/bin/true", "true", NULL);', "sys/prctl")
        self.count(self.compile(forbid + "CHECK(mmap(0, 1, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)"
                                "== MAP_FAILED);", "sys/prctl"))

    def test_waiting_for_a_thread_at_munmap(self):
        self.assert_refused("userfaultfd to watch", self.FAULTS % "UFFD_FEATURE_EVENT_UNMAP", "linux/userfaultfd")

    def test_code_on_demand(self):
        self.assert_refused("userfaultfd to supply code", self.FAULTS % 0 + """
            const long code = (long)mmap(0, page, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            struct uffdio_register wanted = {{code, page}, UFFDIO_REGISTER_MODE_MISSING};
            CHECK(ioctl(faults, UFFDIO_REGISTER, &wanted) == 0);""", "linux/userfaultfd")

    def test_a_pid_namespace_in_a_hermetic_run(self):
        for body in ("NEED(unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0);",
                     "NEED(syscall(SYS_clone, CLONE_NEWUSER | CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0) >= 0); wait(NULL);",
                     'NEED(setns(open("/proc/self/ns/pid", O_RDONLY), 0) == 0);'):
            with self.subTest(body):
                self.count(self.assert_refused("PID namespace", body, options=HERMETIC))


class Hermetic(CallScenario):
    def hermetic(self, *command, **how):
        return self.count(*command, options=HERMETIC, timeout=60, **how).stdout

    def test_answers_that_vary_are_named(self):
        stamped = ("int ends[2]; socketpair(AF_UNIX, SOCK_DGRAM, 0, ends); long control[8];"
                   "setsockopt(ends[0], SOL_SOCKET, SO_TIMESTAMP, &(int){1}, sizeof(int)); send(ends[1], 0, 0, 0);")
        for name, body in {
            "shmget": "NEED(shmctl(shmget(IPC_PRIVATE, page, 0600), IPC_RMID, NULL) == 0);",
            "sched_rr_get_interval": "NEED(sched_rr_get_interval(0, &(struct timespec){0}) == 0);",
            "getitimer": "struct itimerval left = {.it_value = {100}}; setitimer(ITIMER_PROF, &left, NULL);"
                         "getitimer(ITIMER_PROF, &left);",
            "clock_gettime": "clockid_t first; NEED(clock_getcpuclockid(1, &first) == 0);"
                             "clock_gettime(first, &(struct timespec){0});",
            "recvmsg": stamped + "recvmsg(ends[0], &(struct msghdr){.msg_control = control, .msg_controllen = 64}, 0);",
            "ioctl": "ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCGSTAMP, &(struct timeval){0});",
        }.items():
            with self.subTest(name):
                program = self.compile(body, "sys/shm", "sys/socket", "linux/sockios")
                self.run_natively(program)
                self.hermetic(program)
                self.assertIn(f"got from {name}, so", self.warnings())

    def test_everyday_commands_get_no_warning(self):
        self.hermetic("bash", "-c", "mkdir a; ls -l; id; df; cp -a a b; find; timeout 9 tar c a; read -t 1 <<<x")
        self.assertEqual(self.warnings(), "")

    def test_what_is_left_of_a_timer_is_virtual(self):
        program = self.build("hermetic/time_left.c")
        printed = self.hermetic(program)
        self.assertEqual([round(int(line.split()[1]), -2) for line in printed.splitlines()], [2000] * 6, printed)
        self.assertEqual((self.hermetic(program), self.warnings()), (printed, ""))

    def test_a_timer_that_is_seen_to_have_gone_off_moves_the_clock(self):
        self.hermetic(self.compile("""struct itimerspec left = {.it_value = {0, 300000000}};
            struct timespec now;
            const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
            timerfd_settime(timer, 0, &left, NULL);
            while (timerfd_gettime(timer, &left) == 0 && left.it_value.tv_nsec != 0) continue;
            CHECK(clock_gettime(CLOCK_REALTIME, &now) == 0 && now.tv_nsec >= 300000000);""", "sys/timerfd"))

    def test_free_space_does_not_move(self):
        total, free, available = map(int, self.hermetic("stat", "-f", "-c", "%b %f %a", ".").split())
        self.assertEqual((free, available), (total // 2, total // 2))

    def test_the_older_calls_store_a_real_time_for_a_virtual_one(self):
        names = ("by-utime", "by-utimes", "by-futimesat")
        for name in names:
            self.write(name, "")
        self.hermetic(self.compile("""struct timeval now[2];
            gettimeofday(&now[0], NULL);
            now[1] = now[0];
            CHECK(syscall(SYS_utime, "by-utime", (long[]){now[0].tv_sec, now[0].tv_sec}) == 0);
            CHECK(syscall(SYS_utimes, "by-utimes", now) == 0);
            CHECK(syscall(SYS_futimesat, open(".", O_PATH), "by-futimesat", now) == 0);
            now[1].tv_usec = 1000000;
            FAILS(syscall(SYS_utimes, "by-utimes", now), EINVAL);"""))
        for name in names:
            self.assertAlmostEqual((self.dir / name).stat().st_mtime, time.time(), delta=600)

    def test_a_childs_usage_is_virtual_even_if_nobody_asks_who_it_was(self):
        self.hermetic(self.compile("""struct rusage usage;
            if (fork() == 0) spin(1000000), _exit(0);
            CHECK(syscall(SYS_waitid, P_ALL, 0, NULL, WEXITED, &usage) == 0);
            CHECK(usage.ru_maxrss == 0 && usage.ru_utime.tv_usec / 100 == 20);"""))

    def test_no_lock_with_priority_inheritance_reaches_the_kernel(self):
        self.hermetic(self.compile("""int words[2] = {0};
            FAILS(syscall(SYS_futex, words, FUTEX_WAIT_REQUEUE_PI, 1, NULL, words + 1, 0), ENOSYS);
            FAILS(syscall(SYS_futex, words, FUTEX_CMP_REQUEUE_PI, 1, 1, words + 1, 0), ENOSYS);""", "linux/futex"))

    def test_a_file_or_a_socket_as_a_standard_stream_fails_as_a_pipe_does(self):
        program = self.build("hermetic/stream_errors.c")
        os.mkfifo(self.dir / "pipe")
        ours, theirs = socket.socketpair()
        with ours, theirs, self.write("file", "text").open("r+") as file, open(self.dir / "pipe", "r+b", 0) as pipe:
            expected = self.execute(program, stdin=pipe).stdout.splitlines()[:-1]
            expected.append(self.execute(program, input="").stdout.splitlines()[-1])
            for stream in (file, theirs):
                self.assertEqual(self.hermetic(program, stdin=stream).splitlines(), expected)


class Musl(CallScenario):
    def test_it_finds_the_first_stack_as_large_as_it_is_natively(self):
        for linking in (["-static"], []):
            with self.subTest(linking):
                self.execute("musl-gcc", "-O2", *linking, GUESTS / "compatibility/measures_stack.c", "-o", "app")
                native = int(self.execute("./app").stdout)
                for options in ((), HERMETIC):
                    hosted = int(self.count("./app", options=options, timeout=60).stdout)
                    # Natively the stack starts at a random place in its page, and the variables move it too.
                    self.assertAlmostEqual(hosted, native, delta=32 << 10)
                    self.assertLess(self.report()["totals"]["Sys"], 100)


if __name__ == "__main__":
    main()
