"""The server's configuration files, written afresh at each start."""

import os
from pathlib import Path

from ctdb.store.server.account import Account
from ctdb.store.server.tcp import LOOPBACK

PORT = 5432
SUPERUSER = "ctdb"
_MEGABYTE = 2**20
_HEADER = "# ctdb rewrites this file at each start. Change settings with ALTER SYSTEM.\n"
_SOCKET_LOGINS = "local all all scram-sha-256\n"
_TCP_LOGINS = f"host all {SUPERUSER} all reject\nhost ctdb all {LOOPBACK}/32 scram-sha-256\n"


def _settings(memory_mb: int, tcp_port: int | None) -> dict[str, str]:
    def share(divisor: int, at_most_mb: int) -> str:
        return f"{max(4, min(memory_mb // divisor, at_most_mb))}MB"

    return {
        "listen_addresses": LOOPBACK if tcp_port else "",
        "port": str(tcp_port or PORT),
        # Relative to the data folder, so that neither the length nor the characters of its path matter.
        "unix_socket_directories": ".",
        "unix_socket_permissions": "0700",
        "shared_buffers": share(8, 512),
        "effective_cache_size": share(2, 16384),
        "work_mem": share(128, 64),
        "maintenance_work_mem": share(16, 512),
        # Parallel workers share private memory, and overflow into the data folder. /dev/shm would be open to other
        # processes of the account, and holds only 64 MB in a container.
        "min_dynamic_shared_memory": share(32, 256),
        "dynamic_shared_memory_type": "mmap",
        "max_wal_size": "4GB",
        "checkpoint_timeout": "15min",
        "random_page_cost": "1.1",
        # Compiling a query takes longer than a search.
        "jit": "off",
        "timezone": "UTC",
        "default_text_search_config": "pg_catalog.english",
        # Nothing is logged once clients can connect. These keep failed statements out of a logging_collector:
        # in the server's ranking, "log" lies above "error".
        "log_min_messages": "log",
        "log_min_error_statement": "panic",
        "log_error_verbosity": "terse",
    }


def write_configuration(data: Path, account: Account, tcp_port: int | None) -> None:
    memory_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // _MEGABYTE
    lines = "".join(f"{name} = '{value}'\n" for name, value in _settings(memory_mb, tcp_port).items())
    logins = _SOCKET_LOGINS + (_TCP_LOGINS if tcp_port else "")
    for path, text in ((data / "postgresql.conf", lines), (data / "pg_hba.conf", logins)):
        # The folder may be another account's, so never write through a link left in it.
        path.unlink(missing_ok=True)
        with path.open("x", encoding="ascii") as file:
            file.write(_HEADER + text)
        account.give(path)
