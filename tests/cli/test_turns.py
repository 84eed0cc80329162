"""--schedule turns and eager: one task runs at a time, in an order that repeats."""

import fcntl
import os
import random
import signal
import socket
import subprocess
import sys
import time
import unittest

from guests import FAR, GUESTS, OPTIMISATIONS, PYTHON, SEEDS, SIMULATIONS, WRITABLE, GuestScenario
from random_program import Generator
from scenario import WHITTLE, main

TURNS = ("--schedule", "turns")
VARIANTS = [(SIMULATIONS, ""), (("--calls",), "lasting-code"), (("--region", "race"), ""),
            *(((), name) for name in OPTIMISATIONS)]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class TurnsScenario(GuestScenario):
    def outcome(self, *command, schedule="turns", options=(), **how):
        """The output and the count of a run that must be repeatable."""
        printed = self.count(*command, options=("--schedule", schedule, *options), timeout=60, **how).stdout
        report = self.report()
        self.assertEqual((report["complete"], report["repeatable"]), (True, True), report["warnings"])
        return printed, report["totals"]["Ir"]

    def assert_repeats(self, *command, times=4, **how):
        first, *others = (self.outcome(*command, **how) for _ in range(times))
        self.assertEqual(others, [first] * len(others))
        return first

    def compile(self, source, *flags):
        return self.build(self.write("program.c", f'#include "{GUESTS}/behaviour/guest.h"\n{source}'), *flags)


class Ticks(TurnsScenario):
    def test_each_kind_of_loop_takes_a_millisecond_for_each_grain(self):
        for flags in ((), FAR, WRITABLE):
            program = self.build("turns/ticks.S", *flags)
            for options, disabled in (((), ""), (SIMULATIONS, ""), ((), "all")):
                printed, _ = self.outcome(program, options=options, disabled=disabled)
                self.assertEqual(list(printed.encode()), [3, 3, 3, 3, 6, 0])

    def test_running_out_of_fuel_anywhere_changes_no_count_register_or_flag(self):
        for seed in range(SEEDS):
            # The grain ends at one of the random program's first ticks.
            burn = self.write("burn.S", f""".intel_syntax noprefix; .globl burn
                burn: mov eax, 37; mov edi, 99; syscall; mov ecx, {100_000 - random.Random(seed).randrange(30)}
                1: loop 1b; jmp _start\n""")
            program = self.build(self.write("random.S", Generator(seed).program()), burn, "-Wl,-e,burn",
                                 *((), FAR, WRITABLE)[seed % 3])
            for options in ((), SIMULATIONS):
                results = []
                for schedule in ("free", "turns"):
                    printed = self.count(program, options=("--hermetic", "--schedule", schedule, *options),
                                         encoding="latin-1").stdout
                    results.append((printed, self.by_address(self.report()["totals"])))
                self.assertEqual(*results, f"seed {seed}")


class Repeating(TurnsScenario):
    def test_a_race_ends_the_same_way_however_it_is_counted(self):
        program = self.build("turns/racy_counter.c")
        printed, _ = self.assert_repeats(program, times=10)
        for options, disabled in VARIANTS:
            with self.subTest(options=options, disabled=disabled):
                self.assertEqual(self.outcome(program, options=options, disabled=disabled)[0], printed)
        self.assertNotEqual(self.outcome(program, options=("--seed", "1"))[0], printed)

    def test_two_planted_instructions_move_the_count_by_their_number(self):
        def build(planted):  # The padding before a loop would shrink as the code before it grows.
            return self.build("turns/work_queue.c", f'-DPLANTED="{planted}"', "-fno-align-loops", "-fno-align-jumps")

        for schedule in ("turns", "eager"):
            before, after = (self.assert_repeats(build(planted), times=2, schedule=schedule)[1]
                             for planted in ("", "nop; nop"))
            self.assertEqual(after - before, 2 * 50_000)

    def test_eager_runs_all_who_are_woken_before_their_waker(self):
        program = self.build("turns/broadcast.c")
        self.assertEqual(self.outcome(program, schedule="eager")[0], "abc.\n")
        self.assertEqual(self.outcome(program)[0], ".abc\n")

    def test_a_pipeline_with_a_timeout(self):
        script = "seq 30000 | sort -r | uniq | wc -l; timeout 9 sleep 99; echo $?"
        printed, _ = self.assert_repeats("bash", "-c", script)
        self.assertEqual(printed, "30000\n124\n")

    def test_a_storm_of_forks(self):
        self.assert_repeats("bash", "-c", "for n in $(seq 40); do (echo $n; /bin/true) & done | cksum; wait")

    @unittest.skipIf(sys.version_info >= (3, 12), "this Python's fork reads /proc/self/stat, which is not repeatable")
    def test_python_with_threads_processes_and_an_event_loop(self):
        command = (PYTHON, "-I", GUESTS / "compatibility/workers.py")
        self.assertEqual(self.assert_repeats(*command, times=2)[0], self.execute(*command).stdout)


