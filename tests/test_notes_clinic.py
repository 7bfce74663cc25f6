"""Sentences as clinics write them. Each `[words|reading]` is a finding, and what must be read of it."""

import re

import pytest

from ctdb.language.notes import read_note
from ctdb.language.vocabulary import concept

MARK = re.compile(r"\[([^\[\]|]+)\|([a-z ]+)\]")


def reading(finding):
    context = finding.context
    if context.family:
        return "family"
    if context.hypothetical or context.uncertain:
        return "not had"
    if context.negated:
        return "denied"
    return "ended" if finding.ended else "current" if finding.current else "past" if context.historical else "had"


PLANS = [
    "He is on the waiting list for a [kidney transplant|not had].",
    "He was turned down for [liver transplant|not had].",
    "[Heart transplant|not had] evaluation is underway.",
    "A man with [ESRD|current] approaching [dialysis|not had].",
    "He needs a left [hip replacement|not had] for [osteoarthritis|had].",
    "[Bariatric surgery|not had] is being considered.",
    "[ICD|not had] implantation was deferred.",
    "A [pacemaker|not had] may be needed.",
    "[Carboplatin|not had] and [paclitaxel|not had] will begin on Monday.",
    "Options include [capecitabine|not had] or [eribulin|not had].",
    "He chose surveillance instead of [prostatectomy|not had].",
    "He received [cisplatin|had] and will start [docetaxel|not had].",
    "[Mastectomy|past] 2019, will start [tamoxifen|not had].",
    "[Chemotherapy|had] followed by [surgery|had].",
    "A/P:\n# HTN: continue [amlodipine|current]\n# NSCLC: received [cisplatin|had], then [docetaxel|had]\n"
    "# Neuropathy: [gabapentin|not had]",
]
SPOKEN_OF = [
    "Side effects of [capecitabine|not had] reviewed, including [diarrhea|not had] and [heart failure|not had].",
    "Medications:\n[ondansetron|current] 4 mg as needed for [nausea|not had]",
    "[Spironolactone|had] on hold for [hyperkalemia|had].",
    "Instructions: Go to the ER for [fever|not had] or [seizures|not had].",
    "She works on a [tuberculosis|not had] ward.",
    "Health maintenance: [shingles|not had] shot, [hepatitis B|not had] immune",
    "He was misdiagnosed with [asthma|not had].",
    "He thought he was having a [heart attack|not had].",
    "MRI to exclude [metastases|not had].",
    "She is evaluated for [arthralgias|current].",
]
OTHERS = [
    "He lives with his wife, who has [dementia|family].",
    "His father had an [MI|family]. He died of a [stroke|family].",
    "A 40-year-old man. His mother has [gout|family]. She takes [warfarin|family]. He takes [aspirin|current].",
    "A 40-year-old woman. Her mother has [gout|family]. She takes [warfarin|current].",
    "Fetus with [ventricular septal defect|family].",
    "A boy born after a [pregnancy|family] complicated by [diabetes|family].",
]
PREGNANCIES = [
    "She has had three [pregnancies|past].",
    "She had [hypertension|ended] during her last [pregnancy|past].",
    "Her first [pregnancy|past] was complicated by [gestational diabetes|ended].",
    "She is six weeks out from a normal [pregnancy|past].",
    "When she was [pregnant|past] she felt well.",
    "She is [pregnant|current].",
    "She has [asthma|current] in this [pregnancy|current].",
    "A woman in her second [pregnancy|had], in the first trimester.",
    "G2P1 at [24w3d|had].",
    "She was [breastfeeding|past].",
]
STOPPED = [
    "She stopped taking her [metformin|ended] and [lisinopril|ended].",
    "[Aspirin|ended] and [clopidogrel|ended] were discontinued.",
    "Takes [aspirin|current], [warfarin|ended] was stopped.",
    "Medications:\n[metformin|ended] 1000 mg BID - discontinued 1/2023\n[warfarin|had] 5 mg (on hold)",
    "Medications:\n[sertraline|had] 50 mg daily (not taking)\nSTOP taking [ibuprofen|ended]\n[aspirin|current] 81 mg",
    "STOP taking these medications:\n[glipizide|ended]\n[naproxen|ended]",
    "On [leuprolide|current], progressed through [abiraterone|had].",
    "[Insulin|ended] was changed to [semaglutide|had].",
    "She took [aspirin|had] daily.",
    "He was placed on [ticagrelor|had] for 12 months.",
    "Prior treatment: [cisplatin|ended] for [lung cancer|had]",
    "[Tamoxifen|current] 2020-present",
]
OVER = [
    "Resolved:\n- [Cellulitis|ended]\n- [Anemia|ended]",
    "[Neuropathy|ended] from paclitaxel has resolved.",
    "[Sepsis|ended] and [pneumonia|ended] (both resolved).",
    "[Hepatitis C|ended] treated in 2016 with SVR.",
    "He had a [DVT|past].",
    "[DVT|past] 2015",
    "[IV drug use|past] in her 20s.",
    "She [smoked|past] for 20 years.",
    "Recovering [alcoholic|ended].",
    "Allergies: penicillin ([anaphylaxis|past])",
    "Social history: [smoker|had]",
]
RESULTS = [
    "[HIV 1|denied]/2 Ag/Ab Combo   NEG",
    "[Syphilis|denied] RPR    NR",
    "Urine [pregnancy|denied]    Negative",
    "[COVID-19|denied] PCR: Not detected",
    "[COVID-19|had] PCR: Detected",
    "[Hepatitis|not had] panel sent.",
    "[Hepatitis B|not had] core Ab positive.",
    "[HIV|had] antibody positive.",
    "[Diabetes|had]. Negative stress test.",
    "[ER|had] 95%, [PR|denied] 0%, [HER2|had] 3+.",
    "[HER2|denied] 1+",
    "[HER2|not had] IHC 2+",
    "Lung cancer, [EGFR|denied] wild-type, [ALK|denied] neg, [KRAS|had] G12C mutated.",
    "Lung cancer, [EGFR T790M|denied] negative.",
    "[Diabetes|denied] | No\n[Hypertension|had] | Yes\n[Seizures|denied] ........ no",
    "☐ [Heart failure|not had]\n☒ [COPD|had]",
    "[Diabetes|denied] ☐ Yes ☒ No\n[Asthma|had] ☒ Yes ☐ No\n[Gout|not had] ☐ Yes ☐ No\n[Stroke|not had] Y/N\n",
]


