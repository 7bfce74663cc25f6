"""Reads a list of things that are required or forbidden.

Modifiers reach as far as they can in a forbidden list ("uncontrolled asthma or diabetes") and no further than they must
in a required one, so that doubt about their reach never fails a patient.
"""

from collections.abc import Sequence
from itertools import dropwhile, pairwise

from msgspec.structs import replace

from ctdb.language.requirements.asides import describes_drugs, with_trailing_asides
from ctdb.language.requirements.atoms import limit_formula, mention_formula
from ctdb.language.requirements.formula import OPEN, Formula, all_of, any_of
from ctdb.language.requirements.frames import (
    GLUE,
    Frame,
    has_relation,
    narrowed,
    qualifiers_of,
    sex_of,
    under_lead_in,
    wanted_qualifiers,
    window_of,
)
from ctdb.language.requirements.grouping import with_negations
from ctdb.language.requirements.segments import Segment, segments_of
from ctdb.language.requirements.tokens import ATOMS, Token, Tokens, first, has, nested
from ctdb.language.traits import are_siblings, has_trait, is_a

_LIMITS = ("limit", "tiers")
_ASIDES = ("examples", "definition")
# Treatment brings these back to normal, so a normal value does not undo the diagnosis that a high one defines.
_TREATABLE = ("hba1c", "glucose", "pressure", "cholesterol", "triglycerides", "tsh", "uric")
_DEMANDS = ("require", "requires", "need", "needs", "may", "can")
_DEEPEST = 12


def list_formula(tokens: Tokens, frame: Frame) -> Formula:
    if frame.depth > _DEEPEST:
        return OPEN
    grouped = with_trailing_asides(with_negations(tokens))
    if has(grouped, "negative") or not has(nested(grouped), "mention", *_LIMITS):
        return OPEN
    segments = segments_of(grouped)
    is_choice = frame.alternatives or (not frame.forbidden and has(segments[0].prefix, "one_of"))
    frame = replace(frame, depth=frame.depth + 1, alternatives=is_choice)
    formula = _forbidden_list(segments, frame) if frame.forbidden else _required_list(segments, frame)
    return any_of([formula, OPEN]) if frame.lenient else formula


def _negation_formula(token: Token, frame: Frame) -> Formula:
    if frame.forbidden and token.inner and token.inner[0].word == "washout":
        return OPEN  # "at least 4 weeks since surgery" under exclusion is a requirement in the wrong place
    scope = replace(frame.scope, qualifiers=(), except_concepts=() if frame.forbidden else frame.scope.except_concepts)
    return list_formula(token.inner, replace(frame, forbidden=not frame.forbidden, scope=scope, alternatives=False))


def _forbidden_list(segments: Sequence[Segment], frame: Frame) -> Formula:
    items = _joined_where_all_must_hold(segments, frame)
    parts = []
    whole_list = beside = _Carried(frame)
    for place, item in enumerate(items):
        prefix = item.prefix
        if place and has(prefix, "ever", "now", "person"):
            whole_list = beside = _Carried(
                narrowed(frame, [token for token in items[0].prefix if token.role == "window"])
            )
        if place and _follows_its_kind(items[place - 1], item):
            item.tokens = [token for token in item.tokens if token.role != "other"]
        carried = whole_list if item.after_comma else beside
        parts.append(_forbidden_item([*carried.tokens_for(item), *item.tokens, *_tails(items, place)], carried.frame))
        beside = carried.past(item)
        if place == 0 or has_relation(prefix) or has(prefix, "ever", "now", "allergy") or has(item.tokens, "with"):
            whole_list = beside
    return all_of(parts)


def _follows_its_kind(before: Segment, item: Segment) -> bool:
    """In "warfarin or other anticoagulants", "other" means other than warfarin."""
    named, kinds = ([token.mention for token in each.tokens if token.mention] for each in (before, item))
    return bool(named and kinds) and kinds[0].category == "drug" == named[-1].category and item.joint == "or"


