import pytest

from ctdb.language.facts import Age, Interval
from ctdb.language.notes import read_note


def years(count):
    return Age(count, "year").years


@pytest.mark.parametrize(
    ("note", "age", "sex"),
    [
        ("58yo F with gout, 12-year history.", years(58), "FEMALE"),
        ("48 M with gout.", years(48), "MALE"),
        ("74M with gout.", years(74), "MALE"),
        ("71 y/o m with gout.", years(71), "MALE"),
        ("33yoF with gout.", years(33), "FEMALE"),
        ("Forty-two-year-old right-handed woman.", years(42), "FEMALE"),
        ("A 3-day-old girl, born to a 30-year-old woman.", Age(3, "day").years, "FEMALE"),
        ("Born at 32 weeks to a 30-year-old woman, he is now 5 weeks old.", Age(5, "week").years, "MALE"),
        ("Infant aged 7 months with fever.", Age(7, "month").years, None),
        ("Man aged 66 years and 1 month.", Age(793, "month").years, "MALE"),
        ("A woman in her 60s.", Interval(60, 70, high_inclusive=False), "FEMALE"),
        ("She had a stroke in her 60s.", None, "FEMALE"),
        ("Age: 39\nSex: F", years(39), "FEMALE"),
        ("glaucoma\nage: 12yo", years(12), None),
        ("Age/Sex: 45/M", years(45), "MALE"),
        ("Mr. Example, 67, has gout.", years(67), "MALE"),
        ("Male, 67 years, with gout.", years(67), "MALE"),
        ("Gestational age: 32 weeks", None, None),
        ("Newborn boy of a 30-year-old mother.", Interval(0, 29 / 365.25, high_inclusive=False), "MALE"),
        ("A man brings in his 78-year-old mother, who is the patient. She has gout.", years(78), "FEMALE"),
        ("A 30-year-old woman brings her 2-year-old son.", years(2), "MALE"),
        ("A 60-year-old man brings his wife.", None, None),
        ("A 45-year-old man comes with his 10-year-old daughter.", years(45), "MALE"),
        ("Her mother, aged 70, has gout. The patient is a 41-year-old woman.", years(41), "FEMALE"),
        ("A 34-year-old mother of two.", years(34), "FEMALE"),
        ("Diagnosed at age 12.", None, None),
        ("58-year-old woman. Her creatinine is now 2.", years(58), "FEMALE"),
        ("Woman with bradycardia. The pacemaker is 9 years old.", None, "FEMALE"),
        ("The patient is now 9 years old. She has asthma.", years(9), "FEMALE"),
        ("Age 65+ screening visit for a 72-year-old man.", years(72), "MALE"),
        ("First seen as a 12-year-old; she has asthma.", None, "FEMALE"),
        ("58-year-old woman. Her scar is now 2 years old.", years(58), "FEMALE"),
        ("58-year-old woman. Her graft, now 12 years old, is failing.", years(58), "FEMALE"),
        ("Diagnosed when she was 12 years old; she is now 30.", years(30), "FEMALE"),
        ("She is 20 weeks pregnant.", None, "FEMALE"),
        ("Temp 101 F.", None, None),
        ("Temp: 101 F.", None, None),
        ("Has gout and shows us this 2-week-old wound.", None, None),
        ("A 70-year-old farmer. His wife says she is worried.", years(70), "MALE"),
        ("A 50-year-old man. She has gout.", years(50), None),
        ("A 28-year-old transgender man.", years(28), None),
        ("A 50-year-old with HER2-positive cancer.", years(50), None),
        ("Family history:\nbrother, a 50-year-old man", None, None),
    ],
)
def test_age_and_sex(note, age, sex):
    patient = read_note("a", note)
    assert (patient.age_years, patient.sex) == (age, sex)


def test_evidence_quotes_the_note():
    patient = read_note("a", "A 58-year-old woman.")
    assert (patient.age_evidence, patient.sex_evidence) == ("58-year-old", "woman")


def test_birth_date_needs_a_dated_note():
    assert read_note("a", "DOB: 1980-06-15").age_years is None
    age = read_note("a", "Date: 2020-12-15\nDOB: 1980-06-15").age_years
    assert 40.4 < age.low < age.high < 40.6
