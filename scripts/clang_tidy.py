"""Runs clang-tidy over many files in a fraction of the usual time.

Nearly all of clang-tidy's five to fifteen seconds a file go on library headers. Files with the same flags are therefore
read as one translation unit, which pays for those headers once. Files that define the same name are kept apart, and a
batch that still does not compile is halved until it does. A batch that passed is remembered by its preprocessed text.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("WHITTLE_BUILD", ROOT / "build"))
PASSED = BUILD / "clang-tidy-passed"
BATCH_FILES = 24

Flags = tuple[str, ...]

# Namespaces are not indented, so whatever a file defines at their level starts in the first column.
DEFINITION = re.compile(r"^(?:struct|class|enum(?: class)?) (\w+)|^(?!namespace|using \w+::|TEST)[\w\[].*?[ *&](\w+)"
                        r"(?:\(| =|\{|\[)", re.MULTILINE)


@dataclass(frozen=True)
class Batch:
    flags: Flags
    files: tuple[Path, ...]

    def arguments(self) -> list[str]:
        """The flags, with options that make the compiler read the batch's other files before its last."""
        return [*self.flags, *(word for file in self.files[:-1] for word in ("-include", str(file)))]

    def halves(self) -> list["Batch"]:
        middle = len(self.files) // 2
        return [Batch(self.flags, self.files[:middle]), Batch(self.flags, self.files[middle:])]


def built_flags() -> dict[Path, Flags]:
    """The flags of each file in the build, less those that only GCC knows or that do not change its meaning."""
    flags: dict[Path, Flags] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = re.sub(r"-isystem ", "-isystem", entry["command"])
        meaningful = (word for word in shlex.split(words)
                      if re.match(r"-(I|D|U|isystem|std=|m(?!tune)|fno-exceptions|fno-rtti|ffreestanding)", word))
        flags.setdefault(Path(entry["file"]).resolve(), tuple(meaningful))
    return flags


def plain_flags(file: Path) -> Flags:
    """The flags for a file outside the build: an example, or a program that a test compiles."""
    # _GNU_SOURCE is defined here because, in a batch, other files include headers before a file can define it.
    return ("-std=gnu17" if file.suffix == ".c" else "-std=gnu++20", "-D_GNU_SOURCE=", f"-I{ROOT}/include",
            f"-I{ROOT}/src")


def configurations(file: Path) -> tuple[Path, ...]:
    return tuple(folder / ".clang-tidy" for folder in file.parents if (folder / ".clang-tidy").exists())


def sources_covering(files: list[Path], built: list[Path]) -> list[Path]:
    """A header is checked through a source file that includes it: its namesake, or else the first one found."""
    sources = {file for file in files if file.suffix != ".h"}
    texts = {source: source.read_text() for source in [*sorted(sources), *built]
             if BUILD not in source.parents and source.suffix != ".S"}
    for header in (file for file in files if file.suffix == ".h"):
        if header.with_suffix(".cpp") in texts:
            sources.add(header.with_suffix(".cpp"))
            continue
        mention = re.compile(rf'#include "({header.parent.name}/|\S+/{header.parent.name}/)?{re.escape(header.name)}"')
        sources.update([source for source, text in texts.items() if mention.search(text)][:1])
    return sorted(sources)


def without_clashes(files: list[Path]) -> list[tuple[Path, ...]]:
    groups: list[tuple[list[Path], set[str]]] = []
    for file in files:
        names = {type_name or name for type_name, name in DEFINITION.findall(file.read_text())}
        group = next((group for group in groups if len(group[0]) < BATCH_FILES and not names & group[1]), None)
        if group is None:
            groups.append(([file], names))
        else:
            group[0].append(file)
            group[1].update(names)
    return [tuple(members) for members, _ in groups]


def plan(files: list[Path]) -> list[Batch]:
    """The largest batches come first, so that the cores finish together."""
    flags = built_flags()
    alike = defaultdict(list)
    for source in sources_covering(files, [source for source in flags if source.exists()]):
        alike[flags.get(source) or plain_flags(source), source.suffix, configurations(source)].append(source)
    batches = [Batch(key[0], group) for key, sources in alike.items() for group in without_clashes(sources)]
    return sorted(batches, key=lambda batch: -len(batch.files))


def fingerprint(batch: Batch) -> str:
    # -C and -dD keep the comments and macros, which checks read too.
    text = subprocess.run(["clang-19", "-E", "-C", "-dD", *batch.arguments(), batch.files[-1]], capture_output=True)
    settings = [path.read_bytes() for path in (*configurations(batch.files[-1]), Path(__file__))]
    return hashlib.sha256(b"\0".join([text.stdout, text.stderr, *settings])).hexdigest()


def findings(batch: Batch) -> str:
    stamp = PASSED / fingerprint(batch)
    if stamp.exists():
        return ""
    done = subprocess.run(["clang-tidy-19", "--quiet", batch.files[-1], "--", "-w", *batch.arguments()],
                          capture_output=True, text=True, errors="replace")
    found = "" if done.returncode == 0 else done.stdout or done.stderr or f"clang-tidy died on {batch.files[-1]}\n"
    if "[clang-diagnostic-" in found and len(batch.files) > 1:
        found = "".join(map(findings, batch.halves()))
    if not found:
        stamp.touch()
    return found


def passes(files: list[Path]) -> bool:
    """Prints each finding once, however many batches include its header."""
    batches = plan([ROOT / file for file in files])
    PASSED.mkdir(exist_ok=True)
    seen: set[str] = set()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for found in pool.map(findings, batches):
            for finding in re.split(r"^(?=.*:\d+:\d+: error: )", found, flags=re.MULTILINE):
                if finding and finding not in seen:
                    seen.add(finding)
                    print(finding, end="", flush=True)
    return not seen
