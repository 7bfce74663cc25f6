"""A case is a text and its criteria, written as an outline: `-` marks an exclusion, `>` a level of nesting."""

# A case stays on one line, however long.
# ruff: noqa: E501

import textwrap

import pytest

from ctdb.errors import CtdbError
from ctdb.language.criteria import split
from ctdb.language.criteria.membership import OTHERS_TEXT

OTHERS = f"[Others] {OTHERS_TEXT}"


def outline(text):
    criteria = split(text)
    parents = {criterion.parent for criterion in criteria}
    depth = {None: -1}
    rows = []
    for each in criteria:
        depth[each.position] = depth[each.parent] + 1
        sign = ">" * depth[each.position] or "-" * (each.kind == "exclusion")
        cohort = f"[{each.cohort}] " if each.cohort and not each.parent else ""
        rows.append(sign + cohort + each.text + (f" <{each.logic}>" if each.position in parents else ""))
    return " | ".join(rows)


@pytest.mark.parametrize(
    "heading",
    [
        "Exclusion Criteria:",
        "EXCLUSION CRITERIA",
        "- EXCLUSION CRITERIA:",
        "**Exclusion criteria**",
        "## Exclusions",
        "4.2 Exclusion Criteria",
        "Key Exclusion Criteria:",
        "Key\n\nExclusion Criteria:",
        "Non-inclusion criteria :",
        "Exclusion:",
        "Exlusion critera:",
        "Ineligibility",
        "Reasons for exclusion",
        "Conditions for Ineligibility (Exclusion)",
        "Exclusion criteria (any of the following):",
        "The main exclusion criteria include but are not limited to the following:",
        "Patients will be excluded if:",
        "You will not be eligible for this study if you:",
        "Patients must not have any of the following:",
        "Exclusion Criteria:\n\nSubjects meeting any of the following criteria are ineligible:",
    ],
)
def test_exclusion_headings(heading):
    assert outline(f"Inclusion Criteria:\n\n* Asthma\n\n{heading}\n\n* Gout\n* Lupus") == "Asthma | -Gout | -Lupus"


@pytest.mark.parametrize(
    "item",
    [
        "Not meeting the inclusion criteria",
        "Inclusion in another trial",
        "Retinal vein occlusion",
        "Negative test (see exclusion criteria)",
        "Usual exclusion criteria for anesthesia apply.",
        "Chemotherapy",
        "Healthy volunteers",
        "E. coli infection",
        "1.5 times the usual dose",
    ],
)
@pytest.mark.parametrize(("heading", "sign"), [("Inclusion", ""), ("Exclusion", "-")])
def test_criteria_that_look_like_headings_or_markers(item, heading, sign):
    assert outline(f"{heading} Criteria:\n* Gout\n* {item}\n* Lupus") == f"{sign}Gout | {sign}{item} | {sign}Lupus"


# fmt: off
@pytest.mark.parametrize(("text", "expected"), [
    ("Inclusion criteria: 1. Asthma 2. Age 18 Exclusion criteria: 1. Gout 2. Lupus", "Asthma | Age 18 | -Gout | -Lupus"),
    ("Inclusion Criteria: - Asthma - Adult Exclusion Criteria: - Gout - Lupus", "Asthma | Adult | -Gout | -Lupus"),
    ("Inclusion: • Asthma • Adult\nExclusion: • Gout", "Asthma | Adult | -Gout"),
    ("Adults with asthma. Exclusion criteria were gout and lupus.", "Adults with asthma. | -gout and lupus."),
    ("Inclusion criteria: inclusion criteria: \n\n Asthma \n\n \nExclusion criteria: : \n\n Gout", "Asthma | -Gout"),
    ("Asthma since childhood. No smoking at home.", "Asthma since childhood. | No smoking at home."),
    ("Asthma is needed. However, wheeze will do.", "Asthma is needed. However, wheeze will do."),
    ("* Asthma since childhood. No smoking at home.", "Asthma since childhood. No smoking at home."),
    ("Adults with asthma.\n\nSmokers will be excluded.", "Adults with asthma. | -Smokers will be excluded."),
    ("* Asthma\n* Smokers will not be excluded.", "Asthma | Smokers will not be excluded."),
    ("* Asthma\n* Exclusions for MRI: pacemaker\n* Adult\nExclusion:\n* Gout", f"Asthma | -[MRI] Exclusions for MRI: pacemaker | Adult | -Gout | {OTHERS}"),
    ("* ANC \\>= 1.5 x 10\\^9/L\n* ALT &lt; 40", "ANC >= 1.5 x 10^9/L | ALT < 40"),
    ("1. Neuropathy below grade 2. Stable\n2. Adult", "Neuropathy below grade 2. Stable | Adult"),
    ("Exclusion:\n* Cancer\n\nNote: skin cancer is allowed\n\n* Gout", "-Cancer Note: skin cancer is allowed | -Gout"),
    ("Inclusion Criteria:\n* Asthma\nExclusion Criteria:\n* None", "Asthma"),
    ("* No sign of active infection Exclusion Criteria: gout\n* Lupus", "No sign of active infection | -gout | -Lupus"),
    ("- Asthma\n\n  -  Adult", "Asthma | Adult"),
    ("an allergy to any of the medicines that are given in the course of this trial\ngout\nlupus\nHIV", "an allergy to any of the medicines that are given in the course of this trial | gout | lupus | HIV"),
    ("No eligibility criteria", "No eligibility criteria"),
    (" \n - \n", ""),
])
def test_items(text, expected):
    assert outline(text) == expected


