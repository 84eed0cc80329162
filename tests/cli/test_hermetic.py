"""`--hermetic`, and what is fixed in every run: counts that repeat, and programs that still work."""

import os
import pty
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from guests import GUESTS, PYTHON, GuestScenario
from scenario import ROOT, WHITTLE, main

PYTHON_HASHES = "words = {str(n * n) for n in range(5000)}; print(list({word: 1 for word in words})[:5])"
PERL_HASHES = 'my %squares = map { $_ => $_ * $_ } 1 .. 5000; print join(",", (keys %squares)[0 .. 4]), "\\n"'


class HermeticScenario(GuestScenario):
    def hermetic(self, *command, options=(), **how):
        return self.count(*command, options=["--hermetic", *options], **how).stdout

    def shell(self, script, **how):
        return self.hermetic("bash", "-euc", script, **how).splitlines()

    def totals(self, *command, options=("--hermetic",), **how):
        self.count(*command, options=options, **how)
        return self.report()["totals"]


class IdenticalCounts(HermeticScenario):
    def assert_identical(self, *command, varies_otherwise=True):
        """Over ten runs, and then in every other setting."""
        self.assertIn("10 runs: identical", self.whittle("run", "--hermetic", "--repeat", 10, "--", *command).stderr)
        if varies_otherwise:
            self.assertIn("the counts vary", self.whittle("run", "--repeat", 3, "--", *command).stderr)
        expected = self.totals(*command)
        for name, how in self.settings():
            with self.subTest(name):
                self.assertEqual(self.totals(*command, **how), expected)

    def settings(self):
        yield "more variables", {"env": self.env | {f"EXTRA_{number}": "x" * number for number in range(100)}}
        (self.dir / ("d" * 200)).mkdir()
        yield "a longer folder", {"cwd": self.dir / ("d" * 200)}
        with open(self.dir / "output", "w+") as file:
            yield "a file", {"stdin": file, "stdout": file, "stderr": file}
        with ThreadPoolExecutor() as pool:
            ours, theirs = pty.openpty()
            pool.submit(self.drain, ours)
            yield "a terminal", {"stdin": theirs, "stdout": theirs, "stderr": theirs}
            os.close(theirs)
        processor = {min(os.sched_getaffinity(0))}
        pinned = {"preexec_fn": lambda: os.sched_setaffinity(0, processor)}
        yield "one processor", pinned
        with subprocess.Popen(["timeout", "60", "sh", "-c", "while :; do :; done"], **pinned) as load:
            yield "a loaded processor", pinned
            load.terminate()

    @staticmethod
    def drain(terminal):
        with open(terminal, "rb", buffering=0) as file:
            while file.read(4096):  # Ends with an error, once the other side is closed.
                pass

    def test_the_sqlite_workload(self):
        self.execute(ROOT / "examples/sqlite/build.sh")
        self.assert_identical(ROOT / "build/sqlite/workload", "--size", 1, varies_otherwise=False)

    def test_pythons_sets_and_dicts(self):
        self.assert_identical(PYTHON, "-I", "-S", "-c", PYTHON_HASHES)

    def test_perls_hashes(self):
        self.assert_identical("perl", "-e", PERL_HASHES)

    def test_rusts_hash_map(self):
        self.assert_identical(self.build("hermetic/hash_map.rs"))

    def test_a_program_that_prints_its_elapsed_time(self):
        self.assert_identical(PYTHON, "-I", "-S", "-c", "from time import *; start = time(); sum(range(99999)); "
                              "sleep(0.01); print('.' * int((time() - start) * 1e6 % 997), time() - start)")

    def test_loops_as_long_as_each_random_source_and_clock_says(self):
        self.assert_identical(self.build("hermetic/sources.c"))

    def test_across_fork_and_exec(self):
        program = self.build("hermetic/sources.c")
        script = f"system('{program}'); fork ? wait : print(rand, time, $$) && exec '{program}'"
        self.assert_identical("perl", "-e", script)

    def test_another_output_path(self):
        command = ["perl", "-e", PERL_HASHES]
        self.whittle("run", "--hermetic", "-o", "o" * 200, "--", *command)
        self.assertEqual(self.whittle_json("report", "o" * 200)["totals"], self.totals(*command))

    def test_the_seed_changes_every_random_source_and_no_process_id(self):
        program = self.build("hermetic/sources.c")
        first, second = (self.hermetic(program, options=["--seed", seed]).splitlines() for seed in (1, 2))
        self.assertEqual(len(set(first[:7]) | set(second[:7])), 14)
        self.assertEqual(first[-2:], ["getpid 5000000", "getppid 4999999"])
        self.assertEqual(second[-2:], first[-2:])


