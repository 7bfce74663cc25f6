"""What holds for a stretch of words because of what came before: a heading, a lead-in, or the start of a list."""

from collections.abc import Iterable
from itertools import pairwise, takewhile

from msgspec import Struct
from msgspec.structs import replace

from ctdb.language.facts import Sex
from ctdb.language.requirements.results import Scope
from ctdb.language.requirements.tokens import Token, Tokens, has, nested

# Roles that say nothing by themselves about a patient.
GLUE = frozenset(
    {
        *("or", "and", "comma", "colon", "with", "preposition", "person", "ever", "now", "other", "female", "male"),
        *("following", "one_of", "onset", "before", "treatment", "window", "qualifier", "must", "suspected"),
        *("allergy", "family", "abnormal"),
    }
)
_AMONG_QUALIFIERS = frozenset({"qualifier", "or", "and", "comma"})
# An example is given as significant already: "significant heart disease, such as infarction".
_SETTLED_BY_EXAMPLES = frozenset({"significant", "serious", "major", "systemic"})


class Frame(Struct, frozen=True):
    forbidden: bool
    own_concepts: frozenset[str]
    scope: Scope = Scope()
    timing: str | None = None  # "ever" or "now", where words say which
    lenient: bool = False  # something not understood governs these words, so they cannot fail
    unjudged: bool = False  # the items are exceptions, and ask nothing
    alternatives: bool = False  # "one of the following"
    other: bool = False  # "another cancer"
    denial_is_rule: bool = False  # the items of a forbidden list may repeat its "no"
    depth: int = 0


def sex_of(tokens: Iterable[Token]) -> Sex | None:
    sexes = {token.role for token in tokens if token.role in ("female", "male")}
    return None if len(sexes) != 1 else "FEMALE" if "female" in sexes else "MALE"


def qualifiers_of(tokens: Tokens) -> tuple[str, ...]:
    """ "Severe or uncontrolled chronic" gives ("severe|uncontrolled", "chronic")."""
    groups: list[str] = []
    joined = False
    for place, token in enumerate(tokens):
        if token.role == "qualifier":
            groups.append(f"{groups.pop()}|{token.word}" if joined else token.word)
            joined = False
        elif groups:
            in_series = token.role == "comma" and (joined or _ends_in_or(tokens[place:]))
            joined = token.role == "or" or token.word == "to" or in_series
    if not groups:
        return ()
    # "Active or prior" does not ask for an active one.
    is_optional = has(tokens, "or") and has(tokens, "ever") and any("active" in group for group in groups)
    # Nor does "chronic or current" ask for a chronic one.
    neighbours = [
        {one.role, other.role}
        for one, joint, other in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if joint.role == "or"
    ]
    if {"qualifier", "now"} in neighbours and len(groups) == 1:
        return ()
    return tuple(group for group in groups if not (is_optional and group == "active"))


def _ends_in_or(tokens: Tokens) -> bool:
    """ "Oral, rectal or inhaled"."""
    return next((token.role for token in tokens if token.role not in ("comma", "qualifier")), None) == "or"


def wanted_qualifiers(before: Tokens) -> tuple[str, ...]:
    """Those right before a required thing. With anything between them they may be alternatives, so any one will do."""
    run = list(takewhile(lambda token: token.role in _AMONG_QUALIFIERS or token.word == "to", reversed(before)))[::-1]
    words = [token.word for token in run if token.role == "qualifier"]
    if len(words) < sum(token.role == "qualifier" for token in before):
        return ("|".join([*(token.word for token in before if token.role == "qualifier"), "other"]),)
    return tuple(words) if len(words) == len(run) or not words else ("|".join(words),)


def window_of(tokens: Iterable[Token]) -> Token | None:
    windows = [token for token in tokens if token.role == "window"]
    return min(windows, key=lambda token: token.days or 0) if windows else None


def has_relation(tokens: Tokens) -> bool:
    """Whether unknown words govern what follows them: "contraindication to", "at risk of"."""
    return any(
        token.role in ("unknown", "degree", "elsewhen") and following.role in ("preposition", "for", "since")
        for token, following in pairwise(tokens)
    ) or has(tokens, "relation")


def narrowed(frame: Frame, tokens: Tokens) -> Frame:
    """The frame with the time, sex and allergy that the tokens state."""
    if not tokens:
        return frame
    roles = {token.role for token in tokens}
    scope = frame.scope
    if window := window_of(tokens):
        scope = replace(scope, within_days=window.days)
    if sex := sex_of(tokens):
        scope = replace(scope, sex=sex)
    if "allergy" in roles:
        scope = replace(scope, subject="allergy")
    timing = "ever" if "ever" in roles else "now" if "now" in roles else frame.timing
    if window and window.word == "washout":
        timing = "washout"
    other = frame.other or "other" in roles
    if (scope, timing, other) == (frame.scope, frame.timing, frame.other):
        return frame
    return replace(frame, scope=scope, timing=timing, other=other)


def under_lead_in(frame: Frame, lead_in: Tokens) -> Frame:
    """The frame of the items that a lead-in announces: "uncontrolled illness within 6 months, including:"."""
    qualifiers = tuple(group for group in qualifiers_of(lead_in) if not _SETTLED_BY_EXAMPLES & set(group.split("|")))
    is_explained = has(lead_in, "example", "defined")
    lenient = (
        has(nested(lead_in), "judgement", "group", "someone", "family", "if", "elsewhen", "negative")
        or (has_relation(lead_in) and not is_explained)
        or (has(lead_in, "onset") and has(lead_in, "window"))
        or (frame.forbidden and has(lead_in, "span", "relative", "degree") and not is_explained)
    )
    inner = narrowed(frame, lead_in)
    return replace(
        inner,
        scope=replace(inner.scope, qualifiers=qualifiers or inner.scope.qualifiers) if frame.forbidden else inner.scope,
        lenient=frame.lenient or lenient,
        # "Other illness, such as asthma" names what is meant. Only a cancer must still be a second one.
        other=inner.other and not has(lead_in, "example", "following", "colon"),
        alternatives=has(lead_in, "one_of"),
    )
