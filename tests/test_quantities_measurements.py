import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctdb.language.quantities import VARIABLES, convert, find_comparisons, find_measurements, variable_named
from ctdb.language.quantities.units import UNKNOWN, parse_unit
from ctdb.language.quantities.variables import rules


def summary(note):
    def written(value):
        return "..".join(dict.fromkeys("" if end is None else f"{end:g}" for end in (value.low, value.high)))

    return "; ".join(
        " ".join(filter(None, [each.variable, written(each.value), each.relative_to]))
        for each in find_measurements(note)
    )


VALUES = [
    ("plt 85", "platelets 85"),
    ("Hgb: 9.2 g/dL", "hemoglobin 9.2"),
    ("WBC-12.3* Hgb-9.1* Plt Ct-210", "wbc 12.3; hemoglobin 9.1; platelets 210"),
    ("Na 131 K 5.9 Cr 2.4", "sodium 131; potassium 5.9; creatinine 2.4"),
    ("Hemoglobin   8.4 L   13.5-17.5 g/dL", "hemoglobin 8.4"),
    ("BP 164/118, HR 112.", "systolic_bp 164; diastolic_bp 118; heart_rate 112"),
    ("EF was 25%", "lvef 25"),
    ("EF 20-25%", "lvef 20..25"),
    ("eGFR >60", "egfr 60.."),
    ("ALT 3x ULN", "alt 3 uln"),
    ("AST/ALT 45/60", "ast 45; alt 60"),
    ("AST and ALT were 45 and 60 U/L, respectively", "ast 45; alt 60"),
    ("Creatinine 190 umol/L", "creatinine 2.14932"),
    ("HbA1c 64 mmol/mol", "hba1c 8.00672"),
    ("Temp 100.4°F", "temperature 38"),
    ("Fever up to 39 C", "temperature 39"),
    ("SpO2 91% on 2 L", "oxygen_saturation 91"),
    ("ECOG 1", "ecog 1"),
    ("KPS 50.", "karnofsky 50"),
    ("MMSE 22/30", "mmse 22"),
    ("Pain 7/10", "pain_score 7"),
    ("Child-Pugh B cirrhosis", "child_pugh 7..9"),
    ("Gleason 3+4=7", "gleason 7"),
    ("Stage IIIA lung cancer", "cancer_stage 3..3.3"),
    ("Stage II colon cancer, now metastatic", "cancer_stage 2..5"),
    ("Stage II colon cancer with no evidence of metastases", "cancer_stage 2..3"),
    ("Breast cancer. CKD stage 3.", "ckd_stage 3..4"),
    ("Born at 32 weeks", "gestational_age 32..33"),
    ("She is 28 weeks pregnant", "gestational_age 28..29"),
    ("A 30 pack-year smoker", "pack_years 30"),
    ("Height 5'10\"", "height 177.8"),
    ("She is 5'4\" and weighs 130 lb", "height 162.56; bmi 22.3142; weight 58.967"),
    ("Height 160 cm, weight 102 kg", "height 160; bmi 39.8437; weight 102"),
    ("weight (kg): 70\nintraocular pressure: 24", "weight 70; intraocular_pressure 24"),
    ("Creatinine:\n1.4 mg/dL", "creatinine 1.4"),
    ("ECOG:\n1. Hypertension", ""),
    ("Weight 150", ""),
    ("A 58-year-old man", ""),
    ("Weight loss of 10 kg", ""),
    ("Neutrophils 70%", ""),
    ("Urine sodium 120 mmol/L", ""),
    ("Takes ASA 81 mg and potassium 10 mEq", ""),
    ("NSCLC with an EGFR 19 deletion", ""),
]
TIMES = [
    ("Platelets were 60 a year ago and are 190 today", "platelets 190"),
    ("Platelets are 60 today, down from 190", "platelets 60"),
    ("Creatinine 2.1 (baseline 1.0)", "creatinine 2.1"),
    ("Creatinine rose from 1.0 to 2.1 mg/dL", "creatinine 2.1"),
    ("Creatinine fell from 3.0 to 1.1", "creatinine 1.1"),
    ("Creatinine 3.0 on admission, improved to 1.1", "creatinine 1.1"),
    ("In 2019, ALT 140 and AST 135. Today ALT 30.", "alt 30"),
    ("Hb 8. Hb 11.", "hemoglobin 8..11"),
    ("Hb 8 on 2024-03-01. Hb 11 on 2024-01-05.", "hemoglobin 8"),
    ("2024-01-05: Hb 11\n2024-03-01: Hb 8", "hemoglobin 8"),
    ("Hb was 8 three weeks ago and 11 two days ago", "hemoglobin 11"),
    ("EF 35%, prior stroke", "lvef 35"),
    ("Diagnosed 2 years ago, presents with Hb 8", "hemoglobin 8"),
    ("Two years ago his EF was 25%", ""),
    ("HbA1c 9.1% (goal < 7%)", "hba1c 9.1"),
    ("Target INR 2-3", ""),
    ("Call if temperature > 38.5", ""),
    ("Her father has an LDL of 250", ""),
    ("Her mother says she weighs 20 kg", "weight 20"),
]
BESIDE_LOOKALIKES = [
    ("PSA 2019: 4.2", "psa 4.2"),
    ("PSA 12 March: 4.2", "psa 4.2"),
    ("Creatinine March 12: 1.1", "creatinine 1.1"),
    ("Creatinine at 12:30 was 1.1", "creatinine 1.1"),
    ("Glucose at 0800 was 110", "glucose 110"),
    ("SCr 2.1 in [**3-17**]", "creatinine 2.1"),
    ("Hemoglobin (normal 12-16): 9", "hemoglobin 9"),
    ("Hb 11 and 4 lesions", "hemoglobin 11"),
    ("Platelets 200, 3+ edema", "platelets 200"),
    ("Platelets 85 suggests marrow disease", "platelets 85"),
    ("ECOG 1, 3 prior lines", "ecog 1"),
    ("NYHA II, 3-vessel disease", "nyha 2"),
    ("1. Lung cancer. ECOG 2. Tired\n2. Gout", "ecog 2"),
    ("Creatinine 2.1 up from 1.0", "creatinine 2.1"),
    ("Low urine output and creatinine 3.2", "creatinine 3.2"),
    ("CSF: glucose 30, serum glucose 100", "glucose 100"),
    ("U/A:\nBlood: negative\nWBC: 5\nGlucose: 100\n\nCreatinine: 2", "creatinine 2"),
    ("Ascites with albumin 2.1", "albumin 2.1"),
    ("No fever and eGFR >60", "egfr 60.."),
    ("Admitted when her Hb was 7", "hemoglobin 7"),
    ("Hb 7 → 9 → 11", "hemoglobin 11"),
    ("Hb 7, 10 afterwards", "hemoglobin 7..10"),
    ("Hb 7, bleeding resolved", "hemoglobin 7"),
    ("Hb 7, repeat in 2 weeks", "hemoglobin 7"),
    ("Hb 7 despite transfusion", "hemoglobin 7"),
    ("Platelets are 20 and have not recovered", "platelets 20"),
    ("Hb 7, K 6.5 (hemolyzed), repeat 4.1", "hemoglobin 7; potassium 4.1"),
]


