"""The wheel carries all of the source, under the one name ctdb."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PLACE_IN_WHEEL = {"ctdb": "ctdb", "cli": "ctdb/cli", "migrations": "ctdb/migrations", "sql": "ctdb/sql"}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A clean copy: in the checkout, the file lists of earlier builds would make up for a missing entry."""
    copy = tmp_path_factory.mktemp("source")
    for folder in PLACE_IN_WHEEL:
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for path in (ROOT / "pyproject.toml", ROOT / "README.md", *ROOT.glob("LICENSE*"), *ROOT.glob("NOTICE*")):
        shutil.copy(path, copy)
    return copy


@pytest.fixture(scope="module")
def wheel_files(source):
    subprocess.run([sys.executable, "-m", "build", "--wheel"], cwd=source, check=True)
    (wheel,) = (source / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        return set(archive.namelist())


@pytest.mark.parametrize(("folder", "place"), PLACE_IN_WHEEL.items())
def test_every_file_is_in_the_wheel(source, wheel_files, folder, place):
    files = [path.relative_to(source / folder) for path in (source / folder).rglob("*") if path.is_file()]
    expected = {f"{place}/{path.as_posix()}" for path in files}
    assert f"{place}/__init__.py" in expected
    assert expected - wheel_files == set(), "list these in pyproject.toml, under packages or package-data"


def test_ctdb_is_the_only_top_level_package(wheel_files):
    top_level = {name.partition("/")[0] for name in wheel_files}
    assert {name for name in top_level if not name.endswith(".dist-info")} == {"ctdb"}
