"""The default run."""

import pytest

from ctdb import demo
from ctdb.language.data import table
from ctdb.language.notes import read_note
from ctdb.language.traits import named
from ctdb.matching.ranking.note import Layout
from ctdb.matching.ranking.presentations import typical_conditions

DEMO = demo.TRIALS.parent
GOUT = "sudden night pain and swelling of the big toe, with podagra, tophi and urate crystals in joint fluid"


def ids(*numbers):
    return {f"NCT990000{number:02}" for number in numbers}


def matches(ctdb, *arguments):
    [line] = ctdb.json("match", *arguments)
    return line["matches"]


def found(ctdb, *arguments):
    return [each["nct_id"] for each in matches(ctdb, *arguments)]


def test_two_words_find_the_childrens_asthma_trials(loaded):
    assert set(found(loaded, "--text", "pediatric asthma", "--top", 4)) < ids(22, 23, 24, 25, 26)


@pytest.mark.parametrize(("words", "number"), [("DLBCL", 30), ("NASH", 36), ("toxemia of pregnancy", 35)])
def test_other_names_find_the_trial(loaded, words, number):
    assert set(found(loaded, "--text", words, "--top", 1)) == ids(number)


def test_the_main_problem_outranks_the_history(loaded):
    note = (
        "60-year-old man referred with newly diagnosed prostate cancer.\n"
        "Past medical history: asthma, migraine, type 2 diabetes.\nFamily history: his mother had breast cancer."
    )
    first, *others = matches(loaded, "--text", note, "--top", 30)
    assert (first["nct_id"], first["matched"]) == ("NCT99000029", ["prostate cancer"])
    assert ["asthma"] in [each["matched"] for each in others]
    assert not any("breast" in name.lower() for each in others for name in each["matched"])


def test_a_denied_disease_is_not_searched_for(loaded):
    listed = matches(loaded, "--text", "Rheumatoid arthritis. No asthma.", "--top", 40)
    assert ids(22, 25, 27).isdisjoint(each["nct_id"] for each in listed[:5])
    assert not any("asthma" in name.lower() for each in listed for name in each["matched"])


def test_every_presentation_is_of_a_concept_of_its_own():
    concepts = [named(row["condition"]) for row in table("presentations")]
    assert len({id for [id] in concepts}) == len(concepts)


@pytest.mark.parametrize(
    ("note", "condition"),
    [
        ("Man with a red, hot, swollen big toe that woke him at night. Uric acid 9.8 mg/dL.", "gout"),
        ("Woman with a drooping face on one side since this morning, unable to close her eye.", "Bell palsy"),
    ],
)
def test_findings_point_to_their_typical_condition(note, condition):
    assert list(typical_conditions(Layout(read_note("1", note))))[:1] == named(condition)


@pytest.mark.parametrize(
    ("note", "words"),
    [
        ("50-year-old man. Sodium 124 mmol/L, potassium 4.1 mmol/L.", ["hyponatremia"]),
        ("50-year-old man. Heart rate 130.", ["tachycardia"]),
        ("3-day-old boy. Heart rate 130.", []),
    ],
)
def test_an_adults_abnormal_value_adds_words(note, words):
    assert list(Layout(read_note("1", note)).implied.values()) == words


def test_a_short_list_is_the_start_of_a_long_one(loaded):
    short, long = (matches(loaded, DEMO / "lung-cancer.txt", "--top", top) for top in (2, 40))
    assert short == long[:2]
    scores = [each["score"] for each in long]
    assert scores == sorted(scores, reverse=True)


def test_a_note_with_no_known_word_matches_nothing(loaded):
    assert loaded.json("match", "--text", "she was there")[0] | {"patient": ""} == {
        "patient": "",
        "matches": [],
        "questions": [],
        "guesses": [],
    }


@pytest.fixture(scope="module")
def registry(clone, study, jsonl):
    """The demo's trials, some on gout that describe it, two on psoriasis that differ in one word, and many on acne."""

    def gout(number):
        record = study(number, "Inclusion Criteria:\n* Gout", f"Medicine {number} for Gout", ["Gout"], "COMPLETED")
        record["protocolSection"]["descriptionModule"] = {"briefSummary": f"Gout causes {GOUT}."}
        return record

    def psoriasis(number, limit):
        criteria = f"Inclusion Criteria:\n* Psoriasis\n\nExclusion Criteria:\n* Platelets < {limit} x10^9/L"
        return study(number, criteria, "A Cream for Psoriasis", ["Psoriasis"])

    acne = [study(number, None, f"Acne {'gel ' * (number % 7)}", ["Acne"]) for number in range(100, 450)]
    with clone("demo") as made:
        made("load", jsonl([*map(gout, range(1, 7)), psoriasis(11, 100), psoriasis(12, 50), *acne]))
        yield made


def test_an_excluded_trial_goes_below_its_twin(registry):
    def order(platelets):
        note = f"Psoriasis. Platelets {platelets} x10^9/L."
        return [(each["nct_id"][-2:], each["verdict"]) for each in matches(registry, "--text", note, "--top", 2)]

    assert order(200) == [("11", "possible"), ("12", "possible")]
    assert order(80) == [("12", "possible"), ("11", "excluded")]


def test_an_unstated_diagnosis_is_shown_as_a_guess(registry):
    note = "55-year-old man with sudden pain and swelling of the big toe at night. Joint fluid has urate crystals."
    [line] = registry.json("match", "--text", note, "--status", "any")
    assert line["guesses"] == ["Gout"]
    assert "Gout (a guess)" in line["matches"][0]["matched"]
    assert "A guess from the findings, not a diagnosis: Gout." in registry("match", "--text", note).stdout


@pytest.mark.parametrize("opening", ["He has gout.", "Gout was ruled out."])
def test_what_the_note_states_or_denies_is_no_guess(registry, opening):
    note = f"{opening} Sudden pain and swelling of the big toe at night. Joint fluid has urate crystals."
    assert "Gout" not in registry.json("match", "--text", note)[0]["guesses"]


def test_a_list_goes_on_past_the_reranked_pool(registry):
    listed = matches(registry, "--text", "acne gel", "--top", 1000)
    scores = [each["score"] for each in listed]
    assert len({each["nct_id"] for each in listed}) == len(listed) >= 350
    assert scores == sorted(scores, reverse=True)
    assert listed[:10] == matches(registry, "--text", "acne gel")
