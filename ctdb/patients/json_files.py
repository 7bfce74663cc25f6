"""JSON files: a patient a line, an array of them, FHIR bundles, or what `ctdb facts` wrote."""

import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from ctdb.errors import CtdbError
from ctdb.patients.columns import read_header
from ctdb.patients.fhir import read_bundle
from ctdb.patients.lists import MOST_COLUMNS, Roll
from ctdb.patients.records import NOT_UTF8, Record, Unreadable
from ctdb.patients.saved import saved_record

LARGEST_JSON = 64 * 2**20
_TOO_LARGE = f"the JSON is larger than {LARGEST_JSON // 2**20} MB; split it, or write one patient a line"
_SPACE = re.compile(r"\s*")


def read_json_lines(file: BinaryIO, origin: str, name: str) -> Iterator[Record | Unreadable]:
    roll = Roll(name)
    for number, line in enumerate(iter(lambda: file.readline(LARGEST_JSON + 1), b""), 1):
        place = f"{origin}, line {number}"
        if len(line) > LARGEST_JSON:
            while line and not line.endswith(b"\n"):
                line = file.readline(2**20)
            yield Unreadable(place, _TOO_LARGE)
        elif line.strip():
            try:
                value = json.loads(line.decode("utf-8-sig"))
            except UnicodeDecodeError:
                yield Unreadable(place, NOT_UTF8)
            except (ValueError, RecursionError):
                yield Unreadable(place, "the line is not valid JSON")
            else:
                is_alone = number == 1 and not name.lower().endswith((".jsonl", ".ndjson"))
                yield from _records(value, place, number, roll, is_alone)


def read_json(file: BinaryIO, origin: str, name: str) -> Iterator[Record | Unreadable]:
    """One indented value or several, as an editor or jq leaves them."""
    data = file.read(LARGEST_JSON + 1)
    if len(data) > LARGEST_JSON:
        yield Unreadable(origin, _TOO_LARGE)
        return
    roll, decoder, end, number = Roll(name), json.JSONDecoder(), 0, 0
    try:
        text = data.decode("utf-8-sig").strip()
        while end < len(text):
            value, end = decoder.raw_decode(text, end)
            end = gap.end() if (gap := _SPACE.match(text, end)) else end
            is_alone = not number and end == len(text) and not isinstance(value, list)
            for each in value if isinstance(value, list) else [value]:
                number += 1
                yield from _records(each, origin if is_alone else f"{origin}, item {number}", number, roll, is_alone)
        if not number:
            yield Unreadable(origin, "the JSON has no patients")
    except UnicodeDecodeError:
        yield Unreadable(origin, NOT_UTF8)
    except json.JSONDecodeError as error:
        yield Unreadable(f"{origin}, line {error.lineno}", "the JSON is not valid, so the rest was not read")
    except (ValueError, RecursionError):
        yield Unreadable(origin, "the JSON is nested too deeply, or has a number of thousands of digits")


def _records(value: object, origin: str, number: int, roll: Roll, is_alone: bool) -> Iterator[Record | Unreadable]:
    try:
        match value:
            case {"resourceType": "Bundle"}:
                yield from read_bundle(value, origin, roll.name if is_alone and roll.name != "stdin" else None)
            case {"resourceType": _}:
                yield Unreadable(origin, "this is a single FHIR resource; export the patient as a Bundle")
            case {"protocolSection": _} | {"studies": _}:
                yield Unreadable(origin, "this is a trial, not a patient; `ctdb load` takes it")
            case dict() if any(isinstance(value.get(key), list) for key in ("findings", "measurements")):
                yield saved_record(value, origin, f"{roll.name}:{number}")
            case dict():
                yield _row(value, origin, number, roll)
            case _:
                yield Unreadable(origin, 'a patient is an object such as {"id": ..., "note": ...}')
    except CtdbError as error:
        yield Unreadable(origin, str(error))


def _row(value: dict[str, Any], origin: str, number: int, roll: Roll) -> Record | Unreadable:
    """The keys are a list's headers. Those of "labs" count as the object's own."""
    if isinstance(value.get("labs"), dict):
        value = value["labs"] | {key: each for key, each in value.items() if key != "labs"}
    if len(value) > MOST_COLUMNS:
        raise CtdbError(f"the object has more than {MOST_COLUMNS} keys")
    columns = read_header(list(value))
    if all(column.role in ("id", "unused", "unknown") for column in columns):
        raise CtdbError('a patient needs a "note" or "text", or other columns of a list')
    cells = []
    for column, each in zip(columns, value.values(), strict=True):
        parts = each if isinstance(each, list) else [each]
        if isinstance(each, dict) and column.role == "lab":
            parts = [f"{each.get('value') if each.get('value') is not None else ''} {each.get('unit') or ''}"]
        if column.role not in ("unused", "unknown") and any(isinstance(part, (dict, list)) for part in parts):
            raise CtdbError(f'"{column.header}" should be text or a number')
        cells.append((column, ("\n" if column.role == "note" else ", ").join(map(_text, parts))))
    return roll.record(cells, origin, number)


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value) if isinstance(value, (str, int, float)) else ""
