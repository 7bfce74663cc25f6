"""The example queries, the analysts' functions and the views, on trials whose answers can be worked out by eye."""

import re
from importlib.resources import files
from pathlib import Path

import psycopg
import pytest

from ctdb.matching.options import OPEN_STATUSES

BOSTON = {"facility": "Harbor", "city": "Boston", "country": "United States", "geoPoint": {"lat": 42.36, "lon": -71.06}}
PROVIDENCE = {**BOSTON, "facility": "Bay", "city": "Providence", "geoPoint": {"lat": 41.82, "lon": -71.41}}
PARIS = {"facility": "Seine", "city": "Paris", "country": "France", "geoPoint": {"lat": 48.85, "lon": 2.35}}

# number: conditions, inclusion, exclusion, and whatever else differs from an open phase 2 trial of 2020 for anyone.
TRIALS = {
    1: (
        ["Non-small Cell Lung Cancer", "NSCLC"],
        ["Platelets >= 100,000/mm3", "Treated brain metastases are allowed"],
        ["Known HIV infection"],
        {"sites": [BOSTON, PROVIDENCE, PARIS]},
    ),
    2: (["Lung Adenocarcinoma"], ["Platelets >= 75 x 10^9/L", "Platelets >= 50 x 10^9/L"], ["Pregnancy"], {}),
    3: (["Lung Cancer"], ["HIV negative"], ["Platelets < 50,000/uL"], {"phase": "PHASE3", "sites": [PARIS]}),
    4: (["Lung Cancer"], ["Platelets >= 50,000/mm3"], ["Pregnancy"], {"status": "COMPLETED", "sites": [BOSTON]}),
    5: (
        ["Melanoma"],
        ["Measurable brain metastasis"],
        ["Uncontrolled human immunodeficiency virus infection", "Symptomatic brain metastases"],
        {"maximumAge": "75 Years"},
    ),
    6: (["Small Cell Lung Cancer"], ["Platelets >= 100,000/mm3"], ["Brain metastases"], {"phase": "PHASE3"}),
    7: (["Type 2 Diabetes"], ["eGFR >= 45 mL/min/1.73m2"], ["Pregnancy", "HIV infection", "Pregnant women"], {}),
    8: (
        ["Diabetes Mellitus, Type 2"],
        ["eGFR > 45 mL/min/1.73m2"],
        ["Pregnant", "Warfarin within 14 days", "Family history of thyroid cancer"],
        {"maximumAge": "80 Years"},
    ),
    9: (
        ["Heart Failure"],
        ["Heart failure"],
        ["eGFR < 30 mL/min/1.73m2", "Apixaban within 2 weeks"],
        {"start": "2023"},
    ),
    10: (["Heart Failure"], ["ALT <= 2 x ULN"], ["Heparin within 30 days"], {"maximumAge": "75 Years"}),
    11: (["Heart Failure"], ["Heart failure"], ["Potassium between 5.5 and 6 mmol/L"], {"sex": "MALE"}),
    12: (["Asthma"], ["Asthma"], ["Smoking"], {"maximumAge": "11 Years", "sites": [PARIS, PROVIDENCE]}),
    13: (["Allergic Asthma"], ["Asthma"], ["Smoking"], {"sites": [{**BOSTON, "status": "COMPLETED"}, PARIS]}),
    14: (
        ["Asthma"],
        ["Hemoglobin >= 12 g/dL or platelets >= 150,000/mm3"],
        ["Smoking"],
        {"sites": [PROVIDENCE, BOSTON]},
    ),
}


def nct(*numbers):
    return [f"NCT{number:08}" for number in numbers]


def plain(rows):
    """Rows with each trial as its number."""
    return [tuple(int(cell[3:]) if str(cell).startswith("NCT") else cell for cell in row) for row in rows]


@pytest.fixture(scope="module")
def ctdb(clone, study, jsonl):
    def record(number, conditions, inclusion, exclusion, phase="PHASE2", start="2020", sites=(), **rest):
        text = "\n* ".join(["Inclusion Criteria:", *inclusion]) + "\n* ".join(["\n\nExclusion Criteria:", *exclusion])
        made = study(number, text, conditions[0], conditions, **rest)
        protocol = made["protocolSection"]
        protocol["statusModule"]["startDateStruct"] = {"date": f"{start}-06"}
        protocol["designModule"] = {"phases": [phase]}
        protocol["contactsLocationsModule"] = {"locations": list(sites)}
        return made

    with clone("empty") as cloned:
        cloned("load", jsonl(record(number, *parts, **rest) for number, (*parts, rest) in TRIALS.items()))
        yield cloned


