"""Fit a limit to the variables that its name or its unit can mean."""

import re
from typing import NamedTuple

from ctdb.language.facts import Span
from ctdb.language.quantities.limits import Limit, Term
from ctdb.language.quantities.names import Passage, is_scale
from ctdb.language.quantities.tokens import Number
from ctdb.language.quantities.units import NO_UNIT, UNKNOWN, parse_unit
from ctdb.language.quantities.values import readings, side_of, term_extent
from ctdb.language.quantities.variables import VARIABLES, rules, takes


class Link(NamedTuple):
    """A limit with its variable. `name_token` is None when only the unit names it; `further` marks a second limit."""

    variable: str
    name: Span
    limit: Limit
    name_token: int | None
    further: bool = False


PRESSURES = ("systolic_bp", "diastolic_bp")
_NAMED_BY_UNIT = {"smoking": "pack_years", "mass/area": "bmi"}
# After a laboratory value these are a dose, a time or a size, not a slip in its unit.
_NEVER_A_SLIP = {"time", "mass", "length", "percent", "volume", "mass/time", "mass/mass", "mass/area", "activity"}
_OF_A_PERSON = re.compile(r"(?:^|(?P<person>[hs]))[fe,(\-]*$")  # adults who are
OF_A_DURATION = re.compile(r"[wezbCSVm!Dk-]")  # 2 years since, of, cancer-free


def is_plausible(link: Link) -> bool:
    return all(term_extent(link.variable, term) for term in link.limit.terms)


def has_own_unit(link: Link) -> bool:
    return any(term.number.unit != NO_UNIT and takes(link.variable, term.number.unit) for term in link.limit.terms)


def link_by_name(passage: Passage, names: tuple[int, ...], limit: Limit) -> list[Link]:
    """The limit for each variable that the names can mean, given its unit."""
    links = []
    for position, index in enumerate(names):
        name = passage.tokens[index]
        variables = name.value.split()
        own = limit
        if len(limit.choices) == len(names) > 1 and not is_scale(name) and not limit.terms[0].operator:
            own = limit._replace(choices=(limit.choices[position],))  # AST and ALT were 45 and 60
        if index in passage.units:
            own = _with_unit(own, passage, index)
        found = [
            Link(variable, (name.start, name.end), mine, index)
            for variable in variables
            if (mine := _share_of(variable, own, position if len(names) == 2 else None, len(variables) > 1))
        ]
        roles = passage.roles[limit.first : limit.last + 1]
        before = passage.tokens[max(limit.first - 1, 0)]
        is_graded = "k" in roles[:-1] or passage.text[before.start : before.end].lower() == "grade"
        if is_graded and (name.needs_unit or not is_scale(name)):
            continue  # a grade of toxicity
        sure = not name.needs_unit or (roles[0] == "o" and roles[-1] != "w")
        # On a scale, "out of ten" serves as a unit: pain 7/10.
        found = [link for link in found if _suits(link, not sure and (own == link.limit or not is_scale(name)))]
        found = [link for link in found if not name.needs_unit or is_plausible(link)]
        if len(found) > 1:
            found = [link for link in found if is_plausible(link)] or found[: 2 if "alt" in variables else 1]
        links += found
    return links


def _with_unit(limit: Limit, passage: Passage, name: int) -> Limit:
    def filled(term: Term) -> Term:
        bare = term.number.unit == NO_UNIT and not term.normal
        return term._replace(number=term.number._replace(unit=passage.units[name])) if bare else term

    return limit._replace(choices=tuple(tuple(map(filled, choice)) for choice in limit.choices))


