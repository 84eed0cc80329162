"""The build under test as a release's archive, and images that have only a few programs."""

import functools
import hashlib
import io
import shutil
import subprocess
import tarfile
import tempfile

from scenario import BUILD, WHITTLE

VERSION = subprocess.run([WHITTLE, "--version"], check=True, capture_output=True, text=True).stdout.split()[1]
ARCHIVE_NAME = f"whittle-{VERSION}-x86_64-linux.tar.gz"
# What the tests' project needs to be built.
PROJECT_TOOLS = ("make", "cc", "as", "ld")


def archive_of(programs):
    """A .tar.gz with one folder. `programs` maps each path in it to the content."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for path, content in programs.items():
            member = tarfile.TarInfo(f"{ARCHIVE_NAME.removesuffix('.tar.gz')}/{path}")
            member.size, member.mode = len(content), 0o755
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def stripped(program):
    with tempfile.NamedTemporaryFile() as copy:
        subprocess.run(["strip", "-o", copy.name, program], check=True)
        with open(copy.name, "rb") as written:
            return written.read()


@functools.cache
def built_programs():
    places = {"bin/whittle": WHITTLE, "libexec/whittle/whittle-runtime": BUILD / "whittle-runtime"}
    return {path: stripped(program) for path, program in places.items() if program.exists()}


@functools.cache
def built_archive():
    return archive_of(built_programs())


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def image_with(folder, *programs):
    """Makes `folder` a PATH that has these programs, the project's tools, and nothing else."""
    folder.mkdir()
    for name in *programs, *PROJECT_TOOLS:
        (folder / name).symlink_to(shutil.which(name))
    return str(folder)
