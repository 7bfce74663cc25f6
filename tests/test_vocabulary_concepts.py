import pytest

from ctdb.errors import CtdbError
from ctdb.language.data import table
from ctdb.language.vocabulary import ancestors, concept, concepts, find_mentions, synonyms

CATEGORIES = {"condition", "symptom", "drug", "procedure", "test", "device", "behaviour", "state", "biomarker"}


def id_of(name):
    (mention,) = find_mentions(name)
    assert mention.text == name
    return mention.concept_id


@pytest.mark.parametrize(
    ("name", "concept_id"),
    [
        ("malignancy", "CTDB:cancer"),
        ("anti-cancer treatment", "CTDB:anticancer-therapy"),
        ("chemo", "CTDB:chemotherapy"),
        ("XRT", "CTDB:radiotherapy"),
        ("operation", "CTDB:surgery"),
        ("pack-years", "CTDB:smoking"),
        ("pregnant", "CTDB:pregnancy"),
        ("metastatic disease", "CTDB:metastasis"),
        ("hypersensitivity", "CTDB:allergy"),
        ("type 2 diabetes", "MESH:D003924"),
    ],
)
def test_fixed_ids(name, concept_id):
    assert id_of(name) == concept_id


@pytest.mark.parametrize(
    ("kind", "group"),
    [
        ("hepatitis C", "hepatitis"),
        ("hepatitis C", "liver disease"),
        ("ESRD", "renal impairment"),
        ("NSTEMI", "myocardial infarction"),
        ("HFpEF", "heart failure"),
        ("hypertension", "cardiovascular disease"),
        ("Crohn's disease", "IBD"),
        ("lupus", "autoimmune disease"),
        ("schizophrenia", "psychiatric illness"),
        ("pneumonia", "infection"),
        ("AML", "cancer"),
        ("adenocarcinoma of lung", "lung cancer"),
        ("DLBCL", "cancer"),
        ("multiple myeloma", "cancer"),
        ("glioblastoma", "cancer"),
        ("cancer", "tumor"),
        ("lung adenocarcinoma", "NSCLC"),
        ("gastric adenocarcinoma", "stomach cancer"),
        ("hepatocellular carcinoma", "liver cancer"),
        ("brain metastases", "CNS metastases"),
        ("bone metastases", "metastasis"),
        ("warfarin", "anticoagulants"),
        ("Eliquis", "anticoagulation"),
        ("prednisone", "systemic corticosteroids"),
        ("Lantus", "insulin"),
        ("Keytruda", "immunotherapy"),
        ("tamoxifen", "systemic therapy"),
        ("R-CHOP", "chemotherapy"),
        ("R-CHOP", "anthracycline"),
        ("FOLFOX", "oxaliplatin"),
        ("SBRT", "anticancer therapy"),
        ("CABG", "surgery"),
        ("appendectomy", "surgery"),
        ("kidney transplant", "organ transplant"),
        ("hemodialysis", "dialysis"),
    ],
)
def test_is_a(kind, group):
    assert id_of(group) in ancestors(id_of(kind))
    assert id_of(kind) not in ancestors(id_of(group))


@pytest.mark.parametrize(
    ("kind", "group"),
    [
        ("prediabetes", "diabetes"),
        ("gestational diabetes", "diabetes"),
        ("diabetes insipidus", "diabetes"),
        ("diabetic retinopathy", "diabetes"),
        ("diabetes", "pancreatic disease"),
        ("metabolic syndrome", "hyperinsulinism"),
        ("TIA", "stroke"),
        ("seizure", "epilepsy"),
        ("pulmonary hypertension", "hypertension"),
        ("portal hypertension", "hypertension"),
        ("ocular hypertension", "hypertension"),
        ("NAFLD", "hepatitis"),
        ("cirrhosis", "endocrine disease"),
        ("adenoma", "cancer"),
        ("meningioma", "cancer"),
        ("uterine fibroids", "cancer"),
        ("ovarian cyst", "tumor"),
        ("colonic polyps", "tumor"),
        ("liver metastases", "cancer"),
        ("lymph node metastases", "metastatic disease"),
        ("lung cancer", "lung disease"),
        ("CLL", "acute lymphoblastic leukemia"),
        ("multiple myeloma", "lymphoma"),
        ("psoriatic arthritis", "rheumatoid arthritis"),
        ("asthma", "allergy"),
        ("asthma", "COPD"),
        ("GERD", "dysphagia"),
        ("GERD", "genetic disease"),
        ("hearing loss", "psychiatric illness"),
        ("smoking", "substance abuse"),
        ("alcoholism", "drug abuse"),
        ("tachycardia", "arrhythmia"),
        ("biopsy", "surgery"),
        ("colonoscopy", "surgery"),
        ("CPAP", "mechanical ventilation"),
        ("methotrexate", "anticancer therapy"),
        ("hydroxyurea", "anticancer therapy"),
        ("rituximab", "anticancer therapy"),
        ("flu vaccine", "immunotherapy"),
        ("aspirin", "anticoagulant"),
    ],
)
def test_is_not_a(kind, group):
    assert id_of(group) not in ancestors(id_of(kind))


def test_distances_count_steps():
    above = ancestors(id_of("brain metastases"))
    assert (above[id_of("brain metastases")], above[id_of("CNS metastases")]) == (0, 1)


def test_the_concepts_are_a_closed_hierarchy_without_loops():
    everything = {found.id: found for found in concepts()}
    assert 25_000 < len(everything) < 50_000
    assert {found.category for found in everything.values()} == CATEGORIES
    assert all(ancestors(concept_id).keys() <= everything.keys() for concept_id in everything)


def test_synonyms_begin_with_the_name():
    assert synonyms(id_of("MI"))[:2] == ("myocardial infarction", "heart attack")


def test_an_unknown_id_is_named():
    with pytest.raises(CtdbError, match="MESH:nothing"):
        concept("MESH:nothing")


@pytest.mark.parametrize("name", ["vocabulary_conditions", "vocabulary_care", "vocabulary_drugs"])
def test_the_shipped_files_hold_each_row_of_the_tables(name):
    wanted = [row["names"].split("|")[0] for row in table(name)]
    assert [first for first in wanted if [mention.text for mention in find_mentions(first)] != [first]] == []
