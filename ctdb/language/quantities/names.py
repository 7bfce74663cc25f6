"""Join the words of each name into one token: "serum alanine aminotransferase (ALT) level"."""

import re
from typing import NamedTuple

from ctdb.language.quantities.tokens import Token, tokenize
from ctdb.language.quantities.units import NO_UNIT, UNKNOWN, Unit, parse_unit
from ctdb.language.quantities.variables import VARIABLES, Variable, rules, takes

_STAGE = "cancer_stage"
_STAGED_OTHERWISE = {"ckd_stage", "gold_stage", "tanner", "hoehn_yahr", "nyha", "child_pugh", "ccs_angina"}
_STAGE_OF_A_TRIAL = re.compile(r" (?:[1-3]|I{1,2})\)?(?::| only\b| -| [Pp]a(?:tients|rticipants) only)")
_LONGEST_BRACKET = 14
_REPEATS_IN_A_LIST = re.compile(r"Vf?e?n(?:[-t|&,/]{1,2}k?n){0,6}[-t|&,/]{1,2}$")


class Passage(NamedTuple):
    """A text as tokens. `roles` has one character a token, and `units` the unit in "weight (kg)", by token."""

    text: str
    tokens: list[Token]
    roles: str
    units: dict[int, Unit]


def read_passage(text: str) -> Passage:
    words = tokenize(text)
    for index, token in enumerate(words):
        if token.value == _STAGE and not _stages_a_cancer(text, words, index):
            words[index] = token._replace(role="k", value="")
    tokens: list[Token] = []
    units = {}
    index = 0
    while index < len(words):
        token = words[index]
        index += 1
        if token.role == "V":
            token, index, unit = _extend(text, words, token, index)
            own = "mk" if is_scale(token) else "m"
            while tokens and tokens[-1].role in own:
                token = token._replace(start=tokens.pop().start)
            if token.value.startswith("fvc") and [word.value[:4] or word.role for word in tokens[-2:]] == ["fev1", "/"]:
                token = token._replace(start=tokens[-2].start, value="fev1_fvc")  # FEV1 (...) / FVC (...)
                del tokens[-2:]
                if index < len(words) and words[index].role == "!":
                    token, index = token._replace(end=words[index].end), index + 1
            if _repeats_in_a_list(tokens, token):
                token = token._replace(role="k")
            if unit != NO_UNIT:
                units[len(tokens)] = unit
        tokens.append(token)
    return Passage(text, tokens, "".join([token.role for token in tokens]), units)


def is_scale(name: Token) -> bool:
    return bool(rules(name.value.partition(" ")[0]).better)


def _stages_a_cancer(text: str, tokens: list[Token], index: int) -> bool:
    """The nearest disease in the sentence says what is staged.

    With none, only a Roman numeral counts, away from unknown words. Trials have stages too: "Stage 2: adults with...".
    """
    if _STAGE_OF_A_TRIAL.match(text, tokens[index].end):
        return False
    roman = any(token.number and token.number.digits.islower() for token in tokens[index + 1 : index + 4])
    cues = []
    beside = ""
    for side in (tokens[index + 1 : index + 16], tokens[max(index - 12, 0) : index][::-1]):
        words = [token for token in side if token.role not in "nmk-t|/(ope" and token.value != _STAGE]
        beside += words[0].role if words else ""
        distance = 0
        for token in words:
            if token.role == ".":
                break
            if token.role in "CS" or token.value in _STAGED_OTHERWISE:
                cues.append((distance, token.role == "C"))
                break
            distance += 4 if token.role in ",&q" else 1
    if cues:
        distance, is_cancer = min(cues)
        return is_cancer and (roman or distance <= 4)
    return roman and "w" not in beside


def _extend(text: str, words: list[Token], name: Token, index: int) -> tuple[Token, int, Unit]:
    """Take in what follows a name. A second name for the same thing narrows it: "blood pressure (systolic)"."""
    unit = NO_UNIT
    while index < len(words):
        following = [words[index]]
        role = following[0].role
        if role == "(":
            ahead = words[index : index + _LONGEST_BRACKET]
            following = ahead[: _bracket_length(ahead)]
            if not following:
                break
            inside = parse_unit(text[following[0].end : following[-1].start].removeprefix("in "))
            if inside not in (NO_UNIT, UNKNOWN) and takes(name.value.partition(" ")[0], inside):
                name, index, unit = name._replace(end=following[-1].end), index + len(following), inside
                continue
            if not _explains(text, following[1:-1]):
                break
        elif role in "/-|," and index + 1 < len(words) and words[index + 1].value == name.value:
            following.append(words[index + 1])
        elif role not in "mV" and not (role == "k" and is_scale(name)):
            break
        others = [other for token in following if token.role == "V" for other in token.value.split()]
        if others:
            shared = [variable for variable in name.value.split() if variable in others]
            if not shared:
                break
            name = name._replace(value=" ".join(shared), needs_unit=False if role != "(" else name.needs_unit)
        name, index = name._replace(end=following[-1].end), index + len(following)
    return name, index, unit


def _bracket_length(tokens: list[Token]) -> int:
    depth = 0
    for length, token in enumerate(tokens, 1):
        depth += (token.role == "(") - (token.role == ")")
        if depth == 0:
            return length
    return 0


def _explains(text: str, inside: list[Token]) -> bool:
    """Whether a bracket holds only other words for the name, or an abbreviation."""
    if len(inside) == 1 and inside[0].role == "w":
        return text[inside[0].start : inside[0].end].isupper()
    return all(token.role in "Vmk/|&,()-" for token in inside)


def _repeats_in_a_list(before: list[Token], name: Token) -> bool:
    """The second "stage" of "stage III or stage IV" belongs to the limit."""
    if not before or before[-1].role not in "-t|&,/" or not is_scale(name):
        return False
    recent = before[-24:]
    found = _REPEATS_IN_A_LIST.search("".join(token.role for token in recent))
    return found is not None and recent[found.start()].value == name.value


def variable_named(words: str) -> Variable | None:
    """The variable that a column heading or a test's display name stands for, if it is exactly one."""
    plain = re.sub(r"\[[^\[\]]*\]|\b(?:in (?:serum|plasma|blood)|by automated count)\b.*", "", words, flags=re.I)
    if known := VARIABLES.get(plain.strip().lower().replace(" ", "_")):
        return known
    passage = read_passage(plain.replace("_", " "))
    if not re.fullmatch(r"[m,]*V[m,f]*", passage.roles):
        return None
    name = passage.tokens[passage.roles.index("V")]
    return None if name.needs_unit else VARIABLES.get(name.value)
