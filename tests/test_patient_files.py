import io
import sys

import pytest

from ctdb.patients import Unreadable, read_patients

NOTE = "A 52-year-old woman with Crohn's disease.\nShe doesn't have asthma."


@pytest.fixture
def read(tmp_path):
    def read(content, name="note.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_patients([str(tmp_path / name)]))

    return read


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + NOTE,
        NOTE.replace("\n", "\r\n"),
        NOTE.replace("'", "\u2019"),
        NOTE.replace(" ", "\u00a0"),
        f"\n{NOTE}\n\n",
    ],
)
def test_how_a_note_is_saved_changes_nothing(read, variant):
    (patient,) = read(NOTE)
    assert (patient.id, patient.sex) == ("note.txt", "FEMALE")
    assert read(variant) == [patient]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b" \r\n", "empty"),
        (b"%PDF-1.7 secret", "PDF"),
        (b"PK\x03\x04secret", "damaged"),
        (b"{\\rtf1 secret}", "RTF"),
        (b"\x89PNG\x00secret", "binary"),
        ("secret caf\xe9".encode("cp1252"), "not UTF-8"),
        ("secret".encode("utf-16"), "not UTF-8"),
        (b"<topics><topic number='1'><secret></topic>", "not well formed"),
        (b"<?xml version='1.0'?><secret/>", "not a TREC topic file"),
        (b'{\n "secret": 1\n}', "needs a"),
        pytest.param(b"secret " * 200_000, "200,000 characters", id="too long"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(read, content, cause):
    (problem,) = read(content)
    assert "note.txt" in problem.origin
    assert cause in problem.cause
    assert "secret" not in problem.cause


def test_a_folder_is_read_in_order_past_bad_files(tmp_path):
    (tmp_path / "more").mkdir()
    for name, text in {"b.txt": "", "c.txt": NOTE, "a.txt": NOTE, ".hidden": NOTE, "more/a.txt": NOTE}.items():
        (tmp_path / name).write_text(text)
    results = read_patients([str(tmp_path / "missing"), str(tmp_path)])
    assert [each.cause if isinstance(each, Unreadable) else each.id for each in results] == [
        "no such file or directory",
        "a.txt",
        "the note is empty",
        "c.txt",
        "more/a.txt",
    ]


def test_a_note_given_as_a_path_is_not_repeated():
    (problem,) = read_patients([NOTE])
    assert "woman" not in str(problem)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(NOTE.encode())))
    assert [(each.id, each.note) for each in read_patients(["-"])] == [("stdin", NOTE)]


def test_queries_go_on_past_a_bad_line(read):
    first, broken, incomplete, last = read(
        '{"_id": "a", "text": "gout"}\n{"_id\n\n{"_id": "c"}\n{"_id": 4, "text": "flu"}'
    )
    assert [(first.id, first.note), (last.id, last.note)] == [("a", "gout"), ("4", "flu")]
    assert broken.origin.endswith("line 2")
    assert incomplete.origin.endswith("line 4")


def test_topics(read):
    one, empty = read(
        '\ufeff\n<?xml version="1.0"?><topics><topic number="7">\n9 yo M &amp; gout</topic><topic number="8"/></topics>'
    )
    assert (one.id, one.note) == ("7", "9 yo M & gout")
    assert empty.origin.endswith("topic 8")


@pytest.mark.parametrize(("answer", "uncertain"), [("yes", False), ("no", True)])
def test_questionnaires(read, answer, uncertain):
    (patient,) = read(
        f"""<topics><topic number="1" template="asthma"><field name="definitive diagnosis">{answer}</field>
        <field name="weight"/><field name="tuberculosis">no </field></topic></topics>"""
    )
    contexts = {each.mention.text: each.context for each in patient.findings}
    assert patient.note.endswith(f"asthma\ndefinitive diagnosis: {answer}\ntuberculosis: no")
    assert (contexts["asthma"].negated, contexts["asthma"].uncertain) == (False, uncertain)
    assert contexts["tuberculosis"].negated


def test_an_external_entity_is_not_resolved(read, tmp_path):
    (tmp_path / "other.txt").write_text("gout")
    doctype = f'<!DOCTYPE topics [<!ENTITY x SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
    (problem,) = read(f'{doctype}<topics><topic number="1">has &x;</topic></topics>')
    assert "never resolved" in problem.cause
