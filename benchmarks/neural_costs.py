"""What each neural part costs once it is loaded, in processor time of the client.

    OMP_NUM_THREADS=1 python benchmarks/neural_costs.py NOTES TRIALS

It uses the models in $CTDB_HOME, and leaves out those that are not trained. It needs no database.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from ctdb.cli.options import patients
from ctdb.language.extraction import RULES, Extractor, using
from ctdb.language.notes import read_note
from ctdb.language.reading import read_trial
from ctdb.neural import dense, keywords, models, negbert, ner
from ctdb.neural.encoder import Encoder
from ctdb.neural.extractor import NeuralExtractor
from ctdb.sources import Record, parse, records

T = TypeVar("T")


def report(name: str, work: Callable[[T], object], items: Sequence[T]) -> None:
    """The first item only warms up."""
    work(items[0])
    started = time.process_time()
    for item in items[1:]:
        work(item)
    print(f"{name}: {1000 * (time.process_time() - started) / (len(items) - 1):,.0f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("notes", metavar="NOTES", help="notes or topics, as for ctdb match")
    parser.add_argument("trials", type=Path, metavar="TRIALS", help="trials, as for ctdb load")
    parser.add_argument("--count", type=int, default=50, help="how many of each to time")
    options = parser.parse_args()
    notes = [each.note for each in islice(patients([options.notes]), options.count + 1)]
    trials = [parse(each) for each in islice(records([options.trials]), options.count + 1) if isinstance(each, Record)]

    encoder = Encoder(models.ENCODER, "mean", download=False)
    report("Embedding a note", lambda note: encoder.encode([note], dense.NOTE_TOKENS), notes)
    if digest := models.digest(keywords.PART):
        report("Keywords for a note", partial(keywords.generate, digest), notes)
    extractors: dict[str, Extractor] = {"the rules": RULES}
    if models.digest(ner.PART):
        extractors["the classifier"] = NeuralExtractor(ner.trained(), None)
    if models.digest(negbert.PART):
        extractors["NegBERT"] = NeuralExtractor(None, negbert.trained())
    for name, extractor in extractors.items():
        with using(extractor):
            report(f"Reading a note with {name}", partial(read_note, "note"), notes)
        report(f"Reading a trial with {name}", partial(read_trial, extractor=extractor), trials)


if __name__ == "__main__":
    main()
