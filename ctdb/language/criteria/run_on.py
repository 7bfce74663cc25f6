"""Cuts apart headings, lists and NCI blocks that were run together on one line."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from ctdb.language.criteria.headings import BLOCK, KIND, read
from ctdb.language.criteria.item import Item, Marker
from ctdb.language.criteria.layout import BULLETS, ROMAN
from ctdb.language.criteria.tables import LABELS, cues, words

_RANK = r"(?:(?:key|main|major|general|the) )?"
_INLINE_HEADING = re.compile(
    # "... consent Exclusion criteria: ..."
    rf"(?<=[ .;])(?=[A-Z])(?i:{_RANK}(?:{KIND})(?: criteria(?: for(?: [\w-]+){{1,4}})?)? ?:)"
    # "... consent. The exclusion criteria were ..."
    rf"|(?<=[.;] )(?i:{_RANK}(?:{KIND}) criteria ?(?::|are\b|were\b|include))"
    r"|(?<= )(?:Exclusion Criteria|EXCLUSION CRITERIA)(?= [-A-Z\d]|$)"
)
_REFERRING = words("prose") | {"the", "of", "and", "or", "in", "under", "an", "to", "following", "non", "/", "&"}
_NCI_LABEL = re.compile(rf"(?:^| )((?:{'|'.join(label.capitalize() for label in LABELS)}):)")
_NCI_BLOCK = re.compile(rf" (?=--(?i:{BLOCK})--|(?=[A-Z]{{5}})(?i:{BLOCK}):)")
_OPENER = cues("opener")
_CAPITAL = re.compile(r"(?<![,(:])(?<! OR)(?<! AND)(?<! or)(?<! and)(?<! if)(?<! unless) (?=[A-Z])")
_INLINE_BULLET = re.compile(rf" ?[{BULLETS.replace('·', '').replace('§', '')}] ?")
_INLINE_DASH = re.compile(r"(?<!\d) [-*] (?=[A-Z])|(?<=\d) [-*] (?=[A-Z][a-z])|(?<=[:.;]) [-*] ?(?=[A-Za-z])")
_FIRST_MARKER = re.compile(r": ?(\(?[1ai][.)])(?: |(?=[A-Za-z]{2}))")
_SENTENCE_END = re.compile(r"(?<=[a-z\d)%]{2}\.)(?<!\bvs\.)(?<!\bSt\.)(?<!\bDr\.) (?=[A-Z][a-z]* )")
_ENTANGLED = re.compile(
    r":|[.;] (?:or|this|these|those|if|they|it|such|in|for)\b|\b(?:also|either|however|otherwise|alternatively"
    r"|allowed|permitted|may|except\w*|unless|note|groups?|controls?|volunteers)\b",
    re.I,
)


def at_headings(item: Item) -> list[Item]:
    lower = item.text.lower()
    if "clusion" not in lower[3:] and "characteristics" not in lower and "concurrent therapy" not in lower:
        return [item]
    text = item.text
    cuts = {found.start() + 1 for found in _NCI_BLOCK.finditer(text)}
    for found in _INLINE_HEADING.finditer(text):
        before = text[max(found.start() - 60, 0) : found.start()].lower().split()
        # A word or two at the start belong to the heading: "Donor Exclusion Criteria:".
        qualifies = found.start() < 60 and not re.search(r"[.;:]|clusion", lower[: found.start()])
        if before and before[-1] not in _REFERRING and not (qualifies and read(item)):
            cuts.add(found.start())
    pieces = [text[start:end].strip() for start, end in pairwise([0, *sorted(cuts), len(text)])]
    return [replace(item, text=piece, children=[]) for piece in pieces]


def at_lists(item: Item) -> list[Item]:
    """`1. A 2. B` gives two items, and `One of: 1. A 2. B` a lead-in with two items under it."""
    text = item.text
    if item.marker.ordinal and len(parts := _numbered(text, item.marker)) > 1:
        return _listed(parts, item.indent, item.marker)
    if ":" in text and (first := _FIRST_MARKER.search(text)):
        lead, marker = text[: first.start() + 1], Marker(first[1], 1)
        if lead.count("(") == lead.count(")") and len(parts := _numbered(text[first.end() :], marker)) > 1:
            return [replace(item, text=lead), *_listed(parts, item.indent + 2, marker)]
    parts = _INLINE_BULLET.split(text) if not text.isascii() else [text]
    if len(parts) == 1 and (" -" in text or " * " in text):
        parts = _INLINE_DASH.split(text)
        if len(parts) == 2 and not (item.marker.style and (parts[0].endswith((".", ";")) or item.indent < 0)):
            return [item]
    if len(parts) == 1:
        return [item]
    lead_in = replace(item, text=parts[0])
    if lead_in.leads_in or not item.marker.style:
        return [lead_in, *_listed(parts[1:], item.indent + 2, Marker("*"))]
    return _listed(parts, item.indent, item.marker)


def _listed(parts: list[str], indent: int, first: Marker) -> list[Item]:
    return [
        Item(part.strip(), indent, Marker(first.style, first.ordinal and first.ordinal + offset))
        for offset, part in enumerate(parts)
    ]


def _numbered(text: str, marker: Marker) -> list[str]:
    """Cuts only at the marker that must come next, so that a number in a sentence seldom passes for one."""
    parts: list[str] = []
    start = 0
    while (written := _written(marker.style, marker.ordinal + len(parts) + 1)) and (
        at := text.find(f" {written}", start)
    ) > start:
        part, end = text[start:at], at + 1 + len(written)
        opens_item = text[end : end + 1] == " " or text[end : end + 2].isalpha()
        is_value = re.search(
            r"(?i)(?:[<>=≤≥]|\b(?:grade|type|stage|class|visit|day|week|phase|of|to|than))$", part[-8:]
        )
        if not opens_item or is_value or part.count("(") > part.count(")"):
            break
        parts.append(part)
        start = end
    return [*parts, text[start:]]


def _written(style: str, ordinal: int) -> str | None:
    if "1.1" in style:
        return None
    if "1" in style:
        return style.replace("1", str(ordinal))
    if "i" in style:
        return style.replace("i", ROMAN[ordinal - 1]) if ordinal <= len(ROMAN) else None
    return style.replace("a", chr(ord("a") + ordinal - 1)) if "a" in style and ordinal <= 26 else None


def at_nci_labels(item: Item) -> Iterator[Item]:
    """`Age: 18 and over Renal: Creatinine normal No dialysis`, where only capitals show the ends of items."""
    for index, part in enumerate(_NCI_LABEL.split(item.text)):
        if index % 2:
            yield Item(part, item.indent, item.marker)
        elif index and part:
            yield from _listed(_at_openers(part), item.indent + 2, Marker("*"))
        elif part:
            yield from _listed(_at_openers(part), item.indent, item.marker)


def _at_openers(text: str) -> list[str]:
    cuts = [0]
    for space in _CAPITAL.finditer(text):
        if _OPENER.match(text[space.end() : space.end() + 20].lower()):
            part = text[cuts[-1] : space.start()]
            # What follows a colon may be alternatives, which must stay together.
            if ":" in part:
                break
            if part.count(" ") > 1 and part.count("(") == part.count(")"):
                cuts.append(space.end())
    return [text[start:end] for start, end in pairwise([*cuts, len(text)])]


def at_sentences(item: Item) -> list[Item]:
    """For a section that is one paragraph, when none of its sentences leans on another."""
    if item.marker.style or _ENTANGLED.search(item.text):
        return [item]
    parts = _SENTENCE_END.split(item.text)
    if len(parts) == 1 and item.text.count("; ") > 1:
        parts = item.text.split("; ")
    if any(part.count("(") != part.count(")") for part in parts):
        return [item]
    return [Item(part, item.indent) for part in parts]
