"""What oncologists say without naming it: sites of spread, M1, stage IV, and a gene with its result."""

import re
from collections.abc import Iterator

from ctdb.language.facts import Mention
from ctdb.language.traits import CANCER, METASTASIS, is_a, is_kind

_SITES = {
    "brain": "brain",
    "liver": "liver",
    "lung": "lung",
    "bone": "bone",
    "spine": "bone",
    "adrenal": "adrenal",
    "peritoneum": "peritoneal",
    "lymph node": "lymph node",
}
_SITE = re.compile(rf"\b(?P<site>{'|'.join(_SITES)})s?\b(?: glands?)?", re.I)
_PLACE = rf"(?:(?:the|his|her|both|left|right|bilateral) ){{0,2}}(?:{'|'.join(_SITES)}|pleura|skin|node)s?(?: glands?)?"
_SPREAD = re.compile(
    r"\b(?:(?:metasta(?:tic|tic disease|s[ie]s|sized|sised)|mets|(?P<vague>spread)) (?:to|in|involving)"
    rf"|(?:sites? of (?:metasta\w+(?: disease)?|(?P<disease>disease))|metastatic sites?|metastases|mets):) "
    rf"(?P<places>{_PLACE}(?:(?:,? (?:and|or) |, |/){_PLACE}){{0,8}})"
    r"(?= ?(?:[,.;()\n]|$)| (?:and|with|on|in|s/p|who)\b)",
    re.I,
)
_M1 = re.compile(r"(?:(?<=N[0-3xX])|(?<=N[0-3xX][ a-c])|(?<=N[0-3][a-c] ))[cp]?M1[a-d]?\b")  # T2N1[M1]
_GENE = re.compile(
    r"\b(?P<gene>[A-Z]{3,4}\d{0,2}|BRCA1/2)(?=(?: [A-Z]\d{2,4}[A-Z]| exon \d\d)?"
    r"(?:\+|:? ?-?(?i:pos|positive|neg|negative|wild[ -]?type|wt|mutated|mutant|mutation|del|deletion|no pathogenic)\b)"
    r"| [A-Z]\d{2,4}[A-Z]\b)"
)
_STAGE_FOUR = r"\bstage (?:IV|4)[a-c]?\b"
_STAGE_BEFORE = re.compile(rf"{_STAGE_FOUR} (?:\([^()]{{0,20}}\) )?(?:(?!and|with)[\w+/-]{{1,20}} ){{0,3}}\Z", re.I)
_STAGE_AFTER = re.compile(rf"[ ,(]{{1,2}}{_STAGE_FOUR}(?! (?:ckd|chronic|kidney|renal|copd|pressure))", re.I)
_PREFIX = re.compile(r"m[A-Z]{2}")  # mCRPC
# In others, such as cancers of the head and neck, stage IV may be local.
_METASTATIC_AT_FOUR = "breast cancer|lung cancer|colorectal cancer|pancreatic cancer|melanoma"


def find_shorthand(note: str, mentions: list[Mention]) -> Iterator[tuple[int, int, str]]:
    """Words, and the names of what they may stand for. Only a note that names a cancer has any."""
    if not any(is_a(each.concept_id, CANCER) or is_a(each.concept_id, METASTASIS) for each in mentions):
        return
    # The sites of a lung cancer or a lymphoma need not be metastases.
    has_own_sites = re.search(r"lung (?:ca|adeno)|lymphoma|myeloma|leuk|sarcoma|hepatoc|SCLC|HCC|DLBCL", note, re.I)
    for spread in _SPREAD.finditer(note):
        clause = note[max(0, spread.start() - 80) : spread.start()].rpartition(".")[2]
        if spread["vague"] and not re.search(r"cancer|oma\b|tumou?r|[A-Z]{2}C\b", clause):
            continue  # an infection or a pain spreads too
        if spread["disease"] and has_own_sites:
            continue
        for site in _SITE.finditer(note, *spread.span("places")):
            yield *site.span(), f"{_SITES.get(site['site'].lower())} metastases"
    for stage in _M1.finditer(note):
        yield *stage.span(), "distant metastases"
    for gene in _GENE.finditer(note):
        yield *gene.span(), f"{gene['gene']} mutation|{gene['gene']} rearrangement"


def is_metastatic(note: str, mention: Mention) -> bool:
    if not is_a(mention.concept_id, CANCER):
        return False
    is_fourth = _STAGE_BEFORE.search(note, max(0, mention.start - 80), mention.start) or _STAGE_AFTER.match(
        note, mention.end
    )
    return bool(_PREFIX.match(mention.text) or (is_fourth and is_kind(mention.concept_id, _METASTATIC_AT_FOUR)))
