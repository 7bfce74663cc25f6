"""Finds the patient files, tells their formats apart and reads each note."""

import codecs
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import Any, cast

from ctdb.patient import Patient
from ctdb.patients.delimited import read_delimited, separator
from ctdb.patients.json_files import read_json, read_json_lines
from ctdb.patients.plain import read_plain
from ctdb.patients.records import NOT_UTF8, Record, Unreadable, to_patient
from ctdb.patients.trec import read_topics
from ctdb.patients.workbook import read_workbook

_SAVE_AS_TEXT = "save the note as plain text"
_REFUSED = {
    b"%PDF-": f"this is a PDF file; {_SAVE_AS_TEXT}",
    b"\xd0\xcf\x11\xe0": "this is an old or password-protected Word or Excel file; save it as plain text, CSV or xlsx",
    b"{\\rtf": f"this is a rich text (RTF) file; {_SAVE_AS_TEXT}",
    b"\x1f\x8b": "this is a gzip file; unpack it first",
    codecs.BOM_UTF16_LE: NOT_UTF8,
    codecs.BOM_UTF16_BE: NOT_UTF8,
}
_XML = re.compile(rb"<(?:\?xml|!--|!DOCTYPE|topics?\b)")
_HTML = re.compile(rb"<(?:!doctype html|html)\b", re.I)
_JSON = re.compile(rb'\[\s*[{\]]|\{\s*["}]')
_HEAD = 2**16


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
        reader = BufferedReader(stdin, _HEAD)
        try:
            yield from _split(reader, "stdin", "stdin")
        finally:
            with suppress(ValueError):  # closed by its owner first
                reader.detach()
    else:
        yield from _read_path(Path(source), None)


def _read_path(path: Path, folder: Path | None) -> Iterator[Record | Unreadable]:
    """A note's id is its path below the folder that was given, so that two files of one name stay apart."""
    try:
        if path.is_dir():
            yield from _read_folder(path, folder)
        elif folder and path.exists() and not path.is_file():
            yield Unreadable(str(path), "a pipe or device in a folder is not read")
        else:
            with path.open("rb", buffering=_HEAD) as file:
                yield from _split(
                    cast(BufferedReader, file), str(path), path.relative_to(folder).as_posix() if folder else path.name
                )
    except OSError as error:
        # A note typed in place of a file name must not come back in a message.
        is_text = not folder and len(str(path).split()) > 6
        yield Unreadable("argument" if is_text else str(path), (error.strerror or "cannot be read").lower())


def _read_folder(path: Path, folder: Path | None) -> Iterator[Record | Unreadable]:
    if folder and path.is_symlink():
        yield Unreadable(str(path), "a link to a folder is not followed; name it as a source")
        return
    children = sorted(child for child in path.iterdir() if not child.name.startswith((".", "~$")))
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
    elif head.startswith(b"PK\x03\x04"):
        yield from read_workbook(file, origin, id)
    elif _is_binary(head):
        yield Unreadable(origin, f"this is a binary file, or text that is not UTF-8; {_SAVE_AS_TEXT} in UTF-8")
    elif _HTML.match(start):
        yield Unreadable(origin, f"this is a web page; {_SAVE_AS_TEXT}")
    elif _XML.match(start):
        file.read(len(head) - len(start))
        yield from read_topics(file, origin)
    elif _JSON.match(start) or (start and id.lower().endswith((".json", ".jsonl", ".ndjson"))):
        yield from (read_json if _is_indented(start) else read_json_lines)(file, origin, id)
    elif start and (mark := separator(head, id.lower().endswith((".csv", ".tsv", ".tab")))):
        yield from read_delimited(file, origin, id, mark)
    else:
        yield from read_plain(file, origin, id)


def _is_binary(head: bytes) -> bool:
    """A database's export may have a stray NUL, or be padded with them."""
    content = head.rstrip(b"\0") or head
    return content.count(0) > max(2, len(content) // 100) or (
        0 in content and "\ufffd" in content.decode(errors="replace")[:-1]
    )


def _is_indented(start: bytes) -> bool:
    """Whether JSON runs over several lines. JSON Lines with a broken first line go on with a whole object."""
    first, _, rest = start.partition(b"\n")
    is_open = first.startswith(b"{") and not first.rstrip().endswith(b"}")
    return first.startswith(b"[") or (is_open and bool(rest.strip()) and not rest.lstrip(b"\r\n").startswith(b'{"'))
