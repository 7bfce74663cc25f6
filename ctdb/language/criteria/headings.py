"""Recognises the headings that open a section of criteria."""

import re
from dataclasses import dataclass

from ctdb.language.criteria import cohorts
from ctdb.language.criteria.item import Cohort, Item
from ctdb.language.criteria.tables import cues, words
from ctdb.language.facts import Kind

# Loose enough for "Exlusion", "Exclusive" and "Inclusoin".
_EXCLUSION = (
    r"(?:non?[- ]?inclusion|ex[cls]{1,3}u[sc]{0,2}[io]{1,3}n(?:ary|s)?|exclusive|ineligibility|non-?eligibility)"
)
_INCLUSION = r"(?:in[cl]{1,3}u[sc]{0,2}[io]{1,3}n(?:ary|s)?|inclusive)"
_CRITERIA = r"(?:cr[iet]{2,5}r[a-z]{1,4})"
KIND = f"{_EXCLUSION}|{_INCLUSION}"
BLOCK = r"(?:disease|patient|donor) characteristics|prior[ /]concurrent therapy|protocol entry criteria"

_NAME = re.compile(
    rf"\b(?:(?P<both>(?:{KIND})(?: criteria)? ?(?:/|and|&|or|and/or) ?(?:{KIND})|eligibility|(?:entry|selection)(?= crit))"
    rf"|(?P<exclusion>{_EXCLUSION})|{_INCLUSION})(?P<noun> ?{_CRITERIA})?\b",
    re.I,
)
_BLOCK = re.compile(rf"-*({BLOCK})(?:--|:|$) ?", re.I)
_HINT = re.compile(r"[cl]u[sc]?[io]|eligib|criteri|characteristics|concurrent therapy")
_WORD = re.compile(r"[^\W_]+")
_QUALIFIER = re.compile(r" ?(?:$|[-(\[,]|(?:for|of|in|at|to|specific|common|applicable|\d)\b)", re.I)
_VERB = re.compile(r" (?:are|were|is|was|includes?|included|will (?:be|include))\b:? ?", re.I)
_PLAIN = words("plain", "topic") - {
    "condition",
    "history",
    "diagnosis",
    "medication",
    "medications",
    "therapy",
    "prior",
}
_PROSE = words("prose")
_SOME = cues("one", "several")
_NAMES_LIST = re.compile(r"criteri|following|eligib|[ie][nx]clu|must|enrol|participate")
_BARRED = re.compile(
    r"(?<!not )(?<!not be )\b(?:excluded?|excludes|exclusionary|ineligible)\b"
    r"|\b(?:not|cannot) (?:be )?(?:considered )?(?:eligible|included|enrolled|participate|enter|qualify|take part)\b"
)
_FORBIDDEN = re.compile(r"\b(?:not|none|no|cannot)\b(?! limited)")
_RESERVATION = re.compile(r"\b(?:unless|except|but|however|only|otherwise|allowed|permitted)\b|\. \w")


@dataclass(frozen=True, slots=True)
class Heading:
    """`kind` is None for one that fits both. `rest` is what follows on its line, and `bare` that it has no qualifier."""

    kind: Kind | None
    rest: str = ""
    cohort: Cohort | None = None
    bare: bool = False
    block: bool = False


def read(item: Item) -> Heading | None:
    text = item.text
    if not _HINT.search(text[:120].lower()):
        return None
    if block := _BLOCK.match(text):
        donor = cohorts.named("donor") if block[1].lower().startswith("donor") else None
        return Heading(None, text[block.end() :], donor, block=True)
    name = _NAME.search(text, 0, 120)
    if not name:
        return None
    kind: Kind | None = None if name["both"] else "exclusion" if name["exclusion"] else "inclusion"
    before = text[: name.start()]
    after, colon, rest = text[name.end() :].partition(":")
    lead = _WORD.findall(before.lower())
    if (_PROSE.intersection(lead) and not before.endswith((": ", "- ", ") "))) or ". " in before:
        return None
    if before.count("(") > before.count(")") or (lead and lead[-1] in ("of", "in", "an", "for", "to", "at", "before")):
        return None
    if not name["noun"] and not _is_short_form(item, lead, after, colon):
        return None
    if colon and set(_WORD.findall(after.lower())) <= _PLAIN and not _QUALIFIER.match(after):
        pass
    elif verb := _VERB.match(after):
        after, rest = "", text[name.end() + verb.end() :]
    elif len(after) > 100 or not (_QUALIFIER.match(after.rstrip(".;")) or colon or cohorts.labelled(after.strip())[0]):
        # "Exclusion Criteria Pregnancy"
        if lead or not re.match(r"\.? ?[-A-Z\d]", after):
            return None
        after, rest = "", text[name.end() :].lstrip(".")
    elif not colon and re.match(r" ?(?:- |1[.)] )", after) and not cohorts.labelled(after.strip(" -"))[0]:
        after, rest = "", after
    elif not colon and item.marker.style and len(lead) > 3:
        return None
    if kind == "inclusion" and (some := _SOME.search(after.lower())):
        after, rest = after[: some.start()], f"{after.strip()}: {rest}".strip()
    cohort = cohorts.named(f"{before} {after}")
    return Heading(
        kind, rest.strip(" :"[: 1 + (not rest.strip(" :"))]), cohort, bare=not lead and not after.strip(" .")
    )


def _is_short_form(item: Item, lead: list[str], after: str, colon: str) -> bool:
    """`Exclusion:` and `Donor exclusions` are headings; `Inclusion in another trial` is a criterion."""
    if len(lead) > 4 or len(after) > 60:
        return False
    if after.strip(" .-"):
        return bool(colon) and bool(re.match(r" ?(?:[-(]|for\b)", after, re.I))
    return bool(colon) or not lead or (not item.marker.style and not after)


def is_boilerplate(lower: str) -> bool:
    """Whether a lead-in only announces its list, as in `Patients must meet the following criteria:`."""
    return _PLAIN.issuperset(_WORD.findall(lower)) and bool(_NAMES_LIST.search(lower))


def bars(lower: str) -> bool:
    """Whether words plainly say who is left out, as in `Patients will be excluded if`."""
    return bool(_BARRED.search(lower)) and not _RESERVATION.search(lower)


def forbids(lower: str) -> bool:
    return bool(_FORBIDDEN.search(lower))
