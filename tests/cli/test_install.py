"""An installed whittle works for an ordinary user, away from the checkout, and in a container."""

import json
import os
import platform
import pwd
import re
import shutil
import unittest
from pathlib import Path

from scenario import BUILD, ROOT, WHITTLE, Scenario, main

NATIVE = (BUILD / "whittle-runtime").exists()

# Spins once in a thread, once in a child and once more after an exec.
PROGRAM = r"""
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <whittle.h>

__attribute__((noipa)) void* spin(void* unused) {
  for (volatile int turn = 0; turn < 10000; ++turn) {}
  return unused;
}

int main(int argc, char** argv) {
  if (argc == 1) return spin(0), puts("spun"), 0;
  pthread_t thread;
  pthread_create(&thread, 0, spin, 0);
  pthread_join(thread, 0);
  if (fork() == 0) spin(0), execl(argv[0], argv[0], NULL);
  wait(0);
}
"""


class Installed(Scenario):
    def setUp(self):
        super().setUp()
        self.dir.chmod(0o755)
        self.home = self.dir / "home"
        self.home.mkdir()
        self.user = []
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.home, nobody.pw_uid, nobody.pw_gid)
            self.user = ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]

    def as_user(self, *command, **options):
        return self.execute(*self.user, *command, cwd=self.home, env={"PATH": os.defpath, "HOME": str(self.home)},
                            **options)

    def compile_program(self, include):
        self.as_user("cc", "-O1", "-g", "-pthread", "-I", include, "-o", "app", self.write("app.c", PROGRAM))

    def spin_count(self, *whittle, arguments=()):
        self.assertEqual(self.as_user(*whittle, "run", "--", "./app", *arguments).stdout, "spun\n")
        report = json.loads(self.as_user(*whittle, "report", "--json").stdout)
        self.assertTrue(report["complete"])
        return next(row["self"]["Ir"] for row in report["rows"] if row["name"] == "spin")

    def check_prefix(self, prefix):
        for file in filter(Path.is_file, prefix.rglob("*")):
            if file.parent.name in ("bin", "whittle"):
                self.assertFalse(os.fsencode(BUILD) in file.read_bytes(), f"{file} names the build folder")
        self.compile_program(prefix / "include")
        self.assertGreater(self.spin_count(prefix / "bin/whittle"), 40_000)
        self.assertIn("for (volatile int turn", self.as_user(prefix / "bin/whittle", "annotate", "spin").stdout)
        self.assertFalse((prefix / "bin/valgrind").exists())
        if NATIVE:
            link = prefix / "libexec/whittle/as-valgrind/valgrind"
            self.assertIn("I   refs:", self.as_user(link, "--tool=cachegrind", "./app").stderr)
        self.assertIn("whittle run", self.as_user("man", "--manpath", prefix / "share/man", "whittle").stdout)


class MakeInstall(Installed):
    def setUp(self):
        super().setUp()
        self.execute("cmake", "--install", BUILD, "--prefix", self.dir / "first")
        self.prefix = (self.dir / "first").rename(self.dir / "moved here")
        self.installed = self.prefix / "bin/whittle"

    def test_a_moved_prefix_works(self):
        self.check_prefix(self.prefix)

    def test_line_tables_are_not_installed(self):
        for program in (self.installed, *self.prefix.glob("libexec/whittle/whittle*")):
            sections = self.execute("readelf", "--sections", "--wide", program).stdout
            self.assertIn(".text", sections)
            self.assertNotIn(".debug_line", sections)

    def test_a_link_to_the_program_works(self):
        self.compile_program(self.prefix / "include")
        (self.dir / "link").symlink_to(self.installed)
        self.assertEqual(self.spin_count(self.dir / "link"), self.spin_count(self.installed))

    @unittest.skipUnless(NATIVE, "needs the native engine")
    def test_it_is_the_installed_runtime_that_runs(self):
        (self.prefix / "libexec/whittle/whittle-runtime").unlink()
        self.assertIn("whittle-runtime", self.as_user(self.installed, "run", "--", "true", status=125).stderr)

    def contained(self):
        self.execute("cc", "-o", "container", ROOT / "tests/cli/container.c")
        container = self.dir / "container"
        refusal = self.as_user(container, "setarch", platform.machine(), "--addr-no-randomize", "true", status=1)
        self.assertIn("not permitted", refusal.stderr)
        return container, self.installed

    @unittest.skipUnless(NATIVE, "needs the native engine")
    def test_a_container_changes_no_count(self):
        contained = self.contained()
        self.compile_program(self.prefix / "include")
        self.assertEqual(self.spin_count(*contained, arguments=["all"]), 3 * self.spin_count(self.installed))
        totals = []
        for whittle in (contained, contained, [self.installed]):
            self.as_user(*whittle, "run", "--hermetic", "--", "./app")
            totals.append(json.loads(self.as_user(*whittle, "report", "--json").stdout)["totals"])
        self.assertEqual(totals, [totals[0]] * 3)

    @unittest.skipUnless(NATIVE, "needs the native engine")
    def test_other_users_cannot_read_the_environment(self):
        listing = "cat /proc/$$/cmdline; echo $SECRET >&2"
        for command in (["sh", "-c", listing], ["env", "sh", "-c", listing]):
            printed = self.as_user("env", "SECRET=hunter2", *self.contained(), "run", "-q", "--", *command)
            self.assertIn("whittle-runtime", printed.stdout)
            self.assertNotIn("hunter2", printed.stdout)
            self.assertIn("hunter2", printed.stderr)

    def test_timing_works_in_a_container(self):
        contained = self.contained()
        self.assertIn("hardware counters", self.as_user(*contained, "time", "--runs", "2", "true").stdout)
        self.assertIn("Verdict", self.as_user(*contained, "clock", "-d", "0.1").stdout)


