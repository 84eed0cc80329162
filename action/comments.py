"""Keeps one comment on a pull request up to date, through GitHub's API."""

from __future__ import annotations

import itertools
import json
import re
import urllib.request
from typing import Any

PAGE_SIZE = 100
PATIENCE_SECONDS = 30


class Comments:
    def __init__(self, api_url: str, token: str, repository: str, pull_request: int) -> None:
        self.api_url = api_url
        self.token = token
        self.issues_url = f"{api_url}/repos/{repository}/issues"
        self.list_url = f"{self.issues_url}/{pull_request}/comments"

    def put(self, marker: str, text: str) -> None:
        body = {"body": f"{marker}\n{text}"}
        if (earlier := self._find(marker)) is None:
            self._request("POST", self.list_url, body)
        else:
            self._request("PATCH", f"{self.issues_url}/comments/{earlier}", body)

    def _find(self, marker: str) -> int | None:
        """Anyone can copy the marker, and every workflow's comments have one author, so both must match."""
        author = self._own_id()
        for page in itertools.count(1):
            comments = self._request("GET", f"{self.list_url}?per_page={PAGE_SIZE}&page={page}")
            for comment in comments:
                if (comment["user"] or {}).get("id") == author and (comment.get("body") or "").startswith(marker):
                    return int(comment["id"])
            if len(comments) < PAGE_SIZE:
                break
        return None

    def _own_id(self) -> int:
        """REST's `/user` refuses the tokens of workflows and apps, whereas GraphQL answers for every kind."""
        url = re.sub("/v3$", "", self.api_url) + "/graphql"  # An Enterprise Server has /api/v3 and /api/graphql.
        return int(self._request("POST", url, {"query": "{ viewer { databaseId } }"})["data"]["viewer"]["databaseId"])

    def _request(self, method: str, url: str, body: object = None) -> Any:
        headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json", "User-Agent": "whittle"}
        request = urllib.request.Request(url, None if body is None else json.dumps(body).encode(), headers,
                                         method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        with urllib.request.urlopen(request, timeout=PATIENCE_SECONDS) as response:
            return json.load(response)
