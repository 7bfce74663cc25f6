"""What a bare "prior treatment" or "previously untreated" means in a trial of a given disease."""

from collections.abc import Collection
from functools import cache
from itertools import product

from ctdb.language.data import table
from ctdb.language.facts import Mention
from ctdb.language.requirements.tokens import Token, Tokens, first, has
from ctdb.language.traits import is_a, named
from ctdb.language.vocabulary import concept


@cache
def _usual_treatments() -> list[tuple[str, str]]:
    return [
        pair for row in table("usual_treatments") for pair in product(named(row["disease"]), named(row["treatment"]))
    ]


def usual_treatment(own_concepts: Collection[str]) -> str | None:
    """None for a trial of several diseases that are treated differently."""
    found = {treatment for disease, treatment in _usual_treatments() for own in own_concepts if is_a(own, disease)}
    return found.pop() if len(found) == 1 else None


def with_treatments(tokens: Tokens, text: str, treatment: str) -> list[Token]:
    result: list[Token] = []
    is_advanced = any(token.word in ("metastatic", "advanced", "recurrent", "refractory") for token in tokens)
    for place, token in enumerate(tokens):
        if token.role == "untreated" and not is_advanced:
            inner = [Token("ever", token.start, token.start), _atom(token, text, treatment)]
            result.append(Token("negation", token.start, token.end, inner=inner))
        elif token.role == "treatment" and _is_bare_treatment(tokens, place):
            atom = _atom(token, text, treatment)
            if place > 1 and tokens[place - 2].role == "not":
                result[-2] = Token("cue", result[-2].start, result[-2].end, is_bare_no=True)
                atom.negated_by = result[-2].start
            result.append(atom)
        else:
            result.append(token)
    return result


def _atom(token: Token, text: str, treatment: str) -> Token:
    mention = Mention(token.start, token.end, text[token.start : token.end], treatment, concept(treatment).category)
    return Token("mention", token.start, token.end, mention=mention)


def _is_bare_treatment(tokens: Tokens, place: int) -> bool:
    rest = tokens[place + 1 :]
    rest = rest[: first(rest, ("stop", "semicolon"))]
    follows_prior = place > 0 and tokens[place - 1].role == "ever"
    return follows_prior and (not rest or rest[0].role == "for") and not has(rest, "with")
