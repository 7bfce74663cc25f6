"""Read the brat files of the Leaf Clinical Trials corpus (Dobbins et al., Sci Data 2022, CC BY 4.0).

A third of the trials, chosen by a checksum of their ids, is held out: score it, but never read it.
"""

import argparse
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Entity:
    """A `T` line. Offsets refer to the document's text, which is not cleaned."""

    type: str
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Link:
    """An `E` line, whose trigger is an entity, or an `R` line, which has none. Arguments are (role, id)."""

    type: str
    trigger: str | None
    arguments: tuple[tuple[str, str], ...]

    def targets(self, role: str) -> list[str]:
        """The ids in a role, however brat numbered it: Value, Value2."""
        return [target for name, target in self.arguments if name.rstrip("0123456789") == role]


@dataclass(frozen=True, slots=True)
class Document:
    """One trial. `attributes` maps the id of an entity or event to its attributes' values by name."""

    nct_id: str
    text: str
    entities: dict[str, Entity] = field(default_factory=dict)
    events: dict[str, Link] = field(default_factory=dict)
    relations: dict[str, Link] = field(default_factory=dict)
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)

    def entity(self, target: str) -> Entity:
        """The entity with this id, or the trigger of the event with it."""
        event = self.events.get(target)
        return self.entities[event.trigger if event and event.trigger else target]

    def line_at(self, offset: int) -> tuple[int, str]:
        """The start and text of the line that holds an offset. LCT has one criterion a line."""
        start = self.text.rfind("\n", 0, offset) + 1
        return start, self.text[start:].partition("\n")[0]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lct", type=Path, metavar="LCT_DIR", help="folder of the corpus's .txt and .ann files")
    parser.add_argument("--part", choices=["development", "held-out"], default="development")


def part_of(nct_id: str) -> str:
    return "held-out" if zlib.crc32(nct_id.encode()) % 3 == 0 else "development"


def documents(folder: Path, part: str) -> Iterator[Document]:
    paths = [path for path in sorted(folder.rglob("*.ann")) if part_of(path.stem) == part]
    if not paths:
        raise SystemExit(f"{folder} has no .ann files of the {part} part")
    return map(read, paths)


def read(path: Path) -> Document:
    # Bytes are decoded as they are, since translating line ends would shift the offsets.
    document = Document(path.stem, path.with_suffix(".txt").read_bytes().decode())
    for line in path.read_text(encoding="utf-8").split("\n"):
        if not line.startswith(("T", "E", "R", "A")):
            continue
        key, body, *words = line.split("\t")
        head, *rest = body.split()
        if key[0] == "T":
            document.entities[key] = Entity(head, int(rest[0]), int(rest[-1]), words[0])
        elif key[0] == "A":
            document.attributes.setdefault(rest[0], {})[head] = " ".join(rest[1:])
        else:
            kind, _, trigger = head.partition(":")
            arguments = tuple((role, target) for role, _, target in (pair.partition(":") for pair in rest))
            (document.events if key[0] == "E" else document.relations)[key] = Link(kind, trigger or None, arguments)
    return document
