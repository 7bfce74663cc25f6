"""Reads a criterion's sentences: who is barred, who must do what, on what condition, and with what exception."""

from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from ctdb.language.requirements.asides import without_brackets
from ctdb.language.requirements.exceptions import excepting
from ctdb.language.requirements.formula import ALWAYS, OPEN, Formula, all_of, any_of
from ctdb.language.requirements.frames import GLUE, Frame, narrowed, under_lead_in
from ctdb.language.requirements.lists import list_formula
from ctdb.language.requirements.results import Scope
from ctdb.language.requirements.tokens import ATOMS, Token, Tokens, first, has, nested
from ctdb.language.traits import is_a

_NEGATIONS = ("cue", "not")
_OPENERS = frozenset({"person", "with", "must", "female", "male", "colon"})


class Statement(Struct, frozen=True):
    tokens: Tokens
    after_stop: bool
    is_alternative: bool


def statements_of(tokens: Tokens) -> Iterator[Statement]:
    current: list[Token] = []
    after_stop = is_alternative = False
    for token in [*tokens, Token("stop", 0, 0)]:
        if token.role not in ("stop", "semicolon"):
            if current or token.role not in ("or", "and", "comma"):
                current.append(token)
            is_alternative = is_alternative or (not current and token.role == "or")
        elif current:
            ends_open = current[-1].role == "or"
            yield Statement(current, after_stop, is_alternative)
            current, after_stop, is_alternative = [], token.role == "stop", ends_open


def criterion_formula(tokens: Tokens, frame: Frame) -> Formula:
    statements = list(statements_of(tokens))
    rules: list[Formula] = []
    exceptions: list[Tokens] = []
    is_choice = any(statement.is_alternative for statement in statements[1:])
    current = frame
    for statement in statements:
        words = statement.tokens
        if statement.after_stop and not current.alternatives:
            current = frame
        if _permits(words):
            exceptions.append([token for token in words if token.role not in ("allowed", "eligible")])
            is_plain = has(words, "allowed") and not has(nested(words), "if", "except", "must", "judgement")
            rules += [] if rules else [ALWAYS if is_plain else OPEN]
        elif rules and words[0].role in ("except", "if", "defined", "relative"):
            exceptions.append(words[1:] if words[0].role == "except" else [])
        else:
            if (colon := _lead_in_end(words)) is not None:
                current, words = lead_in_frame(words[:colon], current), words[colon + 1 :]
                is_choice = is_choice or (current.alternatives and not current.forbidden)
            elif statement.after_stop and not has(words, "barred", "must"):
                # A later sentence is often a remark, and no rule.
                is_rule = _is_bare_list(words) or (not frame.forbidden and opens_with_negation(words) is not None)
                current = replace(current, lenient=current.lenient or not is_rule)
            elif not frame.forbidden and has(words[: first(words, ("limit", "tiers"))], "one_of"):
                is_choice = True
            rules.append(_statement_formula(words, current))
            if not statement.after_stop and current.forbidden and not has(statement.tokens, "colon"):
                current = _after_semicolon(current, words)
    formula = any_of(rules) if is_choice and not frame.forbidden else all_of(rules)
    for exception in exceptions:
        formula = formula if formula is ALWAYS else excepting(formula, exception, frame)
    return formula


def _after_semicolon(frame: Frame, words: Tokens) -> Frame:
    """An allergy, or a time stated at the start, may govern the items after a semicolon too."""
    return narrowed(frame, [token for token in words[: first(words, ATOMS)] if token.role in ("allergy", "window")])


def _permits(words: Tokens) -> bool:
    """ "Prior surgery is allowed", but not "patients are eligible if they have asthma"."""
    place = first(words, ("allowed", "eligible"))
    exception = first(words, ("except",))
    if place is None or (exception and exception < place):
        return False
    return words[place].role == "allowed" or not _is_empty(words[:place])


def _is_empty(words: Tokens) -> bool:
    return all(token.role in _OPENERS or token.role in ("preposition", "for") for token in words)


