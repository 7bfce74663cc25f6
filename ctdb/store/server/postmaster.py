"""The state of the server's main process."""

import os
import signal
import struct
import time
from contextlib import suppress
from pathlib import Path

from ctdb.store.server.address import connect
from ctdb.store.server.configuration import SUPERUSER

PID_FILE = "postmaster.pid"
POLL_SECONDS = 0.01
_PORT_LINE, _ADDRESS_LINE, _STATUS_LINE = 3, 5, 7
_PROTOCOL_3 = 3 << 16
_LOGIN = f"user\0{SUPERUSER}\0\0".encode()
_GREETING = struct.pack("!II", 8 + len(_LOGIN), _PROTOCOL_3) + _LOGIN
_CANNOT_CONNECT_NOW = b"C57P03\0"


def is_listening(data: Path) -> bool:
    """Whether the server lives. It listens already while it recovers, and still while it shuts down."""
    connection = connect(data)
    if connection is not None:
        connection.close()
    return connection is not None


def is_ready(data: Path) -> bool:
    """Whether the server accepts clients, found as pg_isready does but without the cost of loading libpq."""
    # The file is read first because each refused greeting would be a line in the log. It is not enough: it still
    # says "ready" while the server recovers from the crash of one of its processes.
    if _pid_file_line(data, _STATUS_LINE) != b"ready" or (connection := connect(data)) is None:
        return False
    with connection, suppress(ConnectionError):
        connection.sendall(_GREETING)
        reply = connection.recv(1024)
        return bool(reply) and _CANNOT_CONNECT_NOW not in reply
    return False


def tcp_port(data: Path) -> int | None:
    """The port on which the running server listens, if on any."""
    port = _pid_file_line(data, _PORT_LINE)
    return int(port) if port and _pid_file_line(data, _ADDRESS_LINE) and is_listening(data) else None


def shut_down(data: Path) -> bool:
    """Ask for a fast shutdown and wait for it. The id in a stale file, by now perhaps another's, is never signalled."""
    pid = _pid_file_line(data, 0) if is_listening(data) else None
    if not pid:
        return False
    # PostgreSQL 18 never finishes a fast shutdown that comes while it recovers from the crash of one of its processes.
    recovering = not is_ready(data) and _pid_file_line(data, _STATUS_LINE) == b"ready"
    with suppress(ProcessLookupError):
        os.kill(int(pid), signal.SIGQUIT if recovering else signal.SIGINT)
    while is_listening(data) and _pid_file_line(data, 0) == pid:
        time.sleep(POLL_SECONDS)
    # The file goes a moment after the socket, or never if the server was killed meanwhile.
    deadline = time.monotonic() + 1
    while _pid_file_line(data, 0) == pid and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return True


def _pid_file_line(data: Path, index: int) -> bytes | None:
    try:
        return (data / PID_FILE).read_bytes().splitlines()[index].strip()
    except (FileNotFoundError, IndexError):
        return None
