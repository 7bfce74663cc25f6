"""What finds mentions and negation: the rules, unless a caller puts another extractor in their place for a while."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

from ctdb.language import context, vocabulary
from ctdb.language.context import Cue, Genre
from ctdb.language.facts import Mention, Span


class Extractor(Protocol):
    def expect(self, texts: Sequence[str]) -> None:
        """Names the texts that come next, since a model reads several at once faster."""

    def find_mentions(self, text: str) -> list[Mention]:
        """The concepts that a text names, in order and without overlaps."""

    def find_unlinked(self, text: str) -> list[Mention]:
        """Other names, of things that the vocabulary lacks. Their `concept_id` is empty, and they decide nothing."""

    def read_context(self, text: str, targets: Sequence[Span], genre: Genre) -> list[tuple[Cue, ...]]:
        """For each target, the cues that govern it, in the order of the text."""


class Rules:
    """The dictionary and ConText."""

    def expect(self, texts: Sequence[str]) -> None:
        pass

    def find_mentions(self, text: str) -> list[Mention]:
        return vocabulary.find_mentions(text)

    def find_unlinked(self, text: str) -> list[Mention]:
        return []

    def read_context(self, text: str, targets: Sequence[Span], genre: Genre) -> list[tuple[Cue, ...]]:
        return context.read_context(text, targets, genre)


RULES = Rules()
_in_use: ContextVar[Extractor] = ContextVar("extractor", default=RULES)


@contextmanager
def using(extractor: Extractor) -> Iterator[None]:
    token = _in_use.set(extractor)
    try:
        yield
    finally:
        _in_use.reset(token)


def find_mentions(text: str) -> list[Mention]:
    return _in_use.get().find_mentions(text)


def read_context(text: str, targets: Sequence[Span], genre: Genre) -> list[tuple[Cue, ...]]:
    return _in_use.get().read_context(text, targets, genre)
