"""The command ends with one line, and no traceback, whatever becomes of its process or its output."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "ctdb.cli"]
# An output smaller than Python's buffer fails only at the end, and a larger one on the way.
WRITERS = [["--help"], ["sql", "SELECT 1", "--format", "csv"], ["sql", "SELECT repeat('x', 99999)", "--format", "csv"]]


def ending(command, **options):
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True, **options)
    return done.returncode, done.stderr.strip()


@pytest.fixture(autouse=True)
def _buffered(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)


def test_ctrl_c_during_the_first_imports(tmp_path):
    (tmp_path / "click.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    assert ending([*COMMAND, "--help"], cwd=tmp_path) == (1, "Aborted!")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", WRITERS)
def test_a_full_disk(loaded, arguments):
    with Path("/dev/full").open("w") as full:
        assert ending([*COMMAND, "--db", loaded.url, *arguments], stdout=full) == (1, "Error: No space left on device")


@pytest.mark.parametrize("arguments", WRITERS)
def test_a_reader_that_has_gone(loaded, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        assert ending([*COMMAND, "--db", loaded.url, *arguments], stdout=pipe) == (1, "")


def test_a_closed_output():
    assert ending(["sh", "-c", '"$@" >&-', "sh", *COMMAND, "--help"]) == (1, "Error: Standard output is closed.")
