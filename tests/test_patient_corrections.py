import json

import pytest
from click.testing import CliRunner

from ctdb.cli.main import ctdb
from ctdb.language.notes import read_note
from ctdb.patients import read_patients

NOTE = "A 58-year-old man with type 2 diabetes. No asthma. Mother had a stroke. Creatinine 2.5 mg/dL, eGFR 25."


def run(*arguments, input=None, status=0):
    result = CliRunner().invoke(ctdb, ["facts", *map(str, arguments)], input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def facts(*arguments, input=None):
    return json.loads(run(*arguments, "--format", "json", input=input).stdout)


def states(found, name):
    flags = ("negated", "family", "uncertain", "ended")
    named = [each for each in found["findings"] if each["name"] == name]
    return {next((flag for flag in flags if each[flag]), "had") for each in named}


def values(found):
    return {each["variable"]: each["value"]["low"] for each in found["measurements"]}


@pytest.mark.parametrize(
    ("note", "option", "name", "expected"),
    [
        ("Has asthma.", "--absent=asthma", "asthma", {"negated"}),
        ("Possible asthma.", "--present=asthma", "asthma", {"had"}),
        ("Asthma, resolved.", "--present=asthma", "asthma", {"had"}),
        ("Has type 2 diabetes.", "--absent=diabetes", "type 2 diabetes", {"negated"}),
        ("Has diabetes.", "--absent=type 2 diabetes", "diabetes mellitus", {"had"}),
        ("No diabetes.", "--present=type 2 diabetes", "diabetes mellitus", {"had"}),
        ("No type 2 diabetes.", "--present=diabetes", "type 2 diabetes", {"negated"}),
        ("Takes warfarin.", "--past=anticoagulant", "warfarin", {"ended"}),
        ("Never smoked.", "--past=smoking", "smoking", {"ended"}),
        ("Mother has asthma.", "--absent=asthma", "asthma", {"family", "negated"}),
        ("Has mild asthma.", "--absent=severe asthma", "asthma", {"had", "negated"}),
        ("No metastases.", "--present=metastatic breast cancer", "metastasis", {"had"}),
    ],
)
def test_a_correction_displaces_what_contradicts_it(note, option, name, expected):
    assert states(facts("--text", note, option), name) == expected


def test_denied_metastasis_leaves_the_cancer():
    found = facts("--text", "Has stage IV metastatic lung cancer.", "--absent", "metastasis")
    assert (states(found, "lung cancer"), found["findings"][0]["qualifiers"], values(found)) == ({"had"}, [], {})


def test_age_sex_and_values():
    found = facts("--text", NOTE, "--age", "61", "--sex", "f", "--lab", "creatinine=88.4 umol/L", "--lab", "ECOG=1")
    assert (found["age_years"]["low"], found["sex"]) == (61, "FEMALE")
    assert values(found) == {"creatinine": pytest.approx(1, abs=0.01), "ecog": 1}
    unknown = facts("--text", NOTE, "--age", "unknown", "--sex", "unknown")
    assert (unknown["age_years"], unknown["sex"]) == (None, None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--age=old"], "age is not"),
        (["--sex=3"], "sex is not"),
        (["--present=florp"], "no single finding"),
        (["--present=no asthma"], "no single finding"),
        (["--lab=florp=1"], "known test"),
        (["--lab=ecog=7"], "not a possible one"),
        (["--lab=ecog=1", "--lab=ecog=2"], "two values"),
        (["--present=type 2 diabetes", "--absent=diabetes"], "as absent"),
    ],
)
def test_a_wrong_correction_is_wrong_usage(options, cause):
    assert cause in run("--text", NOTE, *options, status=2).stderr


def test_a_correction_needs_one_patient():
    two = "id,note\na,gout\nb,asthma\n"
    refused = run("-", "--age", 40, input=two, status=2)
    assert (refused.stdout, "--patient" in refused.stderr) == ("", True)
    found = facts("-", "--age", 40, "--patient", "b", input=two)
    assert (found["patient"], found["age_years"]["low"]) == ("b", 40)
    assert "no patient has this" in run("-", "--patient", "c", input=two, status=1).stderr


@pytest.mark.parametrize("indent", [None, 2])
def test_saved_facts_come_back_the_same(tmp_path, indent):
    note = NOTE + " Had pneumonia 3 years ago. ALT 2 x ULN. Stage III lung cancer."
    (tmp_path / "facts.json").write_text(json.dumps(facts("--text", note), indent=indent).replace(".0,", ","))
    assert list(read_patients([str(tmp_path / "facts.json")])) == [read_note("text", note)]


def test_saved_facts_can_be_edited():
    saved = facts("--text", NOTE + " Has diabetes.")
    saved["age_years"] = 61
    saved["findings"] = [each for each in saved["findings"] if each["name"] != "stroke"] + [{"name": "gout"}]
    next(each for each in saved["findings"] if each["name"] == "diabetes mellitus")["negated"] = True
    saved["measurements"][0]["value"] = 1.1
    found = facts("-", input=json.dumps(saved))
    assert [states(found, name) for name in ("stroke", "Gout", "type 2 diabetes")] == [set(), {"had"}, {"negated"}]
    assert (found["age_evidence"], found["sex_evidence"]) == ("Age: 61 years", "man")
    assert found["measurements"][-1]["evidence"] == "Serum creatinine: 1.1 mg/dL"
    assert facts("-", input=json.dumps(found)) == found


def test_saved_facts_need_no_note():
    saved = facts("--text", NOTE)
    del saved["note"]
    found = facts("-", input=json.dumps(saved))
    assert (values(found), found["sex"]) == ({"creatinine": 2.5, "egfr": 25}, "MALE")
    assert [states(found, name) for name in ("asthma", "stroke")] == [{"negated"}, {"family"}]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda saved: saved.update(note="Other words"), '"note" was changed'),
        (lambda saved: saved["findings"][0].update(name="gout"), "disagree"),
        (lambda saved: saved["findings"][0].update(negate=True), "no keys but"),
        (lambda saved: saved["findings"][0].update(negated="yes"), "item 1: negated should be true or false"),
        (lambda saved: saved["measurements"][0]["value"].update(low=9), "both low and high"),
        (lambda saved: saved["measurements"][0].update(value=900), "not a possible one"),
    ],
)
def test_a_wrong_edit_is_named(edit, cause):
    saved = facts("--text", NOTE)
    edit(saved)
    assert cause in run("-", input=json.dumps(saved), status=1).stderr


def test_a_correction_changes_the_verdict(changeable, study, jsonl):
    changeable("load", jsonl([study(1, "Exclusion Criteria:\n* Diabetes\n* Creatinine > 2 mg/dL")]))

    def verdicts(*options):
        (check,) = changeable.json("check", "NCT00000001", "--text", NOTE, *options)
        return [each["verdict"] for each in check["criteria"]]

    assert verdicts() == ["fail", "fail"]
    assert verdicts("--absent", "diabetes", "--lab", "creatinine=1") == ["pass", "pass"]
