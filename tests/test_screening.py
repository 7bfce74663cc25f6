"""A coordinator's day: filters, sites, what to find out next, and patients for one trial."""

import csv
import io
import json

import pytest

from ctdb import demo
from ctdb.matching.options import OPEN_STATUSES, STATUSES

NOTE = "58-year-old woman with asthma."
CRITERIA = "Inclusion Criteria:\n* Asthma\n"


def site(city, state=None, country="United States", status="RECRUITING", **more):
    return {"facility": f"{city} Clinic", "city": city, "state": state, "country": country, "status": status, **more}


BOSTON, WORCESTER = site("Boston", "Massachusetts"), site("Worcester", "Massachusetts")
DENVER = site("Denver", "Colorado")
TRIALS = {
    1: (["PHASE1"], [DENVER, {**WORCESTER, "contacts": [{"name": "Desk", "phone": "555-0100"}]}]),
    2: (["PHASE2", "PHASE3"], [{**BOSTON, "status": "COMPLETED"}, DENVER]),
    3: (["PHASE3"], [site("Berlin", country="Germany", status=None)]),
    4: (["EARLY_PHASE1"], [site("Nowhere Much", "Massachusetts")]),
    5: ([], []),
    6: (["NA"], [site("Elsewhere", geoPoint={"lat": 42.37, "lon": -71.1})]),
}
TO_ASK = {
    11: "* Gout\n* ECOG 0 or 1\n* Platelets > 100,000/mm3\n\nExclusion Criteria:\n* Pregnancy",
    12: "* Gout\n* ECOG 0 to 2\n\nExclusion Criteria:\n* Pregnancy\n* Warfarin, heparin or apixaban",
    13: "* Gout\n* ECOG 0 to 2\n* One of the following:\n  * Hypertension\n  * BMI > 30 kg/m2",
    14: "* Gout\n* LVEF > 50%\n\nExclusion Criteria:\n* Hypertension",
}


@pytest.fixture(scope="module")
def ctdb(clone, study, jsonl):
    records = [study(number, f"Inclusion Criteria:\n{text}", "Gout", ["Gout"]) for number, text in TO_ASK.items()]
    for number, (phases, sites) in TRIALS.items():
        records.append(study(number, CRITERIA, "Asthma study", ["Asthma"]))
        records[-1]["protocolSection"] |= {
            "designModule": {"phases": phases, "studyType": "INTERVENTIONAL" if phases else "OBSERVATIONAL"},
            "contactsLocationsModule": {
                "locations": sites,
                "centralContacts": [{"name": "Office", "phone": "555-0199"}],
            },
        }
    with clone("empty") as made:
        made("load", jsonl(records))
        yield made


def found(ctdb, *options, note=NOTE):
    return {int(each["nct_id"][3:]): each for each in ctdb.json("match", "--text", note, *options)[0]["matches"]}


@pytest.mark.parametrize("run", ["default", "ittc1", "ittc3"])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--phase 3", {2, 3}),
        ("--phase I,phase2", {1, 2}),
        ("--phase early-1 --phase N/A", {4, 5, 6}),
        ("--study-type Observational", {5}),
        ("--country germany", {3}),
        ("--country USA", {1, 2, 4, 6}),
        ("--country DE,FR --phase 3", {3}),
        ("--near Boston", {1, 6}),
        ("--near 42.36,-71.06 --within 50", {6}),
        ("--near Boston --within 50mi", {1, 6}),
        ("--near Boston --within any", {1, 2, 3, 4, 5, 6}),
        ("--near Boston --country DE", set()),
        ("--near Potsdam,Germany", {3}),
        ("--trial nct00000002,NCT00000003 --trial NCT00000005", {2, 3, 5}),
    ],
)
def test_filters(ctdb, run, options, expected):
    assert found(ctdb, "--run", run, *options.split()).keys() == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--phase 5", "'5' is not a phase"),
        ("--study-type trial", "'trial' is not a study type"),
        ("--country Narnia", "'Narnia' is not a country"),
        ("--within 50", "--within needs --near"),
        ("--near Springfield", "Which Springfield?"),
        ("--trial ,", "no identifier"),
    ],
)
def test_a_filter_that_is_not_understood_is_wrong_usage(ctdb, options, message):
    assert message in ctdb("match", "--text", NOTE, *options.split(), status=2).stderr


