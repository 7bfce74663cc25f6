"""Fits the linear models. Each is drawn toward a prior, so that a few topics cannot move it far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax

from ctdb.matching.ranking.query import Query
from ctdb.matching.ranking.weights import Features, Floats, Model

_WORD_PULL, _PROBLEM_PULL, _TRIAL_PULL = 0.01, 0.02, 0.007
# With fewer topics than the pulls were chosen for, the prior counts for more.
_USUAL_TOPICS = 80
_ROUNDS = 3
_PAIRS = 600

Loss = Callable[[Floats], tuple[float, Floats]]


@dataclass(frozen=True, slots=True)
class Example:
    """One topic: candidates, the gain of each, and how much the topic counts."""

    features: Features
    gains: Floats
    importance: float


@dataclass(frozen=True, slots=True)
class WordExample:
    """`matches` is trials by the query's terms: saturation times IDF."""

    query: Query
    matches: NDArray[np.float32]
    gains: Floats
    importance: float


def fit_words(examples: Sequence[WordExample], prior: Model) -> Model:
    """Softmax cross-entropy of BM25 under the word weights. The last parameter is the log of its temperature."""
    examples = [each for each in examples if each.gains.any()]
    if not examples:
        return prior
    names, total = examples[0].query.occurrences.names, sum(each.importance for each in examples)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        value, gradient = 0.0, np.zeros_like(parameters)
        for each in examples:
            query, share, target = each.query, each.importance / total, each.gains / each.gains.sum()
            uses = np.exp(query.occurrences.values @ parameters[:-1])
            weights = np.bincount(query.places, uses)
            squared_length = weights**2 @ query.plain.idf**2
            scale = np.exp(parameters[-1]) / np.sqrt(squared_length)
            scores = scale * (each.matches @ weights.astype(np.float32)).astype(float)
            errors = softmax(scores) - target
            by_term = scale * (errors.astype(np.float32) @ each.matches)
            by_term = by_term - errors @ scores * weights * query.plain.idf**2 / squared_length
            value += share * (logsumexp(scores) - target @ scores)
            gradient += share * np.r_[(by_term[query.places] * uses) @ query.occurrences.values, errors @ scores]
        return value, gradient

    start = np.r_[_vector(names, prior), 0.5]
    return _model(names, _minimized(loss, start, start, _WORD_PULL, len(examples))[:-1])


def fit_problems(examples: Sequence[Example], prior: Model) -> Model:
    """Softmax cross-entropy."""
    examples = [each for each in examples if each.gains.any()]
    if not examples:
        return prior
    names, total = examples[0].features.names, sum(each.importance for each in examples)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        value, gradient = 0.0, np.zeros_like(parameters)
        for each in examples:
            scores, target = each.features.values @ parameters, each.gains / each.gains.sum()
            chances = softmax(scores)
            value -= each.importance / total * target @ np.log(chances + 1e-300)
            gradient += each.importance / total * (chances - target) @ each.features.values
        return value, gradient

    start = _vector(names, prior)
    return _model(names, _minimized(loss, start, start, _PROBLEM_PULL, len(examples)))


def fit_trials(examples: Sequence[Example], prior: Model) -> Model:
    """LambdaRank (Burges, Ragno and Le, 2006): logistic loss on pairs, drawn by what swapping them does to DCG."""
    examples = [each for each in examples if np.ptp(each.gains) > 0]
    if not examples:
        return prior
    names = examples[0].features.names
    shares = np.repeat([each.importance for each in examples], _PAIRS)
    shares = shares / shares.sum()
    start = parameters = _vector(names, prior)
    fits = []
    for _ in range(_ROUNDS + 1):
        pairs = np.vstack([_pairs(each, parameters) for each in examples])

        def loss(parameters: Floats, pairs: Floats = pairs) -> tuple[float, Floats]:
            margins = pairs @ parameters
            return shares @ np.logaddexp(0, -margins), -(shares * expit(-margins)) @ pairs

        parameters = _minimized(loss, parameters, start, _TRIAL_PULL, len(examples))
        fits.append(parameters)
    # The first round's pairs came from the prior's order. The later rounds swing about their mean.
    return _model(names, np.mean(fits[1:], axis=0))


def _pairs(example: Example, parameters: Floats) -> Floats:
    """The better trial's features less the worse one's, for evenly spaced draws."""
    values, gains = example.features.values, example.gains
    discounts = 1 / np.log2(np.argsort(np.argsort(-values @ parameters, kind="stable")) + 3)
    relevant = np.flatnonzero(gains)
    swaps = np.cumsum(np.maximum(gains[relevant, None] - gains, 0) * np.abs(discounts[relevant, None] - discounts))
    better, worse = np.divmod(np.searchsorted(swaps, (np.arange(_PAIRS) + 0.5) / _PAIRS * swaps[-1]), len(gains))
    return np.asarray(values[relevant[better]] - values[worse])


def _minimized(loss: Loss, start: Floats, prior: Floats, pull: float, topics: int) -> Floats:
    pull *= max(_USUAL_TOPICS / topics, 1)

    def pulled(parameters: Floats) -> tuple[float, Floats]:
        value, gradient = loss(parameters)
        away = parameters - prior
        return value + pull * float(away @ away), gradient + 2 * pull * away

    return np.asarray(minimize(pulled, start, jac=True, method="L-BFGS-B", options={"maxiter": 40, "ftol": 1e-6}).x)


def _vector(names: Sequence[str], model: Model) -> Floats:
    return np.array([model.get(name, 0.0) for name in names])


def _model(names: Sequence[str], parameters: Floats) -> Model:
    return dict(zip(names, parameters.tolist(), strict=True))
