"""ctdb match, check and show on the demo's trials: the default run, its verdicts and each format."""

import csv
import io
import json
import re
import subprocess
import sys

import pytest

from ctdb import demo
from ctdb.matching.options import ITTC_RUNS, OPEN_STATUSES

LUNG = demo.note_path("lung-cancer")
NEEDS_PLATELETS = "NCT99000003"


def matches(ctdb, *arguments):
    [line] = ctdb.json("match", *arguments)
    return line["matches"]


def ids(ctdb, *arguments):
    return [each["nct_id"] for each in matches(ctdb, *arguments)]


def flat(result):
    return " ".join(result.stdout.split())


@pytest.fixture(scope="module")
def asthma(clone, study, jsonl):
    """Trials that differ in one thing each, with the same words to match."""

    def trial(number, exclusion="Kidney transplant", **fields):
        criteria = f"Inclusion Criteria:\n* Asthma\n\nExclusion Criteria:\n* {exclusion}"
        return study(number, criteria, "Asthma inhaler study", ["Asthma"], **fields)

    trials = [
        trial(1, "Hepatitis C"),
        trial(2),
        trial(3, status="COMPLETED"),
        trial(4, status=None),
        trial(5, maximumAge="17 Years"),
        trial(6, sex="MALE"),
        study(7, None, "Gout diet", ["Gout"]),
        study(8, "Inclusion Criteria:\n* Psoriasis", "Psoriasis cream", ["Psoriasis"]),
    ]
    with clone("empty") as ctdb:
        ctdb("load", jsonl(trials))
        yield ctdb


def numbers(ctdb, note, *arguments):
    return [int(each[3:]) for each in ids(ctdb, "--text", note, *arguments)]


@pytest.mark.parametrize(
    ("note", "word"),
    [("lung-cancer", "Lung"), ("diabetes", "Diabetes"), ("heart-failure", "Heart Failure"), ("child-asthma", "Asthma")],
)
def test_the_first_trial_is_about_the_patients_disease(loaded, note, word):
    first = matches(loaded, demo.note_path(note))[0]
    assert word in first["title"]


def test_json_has_a_line_a_patient_with_ranked_matches(loaded):
    lines = loaded.json("match", LUNG, demo.note_path("diabetes"), "--top", 3)
    assert [line["patient"] for line in lines] == ["lung-cancer.txt", "diabetes.txt"]
    for line in lines:
        assert [each["rank"] for each in line["matches"]] == [1, 2, 3]
        assert all(each.keys() >= {"nct_id", "title", "score", "verdict"} for each in line["matches"])
        scores = [each["score"] for each in line["matches"]]
        assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize(
    ("name", "content", "patient"),
    [
        ("note.txt", "A 40-year-old woman with psoriasis.", "note.txt"),
        ("2021.xml", '<topics><topic number="7">A 40-year-old woman with psoriasis.</topic></topics>', "7"),
        (
            "2023.xml",
            '<topics><topic number="8" template="psoriasis"><field name="age">40</field></topic></topics>',
            "8",
        ),
        ("queries.jsonl", '{"_id": "q9", "text": "A 40-year-old woman with psoriasis."}', "q9"),
    ],
)
def test_notes_topics_and_queries_are_matched(asthma, tmp_path, name, content, patient):
    (tmp_path / name).write_text(content)
    [line] = asthma.json("match", tmp_path / name)
    assert (line["patient"], line["matches"][0]["nct_id"]) == (patient, "NCT00000008")


def test_standard_input_a_folder_and_text_give_the_same_matches(loaded, tmp_path):
    (tmp_path / "a.txt").write_text(LUNG.read_text())
    piped = json.loads(loaded("match", "-", "--format", "json", input=LUNG.read_text()).stdout)["matches"]
    assert piped == matches(loaded, tmp_path) == matches(loaded, "--text", LUNG.read_text()) != []


@pytest.mark.parametrize(
    ("note", "found"),
    [
        ("58yo F with asthma.", {1, 2, 4}),
        ("3-day-old boy with asthma.", {1, 2, 4, 5, 6}),
        ("Her 8-year-old son is well. She is a 40-year-old woman with asthma.", {1, 2, 4}),
        ("Asthma.", {1, 2, 4, 5, 6}),
    ],
)
def test_age_and_sex_filter_the_default_run(asthma, note, found):
    assert set(numbers(asthma, note)) == found


@pytest.mark.parametrize("aside", ["No psoriasis.", "Her mother has psoriasis."])
def test_what_the_patient_does_not_have_ranks_last(asthma, aside):
    assert set(numbers(asthma, f"{aside} 58yo F with asthma.")[:3]) == {1, 2, 4}


@pytest.mark.parametrize(
    ("status", "found"),
    [("open", {1, 2, 4}), ("any", {1, 2, 3, 4}), ("completed", {3}), ("Recruiting,completed", {1, 2, 3})],
)
def test_status(asthma, status, found):
    assert set(numbers(asthma, "58yo F with asthma.", "--status", status)) == found


