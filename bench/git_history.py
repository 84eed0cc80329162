"""Generates a git repository with a long history, which is the same every time."""

import os
import random
from collections.abc import Iterator
from pathlib import Path

from harness import Command, run

FILES = 120
COMMITS = 3000
WORDS = "count index buffer size next node value state result error name offset length table entry flags".split()
ENVIRONMENT = {**{name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
               "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def _data(text: str) -> str:
    return f"data {len(text)}\n{text}\n"


def _history() -> Iterator[str]:
    """In the language of `git fast-import`. Each commit edits a few files, and now and then renames one."""
    draw = random.Random(1)

    def lines(count: int) -> list[str]:
        forms = ("  {}_{} = {}({});\n", "  if ({} < {}->{}) return {};\n", "}}\n\nint {}_{}(struct {} *{}) {{\n")
        return [form.format(*draw.choices(WORDS, k=4)) for form in draw.choices(forms, (6, 3, 1), k=count)]

    files = {f"{draw.choice(WORDS)}/file{number}.c": lines(draw.randrange(50, 600)) for number in range(FILES)}
    for commit in range(COMMITS):
        yield (f"commit refs/heads/main\ncommitter A <a@example.org> {1_600_000_000 + 3600 * commit} +0000\n"
               + _data("Change the " + " ".join(draw.choices(WORDS, k=5))))
        for path in draw.sample(list(files), draw.randint(1, 5) if commit else FILES):
            text = files[path]
            for _ in range(draw.randint(1, 4)):
                start = draw.randrange(len(text) + 1)
                text[start:start + draw.randrange(6)] = lines(draw.randrange(6))
            if commit and draw.random() < 0.03:
                yield f"D {path}\n"
                del files[path]
                path = f"{draw.choice(WORDS)}/{Path(path).name}"
                files[path] = text
            yield f"M 644 inline {path}\n" + _data("".join(text))


def write(repository: Path) -> None:
    run(["git", "init", "--bare", "--initial-branch=main", repository], env=ENVIRONMENT)
    script = repository / "history"
    with script.open("w") as file:
        file.writelines(_history())
    Command(["git", "-c", "pack.compression=0", "fast-import"], repository, ENVIRONMENT, script).time()
    script.unlink()
    run(["git", "repack", "-adF", "--threads=1", "--window=4"], repository, ENVIRONMENT)
