"""Every database test gets a real PostgreSQL database, cloned from a template, and drives the real command line."""

import itertools
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import psycopg
import pytest
from click.testing import CliRunner

from ctdb import demo
from ctdb.cli.main import ctdb as command
from ctdb.store.connection import Database
from ctdb.store.loader import load
from ctdb.store.server import EmbeddedServer

_numbers = itertools.count()


class Ctdb:
    """The command line and SQL, against one database."""

    def __init__(self, url):
        self.url = url
        self.database = Database(url)

    def __call__(self, *arguments, status=0, input=None):
        result = CliRunner().invoke(command, ["--db", self.url, *map(str, arguments)], input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def json(self, *arguments):
        """The lines that a command prints with --format json."""
        return [json.loads(line) for line in self(*arguments, "--format", "json").stdout.splitlines()]

    def spawn(self, *arguments, **options):
        """The command as a process of its own."""
        line = [sys.executable, "-m", "ctdb.cli", "--db", self.url, *map(str, arguments)]
        return subprocess.Popen(line, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)

    def rows(self, query, *parameters):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(query, parameters or None)
            return cursor.fetchall() if cursor.description else []

    def column(self, query, *parameters):
        return [row[0] for row in self.rows(query, *parameters)]


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory):
    """No test may reach the user's data."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CTDB_HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("CTDB_DATABASE_URL", raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def _interruptible():
    """A shell's background job ignores Ctrl-C, and so would every command that a test starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def server(_own_settings):
    from ctdb import settings

    embedded = EmbeddedServer(settings.home())
    embedded.start()
    yield embedded
    embedded.stop()


@pytest.fixture(scope="session")
def clone(server):
    """`with clone(template) as ctdb` makes a database from "template0", "empty" or "demo"."""

    def administer(statement):
        with psycopg.connect(server.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    @contextmanager
    def cloned(template):
        name = f"test_{os.getpid()}_{next(_numbers)}"
        administer(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield Ctdb(server.url(name))
        finally:
            administer(f"DROP DATABASE {name} WITH (FORCE)")

    administer("CREATE DATABASE empty")
    load(Database(server.url("empty")), [])
    administer("CREATE DATABASE demo TEMPLATE empty")
    load(Database(server.url("demo")), [demo.TRIALS])
    return cloned


@pytest.fixture
def blank(clone):
    with clone("template0") as ctdb:
        yield ctdb


@pytest.fixture
def empty(clone):
    with clone("empty") as ctdb:
        yield ctdb


@pytest.fixture
def changeable(clone):
    """The demo's trials, in a database that the test may change."""
    with clone("demo") as ctdb:
        yield ctdb


@pytest.fixture(scope="session")
def loaded(clone):
    """The demo's trials, shared between tests that only read."""
    with clone("demo") as ctdb:
        yield ctdb


@pytest.fixture(scope="session")
def study():
    """Makes a record in API v2 shape."""

    def make(number, eligibility=None, title="A study", conditions=(), status="RECRUITING", posted=None, **limits):
        protocol = {
            "identificationModule": {"nctId": f"NCT{number:08}", "briefTitle": title},
            "statusModule": {
                "overallStatus": status,
                **({"lastUpdatePostDateStruct": {"date": posted}} if posted else {}),
            },
            "conditionsModule": {"conditions": list(conditions)},
            "eligibilityModule": {"eligibilityCriteria": eligibility, **limits},
        }
        return {"protocolSection": protocol}

    return make


@pytest.fixture(scope="session")
def jsonl(tmp_path_factory):
    """Writes records to a new JSON Lines file."""

    def write(records):
        path = tmp_path_factory.mktemp("trials") / "trials.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    return write
