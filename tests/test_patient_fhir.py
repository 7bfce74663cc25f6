import json
from datetime import date, timedelta

import pytest

from ctdb.language.data import table
from ctdb.language.facts import Interval
from ctdb.language.quantities import VARIABLES
from ctdb.language.traits import named
from ctdb.language.vocabulary import concept
from ctdb.patients import read_patients
from ctdb.patients.wording import context_words

PERSON = {"resourceType": "Patient", "id": "p", "gender": "female", "birthDate": f"{date.today().year - 50}-01-01"}


def ago(days):
    return (date.today() - timedelta(days)).isoformat()


def coded(display=None, code="1", system="http://snomed.info/sct"):
    return {"coding": [{"system": system, "code": code, "display": display}]}


def resource(kind, **elements):
    return {"resourceType": kind, "subject": {"reference": "Patient/p"}, **elements}


def condition(name, clinical="active", verified="confirmed", **more):
    statuses = {"clinicalStatus": coded(code=clinical), "verificationStatus": coded(code=verified)}
    return resource("Condition", code=coded(name), **statuses, **more)


def drug(status, kind="MedicationStatement", name="Warfarin Sodium 5 MG Tablet", **more):
    return resource(kind, status=status, medicationCodeableConcept=coded(name), **more)


def observation(loinc, value=None, unit="mg/dL", days=1, status="final", name=None, **more):
    quantity = {"valueQuantity": {"value": value, "code": unit}} if value is not None else {}
    code = coded(name, loinc, "http://loinc.org")
    return resource("Observation", code=code, status=status, effectiveDateTime=ago(days), **quantity | more)


@pytest.fixture
def read(tmp_path):
    def read(*resources):
        entries = [{"fullUrl": f"urn:uuid:{place}", "resource": each} for place, each in enumerate(resources)]
        (tmp_path / "b.json").write_text(json.dumps({"resourceType": "Bundle", "entry": entries}, indent=1))
        return list(read_patients([str(tmp_path / "b.json")]))

    return read


def findings(patient):
    for each in patient.findings:
        assert patient.note[each.mention.start : each.mention.end] == each.mention.text
    return {concept(each.mention.concept_id).name: context_words(each) for each in patient.findings}


CONTAINED = {
    "contained": [{"resourceType": "Medication", "id": "m", "code": coded("warfarin")}],
    "medicationReference": {"reference": "#m"},
}


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (condition("Asthma (disorder)"), {"asthma": "current"}),
        (condition("Asthma", verified="refuted"), {"asthma": "negated"}),
        (condition("Cough variant of asthma", verified="refuted"), {"asthma": "negated, limited"}),
        (condition("Asthma", verified="provisional"), {"asthma": "uncertain"}),
        (condition("Asthma", verified="entered-in-error"), {}),
        (condition("Asthma", "resolved", abatementDateTime=ago(90)), {"asthma": "historical, ended, 90 days ago"}),
        (condition("Stroke", onsetDateTime=ago(900)), {"stroke": "historical, 900 days ago"}),
        (condition("Normal pregnancy", onsetDateTime=ago(400)), {"pregnancy": "historical, 0 to 400 days ago"}),
        (condition("History of stroke (situation)", onsetDateTime=ago(1)), {"stroke": "historical"}),
        (condition("Family history of breast cancer"), {"breast cancer": "family, historical"}),
        (condition("Suspected lung cancer (situation)"), {"lung cancer": "uncertain"}),
        (condition("Encounter for screening for malignant neoplasm of breast"), {}),
        (
            condition("Malignant neoplasm of unspecified site of left female breast"),
            {"breast cancer": "current, malignant"},
        ),
        (
            condition("Secondary malignant neoplasm of liver"),
            {"metastasis": "current, metastatic", "liver metastases": "current"},
        ),
        (condition("Hypertension without heart failure"), {"hypertension": "current"}),
        (drug("active"), {"warfarin": "current"}),
        (drug("active", name="Fluticasone 0.044 MG/ACTUAT Inhaler"), {"fluticasone": "current, inhaled"}),
        (drug("stopped", effectiveDateTime=ago(90)), {"warfarin": "historical, ended, 0 to 90 days ago"}),
        (drug("active", effectivePeriod={"end": ago(90)}), {"warfarin": "historical, ended, 90 days ago"}),
        (drug("not-taken"), {"warfarin": "negated, current"}),
        (drug("active", "MedicationRequest", doNotPerform=True), {"warfarin": "negated, current"}),
        (drug("active", "MedicationRequest", intent="proposal"), {"warfarin": "hypothetical"}),
        (drug("cancelled", "MedicationRequest"), {}),
        (resource("MedicationRequest", status="active", **CONTAINED), {"warfarin": "current"}),
        (
            resource("Procedure", status="completed", code=coded("Lumpectomy of breast"), performedDateTime=ago(9)),
            {"lumpectomy": "historical, 9 days ago"},
        ),
        (resource("Procedure", status="not-done", code=coded("Lumpectomy")), {}),
        (resource("Procedure", status="completed", code=coded("Counseling for termination of pregnancy")), {}),
        (resource("AllergyIntolerance", code=coded("Penicillin V")), {"penicillin": "hypothetical, allergy"}),
        (resource("FamilyMemberHistory", condition=[{"code": coded("Stroke")}]), {"stroke": "family"}),
        (observation("72166-2", valueCodeableConcept=coded(code="8517006")), {"smoking": "historical, ended"}),
        (observation("48676-1", valueCodeableConcept=coded("Negative")), {"HER2": "negated"}),
        (observation("48676-1", valueCodeableConcept=coded("Equivocal")), {"HER2": "uncertain"}),
    ],
)
def test_codes_decide_the_context(read, entry, expected):
    (patient,) = read(PERSON, entry)
    found = findings(patient)
    found.pop("Cough", None)
    assert (found, patient.id) == (expected, "b.json")


