"""Splits eligibility text into single criteria."""

import re

from ctdb.language.criteria.markup import unescape
from ctdb.language.facts import Criterion, Kind


def split(eligibility: str) -> list[Criterion]:
    criteria: list[Criterion] = []
    kind: Kind = "inclusion"
    for block in re.split(r"\n *\n|\n *(?:[-*]|\d+\.) ", unescape(eligibility)):
        text = " ".join(block.split()).lstrip("-* ")
        if heading := re.match(r"(in|ex)clusion criteria:?", text, re.I):
            kind = "inclusion" if heading[1].lower() == "in" else "exclusion"
            text = text[heading.end() :].strip()
        if text:
            criteria.append(Criterion(kind, len(criteria) + 1, text))
    return criteria
