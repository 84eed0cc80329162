"""Checks that includes run one way: a file may include from its own layer, and from those listed before it."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).resolve().parents[1]

# Folders of src/, lowest first. A file belongs to the layer of the very folder that it is in.
LAYERS = """
    base
    x86
    profile
    engine/protocol  engine/flow  engine/models  engine/translate  engine/translate/instruments
    engine/runtime/system  engine/runtime/arena  engine/runtime/memory  engine/runtime/cache  engine/runtime/counting
    engine/runtime/files  engine/runtime/tasks  engine/runtime/metering  engine/runtime/schedule
    engine/runtime/signals  engine/runtime/lifecycle  engine/runtime/syscalls  engine/runtime
    engine/launcher
    symbols/elf  symbols/dwarf  symbols/cache  symbols/naming  symbols/sizes
    formats/callgrind  formats
    measure
    analysis/rollup  analysis/pairing  analysis/diff  analysis/annotate
    workspace
    project/config  project/store  project/run  project/gate  project/history
    output
    report/profile  report/diff  report/project  report/html
    clock
    stopwatch
    cli  cli/commands
""".split()

# Files that stand above their own folder's layer.
PLACED = {"cli/main.cpp": "cli/commands",
          **{f"engine/translate/{name}.{suffix}": "engine/translate/instruments"
             for name in ("block_emitter", "translator") for suffix in ("h", "cpp")}}


def layer_of(name: str) -> str:
    return PLACED.get(name, str(PurePosixPath(name).parent))


def faults(name: str, text: str) -> Iterator[str]:
    """For the file src/NAME."""
    layer = layer_of(name)
    if layer not in LAYERS:
        yield f"src/{name}: its folder is no layer; add it to LAYERS in scripts/layers.py"
        return
    for number, line in enumerate(text.splitlines(), 1):
        included = re.match(r'\s*#\s*include "(.+/.+)"', line)
        if included and layer_of(included[1]) not in LAYERS[:LAYERS.index(layer) + 1]:
            yield f"src/{name}:{number}: {layer} may not include {included[1]}, which is not in an earlier layer"


def is_checked(file: Path) -> bool:
    return file.parts[0] == "src" and file.suffix in (".cpp", ".h", ".S", ".def")


def passes(files: list[Path]) -> bool:
    found = [fault for file in files for fault in faults(str(file.relative_to("src")), (ROOT / file).read_text())]
    print(*found, sep="\n", end="\n" if found else "")
    return not found