@pytest.mark.parametrize(("text", "expected"), [
    ("* One of the following:\n  * Gout\n  * Lupus\n* Adult", "One of the following: <any> | >Gout | >Lupus | Adult"),
    ("1. Any of:\na. Gout\nb. Lupus\n2. Adult", "Any of: <any> | >Gout | >Lupus | Adult"),
    ("1. Any of:\n(a) Gout:\ni. Hand\nii. Foot\n(b) Lupus\n2. Adult", "Any of: <any> | >Gout: <any> | >>Hand | >>Foot | >Lupus | Adult"),
    ("* One of the following:\n\nGout\n\nLupus\n\n* Adult", "One of the following: <any> | >Gout | >Lupus | Adult"),
    ("* One of the following:\n* Gout\n* Lupus\n* Psoriasis", "One of the following: <any> | >Gout | >Lupus | >Psoriasis"),
    ("* One of the following:\n* Gout\n* Lupus\n* Age over 18", "One of the following: <any> | >Gout | >Lupus | Age over 18"),
    ("* One of the following:\n* Gout;\n* Lupus.\n* Anemia", "One of the following: <any> | >Gout | >Lupus. | Anemia"),
    ("* Either: a) gout b) lupus\n* Adult", "Either: <any> | >gout | >lupus | Adult"),
    ("Inclusion criteria (one of the following):\n* Gout\n* Lupus", "(one of the following): <any> | >Gout | >Lupus"),
    ("Patients must meet all of the following criteria:\n* Gout\n* Adult", "Gout | Adult"),
    ("* Adult\n* Gout OR\n* Lupus\n* Anemia", "Adult | One of the following <any> | >Gout | >Lupus | Anemia"),
    ("* Gout\n\nOR\n\n* Lupus\n* Adult", "One of the following <any> | >Gout | >Lupus | Adult"),
    ("* Gout\n* Or lupus", "One of the following <any> | >Gout | >lupus"),
    ("* Adult\n* Gout,\n* Lupus, or\n* Anemia", "Adult | One of the following <any> | >Gout | >Lupus | >Anemia"),
    ("1. Gout\n2. Adult\n\nOR\n\n1. Lupus\n2. Child", "One of the following <any> | >Gout | >Adult | >Lupus | >Child"),
    ("Exclusion:\n* Fever AND\n* Rash\n* Gout", "-All of the following <all> | >Fever | >Rash | -Gout"),
    ("Exclusion:\n* Fever;\n* Rash; and\n* Gout", "-Fever | -Rash | -Gout"),
    ("Exclusion:\n* Sepsis with\n  * fever and\n  * rash", "-Sepsis with <all> | >fever | >rash"),
    ("* Adequate organ function:\n  * ANC > 1\n  * Cr < 2 or\n  * GFR > 50", "Adequate organ function: <all> | >ANC > 1 | >One of the following <any> | >>Cr < 2 | >>GFR > 50"),
])
def test_nesting(text, expected):
    assert outline(text) == expected


@pytest.mark.parametrize(("heading", "lead_in", "logic"), [
    ("Inclusion", "Gout with all of the following:", "all"),
    ("Inclusion", "Adequate marrow function:", "all"),
    ("Inclusion", "Hematologic:", "all"),
    ("Inclusion", "Adequate renal function:", "any"),
    ("Inclusion", "Adequate organ function by one of the following:", "any"),
    ("Inclusion", "Must meet at least 2 of the following:", "any"),
    ("Inclusion", "Histologically confirmed:", "any"),
    ("Exclusion", "Heart disease, including:", "any"),
    ("Exclusion", "Sepsis with all of the following:", "all"),
    ("Exclusion", "Two or more of the following:", "all"),
    ("Exclusion", "Patients are eligible if:", "any"),
])
def test_logic_follows_the_lead_in(heading, lead_in, logic):
    parent, *children = split(f"{heading} Criteria:\n* {lead_in}\n  * Fever\n  * Rash")
    assert (parent.text, parent.logic, [child.parent for child in children]) == (lead_in, logic, [1, 1])


