"""Picks the reader for a record."""

import orjson

from ctdb.errors import CtdbError
from ctdb.sources import api_v2, beir, legacy_xml
from ctdb.sources.documents import opening
from ctdb.sources.node import Node
from ctdb.sources.record import Record
from ctdb.trial import Trial


def parse(record: Record) -> Trial:
    """The record's trial. Raises CtdbError with the cause, and leaves naming the origin to the caller."""
    if opening(record.raw).startswith("<"):
        return legacy_xml.read(record.raw)
    try:
        value = orjson.loads(record.raw)
    except orjson.JSONDecodeError as error:
        cause = "not UTF-8; save the file as UTF-8" if "UTF-8" in error.msg else f"not valid JSON: {error}"
        raise CtdbError(cause) from None
    if isinstance(value, dict) and "protocolSection" in value:
        return api_v2.read(Node(value))
    if isinstance(value, dict) and "_id" in value:
        return beir.read(Node(value))
    raise CtdbError('not a trial: expected an object with "protocolSection" (API v2) or "_id" (BEIR)')
