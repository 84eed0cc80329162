"""The README and docs/guide, typed as a reader would. transcripts.py says how a page is read and compared.

With `--record`, the real output is written into the pages: `python3 test_guide.py --record Guide.test_go`.
"""

import fcntl
import os
import platform
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

import archives
import test_portable
import transcripts
from programs import needs_native_engine
from scenario import BUILD, ROOT, WHITTLE, Scenario, main
from test_harness_criterion import CRATES, needs_criterion
from test_harness_pytest import needs_pytest
from transcripts import Command, Edit

GUIDE = ROOT / "docs/guide"
IS_RECORDING = "--record" in sys.argv
TOOLS = re.compile(r"^<!-- Recorded with (.*) -->\n", re.M)
VERSIONS = {"gcc": "gcc -dumpfullversion", "glibc": "getconf GNU_LIBC_VERSION", "go": "go version", "node": "node -v",
            "java": "javac -version", "python": "python3 -V", "rustc": "rustc -V"}
# A reader sees neither the lines of progress, which a terminal erases, nor the path of the checkout that they are in.
HIDDEN = re.compile(r"^whittle: (building|measuring) .*\n|\S+/(?=build/sqlite/sqlite3\.c)", re.M)
PROCESSOR = Path("/proc/cpuinfo").read_text()

# Each command has a shell of its own, which is given the last one's status and passes on its folder and variables.
SHELL = '(exit {status}); {command}\nstatus=$?; env -0 -u SHLVL >"{state}"; exit $status'

# Nothing of criterion's own is counted, so it is built quickly, from Debian's crates.
CARGO_CONFIG = f"""[source.crates-io]
replace-with = "debian"
[source.debian]
directory = "{CRATES}"
[profile.bench.package."*"]
opt-level = 0
debug = false
"""


def needs(*programs):
    return unittest.skipUnless(all(map(shutil.which, programs)), f"needs {' and '.join(programs)}")


def put_archive_in(folder):
    """That of `make portable`, or where this build cannot make it, one of the same form."""
    if test_portable.IS_BUILT:
        test_portable.pack(folder)
    else:
        (folder / archives.ARCHIVE_NAME).write_bytes(archives.built_archive())


