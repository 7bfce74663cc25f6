"""A client of ClinicalTrials.gov's API v2, which paces itself and retries."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from importlib.metadata import version

import httpx
import orjson

from ctdb.errors import CtdbError
from ctdb.sources import fields
from ctdb.sources.node import Node

PAGE_STUDIES = 1000
MAX_PAGE_BYTES = 256 * 2**20
ATTEMPTS = 7
_LONGEST_WAIT_SECONDS = 600
_TIMEOUT_SECONDS = 120


class Refused(CtdbError):
    """The registry found fault with a request."""


@dataclass(frozen=True, slots=True)
class Page:
    studies: list[Node]
    next_token: str | None


def changed_since(day: date) -> dict[str, str]:
    return {"query.term": f"AREA[LastUpdatePostDate]RANGE[{day},MAX]"}


class Registry:
    def __init__(self, url: str, pace: float, on_wait: Callable[[str], None] = lambda _: None) -> None:
        try:
            self._client = httpx.Client(
                base_url=url, timeout=_TIMEOUT_SECONDS, headers={"User-Agent": f"ctdb/{version('ctdb')}"}
            )
        except (httpx.InvalidURL, ValueError, ImportError) as error:
            raise CtdbError(f"The registry's URL or the proxy's is not usable: {error}") from None
        if self._client.base_url.scheme not in ("http", "https"):
            raise CtdbError("The registry's URL must begin with https:// or http://.")
        self._pace = pace
        self._on_wait = on_wait
        self._next_request = 0.0

    def close(self) -> None:
        self._client.close()

    def release(self) -> date:
        """The day of the registry's data, or today where it does not say."""
        return fields.day(self._get("version", {})["dataTimestamp"].text()) or datetime.now(UTC).date()

    def pages(self, query: Mapping[str, str], token: str | None = None) -> Iterator[Page]:
        """A page can be empty. Only a missing token ends the list."""
        while True:
            body = self._get(
                "studies", {**query, "pageSize": str(PAGE_STUDIES), **({"pageToken": token} if token else {})}
            )
            following = body["nextPageToken"].text()
            if body["studies"].value is None or (following and following == token):
                raise CtdbError("The registry's answer is not the next page of studies. Check --registry.")
            yield Page(body["studies"].each(), following)
            if not (token := following):
                return

    def _get(self, path: str, parameters: Mapping[str, str]) -> Node:
        for attempt in range(1, ATTEMPTS + 1):
            time.sleep(max(0, self._next_request - time.monotonic()))
            self._next_request = time.monotonic() + self._pace
            wait = self._pace * 2**attempt
            try:
                with self._client.stream("GET", path, params=parameters) as response:
                    body = _bounded(response)
                if response.is_success:
                    return _object(body)
                failure = f"answered {response.status_code}"
                if response.status_code != 429 and not response.is_server_error:
                    said = " ".join(body[:200].decode(errors="replace").split())
                    raise Refused(f"The registry {failure}: {said or response.reason_phrase}")
                wait = max(wait, fields.count(response.headers.get("Retry-After")) or 0)
            except httpx.RequestError as error:
                failure = f"could not be reached ({str(error) or type(error).__name__})"
            if attempt == ATTEMPTS or wait > _LONGEST_WAIT_SECONDS:
                break
            self._on_wait(f"Waiting {wait:.0f} s: the registry {failure}")
            self._next_request = time.monotonic() + wait
        raise CtdbError(f"The registry {failure}. Run the same command later; it goes on where it stopped.")


def _bounded(response: httpx.Response) -> bytearray:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_PAGE_BYTES:
            raise CtdbError(f"The registry's answer is larger than {MAX_PAGE_BYTES // 2**20} MB.")
    return body


def _object(body: bytearray) -> Node:
    try:
        value = orjson.loads(body)
    except orjson.JSONDecodeError:
        value = None
    if not isinstance(value, dict):
        raise CtdbError("The registry's answer is not JSON. Check --registry, and any proxy's log-in page.")
    return Node(value)
