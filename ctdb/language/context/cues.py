"""A cue, and what several of them add up to."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from ctdb.language.facts import Context

Genre = Literal["criterion", "note"]


class Cue(Struct, frozen=True):
    """Words that govern a target. `category` names a field of `Context`, or is `barred` or `incidental`."""

    category: str
    start: int
    end: int


def context_of(cues: Iterable[Cue]) -> Context:
    """Two negations cancel: "must not be HIV negative"."""
    return _context_of(*[cue.category for cue in cues])


@lru_cache(maxsize=1024)
def _context_of(*categories: str) -> Context:
    negated = "barred" in categories or (categories.count("negated") % 2 == 1 and "incidental" not in categories)
    return Context(negated, **{name: True for name in categories if name not in ("negated", "barred", "incidental")})
