"""Plain counting: whole commands, profile written, beside the native run and Cachegrind."""

import os
from pathlib import Path
from statistics import median

from engine_workloads import JITS, LONG, PROGRAMS, Suite, Workload, ratio_of
from harness import duration, option_parser, print_table, run
from shared_core import Cells

HEADINGS = ["Native", "whittle", "whittle / native"]
MEBIBYTE = 2**20


def beside_peers(suite: Suite, whittle: Path, title: str, names: tuple[str, ...]) -> None:
    peaks: dict[str, list[int]] = {}

    def measure(workload: Workload) -> Cells:
        counted = workload.warmed(whittle)
        native, ours = suite.share_core(workload.under(), counted)
        peer = suite.beside_valgrind(workload, counted, "cachegrind", "--cache-sim=no")
        peaks[workload.title] = [cost.peak_bytes // MEBIBYTE for cost in (native, ours, *peer[:1])]
        return [native, ours, ours / native, *ratio_of(peer)]

    suite.print_ratios(title, [*HEADINGS, *suite.valgrind_heading("Cachegrind")], names, measure)
    if "cc1plus" in peaks:
        native, *tools = peaks["cc1plus"]
        added = (f"{tool} adds {peak - native} MiB" for tool, peak in zip(("whittle", "Cachegrind"), tools))
        print(f"cc1plus takes {native} MiB by itself. {', and '.join(added)}.\n")


def options(suite: Suite, whittle: Path) -> None:
    def measure(workload: Workload) -> Cells:
        plain, hermetic, region = suite.share_core(workload.warmed(whittle), workload.warmed(whittle, "--hermetic"),
                                                   workload.warmed(whittle, "--region", "sqlite3_step"))
        return [plain, hermetic / plain, region / plain]

    suite.print_ratios("Options", ["Plain", "`--hermetic` / plain", "`--region sqlite3_step` / plain"], ["sqlite"],
                       measure)


def threads(suite: Suite, whittle: Path) -> None:
    """This one is in wall time: it asks whether two counted threads really run in parallel."""
    home = suite.home("threads")
    run(["gcc", "-O2", "-pthread", PROGRAMS / "threads.c", "-o", home / "threads"])
    one, two = (Workload(count, [home / "threads", count], home).counted(whittle) for count in "12")
    one.time()
    turns = [(one.time().wall_seconds, two.time().wall_seconds) for _ in range(suite.options.trials)]
    print_table("Two busy threads beside one, each with the same work, in wall time", ["", "One", "Two", "Two / one"],
                [["whittle", *(duration(median(times)) for times in zip(*turns)),
                  f"{median(pair / single for single, pair in turns):.2f}x"]])


def main() -> None:
    with Suite(option_parser(__doc__).parse_args()) as suite:
        whittle = suite.add_build()
        beside_peers(suite, whittle, "Long runs", LONG)
        beside_peers(suite, whittle, "JIT compilers", JITS)
        options(suite, whittle)
        if not suite.options.workloads and len(os.sched_getaffinity(0)) >= 2:
            threads(suite, whittle)


if __name__ == "__main__":
    main()
