"""A criterion as tokens, each with a role. criterion_words.tsv explains the roles of plain words."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from operator import attrgetter

from msgspec import Struct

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
_TAKEN = "\0"  # which no cleaned text has
_SHORT_FORM = re.compile(r"\b(?:e\.g|i\.e|vs|etc|incl|approx|no|eg|ie|st|dr|[a-z])$", re.I)
_SENTENCE_START = re.compile(r"\)?\s+[A-Z(*\[]|\s*$")


class Token(Struct, eq=False):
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
    for token in tokens:  # noqa: SIM110 (three times as fast as any(), and the most called function of a load)
        if token.role in roles:
            return True
    return False


def first(tokens: Tokens, roles: Collection[str]) -> int | None:
    for place, token in enumerate(tokens):
        if token.role in roles:
            return place
    return None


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
    layout = _Layout(text)
    layout.add(_limits(text, comparisons, cues[len(mentions) :]))
    words = list(_words(text))
    layout.add(token for token in words if token.role in ("allergy", "untreated", "naive_to", "idiom", "this_disease"))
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
        for found in _WORD.finditer(layout.rest())
    )
    kept = [token for token in layout.tokens if token.role not in ("filler", "idiom", "name")]
    return sorted(kept, key=attrgetter("start"))


class _Layout:
    """Tokens, none overlapping."""

    def __init__(self, text: str) -> None:
        self.tokens: list[Token] = []
        self._characters = list(text)

    def add(self, tokens: Iterable[Token]) -> None:
        placed, characters = self.tokens, self._characters
        for token in tokens:
            start, end = token.start, token.end
            if _TAKEN not in characters[start:end]:
                characters[start:end] = _TAKEN * (end - start)
                placed.append(token)

    def rest(self) -> str:
        """The text with the tokens blanked out."""
        return "".join(self._characters)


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
    return context_of(cue for cue in cues if text[cue.start : cue.end].lower() != "if") if cues else context_of(())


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