def _share_of(variable: str, limit: Limit, position: int | None, generic: bool) -> Limit | None:
    """What a slash means for a variable: 160/100 is two pressures, 24/30 a score out of 30, and III/IV a list."""
    terms = limit.terms
    if variable in PRESSURES and not any(term.second for term in terms):
        return None if generic else limit
    if len(terms) == 1 and rules(variable).plausible.most <= 6 and re.fullmatch(r"\d(,\d)+", terms[0].number.digits):
        return limit._replace(choices=tuple((Term("", Number(digit)),) for digit in terms[0].number.digits[::2]))
    if not any(term.second for term in terms):
        return limit
    known = rules(variable)
    choices: list[tuple[Term, ...]] = []
    for choice in limit.choices:
        firsts = tuple(term._replace(second=None) for term in choice)
        seconds = tuple(Term(term.operator, term.second or term.number) for term in choice)
        if variable in PRESSURES or (position is not None and not known.better):
            choices.append(
                seconds if variable == "diastolic_bp" or (position and variable not in PRESSURES) else firsts
            )
        elif (
            known.better
            and known.plausible.most >= 10
            and readings(seconds[-1].number.digits) == [known.plausible.most]
        ):
            choices.append(firsts)
        elif known.better and known.plausible.most <= 15 and variable != "pain_score":
            choices += [firsts, seconds]
        else:
            return None
    return limit._replace(choices=tuple(choices))


def _suits(link: Link, needs_unit: bool) -> bool:
    """Whether the limit can be about the variable at all, even if its value stays in doubt."""
    variable, terms = link.variable, link.limit.terms
    if not terms or any(term.normal for term in terms):
        sides = {side_of(term) for term in terms} or {"uln", "lln"}
        return bool(("uln" in sides and VARIABLES[variable].uln) or ("lln" in sides and VARIABLES[variable].lln))
    known = rules(variable)
    if known.better and [readings(term.number.digits) for term in terms] == [[end] for end in known.plausible]:
        return False  # on a 0-10 scale
    if needs_unit:
        return has_own_unit(link)
    for number in (term.number for term in terms):
        if number.implies not in ("", variable) or (number.digits.islower() and not rules(variable).better):
            return False
        if number.unit != NO_UNIT and not takes(variable, number.unit):
            is_test = "/" in VARIABLES[variable].unit and (VARIABLES[variable].uln or VARIABLES[variable].lln)
            return bool(is_test) and number.unit.dimension not in _NEVER_A_SLIP
    return bool(terms[0].operator) or terms[0].number.unit != NO_UNIT or is_plausible(link)


def link_by_unit(passage: Passage, limit: Limit) -> list[Link]:
    """Limits that need no name: 18 years old, 10 pack-years, 160/100 mmHg."""
    terms = limit.terms
    if not terms:
        return []
    span = (passage.tokens[limit.first].start, passage.tokens[limit.last - 1].end)
    if implied := next((term.number for term in reversed(terms) if term.number.implies), None):
        return [Link(implied.implies, implied.implied_at, limit, None)]
    unit = terms[-1].number.unit
    variables: tuple[str, ...] = ()
    if unit.dimension in _NAMED_BY_UNIT:
        variables = (_NAMED_BY_UNIT[unit.dimension],)
    elif unit.dimension == "length" and terms[0].number.rest:
        variables = ("height",)
    elif unit.dimension == "pressure" and terms[0].second:
        variables = PRESSURES
    elif unit != UNKNOWN and _reads_as_an_age(passage, limit, span):
        variables = ("age",)
    links = (Link(name, span, mine, None) for name in variables if (mine := _share_of(name, limit, None, False)))
    return [link for link in links if is_plausible(link)]


def _reads_as_an_age(passage: Passage, limit: Limit, span: Span) -> bool:
    """Ages: "adults ≥ 18 years", "older than 65". But "at least 2 years since surgery" is none."""
    terms = limit.terms
    if terms[-1].number.unit.dimension not in ("time", "") or not terms[0].operator:
        return False
    if re.search("older|younger", passage.text[span[0] : span[1]], re.IGNORECASE):
        return not passage.roles.endswith("w", 0, limit.first) or terms[-1].number.unit == parse_unit("years")
    person = _OF_A_PERSON.search(passage.roles, max(limit.first - 6, 0), limit.first)
    if person is None or OF_A_DURATION.match(passage.roles[limit.last : limit.last + 1]):
        return False
    oldest = max((value for term in terms for value in readings(term.number.digits)[:1]), default=0)
    if terms[-1].number.unit == NO_UNIT:
        return bool(person["person"]) and oldest >= 16
    is_range_for_people = len(terms) == 2 and bool(person["person"])
    return terms[-1].number.unit == parse_unit("years") and (oldest >= 12 or is_range_for_people)
