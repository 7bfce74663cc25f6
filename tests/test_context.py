"""A case marks each target as [words|what is said of it]; a target with no bar is affirmed."""

import re
import subprocess
import sys
import time
from dataclasses import asdict

import pytest
from msgspec.structs import replace

from ctdb.language.context import Cue, context_of, read_context
from ctdb.language.facts import Context, Criterion
from ctdb.language.requirements import read_requirements

MARK = re.compile(r"\[([^]|]+)\|?([^]]*)\]")


def check(case, genre):
    text = MARK.sub(r"\1", case)
    spans = [
        (start := len(MARK.sub(r"\1", case[: mark.start()])), start + len(mark[1])) for mark in MARK.finditer(case)
    ]
    read = [{name for name, on in asdict(context_of(cues)).items() if on} for cues in read_context(text, spans, genre)]
    assert read == [set(mark[2].split()) for mark in MARK.finditer(case)]


@pytest.mark.parametrize("genre", ["criterion", "note"])
@pytest.mark.parametrize(
    "case",
    [
        "Non-[smoker|negated] with [asthma]",
        "Non[smoker|negated]",
        "Ex-[smoker|historical] with [asthma]",
        "[Hypertension], [HIV|negated] negative",
        "[HIV|negated] antibody test negative",
        "A negative [pregnancy|negated] test",
        "[Diabetes|negated]: No",
        "[Asthma]: yes, [diabetes|negated]: no, [gout]: yes",
        "No known [diabetes|negated]",
        "No use of [insulin|negated]",
        "Free of [infection|negated]",
        "Absence of [ascites|negated] or [edema|negated]",
        "Never had a [transplant|negated historical]",
        "[Chemotherapy|negated historical]-naive [lung cancer]",
        "Naïve to [insulin|negated historical]",
        "Not previously treated with [insulin|negated historical]",
        "[Cirrhosis] with or without [ascites]",
        "[Cirrhosis], with or without [ascites]",
        "No [chemotherapy|negated] for advanced or metastatic [cancer|uncertain]",
        "[Women]: negative [pregnancy|negated] test",
        "Never-[smoker|negated historical] with [lung cancer]",
        "Seronegative [rheumatoid arthritis]",
        "No change in [insulin]",
        "Gram-negative [sepsis]",
        "Triple-negative [breast cancer]",
        "[HER2|negated]-negative [breast cancer]",
        "Hormone receptor negative [breast cancer]",
        "Not only [asthma] but [gout]",
        "No more than two [seizures]",
        "[Infection], including but not limited to [HIV]",
        "[Pain] not controlled by [opioids]",
        "Did not respond to [methotrexate]",
        "Non-small cell [lung cancer]",
        "[Fever without source] and [rash]",
        "No [fever|negated] but [cough]",
        "No [fever|negated]; [cough]",
        "[Asthma] (no [steroids|negated]) and [gout]",
        "No [chemotherapy|negated] for [breast cancer]",
        "[Pneumonia|uncertain] cannot be excluded",
        "Suspected [sepsis|uncertain]",
        "Family history of [colon cancer|family]",
        "Personal or family history of [melanoma|family personal]",
        "History of [stroke|historical]",
        "[Fasting] prior to [surgery]",
        "At risk of [stroke|hypothetical]",
        "Candidate for [transplant|hypothetical]",
        "Is scheduled for [surgery|hypothetical]",
        "[Malaria|hypothetical] prophylaxis",
        "Not [HIV] negative",
    ],
)
def test_both_genres(case, genre):
    check(case, genre)


@pytest.mark.parametrize(
    "case",
    [
        "Must not have [diabetes|negated], [gout|negated] or [asthma|negated]",
        "Must not be a non-[smoker]",
        "No patients without [measurable disease]",
        "Not [pregnant|negated] and without [diabetes|negated]",
        "No [cancer|negated] except [basal cell carcinoma]",
        "No prior [therapy|negated historical] with [anthracyclines|negated historical]",
        "[Implant] that precludes [MRI|negated hypothetical]",
        "No [allergy|negated] to [penicillin|negated]",
        "No [arthritis|negated] ([gout|negated]; [lupus|negated])",
        "No [infection|negated], including but not limited to [HIV|negated]",
        "No recurrence of [breast cancer|uncertain]",
        "Cannot tolerate [metformin|negated hypothetical]",
        "No contraindication to [warfarin|hypothetical]",
        "Unable to undergo [MRI|negated hypothetical]",
        "Patients with [gout] are not eligible for [surgery|hypothetical]",
        "First-degree relative with [breast cancer|family]",
        "No [infection|negated] requiring [antibiotics]",
    ],
)
def test_criteria(case):
    check(case, "criterion")


