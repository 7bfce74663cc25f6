"""Words that narrow a mention, such as "severe" and "poorly controlled", for criteria and notes alike."""

from dataclasses import dataclass
from functools import cache

from ctdb.language.context.phrases import Phrases
from ctdb.language.data import table

GRADES = ("mild", "moderate", "severe")


@dataclass(frozen=True, slots=True)
class Qualifier:
    start: int
    end: int
    name: str


@cache
def _phrases() -> Phrases[str]:
    return Phrases((row["words"], row["qualifier"]) for row in table("qualifiers"))


def find_qualifiers(text: str) -> list[Qualifier]:
    """Each qualifier with its normal form. "Non-severe" is not "severe", so it is named "non-severe"."""
    found = []
    for start, end, (name, *_) in _phrases().find(text):
        if text[max(0, start - 4) : start].lower() in ("non-", "non "):
            found.append(Qualifier(start - 4, end, f"non-{name}"))
        else:
            found.append(Qualifier(start, end, name))
    return found


def qualifier(word: str) -> str | None:
    """The normal form of a word or phrase that is a qualifier as a whole."""
    word = word.strip()
    return next((each.name for each in find_qualifiers(word) if (each.start, each.end) == (0, len(word))), None)
