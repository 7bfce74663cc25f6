import subprocess
import sys
import time
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctdb.language.vocabulary import concept, find_condition, find_mentions


def read(text):
    return [(mention.text, concept(mention.concept_id).name.lower()) for mention in find_mentions(text)]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("ASTHMA", "asthma"),
        ("Sjögren's syndrome", "sjogren syndrome"),
        ("Crohns disease", "crohn disease"),
        ("Graves' disease", "graves disease"),
        ("anaemia", "anemia"),
        ("oesophageal tumours", "esophageal neoplasms"),
        ("diarrhoea", "diarrhea"),
        ("hospitalisation", "hospitalization"),
        ("anti-coagulants", "anticoagulant"),
        ("betablockers", "beta blocker"),
        ("β-blocker", "beta blocker"),
        ("breast-feeding", "breastfeeding"),
        ("type II diabetes", "type 2 diabetes"),
        ("diabetes type 2", "type 2 diabetes"),
        ("T2DM", "type 2 diabetes"),
        ("DMII", "type 2 diabetes"),
        ("COVID19", "covid-19"),
        ("TIAs", "transient ischemic attack"),
        ("HFrEF", "heart failure with reduced ejection fraction"),
        ("AFib", "atrial fibrillation"),
        ("H. pylori", "helicobacter pylori infection"),
        ("heart attack", "myocardial infarction"),
        ("cardiac conditions", "heart disease"),
        ("cancer of the prostate", "prostate cancer"),
        ("carcinoma of the left breast", "breast cancer"),
        ("breast carcinoma", "breast cancer"),
        ("adenocarcinoma of the lung", "lung adenocarcinoma"),
        ("metastases to the liver", "liver metastases"),
        ("brain mets", "brain metastases"),
        ("non-small cell lung cancer", "non-small cell lung cancer"),
        ("nonsmall cell lung carcinoma", "non-small cell lung cancer"),
        ("non-Hodgkin's lymphoma", "non-hodgkin lymphoma"),
        ("nonalcoholic steatohepatitis", "non-alcoholic steatohepatitis"),
        ("non-melanoma skin cancer", "non-melanoma skin cancer"),
        ("hepatitis B vaccine", "hepatitis b vaccine"),
        ("smoking cessation counselling", "smoking cessation"),
        ("cancer screening", "cancer screening"),
        ("pregnancy test", "pregnancy test"),
        ("insulin resistance", "insulin resistance"),
        ("glucose tolerance", "glucose tolerance test"),
        ("Coumadin", "warfarin"),
        ("imatinib mesylate", "imatinib"),
        ("IV drug use", "intravenous drug use"),
    ],
)
def test_a_name_is_one_mention(text, name):
    assert read(text) == [(text, name)]