def test_another_age_or_sex_is_shown_on_request_as_excluded(asthma):
    found = matches(asthma, "--text", "58yo F with asthma.", "--any-age-sex")
    assert {each["nct_id"]: each["reason"] for each in found if each["verdict"] == "excluded"} == {
        "NCT00000005": "Age: to 17 years",
        "NCT00000006": "Sex: male only",
    }


def test_the_table_says_what_the_filters_hid(asthma):
    table = flat(asthma("match", "--text", "58yo F with asthma."))
    assert "1 matching trial is hidden by its status: --status any shows it." in table
    assert "2 matching trials are hidden by their age or sex limit: --any-age-sex shows them." in table
    assert "hidden" not in asthma("match", "--text", "58yo F with asthma.", "--status", "any", "--any-age-sex").stdout


def test_an_excluded_trial_ranks_below_its_possible_twins_with_the_reason(asthma):
    *possible, last = matches(asthma, "--text", "58yo F with asthma and hepatitis C.")
    assert [(each["verdict"], each["passed"], each["left_to_check"]) for each in possible] == [("possible", 1, 1)] * 2
    assert (last["nct_id"], last["verdict"], last["reason"]) == ("NCT00000001", "excluded", "Hepatitis C")
    assert "hepatitis C" in last["evidence"][0]


@pytest.mark.parametrize("run", ["default", "ittc2"])
def test_hiding_the_excluded_keeps_the_order_and_fills_the_list(loaded, run):
    everything = matches(loaded, LUNG, "--top", 40, "--run", run)
    assert "excluded" in [each["verdict"] for each in everything[:6]]
    possible = [each["nct_id"] for each in everything if each["verdict"] == "possible"]
    assert ids(loaded, LUNG, "--top", 6, "--hide-excluded", "--run", run) == possible[:6]


def test_the_excluded_are_hidden_by_except(loaded):
    assert "EXCEPT" in loaded.column("SELECT pg_get_functiondef('ctdb.not_excluded'::regproc)")[0]


def test_search_works_from_sql_with_the_same_filters(asthma):
    query = "SELECT nct_id FROM ctdb.search('asthma', statuses => %s, age => 58, sex => 'F')"
    assert set(asthma.column(query, list(OPEN_STATUSES))) == set(ids(asthma, "--text", "58yo F with asthma."))


@pytest.mark.parametrize("run", ["default", *ITTC_RUNS])
def test_the_same_input_gives_the_same_order_in_every_format(loaded, run):
    arguments = ("match", LUNG, "--run", run, "--exclusion-depth", 2)
    order = ids(loaded, *arguments[1:])
    assert order
    assert re.findall(r"NCT\d{8}", loaded(*arguments).stdout) == order
    assert [row["nct_id"] for row in csv.DictReader(io.StringIO(loaded(*arguments, "--format", "csv").stdout))] == order
    lines = [line.split() for line in loaded(*arguments, "--format", "trec").stdout.splitlines()]
    expected = [["lung-cancer.txt", "Q0", id, str(rank), run] for rank, id in enumerate(order, 1)]
    assert [[*line[:4], line[5]] for line in lines] == expected


def test_trec_scores_carry_the_order_through_ties(asthma):
    run = asthma("match", "--text", "Asthma.", "--format", "trec", "--run", "ittc3").stdout
    scores = [float(line.split()[4]) for line in run.splitlines()]
    assert len(scores) == 5
    assert scores == sorted(set(scores), reverse=True)


def test_the_table_gives_verdict_reason_and_what_is_left(loaded):
    table = flat(loaded("match", LUNG))
    assert "lung-cancer.txt: 64 years, female" in table
    assert 'Fails: Platelet count ≥ 100,000/mm3 (note: "platelets 88 x10^9/L")' in table
    assert re.search(r"possible .*? \d+ passed, \d+ left to check", table)


def test_the_age_of_the_data_is_told(loaded):
    [newest] = loaded.column("SELECT max(last_update_posted_date) FROM ctdb.trials")
    assert f"Trial data as of {newest}" in loaded("match", LUNG).stderr


def test_a_correction_changes_the_verdict(loaded):
    fixed = ("--lab", "platelets=150")
    assert loaded.json("check", NEEDS_PLATELETS, LUNG)[0]["verdict"] == "excluded"
    assert loaded.json("check", NEEDS_PLATELETS, LUNG, *fixed)[0]["verdict"] == "possible"
    assert NEEDS_PLATELETS in ids(loaded, LUNG, "--hide-excluded", *fixed)


