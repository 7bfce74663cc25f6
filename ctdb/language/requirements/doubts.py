"""Turns of phrase under which a mention or a limit is not the plain demand that the parser takes it for."""

import re

from ctdb.language.facts import Comparison, Criterion, Mention
from ctdb.language.requirements.formula import Formula, Leaf, leaves

_KNOWN = r"\b(?:known|unknown|available|determined)\b"
_STATUS_KNOWN = re.compile(rf"\bstatus\b.{{0,40}}{_KNOWN}|{_KNOWN}.{{0,60}}\bstatus\b", re.I)  # ER status known
_CAPPED_OR_TO_COME = re.compile(
    r"^no\b|\b(?:not? (?:greater|more|longer|later) than|at most|up to|maximum|cumulative|required within"
    r"|(?:prior to|before) (?:beginning|starting)|must (?:start|begin))\b",
    re.I,
)
_ANCHOR = re.compile(r"\b(?:prior to|before) (?:\w+ ){0,2}\Z", re.I)  # 3 years [prior to study ]vaccination
_AT_DIAGNOSIS = re.compile(r"[^.;,]{0,20}\b(?:at|before|prior to)\b[^.;,]{0,40}\b(?:diagnosis|onset)\b", re.I)
_GROUP = re.compile(r"\d.{0,40}\b(?:for|if|in) (?:[a-z]+ ){0,3}\Z", re.I)  # Lansky ≥ [50 for patients ]≤ 16 years
_HARMFUL = re.compile(r"problem|abuse|misuse|dependen|addict|disorder", re.I)  # alcohol or drug related problems
_OR_MILD = re.compile(  # no cirrhosis, or compensated cirrhosis
    r"\bno\b.{0,60}\bor (?:\w+ ){0,3}(?:compensated|mild|minimal|stable|controlled|treated|asymptomatic)\b", re.I
)
_REACH = 80


def doubted_leaves(criterion: Criterion, formula: Formula) -> list[Leaf]:
    return [leaf for leaf in leaves(formula) if _is_doubted(criterion, leaf)]


def _is_doubted(criterion: Criterion, leaf: Leaf) -> bool:
    text, about = criterion.text, leaf.about
    if isinstance(about, Comparison) and about.variable == "age":
        start, end = min(about.name[0], about.limit[0]), max(about.name[1], about.limit[1])
        return bool(_AT_DIAGNOSIS.match(text, end) or (leaf.wanted and _precedes(_GROUP, text, start)))
    if not isinstance(about, Mention):
        return False
    if not leaf.wanted and criterion.kind == "inclusion" and _OR_MILD.search(text):
        return True
    match about.category:
        case "biomarker":
            return bool(_STATUS_KNOWN.search(text))
        case "drug" | "procedure":
            return _precedes(_ANCHOR, text, about.start) or bool(leaf.wanted and _CAPPED_OR_TO_COME.search(text))
        case "state":
            return bool(_AT_DIAGNOSIS.match(text, about.end))
        case "behaviour":
            return not _HARMFUL.search(about.text) and bool(_HARMFUL.search(text, about.end, about.end + 35))
    return False


def _precedes(pattern: re.Pattern[str], text: str, place: int) -> bool:
    return bool(pattern.search(text, max(0, place - _REACH), place))
