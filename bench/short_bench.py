"""Short work and trees of processes: whole commands, profile written, beside the native run and Cachegrind."""

import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from engine_workloads import SHORT_WORK, SQLITE, Suite, Workload, ratio_of
from harness import Command, option_parser, run
from shared_core import Cells

HEADINGS = ["Native", "whittle", "whittle / native"]
PAGE_BYTES = 4096
EMPTY_THE_CACHE = 'rm -rf "$XDG_CACHE_HOME"'


def after(step: str, command: Command) -> Command:
    """The step's own cost counts against whittle."""
    return replace(command, words=["sh", "-ec", f'{step}; exec "$@"', "sh", *command.words])


def warm(suite: Suite, whittle: Path, title: str, names: tuple[str, ...]) -> None:
    def measure(workload: Workload) -> Cells:
        counted = workload.warmed(whittle)
        native, ours = suite.share_core(workload.under(), counted)
        peer = suite.beside_valgrind(workload, counted, "cachegrind", "--cache-sim=no", "--trace-children=yes")
        return [native, ours, ours / native, *ratio_of(peer)]

    suite.print_ratios(title, [*HEADINGS, *suite.valgrind_heading("Cachegrind")], names, measure)


def cold(suite: Suite, whittle: Path) -> None:
    def measure(workload: Workload) -> Cells:
        counted = workload.counted(whittle)
        own_cache = {**(counted.env or {}), "XDG_CACHE_HOME": str(workload.home / "cold-cache")}
        native, ours = suite.share_core(workload.under(), after(EMPTY_THE_CACHE, replace(counted, env=own_cache)))
        return [native, ours, ours / native]

    suite.print_ratios("With an empty cache", HEADINGS, ("true", *SHORT_WORK), measure)


def as_if_rebuilt(program: Path) -> str:
    """A step that makes ./program new to whittle: it gets another build ID, and other bytes after its code."""
    headers = run(["readelf", "--wide", "--segments", "--notes", program])
    build_id = bytes.fromhex(re.findall(r"Build ID: (\w+)", headers)[0])
    offset, size = (int(field, 16) for field in re.findall(r"LOAD +(\w+) \w+ \w+ (\w+) \w+ R E", headers)[0])
    if -(offset + size) % PAGE_BYTES < 8:
        sys.exit(f"{program} has no padding after its code.")
    return "; ".join(f"dd if=/dev/urandom of=program bs=1 count=8 seek={place} conv=notrunc status=none"
                     for place in (program.read_bytes().index(build_id), offset + size))


def sqlite(suite: Suite, whittle: Path) -> None:
    def measure(workload: Workload) -> Cells:
        shutil.copy(SQLITE, workload.home / "start/program")
        copy = replace(workload, words=["./program"])
        native, rebuilt, again = suite.share_core(copy.under(), after(as_if_rebuilt(SQLITE), copy.counted(whittle)),
                                                  workload.warmed(whittle))
        return [native, rebuilt / native, again / native]

    suite.print_ratios("A new build", ["Native", "Just rebuilt / native", "Warm / native"], ["sqlite-small"], measure)


def main() -> None:
    with Suite(option_parser(__doc__).parse_args()) as suite:
        whittle = suite.add_build()
        warm(suite, whittle, "Warm", SHORT_WORK)
        warm(suite, whittle, "Warm, the least that a run can cost", ("true",))
        cold(suite, whittle)
        sqlite(suite, whittle)


if __name__ == "__main__":
    main()