@pytest.mark.parametrize(("note", "expected"), VALUES + TIMES + BESIDE_LOOKALIKES)
def test_values_are_read(note, expected):
    assert summary(note) == expected


@pytest.mark.parametrize(
    "note",
    [
        "anemia, thrombocytopenia, a 4/4 bottle bacteremia",
        "anemia, thrombocytopenia, a 4/4",
        "Low hemoglobin, low platelets, a 4/4 positive culture",
        "5 swollen joints, 2 tender joints",
        "ECOG, 3 prior lines",
        "Platelets 3rd day",
        "Platelet 4T score",
        "BMI 95th percentile",
        "Problems: 1. Anemia 2. Low platelets 3. CKD 4. Gout",
        "(1) low platelets (2) gout",
        "Cr [**2-3**]",
        "Takes potassium 10",
        "Testosterone 200 q2w",
        "Potassium chloride 100",
        "Vit K 5",
        "PT 12 sessions",
        "Glucose-6-phosphate dehydrogenase deficiency",
        "CK20 positive",
        "eGFR 19 del",
        "PS 5 PEEP 5",
        "Gleason grade 3",
        "Weight 20 lbs down",
        "Lost 30 lb of weight",
        "Cannot lift weight > 10 lbs",
        "Her newborn weighs 3.2 kg",
        "The uterus weighed 900 g",
        "Fell from a height of 2 m",
        "Fundal height 30 cm",
        "Hemoglobin dropped by 3",
        "Hemoglobin 3 g/dL lower than before",
        "WBC 5-10 /hpf",
        "Bilirubin 2+",
        "UA: WBC 20, RBC 5",
        "LP showed WBC 200, glucose 50",
        "Pleural fluid: LDH 900, albumin 1.0",
        "Urine sodium 120, creatinine 80",
        "Transfuse for Hb < 7",
        "Will transfuse when Hb 7",
        "No history of EF < 40%",
        "Normal hemoglobin is 12-16",
        "Creatinine was 3.0 but has since normalized",
        "AST 300 and ALT 400, now normal",
        "Platelets 20 (clumped)",
        "Hb 7, transfused to 10",
        "Hb 7. Repeat was 10.",
        "EF was 25% and a repeat echo showed 55%",
    ],
)
def test_what_is_no_present_result_is_not_read(note):
    assert summary(note) == ""