@pytest.mark.parametrize(("text", "expected"), [
    ("DISEASE CHARACTERISTICS:\n\n  - Glioma\n\nPATIENT CHARACTERISTICS:\n\nAge:\n\n  - 18 and over\n\nHepatic:\n\n  - Not specified", "Glioma | Age: 18 and over"),
    ("PATIENT CHARACTERISTICS:\n\nRenal\n\n  - Creatinine normal OR\n\n  - GFR over 60", "Renal: <any> | >Creatinine normal | >GFR over 60"),
    ("PATIENT CHARACTERISTICS: Age: Over 21 Sex: Not specified Renal: Creatinine below 2 No dialysis", "Age: Over 21 | Renal: <all> | >Creatinine below 2 | >No dialysis"),
    ("DISEASE CHARACTERISTICS:\n\n- Glioma\n\nExclusion criteria:\n\n- Gout\n\nPATIENT CHARACTERISTICS:\n\n- ECOG 0", "Glioma | -Gout | ECOG 0"),
])
def test_nci_blocks(text, expected):
    assert outline(text) == expected


@pytest.mark.parametrize(("text", "expected"), [
    ("* Adult\n\nCohort A:\n* Gout\n\nCohort B:\n* Lupus\n\nExclusion criteria for cohort B:\n* HIV", "Adult | [Cohort A] Gout | [Cohort B] Lupus | -[Cohort B] HIV"),
    ("For patients:\n* Gout\n\nHealthy controls:\n* No gout\n\nExclusion:\n* HIV", "[Patients] Gout | [Healthy controls] No gout | -HIV"),
    ("Part 1:\n* Gout\n\nPart 2:\n* Lupus\n\nAll participants:\n* Adult", "[Part 1] Gout | [Part 2] Lupus | Adult"),
    ("* Leukemia\n\nDonor:\n* Healthy\n\nExclusion:\n* HIV", "[Main] Leukemia | [Donors] Healthy | -HIV"),
    ("* Gout\n* Phase II only: tophi", f"Gout | [Phase II] Phase II only: tophi | {OTHERS}"),
    ("* Gout\n\nAdditional exclusion criteria for Part B:\n* HIV", f"Gout | -[Part B] HIV | {OTHERS}"),
    ("Inclusion:\n* Gout\nExclusion:\n* HIV\nInclusion:\n* Lupus\nExclusion:\n* TB", "[Main] Gout | -[Main] HIV | [Group 2] Lupus | -[Group 2] TB"),
    ("Arm A\n\nInclusion:\n* Gout\nExclusion:\n* HIV\n\nArm B\n\nInclusion:\n* Lupus", "[Arm A] Gout | -[Arm A] HIV | [Arm B] Lupus"),
    ("Melanoma:\n* Stage IV\n\nSarcoma:\n* Relapsed", "[Melanoma] Melanoma: <any> | >Stage IV | [Sarcoma] Sarcoma: <any> | >Relapsed"),
    ("Cases:\n* Gout\nHealthy Control:\n* Adult\nExclusion for healthy controls:\n* HIV", "[Cases] Gout | [Healthy Control] Adult | -[Healthy Control] HIV"),
    ("1. Lymphoma:\n\n   Cohort 1:\n   1. Follicular\n\n      Cohort 2:\n   2. Burkitt\n2. Adult", "Lymphoma: <any> | >Cohort 1: <any> | >>Follicular | >Cohort 2: <any> | >>Burkitt | Adult"),
    ("Patient inclusion criteria:\n* Gout\nAngiographic exclusion criteria:\n* Clot", "Gout | -Clot"),
])
def test_cohorts(text, expected):
    assert outline(text) == expected
# fmt: on


@pytest.mark.parametrize("margin", [0, 8])
@pytest.mark.parametrize("bullet", ["", "  -  ", "  1. "])
def test_wrapped_lines_are_one_criterion(bullet, margin):
    sentence = "No treatment in the past year with any drug that could change the course of the illness, such as " * 2
    sentence += "Prednisone at more than 10 mg a day."
    wrapped = textwrap.fill(sentence, 92, initial_indent=bullet, subsequent_indent=" " * len(bullet))
    text = textwrap.indent(f"Inclusion Criteria:\n\n{wrapped}\n\n{wrapped}", " " * margin).strip()
    assert outline(text) == f"{sentence} | {sentence}"


def test_nesting_past_eight_levels_joins_the_eighth():
    criteria = split("\n".join(f"{'  ' * level}* level{level}" for level in range(10)))
    assert [each.parent for each in criteria] == [None, 1, 2, 3, 4, 5, 6, 7]
    assert criteria[-1].text == "level7 level8 level9"


def test_too_many_criteria_are_refused():
    assert len(split("* Gout\n" * 2000)) == 2000
    with pytest.raises(CtdbError, match="more than 2,000 criteria"):
        split("* Gout\n" * 2001)
