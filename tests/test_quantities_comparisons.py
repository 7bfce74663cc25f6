import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctdb.language.quantities import find_comparisons, find_measurements


def written(interval):
    low, high = ("" if end is None else f"{end:g}" for end in (interval.low, interval.high))
    return f"{'[' if interval.low_inclusive else '('}{low},{high}{']' if interval.high_inclusive else ')'}"


def summary(text):
    return "; ".join(
        " ".join(
            filter(
                None, [each.variable, *(map(written, each.values) if each.values else "?"), each.relative_to, each.sex]
            )
        )
        for each in find_comparisons(text)
    )


OPERATORS = [
    ("Hemoglobin ≥ 9 g/dL", "hemoglobin [9,]"),
    (r"Hemoglobin \>= 9 g/dL", "hemoglobin [9,]"),
    ("Hgb >/= 9", "hemoglobin [9,]"),
    ("Hb greater than or equal to (>=) 9 grams per deciliter (g/dL)", "hemoglobin [9,]"),
    ("Hb > or = 9 g/dl", "hemoglobin [9,]"),
    ("Haemoglobin 9 g/dL or more", "hemoglobin [9,]"),
    ("Creatinine no greater than 1.5 mg/dL", "creatinine [,1.5]"),
    ("Creatinine must not be above 1.5 mg/dL", "creatinine [,1.5]"),
    ("Creatinine should not exceed 1.5 mg/dL", "creatinine [,1.5]"),
    ("LVEF not less than 50%", "lvef [50,]"),
    ("HbA1c between 7% and 10%", "hba1c [7,10]"),
    ("BMI 18.5 to < 30 kg/m²", "bmi [18.5,30)"),
    ("BMI 19~28", "bmi [19,28]"),
    ("BMI ≥ 18 and ≤ 32", "bmi [18,32]"),
    ("18 < BMI ≤ 30", "bmi (18,30]"),
    ("BMI < 18 or > 35", "bmi [,18) (35,]"),
    ("BMI below 18 or above 35", "bmi [,18) (35,]"),
    ("BMI > 18 or < 35", "bmi ?"),
    ("Pulse outside the range of 50-100 bpm", "heart_rate [,50) (100,]"),
    ("LVEF measured by echocardiogram or MUGA ≥ 45%", "lvef [45,]"),
    ("Life expectancy of at least twelve weeks", "life_expectancy [2.75975,]"),
    ("Smoking history of ≥ 10 pack-years", "pack_years [10,]"),
    ("Life expectancy judged to be at least 2 years", "life_expectancy [24,]"),
    ("A weight range of 50 to 120 kg", "weight [50,120]"),
    ("AST activity less than 3 times the site laboratory ULN", "ast [,3) uln"),
    ("Platelets - > 100,000/mm3", "platelets (100,]"),
    ("ANC < 1.8 x 10^9/L for leukopenia, and platelets < 150 x 10^9/L", "neutrophils [,1.8); platelets [,150)"),
    ("At least 6 swollen joints (of 66)", "swollen_joints [6,]"),
]
UNITS = [
    ("ANC ≥ 1.0 x 10˄9/L", "neutrophils [1,]"),
    ("ANC ≥ 1.5 times 10(9)/L", "neutrophils [1.5,]"),
    ("BMI > 30 kg.m-2", "bmi (30,]"),
    ("BMI > 34 kilogram per meter square", "bmi (34,]"),
    ("BNP > 50 pg./ml", "bnp (50,]"),
    ("LDL ≥ 3.3 mmol/L (130 mg/dL) to ≤ 4.9 mmol/L (190 mg/dL)", "ldl [127.611,189.483]"),
    ("LDL ≥ 3.3 mmol/L (130 mg/dL) to ≤ 4.9 mmol/L (290 mg/dL)", "ldl ?"),
    ("HbA1c between 7% (53 mmol/mol) and 10% (86 mmol/mol)", "hba1c [7,10]"),
    ("Weight ≤ 100 kg (220 lb) and > 50 kg (110 lb)", "weight (50,100]"),
    ("Hb ≥ 9 g/dL (90 g/L) - 2 weeks after transfusion", "hemoglobin [9,]"),
    ("High-density lipoprotein (HDL) cholesterol level < 40 mg/dL", "hdl [,40)"),
    ("Low-density lipoprotein (LDL)-cholesterol > 130 mg/dL", "ldl (130,]"),
    ("eGFR < 30 ml/min/m2", "egfr [,30)"),
    ("FEV1/Forced Vital Capacity (FVC) ratio < 70%", "fev1_fvc [,70)"),
    ("Bilirubin reported as > 6 mg/dL", "bilirubin (6,]"),
    ("Platelets ≥ 100,000/mm3", "platelets [100,]"),
    ("Platelets ≥ 100 000/µL", "platelets [100,]"),
    ("Platelets ≥ 100.000/mm³", "platelets [100,]"),
    ("Platelets ≥ 100 × 10⁹/L", "platelets [100,]"),
    (r"Platelets \>= 100 x 10\^9/L", "platelets [100,]"),
    ("Platelets ≥ 100x109/L", "platelets [100,]"),
    ("Platelets ≥ 100 K/uL", "platelets [100,]"),
    ("Platelets ≥ 100K", "platelets [100,]"),
    ("Platelets ≥ 100 G/L", "platelets [100,]"),
    ("Platelets > 75", "platelets (75,]"),
    ("Platelets ≥ 100,000 x 10^9/L", "platelets [100,]"),
    ("Platelets ≥ 100,000/L", "platelets ?"),
    ("ANC ≥ 1500", "neutrophils [1.5,]"),
    ("Bilirubin ≤ 1,5 mg/dl", "bilirubin [,1.5]"),
    ("Bilirubin ≤ 34.2 µmol/L", "bilirubin [,2]"),
    ("Hemoglobin ≥ 90 g/L", "hemoglobin [9,]"),
    ("Hemoglobin ≥ 9 mg/dL", "hemoglobin ?"),
    ("Hemoglobin ≥ 9 g/dL (5.6 mmol/L)", "hemoglobin [9,]"),
    ("Hemoglobin ≥ 9 g/dL or ≥ 5.6 mmol/L", "hemoglobin [9,]"),
    ("Hemoglobin ≥ 9 g/dL (7 mmol/L)", "hemoglobin ?"),
    ("Weight over 220 lbs", "weight (99.7903,]"),
    ("Weight > 100", "weight ?"),
    ("Weight (kg) > 100", "weight (100,]"),
    ("Temperature ≥ 100.4 °F", "temperature [38,]"),
    ("FEV1 ≥ 60% predicted", "fev1_percent [60,]"),
    ("FEV1 ≥ 1500 mL", "fev1 [1.5,]"),
    ("FEV1/FVC < 0.7", "fev1_fvc [,70)"),
    ("eGFR < 30 mL/min/1.73 m2", "egfr [,30)"),
    ("Hemoglobin 9 g/dL", "hemoglobin ?"),
    ("Hemoglobin = 9 g/dL", "hemoglobin ?"),
]
NORMAL = [
    ("ALT ≤ 2.5 ⋅ ULN", "alt [,2.5] uln"),
    ("ALT ≤ 5 x institutional (ULN)", "alt [,5] uln"),
    ("AST and ALT ≤ 2.5 x ULN", "ast [,2.5] uln; alt [,2.5] uln"),
    ("AST(SGOT)/ALT(SGPT) ≤3×ULN", "ast [,3] uln; alt [,3] uln"),
    ("Transaminases less than twice normal", "alt [,2) uln; ast [,2) uln"),
    ("ALT ≤ 2.5 x ULN (≤ 5 x ULN if liver metastases)", "alt [,2.5] uln; alt [,5] uln"),
    ("ALT ≤ 2.5 x ULN; with liver metastases, ≤ 5 x ULN", "alt [,2.5] uln; alt [,5] uln"),
    ("ALT ≤ 2.5 x ULN, aldolase ≤ 5 x ULN", "alt [,2.5] uln"),
    ("ALT 3 times above the upper limit of normal", "alt (3,] uln"),
    ("ALT ≤ 150% of ULN", "alt [,1.5] uln"),
    ("Bilirubin within 1.5 times normal", "bilirubin [,1.5] uln"),
    ("Bilirubin within normal institutional limits", "bilirubin [,1] uln"),
    ("Normal bilirubin", "bilirubin [,1] uln"),
    ("Potassium within normal limits", "potassium [1,] lln; potassium [,1] uln"),
    ("LVEF below the lower limit of normal", "lvef [,1) lln"),
    ("Creatinine ≤ 1.5 x ULN or creatinine clearance ≥ 60 mL/min", "creatinine [,1.5] uln; creatinine_clearance [60,]"),
    ("Creatinine clearance (if creatinine > 1.5 mg/dL) ≥ 50 mL/min", "creatinine (1.5,]; creatinine_clearance [50,]"),
]
SEX_AND_PRESSURE = [
    ("QTc > 450 ms (males) or > 470 ms (females)", "qtc (450,] MALE; qtc (470,] FEMALE"),
    ("QTcF > 450 ms for men or 470 ms for women", "qtc (450,] MALE; qtc (470,] FEMALE"),
    ("QTc: males > 450 ms, females > 470 ms", "qtc (450,] MALE; qtc (470,] FEMALE"),
    ("Hb < 10 g/dL in men and women", "hemoglobin [,10)"),
    ("BP > 160/100", "systolic_bp (160,]; diastolic_bp (100,]"),
    ("Uncontrolled hypertension (≥ 180/110 mmHg)", "systolic_bp [180,]; diastolic_bp [110,]"),
    ("Hypertension not controlled (> 160/100 mmHg)", "systolic_bp (160,]; diastolic_bp (100,]"),
    ("Hypertension not controlled by drugs (to 150/90 mmHg or below)", "systolic_bp ?; diastolic_bp ?"),
    ("Systolic pressure that cannot be reduced to below 140 mmHg", "systolic_bp ?"),
    ("Unable to maintain a systolic pressure > 90 mmHg", "systolic_bp ?"),
    ("Blood pressure > 160 systolic or > 100 diastolic", "systolic_bp (160,]; diastolic_bp (100,]"),
]
SCALES = [
    ("ASA GradeⅠ-II", "asa [1,2]"),
    ("ECOG 0, 1 or 2", "ecog [0,2]"),
    ("ECOG 0,1", "ecog [0,1]"),
    ("ECOG PS 0/1", "ecog [0,1]"),
    ("Zubrod 0-2", "ecog [0,2]"),
    ("ECOG 0", "ecog [0,0]"),
    ("ECOG  2", "ecog ?"),
    ("ECOG 2 or better", "ecog [,2]"),
    ("ECOG performance status of at least 2", "ecog ?"),
    ("Karnofsky 70% or better", "karnofsky [70,]"),
    ("Karnofsky 50% or worse", "karnofsky [,50]"),
    ("Performance status 60-100%", "karnofsky [60,100]"),
    ("NYHA III or IV", "nyha [3,4]"),
    ("NYHA class III or class IV", "nyha [3,4]"),
    ("NYHA class III of IV", "nyha [3,4]"),
    ("Class III/IV NYHA", "nyha [3,4]"),
    ("≥ NYHA class II", "nyha [2,]"),
    ("New York Heart Association grade IV heart failure", "nyha [4,4]"),
    ("ASA physical status I or II.", "asa [1,2]"),
    ("Child-Pugh B or C", "child_pugh [7,15]"),
    ("Child-Pugh A or B7", "child_pugh [5,7]"),
    ("MMSE ≥ 24/30", "mmse [24,]"),
    ("A score of ≥ 10 on the PHQ-9", "phq9 [10,]"),
    ("Gleason ≥ 4+3", "gleason [7,]"),
    ("Stage III melanoma", "cancer_stage [3,4)"),
    ("Stage IIIB-IV NSCLC", "cancer_stage [3.3,5)"),
    ("Stage IIIA/B lung cancer", "cancer_stage [3,3.6)"),
    ("Stage III or stage IV disease", "cancer_stage [3,5)"),
    ("Stage 4 or 5 chronic kidney disease", "ckd_stage [4,6)"),
    ("GOLD stage III-IV", "gold_stage [3,4]"),
    ("Hoehn and Yahr stage 1-3", "hoehn_yahr [1,3]"),
]
AGES = [
    ("Inpatient ≥18 y.o.", "age [18,]"),
    ("Older > 18 years", "age (18,]"),
    ("Age: from 18 years", "age [18,]"),
    ("Adults from 18 years old", "age [18,]"),
    ("Seizures from 2 years of age", "age ?"),
    ("Children at age of 7-9 years", "age [7,10)"),
    ("Gestational age range 26-34", "gestational_age [26,35)"),
    ("18 to 65 years of age", "age [18,66)"),
    ("Between the ages of 18 and 65", "age [18,66)"),
    ("Age ≤ 65", "age [,66)"),
    ("Age < 18 years", "age [,18)"),
    ("Over 18 years old", "age (18,]"),
    ("18 years or older", "age [18,]"),
    ("18 or more years of age", "age [18,]"),
    ("Adults ≥ 18 years", "age [18,]"),
    ("Younger than 18 or older than 75", "age [,18) (75,]"),
    ("Aged 6 to 23 months", "age [0.5,2)"),
    ("Aged ≥ 6 calendar months", "age [0.5,]"),
    ("Aged ≥ 6 lunar months", "age ?"),
    ("age  18 years", "age ?"),
    ("Gestational age ≤ 32 weeks", "gestational_age [,33)"),
    ("Between 24+0 and 33+6 weeks of gestation", "gestational_age [24,34)"),
    ("Born before 37 weeks of gestation", "gestational_age [,37)"),
]
NOT_THE_VARIABLE = [
    "Neutropenia or anemia of Grade ≥ 3",
    "Creatinine increased by ≥ 0.5 mg/dL",
    "Attempts to improve glucose control",
    "CrCl = (140-age) x weight",
    "12 months of amenorrhea",
    "Providing care for a person who is 18 years of age or older",
    "Allergy to vitamin K2",
    "Bladder tumor ≥ T1",
    "VLDL cholesterol > 40 mg/dL",
    "Weight loss > 5 kg",
    "Increase in FEV1 ≥ 12%",
    "FEV1 ≥ 12% increase after salbutamol",
    "Drop in haemoglobin > 2 g/dL",
    "Creatinine increased > 0.5 mg/dL",
    "Urine glucose > 100 mg/dL",
    "CSF WBC > 5/µL",
    "AST/ALT ratio > 2",
    "Calcium > 1000 mg/day",
    "Platelet transfusion within 7 days",
    "Pulmonary artery systolic pressure > 40 mmHg",
    "Age at diagnosis < 30 years",
    "Onset before 12 years of age",
    "A parent aged over 18",
    "At least 2 years since surgery",
    "Diabetes for more than 20 years",
    "Pregnancy within 3 months",
    "Stage 2 hypertension",
    "Stage III or IV pressure ulcer",
    "Stage 1: adults with a solid tumor",
    "T3-4 disease",
    "A negative pregnancy test 7 or fewer days from entry",
    "Pregnant less than 6 weeks before entry",
    "CrCl ≤ 1.5 x ULN",
    "Neutrophils ≥ grade 3",
    "Aged 6 months to 18",
    "Pain score on a 0-10 scale",
]


