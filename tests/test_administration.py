"""ctdb on a DBA's server: a plain role, kills, concurrent work, dumps, a standby and migrations."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import CheckConstraint, MetaData, text

from ctdb import demo
from ctdb.errors import CtdbError
from ctdb.store import loader, schema, upkeep
from ctdb.store.sync_tables import metadata

from .cluster import new_cluster, wait_until
from .conftest import Ctdb
from .snapshot import contents

ROOT = Path(__file__).parents[1]
NOTES = [demo.note_path(name) for name in demo.NOTES]
IN_SMALL_BATCHES = "from ctdb.store import loader; loader.CHUNK_RECORDS = 1; from ctdb.cli.main import main; main()"
OUTSIDE_OUR_SCHEMAS = """
    SELECT nspname, count(*) FROM pg_namespace LEFT JOIN (
        SELECT relnamespace FROM pg_class UNION ALL SELECT pronamespace FROM pg_proc
        UNION ALL SELECT typnamespace FROM pg_type UNION ALL SELECT cfgnamespace FROM pg_ts_config
    ) AS objects ON relnamespace = pg_namespace.oid
    WHERE nspname NOT IN ('ctdb', 'ctdb_internal', 'pg_toast') GROUP BY 1 ORDER BY 1
"""


@pytest.fixture(scope="module")
def cluster():
    with new_cluster() as cluster:
        cluster.run("initdb", "-D", cluster.data, "-U", "dba", "-E", "UTF8", "-A", "trust", "--no-sync")
        cluster.start()
        cluster.client("postgres", "dba").rows("CREATE ROLE owner LOGIN; CREATE ROLE stranger LOGIN")
        cluster.client("postgres", "dba").rows("CREATE DATABASE with_vector")
        cluster.client("with_vector", "dba").rows("CREATE SCHEMA more; GRANT USAGE ON SCHEMA more TO PUBLIC")
        cluster.client("with_vector", "dba").rows("CREATE EXTENSION vector SCHEMA more")
        yield cluster


@pytest.fixture(autouse=True)
def _databases_dropped(cluster):
    """Each holds the vocabulary, and a standby would have to copy them all."""
    dba, listing = cluster.client("postgres", "dba"), "SELECT datname FROM pg_database"
    before = dba.column(listing)
    yield
    for name in set(dba.column(listing)).difference(before):
        dba.rows(f"DROP DATABASE {name} WITH (FORCE)")


def name_of(ctdb):
    return ctdb.database.options["dbname"]


@pytest.fixture(scope="module")
def copy_of_empty(cluster):
    template = cluster.create()
    loader.load(template.database, [])
    return lambda: cluster.create(f"TEMPLATE {name_of(template)}")


@pytest.fixture(scope="module")
def full(copy_of_empty):
    ctdb = copy_of_empty()
    ctdb("load", demo.TRIALS)
    return ctdb


def matches(ctdb):
    found = [
        ctdb.json("match", note, "--run", run)
        for note, run in zip(NOTES, ["default", "ittc2", "ittc3", "default"], strict=True)
    ]
    assert all(patient["matches"] for [patient] in found)
    return found


@contextmanager
def held_in_batch(ctdb, number):
    """A writer stops in that batch, with its trials written and not committed. Yields a wait for that moment."""
    ctdb.rows(f"""
        CREATE FUNCTION ctdb.hold() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
        CREATE TRIGGER hold BEFORE INSERT ON ctdb_internal.batches FOR EACH ROW WHEN (NEW.id = {number})
        EXECUTE FUNCTION ctdb.hold()
    """)
    waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    holder = psycopg.connect(ctdb.url, autocommit=True)
    holder.execute("SELECT pg_advisory_lock(1)")
    try:
        yield lambda writers=1: wait_until(lambda: ctdb.column(waiting) == [writers])
    finally:
        holder.close()


@pytest.fixture(scope="module")
def first_ten(copy_of_empty, tmp_path_factory):
    path = tmp_path_factory.mktemp("trials") / "ten.jsonl"
    path.write_bytes(b"".join(demo.TRIALS.read_bytes().splitlines(keepends=True)[:10]))
    ctdb = copy_of_empty()
    ctdb("load", path)
    return contents(ctdb)


def assert_whole_and_finished_by_a_rerun(ctdb, first_ten, full):
    assert contents(ctdb) == first_ten
    assert "Indexes: unfinished" in ctdb("db", "status").stdout
    assert "30 added, 0 updated, 10 unchanged" in ctdb("load", demo.TRIALS).stdout
    assert contents(ctdb) == contents(full)
    assert differences(ctdb) == []


def test_a_plain_role_installs_it_and_touches_nothing_else(cluster, full, loaded):
    assert full.column("SELECT rolsuper OR rolcreatedb OR rolcreaterole FROM pg_roles WHERE rolname = user") == [False]
    assert full.rows(OUTSIDE_OUR_SCHEMAS) == cluster.create().rows(OUTSIDE_OUR_SCHEMAS)
    assert full.rows("SELECT * FROM pg_db_role_setting") == []
    assert matches(full) == matches(loaded)


def test_a_role_that_may_not_create_schemas_is_told_what_to_ask_for(cluster):
    name = name_of(cluster.create())
    stranger = cluster.client(name, "stranger")
    assert f"GRANT CREATE ON DATABASE {name} TO stranger" in stranger("db", "upgrade", status=1).stderr
    cluster.client(name, "dba").rows(
        "CREATE SCHEMA ctdb AUTHORIZATION stranger; CREATE SCHEMA ctdb_internal AUTHORIZATION stranger"
    )
    assert "current" in stranger("db", "upgrade").stdout


@pytest.mark.parametrize(
    ("options", "remedy"),
    [("TEMPLATE template0", "CREATE EXTENSION vector"), ("TEMPLATE template0 ENCODING 'LATIN1'", "ENCODING 'UTF8'")],
)
def test_an_unfit_database_gets_one_line_with_the_remedy(cluster, options, remedy):
    [line] = cluster.create(options)("load", demo.TRIALS, status=1).stderr.splitlines()
    assert remedy in line


def test_an_old_pgvector_gets_one_line_with_the_remedy(cluster):
    ctdb = cluster.create()
    cluster.client(name_of(ctdb), "dba").rows("UPDATE pg_extension SET extversion = '0.6.2' WHERE extname = 'vector'")
    [line] = ctdb("db", "upgrade", status=1).stderr.splitlines()
    assert "ALTER EXTENSION vector UPDATE" in line


@pytest.mark.parametrize(
    ("change", "remedy", "outcome"),
    [
        ("UPDATE ctdb_internal.versions SET digest = 'old'", "Run `ctdb db upgrade`", "is current"),
        ("UPDATE ctdb_internal.alembic_version SET version_num = '9999'", "Upgrade ctdb", "Upgrade ctdb"),
    ],
)
def test_another_versions_schema_gets_one_line_with_the_remedy(copy_of_empty, change, remedy, outcome):
    ctdb = copy_of_empty()
    ctdb.rows(change)
    for arguments in (["load", demo.TRIALS], ["match", "--text", "gout"], ["show", "NCT99000001"], ["db", "status"]):
        result = ctdb(*arguments, status=int(arguments[0] != "db"))
        assert remedy.lower() in result.output.splitlines()[-1].lower()
    assert outcome in ctdb("db", "upgrade", status=int(outcome == remedy)).output


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://owner:sesame@/postgres?host={folder}/nothing",
        "postgresql://nobody:sesame@/postgres?host={folder}",
        "postgresql+psycopg://owner:sesame@/missing?host={folder}",
        "postgresql://owner:sesame%zz@/postgres?host={folder}",
        "postgresql://owner:open@sesame@/postgres?host={folder}",
        "postgresql://owner:sesame/open@/postgres?host={folder}",
        "host={folder} user=owner password=open sesame",
        "mysql://owner:sesame@/postgres?host={folder}",
    ],
)
def test_a_failed_connection_is_one_line_without_the_password(cluster, url):
    url = url.format(folder=cluster.folder)
    [line] = Ctdb(url)("sql", "SELECT 1", status=1).output.splitlines()
    assert "URL" in line and "sesame" not in line


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_load_leaves_whole_trials(copy_of_empty, first_ten, full, how):
    ctdb = copy_of_empty()
    line = [sys.executable, "-c", IN_SMALL_BATCHES, "--db", ctdb.url, "load", demo.TRIALS, "--workers", "1"]
    with held_in_batch(ctdb, 2) as wait, subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        wait()
        process.send_signal(how)
        said = process.communicate()[1]
    if how == signal.SIGINT:
        assert said == "Error: Interrupted. What was stored is kept, and the same command finishes the job.\n"
    assert_whole_and_finished_by_a_rerun(ctdb, first_ten, full)


def test_a_crashed_server_leaves_whole_trials(cluster, copy_of_empty, first_ten, full, monkeypatch):
    ctdb = copy_of_empty()
    monkeypatch.setattr(loader, "CHUNK_RECORDS", 1)
    with ThreadPoolExecutor() as threads, held_in_batch(ctdb, 2) as wait:
        loading = threads.submit(loader.load, ctdb.database, [demo.TRIALS], workers=1)
        wait()
        cluster.crash()
        cluster.start()
    with pytest.raises(CtdbError, match="run the same command again"):
        loading.result()
    monkeypatch.undo()
    assert_whole_and_finished_by_a_rerun(ctdb, first_ten, full)


def test_a_full_disk_is_one_line_and_leaves_whole_trials(copy_of_empty, first_ten, full, monkeypatch):
    ctdb = copy_of_empty()
    ctdb.rows("""
        CREATE FUNCTION ctdb.full() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE TRIGGER "full" BEFORE INSERT ON ctdb_internal.postings FOR EACH ROW WHEN (NEW.batch = 2)
        EXECUTE FUNCTION ctdb.full()
    """)
    with monkeypatch.context() as patch:
        patch.setattr(loader, "CHUNK_RECORDS", 1)
        [line] = ctdb("load", demo.TRIALS, "--workers", 1, status=1).stderr.splitlines()
    assert "disk is full" in line
    ctdb.rows("DROP FUNCTION ctdb.full CASCADE")
    assert_whole_and_finished_by_a_rerun(ctdb, first_ten, full)


def test_two_loads_take_turns(copy_of_empty, full):
    ctdb, stages = copy_of_empty(), []
    with ThreadPoolExecutor() as threads, held_in_batch(ctdb, 1) as wait:
        loads = [
            threads.submit(loader.load, ctdb.database, [demo.TRIALS], loader.Progress(stages.append)) for _ in "ab"
        ]
        wait(writers=2)
    assert sorted(each.result().changes["added"] for each in loads) == [0, 40]
    assert "Waiting for another load" in stages
    assert contents(ctdb) == contents(full)


def test_two_upgrades_take_turns(cluster):
    ctdb = cluster.create()
    for process in [ctdb.spawn("db", "upgrade") for _ in "ab"]:
        assert process.communicate() == ("The schema is current, at revision " + schema.REVISION + ".\n", "")


def test_readers_and_a_refresh_do_not_wait_for_each_other(cluster, full):
    ctdb = cluster.create(f"TEMPLATE {name_of(full)}")
    impatient = Ctdb(f"{ctdb.url}&options=-clock_timeout%3D1000")
    ctdb.rows("UPDATE ctdb_internal.documents SET content_hash = ''")
    with ThreadPoolExecutor() as threads, psycopg.connect(ctdb.url) as dashboard:
        dashboard.execute(f"LOCK {', '.join(metadata.tables)} IN ACCESS SHARE MODE")
        with held_in_batch(ctdb, 2) as wait:
            refresh = threads.submit(loader.load, ctdb.database, [demo.TRIALS])
            wait()
            assert matches(impatient) == matches(full)
        assert refresh.result(120).changes["updated"] == 40


def test_a_first_load_does_not_wait_for_an_open_transaction(copy_of_empty):
    ctdb = copy_of_empty()
    with ThreadPoolExecutor() as threads, psycopg.connect(ctdb.url) as dashboard:
        dashboard.execute("SELECT FROM ctdb.criteria")
        assert threads.submit(loader.load, ctdb.database, [demo.TRIALS]).result(120).written == 40


def test_a_restored_dump_gives_the_same_matches_and_takes_loads(cluster, full, study, jsonl):
    restored = cluster.create()
    cluster.run("pg_dump", "--format=custom", "--schema=ctdb*", "--file=dump", full.url)
    cluster.run("pg_restore", "--no-owner", "--exit-on-error", "--dbname", restored.url, "dump")
    assert matches(restored) == matches(full)
    assert "1 added, 0 updated, 40 unchanged" in restored("load", demo.TRIALS, jsonl([study(1, "Gout")])).stdout


def test_a_streaming_standby_matches_and_follows(cluster, full, study, jsonl):
    primary = cluster.create(f"TEMPLATE {name_of(full)}")
    with new_cluster() as standby:
        source = cluster.client("postgres", "dba").url
        standby.run("pg_basebackup", "-d", source, "-D", standby.data, "-R", "--checkpoint=fast", "--no-sync")
        standby.start()
        replica = standby.client(name_of(primary))
        assert matches(replica) == matches(full)
        primary("load", jsonl([study(1, "Gout", "Gout")]))
        wait_until(lambda: replica.column("SELECT count(*) FROM ctdb.trials") == [41])
        assert replica.json("match", "--text", "gout")[0]["matches"][0]["nct_id"] == "NCT00000001"
        assert cluster.client("postgres", "dba").column("SELECT state FROM pg_stat_replication") == ["streaming"]
        assert "Trials: 41" in replica("db", "status").stdout
        assert "a standby" in replica("load", demo.TRIALS, status=1).stderr


def alembic_config(ctdb):
    return Config(ROOT / "alembic.ini", attributes={"database": ctdb.database})


def differences(ctdb):
    """Between the database and the models. Alembic itself compares no check constraints."""
    with ctdb.database.engine.begin() as connection:
        schema.prepare(connection)
        found = compare_metadata(MigrationContext.configure(connection, opts=schema.MIGRATION_OPTIONS), metadata)
        found += upkeep.missing_checks(connection)
        checks = "SELECT conname FROM pg_constraint WHERE contype = 'c' AND connamespace::regnamespace::text ~ '^ctdb'"
        stored = set(connection.scalars(text(checks)))
    modelled = {
        c.name for table in metadata.tables.values() for c in table.constraints if isinstance(c, CheckConstraint)
    }
    return [*found, *(stored ^ modelled)]


def test_alembic_upgrades_to_what_the_models_say(cluster):
    ctdb = cluster.create()
    environment = {**os.environ, "CTDB_DATABASE_URL": ctdb.url}
    subprocess.run([sys.executable, "-m", "alembic", "upgrade", "head"], cwd=ROOT, env=environment, check=True)
    assert ScriptDirectory.from_config(alembic_config(ctdb)).get_heads() == [schema.REVISION]
    assert differences(ctdb) == []
    assert "Schema: current" in ctdb("db", "status").stdout
    ctdb.rows("ALTER TABLE ctdb.trials ALTER phase SET NOT NULL")
    assert len(differences(ctdb)) == 1


def test_a_database_filled_at_the_first_revision_keeps_everything_through_every_migration(cluster, full):
    """Today's loader writes today's tables, so the rows are copied, in the columns that the first revision had."""
    old = cluster.create()
    command.upgrade(alembic_config(old), "0001")
    first = MetaData()
    with old.database.engine.begin() as connection:
        schema.prepare(connection)
        for name in schema.SCHEMAS:
            first.reflect(connection, schema=name)
    tables = [table for table in first.sorted_tables if table.name not in ("alembic_version", "versions", "stop_words")]
    listed = {table.fullname: ", ".join(table.c.keys()) for table in tables}
    with psycopg.connect(full.url) as source, psycopg.connect(old.url) as target:
        for name, columns in listed.items():
            with source.cursor().copy(f"COPY {name} ({columns}) TO STDOUT") as rows:
                data = b"".join(rows)
            with target.cursor().copy(f"COPY {name} ({columns}) FROM STDIN") as copy:
                copy.write(data)
        target.execute("DELETE FROM ctdb_internal.versions")
    old("db", "upgrade")
    for name, columns in listed.items():
        query = f"SELECT count(*), sum(hashtext(({columns})::text)) FROM {name}"
        assert old.rows(query) == full.rows(query)
    assert matches(old) == matches(full)


def as_an_older_version_left_it(ctdb, statements):
    ctdb.rows(f"{statements}; UPDATE ctdb_internal.versions SET digest = 'old' WHERE part = 'functions'")


def test_an_upgrade_replaces_changed_functions_and_keeps_what_users_built(cluster, full):
    ctdb = cluster.create(f"TEMPLATE {name_of(full)}")
    dba = cluster.client(name_of(ctdb), "dba")
    ctdb.rows("ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC")
    dba("db", "reader", "--user", "dashboard")
    as_an_older_version_left_it(
        ctdb,
        """
        DROP FUNCTION ctdb.search, ctdb.trials_for;
        CREATE FUNCTION ctdb.search(query text, top integer DEFAULT 1) RETURNS text RETURN 'other arguments';
        CREATE FUNCTION ctdb.trials_for(condition text) RETURNS text RETURN 'another result';
        CREATE OR REPLACE FUNCTION ctdb.is_open(overall_status text) RETURNS boolean RETURN ctdb.search('') = '';
        CREATE FUNCTION ctdb.mine() RETURNS integer RETURN 7;
        CREATE VIEW ctdb.my_view AS SELECT ctdb.mine(), ctdb.distance_km(0, 0, 0, 0);
        GRANT EXECUTE ON FUNCTION ctdb.distance_km TO stranger
        """,
    )
    ctdb("db", "upgrade")
    dashboard = cluster.client(name_of(ctdb), "dashboard")
    for query in (
        "SELECT * FROM ctdb.search('migraine')",
        "SELECT * FROM ctdb.trials_for('asthma') ORDER BY 1",
        "SELECT count(*) FROM ctdb.trial_overview WHERE is_open",
        "SELECT proname FROM pg_proc WHERE pronamespace = 'ctdb'::regnamespace AND proname <> 'mine' ORDER BY 1",
    ):
        assert dashboard.rows(query) == full.rows(query)
    assert ctdb.rows("SELECT * FROM ctdb.my_view") == [(7, 0)]
    assert ctdb.column("SELECT proacl::text ~ 'stranger=X' FROM pg_proc WHERE proname = 'distance_km'") == [True]


def test_an_upgrade_names_a_users_view_on_a_changed_function_and_drops_nothing(copy_of_empty):
    ctdb = copy_of_empty()
    as_an_older_version_left_it(
        ctdb,
        "DROP FUNCTION ctdb.search; CREATE FUNCTION ctdb.search(query text) RETURNS text RETURN 'old';"
        " CREATE VIEW ctdb.mine AS SELECT ctdb.search('gout')",
    )
    [line] = ctdb("db", "upgrade", status=1).stderr.splitlines()
    assert "view ctdb.mine depends on function ctdb.search(text)" in line
    assert ctdb.column("SELECT * FROM ctdb.mine UNION ALL SELECT ctdb.search('')") == ["old", "old"]
