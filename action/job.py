"""What several steps need to know of the job: its event, and which check this is."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path
from typing import Any


def event() -> Any:
    return json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())


def workspace() -> Path:
    return Path(os.environ["GITHUB_WORKSPACE"]).resolve()


def working_directory() -> Path:
    return (workspace() / os.environ["INPUT_WORKING_DIRECTORY"]).resolve()


def check_names() -> list[str]:
    """The folder and the key, which together tell this check from the repository's others."""
    return [os.path.relpath(working_directory(), workspace()), os.environ["INPUT_KEY"]]


def check_id() -> str:
    """A hash of the names, which is safe in a cache's key and in an HTML comment."""
    return hashlib.sha256(json.dumps(check_names()).encode()).hexdigest()[:16]
