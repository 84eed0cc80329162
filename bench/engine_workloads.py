"""The programs that the engine is timed on, and the commands that run them by themselves or under a tool."""

import os
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import git_history
import short_projects
from harness import BUILD, ROOT, Command, Words, run
from shared_core import Cells, Cost, Ratio, on_own_cores, print_ratios, share_core

sys.path.insert(0, str(ROOT / "scripts"))
import postgres  # noqa: E402

PROGRAMS = ROOT / "bench/programs"
SQLITE = ROOT / "build/sqlite/workload"
FIRST_RELEASE = "600f1e4"

# The long workloads take a second or more by themselves. The short ones are mostly translation.
TUNED_ON = ("sqlite", "gzip", "python", "cc1plus", "postgres", "xz", "perl", "go", "sqlite-shell", "lua", "git", "c++",
            "rust")
HELD_OUT = ("ruby", "jq")  # Never profile these or tune by them: they show whether a gain is general.
LONG = (*TUNED_ON, *HELD_OUT)
SHORT_WORK = ("python-start", "git-log", "node-start", "200-programs", "make", "configure", "200-tests")
SHORT = ("sqlite-small", "true", *SHORT_WORK)
JITS = ("node", "java")
ALLOCATING = ("allocating",)

COMPILED = """\
#include <map>
#include <regex>
bool matches(const std::string& text, std::map<std::string, int>& seen) {
  return ++seen[text] > 1 || std::regex_search(text, std::regex("a+b"));
}
"""
QUERIES = """\
create temporary table t as select i, i * 7919 % 100003 as k, md5(i::text) as s from generate_series(1, 270000) i;
create index on t (s);
select count(*) from t a join t b on a.k = b.i where a.s < b.s;
select count(*) from (select left(s, 4), avg(k) from t group by 1 order by 2) groups;
update t set k = k + 1 where i % 2 = 0;
"""
MANY_PROGRAMS = "i=0; while [ $i -lt 200 ]; do /bin/true; i=$((i + 1)); done"


@dataclass(frozen=True)
class Workload:
    title: str
    words: Words
    home: Path  # Holds whittle's caches, and a copy of home/start for each command to run in.
    env: Mapping[str, str] = field(default_factory=lambda: os.environ)
    stdin: Path = Path(os.devnull)
    as_user: Words = ()

    def under(self, *tool: str | Path, **variables: str) -> Command:
        """A command with a folder of its own, so that it can run beside another."""
        folder = Path(run([*self.as_user, "mktemp", "--directory", "--tmpdir=" + str(self.home)]).strip())
        run([*self.as_user, "cp", "--archive", "--no-target-directory", self.home / "start", folder])
        env = {**self.env, "XDG_CACHE_HOME": str(self.home / "cache"), **variables}
        return Command([*self.as_user, *tool, *self.words], folder, env, self.stdin)

    def counted(self, whittle: Path, *options: str, **variables: str) -> Command:
        return self.under(whittle, "run", "-o", "bench.whittle", *options, "--", **variables)

    def warmed(self, whittle: Path, *options: str, **variables: str) -> Command:
        """Like `counted`, once whittle's caches are full. Each build and option has stored code of its own."""
        command = self.counted(whittle, *options, **variables)
        command.time()
        if command.time().cpu_seconds < 1:  # What two runs leave untranslated matters to a short one alone.
            command.time()
        return command

    def valgrind(self, tool: str, *options: str) -> Command:
        return self.under("valgrind", f"--tool={tool}", f"--{tool}-out-file=bench.{tool}", *options)