@needs_native_engine
class Guide(Scenario):
    """A page starts in a folder that has the checkout's examples, with an empty home folder beside it."""

    def setUp(self):
        super().setUp()
        self.home, self.tools, self.start = (self.dir / name for name in ("home", "tools", "start"))
        for folder in self.home, self.tools, self.start / "build":
            folder.mkdir(parents=True)
        (self.start / "examples").symlink_to(ROOT / "examples")
        (self.start / "build/sqlite").symlink_to(ROOT / "build/sqlite")
        (self.tools / "whittle").symlink_to(WHITTLE)
        (self.tools / "python3").symlink_to(sys.executable)
        self.write("home/.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
        # Symbols and translations stay cached between runs of the test, and work trees do not.
        (self.home / ".cache/whittle").mkdir(parents=True)
        for name in "symbols", "code":
            (kept := BUILD / "test-cache/whittle" / name).mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.home / ".cache/whittle" / name).symlink_to(kept)
        self.env = {"HOME": str(self.home), "PWD": str(self.start), "PATH": f"{self.tools}:{os.environ['PATH']}",
                    "LANG": "C.UTF-8", "COLUMNS": "110", "GIT_CONFIG_NOSYSTEM": "1",
                    "GOCACHE": str(BUILD / "test-cache/go"),
                    "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))}

    def versions(self, tools):
        numbers = (re.search(r"\d+(\.\d+)+", self.execute(*VERSIONS[tool].split()).stdout)[0] for tool in tools)
        system = platform.freedesktop_os_release()
        model = "x86-64-v3" if " avx2 " in PROCESSOR else "x86-64-v2"
        return ", ".join([*map("{} {}".format, tools, numbers), f"{system['ID']} {system.get('VERSION_ID')}", model])

    def type(self, command, last_status):
        state = self.dir / "state"
        done = self.execute("bash", "-c", SHELL.format(status=last_status, command=command, state=state),
                            cwd=self.env["PWD"], stderr=subprocess.STDOUT, status=None)
        self.env = dict(entry.split("=", 1) for entry in state.read_text().split("\0")[:-1])
        output = HIDDEN.sub("", done.stdout).replace(str(self.home), "~")
        return done.returncode, [line.rstrip() for line in output.strip("\n").splitlines()]

    def apply(self, edit):
        file = Path(self.env["PWD"], edit.file)
        text = file.read_text()
        if edit.old:
            self.assertEqual(text.count(edit.old), 1, f"{edit.file} must have this once:\n{edit.old}")
        file.write_text(text.replace(edit.old, edit.new) if edit.old else text + edit.new)

    def run_steps(self, steps):
        """Each command with its output. It must succeed, unless the page goes on to show its status."""
        status = 0
        for step, following in zip(steps, [*steps[1:], None]):
            if isinstance(step, Edit):
                self.apply(step)
            elif "x86-64-v4" not in step.text or " avx512f " in PROCESSOR:
                status, real = self.type(step.text, status)
                shows_status = isinstance(following, Command) and following.text == "echo $?"
                self.assertEqual(status != 0, shows_status, "\n".join([f"status {status} from {step.text}", *real]))
                yield step, real

    def compare(self, path, outputs, versions):
        self.assertTrue(outputs, f"{path} has no commands")
        page = path.read_text()
        if IS_RECORDING:
            for step, real in reversed(outputs):
                start, end = step.span
                page = page[:start] + "".join(f"{line}\n" for line in transcripts.recorded(step, real)) + page[end:]
            path.write_text(f"{TOOLS.sub('', page).rstrip()}\n\n<!-- Recorded with {versions} -->\n")
            return
        has_same_tools = TOOLS.findall(page) == [versions]
        if not has_same_tools:
            print(f"{path.name} was not recorded with {versions}, so only its conclusions are held", file=sys.stderr)
        for step, real in outputs:
            with self.subTest(step.text, page=path.name):
                self.assertEqual(transcripts.faults(step, real, has_same_tools), [], "\n".join(["", *real]))

    def follow(self, path, tool, quoted_in=None):
        outputs = list(self.run_steps(list(transcripts.steps_of(path.read_text()))))
        versions = self.versions([tool, "glibc"])
        self.compare(path, outputs, versions)
        if quoted_in:
            first = {step.text: real for step, real in reversed(outputs)}
            quotes = transcripts.steps_of(quoted_in.read_text())
            self.compare(quoted_in, [(step, first[step.text]) for step in quotes], versions)

    def test_first_saving(self):
        self.follow(GUIDE / "first-saving.md", "gcc")

    def test_pull_request(self):
        (self.tools / "whittle").unlink()
        put_archive_in(self.home)
        self.follow(GUIDE / "pull-request.md", "gcc", quoted_in=ROOT / "README.md")

    def test_five_commands_lead_from_the_archive_to_a_line(self):
        """`test_pull_request` runs them. This keeps the page from growing a sixth, or an edit between them."""
        steps = list(transcripts.steps_of((GUIDE / "pull-request.md").read_text()))
        first, last = (next(index for index, step in enumerate(steps) if getattr(step, "text", "").startswith(start))
                       for start in ("tar ", "whittle check"))
        path = steps[first:last + 1]
        self.assertIn(len(path), range(2, 6))
        self.assertEqual([step for step in path if isinstance(step, Edit) or re.search("[;&|]", step.text)], [])
        self.assertRegex("\n".join(path[-1].shown), r"(?s)over budget.*\ncsv\.cpp:\d+ in join \(edited\)")

    def test_c_and_cpp(self):
        self.follow(GUIDE / "c-and-cpp.md", "gcc")

    @needs_criterion
    def test_rust(self):
        """Each work tree would compile criterion anew, so the page's `cargo bench` finds it compiled already."""
        self.write("home/.cargo/config.toml", CARGO_CONFIG)
        kept = BUILD / "criterion/guide"
        (kept / "src").mkdir(parents=True, exist_ok=True)
        with open(kept / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            manifest = (ROOT / "examples/guide/rust/Cargo.toml").read_text().partition("[[bench]]")[0]
            (kept / "Cargo.toml").write_text(manifest.replace("tally", "libraries"))
            (kept / "src/lib.rs").touch()
            self.execute("cargo", "bench", "--no-run", "--jobs=1", "--target-dir=target",
                         "--config=profile.bench.debug=true", "--config=profile.bench.strip=false", cwd=kept)
        self.write("tools/cargo", f'#!/bin/sh\n[ "$1" = bench ] && cp -an "{kept}/target" .\n'
                                  f'exec "{shutil.which("cargo")}" "$@"\n').chmod(0o755)
        self.follow(GUIDE / "rust.md", "rustc")

    @needs("go")
    def test_go(self):
        self.follow(GUIDE / "go.md", "go")

    @needs_pytest
    def test_python(self):
        self.follow(GUIDE / "python.md", "python")

    @needs("node")
    def test_node(self):
        self.follow(GUIDE / "node.md", "node")

    @needs("java", "javac")
    def test_java(self):
        self.follow(GUIDE / "java.md", "java")

    @unittest.skipUnless(BUILD == ROOT / "build", "the page is for the build in build/")
    def test_pagepack(self):
        """It runs in the checkout itself, since the length of the sources' paths decides how rows are shortened."""
        self.env["PWD"] = str(ROOT)
        self.follow(GUIDE / "pagepack.md", "gcc")

    @unittest.skipUnless((ROOT / "build/sqlite/sqlite3.o").exists(), "needs SQLite's source, from `make demo`")
    def test_sqlite(self):
        self.follow(GUIDE / "sqlite.md", "gcc")


class Comparison(unittest.TestCase):
    SHOWN = ["Ir  -500,000  -50.0%  1,000,000  ->  500,000", "...", "-500,000  a.c:7  edited"]

    def faults(self, old, new, has_same_tools):
        real = "\n".join([self.SHOWN[0], "Sys  no change", self.SHOWN[2]]).replace(old, new).splitlines()
        return transcripts.faults(Command("whittle diff", self.SHOWN, ()), real, has_same_tools)

    def test_with_the_same_tools_words_and_figures_are_held(self):
        self.assertFalse(self.faults("1,000,000", "  1,001,000", True))
        for old, new in ("1,000,000", "1,100,000"), ("-50.0", "+50.0"), (":7", ":8"), ("edited", "edited\nmore"):
            self.assertTrue(self.faults(old, new, True), new)

    def test_with_other_tools_the_conclusions_are_held(self):
        self.assertFalse(self.faults("-50.0", "-35.0", False))
        for old, new in ("-50.0", "-5.0"), (":7", ":8"):
            self.assertTrue(self.faults(old, new, False), new)

    def test_every_page_with_commands_is_followed(self):
        pages = {page.stem for page in GUIDE.glob("*.md") if "```console" in page.read_text()}
        self.assertEqual([page for page in pages if not hasattr(Guide, "test_" + page.replace("-", "_"))], [])


if __name__ == "__main__":
    main(argv=[word for word in sys.argv if word != "--record"])