def _is_bare_list(words: Tokens) -> bool:
    return all(token.role in GLUE or token.role in ("mention", "limit", "tiers") for token in words)


def _lead_in_end(words: Tokens) -> int | None:
    """The last colon with a list after it. A colon inside an exception or after a limit leads nothing in."""
    stop = first(words, ("except", "limit", "tiers"))
    colons = [place for place, token in enumerate(words[:stop]) if token.role == "colon"]
    return colons[-1] if colons and colons[-1] < len(words) - 1 else None


def opens_with_negation(words: Tokens) -> int | None:
    place = next((place for place, token in enumerate(words) if token.role not in _OPENERS), None)
    return place if place is not None and words[place].role in _NEGATIONS else None


def _is_stock(lead_in: Tokens) -> bool:
    """ "Volunteers will qualify for the study if they meet the following criteria" says nothing of whom."""
    plain = ("person", "with", "preposition", "for", "if", "following", "one_of", "enrolment", "and", "or", "comma")
    words = [token for token in lead_in if token.role not in plain and token.word != "will"]
    is_for_both = has(words, "female") and has(words, "male")
    is_plain = all(is_for_both and token.role in ("female", "male") for token in words)
    return is_plain and has(lead_in, "following") and has(lead_in, "enrolment")


def lead_in_frame(lead_in: Tokens, frame: Frame) -> Frame:
    """The frame of what follows "none of the following:", "adequate organ function:" or "for children:"."""
    if _is_stock(lead_in):
        return replace(frame, alternatives=has(lead_in, "one_of"))
    negation = opens_with_negation(lead_in)
    marker = first(lead_in, ("barred", "eligible"))
    if marker is not None and _is_empty(lead_in[:marker]):
        lead_in = [token for token in lead_in if token.role != "if"]
    if has(lead_in, "barred") or (negation is not None and (not frame.forbidden or has(lead_in[:negation], "must"))):
        frame = replace(frame, forbidden=True, denial_is_rule=True)
        lead_in = [token for place, token in enumerate(lead_in) if place != negation and token.role != "barred"]
    elif frame.forbidden and has(lead_in, "must"):
        frame = replace(frame, lenient=True)
    is_explained = has(lead_in, "example", "defined", "following")
    # "Patients with liver metastases:" says whom the items are for.
    names_a_group = has(lead_in, "person", "female", "male") and has(lead_in, "mention", "limit", "unknown")
    restricts = frame.forbidden and has(lead_in, "with") and has(lead_in[: first(lead_in, ("with",))], "mention")
    is_unclear = has(nested(lead_in), *_NEGATIONS, "except", "allowed") or (
        has(lead_in, "eligible") and frame.forbidden
    )
    if is_unclear or restricts or (names_a_group and not is_explained) or (lead_in and lead_in[0].role == "for"):
        frame = replace(frame, lenient=True)
    return under_lead_in(frame, lead_in)


def _statement_formula(tokens: Tokens, frame: Frame) -> Formula:
    parts = without_brackets(tokens)
    words: Tokens = parts.main
    if (place := first(words, ("except",))) is not None:
        exception, words = words[place + 1 :], words[:place]
        if not has(words, *ATOMS, *_NEGATIONS):
            return OPEN  # "except in children, ..."
        parts.exceptions.append(exception)
        # "Surgery, other than biopsy, within 4 weeks"
        if (frame.forbidden or has(words, *_NEGATIONS)) and has(exception, "comma") and not has(words, "window"):
            resumed = [each for comma, each in pairwise(exception) if comma.role == "comma" and each.role == "window"]
            words = [*words, *resumed]
    rule = _conditional_formula(words, frame)
    for condition in parts.conditions:
        rule = any_of([_unless_met(condition, frame), rule])
    for exception in parts.exceptions:
        rule = excepting(rule, [token for token in exception if token.role not in ("allowed", "eligible")], frame)
    return rule


