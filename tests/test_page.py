"""The HTML report, as text and in Chromium; and text that must stay text in every format."""

import csv
import html
import io
import json
import os
import re
import shutil
import subprocess
import sys

import lxml.html
import pytest

from ctdb import demo

NOTES = [demo.note_path(name) for name in demo.NOTES]
MARKUP = '<script>document.title="ran"</script><img src=x onerror="alert(1)"> {{ 7 * 7 }} [red]x[/red]'
CONTROLS = "\x1b[2J\x9b31m\x07\u202e"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def report(loaded):
    return loaded("match", *NOTES, "--format", "html", "--top", 4, "--near", "Boston", "--within", "any").stdout


@pytest.fixture(scope="module")
def hostile(clone, study, jsonl, tmp_path_factory):
    """A command, run on a trial and a patient whose every text is markup, a formula and a control sequence."""
    words = f"=1+1 {MARKUP}"
    trial = study(1, f"Inclusion Criteria:\n* Asthma\n* {words}", words, ["Asthma"])
    contacts = [{"name": words, "phone": "+1 555 0100", "email": f'a@example.org?bcc=" onclick="x {words}'}]
    trial["protocolSection"]["contactsLocationsModule"] = {
        "centralContacts": contacts,
        "locations": [{"facility": words, "city": words, "contacts": contacts}],
    }
    path = tmp_path_factory.mktemp("hostile") / "list.jsonl"
    path.write_text(json.dumps({"_id": "@1<img src=x>[red]x[/red]\x1b[2J", "text": f"Asthma. {words}{CONTROLS}"}))
    with clone("empty") as ctdb:
        ctdb("load", jsonl([trial]))
        # Other programs can write to the database, so the reports do not count on the loader's cleaning.
        for table, column in (("trials", "brief_title"), ("criteria", "text"), ("sites", "name")):
            ctdb.rows(f"UPDATE ctdb.{table} SET {column} = {column} || %s", CONTROLS)
        yield lambda *command: ctdb(*(path if each == "LIST" else each for each in command)).stdout


def text_of(element):
    return " ".join(element.text_content().split())


def test_the_note_is_whole_with_its_findings_told_apart(report):
    note = lxml.html.fromstring(report).find_class("note")[0]
    assert note.text_content() == NOTES[0].read_text().strip()
    marks = {each.text: each.get("class") for each in note.iter("mark")}
    expected = {"cough": "present", "hemoptysis": "absent", "breast cancer": "family", "platelets 88 x10^9/L": "value"}
    assert marks.items() >= expected.items()


def test_each_trial_has_its_facts_and_each_criterion_its_verdict_and_evidence(loaded, report):
    matches = loaded.json("match", NOTES[0], "--top", 4, "--near", "Boston", "--within", "any")[0]["matches"]
    cards = lxml.html.fromstring(report).find_class("patient")[0].find_class("trial")
    for match, card in zip(matches, cards, strict=True):
        facts = text_of(card.find_class("facts")[0])
        shown = [match["title"], match["verdict"], "recruiting", match["site"]["name"], match["contact"]["phone"]]
        assert all(each in facts for each in shown)
        assert ("phase" in facts) == (match["phase"] not in (None, "NA"))
        assert match["url"] in card.xpath(".//a/@href")
        criteria = loaded.json("check", match["nct_id"], NOTES[0])[0]["criteria"]
        for criterion, row in zip(criteria, card.xpath(".//tr[td]"), strict=True):
            assert criterion["verdict"] in text_of(row[0])
            assert text_of(row[1]).endswith(criterion["text"])
            assert [each.text for each in row[2]] == criterion["evidence"]


def test_a_list_starts_with_an_overview_and_the_caution_is_said_once(loaded, report):
    page = lxml.html.fromstring(report)
    links = page.xpath("//main/section[1][@id='overview']//a")
    assert [link.text for link in links] == [path.name for path in NOTES]
    assert all(text_of(page.get_element_by_id(link.get("href")[1:])).startswith(link.text) for link in links)
    assert report.count("screening aid") == 1
    assert "GeoNames" in report
    assert 'id="overview"' not in loaded("match", NOTES[0], "--format", "html", "--top", 1).stdout


def test_whoever_was_not_screened_is_named(loaded, tmp_path):
    (tmp_path / "empty.txt").touch()
    page = loaded("match", tmp_path / "empty.txt", NOTES[0], "--format", "html", "--top", 1, status=1).stdout
    assert "empty.txt" in text_of(lxml.html.fromstring(page).find_class("unread")[0])


def test_one_trials_page_ranks_the_patients(loaded):
    page = lxml.html.fromstring(loaded("screen", "NCT99000002", *reversed(NOTES), "--format", "html").stdout)
    assert page.xpath("//*[@id='overview']//a/text()")[0] == "lung-cancer.txt"
    assert len(page.find_class("criteria")) == len(NOTES)


