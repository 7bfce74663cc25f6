"""A transformer that gives each word a label. The NER classifier is one, and NegBERT is two."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import torch
import transformers

from ctdb.errors import CtdbError
from ctdb.neural import runtime, training
from ctdb.neural.labels import OUTSIDE, Labelled
from ctdb.neural.models import Schedule

_MOST_TOKENS = 192
_BATCH_TOKENS = 2048


class Tagger:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self._model, self._tokenizer = model, tokenizer
        self.labels: list[str] = [label for _, label in sorted(model.config.id2label.items())]
        self.marker: str = tokenizer.mask_token or "|"

    @classmethod
    def untrained(cls, schedule: Schedule, labels: Sequence[str]) -> Self:
        torch.manual_seed(schedule.seed)
        names = {"id2label": dict(enumerate(labels)), "label2id": {label: id for id, label in enumerate(labels)}}
        return cls.open(schedule.base, download=True, ignore_mismatched_sizes=True, **names)

    @classmethod
    def open(cls, name: str | Path, *, download: bool = False, **options: Any) -> Self:
        model, tokenizer = runtime.load(
            transformers.AutoModelForTokenClassification, name, download=download, **options
        )
        if not tokenizer.is_fast:
            raise CtdbError(f"The model {name} has no fast tokenizer, which tagging needs.")
        return cls(model, tokenizer)

    def frozen(self) -> Self:
        """Faster, but no longer fit to train or save."""
        runtime.for_inference(self._model)
        return self

    def save(self, folder: Path) -> None:
        self._model.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    def train(self, sentences: Sequence[Labelled], schedule: Schedule, stage: str) -> None:
        ids = {label: id for id, label in enumerate(self.labels)}
        examples = []
        for sentence, tokens, firsts in self._windows([each.words for each in sentences]):
            given = sentences[sentence].labels
            labels = {token: ids[label] for word, token in firsts.items() if (label := given[word])}
            if labels:
                examples.append((tokens, [labels.get(token, training.IGNORED) for token in range(len(tokens))]))
        training.fit(self._model, self._tokenizer, examples, schedule, stage)

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        tagged = [[OUTSIDE] * len(words) for words in sentences]
        windows = list(self._windows(sentences))
        for batch in runtime.batches([len(tokens) for _, tokens, _ in windows], _BATCH_TOKENS):
            inputs = runtime.inputs([windows[place][1] for place in batch], self._tokenizer)
            with torch.inference_mode():
                best = self._model(**inputs).logits.argmax(-1).tolist()
            for place, row in zip(batch, best, strict=True):
                sentence, _, firsts = windows[place]
                for word, token in firsts.items():
                    tagged[sentence][word] = self.labels[row[token]]
        return tagged

    def _windows(self, sentences: Sequence[Sequence[str]]) -> Iterator[tuple[int, list[int], dict[int, int]]]:
        """Pieces that fit the model: the sentence's place, the tokens, and each word's first token."""
        if not sentences:
            return
        # Joined by spaces, since byte-level tokenizers know a word by the space before it.
        encoded = self._tokenizer(
            [" ".join(words) for words in sentences],
            truncation=True,
            max_length=_MOST_TOKENS,
            return_overflowing_tokens=True,
        )
        for sentence, window in zip(encoded["overflow_to_sample_mapping"], encoded.encodings, strict=True):
            firsts, start = {}, 0
            for place, word in enumerate(sentences[sentence]):
                if (token := window.char_to_token(start)) is not None:
                    firsts[place] = token
                start += len(word) + 1
            yield sentence, window.ids, firsts
