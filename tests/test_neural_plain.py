"""What the neural parts do with no model: their files, their labels, and a missing extra."""

import subprocess
import sys

import pytest

from ctdb.errors import CtdbError
from ctdb.language.vocabulary import find_mentions
from ctdb.neural import brat, models
from ctdb.neural.bioscope import Negation, read_bioscope
from ctdb.neural.labels import Sentence, Typed
from ctdb.neural.linking import link
from ctdb.neural.negbert import negating_cue

NOTE = "A 58-year-old man with type 2 diabetes."
TEXT = "Inclusion:\nSjögren syndrome on rituximab\n"
ANNOTATIONS = "T1\tCondition 11 27\tSjögren syndrome\nE1\tCondition:T1\nT2\tDrug 31 40\trituximab\nT3\tOr 28 30\ton\n"


@pytest.fixture
def no_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "transformers", None)
    monkeypatch.setenv("CTDB_HOME", str(tmp_path))
    models.warn_once.cache_clear()


@pytest.mark.parametrize(
    "arguments", ["embed", "train ner .", "train negation", "train keywords", "load --extractor neural pyproject.toml"]
)
def test_a_missing_extra_gives_one_line(loaded, no_extra, arguments):
    assert loaded(*arguments.split(), status=1).output.splitlines() == [
        "Error: This needs torch and transformers. Install them with: pip install 'ctdb[neural]'"
    ]


def test_embeddings_without_the_extra_stop_only_the_dense_run(changeable, no_extra, caplog):
    from ctdb.matching.matcher import Matcher
    from ctdb.neural import hooks
    from ctdb.patient import Patient

    before = changeable.json("match", "--text", NOTE)
    changeable.rows("""INSERT INTO ctdb_internal.versions VALUES ('embeddings', '{"name": "elsewhere"}')""")
    assert changeable.json("match", "--text", NOTE) == before
    with Matcher(changeable.database) as matcher, matcher.reading() as connection:
        assert hooks.similarities(connection, Patient("a", NOTE), []) is None
    assert [message.partition(".")[0] for message in caplog.messages] == ["Ranking without embeddings"]
    assert "ctdb[neural]" in changeable("match", "--text", NOTE, "--run", "dense", status=1).stderr


def test_the_dense_run_asks_for_embeddings(loaded):
    assert "Run `ctdb embed`" in loaded("match", "--text", NOTE, "--run", "dense", status=1).stderr


def test_parts_not_in_use_import_no_torch(loaded):
    script = f"""
import sys
from ctdb.neural import choice, hooks
from ctdb.patient import Patient
from ctdb.store.connection import Database
with Database({loaded.url!r}).engine.connect() as connection:
    print(hooks.similarities(connection, Patient("a", "asthma"), ["NCT1"]), hooks.generated_queries(Patient("a", "b")))
print("torch" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["None", "[]", "False"]


def test_a_failed_training_keeps_the_old_model(no_extra):
    with models.replacing("ner") as folder:
        (folder / "model.safetensors").write_bytes(b"old")
    before = models.digest("ner")
    with pytest.raises(KeyboardInterrupt), models.replacing("ner") as folder:
        (folder / "model.safetensors").write_bytes(b"new")
        raise KeyboardInterrupt
    assert before and models.digest("ner") == before
    assert [path.name for path in models.folder("ner").parent.iterdir()] == ["ner"]


def brat_document(folder, text, annotations):
    (folder / "a.txt").write_bytes(text)
    (folder / "a.ann").write_bytes(annotations)
    return brat.read_document(folder / "a.ann")


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\n"), ("utf-8", "\r\n")])
def test_brat_as_saved(tmp_path, encoding, line_end):
    document = brat_document(tmp_path, TEXT.encode(encoding), ANNOTATIONS.replace("\n", line_end).encode(encoding))
    assert document.entities == {(11, 27, "Condition"), (31, 40, "Drug")}


@pytest.mark.parametrize(
    ("text", "annotations", "cause"),
    [
        (TEXT.replace("\n", "\r\n").encode(), ANNOTATIONS, "line ends"),
        (TEXT.encode("cp1252"), ANNOTATIONS, "not UTF-8"),
        (TEXT.encode(), "T1 Condition eleven", "line 1: not a brat annotation"),
    ],
)
def test_brat_faults_are_named(tmp_path, text, annotations, cause):
    with pytest.raises(CtdbError, match=cause):
        brat_document(tmp_path, text, annotations.encode())


def test_bioscope_keeps_negations_and_drops_speculation(tmp_path):
    path = tmp_path / "corpus.xml"
    path.write_text(
        '<Annotation><Document><DocID>7</DocID><sentence>It <xcope id="a"><cue type="speculation" ref="a">may</cue> '
        '<xcope id="b"><cue type="negation" ref="b">not</cue> bind</xcope></xcope> here.'
        "</sentence></Document></Annotation>"
    )
    [sentence] = read_bioscope(path)
    assert (sentence.document, sentence.text) == ("7", "It may not bind here.")
    assert sentence.negations == (Negation((7, 10), ((7, 15),)),)


@pytest.mark.parametrize("content", ["", "plain words", "<topics/>"])
def test_other_files_are_not_bioscope(tmp_path, content):
    (tmp_path / "corpus.xml").write_text(content)
    with pytest.raises(CtdbError, match="is not BioScope XML"):
        read_bioscope(tmp_path / "corpus.xml")


def test_spans_survive_as_labels():
    sentence = Sentence.of("Nonsmoker with type 2 diabetes asthma")
    spans = [Typed(3, 9, "Observation"), Typed(15, 30, "Condition"), Typed(31, 37, "Condition")]
    assert sentence.typed(sentence.labelled([*spans, Typed(22, 30, "Drug")]).labels) == spans


@pytest.mark.parametrize(
    ("target", "cue"), [((3, 8), (0, 2)), ((17, 22), (13, 16)), ((23, 30), None), ((13, 22), (0, 2))]
)
def test_the_nearest_cue_negates(target, cue):
    negations = [Negation((0, 2), ((3, 8), (9, 12), (13, 16), (17, 22))), Negation((13, 16), ((17, 22),))]
    assert negating_cue(negations, target) == cue


@pytest.mark.parametrize(
    ("written", "type", "name"),
    [
        ("schizophernia", "Condition", "schizophrenia"),
        ("atrial fibrilation", "Condition", "atrial fibrillation"),
        ("tachy cardia", "Condition", "tachycardia"),
        ("perforation of the bowel", "Condition", "bowel perforation"),
        ("schizophernia", "Drug", None),
        ("hypetension", "Condition", None),
        ("hyprtension", "Condition", None),
        ("frobnication", "Condition", None),
    ],
)
def test_linking(written, type, name):
    linked = link(written, Typed(0, len(written), type))
    assert (linked and linked.concept_id) == (name and find_mentions(name)[0].concept_id)