def _unless_met(condition: Tokens, frame: Frame) -> Formula:
    """Passes when the patient does not meet the condition, so that the rule does not apply."""
    if not has(nested(condition), "mention", "limit", "tiers"):
        return OPEN
    return list_formula(condition, Frame(True, frozenset(), Scope(sex=frame.scope.sex)))


def _conditional_formula(words: Tokens, frame: Frame) -> Formula:
    place = first(words, ("if",))
    if place is None and len(words) > 1 and words[0].word in ("for", "in", "among") and has(words, "comma"):
        place = 0 if words[1].role in ("person", "female", "male", "mention", "limit") else None
    if place is None:
        return _plain_formula(words, frame)
    before, after = words[:place], words[place + 1 :]
    if has(before, "barred", "eligible") and _is_empty([t for t in before if t.role not in ("barred", "eligible")]):
        return _plain_formula([*before, *after], frame)  # "patients are excluded if they have ..."
    if has(before, *ATOMS):
        condition, rule = after, before
    elif (end := first(after, ("comma", "must", "colon"))) is not None:
        condition, rule = after[:end], after[end:]
    else:
        return OPEN
    if sex := _only_sex(condition):
        return _plain_formula(rule, narrowed(frame, sex))
    return any_of([_unless_met(condition, frame), _plain_formula(rule, frame)])


def _only_sex(words: Tokens) -> Tokens:
    return words if has(words, "female", "male") and _is_empty(words) else []


def _plain_formula(words: Tokens, frame: Frame) -> Formula:
    names_controls = any(token.mention and "control" in token.mention.text.lower().split() for token in words)
    if names_controls or has(words, "if", "group") or (has(words, "eligible") and frame.forbidden):
        frame = replace(frame, lenient=True)
    if (place := first(words, ("barred",))) is not None:
        subject, rest = (words[place + 1 :], []) if _is_empty(words[:place]) else (words[:place], words[place + 1 :])
        if has(subject, "must") or (not frame.forbidden and opens_with_negation(subject) is not None):
            return OPEN
        tail = [token for token in rest if token.role in ("window", "judgement")]
        return list_formula([*subject, *tail], replace(frame, forbidden=True, alternatives=False))

    words = [token for token in words if token.role != "eligible"]
    negation = opens_with_negation(words)
    if (place := first(words, ("must",))) is not None:
        subject, demand = words[:place], words[place + 1 :]
        if frame.forbidden and opens_with_negation(demand) is None:
            return OPEN  # under exclusion, it may be a demand or the thing excluded
        frame = replace(narrowed(frame, _only_sex(subject)), forbidden=False)
        if _is_empty(subject) or _is_the_tumor(subject):
            return list_formula(demand, frame)
        if has(subject, "limit", "tiers", *_NEGATIONS) and has(subject[-3:], "and", "comma"):
            return all_of([list_formula(subject, frame), list_formula(demand, replace(frame, lenient=True))])
        return any_of([_unless_met(subject, frame), list_formula(demand, frame)])

    if frame.forbidden and negation == 0:
        if frame.denial_is_rule:
            return list_formula(words, replace(frame, forbidden=False))
        # "No prior surgery" under exclusion often means the same as under inclusion.
        is_state = any(token.mention and token.mention.category == "state" for token in words[1:2])
        if (words[0].is_bare_no or is_state) and not _names_own_disease(words, frame):
            return OPEN
    return list_formula(words, frame)


def _is_the_tumor(subject: Tokens) -> bool:
    """ "The tumor must be HER2-negative" speaks of every patient's."""
    words = [token for token in subject if token.word not in ("invasive", "primary")]
    mention = words[0].mention if len(words) == 1 else None
    return mention is not None and mention.text.lower() in ("tumor", "tumour", "tumors", "tumours", "cancer")


def _names_own_disease(words: Tokens, frame: Frame) -> bool:
    mention = next((token.mention for token in words if token.mention), None)
    is_plain = not has(words, "other", "qualifier", "ever") and words[0].word != "ever"
    return is_plain and mention is not None and any(is_a(own, mention.concept_id) for own in frame.own_concepts)
