"""NegBERT (Khandelwal and Sawant, LREC 2020): one tagger finds the cues, and a second the scope of each marked cue."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ctdb.language.facts import Span
from ctdb.neural import models
from ctdb.neural.bioscope import Annotated, Negation
from ctdb.neural.labels import OUTSIDE, Labelled, Score, Sentence, Typed, labels_for, overlap
from ctdb.neural.models import Schedule

if TYPE_CHECKING:
    from ctdb.neural.tagger import Tagger

PART = "negation"
UNADAPTED_PART = "negation-bioscope"

_CUE, _SCOPE = "cue", "scope"
# A scope is sought this many words to each side, so that the marked cue stays in the tagger's window.
_REACH = 50
# Cues are a few dozen words, learned long before scopes are.
_CUE_EPOCHS_IN = 3


@dataclass(frozen=True, slots=True)
class _Marked:
    """The words around one cue, with a marker on each side of it. `spans` is None for the cue and the markers."""

    words: list[str]
    spans: list[Span | None]


@dataclass(frozen=True)
class NegBert:
    cues: "Tagger"
    scopes: "Tagger"

    @classmethod
    def untrained(cls, schedule: Schedule) -> Self:
        from ctdb.neural.tagger import Tagger

        return cls(Tagger.untrained(schedule, labels_for([_CUE])), Tagger.untrained(schedule, [OUTSIDE, _SCOPE]))

    @classmethod
    def open(cls, folder: Path) -> Self:
        from ctdb.neural.tagger import Tagger

        return cls(Tagger.open(folder / "cues"), Tagger.open(folder / "scopes"))

    def frozen(self) -> Self:
        return type(self)(self.cues.frozen(), self.scopes.frozen())

    def save(self, folder: Path) -> None:
        self.cues.save(folder / "cues")
        self.scopes.save(folder / "scopes")

    def train(self, sentences: Sequence[Annotated], schedule: Schedule, stage: str) -> None:
        negated = [each for each in sentences if each.negations]
        plain = [each for each in sentences if not each.negations]
        # Most sentences have no cue, and more of those than this teach nothing more.
        plain = random.Random(schedule.seed).sample(plain, min(len(plain), len(negated)))
        cues = [
            Sentence.of(each.text).labelled(Typed(*negation.cue, _CUE) for negation in each.negations)
            for each in negated + plain
        ]
        self.cues.train(cues, replace(schedule, epochs=max(1, schedule.epochs // _CUE_EPOCHS_IN)), f"{stage} cues")
        scopes = [self._scope_example(each, negation) for each in negated for negation in each.negations]
        self.scopes.train(scopes, schedule, f"{stage} scopes")

    def find_cues(self, sentences: Sequence[Sentence]) -> list[list[Span]]:
        tagged = self.cues.tag([each.words for each in sentences])
        return [[cue[:2] for cue in each.typed(labels)] for each, labels in zip(sentences, tagged, strict=True)]

    def find_negations(
        self, sentences: Sequence[Sentence], cues: Sequence[Sequence[Span]] | None = None
    ) -> list[list[Negation]]:
        """A scope lists its words one by one, without the cue's."""
        asked = [
            (place, cue, self._marked(sentences[place], cue))
            for place, own in enumerate(self.find_cues(sentences) if cues is None else cues)
            for cue in own
        ]
        found: list[list[Negation]] = [[] for _ in sentences]
        tagged = self.scopes.tag([marked.words for _, _, marked in asked])
        for (place, cue, marked), labels in zip(asked, tagged, strict=True):
            scope = (span for span, label in zip(marked.spans, labels, strict=True) if span and label == _SCOPE)
            found[place].append(Negation(cue, tuple(scope)))
        return found

    def scores(self, gold: Sequence[Annotated]) -> dict[str, Score]:
        """Counted in words, as NegBERT's are. A cue's own words are left out of its scope."""
        sentences = [Sentence.of(each.text) for each in gold]
        wanted = [each.negations for each in gold]
        found = self.find_negations(sentences)
        given_cues = self.find_negations(sentences, [[negation.cue for negation in each] for each in wanted])

        def cue_words(negations: Iterable[Sequence[Negation]]) -> set[object]:
            return {
                (place, word)
                for place, own in enumerate(negations)
                for each in own
                for word in sentences[place].places(each.cue)
            }

        def scope_words(negations: Iterable[Sequence[Negation]]) -> set[object]:
            return {
                (place, each.cue, word)
                for place, own in enumerate(negations)
                for each in own
                for word in sentences[place].spans
                if _touches(word, each.scope) and not overlap(word, each.cue)
            }

        return {
            "Cues": Score.of(cue_words(found), cue_words(wanted)),
            "Scopes of the given cues": Score.of(scope_words(given_cues), scope_words(wanted)),
            "Scopes of its own cues": Score.of(scope_words(found), scope_words(wanted)),
        }

    def _marked(self, sentence: Sentence, cue: Span) -> _Marked:
        places = sentence.places(cue) or [0]
        first, stop = places[0], places[-1] + 1
        before, after = slice(max(0, first - _REACH), first), slice(stop, stop + _REACH)
        middle = [self.scopes.marker, *sentence.words[first:stop], self.scopes.marker]
        return _Marked(
            [*sentence.words[before], *middle, *sentence.words[after]],
            [*sentence.spans[before], *(None for _ in middle), *sentence.spans[after]],
        )

    def _scope_example(self, sentence: Annotated, negation: Negation) -> Labelled:
        def label(word: Span | None) -> str | None:
            if word is None or (sentence.judged is not None and not _touches(word, sentence.judged)):
                return None
            return _SCOPE if _touches(word, negation.scope) else OUTSIDE

        marked = self._marked(Sentence.of(sentence.text), negation.cue)
        return Labelled(marked.words, [label(word) for word in marked.spans])


def trained(part: str = PART) -> NegBert:
    return NegBert.open(models.folder(part)).frozen()


def negating_cue(negations: Iterable[Negation], target: Span) -> Span | None:
    """The nearest cue whose scope holds most of a target. One inside it is part of its name: "non-small cell"."""
    start, end = target
    cues = [
        each.cue
        for each in negations
        if each.scope
        and each.scope[0][0] < end
        and start < each.scope[-1][1]
        and not overlap(each.cue, target)
        and 2 * sum(min(high, end) - max(low, start) + 1 for low, high in each.scope if overlap((low, high), target))
        > end - start
    ]
    return min(cues, key=lambda cue: max(start - cue[1], cue[0] - end), default=None)


def _touches(word: Span, spans: Iterable[Span]) -> bool:
    return any(overlap(word, span) for span in spans)
