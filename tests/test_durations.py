import pytest

from ctdb.language.durations import find_durations
from ctdb.language.qualifiers import find_qualifiers, qualifier


@pytest.mark.parametrize(
    ("text", "words", "low", "high"),
    [
        ("within 6 months of entry", "6 months", 182.625, 182.625),
        ("Three years ago", "Three years", 1095.75, 1095.75),
        ("for a year", "a year", 365.25, 365.25),
        ("4-6 weeks", "4-6 weeks", 28, 42),
        ("10-15 yrs ago", "10-15 yrs", 3652.5, 5478.75),
        ("two to three days", "two to three days", 2, 3),
        ("several weeks", "several weeks", 14, 70),
        ("many years", "many years", 1095.75, None),
        ("twenty-eight days", "twenty-eight days", 28, 28),
        ("four (4) weeks", "four (4) weeks", 28, 28),
        ("a 14-day washout", "14-day", 14, 14),
        ("1.5 years", "1.5 years", 547.875, 547.875),
        ("48h", "48h", 2, 2),
        ("30 calendar days", "30 calendar days", 30, 30),
    ],
)
def test_durations(text, words, low, high):
    (found,) = find_durations(text)
    assert (text[found.start : found.end], found.days.low, found.days.high) == (words, low, high)


@pytest.mark.parametrize(
    "text",
    [
        "3-day-old",
        "58 y/o",
        "aged 66 years",
        "Age ≥ 18 years",
        "18 years or older",
        "5 years of age",
        "twice a day",
        "30 mL/min",
    ],
)
def test_ages_and_rates_are_not_durations(text):
    assert find_durations(text) == []


@pytest.mark.parametrize(
    ("word", "name"),
    [
        ("Severe", "severe"),
        ("poorly-controlled", "uncontrolled"),
        ("well controlled", "controlled"),
        ("relapsed", "recurrent"),
        ("non-metastatic", "non-metastatic"),
        ("severe asthma", None),
        ("blue", None),
    ],
)
def test_qualifier(word, name):
    assert qualifier(word) == name


def test_qualifiers_have_spans():
    found = find_qualifiers("Chronic pain, not well controlled")
    assert [(each.start, each.end, each.name) for each in found] == [(0, 7, "chronic"), (14, 33, "uncontrolled")]
