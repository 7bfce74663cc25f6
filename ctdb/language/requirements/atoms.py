"""The leaves of a formula: one mention or one numeric limit, within its frame."""

from msgspec.structs import replace

from ctdb.language.requirements.formula import OPEN, Formula, Leaf, all_of, any_of, both, either
from ctdb.language.requirements.frames import Frame
from ctdb.language.requirements.results import Subject
from ctdb.language.requirements.tokens import Token
from ctdb.language.traits import CANCER, SECOND_CANCER, has_trait, is_a


def limit_formula(token: Token, frame: Frame) -> Formula:
    if token.role == "tiers":
        return any_of(all_of([limit_formula(tier, frame), condition]) for tier, condition in token.tiers)
    if token.context.hypothetical or token.context.family:
        return OPEN
    parts = [
        Leaf(each, not frame.forbidden, replace(frame.scope, sex=each.sex or frame.scope.sex)) if each.values else OPEN
        for each in token.comparisons
    ]
    # "BP > 160/100" holds when either is high, and "AST/ALT < 3 x ULN" when both are low.
    is_ceiling = all(each.values and each.values[-1].high is not None for each in token.comparisons)
    joint = both if token.word == "and" or (token.word == "/" and is_ceiling) else either
    return joint(frame.forbidden, parts)


def mention_formula(token: Token, frame: Frame, *, is_alone: bool = True) -> Formula:
    mention, context, scope = token.mention, token.context, frame.scope
    assert mention is not None
    if context.hypothetical or mention.category == "test" or has_trait(mention.concept_id, "vague"):
        return OPEN
    if scope.subject == "allergy" and mention.category != "drug":
        return OPEN
    if token.may_be_allergen and scope.subject != "allergy":
        return OPEN
    if has_trait(mention.concept_id, "general") and not (scope.within_days or scope.qualifiers):
        return OPEN
    is_event = has_trait(mention.concept_id, "event")
    if frame.timing == "washout" and not (is_event or mention.category in ("drug", "procedure")):
        return OPEN
    subject: Subject = (
        "either" if context.family and context.personal else "family" if context.family else scope.subject
    )
    ever = frame.timing == "ever" or (frame.timing is None and is_event) or subject != "patient"
    scope = replace(scope, subject=subject, ever=ever)
    if not frame.forbidden:
        return OPEN if context.uncertain else Leaf(mention, True, scope)

    # A trial does not mean to rule out the disease that it studies.
    own = {concept for concept in frame.own_concepts if is_a(concept, mention.concept_id)}
    if mention.category not in ("condition", "symptom") or subject == "family":
        own = set()
    elif not frame.other and (not is_alone or scope.qualifiers):
        own.discard(mention.concept_id)
    if mention.concept_id in own or (frame.other and not own and not is_a(mention.concept_id, CANCER)):
        return OPEN
    qualifiers = scope.qualifiers
    if is_a(CANCER, mention.concept_id) and (frame.other or any(is_a(each, CANCER) for each in frame.own_concepts)):
        qualifiers = (*qualifiers, SECOND_CANCER)
    excepted = tuple(sorted({*scope.except_concepts, *own}))
    return Leaf(mention, False, replace(scope, qualifiers=qualifiers, except_concepts=excepted))
