"""How much of the LCT corpus's names, and of the registry's conditions, the vocabulary finds, and how fast."""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import orjson

from ctdb.language.text import clean
from ctdb.language.vocabulary import find_condition, find_mentions

LABELS = ("Condition-Name", "Drug-Name", "Procedure-Name")


class Coverage:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.missed: Counter[str] = Counter()

    def add(self, name: str, whole: bool, partly: bool) -> None:
        self.counts.update(names=1, whole=whole, partly=partly)
        if not whole:
            self.missed[name.lower()] += 1

    def __str__(self) -> str:
        names, whole, partly = (self.counts[count] for count in ("names", "whole", "partly"))
        return f"{names} names, {whole / names:.1%} inside one mention, {partly / names:.1%} overlapped by one"


def lct_names(annotations: Path) -> Iterator[tuple[str, int, int]]:
    for line in annotations.read_text(encoding="utf-8").splitlines():
        label, *offsets = line.split("\t")[1].split() if line.startswith("T") else [""]
        if label in LABELS:
            yield label, int(offsets[0]), int(offsets[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lct", type=Path, help="a folder of the LCT corpus, in brat format")
    parser.add_argument("trials", type=Path, help='JSON Lines with "eligibility" and "conditions"')
    parser.add_argument("--limit", type=int, default=5000, help="trials to read")
    parser.add_argument("--missed", type=int, default=0, help="print this many of the commonest misses")
    arguments = parser.parse_args()

    results: dict[str, Coverage] = defaultdict(Coverage)
    for annotations in sorted(arguments.lct.rglob("*.ann")):
        text = annotations.with_suffix(".txt").read_text(encoding="utf-8")
        mentions = find_mentions(text)
        for label, start, end in lct_names(annotations):
            near = [mention for mention in mentions if mention.start < end and start < mention.end]
            whole = any(mention.start <= start and end <= mention.end for mention in near)
            results[f"LCT {label}"].add(text[start:end], whole, bool(near))

    with arguments.trials.open("rb") as file:
        trials = [orjson.loads(line) for line in islice(file, arguments.limit)]
    for name in (clean(name).strip() for trial in trials for name in trial["conditions"]):
        found = find_condition(name)
        results["Registry conditions"].add(name, any(mention.text == name for mention in found), bool(found))

    for title, coverage in sorted(results.items()):
        print(f"{title}: {coverage}")
        if arguments.missed:
            print("; ".join(f"{name} {count}" for name, count in coverage.missed.most_common(arguments.missed)))

    texts = [clean(trial["eligibility"] or "") for trial in trials]
    began = time.process_time()
    total = sum(len(find_mentions(text)) for text in texts)
    milliseconds = 1000 * (time.process_time() - began) / len(texts)
    size = sum(map(len, texts)) / len(texts)
    print(f"A trial's criteria: {size:.0f} characters, {total / len(texts):.1f} mentions, {milliseconds:.2f} ms of CPU")


if __name__ == "__main__":
    main()