@pytest.mark.parametrize(
    ("note", "value", "lln", "uln"),
    [
        ("ALT 160 U/L (ULN 40)", 160, None, 40),
        ("ALT 160 ULN 40", 160, None, 40),
        ("ALT 160 (normal 10-40)", 160, 10, 40),
        ("ALT 160 U/L (10-40 U/L)", 160, 10, 40),
        ("ALT 160 U/L, ref < 40", 160, None, 40),
        ("ALT 160 U/L (upper limit of normal, 40 U/L)", 160, None, 40),
        ("Hb 85 g/L (normal 120-160)", 8.5, 12, 16),
    ],
)
def test_the_notes_own_normal_limits(note, value, lln, uln):
    (found,) = find_measurements(note)
    assert (found.value.low, found.value.high, found.lln, found.uln) == (value, value, lln, uln)
    assert note[slice(*found.evidence)] == note


@pytest.mark.parametrize(
    ("variable", "value", "unit", "expected"),
    [
        ("platelets", 85, "10*3/uL", 85),
        ("platelets", 85000, "/mm3", 85),
        ("platelets", 85, None, 85),
        ("systolic_bp", 120, "mm[Hg]", 120),
        ("weight", 220, "[lb_av]", 99.7903),
        ("height", 70, "[in_i]", 177.8),
        ("temperature", 100.4, "[degF]", 38),
        ("temperature", 38, "Cel", 38),
        ("egfr", 55, "mL/min/{1.73_m2}", 55),
        ("heart_rate", 70, "{beats}/min", 70),
        ("tsh", 2, "m[IU]/L", 2),
        ("ecog", 1, "{score}", 1),
        ("inr", 1.1, "{INR}", 1.1),
        ("weight", 70, "", None),
        ("weight", 70, "furlongs", None),
        ("hemoglobin", float("nan"), "g/dL", None),
    ],
)
def test_convert(variable, value, unit, expected):
    assert convert(variable, value, unit) == expected


# How a value is written in another unit, from the units' definitions and the molar masses.
OTHER_UNITS = [
    ("platelets", "/mm3", lambda value: value * 1000),
    ("hemoglobin", "g/L", lambda value: value * 10),
    ("creatinine", "µmol/L", lambda value: value * 88.4),
    ("bilirubin", "umol/L", lambda value: value * 17.1),
    ("glucose", "mmol/L", lambda value: value / 18.016),
    ("calcium", "mEq/L", lambda value: value / 2.004),
    ("hba1c", "mmol/mol", lambda value: (value - 2.152) * 10.931),
    ("weight", "lb", lambda value: value / 0.45359237),
    ("height", "inches", lambda value: value / 2.54),
    ("temperature", "°F", lambda value: value * 1.8 + 32),
    ("qtc", "s", lambda value: value / 1000),
]


@pytest.mark.parametrize(("variable", "unit", "written_in"), OTHER_UNITS)
@settings(max_examples=20, deadline=None, derandomize=True)
@given(share=st.floats(0.01, 0.99))
def test_a_value_written_in_another_unit_is_read_back(variable, unit, written_in, share):
    least, most = rules(variable).plausible
    value = least + share * (most - least)
    number = f"{written_in(value):.4f}"
    name = "QTc" if variable == "qtc" else variable
    (measurement,) = find_measurements(f"{name} {number} {unit}")
    (comparison,) = find_comparisons(f"{name} ≥ {number} {unit}")
    assert measurement.value.low == comparison.values[0].low == convert(variable, float(number), unit)
    assert measurement.value.low == pytest.approx(value, rel=1e-3)
    assert convert(variable, measurement.value.low, VARIABLES[variable].unit) == measurement.value.low


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("PLT", "platelets"),
        ("creatinine_clearance", "creatinine_clearance"),
        ("Serum creatinine (mg/dL)", "creatinine"),
        ("Creatinine [Mass/volume] in Serum or Plasma", "creatinine"),
        ("Creatinine [Mass/volume] in Urine", None),
        ("Blood pressure", None),
        ("Shoe size", None),
    ],
)
def test_variable_named(words, expected):
    assert variable_named(words) == VARIABLES.get(expected)


@pytest.mark.parametrize("variable", VARIABLES.values(), ids=VARIABLES)
def test_each_row_of_the_table_is_consistent(variable):
    known = rules(variable.name)
    assert parse_unit(variable.unit) != UNKNOWN
    assert UNKNOWN.dimension not in known.factor_and_offset
    assert all(unit.dimension in known.factor_and_offset for unit, _ in known.bare)
    assert convert(variable, known.plausible.most, variable.unit) == known.plausible.most
    for normal in filter(None, (variable.lln, variable.uln)):
        assert known.plausible.least <= normal.low <= normal.high <= known.plausible.most


@pytest.mark.parametrize("code", [variable.loinc for variable in VARIABLES.values() if variable.loinc])
def test_loinc_codes_have_the_right_check_digit(code):
    digits = [int(digit) for digit in reversed(code.replace("-", ""))]
    assert sum(sum(divmod(digit * (1 + place % 2), 10)) for place, digit in enumerate(digits)) % 10 == 0


def test_spacy_is_not_imported():
    code = "import sys, ctdb.language.quantities; sys.exit('spacy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
