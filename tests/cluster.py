"""A PostgreSQL server that ctdb did not set up. CTDB_TEST_POSTGRES names another folder of PostgreSQL's programs."""

import itertools
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from ctdb.store.server import binaries
from ctdb.store.server.account import server_account

from .conftest import Ctdb

_numbers = itertools.count()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Cluster:
    """A stock server, which listens only on a socket in its own closed folder."""

    def __init__(self, folder):
        self.folder = folder
        self.data = folder / "data"
        self.account = server_account()
        self.programs = Path(os.environ.get("CTDB_TEST_POSTGRES") or binaries.server_programs(self.account))
        self.account.give(folder)

    def run(self, program, *arguments, check=True):
        ids = {"user": self.account.user, "group": self.account.group}
        line = [self.programs / program, *arguments]
        return subprocess.run(line, cwd=self.folder, env={"LC_ALL": "C"}, check=check, **ids).returncode

    def start(self):
        options = f"-c listen_addresses='' -k {self.folder} -c fsync=off -c jit=off"
        wait_until(lambda: not self.run("pg_ctl", "start", "-sD", self.data, "-l", "log", "-o", options, check=False))

    def crash(self):
        """No checkpoint is written, so the next start is a crash recovery."""
        self.run("pg_ctl", "stop", "-sD", self.data, "-m", "immediate", check=False)

    def client(self, database, user="owner"):
        return Ctdb(f"postgresql://{user}@/{database}?host={self.folder}&port=5432")

    def create(self, options="TEMPLATE with_vector"):
        name = f"test_{next(_numbers)}"
        self.client("postgres", "dba").rows(f"CREATE DATABASE {name} OWNER owner {options}")
        return self.client(name)


@contextmanager
def new_cluster():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        cluster = Cluster(Path(folder))
        try:
            yield cluster
        finally:
            cluster.crash()
