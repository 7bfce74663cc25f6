"""The splitter's words, labels and cues, from language/data/criteria_*.tsv."""

import re

from ctdb.language.data import table

_WORDS = table("criteria_words")
_CUES = table("criteria_cues")

LABELS = {row["label"]: row["role"] for row in table("criteria_labels")}


def words(*roles: str) -> frozenset[str]:
    return frozenset(row["word"] for row in _WORDS if row["role"] in roles)


def cues(*roles: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(row['cue'] for row in _CUES if row['role'] in roles)})(?!(?<=\w)\w)")


def label_role(text: str) -> str | None:
    """`Surgery:` is a label. With no colon, `Surgery` may be a criterion."""
    return LABELS.get(text[:-1].rstrip().lower()) if text.endswith(":") else None