WORDING = [
    "Unable to take part in [exercise|negated] or [physiotherapy|negated]",
    "Inability to undergo [magnetic resonance imaging|negated hypothetical] ([MRI|negated])",
    "[Arthritis] that prevents them from doing [exercise|negated], such as [gout]",
    "Must discontinue [aspirin|negated] and [ibuprofen|negated]",
    "Unable or unwilling to discontinue [aspirin|hypothetical]",
    "Withdrawal of [dialysis|negated]",
    "[Asthma] not requiring [steroids|negated]",
    "[Steroids|negated] or [opioids|negated] are not allowed",
    "Patients with [gout|negated] (self-reported) will be excluded",
    "Patients with [gout] are not excluded",
    "Patients with [gout|negated] will not be enrolled",
    "Patients may or may not be [smokers]",
    "[Immunotherapy|negated] for any [cancer] is not permitted",
    "Has had [chemotherapy] ([radiotherapy|negated] is excluded)",
    "In remission without [steroids|negated] or with [maintenance therapy]",
    "[Colonoscopy|negated] is not possible",
    "[Untreated|negated] [thymoma]",
    "Non-[smoker|negated] (including [vaping|negated])",
    "No contraindications, such as [asthma|negated]",
    "[Failure to thrive]",
    "Non-[cardiac surgery|negated uncertain]",
    "Must not stop [insulin]",
    "No [cancer] [screening|negated]",
    "No [weight] changes",
    "A negative [pregnancy test]",
    "Not [fasting|negated] when taking [insulin]",
    "No [arrhythmia|negated] on [ECG] or [telemetry]",
    "No [sedatives|negated], or [vital signs] are stable",
    "Cannot read the form ([blindness], [dementia])",
    "[Implants] that cannot be removed, such as [stents]",
    "Must not be treated with [insulin|negated]",
]


@pytest.mark.parametrize("case", WORDING)
def test_wording(case):
    check(case, "criterion")


@pytest.mark.parametrize("kind", ["inclusion", "exclusion"])
@pytest.mark.parametrize(
    "text",
    [MARK.sub(r"\1", case) for case in WORDING]
    + ["Hemoglobin < 10 g/dL is excluded, if symptomatic", "Willing to stop if NYHA class III or Child-Pugh B"],
)
def test_wording_changes_no_requirement(text, kind, monkeypatch):
    def asked():
        (requirement,) = read_requirements([Criterion(kind, 1, text)], set(), False)
        return replace(requirement, entities=tuple(replace(each, context=Context()) for each in requirement.entities))

    with_wording = asked()
    monkeypatch.setattr("ctdb.language.context.reader.wording_cues", lambda *_: ())
    assert with_wording == asked()


def test_wording_is_not_read_in_notes():
    check("Agrees to discontinue [aspirin]", "note")


