"""Runs medspaCy's ConText on the sentences that hold both a cue and a target.

ConText's modifiers and graph only compare offsets. They get character offsets here, which saves building a spaCy Doc.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ctdb.language.context import doubt
from ctdb.language.context.cues import Cue, Genre
from ctdb.language.context.phrases import any_of
from ctdb.language.context.rules import Rule, context_rule, cue_phrases, medspacy_context
from ctdb.language.context.scopes import scope_of
from ctdb.language.context.sentences import sentences
from ctdb.language.facts import Span

# ConText compares every pair of modifiers.
_MOST_MODIFIERS = 60
_ADJACENT = ("next", "previous", "result", "answer")
_PREFIXES = {"non": "negated", "un": "negated", "ex": "historical"}
_PREFIX = re.compile(rf"\b(?:{'|'.join(_PREFIXES)})$", re.I)
_LINKS = re.compile(rf"(?:\s*{any_of('link')}){{0,5}}\s*", re.I)
_NOT = re.compile(r"not\b|n't", re.I)
_PAST_INSIDE = re.compile(r"\s(?:previously|ever)\s", re.I)


@dataclass(frozen=True, slots=True)
class _Target:
    """What ConText reads of a spaCy span."""

    start: int
    end: int
    index: int
    label_: str = ""


@dataclass(frozen=True, slots=True)
class _Placed:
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
    """For each target, the cues that govern it, in the order of the text."""
    governing: list[tuple[Cue, ...]] = [()] * len(targets)
    if not targets:
        return governing
    ordered = sorted((start, end, index) for index, (start, end) in enumerate(targets))
    for sentence in sentences(text):
        inside = ordered[bisect_left(ordered, (sentence[0],)) : bisect_left(ordered, (sentence[1],))]
        spans = [(start, end) for start, end, _ in inside]
        placed = list(_place_cues(text, sentence, spans, genre))[:_MOST_MODIFIERS] if inside else []
        if any(each.reach != "stop" for each in placed):
            for index, cues in _govern(text, sentence, [_Target(*each) for each in inside], placed, genre):
                governing[index] = cues
    return governing


def _place_cues(text: str, sentence: Span, targets: list[Span], genre: Genre) -> Iterator[_Placed]:
    for start, end, rules in cue_phrases(genre).find(text, *sentence):
        if any(low <= start and end <= high and high - low > end - start for low, high in targets):
            continue  # part of a name, as in "fever without source"
        if _PAST_INSIDE.search(text, start, end) and Rule("negated", "forward") in rules:
            rules = [*rules, Rule("historical", "forward")]
        placed = [
            _Placed(Cue(rule.category, start, end), rule.reach, scope)
            for rule in rules
            if (
                scope := (start, end)
                if rule.reach == "stop"
                else scope_of(rule.reach, text, (start, end), sentence, targets)
            )
        ]
        yield from [each for each in placed if each.reach == "answer"] or placed
    for start, end in targets:
        if start and text[start - 1].isalpha() and (prefix := _PREFIX.search(text, max(0, start - 3), start)):
            yield _Placed(Cue(_PREFIXES[prefix[0].lower()], *prefix.span()), "next", (start, end))


def _govern(
    text: str, sentence: Span, targets: list[_Target], placed: list[_Placed], genre: Genre
) -> Iterator[tuple[int, tuple[Cue, ...]]]:
    found: dict[_Target, list[_Placed]] = {}
    for category in {each.cue.category for each in placed if each.reach != "stop"}:
        modifiers = {each.modifier(): each for each in placed if each.cue.category == category}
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
        cues.update(_negations(text, target, governing, negations, genre))
        yield target.index, tuple(sorted(cues, key=lambda cue: (cue.start, cue.category)))


def _reading(
    text: str, sentence: Span, placed: _Placed, target: _Target, targets: list[_Target], scope: Span, genre: Genre
) -> str | None:
    """The category that the cue gives a target in its scope, if any."""
    category, span = placed.cue.category, (target.start, target.end)
    if placed.reach == "backward":
        is_nearest = not any(target.end <= other.start < placed.cue.start for other in targets)
        if category == "negated":
            return doubt.before_denial(text, placed.span, span, is_nearest)
        return category if doubt.before_cue(text, placed.span, span, is_nearest) else None
    if category != "negated":
        return category
    if placed.reach == "next" and " " in text[target.start : target.end]:
        return "uncertain"  # "non-cardiac surgery" is a surgery, and says nothing of cardiac ones
    if genre == "note" and placed.reach not in _ADJACENT:
        return doubt.after_denial(text, placed.span, span, sentence, scope[1], placed.reach == "list")
    return category


def _negations(
    text: str, target: _Target, governing: list[_Placed], negations: list[_Placed], genre: Genre
) -> list[Cue]:
    """The nearest negation, and one that negates it in turn. Others only repeat it: "no HIV (negative)"."""
    own = [each for each in governing if each.cue.category == "negated"]
    if not own:
        return []
    inner = min(own, key=lambda each: max(target.start - each.cue.end, each.cue.start - target.end))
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
