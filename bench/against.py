#!/usr/bin/env python3
"""Compares the CPU time of this build's engine with another build's, and prints one Markdown report."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from engine_workloads import JITS, LONG, SHORT, Suite, Workload
from harness import BUILD, ROOT, option_parser, run
from run import machine
from shared_core import Cells, print_ratios


class Section(NamedTuple):
    title: str
    workloads: tuple[str, ...]
    options: tuple[str, ...] = ()


SECTIONS = {
    "long": Section("Long runs", LONG),
    "short": Section("Short runs", SHORT),
    "jit": Section("JIT compilers", JITS),
    "hermetic": Section("`--hermetic`", ("sqlite", "python", "python-start", "200-programs"), ("--hermetic",)),
    "calls": Section("`--calls`", LONG, ("--calls",)),
    "cache-sim": Section("`--cache-sim`", LONG, ("--cache-sim",)),
}


def build_of(against: str) -> Path:
    """The folder that `against` names, or else a build of that revision, which is kept for the next time."""
    if Path(against, "whittle").is_file():
        return Path(against).resolve()
    found = subprocess.run(["git", "rev-parse", "--verify", "--quiet", "--end-of-options", f"{against}^{{commit}}"],
                           cwd=ROOT, stdout=subprocess.PIPE, text=True)
    if found.returncode != 0:
        sys.exit(f"{against} is neither a folder that holds a built whittle nor a revision.")
    commit = found.stdout.strip()
    tree = BUILD / "bench-against" / commit
    print(f"Building {against} in {tree}", file=sys.stderr)
    if not tree.exists():
        tree.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=tree.parent) as scratch:
            run(["git", "archive", "--prefix=tree/", f"--output={scratch}/tree.tar", commit], ROOT)
            run(["tar", "--extract", "--file=tree.tar"], Path(scratch))
            Path(scratch, "tree").rename(tree)
    if not os.environ.get("WHITTLE_NO_APT"):
        subprocess.run([tree / "scripts/packages.sh", "build"], stdout=sys.stderr, check=True)
    # With a developer's flags, ccache already has most of the objects.
    configure = ["--preset", "release", "-DWHITTLE_DEVELOPER=ON", "--no-warn-unused-cli", "--log-level=WARNING"]
    for step in (configure, ["--build", "build", "--target", "whittle", "whittle-runtime"]):
        if subprocess.run(["cmake", *step], cwd=tree, stdout=sys.stderr).returncode != 0:
            sys.exit(f"{against} does not build.")
    return tree / "build"


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--against", default=str(BUILD), help="a revision or a build folder (default: this build)")
    parser.add_argument("--disable", default="", metavar="NAMES", help="WHITTLE_DISABLE, for the new side alone")
    parser.add_argument("sections", nargs="*", default=list(SECTIONS), help=f"any of: {', '.join(SECTIONS)}")
    options = parser.parse_args()
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        sys.exit(f"A comparison has no section called {unknown[0]}; choose from {', '.join(SECTIONS)}.")

    with Suite(options) as suite:
        sections = [SECTIONS[name] for name in options.sections if any(map(suite.wants, SECTIONS[name].workloads))]
        if not sections:
            sys.exit("None of those sections has any of those workloads.")
        new_build, old_build = suite.add_build(), suite.add_build(build_of(options.against))
        without = f" without {options.disable}" if options.disable else ""
        print(f"# This build{without} (new) against {options.against} (old)\n\n{machine()}\n")

        def compare(section: Section) -> Cells:
            def measure(workload: Workload) -> Cells:
                old, new = suite.share_core(
                    workload.warmed(old_build, *section.options, WHITTLE_DISABLE=""),
                    workload.warmed(new_build, *section.options, WHITTLE_DISABLE=options.disable))
                return [old, new, new / old]

            return [section.title,
                    *suite.print_ratios(section.title, ["Old", "New", "New / old"], section.workloads, measure, ".3f")]

        means = list(map(compare, sections))
        if len(means) > 1:
            print_ratios("Summary", ["Section", "New / old"], means, ".3f")


if __name__ == "__main__":
    main()
