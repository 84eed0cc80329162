"""Finds the release archive that was built from the action's own source."""

from __future__ import annotations

import os
import platform
import re
import subprocess
from typing import NamedTuple

from download import PATIENCE_SECONDS, download
from installation import CHECKOUT
from outcome import Failure


class Archive(NamedTuple):
    url: str
    sha256: str


class NoRelease(Exception):
    """Its text says why, as a clause."""


def own_version() -> str:
    return (CHECKOUT / "CMakeLists.txt").read_text("utf-8").partition("project(whittle VERSION ")[2].split()[0]


def remote_refs(repository_url: str, *patterns: str) -> dict[str, str]:
    """The commit of each ref that matches. Git runs outside the workspace, whose settings may hold a token."""
    try:
        listing = subprocess.run(["git", "ls-remote", "--", repository_url, *patterns], cwd=os.environ["SCRATCH"],
                                 env={**os.environ, "GIT_TERMINAL_PROMPT": "0"}, stdout=subprocess.PIPE, check=True,
                                 encoding="utf-8", errors="replace", timeout=PATIENCE_SECONDS).stdout
    except (OSError, subprocess.SubprocessError):
        raise NoRelease(f"the tags of {repository_url} could not be listed") from None
    # An annotated tag is followed by NAME^{}, its commit, which takes its place here.
    return {name.replace("^{}", ""): commit for commit, name in (line.split("\t") for line in listing.splitlines())}


def is_at_tag(repository_url: str, ref: str, tag: str) -> bool:
    """The ref may also be the tag's commit, or another tag or a branch that points there."""
    if ref in (tag, f"refs/tags/{tag}"):
        return True
    commits = remote_refs(repository_url, tag, tag + "^{}", ref, ref + "^{}")
    candidates = {commits[name] for name in (ref, f"refs/tags/{ref}", f"refs/heads/{ref}") if name in commits}
    return (candidates or {ref.lower()}) == {commits.get(f"refs/tags/{tag}")}


def own_archive() -> Archive:
    repository, ref = os.environ["ACTION_REPOSITORY"], os.environ["ACTION_REF"]
    if not repository or not ref:
        raise NoRelease("the action is used by its path, which belongs to no release")
    if platform.machine() != "x86_64":
        raise NoRelease(f"the releases are for x86-64, and this machine is {platform.machine()}")
    repository_url = f"{os.environ['GITHUB_SERVER_URL']}/{repository}"
    version = own_version()
    if not is_at_tag(repository_url, ref, f"v{version}"):
        raise NoRelease(f"no release belongs to {repository}@{ref}")

    files_url = f"{repository_url}/releases/download/v{version}"
    name = f"whittle-{version}-x86_64-linux.tar.gz"
    try:
        checksums = download(f"{files_url}/SHA256SUMS").decode(errors="replace")
    except Failure as failure:
        raise NoRelease(str(failure)) from None
    listed = re.search(rf"^([0-9a-f]{{64}}) [ *]{re.escape(name)}$", checksums, re.M)
    if listed is None:
        raise NoRelease(f"{files_url}/SHA256SUMS does not list {name}")
    return Archive(f"{files_url}/{name}", listed[1])
