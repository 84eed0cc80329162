"""Reads the steps of a page of the guide, and compares the output that it shows with the real one.

A `console` block holds commands, each after `$ ` and followed by its output, in which a line of `...` stands for any
number of lines. A `diff` block is an edit: `--- FILE`, then lines that start with `-`, `+` or a space. A `toml` block
that opens with `# FILE` is the text that the reader adds to that file.

Counts do not depend on the processor, since whittle shows each program the same one. They do depend on the compiler and
the libraries, so a page ends with a comment that names those that it was recorded with. With the same ones, every word
must be the same and every figure close. With others, rows may come and go, and only the page's conclusions are held.
"""

import re
from dataclasses import dataclass

CUT = "..."
FIGURE = re.compile(r"(?<![\w.:/-])[-+]?\d+(?:,\d{3})*(?:\.\d+)?")
# These are a commit's name and date, the address of a function with no name, the unit of a time, and the number of
# system calls, which follows the file system's block size.
VARYING = re.compile(r"\b[0-9a-f]{10}\b|\d{4}-\d\d-\d\d|\bfn_0x\w+|(?<=\d) (?:µs|ms|s)\b|[\d,]+(?= +Sys )")
# The folder's name and the loader's list of libraries move a count a little, as does a patch release of a library.
TOLERANCE = 0.02


@dataclass
class Command:
    text: str
    shown: list
    span: tuple  # Where the shown lines are in the page.


@dataclass
class Edit:
    file: str
    old: str  # Empty where the new text goes at the end.
    new: str


def steps_of(page):
    for block in re.finditer(r"^```(console|diff|toml)\n(.*?)^```$", page, re.M | re.S):
        first, *lines = block[2].splitlines(keepends=True)
        if block[1] == "console":
            for step in re.finditer(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block[2], re.M):
                yield Command(step[1], step[2].splitlines(), tuple(block.start(2) + end for end in step.span(2)))
        elif block[1] == "diff":
            old, new = ("".join(line[1:] or line for line in lines if line[0] != other) for other in "+-")
            yield Edit(first.removeprefix("--- ").strip(), old, new)
        elif named := re.fullmatch(r"# (\S+)\n", first):
            yield Edit(named[1], "", "".join(lines))


def words_of(line):
    """Columns move as figures grow, so blanks are not compared."""
    return FIGURE.sub("#", VARYING.sub("", line)).split()


def figures_of(line):
    return FIGURE.findall(VARYING.sub("", line))


def is_close(shown, real):
    """A figure with decimals may also have been rounded the other way."""
    old, new = (float(figure.replace(",", "")) for figure in (shown, real))
    last_digit = 10 ** -len(shown.partition(".")[2]) if "." in shown else 0
    return abs(new - old) <= max(TOLERANCE * abs(old), 1.01 * last_digit)


def has_same_words(shown, real):
    return words_of(shown) == words_of(real)


def has_same_figures(shown, real):
    return has_same_words(shown, real) and all(map(is_close, figures_of(shown), figures_of(real)))


def excerpt(shown, real, is_same):
    """The real lines, cut as the shown ones are, or None if they do not fit."""
    if not shown:
        return None if real else []
    if shown[0] == CUT:
        rests = (excerpt(shown[1:], real[start:], is_same) for start in range(len(real) + 1))
    else:
        rests = [excerpt(shown[1:], real[1:], is_same)] if real and is_same(shown[0], real[0]) else []
    return next(([CUT if shown[0] == CUT else real[0], *rest] for rest in rests if rest is not None), None)


def lost_conclusions(shown, real):
    """What holds with any compiler: the first source line that is named, each large change and each failed budget."""
    shown, real = "\n".join(shown), "\n".join(real)
    lost = [place for place in re.findall(r"\w+\.\w+:\d+\b", shown)[:1] if place not in real]
    change = r"^(\w+) +[-+][\d,]+ +([-+][\d.]+)%"
    real_changes = dict(re.findall(change, real, re.M)[::-1])
    for event, percent in re.findall(change, shown, re.M):
        if abs(float(percent)) > 25 and float(real_changes.get(event, 0)) / float(percent) < 0.5:
            lost.append(f"{event} {percent}%")
    failure = r"^(\S+) .* over budget$"
    return lost + sorted(set(re.findall(failure, shown, re.M)) - set(re.findall(failure, real, re.M)))


def lost_speed_up(shown, real):
    """Times are the machine's own, and another processor may reverse a close result, but not one of a quarter."""
    old, new = (re.findall(r": ratio ([\d.]+),", "\n".join(lines)) for lines in (shown, real))
    return [f"ratio {ratio}" for ratio in old if float(ratio) < 0.75 and not (new and float(new[0]) < 1)]


def faults(command, real, has_same_tools):
    if command.text.startswith("whittle time"):
        return lost_speed_up(command.shown, real)
    if not has_same_tools and command.text != "echo $?":
        return lost_conclusions(command.shown, real)
    if excerpt(command.shown, real, has_same_figures) is not None:
        return []
    absent = [line for line in command.shown if line != CUT and not any(has_same_figures(line, it) for it in real)]
    return absent or ["the order of the lines, or a cut that is not marked"]


def recorded(command, real):
    """The page's cuts are kept where the words still fit. Otherwise the author gets all of the output to cut again."""
    for is_same in has_same_figures, has_same_words:
        if (lines := excerpt(command.shown, real, is_same)) is not None:
            return lines
    return real
