"""Chooses where whittle comes from, and sets the outputs by which the later steps get it.

In order of preference, it is the program or the archive that an input names, the action's own release, or a build.
"""

import os
import re
import shutil
from pathlib import Path

import build_step
import job
import release
import unpack_step
from download import is_url
from installation import program_in
from outcome import Failure
from workflow import set_output


def cached_folder(key: str) -> Path:
    folder = Path(os.environ["RUNNER_TEMP"], key)
    set_output("whittle-key", key)
    set_output("whittle-cache", folder)
    return folder


def use_program(name: str) -> None:
    found = shutil.which(str(job.workspace() / name) if "/" in name else name)
    if found is None:
        raise Failure(f"The input `whittle` names no program: {name}")
    set_output("whittle", os.path.abspath(found))


def use_archive(place: str, sha256: str) -> None:
    if is_url(place):
        cached_folder(f"whittle-archive-{sha256}")
    set_output("sha256", sha256)
    set_output("whittle", program_in(unpack_step.prefix()))


def use_named_archive(place: str, sha256: str) -> None:
    if not re.fullmatch("[0-9a-f]{64}", sha256):
        raise Failure("The input `archive` needs `archive-sha256`, the 64 digits that sha256sum prints for it.")
    if not is_url(place):
        if not (job.workspace() / place).is_file():
            raise Failure(f"The input `archive` is neither a file nor an HTTP URL: {place}")
    elif not re.fullmatch(r"https?://[\w.-]+(:\d+)?/[!-~]*", place, re.ASCII):
        raise Failure("The input `archive` must be a URL with a host and a path, and no user name, space or accent.")
    use_archive(place, sha256)


def use_own_whittle() -> None:
    try:
        archive = release.own_archive()
    except release.NoRelease as reason:
        set_output("why-build", reason)
        set_output("whittle", program_in(cached_folder(build_step.cache_key())))
    else:
        set_output("release", archive.url)
        use_archive(archive.url, archive.sha256)


def choose() -> None:
    program, archive = os.environ["INPUT_WHITTLE"], os.environ["INPUT_ARCHIVE"]
    sha256 = os.environ["INPUT_ARCHIVE_SHA256"].strip().lower()
    if program and archive:
        raise Failure("The inputs `whittle` and `archive` each name a whittle. Set only one.")
    if sha256 and not archive:
        raise Failure("The input `archive-sha256` is the checksum of `archive`. Set that too.")
    if program:
        use_program(program)
    elif archive:
        use_named_archive(archive, sha256)
    else:
        use_own_whittle()
