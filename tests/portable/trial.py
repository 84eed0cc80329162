"""The portable archive works for an ordinary user on systems unlike the one that built it, and counts alike on all."""

import json
import os
import shutil
import sys
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parents[1] / folder) for folder in ("cli", "suites")]
import isolation  # noqa: E402
from scenario import BUILD, ROOT, WHITTLE, Scenario, main  # noqa: E402

ROOTS = BUILD / "portable-roots"
GUEST = ROOT / "tests/guests/shared_sum.c"
CONFIGURATION = '[[benchmark]]\nname = "sum"\ncommand = "sh sum.sh"\nschedule = "turns"\n'
COMMIT = "git add . && git -c user.name=Tester -c user.email=tester@localhost commit --quiet --message=Sum"


class Roots(Scenario):
    def setUp(self):
        super().setUp()
        self.env = {"PATH": isolation.PATH}
        self.root, self.work = self.dir / "root", self.dir / "work"
        for folder in self.root, self.work:
            folder.mkdir()
            os.chown(folder, *isolation.user())
        self.dir.chmod(0o755)
        self.version = self.execute(WHITTLE, "--version").stdout
        self.release = self.version.split()[1]
        self.execute("gcc", "-O1", "-g", "-pthread", "-static", "-o", self.work / "sum", GUEST)
        self.expected = self.count_on_this_system()

    def isolated(self, *command, **options):
        return self.execute(*isolation.isolated(*command), **options)

    def unpack(self, name, *members):
        with open(ROOTS / f"{name}.tar", "rb") as archive:
            self.isolated("tar", "--extract", "--exclude=./dev/*", "--directory", self.root, *members, stdin=archive)

    def inside(self, *command, mounts=("--proc", "/proc"), root="--ro-bind", user=1000, **options):
        """Runs a command in the root, with nothing in its environment but PWD."""
        for name in "dev", "proc", "tmp", "work":
            (self.root / name).mkdir(exist_ok=True)
        return self.isolated("bwrap", "--unshare-user", "--uid", user, "--gid", user, root, self.root, "/", *mounts,
                             "--dev", "/dev", "--tmpfs", "/tmp", "--bind", self.work, "/work", "--chdir", "/work",
                             "--clearenv", *command, **options)

    def count(self, whittle):
        self.assertEqual(whittle("run", "--schedule", "turns", "-o", "old", "--", "./sum", "1000").stdout, "4000\n")
        report = json.loads(whittle("report", "old", "--json").stdout)
        self.assertTrue(report["complete"] and report["repeatable"], report["warnings"])
        return report["totals"]

    def count_on_this_system(self):
        """By the ordinary build. A static C library reads its program's path, so that must be as in the roots."""
        own = self.dir / "own"
        own.mkdir()
        for name in "whittle", "whittle-runtime":
            shutil.copy(BUILD / name, own)
        system = [word for name in ("/usr", "/lib", "/lib64") for word in ("--ro-bind", name, name)]
        return self.count(lambda *arguments: self.isolated(
            "bwrap", *system, "--ro-bind", own, "/own", "--proc", "/proc", "--dev", "/dev",
            "--bind", self.work, "/work", "--chdir", "/work", "--clearenv", "/own/whittle", *arguments))

    def try_whittle(self, path, dynamic_command, its_output, its_library):
        def whittle(*arguments, **options):
            return self.inside(path, *arguments, **options)

        self.assertEqual(whittle("--version").stdout, self.version)
        totals = self.count(whittle)
        print(f"{totals['Ir']:,} instructions", end=" ", file=sys.stderr, flush=True)
        self.assertEqual(totals, self.expected)
        whittle("run", "--schedule", "turns", "-o", "new", "--", "./sum", "2000")
        self.assertIn("add_up", whittle("diff", "old", "new").stdout)
        self.assertIn("lock add", whittle("annotate", "new", "add_up", "--asm").stdout)
        for command in ("report", "new"), ("diff", "old", "new"):
            whittle(*command, "--html", "page.html")
            self.assertRegex((self.work / "page.html").read_text(), r"(?is)^<!doctype html>.*</html>")
            (self.work / "page.html").unlink()
        whittle("check", "old", "old")
        whittle("check", "old", "new", status=1)

        self.assertIn(its_output, whittle("run", "-o", "tree", "--", "sh", "-c", f"{dynamic_command}; true").stdout)
        report = json.loads(whittle("report", "tree", "--by", "object", "--json").stdout)
        self.assertTrue(report["complete"])
        self.assertIn(its_library, " ".join(row["name"] for row in report["rows"]))
        self.assertIn("needs /proc", whittle("run", "--", "./sum", "1", mounts=(), status=125).stderr)

    def unpack_whittle(self):
        """With the root's own tar."""
        name = f"whittle-{self.release}-x86_64-linux"
        shutil.copy(BUILD / f"{name}.tar.gz", self.work)
        self.inside("/bin/sh", "-c", f"mkdir 'any where' && tar xzf {name}.tar.gz -C 'any where'")
        return f"/work/any where/{name}/bin/whittle"

    def try_check_with_git(self, path):
        def in_project(script, **options):
            return self.inside("/bin/sh", "-c", f"cd project && {script}", path, **options)

        self.inside("/bin/git", "init", "--quiet", "project")
        self.write("work/project/whittle.toml", CONFIGURATION)
        in_project(f"cp ../sum . && echo './sum 1000' >sum.sh && {COMMIT}")
        in_project('echo "# A comment." >README && "$0" check --against HEAD')
        self.assertIn("add_up", in_project('echo "./sum 2000" >sum.sh && "$0" check --against HEAD', status=1).stdout)

    def try_check_without_git(self, path):
        self.write("work/whittle.toml", CONFIGURATION)
        self.assertIn("cannot find git", self.inside(path, "check", "--against", "HEAD", status=127).stderr)

    def add_busybox(self):
        self.unpack("musl", "./usr/bin/busybox")
        if not (self.root / "bin").exists():
            (self.root / "bin").symlink_to("usr/bin")
        self.inside("/usr/bin/busybox", "--install", "-s", "/bin", root="--bind")

    def try_debian_13(self, path):
        self.try_whittle(path, "cat /etc/os-release", 'VERSION_ID="13"', "libc.so.6")
        self.try_check_with_git(path)

    def test_the_archive_on_debian_13(self):
        self.unpack("debian-13")
        self.try_debian_13(self.unpack_whittle())

    def test_the_package_on_debian_13(self):
        self.unpack("debian-13")
        shutil.copy(BUILD / f"whittle_{self.release}_amd64.deb", self.work / "whittle.deb")
        self.inside("/bin/env", f"PATH={isolation.PATH}", "dpkg", "--install", "whittle.deb", root="--bind", user=0)
        self.try_debian_13("/usr/bin/whittle")

    def test_the_archive_on_glibc_2_28(self):
        self.unpack("glibc-2.28")
        self.add_busybox()
        path = self.unpack_whittle()
        self.try_whittle(path, "/usr/bin/getconf GNU_LIBC_VERSION", "glibc 2.28", "libc-2.28.so")
        self.try_check_without_git(path)

    def test_the_archive_with_only_busybox_and_musl(self):
        self.unpack("musl")
        self.add_busybox()
        if not (self.root / "lib").exists():
            (self.root / "lib").symlink_to("usr/lib")
        self.assertEqual(list(self.root.glob("usr/**/libc.so.6")), [])
        self.execute("musl-gcc", "-pthread", "-o", self.work / "musl-sum", GUEST)
        path = self.unpack_whittle()
        self.try_whittle(path, "./musl-sum 5", "20", "libc.so")
        self.try_check_without_git(path)


if __name__ == "__main__":
    isolation.require()
    main()
