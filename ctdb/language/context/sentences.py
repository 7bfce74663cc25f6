"""Where sentences end, which is where every scope ends."""

import re
from collections.abc import Iterator

from ctdb.language.context.phrases import words
from ctdb.language.facts import Span

# Text with no punctuation is cut here, which keeps the work on one sentence bounded.
_LONGEST = 1500
_LONGEST_ASIDE = 300
# A shorter line was ended by its writer, and not by a margin.
_WRAPPED_WIDTH = 55

# The mark comes first, which lets the search skip to it.
_END = re.compile(
    r"[.!;?\n](?:(?<=[.!;])(?=\s|$)|(?<=[a-z]{2}[.;])(?=[A-Z][a-z])|(?<=\n)"
    r"|(?<=\w\?)(?= +(?!(?i:no|yes|never|none)\b)[A-Z]))"
)
_LAST_WORD = re.compile(r"(?<![\w.])[A-Za-z.]+$")
_SPECIES = re.compile(r"(?<=\b[A-Z])\. (?:[a-z]|Diff|Coli|Pylori)")  # E. coli
_UNFINISHED = re.compile(r"(?:,|\b(?:of|or|and|with|for|no|not|denies|the|a|any|to|without|in|has|had)) *$")
_NEW_ITEM = re.compile(r"[ \t]*(?:\n|[-*•#]|\d{1,2}[.)] |[^\n:.,]{1,40}:)")
_LOWER_START = re.compile(r"[ \t]*[a-z(\d]")


def _continues(text: str, at: int) -> bool:
    if text[at] == ".":
        word = _LAST_WORD.search(text, max(0, at - 8), at)
        return bool((word and word[0].lower() in words("abbreviation") and word[0] != "MR") or _SPECIES.match(text, at))
    if text[at] == ";":
        start = max(0, at - _LONGEST_ASIDE)
        return text.rfind("(", start, at) > text.rfind(")", start, at) and ")" in text[at : at + _LONGEST_ASIDE]
    if text[at] != "\n" or _NEW_ITEM.match(text, at + 1):
        return False
    line = text[max(0, at - _WRAPPED_WIDTH) : at].rpartition("\n")[2]
    return bool(_UNFINISHED.search(line) or (len(line) == _WRAPPED_WIDTH and _LOWER_START.match(text, at + 1)))


def sentences(text: str) -> Iterator[Span]:
    """Spans that cover the text. A semicolon outside brackets ends one, and so does a line unless it was wrapped."""
    start = 0
    ends = [found.end() for found in _END.finditer(text) if not _continues(text, found.start())]
    for end in (*ends, len(text)):
        while start < end:
            yield start, (start := min(end, start + _LONGEST))
