"""A read trial as rows of the public tables, in each table's column order."""

from collections.abc import Sequence

from ctdb.language.facts import Interval, Mention
from ctdb.language.places import locate
from ctdb.language.quantities import VARIABLES
from ctdb.language.reading import Reading
from ctdb.language.requirements.results import Entity, Range
from ctdb.store.numbers import number_literal, range_literal
from ctdb.trial import Contact, Site, Trial

Row = tuple[object, ...]

# More than a trial may have, so that a criterion's id follows from its document's.
_CRITERIA_PER_DOCUMENT = 10_000


def rows_of(reading: Reading, document_id: int) -> dict[str, list[Row]]:
    """By table name, parents first."""
    trial, nct_id = reading.trial, reading.trial.nct_id
    listed: dict[str, Sequence[Row]] = {
        "conditions": [
            (name, _longest(found)) for name, found in zip(trial.conditions, reading.conditions, strict=True)
        ],
        "keywords": [*((name, False) for name in trial.keywords), *((name, True) for name in trial.mesh_terms)],
        "interventions": [(each.name, each.intervention_type) for each in trial.interventions],
        "sites": [
            (s.name, s.city, s.state, s.zip, s.country, s.status, *_coordinates(s), *_contact(s.contact))
            for s in trial.sites
        ],
    }
    return {
        "trials": [_trial(trial)],
        **{table: [(nct_id, place, *row) for place, row in enumerate(rows, 1)] for table, rows in listed.items()},
        **_criteria(reading, document_id * _CRITERIA_PER_DOCUMENT),
    }


def _trial(trial: Trial) -> Row:
    return (
        *(trial.nct_id, trial.brief_title, trial.official_title, trial.brief_summary, trial.detailed_description),
        *(trial.overall_status, trial.phase, trial.study_type, trial.enrollment, trial.sponsor),
        *(trial.start_date, trial.completion_date, trial.last_update_posted_date),
        *(trial.sex, trial.healthy_volunteers, trial.eligibility),
        *(age and number_literal(age.years.low) for age in (trial.min_age, trial.max_age)),
        range_literal(trial.age_years),
        *_contact(trial.contact),
    )


def _coordinates(site: Site) -> Row:
    if site.latitude is not None and site.longitude is not None:
        return site.latitude, site.longitude
    return locate(site.city, site.state, site.country) or (None, None)


def _contact(contact: Contact | None) -> Row:
    return (contact.name, contact.phone, contact.email) if contact else (None, None, None)


def _longest(mentions: Sequence[Mention]) -> str | None:
    return max(mentions, key=lambda mention: len(mention.text)).concept_id if mentions else None


def _criteria(reading: Reading, base_id: int) -> dict[str, list[Row]]:
    nct_id = reading.trial.nct_id
    criteria: list[Row] = []
    entities: list[Row] = []
    ranges: list[Row] = []
    depths: dict[int | None, int] = {None: -1}
    for each, unlinked in zip(reading.requirements, reading.unlinked, strict=True):
        criterion = each.criterion
        id = base_id + criterion.position
        depth = depths[criterion.position] = depths[criterion.parent] + 1
        criteria.append(
            (
                *(id, nct_id, criterion.kind, criterion.position, criterion.text),
                *(criterion.parent and base_id + criterion.parent, depth, criterion.logic, criterion.cohort),
                *(each.clauses, each.open_clauses, each.child_clauses, each.needs_all_children),
            )
        )
        entities += [
            (id, place, nct_id, *_entity(entity)) for place, entity in enumerate((*each.entities, *unlinked), 1)
        ]
        ranges += [(id, place, nct_id, *_range(limit, criterion.text)) for place, limit in enumerate(each.ranges, 1)]
    return {"criteria": criteria, "entities": entities, "ranges": ranges}


def _entity(entity: Entity) -> Row:
    mention, context, scope = entity.mention, entity.context, entity.scope
    return (
        *(mention.text, mention.start, entity.clauses, scope.sex, mention.category, mention.concept_id or None),
        *(context.negated, context.family, context.historical, context.hypothetical or context.uncertain),
        *(entity.required, entity.wanted, scope.subject, scope.ever, number_literal(scope.within_days)),
        *(" ".join(scope.qualifiers) or None, " ".join(scope.except_concepts) or None),
    )


def _range(limit: Range, text: str) -> Row:
    comparison, allowed = limit.comparison, limit.allowed
    start, end = min(comparison.name[0], comparison.limit[0]), max(comparison.name[1], comparison.limit[1])
    lowest, highest = (allowed[0], allowed[-1]) if allowed else (Interval(), Interval())
    return (
        *(text[start:end], start, limit.clauses, limit.sex),
        *(comparison.variable, VARIABLES[comparison.variable].unit or None, comparison.relative_to),
        None if allowed is None else "{" + ",".join(map(range_literal, allowed)) + "}",
        *(number_literal(lowest.low), None if lowest.low is None else lowest.low_inclusive),
        *(number_literal(highest.high), None if highest.high is None else highest.high_inclusive),
        limit.decisive,
    )