ANSWERS = {
    "platelets_80_with_hiv": [(2, "Lung Adenocarcinoma", "PHASE2")],
    "platelet_limits_by_phase": [("PHASE2", 3, 50, 75, 100), ("PHASE3", 2, 50, 50, 100)],
    "egfr_limits_by_year": [(2020, 2, 50), (2023, 1, 100)],
    "cancer_trials_excluding_hiv": [
        (1, True, "exclusion", "Known HIV infection"),
        (3, True, "inclusion", "HIV negative"),
        (5, False, "exclusion", "Uncontrolled human immunodeficiency virus infection"),
    ],
    "lab_panel": [(number, TRIALS[number][0][0]) for number in (2, 3, 5, 7, 9, 13)],
    "commonest_exclusions": [("pregnancy", 2, 100), ("HIV infection", 1, 50), ("warfarin", 1, 50)],
    "inclusion_minus_exclusion": [(1,)],
    "why_excluded": [(9, "eGFR < 30 mL/min/1.73m2", "egfr 25"), (10, "Age: to 75 years", "age 78")],
    "trials_near": [(14, "Harbor", "Boston", 0), (12, "Bay", "Providence", 67)],
    "anticoagulant_washouts": [(14, 2), (30, 1)],
    "open_trials_by_country": [("France", 2, 2), ("United States", 1, 2)],
    "age_caps_by_condition": [
        ("heart failure", 3, 33),
        ("lung cancer", 2, 0),
        ("type 2 diabetes", 2, 0),
        ("allergic asthma", 1, 0),
        ("asthma", 1, 0),
        ("lung adenocarcinoma", 1, 0),
        ("Melanoma", 1, 100),
        ("non-small cell lung cancer", 1, 0),
        ("small cell lung cancer", 1, 0),
    ],
}
EXAMPLES = {file.name[:-4]: file for file in files("ctdb.sql.examples").iterdir() if file.name.endswith(".sql")}
MANUAL = (Path(__file__).parents[1] / "docs" / "sql.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", sorted({*EXAMPLES, *ANSWERS}))
def test_example(ctdb, name):
    assert plain(ctdb.rows(EXAMPLES[name].read_text())) == ANSWERS[name]
    assert f"{name}.sql" in MANUAL


def test_an_example_runs_from_the_command_line(ctdb):
    result = ctdb("sql", "-", "--format", "csv", input=EXAMPLES["anticoagulant_washouts"].read_text())
    assert result.stdout.split() == ["days,trials", "14,2", "30,1"]


@pytest.mark.parametrize("query", re.findall(r"```sql\n(SELECT.*?)```", MANUAL, re.S))
def test_the_manuals_queries_find_something_among_the_demos_trials(loaded, query):
    assert loaded.rows(query)


def test_open_means_the_same_as_on_the_command_line(ctdb):
    assert ctdb.column("SELECT ctdb.open_statuses()") == [list(OPEN_STATUSES)]
    assert ctdb.rows("SELECT ctdb.is_open(NULL), ctdb.is_open('COMPLETED')") == [(True, False)]


@pytest.mark.parametrize(
    ("words", "first"),
    [("Cancer, LUNG", ["lung cancer"]), ("flu", ["influenza"]), ("coumadin", ["warfarin"]), ("%", []), ("", [])],
)
def test_find_concepts(ctdb, words, first):
    assert ctdb.column("SELECT name FROM ctdb.find_concepts(%s, 1)", words) == first


def test_kinds_of_a_concept_include_itself_and_nothing_above(ctdb):
    kinds = set(ctdb.column("SELECT name FROM ctdb.kinds_of('Anticoagulant')"))
    assert {"warfarin", "apixaban", "heparin"} < kinds
    assert "warfarin" in ctdb.column("SELECT name FROM ctdb.kinds_of('warfarin')")
    assert "heparin" not in ctdb.column("SELECT name FROM ctdb.kinds_of('warfarin')")


def test_a_trial_that_lists_a_condition_twice_counts_once(ctdb):
    assert sorted(ctdb.column("SELECT * FROM ctdb.trials_for('lung cancer')")) == nct(1, 2, 3, 4, 6)