class _Carried:
    """What the start of one item passes on to the next."""

    def __init__(self, frame: Frame, adjectives: Tokens = (), governors: Tokens = ()) -> None:
        self.frame, self.adjectives, self.governors = frame, adjectives, governors

    def tokens_for(self, item: Segment) -> Tokens:
        has_own = has(item.prefix, "qualifier") or has(item.tokens, *_LIMITS)
        return [*self.governors, *(() if has_own else self.adjectives)]

    def past(self, item: Segment) -> "_Carried":
        prefix, governors = item.prefix, self.governors
        links = [place for place, token in enumerate(item.tokens) if token.role in ("with", "for", "relative")]
        if links and has(item.tokens[: links[-1]], "mention", "unknown") and has(item.tokens[links[-1] :], "mention"):
            governors = item.tokens[: links[-1] + 1]  # "diabetes with retinopathy or nephropathy"
        elif has_relation(prefix) and (item.has_atom or has(prefix, "relation")):
            governors = [Token("relation", prefix[0].start, prefix[0].end)]
        kept = ("qualifier", "degree", "or", "onset", *(("unknown",) if has(item.tokens, "mention") else ()))
        adjectives = [token for token in prefix if token.role in kept]
        return _Carried(narrowed(self.frame, prefix), adjectives or self.adjectives, governors)


def _tails(items: Sequence[Segment], place: int) -> list[Token]:
    """The endings of later items that may speak of this one too: "stroke or infarction within 6 months"."""
    item = items[place]
    if any(token.mention and token.mention.category == "state" for token in item.tokens):
        return []
    later = [token for each in items[place + 1 :] for token in nested(each.tokens)]
    tails = [token for token in later if token.role == "judgement"]
    if has(item.tokens, *_LIMITS):
        return tails
    if not has(item.tokens, "window") and (window := window_of(later)):
        tails.append(window)
    elif not has(item.tokens, "window") and has(later[-3:], "span") and has(later[-2:], "before"):
        tails.append(Token("unknown", later[-1].end, later[-1].end))
    neighbour = next((at for at in range(place + 1, len(items)) if items[at].after_comma), len(items)) - 1
    for other in (items[at] for at in sorted({neighbour, len(items) - 1}) if at > place):
        tails += [] if _is_other_drugs(other, item) else _ending(other)
    return tails


def _is_other_drugs(later: Segment, item: Segment) -> bool:
    """In "warfarin or drugs that thin the blood", the clause describes only the other drugs."""
    clause = first(later.tokens, ("relative",))
    if clause is None or later.tokens[clause].word not in ("that", "which", "containing"):
        return False
    named = [token.mention for token in item.tokens if token.mention]
    heads = [token for token in later.tokens[:clause] if token.role not in GLUE]
    is_headless = not heads and (clause == 0 or not has(later.tokens[clause:], "ever", "now", "window"))
    is_drug = bool(named) and named[-1].category == "drug"
    return is_drug and (later.tokens[clause].word == "containing" or (is_headless and later.joint == "or"))


def _ending(item: Segment) -> Tokens:
    tokens = item.tokens
    if (relative := first(tokens, ("relative",))) is not None:
        return tokens[relative : relative + 1]
    if has(item.prefix, "ever", "now", "person", "other") or has(tokens, *_LIMITS):
        return []
    atom = first(tokens, ATOMS)
    start = first(tokens, ("preposition", "for")) if atom is None else atom + 1
    if has(tokens[atom or 0 :], "allergy"):
        start = first(tokens, ("allergy",))
    return [] if start is None else [token for token in tokens[start:] if token.role not in (*_ASIDES, "aside")]


