"""`ctdb db reader`, on an embedded server of its own and on a server named by URL."""

import json
import shutil
import socket
import subprocess
from importlib.resources import files

import psycopg
import pytest
from click.testing import CliRunner
from psycopg.conninfo import make_conninfo

from ctdb import demo, settings
from ctdb.cli.main import ctdb as command
from ctdb.store.server import EmbeddedServer


def run(*arguments, status=0):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def reader(*arguments):
    return json.loads(run("db", "reader", "--format", "json", *arguments).stdout)


def url(login, **changes):
    return "postgresql://{user}:{password}@{host}:{port}/{database}".format(**{**login, **changes})


def ask(address, query):
    with psycopg.connect(address, autocommit=True) as connection:
        cursor = connection.execute(query)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """The embedded server of a home with the demo's trials."""
    server = EmbeddedServer(home := tmp_path_factory.mktemp("reader"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CTDB_HOME", str(home))
        try:
            run("load", demo.TRIALS)
            yield server
        finally:
            server.stop()


@pytest.fixture
def login(own):
    yield reader()
    run("db", "reader", "--remove")


@pytest.fixture
def taken_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def test_the_port_is_open_only_while_a_reader_exists(own):
    listening = "SELECT current_setting('listen_addresses')"
    address = own.url("ctdb")
    assert ask(address, listening) == [("",)]
    printed = dict(line.split(": ") for line in run("db", "reader").stdout.splitlines())
    assert list(printed) == ["Host", "Port", "Database", "User", "Password"]
    assert ask(address, listening) == [("127.0.0.1",)]
    second = reader("--user", "second")
    assert second["port"] == int(printed["Port"])
    run("db", "reader", "--remove")
    assert ask(url(second), "SELECT count(*) FROM trials") == [(40,)]
    run("db", "reader", "--remove", "--user", "second")
    assert ask(address, listening) == [("",)]
    assert "no login" in run("db", "reader", "--remove").stdout


def test_the_port_takes_only_scram_and_never_the_superuser(own, login):
    assert ask(url(login) + "?require_auth=scram-sha-256", "SELECT current_user") == [("ctdb_reader",)]
    superusers = (settings.home() / "postgres" / "pgpass").read_text().strip().rpartition(":")[2]
    for changes, refusal in [
        ({"password": "wrong"}, "password authentication failed"),
        ({"user": "ctdb", "password": superusers}, "rejects connection"),
        ({"database": "postgres"}, "no pg_hba.conf entry"),
    ]:
        with pytest.raises(psycopg.OperationalError, match=refusal):
            ask(url(login, **changes), "SELECT 1")
    secret = login["password"].encode()
    kept = [*settings.home().glob("postgres/*"), *own.data_path.glob("*"), *own.data_path.glob("global/*")]
    assert not any(secret in path.read_bytes() for path in kept if path.is_file())


def test_the_reader_can_use_everything_and_write_nothing(own, login):
    for example in files("ctdb.sql.examples").iterdir():
        if example.name.endswith(".sql"):
            assert ask(url(login), example.read_text()) == ask(own.url("ctdb"), example.read_text())
    assert "NCT99" in run("--db", url(login), "match", demo.note_path("diabetes")).stdout
    with psycopg.connect(url(login), autocommit=True) as connection:
        # Its sessions begin read-only, but that is only a default.
        connection.execute("SET default_transaction_read_only = off")
        for statement in [
            "DELETE FROM ctdb.trials",
            "UPDATE ctdb.criteria SET text = ''",
            "INSERT INTO ctdb.concepts VALUES ('a', 'b', 'drug')",
            "TRUNCATE ctdb_internal.postings",
            "DROP VIEW ctdb.trial_limits",
            "SELECT nextval('ctdb_internal.document_ids')",
            "CREATE TABLE ctdb.mine ()",
            "CREATE TABLE public.mine ()",
            "CREATE TEMPORARY TABLE mine ()",
            "CREATE SCHEMA mine",
            "SELECT lo_create(0)",
            "SELECT pg_logical_emit_message(false, 'a', 'b')",
        ]:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                connection.execute(statement)


def test_grants_outlive_a_load_an_upgrade_and_a_restart(own, login, study, jsonl):
    run("load", jsonl([study(1, "Platelets >= 42,000/mm3")]))
    ask(
        own.url("ctdb"),
        "DROP VIEW ctdb.trial_limits; UPDATE ctdb_internal.versions SET digest = '' WHERE part = 'functions'",
    )
    run("db", "upgrade")
    run("db", "stop")
    run("db", "start")
    assert ask(url(login), "SELECT allowed_min FROM ctdb.trial_limits WHERE nct_id = 'NCT00000001'") == [(42,)]
    ask(own.url("ctdb"), "DELETE FROM ctdb.trials WHERE nct_id = 'NCT00000001'")


def test_a_second_run_keeps_the_password_unless_asked(login):
    assert reader() == {**login, "password": None}
    assert ask(url(login), "SELECT 1") == [(1,)]
    renewed = reader("--new-password")
    assert ask(url(renewed), "SELECT 1") == [(1,)]
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        ask(url(login), "SELECT 1")


def test_a_port_taken_meanwhile_does_not_stop_ctdb(own, login, caplog):
    run("db", "stop")
    with socket.create_server(("127.0.0.1", login["port"])):
        assert run("sql", "SELECT 7 AS n", "--format", "csv").stdout.split() == ["n", "7"]
        assert "is in use" in caplog.text
        assert own.tcp_port() is None
        moved = reader()["port"]
    assert moved != login["port"]
    assert ask(url(login, port=moved), "SELECT 1") == [(1,)]
    assert reader("--port", login["port"])["port"] == own.tcp_port() == login["port"]


def test_a_refusal_changes_nothing(own, taken_port):
    for arguments, message in [
        (["--port", taken_port], "is in use"),
        (["--user", "ctdb"], "not a reader that ctdb made"),
        (["--user", "ctdb", "--remove"], "not a reader that ctdb made"),
        (["--user", 'Ann "x"; --'], "small letters"),
        (["--user", "public"], "small letters"),
    ]:
        assert message in run("db", "reader", *arguments, status=1).stderr
    with psycopg.connect(own.url("ctdb")) as working:
        working.execute("SELECT 1")
        assert "is running" in run("db", "reader", status=1).stderr
    assert own.tcp_port() is None
    assert ask(own.url("ctdb"), "SELECT rolname FROM pg_roles WHERE rolcanlogin") == [("ctdb",)]


def test_a_login_with_other_rights_loses_only_ours(own, login):
    ask(own.url("postgres"), "CREATE TABLE theirs (); GRANT SELECT ON theirs TO ctdb_reader")
    assert "but stays" in run("db", "reader", "--remove", status=1).stderr
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        ask(url(login), "SELECT FROM ctdb.trials")
    ask(own.url("postgres"), "DROP TABLE theirs")


@pytest.mark.skipif(not shutil.which("isql"), reason="needs unixodbc and odbc-postgresql")
def test_psqlodbc_reads_the_views_and_cannot_write(login):
    def isql(statement):
        source = "Driver=PostgreSQL Unicode;Server={host};Port={port};Database={database};UID={user};PWD={password}"
        line = ["isql", "-b", "-v", "-d,", "-k", source.format(**login)]
        return subprocess.run(line, input=statement, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout

    listed = isql("help\n")
    for (view,) in ask(url(login), "SELECT viewname FROM pg_views WHERE schemaname = 'ctdb'"):
        assert f"ctdb,ctdb,{view},VIEW" in listed
        assert "NCT99" in isql(f"SELECT * FROM ctdb.{view} LIMIT 1\n")
    assert isql("SELECT nct_id FROM ctdb.search('migraine')\n").split() == ["NCT99000039"]
    assert "read-only transaction" in isql("DELETE FROM ctdb.trials\n")


@pytest.fixture
def owner(own):
    """Another database, in which a role that is no superuser installed ctdb. Named by URL, it counts as external."""
    ask(own.url("postgres"), "CREATE ROLE keeper LOGIN PASSWORD 'kept'")
    ask(own.url("postgres"), "CREATE DATABASE theirs OWNER keeper")
    ask(own.url("theirs"), "CREATE EXTENSION vector; REVOKE CONNECT ON DATABASE theirs FROM PUBLIC")
    address = make_conninfo(own.url("theirs"), user="keeper", password="kept")
    run("--db", address, "db", "upgrade")
    yield address
    ask(own.url("postgres"), "DROP DATABASE theirs WITH (FORCE)")
    ask(own.url("postgres"), "DROP ROLE IF EXISTS ctdb_reader, keeper")


@pytest.mark.parametrize("maker", ["superuser", "owner"])
def test_on_another_server(own, owner, maker):
    assert "CREATEROLE" in run("db", "reader", "--db", owner, status=1).stderr
    assert "embedded server" in run("db", "reader", "--db", owner, "--port", 20000, status=1).stderr
    ask(own.url("postgres"), "ALTER ROLE keeper CREATEROLE")
    making = ["db", "reader", "--db", owner if maker == "owner" else own.url("theirs")]
    result = run(*making, "--format", "json")
    login = json.loads(result.stdout)
    assert (login["database"], own.tcp_port()) == ("theirs", None)
    assert "create temporary tables" in result.stderr

    address = make_conninfo(owner, user=login["user"], password=login["password"])
    ask(owner, "CREATE TABLE ctdb.later AS SELECT 5 AS n; CREATE TABLE public.private ()")
    assert ask(address, "SELECT n, (SELECT count(*) FROM ctdb.search('asthma')) FROM ctdb.later") == [(5, 0)]
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        ask(address, "SELECT FROM public.private")
    run(*making, "--remove")
    assert ask(owner, "SELECT count(*) FROM pg_roles WHERE rolname = 'ctdb_reader'") == [(0,)]
