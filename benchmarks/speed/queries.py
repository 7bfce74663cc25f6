"""One call at a time from a running program, through the Python API and through SQL."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import ctdb
from ctdb.sql import examples

from . import peers
from .corpus import Corpus
from .measuring import Times, print_table, warm_times

_RETRIEVED = 100
_LONG_NOTE = 10  # notes run together
_VERDICTS = """
    SELECT * FROM ctdb.verdicts(62, 'female', '{"platelets": 80, "egfr": 45}', '{diabetes}', nct_ids => %s)
"""


def measure(corpora: Sequence[Corpus], notes: Sequence[str], work: Path) -> None:
    columns = [dict(_times(corpus, notes, work, with_gin=corpus is corpora[0])) for corpus in corpora]
    print_table(
        ["Warm, ms: median (95th percentile)", *(f"{corpus.trials:,} trials" for corpus in corpora)],
        ([row, *(column.get(row, "") for column in columns)] for row in columns[0]),
    )
    print_table(
        [f"Share of the exact top {_RETRIEVED} that `ctdb.search` finds", "Trials"],
        ([f"{_kept(corpus, notes):.1%}", f"{corpus.trials:,}"] for corpus in corpora),
    )


def _times(corpus: Corpus, notes: Sequence[str], work: Path, with_gin: bool) -> Iterator[tuple[str, Times]]:
    def sql(query: str) -> Callable[[object], object]:
        return lambda argument: corpus.connection.execute(query.encode(), (argument,)).fetchall()

    few = notes[::4]
    long = ["\n".join(notes[start : start + _LONG_NOTE]) for start in range(0, len(notes), _LONG_NOTE)]
    with ctdb.connect(corpus.url) as client:

        def match(**options: object) -> Callable[[str], object]:
            return lambda note: client.match(note, **{"statuses": "any", **options})

        yield "API: default match with verdicts, top 10", warm_times(match(), notes)
        if with_gin:
            yield "Peer: GIN with `ts_rank`, top 10", warm_times(peers.gin_search(corpus.connection), notes, 3)
        yield "API: the same, open trials only", warm_times(match(statuses="open"), notes)
        yield (
            "API: open, phase 3, within 50 km",
            warm_times(match(statuses="open", phases="3", near="42.4,-71.1", within="50"), few),
        )
        yield "API: a query of two words", warm_times(match(), ["pediatric asthma", "lung cancer", "chronic pain"] * 5)
        yield f"API: a note {_LONG_NOTE} times as long", warm_times(match(), long)
        yield "API: top 100", warm_times(match(top=100), few)
        for run in ("ittc1", "ittc3"):
            yield f"API: {run}", warm_times(match(run=run), few, 2)
        pairs = [(client.match(note, statuses="any", top=1)[0].nct_id, note) for note in few]
        yield "API: check", warm_times(lambda pair: client.check(*pair), pairs)
        yield "API: read a note", warm_times(ctdb.read_note, notes)

    yield (
        f"SQL: `ctdb.search`, top {_RETRIEVED}",
        warm_times(sql(f"SELECT * FROM ctdb.search(%s, {_RETRIEVED})"), notes),
    )
    tantivy = peers.tantivy_search(corpus.connection, work / f"tantivy-{corpus.name}", _RETRIEVED)
    yield f"Peer: tantivy, top {_RETRIEVED}", warm_times(tantivy, notes)
    yield "SQL: `ctdb.verdicts` of 100 trials", warm_times(sql(_VERDICTS), [_found(corpus, note) for note in few])
    for example in sorted(Path(examples.__file__).parent.glob("*.sql")):
        yield f"SQL: `{example.name}`", warm_times(corpus.connection.execute, [example.read_bytes()] * 3, 1)


def _found(corpus: Corpus, note: str, exact: bool = False) -> list[str]:
    query = "SELECT nct_id FROM ctdb.search(%s, %s::integer, exact => %s)"
    return [nct_id for (nct_id,) in corpus.connection.execute(query, (note, _RETRIEVED, exact))]


def _kept(corpus: Corpus, notes: Sequence[str]) -> float:
    shared = sum(len(set(_found(corpus, note)) & set(_found(corpus, note, exact=True))) for note in notes)
    return shared / _RETRIEVED / len(notes)
