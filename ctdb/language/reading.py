"""Everything that is read from a trial's words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from ctdb.language.context import context_of
from ctdb.language.criteria import split
from ctdb.language.extraction import RULES, Extractor, using
from ctdb.language.facts import Criterion, Mention
from ctdb.language.requirements import Requirement, read_requirements
from ctdb.language.requirements.results import Entity
from ctdb.language.requirements.scanning import Scan, scan
from ctdb.language.vocabulary import find_condition
from ctdb.trial import Trial


@dataclass(frozen=True, slots=True)
class Reading:
    trial: Trial
    conditions: tuple[list[Mention], ...]
    title: list[Mention]
    requirements: list[Requirement]
    unlinked: list[list[Entity]]  # for each requirement


def read_trial(trial: Trial, extractor: Extractor = RULES) -> Reading:
    return read_trials([trial], extractor)[0]


def read_trials(trials: Sequence[Trial], extractor: Extractor = RULES) -> list[Reading]:
    """Faster than one at a time; see `scan`."""
    criteria = [split(trial.eligibility) if trial.eligibility else [] for trial in trials]
    texts = [criterion.text for own in criteria for criterion in own]
    extractor.expect([*(trial.brief_title for trial in trials), *texts])
    with using(extractor):
        scans = iter(scan(texts))
    return [
        _reading(trial, own, list(islice(scans, len(own))), extractor)
        for trial, own in zip(trials, criteria, strict=True)
    ]


def _reading(trial: Trial, criteria: Sequence[Criterion], scans: Sequence[Scan], extractor: Extractor) -> Reading:
    conditions = tuple(find_condition(name) for name in trial.conditions)
    title = extractor.find_mentions(trial.brief_title)
    own_concepts = {mention.concept_id for mentions in (*conditions, title) for mention in mentions}
    requirements = read_requirements(criteria, own_concepts, bool(trial.healthy_volunteers), trial.age_years, scans)
    return Reading(trial, conditions, title, requirements, [_unlinked(each, extractor) for each in requirements])


def _unlinked(requirement: Requirement, extractor: Extractor) -> list[Entity]:
    text = requirement.criterion.text
    if not (found := extractor.find_unlinked(text)):
        return []
    # The linked ones are targets too, since a cue's reach depends on what stands between.
    mentions = sorted([*found, *(each.mention for each in requirement.entities)], key=lambda each: each.start)
    governing = extractor.read_context(text, [(each.start, each.end) for each in mentions], "criterion")
    return [Entity(each, context_of(cues)) for each, cues in zip(mentions, governing, strict=True) if each in found]
