import io
import json
import pickle
import zipfile
from datetime import date, datetime

import openpyxl
import pytest

from ctdb.language.facts import Age, Interval
from ctdb.patients import Unreadable, read_patients, read_records, to_patient

ROWS = [
    ["id", "note", "age", "sex", "creatinine (mg/dL)"],
    ["p1", 'Has asthma, "mild".\nNo diabetes.', "58", "F", "1.4"],
    ["p2", "Gout", "", "male", ""],
]
CLEAN = 'id,note,age,sex,creatinine (mg/dL)\np1,"Has asthma, ""mild"".\nNo diabetes.",58,F,1.4\np2,Gout,,male,\n'
SEMICOLONS = 'id;note;age;sex;creatinine (mg/dL)\np1;"Has asthma, ""mild"".\nNo diabetes.";58;F;1,4\np2;Gout;;male;\n'


def workbook(*sheets, formats=None):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cell, layout in (formats or {}).items():
            sheet[cell].number_format = layout
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def archive(**members):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        for name, data in members.items():
            file.writestr(name, data)
    return saved.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, name="list.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_patients([str(tmp_path / name)]))

    return read


@pytest.fixture
def one(read):
    def one(header, cell, mark=","):
        (patient,) = read(f'id{mark}note{mark}"{header}"\n1{mark}Gout{mark}"{cell}"\n')
        return patient

    return one


def test_a_clean_list(read):
    first, second = read(CLEAN)
    assert (first.id, first.age_years, first.sex, first.warnings) == ("p1", Age(58, "year").years, "FEMALE", ())
    assert [(each.mention.text, each.context.negated) for each in first.findings] == [
        ("asthma", False),
        ("diabetes", True),
    ]
    (value,) = first.measurements
    assert (value.value, first.words(value.evidence)) == (Interval(1.4, 1.4), "Serum creatinine: 1.4 mg/dL")
    assert (second.id, second.age_years, second.sex) == ("p2", None, "MALE")


