"""What a criterion's words deny, where that differs from what its logic must negate.

"Unable to stop warfarin" and "steroids are not allowed" already shape a requirement through their other words, and a
negation would flip it twice. Such cues get the category `barred`. The logic also needs the whole scope of "no pain
medication", although the pain is not denied: that target is `incidental`. Both change `Context.negated` alone.
"""

import re
from collections.abc import Iterator, Sequence

from ctdb.language.context.cues import Cue
from ctdb.language.context.phrases import any_of
from ctdb.language.context.rules import barring_phrases
from ctdb.language.facts import Span

_NEAR_WORDS = 7
_FAR_WORDS = 7
# A numeric limit keeps the logic's reading, as the values that it allows follow from it.
_LIMIT = re.compile(r"[<>≤≥=Ⅰ-Ⅴ]|(?<![\w-])(?<![Tt]ype )\d|\b(?:[IV]+[A-Da-d]?|[A-C])\b(?<!itis .)|" + any_of("limit"))
_BREAK = re.compile(rf"[,;:()]|{any_of('clause')}", re.I)
_WORDS = r"(?:[\w'-]+[ -]){0,3}?"
# What stands between two targets of one list, and before an example.
_LISTED = re.compile(rf"\)?(?: [\w-]+){{0,2}}? ?(?:,|,? (?:n?or|and|and ?/ ?or) |/) ?{_WORDS}", re.I)
_ASIDE = re.compile(r"\([^()]*\)|^\)")
_ITEM_BREAK = re.compile(r"[,:]|\bn?or\b", re.I)
_EXAMPLE = re.compile(rf"(?: \w+)?,? ?\(?{any_of('example')}[.,: ]+(?:the use of )?{_WORDS}", re.I)
_OPENS_EXAMPLES = re.compile(rf":|{any_of('example')}", re.I)
_ASPECT = re.compile(rf" {any_of('denied_aspect')}", re.I)
_CIRCUMSTANCE = re.compile(any_of("circumstance"), re.I)
_TEST = re.compile(r"\b(?:tests?|testing|scan)$", re.I)
_PURPOSE = re.compile(any_of("purpose"), re.I)
_HINDERS = re.compile(any_of("hindering"))
_NOT = re.compile(r"not$|'t$", re.I)
_SPENT = re.compile(rf" be (?!{any_of('received')})\w+ed\b| (?!{any_of('have')}|be\b)[^,(:]+[,(:]", re.I)
# "Therapy for prior cancer is not allowed" bars the therapy.
_AIM = re.compile(rf"(?:\bfor|\bto (?:prevent|treat|achieve)) {_WORDS}$", re.I)
_OWN_VERB = re.compile(r" (?:is|are) ", re.I)


def wording_cues(
    text: str, sentence: Span, targets: Sequence[Span], governing: Sequence[tuple[Cue, ...]]
) -> Iterator[tuple[int, Cue]]:
    """Each `barred` or `incidental` cue of a sentence, with the index of its target. The targets are in order."""
    bars = dict(_bars(text, sentence, targets))
    if not bars and not any(governing):
        return
    last_end, last_denial = 0, None
    for index, (target, cues) in enumerate(zip(targets, governing, strict=True)):
        negations = [cue for cue in cues if cue.category == "negated"]
        denial = negations[0] if len(negations) == 1 else None
        if not (denial or last_denial or index in bars):
            last_end = target[1]
            continue
        if _LIMIT.search(text[slice(*target)]):
            continue
        if denial and _is_incidental(text, denial, target, last_end, last_denial is not None):
            yield index, Cue("incidental", denial.start, denial.end)
            denial = None
        elif not negations:
            denial = bars.get(index) or (last_denial if _goes_on(text, last_denial, last_end, target) else None)
            if denial:
                yield index, Cue("barred", denial.start, denial.end)
        last_end, last_denial = target[1], denial


def _bars(text: str, sentence: Span, targets: Sequence[Span]) -> Iterator[tuple[int, Cue]]:
    """Each barring cue, with the index of a target that it governs."""
    for start, end, (reach, *_) in barring_phrases().find(text, *sentence):
        cue = Cue("barred", start, end)
        index = next((index for index, target in enumerate(targets) if target[1] > start), len(targets))
        if reach == "subject":
            yield from ((each, cue) for each in _subjects(text, start, targets[:index]))
        elif reach == "examples":
            if opening := _OPENS_EXAMPLES.search(text, end, sentence[1]):
                yield from ((each, cue) for each, target in enumerate(targets) if target[0] >= opening.end())
        elif index < len(targets) and _reaches(text, reach, (start, end), targets[index]):
            yield index, cue


def _reaches(text: str, reach: str, cue: Span, target: Span) -> bool:
    if target[0] < cue[1]:  # "failure to thrive" is a name
        return reach == "itself" and target == cue
    gap = text[cue[1] : target[0]]
    return (reach == "object" and _is_near(gap)) or (reach == "next" and not gap.strip(" -"))


def _is_near(gap: str) -> bool:
    return len(gap.split()) <= _NEAR_WORDS and not _BREAK.search(gap)


def _subjects(text: str, cue_start: int, targets: Sequence[Span]) -> Iterator[int]:
    """The last of the targets, and those listed with it."""
    following, is_first = cue_start, True
    for index, (start, end) in reversed(list(enumerate(targets))):
        gap = text[end:following]
        is_short_form = gap.strip() == "(" and ")" in text[following:cue_start]
        if not (_is_near(_ASIDE.sub("", gap)) if is_first else _is_listed(gap) or is_short_form):
            return
        following = start
        if not (is_first and _AIM.search(text, max(0, start - 40), start)):
            is_first = False
            yield index


def _is_listed(gap: str) -> bool:
    return bool(_LISTED.fullmatch(gap)) and not _BREAK.search(gap.replace(",", "").lstrip(")"))


def _goes_on(text: str, denial: Cue | None, last_end: int, target: Span) -> bool:
    """Whether a target shares the denial of the one before: as its short form, an example, or the next of a list."""
    if denial is None:
        return False
    gap, word = text[last_end : target[0]], text[denial.start : denial.end].lower()
    if gap.strip() == "(" and text.startswith(")", target[1]):
        return True
    if _EXAMPLE.fullmatch(gap):
        return not _HINDERS.search(word)  # "illness that precludes exercise, such as angina"
    scope = text[denial.end : target[0]]
    if scope.count(")") > scope.count("(") or _PURPOSE.search(gap) or " with " in gap:
        return False
    return denial.end < last_end and word != "non" and _is_listed(gap)


def _is_incidental(text: str, denial: Cue, target: Span, last_end: int, last_is_denied: bool) -> bool:
    start, end = target
    if text[denial.start : denial.end].lower() == "negative":
        return bool(_TEST.search(text, start, end))  # the test was done; what it looks for is denied
    if denial.start >= end:
        return False
    gap = text[max(denial.end, last_end) : start]
    item = _ITEM_BREAK.split(gap)[-1]
    if _ASPECT.match(text, end) or _CIRCUMSTANCE.search(item) or len(item.split()) > _FAR_WORDS:
        return True
    if "," in gap and _OWN_VERB.match(text, end):
        return True
    if last_end > denial.end:
        return not last_is_denied and _is_listed(gap)  # "no arrhythmia on ECG or telemetry"
    # A verb has taken the negation: "cannot read the form (blindness, dementia)".
    return bool(_NOT.search(text, denial.start, denial.end) and _SPENT.match(gap))
