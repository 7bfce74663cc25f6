"""The embedded PostgreSQL server."""

from ctdb.store.server.embedded import EmbeddedServer

__all__ = ["EmbeddedServer"]
