"""The paper's five runs, each on trials that only its own query and index can tell apart."""

import pytest

from ctdb.matching.options import ITTC_RUNS

TRIALS = {
    "needs_smoker": ("Study A", "Smoker", None),
    "needs_non_smoker": ("Study B", "Non-smoker", None),
    "excludes_smoker": ("Study C", "Willing volunteers", "Smoker"),
    "bars_asthma": ("Study N", "Willing volunteers", "Patients with asthma are excluded"),
    "gout_in_title": ("Gout study", "Willing volunteers", None),
    "gout": ("Study D", "Gout", None),
    "gout_and_more": ("Study E", "Gout, and written consent signed at the screening visit", None),
    "gout_no_psoriasis": ("Study F", "Gout", "Psoriasis"),
    "gout_no_psoriasis_wordy": ("Study G", "Gout", "Psoriasis that a dermatologist confirmed at the screening visit"),
    "gardeners": ("Study H", "Gardeners", None),
    "hypertension": ("Study I", "Hypertension", None),
    "low_hemoglobin": ("Study J", "Hemoglobin < 10 g/dL", None),
    "high_hemoglobin": ("Study K", "Hemoglobin > 19 g/dL", None),
    "adults": ("Study L", "Migraine", None),
    "boys": ("Study M", "Migraine", None),
}
FIELDS = {
    "adults": {"minimumAge": "40 Years", "maximumAge": "60 Years", "sex": "FEMALE"},
    "boys": {"maximumAge": "11 Years", "minimumAge": "6 Years", "sex": "MALE"},
    "gout": {"status": "COMPLETED"},
}
IDS = {name: f"NCT{number:08}" for number, name in enumerate(TRIALS, 1)}


@pytest.fixture(scope="module")
def ctdb(clone, study, jsonl):
    def criteria(inclusion, exclusion):
        return f"Inclusion Criteria:\n* {inclusion}" + (f"\n\nExclusion Criteria:\n* {exclusion}" if exclusion else "")

    trials = [
        study(number, criteria(*parts), title, **FIELDS.get(name, {}))
        for number, (name, (title, *parts)) in enumerate(TRIALS.items(), 1)
    ]
    with clone("empty") as made:
        made("load", jsonl(trials))
        yield made


@pytest.fixture(scope="module")
def ranked(ctdb):
    def names(run, note, *options):
        [line] = ctdb.json("match", "--text", note, "--run", run, "--top", 20, "--status", "any", *options)
        return [next(name for name, id in IDS.items() if id == each["nct_id"]) for each in line["matches"]]

    return names


@pytest.mark.parametrize(
    ("note", "found"),
    [
        ("Smoker.", {"needs_smoker"}),
        ("Non-smoker.", {"needs_non_smoker", "excludes_smoker"}),
        ("Has high blood pressure.", {"hypertension"}),
        ("No asthma.", {"bars_asthma"}),
        ("Asthma.", set()),
        ("Gardener.", set()),
        ("Gout.", {"gout", "gout_and_more", "gout_no_psoriasis", "gout_no_psoriasis_wordy"}),
    ],
)
def test_ittc1_matches_entities_with_negation_marked_and_exclusions_reversed(ranked, note, found):
    assert set(ranked("ittc1", note)) == found


def test_ittc2_searches_titles_but_only_with_the_patients_entities(ranked):
    assert "gout_in_title" in ranked("ittc2", "Gout.")
    assert ranked("ittc2", "Gardener.") == []
    assert "excludes_smoker" in ranked("ittc2", "Non-smoker.")


@pytest.mark.parametrize(
    ("note", "better", "worse"),
    [
        ("50-year-old woman with migraine.", "adults", "boys"),
        ("8-year-old boy with migraine.", "boys", "adults"),
        ("Hgb 8.1 g/dL.", "low_hemoglobin", "high_hemoglobin"),
        ("Hgb 20.5 g/dL.", "high_hemoglobin", "low_hemoglobin"),
    ],
)
def test_ittc2_has_age_sex_and_ranges_as_metadata_on_both_sides(ranked, note, better, worse):
    order = ranked("ittc2", note)
    assert order.index(better) < order.index(worse)


@pytest.mark.parametrize(
    ("run", "found"),
    [
        ("ittc3", {"gardeners", "hypertension", "adults", "boys"}),
        ("ittc4", {"hypertension", "adults", "boys"}),
        ("ittc5", {"adults", "boys"}),
    ],
)
def test_the_query_is_the_note_then_its_entities_then_the_affirmed_ones(ranked, run, found):
    assert set(ranked(run, "Gardener with migraine. No hypertension.")) == found


@pytest.mark.parametrize("run", ["ittc3", "ittc4", "ittc5"])
@pytest.mark.parametrize(
    ("depth", "removed"), [(1, ["gout_no_psoriasis"]), (2, ["gout_no_psoriasis", "gout_no_psoriasis_wordy"])]
)
def test_the_best_exclusion_hits_are_removed_and_the_order_is_kept(ranked, run, depth, removed):
    whole = ranked(run, "Gout and psoriasis.", "--exclusion-depth", 0)
    assert set(whole) == {name for name in TRIALS if name.startswith("gout")}
    assert whole[-1] == "gout_and_more"
    assert ranked(run, "Gout and psoriasis.", "--exclusion-depth", depth) == [n for n in whole if n not in removed]


def test_the_list_is_full_after_the_difference(ranked):
    assert len(ranked("ittc3", "Gout and psoriasis.", "--top", 3)) == 3


def test_a_filter_does_not_change_what_is_subtracted(ranked):
    only = ("--trial", IDS["gout_no_psoriasis_wordy"], "--exclusion-depth", 1)
    assert ranked("ittc3", "Gout and psoriasis.", *only) == ["gout_no_psoriasis_wordy"]


def test_the_difference_is_a_real_except(ctdb):
    plan = ctdb.column("EXPLAIN SELECT * FROM ctdb.inclusion_minus_exclusion('gout')")
    assert any("SetOp Except" in line for line in plan)


@pytest.mark.parametrize("run", ITTC_RUNS)
def test_status_and_named_trials_filter_but_age_and_sex_do_not(ranked, run):
    assert "gout" in ranked(run, "Gout.")
    assert "gout" not in ranked(run, "Gout.", "--status", "open")
    assert ranked(run, "Gout.", "--trial", IDS["gout"]) == ["gout"]
    assert "boys" in ranked(run, "50-year-old woman with migraine.")