OBJECTS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
VARIANTS = {
    "bom and crlf.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": SEMICOLONS,
    "hint.csv": "sep=;\n" + SEMICOLONS,
    "tabs.tsv": SEMICOLONS.replace(";", "\t"),
    "tabs.txt": SEMICOLONS.replace(";", "\t"),
    "title.csv": "Clinic list, Tuesday,,,\nPatients,,,,\n,,,,\n" + CLEAN,
    "gaps.csv": CLEAN.replace("p2", ",,,,\n\np2") + ",,,,\n",
    "header again.csv": CLEAN.replace("p2", CLEAN.partition("\n")[0] + "\np2"),
    "names.csv": CLEAN.replace(CLEAN.partition("\n")[0], "MRN, Clinical Note ,AGE (years),Gender,creatinine_mg_dl"),
    "blanks.csv": CLEAN.replace(",,male,", ",N/A,M,-"),
    "book.xlsx": workbook([["Clinic"], [], *ROWS], [["Other"], [1]]),
    "numbers.xlsx": workbook([[None, *ROWS[0]], [None, *ROWS[1][:2], 58, "F", 1.4], [None, *ROWS[2]]]),
    "lines.jsonl": "\n".join(map(json.dumps, OBJECTS)),
    "array.json": json.dumps(OBJECTS, indent=2),
    "indented.jsonl": "\n".join(json.dumps(each, indent=2) for each in OBJECTS),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_how_a_list_is_saved_changes_nothing(read, name):
    assert read(VARIANTS[name], name) == read(CLEAN)


@pytest.mark.parametrize(
    ("header", "cell", "values"),
    [
        ("Creatinine (µmol/L)", "88.4", {"creatinine": (1, 1)}),
        ("Creatinine", "88.4 umol/L", {"creatinine": (1, 1)}),
        ("Hb g/L", "95 (L)", {"hemoglobin": (9.5, 9.5)}),
        ("Platelets", "150,000", {"platelets": (150, 150)}),
        ("PSA", "<0,1", {"psa": (None, 0.1)}),
        ("eGFR", "> 60", {"egfr": (60, None)}),
        ("ECOG (0-5)", "0-1", {"ecog": (0, 1)}),
        ("NYHA", "III", {"nyha": (3, 3)}),
        ("Stage", "4", {"cancer_stage": (4, 5)}),
        ("Gleason", "3+4", {"gleason": (7, 7)}),
        ("BP", "140/90", {"systolic_bp": (140, 140), "diastolic_bp": (90, 90)}),
        ("FEV1 (%)", "55", {"fev1_percent": (55, 55)}),
        ("Weight [lb]", "220.4623", {"weight": (100, 100)}),
    ],
)
def test_lab_columns(one, header, cell, values):
    found = {each.variable: (each.value.low, each.value.high) for each in one(header, cell).measurements}
    assert found == {name: tuple(end and pytest.approx(end, rel=1e-3) for end in ends) for name, ends in values.items()}


@pytest.mark.parametrize(
    ("header", "cell", "mark", "cause"),
    [
        ("ALT", "secret", ",", "not a possible one"),
        ("ECOG", "9", ",", "not a possible one"),
        ("Weight", "150", ",", "give its unit"),
        ("Ferritin", "1,234", ",", "decimal mark or a thousands mark"),
        ("Ferritin", "1.234", ";", "decimal mark or a thousands mark"),
        ("Creatinine (urine)", "2", ",", "not understood"),
    ],
)
def test_a_doubtful_value_is_left_out_with_a_warning(one, header, cell, mark, cause):
    patient = one(header, cell, mark)
    (warning,) = patient.warnings
    assert (patient.measurements, cause in warning, header in warning, "secret" in warning) == ((), True, True, False)


def test_a_workbooks_text_may_have_a_thousands_point_but_its_numbers_may_not(read):
    text, number = read(workbook([["note", "Ferritin"], ["Gout", "1.234"], ["Gout", 1.234]]), "list.xlsx")
    assert (text.measurements, "thousands mark" in text.warnings[0]) == ((), True)
    assert number.measurements[0].value == Interval(1.234, 1.234)


def test_a_row_of_totals_is_no_patient(read):
    assert [each.id for each in read(f"{CLEAN}Sum,Asthma,,,\nTotal,,58,,1.4\n")] == ["p1", "p2", "Sum"]


def test_multiples_of_normal_and_a_unit_column(read):
    (patient,) = read("id,ALT (x ULN),Glucose,Glucose unit\n1,2.5,10,mmol/L\n")
    found = [(each.relative_to, round(each.value.low, 1)) for each in patient.measurements]
    assert found == [("uln", 2.5), (None, pytest.approx(180, abs=0.3))]


@pytest.mark.parametrize(
    ("header", "cell", "years"),
    [
        ("Age", "18 months", Age(18, "month").years),
        ("Age (months)", "18", Age(18, "month").years),
        ("Age", "58.0", Age(58, "year").years),
        ("Age", "58 y/o", Age(58, "year").years),
        ("Age", "90+", Interval(90, None, high_inclusive=False)),
        ("DOB", f"{date.today().year - 40}-01-01", Age(40, "year").years),
        ("Date of birth", f"1 Jan {date.today().year - 40}", Age(40, "year").years),
        ("Birth date (dd.mm.yyyy)", f"01.01.{date.today().year - 40}", Age(40, "year").years),
    ],
)
def test_ages(one, header, cell, years):
    assert one(header, cell).age_years == years


def test_a_birth_date_of_doubtful_order_covers_both_readings(one):
    born = f"01/12/{date.today().year - 5}"
    both, january, december = (one(f"DOB{order}", born) for order in ("", " (mm/dd/yyyy)", " (dd/mm/yyyy)"))
    assert (both.age_years.low, both.age_years.high) == (december.age_years.low, january.age_years.high)
    assert "day or the month first" in both.warnings[0]
    assert not january.warnings


def test_columns_override_the_note_and_say_so(read):
    (patient,) = read('id,note,age,sex,absent\n1,"30 yo man with type 2 diabetes",70,F,"diabetes; asthma"\n')
    assert (patient.age_years.low, patient.sex, len(patient.warnings)) == (70, "FEMALE", 2)
    assert [each.context.negated for each in patient.findings] == [True] * 3


def test_columns_of_text_need_no_note(read):
    (patient,) = read("Name,Diagnosis,Smoker,Medications\nA. Lee,asthma,no,warfarin\n")
    found = {each.mention.text: each.context.negated for each in patient.findings}
    assert (patient.id, found) == ("A. Lee", {"asthma": False, "Smoker": True, "warfarin": False})


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"b,secret,old,F", "age is not"),
        (b"b,secret,200,F", "age is not"),
        (b"b,secret,50,2", "sex is not"),
        (b",secret,50,F", "identifier is missing"),
        (b"a,secret,50,F", "line 2 has the same identifier"),
        (b"b,,,", "empty"),
        (b"b,secret, more,50,F", "more cells"),
        (b'b,"secret,50,F', "quotation mark"),
        (b"b,secret caf\xe9,50,F", "CSV UTF-8"),
        pytest.param(b"b," + b"secret " * 400_000 + b",50,F", "200,000 characters", id="long"),
    ],
)
def test_one_bad_row_is_reported_and_the_rest_go_on(read, row, cause):
    first, bad, third, fourth = read(b"id,note,age,sex\na,gout,1,F\n" + row + b'\nc,flu,2,M\nd,"acne",3,M\n')
    assert [first.id, third.id, fourth.id] == ["a", "c", "d"]
    assert bad.origin.endswith("line 3")
    assert cause in bad.cause
    assert "secret" not in str(bad)


