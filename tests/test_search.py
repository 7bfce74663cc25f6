"""BM25 in SQL: against an independent implementation, and pruned against exact."""

import random

import bm25s
import psycopg
import pytest

from ctdb.store.indexes import INDEXES

MAIN = INDEXES["main"]
# Words that the stemmer leaves alone, the first ones common and the last ones rare.
WORDS = [f"{one}{two}{three}x" for one in "bcdfgh" for two in "klmnpr" for three in "btvwz"]
TRIALS = 900


def drawn(generator, count):
    return generator.choices(WORDS, [1 / place for place in range(1, len(WORDS) + 1)], k=count)


@pytest.fixture(scope="module")
def texts():
    """Pairs of a short and a long one, so that the average length is the one that the index assumes."""
    generator = random.Random(1)
    usual = int(MAIN.usual_length)
    offsets = [generator.randrange(usual - 20) for _ in range(TRIALS // 2)]
    lengths = [usual + sign * offset for offset in offsets for sign in (1, -1)]
    return {f"NCT{number:08}": drawn(generator, length) for number, length in enumerate(lengths, 1)}


@pytest.fixture(scope="module")
def ctdb(clone, study, jsonl, texts):
    def trial(number, words):
        record = study(number, title="The", status="RECRUITING" if number % 50 == 0 else "COMPLETED")
        record["protocolSection"]["descriptionModule"] = {"briefSummary": " ".join(words)}
        return record

    with clone("empty") as made:
        made("load", jsonl(trial(number, words) for number, words in enumerate(texts.values(), 1)))
        yield made


def query(seed, count=25):
    return " ".join(random.Random(seed).sample(WORDS, count))


@pytest.mark.parametrize("words", [WORDS[-1], f"{WORDS[0]} {WORDS[90]} {WORDS[90]}", query(1)])
def test_scores_agree_with_bm25s(ctdb, texts, words):
    peer = bm25s.BM25(k1=MAIN.k1, b=MAIN.b, method="lucene")
    peer.index(list(texts.values()), show_progress=False)
    # Lucene leaves out the constant k1 + 1.
    scores = (MAIN.k1 + 1) * peer.get_scores(words.split())
    expected = {nct_id: score for nct_id, score in zip(texts, scores.tolist(), strict=True) if score}
    found = dict(ctdb.rows("SELECT * FROM ctdb.search(%s, exact => true)", words))
    assert found == pytest.approx(expected, rel=1e-4)


def pruned(ctdb, words, budget):
    statement = """SELECT found.* FROM ctdb_internal.query_terms(%s),
        ctdb_internal.retrieve(terms, weights, 10, budget => %s::integer) AS found"""
    return ctdb.rows(statement, words, budget)


@pytest.mark.parametrize("seed", range(3))
def test_pruned_search_finds_the_exact_top(ctdb, seed):
    exact = ctdb.rows("SELECT * FROM ctdb.search(%s, 10, exact => true)", query(seed))
    assert ctdb.rows("SELECT * FROM ctdb.search(%s, 10)", query(seed)) == exact


def test_a_small_budget_loses_trials_but_never_changes_a_score(ctdb):
    kept = []
    for words in map(query, range(20)):
        exact = ctdb.rows("SELECT * FROM ctdb.search(%s, exact => true)", words)
        found = pruned(ctdb, words, 400)
        assert len(found) == 10
        assert set(found) <= set(exact)
        kept.append(len(set(found) & set(exact[:10])))
    assert 140 < sum(kept) < 200


def test_a_narrow_filter_still_gives_a_full_list(ctdb):
    every = ctdb.column("SELECT nct_id FROM ctdb.search(%s, exact => true)", query(0))
    found = ctdb.column("SELECT nct_id FROM ctdb.search(%s, 15, '{RECRUITING}')", query(0))
    assert found == [nct_id for nct_id in every if int(nct_id[3:]) % 50 == 0][:15]
    assert len(found) == 15


@pytest.mark.parametrize("words", ["", "the of and", "12 34", "unheardof", "'); DROP TABLE ctdb.trials; --", None])
def test_a_query_with_no_known_word_finds_nothing(ctdb, words):
    assert ctdb.rows("SELECT * FROM ctdb.search(%s)", words) == []


@pytest.mark.parametrize(("top", "count"), [(0, 0), (3, 3), (2**31 - 1, TRIALS), (None, TRIALS)])
def test_top_bounds_the_list(ctdb, top, count):
    assert len(ctdb.rows("SELECT * FROM ctdb.search(%s, %s::integer)", " ".join(WORDS), top)) == count


def test_search_from_sql_stems_and_filters(loaded):
    assert loaded.column("SELECT nct_id FROM ctdb.search('Migraines')") == ["NCT99000039"]
    assert loaded.column("SELECT nct_id FROM ctdb.search('asthma inhalers', 1, age => 40)") == ["NCT99000027"]
    assert "NCT99000029" not in loaded.column("SELECT nct_id FROM ctdb.search('prostate cancer', sex => 'female')")
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="sex must be"):
        loaded.rows("SELECT * FROM ctdb.search('asthma', sex => 'x')")
