"""A criterion as tokens, each with a role. criterion_words.tsv explains the roles of plain words."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from ctdb.language.context import Cue, context_of
from ctdb.language.context.phrases import Phrases
from ctdb.language.data import table
from ctdb.language.durations import find_durations
from ctdb.language.facts import Comparison, Context, Mention, Span
from ctdb.language.qualifiers import find_qualifiers
from ctdb.language.requirements.attributions import find_attributions
from ctdb.language.requirements.formula import Formula

ATOMS = frozenset({"mention", "limit", "tiers", "negation"})

_WORD = re.compile(r"[^\W_]+|[<>≤≥=%+]")
_SHORT_FORM = re.compile(r"\b(?:e\.g|i\.e|vs|etc|incl|approx|no|eg|ie|st|dr|[a-z])$", re.I)
_SENTENCE_START = re.compile(r"\)?\s+[A-Z(*\[]|\s*$")


@dataclass(slots=True, eq=False)
class Token:
    role: str
    start: int
    end: int
    word: str = ""  # a qualifier's name, or how a limit's variables are joined
    days: float | None = None
    mention: Mention | None = None
    context: Context = Context()
    comparisons: Sequence[Comparison] = ()
    negated_by: int | None = None  # where the negation that ConText found starts
    is_bare_no: bool = False
    is_prefix: bool = False  # "non-", which reaches one word
    may_be_allergen: bool = False
    inner: Sequence["Token"] = ()
    tiers: Sequence[tuple["Token", Formula]] = ()


Tokens = Sequence[Token]


def has(tokens: Iterable[Token], *roles: str) -> bool:
    return any(token.role in roles for token in tokens)


def first(tokens: Tokens, roles: Collection[str]) -> int | None:
    return next((place for place, token in enumerate(tokens) if token.role in roles), None)


def nested(tokens: Iterable[Token]) -> Iterator[Token]:
    """The tokens, and those inside them."""
    for token in tokens:
        yield token
        if token.inner:
            yield from nested(token.inner)


@cache
def _roles() -> Phrases[str]:
    return Phrases((row["words"], row["role"]) for row in table("criterion_words"))


def tokenize(
    text: str, mentions: Sequence[Mention], comparisons: Sequence[Comparison], cues: Sequence[Sequence[Cue]]
) -> list[Token]:
    """`cues` are those of each mention, then of each comparison. Where two tokens overlap, the first kind wins."""
    layout = _Layout()
    layout.add(_limits(text, comparisons, cues[len(mentions) :]))
    words = list(_words(text))
    layout.add(token for token in words if token.role in ("allergy", "untreated", "idiom", "this_disease"))
    findings = [each for each in mentions if each.category not in ("test", "procedure")]
    layout.add(
        Token("idiom", start, end)
        for start, end in find_attributions(text)
        if not any(start <= each.start < end for each in findings)
    )
    layout.add(
        Token("mention", each.start, each.end, mention=each, context=_context(text, own), negated_by=_negation(own))
        for each, own in zip(mentions, cues, strict=False)
    )
    layout.add(token for token in words if token.role in ("barred", "allowed"))
    layout.add(_negation_cues(text, {cue for own in cues for cue in own}))
    layout.add(Token("duration", each.start, each.end, days=each.days.low) for each in find_durations(text))
    layout.add(token for token in words if " " in text[token.start : token.end])
    layout.add(Token("qualifier", each.start, each.end, each.name) for each in find_qualifiers(text))
    layout.add(words)
    layout.add(
        Token("unknown", *found.span(), "short" if found[0][1:] != found[0][1:].lower() else "")
        for gap in layout.gaps(len(text))
        for found in _WORD.finditer(text, *gap)
    )
    return [token for token in layout.tokens if token.role not in ("filler", "idiom", "name")]


class _Layout:
    """Tokens in order, none overlapping."""

    def __init__(self) -> None:
        self.tokens: list[Token] = []
        self._starts: list[int] = []

    def add(self, tokens: Iterable[Token]) -> None:
        placed, starts = self.tokens, self._starts
        for token in tokens:
            place = bisect_left(starts, token.start)
            if (place and placed[place - 1].end > token.start) or (place < len(starts) and starts[place] < token.end):
                continue
            placed.insert(place, token)
            starts.insert(place, token.start)

    def gaps(self, length: int) -> list[Span]:
        ends = [0, *(token.end for token in self.tokens)]
        return [(end, start) for end, start in zip(ends, [*self._starts, length], strict=True) if start > end]


def _words(text: str) -> Iterator[Token]:
    for start, end, (role, *_) in _roles().find(text):
        if role == "stop" and (
            not _SENTENCE_START.match(text, end) or _SHORT_FORM.search(text, max(0, start - 7), start)
        ):
            continue
        yield Token(role, start, end, text[start:end].lower())


def _limits(text: str, comparisons: Sequence[Comparison], cues: Sequence[Sequence[Cue]]) -> Iterator[Token]:
    """One token a limit. The names that share it vanish, with the words that join them."""
    names = []
    for span, group in groupby(sorted(zip(comparisons, cues, strict=True), key=_limit_span), _limit_span):
        shared, own_cues = zip(*group, strict=True)
        start, end = min(each.name[0] for each in shared), max(each.name[1] for each in shared)
        joint = next(iter(re.findall(r"\b(?:or|and)\b", text[start:end].lower())[::-1]), "/")
        context, negation = _context(text, own_cues[0]), _negation(own_cues[0])
        yield Token("limit", *span, joint, comparisons=shared, context=context, negated_by=negation)
        # A limit may overlap its name: "18 years of age or older".
        names += [(start, min(end, span[0])), (max(start, span[1]), end)]
    yield from (Token("name", start, end) for start, end in names if start < end)


def _limit_span(pair: tuple[Comparison, Sequence[Cue]]) -> Span:
    return pair[0].limit


def _context(text: str, cues: Sequence[Cue]) -> Context:
    """What follows "if" is a condition, which the logic reads for itself."""
    return context_of(cue for cue in cues if text[cue.start : cue.end].lower() != "if") if cues else Context()


def _negation(cues: Sequence[Cue]) -> int | None:
    negations = [cue.start for cue in cues if cue.category == "negated"]
    return negations[0] if len(negations) == 1 else None


def _negation_cues(text: str, cues: Collection[Cue]) -> Iterator[Token]:
    past = {cue.start for cue in cues if cue.category == "historical"}
    for cue in sorted(cues, key=lambda cue: (cue.start, -cue.end)):
        if cue.category == "negated":
            words = text[cue.start : cue.end].lower().split()
            tense = "ever" if cue.start in past else ""
            is_prefix = words[0].rstrip("-") == "non"
            yield Token("cue", cue.start, cue.end, tense, is_bare_no=words[0] == "no", is_prefix=is_prefix)
