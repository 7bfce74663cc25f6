"""Read the numeric limits of a criterion."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ctdb.language.facts import Comparison, Interval, Sex, Span
from ctdb.language.quantities.fitting import Link
from ctdb.language.quantities.lexicon import may_name_a_variable
from ctdb.language.quantities.limits import Limit
from ctdb.language.quantities.links import find_links
from ctdb.language.quantities.names import Passage, read_passage
from ctdb.language.quantities.spelling import fold
from ctdb.language.quantities.values import intervals, side_of, term_extent
from ctdb.language.quantities.variables import VARIABLES, rules

_MAY_HOLD_A_LIMIT = re.compile(r"[\d<>≤≥ⅰ-ⅴ]|norm|[uw]nl|[ul]ln|limit|than|least|old|child|\b[iv]{1,3}[a-d]?\b")
_SEX_AFTER = re.compile(r"(?:,?qf?e?h?s|\((?:qe?)?s\)|s)(?![&|/]q?s)h?")  # for men, (females)
_SEX_BEFORE = re.compile(r"(?<![&|/]s)q?s[f,\-]{0,2}$")  # males:
_CALLED_NORMAL = re.compile(
    r"(?<![oxnuNle])M[lm]?(?P<names>V(?:(?:,?[&|]|[,/])V){0,7})|(?P<name>V)f{0,3}M(?![lV]?[fw])l?"
)
_RESTATED = re.compile(r"\|?\(?[f|]?")
_RESTATEMENT_TOLERANCE = 0.06
_MISSED_GOAL = re.compile(
    r"(?:not|(?:inability|unable|fail\w*) to)(?: be)?(?: \w+ly| well)?[ -]"
    r"(?:(?P<lowered>control|reduc|lower)|maintain|achiev|keep|kept)[^.;]*$",
    re.I,
)
_GOAL_REACH = 100


def find_comparisons(text: str) -> list[Comparison]:
    """The limits in one cleaned criterion, in the order of the text."""
    folded = fold(text)
    if not _MAY_HOLD_A_LIMIT.search(folded) or not may_name_a_variable(folded):
        return []
    passage = read_passage(text)
    found: list[Comparison] = []
    latest: dict[str, tuple[Link, int]] = {}
    for link in find_links(passage):
        earlier, position = latest.get(link.variable, (None, 0))
        if earlier and (link.further or link.name_token is None):
            if both := _restated(passage, earlier, found[position], link):
                found[position] = both
                continue
            link = _with_operator_of(passage, earlier, link)
        latest[link.variable] = (link, len(found))
        found += _comparisons(passage, link, earlier is not None and _sex_leads(passage, earlier))
    if "M" in passage.roles:
        limited = {comparison.name for comparison in found}
        found += (comparison for comparison in _called_normal(passage) if comparison.name not in limited)
    return sorted(found, key=lambda comparison: (comparison.limit, comparison.name))


def _span(passage: Passage, first: int, last: int) -> Span:
    start = passage.tokens[first].start
    return start - passage.text.endswith("\\", 0, start), passage.tokens[last - 1].end


def _comparisons(passage: Passage, link: Link, sex_leads: bool) -> list[Comparison]:
    sex, first, last = _sex(passage, link, sex_leads or _sex_leads(passage, link))
    span = _span(passage, first, last)
    if not link.limit.choices:
        return list(_within_normal(link.variable, link.name, span))
    values = intervals(link.variable, link.limit) if _is_certain(passage, link) else None
    return [Comparison(link.variable, values, link.name, span, side_of(link.limit.terms[-1]), sex)]


def _is_certain(passage: Passage, link: Link) -> bool:
    """Signs such as ≥ are often lost on the way to the registry, so a lone number is equality only where it must be."""
    terms, known = link.limit.terms, rules(link.variable)
    small_age = link.variable == "age" and len(terms[-1].number.digits) == 1
    if small_age and passage.roles.startswith("nw", link.limit.last - 1):
        return False  # the word after a small age may be its unit
    if _is_a_missed_goal(passage, link.limit):
        return False
    if all(term.operator for term in terms):
        # "ECOG of at least 2" is as often meant as "2 or better".
        return link.variable != "ecog" or "least" not in passage.text[slice(*_span(passage, *link.limit[:2]))].lower()
    if not known.better or link.limit.opener:
        return False
    if len(terms) > 1:
        return True
    start = passage.tokens[link.limit.first].start
    if link.variable in ("cancer_stage", "ckd_stage"):
        return not passage.text.endswith("  ", 0, start)
    covered = term_extent(link.variable, terms[0])
    if covered is None or (link.further and not terms[0].number.digits.islower()):
        return False
    return covered.low == known.plausible.least or covered.high == known.plausible.most


def _is_a_missed_goal(passage: Passage, limit: Limit) -> bool:
    """In "hypertension not controlled to < 140/90" the limit holds for those whom the words do not describe."""
    start = passage.tokens[limit.first].start
    found = _MISSED_GOAL.search(passage.text, max(start - _GOAL_REACH, 0), start)
    return found is not None and (not found["lowered"] or limit.terms[0].operator.startswith("<"))


def _sex_leads(passage: Passage, link: Link) -> bool:
    """Whether the words for sex come before the numbers, as in "QTc: men > 450, women > 470"."""
    if link.name_token is None or link.further:
        return False
    return "s" in passage.roles[link.name_token : link.limit.first]


def _sex(passage: Passage, link: Link, leads: bool) -> tuple[Sex | None, int, int]:
    """The sex that a limit is for, and the limit's tokens with the words that say so."""
    first, last = link.limit.first, link.limit.last
    found = None if leads else _SEX_AFTER.match(passage.roles, last)
    if found and found[0][0] == "s" and link.variable == "age":
        found = None  # "18-year-old men" is who the trial wants
    if found is None and (leads or link.further):
        found = _SEX_BEFORE.search(passage.roles, max(first - 4, 0), first)
    if found is None:
        return None, first, last
    word = passage.tokens[found.start() + found[0].index("s")]
    return "MALE" if word.value == "MALE" else "FEMALE", min(first, found.start()), max(last, found.end())


