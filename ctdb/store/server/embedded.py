"""Starting, stopping and addressing the embedded server."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ctdb.errors import CtdbError
from ctdb.store.server import address, binaries, cluster, postmaster, tcp
from ctdb.store.server.account import server_account

# How long to wait for a lock whose holder does not listen: an initdb, or what is left of a killed server.
_PATIENCE_SECONDS = 120.0


class EmbeddedServer:
    """The PostgreSQL server of one ctdb home. It outlives the command that starts it."""

    def __init__(self, home: Path) -> None:
        self._folder = home.resolve() / "postgres"
        self._password_file = self._folder / "pgpass"
        self._port_file = self._folder / "port"
        self.data_path = self._folder / "data"
        self.log_path = self._folder / "server.log"

    def start(self) -> None:
        """Return once the server accepts clients, creating its cluster at first use."""
        with self._explained("start"):
            self._check_folder()
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not postmaster.is_ready(self.data_path):
                if postmaster.is_listening(self.data_path):
                    deadline = time.monotonic() + _PATIENCE_SECONDS
                elif self._launch_if_free():
                    break
                elif time.monotonic() > deadline:
                    raise CtdbError(
                        f"Processes of an earlier server still use {self.data_path}: end them, and try again."
                    )
                time.sleep(postmaster.POLL_SECONDS)

    def stop(self) -> bool:
        """Disconnect the clients and shut down cleanly. False if the server was not running."""
        with self._explained("stop"):
            was_running = postmaster.shut_down(self.data_path)
            address.remove_short_link(self.data_path)
            return was_running

    def is_running(self) -> bool:
        with self._explained("reach"):
            return postmaster.is_listening(self.data_path)

    def tcp_port(self) -> int | None:
        with self._explained("reach"):
            return postmaster.tcp_port(self.data_path)

    def open_port(self, wanted: int | None = None) -> int:
        """Listen on loopback from now on: on the port wanted, or else the present one, or else a free one."""
        port = self.tcp_port()
        if port is None or wanted not in (None, port):
            saved = tcp.saved_port(self._port_file)
            port = tcp.free_port(wanted or (saved if saved and tcp.is_free(saved) else None))
        self._listen_on(port)
        return port

    def close_port(self) -> None:
        self._listen_on(None)

    def url(self, database: str) -> str:
        """A libpq URI for psycopg and psql. It holds no secret."""
        with self._explained("reach"):
            return address.connection_url(self.data_path, self._password_file, database)

    def ensure_database(self, name: str) -> None:
        """Create a database on the running server, unless it is there."""
        import psycopg
        from psycopg import errors, sql

        try:
            with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
                if connection.execute("SELECT FROM pg_database WHERE datname = %s", [name]).rowcount == 0:
                    # Another command may be creating it at this moment.
                    with suppress(errors.DuplicateDatabase, errors.UniqueViolation):
                        connection.execute(
                            sql.SQL("CREATE DATABASE {} TEMPLATE template0").format(sql.Identifier(name))
                        )
        except psycopg.Error as error:
            cause = str(error).partition("\n")[0]
            raise CtdbError(f"Cannot create the database {name} on the embedded server: {cause}") from error

    def psql_path(self) -> Path:
        """The psql that matches the server; pg_dump and pg_restore lie beside it."""
        return binaries.installed_programs() / "psql"

    def _listen_on(self, port: int | None) -> None:
        needs_restart = self.tcp_port() != port
        if needs_restart and self._is_busy():
            raise CtdbError("The server must restart to change its port, but a load or query is running. Try later.")
        with self._explained("restart"):
            tcp.save_port(self._port_file, port)
        if needs_restart:
            self.stop()
            self.start()
        if self.tcp_port() != port:
            raise CtdbError("The server kept its port. Undo any ALTER SYSTEM of listen_addresses or port.")

    def _is_busy(self) -> bool:
        import psycopg

        # Between its batches a load is idle, but holds its lock.
        working = """
            SELECT FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
                AND (xact_start IS NOT NULL OR pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory'))
        """
        with psycopg.connect(self.url("postgres")) as connection:
            return connection.execute(working).rowcount > 0

    def _check_folder(self) -> None:
        """Refuse a folder that is not as ctdb made it, rather than change what may be someone's own cluster."""
        if self.data_path.exists() and not self._password_file.exists():
            raise CtdbError(
                f"{self._password_file} is missing, so ctdb cannot use {self.data_path}: "
                "restore that file, or set CTDB_HOME to another folder."
            )
        if self._folder.exists() and self._folder.stat().st_mode & 0o077:
            raise CtdbError(f"{self._folder} is open to other users: close it with `chmod 700`.")

    def _launch_if_free(self) -> bool:
        """Launch the server unless its lock is held: by another command that is starting it, or by its processes."""
        import fcntl

        account = server_account()
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self._folder / "lock").open("ab") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            if not self.data_path.exists():
                cluster.create(self.data_path, self._password_file, account, lock.fileno(), self.log_path)
            cluster.launch(self.data_path, account, lock.fileno(), self.log_path, self._usable_port())
        return True

    def _usable_port(self) -> int | None:
        """A port that another program took meanwhile must not keep ctdb itself from its data."""
        port = tcp.saved_port(self._port_file)
        if port is None or tcp.is_free(port):
            return port
        logging.getLogger("ctdb").warning(
            "Port %d is in use, so BI tools cannot connect. Run `ctdb db reader` to open another.", port
        )
        return None

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        """Refuse Windows and another user's server, and turn the system's errors into one line."""
        if sys.platform == "win32":
            raise CtdbError(
                "The embedded server does not run on Windows: set CTDB_DATABASE_URL to a PostgreSQL server."
            )
        try:
            if self._folder.exists() and self._folder.stat().st_uid != os.geteuid():
                raise CtdbError(f"{self._folder} belongs to another user: run ctdb as that user, or set CTDB_HOME.")
            yield
        except OSError as error:
            raise CtdbError(
                f"Cannot {action} the embedded server in {self._folder}: {error}. "
                "Set CTDB_HOME to another folder, or CTDB_DATABASE_URL to another server."
            ) from error