class Waiting(TurnsScenario):
    def test_each_guest_passes_natively_and_repeats(self):
        for name, *arguments in (("waits", str(free_port())), ("locks",), ("timers",), ("kernel_signals", "15")):
            program = self.build(f"turns/{name}.c")
            self.execute(program, *arguments)
            for schedule in ("turns", "eager"):
                with self.subTest(name=name, schedule=schedule):
                    self.assert_repeats(program, *arguments, times=3, schedule=schedule)

    def test_fifos_whole_files_and_the_ports_of_clients(self):
        port = str(free_port())
        program = self.build("turns/channels.c")
        self.execute(program, port)
        self.assertEqual(self.assert_repeats(program, port)[0], "read 2\nport 32768\n")

    def test_the_machine_stands_still(self):
        script = "cat /proc/meminfo /proc/stat /proc/vmstat; cd /proc; cat loadavg uptime; sleep 100; cat uptime"
        printed, _ = self.assert_repeats("sh", "-c", script, times=2)
        with open("/proc/meminfo") as real:
            self.assertIn(real.readline(), printed)
        before, after = (float(line.split()[0]) for line in printed.splitlines()[-2:])
        self.assertAlmostEqual(after - before, 100, delta=1)

    def test_the_uptime_follows_the_work_and_gives_a_process_its_age(self):
        script = """if True:
            import os
            uptime = lambda: float(open("/proc/uptime").read().split()[0])
            began = uptime()
            while uptime() < began + 0.05: pass
            os.fork() and os._exit(os.wait()[1])
            print(abs(uptime() - int(open("/proc/self/stat").read().split()[21]) / 100) < 0.03)"""
        self.assertEqual(self.count(PYTHON, "-I", "-S", "-c", script, options=TURNS, timeout=60).stdout, "True\n")

    def test_clients_of_different_servers_keep_their_ports(self):
        script = f"""if True:
            from socket import *
            ports = {list({free_port() for _ in range(4)})}
            servers = [create_server(("127.0.0.1", port), backlog=200) for port in ports]
            clients = [create_connection(server.getsockname()) for _ in range(200) for server in servers]
            print([client.getsockname()[1] for client in clients] == list(range(32768, 32768 + len(clients))))"""
        self.assertEqual(self.outcome(PYTHON, "-I", "-S", "-c", script)[0], "True\n")

    def test_affinity_is_kept_and_inherited(self):
        script = ("import os, ctypes; libc = ctypes.CDLL(None); os.sched_setaffinity(0, {2, 3, 9}); "
                  "libc.fork() and os.wait(); print(os.sched_getaffinity(0), libc.sched_getcpu())")
        self.assertEqual(self.outcome(PYTHON, "-I", "-S", "-c", script, options=("--cpus", "4"))[0], "{2, 3} 2\n" * 2)

    def test_idle_time_is_skipped_and_files_keep_their_ages(self):
        printed, _ = self.outcome("sh", "-c", "touch old; sleep 36000; touch new; [ new -nt old ] && date -ur new +%H")
        self.assertIn(printed, ("09\n", "10\n"))

    def test_system_v_queues_and_semaphores(self):
        program = self.compile("""#include <sys/msg.h>\n#include <sys/sem.h>
            int main(void) {
              const int queue = msgget(IPC_PRIVATE, 0600), semaphore = semget(IPC_PRIVATE, 1, 0600);
              printf("%d %d\\n", queue, semaphore);
              long message = 7;
              struct sembuf up = {0, 1, 0}, down = {0, -1, 0}, down_at_once = {0, -1, IPC_NOWAIT};
              const pid_t child = fork();
              if (child == 0) _exit(msgrcv(queue, &message, 0, 0, 0) != 0 || semop(semaphore, &up, 1) != 0);
              CHECK(semop(semaphore, &down_at_once, 1) == -1 && errno == EAGAIN && usleep(1000) == 0);
              CHECK(msgsnd(queue, &message, 0, 0) == 0 && semop(semaphore, &down, 1) == 0 && status_of(child) == 0);
              CHECK(msgctl(queue, IPC_RMID, NULL) == 0 && semctl(semaphore, 0, IPC_RMID) == 0);
            }""")
        self.assert_repeats(program)

    def test_children_that_are_killed_with_their_parent_are_gone_at_once(self):
        self.count(self.build("turns/kernel_signals.c"), "9", options=TURNS, timeout=60)
        self.assertNotIn("outside", " ".join(self.report()["warnings"]))

    def test_a_child_that_is_killed_is_gone_at_once(self):
        counted = self.count("bash", "-c", "sleep 99 & sleep 1; kill -9 $!; wait $!; echo $? $SECONDS", options=TURNS,
                             timeout=60)
        self.assertEqual(counted.stdout, "137 1\n")


