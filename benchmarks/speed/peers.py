"""What ctdb is timed against. Each peer gets the texts of a loaded database."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import psycopg
import tantivy

from ctdb.matching.ranking.terms import WORD
from ctdb.parallel import usable_cores

Connection = psycopg.Connection[Any]

_TARGET_RULES = 8000
_EVERY_NTH_TRIAL = 4
_TEXT = """concat_ws(' ', brief_title, official_title, brief_summary, detailed_description, (
    SELECT string_agg(text, ' ') FROM ctdb.criteria WHERE nct_id = trials.nct_id AND kind = 'inclusion'
))"""


def medspacy_trials_a_second(connection: Connection) -> float:
    """Tokenizer, target matcher and ConText on every core. Start-up is not counted, and nothing is stored."""
    names = connection.execute(
        "SELECT lower(text) FROM ctdb.entities GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT %s", (_TARGET_RULES,)
    )
    rules = [name for (name,) in names]
    found = connection.execute("SELECT array_agg(text) FROM ctdb.criteria GROUP BY nct_id ORDER BY nct_id")
    trials = [criteria for (criteria,) in found][::_EVERY_NTH_TRIAL]
    cores = usable_cores()
    with ProcessPoolExecutor(cores) as pool:
        seconds = pool.map(_medspacy_seconds, [rules] * cores, [trials[core::cores] for core in range(cores)])
        return len(trials) / max(seconds)


def _medspacy_seconds(rules: Sequence[str], trials: Sequence[Sequence[str]]) -> float:
    import medspacy
    from medspacy.ner import TargetRule

    pipeline = medspacy.load(medspacy_enable=["medspacy_tokenizer", "medspacy_target_matcher", "medspacy_context"])
    pipeline.get_pipe("medspacy_target_matcher").add([TargetRule(name, "ENTITY") for name in rules])
    start = time.perf_counter()
    for criteria in trials:
        for text in criteria:
            document = pipeline.make_doc(text)
            for token in document:  # ConText needs sentences, and a criterion is taken as one
                token.is_sent_start = token.i == 0
            pipeline(document)
    return time.perf_counter() - start


def gin_search(connection: Connection) -> Callable[[str], object]:
    """PostgreSQL's own full-text search: a note's words ORed, on a GIN index, ranked by ts_rank."""
    connection.execute(
        f"CREATE TABLE IF NOT EXISTS gin_peer AS SELECT nct_id, to_tsvector('english', {_TEXT}) AS words"
        " FROM ctdb.trials".encode()
    )
    connection.execute("CREATE INDEX IF NOT EXISTS gin_peer_idx ON gin_peer USING gin (words)")
    connection.execute("VACUUM ANALYZE gin_peer")
    query = """
        SELECT nct_id FROM gin_peer, CAST(replace(plainto_tsquery('english', %s)::text, '&', '|') AS tsquery) AS query
        WHERE words @@ query ORDER BY ts_rank(words, query) DESC LIMIT 10
    """
    return lambda note: connection.execute(query, (note,)).fetchall()


def tantivy_search(connection: Connection, folder: Path, top: int) -> Callable[[str], object]:
    """In this process. It gets ctdb's stop list, without which it would be slower."""
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name="en_stem", index_option="freq")
    folder.mkdir(exist_ok=True)
    index = tantivy.Index(builder.build(), str(folder))
    if not index.searcher().num_docs:
        writer = index.writer(1_000_000_000, 1)
        for (text,) in connection.cursor().stream(f"SELECT {_TEXT} FROM ctdb.trials".encode()):
            writer.add_document(tantivy.Document(text=text))
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
    stop_words = {word for (word,) in connection.execute("SELECT word FROM ctdb_internal.stop_words")}
    searcher = index.searcher()

    def search(note: str) -> object:
        words = [word for word in WORD.findall(note.lower()) if word not in stop_words and not word.isdigit()]
        return searcher.search(index.parse_query(" ".join(words), ["text"]), top, count=False)

    return search
