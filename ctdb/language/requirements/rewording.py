"""Takes out words that only repeat or explain, and puts a few turns of phrase into their plain form."""

from msgspec.structs import replace

from ctdb.language.qualifiers import GRADES
from ctdb.language.requirements.tokens import Token, Tokens, first
from ctdb.language.traits import is_a

_POINTERS = ("this", "present", "current")
_RESTATING = ("infection", "coinfection", "co-infection", "vaccin", "immuni")


def reworded(tokens: list[Token]) -> list[Token]:
    result: list[Token] = []
    place = 0
    while place < len(tokens):
        token = tokens[place]
        place += 1
        before = result[-1] if result else None
        following = tokens[place] if place < len(tokens) else None
        if token.role == "reason":
            place = _reason_end(tokens, place, result)
        elif token.role == "mention":
            _add_mention(token, result)
        elif token.role == "qualifier" and before and token.word in GRADES:
            _add_grade(token, before, result)
        elif token.role == "naive_to":
            result.append(_never(token, tokens[place:]))
        elif not (token.word in _POINTERS and before and before.role == "for" and following and following.mention):
            result.append(token)  # "for this lymphoma" is "for lymphoma"
    return result


def _reason_end(tokens: Tokens, start: int, result: list[Token]) -> int:
    """ "Because it may mask fever" runs to the end of its bracket or sentence, unless an exception follows."""
    if result and result[-1].role == "comma":
        result.pop()
    depth = 0
    for place in range(start, len(tokens)):
        role = tokens[place].role
        depth += (role == "open") - (role == "close")
        if depth < 0 or role in ("stop", "semicolon", "except", "allowed", "eligible", "if"):
            return place
    return len(tokens)


def _add_mention(token: Token, result: list[Token]) -> None:
    """ "Infection with HIV" and "hepatitis C virus (HCV) infection" each name one thing."""
    roles = [each.role for each in result[-4:]]
    if roles[-2:] == ["mention", "with"] and result[-1].word == "with" and _restates(result[-2], token):
        del result[-2:]
    elif (roles[-1:] == ["mention"] and _restates(token, result[-1])) or (
        roles == ["mention", "open", "mention", "close"] and _restates(token, result[-4])
    ):
        return
    result.append(token)


def _restates(broad: Token, narrow: Token) -> bool:
    assert broad.mention and narrow.mention
    is_kind = is_a(narrow.mention.concept_id, broad.mention.concept_id)
    return is_kind and broad.negated_by == narrow.negated_by and broad.mention.text.lower().startswith(_RESTATING)


def _add_grade(token: Token, before: Token, result: list[Token]) -> None:
    """ "More than mild" is moderate or severe, and "mild-moderate" is either."""
    rank = GRADES.index(token.word)
    if before.role == "over":
        grades = GRADES[rank + (before.word in ("more than", "greater than", ">")) :]
        result[-1] = replace(token, word="|".join(grades or ("life-threatening",)))
    elif before.role == "qualifier" and before.word in GRADES:
        result[-1] = replace(token, word=f"{before.word}|{token.word}")
    else:
        result.append(token)


def _never(token: Token, rest: Tokens) -> Token:
    """ "Naive to A, B or C" is "never A, B or C"."""
    treatments = [
        each
        for each in rest[: first(rest, ("stop", "semicolon", "for", "except", "with", "cue", "must"))]
        if each.mention and each.mention.category in ("drug", "procedure")
    ]
    if not treatments:
        return Token("negative", token.start, token.end)
    for each in treatments:
        each.negated_by = token.start
    return Token("cue", token.start, token.end, "ever")
