"""The rules beside the trained models, on the Leaf Clinical Trials corpus (Dobbins et al., Sci Data 2022, CC BY 4.0).

    ctdb train ner LCT_DIR --hold-out 3
    ctdb train negation abstracts.xml full_papers.xml
    python benchmarks/lct_neural.py LCT_DIR --part held-out

Entities are strict: both ends and the type must agree. The dictionary has categories in place of LCT's types, so its
mention counts as right under any type that covers its category. Negation is scored as in lct_negation.py.
"""

import argparse
from collections.abc import Sequence

import brat
import lct_negation

from ctdb.language.extraction import RULES, Extractor
from ctdb.neural import models, negbert, ner
from ctdb.neural.entity_types import categories_of
from ctdb.neural.extractor import NeuralExtractor
from ctdb.neural.labels import Score, Typed


def gold_entities(document: brat.Document) -> set[Typed]:
    return {
        Typed(each.start, each.end, each.type) for each in document.entities.values() if each.type in lct_negation.TYPES
    }


def mention_score(documents: Sequence[brat.Document], extractor: Extractor) -> Score:
    found: set[object] = set()
    for document in documents:
        gold = gold_entities(document)
        for mention in extractor.find_mentions(document.text):
            span = mention.start, mention.end
            fitting = (
                each for each in sorted(gold) if each[:2] == span and mention.category in categories_of(each.type)
            )
            found.add((document.nct_id, next(fitting, span)))
    return Score.of(found, {(each.nct_id, entity) for each in documents for entity in gold_entities(each)})


def classifier_score(documents: Sequence[brat.Document], extractor: NeuralExtractor) -> Score:
    return Score.of(
        {(each.nct_id, entity) for each in documents for entity in extractor.entities(each.text)},
        {(each.nct_id, entity) for each in documents for entity in gold_entities(each)},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    brat.add_arguments(parser)
    arguments = parser.parse_args()
    documents = list(brat.documents(arguments.lct, arguments.part))
    print(f"Entities, dictionary: {mention_score(documents, RULES)}")
    if models.digest(ner.PART):
        extractor = NeuralExtractor(ner.trained(), None)
        print(f"Entities, classifier: {classifier_score(documents, extractor)}")
        print(f"Entities, dictionary and the classifier's linked ones: {mention_score(documents, extractor)}")
    extractors: dict[str, Extractor] = {"rules": RULES}
    for name, part in (("NegBERT", negbert.UNADAPTED_PART), ("NegBERT adapted", negbert.PART)):
        if models.digest(part):
            extractors[name] = NeuralExtractor(None, negbert.trained(part))
    for name, each in extractors.items():
        for row, score in lct_negation.scores(documents, each).items():
            print(f"Negation, {name}, {row}: {score}")


if __name__ == "__main__":
    main()
