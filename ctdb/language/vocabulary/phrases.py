"""A text as a row of words, and the names of the vocabulary that stand in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate

import orjson

from ctdb.language.vocabulary.files import NAMES, trie
from ctdb.language.vocabulary.words import normal, split

LONGEST_NAME = 12  # words
_NEARBY = 10  # words on each side that can decide what an abbreviation means
_SHOUTING = "CAPITALS"


@dataclass(frozen=True, slots=True)
class Sense:
    """One reading of a name. A sense with no concept is a shield: it only hides the shorter names inside it.

    `spelling` is the exact case, where that matters. One of the `near` cues must be there, and none of `unless`.
    A cue is a nearby word, `<word` for the one before, `>word` for the one after, or CAPITALS for a neighbour in them.
    """

    concept_id: str
    category: str
    spelling: str
    near: frozenset[str]
    unless: frozenset[str]


@dataclass(frozen=True, slots=True)
class Phrase:
    """The words from `first` up to `stop`, read as `name`, which is longer where the text leaves words out."""

    first: int
    stop: int
    name: list[str]
    sense: Sense


@cache
def _senses(key: str) -> tuple[Sense, ...]:
    return tuple(
        Sense(concept_id, category, spelling, frozenset(near), frozenset(unless))
        for concept_id, category, spelling, near, unless in orjson.loads(trie(NAMES)[key][0])
    )


@lru_cache(maxsize=1 << 16)
def _begins_name(word: str) -> bool:
    return next(trie(NAMES).iterkeys(f"{word} "), None) is not None


@lru_cache(maxsize=1 << 17)
def _may_begin_name(word: str, following: str) -> bool:
    return f"{word} " in trie(NAMES) or _begins_name(f"{word} {following}")


def readings(words: list[str]) -> Iterator[tuple[int, tuple[Sense, ...]]]:
    """The length and senses of each name that the words begin with, longest first."""
    for key in reversed(trie(NAMES).prefixes(" ".join(words) + " ")):
        yield key.count(" "), _senses(key)


def letters(text: str) -> str:
    """An abbreviation's spelling, less its marks and its plural."""
    return "".join(filter(str.isalnum, text.removesuffix("'s"))).removesuffix("s")


class Words:
    """The words of a text in their normal form, and where each stands."""

    def __init__(self, text: str) -> None:
        parts = split(text)
        self.text = text
        self.written = parts[1::2]
        self.normal = list(map(normal, self.written))
        self._ends = list(accumulate(map(len, parts)))

    def at(self, place: int) -> str:
        return self.normal[place] if 0 <= place < len(self.normal) else ""

    def span(self, first: int, stop: int) -> tuple[int, int]:
        return self._ends[2 * first], self._ends[2 * stop - 1]

    def phrases(self) -> list[Phrase]:
        """The longest name at each place, from left to right, shields included."""
        found: list[Phrase] = []
        free = 0
        for first, possible in enumerate(map(_may_begin_name, self.normal, [*self.normal[1:], ""])):
            if possible and first >= free and (phrase := self._longest(first)):
                found.append(phrase)
                free = phrase.stop
        return found

    def _longest(self, first: int) -> Phrase | None:
        for length, senses in readings(self.normal[first : first + LONGEST_NAME]):
            stop = first + length
            for sense in senses:
                if self._fits(sense, first, stop):
                    return Phrase(first, stop, self.normal[first:stop], sense)
        return None

    def _fits(self, sense: Sense, first: int, stop: int) -> bool:
        if sense.spelling:
            start, end = self.span(first, stop)
            inside_code = self.text[end : end + 1].isalnum() or self.text[start - 1 : start].isalnum()
            if inside_code or letters(self.text[start:end]) != sense.spelling:
                return False
        if not sense.near and not sense.unless:
            return True
        cues = self._cues(first, stop)
        return cues.isdisjoint(sense.unless) and not (sense.near and cues.isdisjoint(sense.near))

    def _cues(self, first: int, stop: int) -> set[str]:
        cues = {*self.normal[max(first - _NEARBY, 0) : first], *self.normal[stop : stop + _NEARBY]}
        for side, place in (("<", first - 1), (">", stop)):
            word = self.at(place)
            cues.add(side + ("0" if word.isdigit() else word))
            if len(word) > 1 and self.written[place].isupper():
                cues.add(_SHOUTING)
        return cues
