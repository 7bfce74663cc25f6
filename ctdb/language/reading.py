"""Everything that is read from a trial's words."""

from dataclasses import dataclass

from ctdb.language.criteria import split
from ctdb.language.extraction import RULES, Extractor, using
from ctdb.language.facts import Mention
from ctdb.language.requirements import Requirement, read_requirements
from ctdb.language.vocabulary import find_condition
from ctdb.trial import Trial


@dataclass(frozen=True, slots=True)
class Reading:
    trial: Trial
    conditions: tuple[list[Mention], ...]
    title: list[Mention]
    requirements: list[Requirement]


def read_trial(trial: Trial, extractor: Extractor = RULES) -> Reading:
    conditions = tuple(find_condition(name) for name in trial.conditions)
    criteria = split(trial.eligibility) if trial.eligibility else []
    extractor.expect([trial.brief_title, *(criterion.text for criterion in criteria)])
    title = extractor.find_mentions(trial.brief_title)
    own_concepts = {mention.concept_id for mentions in (*conditions, title) for mention in mentions}
    with using(extractor):
        requirements = read_requirements(criteria, own_concepts, bool(trial.healthy_volunteers), trial.age_years)
    return Reading(trial, conditions, title, requirements)
