"""Adapts NegBERT to trials and notes, on sentences whose entities the rules have labelled."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlalchemy import Connection, text

from ctdb.errors import CtdbError
from ctdb.language.context import Genre, context_of
from ctdb.language.context.sentences import sentences
from ctdb.language.extraction import RULES
from ctdb.language.facts import Span
from ctdb.neural import models
from ctdb.neural.bioscope import Annotated, Negation
from ctdb.neural.labels import Sentence, overlap
from ctdb.neural.negbert import UNADAPTED_PART, NegBert, trained

_EPOCHS = 3
_RATE_SHARE = 0.5

_CRITERIA = text("""
    SELECT text FROM ctdb.criteria WHERE id IN (SELECT criterion_id FROM ctdb.entities)
    ORDER BY md5(nct_id || position || :seed) LIMIT :count
""")


def draw(connection: Connection, notes: Sequence[str], count: int, seed: int) -> list[Annotated]:
    """Sentences with an entity, at random. Notes fill up to half, or a registry's criteria would drown them."""
    chance = random.Random(seed)
    from_notes = [each for note in notes for each in _labelled(note, "note")]
    drawn = chance.sample(from_notes, min(len(from_notes), count // 2))
    criteria = connection.scalars(_CRITERIA, {"count": count, "seed": str(seed)})
    from_criteria = [each for criterion in criteria for each in _labelled(criterion, "criterion")]
    drawn += chance.sample(from_criteria, min(len(from_criteria), count - len(drawn)))
    if not any(each.negations for each in drawn):
        raise CtdbError("The sentences drawn hold no negation to learn from. Load more trials, or raise --sentences.")
    return drawn


def adapt(drawn: Sequence[Annotated], schedule: models.Schedule) -> NegBert:
    schedule.progress("Labelling sentences", 0, 1)
    known = trained(UNADAPTED_PART).find_cues([Sentence.of(each.text) for each in drawn])
    schedule.progress("Labelling sentences", 1, 1)
    # The rules report only cues that negate an entity. The others are cues all the same, with none in their scope.
    completed = [
        replace(each, negations=(*each.negations, *(Negation(cue, ()) for cue in cues if _is_new(cue, each))))
        for each, cues in zip(drawn, known, strict=True)
    ]
    model = NegBert.open(models.folder(UNADAPTED_PART))
    gentler = replace(
        schedule, epochs=min(schedule.epochs, _EPOCHS), learning_rate=schedule.learning_rate * _RATE_SHARE
    )
    model.train(completed, gentler, "Adapting")
    return model


def _is_new(cue: Span, sentence: Annotated) -> bool:
    return not any(overlap(cue, negation.cue) for negation in sentence.negations)


def _labelled(words: str, genre: Genre) -> Iterator[Annotated]:
    for span in sentences(words):
        sentence = words[slice(*span)]
        targets = [(mention.start, mention.end) for mention in RULES.find_mentions(sentence)]
        scopes: dict[Span, list[Span]] = {}
        for target, cues in zip(targets, RULES.read_context(sentence, targets, genre), strict=True):
            for cue in cues:
                if cue.category == "negated":
                    scopes.setdefault((cue.start, cue.end), []).extend([target] * context_of(cues).negated)
        if targets:
            negations = tuple(Negation(cue, tuple(scope)) for cue, scope in scopes.items())
            yield Annotated("", sentence, negations, judged=tuple(targets))
