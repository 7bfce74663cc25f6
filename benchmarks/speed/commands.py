"""Whole processes, with the server already up."""

import json
import shlex
import sys
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

from ctdb.parallel import usable_cores

from .corpus import Corpus
from .measuring import CTDB, print_table, process_times, watched


def measure(corpora: Sequence[Corpus], notes: Sequence[str], work: Path) -> None:
    note = work / "note.txt"
    note.write_text(sorted(notes, key=len)[len(notes) // 2], encoding="utf-8")
    print_table(
        ["Whole process, ms: median (95th percentile)", *(f"{corpus.trials:,} trials" for corpus in corpora)],
        _rows(corpora, note),
    )


def _rows(corpora: Sequence[Corpus], note: Path) -> Iterator[list[object]]:
    nct_id = corpora[0].value("SELECT min(nct_id) FROM ctdb.criteria WHERE position = 15")
    blank = [""] * (len(corpora) - 1)
    yield ['Peer: `python -c "import medspacy"`', process_times(sys.executable, "-c", "import medspacy"), *blank]
    yield ["`ctdb --help`", process_times(CTDB, "--help"), *blank]
    for words in (
        ["sql", "select 1"],
        ["facts", note],
        ["show", nct_id],
        ["check", nct_id, note],
        ["match", note],
        ["match", note, "--format", "html"],
        ["db", "status"],
    ):
        label = shlex.join({note: "NOTE", nct_id: "NCT_ID"}.get(word, word) for word in words)
        yield [f"`ctdb {label}`", *(process_times(*corpus.ctdb, *words, runs=5) for corpus in corpora)]


def measure_lists(corpus: Corpus, notes: Sequence[str], work: Path) -> None:
    def row(count: int, workers: int) -> list[object]:
        path = work / "notes.jsonl"
        lines = (json.dumps({"id": id, "note": note}) for id, note in enumerate(islice(cycle(notes), count)))
        path.write_text("\n".join(lines), encoding="utf-8")
        run = watched(*corpus.ctdb, "match", path, "--status", "any", "--format", "csv", "--workers", workers)
        return [f"{count:,}", workers, f"{run.seconds:,.1f}", f"{run.megabytes:,.0f}"]

    cases = [(100, usable_cores()), (1000, usable_cores()), (1000, 1)]
    print_table(["Notes in one `ctdb match`", "Workers", "Seconds", "Peak memory, MB"], (row(*each) for each in cases))
