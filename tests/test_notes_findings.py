import time
from dataclasses import asdict
from pathlib import Path

import pytest

from ctdb.errors import CtdbError
from ctdb.language.notes import LONGEST_NOTE, read_note
from ctdb.matching.chart import chart


def finding(note, word):
    return [each for each in read_note("a", note).findings if word.lower() in each.mention.text.lower()][-1]


@pytest.mark.parametrize(
    ("note", "word", "said"),
    [
        ("A woman with asthma.", "asthma", "current"),
        ("She is taking methotrexate.", "methotrexate", "current"),
        ("She presents with fever.", "fever", "current"),
        ("Asthma for 3 years.", "asthma", "current"),
        ("She has asthma, diagnosed 3 years ago.", "asthma", "current"),
        ("She has had asthma for 10 years.", "asthma", "current"),
        ("A man with stroke 3  years ago.", "stroke", "historical"),
        ("Smoking status: Former", "smoking", "ended historical"),
        ("The fever has resolved but cough persists.", "fever", "ended historical"),
        ("Denies:\n- fever\n- cough", "cough", "uncertain"),
        ("History of gout, on allopurinol.", "allopurinol", "current"),
        ("Her medical history is notable for stroke.", "stroke", "historical"),
        ("A man with gout and stroke.", "stroke", ""),
        ("A man admitted with stroke.", "stroke", "current"),
        ("A woman with mastectomy.", "mastectomy", ""),
        ("She is receiving chemotherapy.", "chemotherapy", "current"),
        ("He is a current smoker.", "smoker", "current"),
        ("He has not quit smoking.", "smoking", "current"),
        ("He is an ex-smoker with asthma.", "smoker", "ended historical"),
        ("He is an ex-smoker with asthma.", "asthma", "current"),
        ("He no longer smokes.", "smokes", "ended historical"),
        ("He has asthma, stopped smoking.", "asthma", "current"),
        ("Warfarin was discontinued.", "warfarin", "ended historical"),
        ("Stopped warfarin and started aspirin.", "aspirin", ""),
        ("Pneumonia, now resolved.", "pneumonia", "ended historical"),
        ("She has lymphoma in remission.", "lymphoma", "ended historical"),
        ("Completed chemotherapy for lymphoma.", "chemotherapy", "ended historical"),
        ("Completed chemotherapy for lymphoma.", "lymphoma", ""),
        ("Will start chemotherapy for lymphoma.", "chemotherapy", "hypothetical"),
        ("Will start chemotherapy for lymphoma.", "lymphoma", ""),
        ("Referred for mastectomy.", "mastectomy", "hypothetical"),
        ("Never smoked.", "smoked", "negated historical"),
        ("Smoking: never smoker", "smok", "negated historical"),
        ("No history of stroke.", "stroke", "negated historical"),
        ("No lymphoma recurrence.", "lymphoma", "uncertain"),
        ("Asthma treatment: none", "asthma", "uncertain"),
        ("Previously untreated lymphoma.", "untreated", "negated historical"),
        ("Previously untreated lymphoma.", "lymphoma", ""),
        ("Lymphoma, no prior treatment.", "treatment", "negated historical"),
        ("She is chemotherapy-naive.", "chemotherapy", "negated historical"),
        ("A 30-year-old mother with asthma.", "asthma", "current"),
        ("A man brings in his 78-year-old mother who has gout.", "gout", "current"),
        ("Family history:\n- stroke\nPast medical history:\n- asthma", "stroke", "family"),
        ("Family history:\n- stroke\nPast medical history:\n- asthma", "asthma", "historical"),
        ("FAMILY HISTORY\nMother: gout\nAsthma: brother\nstroke", "stroke", "family"),
        ("Family history: stroke. She takes aspirin.", "aspirin", "current"),
        ("Family history: stroke\nTravel: had malaria", "malaria", "historical"),
        ("Medications:\n- aspirin\n- warfarin", "warfarin", "current"),
        ("Plan: warfarin", "warfarin", "hypothetical"),
        ("Plan: continue warfarin", "warfarin", "current"),
        ("Allergic to penicillin, takes aspirin.", "aspirin", "current"),
    ],
)
def test_what_is_said(note, word, said):
    found = finding(note, word)
    flags = {**asdict(found.context), "current": found.current, "ended": found.ended}
    assert {name for name, on in flags.items() if on} == set(said.split())


@pytest.mark.parametrize(
    ("note", "word", "qualifiers"),
    [
        ("Severe asthma and gout.", "asthma", "severe"),
        ("Severe asthma and gout.", "gout", ""),
        ("Hypertension, poorly controlled, gout.", "hypertension", "uncontrolled"),
        ("Hypertension, poorly controlled, gout.", "gout", ""),
        ("Hypertension, severe asthma.", "hypertension", ""),
        ("Her hypertension is well controlled on lisinopril.", "hypertension", "controlled"),
        ("Moderate to severe psoriasis.", "psoriasis", "moderate"),
        ("Gout (severe).", "gout", "severe"),
        ("No evidence of metastatic disease.", "metastatic", ""),
        ("No stroke.", "stroke", ""),
        ("No known history of stroke in the past.", "stroke", ""),
        ("Denies gout, stroke or asthma.", "stroke", ""),
        ("He is a non-smoker living alone.", "smoker", ""),
        ("He is HIV negative.", "HIV", ""),
        ("prior chemotherapy: no", "chemotherapy", ""),
        ("Pneumonia was ruled out on CT.", "pneumonia", ""),
        ("No recent surgery or stroke.", "stroke", "recent"),
        ("No stroke in the last 6 months.", "stroke", "recent"),
        ("No other cancer.", "cancer", "other"),
        ("No further seizures.", "seizures", "new"),
        ("Not currently smoking.", "smoking", "current"),
        ("No severe asthma.", "asthma", "severe"),
        ("No significant anemia.", "anemia", "significant"),
        ("No pneumonia on this scan.", "pneumonia", "limited"),
        ("No ankle edema.", "edema", "limited"),
    ],
)
def test_qualifiers(note, word, qualifiers):
    assert finding(note, word).qualifiers == set(qualifiers.split())


