"""A text as a row of words, and the names of the vocabulary that stand in it."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import orjson

from ctdb.language.vocabulary.files import NAMES, trie
from ctdb.language.vocabulary.words import normal, split

LONGEST_NAME = 12  # words
_NEARBY = 10  # words on each side that can decide what an abbreviation means
_COUNTED = frozenset({"year", "yr", "yrs", "month", "week", "day", "time", "cycle"})
SHOUTING = "CAPITALS"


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


class Phrase(NamedTuple):
    """The words from `first` up to `stop`, read as `name`, which is longer where the text leaves words out."""

    first: int
    stop: int
    name: list[str]
    sense: Sense


@dataclass(frozen=True, slots=True)
class _Prefix:
    """The first words of some names: their senses, if they are a name themselves, and the words that can follow."""

    senses: tuple[Sense, ...]
    followers: frozenset[str]


_NOTHING = _Prefix((), frozenset())


@lru_cache(maxsize=1 << 17)
def _prefix(words: str) -> _Prefix:
    """Kept, because a walk through the trie costs ten times as much as a look-up here."""
    names, key = trie(NAMES), f"{words} "
    rows = orjson.loads(names[key][0]) if key in names else ()
    prefix = _Prefix(
        tuple(
            Sense(id_, category, spelling, frozenset(near), frozenset(unless))
            for id_, category, spelling, near, unless in rows
        ),
        frozenset(longer[len(key) :].partition(" ")[0] for longer in names.iterkeys(key) if longer != key),
    )
    return prefix if prefix.senses or prefix.followers else _NOTHING


def readings(words: list[str]) -> list[tuple[int, tuple[Sense, ...]]]:
    """The length and senses of each name that the words begin with, longest first."""
    found: list[tuple[int, tuple[Sense, ...]]] = []
    so_far = ""
    for length, word in enumerate(words, 1):
        prefix = _prefix(so_far + word)
        if prefix.senses:
            found.insert(0, (length, prefix.senses))
        if length == len(words) or words[length] not in prefix.followers:
            break
        so_far += f"{word} "
    return found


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
        pairs = zip(map(_prefix, self.normal), [*self.normal[1:], ""], strict=False)
        for first in [place for place, (word, after) in enumerate(pairs) if word.senses or after in word.followers]:
            if first >= free and (phrase := self._longest(first)):
                found.append(phrase)
                free = phrase.stop
        return found

    def _longest(self, first: int) -> Phrase | None:
        for length, senses in readings(self.normal[first : first + LONGEST_NAME]):
            stop = first + length
            if length > 1 and self._begins_next_phrase(stop - 1):
                continue
            for sense in senses:
                if self._fits(sense, first, stop):
                    return Phrase(first, stop, self.normal[first:stop], sense)
        return None

    def _begins_next_phrase(self, place: int) -> bool:
        """The last word of "hepatitis a year ago", or of "diabetes 2 years ago"."""
        word = self.written[place]
        return word == "a" or (word.isdigit() and self.at(place + 1) in _COUNTED)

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
                cues.add(SHOUTING)
        return cues
