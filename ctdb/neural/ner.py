"""The NER classifier: training it, adopting a ready one, and finding entities with it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ctdb.errors import CtdbError
from ctdb.neural import models
from ctdb.neural.brat import Document
from ctdb.neural.entity_types import categories_of
from ctdb.neural.labels import Score, Typed, labels_for, lines, type_of

if TYPE_CHECKING:
    from ctdb.neural.tagger import Tagger

PART = "ner"


def train(documents: Sequence[Document], schedule: models.Schedule) -> None:
    from ctdb.neural.tagger import Tagger

    types = {entity.type for document in documents for entity in document.entities}
    if not types:
        raise CtdbError("There is no entity of a type that ctdb uses, such as Condition or Drug, to train on.")
    sentences = [line.labelled(document.entities) for document in documents for line in lines(document.text)]
    with models.replacing(PART) as folder:
        tagger = Tagger.untrained(schedule, labels_for(types))
        tagger.train(sentences, schedule, "Learning entities")
        tagger.save(folder)


def adopt(name: str) -> list[str]:
    """Keeps a copy of a ready token classifier. Returns those of its types that will be used."""
    from ctdb.neural.tagger import Tagger

    tagger = Tagger.open(name, download=True)
    types = sorted({type_of(label) for label in tagger.labels})
    used = [type for type in types if categories_of(type)]
    if not used:
        raise CtdbError(f"The model {name} finds no clinical entities: its labels are {', '.join(types[:8])}.")
    with models.replacing(PART) as folder:
        tagger.save(folder)
    return used


def trained() -> "Tagger":
    from ctdb.neural.tagger import Tagger

    return Tagger.open(models.folder(PART)).frozen()


def find_entities(tagger: "Tagger", texts: Sequence[str]) -> list[list[Typed]]:
    sentences = [(place, line) for place, text in enumerate(texts) for line in lines(text)]
    found: list[list[Typed]] = [[] for _ in texts]
    for (place, line), labels in zip(sentences, tagger.tag([line.words for _, line in sentences]), strict=True):
        found[place] += [entity for entity in line.typed(labels) if categories_of(entity.type)]
    return found


def score(tagger: "Tagger", documents: Sequence[Document]) -> Score:
    """Strict: both ends and the type must agree."""
    found = find_entities(tagger, [document.text for document in documents])
    return Score.of(
        {(place, entity) for place, entities in enumerate(found) for entity in entities},
        {(place, entity) for place, document in enumerate(documents) for entity in document.entities},
    )