@pytest.mark.parametrize(
    "text",
    [
        "The patient has a history of the disease, and a diagnosis of recurrence after treatment or therapy.",
        "the child has arms, a face and a liver",
        "CVA tenderness",
        "stroke volume",
        "ST depression",
        "respiratory depression",
        "tumor necrosis factor",
        "ALL OF THE FOLLOWING",
        "Must meet ALL of these",
        "SUCH AS SEVERE",
        "all as ms mi",
        "PE: unremarkable",
        "98% on RA",
        "walking aids",
        "lot 3MI4",
        "nursing home",
        "pre-pregnancy weight",
        "stroke-like",
        "",
    ],
)
def test_no_mention(text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("non-smoker", [("smoker", "smoking")]),
        ("nonsmoker", [("smoker", "smoking")]),
        ("HIV negative", [("HIV", "hiv infection")]),
        ("metastatic melanoma", [("melanoma", "melanoma")]),
        ("other malignancy", [("malignancy", "cancer")]),
        ("second primary malignancy", [("malignancy", "cancer")]),
        ("active tuberculosis", [("tuberculosis", "tuberculosis")]),
        ("HER2-negative breast cancer", [("HER2", "her2"), ("breast cancer", "breast cancer")]),
        ("mass in the lung\ncancer", [("cancer", "cancer")]),
        ("mass in the lung. Cancer", [("Cancer", "cancer")]),
        ("mass in the lung, cancer", [("cancer", "cancer")]),
        ("mass in the lung - cancer", [("cancer", "cancer")]),
        ("hepatitis a year ago", [("hepatitis", "hepatitis")]),
        ("diabetes 2 years ago", [("diabetes", "diabetes mellitus")]),
        ("SOB and CP", [("SOB", "dyspnea"), ("CP", "chest pain")]),
        ("came to ER with her cough", [("cough", "cough")]),
        ("relapsed ALL", [("ALL", "acute lymphoblastic leukemia")]),
        ("relapsing MS", [("MS", "multiple sclerosis")]),
        ("mitral valve with MS", [("MS", "mitral stenosis")]),
        ("severe AS", [("AS", "aortic stenosis")]),
        ("saddle PE", [("PE", "pulmonary embolism")]),
        ("chest pain without radiation", [("chest pain", "chest pain")]),
        ("prior radiation", [("radiation", "radiotherapy")]),
    ],
)
def test_what_stays_outside(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("hepatitis B or C", [("hepatitis B", "hepatitis b"), ("C", "hepatitis c")]),
        ("hepatitis B/C", [("hepatitis B", "hepatitis b"), ("C", "hepatitis c")]),
        ("hepatitis B or a fever", [("hepatitis B", "hepatitis b"), ("fever", "fever")]),
        ("hepatitis A or B vaccine", [("hepatitis A", "hepatitis a vaccines"), ("B vaccine", "hepatitis b vaccine")]),
        ("type 1 or 2 diabetes", [("type 1", "type 1 diabetes"), ("2 diabetes", "type 2 diabetes")]),
        ("type I or type II diabetes", [("type I", "type 1 diabetes"), ("type II diabetes", "type 2 diabetes")]),
        ("diabetes type 1 or 2", [("diabetes type 1", "type 1 diabetes"), ("2", "type 2 diabetes")]),
        ("renal or hepatic impairment", [("renal", "renal impairment"), ("hepatic impairment", "hepatic impairment")]),
        ("liver and lung metastases", [("liver", "liver metastases"), ("lung metastases", "lung metastases")]),
        ("mets to the liver and lung", [("mets to the liver", "liver metastases"), ("lung", "lung metastases")]),
        ("breast or ovarian cancer", [("breast", "breast cancer"), ("ovarian cancer", "ovarian cancer")]),
        ("alcohol and/or drug abuse", [("alcohol", "alcohol abuse"), ("drug abuse", "drug abuse")]),
        ("heart, or lung disease", [("heart", "heart disease"), ("lung disease", "lung disease")]),
        ("spot on the liver and breast cancer", [("breast cancer", "breast cancer")]),
        ("spot on left lung, breast cancer", [("breast cancer", "breast cancer")]),
        ("skin cancer or cancer in situ", [("skin cancer", "skin cancer"), ("cancer in situ", "carcinoma in situ")]),
    ],
)
def test_shared_words(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Carcinoma, Renal Cell", ["renal cell carcinoma"]),
        ("Carcinoma, Non-Small-Cell Lung", ["non-small cell lung cancer"]),
        ("Diabetes Mellitus, Type 2", ["type 2 diabetes"]),
        ("Leukemia, Myeloid, Acute", ["acute myeloid leukemia"]),
        ("Breast Neoplasms", ["breast cancer"]),
        ("Asthma, Obesity", ["asthma", "obesity"]),
        ("Stage IV Breast Cancer", ["breast cancer"]),
        (" ", []),
    ],
)
def test_registry_conditions(name, expected):
    found = find_condition(name)
    assert [concept(mention.concept_id).name.lower() for mention in found] == expected
    assert all(name[mention.start : mention.end] == mention.text for mention in found)


WORDS = ["hepatitis", "B", "C", "type", "1", "2", "diabetes", "or", "and", "liver", "the", "to", "mets", "non", "MS"]
PIECES = [*WORDS, *",/-.\néİ's"]


@settings(deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)), st.sampled_from([" ", ""]))
def test_mentions_are_ordered_spans_of_the_text(pieces, gap):
    text = gap.join(pieces)
    found = find_mentions(text)
    assert all(mention.text == text[mention.start : mention.end] == mention.text.strip() != "" for mention in found)
    assert all(first.end <= second.start for first, second in pairwise(found))


@pytest.mark.parametrize("piece", ["1", " ", "(", "non", "a", "-", ", ", "renal or ", "B or ", "liver disease, "])
def test_long_runs_take_linear_time(piece):
    began = time.process_time()
    assert find_mentions(f"hepatitis {piece * 30_000} hepatic impairment")
    assert time.process_time() - began < 5


def test_spacy_is_not_imported():
    code = "import sys, ctdb.language.vocabulary as v; v.find_mentions('asthma'); sys.exit('spacy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