@pytest.mark.parametrize(
    ("query", "kind", "numbers"),
    [
        ("hiv", None, [1, 3, 7]),
        ("hiv", "Exclusion", [1, 7]),
        ("hiv -known", "exclusion", [7]),
        ("infections uncontrolled", "exclusion", [5]),
        ('"infection uncontrolled"', "exclusion", []),
        ("hiv pregnancy", None, []),
        ("'); &|! <", None, []),
    ],
)
def test_search_criteria(ctdb, query, kind, numbers):
    assert sorted(ctdb.column("SELECT nct_id FROM ctdb.search_criteria(%s, %s)", query, kind)) == nct(*numbers)


def test_search_criteria_is_served_by_the_index(ctdb):
    with ctdb.database.connect() as connection:
        connection.execute("SET enable_seqscan = off")
        plan = connection.execute("EXPLAIN SELECT * FROM ctdb.search_criteria('hiv', 'exclusion')").fetchall()
    assert "criteria_words_idx" in str(plan)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("search_criteria('hiv', 'excluded')", "kind must be"),
        ("kinds_of('no such thing')", "no concept is named"),
        ("trials_for('no such thing')", "no concept is named"),
    ],
)
def test_a_misspelling_is_an_error_and_not_an_empty_answer(ctdb, call, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        ctdb.rows(f"SELECT * FROM ctdb.{call}")


@pytest.mark.parametrize(
    "patient",
    [
        "age => 8",
        """62, 'f', '{"platelets": 80, "hemoglobin": 10.5, "egfr": 45, "alt": 140}'""",
        """labs => '{"ecog": 3, "hba1c": 11, "bmi": 45, "potassium": 5.7}'""",
        "present => '{HIV, warfarin, pregnancy}', past => '{myocardial infarction}'",
        "70, 'm', absent => '{cancer, diabetes, heart failure}'",
    ],
)
def test_the_quick_way_agrees_with_the_full_verdicts(ctdb, loaded, patient):
    for each in (ctdb, loaded):
        verdicts = dict(each.rows(f"SELECT nct_id, verdict FROM ctdb.verdicts({patient})"))
        possible = sorted(nct_id for nct_id, verdict in verdicts.items() if verdict == "possible")
        assert sorted(each.column(f"SELECT * FROM ctdb.possible_trials(ctdb.patient({patient}))")) == possible
    assert 0 < len(possible) < len(verdicts)


def test_each_view_has_the_grain_that_its_comment_states(ctdb, loaded):
    views = ctdb.rows(
        "SELECT relname, obj_description(oid, 'pg_class') FROM pg_class"
        " WHERE relnamespace = 'ctdb'::regnamespace AND relkind = 'v'"
    )
    assert len(views) >= 6
    for view, comment in views:
        grain = re.match(r"One row per ([\w, ]+):", comment)[1]
        for each in (ctdb, loaded):
            [(rows, keys)] = each.rows(f"SELECT count(*), count(DISTINCT ({grain})) FROM ctdb.{view}")
            assert rows == keys > 0, view
        assert f"`{view}`" in MANUAL


@pytest.mark.parametrize(
    ("columns", "view", "number", "rows"),
    [
        ("inclusion_count, exclusion_count, site_count, country_count", "trial_overview", 1, [(2, 1, 3, 2)]),
        ("max_age_years, age_below_years, first_condition", "trial_overview", 5, [(75, 76, "Melanoma")]),
        ("concept", "trial_conditions", 1, [("non-small cell lung cancer",)]),
        ("country, site_count", "trial_countries", 1, [("France", 1), ("United States", 2)]),
        ("category, is_ruled_out", "trial_concepts", 8, [("drug", False), ("state", True), ("test", False)]),
        ("is_required, counts_for, counts_against", "trial_concepts", 12, [(False, False, True), (True, True, False)]),
        ("allowed_min, allowed_min_inclusive, allowed_max_inclusive", "trial_limits", 2, [(75, True, None)]),
        ("variable, scale, allowed_max, has_gap", "trial_limits", 10, [("alt", "x ULN", 2, False)]),
        ("allowed_min, allowed_max, has_gap", "trial_limits", 11, [(None, None, True)]),
        ("variable", "trial_limits", 14, []),
        ("part, allowed_min, allowed_max", "range_intervals", 11, [(1, None, 5.5), (2, 6, None)]),
    ],
)
def test_view(ctdb, columns, view, number, rows):
    assert ctdb.rows(f"SELECT {columns} FROM ctdb.{view} WHERE nct_id = %s ORDER BY 1", *nct(number)) == rows