PRESSURE = [
    {"code": coded(code="8480-6", system="http://loinc.org"), "valueQuantity": {"value": 150, "code": "mm[Hg]"}}
]


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([observation("2160-0", 1, days=1), observation("2160-0", 3, days=9)], {"creatinine": Interval(1, 1)}),
        ([observation("2160-0", 1), observation("2160-0", 3)], {"creatinine": Interval(1, 3)}),
        (
            [observation("2160-0", 1, days=9), observation("2160-0", 3, status="cancelled")],
            {"creatinine": Interval(1, 1)},
        ),
        ([observation("2160-0", 3, days=9), observation("2160-0", 1, "kg")], {}),
        (
            [observation("718-7", valueQuantity={"value": 90, "code": "g/L", "unit": "g/dL"})],
            {"hemoglobin": Interval(9, 9)},
        ),
        (
            [observation("2857-1", valueQuantity={"value": 0.1, "code": "ng/mL", "comparator": "<"})],
            {"psa": Interval(None, 0.1, high_inclusive=False)},
        ),
        ([observation("85354-9", component=PRESSURE)], {"systolic_bp": Interval(150, 150)}),
        ([observation("2161-8", 20, name="Creatinine")], {}),
        ([observation("8310-5", 39, "Cel", days=90), observation("89247-1", valueInteger=0)], {"ecog": Interval(0, 0)}),
        (
            [observation("718-7", 7, "g/dL", days=1000), observation("89247-1", valueInteger=0)],
            {"ecog": Interval(0, 0)},
        ),
        (
            [condition("Breast cancer", stage=[{"summary": coded("Stage 2")}]), condition("Bone metastases")],
            {"cancer_stage": Interval(2, 5, high_inclusive=False)},
        ),
    ],
)
def test_values(read, entries, expected):
    (patient,) = read(PERSON, *entries)
    assert {each.variable: each.value for each in patient.measurements} == expected


def test_the_reference_range_gives_the_limit_of_normal(read):
    (patient,) = read(PERSON, observation("1742-6", 90, "U/L", referenceRange=[{"high": {"value": 45}}]))
    assert patient.measurements[0].uln == 45


@pytest.mark.parametrize(
    "reference", ["Patient/q", "urn:uuid:1", "https://example.org/fhir/Patient/q/_history/2", "#q"]
)
def test_each_patient_gets_their_own_facts(read, reference):
    other = {**PERSON, "id": "q", "gender": "other", "birthDate": str(date.today().year - 30)}
    p, q = read(PERSON, other, condition("Asthma"), {**condition("Gout"), "subject": {"reference": reference}})
    assert [(each.id, each.sex, list(findings(each))) for each in (p, q)] == [
        ("p", "FEMALE", ["asthma"]),
        ("q", None, ["Gout"]),
    ]
    assert (p.age_years.low, p.age_years.high, q.age_years.high) == (50, 51, 31)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([{**PERSON, "birthDate": None}], "birthDate is missing"),
        ([{**PERSON, "birthDate": "secret"}], "birthDate is not a date"),
        ([{**PERSON, "deceasedBoolean": True}], "DECEASED"),
        ([PERSON, observation("89247-1", valueInteger=-1)], "entry 2: the value or unit of ECOG"),
        ([PERSON, {**condition("Gout"), "subject": {"reference": "Patient/secret"}}], "not in the bundle"),
        ([PERSON, {**condition("Gout"), "verificationStatus": "refuted"}], "verificationStatus should be an object"),
        ([PERSON, condition("Gout", modifierExtension=[{}])], "modifier extension"),
        ([PERSON, condition(None)], "no display name"),
    ],
)
def test_a_fault_is_named_and_spoils_only_itself(read, entries, cause):
    (patient,) = read(*entries, condition("Asthma"))
    (warning,) = patient.warnings
    assert (cause in warning, "secret" in warning) == (True, False)
    assert (list(findings(patient)), patient.measurements) == (["asthma"], ())


def test_what_a_record_leaves_open_for_years_is_not_current(read):
    old = [drug("active", name=name, effectiveDateTime=ago(900)) for name in ("docetaxel", "warfarin")]
    (patient,) = read(PERSON, *old, condition("Pneumonia", recordedDate=ago(900)), observation("2160-0", 1))
    assert findings(patient) == {"docetaxel": "historical", "warfarin": "current", "Pneumonia": "historical"}


def test_only_the_conditions_are_searched_for(read):
    cold = condition("Viral sinusitis", "resolved")
    (patient,) = read(PERSON, cold, condition("Asthma", onsetDateTime=ago(9)), drug("active"), observation("2160-0", 1))
    searched = patient.for_search()
    assert (searched.note.split(), list(findings(searched))) == (["Asthma"], ["asthma"])


def test_a_bundle_needs_a_patient(read):
    assert "no Patient" in read(condition("Asthma"))[0].cause


def test_the_table_of_codes_names_what_exists():
    for row in table("patient_codes"):
        if row["kind"] in ("finding", "gene"):
            assert named(row["name"]), row
        elif row["kind"] != "result":
            assert set(row["name" if row["kind"] == "variable" else "codes"].split("|")) <= set(VARIABLES), row
