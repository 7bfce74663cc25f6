"""Runs medspaCy's ConText on the sentences that hold both a cue and a target.

ConText's modifiers and graph only compare offsets. They get character offsets here, which saves building a spaCy Doc.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from msgspec import Struct

from ctdb.language.context import doubt
from ctdb.language.context.cues import Cue, Genre
from ctdb.language.context.phrases import any_of
from ctdb.language.context.rules import Rule, context_rule, cue_phrases, medspacy_context
from ctdb.language.context.scopes import fields, scope_of
from ctdb.language.context.sentences import sentences
from ctdb.language.context.wording import wording_cues
from ctdb.language.facts import Span

# ConText compares every pair of modifiers. In a sentence with more, every target is uncertain.
_MOST_MODIFIERS = 120
_ADJACENT = ("next", "previous", "result", "answer")
_AHEAD = ("forward", "list", "phrase")
_BEFORE_OBJECT = re.compile(r"(?: (?!(?:and|but|with|on|in|for|by|due|after)\b)\w+){0,2} ", re.I)
_PREFIXES = {"non": "negated", "un": "negated", "ex": "historical"}
_PREFIX = re.compile(rf"\b(?:{'|'.join(_PREFIXES)})$", re.I)
_MINUS = re.compile(r"-(?:[,.;)/\n]|$)")  # HER2-, ER+
_SIGNED = re.compile(r"(?:[,;] -|\(-\) ?)\Z")  # "+fever, -cough" and "(-) cough", though the sign may be another's
_PLAIN_END = re.compile(r"\b(?:[A-Z]?[a-z]{4,}(?<![Rr]eceptor)|ULN|LLN|UNL)$")
_LINKS = re.compile(rf"(?:\s*{any_of('link')}){{0,5}}\s*", re.I)
_NOT = re.compile(r"not\b|n't", re.I)
_DENIES_VERB = re.compile(r"\b(?:never|neither|nor) $", re.I)  # the verb in "never drinks" opens no new clause
_PAST_INSIDE = re.compile(r"\s(?:previously|ever)\s", re.I)


class _Target(Struct, frozen=True):
    """What ConText reads of a spaCy span."""

    start: int
    end: int
    index: int
    label_: str = ""


class _Placed(Struct, frozen=True):
    cue: Cue
    reach: str
    scope: Span

    @property
    def span(self) -> Span:
        return self.cue.start, self.cue.end

    def modifier(self) -> Any:
        if self.reach == "stop":
            rule = context_rule(f"STOP {self.cue.category}", "PSEUDO")
        else:
            rule = context_rule(self.cue.category, "FORWARD" if self.scope[0] >= self.cue.end else "BACKWARD")
        return medspacy_context().ConTextModifier(rule, *self.span, None, *self.scope)


def read_context(text: str, targets: Sequence[Span], genre: Genre) -> list[tuple[Cue, ...]]:
    """For each target, the cues that govern it, in the order of the text. Those of wording.py come last."""
    governing: list[tuple[Cue, ...]] = [()] * len(targets)
    if not targets:
        return governing
    ordered = sorted((start, end, index) for index, (start, end) in enumerate(targets))
    for sentence in sentences(text):
        inside = ordered[bisect_left(ordered, (sentence[0],)) : bisect_left(ordered, (sentence[1],))]
        spans = [(start, end) for start, end, _ in inside]
        if not inside:
            continue
        placed = list(islice(_place_cues(text, sentence, spans, genre), _MOST_MODIFIERS))
        if len(placed) == _MOST_MODIFIERS:
            for start, end, index in inside:
                governing[index] = (Cue("uncertain", start, end),)
            continue
        if any(each.reach != "stop" for each in placed):
            for index, cues in _govern(text, sentence, [_Target(*each) for each in inside], placed, genre):
                governing[index] = cues
        if genre == "criterion":
            for place, cue in wording_cues(text, sentence, spans, [governing[index] for _, _, index in inside]):
                governing[inside[place][2]] += (cue,)
    return governing


def _place_answers(text: str, sentence: Span, genre: Genre) -> Iterator[_Placed]:
    for name, value in fields(text, sentence):
        for start, end, rules in cue_phrases(genre, answers=True).find(text, *value):
            if (start, end) == value:
                yield from (_Placed(Cue(rule.category, start, end), rule.reach, name) for rule in rules)


def _place(text: str, span: Span, rules: list[Rule], sentence: Span, targets: list[Span]) -> Iterator[_Placed]:
    if _PAST_INSIDE.search(text, *span) and Rule("negated", "forward") in rules:
        rules = [*rules, Rule("historical", "forward")]
    # A cue that can look either way looks ahead when it has an object: "asthma, suspected pneumonia".
    has_object = any(rule.reach in _AHEAD for rule in rules) and any(
        0 <= start - span[1] < 30 and _BEFORE_OBJECT.fullmatch(text, span[1], start) for start, _ in targets
    )
    for rule in rules:
        if not (has_object and rule.reach in ("previous", "backward")) and (
            scope := scope_of(rule.reach, text, span, sentence, targets)
        ):
            yield _Placed(Cue(rule.category, *span), rule.reach, scope)


def _place_cues(text: str, sentence: Span, targets: list[Span], genre: Genre) -> Iterator[_Placed]:
    answers = list(_place_answers(text, sentence, genre))
    affixes = list(_place_affixes(text, targets, genre))
    found = list(cue_phrases(genre).find(text, *sentence))
    if not (answers or affixes or any(rule.reach not in ("stop", "pseudo") for *_, rules in found for rule in rules)):
        return
    yield from answers
    for start, end, rules in found:
        if all(rule.reach == "stop" for rule in rules) and _DENIES_VERB.search(text, max(start - 12, 0), start):
            continue
        # As in "fever without source"
        first = start - all(rule.reach == "stop" for rule in rules)  # a stop may open a name: "drinks alcohol"
        is_in_name = any(low <= first and end <= high and high - low > end - start for low, high in targets)
        if not is_in_name and not any(each.cue.start <= start < each.cue.end for each in answers):
            # A cue ends where a name begins: "does not drink" and "drink alcohol".
            last = min((low for low, high in targets if start < low < end < high), default=end)
            yield from _place(text, (start, start + len(text[start:last].rstrip())), rules, sentence, targets)
    yield from affixes


def _place_affixes(text: str, targets: list[Span], genre: Genre) -> Iterator[_Placed]:
    for start, end in targets:
        if _MINUS.match(text, end) and (genre == "note" or _is_marker(text[start:end])):
            yield _Placed(Cue("negated", end, end + 1), "previous", (start, end))
        if _SIGNED.search(text, max(0, start - 4), start):
            yield _Placed(Cue("uncertain", start - 1, start), "next", (start, end))
        if start and text[start - 1].isalpha() and (prefix := _PREFIX.search(text, max(0, start - 3), start)):
            yield _Placed(Cue(_PREFIXES[prefix[0].lower()], *prefix.span()), "next", (start, end))


def _is_marker(name: str) -> bool:
    """In a criterion, after "ER" a dash is a minus. After "hypertension" or "2 x ULN" it leads on."""
    return name[0].isalpha() and not _PLAIN_END.search(name)


def _govern(
    text: str, sentence: Span, targets: list[_Target], placed: list[_Placed], genre: Genre
) -> Iterator[tuple[int, tuple[Cue, ...]]]:
    found: dict[_Target, list[_Placed]] = {}
    for category in {each.cue.category for each in placed if each.reach != "stop"}:
        own = [each for each in placed if each.cue.category == category]
        # A stop outside every scope ends none, and ConText would compare it with each modifier and target.
        ends = [end for each in own if each.reach != "stop" for end in (*each.span, *each.scope)]
        low, high = min(ends), max(ends)
        modifiers = {each.modifier(): each for each in own if each.cue.end >= low and each.cue.start <= high}
        graph = medspacy_context().ConTextGraph(targets, list(modifiers))
        graph.update_scopes()
        graph.apply_modifiers()
        for target, modifier in graph.edges:
            each = modifiers[modifier]
            if reading := _reading(text, sentence, each, target, targets, modifier.scope_span, genre):
                cue = Cue(reading, *each.span)
                found.setdefault(target, []).append(_Placed(cue, each.reach, each.scope))
    negations = [each for each in placed if each.cue.category == "negated" and each.reach != "stop"]
    for target, governing in found.items():
        cues = {each.cue for each in governing if each.cue.category != "negated"}
        denials = _negations(text, target, governing, negations, genre)
        if genre == "note" and len(denials) == 1 and denials[0].start >= target.end:
            # A result settles the question: "screening for HIV was negative".
            cues = {cue for cue in cues if cue.category not in ("uncertain", "hypothetical")}
        cues.update(denials)
        yield target.index, tuple(sorted(cues, key=lambda cue: (cue.start, cue.category)))


def _reading(
    text: str, sentence: Span, placed: _Placed, target: _Target, targets: list[_Target], scope: Span, genre: Genre
) -> str | None:
    """The category that the cue gives a target in its scope, if any."""
    category, span = placed.cue.category, (target.start, target.end)
    if placed.reach in ("backward", "result") and target.end <= placed.cue.start:
        is_nearest = not any(target.end <= other.start < placed.cue.start for other in targets)
        if placed.reach == "result" and (is_nearest or genre == "criterion"):
            return category if is_nearest else None
        if category == "negated":
            return doubt.before_denial(text, placed.span, span, is_nearest)
        return category if doubt.before_cue(text, placed.span, span, is_nearest) else None
    if category != "negated":
        return category
    if placed.reach == "next" and " " in text[target.start : target.end]:
        return "uncertain"  # "non-cardiac surgery" is a surgery, and says nothing of cardiac ones
    if placed.reach in _ADJACENT:
        return category
    if genre == "note":
        return doubt.after_denial(text, placed.span, span, sentence, scope[1], placed.reach == "list")
    earlier = [other.end for other in targets if placed.cue.end <= other.start and other.end <= target.start]
    return doubt.in_criterion(text, placed.span, span, earlier[0] if earlier else None)


def _negations(
    text: str, target: _Target, governing: list[_Placed], negations: list[_Placed], genre: Genre
) -> list[Cue]:
    """The nearest negation, and one that negates it in turn. Others only repeat it: "no HIV (negative)"."""
    own = [each for each in governing if each.cue.category == "negated"]
    if not own:
        return []
    adjacent = [each for each in own if each.reach in _ADJACENT]
    inner = min(adjacent or own, key=lambda each: max(target.start - each.cue.end, each.cue.start - target.end))
    begins = min(inner.cue.start, target.start)
    for outer in negations:
        if (
            outer.cue.end <= begins
            and outer.cue != inner.cue
            and outer.reach not in _ADJACENT
            and inner.reach not in ("answer", "backward")
            and _LINKS.fullmatch(text, outer.cue.end, begins)
            and (genre == "criterion" or (_NOT.search(text, *outer.span) and inner.reach != "forward"))
        ):
            return [outer.cue, inner.cue]
    return [inner.cue]