class Outside(TurnsScenario):
    def start(self, *command):
        whittle = subprocess.Popen([WHITTLE, "run", "-q", "--no-source", "-o", self.profile, *TURNS, "--", *command],
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                                   env=self.env, cwd=self.dir)
        self.addCleanup(whittle.communicate)
        self.addCleanup(whittle.kill)
        return whittle

    def assert_ends_because(self, whittle, reason):
        self.assertEqual(whittle.wait(timeout=60), 0)
        report = self.report()
        self.assertFalse(report["repeatable"])
        self.assertRegex(" ".join(report["warnings"]), f"not repeatable, because .*{reason}")

    def test_piped_input_repeats_however_it_trickles(self):
        outcomes = set()
        for producer in ("seq 9000", "seq 10; sleep 0.1; seq 11 9000"):
            with subprocess.Popen(["sh", "-c", producer], stdout=subprocess.PIPE) as source:
                outcomes.add(self.outcome("cksum", stdin=source.stdout))
        self.assertEqual(len(outcomes), 1)

    def test_output_that_does_not_block_repeats_however_slowly_it_is_read(self):
        whittle = self.start(PYTHON, "-I", "-S", "-c",
                             "import os; os.set_blocking(1, False); assert os.write(1, b'x' * 300_000) == 300_000")
        self.assertEqual(len(whittle.stdout.read()), 300_000)
        self.assertEqual(whittle.wait(timeout=60), 0)
        self.assertTrue(self.report()["repeatable"])

    def test_figures_that_change_are_named(self):
        self.assert_ends_because(self.start("cat", "/proc/self/statm"), "cat opened /proc/self/statm")

    def test_figures_are_named_by_whatever_path(self):
        self.assert_ends_because(self.start("sh", "-c", "cd /proc/$$; cat status"), "cat opened /proc/5000000/status")

    def test_what_the_kernel_decides_for_a_socket_is_named(self):
        address = ("127.0.0.1", free_port())
        for script, reason in (
                ("create_server(('127.0.0.1', 0)).getsockname()", "picked at random, in getsockname"),
                (f"s = socket(type=SOCK_DGRAM); s.sendto(b'', {address}); s.getsockname()", "picked at random"),
                (f"s = create_server({address}); create_connection({address}).send(bytes(1 << 20), MSG_DONTWAIT)",
                 "filled the window")):
            self.assert_ends_because(self.start(PYTHON, "-I", "-S", "-c", "from socket import *; " + script), reason)

    def once_ready(self, source):
        """Starts a C program, and gives it time to begin waiting once it has printed a line."""
        whittle = self.start(self.compile("#include <poll.h>\n#include <semaphore.h>\n#include <sys/file.h>\n"
                                          "#include <sys/inotify.h>\n#define READY write(1, \"\\n\", 1)\n" + source))
        whittle.stdout.readline()
        time.sleep(0.3)
        return whittle

    def test_a_lock_held_outside_is_waited_for_in_real_time(self):
        with open(self.write("lock", "")) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            whittle = self.once_ready('int main(void) { alarm(50); READY; return flock(open("lock", 0), LOCK_EX); }')
        self.assert_ends_because(whittle, "woken from outside the run, in flock")

    def test_a_fifo_or_a_watch_can_be_reached_from_outside(self):
        os.mkfifo(f"{self.dir}/fifo")
        for opening in ('int file = open("fifo", O_RDWR)',
                        'int file = inotify_init(); inotify_add_watch(file, "fifo", IN_OPEN)'):
            whittle = self.once_ready(f"""int main(void) {{
              char bytes[99];
              {opening};
              READY;
              return poll(&(struct pollfd){{file, POLLIN}}, 1, 50000) != 1 || read(file, bytes, 99) < 1;
            }}""")
            fifo = os.open(f"{self.dir}/fifo", os.O_RDWR)
            os.write(fifo, b"x")
            self.assert_ends_because(whittle, "from outside the run")
            os.close(fifo)

    def test_input_is_seen_while_other_threads_only_hand_over(self):
        whittle = self.once_ready("""sem_t batons[2];
            void* relay(void* own) { for (;;) sem_wait(batons + !!own), sem_post(batons + !own); }
            int main(void) {
              pthread_t thread;
              sem_init(batons, 0, 1), sem_init(batons + 1, 0, 0);
              pthread_create(&thread, NULL, relay, NULL), pthread_create(&thread, NULL, relay, batons);
              READY;
              _exit(poll(&(struct pollfd){0, POLLIN}, 1, -1) != 1);
            }""")
        whittle.stdin.write("\n")
        whittle.stdin.flush()
        self.assert_ends_because(whittle, "polled its input")

    def test_calls_that_wait_in_their_own_way(self):
        self.assert_repeats(self.compile("""#include <sys/socket.h>
            #include <sys/uio.h>
            #include <sys/un.h>
            static char bytes[1 << 16] __attribute__((aligned(4096)));
            int main(void) {
              CHECK(recv(socket(AF_INET, SOCK_DGRAM, 0), bytes, 9, MSG_ERRQUEUE) == -1 && errno == EAGAIN);
              struct sockaddr_un address = {AF_UNIX, "socket"};
              int listener = socket(AF_UNIX, SOCK_STREAM, 0), ends[2];
              CHECK(bind(listener, (void*)&address, sizeof address) == 0 && listen(listener, 0) == 0);
              for (int is_full = 0; is_full < 2; ++is_full) {
                int client = socket(AF_UNIX, SOCK_STREAM, 0);
                setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){1}, sizeof(struct timeval));
                CHECK(connect(client, (void*)&address, sizeof address) == -is_full);
              }
              CHECK(errno == EAGAIN && unlink("socket") == 0 && pipe(ends) == 0);
              if (fork() == 0) _exit(read(ends[0], bytes, sizeof bytes) < 0);
              for (int i = 0; i < 2; ++i) CHECK(vmsplice(ends[1], &(struct iovec){bytes, sizeof bytes}, 1, 0) > 0);
              return wait(NULL) < 0;
            }"""), times=2)

    def test_a_dialogue_on_the_standard_streams(self):
        whittle = self.start("sh", "-c", "echo name; read -r name; echo hello $name; head -1")
        for heard, said in (("name\n", "you\n"), ("hello you\n", "bye\n")):
            self.assertEqual(whittle.stdout.readline(), heard)
            whittle.stdin.write(said)
            whittle.stdin.flush()
        self.assert_ends_because(whittle, r"head had to wait for its input, in read at libc.so.6\+0x")

    def test_a_timeout_is_not_skipped_while_the_outside_may_answer(self):
        whittle = self.start(PYTHON, "-I", "-S", "-c", f"""if True:
            import socket
            with socket.create_server(("127.0.0.1", {free_port()})) as server:
                server.settimeout(50)
                print(server.getsockname()[1], flush=True)
                assert server.accept()[0].recv(1) == b"x" """)
        with socket.create_connection(("127.0.0.1", int(whittle.stdout.readline()))) as client:
            client.send(b"x")
            self.assert_ends_because(whittle, "outside the run")

    def real_child(self, whittle):
        """The first process that the command has started."""
        def first_child(pid):
            with open(f"/proc/{pid}/task/{pid}/children") as children:
                return int(children.read().split()[0])
        return first_child(first_child(whittle.pid))

    def test_a_holder_that_is_killed_or_a_waiter_that_gets_a_signal_hangs_nobody(self):
        for action, sent, reason in (("for (;;) spin(9);", signal.SIGKILL, "(killed|woken) from outside"),
                                     ("sigsuspend(&(sigset_t){0});", signal.SIGUSR1, "got signal 10 from outside")):
            whittle = self.start(self.compile("""void handle(int number) {}
                int main(void) {
                  signal(SIGUSR1, handle);
                  sigblock(sigmask(SIGUSR1));
                  if (fork() == 0) { puts("ready"); fflush(stdout); %s }
                  wait(NULL);
                }""" % action))
            whittle.stdout.readline()
            os.kill(self.real_child(whittle), sent)
            self.assert_ends_because(whittle, reason)

    def test_a_loop_with_no_tick_loses_its_turn(self):
        whittle = self.start(self.compile(r"""volatile int flag;
            void* raise_flag(void* unused) { flag = 1; return unused; }
            int main(void) {
              pthread_t thread;
              pthread_create(&thread, NULL, raise_flag, NULL);
              __asm__ volatile("1: cmpl $0, flag(%%rip); jne 2f; lea 1b(%%rip), %%rax; push %%rax; ret; 2:" ::: "rax");
            }"""))
        self.assert_ends_because(whittle, "no backward branch")

    def test_a_deadlock_says_who_waits_for_what(self):
        whittle = self.start(self.compile("""
            void* read_nothing(void* ends) { return (void*)read(*(int*)ends, ends, 1); }
            int main(void) {
              int ends[2];
              pthread_t thread;
              return pipe(ends) + pthread_create(&thread, NULL, read_nothing, ends) + pthread_join(thread, NULL);
            }"""))
        said = "".join(whittle.stderr.readline() for _ in range(3))
        self.assertRegex(said, r"program, thread 5000000 of process 5000000, waits in futex for the word at 0x")
        self.assertIn("thread 5000001 of process 5000000, waits in read", said)
        whittle.terminate()
        self.assertEqual(whittle.wait(timeout=60), 128 + signal.SIGTERM)


if __name__ == "__main__":
    main()
