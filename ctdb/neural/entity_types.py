"""The entity types that ctdb has a use for."""

import csv
from functools import cache
from importlib.resources import files


@cache
def _table() -> dict[str, tuple[str, ...]]:
    text = (files("ctdb.neural") / "entity_types.tsv").read_text(encoding="utf-8")
    rows = csv.DictReader(text.splitlines(), delimiter="\t")
    return {row["type"].lower(): tuple(row["categories"].split()) for row in rows}


def categories_of(type: str) -> tuple[str, ...]:
    """The vocabulary's categories that a corpus's type covers, the usual one first. Empty for a type of no use."""
    return _table().get(type.lower(), ())
