#!/usr/bin/env python3
"""Follows `whittle advise` on SQLite and two ordinary programs, and sets what it promised beside what was saved."""

import json
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import advice_edits
from advice_edits import Edit, Edits, Sources
from harness import ROOT, WHITTLE, Command, Words, option_parser, print_table, run
from shared_core import share_core

sys.path.append(str(ROOT / "tests/suites"))
from debian import Archive  # noqa: E402

WORK = ROOT / "build/advice"
SQLITE = ROOT / "build/sqlite"
COUNT: Words = [WHITTLE, "run", "-q", "--hermetic"]
TOP = 5
Finding = dict[str, Any]


@dataclass(frozen=True)
class Subject:
    name: str
    prepare: Callable[[Path], None]  # Makes a folder with the sources and the input, ready to build.
    build: str  # A shell command, with CC set.
    command: Sequence[str]
    edits: Edits
    results: Callable[[str], str] = str  # The part of the output that no edit may change.

    def edit_for(self, finding: Finding) -> Edit:
        return self.edits[finding["kind"], finding["function"]]


def unpack(package: str, folder: Path, configure: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(Archive(Path(scratch)).source(package), folder, symlinks=True)
    run(["sh", "-c", configure], cwd=folder)


def prepare_sqlite(folder: Path) -> None:
    folder.mkdir()
    for name in "sqlite3.c", "sqlite3.h", "speedtest1.c":
        shutil.copy(SQLITE / name, folder)


def prepare_ctags(folder: Path) -> None:
    unpack("exuberant-ctags", folder, "./configure")
    shutil.copy(SQLITE / "sqlite3.c", folder / "input")


def prepare_discount(folder: Path) -> None:
    unpack("discount", folder, "CFLAGS='-O2 -g' ./configure.sh")
    (folder / "input").write_bytes((folder / "tests/syntax.text").read_bytes() * 50)


def verification_hash(output: str) -> str:
    [line] = re.findall(r"Verification Hash: .*", output)
    return str(line)


SUBJECTS = (
    Subject("sqlite", prepare_sqlite,
            "$CC -Os -g -c sqlite3.c && $CC -Os -g -c speedtest1.c && $CC -o speedtest1 speedtest1.o sqlite3.o -lm",
            "./speedtest1 --shrink-memory --reprepare --journal wal --size 5 --verify test.db".split(),
            advice_edits.SQLITE, verification_hash),
    Subject("ctags", prepare_ctags, 'make ctags CC="$CC"', "./ctags --language-force=c --sort=no -f - input".split(),
            advice_edits.CTAGS),
    Subject("discount", prepare_discount, 'make markdown CC="$CC -w"', ["./markdown", "input"], advice_edits.DISCOUNT),
)


@dataclass(frozen=True)
class Build:
    folder: Path
    instructions: int
    text_bytes: int
    results: str


def build_with(subject: Subject, name: str, edits: Sequence[Edit]) -> Build:
    original, folder = WORK / subject.name / "source", WORK / subject.name / name
    sources = Sources(lambda file: (original / file).read_text("latin-1"))
    for edit in edits:
        edit.apply(sources)
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(original, folder, symlinks=True)
    for file, text in sources.files.items():
        (folder / file).write_text(text, "latin-1")
    compiler = " ".join(["ccache gcc", *sources.flags])
    run(["env", f"CC={compiler}", "sh", "-c", subject.build], cwd=folder)
    output = run([*COUNT, "--calls", "--heap", "-o", "profile", "--", *subject.command], cwd=folder)
    total = json.loads(run([WHITTLE, "report", "--json", "--by", "object", folder / "profile"]))["totals"]["Ir"]
    text_bytes = int(run(["size", subject.command[0]], cwd=folder).splitlines()[1].split()[0])
    return Build(folder, total, text_bytes, subject.results(output))


def trials_of(subject: Subject, findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    """Each of the top findings alone, the other edits by kind, and then all together."""
    largest_by_key = {(each["kind"], each["function"]): each for each in reversed(findings)}
    followed = [each for each in findings if each in (largest_by_key.get(key) for key in subject.edits)]
    if len(followed) != len(subject.edits) or followed[:TOP] != findings[:TOP]:
        sys.exit(f"The edits of {subject.name} no longer match the findings in {WORK / subject.name}/original.")
    trials = {f"{rank}. `{each['function']}`, {each['kind']}: {subject.edit_for(each).words}": [each]
              for rank, each in enumerate(followed[:TOP], 1)}
    for kind in dict.fromkeys(each["kind"] for each in followed[TOP:]):
        group = [each for each in followed[TOP:] if each["kind"] == kind]
        trials[f"{len(group)} more of {kind}"] = group
    return trials | {"all that edit the source": [each for each in followed if each["kind"] != "plt-stubs"],
                     "all, with `-fno-plt`": followed}


def rows_of(subject: Subject, trial_count: int) -> Iterator[list[str]]:
    source = WORK / subject.name / "source"
    if not source.exists():
        source.parent.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(source.with_name("unpacking"), ignore_errors=True)
        subject.prepare(source.with_name("unpacking"))
        source.with_name("unpacking").rename(source)
    original = build_with(subject, "original", [])
    trials = trials_of(subject, json.loads(run([WHITTLE, "advise", "--json", original.folder / "profile"]))["findings"])

    def build_trial(number: int, findings: Sequence[Finding]) -> Build:
        # A folder's name is in the environment, so all have the length of "original".
        return build_with(subject, f"edited{number:02}", [subject.edit_for(each) for each in findings])

    with ThreadPoolExecutor(2) as pool:
        builds = list(pool.map(build_trial, range(len(trials)), trials.values()))
    costs = share_core(*(Command(subject.command, cwd=each.folder) for each in [original, *builds]), trials=trial_count)
    yield [f"none: {original.instructions:,} instructions", "", "", "", str(costs[0]), f"{original.text_bytes:,}"]
    for (label, findings), build, cost in zip(trials.items(), builds, costs[1:]):
        if build.results != original.results:
            sys.exit(f"{subject.name} gives other results in {build.folder}.")
        saved = original.instructions - build.instructions
        yield [label, f"{sum(each['at_most'] for each in findings):,}", f"{saved:,}",
               f"{saved / original.instructions:.2%}", f"{cost / costs[0]:.3f}",
               f"{build.text_bytes - original.text_bytes:+,}"]


def compare_speed(trial_count: int) -> None:
    folder = WORK / "sqlite/original"
    run([*COUNT, "-o", "plain", "--", *SUBJECTS[0].command], cwd=folder)

    def row(label: str, profile: str) -> list[str]:
        report, advise = share_core(Command([WHITTLE, "report", "--by", "line", profile], cwd=folder),
                                    Command([WHITTLE, "advise", profile], cwd=folder), trials=trial_count)
        return [label, str(report), str(advise), f"{advise / report:.2f}"]

    print_table("The time that advice takes", ["SQLite's profile", "`report --by line`", "`advise`", "ratio"],
                [row("plain", "plain"), row("with `--calls --heap`", "profile")])


def main() -> None:
    trial_count = option_parser(__doc__).parse_args().trials
    run([ROOT / "examples/sqlite/build.sh", "speedtest1"])
    headings = ["Edit", "at most", "saved", "share", "CPU time", "code, bytes"]
    for subject in SUBJECTS:
        print_table(f"Following the advice: {subject.name}", headings, rows_of(subject, trial_count))
    compare_speed(trial_count)


if __name__ == "__main__":
    main()
