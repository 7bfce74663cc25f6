"""Where trained models live, and whether they can run here."""

import hashlib
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from ctdb import settings
from ctdb.errors import CtdbError

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
GENERATOR = "google/flan-t5-small"
# The trained parts that each extractor adds to the rules.
EXTRACTORS = {"rules": (), "ner": ("ner",), "negation": ("negation",), "neural": ("ner", "negation")}

# Takes a stage's name, how much of it is done, and its size.
Progress = Callable[[str, int, int], None]

_DIGEST = "digest.txt"


@dataclass(frozen=True, slots=True)
class Schedule:
    """How to train. `base` is a hub name or a folder."""

    base: str
    epochs: int
    learning_rate: float
    seed: int
    progress: Progress


def require_extra() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise CtdbError("This needs torch and transformers. Install them with: pip install 'ctdb[neural]'")


def folder(part: str) -> Path:
    return settings.home() / "models" / part


def digest(part: str) -> str | None:
    """Names the weights of a trained part. None when it is not trained."""
    path = folder(part) / _DIGEST
    return path.read_text(encoding="ascii") if path.exists() else None


@contextmanager
def replacing(part: str) -> Iterator[Path]:
    """A new folder, which takes the place of the part's only once it is complete."""
    target = folder(part)
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".training-") as scratch:
        new = Path(scratch, "new")
        new.mkdir()
        yield new
        weights = hashlib.sha256()
        for path in sorted(new.rglob("*.safetensors")):
            weights.update(path.read_bytes())
        (new / _DIGEST).write_text(weights.hexdigest()[:12], encoding="ascii")
        if target.exists():
            shutil.move(target, Path(scratch, "old"))
        new.rename(target)


@cache
def warn_once(message: str) -> None:
    logging.getLogger("ctdb").warning(message)
