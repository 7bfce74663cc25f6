"""Walks folders and archives down to single files. A file's content decides how it is read, not its name."""

import bz2
import gzip
import io
import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from ctdb.sources.documents import HEAD_BYTES, documents, is_csv_export
from ctdb.sources.record import Piece, Rejected, Skipped

MAX_PACKING = 4

_Opener = Callable[[], AbstractContextManager[Any]]
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open, b"BZh": bz2.open}
_SUFFIXES = {".xml", ".json", ".jsonl", ".ndjson", ".csv", ".zip", ".tar", ".tgz", ".gz", ".xz", ".bz2"}
# zipfile raises RuntimeError for a password or an unknown compression method.
_UNREADABLE = (EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)


def records(paths: Iterable[Path]) -> Iterator[Piece]:
    """Every record under the paths, in a fixed order, and a word on each file that gave none."""
    for path in paths:
        if path.is_dir():
            yield from _or_rejected(str(path), _folder(path, frozenset()))
        else:
            yield from _file(str(path), partial(path.open, "rb"), packing=0)


def _or_rejected(origin: str, pieces: Iterator[Piece]) -> Iterator[Piece]:
    """A folder or archive with nothing but skipped files was not what the user meant to load."""
    found = False
    for piece in pieces:
        found = found or not isinstance(piece, Skipped)
        yield piece
    if not found:
        yield Rejected(origin, "it holds no trial files (.xml, .json or .jsonl)")


def _folder(folder: Path, above: frozenset[Path]) -> Iterator[Piece]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        yield Rejected(str(folder), _cause(error))
        return
    above |= {folder.resolve()}
    for path in paths:
        if not path.is_dir():
            yield from _member(str(path), path.name, partial(path.open, "rb"), packing=0)
        elif _is_hidden(path.name):
            yield Skipped(str(path), "a hidden or system folder")
        elif path.resolve() in above:
            yield Skipped(str(path), "a link to a folder that is being read")
        else:
            yield from _folder(path, above)


def _is_hidden(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name != "..")


def _member(origin: str, name: str, opener: _Opener, packing: int) -> Iterator[Piece]:
    path = PurePosixPath(name)
    suffix = path.suffix.lower()
    if any(map(_is_hidden, path.parts)):
        yield Skipped(origin, "a hidden or system file")
    elif suffix not in _SUFFIXES:
        yield Skipped(origin, "not named as a trial file (.xml, .json, .jsonl) or an archive")
    elif path.name == "queries.jsonl":
        yield Skipped(origin, "BEIR queries, not trials")
    else:
        yield from _file(origin, opener, packing, stray_csv=suffix == ".csv")


def _file(origin: str, opener: _Opener, packing: int, stray_csv: bool = False) -> Iterator[Piece]:
    if packing > MAX_PACKING:
        yield Rejected(origin, f"it is packed more than {MAX_PACKING} times over; unpack it first")
        return
    try:
        with opener() as raw, io.BufferedReader(raw, HEAD_BYTES) as stream:
            head = stream.peek()
            if stray_csv and not is_csv_export(head):
                yield Skipped(origin, "a CSV file, not trials")
            elif head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                yield from _or_rejected(origin, _zip(origin, stream, packing))
            elif head[257:262] == b"ustar":
                yield from _or_rejected(origin, _tar(origin, stream, packing))
            elif magic := next(filter(head.startswith, _DECOMPRESSORS), None):
                yield from _file(origin, partial(_DECOMPRESSORS[magic], stream), packing + 1)
            else:
                yield from documents(origin, stream)
    except (OSError, *_UNREADABLE) as error:
        yield Rejected(origin, _cause(error))


def _zip(origin: str, stream: io.BufferedReader, packing: int) -> Iterator[Piece]:
    with tempfile.SpooledTemporaryFile(HEAD_BYTES) as copy:
        # A zip is read by seeking, which is slow inside another archive and impossible in a pipe.
        in_place = packing == 0 and stream.seekable()
        if not in_place:
            shutil.copyfileobj(stream, copy)
        with zipfile.ZipFile(stream if in_place else copy) as archive:
            for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
                if not entry.filename.endswith("/"):
                    name = entry.filename
                    yield from _member(f"{origin}:{name}", name, partial(archive.open, entry), packing + 1)


def _tar(origin: str, stream: io.BufferedReader, packing: int) -> Iterator[Piece]:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for entry in archive:
            name = f"{origin}:{entry.name}"
            if entry.isfile():
                opener: Any = partial(archive.extractfile, entry)
                yield from _member(name, entry.name, opener, packing + 1)
            elif not entry.isdir():
                yield Skipped(name, "a link or device, not a file")


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno and error.strerror:
        return error.strerror.lower()
    if isinstance(error, UnicodeError):
        return "the text is damaged or cut short"
    if isinstance(error, RuntimeError):
        return "it needs a password or an unusual compression method; unpack it first"
    return f"the archive is damaged or cut short ({error}); download it again"
