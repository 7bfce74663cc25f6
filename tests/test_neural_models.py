"""Each neural part, with no network. Skipped without the `neural` extra.

Most tests start from a tiny BERT or T5 with random weights. Those that take the `pretrained` fixture use the default
models, and are skipped unless Hugging Face's cache holds them.
"""

import itertools
from importlib.util import find_spec
from pathlib import Path

import pytest

from ctdb import connect
from ctdb.language.context import context_of
from ctdb.language.notes import read_note
from ctdb.matching.matcher import Matcher
from ctdb.neural import choice, hooks, models, negbert, ner
from ctdb.neural.bioscope import Negation
from ctdb.neural.extractor import NeuralExtractor

pytestmark = pytest.mark.skipif(not (find_spec("torch") and find_spec("transformers")), reason="no neural extra")

NOTE = "A 58-year-old man whose blood sugar stays high on metformin."
CONDITIONS = ["asthma", "heart failure", "anemia", "renal failure", "epilepsy", "depression", "gout", "dementia"]
DRUGS = ["warfarin", "insulin", "aspirin", "lithium", "heparin", "metformin"]
# "epilepsy" and "dementia" are left out, so that the tiny models learn what to do with an unknown word.
WORDS = """[PAD] [UNK] [CLS] [SEP] [MASK] . , patients with who take no or use of history on daily without but and has
he she a study blood sugar acne migraine asthma heart failure anemia renal depression gout"""


