"""The public schema. Comments here become the database's comments and the schema page."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Date,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Numeric,
    SmallInteger,
    Table,
    Text,
    text,
)
from sqlalchemy.dialects.postgresql import NUMMULTIRANGE, NUMRANGE

metadata = MetaData(
    schema="ctdb",
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_name)s_key",
        "ck": "%(table_name)s_%(constraint_name)s_check",
    },
)


def required(name: str, type_: Any, comment: str, *constraints: ForeignKey) -> Column[Any]:
    return Column(name, type_, *constraints, nullable=False, comment=comment)


def optional(name: str, type_: Any, comment: str, *constraints: ForeignKey) -> Column[Any]:
    return Column(name, type_, *constraints, comment=comment)


def key(name: str, type_: Any, comment: str, *constraints: ForeignKey) -> Column[Any]:
    return Column(name, type_, *constraints, primary_key=True, autoincrement=False, comment=comment)


def of_trial() -> ForeignKey:
    return ForeignKey("ctdb.trials.nct_id", ondelete="CASCADE")


def of_criterion() -> ForeignKey:
    return ForeignKey("ctdb.criteria.id", ondelete="CASCADE")


def of_concept() -> ForeignKey:
    return ForeignKey("ctdb.concepts.concept_id")


def listed_by_trial() -> tuple[Column[Any], Column[Any]]:
    return key("nct_id", Text, "The trial.", of_trial()), key("position", Integer, "Order in the record, from 1.")


def contact_columns(whose: str) -> list[Column[Any]]:
    return [optional(f"contact_{part}", Text, f"The {part} of {whose}.") for part in ("name", "phone", "email")]


def found_in_criterion() -> list[Column[Any]]:
    return [
        key("criterion_id", BigInteger, "The criterion.", of_criterion()),
        key("position", Integer, "Order in the criterion, from 1."),
        required("nct_id", Text, "The trial.", of_trial()),
        required("text", Text, "The words, as written."),
        required("start_offset", Integer, "Where the words start in the criterion's text, from 0."),
        required("clauses", BigInteger, "Bit mask of the criterion's clauses that this row can satisfy."),
        optional("applies_to_sex", Text, "FEMALE or MALE when it binds only that sex."),
    ]


concepts = Table(
    "concepts",
    metadata,
    key("concept_id", Text, "MESH:, MONDO: or CTDB: and the source's identifier."),
    required("name", Text, "The preferred name."),
    required("category", Text, "condition, symptom, drug, procedure, test, device, behaviour, state or biomarker."),
    comment="A concept of the vocabulary.",
)

concept_names = Table(
    "concept_names",
    metadata,
    key("name", Text, "In lower case."),
    key("concept_id", Text, "The concept.", of_concept()),
    comment="A name or common synonym of a concept.",
)

concept_parents = Table(
    "concept_parents",
    metadata,
    key("concept_id", Text, "The narrower concept.", of_concept()),
    key("parent_id", Text, "The concept of which it is a kind.", of_concept()),
    Index("concept_parents_parent_id_idx", "parent_id"),  # ctdb.descendants
    comment="An is-a link.",
)

variables = Table(
    "variables",
    metadata,
    key("variable", Text, "The name that ranges and patients use."),
    required("label", Text, "The name for people."),
    optional("unit", Text, "The one unit in which its values are stored."),
    optional("loinc", Text, "Its LOINC code."),
    optional("usual_uln_min", Numeric, "The lowest upper limit of normal that laboratories commonly use."),
    optional("usual_uln_max", Numeric, "The highest upper limit of normal that laboratories commonly use."),
    optional("usual_lln_min", Numeric, "The lowest lower limit of normal that laboratories commonly use."),
    optional("usual_lln_max", Numeric, "The highest lower limit of normal that laboratories commonly use."),
    comment="A lab test, vital sign or scale.",
)

trials = Table(
    "trials",
    metadata,
    key("nct_id", Text, "The registry's identifier."),
    required("brief_title", Text, "The short title."),
    optional("official_title", Text, "The protocol's title."),
    optional("brief_summary", Text, "The short description."),
    optional("detailed_description", Text, "The long description."),
    optional("overall_status", Text, "RECRUITING, COMPLETED and so on, spelled as in the registry's API."),
    optional("phase", Text, "PHASE1, PHASE1/PHASE2 and so on."),
    optional("study_type", Text, "INTERVENTIONAL, OBSERVATIONAL or EXPANDED_ACCESS."),
    optional("enrollment", BigInteger, "The planned or actual number of participants."),
    optional("sponsor", Text, "The lead sponsor."),
    optional("start_date", Date, "The start; the first of the month or year where the record gives no more."),
    optional("completion_date", Date, "The planned or actual end."),
    optional("last_update_posted_date", Date, "When the registry last changed the record."),
    required("sex", Text, "ALL, FEMALE or MALE."),
    optional("healthy_volunteers", Boolean, "Whether people without the condition may join."),
    optional("eligibility", Text, "The eligibility text, unsplit."),
    optional("min_age_years", Numeric, "The registry's minimum age, in years."),
    optional("max_age_years", Numeric, "The registry's maximum age, in years."),
    required("age_range", NUMRANGE, "The ages that pass, in years: [min, max + 1 unit)."),
    *contact_columns("the central contact"),
    CheckConstraint("sex IN ('ALL', 'FEMALE', 'MALE')", name="sex"),
    Index("trials_words_idx", text("ctdb.words(brief_title)"), postgresql_using="gin"),  # analysts' title search
    comment="A trial.",
)

conditions = Table(
    "conditions",
    metadata,
    *listed_by_trial(),
    required("name", Text, "The condition, as written."),
    optional("concept_id", Text, "The concept of the longest phrase in it that the vocabulary knows.", of_concept()),
    Index("conditions_concept_id_idx", "concept_id"),  # trials for a disease
    comment="A condition that a trial studies.",
)

keywords = Table(
    "keywords",
    metadata,
    *listed_by_trial(),
    required("name", Text, "The keyword."),
    required("is_mesh", Boolean, "True for a MeSH heading that the registry assigned, false for the sponsor's own."),
    comment="A keyword of a trial.",
)

interventions = Table(
    "interventions",
    metadata,
    *listed_by_trial(),
    required("name", Text, "The intervention, as written."),
    optional("intervention_type", Text, "DRUG, DEVICE, BEHAVIORAL and so on."),
    comment="An intervention of a trial.",
)

sites = Table(
    "sites",
    metadata,
    *listed_by_trial(),
    optional("name", Text, "The facility."),
    optional("city", Text, "Its city."),
    optional("state", Text, "Its state or province."),
    optional("zip", Text, "Its postal code."),
    optional("country", Text, "Its country."),
    optional("status", Text, "The site's own recruitment status."),
    optional("latitude", Double, "Degrees north: the record's own, or else those of its city, if known."),
    optional("longitude", Double, "Degrees east, from the same source as latitude."),
    *contact_columns("the site's contact"),
    Index("sites_place_idx", "latitude", "longitude"),  # the sites near a patient
    comment="A place where a trial runs.",
)

criteria = Table(
    "criteria",
    metadata,
    key("id", BigInteger, "Changes when the trial's record does."),
    required("nct_id", Text, "The trial.", of_trial()),
    required("kind", Text, "inclusion or exclusion: the heading that it stands under."),
    required("position", Integer, "Order in the eligibility text, from 1."),
    required("text", Text, "The criterion on one line, without its bullet."),
    optional("parent_id", BigInteger, "The criterion whose list it belongs to.", of_criterion()),
    required("depth", SmallInteger, "0 at the top level, 1 in a list, and so on."),
    required("logic", Text, "all or any: how many of its children must apply, as written."),
    optional("cohort", Text, "The cohort that it binds; null when it binds all."),
    required("clauses", BigInteger, "Bit mask of its clauses. It passes when each has a part that passes."),
    required("open_clauses", BigInteger, "The clauses with a part that was not understood. They never fail."),
    required("child_clauses", BigInteger, "The clauses that its list of children can satisfy."),
    required("needs_all_children", Boolean, "Whether its list passes only when every child passes."),
    CheckConstraint("kind IN ('inclusion', 'exclusion')", name="kind"),
    CheckConstraint("logic IN ('all', 'any')", name="logic"),
    Index("criteria_nct_id_idx", "nct_id"),  # ctdb.criterion_verdicts
    Index("criteria_parent_id_idx", "parent_id", postgresql_where="parent_id IS NOT NULL"),  # cascading deletes
    Index("criteria_words_idx", text("ctdb.words(text)"), postgresql_using="gin"),  # analysts' full-text search
    comment="A single inclusion or exclusion criterion.",
)

entities = Table(
    "entities",
    metadata,
    *found_in_criterion(),
    required("category", Text, "The concept's category."),
    optional("concept_id", Text, "The concept.", of_concept()),
    required("negated", Boolean, "Negated as written, whatever the heading."),
    required("family", Boolean, "Said of a relative."),
    required("historical", Boolean, "Said of the past."),
    required("hypothetical", Boolean, "Planned, possible or conditional."),
    optional("required", Boolean, "True: must have. False: must not have. Null unless the mention alone decides."),
    optional("wanted", Boolean, "Whether having it helps or harms, alone or not. Null when it plays no part."),
    required("subject", Text, "Who must have it to count: patient, family or either; allergy for an allergy to it."),
    required("ever", Boolean, "Whether it counts when it is over."),
    optional("within_days", Numeric, "It counts only this recently."),
    optional("qualifiers", Text, "It counts only with each of these space-separated words; a|b means either."),
    optional("except_concepts", Text, "Space-separated ids of kinds that do not count, such as the trial's disease."),
    Index("entities_nct_id_idx", "nct_id"),  # ctdb.criterion_verdicts
    Index("entities_concept_id_idx", "concept_id"),  # trials that name a concept
    comment="A mention in a criterion. One that only the NER classifier knows has no concept, and decides nothing.",
)

ranges = Table(
    "ranges",
    metadata,
    *found_in_criterion(),
    required("variable", Text, "What is limited.", ForeignKey("ctdb.variables.variable")),
    optional("unit", Text, "The variable's unit."),
    optional("relative_to", Text, "uln or lln when the numbers are multiples of a limit of normal."),
    optional("allowed", NUMMULTIRANGE, "The values that pass, under either heading. Null when that is in doubt."),
    optional("allowed_min", Numeric, "The lowest bound of allowed; null when there is none."),
    optional("allowed_min_inclusive", Boolean, "Whether allowed_min itself passes."),
    optional("allowed_max", Numeric, "The highest bound of allowed; null when there is none."),
    optional("allowed_max_inclusive", Boolean, "Whether allowed_max itself passes."),
    required("decisive", Boolean, "Whether this row alone can fail the trial."),
    Index("ranges_nct_id_idx", "nct_id"),  # ctdb.criterion_verdicts
    Index("ranges_variable_idx", "variable"),  # the limits on one test
    comment="A numeric limit in a criterion.",
)
