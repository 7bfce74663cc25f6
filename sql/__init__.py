"""SQL functions and queries, as files."""

import hashlib
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent

# In the order of their dependencies. Every upgrade replaces what they define.
DEFINITIONS = ("terms", "search", "ittc", "concepts", "verdicts", "patients")


@cache
def source(name: str) -> str:
    return (FOLDER / f"{name}.sql").read_text(encoding="utf-8")


def definitions_digest() -> str:
    return hashlib.blake2b("".join(map(source, DEFINITIONS)).encode(), digest_size=8).hexdigest()
