"""Print ranges drawn at random from trials, each above its criterion, for someone to read.

    python benchmarks/draw_ranges.py TRIALS.jsonl --seed 1

Trials are shuffled and read until they hold ten times the ranges wanted, and the draw is made from those. The values
shown are the ones that pass, under either heading.
"""

import argparse
import random
from pathlib import Path

from ctdb.language.facts import Interval
from ctdb.language.reading import read_trial
from ctdb.language.requirements import Range, Requirement
from ctdb.sources import Record, parse, records

POOL_FACTOR = 10


def written(interval: Interval) -> str:
    low = "(" if interval.low is None else f"{'[' if interval.low_inclusive else '('}{interval.low:g}"
    high = ")" if interval.high is None else f"{interval.high:g}{']' if interval.high_inclusive else ')'}"
    return f"{low},{high}"


def described(nct_id: str, requirements: list[Requirement], requirement: Requirement, limit: Range) -> str:
    criterion, comparison = requirement.criterion, limit.comparison
    allowed = "in doubt" if limit.allowed is None else " ".join(map(written, limit.allowed))
    facts = (comparison.variable, allowed, comparison.relative_to, limit.sex, "decisive" if limit.decisive else None)
    start, end = comparison.limit
    lead_ins = [each.criterion.text for each in requirements if each.criterion.position == criterion.parent]
    text = f"{criterion.text[:start]}«{criterion.text[start:end]}»{criterion.text[end:]}"
    return "\n    ".join([f"{nct_id} {criterion.kind}: {' '.join(filter(None, facts))}", *lead_ins, text])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trials", type=Path, nargs="+", metavar="PATH", help="trial files, as for ctdb load")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=100)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    unread = [record for record in records(options.trials) if isinstance(record, Record)]
    chance.shuffle(unread)
    pool: list[str] = []
    while unread and len(pool) < POOL_FACTOR * options.count:
        trial = parse(unread.pop())
        requirements = read_trial(trial).requirements
        pool += [described(trial.nct_id, requirements, each, limit) for each in requirements for limit in each.ranges]
    for number, description in enumerate(chance.sample(pool, min(options.count, len(pool))), 1):
        print(f"{number}. {description}")


if __name__ == "__main__":
    main()
