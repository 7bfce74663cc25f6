"""Find the limits in a passage, whatever they limit. The patterns match roles, which lexicon.py lists."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctdb.language.quantities.names import Passage
from ctdb.language.quantities.tokens import Number
from ctdb.language.quantities.units import NO_UNIT, UNKNOWN, parse_unit


class Term(NamedTuple):
    """An operator ("" if there is none) and a number. `second` follows a slash: 160/100.

    `normal` is "uln" or "lln" for a multiple of that limit, and "normal" when the words do not say which.
    """

    operator: str
    number: Number
    second: Number | None = None
    normal: str = ""


class Limit(NamedTuple):
    """Tokens `first` to `last` (exclusive). One of the `choices` must hold, and within it every term.

    `opener` is between, from or outside; "normal" for "within normal limits"; or "doubt" when the words conflict.
    `name` is the token of a name inside the limit: over the "age" of 18.
    """

    first: int
    last: int
    choices: tuple[tuple[Term, ...], ...]
    opener: str = ""
    name: int | None = None

    @property
    def terms(self) -> list[Term]:
        return [term for choice in self.choices for term in choice]


_NORMAL_TAIL = r"(?:-?e{0,2}[NMl]|m(?![mV])|\(x?l?[NMW]\)){0,8}"
_LIMIT_OF_NORMAL = rf"[el]{{0,4}}(?:N|Ml?N){_NORMAL_TAIL}"  # the institutional upper limit of normal (ULN)
_NORMAL = rf"[el]{{0,4}}[NM]{_NORMAL_TAIL}"
_MULTIPLE = (
    rf"[nu]-?[xf]?x[oe]?{_NORMAL}"  # 2.5 x ULN, 3 times above normal
    rf"|nf?{_LIMIT_OF_NORMAL}(?!f?n)|nx?l{{0,2}}\(N\)"  # 1.5 ULN, but not "45 ULN 40"
    rf"|Tx?[oe]?{_NORMAL}"  # twice normal
    rf"|u[oe]{_LIMIT_OF_NORMAL}"  # 150% of ULN
)
_AMOUNT = rf"{_MULTIPLE}|[nu](?:/[nu])?x?"
_BOUND = rf"{_AMOUNT}|{_NORMAL}"
_INCLUSIVE = r"(?:,?i|\(i\))?"
_PART = re.compile(
    rf"(?=[gboIqTnukW])(?:(?P<normal>W|Ie?{_NORMAL}(?!f?\(?[nu])|qe?Ml{_NORMAL_TAIL}(?!f?\(?[nu]))"
    rf"|(?P<left>{_AMOUNT})(?P<mirrored>o)(?P<middle>V)(?:(?P<right_operator>o)(?P<right>{_AMOUNT}))?"  # 18 < BMI < 30
    rf"|(?P<negation>gf{{0,2}}(?=o))?(?P<opener>b|I(?=[nu][-t&][nu]))?"
    rf"(?:(?P<operator>o|I(?=nx|nN|T))(?:\(o\))?[fe]?)?"  # at least (≥)
    rf"(?:(?:(?<=[ob])e?|(?<=oe))(?P<name>V)[ef]?|k[ef]?)?"  # over the age of, ≥ class
    rf"(?P<low>(?(operator)(?:{_BOUND})|(?:{_AMOUNT})))"
    rf"(?:{_INCLUSIVE}(?:(?<=u)\(o?u\)(?=to?u|[-&]o?u\(o?u\)))?"  # 3.3 mmol/L (130 mg/dL) to
    rf"(?:-?t|-|(?<=u\))&(?=o)|(?(opener)&|(?!))|(?(opener)&?(?=o)|(?!)))"
    rf"(?:(?P<high_operator>o)(?:\(o\))?)?k?(?P<high>{_BOUND}))?"
    rf"(?P<postfix>p|\(p\))?{_INCLUSIVE})"
)
_JOINER = re.compile(r",?[&|]f{0,3}|[,/]|")
_OPPOSITE = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "worse": "better=", "better": "worse="}
_MIRRORED = str.maketrans("<>", "><")
_ONE = Number("1")
_MOST_CHOICES = 12


def find_limits(passage: Passage) -> Iterator[Limit]:
    last = None
    for found in _PART.finditer(passage.roles):
        part = _read_part(passage, found)
        joined = _join(passage, last, part) if last else None
        if last and not joined:
            yield last
        last = joined or part
    if last:
        yield last


def _read_part(passage: Passage, found: re.Match[str]) -> Limit:
    def value(group: str) -> str:
        return passage.tokens[found.start(group)].value if found[group] else ""

    first, last = found.span()
    if found["normal"]:
        return Limit(first, last, (), "normal")
    if found["middle"]:
        terms = [_term(passage, found, "left", value("mirrored").translate(_MIRRORED))]
        if found["right"]:
            terms.append(_term(passage, found, "right", value("right_operator")))
        return Limit(first, last, (_share_units(terms),), "", found.start("middle"))
    operator, opener = "<=" if found["operator"] == "I" else value("operator"), value("opener")
    if found["negation"]:
        operator = _OPPOSITE.get(operator, "")
    postfix = passage.tokens[passage.roles.index("p", found.start("postfix"))].value if found["postfix"] else ""
    if found["high"]:
        high_operator = value("high_operator") or "<="
        if not opener and "&" in found[0] and {operator[:1], high_operator[0]} == {"<", ">"}:
            opener = "both"
        elif operator[:1] not in ("", ">") or high_operator[0] != "<" or postfix.startswith("worse"):
            opener = "doubt"
        terms = [_term(passage, found, "low", operator or ">="), _term(passage, found, "high", high_operator)]
        terms = list(_share_units(terms))[: 1 if postfix == ">=" else 2]
    else:
        if operator and found["postfix"] == "p" and passage.roles.startswith("w", last):
            postfix, last = "", last - 1  # under 18 "or under" guardianship
        elif operator and postfix and operator[0] != postfix[0]:
            opener = "doubt"
        elif opener == "from" and not operator and _is_least_age(passage, found.start("low")):
            operator = ">="
        terms = [_term(passage, found, "low", postfix or operator)]
    return Limit(first, last, (tuple(terms),), opener, found.start("name") if found["name"] else None)


def _is_least_age(passage: Passage, index: int) -> bool:
    """ "Adults from 18 years old", but not "seizures from 2 years of age"."""
    number = passage.tokens[index].number
    subject = passage.roles[: index - 1].rstrip("f")
    is_named = subject.endswith("V") and passage.tokens[len(subject) - 1].value == "age"
    return is_named or (number is not None and number.implies == "age" and subject[-1:] in ("", "h", "s"))


def _term(passage: Passage, found: re.Match[str], group: str, operator: str) -> Term:
    roles, tokens = found[group], passage.tokens[found.start(group) : found.end(group)]
    number = tokens[0].number or _ONE
    if len(roles) == 1 and tokens[0].number:
        return Term(operator, number)
    if "N" in roles or "M" in roles:
        normal = tokens[roles.index("N")].value if "N" in roles else "normal"
        if not operator and "o" in roles:
            operator = tokens[roles.index("o")].value  # 3 times above normal
        # "10% above ULN" and "2 mg/dL over ULN" are not multiples.
        return Term(operator, number._replace(unit=UNKNOWN) if roles[:2] == "uo" else number, None, normal)
    if roles[-1] == "x":
        return Term(operator, number._replace(unit=UNKNOWN))
    second = tokens[2].number
    assert second is not None
    return Term(operator, number._replace(unit=second.unit) if number.unit == NO_UNIT else number, second)


def _share_units(terms: list[Term]) -> tuple[Term, ...]:
    """In "18 to 65 years" and "1.5-3 x ULN" the unit is written once."""
    model = next((term for term in reversed(terms) if term.normal or term.number.unit != NO_UNIT), None)
    if model is None or (model.normal and model.number is _ONE):
        return tuple(terms)
    if model is not terms[-1] and model.number.unit == parse_unit("months"):
        model = model._replace(number=model.number._replace(unit=UNKNOWN))  # 6 months to 18
    return tuple(
        term
        if term.normal or term.number.unit != NO_UNIT
        else Term(term.operator, term.number._replace(unit=model.number.unit), term.second, model.normal)
        for term in terms
    )


def _join(passage: Passage, left: Limit, right: Limit) -> Limit | None:
    """One limit from "0, 1 or 2", from "≥ 18 and ≤ 65", or from "< 18 or > 75"."""
    between = passage.roles[left.last : right.first]
    if between == "e" and left.choices and left.terms[-1].number.digits.islower():
        between = "|"  # class III of IV, a common slip
    if not (left.choices and right.choices and _JOINER.fullmatch(between)) or len(left.choices) > _MOST_CHOICES:
        return None
    if right.name is not None and (left.name is None or _named(passage, left) != _named(passage, right)):
        return None
    ours, theirs = left.choices[-1], right.choices[0]
    ends_list = passage.roles[right.last - 1] == "p" and _is_grade(theirs[0])  # 2, 3 or more
    if between and _is_listed(ours) and (_is_listed(theirs) or ends_list):
        return left._replace(last=right.last, choices=left.choices + right.choices)
    if between and _is_listed(ours) and not theirs[0].operator and "R" in passage.roles[right.last : right.last + 2]:
        return left._replace(last=right.last, choices=tuple(zip(_share_units(left.terms + right.terms))))
    if len(left.choices) > 1 or len(ours) > 1 or len(theirs) > 1:
        return None
    if {ours[0].operator[:1], theirs[0].operator[:1]} != {"<", ">"} or not _alike(ours[0], theirs[0]):
        return None
    if passage.roles[right.last - 1 : right.last + 1] == "nw" and "|" not in between and ours[0].number.unit != NO_UNIT:
        return None
    opener = "either" if "|" in between else "both"
    return left._replace(last=right.last, choices=(_share_units([*ours, *theirs]),), opener=opener)


def _named(passage: Passage, limit: Limit) -> str:
    return "" if limit.name is None else passage.tokens[limit.name].value


def _is_grade(term: Term) -> bool:
    return not term.normal and term.number.unit.dimension in ("", "percent") and len(term.number.digits) <= 7


def _is_listed(terms: tuple[Term, ...]) -> bool:
    return all(map(_is_grade, terms)) and (len(terms) == 2 or not terms[0].operator)


def _alike(one: Term, other: Term) -> bool:
    dimensions = {one.number.unit.dimension, other.number.unit.dimension} - {""}
    return len(dimensions) <= (0 if one.normal or other.normal else 1)
