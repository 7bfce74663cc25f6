"""Entities from brat's standoff files: NAME.txt, with its annotations in NAME.ann."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ctdb.errors import CtdbError
from ctdb.neural.entity_types import categories_of
from ctdb.neural.labels import Typed

# T1 <tab> Condition 0 5;10 16 <tab> heart attack
_ENTITY = re.compile(r"T\d+\t(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)\t(.*)")


@dataclass(frozen=True, slots=True)
class Document:
    name: str
    text: str
    entities: frozenset[Typed]


def annotation_files(paths: Iterable[Path]) -> list[Path]:
    found = (sorted(path.rglob("[!.]*.ann")) if path.is_dir() else [path.with_suffix(".ann")] for path in paths)
    return list(dict.fromkeys(file for files in found for file in files))


def read_document(path: Path) -> Document:
    """Keeps the entities of the types that ctdb uses."""
    text = _text(path.with_suffix(".txt"))
    return Document(path.stem, text, frozenset(_entities(path, text)))


def _text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")  # as bytes, since offsets count both halves of CRLF
    except UnicodeDecodeError:
        raise CtdbError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise CtdbError(f"{path}: {error.strerror}.") from None


def _entities(path: Path, text: str) -> Iterator[Typed]:
    for number, line in enumerate(_text(path).split("\n"), 1):
        if not line.strip() or re.match(r"[AEMNR#*]\d*\t", line):
            continue
        if not (found := _ENTITY.match(line)):
            raise CtdbError(f"{path}, line {number}: not a brat annotation.")
        type, offsets, words = found.groups()
        if not categories_of(type):
            continue
        parts = [Typed(int(start), int(end), type) for start, end in map(str.split, offsets.split(";"))]
        if " ".join(text[start:end] for start, end, _ in parts).split() != words.split():
            raise CtdbError(
                f"{path}, line {number}: the .txt file has other words at these offsets. Did its line ends change?"
            )
        yield from parts
