"""A site's own trial, from a text file as people type and save it."""

import re
import textwrap
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from ctdb.errors import CtdbError
from ctdb.language.criteria import split
from ctdb.language.facts import Age
from ctdb.sources import Record, Rejected, Skipped, parse, records
from ctdb.trial import Contact, Intervention, Site, Trial

CRITERIA = """Inclusion criteria:
- Gout
- One of the following:
    - Tophi
    - Two flares in the past year
- eGFR ≥ 30 mL/min

Exclusion criteria:
- Taking warfarin"""
TEXT = f"""Trial ID: RHEUM-27/01
Title: Tea for gout
Conditions: Gout; Hyperuricemia
Interventions: Tea
Status: Recruiting
Phase: 1/2
Age: 18-75
Site: Example Clinic, Zürich, Switzerland
Contact: Study Office
Phone: 555-0100

{CRITERIA}
"""
TRIAL = Trial(
    nct_id="RHEUM-27/01",
    brief_title="Tea for gout",
    overall_status="RECRUITING",
    phase="PHASE1/PHASE2",
    min_age=Age(18, "year"),
    max_age=Age(75, "year"),
    conditions=("Gout", "Hyperuricemia"),
    interventions=(Intervention("Tea"),),
    sites=(Site("Example Clinic", "Zürich", country="Switzerland", status="RECRUITING"),),
    contact=Contact("Study Office", "555-0100"),
    eligibility=CRITERIA,
)
HEADER = TEXT.partition("\n\n")[0]
SAME = {
    "clean": TEXT.encode(),
    "Notepad": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "Unicode text": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "old Mac line ends": TEXT.replace("\n", "\r").encode(),
    "word processor": TEXT.replace("18-75", "18\u00a0–\u00a075 years").replace("Title:", "Title\u00a0:").encode(),
    "Word's bullets": TEXT.replace("    - ", "o\t").replace("- ", "•\t").encode(),
    "Symbol bullets": TEXT.replace("    - ", "o\t").replace("- ", "\uf0b7\t").encode(),
    "a table": TEXT.replace(HEADER, HEADER.replace(": ", "\t")).encode(),
    "Markdown": TEXT.replace(HEADER, re.sub(r"(?m)^(.*?:)", r"**\1**", HEADER)).replace("Incl", "## Incl").encode(),
    "other labels": TEXT.replace("Trial ID", "PROTOCOL NO.").replace("Title", "study title").encode(),
    "other words": TEXT.replace("Recruiting", "open").replace("1/2", "Phase Ib/II").replace("M-27", "m 27").encode(),
    "spaced out": ("\n\n" + TEXT.replace(HEADER, HEADER.replace("\n", "  \n\n") + "\n-----")).encode(),
    "wrapped": TEXT.replace("Tea for gout", "\nTea\nfor gout").replace("Gout; ", "\n- Gout\n- ").encode(),
    "two ages, blanks": TEXT.replace("Age: 18-75", "Min age: 18\nMaximum age: 75 yrs\nSex: Both\nSponsor:").encode(),
    "indented": textwrap.indent(TEXT, " " * 30).encode(),
    "contact last": (TEXT.replace("Phone: 555-0100\n", "") + "\nPhone: 555-0100").encode(),
}


def outline(trial):
    return [(each.kind, each.parent, each.text) for each in split(trial.eligibility)]


@pytest.mark.parametrize("form", SAME)
def test_every_way_to_type_and_save_it_gives_the_same_trial(tmp_path, form):
    (tmp_path / "ours.txt").write_bytes(SAME[form])
    [trial] = map(parse, records([tmp_path]))
    assert (replace(trial, eligibility=CRITERIA), outline(trial)) == (TRIAL, outline(TRIAL))


@pytest.mark.parametrize(
    ("written", "low", "high"),
    [
        ("18+", Age(18, "year"), None),
        ("≥ 18 years", Age(18, "year"), None),
        ("18 years and older", Age(18, "year"), None),
        ("up to 17", None, Age(17, "year")),
        ("6 months to 17 years", Age(6, "month"), Age(17, "year")),
        ("6-24 months", Age(6, "month"), Age(24, "month")),
        ("N/A", None, None),
    ],
)
def test_ages(written, low, high):
    trial = parse(Record("f", TEXT.replace("18-75", written).encode()))
    assert (trial.min_age, trial.max_age) == (low, high)


def test_other_lines_are_kept_in_the_summary():
    trial = parse(Record("f", f"Rheumatology unit\n{TEXT}".replace("Status:", "IRB: 1234\nStatus:").encode()))
    assert trial == replace(TRIAL, brief_summary="Rheumatology unit IRB: 1234")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Title: Tea for gout", "", "no `Title:` line"),
        ("RHEUM-27/01", "NCT00000001", "the registry's number"),
        ("RHEUM-27/01", "<b>", "is not 1 to 40 letters"),
        ("Age: 18-75", "Maximun age: 75", "line 7: `Maximun age` is no field; write `Maximum age`"),
        ("18-75", "18", "is no range"),
        ("18-75", "over 18", "is not clear"),
        ("18-75", "75-18", "minimum age lies above"),
        ("Recruiting", "soon", "the status 'soon' is not one of: recruiting"),
        ("1/2", "pilot", "the phase 'pilot'"),
        ("warfarin", "warfarin\n\nTrial ID: B", "gives `Trial ID` again; a file holds one trial"),
    ],
)
def test_a_doubtful_file_names_its_cause(old, new, cause):
    with pytest.raises(CtdbError, match=re.escape(cause)):
        parse(Record("f", TEXT.replace(old, new).encode()))


def test_other_files_are_not_taken_for_trials(tmp_path):
    (tmp_path / "note.txt").write_text("Study ID: 17\nA 58-year-old woman with gout.")
    (tmp_path / "ansi.txt").write_bytes(TEXT.encode("cp1252", "replace"))
    with zipfile.ZipFile(tmp_path / "ours.docx", "w") as document:
        document.writestr("[Content_Types].xml", "<Types/>")
    ansi, note, _, word = records([tmp_path, tmp_path / "ours.docx"])
    assert isinstance(note, Skipped) and isinstance(word, Rejected) and "as plain text" in word.cause
    with pytest.raises(CtdbError, match="save the file as UTF-8"):
        parse(ansi)


def test_it_is_shown_checked_matched_edited_and_removed(changeable, tmp_path):
    (path := tmp_path / "ours.txt").write_text(TEXT)
    note = ("--text", "A 58-year-old woman with gout and tophi, on warfarin.")
    changeable("load", path)
    assert "Taking warfarin" in changeable("show", "rheum-27/01").stdout
    assert changeable.json("check", "RHEUM-27/01", *note)[0]["verdict"] == "excluded"
    path.write_text(TEXT.replace("warfarin", "insulin"))
    assert "1 updated" in changeable("load", path).stdout
    best = changeable.json("match", *note)[0]["matches"][0]
    assert (best["nct_id"], best["verdict"]) == ("RHEUM-27/01", "possible")
    assert "clinicaltrials.gov/study/RHEUM" not in changeable("match", *note, "--format", "csv").stdout
    assert changeable("remove", "rheum-27/01").stdout == "Removed 1 trial.\n"


def test_the_example_in_the_docs_loads():
    page = (Path(__file__).parents[1] / "docs/own-trials.md").read_text()
    trial = parse(Record("f", re.search(r"(?s)```text\n(.*?)```", page)[1].encode()))
    assert (trial.nct_id, trial.sites[0].city, len(outline(trial))) == ("RHEUM-27-01", "Boston", 7)
