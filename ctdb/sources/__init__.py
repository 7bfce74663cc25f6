"""Trial files in, `Trial` out: `records` cuts files up in one process, and `parse` reads the pieces in many."""

from ctdb.sources.files import records
from ctdb.sources.parsing import parse
from ctdb.sources.record import Record, Rejected, Skipped

__all__ = ["Record", "Rejected", "Skipped", "parse", "records"]
