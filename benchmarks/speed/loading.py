"""ctdb load: from nothing, again, and a few more."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from . import peers
from .corpus import Corpus
from .measuring import print_table, watched

_ADDED = 1000


def measure(corpora: Sequence[Corpus], more_trials: Path, work: Path) -> None:
    added = work / "added.jsonl"
    with more_trials.open(encoding="utf-8") as source, added.open("w", encoding="utf-8") as target:
        for number, line in enumerate(islice(source, _ADDED)):
            record = json.loads(line)
            record["protocolSection"]["identificationModule"]["nctId"] = f"NCT9999{number:04}"
            print(json.dumps(record), file=target)
    print_table(
        ["Loading", "Seconds", "Trials a second", "Python's peak memory, MB", "Disk, MB"], _rows(corpora, added)
    )


def _rows(corpora: Sequence[Corpus], added: Path) -> Iterator[list[object]]:
    for corpus in corpora:
        corpus.connection.execute("DROP SCHEMA IF EXISTS ctdb, ctdb_internal CASCADE; DROP TABLE IF EXISTS gin_peer")
        yield _load(corpus, f"The {corpus.name} corpus", corpus.path)
        if corpus is corpora[0]:
            rate = peers.medspacy_trials_a_second(corpus.connection)
            yield ["medspaCy alone on its criteria", "", f"{rate:,.0f}", "", ""]
            yield _load(corpus, "The same again, unchanged", corpus.path)
        corpus.connection.execute("CHECKPOINT")
        yield _load(corpus, f"{_ADDED:,} more into the {corpus.name} database", added, _ADDED)


def _load(corpus: Corpus, label: str, path: Path, trials: int | None = None) -> list[object]:
    run = watched(*corpus.ctdb, "load", path)
    disk = corpus.value("SELECT pg_database_size(current_database())") / 1e6
    rate = (trials or corpus.trials) / run.seconds
    return [label, f"{run.seconds:,.1f}", f"{rate:,.0f}", f"{run.megabytes:,.0f}", f"{disk:,.0f}"]
