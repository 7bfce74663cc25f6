"""Whom the server runs as: the caller, or `nobody` when the caller is root, which PostgreSQL refuses."""

import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ctdb.errors import CtdbError

_REMEDY = "run ctdb as an ordinary user, or set CTDB_DATABASE_URL"
# Containers map ids up to 65535, and nogroup is 65533 or 65534.
_HIGHEST_SPARE_GROUP = 65532


@dataclass(frozen=True)
class Account:
    """The ids to switch to, or None for the caller's own."""

    user: int | None = None
    group: int | None = None

    @property
    def is_caller(self) -> bool:
        return self.user is None

    def give(self, path: Path) -> None:
        """Make this account the owner of a file or folder that ctdb created."""
        if self.user is None or self.group is None:
            return
        try:
            os.chown(path, self.user, self.group, follow_symlinks=False)
        except OSError as error:
            raise CtdbError(f"Cannot give {path} to the account nobody ({error.strerror}): {_REMEDY}.") from error

    def spawn(self, command: Sequence[str | Path], data: Path, lock: int) -> subprocess.Popen[bytes]:
        """Start a PostgreSQL program on a data folder, out of reach of Ctrl-C and of the caller's PG* and locale.

        The program inherits `lock`, and so holds it for as long as it or any child of it lives.
        """
        # The child enters the folder before it drops root. Through /proc/self/cwd it then reaches its data without
        # walking the folders above, which stay closed to it and to every other process of its account.
        reachable_data = str(data) if self.is_caller else "/proc/self/cwd"
        return subprocess.Popen(
            command,
            cwd=data,
            env={"PGDATA": reachable_data, "LC_ALL": "C", "PATH": os.defpath},
            user=self.user,
            group=self.group,
            extra_groups=None if self.is_caller else [],
            umask=0o077,
            start_new_session=True,
            pass_fds=[lock],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )


def server_account() -> Account:
    if os.geteuid() != 0:
        return Account()
    if not Path("/proc/self/cwd").exists() or sys.platform != "linux":
        raise CtdbError(f"As root, the embedded server needs Linux with /proc: {_REMEDY}.")
    import grp
    import pwd

    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise CtdbError(f"As root, the embedded server needs the account nobody: {_REMEDY}.") from None
    # Linux lets one process trace another, or follow its /proc links, only when user and group both match.
    # A group that no one has therefore shuts out the other processes of nobody.
    taken = {group.gr_gid for group in grp.getgrall()} | {nobody.pw_gid}
    return Account(nobody.pw_uid, next(gid for gid in range(_HIGHEST_SPARE_GROUP, 0, -1) if gid not in taken))