@pytest.mark.parametrize("command", [("match", "LIST"), ("screen", "NCT00000001", "LIST", "LIST")])
def test_text_is_never_markup_and_nothing_is_loaded(hostile, command):
    source = hostile(*command, "--format", "html")
    page = lxml.html.fromstring(source)
    assert page.xpath("//script | //img | //link | //@src | //@onerror | //@onclick") == []
    assert not re.search(r"url\(|@import", source)
    assert all(
        re.fullmatch(r"#[\w-]+|https://clinicaltrials.gov/study/NCT\d+|mailto:[^?\s]+", each)
        for each in page.xpath("//@href")
    )
    assert all(MARKUP in text_of(page.find_class(name)[0]) for name in ("note", "title"))


@pytest.mark.parametrize(
    "command",
    [
        *(("match", "LIST", "--format", each) for each in ("table", "json", "csv", "trec", "html")),
        *(("check", "NCT00000001", "LIST", "--format", each) for each in ("table", "json")),
        *(("show", "NCT00000001", "--format", each) for each in ("table", "json")),
        ("screen", "NCT00000001", "LIST"),
    ],
)
def test_text_is_never_a_control_sequence(hostile, command):
    output = hostile(*command)
    assert "[/red]" in output
    assert not set(output) & set("\x1b\x9b\x07\u202e")


def test_text_is_never_a_formula(hostile):
    [row] = csv.DictReader(io.StringIO(hostile("match", "LIST", "--format", "csv")))
    assert all(row[name].startswith("'") for name in ("patient", "title", "site", "contact_name", "contact_phone"))


def test_a_csv_file_is_marked_as_utf8_for_excel(loaded, tmp_path):
    command = [sys.executable, "-m", "ctdb.cli", "--db", loaded.url, "match", NOTES[0], "--format", "csv"]
    with (tmp_path / "out.csv").open("wb") as file:
        subprocess.run(command, stdout=file, check=True)
    assert (tmp_path / "out.csv").read_text(encoding="utf-8") == "\ufeff" + loaded(*command[5:]).stdout


def chromium(folder, page, *flags):
    (folder / "page.html").write_text(page, encoding="utf-8")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    own = ["--headless", "--disable-gpu", "--no-first-run", f"--user-data-dir={folder / 'profile'}"]
    command = [CHROMIUM, *own, *quiet, *as_root, *flags, (folder / "page.html").as_uri()]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout


def probed(folder, page, expression, width):
    """The value of a JavaScript expression in the page. Its policy forbids scripts, so the probe's copy has none."""
    probe = f"<script>onload = () => document.title = JSON.stringify({expression})</script>"
    dom = chromium(
        folder, re.sub("<meta http-equiv=.Content-Sec[^>]*>", probe, page), "--dump-dom", f"--window-size={width},900"
    )
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))


@needs_chromium
@pytest.mark.parametrize("width", [500, 1300])
def test_in_chromium_the_page_fits_loads_nothing_and_does_not_rely_on_colour(report, tmp_path, width):
    looks = """[...document.querySelector('.legend').children].map(mark => [
        getComputedStyle(mark).fontWeight, getComputedStyle(mark).borderBottomStyle,
        getComputedStyle(mark, '::after').content
    ].join())"""
    expression = (
        f"[document.documentElement.scrollWidth - innerWidth, performance.getEntriesByType('resource'), {looks}]"
    )
    overflow, loads, marks = probed(tmp_path, report, expression, width)
    assert overflow <= 0
    assert loads == []
    assert len(set(marks)) == len(marks) > 3


@needs_chromium
def test_in_chromium_text_stays_text(hostile, tmp_path):
    expression = "[document.title, document.images.length, document.querySelector('.note').innerText]"
    title, images, note = probed(tmp_path, hostile("match", "LIST", "--format", "html"), expression, 1300)
    assert (title[:15], images) == ("Trial screening", 0)
    assert MARKUP in note


@needs_chromium
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_in_print_each_page_names_its_patient_and_folded_criteria_are_there(report, tmp_path):
    chromium(tmp_path, report, "--no-pdf-header-footer", f"--print-to-pdf={tmp_path / 'page.pdf'}")
    printed = subprocess.check_output(["pdftotext", "-layout", tmp_path / "page.pdf", "-"], encoding="utf-8")
    starts = [page.split()[0] for page in printed.split("\f") if page.strip()]
    assert len(starts) > 1 + len(NOTES)
    assert list(dict.fromkeys(starts)) == ["Trial", *(path.name for path in NOTES)]
    assert printed.count("Inclusion criteria") == report.count("Inclusion criteria") == 16
