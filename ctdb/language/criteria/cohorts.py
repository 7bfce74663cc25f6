"""Names cohorts from headings and labels."""

import re

from ctdb.language.criteria.item import Cohort
from ctdb.language.criteria.tables import words

EVERYONE = Cohort("")
PATIENTS = "Patients"

_LONGEST_LABEL = 60
_UNSPECIFIC = words("plain", "topic") | {"additional", "further", "specific"}
_EDGE = words("plain") - {"a", "part", "study", "no", "non", "not"} | {
    "additional",
    "key",
    "main",
    "specific",
    "general",
}
_LIMITING = words("limiting") | {"only"}
_PEOPLE = words("people")
_COMPANIONS = words("companion")
_GROUPS = _PEOPLE | _COMPANIONS
_PROSE = words("prose") | {"with", "without", "that", "following", "any", "allowed", "excluded", "of"}
_SEXES = {"female", "females", "male", "males", "women", "men"}
_NO_GROUP = _SEXES | {"example", "inclusion", "eligible", "following", "childbearing", "wocbp", "if", "must"}
_TOKEN = re.compile(r"[^\W_]+(?:[-/'+][^\W_]+)*")
# "Cohort A", "Parts 1 and 2", "Phase Ib", "Arm B2"
_ARM = re.compile(rf"\b((?i:{'|'.join(words('arm'))}))[sS]? #?([A-Z]\d?[a-z]?|\d\d?[A-Za-z]?|[IV]{{1,3}}[a-cA-C]?)\b")
_MORE_ARMS = re.compile(r"(?:(?:, and |, ?| and | & | or |/)(?:[A-Z]\d?[a-z]?|\d\d?[A-Za-z]?|[IV]{1,3}[a-c]?)\b)+")
_ALL = re.compile(r"\b(?:all|both|every)\b(?! of\b| the following)|^general$|^common\b")
_LABEL_END = re.compile(r":| - |$")
_ONLY = re.compile(r"\(([^()]{3,50} only)\)", re.I)


def named(qualifier: str) -> Cohort | None:
    """The cohort in what a heading says besides its kind: `Additional ... for Part B only` is Part B."""
    tokens = _TOKEN.findall(qualifier)
    lower = set(re.findall(r"[^\W_]+", qualifier.lower()))
    extra = bool(lower & _LIMITING)
    if arm := _ARM.search(qualifier):
        more = _MORE_ARMS.match(qualifier, arm.end())
        label = f"{arm[1].capitalize()} {arm[2].upper()}{more[0] if more else ''}"
        return Cohort(label[:_LONGEST_LABEL], extra or arm[1].lower() == "step")
    if _ALL.search(" ".join(tokens).lower()) and lower <= _UNSPECIFIC | _PEOPLE | {"both", "parts", "phases", "strata"}:
        return EVERYONE
    if lower <= _UNSPECIFIC:
        return Cohort(PATIENTS) if lower & {"patient", "patients"} and not lower & _PROSE else None
    named_at = [index for index, token in enumerate(tokens) if token.lower() not in _EDGE]
    if not named_at:
        return None
    label = " ".join(tokens[named_at[0] : named_at[-1] + 1])
    label = label.capitalize() if label.isupper() and len(label) > 4 else label[0].upper() + label[1:]
    if label.lower() + "s" in _GROUPS:
        label += "s"
    companion = bool(lower & _COMPANIONS)
    extra = extra or bool(lower & _SEXES) or not (companion or lower & _PEOPLE)
    return Cohort(label[:_LONGEST_LABEL], extra, companion)


def labelled(text: str, heads_list: bool = True) -> tuple[Cohort | None, bool]:
    """The cohort that opens an item, as in `Donors:` or `Arm B: prior surgery`, and whether that is all it says.

    With no colon, `Healthy volunteers` is a label only when it heads a list.
    """
    end = _LABEL_END.search(text, 0, 90)
    assert end
    label, rest = text[: end.start()], text[end.end() :]
    if "only)" in text.lower() and (only := _ONLY.search(text)) and (arm := _ARM.search(only[1])):
        return named(only[1]), only[0] == text.rstrip(":")
    tokens = label.lower().replace("(", " ").replace(")", " ").replace(",", " ").split()
    if not tokens or (not end[0] and (len(tokens) > 8 or label.endswith((".", ";", ",")))):
        arm = _ARM.search(text, 0, 30) if tokens and tokens[0] in ("for", "in") else None
        return named(f"{arm[0]} only") if arm else None, False
    if arm := _ARM.search(label):
        before, after = label[: arm.start()].lower(), label[arm.end() :].lower()
        if set(_TOKEN.findall(before)) <= _UNSPECIFIC | _LIMITING | _PEOPLE and (
            end[0] or not before or "only" in tokens
        ):
            said = set(_TOKEN.findall(_MORE_ARMS.sub("", label[arm.end() :]).lower())) - _UNSPECIFIC - _PEOPLE
            return named(label), not rest and not said and " of " not in after
        return None, False
    if cohort := _group(label, tokens, bool(end[0]), heads_list):
        return cohort, not rest
    # "For relapsed disease:" and "Melanoma only: ..." say more than a name, so their words stay.
    addresses = (not rest and label.lower().startswith(("for ", "in addition for "))) or tokens[-1] == "only"
    if end[0] == ":" and addresses and len(tokens) <= 8 and _NO_GROUP.isdisjoint(tokens):
        return named(f"{label} only"), False
    return None, False


def _group(label: str, tokens: list[str], has_colon: bool, heads_list: bool) -> Cohort | None:
    """A few words that end in a word for people, such as `For healthy controls`."""
    present = set(tokens)
    if len(tokens) > 6 or present & (_PROSE | _SEXES | {"birth"}):
        return None
    head = next((token for token in reversed(tokens) if token not in _LIMITING), "")
    is_label = has_colon or (heads_list and present <= _UNSPECIFIC | _GROUPS | {"normal"})
    return named(label) if head in _GROUPS and is_label else None
