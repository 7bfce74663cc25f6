"""Brackets, examples and definitions, sorted by what they do to the words before them."""

from dataclasses import dataclass, field

from ctdb.language.requirements.frames import GLUE
from ctdb.language.requirements.tokens import Token, Tokens, first, has, nested

# "Drugs that may interfere" leaves nothing to judge once they are named.
_EFFECTS = frozenset({"may", "might", "could", "would", "interfere", "interferes", "confound"})


@dataclass(slots=True)
class Sorted:
    main: list[Token] = field(default_factory=list)
    exceptions: list[Tokens] = field(default_factory=list)
    conditions: list[Tokens] = field(default_factory=list)


def without_brackets(tokens: Tokens) -> Sorted:
    """Exceptions and conditions in brackets are taken to bear on the whole statement."""
    result = Sorted()
    for token in tokens:
        if token.role != "bracket":
            result.main.append(token)
            continue
        inside = without_brackets(token.inner)
        result.exceptions += inside.exceptions
        result.conditions += inside.conditions
        inner = [Token("comma", each.start, each.end) if each.role == "semicolon" else each for each in inside.main]
        inner = [each for each in inner if each.role != "stop"]
        if has(inner, "allowed", "eligible"):
            result.exceptions.append(inner)
            continue
        for role, found in (("except", result.exceptions), ("if", result.conditions)):
            if (place := first(inner, (role,))) is not None:
                found.append(inner[place + 1 :])
                inner = inner[:place]
        result.main += _aside(token, inner, result.main[-1] if result.main else None)
    return result


def _aside(bracket: Token, inner: list[Token], before: Token | None) -> list[Token]:
    if not inner or _is_short_form(inner, before):
        return []
    if before is None or inner[0].role in ("or", "and", "with") or all(token.role in GLUE for token in inner):
        return inner
    if has(inner, "limit", "tiers") or inner[0].role == "defined":
        role = "definition"
    elif inner[0].role == "example" or (has(inner, "comma", "or") and has(inner, "mention")):
        role = "examples"
    elif len(inner) == 1 and inner[0].role == "mention":
        role = "definition"
    else:
        return [Token("aside", bracket.start, bracket.end, inner=inner)]
    items = inner[1:] if inner[0].role in ("example", "defined") else inner
    return [Token(role, bracket.start, bracket.end, inner=items)]


def _is_short_form(inner: Tokens, before: Token | None) -> bool:
    """ "Myocardial infarction (MI)"."""
    if len(inner) != 1 or before is None:
        return False
    if inner[0].mention and before.mention:
        return inner[0].mention.concept_id == before.mention.concept_id
    return inner[0].role == "unknown" and inner[0].word == "short"


def with_trailing_asides(tokens: Tokens) -> list[Token]:
    """ "Such as" and "defined as" govern the rest of the statement, like a bracket that never closes."""
    place = first(tokens, ("example", "defined"))
    if place is None:
        return list(tokens)
    rest = [token for token in tokens[place + 1 :] if token.role != "colon"]
    is_definition = tokens[place].role == "defined" or has(nested(rest), "limit") > has(nested(rest), "mention")
    role = "definition" if is_definition else "examples"
    return [*tokens[:place], Token(role, tokens[place].start, tokens[-1].end, inner=rest)]


def describes_drugs(lead_in: Tokens) -> bool:
    """In "drugs that prolong the QT interval (amiodarone)" the examples are forbidden, whatever the rest means."""
    words = [token for token in lead_in if token.role not in ("person", "with", "now", "ever", "other", "comma")]
    if not words or any(token.role == "judgement" and token.word not in _EFFECTS for token in words):
        return False
    if has(words, "negation", "someone", "group", "allergy", "if", "span", "window", "limit"):
        return False
    if words[0].word == "of":
        words = words[1:]
    return bool(words) and words[0].word in ("that", "which")  # "drugs" is a filler
