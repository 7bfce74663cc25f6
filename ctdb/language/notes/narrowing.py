"""The qualifiers of one mention in a note, and the limits of a denial."""

import re
from dataclasses import replace
from functools import cache

from ctdb.language.context import Cue
from ctdb.language.context.doubt import ITEM_BREAK
from ctdb.language.context.phrases import Phrases
from ctdb.language.data import table
from ctdb.language.facts import Mention, Span
from ctdb.language.qualifiers import Qualifier, find_qualifiers

_GRADES = ("mild", "moderate", "severe")
# Inside a denied name, only these leave a milder form open: "no acute infarction", but "no chronic kidney disease".
_LIMITING_IN_NAME = ("acute", "active", "severe", "significant", "uncontrolled", "major")

_FUNCTION_WORD = (
    r"(?:and|or|with|without|on|in|of|for|to|by|at|but|no|not|is|was|has|had|after|from|since|despite|the|an?|who|s?he)"
)
_PLAIN_WORDS = re.compile(
    rf"(?:[ -](?!{_FUNCTION_WORD}\b)[\w']{{1,20}}(?<!ed)){{0,2}}[ -]", re.I
)  # severe[ left knee ]pain
_CHAIN = re.compile(r",? ?(?:and |or |to )?|[-/]|-to-", re.I)
_COPULA = r"(?:which|that|is|are|was|has|have|been|remains|now|currently|still|very|become)"
_DOSE = r"(?: \d[\d.]{0,6} ?(?:mg|mcg|g|units))?"
_BEFORE_TRAILING = re.compile(rf"{_DOSE}(?:[ ,:(-]{{1,3}}{_COPULA}\b){{0,4}}[ ,:(-]{{1,3}}", re.I)
_AFTER_TRAILING = re.compile(
    r" *(?:$|[\n,.;)])| (?:on|with|despite|by|since|for|at|in|and|but|daily|bid|twice|once)\b|(?<!secondary) to\b", re.I
)
_PREFIXED = re.compile(r"non(?!e)|never-|never smoker", re.I)  # what follows "non-smoker" does not narrow it
_SPREAD = re.compile(r"metastatic .*(?:cancer|oma)$", re.I)
_WORD = re.compile(r"[^\W_]")
_CLAUSE_END = re.compile(r"[.;:()\n]|\b(?:but|who|which|presents|presenting|is|has|had|reports|with|s?he)\b", re.I)


def attached(note: str, mention: Mention, others: list[Mention], qualifiers: list[Qualifier]) -> list[Qualifier]:
    """Those of a sentence's qualifiers that stand before, inside or after this mention and no other."""
    free = [each for each in qualifiers if not any(other.start <= each.start < other.end for other in others)]
    found = [each for each in qualifiers if mention.start <= each.start < mention.end]
    edge, gap = mention.start, _PLAIN_WORDS
    for each in reversed(free):
        if each.end <= mention.start:
            is_blocked = any(each.end <= other.start < edge for other in others)
            trails_another = gap is _CHAIN and any(_BEFORE_TRAILING.fullmatch(note, o.end, each.start) for o in others)
            if is_blocked or not gap.fullmatch(note, each.end, edge) or (trails_another and note[each.end] == ","):
                break
            found.append(each)
            edge, gap = each.start, _CHAIN
    trailing: list[Qualifier] = []
    edge, gap = mention.end, _BEFORE_TRAILING
    for each in free:
        if each.start >= mention.end:
            if not gap.fullmatch(note, edge, each.start):
                break
            trailing.append(each)
            edge, gap = each.end, _CHAIN
    while trailing and not _AFTER_TRAILING.match(note, trailing[-1].end):
        trailing.clear() if note[trailing[-1].start - 2] != "," else trailing.pop()
    found += trailing
    # "Moderate to severe" is sure to be moderate only.
    least = next((grade for grade in _GRADES if any(each.name == grade for each in found)), None)
    return [replace(each, name=least) if least and each.name in _GRADES else each for each in found]


@cache
def _limit_words() -> Phrases[str]:
    return Phrases((row["words"], row["qualifier"]) for row in table("note_limits"))


def _limits_in(text: str) -> tuple[set[str], bool]:
    """The limits that the words name, and whether any word is left that is not understood."""
    known = [(start, end, name) for start, end, (name, *_) in _limit_words().find(text)]
    known += [(each.start, each.end, each.name) for each in find_qualifiers(text)]
    is_left = any(not any(low <= at.start() < high for low, high, _ in known) for at in _WORD.finditer(text))
    return {name for _, _, name in known} - {"none"}, is_left


def limits_of_denial(note: str, mention: Mention, cue: Cue, sentence: Span, qualifiers: list[Qualifier]) -> set[str]:
    """Empty for an outright denial. Words that are not understood give "limited": "no distant metastases"."""
    limits = {
        each.name
        for each in qualifiers
        if not mention.start <= each.start < mention.end or each.name in _LIMITING_IN_NAME
    }
    limits |= _limits_in(note[cue.start : cue.end])[0] & {"recent", "current"}
    limits |= _limits_in(mention.text)[0] & {"recent", "other", "new"}
    if _SPREAD.match(mention.text):
        limits.add("metastatic")
    if cue.start >= mention.end:  # "other malignancy: no"
        start = max(sentence[0], mention.start - 40)
        own = [ITEM_BREAK.split(note[start : mention.start])[-1], note[mention.end : cue.start]]
        is_field = ":" in own[1]
        for names, is_left in map(_limits_in, own):
            limits |= names | ({"limited"} if is_left and is_field else set())
        return limits
    items = ITEM_BREAK.split(note[cue.end : mention.start])
    # "No recent surgery or trauma" limits both.
    limits |= _limits_in(" ".join(items[0].split()[:2]))[0] & {
        "recent",
        "other",
        "new",
        "current",
        "significant",
        "active",
        "acute",
    }
    own = [items[-1]]
    if not _PREFIXED.match(note, cue.start):
        rest = _CLAUSE_END.split(note[mention.end : min(sentence[1], mention.end + 120)])[0]
        following = ITEM_BREAK.split(rest)
        own.append(following[0])
        limits |= _limits_in(following[-1])[0] & {"recent", "current"}
    for names, is_left in map(_limits_in, own):
        limits |= names | ({"limited"} if is_left else set())
    return limits
