"""The only differences from 0.1.0 that are permitted: its wrong results, since corrected."""

import re
from typing import NamedTuple


class Correction(NamedTuple):
    command: str  # A pattern that is found in the command line.
    difference: str  # A pattern for the whole of "PLACE: OLD became NEW".
    reason: str


CORRECTIONS = [
]

seen = set()


def permits(command, difference):
    fitting = {each for each in CORRECTIONS if re.search(each.command, command)
               and re.fullmatch(each.difference, difference)}
    seen.update(fitting)
    return bool(fitting)
