"""The concepts that the name of a code stands for. The vocabulary has no SNOMED CT or RxNorm codes to look up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from ctdb.language.data import table
from ctdb.language.facts import Context, Finding, Mention
from ctdb.language.qualifiers import Qualifier, find_qualifiers
from ctdb.language.vocabulary import find_condition
from ctdb.patients.sheet import NOWHERE

CONDITIONS = ("condition", "symptom", "state", "behaviour", "biomarker", "procedure", "device")
PROCEDURES = ("procedure", "device", "drug")
DRUGS = ("drug",)

# After these, a mention is the thing itself, and not a word that describes another, as in "cancer pain".
_HEAD_ENDS = re.compile(
    r"$|[,;:(/]| [-(\[]| (?:of|with|without|in|on|at|by|due|to|and|using|caused|secondary|following|after|associated"
    r"|stage|type|grade|disease|disorder|procedure|therapy|treatment|\d)",
    re.I,
)
_WITHOUT = re.compile(r"\b(?:without|w/o|except|excluding|other than|not)\b|\bnon-?$", re.I)
_ROUTES = {"inhal": "inhaled", "nasal": "intranasal", "ophthalmic": "topical", "cream": "topical", "otic": "topical"}
_ROUTE = re.compile(rf"\b(?:{'|'.join(_ROUTES)})", re.I)


@dataclass(frozen=True, slots=True)
class Named:
    """`is_whole` says that the findings and their qualifiers account for the label, `is_hedged` that it says more."""

    label: str
    findings: tuple[Finding, ...]
    is_whole: bool = False
    is_hedged: bool = False


@cache
def _rules() -> list[tuple[re.Pattern[str], str, str]]:
    return [(re.compile(row["pattern"], re.I), row["says"], row["replacement"]) for row in table("patient_labels")]


def plain(name: str) -> str:
    for pattern, _, replacement in _rules():
        name = pattern.sub(replacement.strip("$"), name) if replacement else name
    return name


@lru_cache(maxsize=4096)
def named(name: str, categories: tuple[str, ...]) -> Named:
    label = plain(name)
    mentions = [each for each in find_condition(label) if not _WITHOUT.search(label, 1, each.start)]
    # "Immune" hedges nothing inside "immune thrombocytopenia".
    rest = _blanked(label, mentions)
    says = set() if categories == DRUGS else {says for pattern, says, _ in _rules() if says and pattern.search(rest)}
    if "nothing" in says:
        return Named(label, (), is_hedged=True)
    context = Context(**dict.fromkeys(says, True))
    wanted = {each.concept_id: each for each in reversed(mentions) if each.category in categories}
    qualifiers = [each for each in find_qualifiers(label) if not _WITHOUT.search(label, 1, each.start)]
    findings = []
    for mention in reversed(wanted.values()):
        # A product's route holds for each of its ingredients.
        own = {
            each.name for each in qualifiers if len(wanted) == 1 or categories == DRUGS or _is_in(each.start, mention)
        }
        if categories == DRUGS:
            own |= {_ROUTES[route.lower()] for route in _ROUTE.findall(label)}
        is_head = categories == DRUGS or _HEAD_ENDS.match(label, mention.end) or rest[mention.end :].startswith(" _")
        sure = context if is_head else replace(context, uncertain=True)
        findings.append(Finding(mention, sure, NOWHERE, qualifiers=frozenset(own)))
    rest = _blanked(rest, qualifiers)
    for pattern, meaning, _ in _rules():
        rest = pattern.sub("", rest) if meaning else rest
    return Named(label, tuple(findings), len(mentions) == 1 and not re.search(r"[^\W_]", rest), bool(says))


def ingredients(product: Named) -> Named:
    """Without strength and form, as "5 MG Oral Tablet" would be searched for."""
    label, findings = "", []
    for each in product.findings:
        label += " / " if label else ""
        findings.append(
            replace(each, mention=replace(each.mention, start=len(label), end=len(label + each.mention.text)))
        )
        label += each.mention.text
    return replace(product, label=label, findings=tuple(findings)) if findings else product


def _blanked(text: str, parts: Sequence[Mention | Qualifier]) -> str:
    for each in parts:
        text = text[: each.start] + "_" * (each.end - each.start) + text[each.end :]
    return text


def _is_in(offset: int, mention: Mention) -> bool:
    return mention.start <= offset < mention.end
