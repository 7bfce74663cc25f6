"""What the database knows of a note's words and concepts."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection

from ctdb.store.connection import driver

WORD = re.compile(r"[^\W_]+")

_STATISTICS = b"SELECT * FROM ctdb_internal.term_statistics(%b::text[], %b::text[])"


class Term(NamedTuple):
    """How many trials there are, and how many have the term in each index."""

    id: int
    trials: int
    main: int
    heading: int
    inclusion: int
    exclusion: int
    subjects: int
    entities: int

    @property
    def idf(self) -> float:
        return math.log((self.trials + 1) / (self.main + 0.5))


_UNKNOWN = Term(-1, 0, 0, 0, 0, 0, 0, 0)


class Glossary:
    """Remembers the answers for one patient."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._asked: set[str] = set()
        self._terms: defaultdict[str, list[Term]] = defaultdict(list)

    def learn(self, texts: Iterable[str], marks: Iterable[str] = ()) -> None:
        words, marks = set(WORD.findall(" ".join(texts))) - self._asked, set(marks) - self._asked
        if words or marks:
            self._asked |= words | marks
            for token, *row in driver(self._connection).execute(_STATISTICS, (list(words), list(marks)), binary=True):
                self._terms[token].append(Term(*row))

    def of_word(self, word: str) -> list[Term]:
        """None for a stop word, a number, or a word that no trial has."""
        return [term for term in self._terms.get(word, ()) if term.main]

    def of_text(self, text: str) -> set[Term]:
        return {term for word in WORD.findall(text) for term in self.of_word(word)}

    def of_mark(self, mark: str) -> Term:
        return self._terms[mark][0] if mark in self._terms else _UNKNOWN
