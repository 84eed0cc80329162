"""A program under another root is counted, with or without /proc, and is never given another file's names."""

import os
import shutil

from guests import GuestScenario
from scenario import WHITTLE, main

IN_OWN_MOUNTS = "unshare", "--map-root-user", "--mount"

INNER = r"""
#include <stdio.h>
__attribute__((noipa)) void NAME(void) { for (volatile int turn = 0; turn < 1000; ++turn) {} }
int main(void) { NAME(); puts("ran"); }
"""

# enter ROOT PROGRAM. Its variables choose the way in.
ENTER = r"""
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char** words) {
  const int pivots = getenv("PIVOT") != NULL;
  if (pivots && mount(words[1], words[1], "", MS_BIND, NULL) != 0) return 1;
  if (chdir(words[1]) != 0) return 2;
  if (getenv("WITH_PROC") && mount("/proc", "proc", "", MS_BIND | MS_REC, NULL) != 0) return 3;
  if (pivots ? syscall(SYS_pivot_root, ".", ".") || umount2(".", MNT_DETACH) : chroot(".")) return 4;
  if (getenv("BY_DESCRIPTOR")) fexecve(open(words[2], O_RDONLY), words + 2, environ);
  for (int left = getenv("CHILDREN") ? atoi(getenv("CHILDREN")) : 0; left > 0; --left) {
    if (fork() == 0) execv(words[2], words + 2);
  }
  while (wait(NULL) > 0) continue;
  execv(words[2], words + 2);
  return 5;
}
"""

HIDE_AND_LOAD = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(void) {
  if (unshare(CLONE_NEWUSER) != 0 || chroot("root") != 0 || prctl(PR_SET_DUMPABLE, 0) != 0) return 1;
  ((void (*)(void))dlsym(dlopen("/library", RTLD_NOW), "inner"))();
}
"""


class Chroot(GuestScenario):
    def setUp(self):
        super().setUp()
        if self.execute(*IN_OWN_MOUNTS, "true", status=None).returncode != 0:
            self.skipTest("this system has no user namespaces")
        self.enter = self.build(self.write("enter.c", ENTER))
        self.root = self.dir / "root"
        (self.root / "proc").mkdir(parents=True)
        self.program = self.build_inner("inner", "-static")
        self.count(self.program)
        self.expected = self.rows()["inner"]["self"]["Ir"]
        self.put_inside(self.program)

    def build_inner(self, name, *flags):
        return self.build(self.write("program.c", INNER), f"-DNAME={name}", *flags)

    def put_inside(self, path):
        """At the same path as outside."""
        inside = self.root / os.path.relpath(path, "/")
        inside.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, inside)

    def put_a_twin_outside(self):
        size = self.program.stat().st_size
        self.assertEqual(self.build_inner("outer", "-static").stat().st_size, size)

    def count_inside(self, *namespaces, options=(), runs=1, **variables):
        ran = self.count("env", *map("=".join, variables.items()), *IN_OWN_MOUNTS, *namespaces, self.enter, self.root,
                         self.program, options=options)
        self.assertEqual(ran.stdout, "ran\n" * runs)
        self.assertTrue(self.report()["complete"], self.report()["warnings"])

    def assert_named(self, runs=1):
        rows = self.rows()
        self.assertEqual(rows["inner"]["self"]["Ir"], runs * self.expected)
        self.assertNotIn("outer", rows)

    def test_the_names_are_those_of_the_file_inside(self):
        self.put_a_twin_outside()
        for variables in {}, {"WITH_PROC": "1"}, {"BY_DESCRIPTOR": "1"}:
            with self.subTest(variables):
                self.count_inside(**variables)
                self.assert_named()

    def test_in_a_pid_namespace(self):
        self.put_a_twin_outside()
        self.count_inside("--pid", "--fork")
        self.assert_named()

    def test_many_processes_at_once(self):
        self.put_a_twin_outside()
        for schedule in "free", "turns":
            self.count_inside(options=["--schedule", schedule], runs=21, CHILDREN="20")
            self.assert_named(runs=21)

    def test_a_region_and_a_process_can_be_chosen(self):
        self.put_a_twin_outside()
        self.count_inside(options=["--region", "inner", "--process", "program", "--calls"])
        self.assertEqual(self.report()["totals"]["Ir"], self.expected)

    def test_a_dynamic_program(self):
        self.put_inside(self.build_inner("inner"))
        for word in self.execute("ldd", self.program).stdout.split():
            if word.startswith("/"):
                self.put_inside(word)
        self.program.unlink()
        self.count_inside()
        self.assert_named()
        self.assertIn("_IO_file_xsputn", " ".join(self.rows()))

    def test_a_file_with_no_path_outside_is_named_only_by_an_exact_copy(self):
        self.count_inside(PIVOT="1")
        self.assert_named()
        total = self.rows("object")
        self.put_a_twin_outside()
        for variables in {}, {"WITH_PROC": "1"}:
            self.count_inside(PIVOT="1", **variables)
            self.assertEqual({"inner", "outer"} & set(self.rows()), set())
            marked, = (name for name in self.rows("object") if name.endswith("program (another file)"))
            self.assertIn(marked.removesuffix(" (another file)"), total)
            self.assertGreater(self.rows("object")[marked]["self"]["Ir"], self.expected)

    def test_a_library_of_a_process_that_whittle_may_not_inspect_is_counted_unnamed(self):
        library = self.build_inner("inner", "-shared", "-fpic").rename(self.root / "library")
        loader = self.build(self.write("loader.c", HIDE_AND_LOAD))
        without_capabilities = "unshare", "--map-user=1000", "--map-group=1000"
        self.execute(*without_capabilities, WHITTLE, "run", "-o", self.profile, "--", loader)
        self.assertTrue(self.report()["complete"])
        self.assertNotIn("inner", self.rows())
        unnamed = self.rows("object")[f"[file of {library.stat().st_size} bytes]"]
        self.assertGreaterEqual(unnamed["self"]["Ir"], self.expected)


if __name__ == "__main__":
    main()
