"""Cut text into phrases of the lexicon and numbers with their units."""

import re
from itertools import accumulate
from typing import NamedTuple

from ctdb.language.facts import Span
from ctdb.language.quantities.lexicon import WORD, Entry, Node, trie
from ctdb.language.quantities.spelling import fold
from ctdb.language.quantities.units import NO_UNIT, Unit, parse_unit, unit_at
from ctdb.language.quantities.variables import VARIABLES


class Number(NamedTuple):
    """`digits` are as written, since "1,500" and "0,1" mean what the variable allows. "iiib" is digits too.

    `rest` is the second part of 5'10", 32+6 or 3+4. `implies` is the variable in "18 years old", named at `implied_at`.
    """

    digits: str
    unit: Unit = NO_UNIT
    rest: tuple[int, Unit] | None = None
    implies: str = ""
    implied_at: Span = (0, 0)


class Token(NamedTuple):
    role: str
    start: int
    end: int
    value: str = ""
    number: Number | None = None
    needs_unit: bool = False


GRADE = re.compile(r"(?P<rank>iv|vi|v|i{1,3}|[0-5])?(?P<letter>[a-d])?(?P<digit>\d{1,2})?")
_GRADE_AT = re.compile(r"(?:(?:iv|vi|v|i{1,3})(?:[a-d][1-3]?)?|[1-5][a-d][1-3]?|[a-d]\d{0,2})(?![a-z\d])(?!\.[eg])")
_GRADE_WORDS = {rank + letter for rank in ("", "i", "ii", "iii", "iv", "v", "vi") for letter in ("", *"abcd")}
_SIGNS = dict(zip("ⅰⅱⅲⅳⅴ~", ("i", "ii", "iii", "iv", "v", "to"), strict=True))
_ENUMERATOR = re.compile(r"(?:(?<=[,;:] )|(?<=\()|^)[ivabcd]{1,3}[.)] ")  # ii. in a list run into one line
_DATE = re.compile(r"\d{1,2}/\d{1,2}/(?:19|20)?\d\d(?![\d/])|\d{4}-\d\d?-\d\d?|\d\d?/(?:19|20)\d\d(?!\d)")
_YEAR = re.compile(r"(?:19[5-9]|20[0-4])\d")
_BEFORE_YEAR = re.compile(r"(?:\b(?:in|since|from|(?:jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)[a-z]*) |\()$")
_SPACED_THOUSANDS = re.compile(r",? (?:000|\d00(?= ?/))(?!\d)")
_REPEATED_IN_DIGITS = re.compile(r" ?\(\d{1,3}\)")
# 32+6, 32 6/7, 3+4=7
_ADDED = re.compile(r" ?\+ ?(\d)(?:/7)?(?: ?= ?\d\d?)?(?![\d.,]\d|\d)| ?\(?([0-6])/7\)?")
_SECOND_PART = re.compile(r"(?:,| and| ?\+)? ?(\d{1,3})(?![\d.,]\d|\d)")
_YEARS_OLD = re.compile(r"[ -]?(?:yo|y/o|y\.o\.?)(?![a-z])")
_FLAG = re.compile(r" {1,8}[LH](?![\w/])")  # low or high, in a laboratory's report
_NEXT_TEST = re.compile(r" +(?:K\+?|Mg|HR)[ :=-]{1,3}\d")  # Na 131 K 5.9
_AGO = re.compile(r" (?:ago|earlier|prior|before|previously|later)\b(?! to)")
_OPENS_A_LIMIT = re.compile(r" {0,2}(?:\d|than\b|then\b|or equal|(?:the )?age\b|(?:the )?(?:upper|uln))")


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.folded = text, fold(text)
        pieces = WORD.split(self.folded)
        offsets = list(accumulate(map(len, pieces)))
        self.words, self.starts, self.ends = pieces[1::2], offsets[0:-1:2], offsets[1::2]
        self.tokens: list[Token] = []

    def read(self) -> list[Token]:
        known, tokens, done = trie(), self.tokens, 0
        for index, (word, start) in enumerate(zip(self.words, self.starts, strict=True)):
            if start < done:
                continue
            token = self._phrase(index, node) if (node := known.get(word)) else None
            if word in _GRADE_WORDS and (token is None or token.end == self.ends[index]):
                token = self._grade(start) or token
            elif token is None and word[-1].isdecimal():
                token = self._figure(word, start)
            elif word in _SIGNS and (sign := self._sign(word, start)):
                token = sign
            if token is None:
                token = Token("." if word in ".;\n" else "w", start, start + len(word), word)
            tokens.append(token)
            done = token.end
        return tokens

    def _sign(self, word: str, start: int) -> Token | None:
        if word != "~":
            return Token("n", start, start + 1, "", Number(_SIGNS[word]))
        return Token("t", start, start + 1) if self.tokens and self.tokens[-1].role in "nu" else None

    def _phrase(self, first: int, node: Node) -> Token | None:
        """The longest phrase that starts at a word and fits its place. Hyphens inside it count as spaces."""
        words, index, found = self.words, first, [(first, node)]
        while node.following and index + 1 < len(words):
            index += 1
            if words[index] in node.following:
                node = node.following[words[index]]
                found.append((index, node))
            elif words[index] != "-" or words[index - 1] == "-":
                break
        start = self.starts[first]
        for last, node in reversed(found):
            end = self.ends[last]
            for entry in node.entries:
                if self._fits(entry, start, end):
                    if entry.role == "n":
                        repeated = _REPEATED_IN_DIGITS.match(self.folded, end)
                        return self._number(entry.value, start, repeated.end() if repeated else end)
                    if entry.role == "T":
                        return Token("T", start, end, "", Number(entry.value))
                    if entry.role == "p":
                        end = self._late_unit(end)
                    return Token(entry.role, start, end, entry.value, None, entry.needs_unit)
        return None

    def _fits(self, entry: Entry, start: int, end: int) -> bool:
        if entry.spellings:
            return self.text[start:end] in entry.spellings
        if entry.role == "p":
            follows_number = bool(self.tokens) and self.tokens[-1].role in "nuNM)"
            return follows_number and not _OPENS_A_LIMIT.match(self.folded, end)
        if entry.role == "t":
            return " " not in self.text[start:end]  # "ANC - > 1500" has no arrow
        return entry.role != "a"

    def _late_unit(self, end: int) -> int:
        """Give the unit in "18 or more years" to its number."""
        last = self.tokens[-1]
        if last.role == "n" and last.number:
            late = self._number(last.number.digits, last.start, end)
            if late.role == "u":
                self.tokens[-1] = late._replace(end=last.end)
                return late.end
        return end

    def _grade(self, start: int) -> Token | None:
        """A Roman numeral, or the letter of a Child-Pugh class or of a substage: IIIA/B."""
        found = _GRADE_AT.match(self.folded, start)
        if found is None or _ENUMERATOR.match(self.text, start):
            return None
        digits = found[0]
        if digits[0] in "abcd":
            if digits == "a" and self.text[start] == "a":
                return None
            recent = [token for token in self.tokens[-4:] if token.role not in "-t/|&,"]
            rank = GRADE.fullmatch(recent[-1].number.digits) if recent and recent[-1].number else None
            if rank and rank["rank"] and (rank["letter"] or recent[-1] is self.tokens[-1]):
                digits = rank["rank"] + digits
                if not rank["letter"]:
                    start = self.tokens.pop().start
            elif not any(token.value == "child_pugh" for token in self.tokens[-10:]) and not (
                recent and recent[-1].role == "k"
            ):
                return None
        return Token("n", start, found.end(), "", Number(digits))

    def _figure(self, digits: str, start: int) -> Token:
        end = start + len(digits)
        if start and self.folded[start - 1].isalpha() and self.tokens[-1].role in "wS":
            return Token("w", start, end)  # HER2, T3
        if len(digits) == 1 and self.text.endswith("T", 0, start) and self.tokens[-1].value == "temperature":
            return Token("w", self.tokens.pop().start, end)  # a tumor's size, not a temperature
        if date := _DATE.match(self.folded, start):
            return Token("y", start, date.end(), "earlier")
        if len(digits) == 1 and (grade := self._grade(start)):
            return grade
        if thousands := _SPACED_THOUSANDS.match(self.folded, end):
            digits, end = digits + thousands[0][-3:], thousands.end()
        token = self._number(digits, start, end)
        if (
            token.role == "n"
            and _YEAR.fullmatch(digits)
            and _BEFORE_YEAR.search(self.folded, max(start - 11, 0), start)
        ):
            return Token("y", start, end, "old")
        return token

    def _number(self, digits: str, start: int, end: int) -> Token:
        folded, rest = self.folded, None
        if years_old := _YEARS_OLD.match(folded, end):
            number = Number(digits, parse_unit("years"), None, "age", (years_old.start(), years_old.end()))
            return Token("u", start, years_old.end(), "", number)
        if added := _ADDED.match(folded, end):
            rest, end = (int(added[1] or added[2]), NO_UNIT), added.end()
        if flag := _FLAG.match(self.text, end):
            name = next((token.value for token in self.tokens[:-3:-1] if token.role == "V"), "")
            if name in VARIABLES and VARIABLES[name].unit != "L":
                return Token("n", start, flag.end(), "", Number(digits))
        found = None if _NEXT_TEST.match(self.text, end) else unit_at(folded, end)
        if found is None:
            return Token("n", start, end, "", Number(digits, NO_UNIT, rest))
        unit, end = found
        if unit.dimension in ("time", "length", "mass") and rest is None:
            rest, end = self._second_part(unit, end)
        if unit.dimension == "time":
            if ago := _AGO.match(folded, end):
                old = unit.size >= parse_unit("month").size and "later" not in ago[0]
                return Token("y", start, ago.end(), "old" if old else "earlier", Number(digits, unit))
            suffix = self._suffix(end)
            # Weeks of amenorrhea date a pregnancy; months of it define the menopause.
            if suffix and not (unit.size > parse_unit("week").size and folded.endswith("amenorrhea", 0, suffix.end)):
                if suffix.value == "gestational_age":
                    self._read_before_as_less()
                return Token("u", start, suffix.end, "", Number(digits, unit, rest, suffix.value, suffix[1:3]))
        return Token("n" if unit == NO_UNIT else "u", start, end, "", Number(digits, unit, rest))

    def _read_before_as_less(self) -> None:
        """Born "before" 37 weeks of gestation."""
        last = self.tokens[-1] if self.tokens else None
        if last and self.folded[last.start : last.end] in ("before", "prior to"):
            self.tokens[-1] = last._replace(role="o", value="<")

    def _second_part(self, unit: Unit, end: int) -> tuple[tuple[int, Unit] | None, int]:
        if added := _ADDED.match(self.folded, end):
            days = unit_at(self.folded, added.end())
            return (int(added[1] or added[2]), NO_UNIT), days[1] if days else added.end()
        if second := _SECOND_PART.match(self.folded, end):
            bare_inches = (parse_unit("inch"), second.end()) if unit == parse_unit("ft") else None
            smaller = unit_at(self.folded, second.end()) or bare_inches
            if smaller and smaller[0].dimension == unit.dimension and int(second[1]) * smaller[0].size < unit.size:
                return (int(second[1]), smaller[0]), smaller[1]
        return None, end

    def _suffix(self, end: int) -> Token | None:
        following, found = trie(), None
        words = [word for word in WORD.finditer(self.folded, end, end + 40) if word[0] != "-"]
        for word in words:
            if (node := following.get(word[0])) is None:
                break
            following = node.following
            for entry in node.entries:
                if entry.role == "a":
                    found = Token("a", words[0].start(), word.end(), entry.value)
        return found


def tokenize(text: str) -> list[Token]:
    return _Reader(text).read()
