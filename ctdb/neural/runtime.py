"""Loading a model, and running it as fast as the hardware allows."""

import multiprocessing
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any

import torch
import transformers

from ctdb.errors import CtdbError

# Their notices about fresh layers and their progress bars would bury ours.
_logging: Any = transformers.logging
_logging.set_verbosity_error()
_logging.disable_progress_bar()
if multiprocessing.parent_process():
    torch.set_num_threads(1)  # there is a worker for each core


@cache
def device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


@cache
def has_fast_bfloat16() -> bool:
    """Where it is emulated, it is slower than float32."""
    if device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device().type == "cpu" and bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


def mixed_precision() -> AbstractContextManager[Any]:
    return torch.autocast("cuda" if device().type == "cuda" else "cpu", torch.bfloat16, enabled=has_fast_bfloat16())


def load(kind: Any, name: str | Path, *, download: bool, **options: Any) -> tuple[Any, Any]:
    """A model of an Auto class, and its tokenizer. Without `download` the network is not touched."""
    try:
        model = kind.from_pretrained(name, local_files_only=not download, **options)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, local_files_only=not download)
    except Exception as error:  # the hub, the weights' format and each architecture raise their own kinds
        cause = str(error).strip().partition("\n")[0][:200] if download or Path(name).exists() else "it is not here"
        raise CtdbError(f"Cannot load the model {name}: {cause.rstrip('.')}.") from None
    return model.float().to(device()), tokenizer


def for_inference(model: Any) -> Any:
    return (model.bfloat16() if has_fast_bfloat16() else model).eval()


def batches(lengths: Sequence[float], tokens: int) -> Iterator[list[int]]:
    """Places of texts of similar length, so that little is padding, with about `tokens` in a batch."""
    batch: list[int] = []
    for place in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[place] > tokens:
            yield batch
            batch = []
        batch.append(place)
    if batch:
        yield batch


def padded(rows: Sequence[Sequence[int]], filler: int) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[filler] * (width - len(row))] for row in rows], device=device())


def inputs(rows: Sequence[Sequence[int]], tokenizer: Any) -> dict[str, torch.Tensor]:
    mask = padded([[1] * len(row) for row in rows], 0)
    return {"input_ids": padded(rows, tokenizer.pad_token_id or 0), "attention_mask": mask}
