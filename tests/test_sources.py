import gzip
import io
import json
import lzma
import pickle
import tarfile
import zipfile
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import ctdb.demo
from ctdb.errors import CtdbError
from ctdb.language.criteria import split
from ctdb.language.facts import Age
from ctdb.sources import Record, Rejected, Skipped, documents, fields, parse, records
from ctdb.trial import Contact, Intervention, Site, Trial

TRIAL = Trial(
    nct_id="NCT99100001",
    brief_title="Tea for gout",
    brief_summary="Tea is given when urate is > 7 mg/dL.\nPain is scored.",
    overall_status="ACTIVE_NOT_RECRUITING",
    phase="PHASE1/PHASE2",
    study_type="INTERVENTIONAL",
    enrollment=40,
    start_date=date(2020, 4, 1),
    last_update_posted_date=date(2021, 3, 7),
    min_age=Age(6, "month"),
    healthy_volunteers=False,
    eligibility="Inclusion Criteria:\n\n  - Gout",
    conditions=("Gout",),
    mesh_terms=("Arthritis",),
    interventions=(Intervention("Tea", "DIETARY_SUPPLEMENT"),),
    sites=(Site("Example Clinic", "Zürich", status="NOT_YET_RECRUITING"),),
    contact=Contact("Study Office", "555-0100 ext. 2"),
)
XML = """<?xml version="1.0" encoding="UTF-8"?>
<clinical_study>
  <id_info><nct_id>NCT99100001</nct_id></id_info>
  <brief_title>Tea for gout</brief_title>
  <brief_summary><textblock>
      Tea is given when urate&#xD;
      is &gt; 7 mg/dL.&#xD;
&#xD;
      Pain is scored.&#xD;
  </textblock></brief_summary>
  <overall_status>Active, not recruiting</overall_status>
  <start_date>April 2020</start_date>
  <phase>Phase 1/Phase 2</phase>
  <study_type>Interventional</study_type>
  <enrollment type="Actual">40</enrollment>
  <condition>Gout</condition>
  <intervention>
    <intervention_type>Dietary Supplement</intervention_type><intervention_name>Tea</intervention_name>
  </intervention>
  <eligibility>
    <criteria><textblock>
        Inclusion Criteria:&#xD;
&#xD;
          - Gout&#xD;
    </textblock></criteria>
    <gender>Both</gender><minimum_age>6 Months</minimum_age><maximum_age>N/A</maximum_age>
    <healthy_volunteers>No</healthy_volunteers>
  </eligibility>
  <overall_contact><last_name>Study Office</last_name><phone>555-0100</phone><phone_ext>2</phone_ext></overall_contact>
  <location>
    <facility><name>Example Clinic</name><address><city>Zürich</city></address></facility>
    <status>Not yet recruiting</status>
  </location>
  <last_update_posted>March 7, 2021</last_update_posted>
  <condition_browse><mesh_term>Arthritis</mesh_term></condition_browse>
</clinical_study>
""".encode()
STUDY = {
    "protocolSection": {
        "identificationModule": {"nctId": "NCT99100001", "briefTitle": "Tea for\u00a0gout"},
        "descriptionModule": {"briefSummary": "Tea is given when urate is \\> 7 mg/dL.\n\nPain is scored."},
        "statusModule": {
            "overallStatus": "ACTIVE_NOT_RECRUITING",
            "startDateStruct": {"date": "2020-04"},
            "lastUpdatePostDateStruct": {"date": "2021-03-07"},
        },
        "designModule": {
            "studyType": "INTERVENTIONAL",
            "phases": ["PHASE1", "PHASE2"],
            "enrollmentInfo": {"count": 40},
        },
        "conditionsModule": {"conditions": ["Gout"]},
        "armsInterventionsModule": {"interventions": [{"type": "DIETARY_SUPPLEMENT", "name": "Tea"}]},
        "eligibilityModule": {
            "eligibilityCriteria": "Inclusion Criteria:\n\n  - Gout",
            "minimumAge": "6 Months",
            "healthyVolunteers": False,
        },
        "contactsLocationsModule": {
            "centralContacts": [{"name": "Study Office", "role": "CONTACT", "phone": "555-0100", "phoneExt": "2"}],
            "locations": [{"facility": "Example Clinic", "city": "Zürich", "status": "NOT_YET_RECRUITING"}],
        },
    },
    "derivedSection": {"conditionBrowseModule": {"meshes": [{"term": "Arthritis"}]}},
}
LINE = json.dumps(STUDY, ensure_ascii=False).encode() + b"\n"
INDENTED = json.dumps(STUDY, indent=2).encode() + b"\n"
ARRAY = json.dumps([STUDY, STUDY], indent=1).encode()
PAGE = json.dumps({"totalCount": 2, "studies": [STUDY, STUDY], "nextPageToken": "x"}).encode()
BOM = "\ufeff".encode()


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(name, content):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        entry = tarfile.TarInfo(name)
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content):
        Path("f").write_bytes(content)
        return list(records([Path("f")]))

    return read


