"""Cuts a list into its items, and decides what its commas and "and"s mean."""

from dataclasses import dataclass, field

from ctdb.language.requirements.grouping import SEPARATORS
from ctdb.language.requirements.tokens import ATOMS, Token, Tokens, first, has

_MODIFIERS = frozenset({"qualifier", "degree", "ever", "now", "suspected", "person", "female", "male", "preposition"})
_CONTINUATIONS = frozenset({"relative", "window", "with", "judgement", "examples", "definition", "for", "span"})


@dataclass(slots=True)
class Segment:
    joints: list[Token] = field(default_factory=list)  # the separators before it
    tokens: list[Token] = field(default_factory=list)

    @property
    def joint(self) -> str | None:
        """ "or", "and" or "comma"; None for the first item."""
        return next((role for role in ("or", "and", "comma") if has(self.joints, role)), None)

    @property
    def after_comma(self) -> bool:
        return has(self.joints, "comma")

    @property
    def prefix(self) -> Tokens:
        return self.tokens[: first(self.tokens, ATOMS)]

    @property
    def has_atom(self) -> bool:
        return has(self.tokens, *ATOMS)

    def absorb(self, other: "Segment") -> None:
        self.tokens += [*other.joints, *other.tokens]


def segments_of(tokens: Tokens) -> list[Segment]:
    """Items, with stray modifiers joined to the item that they describe."""
    pieces = [Segment()]
    for token in tokens:
        if token.role not in SEPARATORS:
            pieces[-1].tokens.append(token)
        elif pieces[-1].tokens:
            pieces.append(Segment([token]))
        elif len(pieces) > 1:
            pieces[-1].joints.append(token)
    merged: list[Segment] = []
    for piece in pieces:
        if merged and (_only_modifies(merged[-1]) or _continues(piece, is_last=piece is pieces[-1])):
            merged[-1].absorb(piece)
        elif piece.tokens:
            merged.append(piece)
    return merged


def _only_modifies(segment: Segment) -> bool:
    """ "Severe or uncontrolled asthma", "current or prior smoking"."""
    return all(token.role in _MODIFIERS or token.role in SEPARATORS for token in segment.tokens)


def _continues(segment: Segment, is_last: bool) -> bool:
    """ "Asthma, requiring steroids", "hypertension, uncontrolled", "stroke, past or present"."""
    if not segment.tokens:
        return False
    opens_as_tail = segment.tokens[0].role in _CONTINUATIONS and segment.joint != "or"
    return opens_as_tail or (is_last and _only_modifies(segment))
