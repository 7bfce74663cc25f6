"""Mentions that are listed together, so that what is said of one is said of all."""

import re
from dataclasses import dataclass

from ctdb.language.facts import Mention

TREATMENTS = ("drug", "procedure", "device")

_DOSE_WORD = (
    r"(?:x ?)?\d[\w./%-]{0,12}|mg|mcg|g|ml|units?|iu|auc|cycles?|puffs?|tabs?|tablets?|capsules?|inhaler|injections?"
    r"|infusions?|drip|gtt|taper|course|therapy|treatment|placement|implantation|er|xr|sr|po|iv|sq|sc|by mouth|prn"
    r"|(?:once|twice|every|per|a) (?:day|week|month|night|morning)|once|twice|daily|nightly|weekly|monthly"
    r"|q\w{1,5}|[bt]id|q"
)
# "metformin[ 500 mg twice daily]"
DOSE = re.compile(rf"(?: {{1,8}}(?:{_DOSE_WORD})(?![\w/])){{0,10}}", re.I)
_FUNCTION_WORD = (
    r"and|or|but|with|without|on|off|in|of|for|to|by|at|from|after|before|since|during|despite|due|because|as|then|now"
    r"|no|not|is|are|was|were|has|have|had|who|which|that|s?he|takes|uses|continues?|remains"
)
# What may stand between a word and the thing that it governs: "needs[ a left ]hip replacement"
MODIFIERS = rf"(?:(?!(?:{_FUNCTION_WORD})\b)[\w']{{1,20}}(?<!ed)[ /-]){{0,3}}"
_JOINED = re.compile(
    rf"{DOSE.pattern}(?: ?\([^()]{{0,40}}\))?(?:(?P<closes>,? (?:and|or|plus|&) | ?[/+] ?|-)|, ){MODIFIERS}", re.I
)


@dataclass(frozen=True, slots=True)
class Series:
    """What stands before `first` speaks of the mention, and so does what follows `last`."""

    first: Mention
    last: Mention


def find_series(note: str, mentions: list[Mention]) -> dict[Mention, Series]:
    """Of a sentence. Only a closed list shares what follows it: "A and B were stopped", but not "A, B was stopped"."""
    runs: list[list[tuple[Mention, bool]]] = []
    for before, mention in zip([None, *mentions], mentions, strict=False):
        is_alike = before and (before.category in TREATMENTS) == (mention.category in TREATMENTS)
        if before and is_alike and (joint := _JOINED.fullmatch(note, before.end, mention.start)):
            runs[-1].append((mention, bool(joint["closes"])))
        else:
            runs.append([(mention, False)])
    series = {}
    for run in runs:
        last = None
        for mention, closes in reversed(run):
            series[mention] = Series(run[0][0], last or mention)
            last = last or (mention if closes else None)
    return series
