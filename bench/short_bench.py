"""Short work and trees of processes: whole commands, profile written, beside the native run and Cachegrind."""

from dataclasses import replace
from pathlib import Path

from engine_workloads import SHORT_WORK, Suite, Workload
from harness import Command, option_parser
from shared_core import Cells, share_core

HEADINGS = ["Native", "whittle", "whittle / native"]
EMPTY_THE_CACHE = 'rm -rf "$XDG_CACHE_HOME"'


def after(step: str, command: Command) -> Command:
    return replace(command, words=["sh", "-ec", f'{step}; exec "$@"', "sh", *command.words])


def warm(suite: Suite, whittle: Path, title: str, names: tuple[str, ...]) -> None:
    def measure(workload: Workload) -> Cells:
        counted = workload.counted(whittle)
        native, ours = suite.share_core(workload.under(), counted)
        cachegrind = workload.valgrind("cachegrind", "--cache-sim=no", "--trace-children=yes")
        theirs, beside_theirs = share_core(cachegrind, counted, trials=1)
        return [native, ours, ours / native, theirs / beside_theirs]

    suite.print_ratios(title, [*HEADINGS, "Cachegrind / whittle"], names, measure)


def cold(suite: Suite, whittle: Path) -> None:
    def measure(workload: Workload) -> Cells:
        counted = workload.counted(whittle)
        own_cache = {**(counted.env or {}), "XDG_CACHE_HOME": str(workload.home / "cold-cache")}
        native, ours = suite.share_core(workload.under(), after(EMPTY_THE_CACHE, replace(counted, env=own_cache)))
        return [native, ours, ours / native]

    suite.print_ratios("With an empty cache", HEADINGS, ("true", *SHORT_WORK), measure)


def main() -> None:
    with Suite(option_parser(__doc__).parse_args()) as suite:
        whittle = suite.add_build()
        warm(suite, whittle, "Warm", SHORT_WORK)
        warm(suite, whittle, "Warm, the least that a run can cost", ("true",))
        cold(suite, whittle)


if __name__ == "__main__":
    main()
