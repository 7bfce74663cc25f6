"""Tell when a value in a note held, and whether it is the patient's."""

import operator
import re
from typing import NamedTuple

from ctdb.language.quantities.fitting import Link
from ctdb.language.quantities.lookalikes import any_word
from ctdb.language.quantities.names import Passage
from ctdb.language.quantities.tokens import Number
from ctdb.language.quantities.values import readings

_REACH = 40
_CUE_AFTER = re.compile(r"\)?[,(]?[cqefwmz\-]{0,4}y+(?![yfe]*[Vnuo])")  # 60 a year ago, 190 (today)
_DATE = re.compile(r"(\d+)[-/](\d+)[-/](\d+)")
_PRECEDENCE = ("goal", "now", "old", "earlier")
_OUTSIDE_BRACKETS = re.compile(r"\([^()]*\)|([^(]+)")
_ADJECTIVE = re.compile("prior|previous(?:ly)?|former|last|current|target|initial", re.IGNORECASE)
_PATIENT_AGAIN = re.compile(r"\b(?:patient|pt|he|she|reports?|says|states|brought|brings|accompanied)\b", re.I)
# "Transfuse for Hb < 7", "no fever > 38"
_RULE = re.compile(rf"\b(?:{any_word('rule')}[^,;.]*|{any_word('denial')}(?:(?! and | but | with )[^,;.])*)$")
# "Cr 3.0 but has since normalized", "Hb 7. Repeat was 10"
_UNDONE = re.compile(rf"(?:[,;(]|\b(?:and|but|which)) ?(?:{any_word('auxiliary')} ){{0,4}}{any_word('undone')}")
_TAKEN_AGAIN = re.compile(rf"\b{any_word('again')}(?: (?!in\b)[a-z]+){{0,2}}:? [\d.]++(?! ?(?:h|da|w|mo))")
_NEXT_TEST = re.compile("(?<![&/])V|$")
_SUPPOSED = re.compile(r"\b(?:if|unless|when|whenever|once) (?:his |her |the )?$", re.IGNORECASE)


class Time(NamedTuple):
    """`kind` is "now", "earlier" (days ago, or dated), "old", "goal", "other" (no fact about the patient) or "".

    `days` puts times of one form in order: one number for "3 days ago", and two for a date, as 3/4 has two readings.
    """

    kind: str
    days: tuple[float, ...] = ()

    def follows(self, other: "Time") -> bool:
        return len(self.days) == len(other.days) > 0 and all(map(operator.gt, self.days, other.days))


def when(passage: Passage, link: Link) -> Time:
    roles, limit = passage.roles, link.limit
    floor = max(limit.first - _REACH, 0)
    start = max(roles.rfind(".", floor, limit.first) + 1, floor)
    before = roles[start : limit.first]
    if _is_not_the_patients(passage, start, link):
        return Time("other")
    if (link.further and limit.opener == "from" and len(limit.terms) == 1) or _is_superseded(passage, link):
        return Time("old")
    clause = start + max(map(before.rfind, "nu,&(")) + 1
    cues = _cues(passage, clause, limit.first)
    cues = [cue for cue in cues[:-1] if cue.kind == "goal"] + cues[-1:]
    end = max(limit.last, (link.name_token or 0) + 1)
    after = _CUE_AFTER.match(roles, end)
    if after and (after[0][0] not in ",(" or roles[after.end() : after.end() + 1] in ("", ".", ")")):
        cues += _cues(passage, end, after.end())
    if cues:
        return min(cues, key=lambda cue: _PRECEDENCE.index(cue.kind))
    if link.further and before.endswith(("d", "dt")):
        return Time("now")  # then rose to 2.1
    return _opening_time(passage, start, before)


def _is_superseded(passage: Passage, link: Link) -> bool:
    """Whether the words before the next test say that a value no longer holds."""
    last = max(link.limit.last, (link.name_token or 0) + 1)
    following = _NEXT_TEST.search(passage.roles, last, last + _REACH // 2)
    assert following is not None
    words = passage.text[passage.tokens[last - 1].end : passage.tokens[following.start() - 1].end]
    sentence, *others = re.split(r"\.\s|\n", words, maxsplit=2)
    return bool(_UNDONE.search(sentence) or _TAKEN_AGAIN.search(sentence) or any(map(_TAKEN_AGAIN.match, others[:1])))


def _cues(passage: Passage, first: int, last: int) -> list[Time]:
    """The times named among some tokens. In "prior stroke" the word is about the stroke."""
    return [
        Time(token.value, _days(passage.text[token.start : token.end], token.number))
        for index, token in enumerate(passage.tokens[first:last], first)
        if token.role == "y"
        and not (
            passage.roles[index + 1 : index + 2] in ("w", "C", "S")
            and _ADJECTIVE.fullmatch(passage.text, token.start, token.end)
        )
    ]


def _days(words: str, number: Number | None) -> tuple[float, ...]:
    if number and words.lower().endswith("ago"):
        return tuple(-count * number.unit.size / 86400 for count in readings(number.digits)[:1])
    date = _DATE.fullmatch(words)
    if date is None:
        return ()
    if len(date[1]) == 4:
        year, month, day = map(int, date.groups())
        return (year * 372 + month * 31 + day,) * 2
    one, other, year = map(int, date.groups())
    year += 2000 if year < 100 else 0
    orders = [(month, day) for month, day in ((one, other), (other, one)) if month <= 12]
    return tuple(year * 372 + month * 31 + day for month, day in (orders * 2)[:2])


def _opening_time(passage: Passage, start: int, before: str) -> Time:
    """A time that opens the sentence governs it until the next one: "In 2019, ALT 40 and AST 35"."""
    if "y" not in re.split("[Vnu]", before, maxsplit=1)[0][:5]:
        return Time("")
    stretches = (found.span() for found in _OUTSIDE_BRACKETS.finditer(before) if found[1])
    times = [time for first, last in stretches for time in _cues(passage, start + first, start + last)]
    return times[-1] if times else Time("")


def _is_not_the_patients(passage: Passage, start: int, link: Link) -> bool:
    first = passage.tokens[link.limit.first].start
    opening, terms = passage.tokens[start].start, link.limit.terms
    if terms[0].operator and _RULE.search(passage.text, opening, first):
        return True
    if _SUPPOSED.search(passage.text, opening, link.name[0]) and "was" not in passage.text[link.name[1] : first]:
        return True
    if len(terms) == 2 and link.name_token and passage.roles[link.name_token - 1] == "M":
        return True  # normal hemoglobin is 12-16
    relative = passage.roles.rfind("r", start, link.limit.first)
    if relative < 0 or link.variable in ("gestational_age", "birth_weight"):
        return False
    return not _PATIENT_AGAIN.search(passage.text, passage.tokens[relative].end, first)
