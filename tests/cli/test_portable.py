"""The portable archive needs nothing of the system. `make test-portable` tries it on other systems."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

import test_debug_files
from scenario import BUILD, ROOT, WHITTLE, Scenario, main

STATIC = BUILD / "src/cli/whittle-static"
PLAN = BUILD / "build.ninja"
IS_BUILT = PLAN.exists() and f"TARGET_FILE = {STATIC.relative_to(BUILD)}\n" in PLAN.read_text()
needs_static_whittle = unittest.skipUnless(IS_BUILT, "this build cannot link a static whittle")


def pack(folder, **options):
    command = [sys.executable, "-B", ROOT / "packaging/portable.py", BUILD, folder]
    return Path(subprocess.check_output(command, text=True, **options).strip())


def setUpModule():
    global ARCHIVE, PREFIX, PORTABLE
    if not IS_BUILT:
        return
    folder = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory(prefix="whittle-test-")))
    ARCHIVE = pack(folder)
    subprocess.run(["tar", "--extract", "--file", ARCHIVE], cwd=folder, check=True)
    PREFIX = (folder / ARCHIVE.name.removesuffix(".tar.gz")).rename(folder / "an 'odd' $földer")
    PORTABLE = PREFIX / "bin/whittle"


@needs_static_whittle
class Contents(Scenario):
    def test_it_is_one_small_folder(self):
        version = self.whittle("--version").stdout
        self.assertEqual(self.execute(PORTABLE, "--version").stdout, version)
        self.assertEqual(ARCHIVE.name, f"whittle-{version.split()[1]}-x86_64-linux.tar.gz")
        self.assertLess(ARCHIVE.stat().st_size, 15_000_000)
        with tarfile.open(ARCHIVE) as archive:
            self.assertEqual({name.split("/")[0] for name in archive.getnames()}, {ARCHIVE.name[:-len(".tar.gz")]})

    def test_nothing_in_it_needs_a_library(self):
        programs = [file for file in PREFIX.rglob("*") if file.is_file() and file.read_bytes().startswith(b"\x7fELF")]
        self.assertEqual({program.name for program in programs}, {"whittle", "whittle-runtime", "valgrind"})
        for program in programs:
            self.assertNotRegex(self.execute("objdump", "--private-headers", program).stdout, "INTERP|NEEDED")

    def test_it_has_the_licences(self):
        folder = PREFIX / "share/doc/whittle/licences"
        packages = re.findall(r"^(\S+): \S+=\d\S*$", (folder / "README").read_text(), re.MULTILINE)
        linked, compiled_in, embedded = "libc6-dev libdw-dev libbz2-dev", "libcli11-dev libxxhash-dev", "libzydis-dev"
        self.assertLessEqual({*linked.split(), *compiled_in.split(), embedded}, set(packages))
        self.assertNotIn("libgtest-dev", packages)
        for package in packages:
            notice = (folder / package).read_text()
            self.assertIn("copyright", notice.lower())
            for name in re.findall(r"/usr/share/(common-licenses/[\w.-]*\w)", notice):
                self.assertGreater((folder / name).stat().st_size, 1000)
        self.assertIn("GNU LESSER GENERAL PUBLIC LICENSE", (folder / "common-licenses/LGPL-2.1").read_text())
        self.assertEqual((folder.parent / "copyright").read_text(), (ROOT / "LICENSE").read_text())

    def test_packing_it_again_gives_the_same_bytes(self):
        self.assertTrue(pack(self.dir, umask=0o077).read_bytes() == ARCHIVE.read_bytes())


@needs_static_whittle
class Surroundings(Scenario):
    def setUp(self):
        super().setUp()
        self.execute("gcc", "-O1", "-g", "-pthread", "-static", "-o", "sum", ROOT / "tests/guests/shared_sum.c")

    def count(self, *whittle, env):
        ran = self.execute(*whittle, "run", "--schedule", "turns", "-o", "profile", "--", "./sum", "100", env=env)
        self.assertEqual(ran.stdout, "400\n")
        report = json.loads(self.execute(*whittle, "report", "profile", "--json", env=env).stdout)
        self.assertTrue(report["complete"])
        return {row["name"]: row["self"] for row in report["rows"]}

    def test_through_a_link_and_with_no_environment_it_counts_as_the_ordinary_build(self):
        (self.dir / "link").symlink_to(PORTABLE)
        self.assertEqual(self.count("./link", env={}), self.count(WHITTLE, env=self.env))
        listings = [self.execute(whittle, "annotate", "profile", "add_up", "--asm", env={}).stdout
                    for whittle in (PORTABLE, WHITTLE)]
        self.assertIn("lock add", listings[0])
        self.assertEqual(listings[0], listings[1])
        link = PREFIX / "libexec/whittle/as-valgrind/valgrind"
        self.assertIn("I   refs:", self.execute(link, "--tool=cachegrind", "./sum", "1", env={}).stderr)

    def test_the_variables_of_the_c_library_reach_only_the_program(self):
        source = '#include <unistd.h>\n__attribute__((constructor)) void greet(void) { write(1, "loaded\\n", 7); }'
        self.execute("gcc", "-shared", "-o", "greeting.so", self.write("greeting.c", source))
        self.write("libraries/libm.so.6", "This is no library.")
        env = {"LD_PRELOAD": "./greeting.so", "LD_LIBRARY_PATH": "libraries", "LC_ALL": "xx_XX.none",
               "LOCPATH": "/none", "GCONV_PATH": "/none",
               "GLIBC_TUNABLES": "glibc.malloc.perturb=85:glibc.malloc.tcache_count=1",
               "HOME": "/proc/none", "TMPDIR": "/proc/none"}
        native = self.execute("/usr/bin/env", env=env).stdout
        self.assertEqual(native.count("loaded"), 1)
        self.assertEqual(self.execute(PORTABLE, "run", "-o", "profile", "--", "/usr/bin/env", env=env).stdout, native)
        self.assertEqual(self.count(PORTABLE, env=env), self.count(WHITTLE, env=self.env))

    def test_a_home_that_is_noexec_or_read_only(self):
        in_own_mounts = "unshare", "--map-root-user", "--mount"
        if self.execute(*in_own_mounts, "true", status=None).returncode != 0:
            self.skipTest("this system has no user namespaces")
        (self.dir / "home").mkdir()
        env = {"PATH": os.defpath, "HOME": str(self.dir / "home"), "TMPDIR": str(self.dir / "home")}
        expected = self.count(WHITTLE, env=self.env)
        for option in "noexec", "ro":
            # The second run of a pair finds the first one's code in the cache.
            script = f'mount -t tmpfs -o {option} none home && "$@" >/dev/null && exec "$@"'
            self.assertEqual(self.count(*in_own_mounts, "sh", "-c", script, "sh", PORTABLE, env=env), expected)

    def test_revisions_are_built_in_a_private_folder_where_there_is_no_home(self):
        self.write("whittle.toml", '[[benchmark]]\nname = "nothing"\ncommand = "true"\n')
        self.execute("sh", "-ec", "git init; git add .; git -c user.name=T -c user.email=t@localhost commit -m First")
        scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        cache = scratch / f"whittle-cache-{os.geteuid()}"

        def check(status=0, **home):
            shutil.rmtree(self.dir / ".whittle", ignore_errors=True)
            return self.execute(PORTABLE, "check", "--against", "HEAD", env={"TMPDIR": scratch, **home}, status=status)

        for home in {}, {"HOME": "/proc/none"}, {"HOME": "/proc/none", "XDG_CACHE_HOME": ""}:
            shutil.rmtree(cache, ignore_errors=True)
            check(**home)
            self.assertTrue(any(cache.glob("trees/*")))
        cache.chmod(0o777)
        self.assertIn("is not private", check(status=125).stderr)


@needs_static_whittle
@unittest.skipUnless(shutil.which("debuginfod-find"), "needs debuginfod-find")
class Debuginfod(test_debug_files.Debuginfod):
    def whittle(self, *arguments, **options):
        return self.execute(PORTABLE, *arguments, **options)

    def test_without_the_client_it_says_what_to_install(self):
        self.build("p", test_debug_files.SOURCES, "-s")
        self.name_server()
        ran = self.whittle("run", "--", "p/app", env={**self.env, "PATH": "/none"})
        self.assertIn("debuginfod-find", ran.stderr)


if __name__ == "__main__":
    main()
