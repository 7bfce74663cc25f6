"""Hide the numbers and names of a note that only look like a test and its result.

A criterion's limit has an operator to vouch for it. A note's value is a bare number, among dates, counts and doses.
"""

import re
from collections.abc import Iterator
from functools import cache

from ctdb.language.data import table
from ctdb.language.quantities.names import Passage
from ctdb.language.quantities.spelling import phrases

_WORDS = {row["kind"]: list(phrases(row["words"])) for row in table("quantity_lookalikes")}


def any_word(kind: str) -> str:
    """A pattern for the words of one kind in quantity_lookalikes.tsv."""
    return rf"(?i:{'|'.join(map(re.escape, sorted(_WORDS[kind], key=len, reverse=True)))})(?![A-Za-z])"


_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?\b(?![.,]\d)"
_TIMES = (
    r"\[\*\*[^\]\n]{1,40}\*\*\]",  # a date, masked
    r"\b\d\d?:[0-5]\d\b(?!\.\d)",
    r"(?<=\bat )0\d[0-5]\d\b",
    rf"(?<![\d.,])\b{_DAY} (?:of )?{any_word('month')}(?! {_DAY})",
    rf"\b{any_word('month')}\.? {_DAY}(?= ?[:,]| was\b| \d)",
    r"\b(?:19[5-9]|20[0-4])\d(?=\)?(?::| was\b) ?\d)",  # PSA 2019: 4.2
)
_NO_RESULT_AFTER = (
    r"(?:st|nd|rd|th|T)\b",
    rf"[ -]?/? ?(?:{any_word('dose')}|{any_word('label')}|q\d)",
    rf" {any_word('difference')}(?! (?:from|to|than \d)\b)",
)
_LIST_NUMBER = r"(?<![^\s(])(\d\d?)[.)](?= +[A-Za-z])"
_PLURAL = r"(?:[ -](?:prior|previous|[a-z]+(?:ive|ed|al|ic)))?[ -][a-z]{2,}[^isu\W](?<!ward)s\b(?![ :=-]{1,3}\d)"
# "Platelets, 4 blood cultures", or "a 4/4 bottle bacteremia"
_APART_FROM_NAME = re.compile(r"V(?:[,&|]{1,2}e?)(?P<numbers>n(?:/n)?)(?=[wVCS](?![f-]?[nu]))")
# "Hemoglobin (normal 12-16): 9"
_REFERENCE_FIRST = re.compile(r"(?<=V)\([lMNef]{0,4}(?:n[-t][nu]|o[nu])\)(?=f?[nu])")
_STEP = re.compile("[nu]t(?=[nu])")  # all but the last of "7 -> 9 -> 11"
_NEAR = 24


@cache
def _pattern(*choices: str) -> re.Pattern[str]:
    """Compiled on first need, since loading trials reads no note."""
    return re.compile("|".join(choices))


def without_lookalikes(passage: Passage) -> Passage:
    """The passage with each date and hour as a time, and every other look-alike as an unknown word."""
    tokens = list(passage.tokens)
    for index in (*_labels_and_counts(passage), *_list_numbers(passage), *_other_names(passage)):
        tokens[index] = tokens[index]._replace(role="w", number=None)
    trends = (found for found in _STEP.finditer(passage.roles) if _is_arrow(passage, found.end() - 1))
    for found in (*_REFERENCE_FIRST.finditer(passage.roles), *trends):
        for index in range(*found.span()):
            tokens[index] = tokens[index]._replace(role="f", number=None)
    times = {at for found in _pattern(*_TIMES).finditer(passage.text) for at in range(*found.span())}
    for index, token in enumerate(tokens):
        if token.start in times and token.role != "y":
            is_time = token.number is not None
            tokens[index] = token._replace(role="y" if is_time else "f", value="earlier" * is_time, number=None)
    return passage._replace(tokens=tokens, roles="".join(token.role for token in tokens))


def _is_arrow(passage: Passage, index: int) -> bool:
    return passage.text[passage.tokens[index].end - 1] in ">→"


def _labels_and_counts(passage: Passage) -> Iterator[int]:
    """The numbers in "3rd day", "10 daily", "20 lb down", "2+" on a dipstick, and "3 stents"."""
    text, roles = passage.text, passage.roles
    for index, token in enumerate(passage.tokens):
        if token.number is None:
            continue
        is_whole = token.role == "n" and token.number.digits.isdecimal() and not token.number.rest
        is_count = is_whole and roles[index - 1 : index] not in "Vfek/" and roles[index + 1 : index + 2] != "V"
        if (
            _pattern(*_NO_RESULT_AFTER).match(text, token.end)
            or (is_count and _pattern(_PLURAL).match(text, token.end))
            or (is_whole and text[token.start : token.end + 1] in ("1+", "2+", "3+", "4+"))
        ):
            yield index
            if roles.endswith(("n-", "n/"), 0, index) and passage.tokens[index - 2].end + 1 == token.start:
                yield index - 2
    for found in _APART_FROM_NAME.finditer(roles):
        yield from range(*found.span("numbers"))


def _list_numbers(passage: Passage) -> Iterator[int]:
    """The numbers of "1. Anemia 2. Low platelets 3. Gout", which count up from one."""
    if re.search(r"\n {0,8}2[.)] ", passage.text):
        return iter(())  # a list with a line an item
    starts, last = set(), 0
    for found in _pattern(_LIST_NUMBER).finditer(passage.text):
        number = int(found[1])
        follows_name = passage.text[max(found.start() - 2, 0) : found.start()].strip(" (").isalpha()
        if number == last + 1 and (last or not follows_name):
            starts.add(found.start())
            last = number
    return (index for index, token in enumerate(passage.tokens) if token.start in starts)


def _other_names(passage: Passage) -> Iterator[int]:
    """A name that is taken, lost or gained, or a test of another specimen than blood."""
    text, spans = passage.text, _specimens(passage.text)
    start, end = next(spans, (len(text), len(text) + 1))
    taken = _pattern(rf"\b{any_word('taken')}(?: [\d.]+ ?[a-z]+ (?:of|in)| some| of)? $")
    for index, token in enumerate(passage.tokens):
        if token.role != "V":
            continue
        while end <= token.start:
            start, end = next(spans, (len(text), len(text) + 1))
        in_specimen = start <= token.start and token.value in _WORDS["in specimens"]
        if in_specimen or taken.search(text, max(token.start - _NEAR, 0), token.start):
            yield index


def _specimens(text: str) -> Iterator[tuple[int, int]]:
    """What is said of each specimen: the rest of the sentence or, under a heading, the lines that follow."""
    opening = _pattern(
        rf"\b{any_word('specimen')}(?: [A-Za-z]+)??(?: ?{any_word('reports')}|(?= [A-Za-z]+:? \d))(?P<heading> *\n)?"
    )
    blood = rf"\b{any_word('blood')}(?! cell)(?![: ]+(?i:neg|pos|trace|none))"
    end = 0
    while found := opening.search(text, end):
        closing = _pattern(blood, r"\n(?: *\n|[^\n:]{1,40}: *\n)" if found["heading"] else r"\n|\.(?!\d)")
        closed = closing.search(text, found.end())
        end = closed.start() if closed else len(text)
        yield found.end(), end
