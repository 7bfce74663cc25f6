"""Texts to vectors of unit length."""

import hashlib
from collections.abc import Sequence

import torch
import transformers

from ctdb.neural import runtime

_BATCH_TOKENS = 2048


class Encoder:
    def __init__(self, name: str, pooling: str, *, download: bool) -> None:
        model, self._tokenizer = runtime.load(transformers.AutoModel, name, download=download)
        # Enough to tell when a name has come to mean other weights. A pooler may be drawn afresh at each load.
        sample = [each.flatten()[:16].tolist() for key, each in model.named_parameters() if "pooler" not in key]
        self.digest = hashlib.sha256(repr(sample).encode()).hexdigest()[:12]
        self._model = runtime.for_inference(model)
        self._pooling = pooling

    def encode(self, texts: Sequence[str], most_tokens: int) -> list[list[float]]:
        rows = self._tokenizer(list(texts), truncation=True, max_length=most_tokens)["input_ids"] if texts else []
        vectors: dict[int, list[float]] = {}
        for batch in runtime.batches([len(row) for row in rows], _BATCH_TOKENS):
            inputs = runtime.inputs([rows[place] for place in batch], self._tokenizer)
            with torch.inference_mode():
                states = self._model(**inputs).last_hidden_state.float()
            pooled = states[:, 0] if self._pooling == "cls" else (states * inputs["attention_mask"][..., None]).sum(1)
            vectors.update(zip(batch, torch.nn.functional.normalize(pooled).tolist(), strict=True))
        return [vectors[place] for place in range(len(rows))]
