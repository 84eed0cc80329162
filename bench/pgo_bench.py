#!/usr/bin/env python3
"""What SQLite gains from whittle's exports, beside what it gains from clang's and BOLT's own instrumentation.

The builds stay in build/bench-pgo, and each is made again only when its command or one of its inputs has changed.
"""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import BUILD, ROOT, WHITTLE, Command, Words, option_parser, print_table, run
from shared_core import Cost, share_core

OUT = BUILD / "bench-pgo"
SOURCES = [ROOT / "build/sqlite/sqlite3.c", ROOT / "build/sqlite/speedtest1.c"]
TRAINING = ["--memdb", "--testset", "main", "--size", "20"]
MEASURED = {"The same statements, on five times as many rows": ["--memdb", "--testset", "main", "--size", "100"],
            "Statements that were not in the training": ["--memdb", "--testset", "orm,cte,fp", "--size", "50"]}
FOR_PROFILING = ["-g", "-fdebug-info-for-profiling"]
BOLT_OPTIONS = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions", "-split-all-cold"]


def made(name: str, command: Words, *inputs: Path) -> Path:
    """The file that `command` writes, when given `-o`. What the command printed is kept beside it."""
    product, stamp = OUT / name, OUT / f"{name}.stamp"
    digest = hashlib.sha256(repr([*command, run([command[0], "--version"])]).encode())
    for path in inputs:
        digest.update(path.read_bytes())
    if not (product.exists() and stamp.exists() and stamp.read_text() == digest.hexdigest()):
        print(f"Making {name}.", file=sys.stderr)
        stamp.unlink(missing_ok=True)
        (OUT / f"{name}.log").write_text(run(["sh", "-c", 'exec "$@" 2>&1', "sh", *command, "-o", product]))
        stamp.write_text(digest.hexdigest())
    return product


def compiled(name: str, *options: str, profile: Path | None = None) -> Path:
    command: Words = ["clang-19", "-O2", *options, *SOURCES, "-lm", "-Wl,--emit-relocs"]
    return made(name, command, *SOURCES, *([profile] if profile else []))


def bolt() -> Path:
    """BOLT finds its runtime library only when it is started by its real path."""
    return Path(shutil.which("llvm-bolt-19") or "llvm-bolt-19").resolve()


def bolted(name: str, program: Path, profile: Path) -> Path:
    product = made(name, [bolt(), program, f"-data={profile}", *BOLT_OPTIONS], program, profile)
    log = (OUT / f"{name}.log").read_text()
    if "invalid (possibly stale) profile" in log or not re.search(r"INFO: [1-9]\d* out of \d+ functions", log):
        sys.exit(f"BOLT did not accept all of {profile}:\n{log}")
    return product


def trained(instrumented: Path, profile: Path) -> Path:
    """SQLite draws random numbers, so training again would give a slightly different profile, and a new build."""
    if not profile.exists() or profile.stat().st_mtime < instrumented.stat().st_mtime:
        run([instrumented, *TRAINING], env={**os.environ, "LLVM_PROFILE_FILE": str(profile)})
    return profile


def exported(program: Path, kind: str) -> Path:
    counts, profile = OUT / f"{program.name}.whittle", OUT / f"{program.name}.{kind}"
    run([WHITTLE, "run", "-q", "--hermetic", "--calls", "-o", counts, "--", program, *TRAINING])
    run([WHITTLE, "export", counts, "--format", kind, "-o", profile])
    return profile


def with_samples(name: str, program: Path, *options: str) -> Path:
    samples = exported(program, "llvm-sample")
    return compiled(name, f"-fprofile-sample-use={samples}", *options, profile=samples)


def build_all() -> tuple[Path, list[dict[str, Path]]]:
    """The plain build, and a group for each optimiser, in which its own instrumentation comes first."""
    plain = compiled("plain", "-g")
    raw = trained(compiled("clang-training", "-fprofile-generate"), OUT / "clang.profraw")
    merged = made("clang.profdata", ["llvm-profdata-19", "merge", raw], raw)
    by_clang = {
        "clang, its instrumentation": compiled("clang-own", f"-fprofile-use={merged}", profile=merged),
        "clang, whittle": with_samples("clang-whittle", compiled("described", *FOR_PROFILING), *FOR_PROFILING,
                                       "-fprofile-sample-accurate", "-fsample-profile-use-profi"),
        "clang, whittle, with only `-g` and `-fprofile-sample-use`": with_samples("clang-whittle-bare", plain, "-g")}

    own_edges = OUT / "bolt.fdata"
    trained(made("bolt-training", [bolt(), plain, "-instrument", f"-instrumentation-file={own_edges}"], plain),
            own_edges)
    by_bolt = {"BOLT, its instrumentation": bolted("bolt-own", plain, own_edges),
               "BOLT, whittle": bolted("bolt-whittle", plain, exported(plain, "bolt"))}
    return plain, [by_clang, by_bolt]


def results_of(program: Path, arguments: Words) -> str:
    """The size and hash of all that the queries returned."""
    found = re.search(r"Verification Hash: [1-9].*", run([program, *arguments, "--verify"]))
    if not found:
        sys.exit(f"{program} verified no results.")
    return found[0]


def share_of_gain(cost: Cost, peer: Cost, plain: Cost) -> str:
    """A gain that is within the noise cannot be divided by."""
    own = peer / plain
    return f"{(1 - (cost / plain).value) / (1 - own.value):.0%}" if 1 - own.value > 3 * (own.error or 0.01) else "-"


def rows(plain: Path, groups: list[dict[str, Path]], arguments: Words, trials: int) -> Iterator[list[str]]:
    programs = [plain, *(program for group in groups for program in group.values())]
    expected = results_of(plain, arguments)
    if wrong := [program.name for program in programs[1:] if results_of(program, arguments) != expected]:
        sys.exit(f"The results of {', '.join(wrong)} differ from the plain build's.")
    costs = dict(zip(programs, share_core(*(Command([program, *arguments]) for program in programs), trials=trials)))
    yield ["plain", str(costs[plain]), "", ""]
    for group in groups:
        peer = next(iter(group.values()))
        for name, program in group.items():
            share = "" if program == peer else share_of_gain(costs[program], costs[peer], costs[plain])
            yield [name, str(costs[program]), f"{costs[program] / costs[plain]:.3f}", share]


def main() -> None:
    trials = option_parser(__doc__).parse_args().trials
    run([ROOT / "examples/sqlite/build.sh", "speedtest1"])
    OUT.mkdir(exist_ok=True)
    plain, groups = build_all()
    print(f"SQLite's speedtest1, built by clang 19 with -O2, and trained on `{' '.join(TRAINING)}`. "
          "Each build is timed only if `--verify` gives the plain build's hash.\n")
    for title, arguments in MEASURED.items():
        print_table(f"{title}: `{' '.join(arguments)}`",
                    ["Optimiser and profile", "Time", "Over plain", "Share of the instrumented gain"],
                    rows(plain, groups, arguments, trials))


if __name__ == "__main__":
    main()
