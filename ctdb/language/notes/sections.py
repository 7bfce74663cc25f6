"""The sections of a note: family history, medications, allergies and so on."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from ctdb.language.context.phrases import Phrases, any_of
from ctdb.language.data import table

# Sections that are lists of things, and so end where prose about the patient resumes.
_LISTS = (
    *("family history", "allergies", "medications", "past medications", "resolved problems", "immunizations"),
    *("prevention", "instructions", "differential", "denials"),
)
PLANS = ("plan", "assessment and plan")

_OPENS = re.compile(r"(?:(?P<line>(?:^|\n)[ \t#*_=\d.)-]{0,12})|[.;|,] {1,4})\Z")
_CLOSES = re.compile(r"[ *_]{0,4}(?:(?P<colon>:)|(?P<dash> - |—)|(?P<alone>\n))")
_OTHER_HEADING = re.compile(r"^[ \t#*]{0,8}(?P<label>[A-Za-z][A-Za-z /&()'-]{1,40}):[ *]{0,4}(?P<alone>$)?", re.M)
_BLANK_LINE = re.compile(r"\n[ \t]*\n(?![ \t]{0,8}(?:[-*•]|\d{1,2}[.)]))")
_PROSE = re.compile(
    r"(?:(?<=\. )|(?<=\n))(?:(?P<pronoun>He|She)|The patient|Patient|Pt|On exam\w*|Today|Currently|Now)\b(?!')"
)
_RELATIVE = re.compile(any_of("relative"), re.I)
_CONTENT = re.compile(r"\w")


@dataclass(frozen=True, slots=True)
class Section:
    """`start` is where the heading starts, and `body` where it ends."""

    name: str
    start: int
    body: int
    end: int


@cache
def _headings() -> Phrases[str]:
    return Phrases((row["headings"], row["section"]) for row in table("note_sections"))


def _find_headings(note: str) -> Iterator[tuple[str, int, int]]:
    for start, end, (name, *_) in _headings().find(note):
        closes = _CLOSES.match(note, end)
        opens = _OPENS.search(note[max(0, start - 14) : start])
        starts_line = opens is not None and opens["line"] is not None
        if name == "denials" and not note.startswith(":\n", end):
            continue  # on one line, it is a cue
        if name == "resolved problems" and not starts_line:
            continue
        if closes and (starts_line or (closes["colon"] and (opens or note[start].isupper()))):
            yield name, start, closes.end()


def _end(note: str, name: str, body: int, limit: int) -> int:
    """Where a section ends before the next known heading, if it does."""
    content = _CONTENT.search(note, body, limit)
    if not content or name in PLANS:  # a plan has a heading for each problem
        return limit
    is_inline = "\n" not in note[body - 1 : content.start()]
    for heading in _OTHER_HEADING.finditer(note, content.end(), limit):
        line_end = note.find("\n", heading.end(), limit)
        names_relative = _RELATIVE.search(note, heading.start(), limit if line_end < 0 else line_end)
        if not names_relative and (is_inline or heading["alone"] is not None or heading["label"].isupper()):
            limit = heading.start()
            break
    if name not in _LISTS:
        return limit
    for blank in _BLANK_LINE.finditer(note, content.end(), limit):
        if not _RELATIVE.search(note, blank.end(), blank.end() + 30):
            limit = blank.start()
            break
    relative = _RELATIVE.search(note, body, limit)
    for prose in _PROSE.finditer(note, content.end(), limit):
        if not (prose["pronoun"] and relative and relative.start() < prose.start()):
            return prose.start()
    return limit


def find_sections(note: str) -> list[Section]:
    headings = list(_find_headings(note))
    limits = [start for _, start, _ in headings[1:]] + [len(note)]
    return [
        Section(name, start, body, _end(note, name, body, limit))
        for (name, start, body), limit in zip(headings, limits, strict=False)
    ]


def section_at(sections: list[Section], offset: int) -> Section | None:
    index = bisect_right(sections, offset, key=lambda section: section.start) - 1
    return sections[index] if index >= 0 and offset < sections[index].end else None
