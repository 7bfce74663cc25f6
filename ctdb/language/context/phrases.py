"""Finds the literal phrases of a table in text, whatever their case, spacing and hyphens."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import compress, count, product
from typing import Generic, TypeVar

from ctdb.language.data import table

T = TypeVar("T")

_TOKEN = re.compile(r"[^\W_]+|(?<=\()-(?=\))|[^\w\s-]")
_ALTERNATIVE = re.compile(r"(?:\{[^}]*\}|[^|{])+")
_PART = re.compile(r"\{([^}]*)\}|(\S+)")


@cache
def _lists() -> dict[str, str]:
    return {row["name"]: row["words"] for row in table("cue_words")}


@cache
def words(name: str) -> tuple[str, ...]:
    """A named list of cue_words.tsv."""
    return tuple(_lists()[name].split("|"))


def any_of(name: str) -> str:
    """A pattern for any whole entry of a named list."""
    return rf"\b(?:{'|'.join(map(re.escape, sorted(words(name), key=len, reverse=True)))})\b"


def _choices(part: str) -> list[str]:
    return [word for choice in part.split("|") for word in _spell(choice)]


def _spell(choice: str) -> Iterator[str]:
    options = [words(word[1:]) if word.startswith("$") else (word,) for word in choice.split()]
    return map(" ".join, product(*options))


def expand(phrases: str) -> Iterator[str]:
    """Every phrase that a table's cell stands for: "no {sign|signs} of|denies" gives three."""
    for alternative in _ALTERNATIVE.findall(phrases):
        yield from map(" ".join, product(*(_choices(group or word) for group, word in _PART.findall(alternative))))


@lru_cache(maxsize=1)  # several tables in a row search the same words
def _tokens(text: str, start: int, end: int) -> tuple[list[re.Match[str]], list[str]]:
    tokens = list(_TOKEN.finditer(text, start, end))
    return tokens, [token[0].lower() for token in tokens]


@dataclass(slots=True)
class _Node(Generic[T]):
    following: dict[str, "_Node[T]"] = field(default_factory=dict)
    values: list[T] = field(default_factory=list)


class Phrases(Generic[T]):
    """A trie of words. Any of `fillers` may stand inside a phrase.

    A phrase hides those that start inside it, unless all its values are `transparent`.
    """

    def __init__(
        self, entries: Iterable[tuple[str, T]], fillers: Iterable[str] = (), transparent: Iterable[T] = ()
    ) -> None:
        self._transparent = frozenset(transparent)
        self._root: _Node[T] = _Node()
        self._fillers = frozenset(fillers)
        for phrases, value in entries:
            for phrase in expand(phrases):
                node = self._root
                for word in phrase.split():
                    node = node.following.get(word) or node.following.setdefault(word, _Node())
                if value not in node.values:
                    node.values.append(value)

    def find(self, text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int, list[T]]]:
        """The longest phrase at each place, left to right, with its values."""
        tokens, lowered = _tokens(text, start, len(text) if end is None else end)
        first, taken = self._root.following, 0
        for index in compress(count(), map(first.__contains__, lowered)):
            if index < taken:
                continue
            node, stop = first[lowered[index]], index + 1
            values = node.values
            if stop < len(lowered) and (lowered[stop] in node.following or lowered[stop] in self._fillers):
                stop, values = self._longest(lowered, index)
            if values:
                yield tokens[index].start(), tokens[stop - 1].end(), values
                if not (self._transparent and self._transparent.issuperset(values)):
                    taken = stop

    def _longest(self, lowered: list[str], index: int) -> tuple[int, list[T]]:
        node, found = self._root, (index, self._root.values)
        for position, word in enumerate(lowered[index : index + 12], index):
            if following := node.following.get(word):
                node = following
                if node.values:
                    found = position + 1, node.values
            elif word not in self._fillers:
                break
        return found
