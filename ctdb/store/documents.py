"""A trial as the search sees it: fields of tokens, and a BM25 vector for each index."""

from collections.abc import Mapping, Sequence

import numpy as np

from ctdb.language.facts import Kind
from ctdb.language.reading import Reading
from ctdb.language.requirements import Entity
from ctdb.language.vocabulary import find_mentions
from ctdb.store import marks
from ctdb.store.indexes import INDEXES
from ctdb.store.lexicon import Lexicon, Token, words
from ctdb.store.sparse import pack

Fields = Mapping[str, Sequence[Token]]


def fields_of(reading: Reading) -> Fields:
    trial = reading.trial
    return {
        "title": words(trial.brief_title),
        "conditions": words(" ".join(trial.conditions)),
        "keywords": words(" ".join(trial.keywords + trial.mesh_terms)),
        "official title": words(trial.official_title or ""),
        "summary": words(trial.brief_summary or ""),
        "description": words(trial.detailed_description or ""),
        "inclusion": _criteria_words(reading, "inclusion"),
        "exclusion": _criteria_words(reading, "exclusion"),
        "entities": [
            marks.entity_mark(entity.mention.concept_id, _is_unwanted(entity, each.criterion.kind == "exclusion"))
            for each in reading.requirements
            for entity in each.entities
        ],
        "subjects": [
            mention.concept_id
            for mentions in (*reading.conditions, reading.title, find_mentions(trial.official_title or ""))
            for mention in mentions
            if mention.category in marks.SUBJECT_CATEGORIES
        ],
        "metadata": [
            *marks.age_marks(trial.age_years),
            *marks.sex_marks(trial.sex),
            *{mark for each in reading.requirements for limit in each.ranges for mark in marks.range_marks(limit)},
        ],
    }


def _criteria_words(reading: Reading, kind: Kind) -> Sequence[Token]:
    return words(" ".join(each.criterion.text for each in reading.requirements if each.criterion.kind == kind))


def vectors_of(fields: Fields, lexicon: Lexicon) -> dict[str, bytes]:
    """Each index's vector, in pgvector's binary form."""
    counts = {name: lexicon.count(tokens) for name, tokens in fields.items()}
    vectors = {}
    for name, index in INDEXES.items():
        frequencies: dict[int, float] = {}
        for field, weight in index.field_weights.items():
            for term, count in counts[field].items():
                frequencies[term] = frequencies.get(term, 0) + weight * count
        terms = np.fromiter(frequencies, np.int32, len(frequencies))
        vectors[name] = pack(terms, index.saturation(np.fromiter(frequencies.values(), float, len(terms))))
    return vectors


def _is_unwanted(entity: Entity, under_exclusion: bool) -> bool:
    """A negation reverses an exclusion, unless it only repeats it: "pregnant women are excluded"."""
    if entity.context.negated:
        return not under_exclusion or entity.wanted is False
    return under_exclusion
