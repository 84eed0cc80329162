"""Checks two rules of src/.

Includes run one way: a file may include from its own layer, and from those listed before it. And nothing outside x86/
and engine/ knows x86, so that whittle builds for any processor and reports on any processor's profile.
"""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).resolve().parents[1]

# Folders of src/, lowest first. A file belongs to the layer of the very folder that it is in.
LAYERS = """
    base
    x86
    profile
    engine/protocol  engine/flow  engine/models  engine/turns  engine/harnesses
    engine/translate  engine/translate/hot  engine/translate/instruments
    engine/runtime/system  engine/runtime/arena  engine/runtime/memory  engine/runtime/cache  engine/runtime/counting
    engine/runtime/files  engine/runtime/tasks  engine/runtime/metering  engine/runtime/schedule
    engine/runtime/signals  engine/runtime/turns  engine/runtime/lifecycle  engine/runtime/syscalls  engine/runtime
    engine/store  engine/launcher
    symbols/elf  symbols/dwarf  symbols/cache  symbols/naming  symbols/sizes
    formats/callgrind  formats
    measure/harnesses  measure
    analysis/flow  analysis/rollup  analysis/pairing  analysis/diff  analysis/annotate
    analysis/advice  analysis/advice/rules  analysis/growth  analysis/feedback
    valgrind
    workspace
    project/config  project/store  project/run  project/gate  project/history  project/growth
    output
    report/profile  report/advice  report/diff  report/project  report/growth  report/html
    clock
    stopwatch
    cli  cli/commands
""".split()

# Files that stand above their own folder's layer.
PLACED = {"analysis/advice/advice.cpp": "analysis/advice/rules",
          "cli/main.cpp": "cli/commands", "measure/run_options.h": "measure/harnesses",
          **{f"engine/translate/{name}.{suffix}": "engine/translate/instruments"
             for name in ("block_emitter", "translator") for suffix in ("h", "cpp")}}

X86_FOLDERS = ("x86/", "engine/")

SIGNS_OF_X86 = {
    "the x86 folder": r'#\s*include ["<]x86/|\bx86::|\bnamespace .*\bx86\b',
    "Zydis": r"<Zydis",
    "an x86 relocation": r"\bR_X86",
    "x86's machine number": r"\bEM_X86|\bArchitecture\b[\w ]*[{(]62[})]",
    "a test for x86": r"\b__(x86_64|amd64)",
    "x86 intrinsics": r"<(\w*intrin|cpuid)\.h>|\b__builtin_(ia32|cpu)_",
    "inline assembly": r"\b__asm|\basm\s*(\(|volatile\b|__volatile__\b|inline\b|goto\b)",
}

# The files that may show one of those signs, each with its reason.
X86_EXCEPTIONS = {
    # Lists the functions of x86/ under their machine number, by which all other code finds them.
    "symbols/elf/instruction_set.cpp": {"the x86 folder"},
    # Picks the host's time counter: that of x86/, or Arm's, which takes two lines of assembly.
    "clock/host_counter.cpp": {"the x86 folder", "inline assembly"},
    # Format 1 of the profile has no field for the architecture, because it could hold instructions of only this one.
    "profile/sections.cpp": {"x86's machine number"},
}


def layer_of(name: str) -> str:
    return PLACED.get(name, str(PurePosixPath(name).parent))


def included_from_src(line: str) -> str | None:
    """The compiler finds our headers in angle brackets too."""
    found = re.match(r'\s*#\s*include (["<])(.+?/.+?)[">]', line)
    return found[2] if found and (found[1] == '"' or layer_of(found[2]) in LAYERS) else None


def direction_faults(name: str, text: str) -> Iterator[str]:
    """For the file src/NAME."""
    layer = layer_of(name)
    if layer not in LAYERS:
        yield f"src/{name}: its folder is no layer; add it to LAYERS in scripts/layers.py"
        return
    for number, line in enumerate(text.splitlines(), 1):
        included = included_from_src(line)
        if included and layer_of(included) not in LAYERS[:LAYERS.index(layer) + 1]:
            yield f"src/{name}:{number}: {layer} may not include {included}, which is not in an earlier layer"


def x86_faults(name: str, text: str) -> Iterator[str]:
    """For the file src/NAME."""
    if name.startswith(X86_FOLDERS):
        return
    for number, line in enumerate(text.splitlines(), 1):
        for sign, pattern in SIGNS_OF_X86.items():
            if sign not in X86_EXCEPTIONS.get(name, ()) and re.search(pattern, line):
                yield f"src/{name}:{number}: only src/x86 and src/engine may use {sign}; move this code to src/x86"


def faults(name: str, text: str) -> list[str]:
    return [*direction_faults(name, text), *x86_faults(name, text)]


def is_checked(file: Path) -> bool:
    return file.parts[0] == "src" and file.suffix in (".cpp", ".h", ".S", ".def")


def passes(files: list[Path]) -> bool:
    found = [fault for file in files for fault in faults(str(file.relative_to("src")), (ROOT / file).read_text())]
    print(*found, sep="\n", end="\n" if found else "")
    return not found
