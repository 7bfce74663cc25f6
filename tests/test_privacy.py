"""No word of a note is kept, logged or shown in an error."""

import socket
from pathlib import Path

import psycopg
import pytest

from ctdb import settings
from ctdb.matching import batch, verdicts
from ctdb.matching.options import ITTC_RUNS

MARKER = "zqxmarkerword"
NOTE = f"64-year-old woman {MARKER} with lung cancer. Platelets 88 x10^9/L {MARKER}. No {MARKER} brain metastases."


def files_with_marker():
    def holds(path):
        try:
            return path.is_file() and MARKER.encode() in path.read_bytes()
        except FileNotFoundError:
            return False

    # Other tests' databases would only make the search slow.
    return [path for path in settings.home().rglob("*") if path.parent.parent.name != "base" and holds(path)]


def test_matching_writes_nothing_and_sends_notes_only_as_parameters(changeable, monkeypatch, tmp_path):
    statements, execute = [], psycopg.Cursor.execute

    def recorded(cursor, query, parameters=None, **options):
        statements.append((str(query), str(parameters)))
        return execute(cursor, query, parameters, **options)

    (tmp_path / "note.txt").write_text(NOTE)
    # With this, any write would fail the command, even one to a temporary table.
    [name] = changeable.column("SELECT current_database()")
    changeable.rows(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    monkeypatch.setattr(psycopg.Cursor, "execute", recorded)
    # libpq makes the database connection itself, so this stops every other one.
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was opened"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "no such folder"))
    monkeypatch.chdir(tmp_path)
    for options in [*(("--run", run) for run in ITTC_RUNS), *(("--format", each) for each in ("table", "csv", "html"))]:
        changeable("match", "note.txt", *options)
    changeable("match", "note.txt", "--hide-excluded", "--near", "Boston")
    changeable("check", "NCT99000003", "note.txt")
    changeable("screen", "NCT99000003", "note.txt")
    assert any(MARKER in parameters for _, parameters in statements)
    assert not any(MARKER in query for query, _ in statements)
    assert list(Path().iterdir()) == [Path("note.txt")]
    assert files_with_marker() == []


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("PERFORM words::integer", "InvalidTextRepresentation (SQLSTATE 22P02)"),
        ("RAISE EXCEPTION 'failed on %', words", "RaiseException (SQLSTATE P0001)"),
        ("PERFORM no_such_function(words)", "no_such_function(text) does not exist"),
    ],
)
def test_a_failing_query_quotes_no_word(changeable, fault, message):
    [signature] = changeable.column("SELECT pg_get_function_arguments('ctdb_internal.query_terms'::regproc)")
    with psycopg.connect(changeable.url) as connection:
        body = f"$$ BEGIN {fault}; END $$"
        connection.execute(
            f"CREATE OR REPLACE FUNCTION ctdb_internal.query_terms({signature}) LANGUAGE plpgsql AS {body}"
        )
    result = changeable("match", "--text", NOTE, "--run", "ittc3", status=1)
    assert message in result.stderr
    assert MARKER not in result.output
    assert files_with_marker() == []


@pytest.mark.parametrize(("module", "function"), [(batch, "to_patient"), (verdicts, "chart")])
def test_a_fault_of_our_own_quotes_no_word(loaded, monkeypatch, module, function):
    monkeypatch.setattr(module, function, lambda *_: {}[MARKER])
    result = loaded("match", "--text", NOTE, status=1)
    assert "A fault in ctdb: KeyError in test_privacy.py" in result.stderr
    assert MARKER not in result.output
