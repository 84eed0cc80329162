#!/usr/bin/env python3
"""Checks that programs with many threads or processes repeat their counts, and keep them steady under edits."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import cycle, islice, product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))
from harness import Command, positive, run  # noqa: E402
from turns_workloads import PARALLEL, Built, Edit, chosen, profile_of, scratch_folder  # noqa: E402

EDITS = 10
BUDGET = 0.001
NOPS = 2
MODES = ((), ("--calls",), ("--cache-sim",))


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Conditions:
    options: tuple[str, ...] = ()
    cores: int = 1
    loaded: bool = False

    def __str__(self) -> str:
        return " ".join([f"{self.cores} core(s),", "loaded" if self.loaded else "idle", *self.options])

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Children inherit the cores, so the load competes for the same ones as the run."""
        allowed = os.sched_getaffinity(0)
        if len(allowed) < self.cores:
            raise Failure(f"this check needs {self.cores} cores")
        with ExitStack() as undo:
            os.sched_setaffinity(0, sorted(allowed)[-self.cores:])
            undo.callback(os.sched_setaffinity, 0, allowed)
            for _ in range(self.cores if self.loaded else 0):
                spinner = subprocess.Popen(["setpriv", "--pdeathsig=KILL", "sh", "-c", "while :; do :; done"])
                undo.enter_context(spinner)
                undo.callback(spinner.kill)
            yield


ALL_CONDITIONS = [Conditions(options, cores, loaded)
                  for loaded, cores, options in product((False, True), (1, 2), MODES)]


def output_of(command: Command) -> bytes:
    with tempfile.TemporaryFile() as output:
        done = subprocess.run(command.words, cwd=command.cwd, env=command.env, stdin=subprocess.DEVNULL, stdout=output,
                              stderr=subprocess.PIPE, errors="replace")
        if done.returncode != 0:
            raise Failure(f"a run ended with status {done.returncode}: {done.stderr.strip()}")
        output.seek(0)
        return output.read()


@dataclass(frozen=True)
class Count:
    instructions: int
    system_calls: int
    output: bytes
    passes: int | None


def count(built: Built, conditions: Conditions = Conditions()) -> Count:
    folder = built.fresh_folder("run")
    with conditions.applied():
        output = output_of(built.counted(folder, built.workload.schedule, *conditions.options))
    report = json.loads(run([built.scratch / "whittle", "report", profile_of(folder), "--json"]))
    if not (report["complete"] and report["repeatable"]):
        raise Failure(f"a run ({conditions}) was incomplete or not repeatable: {'; '.join(report['warnings'])}")
    passes = built.workload.passes(folder) if built.workload.passes else None
    return Count(report["totals"]["Ir"], report["totals"]["Sys"], output, passes)


Build = Callable[[Edit], Built]


def check_repeats(build: Build, runs: int) -> str:
    built = build(Edit())
    first = count(built)
    if not built.workload.racy and first.output != output_of(built.under(built.fresh_folder("run"))):
        raise Failure("the output is not that of a native run")
    for number, conditions in enumerate(islice(cycle(ALL_CONDITIONS), 1, runs), 2):
        again = count(built, conditions)
        if again != first:
            raise Failure(f"run {number} ({conditions}) differs from the first by "
                          f"{again.instructions - first.instructions:+,} instructions and "
                          f"{again.system_calls - first.system_calls:+,} system calls"
                          + ("" if again.output == first.output else ", and in its output"))
    return f"{first.instructions:,} in each of {runs} runs"


def check_nops(build: Build) -> str:
    built = build(Edit())
    if not built.workload.passes:
        return "has no place for them"
    before, after = count(built), count(build(Edit(nops=NOPS)))
    if not after.passes:
        raise Failure("the planted place never ran")
    moved, planted = after.instructions - before.instructions, NOPS * after.passes
    result = f"{planted:,} moved the count by {moved:+,}"
    if abs(moved - planted) > built.workload.planted_error * before.instructions:
        raise Failure(result)
    return result


def check_edits(build: Build) -> str:
    before, *edited = (count(build(Edit(spare_steps=steps))).instructions for steps in range(EDITS + 1))
    changes = [(after - before) / before for after in edited]
    result = f"{EDITS} moved the count by {min(changes):+.4%} to {max(changes):+.4%}"
    if not any(changes):
        raise Failure("no edit reached the program")
    if max(map(abs, changes)) > BUDGET:
        raise Failure(result)
    return result


def main() -> None:
    checks: dict[str, Callable[[Build], str]] = {
        "repeats": lambda build: check_repeats(build, options.runs), "nops": check_nops, "edits": check_edits}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=positive, default=20,
                        help=f"runs of each workload, which go round {len(ALL_CONDITIONS)} conditions (default 20)")
    parser.add_argument("--workloads", type=str.split, default=[], metavar="'NAME ...'", help=", ".join(PARALLEL))
    parser.add_argument("checks", nargs="*", help=f"any of: {', '.join(checks)}")
    options = parser.parse_args()
    if options.runs < 2:
        parser.error("one run has nothing to be compared with")
    if unknown := [check for check in options.checks if check not in checks]:
        parser.error(f"no check is called {unknown[0]}; choose from {', '.join(checks)}")
    names = chosen(options.workloads, PARALLEL)
    failed = []
    with scratch_folder() as scratch:
        for name, check in product(names, options.checks or checks):
            try:
                result = checks[check](lambda edit: Built(scratch, name, PARALLEL[name], edit))
            except Failure as failure:
                result = f"FAILED: {failure}"
                failed.append(f"{name} ({check})")
            print(f"{name:18}{check:9}{result}", flush=True)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
