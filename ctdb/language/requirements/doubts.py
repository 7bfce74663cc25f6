"""Turns of phrase under which a mention or a limit is not the plain demand that the parser takes it for."""

import re

from ctdb.language.facts import Comparison, Criterion, Mention
from ctdb.language.requirements.formula import Formula, Leaf, leaves

_KNOWN = r"\b(?:known|unknown|available|determined)\b"
_STATUS_KNOWN = re.compile(rf"\bstatus\b.{{0,40}}{_KNOWN}|{_KNOWN}.{{0,60}}\bstatus\b", re.I)  # ER status known
# A treatment is demanded only in so many words. Most that inclusions name are to come, or only set a time or a cap.
_RECEIVED = re.compile(
    r"\b(?:receiv|treated|pretreated|prior(?! to)|previous|history|undergone|underwent|fail|progress|refractory"
    r"|resistant|relaps|taking|prescribed|currently|stable|(?:be|are|is|been) on|^on|post|recipient|completed|s/p"
    r"|had|us(?:e|ing))",
    re.I,
)
_NOT_YET_NEEDED = re.compile(
    r"^no\b|\b(?:not? (?:greater|more|longer|later) than|at most|up to|maximum|cumulative|required within|planned"
    r"|scheduled|about to|will|to (?:undergo|receive|start|begin)|undergoing|must (?:start|begin)|acceptable|elapsed"
    r"|(?:prior to|before) (?:beginning|starting)|(?:from|following|since|after) (?:any|(?:the )?last)|interval)\b",
    re.I,
)
_BIRTH_CONTROL = re.compile(r"contracept|birth control|child.?bearing", re.I)  # asked only of those it concerns
_FORBIDS = re.compile(r"\b(?:cannot|(?:can|may|must|should) not|zero)\b", re.I)
_TESTS_OF_A_CLASS = re.compile(r" (?:tests|testing|panel|screening|markers),? (?:including|such as|for|\()", re.I)
_ANCHOR = re.compile(r"\b(?:prior to|before) (?:\w+ ){0,2}\Z", re.I)  # 3 years [prior to study ]vaccination
_AT_DIAGNOSIS = re.compile(r"[^.;,]{0,20}\b(?:at|before|prior to)\b[^.;,]{0,40}\b(?:diagnosis|onset)\b", re.I)
_GROUP = re.compile(r"\d.{0,40}\b(?:for|if|in) (?:[a-z]+ ){0,3}\Z", re.I)  # Lansky ≥ [50 for patients ]≤ 16 years
_HARMFUL = re.compile(r"problem|abuse|misuse|dependen|addict|disorder", re.I)  # alcohol or drug related problems
_OR_MILD = re.compile(  # no cirrhosis, or compensated cirrhosis
    r"\bno\b.{0,60}\bor (?:\w+ ){0,3}(?:compensated|mild|minimal|stable|controlled|treated|asymptomatic)\b", re.I
)
# The second sex's limit belongs with the first test too: saturation > [45% and ferritin > 200 (men) or ]> 150 (women)
_AND_THEN_OR = re.compile(r"\d[^.;]{0,20}\band\b[^;]*\d[^;]*\bor \Z", re.I)
_NAMES_ONE_OF_TWO_GROUPS = re.compile(  # infants born before 37 weeks[ require ...; term infants require] ...
    r"[^;.]{0,60}\b(?:require|must|need)\b[^;]{0,200};[^;.]{0,60}\b(?:require|must|need)\b", re.I
)
_REACH = 80


def doubted_leaves(criterion: Criterion, formula: Formula) -> list[Leaf]:
    return [leaf for leaf in leaves(formula) if _is_doubted(criterion, leaf)]


def _is_doubted(criterion: Criterion, leaf: Leaf) -> bool:
    if isinstance(leaf.about, Comparison):
        return _limit_is_doubted(criterion.text, leaf.about, leaf.wanted)
    return leaf.about is not None and _mention_is_doubted(criterion, leaf.about, leaf)


def _limit_is_doubted(text: str, about: Comparison, wanted: bool) -> bool:
    if about.variable == "age":
        start, end = min(about.name[0], about.limit[0]), max(about.name[1], about.limit[1])
        return bool(_AT_DIAGNOSIS.match(text, end) or (wanted and _precedes(_GROUP, text, start)))
    if wanted:
        return bool(_NAMES_ONE_OF_TWO_GROUPS.match(text, about.limit[1]))
    return bool(about.sex) and _precedes(_AND_THEN_OR, text, about.limit[0])


def _mention_is_doubted(criterion: Criterion, about: Mention, leaf: Leaf) -> bool:
    text = criterion.text
    if not leaf.wanted and criterion.kind == "inclusion" and _OR_MILD.search(text):
        return True
    if leaf.wanted and (_BIRTH_CONTROL.search(about.text) or _precedes(_FORBIDS, text, about.start)):
        return True
    match about.category:
        case "condition":
            return bool(_TESTS_OF_A_CLASS.match(text, about.end))
        case "biomarker":
            return bool(_STATUS_KNOWN.search(text))
        case "drug" | "procedure":
            return _precedes(_ANCHOR, text, about.start) or (leaf.wanted and not _demands_treatment(criterion, leaf))
        case "state":
            return bool(_AT_DIAGNOSIS.match(text, about.end))
        case "behaviour":
            return not _HARMFUL.search(about.text) and bool(_HARMFUL.search(text, about.end, about.end + 35))
    return False


def _demands_treatment(criterion: Criterion, leaf: Leaf) -> bool:
    follows_lead_in = criterion.parent is not None and leaf.scope.ever
    is_said = follows_lead_in or criterion.kind == "exclusion" or _RECEIVED.search(criterion.text)
    return bool(is_said) and not _NOT_YET_NEEDED.search(criterion.text)


def _precedes(pattern: re.Pattern[str], text: str, place: int) -> bool:
    return bool(pattern.search(text, max(0, place - _REACH), place))
