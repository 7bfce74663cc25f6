"""The extractor that adds the NER classifier, NegBERT or both to the rules."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ctdb.language.context import Cue, Genre, context_of
from ctdb.language.context.sentences import sentences
from ctdb.language.extraction import Rules
from ctdb.language.facts import Mention, Span
from ctdb.neural import ner
from ctdb.neural.bioscope import Negation
from ctdb.neural.entity_types import categories_of
from ctdb.neural.labels import Sentence, Typed, overlap
from ctdb.neural.linking import link
from ctdb.neural.negbert import NegBert, negating_cue

if TYPE_CHECKING:
    from ctdb.neural.tagger import Tagger

# The context under which a mention takes no part in a verdict.
_DOUBT: dict[Genre, str] = {"criterion": "hypothetical", "note": "uncertain"}


class NeuralExtractor(Rules):
    def __init__(self, classifier: "Tagger | None", negbert: NegBert | None) -> None:
        self._classifier, self._negbert = classifier, negbert
        self._read: dict[str, tuple[list[Typed], list[Negation]]] = {}

    def expect(self, texts: Sequence[str]) -> None:
        entities = ner.find_entities(self._classifier, texts) if self._classifier else [[] for _ in texts]
        self._read = {text: (own, []) for text, own in zip(texts, entities, strict=True)}
        if self._negbert:
            pieces = [(text, Sentence.of(text, span)) for text in self._read for span in sentences(text)]
            for (text, _), found in zip(
                pieces, self._negbert.find_negations([each for _, each in pieces]), strict=True
            ):
                self._read[text][1].extend(found)

    def entities(self, text: str) -> list[Typed]:
        """All that the classifier finds, linked or not."""
        return self._reading(text)[0]

    def negating_cues(self, text: str, targets: Sequence[Span]) -> list[Span | None]:
        """NegBERT's own answer for each target."""
        negations = self._reading(text)[1]
        return [negating_cue(negations, target) for target in targets]

    def find_mentions(self, text: str) -> list[Mention]:
        """A linked entity takes the place of shorter names inside it, as a longer name of the dictionary's would."""
        mentions = super().find_mentions(text)
        for entity in self.entities(text):
            touched = [each for each in mentions if overlap((each.start, each.end), entity[:2])]
            if all(_is_inside(each, entity) for each in touched) and (linked := link(text, entity)):
                mentions = [*(each for each in mentions if each not in touched), linked]
        return sorted(mentions, key=lambda mention: mention.start)

    def find_unlinked(self, text: str) -> list[Mention]:
        entities = self.entities(text)
        linked = [(each.start, each.end) for each in self.find_mentions(text)] if entities else []
        return [
            Mention(start, end, text[start:end], "", categories_of(type)[0])
            for start, end, type in entities
            if not any(overlap((start, end), span) for span in linked)
        ]

    def read_context(self, text: str, targets: Sequence[Span], genre: Genre) -> list[tuple[Cue, ...]]:
        """NegBERT says what is negated. Where the rules say otherwise, the target is also in doubt."""
        governing = super().read_context(text, targets, genre)
        if not self._negbert:
            return governing
        for place, cue in enumerate(self.negating_cues(text, targets)):
            if bool(cue) != context_of(governing[place]).negated:
                kept = [each for each in governing[place] if each.category != "negated"]
                added = [Cue(_DOUBT[genre], *targets[place]), *([Cue("negated", *cue)] if cue else [])]
                governing[place] = tuple(sorted(kept + added, key=lambda each: (each.start, each.category)))
        return governing

    def _reading(self, text: str) -> tuple[list[Typed], list[Negation]]:
        if text not in self._read:
            self.expect([text])
        return self._read[text]


def _is_inside(mention: Mention, entity: Typed) -> bool:
    return entity.start <= mention.start and mention.end <= entity.end and (mention.start, mention.end) != entity[:2]
