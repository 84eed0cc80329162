"""Translations that are kept between runs and shared between processes. They may only ever change the time."""

import os
import random
import shutil
import subprocess
import time
from pathlib import Path

from behaviours import KNOWN_COUNTS, BehaviourScenario
from guests import EVERYTHING, GUESTS, PYTHON, SEEDS, SIMULATIONS
from random_program import Generator
from scenario import WHITTLE, main

EAGER = "thrifty-storing"  # Each run then makes pieces of all that the runs before it have shown.
OFF = "stored-code"
MODES = ((), ("--schedule", "turns"), ("--calls",), ("--heap", "--string-work", "--scatter"), ("--region", "malloc"),
         SIMULATIONS)
ANSWER = '__asm__(".globl answer; answer: {}; ret");\n'
ASKER = 'int answer(void);\nint main(void) { return answer(); }\n'


class StoreScenario(BehaviourScenario):
    maxDiff = None

    def setUp(self):
        super().setUp()
        cache = self.dir / "cache/whittle"
        cache.mkdir(parents=True)
        shared_symbols = Path(self.env["XDG_CACHE_HOME"], "whittle/symbols")
        shared_symbols.mkdir(mode=0o700, parents=True, exist_ok=True)
        (cache / "symbols").symlink_to(shared_symbols)
        self.env["XDG_CACHE_HOME"] = str(cache.parent)
        self.store = cache / "code"

    def files(self, kind="*"):
        return sorted(self.store.glob(f"*.{kind}"))

    def counted(self, *command, options=(), **how):
        """All that was counted: by address, branch, thread and region, and with `--calls` by path."""
        self.count(*command, options=("--hermetic", *options), **how)
        threads = self.report("thread")
        self.assertTrue(threads["complete"], threads["warnings"])
        seen = [threads["rows"], self.report("branch")["rows"], self.report("region")["rows"],
                self.whittle("export", self.profile, "--format", "callgrind").stdout.partition("\nevents:")[2]]
        if "--calls" in options:
            seen.append(sorted(self.whittle("export", self.profile, "--format", "folded").stdout.splitlines()))
        return seen

    def assert_same(self, got, expected):
        """A listing of the differences between two profiles would take minutes."""
        self.assertEqual([ours == theirs for ours, theirs in zip(got, expected)], [True] * len(expected))

    def pieces_taken(self, before="", **how):
        """How many pieces a `cat` has mapped, which a shell starts after running `before`."""
        command = [WHITTLE, "run", "-q", "-o", self.profile, "--", "sh", "-c", f"{before}\necho $$; exec cat"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1,
                              env={**self.env, **how}) as run:
            pid = int(run.stdout.readline())
            run.stdin.write("running\n")
            run.stdout.readline()
            maps = Path(f"/proc/{pid}/maps").read_text().splitlines()
            run.stdin.close()
        self.assertEqual(run.returncode, 0)
        return sum(" r--s " in line and "memfd:whittle" in line for line in maps)


