import re
import time
from contextlib import suppress

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from ctdb.errors import CtdbError
from ctdb.language.criteria import split

HEADINGS = ["Inclusion Criteria:", "Exclusion Criteria:", "Cohort A:", "Donors:", "PATIENT CHARACTERISTICS:", "Renal:"]
HEADINGS += ["Age:", "OR", "AND", "Not specified", "One of the following:", "Patients will be excluded if:", "-"]
ITEMS = ["{}", "{}.", "{};", "{} OR", "or {}", "{} with:", "Note: {}", "No {}", "Exclusion criteria: {}", "Part 2: {}"]
MARKERS = ["", "* ", "-  ", "1. ", "2. ", "a) ", "(ii) ", "• "]

lines = st.tuples(
    st.sampled_from(["", "", "  ", "     ", " " * 10]),
    st.sampled_from(MARKERS),
    st.sampled_from(ITEMS) | st.sampled_from(HEADINGS),
    st.sampled_from(["\n", "\n\n"]),
)


def assert_well_formed(criteria):
    assert [each.position for each in criteria] == list(range(1, len(criteria) + 1))
    for each in criteria:
        assert each.text and each.text == " ".join(each.text.split())
        if each.parent:
            parent = criteria[each.parent - 1]
            assert parent.position < each.position and (parent.kind, parent.cohort) == (each.kind, each.cohort)


@seed(1)
@settings(max_examples=500, deadline=None, database=None)
@given(st.lists(lines, max_size=14))
def test_no_criterion_is_lost_or_moved(rows):
    text = "".join("".join(row).format(f"finding{number} noted") for number, row in enumerate(rows))
    criteria = split(text)
    assert_well_formed(criteria)
    # A title above a heading lives on as a cohort's label.
    kept = " ".join(f"{each.cohort} {each.text}" for each in criteria).lower()
    assert set(re.findall(r"finding\d+", kept)) == set(re.findall(r"finding\d+", text))
    in_texts = [int(number) for each in criteria for number in re.findall(r"finding(\d+)", each.text)]
    assert in_texts == sorted(in_texts)


@seed(2)
@settings(max_examples=500, deadline=None, database=None)
@given(st.lists(st.text(max_size=4) | st.sampled_from([*HEADINGS, *MARKERS, "\n", " ", ":", " or"])).map("".join))
def test_any_word_gives_a_criterion(text):
    criteria = split(text)
    assert_well_formed(criteria)
    assert criteria or not re.search("[A-Za-z]", text)


@pytest.mark.parametrize(
    "run",
    [
        "1",
        " ",
        "(",
        "\\",
        "no ",
        "1. ",
        "* ",
        "a\n",
        "- A ",
        "OR\n",
        "&amp;",
        "Exclusion criteria ",
        "No Ab ",
        "one of ",
    ],
)
@pytest.mark.parametrize("start", ["* ", "PATIENT CHARACTERISTICS: Renal: "])
def test_long_runs_take_little_time(start, run):
    began = time.process_time()
    with suppress(CtdbError):
        split(f"{start}x{run * (100_000 // len(run))}x:\n  * y")
    assert time.process_time() - began < 2