def _joined_where_all_must_hold(segments: Sequence[Segment], frame: Frame) -> list[Segment]:
    is_list = len(segments) > 2 and any(segment.after_comma for segment in segments)
    items: list[Segment] = []
    for segment in segments:
        if not items or segment.joint == "or" or frame.alternatives:
            items.append(segment)
            continue
        pair = [*items[-1].tokens, *segment.tokens]
        # "Pregnant and breastfeeding women" are two groups; "heart failure, NYHA IV" is one.
        is_two_groups = has(pair, "mention") and all(
            token.mention.category == "state" for token in pair if token.mention
        )
        defines = has(segment.tokens, *_LIMITS) and not has(items[-1].tokens, *_LIMITS)
        is_two_limits = segment.joint == "comma" and has(segment.tokens, *_LIMITS) and not defines
        if is_two_groups or is_two_limits or (is_list and not defines and not _bounds_one_variable(pair)):
            items.append(segment)
        else:
            items[-1].absorb(segment)
    return items


def _bounds_one_variable(tokens: Tokens) -> bool:
    variables = [each.variable for token in tokens for each in token.comparisons]
    return len(variables) > len(set(variables))


def _forbidden_item(tokens: Tokens, frame: Frame) -> Formula:
    """Passes when the patient escapes any one of the things that the item puts together."""
    frame = narrowed(frame, tokens)
    tokens = _without_own_disease(tokens, frame)
    definition = next((token for token in tokens if token.role == "definition"), None)
    is_defined = definition is not None and not has(tokens, *_LIMITS)
    if definition and is_defined and has(definition.inner, *_LIMITS):
        after = [token for token in tokens[tokens.index(definition) + 1 :] if token.role not in _ASIDES]
        lead_in = [*tokens[: tokens.index(definition)], Token("defined", definition.start, definition.start)]
        inner = under_lead_in(frame, lead_in)
        return any_of([list_formula(definition.inner, inner), *_forbidden_parts(after, frame)])

    parts = _forbidden_parts(tokens, frame)
    whole = any_of(parts) if has(tokens, *ATOMS) else OPEN
    aside = next((token for token in tokens if token.role in _ASIDES), None)
    if aside is None:
        return whole
    if has(tokens, *_LIMITS):
        return any_of([whole, OPEN]) if aside.role == "definition" and has(aside.inner, "mention") else whole
    place = tokens.index(aside)
    if aside.role == "examples" and place == len(tokens) - 1 and describes_drugs(tokens[:place]):
        named = all(token.mention.category == "drug" for token in aside.inner if token.mention)
        examples = list_formula(aside.inner, replace(frame, alternatives=True, other=False)) if named else OPEN
        return all_of([whole, examples])
    inner = replace(under_lead_in(frame, [token for token in tokens if token is not aside]), other=False)
    rest = _forbidden_parts([token for token in tokens[place + 1 :] if token.role not in _ASIDES], frame)
    heads = [token.mention for token in tokens[:place] if token.mention]
    if len(heads) > 1 or (heads and has(tokens[:place], "unknown", "for")):
        rest.append(OPEN)  # the aside may explain only a part: "surgery for cancer, such as melanoma"
    listed = any_of([list_formula(aside.inner, replace(inner, alternatives=aside.role == "examples")), *rest])
    if aside.role == "definition":
        return listed
    if window := window_of(nested(aside.inner)):
        whole = any_of(_forbidden_parts(tokens, narrowed(frame, [window]))) if heads else OPEN
    return all_of([any_of([whole, OPEN]) if has(nested(aside.inner), "judgement") else whole, listed])


def _without_own_disease(tokens: Tokens, frame: Frame) -> Tokens:
    """ "Prior chemotherapy for breast cancer", in a breast cancer trial, asks only about the chemotherapy."""
    for place, link in enumerate(tokens):
        is_treatment_of = link.word == "of" and place > 0 and tokens[place - 1].role == "treatment"
        treatments = [each.mention for each in tokens[:place] if each.mention]
        is_for = link.role == "for" and treatments and not has_trait(treatments[-1].concept_id, "general")
        if not (is_for or is_treatment_of):
            continue
        # "For acute or chronic hepatitis C"
        rest = list(dropwhile(lambda each: each.word in ("acute", "chronic") or each.role == "or", tokens[place + 1 :]))
        if rest and _is_own_disease(rest[0], frame):
            return [*tokens[:place], *rest[1:]]
    return tokens