FORMS = {
    "xml": (XML, 1),
    "xml with BOM and CRLF": (BOM + XML.replace(b"\n", b"\r\n").replace(b"&#xD;", b""), 1),
    "xml after a blank line": (b"\n" + XML, 1),
    "xml saved as UTF-16": (XML.decode().encode("utf-16"), 1),
    "study": (INDENTED, 1),
    "study on one line": (LINE, 1),
    "studies end to end": (INDENTED * 2, 2),
    "page": (PAGE, 2),
    "a page a line": (PAGE + b"\n" + PAGE, 4),
    "array": (ARRAY, 2),
    "array with BOM": (BOM + ARRAY, 2),
    "lines with BOM, CRLF and blanks": (BOM + (LINE + b"\n" + LINE).replace(b"\n", b"\r\n"), 2),
    "lines saved as UTF-16": ((LINE * 2).decode().encode("utf-16"), 2),
    "gzip": (gzip.compress(LINE * 2), 2),
    "xz": (lzma.compress(ARRAY), 2),
    "zip": (zipped({"a/b.xml": XML, "c.json.gz": gzip.compress(PAGE)}), 3),
    "zip in a zip": (zipped({"a.zip": zipped({"b.xml": XML})}), 1),
    "tar": (tarred("./a/b.xml", XML), 1),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_trial(read, form):
    content, count = FORMS[form]
    assert [parse(pickle.loads(pickle.dumps(record))) for record in read(content)] == [TRIAL] * count


UNREADABLE = {
    "empty": b" \n",
    "choose JSON": BOM + b"NCT Number,Study Title\nNCT99100001,Tea\n",
    "not a trial file": b"%PDF-1.7",
    "archive is damaged": zipped({"a.xml": XML})[:-30],
    "cut short": gzip.compress(XML)[:-30],
    "holds no trial files": zipped({}),
    "packed more than 4 times": zipped({"a.zip": zipped({"a.gz": gzip.compress(gzip.compress(gzip.compress(XML)))})}),
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_an_unreadable_file_is_rejected_with_its_cause(read, cause):
    [rejected] = read(UNREADABLE[cause])
    assert isinstance(rejected, Rejected) and cause in rejected.cause


def test_a_cut_array_keeps_its_whole_studies(read):
    first, rejected = read(ARRAY[:-40])
    assert (first.origin, parse(first)) == ("f:study 1", TRIAL)
    assert "after 1 studies" in rejected.cause


@pytest.mark.parametrize("first", [b"oops\n", LINE[:50] + b"\n", b'{"protocolSection":\n'])
def test_reading_goes_on_after_a_bad_line(read, first):
    bad, good = read(first + b"\n" + LINE)
    assert (bad.origin, good.origin, parse(good)) == ("f:1", "f:3", TRIAL)


def test_a_line_over_the_limit_is_rejected_alone(read, monkeypatch):
    monkeypatch.setattr(documents, "MAX_RECORD_BYTES", 2000)
    pieces = read(b'{"_id": "' + b"x" * 9000 + b'"}\n' + LINE)
    assert [(type(piece), piece.origin) for piece in pieces] == [(Rejected, "f:1"), (Record, "f:2")]


def test_folders_are_sorted_and_every_file_is_accounted_for(tmp_path):
    (tmp_path / "b.zip").write_bytes(zipped({"z.xml": XML, "Contents.txt": "", "__MACOSX/._z.xml": ""}))
    (tmp_path / "a.xml").write_bytes(XML)
    (tmp_path / ".DS_Store").touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    pieces = records([tmp_path, tmp_path / "missing"])
    assert [(piece.origin.removeprefix(f"{tmp_path}/"), type(piece)) for piece in pieces] == [
        (".DS_Store", Skipped),
        ("a.xml", Record),
        ("b.zip:Contents.txt", Skipped),
        ("b.zip:__MACOSX/._z.xml", Skipped),
        ("b.zip:z.xml", Record),
        ("loop", Skipped),
        ("missing", Rejected),
    ]


BAD_RECORDS = {
    "not valid XML": XML[:-20],
    "root is <topics>": b"<topics/>",
    "not valid JSON": LINE[:-20],
    "not UTF-8": LINE.decode().encode("cp1252"),
    "not a trial": b"[1]",
    "no NCT number": b'{"protocolSection": {}}',
    "'NCT991' is not an NCT number": XML.replace(b"NCT99100001", b"NCT991"),
    "conditionsModule.conditions should be a list": LINE.replace(b'["Gout"]', b'"Gout"'),
    "age limit '6'": LINE.replace(b'"6 Months"', b"6"),
    "last update, '03/07/2021'": LINE.replace(b"2021-03-07", b"03/07/2021"),
    "sex 'OTHER'": XML.replace(b"Both", b"Other"),
    "longer than 100,000": LINE.replace(b"- Gout", b"x" * 100_001),
}


@pytest.mark.parametrize("cause", BAD_RECORDS)
def test_a_bad_record_names_its_cause(cause):
    with pytest.raises(CtdbError, match=cause):
        parse(Record("f", BAD_RECORDS[cause]))


def test_external_entities_are_not_read(tmp_path):
    (other := tmp_path / "other.txt").write_text("words")
    doctype = f'<!DOCTYPE clinical_study [<!ENTITY x SYSTEM "{other.as_uri()}">]><clinical_study>'.encode()
    with pytest.raises(CtdbError, match="entities"):
        parse(Record("f", XML.replace(b"<clinical_study>", doctype).replace(b"Tea for", b"&x;")))


def test_registry_quirks_do_not_reject_a_trial():
    odd = XML.replace(b"N/A", b"1 Day").replace(b"April 2020", b"February 31, 2020")
    assert parse(Record("f", odd)) == replace(TRIAL, max_age=Age(1, "day"), start_date=None)


@pytest.mark.parametrize(
    ("written", "code"),
    [("Unknown status", "UNKNOWN"), ("Early Phase 1", "EARLY_PHASE1"), ("N/A", "NA"), (" ", None)],
)
def test_codes_are_spelled_as_in_api_v2(written, code):
    assert fields.code(written) == code


@pytest.mark.parametrize(
    "metadata", [{}, {"inclusion_criteria": "inclusion criteria: \n\n Gout", "exclusion_criteria": ": \n\n HIV"}]
)
def test_beir_criteria_come_from_the_text_or_the_metadata(metadata):
    text = "Summary: Tea is tried.\nInclusion criteria: inclusion criteria: \n\n Gout \nExclusion criteria: : \n\n HIV"
    metadata = {**metadata, "diseases_list": ["Gout"], "phase": "Phase 2", "enrollment": "40.0"}
    trial = parse(
        Record("f", json.dumps({"_id": "NCT99100001", "title": "Tea", "text": text, "metadata": metadata}).encode())
    )
    assert (trial.brief_summary, trial.conditions, trial.phase, trial.enrollment) == (
        "Tea is tried.",
        ("Gout",),
        "PHASE2",
        40,
    )
    assert [(each.kind, each.text) for each in split(trial.eligibility)] == [
        ("inclusion", "Gout"),
        ("exclusion", "HIV"),
    ]


@seed(1)
@settings(max_examples=500, deadline=None, database=None)
@given(st.sampled_from([XML, LINE]), st.integers(0, 1500), st.integers(0, 12), st.binary(max_size=6))
def test_a_damaged_record_gives_a_trial_or_a_clear_error(raw, at, length, patch):
    try:
        assert parse(Record("f", raw[:at] + patch + raw[at + length :])).nct_id.startswith("NCT")
    except CtdbError as error:
        assert "\n" not in str(error)


def test_the_demo_trials_are_plainly_fictional():
    trials = [parse(record) for record in records([Path(ctdb.demo.__file__).with_name("trials.jsonl")])]
    assert [trial.nct_id for trial in trials] == [f"NCT{99000001 + number}" for number in range(40)]
    for trial in trials:
        assert trial.brief_title.startswith("[Fictional] ")
        assert {each.kind for each in split(trial.eligibility)} == {"inclusion", "exclusion"}
