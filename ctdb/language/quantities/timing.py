"""Tell when a value in a note held, and whether it is the patient's."""

import re

from ctdb.language.quantities.links import Link
from ctdb.language.quantities.names import Passage

_REACH = 40
_CUE_AFTER = re.compile(r"\)?[,(]?[cqefwmz\-]{0,4}y+(?![yfe]*[Vnuo])")  # 60 a year ago, 190 (today)
_OWN_CLAUSE = re.compile(r"[^nu,&(]*$")
_CLOSED_BRACKET = re.compile(r"\([^()]*\)")
_PATIENT_AGAIN = re.compile(r"\b(?:patient|pt|he|she|reports?|says|states|brought|brings|accompanied)\b", re.I)
_NOT_A_FACT = re.compile(r"\b(?:if|unless|should|until|when|whenever)\b[^,;.]*$", re.IGNORECASE)


def when(passage: Passage, link: Link) -> str:
    """ "now", "earlier" (days ago), "old", "goal", "other" (not a fact about the patient), or "" if nothing says."""
    roles, tokens, limit = passage.roles, passage.tokens, link.limit
    start = max(roles.rfind(".", max(limit.first - _REACH, 0), limit.first) + 1, limit.first - _REACH, 0)
    before = roles[start : limit.first]
    if _is_not_the_patients(passage, start, link):
        return "other"
    if link.further and limit.opener == "from" and len(limit.terms) == 1:
        return "old"
    clause = _OWN_CLAUSE.search(before)
    assert clause is not None
    cues = [token.value for token in tokens[start + clause.start() : limit.first] if token.role == "y"]
    end = max(limit.last, (link.name_token or 0) + 1)
    after = _CUE_AFTER.match(roles, end)
    if after and (after[0][0] not in ",(" or roles[after.end() : after.end() + 1] in ("", ".", ")")):
        cues += [token.value for token in tokens[end : after.end()] if token.role == "y"]
    for time in ("goal", "now", "old", "earlier"):
        if time in cues:
            return time
    if link.further and re.search("dt?$", before):
        return "now"  # then rose to 2.1
    return _opening_time(passage, start, before)


def _opening_time(passage: Passage, start: int, before: str) -> str:
    """A time that governs what follows it in the sentence: "In 2019, ALT 40 and AST 35"."""
    outside_brackets = _CLOSED_BRACKET.sub(lambda found: " " * len(found[0]), before)
    opening = re.split("[Vnu]", outside_brackets, maxsplit=1)[0]
    times = [passage.tokens[start + index].value for index, role in enumerate(outside_brackets) if role == "y"]
    if "y" not in opening[:5] and not opening.rstrip("f,e").endswith("y"):
        return ""
    return "now" if "now" in times else times[opening.count("y") - 1]


def _is_not_the_patients(passage: Passage, start: int, link: Link) -> bool:
    first = passage.tokens[link.limit.first].start
    if _NOT_A_FACT.search(passage.text, passage.tokens[start].start, first) and link.limit.terms[0].operator:
        return True
    relative = passage.roles.rfind("r", start, link.limit.first)
    if relative < 0 or link.variable in ("gestational_age", "birth_weight"):
        return False
    return not _PATIENT_AGAIN.search(passage.text, passage.tokens[relative].end, first)
