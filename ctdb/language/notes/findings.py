"""Every mention in a note, with what the note says of it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

from ctdb.language.context import Cue, context_of
from ctdb.language.extraction import find_mentions, read_context
from ctdb.language.facts import Finding, Mention, Span
from ctdb.language.notes.demographics import Demographics, about_relatives
from ctdb.language.notes.frames import Frames
from ctdb.language.notes.naive import treatment_naive
from ctdb.language.notes.narrowing import attached, limits_of_denial
from ctdb.language.notes.oncology import find_shorthand, is_metastatic
from ctdb.language.notes.pregnancy import find_gestations, with_pregnancies_timed
from ctdb.language.notes.results import with_answer, with_result
from ctdb.language.notes.sections import PLANS, Section, section_at
from ctdb.language.notes.senses import reconsidered
from ctdb.language.notes.series import TREATMENTS, find_series
from ctdb.language.notes.times import find_times
from ctdb.language.notes.timing import Clock, Timing
from ctdb.language.qualifiers import Qualifier, find_qualifiers
from ctdb.language.traits import named as concepts_named
from ctdb.language.vocabulary import concept

_SECTION_SAYS = {
    "family history": "family",
    "past history": "historical",
    "differential": "uncertain",
    "denials": "uncertain",
    "immunizations": "hypothetical",
    "instructions": "hypothetical",
    "prevention": "hypothetical",
}
# Their headings have the word "history", and they tell of the present.
_PRESENT_HISTORIES = ("present illness", "social history")
_ALLERGIC_TO = re.compile(
    r"\b(?:allerg(?:y|ies|ic)|hypersensitiv\w+|anaphylaxis|reactions?) (?:to|include|includes) "
    r"(?:(?!\b(?:on|takes?|taking|but|so|is|was|has|had|given|received|treated|started|uses)\b)[^.;\n]){0,120}\Z",
    re.I,
)
_ALLERGY_AFTER = re.compile(
    r"(?: (?:and|or) \w{1,30})?[ (-]{1,2}(?:allerg(?:y|ies|ic(?! to| \w+itis))|hypersensitivity)\b", re.I
)
# "Came to the clinic to have her [vaccine]", "referred for an elective [hysterectomy]"
_CAME_FOR = re.compile(
    r"\b(?:came|comes|presents|presenting|here|referred|visits|visiting|arrives)\b[^.;,\n]{0,30} "
    r"(?:to (?:have|get|receive|undergo|start|discuss)|for) "
    r"(?:(?:an?|his|her|the|annual|first|elective|routine) ){0,3}\Z",
    re.I,
)
_LABEL = re.compile(r"(?: (?:history|hx|status|use))? ?:", re.I)
_NO_LONGER = re.compile(r"no longer", re.I)


def find_findings(note: str, sections: list[Section], patient: Demographics) -> list[Finding]:
    mentions = _with_implied(note, find_mentions(note))
    governing = read_context(note, [(mention.start, mention.end) for mention in mentions], "note")
    times = find_times(note, patient.age_years)
    starts, time_starts = [mention.start for mention in mentions], [time.start for time in times]
    findings: list[Finding] = []
    for sentence, relative in about_relatives(note, patient):
        first, last = (bisect_left(starts, edge) for edge in sentence)
        if not (own := mentions[first:last]):
            continue
        series = find_series(note, own)
        frames = Frames(note, sentence, series)
        clock = Clock(note, sentence, series, times[slice(*(bisect_left(time_starts, edge) for edge in sentence))])
        qualifiers = [
            Qualifier(each.start + sentence[0], each.end + sentence[0], each.name)
            for each in find_qualifiers(note[slice(*sentence)])
        ]
        read = []
        for mention, cues in zip(own, governing[first:last], strict=True):
            section = section_at(sections, mention.start)
            if section and mention.end <= section.body and not cues:
                continue  # the heading "Allergies:" reports no allergy
            name = section.name if section else None
            timing = clock.timing(mention, name)
            kept = with_result(note, mention, reconsidered(note, mention, cues, patient.introduction))
            kept = with_answer(note, sentence, mention, kept)
            if section and name in _PRESENT_HISTORIES:
                kept = [cue for cue in kept if cue.category != "historical" or cue.start >= section.body]
            if relative:
                kept.append(Cue("family", *relative))
            kept, timing = _framed(frames, mention, kept, timing, name)
            read.append(_finding(note, sentence, mention, kept, name, timing, attached(note, mention, own, qualifiers)))
        findings += _without_labels(note, with_pregnancies_timed(note, sentence, read))
    return sorted(findings + treatment_naive(note, findings), key=lambda finding: finding.mention.start)


def _with_implied(note: str, named: list[Mention]) -> list[Mention]:
    """In order. Shorthand counts where no name has taken its words."""
    named = sorted(named, key=lambda mention: mention.start)
    implied = []
    for start, end, names in (*find_shorthand(note, named), *find_gestations(note)):
        before = bisect_left(named, end, key=lambda mention: mention.start) - 1
        if (before < 0 or named[before].end <= start) and (found := concepts_named(names)):
            implied.append(Mention(start, end, note[start:end], found[0], concept(found[0]).category))
    return sorted(named + implied, key=lambda mention: mention.start)


def _framed(
    frames: Frames, mention: Mention, cues: list[Cue], timing: Timing, section: str | None
) -> tuple[list[Cue], Timing]:
    context = context_of(cues)
    is_past = context.historical or _SECTION_SAYS.get(section or "") == "historical"
    for cue in frames.cues(mention, timing, is_past):
        if context.negated and cue.category != "family":
            continue
        if cue.category in ("ended", "historical"):
            ended = timing.ended or cue.category == "ended"
            timing = replace(
                timing, current=False, ended=ended, is_past=True, words=(*timing.words, (cue.start, cue.end))
            )
        else:
            cues = [*cues, cue]
    if section == "allergies" and mention.category != "drug":  # the reaction
        timing = replace(timing, current=False, is_past=True)
    return cues, timing


def _finding(
    note: str,
    sentence: Span,
    mention: Mention,
    cues: list[Cue],
    section: str | None,
    timing: Timing,
    qualifiers: list[Qualifier],
) -> Finding:
    words = [
        (mention.start, mention.end),
        *timing.words,
        *((each.start, each.end) for each in cues),
        *((each.start, each.end) for each in qualifiers),
    ]
    if timing.ended:  # "no longer smokes" is no denial of having smoked
        cues = [cue for cue in cues if not _NO_LONGER.match(note, cue.start)]
    context, names = context_of(cues), {each.name for each in qualifiers}
    if is_metastatic(note, mention):
        names.add("metastatic")
    if section in _SECTION_SAYS:
        context = replace(context, **{_SECTION_SAYS[section]: True})
    is_given = timing.verb or timing.current or timing.is_past or context.historical or context.negated
    if section in PLANS and mention.category in TREATMENTS and not is_given:
        context = replace(context, hypothetical=True)
    if mention.category in TREATMENTS and _CAME_FOR.search(note, max(sentence[0], mention.start - 80), mention.start):
        context = replace(context, hypothetical=True)
    if context.negated:
        denial = next(cue for cue in cues if cue.category == "negated")
        names = limits_of_denial(note, mention, denial, sentence, qualifiers)
        if timing.is_timed:
            names = (names - {"limited"}) | {"recent"}
    if _is_allergen(note, sentence, mention, section):
        context, names = replace(context, hypothetical=True), names | {"allergy"}
    is_real = not (context.negated or context.hypothetical)
    current, ended = timing.current and is_real and not context.family, timing.ended and is_real
    if current or ended or (is_real and timing.is_past):
        context = replace(context, historical=not current)
    evidence = min(start for start, _ in words), max(end for _, end in words)
    return Finding(
        mention, context, evidence, current, ended, timing.days_ago if is_real else None, frozenset(names), section
    )


def _is_allergen(note: str, sentence: Span, mention: Mention, section: str | None) -> bool:
    if mention.category != "drug":
        return False
    return bool(
        section == "allergies"
        or _ALLERGIC_TO.search(note, max(sentence[0], mention.start - 140), mention.start)
        or _ALLERGY_AFTER.match(note, mention.end)
    )


def _without_labels(note: str, findings: list[Finding]) -> Iterator[Finding]:
    """In "Smoking: never smoker" the label asserts nothing; the value does."""
    last = {finding.mention.concept_id: finding for finding in findings}
    for finding in findings:
        if last[finding.mention.concept_id] is finding or not _LABEL.match(note, finding.mention.end):
            yield finding
