"""The only differences from 0.1.0 that are permitted: where it gave a wrong result, or left part of one out.

Each is as narrow as it can be, so that it hides no other. A line of shell that exists to show one ends in a comment.
"""

import re
from typing import Callable, NamedTuple


class Correction(NamedTuple):
    reason: str
    command: str  # A pattern that is found in the line of shell.
    difference: str  # A pattern for the whole of "PLACE: OLD became NEW".
    condition: Callable = lambda pair: True


def is_lower_bound_made_exact(pair):
    if pair.place.endswith("_at_least"):
        return True
    return pair.owners[-2].get("inclusive_at_least") and pair.new > pair.old


CORRECTIONS = [
    Correction("Output that could not be written was lost with status 0.",
               ">/dev/full", "status: 0 became 2"),
    Correction("A benchmark that was added together with its program failed the check as unmeasurable.",
               "# with a new benchmark", "status: 125 became 0"),
    Correction("A check said nothing of a benchmark that the change took out of whittle.toml.",
               "# with a removed benchmark", "/benchmarks/length: 1 became 2"),
    Correction("A tracked file named *.d passed for a record of dependencies, so a changed header was not built.",
               "# with a header that the rules leave out", "status: 0 became 1"),
    Correction("A program among the `inputs` was compared with itself, so any rise passed.",
               "# with the program among the inputs", "status: 0 became 125"),
    Correction("A region in a function that the linker had folded with another also counted the other's calls.",
               "# with folded functions", "status: 0 became 125"),
    Correction("A step of a history showed a renamed function as one that vanished and one that appeared.",
               "# with a renamed function",
               r"/steps/0/functions/(length: 2 became 1|0/old: 0 became \d+|0/delta: \d+ became 1000)"),
    Correction("The inclusive cost of an inlined function left out what it called, and so was only a lower bound.",
               "", r".*/\d+/(inclusive/\w+: \d+ became \d+|inclusive_at_least: True became '\(absent\)')",
               is_lower_bound_made_exact),
    Correction("A line whose whole cost was in code inlined at it had no row, even with a call graph.",
               "--by line.*# with a call graph", r"/rows/length: .*", lambda pair: pair.new > pair.old),
    Correction("A hermetic run whose count could vary gave no warning of that.",
               "--hermetic.*app (child|crash)", r"/warnings: '\(absent\)' became 'not repeatable, because .*"),
    Correction("The release's counts depend on rules that have been corrected, so a history says which points are its.",
               "# from the release's store", r"/warnings: '\(absent\)' became .*measured by an earlier whittle.*"),
]

seen = set()


def permits(command, pair):
    fitting = {each for each in CORRECTIONS if re.search(each.command, command)
               and re.fullmatch(each.difference, str(pair)) and each.condition(pair)}
    seen.update(fitting)
    return bool(fitting)
