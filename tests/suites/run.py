"""Runs other people's test suites natively and under whittle, and compares the outcomes test by test."""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import Counter
from pathlib import Path

import comparison
import cpython_suite
import isolation
import postgres_suite
import sqlite_suite
from comparison import NoResults

BUILD = Path(os.environ.get("WHITTLE_BUILD", Path(__file__).resolve().parents[2] / "build")).resolve()
LOGS = BUILD / "suites/logs"
PATIENCE_SECONDS = 3600
MOST_LISTED = 20


class Side:
    """Runs a suite natively, or under the `whittle` that is given."""

    def __init__(self, suite, whittle=None, options=()):
        self.suite = suite
        self.whittle = whittle
        self.options = options
        self.seconds = []  # For each run.
        self.profile = None  # The report on the first run, which has every test.

    def __call__(self, names):
        log = LOGS / f"{self.suite.name}.{'whittle' if self.whittle else 'native'}.{len(self.seconds) + 1}"
        with tempfile.TemporaryDirectory(prefix="whittle-") as folder:
            os.chown(folder, *isolation.user())
            try:
                return self._run(names, Path(folder), log)
            except NoResults as error:
                raise NoResults(f"{error}; see {log}") from None

    def _run(self, names, folder, log):
        profile = folder / "profile"
        options = ["-q", "--no-source", "-o", profile, *self.options]
        wrapper = [self.whittle, "run", *options, "--"] if self.whittle else []
        start = time.monotonic()
        status = isolation.run([*wrapper, *self.suite.command(folder, names)], folder, log, PATIENCE_SECONDS)
        self.seconds.append(time.monotonic() - start)
        if status is None:
            raise NoResults(f"stopped after {PATIENCE_SECONDS} s")
        # Any other status is a crash, a refusal by whittle, or a failure that belongs to no test.
        if status not in (0, self.suite.failure_status):
            raise NoResults(f"ended with status {status}")
        outcomes = comparison.by_name(self.suite.outcomes(folder, log.read_text(errors="replace")))
        failures = sum(outcome.kind == "failed" for outcome in outcomes.values())
        if not outcomes or bool(failures) != bool(status):
            raise NoResults(f"ended with status {status} after {len(outcomes):,} results and {failures:,} failures")
        if self.whittle and names is None:
            self.profile = json.loads(subprocess.check_output([self.whittle, "report", "--json", profile]))
        return outcomes


def print_some(label, lines):
    for line in lines[:MOST_LISTED]:
        print(f"  {label}: {line}")
    if len(lines) > MOST_LISTED:
        print(f"  {label}: {len(lines) - MOST_LISTED:,} more")


def describe(name, history):
    messages = [outcome.message for outcome in history.measured + history.native if outcome.message]
    return "\n".join([f"{name}: {history}", *(textwrap.indent(text[-2000:].strip(), "    ") for text in messages[:1])])


def check(suite, whittle, options):
    """Prints how the suite fared, and gives its share of the totals."""
    native, measured = Side(suite), Side(suite, whittle, options)
    try:
        result = comparison.compare(native, measured, suite.exceptions)
    except NoResults as error:
        print(f"{suite.name}: FAILED: {error}")
        return Counter(broken=1)
    kinds = Counter(outcome.kind for outcome in result.native.values())
    totals = Counter(tests=len(result.native), passed=kinds["passed"], excepted=len(result.excepted),
                     differing=len(result.differing))
    print(f"{suite.name}: {summary(totals)}; {native.seconds[0]:.0f} s natively, {measured.seconds[0]:.0f} s under "
          f"whittle; the profile is {'complete' if measured.profile['complete'] else 'incomplete'}")
    if not measured.profile["complete"]:
        print_some("whittle warns", [text for text in measured.profile["warnings"] if "is stripped" not in text])
    print_some("fails natively", [name for name, outcome in result.native.items() if outcome.kind == "failed"])
    print_some("flaky natively", [f"{name}: {history}" for name, history in result.flaky.items()])
    print_some("known exception", [f"{name}: {known.reason}" for name, known in result.excepted.items()])
    print_some("no exception this time", [name for name in suite.exceptions
                                          if name in result.native and name not in result.excepted | result.differing])
    print_some("DIFFERS", [describe(name, history) for name, history in result.differing.items()])
    if not kinds["passed"]:
        print("  FAILED: no test passes natively, so the comparison shows nothing")
        totals["broken"] = 1
    return totals


def summary(totals):
    return (f"{totals['tests']:,} tests, {totals['passed']:,} pass natively, {totals['excepted']:,} known exceptions, "
            f"{totals['differing']:,} differ")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", choices=["postgres", "sqlite", "cpython"])
    parser.add_argument("--module", action="append", choices=cpython_suite.MODULES, help="run only these of CPython's")
    parser.add_argument("--schedule", help="as for `whittle run`")
    arguments = parser.parse_args()
    options = ["--schedule", arguments.schedule] if arguments.schedule else []
    sys.stdout.reconfigure(line_buffering=True)
    for stop in (signal.SIGTERM, signal.SIGHUP):  # The suite has a session of its own, and only unwinding ends it.
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    isolation.require()
    LOGS.mkdir(parents=True, exist_ok=True)

    # All that the suites need is copied here, because nobody may be unable to reach the build folder.
    with tempfile.TemporaryDirectory(prefix="whittle-suites-") as name:
        stage = Path(name)
        for program in ("whittle", "whittle-runtime"):
            shutil.copy(BUILD / program, stage)
        suites = []
        if "postgres" in arguments.suites:
            suites.append(postgres_suite.Regression(BUILD / "suites", stage))
        if "sqlite" in arguments.suites:
            suites.append(sqlite_suite.VeryQuick(BUILD / "suites", stage))
        if "cpython" in arguments.suites:
            suites += map(cpython_suite.Module, arguments.module or cpython_suite.MODULES)
        subprocess.run(["chmod", "--recursive", "a+rX", stage], check=True)
        totals = sum((check(suite, stage / "whittle", options) for suite in suites), Counter())

    print(f"In all: {summary(totals)}")
    if totals["differing"] or totals["broken"]:
        sys.exit(f"FAILED. The output of each run is in {LOGS}.")


if __name__ == "__main__":
    try:
        main()
    except (subprocess.CalledProcessError, FileNotFoundError, postgres_suite.postgres.PostgresError) as error:
        sys.exit(str(error))
