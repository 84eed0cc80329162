"""Profiles that the release wrote, under each of its options, read as they did."""

import released
from options_test import values_of
from project import ADD_WORK
from side_by_side import SideBySide, as_json, as_lines

# These do not reach the profile, or are given anyway.
IDLE_OPTIONS = {"--help", "--output", "--json", "--quiet"}
TRACKERS = {"bencher", "github-benchmark"}


def choices(command, name):
    return next(option.choices for option in released.options(command) if name in option.spellings)


def runs():
    for option in released.options("run"):
        if option.spellings[-1] not in IDLE_OPTIONS:
            yield from (f"{option.spellings[-1]} {value} -- ./app" for value in values_of(option))
    for mode in "thread", "child", "clock", "fail", "crash":
        yield f"--calls --cache-sim --branch-sim -- ./app {mode}"
    yield "--engine cachegrind --cache-sim --branch-sim -- ./app"


class Profiles(SideBySide):
    def test_each_reads_the_same(self):
        self.upgrade_after("whittle run -o base.whittle -- old/app")
        for words in runs():
            with self.subTest(words):
                self.upgrade_after(f"rm -f p.whittle; whittle run -o p.whittle {words} || test -s p.whittle")
                self.read_every_way(has_addresses="cachegrind" not in words, has_calls="--calls" in words)

    def read_every_way(self, has_addresses, has_calls):
        for grouping in choices("report", "--by"):
            self.compare(f"whittle report p.whittle --by {grouping} --json", as_json)
        self.compare("whittle annotate p.whittle --json", as_json)
        self.compare("whittle diff base.whittle p.whittle --json", as_json)
        self.compare("whittle report p.whittle --html out.html")
        if has_addresses:
            self.compare("whittle annotate p.whittle --asm --json", as_json)
        if has_calls:
            self.compare("whittle report p.whittle --function main --inclusive --json", as_json)
        for name in choices("export", "--format"):
            unpacking = "| gunzip | sha1sum" if name == "pprof" else ""
            self.compare(f"whittle export p.whittle --format {name} {unpacking}",
                         as_json if name in TRACKERS else as_lines)

    def test_the_last_runs_are_found_without_a_name(self):
        self.upgrade_after(f"whittle run -- ./app; {ADD_WORK}; make; whittle run -- ./app")
        for command in "report", "annotate", "diff":
            self.compare(f"whittle {command} --json", as_json)
        self.prepare(f"{ADD_WORK}; make; whittle run -- ./app")
        self.compare("whittle diff --json", as_json)
