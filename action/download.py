"""Fetches a public file. No request has a token, so no redirect can carry one to another host."""

import time
import urllib.request
from http import HTTPStatus
from http.client import HTTPException
from urllib.error import HTTPError

from outcome import COULD_NOT_MEASURE, Failure

PATIENCE_SECONDS = 60
PAUSES_SECONDS = (1, 3)
PASSING_REFUSALS = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def is_url(place: str) -> bool:
    return place.startswith(("https://", "http://"))


def without_secrets(place: str) -> str:
    """A URL's query may hold a signature, and a message may end up in a public comment."""
    return place.partition("?")[0] if is_url(place) else place


def download(url: str) -> bytes:
    pauses = list(PAUSES_SECONDS)
    while True:
        try:
            with urllib.request.urlopen(url, timeout=PATIENCE_SECONDS) as response:
                return bytes(response.read())
        except (OSError, HTTPException) as error:
            is_refusal = isinstance(error, HTTPError) and error.code < HTTPStatus.INTERNAL_SERVER_ERROR \
                and error.code not in PASSING_REFUSALS
            if is_refusal or not pauses:
                raise Failure(f"{without_secrets(url)} could not be fetched ({error})", COULD_NOT_MEASURE) from None
        time.sleep(pauses.pop(0))
