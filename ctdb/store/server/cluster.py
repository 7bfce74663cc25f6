"""Creating the data folder, and launching PostgreSQL on it. Callers hold the server's lock."""

import os
import re
import secrets
import select
import shutil
from pathlib import Path

from ctdb.errors import CtdbError
from ctdb.store.server.account import Account
from ctdb.store.server.address import clear_sockets
from ctdb.store.server.binaries import MAJOR_VERSION, server_programs
from ctdb.store.server.configuration import SUPERUSER, write_configuration
from ctdb.store.server.postmaster import PID_FILE, POLL_SECONDS, is_ready

# The built-in provider knows Unicode letters and case on every machine, whatever locales it has.
_INITDB_OPTIONS = ("--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8")
# "2030-01-01 10:00:00 GMT [7] FATAL:  could not map anonymous shared memory", "initdb: error: could not ..."
_CAUSE = re.compile(r"(?:FATAL|PANIC|error): +(.+)")


def create(data: Path, password_file: Path, account: Account, lock: int, log: Path) -> None:
    """Run initdb beside the data folder and rename the result, so that an interruption leaves no half cluster."""
    draft = data.with_suffix(".new")
    if draft.exists():
        shutil.rmtree(draft)
    draft.mkdir(mode=0o700)
    account.give(draft)
    password = secrets.token_hex(32)
    with password_file.open("w", encoding="ascii") as file:
        password_file.chmod(0o600)
        file.write(f"*:*:*:{SUPERUSER}:{password}\n")
        file.flush()
        os.fsync(file.fileno())
    login = (f"--username={SUPERUSER}", "--auth=scram-sha-256", "--pwprompt")
    command = (server_programs(account) / "initdb", *_INITDB_OPTIONS, *login, "--no-instructions")
    with account.spawn(command, draft, lock) as initdb:
        # Having no terminal, initdb asks twice on standard input.
        output, _ = initdb.communicate(f"{password}\n{password}\n".encode())
    if initdb.returncode != 0:
        log.write_bytes(output)
        raise _failure("be created", log)
    draft.rename(data)


def launch(data: Path, account: Account, lock: int, log: Path, tcp_port: int | None) -> None:
    """Start the server and wait, however long its crash recovery takes, until it accepts clients."""
    version = (data / "PG_VERSION").read_text(encoding="ascii").strip()
    if version != MAJOR_VERSION:
        raise CtdbError(
            f"{data} holds data of PostgreSQL {version}, and ctdb runs {MAJOR_VERSION}: "
            "move that folder away and load the trials again."
        )
    # Holding the lock proves these stale. PostgreSQL would believe them if another process had the id by now.
    (data / PID_FILE).unlink(missing_ok=True)
    clear_sockets(data, tcp_port)
    if not account.is_caller and data.stat().st_uid != account.user:
        # A home that root copied or restored. The folder itself goes last, as the mark that all is done.
        for path in (*data.rglob("*"), data):
            account.give(path)
    write_configuration(data, account, tcp_port)
    # The shell exits at once, so the server is no child of ours and leaves us no zombie.
    command = ("/bin/sh", "-c", '"$0" &', server_programs(account) / "postgres")
    with account.spawn(command, data, lock) as shell, log.open("wb", buffering=0) as file:
        assert shell.stdout is not None
        output = shell.stdout.fileno()
        # The log gets only what was written before any client could connect, so it can never quote a note. No
        # setting promises that: a panic prints its statement, and so does running out of memory. The pipe is then
        # closed, which PostgreSQL ignores.
        while True:
            written = os.read(output, 65536) if select.select([output], [], [], POLL_SECONDS)[0] else None
            if is_ready(data):
                file.write(b"The server is ready. Nothing is logged from here on.\n")
                return
            if written == b"":
                raise _failure("start", log)
            file.write(written or b"")


def _failure(action: str, log: Path) -> CtdbError:
    output = log.read_text(encoding="utf-8", errors="replace").strip()
    cause = found[1] if (found := _CAUSE.search(output)) else output.rpartition("\n")[2] or "it gave no reason"
    return CtdbError(f"The embedded server could not {action}: {cause} (see {log}).")
