"""A cue, and what several of them add up to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ctdb.language.facts import Context

Genre = Literal["criterion", "note"]


@dataclass(frozen=True, slots=True)
class Cue:
    """Words that govern a target. `category` is the name of a field of `Context`."""

    category: str
    start: int
    end: int


def context_of(cues: Iterable[Cue]) -> Context:
    """Two negations cancel: "must not be HIV negative"."""
    categories = [cue.category for cue in cues]
    return Context(**{name: name != "negated" or categories.count(name) % 2 == 1 for name in categories})
