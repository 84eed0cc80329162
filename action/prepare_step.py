"""The first step: checks the inputs, finds the base, and names the folders and the caches of the later steps."""

import os
import tempfile
from pathlib import Path

import base_commit
import job
import whittle_choice
from clone import Clone
from outcome import Failure, run_step
from workflow import set_output


def store_folder(folder: Path) -> Path:
    if named := os.environ.get("WHITTLE_STORE"):
        return (folder / named).resolve()
    project = next((above for above in (folder, *folder.parents) if (above / "whittle.toml").is_file()), None)
    if project is None:
        raise Failure(f"There is no whittle.toml in or above {folder}. Run `whittle init`, or set `working-directory`.")
    state = project / ".whittle"
    state.mkdir(exist_ok=True)
    (state / ".gitignore").write_text("*\n")  # The restored results would otherwise count as new source files.
    return state / "store"


def prepare() -> int:
    if os.environ["INPUT_COMMENT"] not in ("true", "false"):
        raise Failure(f"The input `comment` must be true or false, not {os.environ['INPUT_COMMENT']}.")
    folder = job.working_directory()
    if not folder.is_dir():
        raise Failure(f"The input `working-directory` names no folder: {folder}")
    whittle_choice.choose()

    clone = Clone(folder, os.environ["FETCH_TOKEN"])
    against = base_commit.choose(clone, job.event(), os.environ["INPUT_BASE"])
    set_output("against", against)
    set_output("store", store_folder(folder))
    # Only the base's results are of use to a run. With a key for each base, a store never grows with the history.
    set_output("store-key", f"whittle-store-{job.check_id()}-{clone.git('rev-parse', against)}")
    return 0


if __name__ == "__main__":
    os.environ["SCRATCH"] = tempfile.mkdtemp(prefix="whittle-check-", dir=os.environ["RUNNER_TEMP"])
    set_output("scratch", os.environ["SCRATCH"])
    run_step(prepare)
