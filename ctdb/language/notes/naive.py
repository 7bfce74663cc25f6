"""Wording that says that a cancer has never been treated, though it names no treatment."""

import re

from ctdb.language.facts import Context, Finding, Mention
from ctdb.language.vocabulary import ancestors

_CANCER, _THERAPY = "CTDB:cancer", "CTDB:anticancer-therapy"

_TREATMENT = r"(?:treatments?|therapy|therapies)"
_FORMS = (
    r"previously untreated",
    rf"{_TREATMENT}[ -]na[iï]ve",
    rf"(?:no|without|not (?:had|received)(?: any)?) (?:prior|previous) {_TREATMENT}",
    rf"(?:never|not yet) (?:been treated|(?:had|received) (?:any )?{_TREATMENT})",
    rf"(?:prior|previous) {_TREATMENT}: (?:no|none)",
)
# "No prior treatment with X" denies only X, and "for metastatic disease" leaves earlier treatment open.
_NAIVE = re.compile(rf"(?<!not )\b(?:{'|'.join(_FORMS)})\b(?! (?:with|for|in|to|except|other|besides|apart)\b)", re.I)
_NEAR = 300


def _is_cancer(finding: Finding) -> bool:
    concept_id, context = finding.mention.concept_id, finding.context
    return not (context.negated or context.family) and (concept_id == _CANCER or _CANCER in ancestors(concept_id))


def treatment_naive(note: str, findings: list[Finding]) -> list[Finding]:
    """A denial of anticancer therapy, where the words follow or name a cancer and no finding holds them already."""
    found = _NAIVE.search(note)
    if not found:
        return []
    start, end = found.span()
    is_read = any(start <= each.mention.start < end and each.context.negated for each in findings)
    if is_read or not any(abs(each.mention.start - start) < _NEAR and _is_cancer(each) for each in findings):
        return []
    return [
        Finding(
            Mention(start, end, found[0], _THERAPY, "procedure"), Context(negated=True, historical=True), (start, end)
        )
    ]
