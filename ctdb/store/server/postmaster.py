"""The state of the server's main process."""

from pathlib import Path

from ctdb.store.server.address import is_listening

PID_FILE = "postmaster.pid"
POLL_SECONDS = 0.01
_STATUS_LINE = 7


def is_ready(data: Path) -> bool:
    """Whether the server accepts clients: it listens already while it recovers, and still while it shuts down."""
    lines = _pid_file(data)
    return len(lines) > _STATUS_LINE and lines[_STATUS_LINE].strip() == b"ready" and is_listening(data)


def process_id(data: Path) -> int | None:
    """The id of the live server, and never one from a stale file."""
    lines = _pid_file(data) if is_listening(data) else []
    return int(lines[0]) if lines else None


def _pid_file(data: Path) -> list[bytes]:
    try:
        return (data / PID_FILE).read_bytes().splitlines()
    except FileNotFoundError:
        return []
