"""One criterion's words to its formula, and to the frame that it sets for its children."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from ctdb.language.context import context_of
from ctdb.language.facts import Comparison, Context, Criterion, Mention
from ctdb.language.requirements.formula import CHILDREN, OPEN, Formula, all_of, any_of
from ctdb.language.requirements.frames import Frame
from ctdb.language.requirements.grouping import (
    mark_allergens,
    with_brackets,
    with_definitions,
    with_windows,
)
from ctdb.language.requirements.rewording import reworded
from ctdb.language.requirements.scanning import Scan
from ctdb.language.requirements.statements import criterion_formula, lead_in_frame, statements_of
from ctdb.language.requirements.tiers import with_tiers
from ctdb.language.requirements.tokens import Token, Tokens, has, nested, tokenize
from ctdb.language.requirements.treatments import usual_treatment, with_treatments

# Past this a criterion is a page of prose. Its mentions and limits are kept, but it is not judged.
_MOST_TOKENS = 250


class Parsed(Struct, frozen=True):
    mentions: Sequence[tuple[Mention, Context]]
    comparisons: Sequence[tuple[Comparison, Context]]
    formula: Formula
    children_frame: Frame


def parse(criterion: Criterion, scan: Scan, frame: Frame, has_children: bool) -> Parsed:
    text = criterion.text
    mentions, comparisons = scan.mentions, scan.comparisons
    lowered = text.lower()
    treatment = usual_treatment(frame.own_concepts) if "treat" in lowered or "therap" in lowered else None
    if not (mentions or comparisons or has_children or treatment):
        return Parsed((), (), OPEN, frame)

    contexts = list(map(context_of, scan.cues))
    found = list(zip(mentions, contexts, strict=False))
    limits = list(zip(comparisons, contexts[len(mentions) :], strict=True))
    tokens = scan.tokens or tokenize(text, mentions, comparisons, scan.cues)
    if len(tokens) > _MOST_TOKENS:
        return Parsed(found, limits, OPEN, replace(frame, lenient=True))
    tokens = reworded(tokens)
    if treatment:
        tokens = with_treatments(tokens, text, treatment)
        found += _implied_mentions(tokens, mentions)
    mark_allergens(tokens, text)
    tokens = with_brackets(with_tiers(with_windows(with_definitions(tokens))))
    if not has_children:
        return Parsed(found, limits, criterion_formula(tokens, frame), frame)
    return Parsed(found, limits, *_with_children(tokens, frame))


def _implied_mentions(tokens: Tokens, mentions: Sequence[Mention]) -> list[tuple[Mention, Context]]:
    inside_negation = {each for token in tokens if token.role == "negation" for each in token.inner}
    return [
        (token.mention, Context(negated=token.negated_by is not None or token in inside_negation, historical=True))
        for token in nested(tokens)
        if token.mention and token.mention not in mentions
    ]


def _with_children(tokens: Tokens, frame: Frame) -> tuple[Formula, Frame]:
    statements = list(statements_of(tokens))
    lead_in: list[Token] = list(statements[-1].tokens) if statements else []
    announces = not lead_in or lead_in[-1].role in ("colon", "example", "defined") or has(lead_in, "following")
    if announces or not has(nested(lead_in), "mention", "limit", "tiers"):
        inner = lead_in_frame([token for token in lead_in if token.role != "colon"], frame)
        earlier = [token for token in tokens if lead_in and token.end <= lead_in[0].start]
        if has(nested(lead_in), "except", "allowed") or (has(lead_in, "eligible") and inner.lenient):
            return OPEN, replace(inner, unjudged=True)
        own = criterion_formula(earlier, frame) if earlier else None
        return (CHILDREN if own is None or inner.lenient else all_of([own, CHILDREN])), inner

    # A full statement with notes under it. They may refine it or make exceptions, so neither it nor they are certain.
    own = criterion_formula(tokens, frame)
    inner = replace(frame, lenient=frame.lenient or frame.forbidden or has(nested(tokens), "allowed", "eligible", "if"))
    if frame.forbidden:
        return any_of([own, OPEN]), inner
    return all_of([own, CHILDREN]), inner
