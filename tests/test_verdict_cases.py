"""Pairs of a trial and a note, each through `ctdb check`. A false exclusion is the fault that matters most."""

import json
from pathlib import Path

import pytest

from ctdb.language.data import table
from ctdb.language.traits import named

CASES = Path(__file__).with_name("cases")
HEADINGS = {"+": "Inclusion Criteria:", "-": "Exclusion Criteria:"}


def written_cases():
    for block in (CASES / "verdicts.txt").read_text(encoding="utf-8").split("\n\n")[1:]:
        lines = [(line[0], line[2:]) for line in block.splitlines()]
        sections = [
            "\n".join([heading, "", *(as_item(text) for mark, text in lines if mark == sign)])
            for sign, heading in HEADINGS.items()
            if any(mark == sign for mark, _ in lines)
        ]
        trial = {"conditions": [lines[0][1]], "eligibility": "\n\n".join(sections)}
        for mark, note in lines:
            if mark in "xo":
                yield trial, note.replace("\\n", "\n"), "excluded" if mark == "x" else "possible"


def as_item(text):
    return f"{'  ' * text.startswith(' ')}* {text.strip()}"


def paired_cases():
    for line in (CASES / "eligibility-pairs.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        trial = {"conditions": [row["condition"]], "eligibility": row["eligibility"], "sex": row["sex"]}
        ages = {"minimumAge": row["min_age"], "maximumAge": row["max_age"]}
        yield trial | ages, row["note"], "excluded" if row["expected"] == "excluded" else "possible"


ALL = [*written_cases(), *paired_cases()]


@pytest.fixture(scope="module")
def ctdb(clone, study, jsonl):
    with clone("empty") as ctdb:
        ctdb("load", jsonl(study(number, **trial) for number, (trial, _, _) in enumerate(ALL)))
        yield ctdb


@pytest.mark.parametrize("number", range(len(ALL)), ids=[note[:70] for _, note, _ in ALL])
def test_verdict(ctdb, number):
    trial, note, expected = ALL[number]
    [check] = ctdb.json("check", f"NCT{number:08}", "--text", note)
    assert check["verdict"] == expected, f"{trial['eligibility'][19:]!r} {note!r}"


@pytest.mark.parametrize("number", range(0, len(ALL), 9))
def test_a_fact_that_no_criterion_mentions_changes_no_verdict(ctdb, number):
    note = ALL[number][1]
    [before], [after] = (
        ctdb.json("check", f"NCT{number:08}", "--text", text)
        for text in (note, f"{note}\n\nAssessment: Denies tinnitus.")
    )
    assert [each["verdict"] for each in after["criteria"]] == [each["verdict"] for each in before["criteria"]]
    assert after["verdict"] == before["verdict"]


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("concept_traits", "kinds_of"),
        ("concept_traits", "exactly"),
        ("concept_traits", "but_not"),
        ("exclusive_concepts", "names"),
        ("usual_treatments", "disease"),
        ("usual_treatments", "treatment"),
    ],
)
def test_every_name_in_a_rule_table_is_a_concept(name, column):
    names = [each for row in table(name) for each in (row[column] or "").split("|") if each]
    assert [each for each in names if not named(each)] == []
