"""Gathers the licences of all that the portable archive's programs hold.

No list is kept by hand. The linker's map names the archives, and Ninja's record of headers names the libraries that are
compiled in or embedded. dpkg tells which package each file came from, and Debian gives every package a copyright file.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COMMON_LICENCES = Path("/usr/share/common-licenses")
# A licence that is only a list of exceptions to another needs that one too.
BASES = {"LGPL": "GPL-3", "LGPL-3": "GPL-3"}

INTRODUCTION = """\
bin/whittle and libexec/whittle/whittle-runtime hold code from these Debian packages, unchanged. The file of each
package's name is its copyright file. The texts that those place in /usr/share/common-licenses are in common-licenses
here. whittle's own licence is ../copyright.

The GNU C library and elfutils are under the GNU Lesser General Public License, and are linked statically. To use a
changed version of either, install it, and run `make portable` in whittle's source at the commit that
`whittle --version` names. To get the source of any package below, run `apt-get source SOURCE=VERSION` on Debian, or
look in Debian's snapshot archive. Whoever passes this archive on must offer that source, and whittle's, with it.

PACKAGE: SOURCE=VERSION

"""


def linked_files(build: Path) -> set[str]:
    return set(re.findall(r"^LOAD (/.*)", (build / "src/cli/whittle-static.map").read_text(), re.MULTILINE))


def included_files(build: Path) -> set[str]:
    """Of the objects of src/. With -n, Ninja does not rewrite its records."""
    records = subprocess.run(["ninja", "-C", build, "-n", "-t", "deps"], stdout=subprocess.PIPE, text=True, check=True)
    return {line.strip() for record in records.stdout.split("\n\n") if record.startswith("src/")
            for line in record.splitlines()[1:]}


def foreign_files(build: Path) -> set[Path]:
    """Link-time optimisation leaves the names of temporary objects in the map, and those are gone."""
    files = {(build / name).resolve() for name in linked_files(build) | included_files(build)}
    return {file for file in files if file.exists() and not any(map(file.is_relative_to, (ROOT, build)))}


def packages_of(files: set[Path]) -> set[str]:
    # dpkg may know a file of /usr/lib by its older name in /lib.
    spellings = {name: file for file in files for name in (str(file), str(file).removeprefix("/usr"))}
    # A search of dpkg's lists for each of thousands of names is slow, and a listing of them all is not.
    listing = subprocess.run(["dpkg-query", "--search", "/*"], stdout=subprocess.PIPE, check=True,
                             env=dict(os.environ, LC_ALL="C")).stdout
    owners = {}
    for line in os.fsdecode(listing).splitlines():
        package, _, name = line.partition(": ")
        if name in spellings and not package.startswith(("diversion ", "local diversion ")):
            owners[spellings[name]] = package.split(", ")[0]
    if unowned := sorted(files - owners.keys()):
        sys.exit(f"No Debian package has {unowned[0]}, so its licence is unknown. Build with Debian's libraries.")
    return set(owners.values())


def common_licences_in(text: str) -> set[str]:
    """A copyright file may end its sentence right after the name."""
    named = {name.rstrip(".") for name in re.findall(r"/usr/share/common-licenses/([\w.+-]+)", text)}
    return named | {BASES[name] for name in named & BASES.keys()}


def write(build: Path, folder: Path) -> None:
    rows = subprocess.run(["dpkg-query", "--show", "--showformat=${Package}: ${source:Package}=${source:Version}\n",
                           *sorted(packages_of(foreign_files(build)))],
                          stdout=subprocess.PIPE, text=True, check=True).stdout
    (folder / "common-licenses").mkdir(parents=True)
    (folder / "README").write_text(INTRODUCTION + rows)
    for row in rows.splitlines():
        package = row.partition(":")[0]
        notice = shutil.copyfile(Path("/usr/share/doc", package, "copyright"), folder / package)
        for name in common_licences_in(notice.read_text(errors="replace")):
            shutil.copyfile(COMMON_LICENCES / name, folder / "common-licenses" / name)
