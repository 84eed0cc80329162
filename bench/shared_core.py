"""Ratios of CPU time that hold on a machine whose speed drifts.

On a shared host the same run may take twice as long a minute later, so commands that take turns cannot be compared.
Here they are pinned to one core and run at once, each starting again as soon as it ends. The kernel switches between
them every few milliseconds, so whatever slows one slows the others too.

    slow  |----- trial 1 -----|----- trial 2 -------|
    fast  |-- a --|-- b --|-- c --|-- d --|-- e --|-- f --|

A trial is one run of the slowest command, or several in a row where they are short. Another command's cost in a trial
is the mean CPU time of its runs, each weighted by the part of it that lies within the trial: a and b count in full in
trial 1, and c by half. No run is killed, since the part that it had done would be unknown, and it could leave a
damaged database behind. A run that outlasts the last trial finishes alone, and counts by its part like any other.
"""

import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import fmean, geometric_mean, stdev
from typing import TypeVar

from harness import Command, Run, duration, print_table

Item = TypeVar("Item")
Result = TypeVar("Result")

LEAST_TRIAL_SECONDS = 1.0  # A single run of a few milliseconds is mostly noise.


@dataclass(frozen=True)
class Ratio:
    value: float
    error: float | None  # The standard error, as a fraction of the value. One trial gives none.

    def __format__(self, precision: str) -> str:
        return f"{self.value:{precision}}x" + ("" if self.error is None else f" ± {self.error:.1%}")


def mean_ratio(ratios: Sequence[Ratio]) -> Ratio:
    """The geometric mean of ratios that were measured independently."""
    errors = [ratio.error for ratio in ratios if ratio.error is not None]
    return Ratio(geometric_mean(ratio.value for ratio in ratios),
                 math.hypot(*errors) / len(ratios) if len(errors) == len(ratios) else None)


@dataclass(frozen=True)
class Cost:
    trials: Sequence[float]  # The CPU seconds of one run, in each trial.
    peak_bytes: int

    def __str__(self) -> str:
        return duration(geometric_mean(self.trials))

    def __truediv__(self, other: "Cost") -> Ratio:
        """Both costs must come from one call of `share_core`."""
        logs = [math.log(ours / theirs) for ours, theirs in zip(self.trials, other.trials, strict=True)]
        return Ratio(math.exp(fmean(logs)), stdev(logs) / math.sqrt(len(logs)) if len(logs) > 1 else None)


def cpu_seconds_between(runs: Sequence[Run], start: float, end: float) -> float:
    parts = [max(0, min(end, run.end) - max(start, run.start)) / run.wall_seconds for run in runs]
    return fmean([run.cpu_seconds for run in runs], parts)


def costs_of(runs_by_command: Sequence[Sequence[Run]], trials: int) -> list[Cost]:
    """Each command must have finished `trials` runs or more."""
    # The sharing ends with the first command that stops for good, which none does until all have had their trials.
    shared_until = max(min(runs[-1].end for runs in runs_by_command),
                       *(runs[trials - 1].end for runs in runs_by_command))
    slowest = min(([run for run in runs if run.end <= shared_until] for runs in runs_by_command),
                  key=lambda runs: (len(runs), -runs[-1].end))
    groups = [slowest[len(slowest) * trial // trials:len(slowest) * (trial + 1) // trials] for trial in range(trials)]
    return [Cost([cpu_seconds_between(runs, group[0].start, group[-1].end) for group in groups],
                 max(run.peak_bytes for run in runs)) for runs in runs_by_command]


def share_core(*commands: Command, trials: int) -> list[Cost]:
    """The cost of each command. No two may write the same file, and each must bear being run again and again."""
    core = max(os.sched_getaffinity(0))
    earliest_end = time.perf_counter() + trials * LEAST_TRIAL_SECONDS
    runs_by_command: list[list[Run]] = [[] for _ in commands]
    stop = threading.Event()

    def repeat(command: Command, runs: list[Run]) -> None:
        os.sched_setaffinity(0, {core})  # This pins the calling thread alone, and its children inherit that.
        try:
            while not stop.is_set():
                runs.append(command.time())
                if runs[-1].end >= earliest_end and all(len(each) >= trials for each in runs_by_command):
                    break
        finally:
            stop.set()

    with ThreadPoolExecutor(len(commands)) as pool:
        try:
            list(pool.map(repeat, commands, runs_by_command))
        finally:
            stop.set()  # After Ctrl-C, too.
    return costs_of(runs_by_command, trials)


def on_own_cores(measure: Callable[[Item], Result], items: Iterable[Item], jobs: int) -> Iterator[Result]:
    """Like `map`, with up to `jobs` calls at once, each confined to a core that no other has."""
    cores = sorted(os.sched_getaffinity(0))[-jobs:]
    with ThreadPoolExecutor(len(cores), initializer=lambda: os.sched_setaffinity(0, {cores.pop()})) as pool:
        yield from pool.map(measure, items)


Cells = Sequence[str | Cost | Ratio]


def print_ratios(title: str, headings: Sequence[str], rows: Iterable[Cells], precision: str = ".2f",
                 groups: Sequence[str] = ()) -> list[Ratio]:
    """Prints a table that ends with the geometric mean of each column of ratios, and returns those means.

    `groups` names each row's group, if there are any. A group's rows must be together, and its own means follow them.
    """
    printed: list[Cells] = []

    def means(some: Sequence[Cells]) -> dict[int, Ratio]:
        columns = ([cell for cell in column if isinstance(cell, Ratio)] for column in zip(*some))
        return {column: mean_ratio(ratios) for column, ratios in enumerate(columns) if ratios}

    def row_of_means(label: str, some: Sequence[Cells]) -> list[str]:
        found = means(some)
        return [label, *(f"**{found[column]:{precision}}**" if column in found else ""
                         for column in range(1, len(headings)))]

    def texts() -> Iterator[list[str]]:
        for index, row in enumerate(rows):
            printed.append(row)
            yield [format(cell, precision if isinstance(cell, Ratio) else "") for cell in row]
            if groups and groups[index] not in groups[index + 1:]:
                yield row_of_means(f"geometric mean, {groups[index]}", printed[groups.index(groups[index]):])
        if len(printed) > 1 and len(set(groups)) != 1:
            yield row_of_means("geometric mean, all" if groups else "geometric mean", printed)

    print_table(title, headings, texts())
    return list(means(printed).values())
