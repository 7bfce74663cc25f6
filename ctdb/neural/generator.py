"""A text-to-text model, such as T5."""

from collections.abc import Sequence
from pathlib import Path

import torch
import transformers

from ctdb.neural import runtime, training
from ctdb.neural.models import Schedule

_TRAINING_TOKENS = 72
_MOST_TOKENS_IN = 384
_MOST_TOKENS_OUT = 24


class Generator:
    def __init__(self, name: str | Path, *, download: bool) -> None:
        self._model, self._tokenizer = runtime.load(transformers.AutoModelForSeq2SeqLM, name, download=download)

    def train(self, pairs: Sequence[tuple[str, str]], schedule: Schedule, stage: str) -> None:
        sources, targets = zip(*pairs, strict=True)
        examples = zip(self._ids(sources, _TRAINING_TOKENS), self._ids(targets, _MOST_TOKENS_OUT), strict=True)
        training.fit(self._model, self._tokenizer, list(examples), schedule, stage)

    def save(self, folder: Path) -> None:
        self._model.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    def write(self, source: str, count: int) -> list[str]:
        """The likeliest outputs of a beam search, which draws no random numbers."""
        with torch.inference_mode():
            rows = runtime.for_inference(self._model).generate(
                **runtime.inputs(self._ids([source], _MOST_TOKENS_IN), self._tokenizer),
                num_beams=count,
                num_return_sequences=count,
                max_new_tokens=_MOST_TOKENS_OUT,
                do_sample=False,
            )
        return list(self._tokenizer.batch_decode(rows, skip_special_tokens=True))

    def _ids(self, texts: Sequence[str], most: int) -> list[list[int]]:
        return list(self._tokenizer(list(texts), truncation=True, max_length=most)["input_ids"])
