#!/usr/bin/env python3
"""Packs a built whittle-static into the portable archive, and prints the archive's path."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import licences

# The archive of one build is the same whoever packs it, and whenever. GNU tar warns of a time of 0 when it unpacks.
DEFAULT_TIME = "946684800"


def output_of(*command: str | Path) -> str:
    environment = {name: value for name, value in os.environ.items() if name not in ("DESTDIR", "TAR_OPTIONS", "GZIP")}
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


def lay_out(build: Path, prefix: Path) -> None:
    """This leaves out libpagepack, which other programs link, and so needs the libraries of one distribution."""
    output_of("cmake", f"-DCMAKE_INSTALL_PREFIX={prefix}", "-P", build / "packaging/cmake_install.cmake")
    shutil.copy(build / "src/cli/whittle-static", prefix / "bin/whittle")
    output_of("strip", prefix / "libexec/whittle/whittle-runtime")
    if "NEEDED" in output_of("objdump", "--private-headers", prefix / "bin/whittle"):
        sys.exit("whittle-static needs a shared library. Build it again with no flags of your own.")
    licences.write(build, prefix / "share/doc/whittle/licences")


def pack(build: Path, destination: Path) -> Path:
    version = output_of(build / "src/cli/whittle-static", "--version").split()[1]
    name = f"whittle-{version}-x86_64-linux"
    with tempfile.TemporaryDirectory(dir=destination) as scratch:
        lay_out(build, Path(scratch, name))
        packed = Path(scratch, f"{name}.tar.gz")
        output_of("tar", "--create", "--file", packed, "--use-compress-program=gzip --no-name", "--format=ustar",
                  "--sort=name", f"--mtime=@{os.environ.get('SOURCE_DATE_EPOCH', DEFAULT_TIME)}", "--owner=0",
                  "--group=0", "--numeric-owner", "--mode=u=rwX,go=rX,a-s", "--directory", scratch, name)
        return packed.replace(destination / packed.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder that Ninja has built")
    parser.add_argument("destination", type=Path, help="the folder for the archive")
    options = parser.parse_args()
    try:
        print(pack(options.build.resolve(), options.destination.resolve()))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"The archive cannot be packed: {error}\nUse `make portable` on Debian 12.")


if __name__ == "__main__":
    main()