def _with_operator_of(passage: Passage, earlier: Link, link: Link) -> Link:
    """One operator serves both limits in "> 450 ms in men or 470 ms in women" and "≤ 3 x ULN (5 x ULN if...)"."""
    ours, theirs = link.limit.terms, earlier.limit.terms
    if len(ours) != 1 or len(theirs) != 1 or ours[0].operator:
        return link
    if not (ours[0].normal and theirs[0].normal) and _sex(passage, link, False)[0] is None:
        return link
    return link._replace(limit=link.limit._replace(choices=((ours[0]._replace(operator=theirs[0].operator),),)))


def _restated(passage: Passage, earlier: Link, comparison: Comparison, link: Link) -> Comparison | None:
    """One comparison from "≥ 9 g/dL (5.6 mmol/L)". If the two disagree, one is a slip, and the value is in doubt."""
    between = passage.roles[earlier.limit.last : link.limit.first]
    ours, theirs = link.limit.terms, earlier.limit.terms
    ends_interval = len(theirs) == 2 and "u)" in passage.roles[earlier.limit.first : earlier.limit.last]
    if ends_interval:
        theirs = theirs[1:]  # 3.3 mmol/L (130 mg/dL) to 4.9 mmol/L (190 mg/dL)
    if not ours or len(ours) != len(theirs) or not (_RESTATED.fullmatch(between) or between in ("/", ",")):
        return None
    closed = "(" in between and passage.roles.startswith(")", link.limit.last)
    first, second = term_extent(link.variable, theirs[0]), term_extent(link.variable, ours[0])
    if ours[0].number.unit == theirs[0].number.unit and ours[0].normal == theirs[0].normal and first != second:
        return None
    values = comparison.values
    if ours[0].normal or theirs[0].normal:
        if not closed or "|" in between or (ours[0].normal and theirs[0].normal):
            return None
    elif first and second:
        if abs(first.low - second.low) > _RESTATEMENT_TOLERANCE * first.low:
            if not closed or "|" in between:
                return None
            values = None
    elif second and not ends_interval and all(term.operator for term in theirs):
        terms = tuple(new._replace(operator=old.operator) for new, old in zip(ours, theirs, strict=True))
        values = intervals(link.variable, Limit(0, 0, (terms,), earlier.limit.opener))
    sex, _, last = _sex(passage, link._replace(limit=link.limit._replace(last=link.limit.last + closed)), False)
    if _sex_leads(passage, earlier) or sex is None:
        sex, last = comparison.sex, link.limit.last + closed
    return replace(comparison, values=values, limit=(comparison.limit[0], passage.tokens[last - 1].end), sex=sex)


def _within_normal(variable: str, name: Span, limit: Span) -> Iterator[Comparison]:
    """One comparison for each limit of normal that the variable has."""
    if VARIABLES[variable].lln:
        yield Comparison(variable, (Interval(1, None),), name, limit, "lln")
    if VARIABLES[variable].uln:
        yield Comparison(variable, (Interval(None, 1),), name, limit, "uln")


def _called_normal(passage: Passage) -> Iterator[Comparison]:
    """Limits such as "normal bilirubin and creatinine" and "bilirubin must be normal"."""
    for found in _CALLED_NORMAL.finditer(passage.roles):
        if passage.roles[found.start() - 1 : found.start()] in ("!", "D") or passage.roles.startswith("!", found.end()):
            continue
        word = found.start() + found[0].index("M")
        if passage.tokens[word].value == "control":
            continue  # "1.5 x control" is a multiple of normal, but "glucose control" is no limit
        limit = _span(passage, word, found.end() if found["name"] else found.start("names"))
        for name in passage.tokens[found.start() : found.end()]:
            if name.role == "V" and not name.needs_unit:
                for variable in name.value.split():
                    yield from _within_normal(variable, (name.start, name.end), limit)