@pytest.fixture(scope="module", autouse=True)
def own_home(server, tmp_path_factory):
    """A trained model would change the other tests' default run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CTDB_HOME", str(tmp_path_factory.mktemp("models")))
        yield


@pytest.fixture(autouse=True)
def fresh_warnings():
    models.warn_once.cache_clear()


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A folder that holds the models `bert` and `t5`."""
    import transformers

    folder = tmp_path_factory.mktemp("tiny")
    vocabulary = WORDS.split() + DRUGS
    (folder / "vocab.txt").write_text("\n".join(vocabulary))
    tokenizer = transformers.BertTokenizerFast.from_pretrained(folder)
    size = {"vocab_size": len(vocabulary), "hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    transformers.set_seed(0)
    bert = transformers.BertModel(transformers.BertConfig(**size, intermediate_size=64))
    ends = {"decoder_start_token_id": tokenizer.pad_token_id, "eos_token_id": tokenizer.sep_token_id}
    t5 = transformers.T5Config(
        vocab_size=len(vocabulary), d_model=64, d_kv=16, d_ff=64, num_layers=1, num_heads=4, **ends
    )
    for name, model in (("bert", bert), ("t5", transformers.T5ForConditionalGeneration(t5))):
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    return folder


@pytest.fixture
def pretrained(monkeypatch, tmp_path):
    """Gives a hub model's folder in the cache. What is trained from it goes to a home of its own."""
    from huggingface_hub import try_to_load_from_cache

    def folder(name):
        weights = try_to_load_from_cache(name, "model.safetensors")
        return Path(weights).parent if isinstance(weights, str) else pytest.skip(f"{name} is not downloaded")

    monkeypatch.setenv("CTDB_HOME", str(tmp_path))
    return folder


@pytest.fixture(scope="module")
def embedded(clone, tiny):
    with clone("demo") as ctdb:
        assert ctdb("embed", "--model", tiny / "bert").stdout.startswith("Embedded 40 ")
        yield ctdb


@pytest.fixture(scope="module")
def brat(tmp_path_factory):
    folder = tmp_path_factory.mktemp("brat")
    wordings = itertools.cycle(["Patients with {} who take {}", "No {} or use of {}", "History of {}, on {} daily"])
    for number, (condition, drug, wording) in enumerate(
        (*pair, next(wordings)) for pair in itertools.product(CONDITIONS, DRUGS)
    ):
        text = wording.format(condition, drug)
        lines = [
            f"T{id}\t{type} {text.index(words)} {text.index(words) + len(words)}\t{words}\n"
            for id, type, words in [(1, "Condition", condition), (2, "Drug", drug)]
        ]
        (folder / f"{number}.txt").write_text(text)
        (folder / f"{number}.ann").write_text("".join(lines))
    return folder


@pytest.fixture(scope="module")
def ner_output(loaded, brat, tiny):
    return loaded("train", "ner", brat, "--base", tiny / "bert", "--epochs", 30, "--learning-rate", 5e-3)


@pytest.fixture(scope="module")
def bioscope(tmp_path_factory):
    scope = '<xcope id="x"><cue type="negation" ref="x">{}</cue> {}</xcope>'
    sentences = [
        wording.format(other, scope.format(cue, condition))
        for condition, other in zip(CONDITIONS, CONDITIONS[1:] + CONDITIONS[:1], strict=True)
        for cue in ("no", "without")
        for wording in ("{} but {}.", "{1}, and has {0}.")
    ] + [f"He has {condition}." for condition in CONDITIONS]
    documents = (f"<Document><sentence>{each}</sentence></Document>" for each in sentences)
    path = tmp_path_factory.mktemp("bioscope") / "corpus.xml"
    path.write_text(f"<Annotation>{''.join(documents)}</Annotation>")
    return path


@pytest.fixture(scope="module")
def negation_output(loaded, bioscope, tiny):
    note = bioscope.with_name("note.txt")
    note.write_text("He has no asthma. She has gout.")
    settings = ["--base", tiny / "bert", "--epochs", 90, "--learning-rate", 5e-3, "--hold-out", 5]
    return loaded("train", "negation", bioscope, "--notes", note, "--sentences", 40, *settings)


def f1_after(label, output):
    return float(output.partition(label)[2].partition("F1 ")[2].split()[0])


def dense(ctdb, *options):
    [found] = ctdb.json("match", "--text", NOTE, "--run", "dense", *options)
    return found["matches"]


def test_the_dense_run_finds_a_disease_that_the_note_does_not_name(pretrained, changeable):
    changeable("embed", "--model", pretrained(models.ENCODER))
    assert "diabetes" in dense(changeable)[0]["title"].lower()


def test_the_embeddings_are_indexed(embedded):
    assert embedded.column("SELECT count(*) FROM pg_indexes WHERE indexdef LIKE '%hnsw%'") == [1]


def test_the_dense_run_filters_and_returns_all_that_pass(embedded):
    passing = embedded.column(
        "SELECT nct_id FROM ctdb.trials WHERE overall_status = 'RECRUITING' AND sex <> 'FEMALE' AND age_range @> 58.5"
    )
    every = dense(embedded, "--status", "recruiting", "--top", 100)
    assert sorted(each["nct_id"] for each in every) == sorted(passing)
    assert dense(embedded, "--status", "recruiting", "--top", 3) == every[:3]


def test_a_filter_that_no_neighbour_passes_still_gives_a_full_list(empty, jsonl, study):
    empty(
        "load",
        jsonl(study(number, status="COMPLETED" if number > 5 else "RECRUITING") for number in range(1, 1201)),
        "--workers",
        1,
    )
    empty.rows(
        "INSERT INTO ctdb_internal.embeddings SELECT nct_id, ARRAY[cos(angle), sin(angle)]::vector"
        " FROM ctdb.trials, LATERAL (SELECT 3 - substr(nct_id, 4)::integer / 400.0 AS angle) AS drawn"
    )
    empty.rows("CREATE INDEX ON ctdb_internal.embeddings USING hnsw ((embedding::halfvec(2)) halfvec_ip_ops)")
    assert "NCT00000005" not in empty.column("SELECT nct_id FROM ctdb_internal.neighbours('[1,0]')")
    found = empty.column("SELECT nct_id FROM ctdb_internal.retrieve_dense('[1,0]', 3, '{RECRUITING}')")
    assert found == ["NCT00000005", "NCT00000004", "NCT00000003"]


def test_only_new_and_changed_trials_are_embedded(empty, jsonl, study, tiny, caplog):
    def similarities():
        with Matcher(empty.database) as matcher, matcher.reading() as connection:
            return hooks.similarities(connection, read_note("a", NOTE), ["NCT00000001", "NCT00000002", "NCT00000003"])

    empty("load", jsonl([study(1, title="Gout"), study(2, title="Acne")]))
    assert empty("embed", "--model", tiny / "bert").stdout.startswith("Embedded 2 ")
    empty(
        "load", jsonl([study(1, title="Gout"), study(2, title="Blood sugar on metformin"), study(3, title="Migraine")])
    )
    assert len(dense(empty)) == 1
    assert "being new or changed: 2" in caplog.text
    in_passing = similarities()
    assert empty("embed").stdout.startswith("Embedded 2 ")
    assert similarities() == pytest.approx(in_passing, abs=0.01)
    assert max(in_passing, key=in_passing.get) == "NCT00000002"

    assert "--afresh" in empty("embed", "--pooling", "cls", status=1).stderr
    assert empty("embed", "--pooling", "cls", "--afresh").stdout.startswith("Embedded 3 ")
    empty("embed", "--remove")
    assert similarities() is None


def test_a_model_that_cannot_be_loaded_costs_no_embedding(embedded, tmp_path):
    [line] = embedded("embed", "--model", tmp_path, "--afresh", status=1).stderr.splitlines()
    assert line.startswith(f"Error: Cannot load the model {tmp_path}")
    assert embedded.column("SELECT count(*) FROM ctdb_internal.embeddings") == [40]


def test_the_classifier_learns_and_reads_past_its_window(ner_output):
    assert f1_after("held-out", ner_output.stdout) > 0.9
    assert "Learning entities" in ner_output.stderr
    text = "Patients with asthma who take insulin. " * 40
    [found] = ner.find_entities(ner.trained(), [text])
    assert found[-1].end > text.rindex("Patients")


def test_a_ready_model_is_adopted_only_with_clinical_labels(loaded, ner_output, tiny):
    before = models.digest("ner")
    assert "no clinical entities" in loaded("train", "ner", "--ready", tiny / "bert", status=1).stderr
    assert "Types used: Condition, Drug." in loaded("train", "ner", "--ready", models.folder("ner")).stdout
    assert models.digest("ner") == before


def test_training_is_seeded(loaded, tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("CTDB_HOME", str(tmp_path / "home"))
    (tmp_path / "a.txt").write_text("Has gout")
    (tmp_path / "a.ann").write_text("T1\tCondition 4 8\tgout\n")
    digests = []
    for seed in (1, 1, 2):
        loaded("train", "ner", tmp_path, "--base", tiny / "bert", "--epochs", 2, "--hold-out", 0, "--seed", seed)
        digests.append(models.digest("ner"))
    assert digests[0] == digests[1] != digests[2]


def test_negbert_learns_and_is_adapted(negation_output):
    assert f1_after("Scopes of its own cues", negation_output.stdout) > 0.8
    assert "Adapted on 40 sentences" in negation_output.stdout
    assert models.digest(negbert.PART) != models.digest(negbert.UNADAPTED_PART)
    extractor = NeuralExtractor(None, negbert.trained(negbert.UNADAPTED_PART))
    assert extractor.negating_cues("gout but no asthma.", [(0, 4), (12, 18)]) == [None, (9, 11)]


class Contrary:
    """Stands for a NegBERT that is always wrong: it negates the last word, unless the first is "No"."""

    def find_negations(self, sentences):
        return [
            [] if each.words[:1] in ([], ["No"]) else [Negation(each.spans[0], (each.spans[-1],))] for each in sentences
        ]


@pytest.mark.parametrize(
    ("heading", "text", "negated"),
    [
        ("Inclusion", "No asthma", False),
        ("Inclusion", "Has asthma", True),
        ("Exclusion", "Has asthma", True),
        ("Exclusion", "Has creatinine > 2 mg/dL", None),
    ],
)
def test_a_negation_in_dispute_decides_nothing(heading, text, negated):
    from ctdb.language.reading import read_trial
    from ctdb.trial import Trial

    trial = Trial("NCT00000001", "A study", eligibility=f"{heading} Criteria:\n- {text}")
    [by_rules], [disputed] = (
        read_trial(trial, *each).requirements for each in ([], [NeuralExtractor(None, Contrary())])
    )
    assert not by_rules.open_clauses
    if negated is not None:
        assert disputed.open_clauses == disputed.clauses
        assert disputed.entities[0].context.negated == negated
        [cues] = NeuralExtractor(None, Contrary()).read_context(text, [(len(text) - 6, len(text))], "note")
        assert context_of(cues).uncertain


def test_the_database_remembers_its_extractor(
    empty, jsonl, study, ner_output, negation_output, caplog, monkeypatch, tmp_path
):
    def verdict():
        """The trial bars schizophrenia, which only the classifier reads in the note's misspelling."""
        [checked] = empty.json("check", "NCT00000001", "--text", f"{words}.")
        [matched] = empty.json("match", "--text", f"{words}.", "--trial", "NCT00000001")
        with connect(empty.url) as client:
            [verdict] = {
                checked["verdict"],
                matched["matches"][0]["verdict"],
                client.check("NCT00000001", words).verdict,
            }
        return verdict

    words = "Patients with schizophernia who take lithium"
    first = jsonl([study(1, "Exclusion Criteria:\n- Schizophrenia")])
    second = jsonl([study(2, f"Exclusion Criteria:\n- {words}\n- Patients with frobnosis who take insulin")])
    empty("load", first)
    assert verdict() == "possible"
    assert "Run `ctdb reread`" in empty("load", second, "--extractor", "neural").stderr
    assert "1 updated, 1 unchanged" in empty("load", first, second).stdout
    mark = f"+ner:{models.digest('ner')}+negation:{models.digest('negation')}"
    assert empty.column("SELECT substr(reader_version, 13) FROM ctdb_internal.documents") == [mark, mark]
    linked = dict(empty.rows("SELECT text, concept_id FROM ctdb.entities"))
    assert linked["schizophernia"] == linked["Schizophrenia"]
    assert empty.rows("SELECT text, category, wanted FROM ctdb.entities WHERE concept_id IS NULL") == [
        ("frobnosis", "condition", None)
    ]
    assert "mentions frobnosis" in empty("show", "NCT00000002").stdout
    assert verdict() == "excluded"

    monkeypatch.setenv("CTDB_HOME", str(tmp_path))
    choice.extractor_for.cache_clear()
    assert verdict() == "possible"
    assert "Reading notes with the rules alone, unlike the trials. The ner model" in caplog.text
    assert "The ner model that read the trials" in empty("load", first, status=1).stderr
    assert "Run `ctdb train ner`" in empty("load", first, "--extractor", "ner", status=1).stderr
    assert "2 updated" in empty("reread", "--extractor", "rules").stdout


def test_keywords_are_learned_from_the_trials(empty, jsonl, study, tiny, monkeypatch, tmp_path):
    monkeypatch.setenv("CTDB_HOME", str(tmp_path))
    pairs = dict(zip(DRUGS, CONDITIONS[:4], strict=False))
    empty("load", jsonl(study(id, title=drug, conditions=[pairs[drug]]) for id, drug in enumerate(pairs)))
    patient = read_note("a", "insulin")
    assert hooks.generated_queries(patient) == []
    settings = ["--base", tiny / "t5", "--epochs", 120, "--learning-rate", 1e-2]
    assert "Learned from 4 trials" in empty("train", "keywords", *settings).stdout
    assert hooks.generated_queries(patient)[0] == pairs["insulin"]
    monkeypatch.setenv("CTDB_NEURAL_RANKING", "off")
    assert hooks.generated_queries(patient) == []


def test_the_default_generator_names_the_disease(loaded, pretrained):
    loaded("train", "keywords", "--base", pretrained(models.GENERATOR), "--trials", 8)
    patient = read_note("a", "A 9-year-old with asthma that her inhaler does not control.")
    assert "asthma" in hooks.generated_queries(patient)[0].lower()


def test_the_default_encoder_learns_entities(loaded, pretrained, brat):
    output = loaded("train", "ner", brat, "--base", pretrained(models.ENCODER), "--epochs", 8, "--learning-rate", 1e-3)
    assert f1_after("held-out", output.stdout) > 0.8


def test_the_default_encoder_learns_scopes(loaded, pretrained, bioscope):
    settings = ["--base", pretrained(models.ENCODER), "--epochs", 14, "--learning-rate", 4e-4, "--hold-out", 5]
    output = loaded("train", "negation", bioscope, "--sentences", 0, *settings)
    assert f1_after("Scopes of the given cues", output.stdout) > 0.8
