"""Second thoughts on a negation that ConText's scope alone would grant."""

import re
from typing import Literal

from ctdb.language.context.phrases import any_of
from ctdb.language.facts import Span

Reading = Literal["negated", "uncertain"] | None

ITEM_BREAK = re.compile(r",|\b(?:or|nor|and)\b|(?<=\w\w)/", re.I)
_SETTING = re.compile(any_of("setting"), re.I)
_PURPOSE = re.compile(any_of("purpose"), re.I)
_ATTACHMENT = re.compile(any_of("attachment"), re.I)
_OPEN_PURPOSE = re.compile(r"\bfor [^,\d]{1,60}\Z", re.I)  # no therapy[ for advanced or ]metastatic disease
_COURSE = re.compile(r"\b(?:recurrence|relapse|progression|exacerbations?|worsening) of\b", re.I)
_OWNED = re.compile(r"\s*(?:his|her|their)\s*", re.I)
_OWNER = re.compile(r"\b(?:of|for) (?:his|her|their) \Z", re.I)
# "diabetes not on insulin, gout" and "stroke without residual deficit, gout" go on with the list of diseases.
_ASIDE = re.compile(r"not on|without (?:complication|residual|sequel)", re.I)
_CLOSES_LIST = re.compile(r"\b(?:or|nor)\b", re.I)
_AND = re.compile(r"\band\b", re.I)
_OPENS_CLAUSE = re.compile(r"(?:^\W*|:|\b(?:has|had|is|are|was|were|reports|with|shows|showed|and|but))\s*$", re.I)
_ITEM_END = re.compile(r"\s*(?:[,./;)]|$|(?:and|or)\b)", re.I)
_LIST_ONLY = re.compile(r"(?:[^,]{0,40},){0,8}[^,]{0,40}")
_TESTED = re.compile(any_of("tested"), re.I)
_SHORT_ITEMS = re.compile(r"(?:,(?: [\w-]{1,20}){1,4}){1,8} ?")
_JOINS = re.compile(r"\b(?:and|or|nor)\b|[/&]", re.I)
_NEW_CLAUSE = re.compile(r"[:(]|,\s*(?:and\s+)?(?:the|his|her|a|an)\b|\band\s+(?:the|his|her|a|an)\b", re.I)
_PLURAL_VERB = re.compile(r"\b(?:are|were|have|both|all)\b", re.I)


def after_denial(text: str, cue: Span, target: Span, sentence: Span, scope_end: int, covers_list: bool) -> Reading:
    """A note's target that follows a negation: "no fever, cough" may report a cough, so it stays in doubt."""
    gap = text[cue[1] : target[0]]
    item = ITEM_BREAK.split(gap)[-1]
    if _OWNED.fullmatch(gap):  # "not taking her insulin"
        return "uncertain"
    if _SETTING.search(item):
        return None
    if _ATTACHMENT.search(item) or _OPEN_PURPOSE.search(gap):
        return "uncertain"
    if ":" in gap.strip(": \n"):
        return None
    if gap.count("(") > gap.count(")") and gap.strip() != "(":
        return "uncertain"
    last_clause = gap.rpartition(",")[2]
    if covers_list or ("," not in gap and not _AND.search(gap)):
        return "negated"
    if _CLOSES_LIST.search(last_clause + " " + text[target[1] : scope_end]):
        return "negated"
    if "," in gap and _ASIDE.match(text, cue[0]):
        return None
    is_bare = not item.strip() and _ITEM_END.match(text, target[1], sentence[1])
    is_long = len(ITEM_BREAK.findall(text, cue[1], scope_end)) >= 2
    opens_clause = _OPENS_CLAUSE.search(text[max(sentence[0], cue[0] - 12) : cue[0]])
    return "negated" if is_bare and is_long and opens_clause else "uncertain"


def in_criterion(text: str, cue: Span, target: Span, first_end: int | None) -> Reading:
    """A criterion's target that follows a negation. `first_end` is the end of the first one denied, if another."""
    if _COURSE.search(ITEM_BREAK.split(text[cue[1] : target[0]])[-1]):
        return "uncertain"
    gap = text[first_end : target[0]] if first_end else ""
    if _PURPOSE.search(ITEM_BREAK.split(gap)[-1]):
        return None
    return "uncertain" if _OPEN_PURPOSE.search(gap) else "negated"


def before_cue(text: str, cue: Span, target: Span, is_nearest: bool) -> bool:
    """Whether a cue that looks back reaches the target: the nearest one, and those listed with it."""
    gap = text[target[1] : cue[0]]
    if is_nearest:
        return len(gap) < 60 and "," not in gap.rstrip(", ") and not _NEW_CLAUSE.search(gap.rstrip(" (:"))
    is_list = _LIST_ONLY.fullmatch(gap) and _JOINS.search(gap.rpartition(",")[2]) and _ITEM_END.match(gap)
    return bool(is_list and not _NEW_CLAUSE.search(gap))


def before_denial(text: str, cue: Span, target: Span, is_nearest: bool) -> Reading:
    """A plural verb denies the list ("HIV and HCV were negative"); another leaves all but the last in doubt."""
    is_own_disease = _OWNER.search(text, max(0, target[0] - 12), target[0])  # "staging of her lymphoma was negative"
    gap = text[target[1] : cue[0]]
    is_in_panel = not is_nearest and _TESTED.match(text, target[0]) and _SHORT_ITEMS.fullmatch(gap)
    if is_own_disease or not (is_in_panel or before_cue(text, cue, target, is_nearest)):
        return None
    return "negated" if is_nearest or _PLURAL_VERB.search(text, target[1], cue[1]) else "uncertain"
