"""ctdb eval and ctdb train ranker."""

import json
import math

import pytest

from ctdb.matching.evaluation import Scores, score
from ctdb.matching.ranking.weights import shipped, trained_path

# Judgments that the shipped weights do not expect: only the trial for the history is relevant.
NOTE = "A 60-year-old man is referred with newly diagnosed {}.\nPast medical history: {}."
TOPICS = {
    "1": ("heart failure", "migraine", "NCT99000039"),
    "2": ("type 2 diabetes", "rheumatoid arthritis", "NCT99000031"),
    "3": ("lung cancer", "COPD", "NCT99000034"),
    "4": ("heart failure", "major depression", "NCT99000033"),
}


@pytest.fixture
def files(tmp_path):
    topics, qrels = tmp_path / "topics.xml", tmp_path / "qrels"
    notes = "".join(f'<topic number="{id}">{NOTE.format(*each)}</topic>' for id, each in TOPICS.items())
    topics.write_text(f"<topics>{notes}</topics>")
    qrels.write_text("".join(f"{id} 0 {each[2]} 2\n" for id, each in TOPICS.items()))
    return topics, qrels


@pytest.fixture(autouse=True)
def _no_trained_weights():
    yield
    trained_path().unlink(missing_ok=True)


def test_measures_follow_the_track():
    scores = score(
        "run", {"1": ["unjudged", "excluded", "eligible"]}, {"1": {"eligible": 2, "excluded": 1}, "2": {"a": 2}}
    )
    ideal = 2 + 1 / math.log2(3)
    assert scores.by_topic["nDCG@10"] == pytest.approx([(1 / math.log2(3) + 2 / 2) / ideal, 0])
    assert scores.by_topic["nDCG@10 judged"] == pytest.approx([(1 + 2 / math.log2(3)) / ideal, 0])
    assert scores.by_topic["P@10"] == pytest.approx([0.1, 0])
    assert scores.by_topic["RR"] == pytest.approx([1 / 3, 0])


@pytest.mark.parametrize(
    ("gains", "p"), [([0.1] * 5, 2 / 32), ([0.1, -0.1] * 3, 1), ([0] * 4, 1), ([0.3, 0.2, -0.1], 4 / 8)]
)
def test_the_p_value_is_the_share_of_sign_flips_as_extreme(gains, p):
    one, other = Scores("one", {"m": [0.5 + gain for gain in gains]}), Scores("other", {"m": [0.5] * len(gains)})
    assert one.p_value(other, "m") == pytest.approx(p, abs=0.015)


def test_the_interval_is_about_two_standard_errors():
    assert Scores("run", {"m": [0, 1] * 50}).interval("m") == pytest.approx((0.4, 0.6), abs=0.011)


def test_eval_scores_the_list_that_match_gives(loaded, files):
    lines = loaded.json("match", files[0], "--status", "any", "--top", 40)
    ranks = [[each["nct_id"] for each in line["matches"]].index(TOPICS[line["patient"]][2]) + 1 for line in lines]
    first, second = loaded.json("eval", *files, "--run", "default", "--run", "ittc1")
    assert first["RR"] == pytest.approx(sum(1 / rank for rank in ranks) / 4, abs=1e-4)
    assert first["95% from"] <= first["nDCG@10"] <= first["95% to"]
    assert (first["p"], second["run"]) == (None, "ittc1")
    assert 0 < second["p"] <= 1


def test_all_runs_need_no_embeddings(loaded, files):
    runs = [each["run"] for each in loaded.json("eval", *files, "--run", "all")]
    assert runs == ["default", "ittc1", "ittc2", "ittc3", "ittc4", "ittc5"]


def test_judgments_saved_on_windows_or_by_beir_score_the_same(loaded, files):
    expected = loaded.json("eval", *files)
    rows = "".join(f"{id}\t{each[2]}\t2\r\n" for id, each in TOPICS.items())
    files[1].write_bytes(f"query-id\tcorpus-id\tscore\r\n{rows}".encode("utf-8-sig"))
    assert loaded.json("eval", *files) == expected


@pytest.mark.parametrize("command", [["eval"], ["train", "ranker"]])
@pytest.mark.parametrize(
    ("judgments", "message"),
    [("", "holds no judgments"), ("1 0 NCT1 high", ":1 is not a judgment"), ("9 0 NCT1 2", "No topic")],
)
def test_bad_judgments_are_named(loaded, files, command, judgments, message):
    files[1].write_text(judgments)
    assert message in loaded(*command, *files, status=1).stderr


def test_training_learns_the_users_judgments(loaded, files):
    [before] = loaded.json("eval", *files)
    printed = loaded("train", "ranker", *files, "--folds", 2).stdout
    assert f"{before['nDCG@10']:.3f} as shipped" in printed
    assert "Learned from 4 topics" in printed
    assert json.loads(trained_path().read_text())["trials"].keys() == shipped().trials.keys()
    assert loaded.json("eval", *files)[0]["nDCG@10"] > before["nDCG@10"]


def test_training_needs_a_relevant_trial_that_is_loaded(loaded, files):
    files[1].write_text("1 0 NCT00000001 2\n2 0 NCT99000031 0\n")
    assert "nothing to learn from" in loaded("train", "ranker", *files, status=1).stderr
    assert not trained_path().exists()


@pytest.mark.parametrize("saved", ["", "[]", '{"trials": {"a": "b"}}', '{"trials": {"a": NaN}}', '{"other": {}}'])
def test_damaged_weights_are_named(loaded, saved):
    trained_path().write_text(saved)
    assert "ranker.json does not hold" in loaded("match", "--text", "asthma", status=1).stderr
