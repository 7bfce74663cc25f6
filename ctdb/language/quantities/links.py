"""Decide which name each limit belongs to. The patterns match roles, which lexicon.py lists."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctdb.language.quantities.fitting import (
    OF_A_DURATION,
    PRESSURES,
    Link,
    has_own_unit,
    is_plausible,
    link_by_name,
    link_by_unit,
)
from ctdb.language.quantities.limits import Limit, find_limits
from ctdb.language.quantities.names import Passage, is_scale
from ctdb.language.quantities.units import NO_UNIT

_REACH = 30

_EARLIER_IN_LIST = re.compile(r"(?<!uq)V\)?(?:,?[&|]|[,/])[ef]?$")  # "AST, ALT and" before "bilirubin"
_PLAIN_GAP = re.compile(r"(?:[fe\-,()mkygsht]|d(?=[tbc]|$)|c(?!w)|q(?=[esh])|l(?=e)|w{1,2}k)*")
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
        if backward is not None and (late := link_by_name(passage, (backward,), limit)):
            links, done, subject = late, backward + 1, _Subject((backward,), backward + 1, True)
        elif links and subject:
            subject = _Subject(subject.names, limit.last, True)
        else:
            links = link_by_unit(passage, limit)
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
        links = [link._replace(further=True) for link in link_by_name(passage, subject.names, limit)]
        return links if links and _continues(passage, gap, links[0], relative) else []
    if not relative and _CHANGES_THE_NAME.search(gap + passage.roles[limit.first]):
        return []
    links = link_by_name(passage, subject.names, limit)
    outside_brackets = _ASIDE_IN_BRACKETS.sub("", gap).replace(".", "")
    if not links or _is_about_something_else(passage, links[0], outside_brackets):
        return []
    if _PLAIN_GAP.fullmatch(outside_brackets) or (relative and _SHARED_WITH_UNKNOWN.fullmatch(gap)):
        return links
    sure = relative or has_own_unit(links[0]) or bool(limit.terms[0].operator and len(gap) < 9)
    if links[0].variable in ("age", "gestational_age", "life_expectancy"):
        sure = sure and len(gap) < 6 and gap[0] == "c"
    return links if sure and _ASIDE.fullmatch(gap) and not _OTHER_SUBJECT.search(outside_brackets) else []


def _is_about_something_else(passage: Passage, link: Link, gap: str) -> bool:
    """The numbers in "pregnancy within 3 months", "PSA, on 2 occasions" and "T3-4"."""
    limit = link.limit
    roles = passage.roles[limit.first : limit.last]
    since = passage.roles.startswith(("z", "b"), limit.last)
    if link.variable == "gestational_age" and ("I" in gap + roles or "q" in gap or since):
        return True
    if "o" in roles or "p" in roles or not limit.choices or limit.terms[0].normal:
        return False
    followed = passage.roles.startswith("w", limit.last) and roles == "n"
    return not is_plausible(link) or (followed and any(role in gap for role in ",c("))


def _continues(passage: Passage, gap: str, link: Link, relative: bool) -> bool:
    """Whether a limit with no name of its own is a further limit on the last name."""
    following = passage.roles[link.limit.last : link.limit.last + 1]
    adjoins = bool(_CONTINUES.search(gap.replace(".", ",")))
    if link.variable in ("age", "gestational_age", "life_expectancy"):
        return adjoins and len(gap) < 6 and "w" not in gap and not OF_A_DURATION.match(following) and is_plausible(link)
    if relative or has_own_unit(link):
        return adjoins or ("q" in gap and "!" not in gap and "D" not in gap)
    if gap in ("", "(e") and not link.limit.terms[0].operator:
        return False
    if link.limit.terms[0].number.digits.islower():
        return adjoins and is_plausible(link)
    return adjoins and following not in ("w", "V", "e", "C", "S") and is_plausible(link)


def _name_after(passage: Passage, limit: Limit) -> int | None:
    found = _NAME_FOLLOWS.match(passage.roles, limit.last)
    if found is None or not limit.choices or _OWN_LIMIT.match(passage.roles, found.end()):
        return None
    name, term = passage.tokens[found.end() - 1], limit.terms[0]
    graded = passage.roles[limit.first] == "k" or passage.roles[max(limit.first - 2, 0) : limit.first] in ("ke", "kf")
    if is_scale(name):
        return found.end() - 1 if graded or term.operator or term.second else None
    written = term.number.unit != NO_UNIT or name.value in PRESSURES
    return found.end() - 1 if written and found["aside"] in ("", "e", "(", "-") else None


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
    is_present_age = re.search(r"[hs]ce?$", before) and len(limit.terms) == 2  # children at age 7-9
    return "diagnosis" not in words and bool(is_present_age or preposition.lower() not in ("at", "by", "until"))
