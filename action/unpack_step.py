"""Takes an archive of whittle from the workspace, the cache or its URL, verifies it and unpacks it."""

import hashlib
import os
import platform
import shutil
import subprocess
import tarfile
import zlib
from pathlib import Path

import job
from download import download, is_url, without_secrets
from installation import install_packages, program_in, runs
from outcome import COULD_NOT_MEASURE, Failure, run_step
from workflow import set_output


def prefix() -> Path:
    return Path(os.environ["SCRATCH"], "whittle")


def checksum(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def local_copy(place: str, sha256: str) -> Path:
    """The cache keeps the archive and not its content, so that what it brings can be verified too."""
    if not is_url(place):
        return job.workspace() / place
    file = Path(os.environ["WHITTLE_CACHE"], "whittle.tar.gz")
    if not file.is_file() or checksum(file) != sha256:
        print(f"Downloading {without_secrets(place)}", flush=True)
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(download(place))
        set_output("downloaded", "true")
    return file


def extract(archive: Path, name: str) -> None:
    folder = Path(os.environ["SCRATCH"], "unpacked")
    try:
        shutil.unpack_archive(str(archive), folder, "gztar")
        [program] = folder.glob("*/bin/whittle")
    except (shutil.ReadError, tarfile.TarError, zlib.error, EOFError, ValueError):
        raise Failure(f"{name} is not a .tar.gz with one folder that holds bin/whittle. Name one that `make portable` "
                      "made.") from None
    program.parents[1].rename(prefix())


def install_helpful_packages() -> None:
    """The check gives the same verdict without them, so a job that cannot install them goes on."""
    if shutil.which("apt-get") and not os.environ.get("WHITTLE_NO_APT"):
        try:
            return install_packages("own-whittle")
        except subprocess.CalledProcessError:
            pass
    print("The action did not install make or the C library's debug symbols. Unless the image has those symbols, the "
          "report cannot name that library's inner functions.", flush=True)


def unpack() -> int:
    place, sha256 = os.environ["ARCHIVE"], os.environ["ARCHIVE_SHA256"]
    name = without_secrets(place)
    archive = local_copy(place, sha256)
    if (found := checksum(archive)) != sha256:
        raise Failure(f"{name} has the SHA-256 checksum {found}, not {sha256}, so it was not unpacked. If the checksum "
                      "is right, the file was damaged or replaced.", COULD_NOT_MEASURE)
    extract(archive, name)
    if not runs(program_in(prefix())):
        raise Failure(f"The whittle in {name} does not run on this {platform.machine()} machine. Set `archive` to one "
                      "that was built for it.", COULD_NOT_MEASURE)
    install_helpful_packages()
    return 0


if __name__ == "__main__":
    run_step(unpack)