def test_the_nearest_open_site_is_shown(ctdb):
    matches = found(ctdb, "--near", "Boston", "--within", "any")
    nearest = {
        number: each["site"] and (each["site"]["city"], each["site"]["distance_km"]) for number, each in matches.items()
    }
    assert nearest == {
        1: ("Worcester", pytest.approx(62, abs=2)),
        2: ("Denver", pytest.approx(2840, abs=10)),
        3: ("Berlin", pytest.approx(6080, abs=10)),
        4: ("Nowhere Much", None),
        5: None,
        6: ("Elsewhere", pytest.approx(3.5, abs=1)),
    }


def test_a_site_is_open_when_a_trial_would_be(changeable):
    changeable.rows("DELETE FROM ctdb.sites")
    statement = "INSERT INTO ctdb.sites (nct_id, position, status) VALUES ('NCT99000001', %s, %s)"
    for position, status in enumerate(statuses := [*STATUSES, ""]):
        changeable.rows(statement, position, status or None)
    positions = changeable.column("SELECT position FROM ctdb_internal.open_sites('{}')")
    assert {statuses[position] for position in positions} == set(OPEN_STATUSES)


def test_the_table_tells_of_sites_too_far_or_not_placed(ctdb):
    result = ctdb("match", "--text", NOTE, "--near", "Boston", "--within", "50 miles")
    assert (
        "within 50 mi of Boston, Massachusetts, United States. 1 of 6 open sites could not be placed" in result.stderr
    )
    table = " ".join(result.stdout.split())
    assert "38 mi: Worcester Clinic, Worcester, Massachusetts, United States (nearest of 2)" in table
    assert "2 matching trials are hidden by their distance: --within any shows them." in table
    assert "2 matching trials are hidden by their lack of an open site at a known place" in table


def test_csv_says_where_to_go_and_whom_to_call(ctdb):
    sheet = ctdb("match", "--text", NOTE, "--near", "Boston", "--format", "csv").stdout
    rows = {row["nct_id"]: row for row in csv.DictReader(io.StringIO(sheet))}
    assert {id: row["contact_phone"] for id, row in rows.items()} == {
        "NCT00000001": "555-0100",
        "NCT00000006": "555-0199",
    }
    assert rows["NCT00000001"]["site"].startswith("Worcester Clinic")
    assert rows["NCT00000001"]["url"] == "https://clinicaltrials.gov/study/NCT00000001"


def test_a_patient_without_a_match_keeps_a_row(ctdb):
    [row] = csv.DictReader(io.StringIO(ctdb("match", "--text", "Vitiligo.", "--format", "csv").stdout))
    assert (row["patient"], row["nct_id"], row["reason"]) == ("text", "", "No trial matches.")


def test_a_narrow_filter_still_fills_the_list(empty, study, jsonl):
    better = [study(number, None, "Asthma", ["Asthma"]) for number in range(1, 1201)]
    worse = [study(number, None, "Diet, sleep and exercise in asthma") for number in range(2001, 2013)]
    for each in worse:
        each["protocolSection"]["contactsLocationsModule"] = {"locations": [BOSTON]}
    empty("load", jsonl(better + worse), "--workers", 1)
    assert [number > 2000 for number in found(empty, "--near", "Boston")] == [True] * 10


def test_named_trials_come_from_a_file_and_all_get_a_verdict(ctdb, tmp_path):
    portfolio = tmp_path / "ours.csv"
    portfolio.write_bytes(b'\xef\xbb\xbfNCT00000011\r\n\r\n"nct00000002";\r\nNCT00000404\r\n')
    assert list(found(ctdb, "--trial", portfolio)) == [2, 11]
    assert "not loaded: NCT00000404." in ctdb("match", "--text", NOTE, "--trial", portfolio).stderr
    assert "no loaded trial, and no file" in ctdb("match", "--text", NOTE, "--trial", "our.csv", status=1).stderr


