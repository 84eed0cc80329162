"""--cache-sim beside Cachegrind's simulation, --calls beside Callgrind, --heap beside DHAT, and extreme call trees."""

from collections.abc import Sequence
from pathlib import Path

from engine_workloads import ALLOCATING, LONG, PROGRAMS, Suite, Workload, ratio_of
from harness import duration, option_parser, print_table, run
from shared_core import Cells

GEOMETRY = ("--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64")


def compare(suite: Suite, whittle: Path, option: str, peer: str, *peer_options: str,
            workloads: Sequence[str] = LONG) -> None:
    def measure(workload: Workload) -> Cells:
        counted = workload.warmed(whittle, option)
        native, ours = suite.share_core(workload.under(), counted)
        theirs = suite.beside_valgrind(workload, counted, peer.lower(), *peer_options)
        return [native, ours, ours / native, *ratio_of(theirs)]

    suite.print_ratios(f"`{option}`", ["Native", "whittle", "whittle / native", *suite.valgrind_heading(peer)],
                       workloads, measure)


def extreme_trees(suite: Suite, whittle: Path) -> None:
    home = suite.home("paths")
    run(["gcc", "-O1", "-g", PROGRAMS / "paths.c", "-o", home / "paths"])
    rows = []
    for title, shape in (("a million deep", "deep"), ("ten million paths", "wide")):
        workload = Workload(title, [home / "paths", shape], home, as_user=["prlimit", "--stack=268435456"])
        counted = workload.counted(whittle, "--calls").time()
        rows.append([title, duration(counted.cpu_seconds), f"{counted.peak_bytes / 2**20:.0f} MiB"])
    print_table("Extreme call trees", ["Tree", "CPU time", "Peak memory"], rows)


def main() -> None:
    with Suite(option_parser(__doc__).parse_args()) as suite:
        whittle = suite.add_build()
        compare(suite, whittle, "--cache-sim", "Cachegrind", "--cache-sim=yes", *GEOMETRY)
        compare(suite, whittle, "--calls", "Callgrind")
        compare(suite, whittle, "--heap", "DHAT", workloads=ALLOCATING)
        if not suite.options.workloads:
            extreme_trees(suite, whittle)


if __name__ == "__main__":
    main()
