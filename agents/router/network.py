"""A network with one hidden layer that learns from random fragments of its input.

Hiding most of a text at each pass forces every term to carry evidence of its own. A guess is then
sure only where many terms agree, and that is what tells safe guesses from risky ones.
"""

from collections.abc import Iterator
from math import ceil
from threading import Lock

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from threadpoolctl import threadpool_limits

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]
# Sparse rows hold terms, dense ones embeddings.
type Rows = sparse.csr_array | Floats

# Twice as many units cost twice the time and route no more.
HIDDEN = 128
# A short text has about 200 terms, and 20 of them still tell its subject.
TERMS_SHOWN = 0.1
# The numbers of an embedding repeat each other far less than terms do.
EMBEDDING_SHOWN = 0.6
# Large enough that the arithmetic, not Python, takes the time.
BATCH = 128
# More passes gain little for their time.
PASSES = 25
# A few examples make one batch, and need more passes to be seen in enough fragments.
MIN_STEPS = 150
# The weights of this last share of the passes are averaged, which cancels their jitter.
AVERAGED = 0.4
# Adagrad's first steps. Half these rates learn as well; twice these rates learn worse.
INPUT_RATE = 0.1
OUTPUT_RATE = 0.05
# Keeps a tiny first gradient from being scaled up to a full step.
DAMPING = 1e-3
# Small, so that a term that was hardly seen adds next to no noise.
INITIAL_SPREAD = 0.02
# The right queue must win by this much before an example stops teaching.
MARGIN = 2.0

# The limit on threads holds for the whole process, so a second fit must not lift it.
_fitting = Lock()


class Network:
    """The same rows, labels and seed give the same network. It has no bias: no input, no score."""

    def __init__(self, rows: Rows, labels: Indices, classes: int, seed: int) -> None:
        random = np.random.default_rng(seed)
        self._inner = random.standard_normal((rows.shape[1], HIDDEN), dtype=np.float32)
        self._inner *= INITIAL_SPREAD
        self._outer = random.standard_normal((HIDDEN, classes), dtype=np.float32) / HIDDEN**0.5
        # Sums split over threads round differently.
        with _fitting, threadpool_limits(1, user_api="blas"):
            self._fit(rows, labels, random)

    def scores(self, rows: Rows) -> Floats:
        """Logits. They avoid BLAS, whose rounding depends on the other rows and on threads."""
        if isinstance(rows, np.ndarray):
            hidden = np.einsum("ij,jk->ik", rows, self._inner)
        else:
            hidden = rows @ self._inner
        return np.asarray(np.einsum("ij,jk->ik", np.maximum(hidden, 0), self._outer))

    def _fit(self, rows: Rows, labels: Indices, random: np.random.Generator) -> None:
        inner, outer = self._inner, self._outer
        inner_squares, outer_squares = np.full(len(inner), DAMPING, dtype=np.float32), DAMPING
        passes = max(PASSES, ceil(MIN_STEPS / ceil(len(labels) / BATCH)))
        averaged = ceil(passes * AVERAGED)
        self._inner, self._outer = np.zeros_like(inner), np.zeros_like(outer)
        for remaining in reversed(range(passes)):
            for chosen, columns, batch in _fragments(rows, random):
                weights = inner[columns]
                hidden = np.maximum(batch @ weights, 0)
                errors = _errors(hidden @ outer, labels[chosen])

                step = batch.T @ ((errors @ outer.T) * (hidden > 0))
                inner_squares[columns] += np.einsum("ij,ij->i", step, step) / HIDDEN
                step *= (INPUT_RATE / np.sqrt(inner_squares[columns]))[:, None]
                weights -= step
                inner[columns] = weights

                step = hidden.T @ errors
                outer_squares += float(np.mean(step**2))
                outer -= OUTPUT_RATE / outer_squares**0.5 * step
            if remaining < averaged:
                self._inner += inner
                self._outer += outer
        self._inner /= averaged
        self._outer /= averaged


def _errors(scores: Floats, labels: Indices) -> Floats:
    """The gradient of the cross-entropy."""
    right = np.arange(len(labels)), labels
    scores[right] -= MARGIN
    # The floor keeps out subnormal numbers, which are many times slower to multiply.
    errors: Floats = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
    errors /= errors.sum(axis=1, keepdims=True)
    errors[right] -= 1
    return errors


def _fragments(rows: Rows, random: np.random.Generator) -> Iterator[tuple[Indices, Indices, Rows]]:
    """One pass in batches: which rows, which columns they use, and what is shown of those."""
    order = random.permutation(rows.shape[0])
    if isinstance(rows, np.ndarray):
        for start in range(0, len(order), BATCH):
            chosen = order[start : start + BATCH]
            shown = random.random((len(chosen), rows.shape[1]), dtype=np.float32) < EMBEDDING_SHOWN
            yield chosen, np.arange(rows.shape[1]), rows[chosen] * shown / EMBEDDING_SHOWN
        return
    kept = np.flatnonzero(random.integers(256, size=rows.nnz, dtype=np.uint8) < TERMS_SHOWN * 256)
    # Shuffled by hand: with few examples, making SciPy's arrays is most of a pass.
    bounds = np.searchsorted(kept, rows.indptr)
    lengths = np.diff(bounds)[order]
    shuffled = np.concatenate([[0], np.cumsum(lengths)])
    kept = kept[np.repeat(bounds[order] - shuffled[:-1], lengths) + np.arange(len(kept))]
    data, indices = rows.data[kept] / TERMS_SHOWN, rows.indices[kept]
    for start in range(0, len(order), BATCH):
        starts = shuffled[start : start + BATCH + 1]
        span = slice(starts[0], starts[-1])
        columns, places = np.unique(indices[span], return_inverse=True)
        batch = sparse.csr_array(
            (data[span], places, starts - starts[0]), shape=(len(starts) - 1, len(columns))
        )
        yield order[start : start + BATCH], columns, batch
