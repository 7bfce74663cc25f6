"""The one training loop."""

import random
from collections.abc import Sequence
from typing import Any

import torch
import transformers

from ctdb.neural import runtime
from ctdb.neural.models import Schedule

IGNORED = -100  # the label that torch's loss skips
_BATCH_TOKENS = 512
_WARM_UP = 0.1


def fit(
    model: Any, tokenizer: Any, examples: Sequence[tuple[list[int], list[int]]], schedule: Schedule, stage: str
) -> None:
    """Trains on pairs of token ids and labels."""
    chance = random.Random(schedule.seed)
    torch.manual_seed(schedule.seed)
    steps: list[list[int]] = []
    for _ in range(schedule.epochs):
        # The jitter gives each epoch other batches.
        epoch = list(runtime.batches([len(ids) + 3 * chance.random() for ids, _ in examples], _BATCH_TOKENS))
        steps += chance.sample(epoch, len(epoch))
    # Half of a small model's weights are word vectors, of which a batch uses few.
    model.get_input_embeddings().requires_grad_(False)
    weights = [each for each in model.parameters() if each.requires_grad]
    optimizer = torch.optim.AdamW(weights, schedule.learning_rate, fused=True)
    rates = transformers.get_scheduler("linear", optimizer, int(_WARM_UP * len(steps)), len(steps))
    model.train()
    for done, batch in enumerate(steps, 1):
        ids, labels = zip(*(examples[place] for place in batch), strict=True)
        with runtime.mixed_precision():
            loss = model(**runtime.inputs(ids, tokenizer), labels=runtime.padded(labels, IGNORED)).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        rates.step()
        optimizer.zero_grad()
        schedule.progress(stage, done, len(steps))
    model.eval()
