"""Guesses the queue of a request from the answers that people gave to earlier ones.

People mostly answer the requests that the router was unsure of, so their answers are a lopsided
sample. A first network therefore labels the routed requests, and the final ones learn from both.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agents.router.network import Floats, Indices, Network, Rows
from agents.router.terms import MAX_CHARACTERS, Vocabulary, count_terms
from agents.semantic import Embed

# These four bound the time and memory of a fit. Older requests fade out, so drift is followed.
MAX_EXAMPLES = 10_000
MAX_ROUTED = 10_000
MAX_TOTAL_CHARACTERS = 3_000_000
MAX_TERMS = 60_000
# Refitting at each tenth of growth keeps the cost of all fits near ten times that of the last.
REFIT_DIVISOR = 10
# On a large desk, a new queue or a correction waits for at most this many answers.
MAX_REFIT_STEP = 300
# Two networks err on different texts. A third would add a third to the time of a fit.
SEEDS = (1, 2)
# Brings the numbers of an embedding of length 1 to the size that the network's rates suit.
EMBEDDING_LENGTH = 3.0
# A network that learned from fragments is far too sure of a whole text. This spreads the
# confidences over the range that the bands in `risk` resolve.
TEMPERATURE = 2.5
# Confidence falls once a text has less than this part of the usual share of familiar terms.
FAMILIAR = 0.7
# Where examples share next to no terms, the usual share would make any text look familiar.
MIN_USUAL_SHARE = 0.4
GUESSES = 3


@dataclass(frozen=True)
class Example:
    """A person's answer."""

    text: str
    queue: int


@dataclass(frozen=True)
class Guess:
    # The best three, best first. Empty while nothing is learned.
    queues: tuple[int, ...]
    # Of the first, from 0 to 1. It ranks guesses; `threshold` finds what a value is worth.
    confidence: float


def is_refit_due(fitted_on: int, available: int) -> bool:
    """Both count all answers so far, also those beyond MAX_EXAMPLES."""
    # Fewer answers than before means that some were deleted, and the model must forget them.
    if available < fitted_on:
        return True
    return available - fitted_on >= max(1, min(fitted_on // REFIT_DIVISOR, MAX_REFIT_STEP))


class Classifier:
    """The same arguments give the same guesses, in any process.

    `routed` holds the texts of routed requests that no person answered. Both lists are oldest
    first, and only the newest are used of a list that is too long.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        *,
        embed: Embed | None = None,
        routed: Sequence[str] = (),
    ) -> None:
        self._embed = embed
        answered = _newest([e.text for e in examples[-MAX_EXAMPLES:]], MAX_TOTAL_CHARACTERS)
        examples = examples[len(examples) - len(answered) :]
        self._queues = sorted({example.queue for example in examples})
        if not examples:
            return
        texts = answered + _newest(
            routed[-MAX_ROUTED:], MAX_TOTAL_CHARACTERS - sum(map(len, answered))
        )
        counts = count_terms(texts)
        self._vocabulary = Vocabulary(counts, MAX_TERMS)
        rows, shares = self._vocabulary.weigh(counts, are_own=True)
        del counts
        self._usual_share = max(float(np.median(shares)), MIN_USUAL_SHARE)
        views = [rows, *self._embeddings(texts)]

        known = len(answered)
        labels = np.searchsorted(self._queues, [example.queue for example in examples])
        if len(texts) > known:
            self._fit([view[:known] for view in views], labels, seeds=[0])
            guessed = self._scores([view[known:] for view in views])[:, :-1].argmax(axis=1)
            labels = np.concatenate([labels, guessed])
        self._fit(views, labels, SEEDS)

    def guess(self, texts: Sequence[str]) -> list[Guess]:
        """One guess for each text, which does not depend on the others."""
        if not self._queues or not texts:
            return [Guess((), 0.0) for _ in texts]
        rows, shares = self._vocabulary.weigh(count_terms(texts))
        scores = self._scores([rows, *self._embeddings(texts)]).astype(float)
        return [self._guess(row, float(share)) for row, share in zip(scores, shares, strict=True)]

    def _guess(self, scores: Floats, share: float) -> Guess:
        best = np.argsort(-scores[:-1], kind="stable")[:GUESSES]
        lead = scores[best[0]] - np.logaddexp.reduce(np.delete(scores, best[0]))
        sureness = (1 + np.tanh(lead / TEMPERATURE / 2)) / 2
        # Among few queues, one wins clearly even for a text that belongs to none.
        familiarity = min(1.0, share / (FAMILIAR * self._usual_share)) ** 2
        return Guess(tuple(self._queues[i] for i in best), float(sureness * familiarity))

    def _embeddings(self, texts: Sequence[str]) -> list[Rows]:
        if self._embed is None:
            return []
        vectors = np.asarray(self._embed([t[:MAX_CHARACTERS] for t in texts]), dtype=np.float32)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return [vectors * EMBEDDING_LENGTH / np.where(lengths > 0, lengths, 1)]

    def _fit(self, views: Sequence[Rows], labels: Indices, seeds: Sequence[int]) -> None:
        # The last class is no queue. It gives the only queue of a desk something to lead.
        classes = len(self._queues) + 1
        self._networks = [[Network(view, labels, classes, s) for s in seeds] for view in views]

    def _scores(self, views: Sequence[Rows]) -> Floats:
        each = [
            network.scores(view)
            for view, networks in zip(views, self._networks, strict=True)
            for network in networks
        ]
        return np.asarray(np.mean(each, axis=0))


def _newest(texts: Sequence[str], characters: int) -> list[str]:
    """The last texts that fit into so many characters, each cut to the part that is read."""
    kept = []
    for text in reversed(texts):
        start = text[:MAX_CHARACTERS]
        characters -= len(start)
        if characters < 0:
            break
        kept.append(start)
    return kept[::-1]
