"""A note as a query: its words, the other names of its concepts, and how much each one counts."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctdb.language.facts import Context, Finding
from ctdb.language.vocabulary import concept, synonyms
from ctdb.matching.ranking.note import Layout, is_denied
from ctdb.matching.ranking.terms import WORD, Glossary, Term
from ctdb.matching.ranking.weights import Features, Floats, Model

_LABEL = re.compile(r"[\w -]{0,30}:")
_MOST_TERMS = 300
_MOST_TYPICAL = 3
_CATEGORIES = ("condition", "symptom", "procedure", "drug", "test", "behaviour")
_NO_CONTEXT = Context()


@dataclass(frozen=True, slots=True)
class Bag:
    """Weighted terms, in ascending order. The weights leave out the IDF."""

    terms: NDArray[np.int32]
    idf: Floats
    weights: Floats

    @classmethod
    def of(cls, weights: Mapping[Term, float]) -> "Bag":
        terms = sorted(weights)
        return cls(
            np.array([term.id for term in terms], np.int32),
            np.array([term.idf for term in terms]),
            np.array([weights[term] for term in terms], float),
        )

    @property
    def impacts(self) -> Floats:
        return self.weights * self.idf

    def unit(self) -> "Bag":
        """Of length 1, so that a long query and a short one can be added."""
        return self.weighted(self.weights / (np.linalg.norm(self.impacts) or 1))

    def weighted(self, weights: Floats) -> "Bag":
        return Bag(self.terms, self.idf, weights)

    def plus(self, other: "Bag", share: float = 1) -> "Bag":
        terms, first, places = np.unique(np.r_[self.terms, other.terms], return_index=True, return_inverse=True)
        weights = np.bincount(places, np.r_[self.weights, share * other.weights], len(terms))
        return Bag(terms, np.r_[self.idf, other.idf][first], weights.astype(float))

    def strongest(self) -> "Bag":
        """Bounds the work on a very long note."""
        kept = np.sort(np.argsort(-self.impacts, kind="stable")[:_MOST_TERMS])
        kept = kept[self.weights[kept] > 0]
        return Bag(self.terms[kept], self.idf[kept], self.weights[kept])


@dataclass(frozen=True, slots=True)
class Query:
    """`written` counts the note's words, and `plain` those that are not denied.

    Each row of `occurrences` is one use of the term at `places` in `plain`.
    """

    written: Bag
    plain: Bag
    occurrences: Features
    places: NDArray[np.intp]

    def weighted(self, model: Model) -> Bag:
        weights = np.bincount(self.places, np.exp(self.occurrences.scores(model)), len(self.plain.terms))
        return self.plain.weighted(weights.astype(float)).unit()


class _Use(NamedTuple):
    term: Term
    offset: int
    finding: Finding | None
    source: Literal["note", "name", "synonym", "value", "presentation"]
    fit: float = 1


def read_query(layout: Layout, glossary: Glossary, typical: Mapping[str, float]) -> Query:
    """The glossary must know the note, and the synonyms of what it states."""
    uses: list[_Use] = []
    denied: Counter[Term] = Counter()
    for use in _written(layout, glossary):
        if use.finding and is_denied(use.finding):
            denied[use.term] += 1
        else:
            uses.append(use)
    counts = Counter(use.term for use in uses)
    uses += _other_names(layout, glossary)
    uses += (_Use(term, at, None, "value") for at, words in layout.implied.items() for term in glossary.of_text(words))
    uses += (
        _Use(term, len(layout.patient.note), None, "presentation", fit)
        for id, fit in list(typical.items())[:_MOST_TYPICAL]
        for term in sorted(glossary.of_text(concept(id).name))
    )
    plain = Bag.of({use.term: counts[use.term] for use in uses})
    places = np.searchsorted(plain.terms, [use.term.id for use in uses])
    return Query(Bag.of(counts + denied), plain.unit(), _features(layout, uses, counts), places)


def _written(layout: Layout, glossary: Glossary) -> Iterator[_Use]:
    findings = layout.patient.findings
    covering = {offset: each for each in findings for offset in range(each.mention.start, each.mention.end)}
    for word in WORD.finditer(layout.patient.note):
        for term in glossary.of_word(word[0]):
            yield _Use(term, word.start(), covering.get(word.start()), "note")


def _other_names(layout: Layout, glossary: Glossary) -> Iterator[_Use]:
    for concept_id, findings in layout.stated.items():
        names = synonyms(concept_id)
        preferred, every = glossary.of_text(names[0]), glossary.of_text(" ".join(names))
        for finding in findings:
            for term in sorted(every - glossary.of_text(finding.mention.text)):
                yield _Use(term, finding.mention.start, finding, "name" if term in preferred else "synonym")


def _features(layout: Layout, uses: list[_Use], counts: Mapping[Term, int]) -> Features:
    terms, offsets = [use.term for use in uses], [use.offset for use in uses]
    contexts = [use.finding.context if use.finding else _NO_CONTEXT for use in uses]
    concepts = [use.finding.mention.concept_id if use.finding else "" for use in uses]
    categories = [use.finding.mention.category if use.finding else "" for use in uses]
    return Features.of(
        {
            "from the concept's name": [use.source == "name" for use in uses],
            "from a synonym": [use.source == "synonym" for use in uses],
            "from an abnormal value": [use.source == "value" for use in uses],
            "from a typical presentation": [use.source == "presentation" for use in uses],
            "fit of the presentation": [3 * math.log(use.fit) for use in uses],
            "in a measurement": [use.source == "note" and layout.in_measurement(use.offset) for use in uses],
            "words in the name": [
                math.log(use.finding.mention.text.count(" ") + 1) if use.finding else 0 for use in uses
            ],
            "word repeated": [math.log(counts.get(term) or 1) for term in terms],
            "concept repeated": [math.log(len(layout.stated.get(id, ())) or 1) for id in concepts],
            "in the headline": [layout.in_headline(offset) for offset in offsets],
            "in the first sentence": [layout.in_first_sentence(offset) for offset in offsets],
            "in a background section": [layout.in_background(offset) for offset in offsets],
            "in a label": [bool(_LABEL.match(layout.patient.note, offset)) for offset in offsets],
            **{
                f"after a cue of {cue}": [layout.follows(cue, offset) for offset in offsets]
                for cue in ("diagnosis", "complaint", "denial", "abnormality", "habit")
            },
            "in the first condition": [id == layout.first_condition for id in concepts],
            "historical": [context.historical for context in contexts],
            "doubtful": [context.uncertain or context.hypothetical for context in contexts],
            **{f"in a {kind}": [each == kind for each in categories] for kind in _CATEGORIES},
            "rare": [term.idf / 4 for term in terms],
            "usual in headings": [math.log((term.heading + 0.5) / (term.main + 3)) for term in terms],
            "usual in inclusions": [math.log((term.inclusion + 1) / (term.main + 2)) for term in terms],
            "usual in exclusions": [math.log((term.exclusion + 2) / (term.main + 2)) for term in terms],
        }
    )