@pytest.mark.parametrize(
    ("note", "asked"),
    [
        # Trial 13's list is settled, and trial 14 excludes: neither BMI nor LVEF is asked for.
        ("40-year-old woman with gout and hypertension.", [("ECOG", 3), ("Pregnancy", 2), ("Platelets", 1), ("", 1)]),
        ("40-year-old man with gout and hypertension. ECOG 1. No anticoagulants.", [("Platelets", 1)]),
    ],
)
def test_what_to_find_out_next(ctdb, note, asked):
    questions = ctdb.json("match", "--text", note)[0]["questions"]
    assert [each["criteria"] for each in questions] == [count for _, count in asked]
    assert all(each["name"].startswith(name) for each, (name, _) in zip(questions, asked, strict=True))


def test_an_answer_settles_as_many_criteria_as_promised(ctdb):
    note = "40-year-old woman with gout."
    first = ctdb.json("match", "--text", note)[0]["questions"][0]
    before, after = (found(ctdb, *answer, note=note).values() for answer in ([], ["--lab", f"{first['id']}=1"]))
    assert sum(each["left_to_check"] for each in before) - sum(each["left_to_check"] for each in after) == 3
    assert (first["criteria"], first["trials"]) == (3, ["NCT00000011", "NCT00000012", "NCT00000013"])


@pytest.mark.parametrize(
    ("who", "is_asked"),
    [("30-year-old woman", True), ("30-year-old man", False), ("5-year-old girl", False), ("80-year-old woman", False)],
)
def test_pregnancy_is_asked_only_of_those_who_could_be_pregnant(empty, study, jsonl, who, is_asked):
    empty(
        "load", jsonl([study(1, f"{CRITERIA}\nExclusion Criteria:\n* Pregnancy or poor veins", "Asthma", ["Asthma"])])
    )
    names = [each["name"] for each in empty.json("match", "--text", f"{who} with asthma.")[0]["questions"]]
    assert any(name.startswith("Pregnancy") for name in names) == is_asked


def test_a_missing_age_is_asked_for(loaded):
    assert loaded.json("match", "--text", "Heart failure.")[0]["questions"][0]["id"] == "age"


def test_patients_are_ranked_for_one_trial(ctdb, tmp_path):
    notes = {
        "excluded": "Gout. Platelets 50,000/mm3.",
        "unrelated": "Asthma. ECOG 0. Platelets 250,000/mm3. No gout in the family.",
        "little known": "Gout.",
        "best": "60-year-old man with gout. ECOG 0.",
    }
    path = tmp_path / "list.jsonl"
    path.write_text("".join(json.dumps({"_id": id, "text": text}) + "\n" for id, text in notes.items()))
    lines = ctdb.json("screen", "NCT00000011", path)
    assert [(line["matches"][0]["rank"], line["patient"], line["matches"][0]["verdict"]) for line in lines] == [
        (1, "best", "possible"),
        (2, "little known", "possible"),
        (3, "unrelated", "possible"),
        (4, "excluded", "excluded"),
    ]
    assert len(ctdb.json("screen", "NCT00000011", path, "--hide-excluded")) == 3
    sheet = ctdb("screen", "NCT00000011", path, "--format", "csv", "--top", 2).stdout
    assert [row["patient"] for row in csv.DictReader(io.StringIO(sheet))] == ["best", "little known"]
    table = " ".join(ctdb("screen", "NCT00000011", path).stdout.split())
    assert "the trial's condition was not found in the note" in table
    assert "Fails: Platelets > 100,000/mm3" in table


def test_the_trial_names_why_it_is_there(loaded):
    assert "asthma" in loaded.json("match", demo.note_path("child-asthma"))[0]["matches"][0]["matched"][0].lower()


@pytest.mark.parametrize(
    ("patient", "site"), [((-17, 179.9), (-17, -179.9)), ((89.9, 0), (89.9, 170)), ((70.1, 20), (70.1, 21.2))]
)
def test_a_near_site_is_found_across_the_date_line_and_far_north(changeable, patient, site):
    changeable("sql", "--write", "UPDATE ctdb.sites SET latitude = {}, longitude = {}".format(*site))
    [line] = changeable.json("match", "--text", "asthma", "--near={},{}".format(*patient), "--within", "50km")
    assert line["matches"][0]["site"]["distance_km"] < 50
