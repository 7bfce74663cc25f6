""" "Except", "unless" and "is allowed": what takes a patient back out of a rule."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ctdb.language.facts import Mention
from ctdb.language.requirements.formula import OPEN, Formula, Group, Leaf, any_of, leaves
from ctdb.language.requirements.frames import Frame
from ctdb.language.requirements.lists import list_formula
from ctdb.language.requirements.results import Scope
from ctdb.language.requirements.segments import segments_of
from ctdb.language.requirements.tokens import Tokens, has, nested
from ctdb.language.traits import is_a


def excepting(rule: Formula, exception: Tokens, frame: Frame) -> Formula:
    """A kind of the forbidden thing does not count as it. Any other exception is a way to pass."""
    forbidden = [leaf.about for leaf in leaves(rule) if isinstance(leaf.about, Mention) and not leaf.wanted]
    items = [[token.mention for token in nested(item.tokens) if token.mention] for item in segments_of(exception)]
    if items and all(any(_is_kind_of(mention, forbidden) for mention in item) for item in items):
        named = [mention for item in items for mention in item]
        return _mapped(rule, lambda leaf: _without(leaf, named))
    if has(nested(exception), "if", "allowed", "eligible", "except", "bracket", "must", "barred"):
        return any_of([rule, OPEN])
    plain = Frame(False, frame.own_concepts, Scope(), alternatives=True)
    return any_of([rule, list_formula(exception, plain)])


def _is_kind_of(mention: Mention, forbidden: Sequence[Mention]) -> bool:
    return any(is_a(mention.concept_id, each.concept_id) for each in forbidden)


def _without(leaf: Leaf, named: Sequence[Mention]) -> Formula:
    if not isinstance(leaf.about, Mention) or leaf.wanted:
        return leaf
    concept = leaf.about.concept_id
    if any(is_a(concept, mention.concept_id) for mention in named):
        return any_of([leaf, OPEN])
    kinds = {mention.concept_id for mention in named if is_a(mention.concept_id, concept)}
    scope = replace(leaf.scope, except_concepts=tuple(sorted({*leaf.scope.except_concepts, *kinds})))
    return replace(leaf, scope=scope)


def _mapped(formula: Formula, change: Callable[[Leaf], Formula]) -> Formula:
    if isinstance(formula, Leaf):
        return change(formula)
    return Group(formula.needs_all, tuple(_mapped(part, change) for part in formula.parts))
