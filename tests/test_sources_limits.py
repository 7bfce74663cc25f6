"""Files past the limits are refused by a process whose memory and time are capped."""

import gzip
import subprocess
import sys

import pytest

MB = 2**20
READ_UNDER_A_CAP = """
import resource, sys
from pathlib import Path
from ctdb.errors import CtdbError
from ctdb.sources import Record, parse, records

resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for piece in records([Path(sys.argv[1])]):
    try:
        print(piece.origin, parse(piece) if isinstance(piece, Record) else piece.cause)
    except CtdbError as error:
        print(piece.origin, error)
"""
ENTITIES = b"".join(b'<!ENTITY e%d "%s">' % (level + 1, b"&e%d;" % level * 10) for level in range(12))
# The start, the filling, how many times it repeats, and the cause.
FILES = {
    "long.xml.gz": (b"<clinical_study>", b"x" * MB, 2000, "larger than 64 MB"),
    "long.json.gz": (b'[{"a": "', b"x" * MB, 2000, "larger than 64 MB"),
    "bomb.jsonl.gz": (b'{"_id": "', b"x" * MB, 2000, "more than 200 times its size"),
    "values.json.gz": (b'[{"a": [', b"{}," * MB, 20, "more than 3,000,000 values"),
    "values.jsonl.gz": (b'{"a": [', b"{}," * MB, 20, "more than 3,000,000 values"),
    "tags.xml.gz": (b"<clinical_study>", b"<a/>" * MB, 15, "more than 3,000,000 values"),
    "deep.json.gz": (b"", b"[" * MB, 1, "more than 100 levels"),
    "deep.jsonl.gz": (b'{"a": ', b"[" * MB, 1, "not valid JSON"),
    "deep.xml.gz": (b"", b"<a>" * MB, 1, "not valid XML"),
    "entities.xml.gz": (b'<!DOCTYPE a [<!ENTITY e0 "x">%s]>' % ENTITIES, b'<a b="&e12;"/>', 1, "not valid XML"),
    "own.txt.gz": (b"Trial ID: A\nInclusion criteria:\n", b"- a\n" * MB, 3, "longer than 200,000 characters"),
}


@pytest.fixture(scope="module")
def causes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, (start, filling, times, _) in FILES.items():
        (folder / name).write_bytes(gzip.compress(start) + gzip.compress(filling) * times)
    return subprocess.check_output([sys.executable, "-c", READ_UNDER_A_CAP, folder], text=True).splitlines()


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit_is_refused_with_its_cause(causes, name):
    assert FILES[name][-1] in [line for line in causes if f"/{name}" in line][-1]
