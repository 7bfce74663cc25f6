"""Recognises the headings that open a section of criteria."""

import re
from dataclasses import dataclass

from ctdb.language.criteria import cohorts
from ctdb.language.criteria.item import Cohort, Item
from ctdb.language.criteria.tables import cues, words
from ctdb.language.facts import Kind

# Loose enough for "Exlusion", "Exclusive" and "Inclusoin".
_USION = r"u[sc]{0,2}[io]{1,3}n(?:ary|s)?"
_EXCLUSION = rf"(?:non?[- ]?inclusion|ex[cls]{{1,3}}{_USION}|exclusive|ineligibility|non-?eligibility)"
_INCLUSION = rf"(?:in[cl]{{1,3}}{_USION}|inclusive)"
_CRITERIA = r"(?:cr[iet]{2,5}r[a-z]{1,4})"
KIND = f"{_EXCLUSION}|{_INCLUSION}"
BLOCK = r"(?:disease|patient|donor) characteristics|prior[ /]concurrent therapy|protocol entry criteria"

_BOTH = rf"(?:{KIND})(?: criteria)? ?(?:/|and|&|or|and/or) ?(?:{KIND})|eligibility|(?:entry|selection)(?= crit)"
_NAME = re.compile(
    rf"\b(?=[einsEINS])(?:(?P<both>{_BOTH})|(?P<exclusion>{_EXCLUSION})|{_INCLUSION})(?P<noun> ?{_CRITERIA})?\b", re.I
)
_BLOCK = re.compile(rf"-*({BLOCK})(?:--|:|$) ?", re.I)
_HINT = re.compile(r"[cl]u[sc]?[io]|eligib|criteri|characteristics|concurrent therapy")
_WORD = re.compile(r"[^\W_]+")
_QUALIFIER = re.compile(
    r" ?(?:$|[-(\[,]|(?:for|of|in|at|to|based|prior|before|after|during|specific|common|applicable|\d)\b)", re.I
)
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
_PREPOSITIONS = ("of", "in", "an", "for", "to", "at", "before", "among", "under")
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
    """`kind` is None for one that fits both. `rest` follows it on its line. A `bare` one has no qualifier."""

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
    if before and not name["noun"] and not item.marker.style and _is_title(text.lower()):
        return Heading(kind)
    after, colon, _ = text[name.end() :].partition(":")
    lead = _WORD.findall(before.lower())
    if (_PROSE.intersection(lead) and not before.endswith((": ", "- ", ") "))) or ". " in before:
        return None
    if before.count("(") > before.count(")") or (lead and lead[-1] in _PREPOSITIONS):
        return None
    if not name["noun"] and not _is_short_form(item, lead, after, colon):
        return None
    if not colon and item.marker.style and len(lead) > 3 and not text.isupper():
        return None
    parted = _qualifier_and_rest(
        text[name.end() :], may_run_on=_PLAIN.issuperset(lead) or not re.search("[A-Za-z]", before)
    )
    if parted is None:
        return None
    after, rest = parted
    if kind == "inclusion" and (some := _SOME.search(after.lower())):
        after, rest = after[: some.start()], f"{after.strip()}: {rest}".strip()
    cohort = cohorts.named(f"{before} {after.partition(' based ')[0]}")
    return Heading(kind, rest.lstrip(" :"), cohort, bare=not lead and not after.strip(" ."))


def _qualifier_and_rest(tail: str, may_run_on: bool) -> tuple[str, str] | None:
    """Parts what follows a heading's name, as in ` for donors: age 18`. None when it shows a sentence."""
    after, colon, rest = tail.partition(":")
    said = set(_WORD.findall(after.lower()))
    if not said or (colon and said <= _PLAIN) or cohorts.labelled(after.strip(" -"))[0]:
        return after, rest
    if verb := _VERB.match(tail):
        return "", tail[verb.end() :]
    # "Exclusion criteria - Pregnancy - Asthma" and "Exclusion criteria. Patients who ..."
    if re.match(r"\. | ?1[.)] ", after) or (not colon and after.startswith((" - ", "- "))):
        return "", tail.lstrip(".")
    if len(after) <= 100 and (colon or (_QUALIFIER.match(after) and said.isdisjoint(_PROSE))):
        return after, rest
    return ("", tail) if may_run_on and re.match(r" ?[-A-Z\d]", after) else None


def _is_title(lower: str) -> bool:
    """Such as `Reasons for exclusion` or `Conditions for ineligibility (exclusion)`."""
    said = _WORD.findall(lower)
    return _PLAIN.issuperset(said) and _PROSE.isdisjoint(said) and not _SOME.search(lower)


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
