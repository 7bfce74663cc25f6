"""Cuts one unpacked file into records, and parses no more than it must to find their ends."""

import io
import json
import re
from collections.abc import Iterator

import ijson
import orjson

from ctdb.errors import CtdbError
from ctdb.sources.limits import MAX_RECORD_BYTES, TOO_LARGE, StreamedRecord
from ctdb.sources.own_trial import is_own_trial
from ctdb.sources.record import Piece, Record, Rejected, Skipped

HEAD_BYTES = 2**16

_CSV_EXPORT = re.compile(r'^"?NCT Number"?[,;\t]', re.MULTILINE)
_CSV_ADVICE = (
    "the CSV export of ClinicalTrials.gov has no eligibility criteria; "
    "choose JSON in the site's Download dialog, or run `ctdb sync`"
)
_NOT_A_TRIAL = (
    "not a trial file: expected registry XML, API v2 JSON, a BEIR corpus, "
    "or plain text with a `Trial ID:` line and an `Inclusion criteria` heading"
)
# {"totalCount": 2, "studies": [
_PAGE = re.compile(r'\{[^{\[]*"studies"\s*:\s*\[')
# A line that opens an object and names a key, which indented JSON never does.
_COMPACT = re.compile(r'(?:\A|[\r\n])\{ ?"')
# A first line that stops between two values, with the rest of its object below.
_CONTINUED = re.compile(r'[^\r\n]*[,:{\[] ?[\r\n]+(?![\r\n]|\{ ?")')
# The seam between indented objects, as `jq '.studies[]'` prints them.
_SEAM = re.compile(r"\n\}\s*\{")


def opening(raw: bytes) -> str:
    """The first characters of a file or record."""
    return raw[:HEAD_BYTES].decode(json.detect_encoding(raw), "ignore").lstrip()


def is_csv_export(head: bytes) -> bool:
    return bool(_CSV_EXPORT.search(opening(head)))


def documents(origin: str, stream: io.BufferedReader) -> Iterator[Piece]:
    head = stream.peek()
    start = opening(head)
    if start.startswith("<"):
        yield _record(origin, stream.read(MAX_RECORD_BYTES + 1))
        return
    with io.TextIOWrapper(stream, json.detect_encoding(head), "surrogateescape") as text:
        if not start:
            yield Rejected(origin, "the file is empty")
        elif not start.startswith("{") and is_own_trial(start):
            yield _record(origin, _encoded(text.read(MAX_RECORD_BYTES + 1)))
        elif start.startswith("["):
            yield from _studies(origin, _Feed(text), "item")
        elif _PAGE.match(start):
            yield from _studies(origin, _Feed(text), "studies.item")
        elif _COMPACT.search(start) and not _CONTINUED.match(start):
            yield from _lines(origin, text)
        elif start.startswith("{"):
            yield from _indented(origin, text)
        elif is_csv_export(head):
            yield Rejected(origin, _CSV_ADVICE)
        else:
            yield Rejected(origin, _NOT_A_TRIAL)


def _indented(origin: str, text: io.TextIOWrapper) -> Iterator[Piece]:
    content = text.read(MAX_RECORD_BYTES + 1)
    if _SEAM.search(content):
        yield from _studies(origin, _Feed(text, content), "")
    else:
        yield _record(origin, _encoded(content))


def _lines(origin: str, text: io.TextIOWrapper) -> Iterator[Piece]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_RECORD_BYTES + 1), ""), 1):
        if not line.isspace():
            yield _record(f"{origin}:{number}", _encoded(line))
        while len(line) > MAX_RECORD_BYTES and not line.endswith("\n"):
            line = text.readline(MAX_RECORD_BYTES + 1)


class _Feed:
    """Hands text to ijson, and stops before one study can fill the memory."""

    def __init__(self, text: io.TextIOWrapper, taken: str = "") -> None:
        self._text = text
        self._taken = io.BytesIO(_encoded(taken))
        self.study = StreamedRecord()

    def read(self, size: int) -> bytes:
        chunk = self._taken.read(size) or _encoded(self._text.read(size))
        self.study.check(chunk)
        return chunk


def _studies(origin: str, feed: _Feed, prefix: str) -> Iterator[Piece]:
    count = 0
    try:
        for study in ijson.items(feed, prefix, use_float=True, multiple_values=True):
            raw = orjson.dumps(study)
            count += 1
            feed.study.begin_next()
            yield Record(f"{origin}:study {count}", raw)
    except CtdbError as error:
        yield Rejected(f"{origin}:study {count + 1}", f"{error}; the rest of the file was not read")
    except (ijson.JSONError, orjson.JSONEncodeError, UnicodeError):
        yield Rejected(
            origin, f"the JSON is damaged, cut short or not UTF-8 after {count} studies; the rest was not read"
        )
    else:
        if not count:
            yield Skipped(origin, "its list of studies is empty")


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _record(origin: str, raw: bytes) -> Piece:
    return Rejected(origin, TOO_LARGE) if len(raw) > MAX_RECORD_BYTES else Record(origin, raw)
