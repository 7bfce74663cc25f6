"""The loopback port, which is open only once a read-only login was asked for."""

import socket
from pathlib import Path

from ctdb.errors import CtdbError

LOOPBACK = "127.0.0.1"
# Clear of PostgreSQL's own 5432, and below the ports that systems hand out to clients.
USUAL_PORTS = range(15432, 15532)
# The server never runs as root, so it cannot have a lower one.
ALLOWED_PORTS = range(1024, 65536)


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        # As PostgreSQL does, so that the closing connections of a server just stopped do not count.
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((LOOPBACK, port))
        except OSError:
            return False
    return True


def free_port(wanted: int | None) -> int:
    candidates = USUAL_PORTS if wanted is None else [wanted]
    if (port := next(filter(is_free, candidates), None)) is None:
        raise CtdbError(f"Port {candidates[0]} is in use. Choose another with --port.")
    return port


def saved_port(file: Path) -> int | None:
    if not file.exists():
        return None
    digits = file.read_bytes().strip()
    if not digits.isdigit() or int(digits) not in ALLOWED_PORTS:
        raise CtdbError(f"{file} does not hold a port: delete it, and run `ctdb db reader` again.")
    return int(digits)


def save_port(file: Path, port: int | None) -> None:
    if port is None:
        file.unlink(missing_ok=True)
    else:
        draft = file.with_suffix(".new")
        draft.write_text(f"{port}\n", encoding="ascii")
        draft.replace(file)
