"""A whittle-runtime that cannot start is whittle's failure, with status 125, and never passes for the program's."""

import os
import shutil

from guests import GuestScenario
from scenario import BUILD, main

CONFIGURATION = '[[benchmark]]\nname = "nothing"\ncommand = "true"\n'
COMMANDS = (["run", "-o", "profile", "--", "true"], ["check", "--base-dir", "base"],
            ["valgrind", "--tool=cachegrind", "--cachegrind-out-file=profile", "true"])


class Faults(GuestScenario):
    def setUp(self):
        super().setUp()
        for folder in ".", "base":
            self.write(f"{folder}/whittle.toml", CONFIGURATION)
        (self.dir / "bin").mkdir()
        self.program = shutil.copy(BUILD / "whittle", self.dir / "bin")
        self.runtime = self.dir / "bin/whittle-runtime"
        shutil.copy(BUILD / "whittle-runtime", self.runtime)

    def assert_refused(self, cause, *wrapper):
        for command in COMMANDS:
            refusal = self.execute(*wrapper, self.program, *command, status=125)
            self.assertRegex(refusal.stdout + refusal.stderr, cause)
            self.assertFalse(self.profile.exists())

    def replace_by(self, source, *flags):
        self.build(self.write("foreign.c", source), *flags).replace(self.runtime)

    def test_a_sound_one_gives_the_programs_status(self):
        for command in COMMANDS:
            self.execute(self.program, *command)
        self.execute(self.program, "run", "--", "sh", "-c", "exit 127", status=127)

    def test_missing(self):
        self.runtime.unlink()
        self.assert_refused("whittle-runtime is in neither")

    def test_not_executable(self):
        self.runtime.chmod(0o644)
        self.assert_refused("whittle-runtime may not be executed")

    def test_cut_short(self):
        for size in self.runtime.stat().st_size - 1, 100_000:
            os.truncate(self.runtime, size)
            self.assert_refused("whittle-runtime is cut short")

    def test_no_program(self):
        for content in "", "#!/bin/sh\n" + "true\n" * 20:
            self.runtime.write_text(content)
            self.assert_refused("whittle-runtime is not a program for x86-64")

    def test_another_program(self):
        for body, ending in ("return 0", "ended with status 0"), ("__builtin_trap()", "was killed by signal 4"):
            self.replace_by(f"int main(void) {{ {body}; }}")
            self.assert_refused(f"whittle-runtime {ending}.* before it started the program")

    def test_one_that_lacks_a_library(self):
        library = self.build(self.write("gone.c", "int gone;"), "-shared")
        self.replace_by("int main(void) {}", "-Wl,--no-as-needed", library)
        library.unlink()
        self.assert_refused("whittle-runtime ended with status 127 before it started the program")

    def test_one_that_lacks_its_loader(self):
        self.replace_by("int main(void) {}", "-Wl,--dynamic-linker=/no/such/loader")
        self.assert_refused("cannot start .*whittle-runtime")

    def test_no_proc(self):
        in_own_mounts = "unshare", "--map-root-user", "--mount"
        if self.execute(*in_own_mounts, "true", status=None).returncode != 0:
            self.skipTest("this system has no user namespaces")
        self.assert_refused("needs /proc", *in_own_mounts, "sh", "-c", 'mount -t tmpfs none /proc && exec "$@"', "sh")


if __name__ == "__main__":
    main()