class EveryMachine(HermeticScenario):
    def require(self, model):
        if self.report()["conditions"]["cpu"] != model:
            self.assertIn(f"falls short of {model}", "".join(self.report()["warnings"]))
            self.skipTest(f"this machine cannot be an {model}")

    def test_each_models_cpuid_and_auxiliary_vector(self):
        program = self.build("hermetic/dump_cpu.c", "-static")
        for model in ("x86-64-v2", "x86-64-v3", "x86-64-v4"):
            with self.subTest(model):
                table = self.hermetic(program, options=["--cpu", model])
                self.require(model)
                self.assertEqual(table, (GUESTS / f"hermetic/{model}.txt").read_text())

    def test_the_count_of_a_program_without_a_library(self):
        program = self.build("hermetic/fixed_count.S", "-Wl,-pie,--no-dynamic-linker")
        for model, expected in (("x86-64-v2", 465_448), ("x86-64-v3", 1_097_248), ("x86-64-v4", 1_722_758)):
            with self.subTest(model):
                totals = self.totals(program, options=["--hermetic", "--cpu", model])
                self.require(model)
                self.assertEqual(totals, {"Ir": expected, "Rep": 0, "Sys": 5})

    def test_every_run_has_the_same_cpu_stack_and_auxiliary_vector(self):
        program = self.build("hermetic/dump_cpu.c", "-static")
        self.env["LARGE"] = "x" * 100_000
        table = self.count(program, *["word"] * 1000).stdout
        self.require("x86-64-v3")
        changed = set(table.splitlines()) ^ set((GUESTS / "hermetic/x86-64-v3.txt").read_text().splitlines())
        self.assertEqual({line.split()[0] for line in changed}, {"random"})

    def test_every_run_has_the_same_addresses(self):
        first, second = (self.count("cut", "-d ", "-f1", "/proc/self/maps").stdout for _ in range(2))
        self.assertEqual(first, second)
        self.assertTrue(first.startswith("10000000-"))

    def test_the_machine_has_one_processor_and_a_fixed_name(self):
        self.assertEqual(self.shell("nproc; nproc --all; getconf _NPROCESSORS_ONLN; grep -c ^processor /proc/cpuinfo;"
                                    "uname -n; cat /proc/sys/kernel/hostname"), ["1"] * 4 + ["whittle"] * 2)

    def test_only_that_processor_can_be_chosen(self):
        self.assertEqual(self.shell("taskset 1 nproc; taskset 2 nproc || taskset -p 4999000 || echo refused"),
                         ["1", "refused"])

    def test_the_made_up_time_and_name_cannot_reach_the_real_machine(self):
        self.assertEqual(self.hermetic(self.build("hermetic/set_machine.c")).split(), ["EPERM"] * 5)