class Checkout(Installed):
    def test_the_built_programs_need_nothing_else_of_the_build(self):
        for program in BUILD.glob("whittle*"):
            if os.access(program, os.X_OK):
                shutil.copy(program, self.dir)
        self.compile_program(shutil.copytree(ROOT / "include", self.dir / "include"))
        self.assertGreater(self.spin_count(self.dir / "whittle"), 40_000)


@unittest.skipUnless(shutil.which("dpkg-deb"), "needs Debian's tools")
class Package(Installed):
    def owner(self, library):
        """The Debian package of a library, which dpkg may list under /lib or /usr/lib."""
        found = self.execute("dpkg-query", "--search", f"*/{platform.machine()}-linux-gnu/{library}")
        return found.stdout.split(":")[0]

    def test_a_start_loads_only_the_c_library(self):
        if "WHITTLE_ARCHIVES:BOOL=ON" not in (BUILD / "CMakeCache.txt").read_text():
            self.skipTest("this build links shared libraries")
        needed = re.findall(r"NEEDED +(\S+)", self.execute("objdump", "--private-headers", WHITTLE).stdout)
        self.assertEqual({name for name in needed if not name.startswith("ld-")}, {"libc.so.6", "libm.so.6"})

    def test_the_package_works_and_names_its_dependencies(self):
        self.execute("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.dir / "out")
        package, = (self.dir / "out").glob("whittle_*.deb")
        self.execute("dpkg-deb", "--extract", package, "root")
        prefix = self.dir / "root/usr"
        self.check_prefix(prefix)
        self.assertTrue((prefix / "share/zsh/vendor-completions/_whittle").exists())

        version, depends = (self.execute("dpkg-deb", "--field", package, key).stdout for key in ("Version", "Depends"))
        self.assertEqual(self.execute(WHITTLE, "--version").stdout.splitlines()[0], f"whittle {version.strip()}")
        programs = [prefix / "bin/whittle", *prefix.glob("libexec/whittle/whittle*")]
        # This finds the name of a library that is opened at run time too, which dpkg-shlibdeps would miss.
        names = re.findall(rb"\0(lib[\w+-]+\.so(?:\.\d+)+)(?=\0)", b"".join(map(Path.read_bytes, programs)))
        libraries = set(map(bytes.decode, names))
        self.assertIn("libc.so.6", libraries)
        # whittle works without this one, and says when it would have been of use.
        libraries.remove("libdebuginfod.so.1")
        self.assertIn("libdebuginfod1", self.execute("dpkg-deb", "--field", package, "Recommends").stdout)
        if NATIVE:  # Both programs carry Zydis, whose package has another name in each release of Debian.
            self.assertNotIn("zydis", depends)
            libraries = {name for name in libraries if not name.startswith(("libZydis", "libZycore"))}
        self.assertLessEqual(set(map(self.owner, libraries)), {each.split()[0] for each in depends.split(",")})


if __name__ == "__main__":
    main()
