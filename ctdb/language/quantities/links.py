"""Decide which variables each limit is about. The patterns match roles, which lexicon.py lists."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctdb.language.facts import Span
from ctdb.language.quantities.limits import Limit, Term, find_limits
from ctdb.language.quantities.names import Passage, is_scale
from ctdb.language.quantities.tokens import Number
from ctdb.language.quantities.units import NO_UNIT, UNKNOWN
from ctdb.language.quantities.values import readings, term_extent
from ctdb.language.quantities.variables import VARIABLES, rules, takes


class Link(NamedTuple):
    """A limit with its variable. `name_token` is None when only the unit names it; `further` marks a second limit."""

    variable: str
    name: Span
    limit: Limit
    name_token: int | None
    further: bool = False


_REACH = 30
_PRESSURES = ("systolic_bp", "diastolic_bp")
_NAMED_BY_UNIT = {"smoking": "pack_years", "mass/area": "bmi"}
# After a laboratory value these are a dose, a time or a size, not a slip in its unit.
_NEVER_A_SLIP = {"time", "mass", "length", "percent", "volume", "mass/time", "mass/mass", "mass/area", "activity"}

_EARLIER_IN_LIST = re.compile(r"V\)?(?:,?[&|]|[,/])[ef]?$")  # "AST, ALT and" before "bilirubin"
_PLAIN_GAP = re.compile(r"(?:[fe\-,()mkygsht]|d(?=[tbc]|$)|c(?!w)|q(?=[esh])|w{1,2}k)*")
_ASIDE_IN_BRACKETS = re.compile(r"\([^()]*\)")
_CHANGES_THE_NAME = re.compile(r"[D!]|d(?![tbc])")  # weight loss, creatinine rose 0.5
_ASIDE = re.compile(r"[fe,()\-y]*(?:[cqzI(]|(?<=\())[^.VD!]*")  # as measured by echocardiogram
_OTHER_SUBJECT = re.compile(r"[&|,][efm]*[wCS]|q[efm]*[wCS]+[ef(]*$")  # and urea
_SHARED_WITH_UNKNOWN = re.compile(r"(?:[&|,/]+[wm]{1,4}(?:\(w\))?){1,3}[fe]*")
_CONTINUES = re.compile(r"(?:[&|,(/y]|d[tc]?|^)[feyshq(]*$")
_NAME_FOLLOWS = re.compile(r"(?P<aside>[cq]e?|[ce]?\(|c{1,2}e?|e|-|\)|)V")  # 24 on the MMSE, class III (NYHA)
_OWN_LIMIT = re.compile(r"[fe\-k]{0,6}(?:\(?g?f{0,2}[ob]|\(?u|[nIW])")
_OTHER_THING_BEFORE = re.compile(r"(?:![-(]?|D(?:[wnu]?[qe]e?)?|!e|[w!]/)[my]*$")  # urine, increase in, protein/
_OTHER_THING_AFTER = re.compile(r"[ex]?D|(?:e|qe?)?!(?![w!]*V)")  # from baseline, of ideal weight
_OF_A_PERSON = re.compile(r"(?:^|[hs])[fe,(\-]*(?:qe?)?$")
_OF_A_DURATION = re.compile(r"[wezbCSVm!Dk-]|y(?<!^y)")
_AGE_AT_SOMETHING = re.compile(r"E[^.]{0,6}$|ze?$")


def find_links(passage: Passage) -> Iterator[Link]:
    roles = passage.roles
    subject: _Subject | None = None
    outer: list[_Subject | None] = []
    done = 0
    for limit in find_limits(passage):
        for index in range(done, limit.first):
            role = roles[index]
            if role == "V":
                subject = _Subject(_list_ending_at(passage, index), index + 1, False)
            elif role == "(":
                outer.append(subject)
            elif role == ")" and outer:
                before = outer.pop()
                # "Clearance (if creatinine > 1.5) ≥ 60" goes back to the clearance.
                if before and subject and subject.limited and before.names != subject.names:
                    subject = before
            elif role == "." and not _runs_on(passage, subject, index):
                subject, outer = None, []
        done = limit.last
        if limit.name is not None:
            subject = _Subject((limit.name,), limit.first, False)
        links = _link_forward(passage, subject, limit) if subject else []
        backward = _name_after(passage, limit) if not links or links[0].further or _is_generic(passage, links) else None
        if backward is not None and (late := _link(passage, (backward,), limit)):
            links, done, subject = late, backward + 1, _Subject((backward,), backward + 1, True)
        elif links and subject:
            subject = _Subject(subject.names, limit.last, True)
        else:
            links = _link_by_unit(passage, limit)
        yield from (link for link in links if _is_the_variable_itself(passage, link))


class _Subject(NamedTuple):
    """The names last spoken of, the token after them or after their last limit, and whether they have a limit."""

    names: tuple[int, ...]
    end: int
    limited: bool


def _runs_on(passage: Passage, subject: _Subject | None, stop: int) -> bool:
    """A name still holds in "ALT ≤ 2.5 x ULN; ≤ 5 x ULN if...", and in "ALT:" with its value on the next line."""
    mark = passage.tokens[stop].value
    if subject is None or mark == "\n":
        return subject is not None and passage.roles[subject.end : stop + 2] in ("f.u", "f.o")
    return subject.limited and (mark == ";" or passage.roles[stop + 1 : stop + 2] in ("q", "(", "h"))


def _list_ending_at(passage: Passage, index: int) -> tuple[int, ...]:
    names = [index]
    while len(names) < 8 and (found := _EARLIER_IN_LIST.search(passage.roles, max(names[0] - 5, 0), names[0])):
        names.insert(0, found.start())
    return tuple(names)


def _is_generic(passage: Passage, links: list[Link]) -> bool:
    """In "blood pressure > 160 systolic" the later name is the exact one."""
    return links[0].name_token is not None and " " in passage.tokens[links[0].name_token].value


def _link_forward(passage: Passage, subject: _Subject, limit: Limit) -> list[Link]:
    if limit.first - subject.end > _REACH:
        return []
    gap = passage.roles[subject.end : limit.first]
    relative = limit.opener == "normal" or any(term.normal for term in limit.terms)
    if subject.limited:
        links = [link._replace(further=True) for link in _link(passage, subject.names, limit)]
        return links if links and _continues(passage, gap, links[0], relative) else []
    if not relative and _CHANGES_THE_NAME.search(gap + passage.roles[limit.first]):
        return []
    links = _link(passage, subject.names, limit)
    outside_brackets = _ASIDE_IN_BRACKETS.sub("", gap).replace(".", "")
    if not links or _is_about_something_else(passage, links[0], outside_brackets):
        return []
    if _PLAIN_GAP.fullmatch(outside_brackets) or (relative and _SHARED_WITH_UNKNOWN.fullmatch(gap)):
        return links
    sure = relative or _has_own_unit(links[0]) or bool(limit.terms[0].operator and len(gap) < 9)
    if links[0].variable in ("age", "gestational_age", "life_expectancy"):
        sure = sure and len(gap) < 6 and gap[0] == "c"
    return links if sure and _ASIDE.fullmatch(gap) and not _OTHER_SUBJECT.search(outside_brackets) else []


def _is_about_something_else(passage: Passage, link: Link, gap: str) -> bool:
    """The numbers in "pregnancy within 3 months", "PSA, on 2 occasions" and "T3-4"."""
    limit = link.limit
    roles = passage.roles[limit.first : limit.last]
    if link.variable == "gestational_age" and ("I" in gap + roles or "q" in gap):
        return True
    if "o" in roles or "p" in roles or not limit.choices or limit.terms[0].normal:
        return False
    followed = passage.roles.startswith("w", limit.last) and roles == "n"
    return not _is_plausible(link) or (followed and any(role in gap for role in ",c("))


def _continues(passage: Passage, gap: str, link: Link, relative: bool) -> bool:
    """Whether a limit with no name of its own is a further limit on the last name."""
    following = passage.roles[link.limit.last : link.limit.last + 1]
    adjoins = bool(_CONTINUES.search(gap.replace(".", ",")))
    if link.variable in ("age", "gestational_age", "life_expectancy"):
        return (
            adjoins and len(gap) < 6 and "w" not in gap and not _OF_A_DURATION.match(following) and _is_plausible(link)
        )
    if relative or _has_own_unit(link):
        return adjoins or ("q" in gap and "!" not in gap and "D" not in gap)
    if gap in ("", "(e") and not link.limit.terms[0].operator:
        return False
    if link.limit.terms[0].number.digits.islower():
        return adjoins and _is_plausible(link)
    return adjoins and following not in ("w", "V", "e", "C", "S") and _is_plausible(link)


def _is_plausible(link: Link) -> bool:
    return all(term_extent(link.variable, term) for term in link.limit.terms)


def _has_own_unit(link: Link) -> bool:
    return any(term.number.unit != NO_UNIT and takes(link.variable, term.number.unit) for term in link.limit.terms)


def _name_after(passage: Passage, limit: Limit) -> int | None:
    found = _NAME_FOLLOWS.match(passage.roles, limit.last)
    if found is None or not limit.choices or _OWN_LIMIT.match(passage.roles, found.end()):
        return None
    name, term = passage.tokens[found.end() - 1], limit.terms[0]
    graded = passage.roles[limit.first] == "k" or passage.roles[max(limit.first - 2, 0) : limit.first] in ("ke", "kf")
    if is_scale(name):
        return found.end() - 1 if graded or term.operator or term.second else None
    written = term.number.unit != NO_UNIT or name.value in _PRESSURES
    return found.end() - 1 if written and found["aside"] in ("", "e", "(", "-") else None


def _link(passage: Passage, names: tuple[int, ...], limit: Limit) -> list[Link]:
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
        if "k" in roles[:-1] and (name.needs_unit or not is_scale(name)):
            continue  # a grade of toxicity
        sure = not name.needs_unit or (roles[0] == "o" and roles[-1] != "w")
        found = [link for link in found if _suits(link, not sure and own == link.limit)]
        found = [link for link in found if not name.needs_unit or _is_plausible(link)]
        if len(found) > 1:
            found = [link for link in found if _is_plausible(link)] or found[: 2 if "alt" in variables else 1]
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
    if variable in _PRESSURES and not any(term.second for term in terms):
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
        if variable in _PRESSURES or (position is not None and not known.better):
            choices.append(
                seconds if variable == "diastolic_bp" or (position and variable not in _PRESSURES) else firsts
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
        return bool(VARIABLES[variable].uln or VARIABLES[variable].lln)
    known = rules(variable)
    if known.better and [readings(term.number.digits) for term in terms] == [[end] for end in known.plausible]:
        return False  # on a 0-10 scale
    if needs_unit:
        return _has_own_unit(link)
    for number in (term.number for term in terms):
        if number.implies not in ("", variable) or (number.digits.islower() and not rules(variable).better):
            return False
        if number.unit != NO_UNIT and not takes(variable, number.unit):
            is_test = "/" in VARIABLES[variable].unit and (VARIABLES[variable].uln or VARIABLES[variable].lln)
            return bool(is_test) and number.unit.dimension not in _NEVER_A_SLIP
    return bool(terms[0].operator) or terms[0].number.unit != NO_UNIT or _is_plausible(link)


def _link_by_unit(passage: Passage, limit: Limit) -> list[Link]:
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
        variables = _PRESSURES
    elif unit != UNKNOWN and _reads_as_an_age(passage, limit, span):
        variables = ("age",)
    links = (Link(name, span, mine, None) for name in variables if (mine := _share_of(name, limit, None, False)))
    return [link for link in links if _is_plausible(link)]


def _reads_as_an_age(passage: Passage, limit: Limit, span: Span) -> bool:
    """ "Adults ≥ 18 years" and "older than 65" do; "at least 2 years since surgery" does not."""
    terms = limit.terms
    if terms[-1].number.unit.dimension not in ("time", "") or not terms[0].operator:
        return False
    if re.search("older|younger", passage.text[span[0] : span[1]], re.IGNORECASE):
        return passage.roles[max(limit.first - 1, 0) : limit.first] != "w" or terms[-1].number.unit.size > 3e7
    person = _OF_A_PERSON.search(passage.roles[: limit.first][-6:])
    if person is None or _OF_A_DURATION.match(passage.roles[limit.last : limit.last + 1]):
        return False
    oldest = max((value for term in terms for value in readings(term.number.digits)[:1]), default=0)
    if terms[-1].number.unit == NO_UNIT:
        return person[0][:1] in ("h", "s") and "q" not in person[0] and oldest >= 16
    return (
        terms[-1].number.unit.size > 3e7
        and "q" not in person[0]
        and (oldest >= 12 or (len(terms) == 2 and person[0][:1] in ("h", "s")))
    )


def _is_the_variable_itself(passage: Passage, link: Link) -> bool:
    """Not a change in it, its level in urine, or the age of another person or at some event."""
    roles, limit = passage.roles, link.limit
    first = limit.first
    if link.name_token is not None:
        first = min(first, _list_ending_at(passage, link.name_token)[0])
    last = max(limit.last, (link.name_token or 0) + 1)
    before = roles[max(first - _REACH, 0) : first].rpartition(".")[2]
    relative = any(term.normal for term in limit.terms) or not limit.choices
    other = _OTHER_THING_BEFORE.search(before[-6:])
    if other and not (relative and other[0][0] != "!"):
        return False
    if not relative and _OTHER_THING_AFTER.match(roles, last):
        return False
    if link.variable != "age":
        return True
    if "r" in before or _AGE_AT_SOMETHING.search(before) or "E" in roles[first : last + 2]:
        return False
    around = passage.tokens[first : last + 1]
    words = " ".join(passage.text[token.start : token.end].lower() for token in around if token.role == "y")
    preposition = passage.text[passage.tokens[first - 1].start : passage.tokens[first - 1].end] if before else ""
    return "diagnosis" not in words and preposition.lower() not in ("at", "by", "until")