@pytest.mark.parametrize(("text", "expected"), OPERATORS + UNITS + NORMAL + SEX_AND_PRESSURE + SCALES + AGES)
def test_limits_are_read(text, expected):
    assert summary(text) == expected


@pytest.mark.parametrize("text", NOT_THE_VARIABLE)
def test_other_numbers_are_left_alone(text):
    assert summary(text) == ""


@pytest.mark.parametrize(
    "marked",
    [
        "{Serum alanine aminotransferase (ALT) level} «≤ 2 x institutional upper limit of normal (ULN)» at entry",
        "An {absolute neutrophil count (ANC)} of «1.5 to 10 x 10^9/L, inclusive»",
        "{Creatinine} «must not be above 1.5 mg/dL for men»",
        "{Hemoglobin} «≥ 9 g/dL (5.6 mmol/L)» without transfusion",
        "{Eastern Cooperative Oncology Group (ECOG) performance status score} «0 or 1»",
        r"{Platelet count} «\>= 75,000/mm\^3»",
    ],
)
def test_spans_cover_all_the_words_consumed(marked):
    text = marked.translate(dict.fromkeys(map(ord, "{}«»")))
    (found,) = find_comparisons(text)
    assert f"{{{text[slice(*found.name)]}}}" in marked
    assert f"«{text[slice(*found.limit)]}»" in marked