class Suite(ExitStack):
    """Prepares each workload when it is first asked for, in a temporary folder that goes with the `with` block."""

    def __init__(self, options: Namespace) -> None:
        """`options` are those of harness.option_parser."""
        super().__init__()
        if unknown := [name for name in options.workloads if name not in MAKERS]:
            sys.exit(f"No workload is called {unknown[0]}; choose from {', '.join(MAKERS)}.")
        self.options = options
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="whittle-bench-")))
        self.folder.chmod(0o755)
        self._builds: list[Path] = []
        self._workloads: dict[str, Workload] = {}

    def add_build(self, build: Path = BUILD) -> Path:
        """A copy of a build's whittle, which PostgreSQL's user can reach and which a rebuild leaves alone."""
        copy = self.folder / f"build-{len(self._builds)}"
        copy.mkdir()
        for program in ("whittle", "whittle-runtime"):
            if not (build / program).is_file():
                sys.exit(f"{build} has no {program}; the benchmark needs a build with the native engine.")
            shutil.copy(build / program, copy)
        run(["chmod", "--recursive", "a+rX", copy])
        self._builds.append(copy / "whittle")
        return copy / "whittle"

    def home(self, name: str) -> Path:
        (self.folder / name / "start").mkdir(parents=True)
        return self.folder / name

    def workload(self, name: str) -> Workload:
        if name not in self._workloads:
            self._workloads[name] = MAKERS[name](self, self.home(name))
        return self._workloads[name]

    def wants(self, name: str) -> bool:
        return name in self.options.workloads or not self.options.workloads

    def share_core(self, *commands: Command) -> list[Cost]:
        return share_core(*commands, trials=self.options.trials)

    def print_ratios(self, title: str, headings: Sequence[str], names: Sequence[str],
                     measure: Callable[[Workload], Cells], precision: str = ".2f") -> list[Ratio]:
        """Prints a row for each of these workloads that the user wants, and returns the means over all the rows."""
        def row(name: str) -> Cells:
            workload = self.workload(name)
            return [workload.title, *measure(workload)]

        wanted = list(filter(self.wants, names))
        if not wanted:
            return []
        groups = ["held out" if name in HELD_OUT else "tuned on" for name in wanted]
        return print_ratios(title, ["Workload", *headings], on_own_cores(row, wanted, self.options.jobs), precision,
                            groups if "held out" in groups else ())

    def beside_valgrind(self, workload: Workload, counted: Command, tool: str, *options: str) -> list[Cost]:
        """The costs of Valgrind's tool and of the counted command, or nothing if the user leaves Valgrind out."""
        return share_core(workload.valgrind(tool, *options), counted, trials=1) if self.options.valgrind else []

    def valgrind_heading(self, tool: str) -> list[str]:
        return [f"{tool} / whittle"] if self.options.valgrind else []


def ratio_of(costs: Sequence[Cost]) -> list[Ratio]:
    """The cell, if any, for what `Suite.beside_valgrind` returned."""
    return [costs[0] / costs[1]] if costs else []


Maker = Callable[[Suite, Path], Workload]


def ready_made(title: str, *words: str | Path) -> Maker:
    return lambda _, home: Workload(title, words, home)


def sqlite(title: str, *arguments: str) -> Maker:
    def make(_: Suite, home: Path) -> Workload:
        run([ROOT / "examples/sqlite/build.sh"])
        return Workload(title, [SQLITE, *arguments], home)
    return make


def cc1plus_path() -> Path:
    return Path(run(["g++", "-print-prog-name=cc1plus"]).strip())


def compressor(program: str, first_mebibyte: int, mebibytes: int) -> Maker:
    def make(_: Suite, home: Path) -> Workload:
        run(["dd", f"if={cc1plus_path()}", "of=input", "bs=1M", f"skip={first_mebibyte}", f"count={mebibytes}"], home)
        return Workload(program, [program, "-6", "-c", home / "input"], home)
    return make


def cc1plus(_: Suite, home: Path) -> Workload:
    (home / "regex.cpp").write_text(COMPILED)
    run(["g++", "-E", "regex.cpp", "-o", "start/regex.ii"], home)
    return Workload("cc1plus", [cc1plus_path(), "-quiet", "-fpreprocessed", "-O1", "regex.ii", "-o", "regex.s"], home)