@pytest.mark.parametrize("marked", [*PLANS, *SPOKEN_OF, *OTHERS, *PREGNANCIES, *STOPPED, *OVER, *RESULTS])
def test_what_is_true_of_the_patient(marked):
    findings = read_note("a", MARK.sub(r"\1", marked)).findings
    by_start = {each.mention.start: reading(each) for each in findings}
    marks = [(len(MARK.sub(r"\1", marked[: mark.start()])), *mark.groups()) for mark in MARK.finditer(marked)]
    assert [(words, by_start.get(start)) for start, words, _ in marks] == [(words, said) for _, words, said in marks]


@pytest.mark.parametrize(
    ("note", "spread"),
    [
        ("Breast cancer that has spread to the liver and lungs.", {"liver metastases", "lung metastases"}),
        ("Lung cancer metastatic to the brain and bone.", {"brain metastases", "bone metastases"}),
        ("Prostate cancer. Sites of disease: bone, lymph nodes.", {"bone metastases", "lymph node metastases"}),
        ("Breast cancer, T4bN2M1.", {"distant metastases"}),
        ("Breast cancer, T2N0M0.", set()),
        ("Lung cancer. Sites of disease: lung, lymph nodes.", set()),
        ("Breast cancer. The infection has spread to the lungs.", set()),
        ("Breast cancer with no spread to the liver or lungs.", set()),
    ],
)
def test_sites_of_spread(note, spread):
    names = {concept(each.mention.concept_id).name for each in read_note("a", note).findings if each.is_had}
    assert {name for name in names if "metasta" in name} == spread


@pytest.mark.parametrize(
    ("note", "is_metastatic"),
    [
        ("Stage IV lung adenocarcinoma.", True),
        ("Colon cancer, stage IV.", True),
        ("A man with mCRPC.", True),
        ("Stage III lung cancer.", False),
        ("Stage IVA laryngeal cancer.", False),
        ("Breast cancer, stage 4 CKD.", False),
    ],
)
def test_a_stage_that_means_spread(note, is_metastatic):
    assert ("metastatic" in read_note("a", note).findings[0].qualifiers) == is_metastatic


@pytest.mark.parametrize(
    ("note", "values"),
    [
        ("Her glucose at the time of initial diagnosis was 450 mg/dL.", {}),
        ("HbA1c was 11% when first diagnosed. HbA1c is 7%.", {"hba1c": 7}),
        ("PSA was 45 before starting treatment.", {}),
        ("Hemoglobin was 7 during her last admission.", {}),
        ("LVEF was 20% at the time of his MI.", {}),
        ("Transfuse for Hgb < 7.", {}),
        ("She has anemia, thrombocytopenia, a 4/4 positive ANA.", {}),
        ("Creatinine at the time of admission was 2.0.", {"creatinine": 2}),
    ],
)
def test_only_present_values_count(note, values):
    assert {each.variable: each.value.high for each in read_note("a", note).measurements} == values


def test_a_span_of_years_last_held_at_its_end():
    [finding] = read_note("a", "Date: 2020-01-01\nRituximab (2015-2019).").findings
    assert (finding.days_ago.low, finding.days_ago.high) == (1, 365)
