"""SQLite's real amalgamation with two small edits, each built in a folder of its own.

Compiling it takes half a minute, so the builds are kept, for the tests and the benchmarks alike.
"""

import fcntl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples/sqlite"
ORIGINAL = ROOT / "build/sqlite"
WORKLOAD = ["./workload", "--size", "1", "--memory"]
COMMENTS = "/* A comment that moves every line. */\n" * 37
EXTRA_STORE = "{ static volatile char extra; extra = 1; }"


class Builds(NamedTuple):
    original: Path
    commented: Path
    with_store: Path


def with_extra_store(source: str) -> str:
    function = source.index("int sqlite3VdbeAddOp3(Vdbe *p, int op, int p1, int p2, int p3){")
    place = source.index("  pOp->p1 = p1;\n", function)
    return f"{source[:place]}  {EXTRA_STORE}\n{source[place:]}"


def build_copy(name: str, source: str) -> Path:
    folder = ORIGINAL.with_name(name)
    folder.mkdir(exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for file, text in {"sqlite3.h": (ORIGINAL / "sqlite3.h").read_text(), "sqlite3.c": source}.items():
            if not (folder / file).exists() or (folder / file).read_text() != text:
                (folder / file).write_text(text)
        subprocess.run(["make", "-s", "-C", EXAMPLE, f"OUT=../../build/{name}"], check=True)
    return folder


def build() -> Builds | None:
    """The folders of the three workloads, or None where SQLite's source cannot be had."""
    subprocess.run([EXAMPLE / "build.sh"], check=True)
    if not (ORIGINAL / "sqlite3.c").exists():
        return None
    source = COMMENTS + (ORIGINAL / "sqlite3.c").read_text()
    with ThreadPoolExecutor() as pool:
        commented = pool.submit(build_copy, "sqlite-comments", source)
        with_store = pool.submit(build_copy, "sqlite-store", with_extra_store(source))
    return Builds(ORIGINAL, commented.result(), with_store.result())
