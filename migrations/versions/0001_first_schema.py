"""The first schema."""

import sqlalchemy as sa
from alembic import op
from pgvector.sqlalchemy import SPARSEVEC, VECTOR
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None

# Indexes depend on these, so they change only in a migration.
TEXT_SEARCH = r"""
CREATE TEXT SEARCH DICTIONARY ctdb_internal.stems (TEMPLATE = snowball, LANGUAGE = english);
CREATE TEXT SEARCH CONFIGURATION ctdb_internal.stemmed (COPY = simple);
ALTER TEXT SEARCH CONFIGURATION ctdb_internal.stemmed ALTER MAPPING FOR asciiword WITH ctdb_internal.stems;

CREATE FUNCTION ctdb_internal.plain_words(words text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(regexp_replace(normalize(words, NFD), '[\u0300-\u036f]', '', 'g'), '[^A-Za-z0-9 ]+', ' ', 'g');
COMMENT ON FUNCTION ctdb_internal.plain_words IS
'Drops accents and turns punctuation into spaces: the stock parser keeps AST/ALT whole and reads <LLN ... > as a tag.';

CREATE FUNCTION ctdb.words(words text) RETURNS tsvector
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN to_tsvector('ctdb_internal.stemmed', ctdb_internal.plain_words(words));
COMMENT ON FUNCTION ctdb.words IS
'A text''s stems, for @@ ctdb.words_query. Indexed on criteria.text and trials.brief_title.';
"""