def _is_own_disease(token: Token, frame: Frame) -> bool:
    mention = token.mention
    if mention is None:
        return token.role in ("disease", "this_disease")
    return any(is_a(own, mention.concept_id) or is_a(mention.concept_id, own) for own in frame.own_concepts)


def _forbidden_parts(tokens: Tokens, frame: Frame) -> list[Formula]:
    has_limit, has_mention = has(tokens, *_LIMITS), has(tokens, "mention")
    is_alone = sum(token.role in ("mention", *_LIMITS) for token in tokens) == 1
    parts = []
    start = 0
    for place, token in enumerate(tokens):
        if token.role == "mention":
            # Qualifiers go with the next mention, and trailing ones with the last.
            end = place if has(tokens[place + 1 :], "mention") else len(tokens)
            qualifiers = qualifiers_of(tokens[start:end]) or frame.scope.qualifiers
            own = replace(frame, scope=replace(frame.scope, qualifiers=qualifiers))
            if not _names_the_limit(token, tokens[place + 1 :]):
                parts.append(mention_formula(token, own, is_alone=is_alone))
            start = place + 1
        elif token.role in _LIMITS:
            parts.append(limit_formula(token, frame))
        elif token.role == "negation":
            parts.append(_negation_formula(token, frame))
        elif token.role not in GLUE and token.role not in _ASIDES and not (token.role == "disease" and has_limit):
            parts.append(OPEN)
    narrows_mention = has(tokens, "abnormal") or (has(tokens, "onset") and frame.scope.within_days is not None)
    if (has_mention and not has_limit and narrows_mention) or (has_limit and frame.scope.subject != "patient"):
        parts.append(OPEN)
    if has_limit and not has_mention and any(token.word in ("persistent", "chronic", "treated") for token in tokens):
        parts.append(OPEN)
    return parts


def _names_the_limit(token: Token, rest: Tokens) -> bool:
    """In "renal impairment with creatinine > 2" the number says what the words mean."""
    assert token.mention is not None
    return has(rest, *_LIMITS) and not has(rest, "mention") and has_trait(token.mention.concept_id, "measured")


def _required_list(segments: Sequence[Segment], frame: Frame) -> Formula:
    joints = {segment.joint for segment in segments[1:]}
    has_limits = any(has(segment.tokens, *_LIMITS) for segment in segments)
    # Commas mean "and" only among limits, and only where nothing suggests a choice.
    commas_join = has_limits and not frame.alternatives and not has(nested(segments[0].tokens), "one_of")
    commas_join = commas_join and ("or" not in joints or segments[-1].joint == "and")
    choices: list[list[Formula]] = [[]]
    groups: list[Formula] = []
    lenient = False
    if shared := _shared_age(segments, frame):
        rest = [Segment(tokens=segments[0].tokens[len(shared) :]), *segments[1:]]
        return all_of([_required_item(shared, narrowed(frame, shared), False), _required_list(rest, frame)])
    for before, segment in zip([None, *segments], segments, strict=False):
        # "No neuropathy, no seizures"
        adds_denial = segment.tokens[0].role == "negation" and "or" not in joints and not frame.alternatives
        if before and segment.joint == "comma" and (commas_join or adds_denial):
            groups.append(any_of(map(all_of, choices)))
            choices = [[]]
        elif before and not (segment.joint == "and" and _both_are_meant(before, segment, frame, commas_join)):
            # "Over 45 for men or over 55 for women" leaves each patient one limit.
            is_by_sex = len({_sex(before, frame), _sex(segment, frame)} - {None}) == 2
            choices += [] if is_by_sex else [[]]
        lenient = lenient or has_relation(segment.prefix) or has(segment.tokens, "someone")
        own = narrowed(frame, segment.prefix if before else segment.tokens)
        choices[-1].append(_required_item(segment.tokens, narrowed(own, segment.tokens), lenient))
        frame = replace(frame, timing=own.timing, scope=replace(frame.scope, sex=own.scope.sex))
    return all_of([*groups, any_of(map(all_of, choices))])


