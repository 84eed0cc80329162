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

import short_projects
from harness import BUILD, ROOT, Command, Words, run
from shared_core import Cells, Cost, Ratio, on_own_cores, print_ratios, share_core

sys.path.insert(0, str(ROOT / "scripts"))
import postgres  # noqa: E402

PROGRAMS = ROOT / "bench/programs"
SQLITE = ROOT / "build/sqlite/workload"
FIRST_RELEASE = "600f1e4"
WARMING_RUNS = 3

# The long workloads take a second or more by themselves. The short ones are mostly translation.
FIRST_FOUR = ("sqlite", "gzip", "python", "cc1plus")
LONG = (*FIRST_FOUR, "postgres", "xz", "perl", "go")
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
        """Each build has counted it already, so that its caches are warm."""
        if name not in self._workloads:
            self._workloads[name] = MAKERS[name](self, self.home(name))
            for whittle in self._builds:
                for _ in range(WARMING_RUNS):
                    self._workloads[name].counted(whittle).time()
        return self._workloads[name]

    def wants(self, name: str) -> bool:
        return name in self.options.workloads or not self.options.workloads

    def share_core(self, *commands: Command) -> list[Cost]:
        return share_core(*commands, trials=self.options.trials)

    def print_ratios(self, title: str, headings: Sequence[str], names: Sequence[str],
                     measure: Callable[[Workload], Cells], precision: str = ".2f") -> list[Ratio]:
        """Prints a row for each of these workloads that the user wants, and returns the means of the ratios."""
        def row(name: str) -> Cells:
            workload = self.workload(name)
            return [workload.title, *measure(workload)]

        if wanted := list(filter(self.wants, names)):
            return print_ratios(title, ["Workload", *headings], on_own_cores(row, wanted, self.options.jobs), precision)
        return []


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


def allocating(_: Suite, home: Path) -> Workload:
    run(["g++", "-O2", "-g", "-o", "allocating", PROGRAMS / "allocating.cpp"], home)
    return Workload("C++ strings in a map", [home / "allocating"], home)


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
    "allocating": allocating,
}
