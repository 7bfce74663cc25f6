"""Everything that is read from a trial's words."""

from dataclasses import dataclass

from ctdb.language.criteria import split
from ctdb.language.facts import Mention
from ctdb.language.requirements import Requirement, read_requirements
from ctdb.language.vocabulary import find_condition, find_mentions
from ctdb.trial import Trial


@dataclass(frozen=True, slots=True)
class Reading:
    trial: Trial
    conditions: tuple[list[Mention], ...]
    title: list[Mention]
    requirements: list[Requirement]


def read_trial(trial: Trial) -> Reading:
    conditions = tuple(find_condition(name) for name in trial.conditions)
    title = find_mentions(trial.brief_title)
    own_concepts = {mention.concept_id for mentions in (*conditions, title) for mention in mentions}
    criteria = split(trial.eligibility) if trial.eligibility else []
    return Reading(
        trial,
        conditions,
        title,
        read_requirements(criteria, own_concepts, bool(trial.healthy_volunteers), trial.age_years),
    )