def _shared_age(segments: Sequence[Segment], frame: Frame) -> Tokens:
    """In "patients over 65 with asthma or COPD" the age holds for both."""
    tokens = segments[0].tokens
    if len(segments) < 2 or len(tokens) < 4 or frame.alternatives:
        return ()
    is_head = [each.role for each in tokens[:3]] == ["person", "limit", "with"]
    others = [token for segment in segments[1:] for token in nested(segment.tokens)]
    names_others = has(others, "person", "female", "male", "someone", "group", "with", *_LIMITS)
    is_age = is_head and tokens[1].comparisons[0].variable == "age"
    return (
        tokens[:3] if is_age and not names_others and {each.joint for each in segments[1:]} <= {"or", "comma"} else ()
    )


def _sex(segment: Segment, frame: Frame) -> str | None:
    stated = {each.sex for token in segment.tokens for each in token.comparisons} - {None}
    return stated.pop() if len(stated) == 1 else sex_of(segment.tokens)


def _both_are_meant(before: Segment, segment: Segment, frame: Frame, commas_join: bool) -> bool:
    """ "Type 1 and type 2 diabetes" and "A, B and C" may list whom the trial takes."""
    left, right = before.tokens[-1].mention, segment.tokens[0].mention
    if left and right and (are_siblings(left.concept_id, right.concept_id) or before.after_comma):
        return False
    return not frame.alternatives and not has(segment.prefix, "person") and (commas_join or not before.after_comma)


def _required_item(tokens: Tokens, frame: Frame, lenient: bool) -> Formula:
    """Passes when the patient has all that the item puts together."""
    definition = next((each for each in tokens if each.role == "definition" and has(each.inner, *_LIMITS)), None)
    limits_in_doubt = has(tokens, "someone", "elsewhen", "ever", "family") or any(
        (link.role == "for" or link.word == "in") and token.role in ("unknown", "mention", "group", "qualifier")
        for link, token in pairwise(tokens)
    )
    parts = []
    for place, token in enumerate(tokens):
        following = tokens[place + 1].role if place + 1 < len(tokens) else None
        if token.role == "mention":
            # "Diabetes educator" and "asthma symptoms" are not the disease.
            before = tokens[:place]
            is_amount = len(before) > 1 and before[-1].role == "preposition" and before[-2].role in _LIMITS
            is_governed = is_amount or has_relation(before) or has(before, "relative", "group", "judgement", "under")
            is_other_thing = lenient or is_governed or following in ("unknown", "abnormal")
            own = replace(frame, scope=replace(frame.scope, qualifiers=wanted_qualifiers(before)))
            parts.append(OPEN if is_other_thing else mention_formula(token, own))
        elif token.role in _LIMITS:
            formula = limit_formula(token, frame)
            # "Patients over 70 require an echocardiogram" sets no limit.
            is_subject = any(each.word in _DEMANDS for each in tokens[place + 1 :])
            parts.append(any_of([formula, OPEN]) if limits_in_doubt or is_subject else formula)
        elif token.role == "negation":
            formula = _negation_formula(token, frame)
            is_conditional = has(tokens[:place], "someone", "group", "for")
            parts.append(any_of([formula, OPEN]) if is_conditional else formula)
        elif token.role not in GLUE and token.role not in _ASIDES and not definition:
            parts.append(OPEN)
    if definition is None:
        return all_of(parts)
    defined = list_formula(definition.inner, replace(frame, lenient=has(tokens, "someone", "elsewhen", "ever")))
    if has(tokens, *_LIMITS):
        return any_of([all_of(parts), defined])
    if has(tokens, "negation"):
        return all_of(parts)
    return any_of([*parts, defined]) if _is_treatable(definition.inner) else defined


def _is_treatable(tokens: Tokens) -> bool:
    return any(
        each.values and each.values[-1].high is None and any(name in each.variable for name in _TREATABLE)
        for token in tokens
        for each in token.comparisons
    )
