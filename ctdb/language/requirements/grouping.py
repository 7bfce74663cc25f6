"""Gathers tokens that belong together: brackets, time windows and the scope of a negation."""

import re

from ctdb.language.durations import UNITS
from ctdb.language.facts import DAYS_IN
from ctdb.language.requirements.tokens import Token, Tokens, first, has, nested
from ctdb.language.traits import has_trait

SEPARATORS = frozenset({"or", "and", "comma"})
_DEEPEST = 6
_REACTION = re.compile(r"\b(?:allerg|hypersensitiv|intoleran|contra-?indicat|anaphyla|reactions?\b)", re.I)
_BACK_TO_USE = re.compile(r"\b(?:use|using|taking|treat|receiv|current|concomitant|concurrent)|\. [A-Z]", re.I)


def with_windows(tokens: Tokens) -> list[Token]:
    """ "Within 6 months" and "less than 4 weeks since" become a window; "at least 4 weeks since", a washout."""
    result: list[Token] = []
    skip = False
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if skip:
            skip = False
            continue
        if token.role in ("unit", "duration") and result and result[-1].word == "in the past":
            result[-1] = Token("within", result[-1].start, result[-1].end)
        if token.role == "unit":
            is_window = bool(result) and result[-1].role == "within" and not (following and following.role == "unknown")
            days = float(DAYS_IN[UNITS[token.word]])  # "in the past year"
            token = Token("duration" if is_window else "unknown", token.start, token.end, days=days)
        if token.role != "duration":
            result.append(token)
            continue
        before = next((each.role for each in reversed(result[-2:]) if each.role != "preposition"), None)
        after = following.role if following else None
        # "No steroids for 4 weeks before entry", "aspirin 7 days before surgery"
        looks_back = (following is not None and following.word in ("before", "prior to")) and (
            has(result, "cue") if before == "for" else before == "mention" and result[-1].role == "mention"
        )
        if before == "within" or looks_back or (before == "under" and after in ("since", "before")):
            role = "window"
        elif before == "over" and after == "since":
            role = "washout"
        else:
            role = "span"
        while result and result[-1].role in ("within", "under", "over", "for", "preposition"):
            result.pop()
        skip = after in ("since", "before") and role != "span"
        result.append(Token(role, token.start, token.end, days=token.days))
    return result


def with_brackets(tokens: Tokens) -> list[Token]:
    """An unclosed bracket runs to the end. A lone closing one follows a list marker, and parts two items."""
    stack: list[list[Token]] = [[]]
    starts: list[int] = []
    for token in tokens:
        if token.role == "open" and len(stack) < _DEEPEST:
            stack.append([])
            starts.append(token.start)
        elif token.role == "close" and starts:
            inner = stack.pop()
            stack[-1].append(Token("bracket", starts.pop(), token.end, inner=inner))
        elif token.role in ("open", "close"):
            stack[-1].append(Token("unknown", token.start, token.end))
        else:
            stack[-1].append(token)
    while starts:
        inner = stack.pop()
        stack[-1].append(Token("bracket", starts.pop(), tokens[-1].end, inner=inner))
    return stack[0]


def with_negations(tokens: Tokens) -> list[Token]:
    """Each negation becomes one token around what it denies."""
    result: list[Token] = []
    place = 0
    while place < len(tokens):
        token = tokens[place]
        place += 1
        if token.role in ("not", "washout") or (token.role == "cue" and _governs(token, tokens[place:])):
            end = _scope_end(token, tokens, place)
            result.append(_negation(token, tokens[place:end]))
            place = end
            # A list that opens inside the negation may go on past what ConText vouches for.
            last = next((each for each in reversed(result[-1].inner) if each.mention), None)
            if (
                token.role == "cue"
                and last
                and last.negated_by != token.start
                and has(tokens[end : end + 3], "mention")
            ):
                return [*result, *_unread(tokens[end:])]
        elif token.role == "cue":
            _negate_earlier(token, result)
        else:
            result.append(token)
    return result


def _unread(tokens: Tokens) -> list[Token]:
    return [
        Token("unknown", each.start, each.end) if each.role != "bracket" and each.mention else each for each in tokens
    ]


def _governs(cue: Token, tokens: Tokens) -> bool:
    return any(token.negated_by == cue.start for token in nested(tokens))


def _scope_end(cue: Token, tokens: Tokens, start: int) -> int:
    """Up to the separator before the first thing that ConText does not negate, or before the next negation."""
    if cue.is_prefix:
        mention = first(tokens[start:], ("mention",))
        return len(tokens) if mention is None else start + mention + 1
    separator = None
    for place in range(start, len(tokens)):
        token = tokens[place]
        is_outside = token.role in ("mention", "limit", "tiers") and token.negated_by != cue.start
        if token.role in SEPARATORS:
            separator = place if separator != place - 1 else separator
        elif token.role in ("cue", "not") or (is_outside and cue.role == "cue"):
            # "No chemotherapy for leukemia" neither denies the leukemia nor asks for it.
            is_linked = has(tokens[max(start, place - 4) : place], "for", "preposition") and separator is None
            if is_linked and token.role not in ("cue", "not"):
                continue
            if separator is not None:
                return separator
            if cue.role == "cue" and _governs(cue, tokens[start:place]):
                return place
        elif token.negated_by == cue.start:
            separator = None
    return len(tokens)


def _negation(cue: Token, scope: Tokens) -> Token:
    end = scope[-1].end if scope else cue.end
    if cue.role == "washout":
        lead = [Token("window", cue.start, cue.end, "washout", cue.days)]
    elif cue.role == "not":
        # ConText does not vouch for it, so nothing in its reach is certain.
        return Token("negation", cue.start, end, "stray")
    else:
        lead = [Token("ever", cue.start, cue.end)] if cue.word == "ever" else []
    return Token("negation", cue.start, end, inner=[*lead, *scope])


def _negate_earlier(cue: Token, tokens: list[Token]) -> None:
    """ "HIV negative", "chemotherapy-naive"."""
    places = [place for place, token in enumerate(tokens) if token.negated_by == cue.start]
    if not places:
        tokens.append(Token("negative", cue.start, cue.end))
        return
    lead = [Token("ever", cue.start, cue.end)] if cue.word == "ever" else []
    for place in places:
        tokens[place] = Token("negation", tokens[place].start, cue.end, inner=[*lead, tokens[place]])
    # In "HIV, HBV and HCV negative", the word may speak of them all.
    if places[0] >= 2 and tokens[places[0] - 1].role in SEPARATORS and tokens[places[0] - 2].role == "mention":
        tokens.append(Token("negative", cue.start, cue.end))


def mark_allergens(tokens: Tokens, text: str) -> None:
    """A drug named after "allergy" or "contraindication" may be what those speak of, however long the list."""
    if not (reactions := [found.end() for found in _REACTION.finditer(text)]):
        return
    for token in tokens:
        if token.mention and token.mention.category in ("drug", "procedure"):
            last = max((end for end in reactions if end <= token.start), default=None)
            token.may_be_allergen = last is not None and not _BACK_TO_USE.search(text, last, token.start)


def with_definitions(tokens: Tokens) -> list[Token]:
    """In "hypertension; systolic pressure > 185" the number says what the word means."""
    result = list(tokens)
    for place, token in enumerate(tokens[:-1]):
        if token.role == "semicolon" and tokens[place + 1].role == "limit" and not has(tokens[:place], "limit"):
            named = [each.mention for each in tokens[:place] if each.mention]
            if len(named) == 1 and has_trait(named[0].concept_id, "measured"):
                result[place] = Token("defined", token.start, token.end)
    return result
