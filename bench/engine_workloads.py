"""The programs that the engine is timed on. Each is sized to take a second or more by itself."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, ROOT, WHITTLE, Environment, Timing, Words, run, time_in_turns

sys.path.insert(0, str(ROOT / "scripts"))
import postgres  # noqa: E402

PROGRAMS = ROOT / "bench/programs"
SQLITE = BUILD / "sqlite/workload"
FOLDER = BUILD / "engine-bench"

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


@dataclass(frozen=True)
class Workload:
    name: str
    command: Words
    folder: Path = FOLDER
    stdin: Path = Path(os.devnull)
    env: Environment = None
    as_user: Words = ()
    whittle: Path = WHITTLE

    def counted(self, *options: str) -> Words:
        return [self.whittle, "run", "-o", "bench.whittle", *options, "--"]

    def time(self, wrappers: dict[str, Words], rounds: int) -> dict[str, Timing]:
        commands = {name: [*self.as_user, *wrapper, *self.command] for name, wrapper in wrappers.items()}
        return time_in_turns(commands, rounds, self.folder, self.env, self.stdin)


def valgrind(tool: str, *options: str) -> Words:
    return ["valgrind", f"--tool={tool}", f"--{tool}-out-file=bench.{tool}", *options]


def first_four() -> list[Workload]:
    FOLDER.mkdir(exist_ok=True)
    run([ROOT / "examples/sqlite/build.sh"])
    compiler = Path(run(["g++", "-print-prog-name=cc1plus"]).strip())
    (FOLDER / "32MB").write_bytes(compiler.read_bytes()[:32 << 20])
    (FOLDER / "regex.cpp").write_text(COMPILED)
    run(["g++", "-E", "regex.cpp", "-o", "regex.ii"], cwd=FOLDER)
    return [
        Workload("SQLite", [SQLITE, "--size", "45", "--memory"]),
        Workload("gzip", ["gzip", "-6", "-c", "32MB"]),
        Workload("Python", ["/usr/bin/python3", PROGRAMS / "loop.py"]),
        Workload("cc1plus", [compiler, "-quiet", "-fpreprocessed", "-O1", "regex.ii", "-o", "regex.s"]),
    ]


@contextmanager
def whole_suite() -> Iterator[list[Workload]]:
    workloads = first_four()
    (FOLDER / "3MB").write_bytes((FOLDER / "32MB").read_bytes()[8 << 20:11 << 20])
    run(["go", "build", "-o", "trees", PROGRAMS / "trees.go"], FOLDER, {**os.environ, "GOCACHE": f"{FOLDER}/go"})
    with postgres.Cluster(postgres.find()) as cluster:
        (cluster.folder / "queries.sql").write_text(QUERIES)
        cluster.reachable(BUILD / "whittle-runtime")
        server: Words = [cluster.program("postgres"), "--single", "-D", cluster.data, "-F", "--jit=off",
                         "--exit_on_error=on", "postgres"]
        yield [
            *workloads,
            Workload("PostgreSQL", server, cluster.folder, cluster.folder / "queries.sql", cluster.environment(),
                     cluster.as_owner(), cluster.reachable(WHITTLE)),
            Workload("xz", ["xz", "-6", "-c", "3MB"]),
            Workload("Perl", ["perl", PROGRAMS / "words.pl"]),
            Workload("Go", ["./trees"], env={**os.environ, "GOMAXPROCS": "1"}),
        ]
