"""Several limits on one variable: "ALT ≤ 2.5 x ULN (≤ 5 x ULN with liver metastases)". Meeting any one is enough."""

from msgspec.structs import replace

from ctdb.language.facts import Comparison
from ctdb.language.requirements.formula import ALWAYS, OPEN, Formula, Leaf, any_of
from ctdb.language.requirements.results import Scope
from ctdb.language.requirements.tokens import Token, Tokens, has

_BOUNDARIES = frozenset({"or", "and", "comma", "semicolon", "stop", "open", "close", "except"})
_CONDITION_WORDS = frozenset({"mention", "unknown", "if", "group", "qualifier", "cue", "not", "disease", "someone"})


def with_tiers(tokens: Tokens) -> list[Token]:
    """Folds each later limit, with the words that say whom it is for, into the first."""
    places: dict[tuple[object, ...], list[int]] = {}
    limits = {place: token for place, token in enumerate(tokens) if token.role == "limit"}
    # A floor and a ceiling go together, but a full interval leaves no room for a further bound.
    bounded = {_kind(token) for token in limits.values() if _sides(token.comparisons[0]) == (False, False)}
    for place, token in limits.items():
        sides = None if _kind(token) in bounded else _sides(token.comparisons[0])
        places.setdefault((_kind(token), sides), []).append(place)
    result: list[Token | None] = list(tokens)
    for main, *later in places.values():
        if not later or any(tokens[place].negated_by != tokens[main].negated_by for place in later):
            continue
        tiers: list[tuple[Token, Formula]] = [(tokens[main], ALWAYS)]
        named = set()
        for place in later:
            start, end = _extent(tokens, place)
            words = [token for token in tokens[start:end] if token.role != "limit"]
            tiers.append((tokens[place], _condition(words)))
            named |= {token.mention.concept_id for token in words if token.mention}
            result[start:end] = [token if token.role == "limit" else None for token in tokens[start:end]]
            result[place] = None
        # The first limit may name the other case: "≤ 2.5 without liver metastases".
        end = _run_end(tokens, main + 1)
        if any(token.mention and token.mention.concept_id in named for token in tokens[main + 1 : end]):
            result[main + 1 : end] = [None] * (end - main - 1)
        result[main] = replace(tokens[main], role="tiers", tiers=tiers)
    return [token for token in result if token]


def _kind(token: Token) -> tuple[object, ...]:
    return frozenset(each.variable for each in token.comparisons), token.comparisons[0].sex


def _sides(comparison: Comparison) -> tuple[bool, bool] | None:
    values = comparison.values
    return (values[0].low is None, values[-1].high is None) if values else None


def _run_end(tokens: Tokens, start: int) -> int:
    ends = (at for at in range(start, len(tokens)) if tokens[at].role in _BOUNDARIES or tokens[at].role == "limit")
    return next(ends, len(tokens))


def _run_start(tokens: Tokens, end: int) -> int:
    starts = (at for at in range(end - 1, -1, -1) if tokens[at].role in _BOUNDARIES or tokens[at].role == "limit")
    return next(starts, -1) + 1


def _extent(tokens: Tokens, place: int) -> tuple[int, int]:
    """The clause of a later limit, without the brackets that may hold it."""
    start, end = _run_start(tokens, place), _run_end(tokens, place + 1)
    if start and tokens[start - 1].role == "comma":
        earlier = _run_start(tokens, start - 1)
        is_own_clause = not earlier or tokens[earlier - 1].role != "limit"
        if is_own_clause and (has(tokens[earlier:start], "if") or (earlier and tokens[earlier - 1].role == "except")):
            start = earlier
    while start and tokens[start - 1].role in ("or", "and", "comma", "except"):
        start -= 1
    # "If liver or bone metastases"
    while has(tokens[place:end], *_CONDITION_WORDS) and end < len(tokens) and tokens[end].role in ("or", "and"):
        further = _run_end(tokens, end + 1)
        if further < len(tokens) and tokens[further].role == "limit":
            break
        end = further
    return start, end


def _condition(words: Tokens) -> Formula:
    """The limit applies unless the note denies all that it is for."""
    if not has(words, *_CONDITION_WORDS):
        return ALWAYS
    mentions = [token.mention for token in words if token.mention]
    if not mentions or has(words, "cue", "not") or (has(words, "unknown") and has(words[1:], "or")):
        return OPEN
    return any_of(Leaf(mention, True, Scope()) for mention in mentions)
