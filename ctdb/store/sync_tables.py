"""What `ctdb sync` remembers between runs."""

from sqlalchemy import Date, Index, Table, Text

from ctdb.store.search_tables import INTERNAL
from ctdb.store.tables import key, metadata, optional, trials

__all__ = ["metadata", "sync_marks", "sync_retries"]

Index("trials_last_update_posted_date_idx", trials.c.last_update_posted_date)  # the age of the data

sync_marks = Table(
    "sync_marks",
    metadata,
    key("selection", Text, "The registry's query string for the trials followed, or `stored` for those held here."),
    optional("complete_through", Date, "Every change up to this release of the registry is stored."),
    optional("pending_release", Text, "The release that an unfinished pass was reading."),
    optional("page_token", Text, "The first page of that pass that is not wholly stored."),
    schema=INTERNAL,
    comment="How far the sync of one selection has come.",
)

sync_retries = Table(
    "sync_retries",
    metadata,
    key("study", Text, "Its NCT number."),
    schema=INTERNAL,
    comment="A study that a sync rejected, and that every later sync asks for again.",
)