class Counts(StoreScenario):
    def assert_exact(self, program, options):
        output, expected = self.single_step(program, errors=None, encoding="latin-1")
        self.assertEqual(self.count(program, options=options, disabled=EAGER, encoding="latin-1").stdout, output)
        self.assertEqual(self.by_address(), expected)
        self.assert_ways_as_stepped()

    def test_guests_agree_with_the_single_stepper(self):
        for source in sorted(GUESTS.glob("stepped/*.S")):
            program = self.build(source)
            for options in ((), EVERYTHING):
                with self.subTest(program=program.name, options=options):
                    self.count(program, options=options, disabled=EAGER)
                    self.assert_exact(program, options)
        self.assertGreater(len(self.files("code")), 10)

    def test_random_programs_that_go_other_ways_than_before(self):
        for seed in range(SEEDS // 2):
            program = self.build(self.write(f"random_{seed}.S", Generator(seed).program()))
            options = ((), ("--calls", "--branch-sim"), ("--hermetic",), EVERYTHING)[seed % 4]
            original = program.read_bytes()
            self.count(program, options=options, disabled=EAGER)
            for other_data in (random.Random(seed).randbytes(512), bytes(512)):
                with self.subTest(seed=seed):
                    program.write_bytes(original.replace(b"\x5a" * 512, other_data))
                    self.assert_exact(program, options)
        self.assertEqual(len(self.files("code")), SEEDS // 2)

    def test_a_signal_at_every_position(self):
        interrupter, program = self.build("tools/interrupter.c"), self.build("interrupted.S")
        for options in ((), EVERYTHING):
            with self.subTest(options=options):
                self.count(program, options=options, input="xx")
                printed = self.execute(interrupter, WHITTLE, "run", "-q", "-o", self.profile, *options, "--", program)
                rounds, signals = map(int, printed.stdout.split())
                self.assertGreater(signals, 200)
                counts = self.by_address()
                self.count(program, input="x" * rounds, disabled=OFF)
                undisturbed = self.by_address()
                self.assertEqual({place: counts[place] for place in undisturbed}, undisturbed)
                self.assertEqual({counts[place] for place in counts.keys() - undisturbed.keys()}, {signals})
        self.assertEqual(len(self.files("code")), 2)

    def test_threads_signals_and_processes(self):
        for name in sorted(KNOWN_COUNTS.keys() - {"patches_library"}):
            program = self.build(f"behaviour/{name}.c")
            for run in range(2):
                with self.subTest(guest=name, run=run):
                    self.count(program, disabled=EAGER)
                    self.assert_known_count(name)

    def test_real_programs_cold_half_warm_and_warm(self):
        script = "sort --parallel=1 /etc/passwd | sed s/o/0/g"
        for command, other in (([PYTHON, "-I", "-S", "-c", "print(sorted({1.5: 2}))"], [PYTHON, "-V"]),
                               (["sh", "-c", script], ["sh", "-c", "sed --version; sort --version"])):
            for options in MODES:
                if command[0] == "sh":
                    options = ("--schedule", "turns", *(options if "--schedule" not in options else ()))
                with self.subTest(command=command, options=options):
                    expected = self.counted(*command, options=options, disabled=OFF)
                    self.count(*other, options=("--hermetic", *options), disabled=EAGER)
                    for _ in ("half warm", "warm"):
                        self.assert_same(self.counted(*command, options=options, disabled=EAGER), expected)

    def test_a_loop_to_a_functions_start_is_no_call_however_it_is_reached(self):
        program = self.build("clearing/loop_from_elsewhere.S")
        long = self.build(self.write("long.S", """#include "guest.inc"
            function _start; mov edi, 5; call spin; jmp pass; end _start
            function spin; .rept 2500; nop; .endr; dec edi; jnz spin; ret; end spin"""))
        for command in ([program], [program, "early"], [long]):
            for disabled in (OFF, "all", EAGER, EAGER, EAGER):
                with self.subTest(command=command, disabled=disabled):
                    self.count(*command, options=("--calls",), disabled=disabled)
                    self.assertEqual(self.rows("function")["spin"]["calls"], 1)

    def test_the_loaders_first_function_has_its_own_call_sites(self):
        command = ("sh", "-c", "/bin/true; /bin/true; /bin/ls /; :")
        options = ("--schedule", "turns", "--calls")
        expected = self.counted(*command, options=options, disabled="lasting-code")
        for _ in range(3):
            self.assert_same(self.counted(*command, options=options), expected)

    def test_a_stopped_process_keeps_no_other_from_the_store(self):
        empty = self.build(self.write("empty.c", "int main(void) {}"))
        stopper = self.build(self.write("stopper.c", """#include <signal.h>
            #include <sys/wait.h>
            #include <unistd.h>
            static pid_t start(char* path) {
              const pid_t child = fork();
              if (child == 0) execl(path, path, NULL);
              return child;
            }
            int main(int count, char** words) {
              for (int round = 0; round < 100; ++round) {
                const pid_t stopped = start(words[1]);
                usleep(200 + round * 37 % 3000);
                kill(stopped, SIGSTOP);
                waitpid(start(words[1]), NULL, 0);
                kill(stopped, SIGCONT);
                waitpid(stopped, NULL, 0);
              }
            }"""))
        self.count(stopper, empty, timeout=60)

    def test_threads_take_the_same_turns(self):
        program = self.build("behaviour/forks_after_threads.c")
        options = ("--schedule", "turns", "--calls")
        expected = self.counted(program, options=options, disabled=OFF)
        for _ in range(3):
            self.assert_same(self.counted(program, options=options, disabled=EAGER), expected)


class Files(StoreScenario):
    COMMAND = ("ls", "-l", "/usr")

    def warm_up(self):
        expected = self.counted(*self.COMMAND)
        self.assert_same(self.counted(*self.COMMAND), expected)
        self.assertGreaterEqual(len(self.files("code")), 3)
        return expected

    def test_later_runs_and_later_processes_take_pieces(self):
        self.assertEqual(self.pieces_taken(WHITTLE_DISABLE=OFF), 0)
        self.assertEqual(self.files(), [])
        self.assertEqual(self.pieces_taken("cat /dev/null", WHITTLE_NO_CACHE="1"), 3)
        self.assertEqual(self.files(), [])
        self.assertLess(self.pieces_taken(), 3)
        self.assertEqual(self.pieces_taken(), 3)
        self.assertEqual(self.store.stat().st_mode & 0o777, 0o700)

    def test_a_warm_run_writes_nothing(self):
        self.warm_up()
        before = {file: file.stat().st_ino for file in self.files()}
        self.counted(*self.COMMAND)
        self.assertEqual({file: file.stat().st_ino for file in self.files()}, before)
        self.assertEqual(self.files("seen"), [])

    def test_a_new_program_leaves_its_libraries_warm(self):
        for status in (0, 0, 1):
            program = self.build(self.write("program.c", f"int main(void) {{ return {status}; }}"))
            self.count(program, status=status)
        self.assertEqual((len(self.files("code")), len(self.files("seen"))), (3, 1))

    def test_damage_costs_only_time(self):
        self.counted(*self.COMMAND)
        whole = {file: file.read_bytes() for file in self.files()}
        expected = self.warm_up()
        whole.update({file: file.read_bytes() for file in self.files()})
        chance = random.Random(1)

        def flipped(content, within):
            place = chance.randrange(min(within, len(content)))
            return content[:place] + bytes([content[place] ^ 1 << chance.randrange(8)]) + content[place + 1:]

        damages = [lambda content: b"", lambda content: content[:chance.randrange(len(content))],
                   lambda content: content + b"\0" * 8, lambda content: bytes(len(content)),
                   lambda content: chance.choice(list(whole.values())),
                   *[lambda content: flipped(content, 150)] * 4, *[lambda content: flipped(content, 1 << 30)] * 4]
        for number, damage in enumerate(damages):
            with self.subTest(damage=number):
                for file, content in whole.items():
                    file.write_bytes(damage(content))
                self.assert_same(self.counted(*self.COMMAND), expected)

    def test_other_things_in_the_place_of_its_files(self):
        expected = self.warm_up()
        for number, file in enumerate([*self.files(), self.store / "tally"]):
            file.unlink()
            (os.mkfifo, os.mkdir, lambda path: os.symlink("/dev/zero", path))[number % 3](file)
        for _ in range(2):
            self.assert_same(self.counted(*self.COMMAND), expected)

    def test_a_folder_that_others_can_write_is_not_used(self):
        self.pieces_taken()
        self.store.chmod(0o777)
        self.assertLess(self.pieces_taken(), 3)

    def test_a_folder_that_cannot_be_made(self):
        expected = self.counted(*self.COMMAND, disabled=OFF)
        shutil.rmtree(self.store)
        self.store.write_text("")
        self.assert_same(self.counted(*self.COMMAND), expected)

    def test_files_that_vanish_or_shrink_during_the_run(self):
        script = f'for file in {self.store}/*.code; do : >"$file"; done; ls -l /usr; rm -r {self.store}; ls'
        self.warm_up()
        self.count("sh", "-c", script, options=("--hermetic",))
        self.assertTrue(self.report()["complete"])

    def test_another_build_has_files_of_its_own(self):
        self.warm_up()
        notes = self.execute("readelf", "--notes", WHITTLE).stdout
        build_id = bytes.fromhex(notes.partition("Build ID: ")[2].split()[0])
        other = self.write("other/whittle", WHITTLE.read_bytes().replace(build_id, build_id[::-1]))
        other.chmod(0o755)
        other.with_name("whittle-runtime").symlink_to(WHITTLE.with_name("whittle-runtime"))
        pieces = len(self.files("code"))
        self.execute(other, "run", "-q", "--hermetic", "--no-source", "-o", self.profile, "--", *self.COMMAND)
        self.assertEqual((len(self.files("code")), len(self.files("seen"))), (pieces, pieces))

    def test_concurrent_and_killed_runs(self):
        expected = self.counted(*self.COMMAND, disabled=OFF)

        def start(profile):
            command = [WHITTLE, "run", "-q", "--hermetic", "--no-source", "-o", profile, "--", *self.COMMAND]
            return subprocess.Popen(command, cwd=self.dir, env={**self.env, "WHITTLE_DISABLE": EAGER},
                                    stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

        for round in range(4):
            runs = [start(f"profile-{number}") for number in range(4)]
            time.sleep(0.02 * round)
            runs[0].kill()
            for run in runs:
                run.communicate()
            self.assertEqual([run.returncode for run in runs[1:]], [0, 0, 0])
            for number in (1, 2, 3):
                threads = self.whittle_json("report", f"profile-{number}", "--by", "thread")
                self.assertEqual(threads["rows"], expected[0])

    def test_the_least_used_files_make_room(self):
        self.warm_up()
        kept = self.files()
        for name in ("a.code", "b.code", ".whittle-1-1.tmp"):
            with open(self.store / name, "wb") as old:
                old.truncate(1 << 30)
            os.utime(self.store / name, (0, 0))
        (self.store / "tally").write_text("." * 1023)
        self.count("cat")
        self.assertLess(sum(file.stat().st_size for file in self.store.iterdir()), 1 << 29)
        self.assertEqual([file for file in kept if not file.exists()], [])

    def library(self, name, code):
        self.execute("gcc", "-shared", "-Wl,--build-id=0x1234", self.write("answer.c", ANSWER.format(code)), "-o", name)
        os.utime(self.dir / name, (1e9, 1e9))
        return (self.dir / name).read_bytes()

    def test_a_library_that_is_replaced_by_its_twin(self):
        first = self.library("first", "mov $1, %eax; nop; nop")
        second = self.library("second", "mov $2, %eax; xchg %ax, %ax")
        self.assertEqual(len(first), len(second))
        library = self.write("libanswer.so", first)
        self.execute("gcc", self.write("asker.c", ASKER), "-L.", "-lanswer", f"-Wl,-rpath,{self.dir}", "-o", "asker")
        for content, status, instructions in ((first, 1, 4),) * 3 + ((second, 2, 3),):
            library.write_bytes(content)
            os.utime(library, (1e9, 1e9))
            self.count("./asker", status=status)
            self.assertEqual(self.rows()["answer"]["self"]["Ir"], instructions)

        swapping = """for each in first first first second first second
                      do cp -p $each libanswer.so; ./asker; echo $?; done"""
        self.assertEqual(self.count("sh", "-c", swapping).stdout.split(), list("111212"))

    def test_a_library_that_changes_through_a_shared_mapping(self):
        """Only the first store to a page sets the file's time."""
        library = self.write("libanswer.so", self.library("first", "mov $0x55667701, %eax"))
        self.execute("gcc", self.write("asker.c", ASKER), "-L.", "-lanswer", f"-Wl,-rpath,{self.dir}", "-o", "asker")
        script = f"""import mmap, os, time
shared = mmap.mmap(os.open("{library}", os.O_RDWR), 0)
place = shared.find(bytes.fromhex("01776655c3"))
shared[place] = 1
time.sleep(4)
for shared[place] in range(1, 6): print(os.system("./asker") >> 8)"""
        self.assertEqual(self.count(PYTHON, "-I", "-S", "-c", script).stdout.split(), list("12345"))

    def test_a_library_that_the_program_patches(self):
        self.write("libanswer.so", self.library("first", "mov $1, %eax"))
        source = self.write("patcher.c", """#include <sys/mman.h>
            int answer(void);
            int main(int count, char** words) {
              char* page = (char*)((long)answer & -4096);
              if (count > 1) {
                mprotect(page, 4096, PROT_READ | PROT_WRITE);
                ((char*)answer)[1] = 7;
                mprotect(page, 4096, PROT_READ | PROT_EXEC);
              }
              return answer();
            }""")
        self.execute("gcc", source, "-L.", "-lanswer", f"-Wl,-rpath,{self.dir}", "-o", "patcher")
        for arguments, status in (((), 1),) * 2 + ((("patch",), 7),) * 2 + (((), 1),):
            self.count("./patcher", *arguments, status=status, disabled=EAGER)


if __name__ == "__main__":
    main()
