"""How clients reach the server's socket, which lies in its data folder."""

import itertools
import os
import socket
import zlib
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, urlencode

from ctdb.store.server.configuration import PORT, SUPERUSER

_SOCKET_PREFIX = ".s.PGSQL."
SOCKET_NAME = f"{_SOCKET_PREFIX}{PORT}"
# The limit of macOS; that of Linux is four bytes more.
_LONGEST_SOCKET_PATH = 103

# What a URL leaves unsaid, libpq takes from PG* variables, which the user has set for some other server.
_NEUTRAL_OPTIONS = {
    "hostaddr": "",
    "password": "",
    "options": "",
    "requirepeer": "",
    "require_auth": "scram-sha-256",
    "sslrootcert": "",
    "sslmode": "disable",
    "gssencmode": "disable",
    "channel_binding": "disable",
    "target_session_attrs": "any",
    "client_encoding": "UTF8",
}


def connection_url(data: Path, password_file: Path, database: str) -> str:
    """A libpq URI. It names the password's file, so it can be shown, or passed on a command line."""
    options = {"host": str(_socket_folder(data)), "port": str(PORT), "passfile": str(password_file)}
    query = urlencode(options | _NEUTRAL_OPTIONS, quote_via=quote, safe="/")
    return f"postgresql://{SUPERUSER}@/{quote(database, safe='')}?{query}"


def connect(data: Path) -> socket.socket | None:
    """A connection to the server, or None when nothing listens. Unlike a process id, that cannot be stale."""
    if not (data / SOCKET_NAME).exists():
        return None
    path = str(_socket_folder(data) / SOCKET_NAME)
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(path)
    except (ConnectionRefusedError, FileNotFoundError):
        connection.close()
        return None
    return connection


def clear_sockets(data: Path, tcp_port: int | None) -> None:
    """Remove a dead server's sockets. PostgreSQL names the next after its port, so a link keeps every URL valid."""
    for stale in data.glob(f"{_SOCKET_PREFIX}*"):
        stale.unlink()
    if tcp_port not in (None, PORT):
        (data / SOCKET_NAME).symlink_to(f"{_SOCKET_PREFIX}{tcp_port}")


def remove_short_link(data: Path) -> None:
    if (folder := _socket_folder(data)) != data:
        folder.unlink(missing_ok=True)


def _socket_folder(data: Path) -> Path:
    """The data folder or, where its path will not do for a socket, a short link to it, made again when missing."""
    # libpq reads a host with a comma as a list of hosts.
    if len(os.fsencode(data / SOCKET_NAME)) <= _LONGEST_SOCKET_PATH and "," not in str(data):
        return data
    # Not TMPDIR, which is often long itself. Anyone can take a name in /tmp, so only a link of our own counts.
    links = (Path(f"/tmp/ctdb-{zlib.crc32(os.fsencode(data)):08x}-{attempt}") for attempt in itertools.count())
    return next(link for link in links if _claim(link, data))


def _claim(link: Path, data: Path) -> bool:
    with suppress(FileExistsError):
        link.symlink_to(data)
    return link.is_symlink() and link.lstat().st_uid == os.geteuid() and link.readlink() == data