@pytest.mark.parametrize(
    "case",
    [
        "Denies [asthma|negated], [gout|negated], or [stroke|negated], but has [diabetes]",
        "Denies [fever|negated], [chills|negated], [nausea|negated]",
        "No [fever|negated], [chills|negated], [nausea|negated].",
        "No [fever|negated], presents with [cough]",
        "No [fever|negated] and has [cough]",
        "No [fever|negated], [cough|uncertain] for three days",
        "[Gout], no [diabetes|negated], [asthma|uncertain]",
        "No [fever|negated]\n[cough]",
        "At a routine visit to the clinic today he denies [fever|negated] or night\n[sweats|negated].",
        "No E. coli [infection|negated]",
        "No [bleeding|negated] on [warfarin]",
        "No [bleeding|negated] from [varices|uncertain]",
        "No evidence of recurrence of her [breast cancer]",
        "Staging of her [lymphoma] was negative",
        "No family history of [diabetes|negated family]",
        "No treatment with [insulin|negated]",
        "Cultures are negative for [bacteremia|negated]",
        "[HIV|negated] and [syphilis|negated] were negative",
        "[Asthma], [embolism|negated] was ruled out on CT",
        "[Embolism|uncertain] has not been ruled out",
        "Admitted to rule out [embolism|uncertain]",
        "[HIV|uncertain] and [syphilis|negated] negative",
        "[HER2|negated]-, [ER]+",
        "Biopsy ruled out [lymphoma|negated]",
        "Screening for [HIV|negated] was negative",
        "[Diabetes] not on [insulin|negated], [gout]",
        "Has not received [chemotherapy|negated historical]",
        "[Chemotherapy|negated] has not yet been given",
        "[Insulin|hypothetical] will be started",
        "[Pain] is not due to [infarction|uncertain]",
        "Does not [smoke|negated], [drink alcohol|negated], or use [drugs|negated]",
        "Has no positive history for [diabetes|negated historical]",
        "Denies [alcohol|negated], current [smoker]",
        "No [cancer|negated] until the [melanoma]",
        "His wife drove him in for [chest pain]",
        "Non-[cardiac surgery|uncertain]",
        "r/o [sepsis|uncertain]",
        "?[sepsis|uncertain]",
        "[Asthma]. Concern for [sepsis|uncertain]",
        "[Anemia] likely due to [ulcer|uncertain]",
        "[Asthma] patient has not noted [fever|negated]",
        "Doesn't take [aspirin|negated]",
        "Has not quit [smoking]",
        "Denies [HIV|negated] (negative)",
        "[Stroke|uncertain]: unknown",
        "[Diabetes|negated]? No",
        "Her mother has [diabetes|family] and [asthma|family]",
        "Her 70-year-old mother has [diabetes|family]",
        "Her mother has [diabetes|family] and she has [asthma]",
        "Her mother reports that she has [fever]",
        "Her wife noticed [jaundice]",
        "Brought in by his parents with [fever]",
        "Lives with his wife and has [gout]",
        "Lives with her father who has [dementia|family]",
        "Has [gout], with [colon cancer|family] in his brother",
        "Born to a woman with [diabetes|family]",
        "A 3-day history of [fever]",
        "History of [gout|historical], presents with [fever]",
        "s/p [mastectomy|historical]",
        "Return if she develops [fever|hypothetical] or [rash|hypothetical]",
        "Screening for [diabetes|hypothetical]",
        "Will start [insulin|hypothetical]",
        "Declined [surgery|hypothetical] because of [heart failure]",
        "[Surgery|hypothetical] was declined",
        "Was offered [surgery|hypothetical]",
        "Is considering [dialysis|hypothetical]",
    ],
)
def test_notes(case):
    check(case, "note")


def test_cues_keep_their_offsets_and_targets_their_order():
    assert read_context("Gout. Denies fever", [(13, 18), (0, 4)], "note") == [(Cue("negated", 6, 12),), ()]


def test_a_sentence_with_too_many_cues_is_left_in_doubt():
    check("no a, " * 150 + "no [fever|uncertain]", "note")


@pytest.mark.parametrize("genre", ["criterion", "note"])
@pytest.mark.parametrize("piece", ["no ", "1", " ", "(", "no x, ", ": no", "not been ", "x is excluded ", "stop a-a-"])
def test_long_runs_stay_fast(piece, genre):
    read_context("no x", [(3, 4)], genre)
    text = piece * (50_000 // len(piece))
    started = time.process_time()
    read_context(text, [(at, at + 1) for at in range(3, len(text), 60)], genre)
    assert time.process_time() - started < 5


def test_medspacy_is_imported_on_need_and_leaves_warnings_on():
    script = """
import sys, warnings
from ctdb.language.context import read_context
filters = list(warnings.filters)
read_context("fever", [(0, 5)], "note")
assert "medspacy" not in sys.modules
read_context("no fever", [(3, 8)], "note")
assert "medspacy" in sys.modules and warnings.filters == filters
"""
    subprocess.run([sys.executable, "-c", script], check=True)
