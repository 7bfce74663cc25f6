"""The shipped .sql files."""

import hashlib
from functools import cache
from importlib.resources import files

# In the order of their dependencies. An upgrade replaces what they define whenever one has changed.
DEFINITIONS = (
    *("terms", "places", "filters", "search", "ittc", "concepts", "verdicts", "patients", "questions"),
    *("dense", "ranking", "analysts", "views"),
)


@cache
def source(name: str) -> str:
    return (files("ctdb.sql") / f"{name}.sql").read_text(encoding="utf-8")


def definitions_digest() -> str:
    return hashlib.blake2b("".join(map(source, DEFINITIONS)).encode(), digest_size=8).hexdigest()
