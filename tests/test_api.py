"""The Python API, and its manual."""

import dataclasses
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import ctdb
from ctdb import demo
from ctdb.matching.options import Options

NOTE = demo.note_path("diabetes")
MANUAL = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")


def python(*arguments, url="", **options):
    environment = {**os.environ, "CTDB_DATABASE_URL": url}
    done = subprocess.run([sys.executable, *arguments], env=environment, text=True, capture_output=True, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture(scope="module")
def db(loaded):
    with ctdb.connect(loaded.url) as client:
        yield client


def test_the_manuals_example_prints_what_it_shows(empty):
    code, shown = ("".join(re.findall(rf"```{kind}\n(.*?)```", MANUAL, re.S)) for kind in ("python", "text"))
    assert python("-c", code, url=empty.url) == shown


def test_importing_the_package_imports_nothing_else():
    assert (
        python("-c", "import ctdb, sys; print(*(name for name in sys.modules if 'ctdb' in name.split('.')))")
        == "ctdb\n"
    )


def test_every_export_exists_and_every_option_is_typed_and_documented():
    assert [getattr(ctdb, name).__name__ for name in ctdb.__all__] == ctdb.__all__
    typed = ctdb.MatchOptions.__annotations__.keys()
    assert typed - {"within"} == {field.name for field in dataclasses.fields(Options)}
    assert [name for name in typed if f"`{name}`" not in MANUAL] == []


@pytest.mark.parametrize("way", [["script.py"], ["-m", "script"]])
def test_a_script_with_no_main_guard_runs_once(empty, study, jsonl, tmp_path, way):
    trials = jsonl(study(number, "Asthma") for number in range(1, 701))
    (tmp_path / "script.py").write_text(f"""
import os, sys, ctdb
script = sys.modules["__main__"]
print("started", flush=True)
print(ctdb.connect().load({str(trials)!r}, workers=2).changes["added"])
print("had workers:", os.times().children_user > 0.2, sys.modules["__main__"] is script)
""")
    assert python(*way, url=empty.url, cwd=tmp_path) == "started\n700\nhad workers: True True\n"


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ({}, []),
        ({"statuses": "any", "top": 3, "run": "ittc2"}, ["--status", "any", "--top", 3, "--run", "ittc2"]),
        ({"statuses": ["completed", "Active, not recruiting"]}, ["--status", "completed,active_not_recruiting"]),
        ({"phases": [2, 3], "hide_excluded": True}, ["--phase", "2,3", "--hide-excluded"]),
        ({"countries": "Australia"}, ["--country", "AU"]),
        ({"near": "Boston, MA", "within": "300mi"}, ["--near", "Boston, MA", "--within", "300mi"]),
        ({"nct_ids": "nct99000010"}, ["--trial", "NCT99000010"]),
    ],
)
def test_match_agrees_with_the_command_line(db, loaded, options, arguments):
    [printed] = loaded.json("match", NOTE, *arguments)
    found = [(each.nct_id, each.score, each.verdict) for each in db.match(NOTE, **options)]
    assert found == [(each["nct_id"], each["score"], each["verdict"]) for each in printed["matches"]] != []


def test_text_a_path_and_a_patient_are_alike(db, loaded):
    [printed] = loaded.json("check", "NCT99000009", NOTE)
    for patient in (NOTE.read_text(), NOTE, *ctdb.read_patients(NOTE)):
        criteria = db.check("NCT99000009", patient).criteria
        assert [each.verdict for each in criteria] == [each["verdict"] for each in printed["criteria"]]


@pytest.mark.parametrize(
    ("patient", "options", "message"),
    [
        (" ", {}, "empty"),
        (str(NOTE), {}, "pathlib.Path"),
        (NOTE.with_name("missing.txt"), {}, "no such file"),
        (NOTE, {"top": 0}, "top must be"),
        (NOTE, {"run": "best"}, "run must be"),
        (NOTE, {"statuses": "opened"}, "not a status"),
        (NOTE, {"within": "5km"}, "needs near"),
        (NOTE, {"nct_ids": []}, "is empty"),
        (NOTE, {"nct_ids": ["NCT99000009", "NCT1"]}, "No trial NCT1"),
    ],
)
def test_bad_input_is_named(db, patient, options, message):
    with pytest.raises(ctdb.CtdbError, match=message):
        db.match(patient, **options)


def test_a_folder_of_patients_is_not_taken_for_one(db, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text("A 40-year-old woman with asthma.")
    with pytest.raises(ctdb.CtdbError, match="exactly one"):
        db.match(tmp_path)
    assert [patient.id for patient in ctdb.read_patients(tmp_path)] == ["a.txt", "b.txt"]


def test_one_client_sees_each_load_and_goes_on_past_a_bad_record(empty, study, jsonl, caplog):
    with ctdb.connect(empty.url) as db:
        with pytest.raises(ctdb.CtdbError, match="does not exist"):
            db.load("missing.zip")
        db.load(jsonl([study(1, title="Asthma")]))
        assert len(db.match("asthma")) == 1
        summary = db.load(jsonl([{"protocolSection": {}}, study(2, title="Asthma")]))
        assert (summary.changes["added"], summary.rejected) == (1, 1)
        assert "trials.jsonl:1" in caplog.text
        assert len(db.match("asthma")) == 2
