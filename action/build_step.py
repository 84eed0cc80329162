"""Builds whittle from the action's own checkout, unless the cache has brought one that runs."""

import hashlib
import os
import platform
import subprocess
from pathlib import Path

from installation import CHECKOUT, install_packages, program_in, runs
from outcome import COULD_NOT_MEASURE, Failure, run_step
from workflow import annotate, set_output

OS_RELEASE = Path("/etc/os-release")
SOURCES = ("CMakeLists.txt", "CMakePresets.json", "Makefile", "cmake", "include", "packaging", "pagepack", "src")
# A job sets these for its own project.
FOREIGN_VARIABLES = ("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "MAKEFLAGS", "DESTDIR")


def cache_key() -> str:
    """The checkout has no `.git`, and a tag can move, so the key hashes the source and the system that it links to."""
    system = OS_RELEASE.read_bytes() if OS_RELEASE.exists() else b""
    digest = hashlib.sha256(system + platform.machine().encode())
    for source in (CHECKOUT / name for name in SOURCES):
        for file in filter(Path.is_file, [source, *sorted(source.rglob("*"))]):
            digest.update(bytes(file.relative_to(CHECKOUT)) + b"\0" + hashlib.sha256(file.read_bytes()).digest())
    return f"whittle-program-{digest.hexdigest()[:32]}"


def build() -> int:
    prefix = Path(os.environ["WHITTLE_PREFIX"])
    try:
        # A cached whittle needs the libraries too, and stored results hold only among the same compilers and libraries.
        install_packages("build", "own-whittle")
        if not runs(program_in(prefix)):
            environment = {name: value for name, value in os.environ.items() if name not in FOREIGN_VARIABLES}
            subprocess.run(["make", "install", f"PREFIX={prefix}"], cwd=CHECKOUT, env=environment, check=True)
            set_output("built", "true")
    except (OSError, subprocess.CalledProcessError) as error:
        raise Failure(f"whittle had to be built from source, since {os.environ['WHY_BUILD']}. That failed: {error}\n"
                      "Use the action at a release's tag, set `archive`, or run the job on Debian 12 or 13.",
                      COULD_NOT_MEASURE) from None
    return 0


if __name__ == "__main__":
    annotate("notice", f"The action uses a whittle built from source, since {os.environ['WHY_BUILD']}.")
    run_step(build)