def test_check_shows_every_criterion_with_the_words_that_decided_it(loaded):
    [check] = loaded.json("check", NEEDS_PLATELETS.lower(), LUNG)
    stored = loaded.rows("SELECT kind, text FROM ctdb.criteria WHERE nct_id = %s ORDER BY position", NEEDS_PLATELETS)
    assert (check["nct_id"], check["verdict"]) == (NEEDS_PLATELETS, "excluded")
    assert [(each["kind"], each["text"]) for each in check["criteria"]] == stored
    assert {each["verdict"] for each in check["criteria"]} == {"pass", "fail", "unknown"}
    table = flat(loaded("check", NEEDS_PLATELETS, LUNG))
    for each in check["criteria"]:
        assert bool(each["evidence"]) == (each["verdict"] != "unknown")
        assert all(words in LUNG.read_text() for words in each["evidence"])
        assert f"{each['verdict']} {each['text']}" in table
    assert 'fail Platelet count ≥ 100,000/mm3 note: "platelets 88 x10^9/L"' in table


def test_a_record_without_criteria_does_not_pass_for_one_that_takes_everyone(asthma):
    assert "The record has no criteria" in asthma("check", "NCT00000007", "--text", "Gout.").stdout
    assert "no criteria" in asthma("match", "--text", "Gout.").stdout


@pytest.mark.parametrize(
    ("number", "options", "hidden_by", "rank", "words"),
    [
        (3, [], ["status"], None, "hidden by its status: --status any"),
        (5, [], ["age_or_sex"], None, "hidden by its age or sex limit: --any-age-sex"),
        (1, ["--hide-excluded"], ["excluded"], None, "dropping --hide-excluded"),
        (3, ["--phase", "2"], ["status", "phases"], None, "hidden by its status and phase"),
        (2, ["--trial", "NCT00000001"], ["nct_ids"], None, "dropping --trial"),
        (1, [], [], 3, "In a match it ranks 3."),
        (1, ["--top", "1"], [], 3, "--top 3 shows it"),
        (7, [], [], None, "No filter hides it"),
    ],
)
def test_check_says_why_a_trial_is_missing(asthma, number, options, hidden_by, rank, words):
    arguments = ("check", f"NCT{number:08}", "--text", "58yo F with asthma and hepatitis C.", *options)
    [check] = asthma.json(*arguments)
    assert (check["hidden_by"], check["rank"]) == (hidden_by, rank)
    assert words in flat(asthma(*arguments))


def test_show_gives_what_was_read_from_a_trial(loaded):
    table = flat(loaded("show", NEEDS_PLATELETS))
    assert "Status: recruiting Phase: phase 3" in table
    assert re.search(r"Platelet count ≥ 100,000/mm3 .*?platelets in \[100,\) 10\^9/L", table)
    [trial] = loaded.json("show", NEEDS_PLATELETS)
    limits = [limit for each in trial["criteria"] for limit in each["ranges"] if limit["variable"] == "platelets"]
    assert [(limit["allowed_min"], limit["allowed_max"]) for limit in limits] == [(100, None)]
    assert all(site["city"] in table for site in trial["sites"] if site["status"] == "RECRUITING")


@pytest.mark.parametrize("command", [("show", "NCT1"), ("check", "NCT1", LUNG), ("screen", "NCT1", LUNG)])
def test_an_unknown_trial_is_one_line(loaded, command):
    assert loaded(*command, status=1).stderr == "Error: No trial NCT1 is loaded.\n"


@pytest.mark.parametrize("command", [("match", LUNG), ("check", "NCT1", LUNG), ("screen", "NCT1", LUNG)])
def test_an_empty_database_says_what_to_do(empty, command):
    assert "Run `ctdb load PATH`" in empty(*command, status=1).stderr


@pytest.mark.parametrize("run", ["default", *ITTC_RUNS])
def test_a_note_of_stop_words_matches_nothing(loaded, run):
    assert "No trial matches." in loaded("match", "--text", "and the of with", "--run", run).stdout


def test_a_note_of_stop_words_decides_nothing(loaded, tmp_path):
    (tmp_path / "note.txt").write_text("and the of with")
    [check] = loaded.json("check", NEEDS_PLATELETS, tmp_path)
    assert (check["verdict"], check["rank"]) == ("possible", None)
    assert {each["verdict"] for each in check["criteria"]} == {"unknown"}
    assert "the trial's condition was not found in the note" in flat(loaded("screen", NEEDS_PLATELETS, tmp_path))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give either NOTE"),
        ([LUNG, "--text", "Asthma"], "Give either NOTE"),
        (["--text", " "], "--text is empty"),
        ([LUNG, "--top", "0"], "--top"),
        ([LUNG, "--status", "opened"], "'opened' is not a status"),
    ],
)
def test_wrong_usage(loaded, arguments, message):
    assert message in loaded("match", *arguments, status=2).stderr


def test_a_bad_note_is_reported_and_the_others_are_matched(loaded, tmp_path):
    result = loaded("match", tmp_path / "missing.txt", LUNG, "--format", "json", status=1)
    assert "missing.txt" in result.stderr
    assert json.loads(result.stdout)["patient"] == "lung-cancer.txt"


def test_the_demo_runs_in_a_database_of_its_own(server):
    done = subprocess.run([sys.executable, "-m", "ctdb.cli", "demo"], capture_output=True, text=True, check=True)
    assert all(words in done.stdout for words in ("[Fictional]", "possible", "excluded", "Find out next"))
