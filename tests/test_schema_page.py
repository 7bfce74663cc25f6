"""The public schema explains itself, and docs/schema.md says what it says."""

import runpy
from pathlib import Path

import pytest

TOOL = runpy.run_path(str(Path(__file__).parents[1] / "tools" / "schema_page.py"))

UNCOMMENTED = """
    WITH relations AS (
        SELECT oid, relname FROM pg_class WHERE relnamespace = 'ctdb'::regnamespace AND relkind IN ('r', 'p', 'v', 'm')
    )
    SELECT relname::text FROM relations WHERE obj_description(oid, 'pg_class') IS NULL
    UNION ALL
    SELECT relname || '.' || attname FROM relations JOIN pg_attribute ON attrelid = oid
    WHERE attnum > 0 AND NOT attisdropped AND col_description(oid, attnum) IS NULL
    UNION ALL
    SELECT proname FROM pg_proc WHERE pronamespace = 'ctdb'::regnamespace AND obj_description(oid, 'pg_proc') IS NULL
"""


def test_the_page_is_current(loaded):
    with loaded.database.connect() as connection:
        page = TOOL["page"](connection)
    assert TOOL["PAGE"].read_text(encoding="utf-8") == page, "run `python tools/schema_page.py`, and commit the page"


def test_everything_public_has_a_comment(loaded):
    assert loaded.column(UNCOMMENTED) == []


@pytest.mark.parametrize(
    ("statement", "missing"),
    [
        ("CREATE VIEW ctdb.bare AS SELECT 1 AS one", ["bare", "bare.one"]),
        ("CREATE FUNCTION ctdb.bare() RETURNS integer RETURN 1", ["bare"]),
    ],
)
def test_a_missing_comment_is_noticed(empty, statement, missing):
    empty.rows(statement)
    assert sorted(empty.column(UNCOMMENTED)) == missing


def test_every_table_has_a_key(loaded):
    keyless = """
        SELECT relname FROM pg_class WHERE relnamespace = 'ctdb'::regnamespace AND relkind = 'r'
            AND oid NOT IN (SELECT conrelid FROM pg_constraint WHERE contype = 'p')
    """
    assert loaded.column(keyless) == []


def test_every_reference_is_declared(loaded):
    undeclared = """
        SELECT relname || '.' || attname FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
        WHERE relnamespace = 'ctdb'::regnamespace AND relkind = 'r' AND (attname ~ '_id$' OR attname = 'variable')
            AND attnum NOT IN (SELECT unnest(conkey) FROM pg_constraint WHERE conrelid = attrelid AND contype = 'f')
    """
    assert sorted(loaded.column(undeclared)) == ["concepts.concept_id", "trials.nct_id", "variables.variable"]


def test_only_two_columns_are_beyond_bi_tools(loaded):
    """trial_overview and range_intervals have the same facts as scalars."""
    unusual = """
        SELECT table_name || '.' || column_name FROM information_schema.columns WHERE table_schema = 'ctdb'
            AND udt_name NOT IN ('text', 'bool', 'int2', 'int4', 'int8', 'numeric', 'float8', 'date')
    """
    assert sorted(loaded.column(unusual)) == ["ranges.allowed", "trials.age_range"]