class Time(HermeticScenario):
    def test_instructions_and_every_kind_of_wait_move_the_clock(self):
        program = self.build("hermetic/elapsed.c")
        start = time.monotonic()
        laps = dict(line.split() for line in self.hermetic(program, timeout=60).splitlines())
        self.assertGreater(time.monotonic() - start, 10 * 0.02)
        self.assertEqual({name: round(int(lap) / 1e6) for name, lap in laps.items()}, dict.fromkeys(laps, 20))
        self.assertEqual(len(laps), 11)

    def test_timers_that_were_set_before_an_exec_move_the_clock(self):
        self.assertEqual(self.hermetic(self.build("hermetic/timers_across_exec.c"), timeout=60),
                         "timerfd 200\nitimer 300\n")

    def test_sleep_and_timeout(self):
        self.assertEqual(self.shell("date +%F; sleep 1; date +%T; timeout 1 sleep 100 || echo $?; date +%T;"
                                    "timeout 100 true; date +%T", timeout=60),
                         ["2035-01-01", "00:00:01", "124", "00:00:02", "00:00:02"])

    def test_make_rebuilds_what_changed_and_no_more(self):
        self.write("Makefile", "all: a.out b.out\n%.out: %.in\n\tcp $< $@\n")
        for name in ("a.in", "b.in"):
            self.write(name, name)
        lines = self.shell("exec 2>&1; make -j2 | sort; make; sleep 0.02; touch b.in; make")
        nothing = "make: Nothing to be done for 'all'."
        self.assertEqual(lines, ["cp a.in a.out", "cp b.in b.out", nothing, "cp b.in b.out"])
        self.assertEqual(self.shell("make 2>&1"), [nothing])
        self.assertEqual(self.execute("make", "--question").returncode, 0)

    def test_files_keep_their_order_in_whatever_order_they_are_looked_at(self):
        self.write("order.py", """if True:
            import os, sys, time
            for name in range(45):
                open(str(name), "w").close()
                time.sleep(0.011)
            order = {"up": range(45), "down": range(44, -1, -1), "ends": [0, 44, *range(1, 44)]}[sys.argv[1]]
            times = {name: os.stat(str(name)).st_mtime_ns for name in order}
            print(all(times[name] < times[name + 1] for name in range(44)), times[44] <= time.time_ns())""")
        for order in ("up", "down", "ends"):
            self.assertEqual(self.hermetic(PYTHON, "-I", "-S", "order.py", order), "True True\n", order)

    def test_reading_a_file_does_not_change_the_next_run(self):
        file = self.write("old", "text")
        script = "stat -c '%X %Y' old; cat old >/dev/null; stat -c '%X %Y' old; perl -e 'print((stat q(old))[8])'"
        for accessed in 1000, 3000:
            os.utime(file, (accessed, 2000))
            time.sleep(0.02)  # The kernel's clock for files is coarse.
            self.assertEqual(self.shell(script), ["2000 2000", "2000 2000", "2000"])
        self.assertEqual(self.shell("touch -a -d @5000 old; stat -c '%X %Y' old"), ["5000 2000"])

    def test_a_file_ages_during_a_sleep(self):
        self.assertEqual(self.shell("touch old; sleep 1; touch new; sleep 1; stat -c %y old new | cut -c-19"),
                         ["2035-01-01 00:00:00", "2035-01-01 00:00:01"])

    def test_times_that_are_copied_or_set(self):
        os.utime(self.write("before", ""), (1e9, 1e9))
        lines = self.shell("touch first; cp -p first copy; touch -d @2000 set; stat -c %.9Y first copy set before")
        self.assertEqual(lines, [lines[0], lines[0], "2000.000000000", "1000000000.000000000"])
        self.assertAlmostEqual((self.dir / "copy").stat().st_mtime, time.time(), delta=60)


class Processes(HermeticScenario):
    def test_ids_are_translated_both_ways(self):
        program = self.build("hermetic/process_ids.c")
        native = self.execute(program).stdout
        self.assertNotIn("DIFFERS", native)
        self.assertEqual(self.hermetic(program, timeout=60), native)

    def test_ps_and_pgrep(self):
        lines = self.shell("sleep 100 & until pgrep -P $$ -x sleep; do :; done; ps -o pid=,ppid=,comm= -p $!;"
                           "grep ^PPid /proc/$!/status; kill $!; wait", timeout=60)
        self.assertEqual([line.split() for line in lines],
                         [["5000001"], ["5000001", "5000000", "sleep"], ["PPid:", "5000000"]])

    def test_two_runs_side_by_side_each_kill_their_own_child(self):
        # Each has a child with the same ID before either sends its signal.
        script = ("sleep 100 & echo >ready$0; until [ -e ready$1 ]; do sleep 0.05; done;"
                  "kill -$0 $!; wait $!; echo $$ $! $?")
        with ThreadPoolExecutor() as pool:
            outputs = pool.map(lambda signals: self.hermetic("sh", "-c", script, *signals, timeout=60),
                               [(10, 15), (15, 10)])
        self.assertEqual(list(outputs), ["5000000 5000001 138\n", "5000000 5000001 143\n"])