def postgres_queries(suite: Suite, home: Path) -> Workload:
    """Its home is a cluster's folder, which belongs to the server's user. Each command gets a copy of the data."""
    cluster = suite.enter_context(postgres.Cluster(postgres.find()))
    cluster.run("mv", cluster.data, "start")
    (home / "queries.sql").write_text(QUERIES)
    server: Words = [cluster.program("postgres"), "--single", "-D", ".", "-F", "--jit=off", "--exit_on_error=on",
                     "postgres"]
    return Workload("PostgreSQL", server, cluster.folder, cluster.environment(), home / "queries.sql",
                    cluster.as_owner())


def go(_: Suite, home: Path) -> Workload:
    run(["go", "build", "-o", "trees", PROGRAMS / "trees.go"], home, {**os.environ, "GOCACHE": f"{BUILD}/go-cache"})
    return Workload("Go", [home / "trees"], home, {**os.environ, "GOMAXPROCS": "1"})


def git(_: Suite, home: Path) -> Workload:
    git_history.write(home / "history.git")
    return Workload("git", ["git", f"--git-dir={home}/history.git", "log", "--patch", "--stat", "--find-renames"], home,
                    git_history.ENVIRONMENT)


def compiled(title: str, source: str, *compiler: str) -> Maker:
    def make(_: Suite, home: Path) -> Workload:
        run([*compiler, "-o", "program", PROGRAMS / source], home)
        return Workload(title, [home / "program"], home)
    return make


def project(title: str, write: Callable[[Path], Words]) -> Maker:
    return lambda _, home: Workload(title, write(home / "start"), home)


def java(_: Suite, home: Path) -> Workload:
    run(["javac", "-d", home / "start", PROGRAMS / "Sorting.java"])
    return Workload("Java", ["java", "Sorting"], home)


MAKERS: dict[str, Maker] = {
    "sqlite": sqlite("SQLite", "--size", "45", "--memory"),
    "gzip": compressor("gzip", 0, 32),
    "python": ready_made("Python", "/usr/bin/python3", PROGRAMS / "loop.py"),
    "cc1plus": cc1plus,
    "postgres": postgres_queries,
    "xz": compressor("xz", 8, 3),
    "perl": ready_made("Perl", "perl", PROGRAMS / "words.pl"),
    "go": go,
    "sqlite-shell": ready_made("sqlite3 shell", "sqlite3", "-bail", "-init", os.devnull, ":memory:",
                               f".read '{PROGRAMS}/orders.sql'"),
    "lua": ready_made("Lua", "lua5.4", PROGRAMS / "routes.lua"),
    "git": git,
    "c++": compiled("C++, virtual calls", "evaluator.cpp", "g++", "-O2", "-fPIE", "-pie"),
    "rust": compiled("Rust, boxed calls", "pipeline.rs", "rustc", "--edition=2021", "-Copt-level=2"),
    "ruby": ready_made("Ruby", "ruby", PROGRAMS / "library.rb"),
    "jq": ready_made("jq", "jq", "--null-input", "--from-file", PROGRAMS / "events.jq"),
    "sqlite-small": sqlite("SQLite, default size"),
    "true": ready_made("`true`", "/bin/true"),
    "python-start": ready_made("Python, three imports", "/usr/bin/python3", "-c", "import json, re, argparse"),
    "git-log": ready_made("`git log --stat -20`", "git", "-C", ROOT, "log", "--stat", "-20", FIRST_RELEASE),
    "node-start": ready_made("`node -e 1`", "node", "-e", "1"),
    "200-programs": ready_made("200 small programs", "sh", "-c", MANY_PROGRAMS),
    "make": project("`make`, 20 C files", short_projects.twenty_files),
    "configure": project("`configure`", short_projects.configure_script),
    "200-tests": project("200 test executables", short_projects.test_executables),
    "node": ready_made("node", "node", PROGRAMS / "sorting.js"),
    "java": java,
    "allocating": compiled("C++ strings in a map", "allocating.cpp", "g++", "-O2", "-g"),
}
