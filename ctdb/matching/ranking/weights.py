"""The weights of the four linear models, as JSON that a person can read."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctdb import settings
from ctdb.errors import CtdbError

SHIPPED = Path(__file__).with_name("weights.json")

EXCLUDED = "excluded by a criterion"
# Whatever judgments suggest, an excluded trial goes below a possible one of like relevance.
_LEAST_DEMOTION = 0.5

Floats = NDArray[np.float64]
Model = Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Features:
    """A row for each word, problem or trial, and a named column for each thing known of it."""

    names: tuple[str, ...]
    values: Floats

    @classmethod
    def of(cls, columns: Mapping[str, ArrayLike]) -> "Features":
        return cls(tuple(columns), np.array(list(columns.values()), float).T)

    def scores(self, model: Model) -> Floats:
        return np.asarray(self.values @ [model.get(name, 0.0) for name in self.names])


@dataclass(frozen=True, slots=True)
class Weights:
    """`embeddings` and `keywords` are added to `trials` when that neural part is in use."""

    words: Model = field(default_factory=dict)
    problems: Model = field(default_factory=dict)
    eligibility: Model = field(default_factory=dict)
    trials: Model = field(default_factory=dict)
    embeddings: Model = field(default_factory=dict)
    keywords: Model = field(default_factory=dict)

    @property
    def demotion(self) -> float:
        """What an excluded trial's score loses."""
        return max(-self.trials.get(EXCLUDED, 0), _LEAST_DEMOTION)

    def reranker(self, neural_parts: Iterable[str]) -> Model:
        model = dict(self.trials)
        for part in neural_parts:
            model |= {name: model.get(name, 0) + weight for name, weight in getattr(self, part).items()}
        return model

    def save(self, path: Path) -> None:
        rounded = {part: {name: round(each, 3) for name, each in model.items()} for part, model in asdict(self).items()}
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f"{path.name}.new")
        unfinished.write_text(json.dumps(rounded, indent=2) + "\n", encoding="utf-8")
        unfinished.replace(path)


def trained_path() -> Path:
    """Where `ctdb train ranker` saves."""
    return settings.home() / "ranker.json"


def current() -> Weights:
    return read(trained_path()) if trained_path().exists() else shipped()


@cache
def shipped() -> Weights:
    return read(SHIPPED)


def read(path: Path) -> Weights:
    try:
        parts = json.loads(path.read_bytes())
        if all(math.isfinite(weight) for model in parts.values() for weight in model.values()):
            return Weights(**parts)
    except (ValueError, TypeError, AttributeError):
        pass
    raise CtdbError(f"{path} does not hold a ranker's weights. Delete it, or run `ctdb train ranker` again.")
