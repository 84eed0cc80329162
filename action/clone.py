"""The clone that actions/checkout left, and fetching what it lacks."""

from __future__ import annotations

import base64
import os
import shutil
import subprocess
from pathlib import Path

from outcome import Failure


class Clone:
    def __init__(self, folder: Path, token: str) -> None:
        self.folder = folder
        self.token = token
        if shutil.which("git") is None:
            raise Failure("The job has no git. Install git before actions/checkout, which otherwise makes no clone.")
        if self.ask("rev-parse", "HEAD") is None:
            # In a container the workspace belongs to another user, and git then refuses it until it is declared safe.
            top = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)
            if top is None:
                raise Failure(f"{folder} is not in a git clone. Run actions/checkout first; in a container, install "
                              "git before that.")
            self.git("config", "--global", "--add", "safe.directory", str(top))

    def git(self, *arguments: str, variables: dict[str, str] | None = None) -> str:
        environment = {**os.environ, "GIT_TERMINAL_PROMPT": "0", **(variables or {})}
        done = subprocess.run(["git", *arguments], cwd=self.folder, env=environment, capture_output=True,
                              encoding="utf-8", errors="replace")
        if done.returncode != 0:
            raise Failure(f"git {arguments[0]} failed: {done.stderr.strip()}")
        return done.stdout.strip()

    def ask(self, *arguments: str) -> str | None:
        """The output of a command for which failing is an answer."""
        try:
            return self.git(*arguments)
        except Failure:
            return None

    def commit(self, revision: str) -> str | None:
        """Git would take a name with a leading dash for an option."""
        return None if revision.startswith("-") else self.ask("rev-parse", "--verify", f"{revision}^{{commit}}")

    def complete_history(self) -> None:
        """Any depth short of all could hide the merge base or a trailer, or pass off a trailer of the base as new."""
        if self.git("rev-parse", "--is-shallow-repository") == "true":
            self._fetch("--unshallow", "origin", "HEAD")

    def fetch(self, name: str) -> str:
        """The commit that a ref or a commit's ID names at the remote."""
        self._fetch("--", "origin", name)
        return self.git("rev-parse", "FETCH_HEAD^{commit}")

    def _fetch(self, *arguments: str) -> None:
        self.git("fetch", "--no-tags", "--no-recurse-submodules", *arguments, variables=self._credentials())

    def _credentials(self) -> dict[str, str]:
        """Lends git the job's token where the checkout kept none. GitHub refuses a request that has two."""
        server = os.environ["GITHUB_SERVER_URL"] + "/"
        if not self.token or self.ask("config", "--get-urlmatch", "http.extraheader", server):
            return {}
        secret = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        # `git -c` sets this variable, but would show the token to `ps`. GIT_CONFIG_COUNT needs git 2.31.
        setting = f"'http.{server}.extraheader=Authorization: Basic {secret}'"
        return {"GIT_CONFIG_PARAMETERS": f"{os.environ.get('GIT_CONFIG_PARAMETERS', '')} {setting}".lstrip()}