def test_the_rest_of_a_broken_note_is_no_patient(read):
    *bad, good = read('id,note\na,"He said "no" twice\nHas secret, and gout"\nb,flu\n')
    assert ([type(each) for each in bad], good.id) == ([Unreadable] * 2, "b")


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.csv", lambda: "1,secret\n2,gout\n", "no header"),
        ("a.csv", lambda: "id,note\n", "no patients"),
        ("a.csv", lambda: "", "empty"),
        ("a.csv", lambda: "id,note,Hb,Hemoglobin\n1,gout,9,10\n", '"Hb" and "Hemoglobin" hold the same'),
        ("a.xlsx", lambda: workbook([["secret"]]), "no header"),
        ("a.xlsx", lambda: workbook(ROWS)[:900], "damaged"),
        ("a.xlsx", lambda: archive(**{"xl/workbook.xml": "<secret"}), "damaged"),
        ("a.xlsx", lambda: archive(**{"xl/workbook.xml": bytes(129 * 2**20)}), "more than 128 MB"),
        ("a.docx", lambda: archive(**{"word/document.xml": "secret"}), "Word"),
        ("a.json", lambda: "[" * 100_000, "nested too deeply"),
        ("a.json", lambda: '{\n "id": "secret', "not valid"),
        ("a.json", lambda: '{"resourceType": "Patient"}', "as a Bundle"),
        ("a.json", lambda: '{"protocolSection": {}}', "ctdb load"),
        ("a.json", lambda: '{"id": 1, "note": {"secret": 1}}', "should be text"),
    ],
)
def test_a_list_that_cannot_be_used(read, name, make, cause):
    (problem,) = read(make(), name)
    assert cause in problem.cause
    assert "secret" not in problem.cause


def test_cells_are_read_as_the_sheet_shows_them(read):
    rows = [["id", "note", "dob", "LVEF"], [7, "gout", datetime(date.today().year - 40, 1, 1), 0.55]]
    (patient,) = read(workbook(rows, formats={"A2": "000", "D2": "0%"}), "a.xlsx")
    assert (patient.id, patient.age_years.low, patient.measurements[0].value.low) == ("007", 40, 55)


def test_a_line_of_json_takes_labs_and_findings(read):
    line = {
        "id": 1,
        "sex": None,
        "labs": {"hb": 9, "weight": {"value": 70, "unit": "kg"}},
        "present": ["gout", "asthma"],
    }
    (patient,) = read(json.dumps(line), "a.jsonl")
    assert patient.note == "Has gout\nHas asthma\nHaemoglobin: 9 g/dL\nBody weight: 70 kg"


def test_records_can_be_read_in_another_process(read, tmp_path):
    patients = read(CLEAN)
    assert [to_patient(pickle.loads(pickle.dumps(each))) for each in read_records([str(tmp_path)])] == patients
