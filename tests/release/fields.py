"""Finds what a script that was written against an old JSON value would miss in a new one."""

import re
from typing import Any, NamedTuple

ABSENT = "(absent)"
# Under either build these are null where the run was too short to tell.
UNCERTAIN = "/step_ns", "/drift", "/across_cores"


class Pair(NamedTuple):
    place: str  # Such as "/rows/3/self/Ir".
    old: Any
    new: Any
    owners: tuple = ()  # The old objects that hold it, from the outermost.

    def __str__(self):
        return f"{self.place}: {self.old!r:.300} became {self.new!r:.300}"

    def differs(self):
        # Python takes 1, 1.0 and True for equal, and a typed reader of JSON does not.
        return (type(self.old), self.old) != (type(self.new), self.new)


def kind_of(value):
    # A time that happens to be whole is printed without a point.
    return "number" if type(value) in (int, float) else type(value).__name__


def warning_pairs(old, new, place):
    """Pairs what each warning says is wrong. The advice after its semicolon is for people, and may improve."""
    old, new = ({text.partition("; ")[0] for text in side} for side in (old, new))
    return [Pair(place, text if text in old else ABSENT, text if text in new else ABSENT) for text in sorted(old | new)]


def in_step(old, new):
    """Rows whose costs vary come in any order, so those that have names are paired by name and file."""
    if not all(isinstance(row, dict) and "name" in row for row in old + new):
        return old, new
    old_rows, new_rows = ({(row["name"], row.get("file")): row for row in side} for side in (old, new))
    shared = [key for key in old_rows if key in new_rows]
    return ([old_rows[key] for key in shared], [new_rows[key] for key in shared]) if shared else (old, new)


def pairs(old, new, varying=None, place="", owners=()):
    """Each old value with the new one in its place. New fields are free, but a list must keep its length and order.

    At the places that match `varying`, only types are paired, and a list may have any length but 0.
    """
    varies = varying is not None and re.match(varying, place)
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            if name in new:
                yield from pairs(value, new[name], varying, f"{place}/{name}", (*owners, old))
            else:
                yield Pair(f"{place}/{name}", value, ABSENT, (*owners, old))
    elif isinstance(old, list) and isinstance(new, list) and place.endswith("/warnings"):
        yield from [] if varies else warning_pairs(old, new, place)
    elif isinstance(old, list) and isinstance(new, list):
        if not varies:
            yield Pair(f"{place}/length", len(old), len(new))
        elif old:
            yield Pair(f"{place}/has items", True, bool(new))
            old, new = in_step(old, new)
        for index, (old_item, new_item) in enumerate(zip(old, new)):
            yield from pairs(old_item, new_item, varying, f"{place}/{index}", owners)
    elif not varies:
        yield Pair(place, old, new, owners)
    elif not (place.endswith(UNCERTAIN) and None in (old, new)):
        yield Pair(place, kind_of(old), kind_of(new))