@pytest.mark.parametrize(
    "note", ["Allergies: penicillin", "Allergic to aspirin and penicillin.", "Has a penicillin allergy."]
)
def test_an_allergen_is_not_taken(note):
    found = [each for each in read_note("a", note).findings if each.mention.category == "drug"]
    assert all("allergy" in each.qualifiers and each.context.hypothetical and not each.current for each in found)
    assert "penicillin" in finding(note, "penicillin").mention.text


@pytest.mark.parametrize(
    ("note", "word", "days"),
    [
        ("Major surgery (mastectomy) 10 days ago.", "surgery", (9.5, 10.5)),
        ("Stroke 10 years ago and pneumonia 2 weeks ago.", "pneumonia", (13.3, 14.7)),
        ("Gout and a stroke 2 weeks ago.", "gout", None),
        ("Two weeks ago she had a stroke.", "stroke", (13.3, 14.7)),
        ("Stroke more than 2 weeks ago.", "stroke", (14, None)),
        ("Stroke last month.", "stroke", (1, 62)),
        ("Stroke yesterday.", "stroke", (0, 2)),
        ("She is 2 weeks post mastectomy.", "mastectomy", (13.3, 14.7)),
        ("Chemotherapy for lymphoma 2 weeks ago.", "chemotherapy", (13.3, 14.7)),
        ("Chemotherapy, last dose 2 weeks ago.", "chemotherapy", (13.3, 14.7)),
        ("Smoked for 20 years, quit 2 weeks ago.", "smoked", (13.3, 14.7)),
        ("Started warfarin 2 weeks ago.", "warfarin", (0, 14.7)),
        ("Diagnosed with asthma 2 weeks ago.", "asthma", (0, 14.7)),
        ("A 40-year-old who had asthma as a child.", "asthma", (22 * 365.25, 41 * 365.25)),
        ("A 40-year-old who had a stroke at age 12.", "stroke", (27 * 365.25, 29 * 365.25)),
        ("Stroke at age 12.", "stroke", None),
        ("Stroke on 2020-03-01.", "stroke", None),
        ("Date: 2020-03-11\nStroke on March 1, 2020.", "stroke", (10, 10)),
        ("Date: 2020-03-11\nStroke on 01/02/2020.", "stroke", (39, 69)),
    ],
)
def test_days_ago(note, word, days):
    found = finding(note, word).days_ago
    assert (found and (found.low, found.high)) == days


@pytest.mark.parametrize(
    ("note", "word", "evidence"),
    [
        ("She has no history of stroke at all.", "stroke", "no history of stroke"),
        ("He had a stroke 3 years ago at home.", "stroke", "stroke 3 years ago"),
        ("Known hypertension, poorly controlled.", "hypertension", "hypertension, poorly controlled"),
    ],
)
def test_evidence(note, word, evidence):
    assert note[slice(*finding(note, word).evidence)] == evidence


def test_sections_have_normal_names():
    findings = read_note("a", "Gout. PMH: asthma\nMeds: aspirin\nAllergies: none\nROS: fever").findings
    sections = {each.mention.text: each.section for each in findings if not each.context.negated}
    assert sections == {"Gout": None, "asthma": "past history", "aspirin": "medications", "fever": "review of systems"}


def test_a_note_past_the_limit_is_refused():
    with pytest.raises(CtdbError, match="200,000 characters"):
        read_note("a", "x" * (LONGEST_NOTE + 1))


@pytest.mark.parametrize(
    "piece", ["no ", "1", " x", "(", "no gout, ", "gout resolved ", "FH: gout\n", "5 yo ", "her mother "]
)
def test_long_runs_stay_fast(piece):
    read_note("a", "no gout")
    started = time.process_time()
    read_note("a", piece * (20_000 // len(piece)))
    assert time.process_time() - started < 5


def test_thousands_of_second_cancers_are_charted_fast():
    patient = read_note("a", "Lung cancer. Breast cancer. " * 3500)
    started = time.process_time()
    assert "second-primary" in chart(patient)
    assert time.process_time() - started < 2


@pytest.mark.parametrize(
    "note", Path(__file__).with_name("cases").joinpath("nothing-had.txt").read_text(encoding="utf-8").splitlines()[1:]
)
def test_nothing_is_had(note):
    findings = read_note("1", note).findings
    assert findings
    assert [each.mention.text for each in findings if each.is_had and each.mention.category != "test"] == []


def test_a_result_covers_only_the_tests_listed_before_it():
    findings = read_note("1", "Diabetes, hypertension, HBV, HIV negative.").findings
    assert [each.mention.text for each in findings if each.is_had] == ["Diabetes", "hypertension"]
