"""Walks folders and archives down to single files. A file's content decides how it is read, not its name."""

import bz2
import gzip
import io
import lzma
import math
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from ctdb.errors import CtdbError
from ctdb.sources.documents import HEAD_BYTES, documents, is_csv_export, opening
from ctdb.sources.limits import MAX_PACKING, TOO_PACKED, Unpacking, most_unpacked
from ctdb.sources.own_trial import is_own_trial
from ctdb.sources.record import Piece, Rejected, Skipped

_Opener = Callable[[], AbstractContextManager[Any]]
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open, b"BZh": bz2.open}
_SUFFIXES = {".xml", ".json", ".jsonl", ".ndjson", ".zip", ".tar", ".tgz", ".gz", ".xz", ".bz2"}
# Downloads often hold other files of these kinds, which are no fault.
_DOUBTFUL_SUFFIXES = {".csv", ".txt", ".md"}
_OFFICE_PARTS = {"[Content_Types].xml", "mimetype"}
# zipfile raises RuntimeError for a password or an unknown compression method.
_UNREADABLE = (EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)


@dataclass(frozen=True, slots=True)
class _Packing:
    """How many archives a file lies in, and the most bytes that it can take up on the disk."""

    layers: int
    size: float

    @classmethod
    def on_disk(cls, path: Path) -> "_Packing":
        return cls(0, path.stat().st_size if path.is_file() else math.inf)

    def deeper(self, size: float = math.inf) -> "_Packing":
        return _Packing(self.layers + 1, min(self.size, size))


def records(paths: Iterable[Path]) -> Iterator[Piece]:
    """Every record under the paths, in a fixed order, and a word on each file that gave none."""
    for path in paths:
        if path.is_dir():
            yield from _or_rejected(str(path), _folder(path, frozenset()))
        else:
            yield from _file(str(path), partial(path.open, "rb"), _Packing.on_disk(path))


def _or_rejected(origin: str, pieces: Iterator[Piece]) -> Iterator[Piece]:
    """A folder or archive with nothing but skipped files was not what the user meant to load."""
    found = False
    for piece in pieces:
        found = found or not isinstance(piece, Skipped)
        yield piece
    if not found:
        yield Rejected(origin, "it holds no trial files (.xml, .json, .jsonl or .txt)")


def _folder(folder: Path, above: frozenset[Path]) -> Iterator[Piece]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        yield Rejected(str(folder), _cause(error))
        return
    above |= {folder.resolve()}
    for path in paths:
        if path.is_file() or not path.exists():
            yield from _member(str(path), path.name, partial(path.open, "rb"), _Packing.on_disk(path))
        elif not path.is_dir():
            yield Skipped(str(path), "a pipe or device, not a file")
        elif _is_hidden(path.name):
            yield Skipped(str(path), "a hidden or system folder")
        elif path.resolve() in above:
            yield Skipped(str(path), "a link to a folder that is being read")
        else:
            yield from _folder(path, above)


def _is_hidden(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name != "..")


def _member(origin: str, name: str, opener: _Opener, packing: _Packing) -> Iterator[Piece]:
    path = PurePosixPath(name)
    suffix = path.suffix.lower()
    if any(map(_is_hidden, path.parts)):
        yield Skipped(origin, "a hidden or system file")
    elif suffix not in _SUFFIXES | _DOUBTFUL_SUFFIXES:
        yield Skipped(origin, "not named as a trial file (.xml, .json, .jsonl, .txt) or an archive")
    elif path.name == "queries.jsonl":
        yield Skipped(origin, "BEIR queries, not trials")
    else:
        yield from _file(origin, opener, packing, doubtful=suffix in _DOUBTFUL_SUFFIXES)


def _file(origin: str, opener: _Opener, packing: _Packing, doubtful: bool = False) -> Iterator[Piece]:
    if packing.layers > MAX_PACKING:
        yield Rejected(origin, f"it is packed more than {MAX_PACKING} times over; unpack it first")
        return
    try:
        with (
            opener() as raw,
            io.BufferedReader(Unpacking(raw, packing.size) if packing.layers else raw, HEAD_BYTES) as stream,
        ):
            head = stream.peek()
            if doubtful and not is_csv_export(head) and not is_own_trial(opening(head)):
                yield Skipped(origin, "not a trial, which has a `Trial ID:` line and an `Inclusion criteria` heading")
            elif head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                yield from _or_rejected(origin, _zip(origin, stream, packing))
            elif head[257:262] == b"ustar":
                yield from _or_rejected(origin, _tar(origin, stream, packing))
            elif magic := next(filter(head.startswith, _DECOMPRESSORS), None):
                yield from _file(origin, partial(_DECOMPRESSORS[magic], stream), packing.deeper())
            else:
                yield from documents(origin, stream)
    except CtdbError as error:
        yield Rejected(origin, str(error))
    except (OSError, *_UNREADABLE) as error:
        yield Rejected(origin, _cause(error))


def _zip(origin: str, stream: io.BufferedReader, packing: _Packing) -> Iterator[Piece]:
    with tempfile.SpooledTemporaryFile(HEAD_BYTES) as copy:
        # A zip is read by seeking, which is slow inside another archive and impossible in a pipe.
        in_place = not packing.layers and stream.seekable()
        if not in_place:
            shutil.copyfileobj(stream, copy)
        with zipfile.ZipFile(stream if in_place else copy) as archive:
            if _OFFICE_PARTS.intersection(archive.namelist()):
                raise CtdbError("an office document; save a trial of your own as plain text, in UTF-8")
            for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
                name, inner = entry.filename, packing.deeper(entry.compress_size)
                if entry.file_size > most_unpacked(inner.size):
                    yield Rejected(f"{origin}:{name}", TOO_PACKED)
                elif not name.endswith("/"):
                    yield from _member(f"{origin}:{name}", name, partial(archive.open, entry), inner)


def _tar(origin: str, stream: io.BufferedReader, packing: _Packing) -> Iterator[Piece]:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        while entry := archive.next():
            # TarFile remembers every entry, which for the registry is hundreds of megabytes.
            archive.members.clear()  # type: ignore[attr-defined]
            name = f"{origin}:{entry.name}"
            if entry.isfile():
                opener: Any = partial(archive.extractfile, entry)
                yield from _member(name, entry.name, opener, packing.deeper())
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
