"""Checks that the build names every source and test. One that it leaves out would never be compiled or run."""

import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# The tests compile the programs in the other folders of tests/ by themselves.
COMPILED = ("src/", "packaging/", "pagepack/", "tests/unit/", "tests/fuzz/")


def is_checked(file: Path) -> bool:
    if file.is_relative_to("examples/guide"):  # Each is a project of its own.
        return False
    if file.suffix in (".c", ".cpp", ".S", ".js", ".css"):
        return str(file).startswith(COMPILED)
    if file.suffix == ".py":
        return file.name.startswith("test_")
    return file.name == "CMakeLists.txt" and len(file.parts) > 1


def words_of(cmake_file: Path) -> set[str]:
    """The words outside comments, each less any variable that it starts with, and those of the files included."""
    text = re.sub(r"#.*", "", cmake_file.read_text())
    words = {re.sub(r"^\$\{\w+\}/", "", word) for word in re.split(r'[\s()"]+', text)}
    included = re.findall(r"\binclude\(([\w/.]+\.cmake)\)", text)
    return words.union(*(words_of(cmake_file.parent / name) for name in included))


@cache
def words_in(folder: Path) -> set[str]:
    return {word for file in (*folder.glob("CMakeLists.txt"), *folder.glob("*.cmake")) for word in words_of(file)}


def is_named(file: Path, root: Path) -> bool:
    """Whether a CMake file in its folder or above has its path. A CMakeLists.txt goes by the name of its folder."""
    if file.name == "CMakeLists.txt":
        return any(Path(word).name == file.parent.name for above in file.parents[1:] for word in words_in(root / above))
    return any(str(file.relative_to(above)) in words_in(root / above) for above in file.parents)


def passes(files: list[Path]) -> bool:
    unnamed = [file for file in files if not is_named(file, ROOT)]
    for file in unnamed:
        print(f"{file}: no CMake file in its folder or above names it; add it to the list that it belongs in")
    return not unnamed
