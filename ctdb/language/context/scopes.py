"""How far a cue can reach, before ConText cuts its scope short at other cues."""

import re
from collections.abc import Iterator, Sequence

from ctdb.language.context.phrases import any_of
from ctdb.language.facts import Span

_NEAR = 80
_JOINED = re.compile(r"[ -]{0,3}")
_TEST_WORDS = rf"(?:[ :=(-]{{0,3}}(?:{any_of('test')}|\b[12]\b)){{0,5}}"
_BEFORE_RESULT = re.compile(rf"\)?{_TEST_WORDS}[ :=(-]{{0,3}}", re.I)  # "HIV[ antibody test is ]negative"
_TESTED = rf"{any_of('tested')}(?:[ -]\w{{1,2}}\b)?"
_PANEL = re.compile(rf" (?:{_TESTED}(?:,? and |, |/)){{1,8}}{_TESTED}", re.I)  # negative[ HIV and hepatitis B]
_OPENS_PHRASE = re.compile(r"(?:^|[,:;(.*]|\b(?:a|an|and|or|with|has|have|had|of|but|documented|confirmed))\s*$", re.I)
_PHRASE_END = re.compile(
    r"[,;:()]|\b(?:and|with|in|on|for|to|at|by|from|after|since|due|as|because|when|while|during|until)\b", re.I
)
_ALTERNATIVES = re.compile(r"(?:(?: [\w-]{1,20}){1,3},){1,6}(?: [\w-]{1,20}){0,3} n?or ")  # not[ smoke, drink or ]use
_FIELD = re.compile(r"(?:[:=?\t]| -)[ \t]{0,20}(?P<value>[A-Za-z?][A-Za-z/ ]{0,20}?|0(?![.,]\d)) {0,20}(?=$|[\n.,;(|])")
_BRACKET = re.compile(r"[()\[\]]")


def _bracket_end(text: str, start: int, end: int) -> int:
    """A cue inside brackets ends with them."""
    depth = 0
    for bracket in _BRACKET.finditer(text, start, end):
        depth += 1 if bracket[0] in "([" else -1
        if depth < 0:
            return bracket.start()
    return end


def _previous(text: str, cue: Span, targets: Sequence[Span], gap: re.Pattern[str]) -> Span | None:
    near = (target for target in targets if 0 <= cue[0] - target[1] < _NEAR)
    return next((target for target in near if gap.fullmatch(text, target[1], cue[0])), None)


def _next(text: str, cue: Span, targets: Sequence[Span]) -> Span | None:
    return next((t for t in targets if 0 <= t[0] - cue[1] < 4 and _JOINED.fullmatch(text, cue[1], t[0])), None)


def _phrase(text: str, cue: Span, sentence: Span) -> Span:
    alternatives = _ALTERNATIVES.match(text, cue[1], sentence[1])
    end = _PHRASE_END.search(text, alternatives.end() if alternatives else cue[1], sentence[1])
    return cue[1], end.start() if end else sentence[1]


def fields(text: str, sentence: Span) -> Iterator[tuple[Span, Span]]:
    """The name and the value of each "name: value" that has a short value."""
    if not any(text.find(mark, *sentence) >= 0 for mark in (":", "=", "?", "\t", " -")):
        return
    for field in _FIELD.finditer(text, *sentence):
        start, end = sentence[0], field.start()
        yield (max(start, *(text.rfind(mark, start, end) + 1 for mark in ":|,")), end), field.span("value")


def scope_of(reach: str, text: str, cue: Span, sentence: Span, targets: Sequence[Span]) -> Span | None:
    """None when the cue is not placed as its reach asks."""
    match reach:
        case "stop":
            return cue
        case "forward" | "list":
            return cue[1], _bracket_end(text, cue[1], sentence[1])
        case "backward":
            return sentence[0], cue[0]
        case "phrase":
            if text[cue[0]] == "?" and text[cue[0] - 1 : cue[0]].isalnum():  # "sepsis?", unless it is answered
                return None if _FIELD.match(text, cue[0], sentence[1]) else _previous(text, cue, targets, _JOINED)
            return _phrase(text, cue, sentence)
        case "next":
            return _next(text, cue, targets)
        case "previous":
            return _previous(text, cue, targets, _BEFORE_RESULT)
        case "result":
            name = _previous(text, cue, targets, _BEFORE_RESULT)
            # In "Women: negative pregnancy test" the word opens the value.
            if name and not (":" in text[name[1] : cue[0]] and _next(text, cue, targets)):
                return sentence[0], name[1]
            # "a negative pregnancy test", but not "receptor negative breast cancer"
            opens = _OPENS_PHRASE.search(text[max(sentence[0], cue[0] - 14) : cue[0]])
            panel = _PANEL.match(text, cue[1], sentence[1])
            return ((cue[1], panel.end()) if panel else _phrase(text, cue, sentence)) if opens else None
    return None
