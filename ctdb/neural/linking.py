"""Links the classifier's entities to concepts. A wrong link can rule a patient out, so only a whole name counts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from string import ascii_lowercase

from ctdb.language.facts import Mention
from ctdb.language.vocabulary import find_mentions
from ctdb.language.vocabulary.phrases import Words, readings
from ctdb.language.vocabulary.words import normal
from ctdb.neural.entity_types import categories_of
from ctdb.neural.labels import Typed

_MOST_WORDS = 6
# Shorter words, and the first letters of longer ones, are too near to others: ileum and ilium, hyper- and hypo-.
_SHORTEST_MISSPELT = 8
_TRUSTED_LETTERS = 4
_OF = re.compile(r"(.+?) (?:of|in|to) (?:the )?(.+)")


def link(text: str, entity: Typed) -> Mention | None:
    """By another word order, other spacing, or one slip of the pen, if that gives one concept of the entity's type."""
    written = text[entity.start : entity.end]
    words = Words(written).normal
    if len(words) > _MOST_WORDS or _is_name(words):
        return None  # the dictionary has seen this name, and had its reasons to take it or leave it
    meant = next(filter(None, map(_whole, _wordings(written.lower(), _TRUSTED_LETTERS))), None)
    if meant is None:
        return None
    # "hypetension" is as near to hypotension, though that slip is not one to be mended.
    rivals = {whole.concept_id for wording in _wordings(written.lower(), 0) if (whole := _whole(wording))}
    if len(rivals) > 1 or meant.category not in categories_of(entity.type):
        return None
    return replace(meant, start=entity.start, end=entity.end, text=written)


def _whole(wording: str) -> Mention | None:
    found = find_mentions(wording)
    return found[0] if found and found[0].text == wording else None


def _is_name(words: list[str]) -> bool:
    return any(length == len(words) for length, _ in readings(words))


def _wordings(name: str, trusted: int) -> Iterator[str]:
    if turned := _OF.fullmatch(name):
        yield f"{turned[2]} {turned[1]}"  # failure of the heart
    words = name.replace("-", " ").split()
    for place, word in enumerate(words):
        before, after = words[:place], words[place + 1 :]
        if after and min(len(word), len(after[0])) > 2:
            yield " ".join([*before, word + after[0], *after[1:]])  # hypo thyroidism
        if len(word) >= _SHORTEST_MISSPELT and word.isalpha() and not _is_name([normal(word)]):
            yield from (" ".join([*before, other, *after]) for other in _slips(word, trusted))


def _slips(word: str, trusted: int) -> Iterator[str]:
    """With one letter dropped, added, changed or swapped. The last is left alone: it tells a thing from its kin."""
    for at in range(trusted, len(word) - 1):
        head, tail = word[:at], word[at:]
        yield head + tail[1:]
        yield head + tail[1] + tail[0] + tail[2:]
        for letter in ascii_lowercase:
            yield head + letter + tail
            yield head + letter + tail[1:]
