"""The table of cues as medspaCy rules."""

import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any

from ctdb.language.context.cues import Genre
from ctdb.language.context.phrases import Phrases, words
from ctdb.language.data import table


@dataclass(frozen=True, slots=True)
class Rule:
    category: str
    reach: str


@cache
def cue_phrases(genre: Genre, answers: bool = False) -> Phrases[Rule]:
    """Answers are matched apart, or "no known" would hide the "no" of "no known diabetes"."""
    entries = [
        (row["phrase"], Rule(category, row["reach"]))
        for row in table("cues")
        if row["genre"] in ("", genre) and (row["reach"] == "answer") == answers and row["category"] != "barred"
        for category in row["category"].split()
    ]
    # The stop ", with" must not hide "with or without".
    return Phrases(entries, words("filler"), transparent=(rule for _, rule in entries if rule.reach == "stop"))


@cache
def barring_phrases() -> Phrases[str]:
    """The reach of each `barred` cue. They are matched apart, so that they hide no other cue."""
    rows = (row for row in table("cues") if row["category"] == "barred")
    return Phrases(((row["phrase"], row["reach"]) for row in rows), words("filler"))


@cache
def medspacy_context() -> Any:
    """Imported on first need, as that takes over a second. The import would silence every warning of the program."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import medspacy.context
    return medspacy.context


@cache
def context_rule(category: str, direction: str) -> Any:
    """A rule that a stop of its category ends. Phrases are matched apart, so one rule serves all of a kind."""
    return medspacy_context().ConTextRule(category, category, direction=direction, terminated_by={f"STOP {category}"})