class Files(HermeticScenario):
    def test_random_bytes_are_seeded_whichever_way_the_descriptor_came(self):
        program = self.build("behaviour/descriptors.c")
        first, again, other = (self.hermetic(program, options=["--seed", seed]).splitlines() for seed in (1, 1, 2))
        self.assertEqual(first, again)
        self.assertEqual(len({line.split()[1] for line in first + other}), 2 * 12)

    def test_a_random_device_from_outside_the_run_is_seeded_too(self):
        script = '"$0" run -q --hermetic -o profile -- perl -e "$1" 7</dev/urandom'
        reads = 'open F, "<&=7" or die; sysread F, $bytes, 8; print unpack "H*", $bytes'
        first, again = (self.execute("sh", "-c", script, WHITTLE, reads).stdout for _ in range(2))
        self.assertEqual((first, len(first)), (again, 16))

    def test_a_random_device_as_standard_input_is_seeded_too(self):
        with open("/dev/urandom", "rb") as device:
            self.assertEqual(len({self.hermetic("od", "-N8", stdin=device) for _ in range(2)}), 1)

    def test_the_kernels_own_folders_are_listed_as_natively(self):
        # Empty mount points refuse most positions.
        script = "ls -a /proc/self/fdinfo/ /proc/sys/fs/* /sys/kernel/* /sys/fs/* 2>&1 | grep -c '^[.0-2]*$'"
        self.assertEqual(self.shell(script, timeout=60), self.execute("bash", "-c", script).stdout.splitlines())

    def test_a_folder_called_proc_is_no_other_than_it_is(self):
        self.write("root/proc/1/status", "our own\n")
        self.assertEqual(self.shell("tar -C root -cf archive proc/1/status; tar -xOf archive"), ["our own"])

    def test_directories_are_listed_in_order(self):
        names = [f"{number * 7919 % 3000:04}-{'x' * 30}" for number in range(3000)]
        for name in names:
            self.write(f"many/{name}", "")
        self.assertEqual(self.shell("ls -U many"), sorted(names))
        script = """opendir my $folder, "many"; readdir $folder for 1 .. 2000; my $place = telldir $folder;
                    print scalar readdir $folder; seekdir $folder, $place; print scalar readdir $folder;
                    rewinddir $folder; print scalar(() = readdir $folder)"""
        self.assertEqual(self.hermetic("perl", "-le", script).split(), [sorted(names)[1998]] * 2 + ["3002"])
        self.assertEqual(self.shell("rm -r many; ls"), ["profile"])

    def test_the_standard_streams_are_pipes_but_a_redirection_is_itself(self):
        probe = "stat -c %F - >&2; test -t 0 || echo no terminal >&2"
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        with self.write("file", "text").open() as file:
            for stream in (file, theirs, subprocess.DEVNULL):
                result = self.count("sh", "-c", f"{probe}; exec <file; {probe}", options=["--hermetic"], stdin=stream)
                self.assertEqual(result.stderr, "fifo\nno terminal\nregular file\nno terminal\n")

    def test_a_file_that_poses_as_a_pipe_can_be_waited_for(self):
        with self.write("file", "text").open() as file:
            self.assertEqual(self.hermetic("node", "-e", "process.stdin.pipe(process.stdout)", stdin=file), "text")

    def test_output_that_is_appended_stays_appended(self):
        log = self.write("log", "earlier\n")
        with open(os.open(log, os.O_WRONLY | os.O_APPEND), "w") as file:
            self.hermetic("perl", "-MFcntl", "-le", "fcntl STDOUT, F_SETFL, fcntl(STDOUT, F_GETFL, 0) | O_NONBLOCK;"
                          "print 'later'", stdout=file)
        self.assertEqual(log.read_text(), "earlier\nlater\n")


if __name__ == "__main__":
    main()
