"""Finds the concepts that a text names."""

import re
from dataclasses import replace

from ctdb.language.facts import Mention
from ctdb.language.vocabulary.coordination import complete
from ctdb.language.vocabulary.phrases import Phrase, Words

# The registry files cancer trials under MeSH's "Breast Neoplasms".
_NEOPLASMS = re.compile(r"\bneoplasms?\b", re.IGNORECASE)


def _is_another_thing(words: Words, phrase: Phrase) -> bool:
    """An affix changes the meaning: "pre-dialysis", "anti-tuberculosis", "stroke-like"."""
    end = words.span(phrase.first, phrase.stop)[1]
    return words.at(phrase.first - 1) in ("anti", "pre", "pseudo") or words.text[end : end + 5].lower() == "-like"


def find_mentions(text: str) -> list[Mention]:
    """The longest names in a cleaned text, in order and without overlaps."""
    words = Words(text)
    mentions = []
    for phrase in complete(words, words.phrases()):
        if phrase.sense.concept_id and not _is_another_thing(words, phrase):
            start, end = words.span(phrase.first, phrase.stop)
            mentions.append(Mention(start, end, text[start:end], phrase.sense.concept_id, phrase.sense.category))
    return mentions


def find_condition(name: str) -> list[Mention]:
    """The concepts of a registry condition or a MeSH heading, which may be inverted: "Carcinoma, Renal Cell"."""
    head, *rest = parts = [part.strip() for part in name.split(",")]
    for order in (parts, parts[::-1], [*rest, head]):
        phrase = " ".join(order)
        for wording in dict.fromkeys((_NEOPLASMS.sub("cancer", phrase), phrase)):
            found = find_mentions(wording)
            if len(found) == 1 and found[0].text == wording:
                start = len(name) - len(name.lstrip())
                return [replace(found[0], start=start, end=len(name.rstrip()), text=name.strip())]
    return find_mentions(name)
