"""Picks the reader for a record."""

import orjson

from ctdb.errors import CtdbError
from ctdb.sources import api_v2, beir, legacy_xml, own_trial
from ctdb.sources.documents import opening
from ctdb.sources.limits import MAX_RECORD_VALUES, TOO_MANY_VALUES, count_values
from ctdb.sources.node import Node
from ctdb.sources.record import Record
from ctdb.trial import Trial

_NOT_UTF8 = "not UTF-8; save the file as UTF-8"


def parse(record: Record) -> Trial:
    """The record's trial. Raises CtdbError with the cause, and leaves naming the origin to the caller."""
    if record.trial:
        return record.trial
    raw = record.raw
    if len(raw) > MAX_RECORD_VALUES and count_values(raw) > MAX_RECORD_VALUES:
        raise CtdbError(TOO_MANY_VALUES)
    start = opening(raw)
    if start.startswith("<"):
        return legacy_xml.read(raw)
    if not start.startswith("{") and own_trial.is_own_trial(start):
        try:
            return own_trial.read(raw.decode())
        except UnicodeError:
            raise CtdbError(_NOT_UTF8) from None
    try:
        value = orjson.loads(raw)
    except orjson.JSONDecodeError as error:
        raise CtdbError(_NOT_UTF8 if "UTF-8" in error.msg else f"not valid JSON: {error}") from None
    if isinstance(value, dict) and "protocolSection" in value:
        return api_v2.read(Node(value))
    if isinstance(value, dict) and "_id" in value:
        return beir.read(Node(value))
    raise CtdbError('not a trial: expected an object with "protocolSection" (API v2) or "_id" (BEIR)')
