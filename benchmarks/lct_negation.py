"""Negation on the given entities of the Leaf Clinical Trials corpus (Dobbins et al., Sci Data 2022, CC BY 4.0).

    python benchmarks/lct_negation.py LCT_DIR --part held-out

Entities: every condition, drug, procedure, observation, organism, allergy and immunization, once a span.

Gold: LCT links a negation to one entity. That entity is negated, and so are its other names and examples that follow
it (Abbrev-Of, Equivalent-To, Example-Of) and the entities listed with it (Or, And) on its side of the negation. An
affix ("non-", "-naive") covers no list. A negated assertion or coreference passes the negation to its entity; a negated
modifier does not, as "non-valvular atrial fibrillation" is a fibrillation. A negation that LCT links to another cancels
it ("cannot be removed"); two on one entity do not ("unable or unwilling"). A negative test result is a Polarity in
LCT, and counts as not negated.

Scope: LCT also marks as negations words that say what is barred or cannot be done ("unable", "excluded", "prevent",
"discontinue"). The first row scores all entities. The second leaves out those that such a word negates, keeping the
words of absence in `ABSENCE`. A wrong negation of any other entity counts in both rows.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import brat

from ctdb.language.context import context_of, read_context
from ctdb.language.facts import Span

TYPES = ("Condition", "Drug", "Procedure", "Observation", "Organism", "Allergy", "Immunization")
LISTS = ("Or", "And")
NAMES = ("Abbrev-Of", "Equivalent-To", "Example-Of")
AFFIX = re.compile(r"non\w*|na[iï]ve|untreated|uninfected", re.I)
CARRIERS = {"Assertion": "Asserted", "Coreference": "Refers-To"}
ABSENCE = re.compile(r"\b(?:no|not|non\w*|nor|neither|never|without|absen\w+|free|lack\w*|na[iï]ve|negative)\b", re.I)


def span_of(document: brat.Document, id: str) -> Span:
    entity = document.entity(id)
    return entity.start, entity.end


def tied_to(document: brat.Document, id: str, word: brat.Entity) -> Iterator[str]:
    """The entities to which this one passes on the negation `word`."""
    if (carrier := document.events.get(id)) and carrier.type in CARRIERS:
        yield from carrier.targets(CARRIERS[carrier.type])
    own = document.entity(id)
    for relation in document.relations.values():
        ends = [end for _, end in relation.arguments]
        if id not in ends or relation.type not in LISTS + NAMES:
            continue
        other = ends[1 - ends.index(id)]
        start = document.entity(other).start
        same_side = (start < word.start) == (own.start < word.start)
        if (same_side and not AFFIX.fullmatch(word.text)) or (relation.type in NAMES and start > own.start):
            yield other


def gold_negations(document: brat.Document) -> dict[Span, list[brat.Entity]]:
    """The negation words of each negated span."""
    linked = {id: event.targets("Negates") for id, event in document.events.items() if event.type == "Negation"}
    cancelled = {target for targets in linked.values() for target in targets}
    negations = defaultdict(list)
    for id in linked.keys() - cancelled:
        word, reached, waiting = document.entity(id), set(), list(linked[id])
        while waiting:
            reached.add(target := waiting.pop())
            waiting += set(tied_to(document, target, word)) - reached
        for span in {span_of(document, target) for target in reached}:
            negations[span].append(word)
    return negations


def predictions(document: brat.Document) -> Iterator[tuple[Span, bool]]:
    lines = defaultdict(set)
    for entity in document.entities.values():
        if entity.type in TYPES:
            lines[document.line_at(entity.start)].add((entity.start, entity.end))
    for (offset, line), spans in lines.items():
        ordered = sorted(spans)
        governing = read_context(line, [(start - offset, end - offset) for start, end in ordered], "criterion")
        yield from zip(ordered, (context_of(cues).negated for cues in governing), strict=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    brat.add_arguments(parser)
    arguments = parser.parse_args()
    rows: dict[str, Counter[tuple[bool, bool]]] = {"all negations": Counter(), "words of absence": Counter()}
    for document in brat.documents(arguments.lct, arguments.part):
        gold = gold_negations(document)
        for span, predicted in predictions(document):
            words = gold.get(span, [])
            outcome = bool(words), predicted
            rows["all negations"][outcome] += 1
            if all(ABSENCE.search(word.text) for word in words):
                rows["words of absence"][outcome] += 1
    print(f"{arguments.part:18}entities  negated  precision  recall     F1")
    for name, counts in rows.items():
        right, missed, wrong = counts[True, True], counts[True, False], counts[False, True]
        precision, recall = right / max(1, right + wrong), right / max(1, right + missed)
        f1 = 2 * right / max(1, 2 * right + missed + wrong)
        print(f"{name:18}{counts.total():8}{right + missed:9}{precision:11.3f}{recall:8.3f}{f1:7.3f}")


if __name__ == "__main__":
    main()
