"""Guesses the queue of a request from the answers that people gave to earlier ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import Ridge

Embed = Callable[[Sequence[str]], NDArray[np.float32]]
# Bounds the time and memory of a fit.
MAX_EXAMPLES = 20_000


@dataclass(frozen=True)
class Example:
    text: str
    queue: int


@dataclass(frozen=True)
class Guess:
    queues: tuple[int, ...]
    confidence: float


def is_refit_due(fitted_on: int, available: int) -> bool:
    return available - fitted_on >= max(1, min(fitted_on // 10, 500))


class Classifier:
    def __init__(self, examples: Sequence[Example], *, embed: Embed | None = None) -> None:
        self._queues = sorted({example.queue for example in examples})
        self._terms = HashingVectorizer(analyzer="char_wb", ngram_range=(3, 4), n_features=2**15)
        if examples:
            targets = np.equal.outer([e.queue for e in examples], self._queues).astype(float)
            rows = self._terms.transform([e.text[:2000] for e in examples])
            self._model = Ridge(0.3, fit_intercept=False, tol=0.01).fit(rows, targets)

    def guess(self, texts: Sequence[str]) -> list[Guess]:
        if not self._queues or not texts:
            return [Guess((), 0.0) for _ in texts]
        scores = self._model.predict(self._terms.transform([text[:2000] for text in texts]))
        guesses = []
        for row in scores.reshape(len(texts), -1):
            best = np.argsort(-row, kind="stable")[:3]
            margin = row[best[0]] - row[best[1]] if len(best) > 1 else 0
            guesses.append(Guess(tuple(self._queues[i] for i in best), float(np.tanh(margin))))
        return guesses
