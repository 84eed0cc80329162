"""Prints the lines of standard input in lower case, without those that came before."""

import sys


def normalise(tags: list[str]) -> list[str]:
    return [tag.strip().lower() for tag in tags]


def unique(tags: list[str]) -> list[str]:
    seen = []
    for tag in tags:
        if tag not in seen:
            seen.append(tag)
    return seen


if __name__ == "__main__":
    print("\n".join(unique(normalise(sys.stdin.readlines()))))
