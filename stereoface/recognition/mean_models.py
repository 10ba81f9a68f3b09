"""People as the means of their embeddings, which name a face better than its nearest one does."""

from collections.abc import Mapping

import numpy as np

from stereoface.arrays import Array
from stereoface.recognition.conformal import STEP, Evidence, calibrating_rows
from stereoface.recognition.matchers import EmbeddingMatcher

# Embeddings become whole numbers of this many to a unit, so that sums are exact in any order.
SCALE = 4096


class MeanModels:
    """As ComposedModels, but one matrix product makes it, so no matches need be kept."""

    def __init__(self, matcher: EmbeddingMatcher, people: Mapping[str, Array]) -> None:
        self.matcher, self.names = matcher, tuple(sorted(people))
        self._people = [_whole(people[name]) for name in self.names]
        self._sizes = np.array([len(own) for own in self._people])
        self.labels = np.repeat(np.arange(len(self.names)), self._sizes)
        self._examples = np.concatenate(self._people)
        self._sums = np.stack([own.sum(axis=0) for own in self._people])
        self._calibrating = calibrating_rows(self.labels)
        self._products = self._examples[self._calibrating] @ self._sums.T

    def similarities(self) -> Array:
        """(examples, people), each example left out of its own person's model."""
        rows, nothing = np.arange(len(self.labels)), np.zeros(self._sums.shape[1])
        return self._table(rows, self._examples @ self._sums.T, nothing, 0)

    def own_similarities(self) -> Array:
        """(calibrating examples, people): each one's to its own model, cut to everyone's size."""
        rows = []
        for own in (own for own in self._people if len(own) > 1):
            sizes = np.minimum(self._sizes, len(own) - 1)
            for at, example in enumerate(own):
                sums = np.cumsum(np.roll(own, -at, axis=0), axis=0) - example
                rows.append(_similarity(example, sums, np.arange(len(own)))[sizes])
        return np.reshape(rows, (-1, len(self.names)))

    def evidence(self, probe: Array) -> Evidence:
        probe = _whole(probe)
        return Evidence(
            _similarity(probe, self._sums, self._sizes),
            self._table(self._calibrating, self._products, probe, 1),
            _similarity(self._examples, probe, np.array(1)),
        )

    def _table(self, rows: Array, products: Array, added: Array, count: int) -> Array:
        """For these examples, with `count` more in every model, which sum to `added`."""
        sums, sizes = self._sums + added, self._sizes + count
        examples, labels = self._examples[rows], self.labels[rows]
        squares = (products + (examples @ added)[:, None]) * (-2 * sizes)
        squares += (examples**2).sum(axis=1, keepdims=True) * sizes**2
        squares += (sums**2).sum(axis=1)
        table = _mapped(squares, sizes)
        own = _similarity(examples, sums[labels] - examples, sizes[labels] - 1)
        table[np.arange(len(examples)), labels] = own
        return table


def _whole(embeddings: Array) -> Array:
    return (embeddings.astype(float) * SCALE).round()


def _similarity(examples: Array, sums: Array, sizes: Array) -> Array:
    return _mapped(((examples * sizes[..., None] - sums) ** 2).sum(axis=-1), sizes)


def _mapped(squares: Array, sizes: Array) -> Array:
    """1 less half the distance from the mean, given the square of `sizes` times that distance."""
    return np.clip(1 - np.sqrt(squares) / (2 * SCALE * np.maximum(sizes, 1)), STEP, 1 - STEP)