def upgrade() -> None:
    op.execute(TEXT_SEARCH)
    op.execute("CREATE SEQUENCE ctdb_internal.document_ids MAXVALUE 134217727")
    op.create_table(
        "concepts",
        sa.Column(
            "concept_id",
            sa.Text(),
            autoincrement=False,
            nullable=False,
            comment="MESH:, MONDO: or CTDB: and the source's identifier.",
        ),
        sa.Column("name", sa.Text(), nullable=False, comment="The preferred name."),
        sa.Column(
            "category",
            sa.Text(),
            nullable=False,
            comment="condition, symptom, drug, procedure, test, device, behaviour, state or biomarker.",
        ),
        sa.PrimaryKeyConstraint("concept_id", name=op.f("concepts_pkey")),
        schema="ctdb",
        comment="A concept of the vocabulary.",
    )
    op.create_table(
        "trials",
        sa.Column("nct_id", sa.Text(), autoincrement=False, nullable=False, comment="The registry's identifier."),
        sa.Column("brief_title", sa.Text(), nullable=False, comment="The short title."),
        sa.Column("official_title", sa.Text(), nullable=True, comment="The protocol's title."),
        sa.Column("brief_summary", sa.Text(), nullable=True, comment="The short description."),
        sa.Column("detailed_description", sa.Text(), nullable=True, comment="The long description."),
        sa.Column(
            "overall_status",
            sa.Text(),
            nullable=True,
            comment="RECRUITING, COMPLETED and so on, spelled as in the registry's API.",
        ),
        sa.Column("phase", sa.Text(), nullable=True, comment="PHASE1, PHASE1/PHASE2 and so on."),
        sa.Column("study_type", sa.Text(), nullable=True, comment="INTERVENTIONAL, OBSERVATIONAL or EXPANDED_ACCESS."),
        sa.Column(
            "enrollment", sa.BigInteger(), nullable=True, comment="The planned or actual number of participants."
        ),
        sa.Column("sponsor", sa.Text(), nullable=True, comment="The lead sponsor."),
        sa.Column(
            "start_date",
            sa.Date(),
            nullable=True,
            comment="The start; the first of the month or year where the record gives no more.",
        ),
        sa.Column("completion_date", sa.Date(), nullable=True, comment="The planned or actual end."),
        sa.Column(
            "last_update_posted_date", sa.Date(), nullable=True, comment="When the registry last changed the record."
        ),
        sa.Column("sex", sa.Text(), nullable=False, comment="ALL, FEMALE or MALE."),
        sa.Column(
            "healthy_volunteers", sa.Boolean(), nullable=True, comment="Whether people without the condition may join."
        ),
        sa.Column("eligibility", sa.Text(), nullable=True, comment="The eligibility text, unsplit."),
        sa.Column("min_age_years", sa.Numeric(), nullable=True, comment="The registry's minimum age, in years."),
        sa.Column("max_age_years", sa.Numeric(), nullable=True, comment="The registry's maximum age, in years."),
        sa.Column(
            "age_range",
            postgresql.NUMRANGE(),
            nullable=False,
            comment="The ages that pass, in years: [min, max + 1 unit).",
        ),
        sa.Column("contact_name", sa.Text(), nullable=True, comment="The name of the central contact."),
        sa.Column("contact_phone", sa.Text(), nullable=True, comment="The phone of the central contact."),
        sa.Column("contact_email", sa.Text(), nullable=True, comment="The email of the central contact."),
        sa.CheckConstraint("sex IN ('ALL', 'FEMALE', 'MALE')", name=op.f("trials_sex_check")),
        sa.PrimaryKeyConstraint("nct_id", name=op.f("trials_pkey")),
        schema="ctdb",
        comment="A trial.",
    )
    op.create_index(
        "trials_last_update_posted_date_idx", "trials", ["last_update_posted_date"], unique=False, schema="ctdb"
    )
    op.create_index(
        "trials_words_idx",
        "trials",
        [sa.literal_column("ctdb.words(brief_title)")],
        unique=False,
        schema="ctdb",
        postgresql_using="gin",
    )
    op.create_table(
        "variables",
        sa.Column(
            "variable", sa.Text(), autoincrement=False, nullable=False, comment="The name that ranges and patients use."
        ),
        sa.Column("label", sa.Text(), nullable=False, comment="The name for people."),
        sa.Column("unit", sa.Text(), nullable=True, comment="The one unit in which its values are stored."),
        sa.Column("loinc", sa.Text(), nullable=True, comment="Its LOINC code."),
        sa.Column(
            "usual_uln_min",
            sa.Numeric(),
            nullable=True,
            comment="The lowest upper limit of normal that laboratories commonly use.",
        ),
        sa.Column(
            "usual_uln_max",
            sa.Numeric(),
            nullable=True,
            comment="The highest upper limit of normal that laboratories commonly use.",
        ),
        sa.Column(
            "usual_lln_min",
            sa.Numeric(),
            nullable=True,
            comment="The lowest lower limit of normal that laboratories commonly use.",
        ),
        sa.Column(
            "usual_lln_max",
            sa.Numeric(),
            nullable=True,
            comment="The highest lower limit of normal that laboratories commonly use.",
        ),
        sa.PrimaryKeyConstraint("variable", name=op.f("variables_pkey")),
        schema="ctdb",
        comment="A lab test, vital sign or scale.",
    )
    op.create_table(
        "batches",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False, comment="Order of writing."),
        sa.Column("added", sa.Integer(), nullable=False, comment="Documents written."),
        sa.Column("removed", sa.Integer(), nullable=False, comment="Documents replaced or removed."),
        sa.Column("written_at", sa.DateTime(timezone=True), nullable=False, comment="When."),
        sa.PrimaryKeyConstraint("id", name=op.f("batches_pkey")),
        schema="ctdb_internal",
        comment="One transaction of the loader, or all those before the last compaction.",
    )
    op.create_table(
        "postings",
        sa.Column("term", sa.Integer(), autoincrement=False, nullable=False, comment="The term's hash."),
        sa.Column("batch", sa.Integer(), autoincrement=False, nullable=False, comment="The batch."),
        sa.Column(
            "df_main", sa.Integer(), nullable=False, comment="Documents that gained the term, less those that lost it."
        ),
        sa.Column(
            "df_entities",
            sa.Integer(),
            nullable=False,
            comment="Documents that gained the term, less those that lost it.",
        ),
        sa.Column(
            "df_combined",
            sa.Integer(),
            nullable=False,
            comment="Documents that gained the term, less those that lost it.",
        ),
        sa.Column(
            "df_inclusion",
            sa.Integer(),
            nullable=False,
            comment="Documents that gained the term, less those that lost it.",
        ),
        sa.Column(
            "df_exclusion",
            sa.Integer(),
            nullable=False,
            comment="Documents that gained the term, less those that lost it.",
        ),
        sa.Column(
            "df_heading",
            sa.Integer(),
            nullable=False,
            comment="Documents that gained the term, less those that lost it.",
        ),
        sa.Column(
            "df_subjects",
            sa.Integer(),
            nullable=False,
            comment="Documents that gained the term, less those that lost it.",
        ),
        sa.Column(
            "entries",
            postgresql.ARRAY(sa.Integer()),
            nullable=False,
            comment="Ascending. The top bits hold the saturation in main; the rest, a document.",
        ),
        sa.PrimaryKeyConstraint("term", "batch", name=op.f("postings_pkey")),
        schema="ctdb_internal",
        comment="What one batch adds to a term's document frequencies and posting list.",
    )
    op.create_table(
        "stop_words",
        sa.Column("word", sa.Text(), autoincrement=False, nullable=False, comment="In lower case, unstemmed."),
        sa.PrimaryKeyConstraint("word", name=op.f("stop_words_pkey")),
        schema="ctdb_internal",
        comment="A word that is not searched for.",
    )
    op.create_table(
        "sync_marks",
        sa.Column(
            "selection",
            sa.Text(),
            autoincrement=False,
            nullable=False,
            comment="The registry's query string for the trials followed, or `stored` for those held here.",
        ),
        sa.Column(
            "complete_through",
            sa.Date(),
            nullable=True,
            comment="Every change up to this release of the registry is stored.",
        ),
        sa.Column(
            "pending_release", sa.Text(), nullable=True, comment="The release that an unfinished pass was reading."
        ),
        sa.Column(
            "page_token", sa.Text(), nullable=True, comment="The first page of that pass that is not wholly stored."
        ),
        sa.PrimaryKeyConstraint("selection", name=op.f("sync_marks_pkey")),
        schema="ctdb_internal",
        comment="How far the sync of one selection has come.",
    )
    op.create_table(
        "sync_retries",
        sa.Column("study", sa.Text(), autoincrement=False, nullable=False, comment="Its NCT number."),
        sa.PrimaryKeyConstraint("study", name=op.f("sync_retries_pkey")),
        schema="ctdb_internal",
        comment="A study that a sync rejected, and that every later sync asks for again.",
    )
    op.create_table(
        "versions",
        sa.Column(
            "part",
            sa.Text(),
            autoincrement=False,
            nullable=False,
            comment="What is versioned: the functions, the vocabulary, the embedding model.",
        ),
        sa.Column("digest", sa.Text(), nullable=False, comment="A hash of its files, or its name."),
        sa.PrimaryKeyConstraint("part", name=op.f("versions_pkey")),
        schema="ctdb_internal",
        comment="Which version of a shipped part the database holds.",
    )
    op.create_table(
        "concept_names",
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False, comment="In lower case."),
        sa.Column("concept_id", sa.Text(), autoincrement=False, nullable=False, comment="The concept."),
        sa.ForeignKeyConstraint(
            ["concept_id"], ["ctdb.concepts.concept_id"], name=op.f("concept_names_concept_id_fkey")
        ),
        sa.PrimaryKeyConstraint("name", "concept_id", name=op.f("concept_names_pkey")),
        schema="ctdb",
        comment="A name or common synonym of a concept.",
    )
    op.create_table(
        "concept_parents",
        sa.Column("concept_id", sa.Text(), autoincrement=False, nullable=False, comment="The narrower concept."),
        sa.Column(
            "parent_id", sa.Text(), autoincrement=False, nullable=False, comment="The concept of which it is a kind."
        ),
        sa.ForeignKeyConstraint(
            ["concept_id"], ["ctdb.concepts.concept_id"], name=op.f("concept_parents_concept_id_fkey")
        ),
        sa.ForeignKeyConstraint(
            ["parent_id"], ["ctdb.concepts.concept_id"], name=op.f("concept_parents_parent_id_fkey")
        ),
        sa.PrimaryKeyConstraint("concept_id", "parent_id", name=op.f("concept_parents_pkey")),
        schema="ctdb",
        comment="An is-a link.",
    )
    op.create_index("concept_parents_parent_id_idx", "concept_parents", ["parent_id"], unique=False, schema="ctdb")
    op.create_table(
        "conditions",
        sa.Column("nct_id", sa.Text(), autoincrement=False, nullable=False, comment="The trial."),
        sa.Column(
            "position", sa.Integer(), autoincrement=False, nullable=False, comment="Order in the record, from 1."
        ),
        sa.Column("name", sa.Text(), nullable=False, comment="The condition, as written."),
        sa.Column(
            "concept_id",
            sa.Text(),
            nullable=True,
            comment="The concept of the longest phrase in it that the vocabulary knows.",
        ),
        sa.ForeignKeyConstraint(["concept_id"], ["ctdb.concepts.concept_id"], name=op.f("conditions_concept_id_fkey")),
        sa.ForeignKeyConstraint(
            ["nct_id"], ["ctdb.trials.nct_id"], name=op.f("conditions_nct_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("nct_id", "position", name=op.f("conditions_pkey")),
        schema="ctdb",
        comment="A condition that a trial studies.",
    )
    op.create_index("conditions_concept_id_idx", "conditions", ["concept_id"], unique=False, schema="ctdb")
    op.create_table(
        "criteria",
        sa.Column(
            "id", sa.BigInteger(), autoincrement=False, nullable=False, comment="Changes when the trial's record does."
        ),
        sa.Column("nct_id", sa.Text(), nullable=False, comment="The trial."),
        sa.Column(
            "kind", sa.Text(), nullable=False, comment="inclusion or exclusion: the heading that it stands under."
        ),
        sa.Column("position", sa.Integer(), nullable=False, comment="Order in the eligibility text, from 1."),
        sa.Column("text", sa.Text(), nullable=False, comment="The criterion on one line, without its bullet."),
        sa.Column("parent_id", sa.BigInteger(), nullable=True, comment="The criterion whose list it belongs to."),
        sa.Column("depth", sa.SmallInteger(), nullable=False, comment="0 at the top level, 1 in a list, and so on."),
        sa.Column(
            "logic", sa.Text(), nullable=False, comment="all or any: how many of its children must apply, as written."
        ),
        sa.Column("cohort", sa.Text(), nullable=True, comment="The cohort that it binds; null when it binds all."),
        sa.Column(
            "clauses",
            sa.BigInteger(),
            nullable=False,
            comment="Bit mask of its clauses. It passes when each has a part that passes.",
        ),
        sa.Column(
            "open_clauses",
            sa.BigInteger(),
            nullable=False,
            comment="The clauses with a part that was not understood. They never fail.",
        ),
        sa.Column(
            "child_clauses",
            sa.BigInteger(),
            nullable=False,
            comment="The clauses that its list of children can satisfy.",
        ),
        sa.Column(
            "needs_all_children",
            sa.Boolean(),
            nullable=False,
            comment="Whether its list passes only when every child passes.",
        ),
        sa.CheckConstraint("kind IN ('inclusion', 'exclusion')", name=op.f("criteria_kind_check")),
        sa.CheckConstraint("logic IN ('all', 'any')", name=op.f("criteria_logic_check")),
        sa.ForeignKeyConstraint(
            ["nct_id"], ["ctdb.trials.nct_id"], name=op.f("criteria_nct_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["parent_id"], ["ctdb.criteria.id"], name=op.f("criteria_parent_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("criteria_pkey")),
        schema="ctdb",
        comment="A single inclusion or exclusion criterion.",
    )
    op.create_index("criteria_nct_id_idx", "criteria", ["nct_id"], unique=False, schema="ctdb")
    op.create_index(
        "criteria_parent_id_idx",
        "criteria",
        ["parent_id"],
        unique=False,
        schema="ctdb",
        postgresql_where="parent_id IS NOT NULL",
    )
    op.create_index(
        "criteria_words_idx",
        "criteria",
        [sa.literal_column("ctdb.words(text)")],
        unique=False,
        schema="ctdb",
        postgresql_using="gin",
    )
    op.create_table(
        "interventions",
        sa.Column("nct_id", sa.Text(), autoincrement=False, nullable=False, comment="The trial."),
        sa.Column(
            "position", sa.Integer(), autoincrement=False, nullable=False, comment="Order in the record, from 1."
        ),
        sa.Column("name", sa.Text(), nullable=False, comment="The intervention, as written."),
        sa.Column("intervention_type", sa.Text(), nullable=True, comment="DRUG, DEVICE, BEHAVIORAL and so on."),
        sa.ForeignKeyConstraint(
            ["nct_id"], ["ctdb.trials.nct_id"], name=op.f("interventions_nct_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("nct_id", "position", name=op.f("interventions_pkey")),
        schema="ctdb",
        comment="An intervention of a trial.",
    )
    op.create_table(
        "keywords",
        sa.Column("nct_id", sa.Text(), autoincrement=False, nullable=False, comment="The trial."),
        sa.Column(
            "position", sa.Integer(), autoincrement=False, nullable=False, comment="Order in the record, from 1."
        ),
        sa.Column("name", sa.Text(), nullable=False, comment="The keyword."),
        sa.Column(
            "is_mesh",
            sa.Boolean(),
            nullable=False,
            comment="True for a MeSH heading that the registry assigned, false for the sponsor's own.",
        ),
        sa.ForeignKeyConstraint(
            ["nct_id"], ["ctdb.trials.nct_id"], name=op.f("keywords_nct_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("nct_id", "position", name=op.f("keywords_pkey")),
        schema="ctdb",
        comment="A keyword of a trial.",
    )
    op.create_table(
        "sites",
        sa.Column("nct_id", sa.Text(), autoincrement=False, nullable=False, comment="The trial."),
        sa.Column(
            "position", sa.Integer(), autoincrement=False, nullable=False, comment="Order in the record, from 1."
        ),
        sa.Column("name", sa.Text(), nullable=True, comment="The facility."),
        sa.Column("city", sa.Text(), nullable=True, comment="Its city."),
        sa.Column("state", sa.Text(), nullable=True, comment="Its state or province."),
        sa.Column("zip", sa.Text(), nullable=True, comment="Its postal code."),
        sa.Column("country", sa.Text(), nullable=True, comment="Its country."),
        sa.Column("status", sa.Text(), nullable=True, comment="The site's own recruitment status."),
        sa.Column(
            "latitude",
            sa.Double(),
            nullable=True,
            comment="Degrees north: the record's own, or else those of its city, if known.",
        ),
        sa.Column("longitude", sa.Double(), nullable=True, comment="Degrees east, from the same source as latitude."),
        sa.Column("contact_name", sa.Text(), nullable=True, comment="The name of the site's contact."),
        sa.Column("contact_phone", sa.Text(), nullable=True, comment="The phone of the site's contact."),
        sa.Column("contact_email", sa.Text(), nullable=True, comment="The email of the site's contact."),
        sa.ForeignKeyConstraint(["nct_id"], ["ctdb.trials.nct_id"], name=op.f("sites_nct_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("nct_id", "position", name=op.f("sites_pkey")),
        schema="ctdb",
        comment="A place where a trial runs.",
    )
    op.create_index("sites_place_idx", "sites", ["latitude", "longitude"], unique=False, schema="ctdb")
    op.create_table(
        "documents",
        sa.Column(
            "id",
            sa.Integer(),
            autoincrement=False,
            nullable=False,
            comment="New whenever the trial changes, so that its stale postings match nothing.",
        ),
        sa.Column("nct_id", sa.Text(), nullable=False, comment="The trial."),
        sa.Column("overall_status", sa.Text(), nullable=True, comment="Copied beside the vector, for filtering."),
        sa.Column("sex", sa.Text(), nullable=False, comment="Copied beside the vector, for filtering."),
        sa.Column(
            "age_range", postgresql.NUMRANGE(), nullable=False, comment="Copied beside the vector, for filtering."
        ),
        sa.Column("content_hash", sa.LargeBinary(), nullable=False, comment="Tells whether a record has changed."),
        sa.Column("reader_version", sa.Text(), nullable=False, comment="The rules that read it."),
        sa.Column(
            "main", SPARSEVEC(1000000000), nullable=False, comment="BM25 term saturation over the weighted fields."
        ),
        sa.ForeignKeyConstraint(
            ["nct_id"], ["ctdb.trials.nct_id"], name=op.f("documents_nct_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("documents_pkey")),
        schema="ctdb_internal",
        comment="A trial as the default search sees it.",
    )
    op.create_index("documents_nct_id_idx", "documents", ["nct_id"], unique=True, schema="ctdb_internal")
    op.create_table(
        "embeddings",
        sa.Column("nct_id", sa.Text(), autoincrement=False, nullable=False, comment="The trial."),
        sa.Column(
            "embedding",
            VECTOR(),
            nullable=False,
            comment="Of unit length. Its size is the model's, so `ctdb embed` makes the index.",
        ),
        sa.ForeignKeyConstraint(
            ["nct_id"], ["ctdb.trials.nct_id"], name=op.f("embeddings_nct_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("nct_id", name=op.f("embeddings_pkey")),
        schema="ctdb_internal",
        comment="A trial as the dense run sees it.",
    )
    op.create_table(
        "vectors",
        sa.Column("nct_id", sa.Text(), autoincrement=False, nullable=False, comment="The trial."),
        sa.Column("entities", SPARSEVEC(1000000000), nullable=False, comment="ittc1: the entities of all criteria."),
        sa.Column(
            "combined",
            SPARSEVEC(1000000000),
            nullable=False,
            comment="ittc2: title, inclusion text, entities and metadata.",
        ),
        sa.Column(
            "inclusion", SPARSEVEC(1000000000), nullable=False, comment="ittc3 to ittc5: title and inclusion text."
        ),
        sa.Column("exclusion", SPARSEVEC(1000000000), nullable=False, comment="ittc3 to ittc5: exclusion text."),
        sa.Column("heading", SPARSEVEC(1000000000), nullable=False, comment="The reranker: titles and conditions."),
        sa.Column(
            "subjects",
            SPARSEVEC(1000000000),
            nullable=False,
            comment="The reranker: the concepts in titles and conditions.",
        ),
        sa.ForeignKeyConstraint(
            ["nct_id"], ["ctdb.trials.nct_id"], name=op.f("vectors_nct_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("nct_id", name=op.f("vectors_pkey")),
        schema="ctdb_internal",
        comment="A trial's further BM25 vectors.",
    )
    op.create_table(
        "entities",
        sa.Column("criterion_id", sa.BigInteger(), autoincrement=False, nullable=False, comment="The criterion."),
        sa.Column(
            "position", sa.Integer(), autoincrement=False, nullable=False, comment="Order in the criterion, from 1."
        ),
        sa.Column("nct_id", sa.Text(), nullable=False, comment="The trial."),
        sa.Column("text", sa.Text(), nullable=False, comment="The words, as written."),
        sa.Column(
            "start_offset",
            sa.Integer(),
            nullable=False,
            comment="Where the words start in the criterion's text, from 0.",
        ),
        sa.Column(
            "clauses",
            sa.BigInteger(),
            nullable=False,
            comment="Bit mask of the criterion's clauses that this row can satisfy.",
        ),
        sa.Column("applies_to_sex", sa.Text(), nullable=True, comment="FEMALE or MALE when it binds only that sex."),
        sa.Column("category", sa.Text(), nullable=False, comment="The concept's category."),
        sa.Column("concept_id", sa.Text(), nullable=True, comment="The concept."),
        sa.Column("negated", sa.Boolean(), nullable=False, comment="Negated as written, whatever the heading."),
        sa.Column("family", sa.Boolean(), nullable=False, comment="Said of a relative."),
        sa.Column("historical", sa.Boolean(), nullable=False, comment="Said of the past."),
        sa.Column("hypothetical", sa.Boolean(), nullable=False, comment="Planned, possible or conditional."),
        sa.Column(
            "required",
            sa.Boolean(),
            nullable=True,
            comment="True: must have. False: must not have. Null unless the mention alone decides.",
        ),
        sa.Column(
            "wanted",
            sa.Boolean(),
            nullable=True,
            comment="Whether having it helps or harms, alone or not. Null when it plays no part.",
        ),
        sa.Column(
            "subject",
            sa.Text(),
            nullable=False,
            comment="Who must have it to count: patient, family or either; allergy for an allergy to it.",
        ),
        sa.Column("ever", sa.Boolean(), nullable=False, comment="Whether it counts when it is over."),
        sa.Column("within_days", sa.Numeric(), nullable=True, comment="It counts only this recently."),
        sa.Column(
            "qualifiers",
            sa.Text(),
            nullable=True,
            comment="It counts only with each of these space-separated words; a|b means either.",
        ),
        sa.Column(
            "except_concepts",
            sa.Text(),
            nullable=True,
            comment="Space-separated ids of kinds that do not count, such as the trial's disease.",
        ),
        sa.ForeignKeyConstraint(["concept_id"], ["ctdb.concepts.concept_id"], name=op.f("entities_concept_id_fkey")),
        sa.ForeignKeyConstraint(
            ["criterion_id"], ["ctdb.criteria.id"], name=op.f("entities_criterion_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["nct_id"], ["ctdb.trials.nct_id"], name=op.f("entities_nct_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("criterion_id", "position", name=op.f("entities_pkey")),
        schema="ctdb",
        comment="A mention in a criterion. One that only the NER classifier knows has no concept, and decides nothing.",
    )
    op.create_index("entities_concept_id_idx", "entities", ["concept_id"], unique=False, schema="ctdb")
    op.create_index("entities_nct_id_idx", "entities", ["nct_id"], unique=False, schema="ctdb")
    op.create_table(
        "ranges",
        sa.Column("criterion_id", sa.BigInteger(), autoincrement=False, nullable=False, comment="The criterion."),
        sa.Column(
            "position", sa.Integer(), autoincrement=False, nullable=False, comment="Order in the criterion, from 1."
        ),
        sa.Column("nct_id", sa.Text(), nullable=False, comment="The trial."),
        sa.Column("text", sa.Text(), nullable=False, comment="The words, as written."),
        sa.Column(
            "start_offset",
            sa.Integer(),
            nullable=False,
            comment="Where the words start in the criterion's text, from 0.",
        ),
        sa.Column(
            "clauses",
            sa.BigInteger(),
            nullable=False,
            comment="Bit mask of the criterion's clauses that this row can satisfy.",
        ),
        sa.Column("applies_to_sex", sa.Text(), nullable=True, comment="FEMALE or MALE when it binds only that sex."),
        sa.Column("variable", sa.Text(), nullable=False, comment="What is limited."),
        sa.Column("unit", sa.Text(), nullable=True, comment="The variable's unit."),
        sa.Column(
            "relative_to",
            sa.Text(),
            nullable=True,
            comment="uln or lln when the numbers are multiples of a limit of normal.",
        ),
        sa.Column(
            "allowed",
            postgresql.NUMMULTIRANGE(),
            nullable=True,
            comment="The values that pass, under either heading. Null when that is in doubt.",
        ),
        sa.Column(
            "allowed_min", sa.Numeric(), nullable=True, comment="The lowest bound of allowed; null when there is none."
        ),
        sa.Column("allowed_min_inclusive", sa.Boolean(), nullable=True, comment="Whether allowed_min itself passes."),
        sa.Column(
            "allowed_max", sa.Numeric(), nullable=True, comment="The highest bound of allowed; null when there is none."
        ),
        sa.Column("allowed_max_inclusive", sa.Boolean(), nullable=True, comment="Whether allowed_max itself passes."),
        sa.Column("decisive", sa.Boolean(), nullable=False, comment="Whether this row alone can fail the trial."),
        sa.ForeignKeyConstraint(
            ["criterion_id"], ["ctdb.criteria.id"], name=op.f("ranges_criterion_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["nct_id"], ["ctdb.trials.nct_id"], name=op.f("ranges_nct_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["variable"], ["ctdb.variables.variable"], name=op.f("ranges_variable_fkey")),
        sa.PrimaryKeyConstraint("criterion_id", "position", name=op.f("ranges_pkey")),
        schema="ctdb",
        comment="A numeric limit in a criterion.",
    )
    op.create_index("ranges_nct_id_idx", "ranges", ["nct_id"], unique=False, schema="ctdb")
    op.create_index("ranges_variable_idx", "ranges", ["variable"], unique=False, schema="ctdb")
    # Scans read every vector, so keep them in the row and uncompressed.
    for table, columns in {
        "documents": ["main"],
        "vectors": ["entities", "combined", "inclusion", "exclusion", "heading", "subjects"],
    }.items():
        op.execute(f"ALTER TABLE ctdb_internal.{table} SET (toast_tuple_target = 8160)")
        for column in columns:
            op.execute(f"ALTER TABLE ctdb_internal.{table} ALTER {column} SET STORAGE MAIN")
    op.execute("ALTER TABLE ctdb_internal.postings ALTER entries SET STORAGE EXTERNAL")


def downgrade() -> None:
    raise NotImplementedError("To remove ctdb and its data, run DROP SCHEMA ctdb, ctdb_internal CASCADE.")