def test_shared_limits_and_inherited_names_keep_their_spans():
    ast, alt, ast_again, alt_again = find_comparisons("AST and ALT ≤ 3 x ULN (≤ 5 x ULN if liver metastases)")
    assert ast.limit == alt.limit != ast_again.limit == alt_again.limit
    assert ast.name == ast_again.name != alt.name == alt_again.name


PIECES = [
    "1",
    "9",
    "1,",
    "1.",
    " ",
    "(",
    ")",
    "no ",
    "ALT ",
    "ALT 5, ",
    "ALT/",
    "serum ",
    "> ",
    "1 or ",
    "normal ",
    "stage II ",
    "1 mg (mg) ",
    "1 mg/",
    "[",
    "\n",
    "UA: ",
    "1->",
]


@pytest.mark.parametrize("piece", PIECES)
def test_long_runs_take_linear_time(piece):
    text = f"ECOG {piece * 8000} ALT > 3 x ULN"
    started = time.process_time()
    find_comparisons(text)
    find_measurements(text)
    assert time.process_time() - started < 3


WORDS = (
    "ALT|BP|age|ECOG|stage|Child-Pugh|weight|cancer|<|≥|-|/|(|)|,|.|or|and|to|not|between|x|ULN|normal|"
    "III|B|0|2|18|1,5|160|9e9|²|٣|İ|%|kg|mg/dL|years|weeks|old|men|ago|from|twice|or more|+|\n"
)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(WORDS.split("|")), max_size=12), st.sampled_from([" ", ""]))
def test_any_jumble_gives_spans_inside_the_text(words, space):
    text = space.join(words)
    spans = [span for each in find_comparisons(text) for span in (each.name, each.limit)]
    spans += [each.evidence for each in find_measurements(text)]
    assert all(0 <= start < end <= len(text) for start, end in spans)


PHRASES = [("Hemoglobin", "≥ 9 g/dL"), ("ALT", "≤ 2.5 × ULN"), ("ECOG", "0-2"), ("BMI", r"\< 30 kg/m²")]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.permutations(PHRASES), st.text("İßﬁ𝛼é’ ", max_size=6))
def test_offsets_point_at_their_words(phrases, noise):
    # Alone, "İ." would be a Roman numeral.
    text = "".join(f"Next{noise}. {name} {limit}; " for name, limit in phrases)
    assert [(text[slice(*each.name)], text[slice(*each.limit)]) for each in find_comparisons(text)] == phrases
