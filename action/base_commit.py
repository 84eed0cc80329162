"""Chooses the commit that a run is compared with."""

import os
import re
from typing import Any

from clone import Clone
from outcome import Failure


def choose(clone: Clone, event: Any, requested: str) -> str:
    """The merge base's ID, or `HEAD` for a run that only fills the store."""
    event_name = os.environ["GITHUB_EVENT_NAME"]
    if event_name == "pull_request_target":
        raise Failure("The check builds and runs a pull request's code, which is unsafe with the token and the cache "
                      "of pull_request_target. Use pull_request, which works for forks too.")
    if requested == "HEAD" or (not requested and is_default_branch(event_name, event)):
        return "HEAD"

    clone.complete_history()
    if requested:
        target = requested_target(clone, requested)
    elif "pull_request" in event:
        target = pull_request_target(clone, event["pull_request"])
    elif "merge_group" in event:
        # This is the entry ahead in the queue, so that each entry answers for its own change alone.
        target = requested_target(clone, event["merge_group"]["base_sha"])
    else:
        target = clone.fetch(f"refs/heads/{event['repository']['default_branch']}")
    base = clone.ask("merge-base", target, "HEAD")
    if base is None:
        raise Failure(f"The checkout has no history in common with {target}.")
    return base


def is_default_branch(event_name: str, event: Any) -> bool:
    if "pull_request" in event:  # Once a pull request is merged, its events have the ref of its base.
        return False
    return event_name == "schedule" or os.environ["GITHUB_REF"] == f"refs/heads/{event['repository']['default_branch']}"


def pull_request_target(clone: Clone, pull_request: Any) -> str:
    """The event's `base.sha` will not do: it can be older than the commit that GitHub or the author merged with."""
    head = pull_request["head"]["sha"]
    if clone.ask("merge-base", "--is-ancestor", head, "HEAD") is None:
        raise Failure(f"The checkout lacks the pull request's last commit, {head}. Check out its merge or its head, "
                      "or set `base`.")
    if clone.commit("HEAD^2") == head:
        return clone.git("rev-parse", "HEAD^1")
    return clone.fetch(f"refs/heads/{pull_request['base']['ref']}")


def requested_target(clone: Clone, revision: str) -> str:
    """A name is looked up at the remote first, since a runner that is used again may have an old copy of a branch."""
    local = clone.commit(revision)
    name = re.sub("^origin/", "", revision)
    if local == revision:
        return revision
    if clone.ask("check-ref-format", f"refs/heads/{name}") is not None:
        try:
            return clone.fetch(name)
        except Failure:
            if local is None:
                raise
    if local is None:
        raise Failure(f"The base {revision} is not a revision of this repository.")
    return local
