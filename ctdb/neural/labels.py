"""Between spans of a text and labels on its words, and how labels are scored."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple, Self

from ctdb.language.facts import Span

OUTSIDE = "O"
_WORD = re.compile(r"(?i:non)(?=[^\W\d_]{4})|[^\W_]+|\S")  # "nonsmoker" is a cue and an entity


class Typed(NamedTuple):
    start: int
    end: int
    type: str


@dataclass(frozen=True, slots=True)
class Labelled:
    """Nothing is learned from a word whose label is None."""

    words: Sequence[str]
    labels: Sequence[str | None]


@dataclass(frozen=True, slots=True)
class Sentence:
    """Words, and where each stands in the text."""

    words: list[str]
    spans: list[Span]

    @classmethod
    def of(cls, text: str, span: Span | None = None) -> Self:
        found = list(_WORD.finditer(text, *(span or (0, len(text)))))
        return cls([each[0] for each in found], [each.span() for each in found])

    def places(self, span: Span) -> list[int]:
        """The words that a span touches."""
        return [place for place, word in enumerate(self.spans) if overlap(word, span)]

    def labelled(self, spans: Iterable[Typed]) -> Labelled:
        """B- begins a span and I- continues it. Of overlapping spans the longest is kept."""
        labels = [OUTSIDE] * len(self.words)
        for start, end, type in sorted(spans, key=lambda each: (each.start - each.end, each)):
            places = self.places((start, end))
            if all(labels[place] == OUTSIDE for place in places):
                for place in places:
                    labels[place] = f"{'B' if place == places[0] else 'I'}-{type}"
        return Labelled(self.words, labels)

    def typed(self, labels: Sequence[str]) -> list[Typed]:
        found: list[Typed] = []
        previous = OUTSIDE
        for (start, end), label in zip(self.spans, labels, strict=True):
            type = type_of(label)
            if label != OUTSIDE and type == previous and not label.startswith(("B-", "S-", "U-")):
                found[-1] = found[-1]._replace(end=end)
            elif label != OUTSIDE:
                found.append(Typed(start, end, type))
            previous = type
        return found


def lines(text: str) -> Iterator[Sentence]:
    return (Sentence.of(text, found.span()) for found in re.finditer(r"\S.*", text))


def overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def type_of(label: str) -> str:
    return re.sub(r"^[BIESLU]-", "", label)


def labels_for(types: Iterable[str]) -> list[str]:
    return [OUTSIDE, *(f"{part}-{type}" for type in sorted(set(types)) for part in "BI")]


def is_held_out(name: str, one_in: int) -> bool:
    """By a checksum, so that a document keeps its side when others are added."""
    return bool(one_in) and zlib.crc32(name.encode()) % one_in == 0


@dataclass(frozen=True, slots=True)
class Score:
    right: int
    found: int
    wanted: int

    @classmethod
    def of(cls, found: Set[object], wanted: Set[object]) -> Self:
        return cls(len(found & wanted), len(found), len(wanted))

    @property
    def f1(self) -> float:
        return 2 * self.right / max(1, self.found + self.wanted)

    def __str__(self) -> str:
        precision, recall = self.right / max(1, self.found), self.right / max(1, self.wanted)
        return f"F1 {self.f1:.3f} (precision {precision:.3f}, recall {recall:.3f}, of {self.wanted:,})"
