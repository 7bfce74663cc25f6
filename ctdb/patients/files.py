"""Finds the patient files, tells their formats apart and reads each note."""

import codecs
import re
import sys
from collections.abc import Iterator, Sequence
from io import BufferedReader
from pathlib import Path
from typing import Any

from ctdb.patient import Patient
from ctdb.patients.beir import read_queries
from ctdb.patients.plain import read_plain
from ctdb.patients.records import NOT_UTF8, Record, Unreadable, to_patient
from ctdb.patients.trec import read_topics

_SAVE_AS_TEXT = "save the note as plain text"
_REFUSED = {
    b"%PDF-": f"this is a PDF file; {_SAVE_AS_TEXT}",
    b"PK\x03\x04": f"this is a Word, Excel or zip file; {_SAVE_AS_TEXT}",
    b"\xd0\xcf\x11\xe0": f"this is a Word or Excel file; {_SAVE_AS_TEXT}",
    b"{\\rtf": f"this is a rich text (RTF) file; {_SAVE_AS_TEXT}",
    b"\x1f\x8b": "this is a gzip file; unpack it first",
    codecs.BOM_UTF16_LE: NOT_UTF8,
    codecs.BOM_UTF16_BE: NOT_UTF8,
}
_XML = re.compile(rb"<(?:\?xml|!--|!DOCTYPE|topics?\b)")
_JSON_DOCUMENT = re.compile(rb"\[\s*\{|\{[ \t\r]*\n")
_JSON_LINE = re.compile(rb'\{\s*"')


def read_patients(sources: Sequence[str]) -> Iterator[Patient | Unreadable]:
    """A source is a file, a folder or "-" for standard input. What cannot be read is yielded, and the rest goes on."""
    return map(to_patient, read_records(sources))


def read_records(sources: Sequence[str]) -> Iterator[Record | Unreadable]:
    """The cheap half of `read_patients`, which reads no language. `to_patient` is the other."""
    for source in sources:
        yield from _read_source(source)


def _read_source(source: str) -> Iterator[Record | Unreadable]:
    if source == "-":
        stdin: Any = sys.stdin.buffer
        reader = BufferedReader(stdin)
        try:
            yield from _split(reader, "stdin", "stdin")
        finally:
            reader.detach()
    else:
        yield from _read_path(Path(source), None)


def _read_path(path: Path, folder: Path | None) -> Iterator[Record | Unreadable]:
    """A note's id is its path below the folder that was given, so that two files of one name stay apart."""
    try:
        if path.is_dir():
            yield from _read_folder(path, folder)
        else:
            with path.open("rb") as file:
                yield from _split(file, str(path), path.relative_to(folder).as_posix() if folder else path.name)
    except OSError as error:
        # A note typed in place of a file name must not come back in a message.
        is_text = not folder and len(str(path).split()) > 6
        yield Unreadable("argument" if is_text else str(path), (error.strerror or "cannot be read").lower())


def _read_folder(path: Path, folder: Path | None) -> Iterator[Record | Unreadable]:
    if folder and path.is_symlink():
        yield Unreadable(str(path), "a link to a folder is not followed; name it as a source")
        return
    children = sorted(child for child in path.iterdir() if not child.name.startswith("."))
    if not children and not folder:
        yield Unreadable(str(path), "the folder has no files")
    for child in children:
        yield from _read_path(child, folder or path)


def _split(file: BufferedReader, origin: str, id: str) -> Iterator[Record | Unreadable]:
    """Formats are told by their first bytes, as standard input has no name."""
    head = file.peek()
    start = head.removeprefix(codecs.BOM_UTF8).lstrip()
    if cause := next((cause for magic, cause in _REFUSED.items() if head.startswith(magic)), None):
        yield Unreadable(origin, cause)
    elif b"\0" in head:
        yield Unreadable(origin, f"this is a binary file, or text that is not UTF-8; {_SAVE_AS_TEXT} in UTF-8")
    elif _XML.match(start):
        file.read(len(head) - len(start))
        yield from read_topics(file, origin)
    elif _JSON_DOCUMENT.match(start):
        yield Unreadable(origin, 'this JSON is not BEIR queries, which have one {"_id": ..., "text": ...} a line')
    elif _JSON_LINE.match(start) or (start and id.lower().endswith((".jsonl", ".ndjson"))):
        yield from read_queries(file, origin)
    else:
        yield from read_plain(file, origin, id)
