"""Plain counting: whole commands, profile written, beside the native run and Cachegrind."""

import os
import shutil
from statistics import geometric_mean

from engine_workloads import FOLDER, PROGRAMS, SQLITE, Workload, valgrind, whole_suite
from harness import Timing, duration, print_table, run, target

CACHEGRIND = valgrind("cachegrind", "--cache-sim=no")
MANY = "i=0; while [ $i -lt 200 ]; do /bin/true; i=$((i + 1)); done"


def beside_peers(workload: Workload, rounds: int, peer_rounds: int = 1, *peer_options: str) -> dict[str, Timing]:
    workload.time({"warm": workload.counted()}, 1)
    return {**workload.time({"native": [], "whittle": workload.counted()}, rounds),
            **workload.time({"cachegrind": [*CACHEGRIND, *peer_options]}, peer_rounds)}


def ratio(timings: dict[str, Timing], slower: str, faster: str) -> float:
    return timings[slower].seconds / timings[faster].seconds


def row(name: str, timings: dict[str, Timing]) -> list[str]:
    return [name, *(duration(timing.seconds) for timing in timings.values()),
            f"{ratio(timings, 'whittle', 'native'):.2f}x", f"{ratio(timings, 'cachegrind', 'whittle'):.1f}x"]


HEADINGS = ["Workload", "Native", "whittle", "Cachegrind", "whittle / native", "Cachegrind / whittle"]


def long_runs() -> None:
    with whole_suite() as suite:
        results = {workload.name: beside_peers(workload, 5) for workload in suite}
    print_table("Long runs", HEADINGS, (row(*result) for result in results.items()))
    slowdowns = [ratio(timings, "whittle", "native") for timings in results.values()]
    gains = [ratio(timings, "cachegrind", "whittle") for timings in results.values()]
    for label, count, most, least in (("first four", 4, 2.5, 5), ("all", len(results), 1.5, 9)):
        slowdown, gain = geometric_mean(slowdowns[:count]), geometric_mean(gains[:count])
        print("-", target(f"Geometric mean of {label}, {slowdown:.2f}x native; at most {most}x", slowdown <= most))
        print("-", target(f"Geometric mean of {label}, {gain:.1f}x faster than Cachegrind; at least {least}x",
                          gain >= least))
    print("-", target(f"Slowest, {max(slowdowns):.2f}x native; at most 2.2x", max(slowdowns) <= 2.2))
    native, ours, theirs = (timing.peak_bytes / 2**20 for timing in results["cc1plus"].values())
    print("-", target(f"Peak memory on cc1plus above the native {native:.0f} MiB, {ours - native:.0f} MiB; at most half"
                      f" of Cachegrind's {theirs - native:.0f} MiB", ours - native <= (theirs - native) / 2), "\n")


def short_runs() -> None:
    rows = []
    for workload, least, rounds in ((Workload("SQLite, default size", [SQLITE]), 8, 9),
                                    (Workload("`true`", ["/bin/true"]), 10, 31),
                                    (Workload("`python3 -c pass`", ["/usr/bin/python3", "-c", "pass"]), 10, 15),
                                    (Workload("200 small programs", ["sh", "-c", MANY]), 20, 3)):
        timings = beside_peers(workload, rounds, min(rounds // 3, 3), "--trace-children=yes")
        cold = workload.time({"cold": ["env", "WHITTLE_NO_CACHE=1", *workload.counted()]}, 3)["cold"]
        rows.append([*row(workload.name, timings), duration(cold.seconds),
                     target(f"{least}x", ratio(timings, "cachegrind", "whittle") >= least)])
    print_table("Short runs", [*HEADINGS, "whittle, cold", "Target"], rows)


def compilers_at_run_time() -> None:
    workloads = []
    if shutil.which("node"):
        workloads.append(Workload("node", ["node", PROGRAMS / "sorting.js"]))
    if shutil.which("javac"):
        run(["javac", "-d", FOLDER, PROGRAMS / "Sorting.java"])
        workloads.append(Workload("Java", ["java", "Sorting"]))
    results = {workload.name: beside_peers(workload, 3) for workload in workloads}
    print_table("JIT compilers", [*HEADINGS, "Target"],
                ([*row(name, timings), target("2x", ratio(timings, "cachegrind", "whittle") >= 2)]
                 for name, timings in results.items()))


def options_and_threads() -> None:
    sqlite = Workload("SQLite", [SQLITE, "--size", "45", "--memory"])
    options = {"plain": (), "`--hermetic`": ("--hermetic",), "`--region sqlite3_step`": ("--region", "sqlite3_step")}
    timings = sqlite.time({name: sqlite.counted(*words) for name, words in options.items()}, 5)
    costs = [(name, ratio(timings, name, "plain"), 1.15) for name in list(options)[1:]]
    if len(os.sched_getaffinity(0)) >= 2:
        run(["gcc", "-O2", "-pthread", PROGRAMS / "threads.c", "-o", FOLDER / "threads"])
        one, two = (Workload(count, ["./threads", count]) for count in "12")
        timings = {each.name: each.time({"whittle": each.counted()}, 3)["whittle"] for each in (one, two)}
        costs.append(("two busy threads, beside one", ratio(timings, "2", "1"), 1.2))
    print_table("Options and threads", ["With", "Time / plain", "Target"],
                ([name, f"{cost:.2f}x", target(f"{most}x", cost <= most)] for name, cost, most in costs))


if __name__ == "__main__":
    long_runs()
    short_runs()
    compilers_at_run_time()
    options_and_threads()
