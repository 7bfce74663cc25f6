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
from collections import defaultdict
from collections.abc import Iterator, Sequence

import brat

from ctdb.language.context import context_of
from ctdb.language.extraction import RULES, Extractor
from ctdb.language.facts import Span
from ctdb.neural.labels import Score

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


def spans(document: brat.Document) -> set[Span]:
    return {(each.start, each.end) for each in document.entities.values() if each.type in TYPES}


def negated(document: brat.Document, extractor: Extractor) -> Iterator[Span]:
    lines = defaultdict(list)
    for span in sorted(spans(document)):
        lines[document.line_at(span[0])].append(span)
    extractor.expect([line for _, line in lines])
    for (offset, line), own in lines.items():
        governing = extractor.read_context(line, [(start - offset, end - offset) for start, end in own], "criterion")
        yield from (span for span, cues in zip(own, governing, strict=True) if context_of(cues).negated)


def scores(documents: Sequence[brat.Document], extractor: Extractor) -> dict[str, Score]:
    found = {(each.nct_id, span) for each in documents for span in negated(each, extractor)}
    wanted = {
        (each.nct_id, span): words
        for each in documents
        for span, words in gold_negations(each).items()
        if span in spans(each)
    }
    barred = {key for key, words in wanted.items() if not all(ABSENCE.search(word.text) for word in words)}
    return {
        "all negations": Score.of(found, wanted.keys()),
        "words of absence": Score.of(found - barred, wanted.keys() - barred),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    brat.add_arguments(parser)
    arguments = parser.parse_args()
    for name, score in scores(list(brat.documents(arguments.lct, arguments.part)), RULES).items():
        print(f"{name}: {score}")


if __name__ == "__main__":
    main()
