"""Scores the default run on topics that its weights were not fitted on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ctdb.errors import CtdbError
from ctdb.matching import default
from ctdb.matching.evaluation import Scores, score
from ctdb.matching.ranking.search import EVERY_STATUS, SECOND_POOL
from ctdb.matching.ranking.training import Topic, fit
from ctdb.matching.ranking.weights import Weights, shipped


def splits(sets: Sequence[Sequence[Topic]], folds: int) -> Iterator[tuple[list[Topic], list[Topic]]]:
    """The topics to fit on, and those held out: a run of neighbours from each set, as like topics stand together."""
    for fold in range(folds):
        held = [each for topics in sets for place, each in enumerate(topics) if place * folds // len(topics) == fold]
        yield [each for topics in sets for each in topics if each not in held], held


def ranked(topic: Topic, weights: Weights, top: int = SECOND_POOL) -> list[str]:
    hits = default.rank(topic.search.connection, topic.patient, replace(EVERY_STATUS, top=top), weights)
    return [hit.nct_id for hit in hits]


def compare_with_shipped(topics: Sequence[Topic], folds: int) -> tuple[Scores, Scores]:
    """The top ten with the shipped weights, and with weights refitted on the other folds."""
    if len(topics) < folds:
        raise CtdbError(f"{folds} folds need at least {folds} topics with a relevant trial, not {len(topics)}.")
    refitted: dict[str, list[str]] = {}
    for training, held in splits([topics], folds):
        weights, _ = fit(training, shipped())
        refitted |= {each.patient.id: ranked(each, weights, 10) for each in held}
    before = {each.patient.id: ranked(each, shipped(), 10) for each in topics}
    qrels = {each.patient.id: dict(each.grades) for each in topics}
    return score("shipped", before, qrels), score("refitted", refitted, qrels)
