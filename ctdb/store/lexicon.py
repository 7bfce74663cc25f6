"""Counts the terms of trials. PostgreSQL says what each distinct word becomes, exactly as it does for a query."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import psycopg

_REMEMBERED = 400_000

# Splitting at ASCII punctuation only is safe whatever ctdb_internal.lexemes does with the pieces.
_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))

_WORDS = """
    SELECT ARRAY(SELECT ctdb_internal.term_id(lexeme) FROM ctdb_internal.lexemes(word))
    FROM unnest(%b::text[]) AS word
"""
_MARKS = "SELECT ARRAY[ctdb_internal.term_id(mark)] FROM unnest(%b::text[]) AS mark"

Token = bytes | str  # a word of the text as bytes, or a mark as a string


def words(text: str) -> Sequence[Token]:
    return text.encode().translate(_SPACES).split()


class Lexicon:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection = connection
        self._terms: dict[Token, tuple[int, ...]] = {}

    def learn(self, tokens: Iterable[Token]) -> None:
        """Looks up the tokens that `count` will be given next."""
        if len(self._terms) > _REMEMBERED:
            self._terms.clear()
        new = set(tokens).difference(self._terms)
        new_words = [token for token in new if isinstance(token, bytes)]
        new_marks = [token for token in new if isinstance(token, str)]
        self._terms.update(zip(new_words, self._ask(_WORDS, [word.decode() for word in new_words]), strict=True))
        self._terms.update(zip(new_marks, self._ask(_MARKS, new_marks), strict=True))

    def count(self, tokens: Iterable[Token]) -> Counter[int]:
        return Counter(chain.from_iterable(map(self._terms.__getitem__, tokens)))

    def _ask(self, query: str, tokens: list[str]) -> list[tuple[int, ...]]:
        return [tuple(terms) for (terms,) in self._connection.execute(query.encode(), (tokens,), binary=True)]
